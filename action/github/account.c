#include "github/account.h"

#include "base/environment.h"
#include "base/log.h"
#include "base/text.h"
#include "base/tool.h"
#include "crypto/encrypt.h"

#define PUBLIC_HOST "github.com"

static bool read_origin(const char *source, char **host, char **repository)
{
    g_autofree char *url = fm_tool_run(
        (const char *[]){"git", "-C", source, "remote", "get-url", "origin", NULL}, NULL);
    g_autoptr(GRegex) pattern = g_regex_new(
        "^(?:\\w+://)?(?:[^@/]*@)?([\\w.-]+)(?::\\d+/|[:/])([\\w.-]+/[\\w.-]+?)(?:\\.git)?/?\\z",
        G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!url || !g_regex_match(pattern, url, 0, &match))
        return false;
    *host = g_match_info_fetch(match, 1);
    *repository = g_match_info_fetch(match, 2);
    return true;
}

FmGitHub *fm_account_connect(const char *source, const char *repository, GError **error)
{
    g_autofree char *origin_host = NULL, *origin = NULL;
    if (!repository && !read_origin(source, &origin_host, &origin)) {
        fm_fail(error, FM_ERROR_USAGE,
                "%s has no remote \"origin\" on GitHub. Pass --repository OWNER/NAME", source);
        return NULL;
    }
    if (!g_regex_match_simple("^[\\w.-]+/[\\w.-]+\\z", repository ?: origin, G_REGEX_RAW, 0)) {
        fm_fail(error, FM_ERROR_USAGE, "--repository must be OWNER/NAME, not \"%s\"", repository);
        return NULL;
    }
    const char *host = origin_host ?: PUBLIC_HOST, *api = fm_environment("GITHUB_API_URL");
    bool is_public = g_ascii_strcasecmp(host, PUBLIC_HOST) == 0;
    /* A checkout may name any host, and only gh knows whether the user has a token for that one. */
    g_autofree char *token = api || is_public ? fm_environment_pasted_secret("GH_TOKEN")
                                                    ?: fm_environment_pasted_secret("GITHUB_TOKEN")
                                              : NULL;
    if (!token)
        token =
            fm_tool_run((const char *[]){"gh", "auth", "token", "--hostname", host, NULL}, NULL);
    if (!token) {
        fm_fail(error, FM_ERROR_USAGE,
                "there is no token for %s. Run \"gh auth login\", or set GH_TOKEN", host);
        return NULL;
    }
    fm_log_add_secret(token);
    g_autofree char *api_url = api         ? g_strdup(api)
                               : is_public ? g_strdup("https://api." PUBLIC_HOST)
                                           : g_strconcat("https://", host, "/api/v3", NULL);
    return fm_github_new(&(FmWorkflow){.api_url = api_url,
                                       .token = token,
                                       .repository = (char *)(repository ?: origin)},
                         error);
}

bool fm_account_add_secret(FmGitHub *github, const char *name, const char *value, bool *was_set,
                           GError **error)
{
    /* This fails first where the token may not see secrets, which would also be a 404. */
    g_autoptr(cJSON) key =
        fm_github_call(github, "GET", "/actions/secrets/public-key", NULL, error);
    g_autofree char *path = g_strconcat("/actions/secrets/", name, NULL);
    g_autoptr(cJSON) present = key ? fm_github_call(github, "GET", path, NULL, error) : NULL;
    *was_set = key && !present && fm_github_status(github) == 404;
    if (!*was_set)
        return present != NULL;
    g_clear_error(error);
    g_autofree char *box = fm_encrypt_box(value, fm_json_string(key, "key") ?: "", error);
    g_autoptr(cJSON) request = cJSON_CreateObject();
    fm_json_add_string(request, "encrypted_value", box);
    fm_json_add_string(request, "key_id", fm_json_string(key, "key_id"));
    g_autoptr(cJSON) reply = box ? fm_github_call(github, "PUT", path, request, error) : NULL;
    return reply != NULL;
}
