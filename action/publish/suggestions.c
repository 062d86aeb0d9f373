#include <string.h>

#include "base/log.h"
#include "publish/channel.h"
#include "publish/edits.h"

#define REVIEWS_LIMIT 5
#define EDITS_LIMIT 10
#define SUGGESTION_LIMIT 20000
#define AGREEING_LINES 4

/* Lines `first` to `last` of a patch's hunk, counted from 0 in its `before`. */
typedef struct {
    const FmEdits *hunk;
    int first;
    int last;
} Span;

typedef struct {
    const FmPublication *publication;
    cJSON *files; /* the pull request's diff; NULL where the run fuzzed its head itself */
} Pull;

static int place_by_number(const FmReport *report, const Span *span)
{
    for (int i = span->first; i <= span->last; i++) {
        if (!fm_channel_is_changed(report, span->hunk->path, span->hunk->old_start + i))
            return 0;
    }
    return span->hunk->old_start + span->first;
}

/*
 * Whether the span stands at `index` of `shown`, and its context too as far as both have it. A
 * brace at the edge of a hunk would match by chance, so a few lines must agree.
 */
static bool stands_at(const Span *span, const FmEdits *shown, int index)
{
    const GPtrArray *wanted = span->hunk->before;
    guint agreeing = 0;
    for (int i = 0; i < (int)wanted->len; i++) {
        int at = index + i - span->first;
        bool is_shown = at >= 0 && at < (int)shown->after->len;
        if (is_shown ? !g_str_equal(wanted->pdata[i], shown->after->pdata[at])
                     : i >= span->first && i <= span->last)
            return false;
        agreeing += is_shown;
    }
    return agreeing >= MIN(wanted->len, AGREEING_LINES);
}

/* The run numbered the lines of a merge commit, so they are found in the head by their text. */
static int place_by_text(const cJSON *files, const Span *span)
{
    int line = 0, matches = 0;
    const cJSON *file;
    cJSON_ArrayForEach(file, files) {
        const char *diff = fm_json_string(file, "patch");
        if (!diff || g_strcmp0(fm_json_string(file, "filename"), span->hunk->path) != 0)
            continue;
        g_autoptr(GPtrArray) hunks = fm_edits_read(diff);
        for (guint i = 0; hunks && i < hunks->len; i++) {
            const FmEdits *shown = hunks->pdata[i];
            for (int index = 0; index < (int)shown->after->len; index++) {
                if (stands_at(span, shown, index)) {
                    line = shown->new_start + index;
                    matches++;
                }
            }
        }
    }
    return matches == 1 ? line : 0;
}

/* The line of the pull request's head at which the span starts, or 0 if it is not in the diff. */
static int place(const Pull *pull, const Span *span)
{
    if (!span->hunk->path || span->first < 0 || span->last >= (int)span->hunk->before->len)
        return 0;
    const FmReport *report = pull->publication->report;
    if (!pull->files)
        return place_by_number(report, span);
    return place_by_text(pull->files, span);
}

static char *replacement(const Span *span, const FmLineEdit *edit)
{
    GString *text = g_string_new(NULL);
    char **before = (char **)span->hunk->before->pdata;
    for (int i = span->first; i < edit->offset; i++)
        g_string_append_printf(text, "%s\n", before[i]);
    FM_EACH(const char, line, edit->added)
        g_string_append_printf(text, "%s\n", line);
    for (int i = edit->offset + edit->removed; i <= span->last; i++)
        g_string_append_printf(text, "%s\n", before[i]);
    return g_string_free(text, FALSE);
}

/* A review's comment that makes the edit, or NULL where none can. */
static cJSON *suggest_edit(const Pull *pull, const FmEdits *hunk, const FmLineEdit *edit,
                           const char *digest)
{
    /* A suggestion replaces at least one line, so an insertion takes the line after or before. */
    Span span = {hunk, edit->offset, edit->offset + MAX(edit->removed, 1) - 1};
    int line = place(pull, &span);
    if (!line && edit->removed == 0) {
        span = (Span){hunk, edit->offset - 1, edit->offset - 1};
        line = place(pull, &span);
    }
    if (!line)
        return NULL;
    g_autofree char *text = replacement(&span, edit);
    g_autofree char *block =
        *text ? fm_markdown_block("suggestion", text) : g_strdup("```suggestion\n```\n");
    /* A comment cannot carry every byte, and a suggestion must be exact. */
    if (!strstr(block, text) || strlen(block) > SUGGESTION_LIMIT)
        return NULL;

    g_autofree char *words = g_strconcat("**Review required.**\n\n", block, NULL);
    g_autofree char *body = fm_github_mark("suggestion", digest, words);
    cJSON *comment = cJSON_CreateObject();
    fm_json_add_string(comment, "path", hunk->path);
    fm_json_add_string(comment, "body", body);
    cJSON_AddNumberToObject(comment, "line", line + span.last - span.first);
    fm_json_add_string(comment, "side", "RIGHT");
    if (span.last > span.first) {
        cJSON_AddNumberToObject(comment, "start_line", line);
        fm_json_add_string(comment, "start_side", "RIGHT");
    }
    return comment;
}

/* Half a patch is no patch, so this is NULL unless each edit can be suggested. */
static cJSON *suggest_patch(const Pull *pull, const GPtrArray *hunks, const char *digest)
{
    g_autoptr(cJSON) comments = cJSON_CreateArray();
    FM_EACH(const FmEdits, hunk, hunks) {
        FM_EACH(const FmLineEdit, edit, hunk->edits) {
            cJSON *comment = suggest_edit(pull, hunk, edit, digest);
            if (!cJSON_AddItemToArray(comments, comment) ||
                cJSON_GetArraySize(comments) > EDITS_LIMIT)
                return NULL;
        }
    }
    return comments->child ? g_steal_pointer(&comments) : NULL;
}

/* The same for the same edits, wherever later commits have moved them. */
static char *digest_of(const GPtrArray *hunks)
{
    g_autoptr(GString) edits = g_string_new(NULL);
    FM_EACH(const FmEdits, hunk, hunks) {
        g_autofree char *after = fm_strings_join(hunk->after, "\n");
        g_string_append_printf(edits, "%s\n%s\n", hunk->path ? hunk->path : "", after);
    }
    return g_compute_checksum_for_string(G_CHECKSUM_SHA1, edits->str, -1);
}

static bool post_review(const FmPublication *publication, const FmFinding *finding, cJSON *comments,
                        const char *digest, GError **error)
{
    g_autofree char *id = fm_markdown_code(finding->id);
    g_autofree char *text = g_strdup_printf(
        "A patch for finding %s. **Review required**: fuzzmend's comment lists the checks that it "
        "passed.%s",
        id, comments->child->next ? " Its suggestions belong together." : "");
    g_autofree char *body = fm_github_mark("review", digest, text);
    g_autoptr(cJSON) review = cJSON_CreateObject();
    fm_json_add_string(review, "event", "COMMENT");
    fm_json_add_string(review, "commit_id", publication->workflow->head_commit);
    fm_json_add_string(review, "body", body);
    cJSON_AddItemReferenceToObject(review, "comments", comments);
    g_autofree char *path =
        g_strdup_printf("/pulls/%" G_GINT64_FORMAT "/reviews", publication->workflow->pull);
    if (!fm_github_create(publication->github, path, review, path, error))
        return false;
    fm_log_info("suggested the patch for finding %s", finding->id);
    return true;
}

static cJSON *list_of_pull(const FmPublication *publication, const char *what, GError **error)
{
    g_autofree char *path =
        g_strdup_printf("/pulls/%" G_GINT64_FORMAT "/%s", publication->workflow->pull, what);
    return fm_github_list(publication->github, path, error);
}

static GPtrArray *digests_offered(const FmPublication *publication, GError **error)
{
    g_autoptr(cJSON) comments = list_of_pull(publication, "comments", error);
    GPtrArray *digests = comments ? fm_strings_new() : NULL;
    const cJSON *comment;
    cJSON_ArrayForEach(comment, comments) {
        char *digest = fm_github_marker(publication->github, comment, "suggestion");
        if (digest)
            g_ptr_array_add(digests, digest);
    }
    return digests;
}

bool fm_channel_suggestions(const FmPublication *publication, GError **error)
{
    const FmReport *report = publication->report;
    g_autoptr(GPtrArray) patched = g_ptr_array_new();
    FM_EACH(FmFinding, finding, report->findings) {
        if (fm_channel_is_news(report, finding) && !finding->withheld && finding->patch &&
            finding->patch->diff && patched->len < REVIEWS_LIMIT)
            g_ptr_array_add(patched, finding);
    }
    if (patched->len == 0 || !publication->workflow->head_commit)
        return true;
    g_autoptr(GPtrArray) offered = digests_offered(publication, error);
    g_autoptr(cJSON) files = NULL;
    bool fuzzed_head = g_strcmp0(report->run.commit, publication->workflow->head_commit) == 0;
    if (!offered || (!fuzzed_head && !(files = list_of_pull(publication, "files", error))))
        return false;

    Pull pull = {publication, files};
    FM_EACH(const FmFinding, finding, patched) {
        /* A suggestion cannot keep a file's carriage returns. */
        const char *diff = finding->patch->diff;
        g_autoptr(GPtrArray) hunks = strchr(diff, '\r') ? NULL : fm_edits_read(diff);
        g_autofree char *digest = hunks ? digest_of(hunks) : NULL;
        if (!digest || !fm_strings_add_once(offered, digest))
            continue;
        g_autoptr(cJSON) comments = suggest_patch(&pull, hunks, digest);
        if (comments && !post_review(publication, finding, comments, digest, error))
            return false;
    }
    return true;
}
