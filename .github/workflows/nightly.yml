# fuzzmend fuzzes its own parsers: the harnesses in tests/fuzz, as .fuzzmend.yml says.
name: Nightly fuzzing

on:
  schedule:
    - cron: '41 2 * * *'
  workflow_dispatch:

permissions:
  contents: read
  actions: read # reproducers that earlier runs left
  security-events: write
  issues: write

jobs:
  fuzz:
    runs-on: ubuntu-24.04
    timeout-minutes: 150
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: ./
        with:
          state-key: ${{ secrets.FUZZMEND_STATE_KEY }}
