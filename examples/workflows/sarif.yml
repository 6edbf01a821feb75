# Sends the findings to code scanning as well. A private repository needs GitHub's licence for it.
name: Review with code scanning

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
      security-events: write
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - id: diffproof
        uses: OWNER/diffproof@v0.2.2 # zizmor: ignore[unpinned-uses]
      - if: ${{ !cancelled() && steps.diffproof.outputs.sarif-file != '' }}
        uses: github/codeql-action/upload-sarif@95e58e9a2cdfd71adc6e0353d5c52f41a045d225 # v4.35.2
        with:
          sarif_file: ${{ steps.diffproof.outputs.sarif-file }}
          category: diffproof
          # The lines are those of the head commit, not of the merge commit.
          ref: refs/pull/${{ github.event.pull_request.number }}/head
          sha: ${{ github.event.pull_request.head.sha }}
