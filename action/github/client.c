#include "github/client.h"

#include <string.h>
#include <time.h>

#include "base/limits.h"
#include "base/log.h"
#include "base/text.h"
#include "http/http.h"

#define CLOCK_SECONDS 120
#define REQUEST_SECONDS 30
#define RATE_LIMIT_SECONDS 60
#define PAGE_LIMIT 100
#define REPLY_LIMIT (32 * FM_MIB)
#define ACTIONS_LOGIN "github-actions[bot]"

struct FmGitHub {
    char *api_url;
    char *repository_url;
    char *authorization;
    bool personal_token;
    char *login;       /* asked for when first needed */
    char *app_login;   /* likewise */
    GHashTable *roles; /* by login, those that were asked for */
    FmDeadline deadline;
    int status;
};

typedef struct {
    const char *method;
    const char *url;
    const cJSON *body;
    bool redirects; /* a redirect is the reply that is wanted */
    bool once;      /* repeat it only where GitHub says that it did nothing */
} Request;

FmGitHub *fm_github_new(const FmWorkflow *workflow, GError **error)
{
    const char *missing = !workflow->repository ? "GITHUB_REPOSITORY"
                          : !workflow->api_url  ? "GITHUB_API_URL"
                          : !workflow->token    ? "GITHUB_TOKEN"
                                                : NULL;
    if (missing) {
        fm_fail(error, FM_ERROR_USAGE, "%s is not set", missing);
        return NULL;
    }
    FmGitHub *github = g_new0(FmGitHub, 1);
    github->api_url = g_strdup(workflow->api_url);
    github->repository_url = g_strconcat(workflow->api_url, "/repos/", workflow->repository, NULL);
    github->authorization = g_strconcat("Bearer ", workflow->token, NULL);
    github->personal_token =
        g_regex_match_simple("^(gh[pou]|github_pat)_", workflow->token, G_REGEX_RAW, 0);
    github->roles = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    fm_github_restart_clock(github);
    return github;
}

void fm_github_free(FmGitHub *github)
{
    if (!github)
        return;
    g_hash_table_unref(github->roles);
    g_free(github->api_url);
    g_free(github->repository_url);
    g_free(github->authorization);
    g_free(github->login);
    g_free(github->app_login);
    g_free(github);
}

FmDeadline fm_github_restart_clock(FmGitHub *github)
{
    github->deadline = fm_deadline_in(CLOCK_SECONDS);
    return github->deadline;
}

int fm_github_status(const FmGitHub *github)
{
    return github->status;
}

/* The seconds that a rate limit asks us to wait, or -1 where the reply is not about one. */
static double rate_limit_wait(const FmHttpReply *reply, int attempt)
{
    if (reply->status != 403 && reply->status != 429)
        return -1;
    double asked = fm_http_retry_after(reply);
    if (asked >= 0)
        return asked;
    const char *reset = fm_http_header(reply, "x-ratelimit-reset");
    if (reset && g_strcmp0(fm_http_header(reply, "x-ratelimit-remaining"), "0") == 0)
        return MAX(1, difftime(g_ascii_strtoll(reset, NULL, 10), time(NULL)));
    if (reply->status == 429 || strstr(reply->body->str, "rate limit"))
        return RATE_LIMIT_SECONDS * attempt;
    return -1;
}

static void explain(const FmHttpReply *reply, FmError code, GError **error)
{
    g_autoptr(cJSON) json = fm_json_parse(reply->body->str, -1, NULL);
    g_autoptr(GString) words = g_string_new(fm_json_string(json, "message"));
    const cJSON *detail;
    cJSON_ArrayForEach(detail, fm_json_member(json, "errors")) {
        const char *text =
            cJSON_IsString(detail) ? detail->valuestring : fm_json_string(detail, "message");
        if (text)
            g_string_append_printf(words, "; %s", text);
    }
    g_autofree char *clipped = fm_text_clip(g_strdelimit(words->str, "\r\n", ' '), 300);
    fm_fail(error, code, "GitHub answered %d (%s)", reply->status,
            *clipped ? clipped : "with no message");
}

/* Returns a successful reply. Otherwise `*wait` is the seconds until another try, or negative. */
typedef struct {
    FmGitHub *github;
    const Request *request;
    const char *listing; /* where to look for what an earlier try may have made */
} Sending;

static void *try_once(void *data, int attempt, double *wait, GError **error)
{
    FmGitHub *github = ((Sending *)data)->github;
    const Request *request = ((Sending *)data)->request;
    const FmHttpHeader headers[] = {{"Authorization", github->authorization},
                                    {"Accept", "application/vnd.github+json"},
                                    {"X-GitHub-Api-Version", "2022-11-28"},
                                    {NULL, NULL}};
    g_autofree char *body = request->body ? fm_json_print(request->body, false) : NULL;
    FmHttpRequest http = {request->method, request->url, headers, body, REPLY_LIMIT};
    FmDeadline patience = fm_deadline_in(REQUEST_SECONDS);
    g_autoptr(GError) fault = NULL;
    g_autoptr(FmHttpReply) reply = fm_http_send(&http, MIN(patience, github->deadline), &fault);
    github->status = reply ? reply->status : 0;
    fm_log_debug("%s %s: %d", request->method, request->url, github->status);
    if (github->status / 100 == (request->redirects ? 3 : 2))
        return g_steal_pointer(&reply);

    double backoff = request->once ? -1 : (1 << attempt) / 4.0;
    if (!reply) {
        *wait = fault->code == FM_ERROR_USAGE ? -1 : backoff;
        fm_fail(error, FM_ERROR_FAILED, "%s", fault->message);
    } else if ((*wait = rate_limit_wait(reply, attempt)) >= 0) {
        fm_fail(error, FM_ERROR_FAILED, "GitHub's rate limit holds for another %.0f s", *wait);
    } else if (reply->status >= 500) {
        *wait = request->once ? -1 : MAX(backoff, fm_http_retry_after(reply));
        explain(reply, FM_ERROR_FAILED, error);
    } else {
        explain(reply, reply->status == 401 ? FM_ERROR_FAILED : FM_ERROR_USAGE, error);
    }
    return NULL;
}

/* Sets `*next_page`, if that is asked for. */
static cJSON *send_request(FmGitHub *github, const Request *request, char **next_page,
                           GError **error)
{
    g_autoptr(FmHttpReply) reply =
        fm_http_retry(try_once, &(Sending){github, request}, github->deadline, error);
    if (!reply)
        return NULL;
    if (next_page)
        *next_page = fm_http_next_page(reply);
    cJSON *json = reply->status == 204
                      ? cJSON_CreateObject()
                      : fm_json_parse(reply->body->str, (gssize)reply->body->len, NULL);
    if (!json)
        fm_fail(error, FM_ERROR_FAILED, "GitHub's reply is not JSON. Check GITHUB_API_URL");
    return json;
}

GBytes *fm_github_download(FmGitHub *github, const char *path, gsize limit, GError **error)
{
    g_autofree char *url = g_strconcat(github->repository_url, path, NULL);
    g_autoptr(FmHttpReply) redirect =
        fm_http_retry(try_once, &(Sending){github, &(Request){"GET", url, .redirects = true}},
                      github->deadline, error);
    if (!redirect)
        return NULL;
    /* The address is signed, and its host must not see the token. */
    FmHttpRequest request = {"GET", fm_http_header(redirect, "location") ?: "",
                             (FmHttpHeader[]){{NULL}}, NULL, limit};
    g_autoptr(FmHttpReply) reply = fm_http_send(&request, github->deadline, error);
    if (reply && reply->status != 200)
        fm_fail(error, FM_ERROR_FAILED, "GitHub's file server answered %d", reply->status);
    return reply && reply->status == 200 ? g_bytes_new(reply->body->str, reply->body->len) : NULL;
}

GPtrArray *fm_github_ssh_keys(FmGitHub *github, const char *login, GError **error)
{
    g_autofree char *escaped = g_uri_escape_string(login, NULL, FALSE);
    g_autofree char *url =
        g_strconcat(github->api_url, "/users/", escaped, "/keys?per_page=100", NULL);
    g_autoptr(cJSON) items = send_request(github, &(Request){"GET", url}, NULL, error);
    GPtrArray *keys = items ? fm_strings_new() : NULL;
    const cJSON *item;
    cJSON_ArrayForEach(item, items)
        fm_strings_add(keys, fm_json_string(item, "key"), NULL);
    return keys;
}

cJSON *fm_github_call(FmGitHub *github, const char *method, const char *path, const cJSON *body,
                      GError **error)
{
    g_autofree char *url = g_strconcat(github->repository_url, path, NULL);
    return send_request(github, &(Request){method, url, body}, NULL, error);
}

cJSON *fm_github_list(FmGitHub *github, const char *path, GError **error)
{
    g_autoptr(cJSON) items = cJSON_CreateArray();
    g_autofree char *within_api = g_strconcat(github->api_url, "/", NULL);
    g_autofree char *next = g_strconcat(github->repository_url, path, strchr(path, '?') ? "&" : "?",
                                        "per_page=100", NULL);
    for (int pages = 0; next; pages++) {
        g_autofree char *url = g_steal_pointer(&next);
        if (pages == PAGE_LIMIT) {
            fm_fail(error, FM_ERROR_FAILED, "GitHub's list goes on past %d pages", PAGE_LIMIT);
            return NULL;
        }
        if (!g_str_has_prefix(url, within_api)) {
            fm_fail(error, FM_ERROR_FAILED,
                    "the next page of a list lies outside GITHUB_API_URL, where the token may "
                    "not go");
            return NULL;
        }
        g_autoptr(cJSON) page = send_request(github, &(Request){"GET", url}, &next, error);
        if (!page)
            return NULL;
        if (!cJSON_IsArray(page)) {
            fm_fail(error, FM_ERROR_FAILED, "GitHub's reply is not a list. Check GITHUB_API_URL");
            return NULL;
        }
        while (page->child)
            cJSON_AddItemToArray(items, cJSON_DetachItemViaPointer(page, page->child));
    }
    return g_steal_pointer(&items);
}

const char *fm_github_login(FmGitHub *github)
{
    if (github->personal_token && !github->login) {
        g_autofree char *url = g_strconcat(github->api_url, "/user", NULL);
        g_autoptr(cJSON) user = send_request(github, &(Request){"GET", url}, NULL, NULL);
        github->login = g_strdup(fm_json_string(user, "login"));
    }
    return github->login ? github->login : ACTIONS_LOGIN;
}

/* Only GraphQL tells an App's token whose it is. On an enterprise server it is beside /api/v3. */
static const char *app_login(FmGitHub *github)
{
    if (!github->app_login) {
        g_autoptr(GString) url = g_string_new(github->api_url);
        if (g_str_has_suffix(url->str, "/v3"))
            g_string_truncate(url, url->len - strlen("/v3"));
        g_string_append(url, "/graphql");
        g_autoptr(cJSON) query = cJSON_CreateObject();
        fm_json_add_string(query, "query", "{ viewer { login } }");
        g_autoptr(cJSON) reply =
            send_request(github, &(Request){"POST", url->str, query}, NULL, NULL);
        const cJSON *viewer = fm_json_member(fm_json_member(reply, "data"), "viewer");
        const char *login = fm_json_string(viewer, "login");
        github->app_login = g_strdup(login ? login : ACTIONS_LOGIN);
    }
    return github->app_login;
}

static bool is_ours(FmGitHub *github, const cJSON *item)
{
    const char *author = fm_json_string(fm_json_member(item, "user"), "login");
    if (!author)
        return false;
    if (g_str_equal(author, ACTIONS_LOGIN))
        return true;
    bool is_app = g_str_has_suffix(author, "[bot]");
    return g_str_equal(author, is_app ? app_login(github) : fm_github_login(github));
}

bool fm_github_is_maintainer(FmGitHub *github, const cJSON *user)
{
    const char *login = fm_json_string(user, "login");
    if (!login)
        return true;
    if (g_str_has_suffix(login, "[bot]") || g_strcmp0(fm_json_string(user, "type"), "Bot") == 0)
        return false;
    if (!g_hash_table_contains(github->roles, login)) {
        g_autofree char *escaped = g_uri_escape_string(login, NULL, FALSE);
        g_autofree char *path = g_strconcat("/collaborators/", escaped, "/permission", NULL);
        g_autoptr(cJSON) reply = fm_github_call(github, "GET", path, NULL, NULL);
        g_hash_table_insert(github->roles, g_strdup(login),
                            g_strdup(fm_json_string(reply, "permission")));
    }
    const char *role = g_hash_table_lookup(github->roles, login);
    return !role || g_str_equal(role, "admin") || g_str_equal(role, "write");
}

static bool holds_text_of_ours(FmGitHub *github, const cJSON *items, const char *text)
{
    g_autofree char *wanted = g_strchomp(g_strdup(text));
    const cJSON *item;
    cJSON_ArrayForEach(item, items) {
        const char *body = fm_json_string(item, "body");
        if (body && g_str_has_prefix(body, wanted) && is_ours(github, item))
            return true;
    }
    return false;
}

static void *create_once(void *data, int attempt, double *wait, GError **error)
{
    const Sending *sending = data;
    FmGitHub *github = sending->github;
    g_autoptr(cJSON) items = attempt > 1 ? fm_github_list(github, sending->listing, error) : NULL;
    if (attempt > 1 && !items)
        return NULL;
    if (items && holds_text_of_ours(github, items, fm_json_string(sending->request->body, "body")))
        return data;
    g_autoptr(cJSON) created = send_request(github, sending->request, NULL, error);
    *wait = github->status == 0 || github->status >= 500 ? attempt : -1;
    return created ? data : NULL;
}

bool fm_github_create(FmGitHub *github, const char *path, const cJSON *body, const char *listing,
                      GError **error)
{
    g_autofree char *url = g_strconcat(github->repository_url, path, NULL);
    Sending sending = {github, &(Request){"POST", url, body, .once = true}, listing};
    return fm_http_retry(create_once, &sending, github->deadline, error) != NULL;
}

bool fm_github_comment(FmGitHub *github, gint64 number, const char *text, GError **error)
{
    g_autofree char *path = g_strdup_printf("/issues/%" G_GINT64_FORMAT "/comments", number);
    g_autoptr(cJSON) body = cJSON_CreateObject();
    fm_json_add_string(body, "body", text);
    return fm_github_create(github, path, body, path, error);
}

char *fm_github_marker(FmGitHub *github, const cJSON *item, const char *kind)
{
    const char *body = fm_json_string(item, "body");
    g_autofree char *start = g_strconcat(FM_GITHUB_MARKER, kind, " ", NULL);
    if (!body || !g_str_has_prefix(body, start))
        return NULL;
    const char *rest = body + strlen(start);
    const char *end = g_strstr_len(rest, (gssize)strcspn(rest, "\n"), " -->");
    return end && is_ours(github, item) ? g_strndup(rest, end - rest) : NULL;
}

char *fm_github_mark(const char *kind, const char *rest, const char *text)
{
    g_autofree char *clipped = fm_text_clip(text, FM_GITHUB_TEXT_LIMIT);
    return g_strdup_printf(FM_GITHUB_MARKER "%s %s -->\n%s", kind, rest, g_strchomp(clipped));
}
