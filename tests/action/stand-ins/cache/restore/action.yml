name: A stand-in for actions/cache/restore
description: Keeps GitHub's rules, in a folder of the test's.
inputs:
  path: {description: As on GitHub., default: ''}
  key: {description: As on GitHub., default: ''}
  restore-keys: {description: As on GitHub., default: ''}
  lookup-only: {description: As on GitHub., default: ''}
outputs:
  cache-hit:
    description: As on GitHub.
    value: ${{ steps.work.outputs.cache-hit }}
  cache-matched-key:
    description: As on GitHub.
    value: ${{ steps.work.outputs.cache-matched-key }}
runs:
  using: composite
  steps:
    - id: work
      shell: bash
      run: exec /usr/bin/python3 -S "$STAND_IN_PROGRAM" restore
      env:
        WITH_PATH: ${{ inputs.path }}
        WITH_KEY: ${{ inputs.key }}
        WITH_RESTORE_KEYS: ${{ inputs.restore-keys }}
        WITH_LOOKUP_ONLY: ${{ inputs.lookup-only }}
