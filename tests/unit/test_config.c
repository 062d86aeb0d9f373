/* Flags, and .fuzzmend.yml as people save it. */
#include "base/file.h"
#include "base/text.h"
#include "config/file.h"

static FmOptions *parse(const char *line, GError **error)
{
    g_auto(GStrv) words = g_strsplit(line, " ", -1);
    return fm_options_parse(FM_FOR_RUN, words, error);
}

static bool apply(FmOptions *options, const char *text, FmKeys keys, GError **error)
{
    g_autoptr(GBytes) bytes = g_bytes_new_static(text, strlen(text));
    return fm_config_apply(options, bytes, "/project", keys, error);
}

static void assert_refusal(const GError *error, const char *part)
{
    g_assert_error(error, FM_ERROR, FM_ERROR_USAGE);
    if (!strstr(error->message, part))
        g_error("\"%s\" lacks \"%s\"", error->message, part);
}

static void test_times(void)
{
    static const struct {
        const char *line;
        double seconds;
    } cases[] = {{"", 600},           {"--time 90", 90},      {"--time=90s", 90},
                 {"--time 10M", 600}, {"--time 1h30m", 5400}, {"--time 1.5m", 90}};
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(FmOptions) options = parse(cases[i].line, NULL);
        g_assert_cmpfloat(options->time, ==, cases[i].seconds);
    }
}

static void test_bad_flags(void)
{
    static const char *const cases[][2] = {
        {"--tiem 5", "nearest is --time"},
        {"--time", "needs a value"},
        {"--time 0", "above zero"},
        {"--time 1h30", "1h30m"},
        {"--time -5", "above zero"},
        {"--jobs 0", "from 1"},
        {"--jobs 2x", "whole number"},
        {"--shard 0/4", "I/N"},
        {"--shard 5/4", "I/N"},
        {"--fail-on some", "new, any, never"},
        {"--engines afl,honggfuzz", "honggfuzz"},
        {"--engines ,", "not one of"},
        {"--reason x", "no option"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(parse(cases[i][0], &error));
        assert_refusal(error, cases[i][1]);
    }
}

static void test_lists(void)
{
    g_autoptr(FmOptions) options =
        parse("--engines AFL --seeds /a --seeds /b,c --shard 2/4 --no-fuzz=yes dir", NULL);
    g_autofree char *engines = fm_strings_join(options->engines, "|");
    g_autofree char *seeds = fm_strings_join(options->seeds, "|");
    g_assert_cmpstr(engines, ==, "afl");
    g_assert_cmpstr(seeds, ==, "/a|/b,c");
    g_assert_true(options->shard_index == 2 && options->shard_count == 4 && options->no_fuzz);
    g_assert_cmpstr(options->arguments->pdata[0], ==, "dir");
}

static void test_file_as_people_save_it(void)
{
    static const char *const forms[] = {
        "generate: never\nseeds: [my seeds]\ndismissed:\n  abcdef012345: known\n",
        "\xEF\xBB\xBF# ours\r\n\r\ngenerate: never\r\nseeds:\r\n  - my seeds\r\n\r\ndismissed:\r\n "
        " abcdef012345: known",
        "---\nGenerate: \"NEVER\"\nseeds: './my seeds/'\nbuild_command:\ndismissed:\n- id: "
        "ABCDEF012345\n  reason: known\n",
        "{\"generate\": \"never\", \"seeds\": \".\\\\my seeds\", \"dismissed\": "
        "[{\"abcdef012345\": \"known\"}]}",
    };
    for (gsize i = 0; i < G_N_ELEMENTS(forms); i++) {
        g_autoptr(FmOptions) options = parse("", NULL);
        g_autoptr(GError) error = NULL;
        apply(options, forms[i], FM_KEYS_ALL, &error);
        g_assert_no_error(error);
        g_assert_cmpstr(options->generate, ==, "never");
        g_assert_cmpstr(options->seeds->pdata[0], ==, "/project/my seeds");
        g_assert_cmpstr(g_hash_table_lookup(options->dismissed, "abcdef012345"), ==, "known");
        g_assert_null(options->build_command);
    }
}

static void test_bad_files(void)
{
    g_autofree char *deep = g_strnfill(500000, '[');
    const char *const cases[][2] = {
        {"\n\nbuild-comand: make\n",
         "line 3: unknown key \"build-comand\". Did you mean \"build-command\"?"},
        {"no-sandbox: yes\n", "may not set"},
        {"llm-endpoint: http://x\n", "may not set"},
        {"seeds: /etc\n", "outside the source"},
        {"dict: [a, ../b]\n", "outside the source"},
        {"build-root: ..\n", "outside the source"},
        {"seeds: a\nseeds: b\n", "twice"},
        {"seeds:\n\t- a\n", "line 2"},
        {"generate: [a]\n", "one plain value"},
        {"- a\n", "key: value"},
        {"# caf\xE9\n", "UTF-8"},
        {"seeds: a\n---\ngenerate: never\n", "second document"},
        {"exclude-paths:\n- *.c\n", "quotes"},
        {"dismissed: [x]\n", "ID: reason"},
        {deep, "too deeply"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(FmOptions) options = parse("", NULL);
        g_autoptr(GError) error = NULL;
        g_assert_false(apply(options, cases[i][0], FM_KEYS_ALL, &error));
        assert_refusal(error, cases[i][1]);
    }
}

static void test_flags_and_base_win(void)
{
    g_autoptr(FmOptions) options = parse("--test-command flag", NULL);
    g_assert_true(apply(options,
                        "test-command: file\nbuild-command: file\nseeds: src\nexclude-paths: "
                        "src\ndismissed: abcdef012345\n",
                        FM_KEYS_OTHER, NULL));
    g_assert_cmpstr(options->test_command, ==, "flag");
    g_assert_null(options->build_command);
    g_assert_cmpuint(options->seeds->len, ==, 1);
    g_assert_cmpuint(options->exclude_paths->len + g_hash_table_size(options->dismissed), ==, 0);
}

static void test_dismiss_keeps_the_file(void)
{
    static const char *const cases[][2] = {
        {"", "dismissed:\n  \"012345abcdef\": \"a: \\\"b\\\"\\n#c\"\n"},
        {"# top\r\nseeds: a",
         "# top\r\nseeds: a\r\ndismissed:\r\n  \"012345abcdef\": \"a: \\\"b\\\"\\n#c\"\r\n"},
        {"dismissed: # none\nseeds: a\n"},
        {"dismissed:\n    # why\n    aaaaaa: x\nseeds: a\n"},
        {"dismissed:\n- id: aaaaaa\n  reason: x\n"},
        {"dismissed: []\n"},
        {"\xEF\xBB\xBF"
         "dismissed: {aaaaaa: x}\n"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(FmScratch) folder = fm_folder_make_unique(g_get_tmp_dir(), "dismiss", NULL);
        g_autoptr(GError) error = NULL;
        fm_file_write_beneath(folder, FM_CONFIG_FILE, cases[i][0], -1, NULL);
        fm_config_dismiss(folder, "012345abcdef", "a: \"b\"\n#c", &error);
        g_assert_no_error(error);
        g_autoptr(FmOptions) options = parse("", NULL);
        g_assert_true(fm_config_load(options, folder, FM_KEYS_ALL, NULL));
        g_assert_cmpstr(g_hash_table_lookup(options->dismissed, "012345abcdef"), ==,
                        "a: \"b\"\n#c");
        g_assert_cmpuint(g_hash_table_size(options->dismissed), ==,
                         strstr(cases[i][0], "aaaaaa") ? 2 : 1);
        g_autofree char *text = fm_file_read_text_beneath(folder, FM_CONFIG_FILE, 1000, NULL);
        g_assert_true(!cases[i][1] || g_str_equal(text, cases[i][1]));
        g_assert_true(!strstr(cases[i][0], "# why") || strstr(text, "# why"));
    }
}

int main(int count, char **words)
{
    g_test_init(&count, &words, NULL);
    g_test_add_func("/times", test_times);
    g_test_add_func("/bad-flags", test_bad_flags);
    g_test_add_func("/lists", test_lists);
    g_test_add_func("/file-as-people-save-it", test_file_as_people_save_it);
    g_test_add_func("/bad-files", test_bad_files);
    g_test_add_func("/flags-and-base-win", test_flags_and_base_win);
    g_test_add_func("/dismiss-keeps-the-file", test_dismiss_keeps_the_file);
    return g_test_run();
}
