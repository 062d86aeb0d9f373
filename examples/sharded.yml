# Fuzzes on four runners at once. The merge publishes, and passes or fails.
name: fuzzmend sharded

on:
  schedule:
    - cron: '17 3 * * *'
  workflow_dispatch:

permissions: {}

jobs:
  fuzz:
    runs-on: ubuntu-latest
    timeout-minutes: 150
    permissions:
      contents: read
      actions: read
      security-events: write # read is enough with a state-key, or in a private repository
      issues: read # dismissals
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: OWNER/fuzzmend@v1
        with:
          shard: ${{ matrix.shard }}/4
          state-key: ${{ secrets.FUZZMEND_STATE_KEY }}

  merge:
    needs: fuzz
    if: ${{ !cancelled() }} # also when a shard was lost
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
      actions: read
      security-events: write
      issues: write
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: OWNER/fuzzmend@v1
        with:
          mode: merge
          state-key: ${{ secrets.FUZZMEND_STATE_KEY }}
