/* Tools that read, replay, analyse and patch a finding. */
#include "agent/tools.h"

#include "agent/opinion.h"
#include "cause/bytes.h"
#include "triage/triage.h"

#define SHOWN_INPUT_BYTES 512
#define SHOWN_REPORT_BYTES 6000
#define NEIGHBOUR_BYTES 128
#define MOST_ALTERNATIVES 2
#define LONGEST_PROSE 2000

static const char *or_none(const char *text)
{
    return text ? text : "none";
}

static void append_headline(GString *out, const FmFinding *finding)
{
    const FmFrame *where = &finding->location;
    g_string_append_printf(out, "%s: %s in %s at %s:%d; %s, %s, %s%s\n", finding->id,
                           or_none(finding->crash.type), or_none(where->function),
                           or_none(where->path), where->line, fm_verdict_names[finding->verdict],
                           fm_level_names[finding->severity], fm_status_names[finding->status],
                           finding->patch ? ", has a patch" : "");
}

bool fm_tool_list_findings(FmToolbox *toolbox, const cJSON *arguments G_GNUC_UNUSED, GString *out,
                           GError **error)
{
    g_autoptr(GPtrArray) findings = fm_store_findings(toolbox->store, error);
    for (guint i = 0; findings && i < findings->len; i++)
        append_headline(out, findings->pdata[i]);
    return findings != NULL;
}

static void append_input(GString *out, GBytes *input)
{
    gsize size = 0;
    const guint8 *data = input ? g_bytes_get_data(input, &size) : NULL;
    g_string_append_printf(out, "\nInput, %zu bytes:\n", size);
    for (gsize i = 0; i < MIN(size, SHOWN_INPUT_BYTES); i++)
        g_string_append_printf(out, g_ascii_isprint(data[i]) && data[i] != '\\' ? "%c" : "\\x%02x",
                               data[i]);
    g_string_append(out, size > SHOWN_INPUT_BYTES ? " [and more]\n" : "\n");
}

static void append_report(GString *out, const FmCrash *crash)
{
    g_autofree char *report = fm_text_clip(or_none(crash->report), SHOWN_REPORT_BYTES);
    g_string_append_printf(out, "\nReport:\n%s\n", report);
}

static void append_analysis(GString *out, const FmFinding *finding)
{
    const FmAnalysis *analysis = &finding->analysis;
    g_string_append_printf(
        out, "Why that verdict: %s\nReachability: %s\nExploitability: %s\nAttack: %s\n",
        or_none(finding->verdict_reason), or_none(analysis->reachability),
        or_none(analysis->exploitability), or_none(analysis->attack_scenario));
    FM_EACH(const FmFrame, step, finding->evidence.trail)
        g_string_append_printf(out, "The bad value comes through %s at %s:%d\n",
                               or_none(step->function), or_none(step->path), step->line);
    if (finding->evidence.program)
        g_string_append_printf(out, "\nThe least that shows it:\n%s", finding->evidence.program);
}

bool fm_tool_read_finding(FmToolbox *toolbox, const cJSON *arguments, GString *out, GError **error)
{
    g_autoptr(FmFinding) finding =
        fm_store_finding(toolbox->store, fm_json_string(arguments, "id"), error);
    if (!finding)
        return false;
    append_headline(out, finding);
    g_string_append_printf(out, "%s. Root cause, by %s: %s\n", or_none(finding->cwe),
                           fm_author_names[finding->analysis.author],
                           or_none(finding->analysis.root_cause));
    append_analysis(out, finding);
    append_report(out, &finding->crash);
    append_input(out, finding->input);
    g_string_append_printf(out, "\nHarness %s (%s):\n%s", finding->harness.name,
                           fm_origin_names[finding->harness.origin],
                           or_none(finding->harness.source));
    if (finding->patch)
        g_string_append_printf(out, "\nPatch:\n%s", finding->patch->diff);
    return true;
}

bool fm_tool_replay(FmToolbox *toolbox, const FmHarness *harness, GBytes *input, GString *out,
                    bool *crashed, GError **error)
{
    g_autoptr(GPtrArray) inputs = fm_inputs_new();
    g_ptr_array_add(inputs, input ? g_bytes_ref(input) : g_bytes_new(NULL, 0));
    g_autoptr(FmTarget) target =
        fm_build_target(toolbox->build, harness, FM_VARIANT_REPLAY, toolbox->deadline, error);
    g_autoptr(GPtrArray) results =
        target ? fm_triage_examine(target, inputs, 0, toolbox->deadline, error) : NULL;
    if (!results)
        return false;
    const FmExamined *result = results->pdata[0];
    if (result->end == FM_REPLAY_NOT_RUN)
        return fm_fail(error, FM_ERROR_TIMEOUT, "there was no time left to run it");
    *crashed = result->crash != NULL;
    if (*crashed) {
        g_string_append_printf(out, "It fails: %s, as finding %s.\n", result->crash->type,
                               result->crash->id);
        append_report(out, result->crash);
    } else {
        g_string_append_printf(out, "Its %zu bytes run cleanly.\n",
                               g_bytes_get_size(inputs->pdata[0]));
    }
    return true;
}

bool fm_tool_replay_finding(FmToolbox *toolbox, const cJSON *arguments, GString *out,
                            GError **error)
{
    g_autoptr(FmFinding) finding =
        fm_store_finding(toolbox->store, fm_json_string(arguments, "id"), error);
    bool crashed;
    return finding &&
           fm_tool_replay(toolbox, &finding->harness, finding->input, out, &crashed, error);
}

bool fm_tool_try_neighbours(FmToolbox *toolbox, const cJSON *arguments, GString *out,
                            GError **error)
{
    static const char *const effects[] = {
        [FM_BYTE_IDLE] = "makes no difference",
        [FM_BYTE_NEEDED] = "must stay as it is",
        [FM_BYTE_LARGE] = "crashes one higher too, and not as a zero",
        [FM_BYTE_MOVES] = "moves the bad access",
    };
    g_autoptr(FmFinding) finding =
        fm_store_finding(toolbox->store, fm_json_string(arguments, "id"), error);
    if (finding && !finding->input)
        return fm_fail(error, FM_ERROR_USAGE, "its input is not known");
    g_autoptr(FmTarget) target = finding
                                     ? fm_build_target(toolbox->build, &finding->harness,
                                                       FM_VARIANT_REPLAY, toolbox->deadline, error)
                                     : NULL;
    if (!target)
        return false;
    g_autoptr(FmExaminer) examiner = fm_examiner_new(target);
    g_autoptr(GByteArray) bytes = fm_bytes_probe(examiner, &finding->crash, finding->input,
                                                 NEIGHBOUR_BYTES, toolbox->deadline);
    g_string_append_printf(out, "Each of the first %u bytes was raised by one, and set to zero.\n",
                           bytes->len);
    for (guint start = 0, end = 1; start < bytes->len; end++) {
        if (end < bytes->len && bytes->data[end] == bytes->data[start])
            continue;
        g_string_append_printf(out, "From byte %u to %u, each %s.\n", start, end - 1,
                               effects[bytes->data[start]]);
        start = end;
    }
    return true;
}

static bool check_line(const FmToolbox *toolbox, const char *path, gint64 line, GError **error)
{
    g_auto(GStrv) lines = fm_tool_source_lines(toolbox, path, NULL);
    if (!lines)
        return fm_fail(error, FM_ERROR_USAGE,
                       "the repository has no file %s. Cite paths from its top.", path);
    return (line >= 1 && line <= g_strv_length(lines)) ||
           fm_fail(error, FM_ERROR_USAGE, "%s has no line %d", path, (int)line);
}

static bool check_function(const FmToolbox *toolbox, const char *path, int line, const char *name,
                           GError **error)
{
    const FmFunction *holder = NULL;
    FM_EACH(const FmFunction, function, toolbox->functions) {
        if (g_strcmp0(function->path, path) != 0 || line < function->line ||
            line > function->end_line)
            continue;
        const char *last = strrchr(function->name, ':');
        if (g_str_equal(function->name, name) || (last && g_str_equal(last + 1, name)))
            return true;
        holder = function;
    }
    if (holder)
        return fm_fail(error, FM_ERROR_USAGE, "%s:%d is in %s, not in %s", path, line, holder->name,
                       name);
    /* Programs and macros are not in the call graph. */
    g_auto(GStrv) lines = fm_tool_source_lines(toolbox, path, NULL);
    for (int index = 0; *name && index < line; index++) {
        if (strstr(lines[index], name))
            return true;
    }
    return fm_fail(error, FM_ERROR_USAGE, "%s has no function %s at line %d", path, name, line);
}

/* Prose may name a file without its folders. */
static const char *resolve_file(const FmToolbox *toolbox, const char *cited)
{
    g_autofree char *ending = g_strconcat("/", cited, NULL);
    FM_EACH(const FmFunction, function, toolbox->functions) {
        if (function->path && g_str_has_suffix(function->path, ending))
            return function->path;
    }
    return cited;
}

static bool check_citations(const FmToolbox *toolbox, const char *prose, GError **error)
{
    g_autoptr(GRegex) place =
        g_regex_new("([\\w./+-]+\\.(?:c|h|cc|cpp|cxx|hpp|hh)):(\\d+)", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(place, prose, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *path = g_match_info_fetch(match, 1);
        g_autofree char *number = g_match_info_fetch(match, 2);
        gint64 line = g_ascii_strtoll(number, NULL, 10);
        if (!check_line(toolbox, path, line, NULL) &&
            !check_line(toolbox, resolve_file(toolbox, path), line, error))
            return false;
    }
    return true;
}

static bool read_prose(const FmToolbox *toolbox, const cJSON *arguments, const char *name,
                       char **slot, GError **error)
{
    *slot = g_strstrip(fm_text_clip(fm_json_string(arguments, name), LONGEST_PROSE));
    return (**slot || fm_fail(error, FM_ERROR_USAGE, "\"%s\" is empty", name)) &&
           check_citations(toolbox, *slot, error);
}

bool fm_tool_record_analysis(FmToolbox *toolbox, const cJSON *arguments, GString *out,
                             GError **error)
{
    g_autoptr(FmFinding) finding =
        fm_store_finding(toolbox->store, fm_json_string(arguments, "id"), error);
    g_autoptr(FmOpinion) opinion = fm_opinion_new();
    const char *path = fm_json_string(arguments, "path");
    const char *function = fm_json_string(arguments, "function");
    int line = (int)fm_json_integer(arguments, "line");
    g_autofree char *cause = NULL;
    if (!finding || !check_line(toolbox, path, line, error) ||
        !check_function(toolbox, path, line, function, error) ||
        !read_prose(toolbox, arguments, "root_cause", &cause, error) ||
        !read_prose(toolbox, arguments, "reachability", &opinion->analysis.reachability, error) ||
        !read_prose(toolbox, arguments, "exploitability", &opinion->analysis.exploitability,
                    error) ||
        !read_prose(toolbox, arguments, "attack_scenario", &opinion->analysis.attack_scenario,
                    error))
        return false;
    opinion->cwe = g_strdup(fm_json_string(arguments, "cwe"));
    if (!g_regex_match_simple("\\ACWE-[1-9][0-9]{0,3}\\z", opinion->cwe, G_REGEX_RAW, 0))
        return fm_fail(error, FM_ERROR_USAGE, "\"cwe\" has the form CWE-122");
    opinion->analysis.author = FM_AUTHOR_MODEL;
    opinion->analysis.root_cause =
        g_strdup_printf("%s (`%s` at `%s:%d`)", cause, function, path, line);
    opinion->verdict = fm_record_parse_enum(fm_verdict_names, fm_json_string(arguments, "verdict"));
    opinion->severity = fm_record_parse_enum(fm_level_names, fm_json_string(arguments, "severity"));
    opinion->confidence =
        fm_record_parse_enum(fm_level_names, fm_json_string(arguments, "confidence"));
    g_string_append(out, "Recorded.");
    return fm_opinion_record(toolbox->store, fm_build_project(toolbox->build)->root, finding,
                             opinion, error);
}

static bool try_patch(FmToolbox *toolbox, const FmFinding *finding, const char *text, GString *out,
                      GError **error)
{
    g_autoptr(FmPatch) patch = fm_patcher_check(toolbox->patcher, finding, text, FM_AUTHOR_MODEL,
                                                toolbox->deadline, error);
    if (!patch)
        return false;
    g_autofree char *table = fm_patch_table(patch);
    g_string_append_printf(out, "%s\n", table);
    if (fm_patch_failure(patch))
        return fm_fail(error, FM_ERROR_USAGE, "A check failed, so the patch is not attached.");
    return fm_patcher_attach(toolbox->patcher, finding->id, patch, error);
}

bool fm_tool_propose_patch(FmToolbox *toolbox, const cJSON *arguments, GString *out, GError **error)
{
    g_autoptr(FmFinding) finding =
        fm_store_finding(toolbox->store, fm_json_string(arguments, "id"), error);
    const cJSON *alternatives = fm_json_member(arguments, "alternatives");
    int count = cJSON_GetArraySize(alternatives);
    if (!finding)
        return false;
    if (count > MOST_ALTERNATIVES)
        return fm_fail(error, FM_ERROR_USAGE, "give at most %d alternatives", MOST_ALTERNATIVES);
    if (count == 0)
        return try_patch(toolbox, finding, fm_json_string(arguments, "patch"), out, error);
    /* Of two that do equally well the later stays, so the first choice comes last. */
    int attached = 0;
    for (int i = count; i >= 0; i--) {
        g_autoptr(GError) refusal = NULL;
        g_string_append_printf(out, "Patch %d:\n", i + 1);
        if (try_patch(toolbox, finding,
                      i ? cJSON_GetArrayItem(alternatives, i - 1)->valuestring
                        : fm_json_string(arguments, "patch"),
                      out, &refusal))
            attached = i + 1;
        g_string_append_printf(out, "%s\n", refusal ? refusal->message : "");
    }
    if (attached)
        g_string_append_printf(out, "Patch %d is attached.", attached);
    return attached || fm_fail(error, FM_ERROR_USAGE, "None is attached.");
}
