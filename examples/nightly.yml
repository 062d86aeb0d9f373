# Fuzzes the default branch each night, and keeps the state in a private repository, which outlasts
# the cache. FUZZMEND_STORAGE_TOKEN must be allowed to read and write that repository's contents.
name: fuzzmend nightly

on:
  schedule:
    - cron: '17 3 * * *'
  workflow_dispatch:

permissions:
  contents: read
  actions: read # reproducers that earlier runs left
  security-events: write # alerts in code scanning
  issues: write # one issue for each finding

jobs:
  fuzz:
    runs-on: ubuntu-latest
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: OWNER/fuzzmend@v1
        with:
          time: 2h
          storage-repo: ${{ github.repository }}-fuzzing
          storage-token: ${{ secrets.FUZZMEND_STORAGE_TOKEN }}
