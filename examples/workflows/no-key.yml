# The static checks alone: no model, no key and no cost. Forks get the same review.
name: Static review

on:
  pull_request:
    types: [opened, reopened, ready_for_review, synchronize, edited]

permissions: {}

jobs:
  review:
    # Of the edits, only a new base branch needs a review. No other may cancel one.
    if: github.event.action != 'edited' || github.event.changes.base
    runs-on: ubuntu-latest
    timeout-minutes: 30
    concurrency:
      group: ${{ github.workflow }}-${{ github.ref }}
      cancel-in-progress: true
    permissions:
      contents: read
      pull-requests: write
      checks: write
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: OWNER/diffproof@v0.2.2 # zizmor: ignore[unpinned-uses]
