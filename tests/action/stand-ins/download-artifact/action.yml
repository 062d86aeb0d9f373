name: A stand-in for actions/download-artifact
description: Keeps GitHub's rules, in a folder of the test's.
inputs:
  name: {description: As on GitHub., default: ''}
  pattern: {description: As on GitHub., default: ''}
  path: {description: As on GitHub., default: ''}
  run-id: {description: As on GitHub., default: ''}
  merge-multiple: {description: As on GitHub., default: ''}
runs:
  using: composite
  steps:
    - id: work
      shell: bash
      run: exec /usr/bin/python3 -S "$STAND_IN_PROGRAM" download
      env:
        WITH_NAME: ${{ inputs.name }}
        WITH_PATTERN: ${{ inputs.pattern }}
        WITH_PATH: ${{ inputs.path }}
        WITH_RUN_ID: ${{ inputs.run-id }}
        WITH_MERGE_MULTIPLE: ${{ inputs.merge-multiple }}
