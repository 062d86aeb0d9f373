#include "harness/program.h"

#include <string.h>

#include "base/file.h"
#include "base/log.h"
#include "base/scan.h"
#include "fuzz/loop.h"
#include "fuzz/merger.h"
#include "harness/examples.h"
#include "harness/misuse/experiment.h"
#include "record/synopsis.h"
#include "sandbox/replay.h"
#include "triage/kind.h"

#define NOTE_PREFIX "harness/program/"
#define NOTE_LINES "harness/lines/"

enum {
    PROBES = 24,
    LOOP_PROBES = 4,
    WITNESSES = 12,
    LARGEST_PROBE = 32 * 1024,
    MOST_SEEDS = 400,
    INPUT_MS = 200,
    ALLOCATION_MB = 256
};

typedef struct {
    FmMerger *merger;
    char *folder;
    GBytes *best;      /* the input that added most in the last run */
    GPtrArray *useful; /* all that added anything in it */
} Trial;

static FmSynopsis *synopsis_of(const FmHarness *harness)
{
    g_autoptr(FmSynopsis) synopsis =
        harness->plan ? fm_record_parse(&fm_synopsis_type, harness->plan, NULL) : NULL;
    for (guint i = 0; synopsis && i < synopsis->options->len; i++)
        if (!((const FmProgramOption *)synopsis->options->pdata[i])->flag)
            return NULL;
    return synopsis && synopsis->lines->len > 0 && synopsis->input_name ? g_steal_pointer(&synopsis)
                                                                        : NULL;
}

/* Takes `inputs`. Returns how many edges the best of them added. */
static guint run(Trial *trial, GPtrArray *inputs, FmDeadline deadline)
{
    g_autoptr(GPtrArray) failures = fm_failure_list_new();
    g_autoptr(GArray) results = fm_merger_run(
        trial->merger, inputs, (FmAllowance){INPUT_MS, ALLOCATION_MB}, failures, deadline, NULL);
    guint most = 0;
    g_ptr_array_set_size(trial->useful, 0);
    for (guint i = 0; results && i < results->len; i++) {
        const FmMerged *result = &g_array_index(results, FmMerged, i);
        if (result->verdict != FM_MERGE_USEFUL || result->new_edges == 0)
            continue;
        g_free(fm_file_store(trial->folder, inputs->pdata[i], NULL));
        g_ptr_array_add(trial->useful, g_bytes_ref(inputs->pdata[i]));
        if (result->new_edges > most) {
            most = result->new_edges;
            g_bytes_unref(trial->best);
            trial->best = g_bytes_ref(inputs->pdata[i]);
        }
    }
    g_ptr_array_unref(inputs);
    return most;
}

static GPtrArray *with_lines(const FmSynopsis *synopsis, GBytes *input)
{
    GPtrArray *inputs = fm_inputs_new();
    FmTrailer trailer = fm_trailer_read(input);
    trailer.names_calls = true;
    for (guint line = 0; line < synopsis->lines->len; line++) {
        trailer.options[0] = (guint8)line;
        g_ptr_array_add(inputs, fm_trailer_write(input, &trailer));
    }
    return inputs;
}

/* Each option with its first value comes before any with its second. */
static GPtrArray *with_options(const FmSynopsis *synopsis, GBytes *input)
{
    GPtrArray *inputs = fm_inputs_new();
    for (guint value = 0; value <= G_MAXUINT8; value++) {
        for (guint i = 0; i < synopsis->options->len; i++) {
            FmTrailer trailer = fm_trailer_read(input);
            trailer.call_count = MIN(trailer.call_count, FM_SYNOPSIS_MOST_OPTIONS - 1);
            fm_trailer_add(&trailer, i)->arguments[0] = (guint8)value;
            if (value < MAX(((const FmProgramOption *)synopsis->options->pdata[i])->values->len, 1))
                g_ptr_array_add(inputs, fm_trailer_write(input, &trailer));
        }
    }
    return inputs;
}

static GPtrArray *with_seeds(const GPtrArray *seeds, GBytes *input, guint most)
{
    GPtrArray *inputs = fm_inputs_new();
    FmTrailer trailer = fm_trailer_read(input);
    trailer.names_calls = true;
    FM_EACH(GBytes, seed, seeds)
        if (inputs->len < most && g_bytes_get_size(seed) <= LARGEST_PROBE)
            g_ptr_array_add(inputs, fm_trailer_write(seed, &trailer));
    return inputs;
}

/* The option that added most may only print a text, so each that added anything gets samples. */
static GPtrArray *with_each(const GPtrArray *seeds, const GPtrArray *models)
{
    GPtrArray *inputs = fm_inputs_new();
    for (guint i = 0; i < MIN(seeds->len, PROBES); i++)
        FM_EACH(GBytes, model, models)
            g_ptr_array_extend_and_steal(inputs,
                                         with_seeds(&(GPtrArray){seeds->pdata + i, 1}, model, 1));
    return inputs;
}

void fm_program_try(FmBuild *build, FmStore *store, const FmHarness *harness,
                    const GPtrArray *seeds, FmDeadline deadline)
{
    g_autoptr(FmSynopsis) synopsis = synopsis_of(harness);
    g_autofree char *key = g_strconcat(NOTE_PREFIX, harness->name, NULL),
                    *tried = fm_store_note(store, key);
    g_autofree char *digest =
        g_compute_checksum_for_string(G_CHECKSUM_SHA1, harness->plan ?: "", -1);
    if (!synopsis || g_strcmp0(tried, digest) == 0)
        return;
    g_autoptr(FmTarget) target =
        fm_build_target(build, harness, FM_VARIANT_LIBFUZZER, deadline, NULL);
    g_autoptr(FmMerger) merger = target ? fm_merger_new(target, NULL) : NULL;
    g_autofree char *folder = fm_store_corpus_folder(store, harness->name);
    if (!merger)
        return;
    g_autoptr(GBytes) plain = g_bytes_new_static("0123 input\n", strlen("0123 input\n"));
    g_autoptr(GPtrArray) probes = with_lines(synopsis, plain);
    g_ptr_array_set_size(probes, (int)MIN(probes->len, LOOP_PROBES));
    g_ptr_array_extend_and_steal(probes, with_seeds(seeds, plain, LOOP_PROBES));
    target->loops = fm_loop_is_faithful(target, probes, fm_deadline_share(deadline, 0.3));
    g_autoptr(GPtrArray) useful = fm_inputs_new();
    Trial trial = {merger, folder, g_bytes_ref(plain), useful};
    /* What the program does with no valid input is the bar, so that the best is what depends on it.
     */
    run(&trial, with_seeds(&(GPtrArray){(void **)&plain, 1}, plain, 1), deadline);
    run(&trial, with_lines(synopsis, plain), fm_deadline_share(deadline, 0.2));
    if (run(&trial, with_seeds(seeds, trial.best, PROBES), fm_deadline_share(deadline, 0.2)) <
            PROBES &&
        seeds->len > 0) {
        /* No sample got far, so it may need an option. */
        g_autoptr(GBytes) sample = fm_trailer_write(
            seeds->pdata[0], &(FmTrailer){{fm_trailer_read(trial.best).options[0]}});
        run(&trial, with_options(synopsis, sample), fm_deadline_share(deadline, 0.3));
        run(&trial, with_each(seeds, useful), fm_deadline_share(deadline, 0.3));
    }
    g_autoptr(GBytes) best = g_bytes_ref(trial.best);
    FmTrailer bare = fm_trailer_read(best);
    bare.call_count = 0;
    g_autoptr(GBytes) alone = fm_trailer_write(best, &bare);
    run(&trial, with_lines(synopsis, best), fm_deadline_share(deadline, 0.2));
    run(&trial, with_seeds(seeds, best, MOST_SEEDS), fm_deadline_share(deadline, 0.3));
    run(&trial, with_options(synopsis, alone), fm_deadline_share(deadline, 0.6));
    if (!g_bytes_equal(alone, best))
        run(&trial, with_options(synopsis, best), deadline);
    g_bytes_unref(trial.best);
    fm_log_debug("%s: tried %u command lines and %u options", harness->name, synopsis->lines->len,
                 synopsis->options->len);
    if (!fm_deadline_passed(deadline))
        fm_store_set_note(store, key, digest);
}

bool fm_program_add_line(FmBuild *build, FmStore *store, FmHarness *harness, const char *arguments,
                         GError **error)
{
    if (!fm_build_add_command_line(build, harness, arguments, error))
        return false;
    g_autofree char *key = g_strconcat(NOTE_LINES, harness->name, NULL),
                    *before = fm_store_note(store, key);
    g_autofree char *lines = g_strconcat(before ?: "", arguments, "\n", NULL);
    fm_store_set_note(store, key, lines);
    return true;
}

void fm_program_restore_lines(FmBuild *build, FmStore *store, FmHarness *harness)
{
    g_autofree char *key = g_strconcat(NOTE_LINES, harness->name, NULL),
                    *text = fm_store_note(store, key);
    g_auto(GStrv) lines = fm_text_lines(text ?: "");
    for (char **line = lines; *line; line++)
        fm_build_add_command_line(build, harness, *line, NULL);
}

#define SECOND "second-"

static void add_word(GString *line, const FmSynopsis *synopsis, const char *start, const char *end,
                     int *mentions)
{
    if (g_str_equal(start, FM_SYNOPSIS_INPUT) && (*mentions)++ > 0)
        start = SECOND FM_SYNOPSIS_INPUT;
    g_autoptr(GString) word = g_string_append(g_string_new(start), end);
    if (!g_string_replace(word, FM_SYNOPSIS_INPUT, synopsis->input_name, 1))
        g_string_replace(word, FM_SYNOPSIS_OUTPUT, "output", 1);
    g_autofree char *quoted = g_shell_quote(word->str);
    g_string_append_printf(line, " %s",
                           fm_scan_has("\\A[\\w+,./:=-]+\\z", word->str) ? word->str : quoted);
}

static char *command_line_of(const FmSynopsis *synopsis, const char *name, const FmTrailer *trailer)
{
    const FmCommandLine *line = synopsis->lines->pdata[trailer->options[0] % synopsis->lines->len];
    g_autoptr(GString) text = g_string_new(name);
    bool has_file = false;
    int mentions = 0;
    for (guint i = 0; i <= line->words->len; i++) {
        for (guint at = 0; (int)i == line->options_at && synopsis->options->len > 0 &&
                           at < MIN(trailer->call_count, FM_SYNOPSIS_MOST_OPTIONS);
             at++) {
            const FmProgramOption *option =
                synopsis->options
                    ->pdata[fm_trailer_block(&trailer->calls[at], synopsis->options->len)];
            const char *value =
                option->values->len
                    ? option->values->pdata[trailer->calls[at].arguments[0] % option->values->len]
                    : NULL;
            bool is_joined = value && g_str_has_suffix(option->flag, "=");
            add_word(text, synopsis, option->flag, is_joined ? value : "", &mentions);
            if (value && !is_joined)
                add_word(text, synopsis, value, "", &mentions);
        }
        if (i < line->words->len) {
            add_word(text, synopsis, line->words->pdata[i], "", &mentions);
            has_file |= strstr(line->words->pdata[i], FM_SYNOPSIS_INPUT) != NULL;
        }
    }
    g_string_append_printf(text, has_file ? "%.0s\n" : " <%s\n", synopsis->input_name);
    g_autofree char *words = fm_strings_join(line->words, " "),
                    *ending = fm_scan_first(FM_SYNOPSIS_INPUT "(\\.[\\w.]+)", words);
    g_autofree char *copy =
        g_strdup_printf("cp %s " SECOND "%s\n", synopsis->input_name, synopsis->input_name);
    /* A reproducer keeps its trailer, which the program itself must not get. */
    return g_strdup_printf("perl -0777 -pe 's/\\xff(OPT|API).*//s' REPRODUCER >%s%s\n%s%s",
                           synopsis->input_name, ending ?: "", mentions > 1 ? copy : "", text->str);
}

/* The seeds that begin as `input` does, and so are likely of its format; else all. */
static GPtrArray *seeds_like(const GPtrArray *seeds, GBytes *input)
{
    GPtrArray *alike = fm_inputs_new();
    FM_EACH(GBytes, seed, seeds)
        if (MIN(g_bytes_get_size(seed), g_bytes_get_size(input)) > 2 &&
            memcmp(g_bytes_get_data(seed, NULL), g_bytes_get_data(input, NULL), 2) == 0)
            g_ptr_array_add(alike, g_bytes_ref(seed));
    if (alike->len < 2)
        fm_inputs_add_all(alike, seeds);
    return alike;
}

/* What option number `at` does to the samples that the program takes without it. */
static FmOutcomes try_on_samples(FmExperiment *experiment, const GPtrArray *seeds,
                                 const FmTrailer *trailer, guint at)
{
    FmTrailer without = *trailer;
    memmove(without.calls + at, without.calls + at + 1,
            (--without.call_count - at) * sizeof without.calls[0]);
    g_autoptr(GBytes) model = fm_trailer_write(experiment->input, &without);
    g_autoptr(GPtrArray) alike = seeds_like(seeds, experiment->input);
    g_autoptr(GPtrArray) samples = with_seeds(alike, model, 2 * PROBES), taken = fm_inputs_new();
    g_autoptr(FmTarget) target = fm_build_target(experiment->build, experiment->harness,
                                                 FM_VARIANT_REPLAY, experiment->deadline, NULL);
    g_autoptr(GPtrArray) replays =
        target ? fm_replay_inputs(target, samples, &(FmReplayOptions){.timeout = 1},
                                  experiment->deadline, NULL)
               : NULL;
    for (guint i = 0; replays && i < replays->len && taken->len < WITNESSES; i++) {
        const FmReplay *replay = replays->pdata[i];
        if (replay->end == FM_REPLAY_CLEAN && replay->exit_status == 0)
            g_ptr_array_add(taken, fm_trailer_write(samples->pdata[i], trailer));
    }
    return fm_experiment_run(experiment, NULL, taken, NULL);
}

/*
 * A value such as a count of 0 may do its harm only once a valid file has been read. Where values
 * are our own guesses at a number, one such file is enough. A word from the code must spoil all.
 */
static bool has_harmful_value(FmExperiment *experiment, const FmSynopsis *synopsis,
                              const GPtrArray *seeds, const FmTrailer *trailer)
{
    for (guint at = 0; synopsis->options->len > 0 && at < trailer->call_count; at++) {
        const FmProgramOption *option =
            synopsis->options->pdata[fm_trailer_block(&trailer->calls[at], synopsis->options->len)];
        if (option->values->len == 0)
            continue;
        FmOutcomes samples = try_on_samples(experiment, seeds, trailer, at);
        if (samples.same >= (fm_strings_contain(option->values, "0") ? 1 : MAX(samples.ran, 2)))
            return true;
    }
    return false;
}

void fm_program_review(FmBuild *build, const GPtrArray *seeds, FmFinding *finding,
                       FmDeadline deadline)
{
    g_autoptr(FmSynopsis) synopsis = synopsis_of(&finding->harness);
    if (!synopsis)
        return;
    fm_examples_review(fm_build_project(build), finding);
    FmExperiment experiment = {build, &finding->harness, &finding->crash, finding->input, deadline};
    FmTrailer trailer = fm_trailer_read(finding->input);
    if (!finding->crash.sampled)
        fm_minimise_trailer(NULL, &trailer, fm_experiment_test_trailers, &experiment);
    g_autofree char *name = fm_scan_first("Runs the program (\\S+) ", finding->harness.source);
    g_free(finding->evidence.program);
    finding->evidence.program = command_line_of(synopsis, name ?: finding->harness.name, &trailer);
    g_autoptr(GPtrArray) others = fm_inputs_new(), inputs = fm_inputs_new();
    fm_merger_add_starters(others);
    g_ptr_array_add(others, g_bytes_new_static("", 0));
    FM_EACH(GBytes, other, others)
        g_ptr_array_add(inputs, fm_trailer_write(other, &trailer));
    const FmCommandLine *line = synopsis->lines->pdata[trailer.options[0] % synopsis->lines->len];
    bool is_plain =
        line->words->len == 0 ||
        (line->words->len == 1 && g_str_has_prefix(line->words->pdata[0], FM_SYNOPSIS_INPUT));
    finding->evidence.is_from_arguments =
        (trailer.call_count > 0 || !is_plain || line != synopsis->lines->pdata[0]) &&
        !finding->crash.sampled &&
        (fm_experiment_run(&experiment, NULL, inputs, NULL).same == inputs->len ||
         (fm_kind_harm(&finding->crash) != FM_VERDICT_LIBRARY_HARDENING &&
          has_harmful_value(&experiment, synopsis, seeds, &trailer)));
}
