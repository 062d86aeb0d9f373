name: fuzzmend
description: Fuzzes a C or C++ project with no harness to write, remembers its crashes and proposes patches.
branding:
  icon: shield
  color: orange

inputs:
  mode:
    description: >-
      What to do. "run" fuzzes, "merge" unites the shards of this workflow run, and "publish" posts a
      fork's report from a workflow_run workflow.
    default: run
  source:
    description: The folder of the project.
    default: '.'
  packages:
    description: Further apt packages that the build needs.
  category:
    description: A name that keeps apart the caches, alerts, comments and artifacts of several fuzzmend jobs.
  token:
    description: The token to publish with, and to fetch the base.
    default: ${{ github.token }}

  # The options of `fuzzmend run`. One that is left unset passes no flag.
  time:
    description: >-
      Wall clock for all that follows the build, such as 90s, 10m or 1h30m. By default 5m for a pull
      request or a push; otherwise 1h, or 15m in a private repository.
  jobs:
    description: Cores to use. By default all.
  build-command:
    description: Build with this shell command.
  build-root:
    description: The subfolder to build in. By default it is found.
  build-timeout:
    description: Limit for the project's build, and for the base's.
  build-network:
    description: Let the build use the network.
  install-packages:
    description: Install the distribution's packages that the build turns out to lack.
    default: 'true'
  test-command:
    description: Run the project's tests with this shell command when checking a patch.
  sanitizers:
    description: Of address, undefined and memory.
  no-sandbox:
    description: Run the project's code unconfined. Only for code that you trust.
  harness:
    description: Fuzz these harness sources only, one a line.
  generate:
    description: >-
      Write harnesses beside the project's own (auto), not at all (never), or in their place (only).
  entry-point:
    description: Write harnesses for these functions only, one glob a line.
  pin-entry-point:
    description: Keep these functions' harnesses whatever they gain, one a line.
  exclude-entry-point:
    description: Write no harness for these functions, one glob a line.
  exclude-path:
    description: Take no harness, entry point or coverage from these paths, one glob a line.
  command-line:
    description: Run the project's programs by these command lines, one a line, with @@ for the input's file.
  seeds:
    description: More seeds. Folders, files or zips, one a line.
  dict:
    description: More dictionaries, one a line.
  engines:
    description: Of afl and libfuzzer.
  mutators:
    description: Which of our mutators to use, or none. By default all that fit each input.
  plateau:
    description: Two rounds that each gain fewer points of line coverage are a plateau.
  stop-on-plateau:
    description: End early when every harness has reached its plateau.
  shard:
    description: >-
      I/N, from 1. A shard neither publishes nor fails on findings; a job with "mode: merge" does.
  crashes:
    description: Folders of inputs that were found elsewhere, to triage, one a line.
  no-fuzz:
    description: Only replay known findings and crashes.
  no-patch:
    description: Spend no time on patches.
  base:
    description: >-
      The commit to compare with, or none. By default a pull request's merge base, or the commit before a
      push.
  scope:
    description: Whose findings these are, default or change. By default the event tells.
  fail-on:
    description: Which findings fail the job, of new, any and never. By default new.
  fail-verdicts:
    description: Which verdicts fail the job and open issues. By default vulnerability and assertion_failure.
  visibility:
    description: The repository's, public or private. By default the event tells.
  disclose:
    description: Show memory errors in full on a public repository.
  disclosed:
    description: The aliases or ids of findings to withhold no longer, one a line.
  llm-provider:
    description: >-
      Let a model help, of claude, openai, openai-compat and ollama. Its key goes in this step's env.
  llm-model:
    description: The model.
  llm-endpoint:
    description: The provider's base address.
  llm-max-tokens:
    description: Tokens that one run may spend.
  llm-context:
    description: The context size to ask Ollama for.
  verbose:
    description: Log each step.

  # Where the state is kept.
  cache:
    description: Keep the state in the Actions cache.
    default: 'true'
  max-mb:
    description: The most corpus to store, in MB. By default 500.
  state-key:
    description: >-
      A secret that encrypts the findings in the cache, the storage repository and artifacts.
  recipients:
    description: >-
      The GitHub users, or public keys, to whom the bundles of withheld findings are encrypted, one a line.
      By default the owner, if a person, and the actor of a push or a schedule.
  storage-repo:
    description: >-
      A git repository, as OWNER/NAME or an https address, that keeps the state. Findings then stay out of
      the cache.
  storage-branch:
    description: Its branch. By default fuzzmend/OWNER/NAME/CATEGORY, after this repository.
  storage-token:
    description: A token that may read and write the contents of the storage repository.

  # Where results go.
  sarif:
    description: Upload alerts to code scanning.
    default: 'true'
  comment:
    description: Comment on a pull request that adds a crash.
    default: 'true'
  issues:
    description: Keep an issue for each finding on the default branch.
    default: 'true'
  annotations:
    description: Annotate the lines that crash.
    default: 'true'
  summary:
    description: Write the job summary.
    default: 'true'
  artifact:
    description: Upload the report as an artifact.
    default: 'true'

outputs:
  result:
    description: passed, findings or error.
    value: ${{ steps.finish.outputs.result }}
  findings:
    description: How many findings are open.
    value: ${{ steps.publish.outputs.findings || steps.skip.outputs.count }}
  new-findings:
    description: How many are new or have regressed.
    value: ${{ steps.publish.outputs.new-findings || steps.skip.outputs.count }}
  introduced-findings:
    description: How many the change introduced.
    value: ${{ steps.publish.outputs.introduced-findings || steps.skip.outputs.count }}
  failing-findings:
    description: How many fail the job.
    value: ${{ steps.publish.outputs.failing-findings || steps.skip.outputs.count }}
  fixed-findings:
    description: How many are fixed.
    value: ${{ steps.publish.outputs.fixed-findings || steps.skip.outputs.count }}
  executions:
    description: How many inputs were run.
    value: ${{ steps.publish.outputs.executions || steps.skip.outputs.count }}
  covered-lines:
    description: How many of the project's lines were reached.
    value: ${{ steps.publish.outputs.covered-lines || steps.skip.outputs.count }}
  total-lines:
    description: Out of how many.
    value: ${{ steps.publish.outputs.total-lines || steps.skip.outputs.count }}
  report-folder:
    description: The report without what is withheld, as in the artifact.
    value: ${{ steps.publish.outputs.report-folder }}
  report-json:
    description: report.json in that folder.
    value: ${{ steps.publish.outputs.report-json }}
  report-html:
    description: report.html in that folder.
    value: ${{ steps.publish.outputs.report-html }}
  sarif-file:
    description: The SARIF file. It has the places of withheld findings, so give it to code scanning only.
    value: ${{ steps.publish.outputs.sarif-file }}

# No step before the last fails on a finding, so that the state is saved and the report published.
runs:
  using: composite
  steps:
    - name: Read the inputs
      id: prepare
      shell: bash
      run: exec "$GITHUB_ACTION_PATH/action/steps/prepare.sh"
      env:
        FUZZMEND_VALUE_MODE: ${{ inputs.mode }}
        FUZZMEND_VALUE_SOURCE: ${{ inputs.source }}
        FUZZMEND_VALUE_PACKAGES: ${{ inputs.packages }}
        FUZZMEND_VALUE_CATEGORY: ${{ inputs.category }}
        FUZZMEND_VALUE_TIME: ${{ inputs.time }}
        FUZZMEND_VALUE_JOBS: ${{ inputs.jobs }}
        FUZZMEND_VALUE_BUILD_COMMAND: ${{ inputs.build-command }}
        FUZZMEND_VALUE_BUILD_ROOT: ${{ inputs.build-root }}
        FUZZMEND_VALUE_BUILD_TIMEOUT: ${{ inputs.build-timeout }}
        FUZZMEND_SWITCH_BUILD_NETWORK: ${{ inputs.build-network }}
        FUZZMEND_SWITCH_INSTALL_PACKAGES: ${{ inputs.install-packages }}
        FUZZMEND_VALUE_TEST_COMMAND: ${{ inputs.test-command }}
        FUZZMEND_VALUE_SANITIZERS: ${{ inputs.sanitizers }}
        FUZZMEND_SWITCH_NO_SANDBOX: ${{ inputs.no-sandbox }}
        FUZZMEND_LIST_HARNESS: ${{ inputs.harness }}
        FUZZMEND_VALUE_GENERATE: ${{ inputs.generate }}
        FUZZMEND_LIST_ENTRY_POINT: ${{ inputs.entry-point }}
        FUZZMEND_LIST_PIN_ENTRY_POINT: ${{ inputs.pin-entry-point }}
        FUZZMEND_LIST_EXCLUDE_ENTRY_POINT: ${{ inputs.exclude-entry-point }}
        FUZZMEND_LIST_EXCLUDE_PATH: ${{ inputs.exclude-path }}
        FUZZMEND_LIST_COMMAND_LINE: ${{ inputs.command-line }}
        FUZZMEND_LIST_SEEDS: ${{ inputs.seeds }}
        FUZZMEND_LIST_DICT: ${{ inputs.dict }}
        FUZZMEND_VALUE_ENGINES: ${{ inputs.engines }}
        FUZZMEND_VALUE_MUTATORS: ${{ inputs.mutators }}
        FUZZMEND_VALUE_PLATEAU: ${{ inputs.plateau }}
        FUZZMEND_SWITCH_STOP_ON_PLATEAU: ${{ inputs.stop-on-plateau }}
        FUZZMEND_VALUE_SHARD: ${{ inputs.shard }}
        FUZZMEND_LIST_CRASHES: ${{ inputs.crashes }}
        FUZZMEND_SWITCH_NO_FUZZ: ${{ inputs.no-fuzz }}
        FUZZMEND_SWITCH_NO_PATCH: ${{ inputs.no-patch }}
        FUZZMEND_VALUE_BASE: ${{ inputs.base }}
        FUZZMEND_VALUE_SCOPE: ${{ inputs.scope }}
        FUZZMEND_VALUE_FAIL_ON: ${{ inputs.fail-on }}
        FUZZMEND_VALUE_FAIL_VERDICTS: ${{ inputs.fail-verdicts }}
        FUZZMEND_VALUE_VISIBILITY: ${{ inputs.visibility }}
        FUZZMEND_SWITCH_DISCLOSE: ${{ inputs.disclose }}
        FUZZMEND_LIST_DISCLOSED: ${{ inputs.disclosed }}
        FUZZMEND_LIST_RECIPIENTS: ${{ inputs.recipients }}
        FUZZMEND_VALUE_LLM_PROVIDER: ${{ inputs.llm-provider }}
        FUZZMEND_VALUE_LLM_MODEL: ${{ inputs.llm-model }}
        FUZZMEND_VALUE_LLM_ENDPOINT: ${{ inputs.llm-endpoint }}
        FUZZMEND_VALUE_LLM_MAX_TOKENS: ${{ inputs.llm-max-tokens }}
        FUZZMEND_VALUE_LLM_CONTEXT: ${{ inputs.llm-context }}
        FUZZMEND_SWITCH_VERBOSE: ${{ inputs.verbose }}
        FUZZMEND_SWITCH_CACHE: ${{ inputs.cache }}
        FUZZMEND_VALUE_MAX_MB: ${{ inputs.max-mb }}
        FUZZMEND_VALUE_STORAGE_REPO: ${{ inputs.storage-repo }}
        FUZZMEND_VALUE_STORAGE_BRANCH: ${{ inputs.storage-branch }}
        FUZZMEND_SWITCH_SARIF: ${{ inputs.sarif }}
        FUZZMEND_SWITCH_COMMENT: ${{ inputs.comment }}
        FUZZMEND_SWITCH_ISSUES: ${{ inputs.issues }}
        FUZZMEND_SWITCH_ANNOTATIONS: ${{ inputs.annotations }}
        FUZZMEND_SWITCH_SUMMARY: ${{ inputs.summary }}
        FUZZMEND_SWITCH_ARTIFACT: ${{ inputs.artifact }}
        EVENT_PRIVATE: ${{ github.event.repository.private }}
        EVENT_DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
        EVENT_BEFORE: ${{ github.event.before }}
        EVENT_BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
        EVENT_HEAD: ${{ github.event.pull_request.head.sha }}
        EVENT_HEAD_REPOSITORY: ${{ github.event.pull_request.head.repo.full_name }}

    - name: Fetch the base
      id: base
      if: steps.prepare.outputs.mode == 'run'
      shell: bash
      run: exec "$GITHUB_ACTION_PATH/action/steps/base.sh"
      env:
        FUZZMEND_JOB: ${{ steps.prepare.outputs.job }}
        GITHUB_TOKEN: ${{ inputs.token }}

    - name: See whether there is anything to fuzz
      id: skip
      if: steps.prepare.outputs.mode == 'run'
      shell: bash
      run: exec "$GITHUB_ACTION_PATH/action/steps/skip.sh"
      env:
        FUZZMEND_JOB: ${{ steps.prepare.outputs.job }}

    - name: Install what is missing
      id: install
      if: steps.skip.outputs.skipped != 'true'
      shell: bash
      run: exec "$GITHUB_ACTION_PATH/action/steps/install.sh"
      env:
        FUZZMEND_JOB: ${{ steps.prepare.outputs.job }}

    - name: Restore fuzzmend
      id: cached-program
      if: steps.install.outcome == 'success'
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: .fuzzmend/cache/program
        key: ${{ steps.install.outputs.program-key }}

    - name: Build fuzzmend
      id: build
      if: steps.install.outcome == 'success'
      shell: bash
      run: exec "$GITHUB_ACTION_PATH/action/steps/build.sh"
      env:
        FUZZMEND_JOB: ${{ steps.prepare.outputs.job }}

    - name: Save fuzzmend
      if: steps.build.outcome == 'success' && steps.cached-program.outputs.cache-hit != 'true'
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: .fuzzmend/cache/program
        key: ${{ steps.install.outputs.program-key }}

    - name: Restore the state from the cache
      id: cached-state
      if: steps.build.outcome == 'success' && steps.prepare.outputs.state-cache-key
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: .fuzzmend/cache/state
        key: ${{ steps.prepare.outputs.state-cache-key }}
        restore-keys: |
          ${{ steps.prepare.outputs.prefix }}-state-whole-
          ${{ steps.prepare.outputs.prefix }}-state-${{ steps.prepare.outputs.part }}-

    - name: Restore what this change added
      if: steps.build.outcome == 'success' && steps.prepare.outputs.change-cache-key
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: .fuzzmend/cache/change
        key: ${{ steps.prepare.outputs.change-cache-key }}
        restore-keys: |
          ${{ steps.prepare.outputs.prefix }}-change-whole-
          ${{ steps.prepare.outputs.prefix }}-change-${{ steps.prepare.outputs.part }}-

    - name: Restore the project's build
      id: cached-build
      if: steps.build.outcome == 'success' && steps.install.outputs.build-key
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: .fuzzmend/cache/build
        key: ${{ steps.install.outputs.build-key }}${{ steps.install.outputs.day }}
        restore-keys: ${{ steps.install.outputs.build-key }}

    - name: Download the shards
      if: steps.prepare.outputs.mode == 'merge'
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        pattern: ${{ steps.prepare.outputs.prefix }}-shard-*
        merge-multiple: true
        path: ${{ steps.prepare.outputs.job }}/shards

    - name: Download the pull request's report
      if: steps.prepare.outputs.mode == 'publish'
      continue-on-error: true
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        name: ${{ steps.prepare.outputs.prefix }}-report
        run-id: ${{ github.event.workflow_run.id || github.run_id }}
        github-token: ${{ inputs.token }}
        path: ${{ steps.prepare.outputs.job }}/out

    - name: Restore the state
      id: restore
      if: steps.build.outcome == 'success' && steps.prepare.outputs.mode != 'publish'
      shell: bash
      run: exec "$GITHUB_ACTION_PATH/action/steps/restore.sh"
      env:
        FUZZMEND_JOB: ${{ steps.prepare.outputs.job }}
        GITHUB_TOKEN: ${{ inputs.token }}
        FUZZMEND_STATE_KEY: ${{ inputs.state-key }}
        FUZZMEND_STORAGE_TOKEN: ${{ inputs.storage-token }}

    - name: Fuzz
      id: run
      if: steps.build.outcome == 'success' && steps.prepare.outputs.mode != 'publish'
      shell: bash
      run: exec "$GITHUB_ACTION_PATH/action/steps/run.sh"
      env:
        FUZZMEND_JOB: ${{ steps.prepare.outputs.job }}

    # The cache does not merge runs that overlap, so what another saved meanwhile is folded in.
    - name: Look for a newer state
      id: newest-state
      if: >-
        always() && steps.restore.outcome == 'success' && steps.prepare.outputs.state-cache-key &&
        !steps.prepare.outputs.change-cache-key
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: .fuzzmend/cache/state
        key: ${{ steps.prepare.outputs.state-cache-key }}
        restore-keys: ${{ steps.prepare.outputs.prefix }}-state-whole-
        lookup-only: true

    - name: Restore the newer state
      if: >-
        always() && steps.newest-state.outputs.cache-matched-key &&
        steps.newest-state.outputs.cache-matched-key != steps.cached-state.outputs.cache-matched-key
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: .fuzzmend/cache/state
        key: ${{ steps.newest-state.outputs.cache-matched-key }}

    - name: Save the state
      id: save
      if: always() && steps.restore.outcome == 'success'
      shell: bash
      run: exec "$GITHUB_ACTION_PATH/action/steps/save.sh"
      env:
        FUZZMEND_JOB: ${{ steps.prepare.outputs.job }}
        FUZZMEND_STATE_KEY: ${{ inputs.state-key }}
        FUZZMEND_STORAGE_TOKEN: ${{ inputs.storage-token }}
        BUILD_IS_CACHED: ${{ steps.cached-build.outputs.cache-hit }}

    - name: Save the project's build
      if: always() && steps.save.outputs.for-build-cache
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: .fuzzmend/cache/build
        key: ${{ steps.install.outputs.build-key }}${{ steps.install.outputs.day }}

    - name: Save the state in the cache
      if: always() && steps.save.outputs.for-cache
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: .fuzzmend/cache/state
        key: ${{ steps.prepare.outputs.state-cache-key }}

    - name: Save what this change added
      if: always() && steps.save.outputs.for-change-cache
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: .fuzzmend/cache/change
        key: ${{ steps.prepare.outputs.change-cache-key }}

    - name: Publish
      id: publish
      if: always() && steps.build.outcome == 'success'
      shell: bash
      run: exec "$GITHUB_ACTION_PATH/action/steps/publish.sh"
      env:
        FUZZMEND_JOB: ${{ steps.prepare.outputs.job }}
        GITHUB_TOKEN: ${{ inputs.token }}
        FUZZMEND_STATE_KEY: ${{ inputs.state-key }}

    - name: Upload the shard's state
      if: always() && steps.save.outputs.for-merge
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: ${{ steps.prepare.outputs.prefix }}-${{ steps.prepare.outputs.part }}
        path: ${{ steps.save.outputs.for-merge }}
        compression-level: 0
        retention-days: 1
        overwrite: true

    # A full storage quota fails an upload, which says nothing about the project.
    - name: Upload the bundles
      id: bundles
      if: always() && steps.publish.outputs.for-bundles
      continue-on-error: true
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: ${{ steps.prepare.outputs.prefix }}-bundles
        path: ${{ steps.publish.outputs.for-bundles }}
        overwrite: true

    - name: Upload the report
      id: report
      if: always() && steps.publish.outputs.for-artifact
      continue-on-error: true
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: ${{ steps.prepare.outputs.prefix }}-report
        path: ${{ steps.publish.outputs.for-artifact }}
        overwrite: true

    - name: Pass or fail
      id: finish
      if: always() && steps.prepare.outcome == 'success'
      shell: bash
      run: exec "$GITHUB_ACTION_PATH/action/steps/finish.sh"
      env:
        FUZZMEND_JOB: ${{ steps.prepare.outputs.job }}
        UPLOADS: ${{ steps.bundles.outcome }} ${{ steps.report.outcome }}
