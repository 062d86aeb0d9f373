/* OpenAI's Responses format. */
#include "llm/wire.h"

static void write_request(cJSON *body, const FmWireRequest *request)
{
    cJSON_AddNumberToObject(body, "max_output_tokens", request->output_tokens);
    fm_json_add_string(body, "instructions", request->system);
    /* Nothing is kept at the provider, so reasoning must come back to be sent again. */
    cJSON_AddFalseToObject(body, "store");
    cJSON_AddItemToArray(cJSON_AddArrayToObject(body, "include"),
                         cJSON_CreateString("reasoning.encrypted_content"));
    cJSON *tools = cJSON_AddArrayToObject(body, "tools");
    const cJSON *item;
    cJSON_ArrayForEach(item, request->tools) {
        cJSON *tool = fm_wire_append(tools, "type", "function", NULL);
        fm_wire_describe_tool(tool, item, "parameters");
        cJSON_AddFalseToObject(tool, "strict");
    }
    cJSON_AddItemReferenceToObject(body, "input", request->messages);
}

static FmStop read_reply(const cJSON *body, FmReply *reply, FmUsage *usage, cJSON *messages)
{
    const cJSON *counts = fm_json_member(body, "usage");
    usage->input_tokens = fm_json_integer(counts, "input_tokens");
    usage->cached_tokens =
        fm_json_integer(fm_json_member(counts, "input_tokens_details"), "cached_tokens");
    usage->output_tokens = fm_json_integer(counts, "output_tokens");
    const char *incomplete = fm_json_string(fm_json_member(body, "incomplete_details"), "reason");
    if (incomplete)
        return g_str_equal(incomplete, "content_filter") ? FM_STOP_REFUSED : FM_STOP_CUT_OFF;
    const cJSON *output = fm_json_member(body, "output");
    if (!cJSON_IsArray(output) || fm_wire_is(body, "status", "failed"))
        return FM_STOP_MALFORMED;

    const cJSON *item, *part;
    cJSON_ArrayForEach(item, output) {
        if (fm_wire_is(item, "type", "function_call"))
            fm_wire_add_call(reply, fm_json_string(item, "call_id"), fm_json_string(item, "name"),
                             fm_json_member(item, "arguments"));
        cJSON_ArrayForEach(part, fm_json_member(item, "content")) {
            if (fm_wire_is(part, "type", "refusal"))
                return FM_STOP_REFUSED;
            if (fm_wire_is(part, "type", "output_text"))
                fm_wire_add_text(reply, fm_json_string(part, "text"));
        }
        cJSON_AddItemToArray(messages, cJSON_Duplicate(item, true));
    }
    return FM_STOP_FINISHED;
}

static void write_results(cJSON *messages, const GPtrArray *calls)
{
    FM_EACH(const FmToolCall, call, calls) {
        g_autofree char *text = fm_wire_result_text(call);
        fm_wire_append(messages, "type", "function_call_output", "call_id", call->id, "output",
                       text, NULL);
    }
}

const FmWire fm_wire_responses = {"/v1/responses", write_request, read_reply, write_results};
