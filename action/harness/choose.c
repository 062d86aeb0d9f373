/* Which leads get a trial, and which harnesses of earlier runs still serve. */
#include <string.h>

#include "base/lock.h"
#include "base/parallel.h"
#include "harness/planner.h"
#include "harness/round.h"
#include "harness/write.h"

#define NOTE_FUNCTIONS "harness/functions"

enum {
    MOST_HARNESSES = 24
};

static bool is_wanted(const FmGenerator *generator, const FmCallPlan *plan)
{
    const GPtrArray *wanted = generator->options->entry_points;
    const FmCallable *entry = fm_catalog_find(generator->catalog, plan->entry);
    return entry && fm_planner_fits(generator->catalog, plan) &&
           (!wanted || wanted->len == 0 || fm_function_matches(entry->function->name, wanted));
}

typedef struct {
    FmGenerator *generator;
    FmDeadline deadline;
} Restoring;

static void restore_one(void *item, void *data)
{
    FmHarness *harness = item;
    const Restoring *restoring = data;
    FmGenerator *generator = restoring->generator;
    g_autoptr(FmCallPlan) plan = fm_call_plan_of(harness);
    if (harness->origin == FM_ORIGIN_GENERATED && !(plan && is_wanted(generator, plan)))
        return;
    /* Blame finds a call by its line, so the text must be what this version writes. */
    g_autoptr(FmHarness) rewritten = plan && !harness->retired ? fm_write_harness(plan) : NULL;
    if (rewritten)
        fm_text_set(&harness->source, rewritten->source);
    g_autoptr(GError) error = NULL;
    if (!harness->retired && !generator->is_api_unchanged)
        fm_target_free(fm_build_target(generator->build, harness, FM_VARIANT_LIBFUZZER,
                                       restoring->deadline, &error));
    if (g_error_matches(error, FM_ERROR, FM_ERROR_BUILD))
        return;
    FM_LOCK(&generator->lock);
    g_ptr_array_add(generator->harnesses, fm_harness_copy(harness));
}

/* The stored harnesses that still fit the API and compile, in the store's order. */
static GPtrArray *restore(FmGenerator *generator, FmDeadline deadline, GError **error)
{
    g_autoptr(GPtrArray) stored = fm_store_harnesses(generator->store, error);
    if (!stored)
        return NULL;
    g_mutex_lock(&generator->lock);
    g_ptr_array_set_size(generator->harnesses, 0);
    g_mutex_unlock(&generator->lock);
    Restoring restoring = {generator, deadline};
    fm_parallel_each(stored, generator->options->jobs, restore_one, &restoring);
    GPtrArray *fit = fm_harness_list_new();
    FM_EACH(const FmHarness, harness, stored) {
        FmHarness *restored =
            harness->retired ? NULL : fm_generator_harness(generator, harness->name);
        if (restored)
            g_ptr_array_add(fit, restored);
    }
    return fit;
}

/* The signatures that the last run saw, between line feeds. Notes those of today in their place. */
static char *swap_signatures(FmGenerator *generator)
{
    char *before = fm_store_note(generator->store, NOTE_FUNCTIONS);
    g_autoptr(GString) now = g_string_new("\n");
    FM_EACH(const FmLead, lead, generator->leads)
        g_string_append_printf(now, "%s\n", lead->entry->function->signature);
    fm_store_set_note(generator->store, NOTE_FUNCTIONS, now->str);
    return before ? before : g_strdup("");
}

/* Whether a lead is worth holding up a run that has harnesses already. */
static bool is_urgent(const FmTrialRound *round, const FmLead *lead, const char *signatures,
                      const FmReached *changed)
{
    FmCatalog *catalog = round->generator->catalog;
    g_autofree char *line = g_strdup_printf("\n%s\n", lead->entry->function->signature);
    if (fm_lead_promise(catalog, lead, round->known) == 0)
        return false;
    return !strstr(signatures, line) ||
           (changed && fm_lead_promise(catalog, lead, changed) < lead->promise);
}

/* The changed functions that no harness reaches, or NULL where there is no change. */
static FmReached *unreached_changes(const FmGenerator *generator, const FmReached *known)
{
    const GPtrArray *lines = generator->options->changed;
    FmReached *changed = lines && lines->len > 0
                             ? fm_graph_changed(fm_catalog_graph(generator->catalog), lines)
                             : NULL;
    for (guint i = 0; changed && i < changed->len; i++)
        changed->data[i] &= ~known->data[i];
    return changed;
}

GPtrArray *fm_generator_choose(FmGenerator *generator, FmDeadline deadline, GError **error)
{
    FM_LOCK(&generator->planning);
    g_autoptr(GPtrArray) harnesses = restore(generator, deadline, error);
    if (!harnesses)
        return NULL;
    FmGraph *graph = fm_catalog_graph(generator->catalog);
    g_autoptr(FmReached) known = fm_graph_empty_set(graph);
    FM_EACH(const FmHarness, harness, harnesses) {
        FM_EACH(const char, function, harness->entry_points)
            fm_graph_add(graph, function, known);
    }
    g_autoptr(FmReached) changed = unreached_changes(generator, known);
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    g_autoptr(GPtrArray) fuzzed = fm_trial_round_incumbents(generator);
    g_autofree char *signatures = swap_signatures(generator);
    FmTrialRound round = {generator, known, waiting, .deadline = deadline};
    FM_EACH(FmLead, lead, generator->leads) {
        g_autofree char *outcome = fm_generator_outcome(generator, lead->key);
        bool is_fuzzed = fm_trial_round_has_entry(fuzzed, lead);
        bool has_lost_harness = outcome && !*outcome && !is_fuzzed;
        if (fm_trial_round_is_pinned(generator, lead) && !is_fuzzed)
            g_ptr_array_insert(waiting, 0, lead);
        else if (harnesses->len == 0 || has_lost_harness ||
                 (!outcome && is_urgent(&round, lead, signatures, changed)))
            g_ptr_array_add(waiting, lead);
    }
    GPtrArray *winners = fm_trial_round_run(&round, error);
    if (!winners)
        return NULL;
    g_ptr_array_extend_and_steal(harnesses, winners);
    return g_steal_pointer(&harnesses);
}

GPtrArray *fm_generator_extend(FmGenerator *generator, const FmCoverage *coverage,
                               FmDeadline deadline, GError **error)
{
    FM_LOCK(&generator->planning);
    g_autoptr(FmReached) known = fm_graph_covered(fm_catalog_graph(generator->catalog), coverage);
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    g_autoptr(GPtrArray) fuzzed = fm_trial_round_incumbents(generator);
    FM_EACH(FmLead, lead, generator->leads) {
        g_autofree char *outcome = fm_generator_outcome(generator, lead->key);
        if (!outcome && fuzzed->len < MOST_HARNESSES &&
            fm_lead_promise(generator->catalog, lead, known) > 0)
            g_ptr_array_add(waiting, lead);
    }
    FmTrialRound round = {generator, known, waiting, .deadline = deadline, .is_extension = true};
    return fm_trial_round_run(&round, error);
}
