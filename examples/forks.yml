# Comments on pull requests from forks, whose own runs cannot write. It checks
# out nothing and runs nothing of theirs: it reads the report that their run uploaded, as data.
name: fuzzmend for forks

on:
  workflow_run:
    workflows: [fuzzmend] # the `name:` of the workflow that fuzzes pull requests
    types: [completed]

permissions:
  actions: read # the other run's artifact
  security-events: write # alerts in code scanning
  pull-requests: write # the comment

jobs:
  publish:
    if: >-
      github.event.workflow_run.event == 'pull_request' &&
      github.event.workflow_run.conclusion != 'cancelled' &&
      github.event.workflow_run.head_repository.full_name != github.repository
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: OWNER/fuzzmend@v1
        with:
          mode: publish
