#!/usr/bin/env bash
# Installs the packages that are missing, and names the cache entries that depend on them.
# shellcheck source=action/steps/common.sh
source "$(dirname "$0")/common.sh"

install_packages() {
    local packages
    read -ra packages <<<"${setting[packages]//[$'\n',]/ }"
    "$GITHUB_ACTION_PATH/action/setup.sh" "${packages[@]}"
}

# The program depends on our source, and on the system whose libraries and compiler it was built with.
program_key() {
    {
        cd "$GITHUB_ACTION_PATH"
        find Makefile action cmd mutators dictionaries -type f -print0 | LC_ALL=C sort -z | xargs -0 sha256sum
        cat /etc/os-release
        uname -m
        echo "${ImageOS:-}"
        action/setup.sh --llvm-home
    } | sha256sum | cut -c 1-32
}

install_packages
if [ "${setting[mode]}" = run ] && ! given no-sandbox; then
    "$(dirname "$0")/allow-sandbox.sh"
fi
key=$(program_key)
output program-key "fuzzmend-program-$key"
if given cache && [ "${setting[mode]}" = run ]; then
    # One entry a day keeps a build recent, and does not crowd out the state.
    output build-key "fuzzmend${setting[category]:+-${setting[category]}}-build-$key-"
    output day "$(date -u +%F)"
fi
