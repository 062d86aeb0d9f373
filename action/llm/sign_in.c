#include "llm/sign_in.h"

#include "base/environment.h"
#include "base/json.h"
#include "base/log.h"
#include "llm/request.h"

enum {
    MOST_FIELDS = 6,
    USUAL_LIFE_SECONDS = 300
};

/* A member of the request, from a variable or else fixed. */
typedef struct {
    const char *name;
    const char *variable;
    const char *value;
} Field;

typedef struct {
    const char *provider;
    const char *audience;
    const char *host;
    const char *path;
    const char *token_field;
    Field fields[MOST_FIELDS]; /* the first one's variable asks for this way to sign in */
} Exchange;

static const Exchange exchanges[] = {
    {"claude",
     "https://api.anthropic.com",
     "https://api.anthropic.com",
     "/v1/oauth/token",
     "assertion",
     {{"federation_rule_id", "ANTHROPIC_FEDERATION_RULE_ID"},
      {"organization_id", "ANTHROPIC_ORGANIZATION_ID"},
      {"service_account_id", "ANTHROPIC_SERVICE_ACCOUNT_ID"},
      {"workspace_id", "ANTHROPIC_WORKSPACE_ID"},
      {"grant_type", NULL, "urn:ietf:params:oauth:grant-type:jwt-bearer"}}},
    {"openai",
     "https://api.openai.com/v1",
     "https://auth.openai.com",
     "/oauth/token",
     "subject_token",
     {{"identity_provider_id", "OPENAI_IDENTITY_PROVIDER_ID"},
      {"service_account_id", "OPENAI_SERVICE_ACCOUNT_ID"},
      {"subject_token_type", NULL, "urn:ietf:params:oauth:token-type:jwt"},
      {"grant_type", NULL, "urn:ietf:params:oauth:grant-type:token-exchange"}}},
};

struct FmSignIn {
    const Exchange *exchange;
    char *url;
    char *authorization;
    FmDeadline renewal;
};

FmSignIn *fm_sign_in_new(const char *provider, const char *endpoint)
{
    for (const Exchange *row = exchanges; row < exchanges + G_N_ELEMENTS(exchanges); row++) {
        if (!g_str_equal(row->provider, provider) || !fm_environment(row->fields[0].variable))
            continue;
        FmSignIn sign_in = {
            row, g_uri_resolve_relative(endpoint ?: row->host, row->path, G_URI_FLAGS_NONE, NULL)};
        return g_memdup2(&sign_in, sizeof sign_in);
    }
    return NULL;
}

void fm_sign_in_free(FmSignIn *sign_in)
{
    g_free(sign_in->url);
    g_free(sign_in->authorization);
    g_free(sign_in);
}

/* The secret in the member `name` of the reply. `body` is NULL for a GET. */
static char *ask_for(const char *name, const char *url, const char *authorization, const char *body,
                     gint64 *seconds, FmDeadline deadline, GError **error)
{
    FmHttpHeader headers[] = {{"Authorization", authorization}, {NULL}};
    int status;
    g_autoptr(cJSON) reply = fm_request_send(url, headers, body, deadline, &status, error);
    const char *secret = fm_json_string(reply, name);
    if (reply && !secret)
        fm_fail(error, FM_ERROR_FAILED, "the reply holds no token.");
    *seconds = fm_json_integer(reply, "expires_in");
    return g_strdup(secret);
}

static char *ask_github(const Exchange *exchange, FmDeadline deadline, GError **error)
{
    const char *address = fm_environment("ACTIONS_ID_TOKEN_REQUEST_URL"),
               *key = fm_environment("ACTIONS_ID_TOKEN_REQUEST_TOKEN");
    if (!address || !key) {
        fm_fail(error, FM_ERROR_FAILED,
                "the job has no OIDC token. Grant it `id-token: write`; a pull request from a fork "
                "gets none.");
        return NULL;
    }
    fm_log_add_secret(key);
    g_autofree char *audience = g_uri_escape_string(exchange->audience, NULL, false);
    g_autofree char *url =
        g_strconcat(address, strchr(address, '?') ? "&" : "?", "audience=", audience, NULL);
    g_autofree char *authorization = g_strconcat("Bearer ", key, NULL);
    return ask_for("value", url, authorization, NULL, &(gint64){0}, deadline, error);
}

const char *fm_sign_in_authorization(FmSignIn *sign_in, FmDeadline deadline, GError **error)
{
    if (sign_in->authorization && !fm_deadline_passed(sign_in->renewal))
        return sign_in->authorization;
    g_autofree char *identity = ask_github(sign_in->exchange, deadline, error);
    g_autoptr(cJSON) request = cJSON_CreateObject();
    fm_json_add_string(request, sign_in->exchange->token_field, identity);
    for (const Field *field = sign_in->exchange->fields; field->name; field++) {
        const char *value = field->value ?: fm_environment(field->variable);
        if (value)
            fm_json_add_string(request, field->name, value);
    }
    g_autofree char *body = fm_json_print(request, false);
    /* Only now, since what is printed has every secret taken out. */
    if (identity)
        fm_log_add_secret(identity);
    gint64 seconds = 0;
    g_autofree char *token =
        identity ? ask_for("access_token", sign_in->url, NULL, body, &seconds, deadline, error)
                 : NULL;
    if (!token) {
        g_prefix_error(error, "signing in failed: ");
        return NULL;
    }
    fm_log_add_secret(token);
    g_free(sign_in->authorization);
    sign_in->authorization = g_strconcat("Bearer ", token, NULL);
    sign_in->renewal =
        fm_deadline_in((double)(seconds > 0 ? MIN(seconds, G_MAXINT32) : USUAL_LIFE_SECONDS) / 2);
    return sign_in->authorization;
}
