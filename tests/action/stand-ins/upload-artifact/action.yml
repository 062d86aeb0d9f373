name: A stand-in for actions/upload-artifact
description: Keeps GitHub's rules, in a folder of the test's.
inputs:
  name: {description: As on GitHub., default: ''}
  path: {description: As on GitHub., default: ''}
  overwrite: {description: As on GitHub., default: ''}
runs:
  using: composite
  steps:
    - id: work
      shell: bash
      run: exec /usr/bin/python3 -S "$STAND_IN_PROGRAM" upload
      env:
        WITH_NAME: ${{ inputs.name }}
        WITH_PATH: ${{ inputs.path }}
        WITH_OVERWRITE: ${{ inputs.overwrite }}
