# Fuzzes each pull request for five minutes, and fails only for a crash that it introduces.
name: fuzzmend

on:
  pull_request:

permissions:
  contents: read
  actions: read # reproducers that earlier runs left
  security-events: write # alerts in code scanning
  issues: read # an issue that was closed as not planned dismisses its finding
  pull-requests: write # one comment on a pull request that adds a crash

concurrency:
  group: fuzzmend-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  fuzz:
    runs-on: ubuntu-latest
    timeout-minutes: 75
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: OWNER/fuzzmend@v1
        with:
          state-key: ${{ secrets.FUZZMEND_STATE_KEY }}
