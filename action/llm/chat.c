/* OpenAI's Chat Completions format, and Ollama's native one, which follows it closely. */
#include "llm/wire.h"

static void write_conversation(cJSON *body, const FmWireRequest *request)
{
    cJSON *tools = cJSON_AddArrayToObject(body, "tools");
    cJSON *item;
    cJSON_ArrayForEach(item, request->tools) {
        cJSON *tool = fm_wire_append(tools, "type", "function", NULL);
        fm_wire_describe_tool(cJSON_AddObjectToObject(tool, "function"), item, "parameters");
    }
    cJSON *messages = cJSON_AddArrayToObject(body, "messages");
    fm_wire_append(messages, "role", "system", "content", request->system, NULL);
    cJSON_ArrayForEach(item, request->messages)
        cJSON_AddItemReferenceToArray(messages, item);
}

static FmStop read_message(const cJSON *message, FmReply *reply, cJSON *messages)
{
    if (!cJSON_IsObject(message))
        return FM_STOP_MALFORMED;
    fm_wire_add_text(reply, fm_json_string(message, "content"));
    const cJSON *call;
    cJSON_ArrayForEach(call, fm_json_member(message, "tool_calls")) {
        const cJSON *function = fm_json_member(call, "function");
        fm_wire_add_call(reply, fm_json_string(call, "id"), fm_json_string(function, "name"),
                         fm_json_member(function, "arguments"));
    }
    cJSON_AddItemToArray(messages, cJSON_Duplicate(message, true));
    return FM_STOP_FINISHED;
}

static void write_chat_request(cJSON *body, const FmWireRequest *request)
{
    cJSON_AddNumberToObject(body, "max_completion_tokens", request->output_tokens);
    write_conversation(body, request);
}

/* Some compatible servers know only the older name of the limit. */
static void write_compatible_request(cJSON *body, const FmWireRequest *request)
{
    cJSON_AddNumberToObject(body, "max_tokens", request->output_tokens);
    write_conversation(body, request);
}

static FmStop read_chat_reply(const cJSON *body, FmReply *reply, FmUsage *usage, cJSON *messages)
{
    const cJSON *counts = fm_json_member(body, "usage");
    usage->input_tokens = fm_json_integer(counts, "prompt_tokens");
    usage->cached_tokens =
        fm_json_integer(fm_json_member(counts, "prompt_tokens_details"), "cached_tokens");
    usage->output_tokens = fm_json_integer(counts, "completion_tokens");
    const cJSON *choice = cJSON_GetArrayItem(fm_json_member(body, "choices"), 0);
    const cJSON *message = fm_json_member(choice, "message");
    const char *refusal = fm_json_string(message, "refusal");
    if ((refusal && *refusal) || fm_wire_is(choice, "finish_reason", "content_filter"))
        return FM_STOP_REFUSED;
    return fm_wire_is(choice, "finish_reason", "length") ? FM_STOP_CUT_OFF
                                                         : read_message(message, reply, messages);
}

static void write_chat_results(cJSON *messages, const GPtrArray *calls)
{
    FM_EACH(const FmToolCall, call, calls) {
        g_autofree char *text = fm_wire_result_text(call);
        fm_wire_append(messages, "role", "tool", "tool_call_id", call->id, "content", text, NULL);
    }
}

/* Left to itself, Ollama has a small context and silently drops what does not fit. */
static void write_ollama_request(cJSON *body, const FmWireRequest *request)
{
    cJSON_AddFalseToObject(body, "stream");
    cJSON_AddFalseToObject(body, "truncate");
    cJSON_AddFalseToObject(body, "shift");
    cJSON *options = cJSON_AddObjectToObject(body, "options");
    cJSON_AddNumberToObject(options, "num_ctx", request->context);
    cJSON_AddNumberToObject(options, "num_predict",
                            MIN(request->output_tokens, request->context >> 2));
    write_conversation(body, request);
}

static FmStop read_ollama_reply(const cJSON *body, FmReply *reply, FmUsage *usage, cJSON *messages)
{
    usage->input_tokens = fm_json_integer(body, "prompt_eval_count");
    usage->output_tokens = fm_json_integer(body, "eval_count");
    return fm_wire_is(body, "done_reason", "length")
               ? FM_STOP_CUT_OFF
               : read_message(fm_json_member(body, "message"), reply, messages);
}

static void write_ollama_results(cJSON *messages, const GPtrArray *calls)
{
    FM_EACH(const FmToolCall, call, calls) {
        g_autofree char *text = fm_wire_result_text(call);
        fm_wire_append(messages, "role", "tool", "tool_name", call->name, "content", text, NULL);
    }
}

const FmWire fm_wire_chat = {"/v1/chat/completions", write_chat_request, read_chat_reply,
                             write_chat_results};
const FmWire fm_wire_compatible_chat = {"/v1/chat/completions", write_compatible_request,
                                        read_chat_reply, write_chat_results};
const FmWire fm_wire_ollama = {"/api/chat", write_ollama_request, read_ollama_reply,
                               write_ollama_results};
