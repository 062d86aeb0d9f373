#include "llm/wire.h"

static void call_free(void *data)
{
    FmToolCall *call = data;
    g_free(call->id);
    g_free(call->name);
    cJSON_Delete(call->arguments);
    g_free(call->result);
    g_free(call);
}

FmReply *fm_reply_new(void)
{
    FmReply *reply = g_new(FmReply, 1);
    *reply = (FmReply){g_string_new(NULL), g_ptr_array_new_with_free_func(call_free)};
    return reply;
}

void fm_reply_free(FmReply *reply)
{
    if (!reply)
        return;
    g_string_free(reply->text, TRUE);
    g_ptr_array_unref(reply->calls);
    g_free(reply);
}

cJSON *fm_wire_append(cJSON *array, ...)
{
    cJSON *object = cJSON_CreateObject();
    va_list members;
    va_start(members, array);
    for (const char *name; (name = va_arg(members, const char *));)
        fm_json_add_string(object, name, va_arg(members, const char *));
    va_end(members);
    cJSON_AddItemToArray(array, object);
    return object;
}

void fm_wire_describe_tool(cJSON *to, const cJSON *tool, const char *schema_key)
{
    fm_json_add_string(to, "name", fm_json_string(tool, "name"));
    fm_json_add_string(to, "description", fm_json_string(tool, "description"));
    cJSON_AddItemToObject(to, schema_key,
                          cJSON_Duplicate(fm_json_member(tool, "inputSchema"), true));
}

void fm_wire_add_call(FmReply *reply, const char *id, const char *name, const cJSON *arguments)
{
    const char *text = cJSON_GetStringValue(arguments);
    FmToolCall *call = g_new0(FmToolCall, 1);
    call->id = g_strdup(id);
    call->name = g_strdup(name ? name : "");
    if (text && *text)
        call->arguments = fm_json_parse(text, -1, NULL);
    else
        call->arguments = text || !arguments || cJSON_IsNull(arguments)
                              ? cJSON_CreateObject()
                              : cJSON_Duplicate(arguments, true);
    g_ptr_array_add(reply->calls, call);
}

void fm_wire_add_text(FmReply *reply, const char *text)
{
    if (text)
        g_string_append(reply->text, text);
}

char *fm_wire_result_text(const FmToolCall *call)
{
    return g_strconcat(call->failed ? "Error: " : "", call->result, NULL);
}

bool fm_wire_is(const cJSON *object, const char *name, const char *value)
{
    return g_strcmp0(fm_json_string(object, name), value) == 0;
}
