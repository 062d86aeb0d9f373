#!/usr/bin/env bash
# Passes or fails, once the state is saved and the report published.
# shellcheck source=action/steps/common.sh
source "$(dirname "$0")/common.sh"

rm -rf "$cache"
rmdir .fuzzmend 2>/dev/null || true

if [[ ${UPLOADS:-} = *failure* ]]; then
    annotate warning "An artifact could not be uploaded. If the storage quota is full, delete old artifacts."
fi

status=${setting[STATUS]}
# A failed shard would make the matrix cancel the others, and the merge has the same doubts.
if [ "$status" = 3 ] && given shard && has_results && ! given FAULT && ! given CANCELLED; then
    annotate notice "This shard could not tell. The job with \`mode: merge\` says why, and fails."
    output result error
    exit 0
fi
if [ "$status" -gt 1 ]; then
    cause=$(sed -n '/^fuzzmend: error: /,$ { s/^fuzzmend: error: //; p }' "$job/log" 2>/dev/null | head -n 30) || true
    : "${cause:=See the log of the steps above.}"
    if given summary && [ ! -e "$job/out/report.json" ]; then
        printf '## fuzzmend could not do its job\n\nThis says nothing about bugs in the project.\n\n    %s\n' \
            "${cause//$'\n'/$'\n'    }" >>"$GITHUB_STEP_SUMMARY"
    fi
    annotate error "fuzzmend could not tell whether there is a bug. $cause"
    output result error
    exit "$((status == 2 ? 2 : 3))"
fi
if given FAULT; then
    annotate error "${setting[FAULT]} The log above says why."
fi
if [ "$status" = 1 ] && ! given shard; then
    echo "fuzzmend: failed on findings. The job summary has them."
    output result findings
    exit 1
elif given FAULT; then
    output result error
    exit 3
elif [ "$status" = 1 ]; then
    annotate notice "This shard has findings. The job with \`mode: merge\` publishes them and fails."
    output result findings
else
    output result passed
fi
