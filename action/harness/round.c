#include "harness/round.h"

#include <math.h>
#include <string.h>

#include "base/log.h"
#include "harness/capture.h"
#include "harness/misuse/misuse.h"
#include "harness/widen.h"
#include "learn/learn.h"
#include "prog/print.h"
#include "triage/triage.h"

enum {
    LARGEST_BATCH = 10,
    SMALLEST_BATCH = 3,
    FEW_CANDIDATES = 6,
    SMALLEST_PROMISE_RATIO = 40,
    TWINS = 3,
    POPULAR_TURN = 5,
    MOST_SIBLINGS = 2, /* of one entry point in a batch */
    MOST_FIRST_BATCHES = 3,
    INCUMBENT_INPUTS = 1500,
    MOST_REPAIR_ROUNDS = 3,
    MOST_MENDED = 2
};

static const double SECONDS_PER_CANDIDATE = 1.2, CAPTURE_SHARE = 0.25, LONGEST_CAPTURE = 4,
                    SHORTEST_LATE_CAPTURE = 3, CHANGE_FACTOR = 4, TRIAL_SHARE = 0.7,
                    MUCH_SHARE = 0.12, LIKELY_WEIGHT = 0.33, SAME_CHANNEL = 0.3;

bool fm_round_is_pinned(const FmGenerator *generator, const FmEntrySpec *spec)
{
    return fm_catalog_matches(spec->entry->function->name, generator->options->pinned);
}

void fm_round_add_reach(const FmGenerator *generator, const FmProg *prog, FmReached *set)
{
    g_autoptr(GPtrArray) ops = fm_prog_flatten(prog->ops);
    FM_EACH(const FmOp, op, ops)
        if (op->function && op->phase > FM_PHASE_SET_UP)
            fm_graph_add(fm_catalog_graph(generator->catalog), op->function, set);
}

bool fm_round_has_entry(const GPtrArray *candidates, const FmEntrySpec *spec)
{
    FM_EACH(const FmEntrant, candidate, candidates) {
        if (g_str_equal(candidate->prog->entry, spec->entry->function->signature))
            return true;
    }
    return false;
}

static double promise_of(const FmTrialRound *round, const FmEntrySpec *spec, const FmReached *known,
                         const FmReached *changed)
{
    FmCatalog *catalog = round->generator->catalog;
    double promise = fm_entries_promise(catalog, spec, known);
    bool reaches_change = changed && fm_entries_promise(catalog, spec, changed) < spec->promise;
    return reaches_change ? promise * CHANGE_FACTOR : promise;
}

static bool has_channel(const GPtrArray *drawn, const FmEntrySpec *spec)
{
    FM_EACH(const FmEntrySpec, other, drawn)
        if (other->entry->args[other->input].kind == spec->entry->args[spec->input].kind)
            return true;
    return false;
}

/*
 * Takes from the waiting specs the one that promises most beside those drawn. A twin may reach the
 * same code, best by another channel. What a doubtful spec might reach does not hold up a likely
 * one.
 */
static FmEntrySpec *take_best(FmTrialRound *round, const GPtrArray *drawn, bool is_twin,
                              const FmReached *changed)
{
    enum {
        MOST_COMPARED = 150
    };
    FmCatalog *catalog = round->generator->catalog;
    g_autoptr(FmReached) all = fm_graph_empty_set(fm_catalog_graph(catalog));
    g_autoptr(FmReached) likely = fm_graph_empty_set(fm_catalog_graph(catalog));
    memcpy(all->data, round->known->data, all->len);
    memcpy(likely->data, round->known->data, all->len);
    for (guint i = 0; i < drawn->len && !is_twin; i++) {
        const FmEntrySpec *spec = drawn->pdata[i];
        fm_entries_add_reach(catalog, spec, all);
        if (spec->weight >= LIKELY_WEIGHT)
            fm_entries_add_reach(catalog, spec, likely);
    }
    guint best = 0;
    double most = 0;
    for (guint i = 0; i < MIN(round->waiting->len, MOST_COMPARED); i++) {
        const FmEntrySpec *spec = round->waiting->pdata[i];
        double promise =
            promise_of(round, spec, spec->weight >= LIKELY_WEIGHT ? likely : all, changed) *
                (is_twin && drawn->len > 1 && has_channel(drawn, spec) ? SAME_CHANNEL : 1) +
            (fm_round_is_pinned(round->generator, spec) ? 1e9 : 0);
        if (promise > most) {
            best = i;
            most = promise;
        }
    }
    return round->waiting->len > 0 ? g_ptr_array_steal_index(round->waiting, best) : NULL;
}

/*
 * The call graph misses calls through pointers, so some turns go to the entry point that the
 * project's callers feed most, however little it seems to reach. NULL where none is left.
 */
static FmEntrySpec *take_popular(FmTrialRound *round, const GPtrArray *candidates,
                                 const GPtrArray *fuzzed)
{
    guint best = 0;
    double most = 0;
    for (guint i = 0; i < round->waiting->len; i++) {
        const FmEntrySpec *spec = round->waiting->pdata[i];
        const FmCallSite *site = fm_catalog_site(spec->sighting);
        if (!site || spec->input >= (int)site->passed->len ||
            fm_round_has_entry(candidates, spec) || fm_round_has_entry(fuzzed, spec))
            continue;
        g_autoptr(GArray) followers =
            fm_entries_followers(round->generator->catalog, spec->sighting);
        bool varies =
            ((const FmPassed *)site->passed->pdata[spec->input])->kind != FM_PASSED_CONSTANT;
        double score = spec->weight * sqrt(spec->entry->sightings->len) * (varies ? 3 : 1) *
                       (followers->len ? 2 : 1) / (1 + spec->entry->function->parameters->len);
        if (score > most) {
            best = i;
            most = score;
        }
    }
    return most > 0 ? g_ptr_array_steal_index(round->waiting, best) : NULL;
}

/* Overloads share a name. Returns false where a harness of the state stands for this spec. */
static bool name_apart(FmGenerator *generator, const GPtrArray *candidates, FmProg *prog)
{
    g_autofree char *stem = g_strdup(prog->name);
    for (int number = 2;; number++) {
        g_autoptr(FmHarness) stored = fm_generator_harness(generator, prog->name);
        g_autoptr(FmProg) other = stored ? fm_prog_of(stored) : NULL;
        if (other && g_strcmp0(other->key, prog->key) == 0)
            return false;
        bool is_taken = stored != NULL;
        FM_EACH(const FmEntrant, candidate, candidates)
            is_taken |= g_str_equal(candidate->prog->name, prog->name);
        if (!is_taken)
            return true;
        g_free(prog->name);
        prog->name = g_strdup_printf("%s-%d", stem, number);
    }
}

static bool is_repeat(const GPtrArray *candidates, const FmProg *prog)
{
    g_autofree char *calls = fm_print_calls(prog);
    g_autoptr(GRegex) places =
        g_regex_new("^ */\\* as in .*\\n", G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autofree char *own = g_regex_replace_literal(places, calls, -1, 0, "", 0, NULL);
    FM_EACH(const FmEntrant, candidate, candidates) {
        g_autofree char *text = g_str_equal(candidate->prog->entry, prog->entry)
                                    ? fm_print_calls(candidate->prog)
                                    : NULL;
        g_autofree char *other =
            text ? g_regex_replace_literal(places, text, -1, 0, "", 0, NULL) : NULL;
        if (g_strcmp0(own, other) == 0)
            return true;
    }
    return false;
}

static FmEntrant *learn_candidate(FmGenerator *generator, const GPtrArray *candidates,
                                  const FmEntrySpec *spec)
{
    g_autofree char *problem = NULL;
    const FmProject *project = fm_build_project(generator->build);
    if (generator->options->has_programs && !fm_round_is_pinned(generator, spec) &&
        generator->options->entry_points->len == 0 &&
        fm_misuse_is_inside_program(project, generator->catalog, spec->entry)) {
        fm_generator_set_outcome(generator, spec->key,
                                 "It is part of a program, which is fuzzed as a whole.");
        return NULL;
    }
    g_autoptr(FmProg) prog = fm_learn_prog(generator->catalog, project, spec, &problem);
    if (!prog || is_repeat(candidates, prog) || !name_apart(generator, candidates, prog)) {
        fm_generator_set_outcome(generator, spec->key, prog ? "" : problem);
        if (!prog)
            fm_log_debug("%s: %s", spec->key, problem);
        return NULL;
    }
    FmEntrant *candidate = fm_batch_entrant(g_steal_pointer(&prog), true);
    FmArgKind channel = spec->entry->args[spec->input].kind;
    candidate->parses = spec->parses;
    candidate->exactness = !spec->parses ? 0
                           : channel == FM_ARG_BYTES || channel == FM_ARG_OBJECT
                               ? 2
                               : channel == FM_ARG_TEXT;
    candidate->preference = spec->weight / 2;
    candidate->is_pinned = fm_round_is_pinned(generator, spec);
    return candidate;
}

/* Mostly specs that reach different code, but also twins of the best, which may work better. */
static GPtrArray *draw_candidates(FmTrialRound *round, const GPtrArray *fuzzed)
{
    FmGenerator *generator = round->generator;
    FmGraph *graph = fm_catalog_graph(generator->catalog);
    double fit =
        fm_deadline_left(round->deadline) * generator->options->jobs / SECONDS_PER_CANDIDATE;
    guint size = (guint)CLAMP(fit, SMALLEST_BATCH, LARGEST_BATCH);
    g_autoptr(GPtrArray) drawn = g_ptr_array_new();
    const GPtrArray *lines = generator->options->changed;
    g_autoptr(FmReached) changed = lines && lines->len > 0 ? fm_graph_changed(graph, lines) : NULL;
    GPtrArray *candidates = fm_batch_list_new();
    GPtrArray *put_off = g_ptr_array_new();
    double greatest = 0;
    while (candidates->len < size && round->waiting->len > 0 &&
           !fm_deadline_passed(round->deadline)) {
        bool is_twin = candidates->len % TWINS == 1;
        FmEntrySpec *popular = candidates->len % POPULAR_TURN == POPULAR_TURN - 2
                                   ? take_popular(round, candidates, fuzzed)
                                   : NULL;
        FmEntrySpec *spec = popular ?: take_best(round, drawn, is_twin, changed);
        /* Far smaller ones can wait for a later batch. */
        if (!popular && spec->promise * SMALLEST_PROMISE_RATIO < greatest &&
            !fm_round_is_pinned(generator, spec) && candidates->len >= FEW_CANDIDATES) {
            g_ptr_array_add(round->waiting, spec);
            break;
        }
        guint siblings = 0;
        FM_EACH(const FmEntrant, other, candidates)
            siblings += g_str_equal(other->prog->entry, spec->entry->function->signature);
        if (siblings >= MOST_SIBLINGS) {
            g_ptr_array_add(put_off, spec);
            continue;
        }
        FmEntrant *candidate = learn_candidate(generator, candidates, spec);
        if (!candidate)
            continue;
        candidate->is_pinned &= !fm_round_has_entry(fuzzed, spec);
        greatest = MAX(greatest, spec->promise);
        g_ptr_array_add(candidates, candidate);
        g_ptr_array_add(drawn, spec);
    }
    g_ptr_array_extend_and_steal(round->waiting, put_off);
    return candidates;
}

/* Judges a candidate that crashes on most inputs. Returns whether it is repaired for a new trial.
 */
static bool mend(const FmTrialRound *round, FmEntrant *candidate)
{
    FmGenerator *generator = round->generator;
    g_autoptr(FmHarness) harness = fm_print_harness(candidate->prog, NULL);
    g_autoptr(FmTarget) target =
        fm_build_target(generator->build, harness, FM_VARIANT_REPLAY, round->deadline, NULL);
    g_autoptr(GPtrArray) first = fm_inputs_new();
    g_ptr_array_add(first, g_bytes_ref(candidate->crashes->pdata[0]));
    g_autoptr(GPtrArray) results =
        target ? fm_triage_examine(target, first, 1, round->deadline, NULL) : NULL;
    const FmCrash *crash = results ? ((const FmExamined *)results->pdata[0])->crash : NULL;
    FmExperiment experiment = {generator->build, harness, crash, first->pdata[0], round->deadline};
    g_autoptr(FmEvidence) evidence = fm_evidence_new();
    FmMisuse misuse =
        crash ? fm_misuse_judge(generator->catalog, &experiment, generator->seeds, evidence)
              : (FmMisuse){FM_CALLS_GUESSED, "A replay did not show why."};
    fm_log_debug("%s crashes on most inputs: %s", harness->name,
                 misuse.calls ? misuse.reason : "a bug");
    if (fm_deadline_passed(round->deadline) && !round->is_extension) {
        candidate->is_tried = false;
        return false;
    }
    /* Only the base can tell whether a change made a sound harness crash. */
    const FmGenerateOptions *options = generator->options;
    if (crash && options->on_crash &&
        (misuse.calls ? options->changed->len > 0 : misuse.mend != FM_MEND_NONE))
        options->on_crash(harness, first->pdata[0], options->data);
    g_autoptr(FmProg) mended = fm_prog_copy(candidate->prog);
    if (misuse.mend && fm_mend_apply(mended, misuse.mend, misuse.op, misuse.reason)) {
        fm_prog_free(candidate->prog);
        candidate->prog = g_steal_pointer(&mended);
        return true;
    }
    g_autoptr(GPtrArray) fuzzed = fm_generator_entrants(generator);
    FM_EACH(const FmEntrant, other, fuzzed)
        candidate->is_pinned &= !g_str_equal(other->prog->entry, candidate->prog->entry);
    candidate->has_won = misuse.calls == FM_CALLS_SOUND || candidate->is_pinned;
    if (!candidate->has_won)
        candidate->problem =
            g_strconcat("Its harness crashes on most inputs. ", misuse.reason, NULL);
    return false;
}

static bool keep_winner(FmTrialRound *round, FmEntrant *candidate, GError **error)
{
    FmGenerator *generator = round->generator;
    /* The best of an entry point's progs gets its plain name. */
    char *number = strrchr(candidate->prog->name, '-');
    g_autofree char *stem = number && g_ascii_isdigit(number[1])
                                ? g_strndup(candidate->prog->name, number - candidate->prog->name)
                                : NULL;
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    if (stem)
        fm_text_set(&candidate->prog->name, stem);
    name_apart(generator, none, candidate->prog);
    g_autoptr(FmHarness) harness = fm_deadline_passed(round->deadline)
                                       ? NULL
                                       : fm_widen(generator, candidate, round->deadline);
    if (!harness || candidate->prog->blocks->len == 0) {
        g_clear_pointer(&harness, fm_harness_free);
        harness = fm_batch_compile_alone(generator->build, generator->catalog, candidate,
                                         round->deadline);
    }
    if (!harness && !candidate->problem)
        harness = fm_print_harness(candidate->prog, NULL);
    candidate->has_won = harness != NULL;
    if (!harness)
        return true;
    if (!fm_generator_keep(generator, harness, candidate->corpus,
                           generator->options->drops_crashes ? NULL : candidate->crashes, error))
        return false;
    fm_round_add_reach(generator, candidate->prog, round->known);
    g_ptr_array_add(round->winners, g_steal_pointer(&harness));
    return true;
}

static int by_edges(const void *left, const void *right)
{
    return (*(FmEntrant *const *)right)->edges - (*(FmEntrant *const *)left)->edges;
}

/* Tries `entrants` against the harnesses so far, and moves to `again` those that get another go. */
static bool hold_trial(FmTrialRound *round, GPtrArray *entrants, GPtrArray *again, GError **error)
{
    FmGenerator *generator = round->generator;
    g_autoptr(GPtrArray) fuzzed = fm_generator_entrants(generator);
    g_autoptr(GPtrArray) batch = g_ptr_array_new();
    g_ptr_array_extend(batch, entrants, NULL, NULL);
    FM_EACH(FmEntrant, incumbent, fuzzed) {
        g_ptr_array_extend_and_steal(
            incumbent->corpus,
            fm_generator_corpus(generator, incumbent->prog->name, INCUMBENT_INPUTS));
        g_ptr_array_set_size(incumbent->prog->blocks, 0);
        g_ptr_array_add(batch, incumbent);
    }
    const FmTrialsOptions options = {generator->build, generator->catalog, generator->seeds,
                                     generator->options->dictionary, generator->options->jobs};
    fm_trial_hold(&options, batch, fm_deadline_share(round->deadline, TRIAL_SHARE));

    g_ptr_array_sort(entrants, by_edges);
    int mended = 0;
    FM_EACH(FmEntrant, candidate, entrants) {
        bool is_broken = candidate->is_tried && !candidate->problem && candidate->edges == 0 &&
                         candidate->crashes->len > 0;
        bool waits = candidate->problem && !candidate->is_tried;
        /* Mending is slow, and what is broken can wait where something else works. */
        bool can_wait = fuzzed->len + round->winners->len > 0 && !candidate->is_pinned &&
                        (mended >= MOST_MENDED || !candidate->parses);
        if (is_broken && can_wait)
            continue;
        mended += is_broken;
        if ((is_broken && mend(round, candidate)) || waits) {
            FmEntrant *next = fm_batch_entrant(fm_prog_copy(candidate->prog), true);
            next->preference = candidate->preference;
            next->is_pinned = candidate->is_pinned;
            next->parses = candidate->parses;
            next->exactness = candidate->exactness;
            g_ptr_array_add(again, next);
        } else if (candidate->has_won && !keep_winner(round, candidate, error)) {
            return false;
        } else if (candidate->is_tried) {
            fm_generator_set_outcome(generator, candidate->prog->key,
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
    g_autoptr(GPtrArray) fuzzed = fm_generator_entrants(round->generator);
    g_autoptr(GPtrArray) entrants = draw_candidates(round, fuzzed);
    for (int i = 0;
         i <= MOST_REPAIR_ROUNDS && entrants->len > 0 && !fm_deadline_passed(round->deadline);
         i++) {
        g_autoptr(GPtrArray) again = fm_batch_list_new();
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
    g_autoptr(GPtrArray) fuzzed = fm_generator_entrants(round->generator);
    FM_EACH(const FmEntrySpec, spec, round->waiting) {
        if (fm_round_is_pinned(round->generator, spec) && !fm_round_has_entry(fuzzed, spec))
            return true;
    }
    return false;
}

/* Whether some entry point still promises a good part of what the best did. */
static bool has_much_left(const FmTrialRound *round)
{
    const FmEntrySpec *best = round->generator->specs->pdata[0];
    for (guint i = 0; i < MIN(round->waiting->len, LARGEST_BATCH * LARGEST_BATCH); i++)
        if (fm_entries_promise(round->generator->catalog, round->waiting->pdata[i], round->known) >
            best->promise * MUCH_SHARE)
            return true;
    return false;
}

void fm_round_capture(FmGenerator *generator, bool is_extension, FmDeadline deadline)
{
    FmDeadline end = MIN(fm_deadline_share(deadline, CAPTURE_SHARE),
                         is_extension ? FM_NEVER : fm_deadline_in(LONGEST_CAPTURE));
    if (!is_extension || fm_deadline_left(end) >= SHORTEST_LATE_CAPTURE)
        fm_generator_add_traces(generator,
                                fm_capture_run(generator->seeds, generator->build, generator->store,
                                               generator->api, generator->options->jobs, end));
}

GPtrArray *fm_round_run(FmTrialRound *round, GError **error)
{
    FmGenerator *generator = round->generator;
    g_autoptr(GPtrArray) winners = round->winners = fm_harness_list_new();
    if (round->waiting->len == 0)
        return g_steal_pointer(&winners);
    fm_log_debug("trials: %u seeds, %u entry points wait", generator->seeds->len,
                 round->waiting->len);
    bool goes_on = true;
    for (int batches = 1;
         goes_on && round->waiting->len > 0 && !fm_deadline_passed(round->deadline); batches++) {
        FmDeadline start = fm_deadline_in(0);
        if (!try_batch(round, error))
            return NULL;
        g_autoptr(GPtrArray) fuzzed = fm_generator_entrants(generator);
        goes_on = fuzzed->len == 0 || has_pinned_waiting(round) ||
                  (batches < MOST_FIRST_BATCHES &&
                   fm_deadline_left(round->deadline) > 2 * fm_seconds_since(start) &&
                   has_much_left(round));
    }
    return g_steal_pointer(&winners);
}
