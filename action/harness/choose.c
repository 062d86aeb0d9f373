/* Which specs get a trial, and which harnesses of earlier runs still serve. */
#include <string.h>

#include "base/lock.h"
#include "base/parallel.h"
#include "harness/examples.h"
#include "harness/oracles.h"
#include "harness/round.h"
#include "harness/widen.h"
#include "learn/learn.h"
#include "prog/print.h"

#define NOTE_FUNCTIONS "harness/functions"

enum {
    MOST_HARNESSES = 24,
    SHORTEST_ORACLE_SECONDS = 2,
    WIDENING_INPUTS = 400
};

/* The prog of a stored harness. One that no longer fits is learned again, and keeps its corpus. */
static FmProg *current_prog(FmGenerator *generator, const FmHarness *harness)
{
    g_autoptr(FmProg) prog = fm_prog_of(harness);
    g_autoptr(cJSON) stored = harness->plan ? fm_json_parse(harness->plan, -1, NULL) : NULL;
    const FmCallable *entry = fm_catalog_find(generator->catalog, fm_json_string(stored, "entry"));
    const GPtrArray *wanted = generator->options->entry_points;
    if (!entry || entry->refusal ||
        (wanted && wanted->len > 0 && !fm_catalog_matches(entry->function->name, wanted)))
        return NULL;
    if (prog && fm_learn_refit(generator->catalog, prog))
        return g_steal_pointer(&prog);
    FM_EACH(const FmEntrySpec, spec, generator->specs) {
        g_autofree char *problem = NULL;
        FmProg *again = spec->entry == entry
                            ? fm_learn_prog(generator->catalog, fm_build_project(generator->build),
                                            spec, &problem)
                            : NULL;
        if (again) {
            fm_text_set(&again->name, harness->name);
            return again;
        }
    }
    return NULL;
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
    for (guint i = stored->len; i-- > 0;) {
        FmHarness *harness = stored->pdata[i];
        g_autoptr(FmProg) prog =
            harness->origin == FM_ORIGIN_GENERATED ? current_prog(generator, harness) : NULL;
        /* A call is found by its line, so the text must be what this version prints. */
        g_autoptr(FmHarness) printed =
            prog && !harness->retired ? fm_print_harness(prog, NULL) : NULL;
        if (printed)
            fm_record_assign(&fm_harness_type, harness, printed);
        else if (!prog && harness->origin == FM_ORIGIN_GENERATED)
            g_ptr_array_remove_index(stored, i);
    }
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
    FM_EACH(const FmEntrySpec, spec, generator->specs)
        g_string_append_printf(now, "%s\n", spec->entry->function->signature);
    fm_store_set_note(generator->store, NOTE_FUNCTIONS, now->str);
    return before ? before : g_strdup("");
}

/* Whether a spec is worth holding up a run that has harnesses already. */
static bool is_urgent(const FmTrialRound *round, const FmEntrySpec *spec, const char *signatures,
                      const FmReached *changed)
{
    FmCatalog *catalog = round->generator->catalog;
    g_autofree char *line = g_strdup_printf("\n%s\n", spec->entry->function->signature);
    if (fm_entries_promise(catalog, spec, round->known) == 0)
        return false;
    return !strstr(signatures, line) ||
           (changed && fm_entries_promise(catalog, spec, changed) < spec->promise);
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

/* Puts in `harnesses` each that gets new blocks: where it has none yet, or with `all` for new
 * functions. */
static void widen_fuzzed(FmGenerator *generator, GPtrArray *harnesses, bool all,
                         FmDeadline deadline)
{
    g_autoptr(GPtrArray) fuzzed = fm_generator_entrants(generator);
    FM_EACH(FmEntrant, entrant, fuzzed) {
        if ((entrant->prog->has_blocks && !all) || fm_prog_count_points(entrant->prog) == 0 ||
            fm_deadline_passed(deadline))
            continue;
        g_ptr_array_extend_and_steal(
            entrant->corpus, fm_generator_corpus(generator, entrant->prog->name, WIDENING_INPUTS));
        g_autoptr(FmHarness) harness = fm_widen(generator, entrant, deadline);
        if (!harness || !fm_generator_keep(generator, harness, entrant->corpus, NULL, NULL))
            continue;
        guint at = 0;
        while (at < harnesses->len &&
               !g_str_equal(((const FmHarness *)harnesses->pdata[at])->name, harness->name))
            at++;
        if (at < harnesses->len)
            fm_record_assign(&fm_harness_type, harnesses->pdata[at], harness);
        else
            g_ptr_array_add(harnesses, g_steal_pointer(&harness));
    }
}

GPtrArray *fm_generator_choose(FmGenerator *generator, FmDeadline deadline, GError **error)
{
    FM_LOCK(&generator->planning);
    g_autoptr(GPtrArray) harnesses = restore(generator, deadline, error);
    if (!harnesses)
        return NULL;
    if (harnesses->len == 0)
        fm_round_capture(generator, false, deadline);
    else if (!generator->is_api_unchanged)
        widen_fuzzed(generator, harnesses, true, fm_deadline_share(deadline, 0.5));
    g_autoptr(GPtrArray) fuzzed = fm_generator_entrants(generator);
    g_autoptr(FmReached) known = fm_graph_empty_set(fm_catalog_graph(generator->catalog));
    FM_EACH(const FmEntrant, entrant, fuzzed)
        fm_round_add_reach(generator, entrant->prog, known);
    g_autoptr(FmReached) changed = unreached_changes(generator, known);
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    g_autofree char *signatures = swap_signatures(generator);
    int pinned = 0;
    FmTrialRound round = {generator, known, waiting, .deadline = deadline};
    FM_EACH(FmEntrySpec, spec, generator->specs) {
        g_autofree char *outcome = fm_generator_outcome(generator, spec->key);
        bool is_fuzzed = fm_round_has_entry(fuzzed, spec);
        bool has_lost_harness =
            outcome && !*outcome && !is_fuzzed &&
            fm_entries_promise(generator->catalog, spec, known) > spec->promise / 2;
        if (fm_round_is_pinned(generator, spec) && !is_fuzzed)
            g_ptr_array_insert(waiting, pinned++, spec);
        else if (harnesses->len == 0 || has_lost_harness ||
                 (!outcome && is_urgent(&round, spec, signatures, changed)))
            g_ptr_array_add(waiting, spec);
    }
    GPtrArray *winners = fm_round_run(&round, error);
    if (!winners)
        return NULL;
    g_ptr_array_extend_and_steal(harnesses, winners);
    fm_oracles_add(generator, harnesses, MAX(deadline, fm_deadline_in(SHORTEST_ORACLE_SECONDS)));
    return g_steal_pointer(&harnesses);
}

GPtrArray *fm_generator_examples(FmGenerator *generator, bool is_last_resort, FmDeadline deadline)
{
    FM_LOCK(&generator->planning);
    return fm_examples_choose(generator->build, generator->catalog, is_last_resort, deadline);
}

GPtrArray *fm_generator_extend(FmGenerator *generator, const FmCoverage *coverage,
                               FmDeadline deadline, GError **error)
{
    FM_LOCK(&generator->planning);
    g_autoptr(GPtrArray) widened = fm_harness_list_new();
    widen_fuzzed(generator, widened, false, deadline);
    fm_round_capture(generator, true, deadline);
    g_autoptr(FmReached) known = fm_graph_covered(fm_catalog_graph(generator->catalog), coverage);
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    g_autoptr(GPtrArray) fuzzed = fm_generator_entrants(generator);
    FM_EACH(FmEntrySpec, spec, generator->specs) {
        g_autofree char *outcome = fm_generator_outcome(generator, spec->key);
        if (!outcome && fuzzed->len < MOST_HARNESSES &&
            fm_entries_promise(generator->catalog, spec, known) > 0)
            g_ptr_array_add(waiting, spec);
    }
    FmTrialRound round = {generator, known, waiting, .deadline = deadline, .is_extension = true};
    GPtrArray *winners = fm_round_run(&round, error);
    if (winners)
        g_ptr_array_extend_and_steal(winners, g_steal_pointer(&widened));
    return winners;
}
