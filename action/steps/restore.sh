#!/usr/bin/env bash
# Gathers the state from the storage repository, the cache, the shards and GitHub's API.
# shellcheck source=action/steps/common.sh
source "$(dirname "$0")/common.sh"

# A run that does not know every finding must not speak for code scanning: it would close alerts.
leave_alerts() {
    remember INCOMPLETE "$1"
}

if given storage-repo && given NO_SECRETS; then
    echo "fuzzmend: this pull request gets no secrets, so it does without the storage repository"
elif given storage-repo; then
    state pull || leave_alerts "the storage repository could not be read"
fi

if [ -e "$cached_state" ]; then
    state unpack --archive "$cached_state" || leave_alerts "the cached state could not be read in full"
elif given cache && ! given storage-repo; then
    annotate warning "No state was restored: this is the first run, or the cache was evicted. The corpus" \
        "starts anew, and no issue is opened twice. A \`storage-repo\` outlasts the cache."
fi
touch "$job/restored"
if [ -e "$cached_build" ]; then
    mkdir -p "$work"
    tar -xf "$cached_build" -C "$work" --no-same-owner || rm -rf "$work"
fi
if [ -e "$cached_change" ]; then
    state unpack --archive "$cached_change" || annotate warning "This change's earlier state could not be read."
fi
rm -rf "$cache"

for archive in "$job"/shards/shard-*.tar.zst; do
    [ -e "$archive" ] || continue
    FUZZMEND_STATE_KEY=$(shard_key) state unpack --archive "$archive" --state "${archive%.tar.zst}" ||
        annotate warning "$(basename "$archive") could not be read in full."
done

if grep -qx locked=true "$GITHUB_OUTPUT"; then
    leave_alerts "the stored findings are encrypted, and state-key is missing or another. To start anew, delete the stored state"
    [ -n "$FUZZMEND_STATE_KEY" ] || remember KEY_IS_MISSING true
fi

if [ "${setting[mode]}" = run ] && [ -n "$GITHUB_TOKEN" ] && { given issues || given sarif; }; then
    state recall || annotate warning "A finding that was dismissed on GitHub may count as open."
fi
