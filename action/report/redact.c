/* The part of output.h that applies the disclosure rule. */
#include "report/output.h"

bool fm_output_is_redacted(const FmFinding *finding)
{
    return finding->withheld && !finding->crash.type;
}

static bool is_hidden(const FmFinding *finding, const GPtrArray *findings)
{
    const FmFinding *original =
        finding->duplicate_of ? fm_finding_find(findings, finding->duplicate_of) : NULL;
    return finding->withheld || (original && original->withheld);
}

static void add_clues(GPtrArray *clues, const FmFinding *finding)
{
    const char *path = finding->location.path;
    g_autofree char *file = path ? g_path_get_basename(path) : NULL;
    const char *words[] = {finding->location.function, file, finding->crash.type, finding->cwe};
    for (gsize index = 0; index < G_N_ELEMENTS(words); index++) {
        if (words[index] && *words[index])
            fm_strings_add_once(clues, words[index]);
    }
}

static bool is_word_letter(char letter)
{
    return g_ascii_isalnum(letter) || letter == '_';
}

static bool gives_away(const char *text, const GPtrArray *clues)
{
    FM_EACH(const char, clue, clues) {
        for (const char *at = text; at && (at = strstr(at, clue)); at++) {
            if ((at == text || !is_word_letter(at[-1])) && !is_word_letter(at[strlen(clue)]))
                return true;
        }
    }
    return false;
}

static void redact_run(FmRun *run, const GPtrArray *clues)
{
    if (gives_away(run->reason, clues))
        fm_text_set(&run->reason, run->failed ? "A finding meets --fail-on."
                                  : run->incomplete
                                      ? "The cause may tell of a withheld finding, and is left out."
                                      : "No finding meets --fail-on.");
    for (guint index = 0; index < run->warnings->len; index++) {
        char **warning = (char **)&run->warnings->pdata[index];
        if (gives_away(*warning, clues))
            fm_text_set(warning, "A warning that may tell of a withheld finding is left out.");
    }
}

/* Notes go for every harness alike, since a gap among them would point at the one that crashed. */
static void redact_campaign(FmReport *report)
{
    g_ptr_array_set_size(report->coverage.files, 0);
    g_ptr_array_set_size(report->gaps, 0);
    g_ptr_array_set_size(report->functions, 0);
    FM_EACH(FmRound, round, report->rounds) {
        round->crashes = 0;
        fm_text_set(&round->note, NULL);
    }
    FM_EACH(FmProgress, progress, report->harnesses) {
        fm_text_set(&progress->activity, NULL);
        fm_text_set(&progress->harness.plan, NULL);
        fm_text_set(&progress->harness.retired, NULL);
    }
    FM_EACH(FmEntryPoint, entry, report->entry_points)
        fm_text_set(&entry->note, NULL);
}

static FmFinding *cut_down(const FmFinding *finding)
{
    FmFinding *rest = fm_finding_new();
    rest->id = g_strdup(finding->alias ? finding->alias : finding->id);
    rest->status = finding->status;
    rest->introduced = finding->introduced;
    rest->withheld = true;
    return rest;
}

/* An id is a hash of public source, so it names a statement to anybody who tries them all. */
static void hide_id(FmReport *report, const FmFinding *finding, GPtrArray *clues)
{
    const char *id = finding->private_id ? finding->private_id : finding->id;
    guint index;
    if (g_ptr_array_find_with_equal_func(report->run.failing, id, g_str_equal, &index))
        fm_text_set((char **)&report->run.failing->pdata[index], finding->alias);
    FM_EACH(FmRun, run, report->earlier_runs)
        g_ptr_array_set_size(run->failing, 0);
    if (!g_str_equal(id, finding->alias))
        fm_strings_add_once(clues, id);
}

static int compare_ids(gconstpointer left, gconstpointer right)
{
    return g_strcmp0((*(FmFinding *const *)left)->id, (*(FmFinding *const *)right)->id);
}

FmReport *fm_output_redact(const FmReport *report)
{
    FmReport *copy = fm_report_copy(report);
    g_autoptr(GPtrArray) clues = fm_strings_new();
    g_autoptr(GPtrArray) hidden = g_ptr_array_new();
    for (guint index = report->findings->len; index-- > 0;) {
        const FmFinding *finding = report->findings->pdata[index];
        if (!is_hidden(finding, report->findings))
            continue;
        add_clues(clues, finding);
        if (finding->alias)
            hide_id(copy, finding, clues);
        g_ptr_array_add(hidden, cut_down(finding));
        g_ptr_array_remove_index(copy->findings, index);
    }
    if (!hidden->len)
        return copy;

    for (guint index = copy->recipes->len; index-- > 0;) {
        const FmRecipe *recipe = copy->recipes->pdata[index];
        if (!fm_finding_find(copy->findings, recipe->finding))
            g_ptr_array_remove_index(copy->recipes, index);
    }
    /* Their place among the others would tell their severity. */
    g_ptr_array_sort(hidden, compare_ids);
    g_ptr_array_extend(copy->findings, hidden, NULL, NULL);
    redact_run(&copy->run, clues);
    FM_EACH(FmRun, run, copy->earlier_runs)
        redact_run(run, clues);
    redact_campaign(copy);
    return copy;
}
