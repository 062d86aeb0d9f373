#include "fuzz/engine.h"

#include <signal.h>
#include <string.h>

#include "base/asset.h"
#include "base/limits.h"
#include "base/text.h"
#include "mutators/mutator.h"

#define DICTIONARY_FILE "dictionary"
#define MUTATOR_COUNTS_FILE "mutations"
#define FINDS_LIMIT (64 * FM_MIB)

const char *const fm_engine_names[] = {"afl", "libfuzzer", NULL};

typedef struct {
    const char *finds;       /* the folder in the stage where it writes them */
    const char *seed_marker; /* in the names of the files there that are copies of seeds */
    double grace_seconds;    /* to clean up when told to end */
    FmCommand *(*command)(const FmEngine *engine, const FmTarget *target,
                          const FmEngineOptions *options);
} Kind;

struct FmEngine {
    FmEngineKind kind;
    FmScratch *stage;
    char *finds;
    char *dictionary; /* its path, or NULL */
    FmChild *child;
    double cpu_seconds;
    GHashTable *taken;
};

static const char *const afl_variables[] = {
    "AFL_NO_UI",
    "AFL_NO_AFFINITY",
    "AFL_SKIP_CPUFREQ",
    "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES",
    "AFL_IGNORE_UNKNOWN_ENVS",
    "AFL_IGNORE_PROBLEMS",
    "AFL_NO_CRASH_README",
    /* It runs for seconds or minutes at a time, on a corpus that is minimised already. */
    "AFL_FAST_CAL",
    "AFL_DISABLE_TRIM",
    "AFL_EXPAND_HAVOC_NOW",
};

/* Whether the installed AFL++ has an option or variable. It sleeps on a variable that it lacks. */
static bool afl_knows(const FmSandbox *sandbox, const char *words)
{
    static char *help;
    if (g_once_init_enter(&help)) {
        g_autoptr(FmCommand) command = fm_command_new(sandbox, "afl-fuzz", "-hh", NULL);
        command->merge_output = true;
        g_autoptr(FmOutcome) outcome = fm_command_run(command, fm_deadline_in(10), NULL);
        g_once_init_leave(&help, g_strdup(outcome ? outcome->out->str : ""));
    }
    return strstr(help, words) != NULL;
}

static FmCommand *afl_command(const FmEngine *engine, const FmTarget *target,
                              const FmEngineOptions *options)
{
    FmCommand *command = fm_stage_command(engine->stage, target, "afl-fuzz", options->allowance);
    FmSandbox *sandbox = command->sandbox;
    for (size_t i = 0; i < G_N_ELEMENTS(afl_variables); i++)
        fm_sandbox_setenv(sandbox, afl_variables[i], "1");
    if (afl_knows(target->sandbox, "AFL_IGNORE_SEED_PROBLEMS"))
        fm_sandbox_setenv(sandbox, "AFL_IGNORE_SEED_PROBLEMS", "1");
    fm_sandbox_setenv(sandbox, "AFL_FORKSRV_INIT_TMOUT", "60000");
    /* A second try at a slow input lasts until the runtime's own timer has saved it. */
    g_autofree char *hang_ms = g_strdup_printf("%d", 2 * options->allowance.timeout_ms);
    fm_sandbox_setenv(sandbox, "AFL_HANG_TMOUT", hang_ms);
    g_autofree char *relay = fm_asset_libexec("libfuzzmend-relay.so");
    g_autofree char *ours = fm_asset_libexec("libfuzzmend-mutator.so");
    g_autofree char *libraries = g_strjoin(";", relay, ours, NULL);
    fm_sandbox_setenv(sandbox, "AFL_CUSTOM_MUTATOR_LIBRARY", libraries);
    fm_sandbox_setenv(sandbox, FM_RELAY_VARIABLE, target->program);
    fm_sandbox_setenv(sandbox, FM_PATTERNS_VARIABLE, target->is_plain ? "1" : "0");

    g_autofree char *output = g_build_filename(engine->stage, "afl", NULL);
    /* "-c 0": the target logs its own comparisons. Debian 12's AFL++ ignores a second program. */
    fm_command_add(command, "-i", options->seeds, "-o", output, "-m", "none", "-c", "0", NULL);
    fm_command_add(command, "-l", options->compare_values ? "2AT" : "2", NULL);
    fm_command_addf(command, "-t%d",
                    MIN(100 + 5 * options->allowance.usual_ms, options->allowance.timeout_ms));
    fm_command_addf(command, "-G%d", options->max_length);
    /* Newer versions run a deterministic stage unless told not to, which short runs cannot afford.
     */
    if (afl_knows(target->sandbox, "\n  -z "))
        fm_command_add(command, "-z", NULL);
    if (engine->dictionary)
        fm_command_add(command, "-x", engine->dictionary, NULL);
    if (options->max_executions)
        fm_command_addf(command, "-E%" G_GINT64_FORMAT, options->max_executions);
    if (options->random_seed)
        fm_command_addf(command, "-s%u", options->random_seed);
    fm_command_add(command, "--", target->program, NULL);
    return command;
}

static FmCommand *libfuzzer_command(const FmEngine *engine, const FmTarget *target,
                                    const FmEngineOptions *options)
{
    FmCommand *command =
        fm_stage_command(engine->stage, target, target->program, options->allowance);
    /* The runtime watches time, memory and signals, and saves what fails. */
    fm_command_add(command, "-timeout=0", "-rss_limit_mb=0", "-malloc_limit_mb=0",
                   "-detect_leaks=0", "-handle_segv=0", "-handle_bus=0", "-handle_abrt=0",
                   "-handle_ill=0", "-handle_fpe=0", NULL);
    fm_command_addf(command, "-exact_artifact_path=%s/" FM_FAILURES_FOLDER "/" FM_FAILURE_CRASH,
                    engine->stage);
    fm_command_add(command, "-verbosity=0", "-print_funcs=0", "-close_fd_mask=3", "-len_control=0",
                   "-entropic_scale_per_exec_time=1", NULL);
    /* By default, searching its list of rare features takes a third of libFuzzer's time. */
    fm_command_add(command, "-entropic_feature_frequency_threshold=8", NULL);
    fm_command_addf(command, "-max_len=%d", options->max_length);
    fm_command_addf(command, "-use_value_profile=%d", options->compare_values);
    if (engine->dictionary)
        fm_command_addf(command, "-dict=%s", engine->dictionary);
    if (options->random_seed)
        fm_command_addf(command, "-seed=%u", options->random_seed);
    else
        fm_command_addf(command, "-seed=%d", g_random_int_range(1, G_MAXINT32));
    g_autofree char *executions = g_strdup_printf("%" G_GINT64_FORMAT, options->max_executions);
    fm_sandbox_setenv(command->sandbox, FM_EXECUTIONS_VARIABLE, executions);
    fm_command_add(command, engine->finds, options->seeds, NULL);
    return command;
}

static const Kind kinds[FM_ENGINE_COUNT] = {
    [FM_ENGINE_AFL] = {"afl/default/queue", ",orig:", 0.5, afl_command},
    [FM_ENGINE_LIBFUZZER] = {"finds", NULL, 0, libfuzzer_command},
};

static void configure_mutators(FmSandbox *sandbox, const FmEngine *engine, const char *names)
{
    g_autofree char *counts = g_build_filename(engine->stage, MUTATOR_COUNTS_FILE, NULL);
    fm_sandbox_setenv(sandbox, FM_MUTATOR_COUNTS_VARIABLE, counts);
    if (names)
        fm_sandbox_setenv(sandbox, FM_MUTATORS_VARIABLE, names);
    if (engine->dictionary)
        fm_sandbox_setenv(sandbox, FM_MUTATOR_DICTIONARY_VARIABLE, engine->dictionary);
}

FmEngine *fm_engine_start(const FmTarget *target, const FmEngineOptions *options, GError **error)
{
    g_autoptr(FmEngine) engine = g_new0(FmEngine, 1);
    engine->kind = options->kind;
    engine->taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (!(engine->stage = fm_stage_new(target, error)))
        return NULL;
    engine->finds = g_build_filename(engine->stage, kinds[engine->kind].finds, NULL);
    if (engine->kind == FM_ENGINE_LIBFUZZER && !fm_folder_make(engine->finds, error))
        return NULL;
    if (options->dictionary && strchr(options->dictionary, '"')) {
        engine->dictionary = g_build_filename(engine->stage, DICTIONARY_FILE, NULL);
        if (!fm_file_write(engine->dictionary, options->dictionary, -1, error))
            return NULL;
    }
    g_autoptr(FmCommand) command = kinds[engine->kind].command(engine, target, options);
    fm_sandbox_show(command->sandbox, options->seeds, FM_MOUNT_READ);
    configure_mutators(command->sandbox, engine, options->mutators);
    engine->child = fm_command_start(command, error);
    return engine->child ? g_steal_pointer(&engine) : NULL;
}

bool fm_engine_wait(FmEngine *engine, FmDeadline deadline)
{
    return fm_child_wait(engine->child, deadline);
}

/* Each wrote a line at its first mutation. */
GPtrArray *fm_engine_mutators_called(const FmEngine *engine)
{
    g_autofree char *counts =
        fm_file_read_text_beneath(engine->stage, MUTATOR_COUNTS_FILE, 16 * FM_MIB, NULL);
    static const char *const names[] = {FM_MUTATOR_NAMES};
    GPtrArray *called = fm_strings_new();
    for (size_t i = 0; counts && i < G_N_ELEMENTS(names); i++) {
        g_autofree char *line = g_strconcat(names[i], " 1\n", NULL);
        if (strstr(counts, line))
            fm_strings_add(called, names[i], NULL);
    }
    return called;
}

bool fm_engine_stop(FmEngine *engine, GError **error)
{
    double grace = kinds[engine->kind].grace_seconds;
    bool gave_up = fm_child_wait(engine->child, fm_deadline_in(0));
    if (!gave_up && grace > 0)
        fm_child_signal(engine->child, SIGTERM);
    g_autoptr(FmOutcome) outcome =
        fm_child_finish(g_steal_pointer(&engine->child), fm_deadline_in(grace), error);
    if (!outcome)
        return false;
    engine->cpu_seconds = outcome->cpu_seconds;
    if (!gave_up || fm_outcome_ok(outcome))
        return true;
    g_autofree char *words = fm_stage_last_words(outcome);
    return fm_fail(error, FM_ERROR_FAILED, "%s gave up: %s", fm_engine_names[engine->kind], words);
}

void fm_engine_free(FmEngine *engine)
{
    if (!engine)
        return;
    if (engine->child)
        fm_engine_stop(engine, NULL);
    g_clear_pointer(&engine->stage, fm_scratch_free);
    g_hash_table_unref(engine->taken);
    g_free(engine->dictionary);
    g_free(engine->finds);
    g_free(engine);
}

FmEngineStatus fm_engine_status(const FmEngine *engine)
{
    return fm_stage_status(engine->stage);
}

double fm_engine_cpu_seconds(const FmEngine *engine)
{
    return engine->cpu_seconds;
}

GPtrArray *fm_engine_take_failures(FmEngine *engine)
{
    GPtrArray *failures = fm_failure_list_new();
    fm_stage_take_failures(engine->stage, engine->taken, failures);
    return failures;
}

GPtrArray *fm_engine_finds(const FmEngine *engine)
{
    const Kind *kind = &kinds[engine->kind];
    GPtrArray *finds = fm_inputs_new();
    g_autoptr(GPtrArray) names = fm_folder_list(engine->finds, false);
    gsize room = FINDS_LIMIT;
    FM_EACH(const char, name, names) {
        if (kind->seed_marker && strstr(name, kind->seed_marker))
            continue;
        g_autofree char *path = g_build_filename(kind->finds, name, NULL);
        GBytes *input = fm_file_read_beneath(engine->stage, path, MIN(room, FM_LIMIT_INPUT), NULL);
        if (input) {
            room -= g_bytes_get_size(input);
            g_ptr_array_add(finds, input);
        }
    }
    return finds;
}

GPtrArray *fm_engine_take_patterns(const FmEngine *engine)
{
    return fm_stage_take_inputs(engine->stage, FM_PATTERNS_FILE, FM_PATTERNS_LIMIT);
}
