#!/usr/bin/env bash
# Publishes the report, if the run got as far as writing one.
# shellcheck source=action/steps/common.sh
source "$(dirname "$0")/common.sh"

[ "${setting[mode]}" != publish ] || remember STATUS 0
if [ ! -e "$job/out/report.json" ]; then
    [ "${setting[mode]}" != publish ] ||
        annotate warning "There is no report to publish: the run had nothing to fuzz or left none, or" \
            "the permissions lack \`actions: read\`."
    exit 0
fi

flags=("--out=$job/out" "--state=$job/state")
add_flags category visibility disclose recipients verbose
if given INCOMPLETE && given sarif && ! given NO_SECRETS; then
    annotate warning "Code scanning is left as it is, because ${setting[INCOMPLETE]}."
    setting[sarif]=
fi
# The run that cancelled this one has newer things to say, and the merge speaks for a shard.
! given CANCELLED || setting[comment]=
! given shard || setting[annotations]=
for channel in sarif comment issues annotations summary; do
    given "$channel" || flags+=("--no-$channel")
done
[ "${setting[mode]}" = publish ] || flags+=("--artifact=$job/report")
# What a shard cannot hand to the merge in its state goes along as bundles.
if given shard; then
    given SHARD_IS_WHOLE || [ "${setting[PRIVATE]}" = true ] || flags+=("--bundles=$job/shard")
elif [ "${setting[mode]}" != publish ]; then
    mkdir -p "$job/bundles"
    [ ! -d "$job/shards" ] || find "$job/shards" -maxdepth 1 -name '*.age' -exec cp -t "$job/bundles" {} +
    flags+=("--bundles=$job/bundles")
fi

"$fuzzmend" publish "${flags[@]}" || remember FAULT "The report could not be published in full."

if [ -e "$job/report/report.json" ]; then
    output report-folder "$job/report"
    output report-json "$job/report/report.json"
    output report-html "$job/report/report.html"
    output sarif-file "$job/out/results.sarif"
    if given artifact && ! given shard; then
        output for-artifact "$job/report"
    fi
fi
if [ -n "$(ls -A "$job/bundles" 2>/dev/null)" ]; then
    output for-bundles "$job/bundles"
fi
