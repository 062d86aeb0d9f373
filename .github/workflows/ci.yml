name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.event.pull_request.number || github.run_id }}
  cancel-in-progress: true

jobs:
  check:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
        # Forky has the clang and AFL++ of Ubuntu 26.04.
        system: ['debian:12', 'debian:13', 'debian:forky']
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    # Ubuntu's chromium is a snap, which the browser tests cannot drive.
    container:
      image: ${{ matrix.system }}
      options: --privileged # for the sandbox's namespaces
    steps:
      - run: apt-get -qq update && apt-get -qq install -y --no-install-recommends ca-certificates curl git make
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run

  # The action itself, on each image that it supports.
  demo:
    strategy:
      fail-fast: false
      matrix:
        image: [ubuntu-24.04, ubuntu-26.04, ubuntu-24.04-arm, ubuntu-26.04-arm]
    runs-on: ${{ matrix.image }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - id: fuzz
        uses: ./
        with:
          source: examples/demo
          category: demo-${{ matrix.image }}
          time: 1m
          base: none
          fail-on: never
          disclose: true
          sarif: false
          issues: false
          comment: false
          annotations: false
      - name: The demo's bugs were found
        run: test "$FINDINGS" -gt 0
        env:
          FINDINGS: ${{ steps.fuzz.outputs.findings }}
