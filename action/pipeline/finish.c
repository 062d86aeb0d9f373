#include "pipeline/finish.h"

#include "base/log.h"
#include "pipeline/gate.h"
#include "report/output.h"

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

bool fm_finish_save(FmReport *report, FmStore *store, const FmOptions *options, const char *root,
                    GError **error)
{
    fm_gate_withhold(report, options);
    /* The two may be on different disks, so each gets its chance. */
    bool saved = fm_store_save_report(store, report, error);
    return fm_output_write(report, root, options->out, saved ? error : NULL) && saved;
}
