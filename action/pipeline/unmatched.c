#include "pipeline/unmatched.h"

#include "base/file.h"
#include "base/log.h"
#include "learn/catalog.h"
#include "record/finding.h"

static void check_globs(const char *key, const GPtrArray *globs, const GPtrArray *names,
                        const char *what, bool (*matches)(const char *name, const GPtrArray *globs))
{
    FM_EACH(char, glob, globs) {
        g_autoptr(GPtrArray) one = g_ptr_array_new();
        g_ptr_array_add(one, glob);
        bool is_used = false;
        for (guint i = 0; i < names->len && !is_used; i++)
            is_used = matches(names->pdata[i], one);
        if (!is_used)
            fm_log_warn("%s: \"%s\" matches no %s. Check its spelling.", key, glob, what);
    }
}

void fm_unmatched_warn_of_globs(const FmOptions *options, const FmProject *project,
                                const GPtrArray *entry_points)
{
    g_autoptr(GPtrArray) files =
        options->exclude_paths->len ? fm_folder_list(project->root, true) : NULL;
    check_globs("exclude-paths", options->exclude_paths, files, "file of the project",
                fm_path_matches);
    if (!entry_points)
        return;
    g_autoptr(GPtrArray) functions = g_ptr_array_new();
    FM_EACH(const FmEntryPoint, entry, entry_points)
        g_ptr_array_add(functions, entry->function);
    check_globs("entry-points", options->entry_points, functions, "public function",
                fm_catalog_matches);
    check_globs("pin-entry-points", options->pin_entry_points, functions, "public function",
                fm_catalog_matches);
    check_globs("exclude-entry-points", options->exclude_entry_points, functions, "public function",
                fm_catalog_matches);
}

/* Those made on GitHub outlive their bugs, so they matter only where a finding may be one of them
 * again. */
static void warn_of_noted(FmStore *store, const GPtrArray *findings)
{
    g_autoptr(GPtrArray) keys = fm_store_note_keys(store, FM_NOTE_DISMISSED);
    FM_EACH(const char, key, keys) {
        const char *id = key + strlen(FM_NOTE_DISMISSED);
        bool is_matched = false, has_news = false;
        FM_EACH(const FmFinding, finding, findings) {
            is_matched |= fm_finding_answers_to(finding, id) && finding->input;
            has_news |= finding->status == FM_STATUS_NEW;
        }
        g_autofree char *reason = fm_store_note(store, key);
        if (has_news && !is_matched)
            fm_log_warn("the dismissal of %s (%s) matches no crash of this run. If its code was "
                        "renamed, a new finding may be the same one.",
                        id, reason);
    }
}

void fm_unmatched_warn_of_dismissals(const FmOptions *options, FmStore *store,
                                     const GPtrArray *findings)
{
    warn_of_noted(store, findings);
    GHashTableIter each;
    g_hash_table_iter_init(&each, options->dismissed);
    for (void *id; g_hash_table_iter_next(&each, &id, NULL);) {
        guint count = 0;
        FM_EACH(const FmFinding, finding, findings)
            count += fm_finding_answers_to(finding, id);
        if (count == 0)
            fm_log_warn(
                "the dismissal of %s matches no finding of this state. Its bug may be fixed or not "
                "found yet; \"fuzzmend findings\" lists the ids.",
                (char *)id);
        else if (count > 1)
            fm_log_warn(
                "the dismissal of %s matches %u findings, and dismisses all. Give more of the id.",
                (char *)id, count);
    }
}
