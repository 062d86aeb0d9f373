/* Builds with the real compilers: reopening, changes, tests, stored harnesses and recipes. */
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "build/build.h"

#define SECONDS 240

typedef struct {
    FmScratch *folder;
    char *source;
    char *work;
    FmSandbox *sandbox;
} Fixture;

/* The library's answer comes from a source, a header and a header that the build generates. */
static const char *const files[][2] = {
    {"Makefile", "CC = gcc\nCFLAGS = -O3 -Werror -fconserve-stack -DNDEBUG\n"
                 "libanswer.a: answer.o other.o\n\tar rcs $@ $^\n"
                 "answer.o: made.h\nmade.h:\n\techo '#define MADE 100' >$@\n"
                 "check: libanswer.a\n\t$(CC) tests/check.c libanswer.a -o check && ./check\n"
                 ".PHONY: check\n"},
    {"answer.h", "#define TENS 20\nint answer(void);\n"},
    {"answer.c",
     "#include \"answer.h\"\n#include \"made.h\"\nint answer(void) { return MADE + TENS + 3; }\n"},
    {"other.c", "int other(void) { return 0; }\n"},
    {"tests/check.c", "int answer(void);\nint main(void) { return answer() != 123; }\n"},
    {"fuzz/helper.h", "void leave(int status);\n"},
    {"fuzz/helper.c", "#include <unistd.h>\nvoid leave(int status) { _exit(status); }\n"},
    {"fuzz/target.c", "#include \"../answer.h\"\n#include \"helper.h\"\n"
                      "int LLVMFuzzerInitialize(int *c, char ***v) { leave(answer()); return 0; }\n"
                      "int LLVMFuzzerTestOneInput(const char *d, unsigned long n) { return 0; }\n"},
};

static void put(const Fixture *fixture, const char *path, const char *text)
{
    g_assert_true(fm_file_write_beneath(fixture->source, path, text, -1, NULL));
}

static void set_up(Fixture *fixture, gconstpointer confined)
{
    g_autoptr(GError) error = NULL;
    fixture->folder = fm_folder_make_unique(g_get_tmp_dir(), "build", &error);
    fixture->source = g_build_filename(fixture->folder, "the source", NULL);
    fixture->work = g_build_filename(fixture->folder, confined ? "the work" : "work", NULL);
    g_assert_true(fm_folder_make(fixture->source, &error));
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        put(fixture, files[i][0], files[i][1]);
    fixture->sandbox = fm_sandbox_open(confined != NULL, &error);
    g_assert_no_error(error);
}

static void tear_down(Fixture *fixture, gconstpointer data G_GNUC_UNUSED)
{
    fm_sandbox_free(fixture->sandbox);
    g_free(fixture->source);
    g_free(fixture->work);
    fm_scratch_free(fixture->folder);
}

static FmBuild *open_build(const Fixture *fixture)
{
    g_autoptr(GError) error = NULL;
    FmBuildOptions options = {
        .source = fixture->source, .work = fixture->work, .undefined = true, .jobs = 2};
    FmBuild *build = fm_build_open(fixture->sandbox, &options, fm_deadline_in(SECONDS), &error);
    g_assert_no_error(error);
    return build;
}

static FmHarness *only_harness(FmBuild *build)
{
    g_autoptr(GPtrArray) harnesses = fm_build_find_harnesses(build, FM_NEVER);
    g_assert_cmpuint(harnesses->len, ==, 1);
    return fm_harness_copy(harnesses->pdata[0]);
}

static int status_of(const FmCommand *command)
{
    g_autoptr(FmOutcome) outcome = fm_command_run(command, fm_deadline_in(SECONDS), NULL);
    g_test_message("%s", outcome->err->str);
    return outcome->status;
}

static int answer_of(FmBuild *build, const FmHarness *harness)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(FmTarget) target =
        fm_build_target(build, harness, FM_VARIANT_REPLAY, fm_deadline_in(SECONDS), &error);
    g_assert_no_error(error);
    g_autoptr(FmCommand) command =
        fm_command_new(target->sandbox, target->program, "/dev/null", NULL);
    return status_of(command);
}

static bool exists(const char *folder, const char *path)
{
    g_autofree char *file = g_build_filename(folder, path, NULL);
    return g_file_test(file, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK);
}

static void take_away(const char *folder, const char *path)
{
    g_autofree char *file = g_build_filename(folder, path, NULL);
    g_assert_cmpint(unlink(file), ==, 0);
}

static void test_reopening(Fixture *fixture, gconstpointer data G_GNUC_UNUSED)
{
    put(fixture, "notes.md", "");
    g_autoptr(FmBuild) first = open_build(fixture);
    g_autoptr(FmHarness) harness = only_harness(first);
    g_assert_cmpint(answer_of(first, harness), ==, 123);

    take_away(fixture->work, "build.log");
    take_away(fixture->source, "notes.md");
    put(fixture, files[2][0], files[2][1]);
    g_autoptr(FmBuild) same = open_build(fixture);
    g_assert_false(exists(fixture->work, "build.log"));
    g_assert_false(exists(fixture->work, "src/notes.md"));
    g_assert_cmpstr(fm_build_project(same)->digest, ==, fm_build_project(first)->digest);

    put(fixture, "answer.h", "#define TENS 30\nint answer(void);\n");
    g_autoptr(FmBuild) edited = open_build(fixture);
    g_assert_cmpint(answer_of(edited, harness), ==, 133);
    g_assert_cmpstr(fm_build_project(edited)->digest, !=, fm_build_project(first)->digest);

    take_away(fixture->source, "fuzz/target.c");
    g_autoptr(FmBuild) without = open_build(fixture);
    g_assert_false(exists(fixture->work, "src/fuzz/target.c"));
    g_assert_cmpint(answer_of(without, harness), ==, 133);
}

static bool tests_pass(FmBuild *build, const char *command)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(FmTestResult) result = fm_build_test(build, command, fm_deadline_in(SECONDS), &error);
    g_assert_no_error(error);
    g_test_message("%s", result->log);
    g_assert_true(result->ran);
    return result->passed;
}

static void test_changes(Fixture *fixture, gconstpointer data G_GNUC_UNUSED)
{
    static const char header[] = "#define TENS 40\nint answer(void);\n";
    g_autoptr(FmBuild) build = open_build(fixture);
    g_autoptr(FmHarness) harness = only_harness(build);
    g_assert_true(tests_pass(build, NULL));
    g_assert_true(tests_pass(build, "test -f libanswer.a"));

    g_autoptr(GHashTable) changes = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GBytes) content = g_bytes_new_static(header, strlen(header));
    g_hash_table_insert(changes, (char *)"answer.h", content);
    g_autofree char *work = g_build_filename(fixture->folder, "changed", NULL);
    g_autoptr(FmBuild) changed = fm_build_with_changes(build, changes, work, NULL);
    g_assert_cmpint(answer_of(changed, harness), ==, 143);
    g_assert_false(tests_pass(changed, NULL));
    g_assert_cmpint(answer_of(build, harness), ==, 123);
}

static void test_recipe(Fixture *fixture, gconstpointer data G_GNUC_UNUSED)
{
    g_autoptr(FmBuild) build = open_build(fixture);
    g_autoptr(FmHarness) harness = only_harness(build);
    g_autofree char *recipe = fm_build_recipe(build, harness);
    g_assert_null(strstr(recipe, fixture->folder));
    g_autofree char *script = g_strconcat(
        "printf %s \"$1\" >\"$HARNESS\"\necho \"$2\" >\"$DRIVER\"\n", recipe, "./reproducer", NULL);
    g_autoptr(FmCommand) command = fm_command_new(
        fixture->sandbox, "sh", "-ec", script, "sh", harness->source,
        "int LLVMFuzzerInitialize(int *, char ***); int main(void) { LLVMFuzzerInitialize(0, 0); }",
        NULL);
    fm_sandbox_show(command->sandbox, fixture->source, FM_MOUNT_READ);
    fm_sandbox_setenv(command->sandbox, "SRC", fixture->source);
    fm_sandbox_setenv(command->sandbox, "HARNESS", "harness.c");
    fm_sandbox_setenv(command->sandbox, "DRIVER", "driver.c");
    g_assert_cmpint(status_of(command), ==, 123);
}

static void link_to(const Fixture *fixture, const char *path, const char *target)
{
    g_autofree char *file = g_build_filename(fixture->source, path, NULL);
    g_assert_cmpint(symlink(target, file), ==, 0);
}

static void test_copy(Fixture *fixture, gconstpointer data G_GNUC_UNUSED)
{
    g_autofree char *inside = g_build_filename(fixture->source, "answer.h", NULL);
    link_to(fixture, "tests/inside.h", inside);
    link_to(fixture, "outside", fixture->folder);
    link_to(fixture, "dangling", "../nothing");
    put(fixture, ".git/config", "");
    put(fixture, "old/CMakeCache.txt", "");
    put(fixture, "answer.o", "\177ELF from the user's own build");
    put(fixture, "libanswer.a", "!<arch>\n");
    g_autoptr(FmBuild) build = open_build(fixture);
    const FmProject *project = fm_build_project(build);
    g_assert_cmpstr(project->system, ==, "make");
    g_assert_true(fm_strings_contain(project->exported, "answer"));
    static const char *const absent[] = {"outside", "dangling", ".git", "old"};
    for (size_t i = 0; i < G_N_ELEMENTS(absent); i++)
        g_assert_false(exists(project->root, absent[i]));
    g_autofree char *link = g_build_filename(project->root, "tests/inside.h", NULL);
    g_autofree char *target = g_file_read_link(link, NULL);
    g_assert_cmpstr(target, ==, "../answer.h");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add("/build/reopening", Fixture, "confined", set_up, test_reopening, tear_down);
    g_test_add("/build/changes", Fixture, "confined", set_up, test_changes, tear_down);
    g_test_add("/build/changes-without-sandbox", Fixture, NULL, set_up, test_changes, tear_down);
    g_test_add("/build/recipe", Fixture, "confined", set_up, test_recipe, tear_down);
    g_test_add("/build/copy", Fixture, "confined", set_up, test_copy, tear_down);
    return g_test_run();
}
