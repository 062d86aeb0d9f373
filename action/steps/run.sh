#!/usr/bin/env bash
# Fuzzes, or merges the shards, and leaves the exit status to finish.sh.
# shellcheck source=action/steps/common.sh
source "$(dirname "$0")/common.sh"

lacks_model_key() {
    case ${setting[llm-provider],,} in
    claude) [ -z "${ANTHROPIC_API_KEY:-}${ANTHROPIC_FEDERATION_RULE_ID:-}" ] ;;
    openai) [ -z "${OPENAI_API_KEY:-}${OPENAI_IDENTITY_PROVIDER_ID:-}" ] ;;
    openai-compat) [ -z "${OPENAI_API_KEY:-}" ] ;;
    *) false ;;
    esac
}

flags=("--state=$job/state" "--out=$job/out")
add_flags fail-on fail-verdicts visibility disclose disclosed verbose
if [ "${setting[mode]}" = merge ]; then
    mapfile -t shards < <(compgen -G "$job/shards/shard-*/" || true)
    if [ ${#shards[@]} = 0 ]; then
        annotate error "No shard of this workflow run left a state. The merge job must name the job with" \
            "\`shard:\` under \`needs:\`, and have the same category."
        exit 0
    fi
    add_flags source
    flags=(merge "${shards[@]}" "${flags[@]}")
else
    flags+=("--work=$work")
    add_flags time jobs build-command build-root build-timeout build-network install-packages \
        test-command sanitizers no-sandbox harness generate entry-point pin-entry-point \
        exclude-entry-point exclude-path seeds dict engines mutators plateau stop-on-plateau shard \
        command-line crashes no-fuzz no-patch base scope
    if given NO_SECRETS && lacks_model_key; then
        echo "fuzzmend: this pull request gets no secrets, so it is fuzzed without a model"
    else
        add_flags llm-provider llm-model llm-endpoint llm-max-tokens llm-context
    fi
    flags=(run "$(realpath -- "${setting[source]}")" "${flags[@]}")
fi

# A cancelled job signals this script alone, and allows ten seconds to save what was found.
stop_child() { kill -TERM "${child:-}" 2>/dev/null || true; }
trap 'remember CANCELLED true; stop_child' INT TERM
"$fuzzmend" "${flags[@]}" 2> >(exec tee -i "$job/log" >&2) &
child=$!
if given CANCELLED; then stop_child; fi
status=0
wait "$child" || status=$?
while given CANCELLED && kill -0 "$child" 2>/dev/null; do
    status=0
    wait "$child" || status=$?
done
remember STATUS "$status"
