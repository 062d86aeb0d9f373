#include "publish/issue_list.h"

#include <string.h>

static const char *const stance_names[] = {"open", "fixed", "dismissed", NULL};

FM_DEFINE_RECORD(FmIssue, fm_issue, FM_FIELD(FmIssue, number, INT64),
                 FM_FIELD(FmIssue, text, STRING), FM_FIELD(FmIssue, closed_at, STRING),
                 FM_FIELD(FmIssue, declined, BOOL), FM_FIELD(FmIssue, finding, STRING),
                 FM_FIELD_OF(FmIssue, stance, ENUM, stance_names),
                 FM_FIELD(FmIssue, verdict, STRING), FM_FIELD(FmIssue, patch, STRING),
                 FM_FIELD(FmIssue, category, STRING));

const char *fm_issue_list_category(const char *category)
{
    return category ? category : "default";
}

/* A maintainer who edits an issue may write above its marker. */
static void move_marker_to_top(cJSON *item)
{
    const char *body = fm_json_string(item, "body");
    const char *start = body ? strstr(body, FM_GITHUB_MARKER) : NULL;
    const char *end = start ? strchr(start, '\n') : NULL;
    if (!end || start == body || start[-1] != '\n')
        return;
    g_autofree char *moved = g_strdup_printf("%.*s%.*s%s", (int)(end + 1 - start), start,
                                             (int)(start - body), body, end + 1);
    cJSON_ReplaceItemInObjectCaseSensitive(item, "body", cJSON_CreateString(moved));
}

static FmIssue *read_issue(FmGitHub *github, cJSON *item)
{
    if (cJSON_IsObject(fm_json_member(item, "pull_request")))
        return NULL;
    move_marker_to_top(item);
    g_autofree char *marker = fm_github_marker(github, item, "finding");
    g_auto(GStrv) words = g_strsplit(marker ? marker : "", " ", 0);
    if (g_strv_length(words) < 5 || fm_record_parse_enum(stance_names, words[1]) < 0)
        return NULL;

    FmIssue *issue = fm_issue_new();
    issue->number = fm_json_integer(item, "number");
    const char *line_end = strchr(fm_json_string(item, "body"), '\n');
    issue->text = g_strdup(line_end ? line_end + 1 : "");
    issue->finding = g_strdup(words[0]);
    issue->stance = fm_record_parse_enum(stance_names, words[1]);
    issue->verdict = g_strdup(words[2]);
    issue->patch = g_strdup(words[3]);
    issue->category = g_strdup(words[4]);
    if (g_strcmp0(fm_json_string(item, "state"), "closed") == 0) {
        const char *when = fm_json_string(item, "closed_at");
        const char *why = fm_json_string(item, "state_reason");
        issue->closed_at = g_strdup(when ? when : "");
        issue->declined =
            issue->stance != FM_STANCE_DISMISSED &&
            (g_strcmp0(why, "not_planned") == 0 || g_strcmp0(why, "duplicate") == 0) &&
            fm_github_is_maintainer(github, fm_json_member(item, "closed_by"));
    }
    return issue;
}

static bool add_listed(FmGitHub *github, const char *listing, GPtrArray *issues, GError **error)
{
    g_autoptr(cJSON) items = fm_github_list(github, listing, error);
    cJSON *item;
    cJSON_ArrayForEach(item, items) {
        g_autoptr(FmIssue) issue = read_issue(github, item);
        FmIssue *other = issue ? fm_issue_list_find(issues, issue->finding) : NULL;
        if (!issue || (other && other->number <= issue->number))
            continue;
        g_ptr_array_remove(issues, other);
        g_ptr_array_add(issues, g_steal_pointer(&issue));
    }
    return items != NULL;
}

char *fm_issue_list_listing(FmGitHub *github)
{
    g_autofree char *login = g_uri_escape_string(fm_github_login(github), NULL, FALSE);
    return g_strconcat("/issues?state=all&creator=", login, NULL);
}

/*
 * A large project has too many issues to list them all. The label finds those that an App's token
 * opened, and the creator those whose label was removed or never stuck.
 */
GPtrArray *fm_issue_list_issues(FmGitHub *github, GError **error)
{
    g_autoptr(GPtrArray) issues = fm_issue_list_new();
    g_autofree char *by_creator = fm_issue_list_listing(github);
    if (!add_listed(github, by_creator, issues, error) ||
        !add_listed(github, "/issues?state=all&labels=" FM_TRACKER_LABEL, issues, error))
        return NULL;
    return g_steal_pointer(&issues);
}

FmIssue *fm_issue_list_find(const GPtrArray *issues, const char *finding)
{
    FM_EACH(FmIssue, issue, issues) {
        if (g_str_equal(issue->finding, finding))
            return issue;
    }
    return NULL;
}

FmIssue *fm_issue_list_find_for(const GPtrArray *issues, const FmFinding *finding)
{
    FM_EACH(FmIssue, issue, issues) {
        if (g_str_equal(issue->finding, finding->id) ||
            g_strcmp0(issue->finding, finding->alias) == 0 ||
            g_strcmp0(issue->finding, finding->private_id) == 0)
            return issue;
    }
    return NULL;
}

bool fm_issue_list_is_about_finding(const FmIssue *issue, const char *category)
{
    return !strchr(issue->finding, '-') &&
           g_str_equal(issue->category, fm_issue_list_category(category));
}

char *fm_issue_list_body(const FmIssue *issue)
{
    g_autofree char *marker = g_strjoin(" ", issue->finding, stance_names[issue->stance],
                                        issue->verdict, issue->patch, issue->category, NULL);
    return fm_github_mark("finding", marker, issue->text);
}

char *fm_issue_list_dismissal(const FmIssue *issue)
{
    return g_strdup_printf("issue #%" G_GINT64_FORMAT " was closed as not planned", issue->number);
}
