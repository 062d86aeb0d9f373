#include "pipeline/finish.h"

#include "base/file.h"
#include "base/lock.h"
#include "base/log.h"
#include "github/workflow.h"
#include "oracle/disclosure.h"
#include "oracle/gate.h"
#include "report/output.h"

#define SHORTEST_ID 6

static void add_flag(GString *flags, const char *name, const char *value)
{
    bool is_plain = !value[strspn(value, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "/._-")];
    g_autofree char *quoted = is_plain ? g_strdup(value) : g_shell_quote(value);
    g_string_append_printf(flags, " --%s %s", name, quoted);
}

/* What `fuzzmend reproduce` needs, in this folder, to find the same project and state. */
static char *reproduce_flags(const FmOptions *options, const char *source)
{
    GString *flags = g_string_new(NULL);
    g_autofree char *here = g_get_current_dir();
    if (!g_str_equal(source, here))
        add_flag(flags, "source", source);
    if (fm_options_given(options, "state"))
        add_flag(flags, "state", options->state);
    if (fm_options_given(options, "build-command"))
        add_flag(flags, "build-command", options->build_command);
    if (fm_options_given(options, "build-root"))
        add_flag(flags, "build-root", options->build_root);
    return g_string_free(flags, FALSE);
}

void fm_finish_print(const FmReport *report, const FmOptions *options, const char *source)
{
    g_autofree char *flags = reproduce_flags(options, source);
    g_autofree char *summary = fm_output_terminal_summary(report, options->out, flags);
    fm_log_print("%s", summary);
}

void fm_finish_add_recipes(FmReport *report, FmBuild *built)
{
    g_autoptr(GHashTable) scripts = g_hash_table_new(g_str_hash, g_str_equal);
    FM_EACH(const FmFinding, finding, report->findings) {
        if (finding->status == FM_STATUS_FIXED || !finding->harness.source)
            continue;
        FmRecipe *recipe = fm_recipe_new();
        const char *known = g_hash_table_lookup(scripts, finding->harness.source);
        recipe->finding = g_strdup(finding->id);
        recipe->script = known ? g_strdup(known) : fm_build_recipe(built, &finding->harness);
        g_hash_table_insert(scripts, finding->harness.source, recipe->script);
        g_ptr_array_add(report->recipes, recipe);
    }
}

static bool mark_reported(const FmReport *report, FmStore *store, GError **error)
{
    FM_LOCK_RECURSIVE(fm_store_mutex(store));
    g_autoptr(GPtrArray) findings = fm_store_findings(store, error);
    g_autoptr(GPtrArray) changed = g_ptr_array_new();
    for (guint i = 0; findings && i < findings->len; i++) {
        FmFinding *finding = findings->pdata[i];
        const FmFinding *shown =
            finding->reported ? NULL : fm_finding_find(report->findings, finding->id);
        if (shown && shown->verdict == finding->verdict &&
            fm_gate_has_reported(&report->run, shown)) {
            finding->reported = true;
            g_ptr_array_add(changed, finding);
        }
    }
    return findings && fm_store_save_findings(store, changed, error);
}

/* The state learns of it too, so that a public cache may hold the finding from now on. */
static bool mark_disclosed(FmReport *report, FmStore *store, const GPtrArray *names, GError **error)
{
    FM_EACH(FmFinding, finding, report->findings) {
        bool is_named = false;
        FM_EACH(const char, name, names) {
            g_autofree char *id = g_ascii_strdown(name, -1);
            is_named |= strlen(id) >= SHORTEST_ID && fm_finding_answers_to(finding, id);
        }
        if (!is_named || finding->disclosed)
            continue;
        finding->disclosed = true;
        if (store && !fm_store_save_finding(store, finding, error))
            return false;
    }
    return true;
}

bool fm_finish_save(FmReport *report, FmStore *store, const FmOptions *options, const char *root,
                    GError **error)
{
    bool saved = mark_disclosed(report, store, options->disclosed, error);
    if (fm_workflow_withholds(options->visibility, options->disclose))
        fm_disclosure_apply(report);
    /* The two may be on different disks, so each gets its chance. */
    saved = saved && (!store || fm_store_save_report(store, report, error));
    if (!fm_output_write(report, root, options->out, saved ? error : NULL) || !saved)
        return false;
    /* A job that was cancelled is not red. */
    return !store || fm_stop_requested() || mark_reported(report, store, error);
}
