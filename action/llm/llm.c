#include "llm/llm.h"

#include "base/environment.h"
#include "base/lock.h"
#include "base/log.h"
#include "llm/request.h"
#include "llm/sign_in.h"
#include "llm/wire.h"

#define MOST_OUTPUT_TOKENS 16000
#define LEAST_OUTPUT_TOKENS 256
#define BYTES_PER_TOKEN 3 /* on the safe side for code */

/* From GPT-5.6 on, OpenAI's models call tools through Responses only. */
#define NEEDS_RESPONSES "^gpt-(5\\.([6-9]|\\d\\d)|[6-9]|\\d\\d)|codex|-pro"

typedef struct {
    const char *name;
    const FmWire *wire;
    const char *endpoint;
    const char *model;
    const char *key_variable;
    bool needs_key;
    FmHttpHeader version;
} Provider;

static const Provider providers[] = {
    {"claude",
     &fm_wire_messages,
     "https://api.anthropic.com",
     "claude-sonnet-5",
     "ANTHROPIC_API_KEY",
     true,
     {"anthropic-version", "2026-10-21"}},
    {"openai", &fm_wire_chat, "https://api.openai.com", "gpt-5.5", "OPENAI_API_KEY", true},
    {"openai-compat", &fm_wire_compatible_chat, NULL, NULL, "OPENAI_API_KEY"},
    {"ollama", &fm_wire_ollama, "http://127.0.0.1:11434"},
};

struct FmLlm {
    const Provider *provider;
    const FmWire *wire;
    char *endpoint;
    char *authorization;
    FmSignIn *sign_in; /* in place of that, or NULL */
    gint64 budget;
    int context;
    GMutex lock; /* over the rest */
    FmUsage *usage;
    bool failed;
};

struct FmChat {
    FmLlm *llm;
    char *system;
    cJSON *tools;
    cJSON *messages;
};

static bool check_endpoint(const char *endpoint, GError **error)
{
    g_autoptr(GUri) uri = g_uri_parse(endpoint, G_URI_FLAGS_NONE, NULL);
    if (!uri || !g_uri_get_host(uri) || !*g_uri_get_host(uri) || g_uri_get_userinfo(uri) ||
        !g_regex_match_simple("^https?$", g_uri_get_scheme(uri), 0, 0))
        return fm_fail(error, FM_ERROR_USAGE,
                       "--llm-endpoint must be an http or https address with no password in it");
    return true;
}

FmLlm *fm_llm_new(const FmLlmOptions *options, GError **error)
{
    const Provider *provider = providers;
    while (provider < providers + G_N_ELEMENTS(providers) - 1 &&
           !g_str_equal(provider->name, options->provider))
        provider++;
    const char *model = options->model ? options->model : provider->model;
    const char *endpoint = options->endpoint ? options->endpoint : provider->endpoint;
    if (!model || !endpoint) {
        fm_fail(error, FM_ERROR_USAGE, "--llm-provider %s needs --llm-%s", provider->name,
                model ? "endpoint" : "model");
        return NULL;
    }
    if (!check_endpoint(endpoint, error))
        return NULL;
    g_autofree char *key =
        provider->key_variable ? g_strdup(fm_environment(provider->key_variable)) : NULL;
    FmSignIn *sign_in = key ? NULL : fm_sign_in_new(provider->name, options->endpoint);
    if (!key && !sign_in && provider->needs_key) {
        fm_fail(error, FM_ERROR_FAILED, "%s is not set; a pull request from a fork gets no secret",
                provider->key_variable);
        return NULL;
    }
    if (key)
        fm_log_add_secret(g_strstrip(key));

    FmLlm *llm = g_new(FmLlm, 1);
    *llm = (FmLlm){
        .provider = provider,
        .wire = provider->wire == &fm_wire_chat &&
                        g_regex_match_simple(NEEDS_RESPONSES, model, G_REGEX_RAW, 0)
                    ? &fm_wire_responses
                    : provider->wire,
        .endpoint = g_strdup(endpoint),
        .authorization = key ? g_strconcat("Bearer ", key, NULL) : NULL,
        .sign_in = sign_in,
        .budget = options->budget,
        .context = options->context,
        .usage =
            fm_usage_copy(&(FmUsage){.provider = (char *)provider->name, .model = (char *)model}),
    };
    g_mutex_init(&llm->lock);
    return llm;
}

void fm_llm_free(FmLlm *llm)
{
    if (!llm)
        return;
    g_mutex_clear(&llm->lock);
    fm_usage_free(llm->usage);
    g_free(llm->endpoint);
    g_free(llm->authorization);
    g_clear_pointer(&llm->sign_in, fm_sign_in_free);
    g_free(llm);
}

FmUsage *fm_llm_usage(FmLlm *llm)
{
    FM_LOCK(&llm->lock);
    return fm_usage_copy(llm->usage);
}

static gint64 tokens_left(FmLlm *llm)
{
    FM_LOCK(&llm->lock);
    return llm->failed ? 0
                       : MAX(0, llm->budget - llm->usage->input_tokens - llm->usage->output_tokens);
}

double fm_llm_share_left(FmLlm *llm)
{
    return (double)tokens_left(llm) / (double)llm->budget;
}

static void give_up(FmLlm *llm)
{
    FM_LOCK(&llm->lock);
    llm->failed = true;
}

/* A server that counts nothing is charged by our estimate, so that the budget still holds. */
static void charge(FmLlm *llm, const FmUsage *spent, gint64 estimate)
{
    FM_LOCK(&llm->lock);
    llm->usage->requests++;
    llm->usage->input_tokens += spent->input_tokens > 0 ? spent->input_tokens : estimate;
    llm->usage->cached_tokens += MAX(0, spent->cached_tokens);
    llm->usage->output_tokens += MAX(0, spent->output_tokens);
}

FmChat *fm_chat_new(FmLlm *llm, const char *system, cJSON *tools, const char *task)
{
    FmChat *chat = g_new(FmChat, 1);
    *chat = (FmChat){llm, g_strdup(system), tools, cJSON_CreateArray()};
    fm_wire_append(chat->messages, "role", "user", "content", task, NULL);
    return chat;
}

void fm_chat_free(FmChat *chat)
{
    if (!chat)
        return;
    g_free(chat->system);
    cJSON_Delete(chat->tools);
    cJSON_Delete(chat->messages);
    g_free(chat);
}

/* An endpoint with a path, such as /v1 or a gateway's own, has it in place of the format's first.
 */
static char *address_of(const FmLlm *llm)
{
    g_autoptr(GString) url = g_string_new(llm->endpoint);
    while (g_str_has_suffix(url->str, "/"))
        g_string_truncate(url, url->len - 1);
    const char *rest = strchr(llm->wire->path + 1, '/');
    if (g_str_has_suffix(url->str, rest))
        return g_strdup(url->str);
    if (llm->wire == &fm_wire_ollama && g_str_has_suffix(url->str, "/v1"))
        g_string_truncate(url, url->len - strlen("/v1"));
    bool has_path = strchr(strstr(url->str, "://") + 3, '/') != NULL;
    return g_strconcat(url->str, has_path ? rest : llm->wire->path, NULL);
}

static char *write_request(const FmChat *chat, int output_tokens)
{
    const FmLlm *llm = chat->llm;
    FmWireRequest request = {llm->usage->model, chat->system,  chat->tools,
                             chat->messages,    output_tokens, llm->context};
    g_autoptr(cJSON) body = cJSON_CreateObject();
    fm_json_add_string(body, "model", request.model);
    llm->wire->write_request(body, &request);
    return fm_json_print(body, false);
}

static cJSON *exchange(FmChat *chat, gint64 *estimate, int *status, FmDeadline deadline,
                       GError **error)
{
    FmLlm *llm = chat->llm;
    g_autofree char *draft = write_request(chat, MOST_OUTPUT_TOKENS);
    *estimate = (gint64)strlen(draft) / BYTES_PER_TOKEN;
    gint64 room = tokens_left(llm) - *estimate;
    if (room < LEAST_OUTPUT_TOKENS) {
        fm_fail(error, FM_ERROR_FAILED,
                "the budget of %" G_GINT64_FORMAT " tokens is spent; --llm-max-tokens raises it.",
                llm->budget);
        return NULL;
    }
    g_autofree char *body =
        room < MOST_OUTPUT_TOKENS ? write_request(chat, (int)room) : g_steal_pointer(&draft);
    g_autofree char *url = address_of(llm);
    const char *authorization = llm->authorization;
    if (llm->sign_in && !(authorization = fm_sign_in_authorization(llm->sign_in, deadline, error)))
        return NULL;
    FmHttpHeader headers[] = {{"Authorization", authorization}, llm->provider->version, {NULL}};
    return fm_request_send(url, headers, body, deadline, status, error);
}

FmReply *fm_chat_send(FmChat *chat, FmDeadline deadline, GError **error)
{
    static const char *const faults[] = {
        [FM_STOP_REFUSED] = "the model refused.",
        [FM_STOP_CUT_OFF] = "the model's reply was cut off.",
        [FM_STOP_MALFORMED] = "the reply is not in the provider's format; check --llm-provider.",
    };
    FmLlm *llm = chat->llm;
    gint64 estimate;
    int status = 0;
    g_autoptr(GError) cause = NULL;
    g_autoptr(cJSON) body = exchange(chat, &estimate, &status, deadline, &cause);
    bool is_first = cJSON_GetArraySize(chat->messages) == 1;
    if (status == 400 && is_first && llm->wire == &fm_wire_chat &&
        strstr(cause->message, "responses")) {
        llm->wire = &fm_wire_responses;
        g_clear_error(&cause);
        body = exchange(chat, &estimate, &status, deadline, &cause);
    }
    if (!body) {
        /* A conversation that grew too long says nothing about the next. */
        if (is_first || (status != 400 && status != 413))
            give_up(llm);
        g_propagate_error(error, g_steal_pointer(&cause));
        return NULL;
    }

    g_autoptr(FmReply) reply = fm_reply_new();
    FmUsage spent = {0};
    FmStop stop = llm->wire->read_reply(body, reply, &spent, chat->messages);
    charge(llm, &spent, estimate);
    if (stop == FM_STOP_FINISHED)
        return g_steal_pointer(&reply);
    fm_fail(error, FM_ERROR_FAILED, "%s", faults[stop]);
    return NULL;
}

void fm_chat_answer(FmChat *chat, const FmReply *reply)
{
    chat->llm->wire->write_results(chat->messages, reply->calls);
}
