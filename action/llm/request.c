#include "llm/request.h"

#include "base/limits.h"
#include "base/log.h"
#include "base/text.h"

#define REPLY_LIMIT (8 * FM_MIB)
#define REQUEST_SECONDS 600
#define LONGEST_WAIT 120

/* The seconds to wait before another try, or a negative number where none can help. */
static double wait_for(const FmHttpReply *reply, const cJSON *body, int tries)
{
    double backoff = 0.25 * (1 << (2 * tries - 1)) * g_random_double_range(0.75, 1.0);
    if (!reply)
        return backoff;
    const char *advice = fm_http_header(reply, "x-should-retry");
    bool passing = reply->status == 408 || reply->status == 409 || reply->status == 429 ||
                   reply->status >= 500;
    if (g_strcmp0(fm_json_string(fm_json_member(body, "error"), "code"), "insufficient_quota") ==
            0 ||
        !(advice ? g_str_equal(advice, "true") : passing))
        return -1;
    const char *milliseconds = fm_http_header(reply, "retry-after-ms");
    double asked =
        milliseconds ? g_ascii_strtod(milliseconds, NULL) / 1000 : fm_http_retry_after(reply);
    return asked >= 0 ? asked : backoff;
}

static void explain(const FmHttpReply *reply, const cJSON *body, GError **error)
{
    const char *message = fm_json_string(fm_json_member(body, "error"), "message");
    g_autofree char *words =
        fm_text_clip(message                         ? message
                     : fm_json_string(body, "error") ? fm_json_string(body, "error")
                                                     : "no JSON",
                     300);
    const char *remedy =
        reply->status == 401 || reply->status == 403 ? " Check the key."
        : reply->status / 100 == 3
            ? " A key never follows a redirect; give the final address as --llm-endpoint."
        : reply->status == 404 ? " Check --llm-model and --llm-endpoint."
                               : "";
    fm_fail(error, FM_ERROR_FAILED, "the provider answered %d (%s).%s", reply->status, words,
            remedy);
}

typedef struct {
    FmHttpRequest request;
    FmDeadline deadline;
    int status;
} Sending;

static void *send_once(void *data, int number, double *wait, GError **error)
{
    Sending *sending = data;
    g_autoptr(FmHttpReply) reply = fm_http_send(
        &sending->request, MIN(sending->deadline, fm_deadline_in(REQUEST_SECONDS)), error);
    g_autofree char *text = reply ? fm_log_redact(reply->body->str) : NULL;
    g_autoptr(cJSON) json = text ? fm_json_parse(text, -1, NULL) : NULL;
    sending->status = reply ? reply->status : 0;
    if (json && sending->status == 200)
        return g_steal_pointer(&json);
    if (reply)
        explain(reply, json, error);
    double asked = (*error)->code == FM_ERROR_FAILED ? wait_for(reply, json, number) : -1;
    *wait = asked > LONGEST_WAIT ? -1 : asked;
    return NULL;
}

cJSON *fm_request_send(const char *url, const FmHttpHeader *headers, const char *body,
                       FmDeadline deadline, int *status, GError **error)
{
    Sending sending = {{body ? "POST" : "GET", url, headers, body, REPLY_LIMIT}, deadline};
    cJSON *json = fm_http_retry(send_once, &sending, deadline, error);
    *status = sending.status;
    return json;
}
