/* Tools that read and write harnesses. */
#include "agent/tools.h"

#include "base/file.h"
#include "coverage/coverage.h"
#include "harness/program.h"

#define TRIAL_SECONDS 30
#define NAMED_FUNCTIONS 4

static FmHarness *find_harness(const FmToolbox *toolbox, const char *name, GError **error)
{
    g_autoptr(GPtrArray) all = fm_campaign_progress(toolbox->campaign);
    FM_EACH(const FmProgress, progress, all) {
        if (g_str_equal(progress->harness.name, name))
            return fm_harness_copy(&progress->harness);
    }
    fm_fail(error, FM_ERROR_USAGE, "there is no harness \"%s\"; list_harnesses names them", name);
    return NULL;
}

FmHarness *fm_tool_harness(const FmToolbox *toolbox, const cJSON *arguments, GError **error)
{
    return find_harness(toolbox, fm_json_string(arguments, "harness"), error);
}

void fm_tool_append_totals(GString *out, const FmTotals *totals)
{
    g_string_append_printf(out, "%d of %d lines, %d of %d branches", (int)totals->lines.covered,
                           (int)totals->lines.total, (int)totals->branches.covered,
                           (int)totals->branches.total);
}

bool fm_tool_list_harnesses(FmToolbox *toolbox, const cJSON *arguments G_GNUC_UNUSED, GString *out,
                            GError **error G_GNUC_UNUSED)
{
    g_autoptr(GPtrArray) all = fm_campaign_progress(toolbox->campaign);
    FM_EACH(const FmProgress, progress, all) {
        const FmHarness *harness = &progress->harness;
        guint count = harness->entry_points->len;
        g_autofree char *first = fm_strings_join(
            &(GPtrArray){harness->entry_points->pdata, MIN(count, NAMED_FUNCTIONS)}, ", ");
        g_autofree char *entries =
            count > NAMED_FUNCTIONS
                ? g_strdup_printf("%s and %u more", first, count - NAMED_FUNCTIONS)
                : g_strdup(first);
        g_string_append_printf(out, "%s (%s%s%s): ", harness->name,
                               fm_origin_names[harness->origin], *entries ? "; " : "", entries);
        if (progress->executions > 0) {
            g_string_append_printf(out, "%" G_GINT64_FORMAT " executions, ", progress->executions);
            fm_tool_append_totals(out, &progress->coverage);
        } else {
            g_string_append(out, "not fuzzed yet");
        }
        g_string_append_printf(out, "%s%s\n", harness->retired ? "; retired: " : "",
                               harness->retired ? harness->retired : "");
    }
    return true;
}

bool fm_tool_read_harness(FmToolbox *toolbox, const cJSON *arguments, GString *out, GError **error)
{
    g_autoptr(FmHarness) harness = fm_tool_harness(toolbox, arguments, error);
    if (harness && harness->source)
        g_string_append(out, harness->source);
    return harness != NULL;
}

/* What the saved corpus reaches under this version of the harness, or -1 with `error`. */
static gint64 count_lines(const FmToolbox *toolbox, const FmHarness *harness, GError **error)
{
    g_autofree char *folder = fm_store_corpus_folder(toolbox->store, harness->name);
    g_autoptr(GPtrArray) names = fm_folder_list(folder, false);
    g_autoptr(GPtrArray) paths = fm_strings_new();
    FM_EACH(const char, name, names)
        g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    g_autoptr(FmTarget) target =
        fm_build_target(toolbox->build, harness, FM_VARIANT_COVERAGE, toolbox->deadline, error);
    g_autoptr(FmCoverage) coverage =
        target ? fm_coverage_measure(target, paths, toolbox->deadline, error) : NULL;
    return coverage ? coverage->totals.lines.covered : -1;
}

static FmHarness *harness_from(const cJSON *arguments)
{
    FmHarness *harness = fm_harness_new();
    harness->name = g_strdup(fm_json_string(arguments, "name"));
    harness->origin = FM_ORIGIN_MODEL;
    harness->source = g_strdup(fm_json_string(arguments, "source"));
    harness->language =
        MAX(0, fm_record_parse_enum(fm_language_names, fm_json_string(arguments, "language")));
    const cJSON *entry;
    cJSON_ArrayForEach(entry, fm_json_member(arguments, "entry_points"))
        fm_strings_add_once(harness->entry_points, entry->valuestring);
    return harness;
}

/* The trial saves the new harness, so undoing an edit is saving the old one again. */
static bool keeps_coverage(const FmToolbox *toolbox, const FmHarness *old, const FmHarness *edit,
                           GError **error)
{
    gint64 before = count_lines(toolbox, old, error);
    gint64 after = before < 0 ? -1 : count_lines(toolbox, edit, error);
    if (after >= 0 && after >= before)
        return true;
    fm_store_save_harness(toolbox->store, old, NULL);
    return after >= 0 && fm_fail(error, FM_ERROR_USAGE,
                                 "the edit is undone: the corpus reaches %d lines with it and %d "
                                 "without. Keep what the harness did, or use a new name.",
                                 (int)after, (int)before);
}

static bool can_generate(const FmToolbox *toolbox, GError **error)
{
    return toolbox->generator ||
           fm_fail(error, FM_ERROR_FAILED,
                   "no harness can be tried, since the API could not be read");
}

static bool try_and_keep(FmToolbox *toolbox, const FmHarness *harness, GString *out, GError **error)
{
    g_autoptr(FmHarness) old = find_harness(toolbox, harness->name, NULL);
    if (!g_regex_match_simple("\\A\\w[\\w.-]{0,63}\\z", harness->name, G_REGEX_RAW, 0) ||
        !g_str_is_ascii(harness->name))
        return fm_fail(error, FM_ERROR_USAGE, "a name is up to 64 letters, digits and underscores");
    if (old && (old->origin == FM_ORIGIN_PROJECT || old->origin == FM_ORIGIN_PROGRAM))
        return fm_fail(error, FM_ERROR_USAGE,
                       "%s is the project's own. Write yours under another name.", old->name);

    if (!fm_generator_try(toolbox->generator, harness,
                          MIN(toolbox->deadline, fm_deadline_in(TRIAL_SECONDS)), error) ||
        (old && !old->retired && !keeps_coverage(toolbox, old, harness, error)))
        return false;
    g_autoptr(GPtrArray) none = fm_inputs_new();
    fm_campaign_add(toolbox->campaign, harness);
    fm_tracker_submit(toolbox->tracker, harness, none, toolbox->deadline);
    g_string_append_printf(out, "%s passed its trial and is kept.", harness->name);
    return true;
}

bool fm_tool_write_harness(FmToolbox *toolbox, const cJSON *arguments, GString *out, GError **error)
{
    g_autoptr(FmHarness) harness = harness_from(arguments);
    return can_generate(toolbox, error) && try_and_keep(toolbox, harness, out, error);
}

bool fm_tool_write_calls(FmToolbox *toolbox, const cJSON *arguments, GString *out, GError **error)
{
    g_autoptr(GPtrArray) calls = fm_strings_new();
    const cJSON *call;
    cJSON_ArrayForEach(call, fm_json_member(arguments, "calls"))
        fm_strings_add(calls, call->valuestring, NULL);
    g_autoptr(FmHarness) harness =
        can_generate(toolbox, error)
            ? fm_generator_compose(toolbox->generator, fm_json_string(arguments, "name"), calls,
                                   fm_json_string(arguments, "entry_point"), error)
            : NULL;
    return harness && try_and_keep(toolbox, harness, out, error);
}

bool fm_tool_add_command_line(FmToolbox *toolbox, const cJSON *arguments, GString *out,
                              GError **error)
{
    g_autoptr(FmHarness) harness = fm_tool_harness(toolbox, arguments, error);
    if (!harness || !fm_program_add_line(toolbox->build, toolbox->store, harness,
                                         fm_json_string(arguments, "arguments"), error))
        return false;
    fm_program_try(toolbox->build, toolbox->store, harness, toolbox->seeds,
                   MIN(toolbox->deadline, fm_deadline_in(TRIAL_SECONDS)));
    fm_campaign_add(toolbox->campaign, harness);
    g_string_append_printf(out, "%s is fuzzed with it from now on.", harness->name);
    return true;
}
