/* The real AFL++ and libFuzzer, each for a fixed number of executions from a fixed random seed. */
#include <string.h>

#include "build/build.h"
#include "fuzz/corpus.h"
#include "fuzz/engine.h"

#define SECONDS 240
#define EXECUTIONS 4000

#define BYTES(text) g_bytes_new_static(text, sizeof(text) - 1)
#define HARNESS(call)                                                             \
    "void read_input(const unsigned char *, unsigned long);\n"                    \
    "int LLVMFuzzerTestOneInput(const unsigned char *data, unsigned long size)\n" \
    "{ " call "; return 0; }\n"

static const char *const files[][2] = {
    {"library.c", "#include <stdlib.h>\n#include <string.h>\n"
                  "static volatile int sink;\n"
                  "void read_input(const unsigned char *data, unsigned long size) {\n"
                  "    if (size == 0) abort();\n"
                  "    if (data[0] >= 0xc0) sink = data[size];\n"
                  "    if (data[0] >= 0x80) sink = data[-1];\n"
                  "    while (size == 4 && data[0] * data[1] * data[2] * data[3] == 's' * 'p' * "
                  "'i' * 'n') sink++;\n"
                  "    if (size > 2) sink++;\n"
                  "}\n"},
    {"fuzz/quiet.c", HARNESS("if (size == 123456) read_input(data, size)")},
    {"fuzz/shallow.c", HARNESS("read_input(data, size)")},
    {"fuzz/sized.c", HARNESS("if (size == 6) read_input(0, 0)")},
    {"fuzz/magic.c",
     HARNESS(
         "if (size >= 8 && *(const unsigned long *)data == 0x7a3b19c4e85d260f) read_input(0, 0)")},
    /* No engine would make an input of this one size in so few tries. */
    {"fuzz/own.c",
     "unsigned long LLVMFuzzerCustomMutator(char *d, unsigned long n, unsigned long most,"
     " unsigned seed) { __builtin_memset(d, 7, 3001); return 3001; }\n" HARNESS(
         "if (size == 3001 && data[0] * data[3000] == 49) read_input(0, 0)")},
};

static FmBuild *build, *plain_build;

static FmTarget *target_of(const char *name, FmEngineKind kind)
{
    g_autoptr(GPtrArray) harnesses = fm_build_find_harnesses(build, FM_NEVER);
    g_autoptr(GError) error = NULL;
    FmTarget *target = NULL;
    FM_EACH(const FmHarness, harness, harnesses) {
        if (g_str_equal(harness->name, name))
            target = fm_build_target(build, harness,
                                     kind == FM_ENGINE_AFL ? FM_VARIANT_AFL : FM_VARIANT_LIBFUZZER,
                                     fm_deadline_in(SECONDS), &error);
    }
    g_assert_no_error(error);
    g_assert_nonnull(target);
    return target;
}

/* Runs an engine to its end. Takes `seed`. */
static FmEngine *fuzz(const FmTarget *target, FmEngineOptions options, GBytes *seed)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(FmScratch) seeds = fm_folder_make_unique(target->scratch, "seeds", &error);
    g_free(fm_file_store(seeds, seed, &error));
    /* A second file, for splicing. */
    g_autoptr(GBytes) shorter = g_bytes_new_from_bytes(seed, 0, g_bytes_get_size(seed) - 1);
    g_free(fm_file_store(seeds, shorter, &error));
    g_bytes_unref(seed);
    options.seeds = seeds;
    options.allowance = fm_allowance_usual();
    options.allowance.usual_ms = options.allowance.timeout_ms;
    options.max_length = 4096;
    options.max_executions = options.max_executions ? options.max_executions : EXECUTIONS;
    options.random_seed = 1;
    FmEngine *engine = fm_engine_start(target, &options, &error);
    g_assert_no_error(error);
    g_assert_true(fm_engine_wait(engine, fm_deadline_in(SECONDS)));
    fm_engine_stop(engine, &error);
    g_assert_no_error(error);
    return engine;
}

static guint count_crashes(FmEngine *engine)
{
    g_autoptr(GPtrArray) failures = fm_engine_take_failures(engine);
    guint crashes = 0;
    FM_EACH(const FmFailure, failure, failures)
        crashes += g_str_has_prefix(failure->name, FM_FAILURE_CRASH);
    return crashes;
}

static void test_each_mutator_is_called(gconstpointer data)
{
    FmEngineKind kind = GPOINTER_TO_INT(data);
    const struct {
        const char *dictionary;
        GBytes *seed;
        const char *expected[4];
    } cases[] = {
        {"\"null\"\n", BYTES("{\"a\": [1, 2]}"), {"json", "tokens", "splice", "growth"}},
        {NULL, BYTES("<a b=\"c\">d</a>"), {"xml"}},
        {"# format: regex\n\"(?:\"\n", BYTES("a[b-c]+(d|e)"), {"regex"}},
        {NULL, BYTES("\0\0\0\4\1\2\3\4\0\2\5\6"), {"binary", "checksum"}},
        {NULL, BYTES("\x89PNG\r\n\x1a\n\0\0\0\0IEND\xae\x42\x60\x82"), {"png"}},
    };
    g_autoptr(FmTarget) target = target_of("quiet", kind);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        FmEngineOptions options = {.kind = kind, .dictionary = cases[i].dictionary};
        g_autoptr(FmEngine) engine = fuzz(target, options, cases[i].seed);
        g_autoptr(GPtrArray) called = fm_engine_mutators_called(engine);
        for (size_t j = 0; j < G_N_ELEMENTS(cases[i].expected) && cases[i].expected[j]; j++) {
            g_test_message("%s", cases[i].expected[j]);
            g_assert_true(fm_strings_contain(called, cases[i].expected[j]));
        }
    }
    g_autoptr(FmEngine) engine =
        fuzz(target, (FmEngineOptions){.kind = kind, .mutators = "none"}, BYTES("[1, 2]"));
    g_autoptr(GPtrArray) called = fm_engine_mutators_called(engine);
    g_assert_cmpuint(called->len, ==, 0);
}

static void test_goes_on_past_crashes(gconstpointer data)
{
    FmEngineKind kind = GPOINTER_TO_INT(data);
    g_autoptr(FmTarget) target = target_of("shallow", kind);
    FmEngineOptions options = {.kind = kind};
    g_autoptr(FmEngine) engine = fuzz(target, options, BYTES("0123456789"));
    g_assert_cmpuint(fm_engine_status(engine).executions, >=, EXECUTIONS * 5 / 6);
    g_assert_cmpuint(fm_engine_status(engine).crashes, >, 2);
    g_assert_cmpuint(count_crashes(engine), ==, 2); /* one file for each side of the input */
}

static void test_goes_on_past_a_failing_seed(gconstpointer data)
{
    FmEngineKind kind = GPOINTER_TO_INT(data);
    g_autoptr(FmTarget) target = target_of("sized", kind);
    g_autoptr(FmEngine) engine = fuzz(target, (FmEngineOptions){.kind = kind}, BYTES("[1, 2]"));
    g_autoptr(GPtrArray) called = fm_engine_mutators_called(engine);
    g_assert_cmpuint(called->len, >, 0);
}

static void test_own_mutator(gconstpointer data)
{
    FmEngineKind kind = GPOINTER_TO_INT(data);
    g_autoptr(FmTarget) target = target_of("own", kind);
    FmEngineOptions options = {.kind = kind, .max_executions = 100};
    g_autoptr(FmEngine) engine = fuzz(target, options, BYTES("012"));
    g_assert_cmpuint(count_crashes(engine), ==, 1);
}

static void test_comparisons_are_logged(void)
{
    g_autoptr(FmTarget) target = target_of("magic", FM_ENGINE_AFL);
    FmEngineOptions options = {.kind = FM_ENGINE_AFL, .mutators = "none"};
    g_autoptr(FmEngine) engine = fuzz(target, options, BYTES("0123456789"));
    g_assert_cmpuint(count_crashes(engine), ==, 1);
}

static guint count_files(const char *folder)
{
    g_autoptr(GPtrArray) names = fm_folder_list(folder, false);
    return names->len;
}

static void test_bad_seeds_are_set_apart(void)
{
    g_autoptr(FmTarget) target = target_of("shallow", FM_ENGINE_LIBFUZZER);
    g_autoptr(FmScratch) folder = fm_folder_make_unique(target->scratch, "saved", NULL);
    g_autoptr(FmCorpus) corpus = fm_corpus_new(target, folder, NULL);
    g_autoptr(GPtrArray) seeds = fm_inputs_new();
    static const char *const texts[] = {"", "\xff", "spin", "a", "b", "long enough"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_ptr_array_add(seeds, g_bytes_new_static(texts[i], strlen(texts[i])));
    g_autoptr(GPtrArray) failures = fm_failure_list_new();
    g_assert_true(
        fm_corpus_add_seeds(corpus, seeds, NULL, failures, fm_deadline_in(SECONDS), NULL));
    g_assert_cmpuint(failures->len, ==, 3);
    g_assert_cmpuint(count_files(folder), ==, 2);
}

static void test_minimising_keeps_what_fails(void)
{
    g_autoptr(FmTarget) target = target_of("shallow", FM_ENGINE_LIBFUZZER);
    g_autoptr(FmScratch) folder = fm_folder_make_unique(target->scratch, "saved", NULL);
    for (int i = 0; i < 300; i++) {
        g_autofree char *text = g_strdup_printf("%s%d", i == 150 ? "\xff" : "", i);
        g_autoptr(GBytes) input = g_bytes_new(text, strlen(text));
        g_free(fm_file_store(folder, input, NULL));
    }
    g_autoptr(FmCorpus) corpus = fm_corpus_new(target, folder, NULL);
    g_autoptr(GPtrArray) failures = fm_failure_list_new();
    g_assert_true(
        fm_corpus_minimise(corpus, fm_allowance_usual(), failures, fm_deadline_in(0), NULL));
    fm_corpus_prune(corpus, FM_NEVER);
    g_assert_cmpuint(count_files(folder), ==, 300); /* there was no time to judge any */
    g_assert_true(
        fm_corpus_minimise(corpus, fm_allowance_usual(), failures, fm_deadline_in(SECONDS), NULL));
    g_assert_cmpuint(failures->len, ==, 1);
    fm_corpus_prune(corpus, fm_deadline_in(0));
    g_assert_cmpuint(count_files(folder), ==, 300);
    fm_corpus_prune(corpus, FM_NEVER);
    g_assert_cmpuint(count_files(folder), ==, 3); /* a short one, a long one, and the crash */
}

static void test_a_plain_build_notes_each_pattern(void)
{
    FmBuild *sanitized = build;
    build = plain_build;
    g_autoptr(FmTarget) target = target_of("shallow", FM_ENGINE_AFL);
    build = sanitized;
    g_autoptr(FmEngine) engine =
        fuzz(target, (FmEngineOptions){.kind = FM_ENGINE_AFL}, BYTES("0123456789"));
    g_assert_cmpuint(count_crashes(engine), ==, 0);
    g_autoptr(GPtrArray) patterns = fm_engine_take_patterns(engine);
    guint overruns = 0;
    FM_EACH(GBytes, input, patterns)
        overruns += *(const guint8 *)g_bytes_get_data(input, NULL) >= 0x80;
    g_assert_cmpuint(overruns, >, 0);
    g_assert_cmpuint(patterns->len, <, 40);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(FmScratch) folder = fm_folder_make_unique(g_get_tmp_dir(), "engines", &error);
    g_autofree char *source = g_build_filename(folder, "the source", NULL);
    g_autofree char *work = g_build_filename(folder, "the work", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *path = g_build_filename(source, files[i][0], NULL);
        g_assert_true(fm_file_write(path, files[i][1], -1, NULL));
    }
    g_autoptr(FmSandbox) sandbox = fm_sandbox_open(true, &error);
    FmBuildOptions options = {.source = source, .work = work, .address = true, .jobs = 1};
    g_autoptr(FmBuild) opened = fm_build_open(sandbox, &options, fm_deadline_in(SECONDS), &error);
    g_assert_no_error(error);
    build = opened;
    g_autofree char *plain_work = g_build_filename(folder, "plain", NULL);
    options.work = plain_work;
    options.has_plain_afl = true;
    g_autoptr(FmBuild) plain = fm_build_open(sandbox, &options, fm_deadline_in(SECONDS), &error);
    g_assert_no_error(error);
    plain_build = plain;

    const struct {
        const char *name;
        GTestDataFunc run;
    } tests[] = {{"mutators", test_each_mutator_is_called},
                 {"past-crashes", test_goes_on_past_crashes},
                 {"past-failing-seed", test_goes_on_past_a_failing_seed},
                 {"own-mutator", test_own_mutator}};
    for (int kind = 0; kind < FM_ENGINE_COUNT; kind++) {
        for (size_t i = 0; i < G_N_ELEMENTS(tests); i++) {
            g_autofree char *path = g_strdup_printf("/%s/%s", fm_engine_names[kind], tests[i].name);
            g_test_add_data_func(path, GINT_TO_POINTER(kind), tests[i].run);
        }
    }
    g_test_add_func("/afl/comparisons", test_comparisons_are_logged);
    g_test_add_func("/afl/patterns", test_a_plain_build_notes_each_pattern);
    g_test_add_func("/corpus/bad-seeds", test_bad_seeds_are_set_apart);
    g_test_add_func("/corpus/minimise", test_minimising_keeps_what_fails);
    return g_test_run();
}
