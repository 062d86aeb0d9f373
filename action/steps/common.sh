# shellcheck shell=bash
# What the steps of action.yml share. FUZZMEND_JOB is the folder of this use of the action, in which
# prepare.sh leaves the inputs and each step leaves what later ones need to know.
set -euo pipefail

job=$FUZZMEND_JOB
# shellcheck disable=SC2034 # used by the steps
{
    fuzzmend=$job/program/fuzzmend
    # The cache finds an entry only under the path that it was saved from, which must not vary.
    cache=.fuzzmend/cache
    cached_state=$cache/state/state.tar.zst
    cached_build=$cache/build/build.tar
    work=$job/work
    cached_change=$cache/change/state.tar.zst
}

# Every input by its name, and the event's facts by theirs in upper case. A switch is "true" or "".
declare -A setting=()
# The lines of each input that is a list.
declare -A list=()
# shellcheck source=/dev/null
[ ! -e "$job/settings" ] || source "$job/settings"

remember() {
    setting[$1]=$2
    declare -p setting list >"$job/settings"
}

given() {
    [ -n "${setting[$1]:-}" ]
}

output() {
    printf '%s=%s\n' "$1" "$2" >>"$GITHUB_OUTPUT"
}

# annotate LEVEL TEXT...
annotate() {
    local level=$1 text
    shift
    text=${*//%/%25}
    text=${text//$'\r'/%0D}
    text=${text//$'\n'/%0A}
    echo "::$level title=fuzzmend::${text//'##['/'## ['}"
}

refuse() {
    annotate error "$@"
    exit 2
}

# Appends to the array `flags` each of the named inputs that was given.
add_flags() {
    local name line
    for name; do
        if [ -n "${list[$name]:-}" ]; then
            while IFS= read -r line; do flags+=("--$name=$line"); done <<<"${list[$name]}"
        elif given "$name" && [[ " ${setting[SWITCHES]} " == *" $name "* ]]; then
            flags+=("--$name")
        elif given "$name"; then
            flags+=("--$name=${setting[$name]}")
        fi
    done
}

# state VERB [FLAG...] runs `fuzzmend state` on this job's state.
state() {
    local flags=("--state=$job/state")
    add_flags category max-mb storage-repo storage-branch visibility disclose verbose
    "$fuzzmend" state "$1" "${flags[@]}" "${@:2}"
}

# The key of a shard's artifact. Without one, a public repository's holds no withheld finding.
shard_key() {
    if [ -n "$FUZZMEND_STATE_KEY" ] || [ "${setting[PRIVATE]}" = true ]; then
        printf %s "$FUZZMEND_STATE_KEY"
    else
        printf %s "$FUZZMEND_STORAGE_TOKEN"
    fi
}

# Whether the run got as far as looking at findings.
has_results() {
    grep -qE '^\s*"aborted":\s*false' "$job/out/report.json" 2>/dev/null
}
