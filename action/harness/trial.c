#include "harness/trial.h"

#include "base/log.h"
#include "base/parallel.h"
#include "fuzz/burst.h"
#include "fuzz/merger.h"
#include "prog/trailer.h"

enum {
    MOST_SEEDS = 600,
    LARGEST_SEED = 64 * 1024,
    BURST_EXECUTIONS = 2500,
    LONG_BURST_EXECUTIONS = 60000,
    FEW_FINDS = 3,
    OPTION_CARRIERS = 6,
    RANDOM_OPTIONS = 8,
    FEWEST_EDGES = 2,     /* that depend on the input */
    FEWEST_NEW_EDGES = 6, /* beside the winners so far */
    SMALLEST_GAIN_PERCENT = 3,
    OWN_PERCENT = 25,
    TWIN_GAIN_PERCENT = 15,
    ENOUGH_INPUTS = 20,
    MOST_WINNERS = 6,
    INPUT_MS = 200,
    ALLOCATION_MB = 256,
};

/* Each share is of the time that is left when its phase starts. */
static const double SHORTEST_TURN_SECONDS = 0.3, LONGEST_TURN_SECONDS = 1.2, EXPLORE_SHARE = 0.45,
                    MEASURE_SHARE = 0.55;

typedef struct {
    const FmTrialsOptions *options;
    const FmHarness *harness;
    GPtrArray *seeds;
    GPtrArray *pool;     /* what any candidate found, so that all are measured on the same inputs */
    double turn_seconds; /* for one candidate in one phase */
    FmDeadline deadline;
} Trial;

typedef struct {
    int edges;
    int first_edges; /* of the first input that ran */
    guint failed;
    guint clean;
} Tally;

static FmTarget *target_for(const Trial *trial, const FmEntrant *candidate, GError **error)
{
    FmTarget *target = fm_build_target(trial->options->build, trial->harness, FM_VARIANT_LIBFUZZER,
                                       trial->deadline, error);
    if (target)
        fm_batch_select(target, candidate);
    return target;
}

/* `useful` and `crashes` may be NULL. */
static Tally merge(FmMerger *merger, const GPtrArray *inputs, GPtrArray *useful, GPtrArray *crashes,
                   FmDeadline deadline)
{
    g_autoptr(GPtrArray) failures = fm_failure_list_new();
    FmAllowance allowance = {INPUT_MS, ALLOCATION_MB};
    g_autoptr(GArray) results = fm_merger_run(merger, inputs, allowance, failures, deadline, NULL);
    Tally tally = {0};
    for (guint i = 0; results && i < results->len; i++) {
        const FmMerged *result = &g_array_index(results, FmMerged, i);
        tally.edges += (int)MIN(result->new_edges, G_MAXUINT16);
        if (tally.clean == 0)
            tally.first_edges = tally.edges;
        tally.failed += result->verdict == FM_MERGE_FAILED;
        tally.clean += result->verdict > FM_MERGE_FAILED;
        if (useful && result->verdict == FM_MERGE_USEFUL)
            g_ptr_array_add(useful, g_bytes_ref(inputs->pdata[i]));
    }
    FM_EACH(const FmFailure, failure, failures) {
        if (crashes && g_str_has_prefix(failure->name, FM_FAILURE_CRASH))
            g_ptr_array_add(crashes, g_bytes_ref(failure->input));
    }
    return tally;
}

/* Samples have no options, so copies of some get them: each option alone, and a few at random. */
static void add_option_variants(GPtrArray *inputs, const GPtrArray *samples, const FmProg *prog)
{
    enum {
        VALUES = 8
    };
    guint count = prog ? (guint)prog->options : 0;
    g_autoptr(GRand) random = g_rand_new_with_seed(count);
    for (guint i = 0; count > 0 && i < MIN(samples->len, OPTION_CARRIERS); i++) {
        GBytes *sample = samples->pdata[i * samples->len / MIN(samples->len, OPTION_CARRIERS)];
        for (guint turn = 0; turn < count + RANDOM_OPTIONS; turn++) {
            FmTrailer trailer = {0};
            for (guint at = 0; at < count; at++) {
                if (at == turn)
                    trailer.options[at] = (guint8)(1 + i % VALUES + (at == FM_TRAILER_CUT) * 127);
                else if (turn >= count && g_rand_int_range(random, 0, 3) == 0)
                    trailer.options[at] = (guint8)g_rand_int_range(random, 0, FM_TRAILER_GUESS);
            }
            g_ptr_array_add(inputs, fm_trailer_write(sample, &trailer));
        }
    }
}

/* Each other way of making an object gets every sample. */
static void add_alternatives(GPtrArray *inputs, const GPtrArray *samples, const FmProg *prog)
{
    g_autoptr(GPtrArray) ops = prog ? fm_prog_flatten(prog->ops) : g_ptr_array_new();
    FM_EACH(const FmOp, op, ops) {
        FmTrailer trailer = {0};
        for (guint value = 1; op->kind == FM_OP_CHOOSE && value < op->body->len; value++) {
            trailer.options[op->option - 1] = (guint8)value;
            FM_EACH(GBytes, sample, samples)
                g_ptr_array_add(inputs, fm_trailer_write(sample, &trailer));
        }
    }
}

static void explore(void *item, void *data)
{
    FmEntrant *candidate = item;
    const Trial *trial = data;
    g_autoptr(GError) error = NULL;
    g_autoptr(FmTarget) target = target_for(trial, candidate, &error);
    const FmBurstOptions options = {trial->seeds, trial->options->dictionary, BURST_EXECUTIONS, 1};
    FmDeadline deadline = MIN(trial->deadline, fm_deadline_in(trial->turn_seconds));
    g_autoptr(FmBurst) burst = target ? fm_burst_run(target, &options, deadline, &error) : NULL;
    /* Finding the two or three bytes of a signature takes many executions, which are quick. */
    if (burst && burst->corpus->len <= FEW_FINDS && candidate->parses && !candidate->is_pinned &&
        burst->crashes->len == 0) {
        FmBurstOptions longer = options;
        longer.max_executions = LONG_BURST_EXECUTIONS;
        FmBurst *more = fm_burst_run(target, &longer, deadline, NULL);
        if (more)
            fm_inputs_add_all(candidate->corpus, more->corpus);
        g_clear_pointer(&more, fm_burst_free);
    }
    if (!burst) {
        fm_log_debug("trial of %s: %s",
                     candidate->prog ? candidate->prog->name : trial->harness->name,
                     error->message);
        return;
    }
    fm_inputs_add_all(candidate->corpus, burst->corpus);
    fm_inputs_add_all(candidate->crashes, burst->crashes);
}

/* Its own finds come first, since a slow candidate does not get through the pool. */
static void measure(void *item, void *data)
{
    FmEntrant *candidate = item;
    const Trial *trial = data;
    g_autoptr(FmTarget) target = target_for(trial, candidate, NULL);
    g_autoptr(FmMerger) merger = target ? fm_merger_new(target, NULL) : NULL;
    if (!merger)
        return;
    g_autoptr(GPtrArray) inputs = fm_inputs_new();
    fm_merger_add_starters(inputs);
    fm_inputs_add_all(inputs, candidate->corpus);
    /* Of the burst's failures, this keeps the crashes and forgets the slow inputs. */
    fm_inputs_add_all(inputs, candidate->crashes);
    g_ptr_array_set_size(candidate->crashes, 0);
    fm_inputs_add_all(inputs, trial->pool);
    FmDeadline deadline = MIN(trial->deadline, fm_deadline_in(trial->turn_seconds * 0.7));
    g_autoptr(GPtrArray) useful = fm_inputs_new();
    Tally tally = merge(merger, inputs, useful, candidate->crashes, deadline);
    if (tally.clean + tally.failed == 0)
        return;
    /* On a busy machine a turn may end before it has shown anything. */
    candidate->is_tried =
        tally.clean + tally.failed >= MIN(inputs->len, ENOUGH_INPUTS) || tally.failed > tally.clean;
    if (tally.failed > tally.clean)
        return;
    g_ptr_array_set_size(inputs, 0);
    add_option_variants(inputs, useful, candidate->prog);
    add_alternatives(inputs, useful, candidate->prog);
    deadline = MIN(trial->deadline, fm_deadline_in(trial->turn_seconds * 0.3));
    candidate->edges =
        tally.edges + merge(merger, inputs, useful, candidate->crashes, deadline).edges;
    g_ptr_array_set_size(candidate->corpus, 0);
    fm_inputs_add_all(candidate->corpus, useful);
    if (candidate->is_tried && candidate->edges - tally.first_edges < FEWEST_EDGES &&
        candidate->crashes->len == 0 && !candidate->is_pinned)
        candidate->problem = g_strdup("The code that it reaches does not depend on the input.");
}

static int by_merit(const void *left, const void *right)
{
    const FmEntrant *a = *(FmEntrant *const *)left, *b = *(FmEntrant *const *)right;
    double first = a->edges * (1 + a->preference), second = b->edges * (1 + b->preference);
    return (first < second) - (first > second);
}

static GPtrArray *unique_inputs(const GPtrArray *candidates)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_bytes_hash, g_bytes_equal);
    GPtrArray *inputs = fm_inputs_new();
    FM_EACH(const FmEntrant, candidate, candidates) {
        FM_EACH(GBytes, input, candidate->corpus) {
            if (g_hash_table_add(seen, input))
                g_ptr_array_add(inputs, g_bytes_ref(input));
        }
    }
    return inputs;
}

/* Whether some winner fails on the inputs that a loser does, so that dropping it hides no bug. */
static bool crashes_elsewhere(FmTarget *target, FmMerger *merger, const GPtrArray *winners,
                              const FmEntrant *loser, FmDeadline deadline)
{
    FM_EACH(const FmEntrant, winner, winners) {
        fm_batch_select(target, winner);
        if (merge(merger, loser->crashes, NULL, NULL, deadline).clean < loser->crashes->len)
            return true;
    }
    return false;
}

/* A parser that is mostly code of its own is worth a harness however small it is beside others. */
static bool adds_enough(const FmEntrant *candidate, Tally gain, int known)
{
    int dependent = gain.edges - gain.first_edges;
    if (dependent < CLAMP(candidate->edges / 3, 1, FEWEST_NEW_EDGES))
        return false;
    if (gain.edges * 100 < candidate->edges * OWN_PERCENT)
        return dependent * 100 >= known * TWIN_GAIN_PERCENT;
    return candidate->parses || dependent * 100 >= known * SMALLEST_GAIN_PERCENT;
}

/* A read past the input shows only where the library works on our own copy of it. */
static bool is_more_exact(const FmEntrant *candidate, const GPtrArray *winners)
{
    FM_EACH(const FmEntrant, winner, winners) {
        if (winner->exactness >= candidate->exactness || candidate->edges * 2 < winner->edges)
            return false;
    }
    return candidate->parses && ((const FmEntrant *)winners->pdata[0])->is_new;
}

static void pick_winners(const Trial *trial, const GPtrArray *candidates, GPtrArray *entrants)
{
    g_autoptr(FmTarget) target = fm_build_target(trial->options->build, trial->harness,
                                                 FM_VARIANT_LIBFUZZER, trial->deadline, NULL);
    g_autoptr(FmMerger) merger = target ? fm_merger_new(target, NULL) : NULL;
    g_autoptr(GPtrArray) winners = g_ptr_array_new();
    int known = 0, won = 0;
    FM_EACH(FmEntrant, incumbent, candidates) {
        if (!merger || incumbent->is_new || incumbent->problem)
            continue;
        fm_inputs_add_all(incumbent->corpus, trial->pool);
        fm_batch_select(target, incumbent);
        known +=
            merge(merger, incumbent->corpus, NULL, NULL, fm_deadline_share(trial->deadline, 0.3))
                .edges;
        g_ptr_array_add(winners, incumbent);
    }
    g_ptr_array_sort(entrants, by_merit);
    FM_EACH(FmEntrant, candidate, entrants) {
        if (candidate->problem || candidate->edges == 0)
            continue;
        Tally gain = {0};
        if (merger) {
            fm_batch_select(target, candidate);
            gain = merge(merger, candidate->corpus, NULL, NULL, trial->deadline);
        }
        FM_EACH(const FmEntrant, winner, winners)
            candidate->is_pinned &= !g_str_equal(winner->prog->entry, candidate->prog->entry);
        bool is_needed = candidate->is_pinned || winners->len == 0;
        bool is_measured = candidate->is_tried;
        candidate->is_tried = is_needed || (gain.clean > 0 && won < MOST_WINNERS);
        candidate->has_won =
            is_needed ||
            (candidate->is_tried &&
             (adds_enough(candidate, gain, known) || is_more_exact(candidate, winners) ||
              (candidate->crashes->len > 0 &&
               !crashes_elsewhere(target, merger, winners, candidate, trial->deadline))));
        fm_log_debug("trial of %s: %d edges, %d new, %u crashes%s", candidate->prog->name,
                     candidate->edges, gain.edges, candidate->crashes->len,
                     candidate->has_won ? ", kept" : "");
        known += gain.edges;
        if (candidate->has_won) {
            g_ptr_array_add(winners, candidate);
            won++;
        } else if (!is_measured) {
            candidate->is_tried = false;
        } else if (candidate->is_tried) {
            candidate->problem = g_strdup("It reaches little that other harnesses do not.");
        }
    }
}

static void run_phase(Trial *trial, const GPtrArray *entrants, GFunc work, double share)
{
    int jobs = trial->options->jobs;
    guint turns = (entrants->len + jobs - 1) / jobs;
    trial->turn_seconds = CLAMP(fm_deadline_left(trial->deadline) * share / turns,
                                SHORTEST_TURN_SECONDS, LONGEST_TURN_SECONDS);
    fm_parallel_each(entrants, jobs, work, trial);
}

static void run_entrants(Trial *trial, const GPtrArray *entrants)
{
    const FmTrialsOptions *options = trial->options;
    g_autoptr(GPtrArray) seeds = trial->seeds = fm_inputs_new();
    FM_EACH(GBytes, seed, options->seeds) {
        if (seeds->len < MOST_SEEDS && g_bytes_get_size(seed) <= LARGEST_SEED)
            g_ptr_array_add(seeds, g_bytes_ref(seed));
    }
    fm_merger_sort(seeds);
    run_phase(trial, entrants, explore, EXPLORE_SHARE);
    trial->pool = unique_inputs(entrants);
    run_phase(trial, entrants, measure, MEASURE_SHARE);
}

void fm_trial_hold(const FmTrialsOptions *options, const GPtrArray *candidates, FmDeadline deadline)
{
    g_autoptr(FmHarness) batch =
        fm_batch_compile(options->build, options->catalog, candidates, deadline);
    g_autoptr(GPtrArray) entrants = g_ptr_array_new();
    FM_EACH(FmEntrant, candidate, candidates) {
        if (candidate->is_new && !candidate->problem)
            g_ptr_array_add(entrants, candidate);
    }
    if (!batch || entrants->len == 0)
        return;
    fm_log_debug("trials: %u candidates compiled", entrants->len);
    Trial trial = {options, batch, .deadline = deadline};
    run_entrants(&trial, entrants);
    pick_winners(&trial, candidates, entrants);
    g_ptr_array_unref(trial.pool);
}

bool fm_trial_hold_alone(const FmTrialsOptions *options, const FmHarness *harness,
                         FmEntrant *result, FmDeadline deadline, GError **error)
{
    Trial trial = {options, harness, .deadline = deadline};
    g_autoptr(FmTarget) target = target_for(&trial, result, error);
    if (!target)
        return false;
    g_autoptr(GPtrArray) entrants = g_ptr_array_new();
    g_ptr_array_add(entrants, result);
    run_entrants(&trial, entrants);
    g_ptr_array_unref(trial.pool);
    return result->is_tried ||
           fm_fail(error, FM_ERROR_TIMEOUT, "the harness ran no input in its trial");
}
