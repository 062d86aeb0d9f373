#!/usr/bin/env bash
# Builds fuzzmend, unless the cache gave a copy that runs.
# shellcheck source=action/steps/common.sh
source "$(dirname "$0")/common.sh"

if ! "$cache/program/fuzzmend" --version 2>/dev/null; then
    echo "::group::Building fuzzmend, once for this version and runner image"
    # The workflow's own compiler settings are meant for its project.
    env -u CC -u CPPFLAGS -u LDFLAGS -u MAKEFLAGS \
        make -C "$GITHUB_ACTION_PATH" -j "$(nproc)" programs BUILD=build CFLAGS=-O2 WERROR=
    echo "::endgroup::"
    rm -rf "$cache/program"
    mkdir -p "$cache/program"
    cp -a "$GITHUB_ACTION_PATH"/build/{fuzzmend,libexec} "$cache/program"
fi
cp -a "$cache/program" "$job/program"
