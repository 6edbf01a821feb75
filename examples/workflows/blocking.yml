# A review with a model, and comment commands. Require the check named `diffproof`.
name: Review

on:
  pull_request:
    types: [opened, reopened, ready_for_review, synchronize, edited, labeled]
  # Safe here: the pull request is never checked out or run, and a command needs write access.
  issue_comment: # zizmor: ignore[dangerous-triggers]
    types: [created]
  pull_request_review_comment:
    types: [created]
  merge_group:

permissions: {}

jobs:
  review:
    # This only saves starting a runner. diffproof itself checks who may give commands.
    if: >-
      (!github.event.comment || startsWith(github.event.comment.body, '/diffproof'))
      && (!github.event.label || github.event.label.name == 'diffproof:review')
      && (github.event.action != 'edited' || github.event.changes.base)
    runs-on: ubuntu-latest
    timeout-minutes: 30
    concurrency:
      group: diffproof-${{ github.event.pull_request.number || github.event.issue.number || github.ref }}
      cancel-in-progress: ${{ github.event.action == 'synchronize' }}
    permissions:
      contents: read # With write, the threads of fixed findings are resolved too.
      pull-requests: write
      checks: write
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: OWNER/diffproof@v0.2.2 # zizmor: ignore[unpinned-uses]
        with:
          model: anthropic
          api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          budget-usd: "0.50"
