/* The issue that tells maintainers of withheld crashes which only the run of a change has seen. */
#include "publish/channel.h"

#include "base/log.h"
#include "publish/bundles.h"
#include "publish/issue_list.h"

#define MOST_RUNS 10
#define NAME "handover"
#define TITLE "fuzzmend: a pull request's run found a crash that may be on the default branch"

/* A later run takes in by itself what is plain or encrypted. Names are a stranger's, and never
 * shown.
 */
static bool needs_person(GHashTable *files)
{
    g_autoptr(GList) names = files ? g_hash_table_get_keys(files) : NULL;
    for (const GList *name = names; name; name = name->next) {
        g_autofree char *alias = g_strndup(name->data, strcspn(name->data, "."));
        g_autofree char *encrypted = g_strconcat(alias, FM_BUNDLES_ENCRYPTED, NULL);
        if (!g_str_has_suffix(name->data, FM_BUNDLES_PLAIN) &&
            !g_hash_table_contains(files, encrypted))
            return true;
    }
    return false;
}

/* A line for each such run since the issue was closed, unless the issue lists it. */
static GString *list_runs(const FmPublication *publication, const GPtrArray *artifacts,
                          const FmIssue *issue)
{
    GString *lines = g_string_new(NULL);
    int looked = 0;
    FM_EACH(const FmArtifact, artifact, artifacts) {
        g_autofree char *command =
            g_strdup_printf("`fuzzmend fetch %" G_GINT64_FORMAT "`", artifact->run);
        if (!fm_bundles_are_from_change(artifact, publication->workflow) || looked++ >= MOST_RUNS ||
            (issue &&
             (strstr(issue->text, command) || g_strcmp0(artifact->created, issue->closed_at) < 0)))
            continue;
        g_autoptr(GHashTable) files = fm_artifact_files(publication->github, artifact, NULL);
        if (needs_person(files))
            g_string_append_printf(
                lines, "\n- [Run %" G_GINT64_FORMAT "](%s/actions/runs/%" G_GINT64_FORMAT "): %s",
                artifact->run, publication->workflow->repository_url ?: "", artifact->run, command);
    }
    return lines;
}

bool fm_channel_handover(const FmPublication *publication, GError **error)
{
    g_autoptr(GPtrArray) artifacts =
        fm_bundles_list(publication->github, publication->category, NULL);
    bool has_any = false;
    for (guint i = 0; artifacts && i < artifacts->len; i++)
        has_any |= fm_bundles_are_from_change(artifacts->pdata[i], publication->workflow);
    g_autoptr(GPtrArray) issues = has_any ? fm_issue_list_issues(publication->github, error) : NULL;
    if (!issues)
        return !has_any;
    const char *category = fm_issue_list_category(publication->category);
    g_autofree char *name = g_strconcat(NAME "-", category, NULL);
    const FmIssue *old = fm_issue_list_find(issues, name);
    g_autoptr(GString) text = list_runs(publication, artifacts, old);
    if (text->len == 0)
        return true;
    g_string_prepend(text, old && !old->closed_at
                               ? old->text
                               : "These runs met a memory error that their change is not proved to "
                                 "have made. Its details are withheld. "
                                 "The command beside each run opens its bundle with your SSH key. "
                                 "If the run had no recipient, name "
                                 "`recipients` in the workflow and run it again. With a "
                                 "`state-key`, fuzzmend takes such crashes in by itself.\n\n"
                                 "Close this issue once you have looked.\n");
    g_autofree char *body = fm_issue_list_body(&(FmIssue){.text = text->str,
                                                          .finding = name,
                                                          .verdict = (char *)NAME,
                                                          .patch = (char *)"none",
                                                          .category = (char *)category});
    g_autoptr(cJSON) request = cJSON_CreateObject();
    fm_json_add_string(request, "body", body);
    fm_json_add_string(request, old ? "state" : "title", old ? "open" : TITLE);
    fm_log_info("a pull request's run has left a bundle for the maintainers");
    g_autofree char *path = old ? g_strdup_printf("/issues/%" G_GINT64_FORMAT, old->number)
                                : fm_issue_list_listing(publication->github);
    g_autoptr(cJSON) edited =
        old ? fm_github_call(publication->github, "PATCH", path, request, error) : NULL;
    return old ? edited != NULL
               : fm_github_create(publication->github, "/issues", request, path, error);
}
