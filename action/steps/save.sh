#!/usr/bin/env bash
# Pushes the state to the storage repository, and packs it for the cache and for the merge job.
# shellcheck source=action/steps/common.sh
source "$(dirname "$0")/common.sh"

[ -e "$job/state/state.db" ] || exit 0

# What the default branch built spares a pull request all but its own changes.
if given cache && [ "${setting[scope]}" = default ] && [ "$BUILD_IS_CACHED" != true ] &&
    [[ ${setting[shard]:-1/} = 1/* ]] && compgen -G "$work/*/build/plan.json" >/dev/null; then
    mkdir -p "${cached_build%/*}"
    if (cd "$work" && tar --posix --exclude='*/build/objects/harness-*' -c ./*/build/{plan.json,src,tree,objects}) >"$cached_build"; then
        output for-build-cache true
    fi
fi

# The merge reads a state's newest report, so this must precede folding in any other run's state.
# Without results of this run, it would tell of an earlier one.
if given shard && has_results; then
    if FUZZMEND_STATE_KEY=$(shard_key) state pack --for-merge --archive "$job/shard/${setting[PART]}.tar.zst"; then
        output for-merge "$job/shard"
        [ -z "$(shard_key)" ] || remember SHARD_IS_WHOLE true
    else
        remember FAULT "The shard's state could not be packed for the merge."
    fi
fi

if [ -e "$cached_state" ]; then
    echo "fuzzmend: another run saved its state in the meantime"
    state unpack --archive "$cached_state" || annotate warning "The other run's state could not be read."
fi

# Findings that were kept encrypted must not end up in the open because one run lacked the key. What
# a pull request saves is seen by that pull request alone.
if given KEY_IS_MISSING && ! given NO_SECRETS; then
    annotate warning "This run's findings are not stored, since it lacks the state-key of the earlier ones."
    leave_out=(--without-findings)
elif given storage-repo; then
    leave_out=(--without-findings)
    given NO_SECRETS || state push || remember FAULT "The state could not be pushed to the storage repository."
else
    leave_out=()
fi

if given cache; then
    archive=$cached_state kind=for-cache
    if [ "${setting[scope]}" = change ]; then
        archive=$cached_change kind=for-change-cache
        leave_out+=("--newer-than=$job/restored")
    fi
    if state pack --archive "$archive" "${leave_out[@]}"; then
        output "$kind" true
    else
        remember FAULT "The state could not be packed for the cache."
    fi
fi
