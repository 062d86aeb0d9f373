#include "agent/mcp.h"

#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "agent/stage.h"
#include "base/asset.h"
#include "base/limits.h"
#include "base/lock.h"

#define MESSAGE_LIMIT (16 * FM_MIB)
#define VERSION_KEY "io.modelcontextprotocol/protocolVersion"
#define CACHE_MILLISECONDS 3600000

/* The first has no handshake. The others differ in nothing that we use. */
static const char *const versions[] = {"2026-07-28", "2025-11-25", "2025-06-18",
                                       "2025-03-26", "2024-11-05", NULL};

enum {
    PARSE_ERROR = -32700,
    INVALID_REQUEST = -32600,
    UNKNOWN_METHOD = -32601,
    INVALID_PARAMETERS = -32602,
    UNSUPPORTED_VERSION = -32022,
};

/* Fills in `result`, or returns what is wrong with the parameters. */
typedef const char *Method(FmToolbox *toolbox, const cJSON *parameters, cJSON *result);

static cJSON *list_versions(void)
{
    return cJSON_CreateStringArray(versions, G_N_ELEMENTS(versions) - 1);
}

static cJSON *describe_server(cJSON *result)
{
    cJSON *capabilities = cJSON_AddObjectToObject(result, "capabilities");
    cJSON_AddObjectToObject(capabilities, "tools");
    cJSON_AddObjectToObject(capabilities, "prompts");
    fm_json_add_string(result, "instructions", fm_asset("agent/system.md"));
    cJSON *server = cJSON_AddObjectToObject(result, "serverInfo");
    fm_json_add_string(server, "name", "fuzzmend");
    fm_json_add_string(server, "version", FM_VERSION);
    return server;
}

static const char *initialize(FmToolbox *toolbox G_GNUC_UNUSED, const cJSON *parameters,
                              cJSON *result)
{
    int wanted = fm_record_parse_enum(versions, fm_json_string(parameters, "protocolVersion"));
    fm_json_add_string(result, "protocolVersion", versions[MAX(wanted, 1)]);
    describe_server(result);
    return NULL;
}

static const char *discover(FmToolbox *toolbox G_GNUC_UNUSED, const cJSON *parameters G_GNUC_UNUSED,
                            cJSON *result)
{
    cJSON_AddItemToObject(result, "supportedVersions", list_versions());
    cJSON *server = cJSON_Duplicate(describe_server(result), true);
    cJSON_AddItemToObject(cJSON_AddObjectToObject(result, "_meta"),
                          "io.modelcontextprotocol/serverInfo", server);
    return NULL;
}

static const char *list_tools(FmToolbox *toolbox G_GNUC_UNUSED,
                              const cJSON *parameters G_GNUC_UNUSED, cJSON *result)
{
    cJSON_AddItemToObject(result, "tools", fm_toolbox_describe(FM_STAGE_MCP));
    return NULL;
}

static cJSON *text_content(const char *text)
{
    cJSON *content = cJSON_CreateObject();
    fm_json_add_string(content, "type", "text");
    fm_json_add_string(content, "text", text);
    return content;
}

static const char *call_tool(FmToolbox *toolbox, const cJSON *parameters, cJSON *result)
{
    const char *name = fm_json_string(parameters, "name");
    if (!fm_toolbox_has(FM_STAGE_MCP, name))
        return "unknown tool";
    g_autoptr(cJSON) none = cJSON_CreateObject();
    const cJSON *arguments = fm_json_member(parameters, "arguments");
    bool failed;
    g_autofree char *text =
        fm_toolbox_call(toolbox, FM_STAGE_MCP, name,
                        arguments && !cJSON_IsNull(arguments) ? arguments : none, &failed);
    cJSON_AddItemToArray(cJSON_AddArrayToObject(result, "content"), text_content(text));
    cJSON_AddBoolToObject(result, "isError", failed);
    return NULL;
}

static const char *list_prompts(FmToolbox *toolbox G_GNUC_UNUSED,
                                const cJSON *parameters G_GNUC_UNUSED, cJSON *result)
{
    cJSON *prompts = cJSON_AddArrayToObject(result, "prompts");
    for (const FmStagePlan *plan = fm_stage_plans; plan->name; plan++) {
        cJSON *prompt = cJSON_CreateObject();
        fm_json_add_string(prompt, "name", plan->name);
        fm_json_add_string(prompt, "description", plan->summary);
        cJSON_AddItemToArray(prompts, prompt);
    }
    return NULL;
}

static const char *get_prompt(FmToolbox *toolbox G_GNUC_UNUSED, const cJSON *parameters,
                              cJSON *result)
{
    const FmStagePlan *plan = fm_stage_plans;
    while (plan->name && g_strcmp0(plan->name, fm_json_string(parameters, "name")) != 0)
        plan++;
    if (!plan->name)
        return "unknown prompt";
    g_autofree char *tools = g_strjoinv(" and ", (char **)plan->briefing);
    g_autofree char *text = g_strdup_printf("%s\nStart with %s.\n", fm_stage_prompt(plan), tools);
    cJSON *message = cJSON_CreateObject();
    fm_json_add_string(message, "role", "user");
    cJSON_AddItemToObject(message, "content", text_content(text));
    cJSON_AddItemToArray(cJSON_AddArrayToObject(result, "messages"), message);
    return NULL;
}

static const struct {
    const char *name;
    Method *run; /* NULL for an empty result */
    bool cacheable;
} methods[] = {
    {"initialize", initialize},          {"ping"},
    {"server/discover", discover, true}, {"tools/list", list_tools, true},
    {"tools/call", call_tool},           {"prompts/list", list_prompts, true},
    {"prompts/get", get_prompt},
};

static cJSON *add_error(cJSON *reply, int code, const char *message)
{
    cJSON *error = cJSON_AddObjectToObject(reply, "error");
    cJSON_AddNumberToObject(error, "code", code);
    fm_json_add_string(error, "message", message);
    return error;
}

static void dispatch(FmToolbox *toolbox, const cJSON *request, cJSON *reply)
{
    const cJSON *parameters = fm_json_member(request, "params");
    const char *version = fm_json_string(fm_json_member(parameters, "_meta"), VERSION_KEY);
    if (version && !g_strv_contains(versions, version)) {
        cJSON *data = cJSON_AddObjectToObject(
            add_error(reply, UNSUPPORTED_VERSION, "unsupported protocol version"), "data");
        cJSON_AddItemToObject(data, "supported", list_versions());
        fm_json_add_string(data, "requested", version);
        return;
    }
    gsize index = 0;
    while (index < G_N_ELEMENTS(methods) &&
           !g_str_equal(methods[index].name, fm_json_string(request, "method")))
        index++;
    if (index == G_N_ELEMENTS(methods)) {
        add_error(reply, UNKNOWN_METHOD, "unknown method");
        return;
    }
    g_autoptr(cJSON) result = cJSON_CreateObject();
    const char *fault = methods[index].run ? methods[index].run(toolbox, parameters, result) : NULL;
    if (fault) {
        add_error(reply, INVALID_PARAMETERS, fault);
        return;
    }
    bool is_stateless = g_strcmp0(version, versions[0]) == 0 || methods[index].run == discover;
    if (is_stateless)
        fm_json_add_string(result, "resultType", "complete");
    if (is_stateless && methods[index].cacheable) {
        cJSON_AddNumberToObject(result, "ttlMs", CACHE_MILLISECONDS);
        fm_json_add_string(result, "cacheScope", "public");
    }
    cJSON_AddItemToObject(reply, "result", g_steal_pointer(&result));
}

static cJSON *reply_to(const cJSON *id)
{
    cJSON *reply = cJSON_CreateObject();
    fm_json_add_string(reply, "jsonrpc", "2.0");
    if (cJSON_IsString(id) || cJSON_IsNumber(id))
        cJSON_AddItemToObject(reply, "id", cJSON_Duplicate(id, false));
    return reply;
}

/* Tools run one at a time, on a thread of their own, so that all else is answered meanwhile. */
typedef struct {
    FmToolbox *toolbox;
    double call_seconds;
    GThreadPool *worker;
    GMutex lock;      /* for the rest, and for stdout */
    GPtrArray *calls; /* the requests that are yet to be answered, in order */
    const cJSON *running;
    FmDeadline started;
    int reported; /* whole seconds of the running call */
} Connection;

/* With the lock held. */
static void send_message(const cJSON *message)
{
    g_autofree char *text = fm_json_print(message, false);
    puts(text);
    fflush(stdout);
}

static void run_call(void *item, void *data)
{
    g_autoptr(cJSON) request = item;
    Connection *connection = data;
    g_mutex_lock(&connection->lock);
    bool is_wanted = g_ptr_array_find(connection->calls, request, NULL);
    connection->running = is_wanted ? request : NULL;
    connection->started = fm_deadline_in(0);
    connection->reported = 0;
    g_mutex_unlock(&connection->lock);
    g_autoptr(cJSON) reply = reply_to(fm_json_member(request, "id"));
    connection->toolbox->deadline = fm_deadline_in(connection->call_seconds);
    if (is_wanted)
        dispatch(connection->toolbox, request, reply);
    FM_LOCK(&connection->lock);
    connection->running = NULL;
    if (g_ptr_array_remove(connection->calls, request))
        send_message(reply);
    fm_stop_withdraw();
}

/* A cancelled call gets no reply. With the lock held. */
static void cancel(Connection *connection, const cJSON *id)
{
    FM_EACH(cJSON, call, connection->calls) {
        if (!cJSON_Compare(fm_json_member(call, "id"), id, true))
            continue;
        if (call == connection->running)
            fm_stop_request();
        g_ptr_array_remove(connection->calls, call);
        return;
    }
}

static void report_progress(Connection *connection)
{
    FM_LOCK(&connection->lock);
    const cJSON *parameters = fm_json_member(connection->running, "params");
    const cJSON *token = fm_json_member(fm_json_member(parameters, "_meta"), "progressToken");
    int seconds = (int)fm_seconds_since(connection->started);
    if (!(cJSON_IsString(token) || cJSON_IsNumber(token)) || seconds <= connection->reported ||
        fm_stop_requested())
        return;
    connection->reported = seconds;
    g_autoptr(cJSON) note = reply_to(NULL);
    fm_json_add_string(note, "method", "notifications/progress");
    cJSON *progress = cJSON_AddObjectToObject(note, "params");
    cJSON_AddItemToObject(progress, "progressToken", cJSON_Duplicate(token, false));
    cJSON_AddNumberToObject(progress, "progress", seconds);
    g_autofree char *message = g_strdup_printf("Running for %d s", seconds);
    fm_json_add_string(progress, "message", message);
    send_message(note);
}

static void answer_line(Connection *connection, const GString *line)
{
    bool is_too_long = line->len > MESSAGE_LIMIT;
    g_autoptr(cJSON) request = is_too_long ? NULL : fm_json_parse(line->str, -1, NULL);
    const cJSON *id = fm_json_member(request, "id");
    const char *method = fm_json_string(request, "method");
    bool is_reply = fm_json_member(request, "result") || fm_json_member(request, "error");
    FM_LOCK(&connection->lock);
    if (!id && g_strcmp0(method, "notifications/cancelled") == 0)
        cancel(connection, fm_json_member(fm_json_member(request, "params"), "requestId"));
    if (!line->str[strspn(line->str, " \t\r")] || (method && !id) || is_reply)
        return;
    g_autoptr(cJSON) reply = reply_to(id);
    if (is_too_long) {
        add_error(reply, INVALID_REQUEST, "the message is past the limit of 16 MiB");
    } else if (!request) {
        add_error(reply, PARSE_ERROR, "not JSON");
    } else if (!method || !fm_json_member(reply, "id")) {
        add_error(reply, INVALID_REQUEST, "not a request");
    } else if (g_str_equal(method, "tools/call")) {
        g_ptr_array_add(connection->calls, request);
        g_thread_pool_push(connection->worker, g_steal_pointer(&request), NULL);
        return;
    } else {
        dispatch(connection->toolbox, request, reply);
    }
    send_message(reply);
}

static bool has_calls(Connection *connection)
{
    FM_LOCK(&connection->lock);
    return connection->calls->len > 0;
}

void fm_mcp_serve(FmToolbox *toolbox, double call_seconds)
{
    g_autoptr(GString) line = g_string_new(NULL);
    g_autoptr(GPtrArray) calls = g_ptr_array_new();
    Connection connection = {toolbox, call_seconds, .calls = calls};
    g_mutex_init(&connection.lock);
    connection.worker = g_thread_pool_new(run_call, &connection, 1, TRUE, NULL);
    for (bool is_open = true; (is_open || has_calls(&connection)) && !fm_stop_was_signalled();) {
        char buffer[65536];
        report_progress(&connection);
        if (poll(&(struct pollfd){STDIN_FILENO, POLLIN}, is_open, 200) <= 0)
            continue;
        ssize_t size = read(STDIN_FILENO, buffer, sizeof buffer);
        is_open = size > 0;
        if (!is_open)
            answer_line(&connection, line);
        for (ssize_t i = 0; i < size; i++) {
            if (buffer[i] == '\n') {
                answer_line(&connection, line);
                g_string_truncate(line, 0);
            } else if (line->len <= MESSAGE_LIMIT) {
                g_string_append_c(line, buffer[i]);
            }
        }
    }
    g_thread_pool_free(connection.worker, FALSE, TRUE);
    g_mutex_clear(&connection.lock);
}
