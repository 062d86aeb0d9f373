#include "report/page.h"

#include "base/limits.h"
#include "report/bundle.h"
#include "report/graph.h"
#include "report/lcov.h"
#include "report/output.h"
#include "report/phrase.h"
#include "report/schema.h"

/* The lists below and the findings' details come to less, so source always has some room. */
#define LARGEST_PAGE (17 * FM_MIB)
#define ROOM_FOR_DETAILS (7 * FM_MIB)
#define LONGEST_TEXT (24 * FM_KIB)
#define LONGEST_COMMAND (8 * FM_KIB)
#define MOST_INPUT_BYTES 512

typedef struct {
    const char *name;
    const char *noun;
    gsize room;
    bool keeps_last;
} List;

static const List lists[] = {
    {"findings", "finding", 2 * FM_MIB},
    {"harnesses", "harness row", 512 * FM_KIB},
    {"files", "file", 768 * FM_KIB},
    {"functions", "call graph function", 3 * FM_MIB},
    {"gaps", "guard", 128 * FM_KIB},
    {"entry_points", "public function", 768 * FM_KIB},
    {"unreached", "changed file", 128 * FM_KIB},
    {"warnings", "warning", 64 * FM_KIB},
    {"rounds", "early round", FM_MIB, .keeps_last = true},
    {"earlier_runs", "early run", 128 * FM_KIB, .keeps_last = true},
};

char *fm_page_print(const cJSON *json)
{
    g_autofree char *text = fm_json_print(json, false);
    GString *safe = g_string_sized_new(strlen(text));
    for (const char *at = text; *at; at++) {
        if (*at == '<')
            g_string_append(safe, "\\u003c");
        else
            g_string_append_c(safe, *at);
    }
    return g_string_free(safe, FALSE);
}

/* Takes the size of `json` from `room`, if it fits. */
static bool fits(const cJSON *json, gsize *room)
{
    g_autofree char *text = fm_page_print(json);
    gsize size = strlen(text) + 1;
    if (size > *room)
        return false;
    *room -= size;
    return true;
}

static void note_omitted(cJSON *page, const char *prefix, int count, const char *noun)
{
    if (!count)
        return;
    g_autofree char *amount = fm_phrase_count(count, noun);
    g_autofree char *text = g_strconcat(prefix, amount, NULL);
    cJSON_AddItemToArray(cJSON_GetObjectItem(page, "omitted"), cJSON_CreateString(text));
}

static void cut_list(cJSON *page, const List *list)
{
    cJSON *items = cJSON_GetObjectItem(page, list->name);
    int count = cJSON_GetArraySize(items);
    int kept = 0;
    gsize room = list->room;
    /* In cJSON the first item's `prev` is the last. */
    cJSON *item = list->keeps_last && count ? items->child->prev : items->child;
    for (; kept < count && fits(item, &room); kept++)
        item = list->keeps_last ? item->prev : item->next;
    for (int left = count - kept; left > 0; left--)
        cJSON_Delete(cJSON_DetachItemViaPointer(items, list->keeps_last ? items->child
                                                                        : items->child->prev));
    note_omitted(page, "", count - kept, list->noun);
}

/* Makes every string fit to show, so that no control character reorders or hides what is read. */
static void clean_strings(cJSON *json)
{
    if (cJSON_IsString(json)) {
        g_autofree char *clean = fm_phrase_clean(json->valuestring);
        g_autofree char *clipped = fm_text_clip(clean, LONGEST_TEXT);
        if (!g_str_equal(clipped, json->valuestring))
            cJSON_SetValuestring(json, clipped);
    }
    for (cJSON *child = json->child; child; child = child->next)
        clean_strings(child);
}

/* Frees `text`. */
static void add_text(cJSON *object, const char *name, char *text)
{
    fm_json_add_string(object, name, text);
    g_free(text);
}

static void move(cJSON *from, cJSON *to, const char *name)
{
    cJSON_AddItemToObject(to, name, cJSON_DetachItemFromObjectCaseSensitive(from, name));
}

/* Takes from `json` all that only a finding's own page shows. */
static cJSON *split_detail(cJSON *json)
{
    static const char *const members[] = {"analysis",    "stack",          "crash",   "call_chain",
                                          "occurrences", "verdict_reason", "history", "patch",
                                          "target",      "report",         "bundle",  "reproducer",
                                          "first_seen",  "regression_test"};
    cJSON *detail = cJSON_CreateObject();
    for (gsize index = 0; index < G_N_ELEMENTS(members); index++)
        move(json, detail, members[index]);
    return detail;
}

static void complete_detail(cJSON *detail, const FmFinding *finding, FmSources *sources)
{
    int first = 0;
    add_text(detail, "excerpt", fm_sources_excerpt(sources, &finding->location, &first));
    cJSON_AddNumberToObject(detail, "excerpt_line", first);
    fm_json_add_string(detail, "meaning", fm_phrase_verdict(finding->verdict));
    fm_json_add_string(detail, "harness_text", finding->harness.source);
    fm_json_add_string(detail, "test_text", finding->regression_test);
    add_text(detail, "command", fm_bundle_command(finding, LONGEST_COMMAND));
    if (finding->input) {
        add_text(detail, "input", fm_phrase_hex_dump(finding->input, MOST_INPUT_BYTES));
        cJSON_AddNumberToObject(detail, "input_size", (double)g_bytes_get_size(finding->input));
    }
    if (finding->patch)
        add_text(detail, "checks_text", fm_phrase_checks(finding->patch));
    clean_strings(detail);
}

static void describe_findings(cJSON *page, const FmReport *report, FmSources *sources)
{
    cJSON *details = cJSON_AddObjectToObject(page, "details");
    cJSON *json = fm_json_member(page, "findings")->child;
    gsize room = ROOM_FOR_DETAILS;
    int omitted = 0;
    for (guint index = 0; json; json = json->next, index++) {
        const FmFinding *finding = report->findings->pdata[index];
        g_autoptr(cJSON) detail = split_detail(json);
        if (fm_output_is_redacted(finding)) {
            fm_json_add_string(json, "pointer", fm_phrase_withheld);
            continue;
        }
        add_text(json, "fault", fm_phrase_fault(finding));
        cJSON_AddBoolToObject(json, "has_patch", finding->patch != NULL);
        if (!omitted)
            complete_detail(detail, finding, sources);
        if (!omitted && fits(detail, &room))
            cJSON_AddItemToObject(details, finding->id, g_steal_pointer(&detail));
        else
            omitted++;
    }
    note_omitted(page, "the details of ", omitted, "finding");
}

static cJSON *describe_files(const FmCoverage *coverage)
{
    cJSON *files = cJSON_CreateArray();
    FM_EACH(const FmFileCoverage, file, coverage->files) {
        FmTotals totals = {fm_lcov_count(file->line_hits), fm_lcov_count(file->branch_hits)};
        cJSON *json = fm_record_to_json(&fm_totals_type, &totals);
        fm_json_add_string(json, "path", file->path);
        cJSON_AddItemToArray(files, json);
    }
    return files;
}

cJSON *fm_page_describe(const FmReport *report, FmSources *sources)
{
    cJSON *page = fm_schema_write(report);
    cJSON_AddArrayToObject(page, "omitted");
    move(cJSON_GetObjectItem(page, "run"), page, "warnings");
    move(cJSON_GetObjectItem(page, "changes"), page, "unreached");
    cJSON_DeleteItemFromObject(page, "changes");
    cJSON_AddItemToObject(page, "files", describe_files(&report->coverage));
    cJSON_AddItemToObject(page, "functions", fm_graph_describe(report));
    clean_strings(page);
    describe_findings(page, report, sources);
    for (gsize index = 0; index < G_N_ELEMENTS(lists); index++)
        cut_list(page, &lists[index]);
    return page;
}

static cJSON *describe_source(const FmFileCoverage *file, const FmSources *sources, gsize longest)
{
    g_autofree char *text = fm_sources_text(sources, file->path);
    if (!text || strlen(text) > longest)
        return NULL;
    cJSON *json = fm_record_to_json(&fm_file_coverage_type, file);
    cJSON_DeleteItemFromObject(json, "path");
    add_text(json, "path", fm_phrase_clean(file->path));
    fm_json_add_string(json, "text", text);
    return json;
}

cJSON *fm_page_source(const FmReport *report, const FmSources *sources, const char *path)
{
    FM_EACH(const FmFileCoverage, file, report->coverage.files) {
        g_autofree char *shown = fm_phrase_clean(file->path);
        if (g_strcmp0(shown, path) == 0)
            return describe_source(file, sources, G_MAXSIZE);
    }
    return NULL;
}

typedef struct {
    const FmFileCoverage *file;
    bool is_linked; /* from a finding or a guard */
    gint64 covered;
} Candidate;

static int most_needed_first(gconstpointer left_pointer, gconstpointer right_pointer)
{
    const Candidate *left = left_pointer;
    const Candidate *right = right_pointer;
    if (left->is_linked != right->is_linked)
        return right->is_linked - left->is_linked;
    return (right->covered > left->covered) - (right->covered < left->covered);
}

static GArray *rank_files(const FmReport *report)
{
    g_autoptr(GHashTable) linked = g_hash_table_new(g_str_hash, g_str_equal);
    FM_EACH(const FmFinding, finding, report->findings) {
        if (finding->location.path)
            g_hash_table_add(linked, finding->location.path);
    }
    FM_EACH(const FmGap, gap, report->gaps) {
        if (gap->path)
            g_hash_table_add(linked, gap->path);
    }
    GArray *candidates = g_array_new(FALSE, FALSE, sizeof(Candidate));
    FM_EACH(const FmFileCoverage, file, report->coverage.files) {
        Candidate candidate = {file, g_hash_table_contains(linked, file->path),
                               fm_lcov_count(file->line_hits).covered};
        g_array_append_val(candidates, candidate);
    }
    g_array_sort(candidates, most_needed_first);
    return candidates;
}

cJSON *fm_page_embed_sources(cJSON *page, const FmReport *report, const FmSources *sources)
{
    gsize room = LARGEST_PAGE;
    if (!fits(page, &room))
        room = 0;
    cJSON *embedded = cJSON_CreateArray();
    cJSON *paths = cJSON_AddArrayToObject(page, "embedded");
    g_autoptr(GArray) candidates = rank_files(report);
    for (guint index = 0; index < candidates->len; index++) {
        const FmFileCoverage *file = g_array_index(candidates, Candidate, index).file;
        g_autoptr(cJSON) source = describe_source(file, sources, room);
        if (!source || !fits(source, &room))
            continue;
        cJSON_AddItemToArray(paths, cJSON_CreateString(fm_json_string(source, "path")));
        cJSON_AddItemToArray(embedded, g_steal_pointer(&source));
    }
    note_omitted(page, "the annotated source of ", candidates->len - cJSON_GetArraySize(embedded),
                 "file");
    return embedded;
}
