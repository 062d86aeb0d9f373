name: fuzzmend

on:
  pull_request:
  push:
    branches: ['{{BRANCH}}']
  schedule:
    - cron: '17 3 * * *'
  workflow_dispatch:

permissions:
  contents: read
  actions: read # reproducers that earlier runs left
  security-events: write # alerts in code scanning
  issues: write # one issue for each finding
  pull-requests: write # one comment on a pull request that adds a crash

# A newer commit of a pull request ends the run on the older one.
concurrency:
  group: fuzzmend-${{ github.event.pull_request.number || github.run_id }}
  cancel-in-progress: true

jobs:
  fuzz:
    runs-on: ubuntu-latest
    timeout-minutes: 150
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false{{SUBMODULES}}
      - uses: {{ACTION}}
        with:
          state-key: ${{ secrets.FUZZMEND_STATE_KEY }}{{INPUTS}}
