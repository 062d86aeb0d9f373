#!/usr/bin/env bash
# Checks the inputs, fills in what the event implies, and names the cache entries.
if [ "${RUNNER_OS:-Linux}" != Linux ] || grep -qsE '^VERSION_ID="2[02]\.04"' /etc/os-release; then
    echo "::error title=fuzzmend::fuzzmend needs Ubuntu 24.04 or Debian 12, or later. Use \`runs-on: ubuntu-latest\`."
    exit 3
fi
FUZZMEND_JOB=$(mktemp -d "$RUNNER_TEMP/fuzzmend.XXXXXX")
# shellcheck source=action/steps/common.sh
source "$(dirname "$0")/common.sh"

trimmed_lines() {
    tr -d '\r' <<<"$1" | sed -E 's/^[[:space:]]+|[[:space:]]+$//g; /^$/d'
}

# action.yml passes each input as FUZZMEND_KIND_NAME.
read_inputs() {
    local variable name value
    for variable in "${!FUZZMEND_VALUE_@}" "${!FUZZMEND_LIST_@}" "${!FUZZMEND_SWITCH_@}"; do
        name=${variable#FUZZMEND_*_}
        name=${name//_/-}
        name=${name,,}
        value=${!variable//$'\r'/}
        value=${value#"${value%%[![:space:]]*}"}
        value=${value%"${value##*[![:space:]]}"}
        case $variable in
        FUZZMEND_VALUE_*) setting[$name]=$value ;;
        FUZZMEND_LIST_*) list[$name]=$(trimmed_lines "$value") ;;
        *)
            setting[SWITCHES]+=" $name"
            case ${value,,} in
            true | yes | on | 1) setting[$name]=true ;;
            false | no | off | 0 | '') setting[$name]= ;;
            *) refuse "The input $name must be true or false, not \"$value\"." ;;
            esac
            ;;
        esac
    done
}

check_inputs() {
    setting[mode]=${setting[mode],,}
    [[ ${setting[mode]} =~ ^(run|merge|publish)$ ]] ||
        refuse "The input mode must be run, merge or publish, not \"${setting[mode]}\"."
    [[ ${setting[category]} =~ ^([A-Za-z0-9_][A-Za-z0-9_.-]{0,63})?$ ]] ||
        refuse "The input category takes up to 64 letters, digits, '_', '.' and '-'."
    [[ ${setting[shard]} =~ ^([1-9][0-9]*/[1-9][0-9]*)?$ ]] ||
        refuse "The input shard must be I/N, such as 1/4, not \"${setting[shard]}\"."
    [ "${setting[mode]}" = run ] || setting[shard]=
    if [ "${setting[mode]}" = run ] && [ -z "$(ls -A -- "${setting[source]}" 2>/dev/null)" ]; then
        refuse "There is no project in \"${setting[source]}\". Add actions/checkout before this step."
    fi
}

follow_event() {
    # A private repository pays for its minutes.
    local time=15m scope=default
    [ "$EVENT_PRIVATE" != false ] || time=1h
    case $GITHUB_EVENT_NAME in
    pull_request* | merge_group) time=5m scope=change ;;
    push) time=5m ;;
    esac
    if [ -n "$EVENT_DEFAULT_BRANCH" ] && [ "$GITHUB_REF" != "refs/heads/$EVENT_DEFAULT_BRANCH" ]; then
        scope=change
    fi
    : "${setting[time]:=$time}" "${setting[scope]:=$scope}"
    setting+=([PRIVATE]=$EVENT_PRIVATE [DEFAULT_BRANCH]=$EVENT_DEFAULT_BRANCH [BEFORE]=$EVENT_BEFORE
        [BASE]=$EVENT_BASE [HEAD]=$EVENT_HEAD)
    if [ "$GITHUB_EVENT_NAME" = pull_request ] &&
        [[ ${EVENT_HEAD_REPOSITORY,,} != "${GITHUB_REPOSITORY,,}" || $GITHUB_ACTOR = 'dependabot[bot]' ]]; then
        setting[NO_SECRETS]=true
    fi
    if [[ ${setting[storage-repo]} =~ ^[A-Za-z0-9][A-Za-z0-9_-]*/[A-Za-z0-9_.-]+$ ]]; then
        setting[storage-repo]=$GITHUB_SERVER_URL/${setting[storage-repo]}
    fi
    # No part of a branch's name may start with a dot, as a repository's may.
    : "${setting[storage-branch]:=fuzzmend/${GITHUB_REPOSITORY//\/.//_}/${setting[category]:-default}}"
}

read_inputs
check_inputs
follow_event
remember STATUS 3

# The repository under test could have put its own program here.
[ ! -L .fuzzmend ] || rm .fuzzmend
rm -rf "$cache"

prefix=fuzzmend${setting[category]:+-${setting[category]}}
part=whole
! given shard || part=shard-${setting[shard]/\//-of-}
remember PART "$part"
output job "$job"
output mode "${setting[mode]}"
output prefix "$prefix"
output part "$part"
if given cache && [ "${setting[mode]}" != publish ]; then
    # An entry never changes, so each run, attempt and shard needs a key of its own.
    unique=$part-$GITHUB_RUN_ID-$GITHUB_RUN_ATTEMPT-$GITHUB_JOB
    output state-cache-key "$prefix-state-$unique"
    # A change saves only what it adds, so that pull requests do not evict the default branch's state.
    [ "${setting[scope]}" != change ] || output change-cache-key "$prefix-change-$unique"
fi
