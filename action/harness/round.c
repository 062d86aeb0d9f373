#include "harness/round.h"

#include <string.h>

#include "base/lock.h"
#include "base/log.h"
#include "harness/capture.h"
#include "harness/planner.h"
#include "harness/write.h"
#include "triage/triage.h"

enum {
    LARGEST_BATCH = 10,
    SMALLEST_BATCH = 3,
    FEW_CANDIDATES = 6,
    SMALLEST_PROMISE_RATIO = 40,
    TWINS = 3,
    INCUMBENT_INPUTS = 1500,
    MOST_REPAIR_ROUNDS = 3,
    MOST_MENDED = 2
};

static const double SECONDS_PER_CANDIDATE = 1.2, CAPTURE_SHARE = 0.25, LONGEST_CAPTURE = 4,
                    SHORTEST_LATE_CAPTURE = 3, CHANGE_FACTOR = 4;

bool fm_trial_round_is_pinned(const FmGenerator *generator, const FmLead *lead)
{
    return fm_function_matches(lead->entry->function->name, generator->options->pinned);
}

GPtrArray *fm_trial_round_incumbents(FmGenerator *generator)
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

bool fm_trial_round_has_entry(const GPtrArray *candidates, const FmLead *lead)
{
    FM_EACH(const FmCandidate, candidate, candidates) {
        if (g_str_equal(candidate->plan->entry, lead->entry->function->signature))
            return true;
    }
    return false;
}

static double promise_of(const FmTrialRound *round, const FmLead *lead, const FmReached *known,
                         const FmReached *changed)
{
    FmCatalog *catalog = round->generator->catalog;
    double promise = fm_lead_promise(catalog, lead, known);
    bool reaches_change = changed && fm_lead_promise(catalog, lead, changed) < lead->promise;
    return reaches_change ? promise * CHANGE_FACTOR : promise;
}

/* Takes from the waiting leads the one that promises most beside `known`, which may be NULL. */
static FmLead *take_best(FmTrialRound *round, const FmReached *known, const FmReached *changed)
{
    enum {
        MOST_COMPARED = 150
    };
    guint best = 0;
    double most = 0;
    for (guint i = 0; i < MIN(round->waiting->len, MOST_COMPARED); i++) {
        const FmLead *lead = round->waiting->pdata[i];
        double promise = fm_trial_round_is_pinned(round->generator, lead)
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
    candidate->is_pinned =
        fm_trial_round_is_pinned(generator, lead) && !fm_trial_round_has_entry(candidates, lead);
    return candidate;
}

/* Mostly leads that reach different code, but also twins of the best, which may work better. */
static GPtrArray *draw_candidates(FmTrialRound *round, const GPtrArray *fuzzed)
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
        if (lead->promise * SMALLEST_PROMISE_RATIO < greatest &&
            !fm_trial_round_is_pinned(generator, lead) && candidates->len >= FEW_CANDIDATES) {
            g_ptr_array_add(round->waiting, lead);
            break;
        }
        FmCandidate *candidate = plan_lead(generator, candidates, lead);
        if (!candidate)
            continue;
        candidate->is_pinned &= !fm_trial_round_has_entry(fuzzed, lead);
        greatest = MAX(greatest, lead->promise);
        g_ptr_array_add(candidates, candidate);
        fm_lead_add_reach(generator->catalog, lead, known);
    }
    return candidates;
}

/* Judges a candidate that crashes on most inputs. Returns whether it is repaired for a new trial.
 */
static bool mend(const FmTrialRound *round, FmCandidate *candidate)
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
              : (FmBlame){FM_FAULT_UNCLEAR, "A replay did not show why."};
    fm_log_debug("%s crashes on most inputs: %s", harness->name,
                 blame.fault ? blame.reason : "a bug");
    if (fm_deadline_passed(round->deadline) && !round->is_extension) {
        candidate->is_tried = false;
        return false;
    }
    if (experiment.is_cut_short && !blame.fault)
        blame = (FmBlame){FM_FAULT_UNCLEAR, "Time ran out before its part in that was tested."};
    /* Only the base can tell whether a change made a sound harness crash. */
    const FmGenerateOptions *options = generator->options;
    if (crash && options->on_crash &&
        (blame.fault ? options->changed->len > 0 : blame.repair != FM_REPAIR_NONE))
        options->on_crash(harness, first->pdata[0], options->data);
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

static bool keep_winner(FmTrialRound *round, FmCandidate *candidate, GError **error)
{
    g_autoptr(FmHarness) harness =
        fm_batch_compile_alone(round->generator->build, candidate, round->deadline);
    candidate->has_won = harness != NULL;
    if (!harness)
        return true;
    if (!fm_generator_keep(round->generator, harness, candidate->corpus,
                           round->generator->options->drops_crashes ? NULL : candidate->crashes,
                           error))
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
static bool hold_trial(FmTrialRound *round, GPtrArray *entrants, GPtrArray *again, GError **error)
{
    FmGenerator *generator = round->generator;
    g_autoptr(GPtrArray) fuzzed = fm_trial_round_incumbents(generator);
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

static bool try_batch(FmTrialRound *round, GError **error)
{
    g_autoptr(GPtrArray) fuzzed = fm_trial_round_incumbents(round->generator);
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

static bool has_pinned_waiting(const FmTrialRound *round)
{
    g_autoptr(GPtrArray) fuzzed = fm_trial_round_incumbents(round->generator);
    FM_EACH(const FmLead, lead, round->waiting) {
        if (fm_trial_round_is_pinned(round->generator, lead) &&
            !fm_trial_round_has_entry(fuzzed, lead))
            return true;
    }
    return false;
}

GPtrArray *fm_trial_round_run(FmTrialRound *round, GError **error)
{
    FmGenerator *generator = round->generator;
    g_autoptr(GPtrArray) winners = round->winners = fm_harness_list_new();
    if (round->waiting->len == 0)
        return g_steal_pointer(&winners);
    FmDeadline capture_end = MIN(fm_deadline_share(round->deadline, CAPTURE_SHARE),
                                 round->is_extension ? FM_NEVER : fm_deadline_in(LONGEST_CAPTURE));
    if (!round->is_extension || fm_deadline_left(capture_end) >= SHORTEST_LATE_CAPTURE)
        fm_capture_add_seeds(generator->seeds, generator->build, generator->store, generator->api,
                             generator->options->jobs, capture_end);
    fm_log_debug("trials: %u seeds, %u ways in wait", generator->seeds->len, round->waiting->len);
    for (bool goes_on = true;
         goes_on && round->waiting->len > 0 && !fm_deadline_passed(round->deadline);) {
        if (!try_batch(round, error))
            return NULL;
        g_autoptr(GPtrArray) fuzzed = fm_trial_round_incumbents(generator);
        goes_on = fuzzed->len == 0 || has_pinned_waiting(round);
    }
    return g_steal_pointer(&winners);
}
