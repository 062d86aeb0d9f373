#!/usr/bin/env bash
# Ubuntu, from 24.04, keeps unprivileged programs from the user namespaces that the sandbox needs.
# This lifts that on GitHub's own runners, which last for one job. Elsewhere it is the owner's
# decision, and `fuzzmend run` names the remedy.
set -euo pipefail

restriction=kernel.apparmor_restrict_unprivileged_userns
if [ "${RUNNER_ENVIRONMENT:-}" != github-hosted ] ||
    bwrap --unshare-all --ro-bind / / true 2>/dev/null ||
    [ "$(sysctl -n "$restriction" 2>/dev/null)" != 1 ]; then
    exit 0
fi
echo "fuzzmend: setting $restriction=0 on this runner, so that the sandbox can start"
sudo -n sysctl -q -w "$restriction=0" || echo "fuzzmend: that was refused"
