/* Anthropic's Messages format. */
#include "llm/wire.h"

static void write_request(cJSON *body, const FmWireRequest *request)
{
    cJSON_AddNumberToObject(body, "max_tokens", request->output_tokens);
    fm_json_add_string(body, "system", request->system);
    fm_json_add_string(cJSON_AddObjectToObject(body, "cache_control"), "type", "ephemeral");
    cJSON *tools = cJSON_AddArrayToObject(body, "tools");
    const cJSON *tool;
    cJSON_ArrayForEach(tool, request->tools)
        fm_wire_describe_tool(fm_wire_append(tools, NULL), tool, "input_schema");
    cJSON_AddItemReferenceToObject(body, "messages", request->messages);
}

static FmStop read_reply(const cJSON *body, FmReply *reply, FmUsage *usage, cJSON *messages)
{
    const cJSON *counts = fm_json_member(body, "usage");
    usage->cached_tokens = fm_json_integer(counts, "cache_read_input_tokens");
    usage->input_tokens = fm_json_integer(counts, "input_tokens") +
                          fm_json_integer(counts, "cache_creation_input_tokens") +
                          usage->cached_tokens;
    usage->output_tokens = fm_json_integer(counts, "output_tokens");
    if (fm_wire_is(body, "stop_reason", "refusal"))
        return FM_STOP_REFUSED;
    const cJSON *content = fm_json_member(body, "content");
    if (!cJSON_IsArray(content))
        return FM_STOP_MALFORMED;
    bool calls_tools = fm_wire_is(body, "stop_reason", "tool_use");
    if (!calls_tools && !fm_wire_is(body, "stop_reason", "end_turn") &&
        !fm_wire_is(body, "stop_reason", "stop_sequence"))
        return FM_STOP_CUT_OFF;

    const cJSON *block;
    cJSON_ArrayForEach(block, content) {
        if (fm_wire_is(block, "type", "text"))
            fm_wire_add_text(reply, fm_json_string(block, "text"));
        else if (calls_tools && fm_wire_is(block, "type", "tool_use"))
            fm_wire_add_call(reply, fm_json_string(block, "id"), fm_json_string(block, "name"),
                             fm_json_member(block, "input"));
    }
    cJSON_AddItemToObject(fm_wire_append(messages, "role", "assistant", NULL), "content",
                          cJSON_Duplicate(content, true));
    return FM_STOP_FINISHED;
}

static void write_results(cJSON *messages, const GPtrArray *calls)
{
    cJSON *content =
        cJSON_AddArrayToObject(fm_wire_append(messages, "role", "user", NULL), "content");
    FM_EACH(const FmToolCall, call, calls) {
        cJSON *result = fm_wire_append(content, "type", "tool_result", "tool_use_id", call->id,
                                       "content", call->result, NULL);
        cJSON_AddBoolToObject(result, "is_error", call->failed);
    }
}

const FmWire fm_wire_messages = {"/v1/messages", write_request, read_reply, write_results};
