name: A stand-in for actions/cache/save
description: Keeps GitHub's rules, in a folder of the test's.
inputs:
  path: {description: As on GitHub., default: ''}
  key: {description: As on GitHub., default: ''}
runs:
  using: composite
  steps:
    - id: work
      shell: bash
      run: exec /usr/bin/python3 -S "$STAND_IN_PROGRAM" save
      env:
        WITH_PATH: ${{ inputs.path }}
        WITH_KEY: ${{ inputs.key }}
