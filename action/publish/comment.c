#include "base/log.h"
#include "publish/channel.h"
#include "publish/issue_list.h"
#include "report/output.h"
#include "report/phrase.h"

/* Beyond this many, a finding gets one line, so that those before it have room. */
#define IN_FULL 5
#define IN_BRIEF 30
#define UNREACHED_LIMIT 6000
#define FINDINGS_LIMIT 45000

static void append_block(GString *text, char *block)
{
    if (*g_strchomp(block))
        g_string_append_printf(text, "%s\n\n", block);
    g_free(block);
}

static void append_findings(GString *text, const GPtrArray *news, FmMarkdownOptions options)
{
    options.heading = 3;
    options.limit = FINDINGS_LIMIT / MIN(news->len, IN_FULL);
    for (guint i = 0; i < news->len && i < IN_FULL; i++)
        append_block(text, fm_markdown_finding(news->pdata[i], &options));
    if (news->len <= IN_FULL)
        return;
    g_string_append_printf(text, "### %u more, in the full report\n\n", news->len - IN_FULL);
    for (guint i = IN_FULL; i < news->len && i < IN_FULL + IN_BRIEF; i++) {
        g_autofree char *title = fm_phrase_title(news->pdata[i], false);
        g_autofree char *line = fm_markdown_text(title);
        g_string_append_printf(text, "- %s\n", line);
    }
    g_string_append_c(text, '\n');
}

static char *compose(const FmPublication *publication, const GPtrArray *news)
{
    g_autoptr(FmReport) report = fm_output_redact(publication->report);
    g_autoptr(GString) text = g_string_new(NULL);
    if (news->len > 0)
        append_findings(text, news, publication->markdown);
    else
        g_string_append(text, "### fuzzmend no longer finds a crash in this change\n\n");
    append_block(text, fm_markdown_text(report->run.reason));

    FmMarkdownOptions options = publication->markdown;
    options.limit = UNREACHED_LIMIT;
    append_block(text, fm_markdown_unreached(report, &options));
    append_block(text, fm_channel_footer(publication));
    return fm_github_mark("comment", fm_issue_list_category(publication->category), text->str);
}

static const cJSON *find_ours(const FmPublication *publication, const cJSON *comments)
{
    const cJSON *comment;
    cJSON_ArrayForEach(comment, comments) {
        g_autofree char *category = fm_github_marker(publication->github, comment, "comment");
        if (g_strcmp0(category, fm_issue_list_category(publication->category)) == 0)
            return comment;
    }
    return NULL;
}

bool fm_channel_comment(const FmPublication *publication, GError **error)
{
    gint64 pull = publication->workflow->pull;
    g_autofree char *listing = g_strdup_printf("/issues/%" G_GINT64_FORMAT "/comments", pull);
    g_autoptr(cJSON) comments = fm_github_list(publication->github, listing, error);
    if (!comments)
        return false;
    const cJSON *ours = find_ours(publication, comments);
    g_autoptr(GPtrArray) news = g_ptr_array_new();
    FM_EACH(FmFinding, finding, publication->report->findings) {
        if (fm_channel_is_news(publication->report, finding))
            g_ptr_array_add(news, finding);
    }
    /* A run that was cut short may just not have got as far as the crash. */
    if (news->len == 0 && (!ours || publication->report->run.incomplete))
        return true;

    g_autofree char *text = compose(publication, news);
    if (ours && g_str_equal(fm_json_string(ours, "body"), text))
        return true;
    bool written;
    if (ours) {
        g_autofree char *path =
            g_strdup_printf("/issues/comments/%" G_GINT64_FORMAT, fm_json_integer(ours, "id"));
        g_autoptr(cJSON) body = cJSON_CreateObject();
        fm_json_add_string(body, "body", text);
        g_autoptr(cJSON) edited = fm_github_call(publication->github, "PATCH", path, body, error);
        written = edited != NULL;
    } else {
        written = fm_github_comment(publication->github, pull, text, error);
    }
    if (written)
        fm_log_info("%s the comment on pull request #%" G_GINT64_FORMAT, ours ? "updated" : "wrote",
                    pull);
    return written;
}
