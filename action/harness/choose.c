/* Which leads get a trial, and which harnesses of earlier runs still serve. */
#include <string.h>

#include "base/lock.h"
#include "base/log.h"
#include "base/parallel.h"
#include "harness/capture.h"
#include "harness/generator.h"
#include "harness/planner.h"
#include "harness/words.h"
#include "harness/write.h"
#include "triage/triage.h"

#define NOTE_FUNCTIONS "harness/functions"

enum {
    LARGEST_BATCH = 10,
    SMALLEST_BATCH = 3,
    FEW_CANDIDATES = 6,
    SMALLEST_PROMISE_RATIO = 40,
    TWINS = 3,
    INCUMBENT_INPUTS = 1500,
    MOST_REPAIR_ROUNDS = 3,
    MOST_MENDED = 2,
    MOST_HARNESSES = 24
};

static const double SECONDS_PER_CANDIDATE = 0.8, CAPTURE_SHARE = 0.25, LONGEST_CAPTURE = 4,
                    CHANGE_FACTOR = 4;

typedef struct {
    FmGenerator *generator;
    FmReached *known;   /* what harnesses reach already */
    GPtrArray *waiting; /* FmLead */
    GPtrArray *winners; /* FmHarness */
    FmDeadline deadline;
} Round;

static bool is_pinned(const FmGenerator *generator, const FmLead *lead)
{
    return fm_function_matches(lead->entry->function->name, generator->options->pinned);
}

/* The plans of the generated harnesses that are fuzzed, as FmCandidate. */
static GPtrArray *incumbents(FmGenerator *generator)
{
    FM_LOCK(&generator->lock);
    GPtrArray *candidates = fm_candidate_list_new();
    FM_EACH(const FmHarness, harness, generator->harnesses) {
        FmCallPlan *plan = harness->retired ? NULL : fm_call_plan_of(harness);
        if (plan)
            g_ptr_array_add(candidates, fm_candidate_new(plan, NULL));
    }
    return candidates;
}

static bool has_entry(const GPtrArray *candidates, const FmLead *lead)
{
    FM_EACH(const FmCandidate, candidate, candidates) {
        if (g_str_equal(candidate->plan->entry, lead->entry->function->signature))
            return true;
    }
    return false;
}

static double promise_of(const Round *round, const FmLead *lead, const FmReached *known,
                         const FmReached *changed)
{
    FmCatalog *catalog = round->generator->catalog;
    double promise = fm_lead_promise(catalog, lead, known);
    bool reaches_change = changed && fm_lead_promise(catalog, lead, changed) < lead->promise;
    return reaches_change ? promise * CHANGE_FACTOR : promise;
}

/* Takes from the waiting leads the one that promises most beside `known`, which may be NULL. */
static FmLead *take_best(Round *round, const FmReached *known, const FmReached *changed)
{
    enum {
        MOST_COMPARED = 150
    };
    guint best = 0;
    double most = 0;
    for (guint i = 0; i < MIN(round->waiting->len, MOST_COMPARED); i++) {
        const FmLead *lead = round->waiting->pdata[i];
        double promise = is_pinned(round->generator, lead)
                             ? G_MAXDOUBLE
                             : promise_of(round, lead, known, changed);
        if (promise > most) {
            best = i;
            most = promise;
        }
    }
    return round->waiting->len > 0 ? g_ptr_array_steal_index(round->waiting, best) : NULL;
}

/* Overloads share a name. Returns false where a harness of the state stands for this lead. */
static bool name_apart(FmGenerator *generator, const GPtrArray *candidates, FmCallPlan *plan)
{
    g_autofree char *stem = g_strdup(plan->name);
    for (int number = 2;; number++) {
        g_autoptr(FmHarness) stored = fm_generator_harness(generator, plan->name);
        g_autoptr(FmCallPlan) other = stored ? fm_call_plan_of(stored) : NULL;
        if (other && g_str_equal(other->entry, plan->entry))
            return false;
        bool is_taken = stored != NULL;
        FM_EACH(const FmCandidate, candidate, candidates)
            is_taken |= g_str_equal(candidate->plan->name, plan->name);
        if (!is_taken)
            return true;
        g_free(plan->name);
        plan->name = g_strdup_printf("%s-%d", stem, number);
    }
}

static FmCandidate *plan_lead(FmGenerator *generator, const GPtrArray *candidates,
                              const FmLead *lead)
{
    g_autofree char *problem = NULL;
    g_autoptr(FmCallPlan) plan =
        fm_planner_plan(generator->catalog, fm_build_project(generator->build), lead, &problem);
    if (!plan || !name_apart(generator, candidates, plan)) {
        fm_generator_set_outcome(generator, lead->key, plan ? "" : problem);
        return NULL;
    }
    FmCandidate *candidate = fm_candidate_new(g_steal_pointer(&plan), lead->key);
    candidate->all_includes = fm_planner_all_includes(
        generator->catalog, fm_build_project(generator->build), candidate->plan);
    candidate->parses = lead->parses;
    candidate->preference = lead->weight / (double)FM_LEAD_HEAVIEST / 2;
    candidate->is_pinned = is_pinned(generator, lead) && !has_entry(candidates, lead);
    return candidate;
}

/* Mostly leads that reach different code, but also twins of the best, which may work better. */
static GPtrArray *draw_candidates(Round *round, const GPtrArray *fuzzed)
{
    FmGenerator *generator = round->generator;
    FmGraph *graph = fm_catalog_graph(generator->catalog);
    double fit =
        fm_deadline_left(round->deadline) * generator->options->jobs / SECONDS_PER_CANDIDATE;
    guint size = (guint)CLAMP(fit, SMALLEST_BATCH, LARGEST_BATCH);
    g_autoptr(FmReached) known = fm_graph_empty_set(graph);
    memcpy(known->data, round->known->data, known->len);
    const GPtrArray *lines = generator->options->changed;
    g_autoptr(FmReached) changed = lines && lines->len > 0 ? fm_graph_changed(graph, lines) : NULL;
    GPtrArray *candidates = fm_candidate_list_new();
    double greatest = 0;
    while (candidates->len < size && round->waiting->len > 0 &&
           !fm_deadline_passed(round->deadline)) {
        bool is_twin = candidates->len % TWINS == 1;
        FmLead *lead = take_best(round, is_twin ? round->known : known, changed);
        /* Far smaller ones can wait for a later batch. */
        if (lead->promise * SMALLEST_PROMISE_RATIO < greatest && !is_pinned(generator, lead) &&
            candidates->len >= FEW_CANDIDATES) {
            g_ptr_array_add(round->waiting, lead);
            break;
        }
        FmCandidate *candidate = plan_lead(generator, candidates, lead);
        if (!candidate)
            continue;
        candidate->is_pinned &= !has_entry(fuzzed, lead);
        greatest = MAX(greatest, lead->promise);
        g_ptr_array_add(candidates, candidate);
        fm_lead_add_reach(generator->catalog, lead, known);
    }
    return candidates;
}

/* Judges a candidate that crashes on most inputs. Returns whether it is repaired for a new trial.
 */
static bool mend(const Round *round, FmCandidate *candidate)
{
    FmGenerator *generator = round->generator;
    g_autoptr(FmHarness) harness = fm_write_harness(candidate->plan);
    g_autoptr(FmTarget) target =
        fm_build_target(generator->build, harness, FM_VARIANT_REPLAY, round->deadline, NULL);
    g_autoptr(GPtrArray) first = fm_inputs_new();
    g_ptr_array_add(first, g_bytes_ref(candidate->crashes->pdata[0]));
    g_autoptr(GPtrArray) results =
        target ? fm_triage_examine(target, first, 1, round->deadline, NULL) : NULL;
    const FmCrash *crash = results ? ((const FmExamined *)results->pdata[0])->crash : NULL;
    FmExperiment experiment = {generator->build, harness, crash, first->pdata[0], round->deadline};
    FmBlame blame =
        crash ? fm_blame_judge(generator->catalog, candidate->plan, &experiment, generator->seeds)
              : (FmBlame){FM_FAULT_UNCLEAR, "It does not do so alone."};
    fm_log_debug("%s crashes on most inputs: %s", harness->name,
                 blame.fault ? blame.reason : "a bug");
    if (fm_deadline_passed(round->deadline)) {
        candidate->is_tried = false;
        return false;
    }
    g_autoptr(FmCallPlan) repaired = fm_call_plan_copy(candidate->plan);
    if (blame.repair && fm_repair_apply(repaired, blame.repair, blame.step)) {
        fm_call_plan_free(candidate->plan);
        candidate->plan = g_steal_pointer(&repaired);
        return true;
    }
    candidate->has_won = blame.fault == FM_FAULT_THEIRS || candidate->is_pinned;
    if (!candidate->has_won)
        candidate->problem =
            g_strconcat("Its harness crashes on most inputs. ", blame.reason, NULL);
    return false;
}

static bool keep_winner(Round *round, FmCandidate *candidate, GError **error)
{
    g_autoptr(FmHarness) harness =
        fm_batch_compile_alone(round->generator->build, candidate, round->deadline);
    candidate->has_won = harness != NULL;
    if (!harness)
        return true;
    if (!fm_generator_keep(round->generator, harness, candidate->corpus, candidate->crashes, error))
        return false;
    FM_EACH(const char, function, harness->entry_points)
        fm_graph_add(fm_catalog_graph(round->generator->catalog), function, round->known);
    g_ptr_array_add(round->winners, g_steal_pointer(&harness));
    return true;
}

static int by_edges(const void *left, const void *right)
{
    return (*(FmCandidate *const *)right)->edges - (*(FmCandidate *const *)left)->edges;
}

/* Tries `entrants` against the harnesses so far, and moves to `again` those that get another go. */
static bool hold_trial(Round *round, GPtrArray *entrants, GPtrArray *again, GError **error)
{
    FmGenerator *generator = round->generator;
    g_autoptr(GPtrArray) fuzzed = incumbents(generator);
    g_autoptr(GPtrArray) batch = g_ptr_array_new();
    g_ptr_array_extend(batch, entrants, NULL, NULL);
    FM_EACH(FmCandidate, incumbent, fuzzed) {
        g_ptr_array_extend_and_steal(
            incumbent->corpus,
            fm_generator_corpus(generator, incumbent->plan->name, INCUMBENT_INPUTS));
        g_ptr_array_add(batch, incumbent);
    }
    const FmTrialsOptions options = {generator->build, generator->seeds,
                                     generator->options->dictionary, generator->options->jobs};
    fm_trials_hold(&options, batch, round->deadline);

    g_ptr_array_sort(entrants, by_edges);
    int mended = 0;
    FM_EACH(FmCandidate, candidate, entrants) {
        bool is_broken = candidate->is_tried && !candidate->problem && candidate->edges == 0 &&
                         candidate->crashes->len > 0;
        bool waits = candidate->problem && !candidate->is_tried;
        /* Mending is slow, and what is broken can wait where something else works. */
        bool can_wait =
            fuzzed->len + round->winners->len > 0 && !candidate->is_pinned && mended >= MOST_MENDED;
        if (is_broken && can_wait)
            continue;
        mended += is_broken;
        if ((is_broken && mend(round, candidate)) || waits) {
            FmCandidate *next =
                fm_candidate_new(fm_call_plan_copy(candidate->plan), candidate->key);
            next->preference = candidate->preference;
            next->is_pinned = candidate->is_pinned;
            next->parses = candidate->parses;
            next->all_includes = g_steal_pointer(&candidate->all_includes);
            g_ptr_array_add(again, next);
        } else if (candidate->has_won && !keep_winner(round, candidate, error)) {
            return false;
        } else if (candidate->is_tried) {
            fm_generator_set_outcome(generator, candidate->key,
                                     candidate->has_won ? ""
                                     : candidate->problem
                                         ? candidate->problem
                                         : "Its harness ends or hangs on most inputs.");
        }
    }
    return true;
}

static bool try_batch(Round *round, GError **error)
{
    g_autoptr(GPtrArray) fuzzed = incumbents(round->generator);
    g_autoptr(GPtrArray) entrants = draw_candidates(round, fuzzed);
    for (int i = 0;
         i <= MOST_REPAIR_ROUNDS && entrants->len > 0 && !fm_deadline_passed(round->deadline);
         i++) {
        g_autoptr(GPtrArray) again = fm_candidate_list_new();
        if (!hold_trial(round, entrants, again, error))
            return false;
        g_ptr_array_unref(entrants);
        entrants = g_steal_pointer(&again);
    }
    fm_generator_save_outcomes(round->generator);
    return true;
}

static bool has_pinned_waiting(const Round *round)
{
    g_autoptr(GPtrArray) fuzzed = incumbents(round->generator);
    FM_EACH(const FmLead, lead, round->waiting) {
        if (is_pinned(round->generator, lead) && !has_entry(fuzzed, lead))
            return true;
    }
    return false;
}

/* One batch, and more only while there is nothing to fuzz. */
static GPtrArray *run_round(Round *round, GError **error)
{
    FmGenerator *generator = round->generator;
    g_autoptr(GPtrArray) winners = round->winners = fm_harness_list_new();
    if (round->waiting->len == 0)
        return g_steal_pointer(&winners);
    FmDeadline capture_end =
        MIN(fm_deadline_share(round->deadline, CAPTURE_SHARE), fm_deadline_in(LONGEST_CAPTURE));
    fm_capture_add_seeds(generator->seeds, generator->build, generator->store, generator->api,
                         generator->options->jobs, capture_end);
    fm_log_debug("trials: %u seeds, %u ways in wait", generator->seeds->len, round->waiting->len);
    for (bool goes_on = true;
         goes_on && round->waiting->len > 0 && !fm_deadline_passed(round->deadline);) {
        if (!try_batch(round, error))
            return NULL;
        g_autoptr(GPtrArray) fuzzed = incumbents(generator);
        goes_on = fuzzed->len == 0 || has_pinned_waiting(round);
    }
    return g_steal_pointer(&winners);
}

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
static bool is_urgent(const Round *round, const FmLead *lead, const char *signatures,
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
    g_autoptr(GPtrArray) fuzzed = incumbents(generator);
    g_autofree char *signatures = swap_signatures(generator);
    Round round = {generator, known, waiting, .deadline = deadline};
    FM_EACH(FmLead, lead, generator->leads) {
        g_autofree char *outcome = fm_generator_outcome(generator, lead->key);
        bool is_fuzzed = has_entry(fuzzed, lead);
        bool has_lost_harness = outcome && !*outcome && !is_fuzzed;
        if (is_pinned(generator, lead) && !is_fuzzed)
            g_ptr_array_insert(waiting, 0, lead);
        else if (harnesses->len == 0 || has_lost_harness ||
                 (!outcome && is_urgent(&round, lead, signatures, changed)))
            g_ptr_array_add(waiting, lead);
    }
    GPtrArray *winners = run_round(&round, error);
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
    g_autoptr(GPtrArray) fuzzed = incumbents(generator);
    FM_EACH(FmLead, lead, generator->leads) {
        g_autofree char *outcome = fm_generator_outcome(generator, lead->key);
        if (!outcome && fuzzed->len < MOST_HARNESSES &&
            fm_lead_promise(generator->catalog, lead, known) > 0)
            g_ptr_array_add(waiting, lead);
    }
    Round round = {generator, known, waiting, .deadline = deadline};
    return run_round(&round, error);
}
