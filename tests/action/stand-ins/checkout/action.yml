name: A stand-in for actions/checkout
description: Keeps GitHub's rules, in a folder of the test's.
inputs:
  persist-credentials: {description: As on GitHub., default: ''}
runs:
  using: composite
  steps:
    - id: work
      shell: bash
      run: exec /usr/bin/python3 -S "$STAND_IN_PROGRAM" checkout
      env:
        WITH_PERSIST_CREDENTIALS: ${{ inputs.persist-credentials }}
