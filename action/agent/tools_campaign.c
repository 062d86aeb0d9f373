/* Tools that fuzz, and steer the campaign. */
#include "agent/tools.h"

#include "base/file.h"
#include "base/limits.h"
#include "coverage/coverage.h"

#define MOST_GAPS 25
#define TRIAGE_SECONDS 60

bool fm_tool_fuzz(FmToolbox *toolbox, const cJSON *arguments, GString *out, GError **error)
{
    FmDeadline end =
        MIN(toolbox->deadline, fm_deadline_in((double)fm_json_integer(arguments, "seconds")));
    if (!fm_campaign_run(toolbox->campaign, end, error) ||
        !fm_tracker_drain(toolbox->tracker, fm_deadline_in(TRIAGE_SECONDS), error) ||
        !fm_tracker_shrink(toolbox->tracker, fm_deadline_in(TRIAGE_SECONDS), error))
        return false;
    g_string_append(out, "Harnesses:\n");
    fm_tool_list_harnesses(toolbox, arguments, out, NULL);
    g_string_append(out, "\nFindings:\n");
    return fm_tool_list_findings(toolbox, arguments, out, error);
}

/* Runs of lines that never ran, between `first` and `last`. Returns whether any line there did. */
static bool append_missed(GString *out, const FmFileCoverage *file, guint32 first, guint32 last)
{
    bool any_ran = false;
    for (guint i = 0, start = G_MAXUINT; i < file->lines->len; i++) {
        guint32 line = g_array_index(file->lines, guint32, i);
        if (line < first || line > last)
            continue;
        bool missed = g_array_index(file->line_hits, guint32, i) == 0;
        bool run_ends = i + 1 == file->lines->len ||
                        g_array_index(file->line_hits, guint32, i + 1) > 0 ||
                        g_array_index(file->lines, guint32, i + 1) > last;
        any_ran = any_ran || !missed;
        start = missed ? MIN(start, line) : G_MAXUINT;
        if (missed && run_ends)
            g_string_append_printf(out, start == line ? " %u" : " %u-%u", start, line);
    }
    return any_ran;
}

static void append_file(GString *out, const FmFileCoverage *file, const GPtrArray *functions)
{
    FM_EACH(const FmFunction, function, functions) {
        if (g_strcmp0(function->path, file->path) != 0)
            continue;
        g_autoptr(GString) missed = g_string_new(NULL);
        bool ran = append_missed(missed, file, function->line, function->end_line);
        if (missed->len > 0)
            g_string_append_printf(out, "%s %s%s\n", function->name,
                                   ran ? "misses" : "never ran:", missed->str);
    }
}

bool fm_tool_read_coverage(FmToolbox *toolbox, const cJSON *arguments, GString *out, GError **error)
{
    g_autoptr(FmCoverage) coverage = fm_campaign_coverage(toolbox->campaign);
    const char *path = fm_json_string(arguments, "path");
    if (coverage->files->len == 0)
        return fm_fail(error, FM_ERROR_USAGE,
                       "nothing is measured until a round of fuzzing has ended");
    fm_tool_append_totals(out, &coverage->totals);
    g_string_append(out, " in all\n");
    FM_EACH(const FmFileCoverage, file, coverage->files) {
        guint ran = 0;
        for (guint i = 0; i < file->line_hits->len; i++)
            ran += g_array_index(file->line_hits, guint32, i) > 0;
        if (!path || g_str_equal(path, file->path))
            g_string_append_printf(out, "%s: %u of %u lines\n", file->path, ran, file->lines->len);
        if (g_strcmp0(path, file->path) == 0)
            append_file(out, file, toolbox->functions);
    }
    return true;
}

static bool is_skipped(const FmGap *gap)
{
    return gap->action && g_str_has_prefix(gap->action, "skipped");
}

static int skipped_last(const void *left, const void *right)
{
    return is_skipped(*(FmGap *const *)left) - is_skipped(*(FmGap *const *)right);
}

bool fm_tool_list_gaps(FmToolbox *toolbox, const cJSON *arguments G_GNUC_UNUSED, GString *out,
                       GError **error G_GNUC_UNUSED)
{
    g_autoptr(GPtrArray) gaps = fm_campaign_gaps(toolbox->campaign);
    g_ptr_array_sort(gaps, skipped_last);
    g_string_append(
        out, gaps->len
                 ? "Inputs reach each of these conditions, and none has taken its other side.\n"
                 : "No gap is known. They are found at the end of a round of fuzzing.");
    for (guint i = 0; i < MIN(gaps->len, MOST_GAPS); i++) {
        const FmGap *gap = gaps->pdata[i];
        g_string_append_printf(out, "%s:%d in %s: `%s` keeps %d lines from running.%s%s\n",
                               gap->path, gap->line, gap->function ?: "?", gap->guard ?: "",
                               gap->lines_behind, gap->action ? " So far: " : "",
                               gap->action ?: "");
    }
    return true;
}

static bool append_hex(GString *input, const char *hex, GError **error)
{
    for (const char *at = hex; *(at += strspn(at, " \t\r\n")); at += 2) {
        if (!g_ascii_isxdigit(at[0]) || !g_ascii_isxdigit(at[1]))
            return fm_fail(error, FM_ERROR_USAGE, "hex must be pairs of hex digits");
        g_string_append_c(input,
                          (char)(g_ascii_xdigit_value(at[0]) * 16 + g_ascii_xdigit_value(at[1])));
    }
    return true;
}

static const char *text_or_empty(const cJSON *arguments, const char *name)
{
    return fm_json_string(arguments, name) ? fm_json_string(arguments, name) : "";
}

static GBytes *input_from(const cJSON *arguments, GError **error)
{
    g_autoptr(GString) input = g_string_new(text_or_empty(arguments, "text"));
    if (!append_hex(input, text_or_empty(arguments, "hex"), error))
        return NULL;
    const char *repeat = text_or_empty(arguments, "repeat");
    g_autoptr(GString) bytes = g_string_new(NULL);
    if (!append_hex(bytes, text_or_empty(arguments, "repeat_hex"), error))
        return NULL;
    for (int turn = 0, count = (int)fm_json_integer(arguments, "count");
         turn < count && input->len <= FM_LIMIT_INPUT; turn++) {
        for (const char *at = repeat; *at;) {
            const char *counter = g_str_has_prefix(at, "{n}")     ? "{n}"
                                  : g_str_has_prefix(at, "{n+1}") ? "{n+1}"
                                                                  : NULL;
            if (counter)
                g_string_append_printf(input, "%d", turn + (counter[2] == '+'));
            else
                g_string_append_c(input, *at);
            at += counter ? strlen(counter) : 1;
        }
        g_string_append_len(input, bytes->str, (gssize)bytes->len);
    }
    g_string_append(input, text_or_empty(arguments, "tail"));
    if (!append_hex(input, text_or_empty(arguments, "tail_hex"), error))
        return NULL;
    if (input->len > 0 && input->len <= FM_LIMIT_INPUT)
        return g_string_free_to_bytes(g_steal_pointer(&input));
    fm_fail(error, FM_ERROR_USAGE, "an input has 1 to %zu bytes; give \"text\" or \"hex\"",
            FM_LIMIT_INPUT);
    return NULL;
}

static void append_new_code(GString *out, const FmToolbox *toolbox, const FmHarness *harness,
                            GBytes *input)
{
    g_autoptr(FmTarget) target =
        fm_build_target(toolbox->build, harness, FM_VARIANT_COVERAGE, toolbox->deadline, NULL);
    g_autoptr(FmCoverage) own =
        target ? fm_coverage_measure_one(target, input, toolbox->deadline) : NULL;
    g_autoptr(FmCoverage) known = fm_campaign_coverage(toolbox->campaign);
    if (!own)
        return;
    g_string_append_printf(out, "It reaches %d lines that fuzzing had not.\n",
                           fm_coverage_count_beyond(own, known));
    FM_EACH(const FmFunction, function, toolbox->functions) {
        int lines = 0;
        for (int line = function->line; function->path && line <= function->end_line; line++)
            lines += fm_coverage_line_hits(own, function->path, line) > 0 &&
                     fm_coverage_line_hits(known, function->path, line) <= 0;
        if (lines > 0)
            g_string_append_printf(out, "  %d in %s (%s)\n", lines, function->name, function->path);
    }
}

bool fm_tool_add_seed(FmToolbox *toolbox, const cJSON *arguments, GString *out, GError **error)
{
    g_autoptr(FmHarness) harness = fm_tool_harness(toolbox, arguments, error);
    g_autoptr(GBytes) input = harness ? input_from(arguments, error) : NULL;
    bool crashed;
    if (!input || !fm_tool_replay(toolbox, harness, input, out, &crashed, error))
        return false;
    if (!crashed) {
        append_new_code(out, toolbox, harness, input);
        return fm_campaign_add_seed(toolbox->campaign, harness->name, input, error);
    }
    g_autoptr(GPtrArray) inputs = fm_inputs_new();
    g_ptr_array_add(inputs, g_bytes_ref(input));
    fm_tracker_submit(toolbox->tracker, harness, inputs, toolbox->deadline);
    FmDeadline deadline = MIN(toolbox->deadline, fm_deadline_in(TRIAGE_SECONDS));
    return fm_tracker_drain(toolbox->tracker, deadline, error) &&
           fm_tracker_shrink(toolbox->tracker, deadline, error);
}

bool fm_tool_add_tokens(FmToolbox *toolbox, const cJSON *arguments, GString *out, GError **error)
{
    const cJSON *tokens = fm_json_member(arguments, "tokens");
    const cJSON *item;
    cJSON_ArrayForEach(item, tokens) {
        GString *text = g_string_new(NULL);
        for (const char *at = item->valuestring; *at; at++) {
            g_autofree char *digits = g_str_has_prefix(at, "\\x") ? g_strndup(at + 2, 2) : NULL;
            if (digits && g_ascii_isxdigit(*digits) && append_hex(text, digits, NULL))
                at += 3;
            else
                g_string_append_c(text, *at);
        }
        g_autoptr(GBytes) token = g_string_free_to_bytes(text);
        if (!fm_campaign_add_token(toolbox->campaign, fm_json_string(arguments, "harness"), token,
                                   error))
            return false;
    }
    g_string_append_printf(out, "Added %d tokens.", cJSON_GetArraySize(tokens));
    return true;
}

bool fm_tool_skip_gap(FmToolbox *toolbox, const cJSON *arguments, GString *out, GError **error)
{
    const char *path = fm_json_string(arguments, "path");
    int line = (int)fm_json_integer(arguments, "line");
    g_autoptr(GPtrArray) gaps = fm_campaign_gaps(toolbox->campaign);
    FM_EACH(const FmGap, gap, gaps) {
        if (gap->line == line && g_str_equal(gap->path, path)) {
            g_autofree char *reason = fm_text_clip(fm_json_string(arguments, "reason"), 200);
            fm_campaign_skip_gap(toolbox->campaign, path, line, reason);
            g_string_append(out, "Skipped.");
            return true;
        }
    }
    return fm_fail(error, FM_ERROR_USAGE, "there is no gap there; list_gaps names them");
}
