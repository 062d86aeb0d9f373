#!/usr/bin/env bash
# Finds the commit that the change is compared with, and fetches what a shallow checkout lacks.
# shellcheck source=action/steps/common.sh
source "$(dirname "$0")/common.sh"

FETCH_SECONDS=180

# In the environment, the token reaches no file and no list of processes. The empty header drops
# the one that actions/checkout may have left.
export GIT_TERMINAL_PROMPT=0 GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=safe.directory GIT_CONFIG_VALUE_0='*'
if [ -n "$GITHUB_TOKEN" ]; then
    credentials=$(printf 'x-access-token:%s' "$GITHUB_TOKEN" | base64 -w 0)
    export GIT_CONFIG_COUNT=3 GIT_CONFIG_KEY_1=http.$GITHUB_SERVER_URL/.extraheader GIT_CONFIG_VALUE_1=
    export GIT_CONFIG_KEY_2=$GIT_CONFIG_KEY_1 GIT_CONFIG_VALUE_2="Authorization: Basic $credentials"
fi

commit_of() {
    git rev-parse -q --verify --end-of-options "$1^{commit}"
}

# fetch DEPTH REVISION... leaves a full clone full.
fetch() {
    local depth=()
    [ "$(git rev-parse --is-shallow-repository)" = false ] || depth=("--depth=$1")
    [ "$SECONDS" -lt "$FETCH_SECONDS" ] &&
        timeout "$((FETCH_SECONDS - SECONDS))" git fetch -q --no-tags --no-recurse-submodules \
            "${depth[@]}" --end-of-options origin "${@:2}"
}

# What the event compares with. Nothing for a schedule, a tag, or the first push of all.
wanted_by_event() {
    local parents
    if given BASE; then
        # A pull request is checked out merged into the tip of its base, which the event may not
        # have caught up with. The commit's own text names its parents even in a shallow clone.
        mapfile -t parents < <(git cat-file commit HEAD 2>/dev/null | sed -n '/^$/q; s/^parent //p')
        if [ "${parents[1]:-none}" = "${setting[HEAD]}" ]; then
            echo "${parents[0]}"
        else
            echo "${setting[BASE]}"
        fi
    elif [ "$GITHUB_EVENT_NAME" = push ] && [[ $GITHUB_REF = refs/heads/* ]]; then
        if [[ ${setting[BEFORE]} = *[1-9a-f]* ]]; then
            echo "${setting[BEFORE]}"
        elif [ "${setting[scope]}" = change ]; then
            echo "origin/${setting[DEFAULT_BRANCH]}"
        fi
    fi
}

# Prints where HEAD left the revision, or the revision itself if they share no history in reach.
merge_base_with() {
    local head other depth
    head=$(commit_of HEAD) || return
    if ! other=$(commit_of "$1"); then
        if [[ $1 = HEAD[~^]* ]]; then
            fetch 200 "$head" && other=$(commit_of "$1") || return
        else
            fetch 1 "${1#origin/}" && other=$(commit_of FETCH_HEAD) || return
        fi
    fi
    for depth in 2 32 512 8192; do
        git merge-base "$head" "$other" && return
        fetch "$depth" "$head" "$other" || break
    done
    git merge-base "$head" "$other" || echo "$other"
}

# fetch_submodules COMMIT gives each submodule that is checked out the commit that it has there.
fetch_submodules() {
    local mode commit path
    while read -r -d '' mode _ commit path; do
        if [ "$mode" != 160000 ] || [ ! -e "$path/.git" ]; then continue; fi
        (cd -- "$path" && { commit_of "$commit" >/dev/null || fetch 1 "$commit"; } && fetch_submodules "$commit") || true
    done < <(git ls-tree -r -z "$1")
}

cd -- "${setting[source]}"
wanted=${setting[base]:-$(wanted_by_event)}
remember base ''
if [ -z "$wanted" ] || [ "${wanted,,}" = none ]; then
    exit 0
elif base=$(merge_base_with "$wanted"); then
    echo "fuzzmend: comparing with $base"
    remember base "$base"
    fetch_submodules "$base"
elif [ "${setting[scope]}" = change ]; then
    # fuzzmend takes a whole id that it lacks for a base that could not be fetched.
    [[ $wanted =~ ^[0-9a-f]{40}$ ]] || wanted=0000000000000000000000000000000000000000
    remember base "$wanted"
else
    annotate warning "The base, $wanted, could not be fetched, so this run fails on any new finding."
fi
