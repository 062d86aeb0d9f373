/* Seeds, dictionaries and formats, from small projects that each test writes. */
#include <archive.h>
#include <archive_entry.h>
#include <string.h>
#include <unistd.h>

#include "base/asset.h"
#include "base/file.h"
#include "seeds/dictionary.h"
#include "seeds/literals.h"
#include "seeds/seeds.h"
#include "seeds/zip.h"

#define HAS(inputs, literal) (place_of(inputs, literal, sizeof(literal) - 1) >= 0)
#define PLACE(inputs, literal) place_of(inputs, literal, sizeof(literal) - 1)

static int place_of(const GPtrArray *inputs, const void *data, gsize size)
{
    g_autoptr(GBytes) wanted = g_bytes_new(data, size);
    for (guint i = 0; i < inputs->len; i++)
        if (g_bytes_equal(inputs->pdata[i], wanted))
            return i;
    return -1;
}

/* Takes path and text pairs. C files under src/ are the library. */
static FmProject *make_project(const char *root, const char *const *files)
{
    FmProject *project = fm_project_new();
    project->root = g_strdup(root);
    for (; *files; files += 2) {
        g_assert_true(fm_file_write_beneath(root, files[0], files[1], -1, NULL));
        if (g_str_has_prefix(files[0], "src/") && g_str_has_suffix(files[0], ".c")) {
            g_ptr_array_add(project->units, fm_unit_new());
            ((FmUnit *)project->units->pdata[project->units->len - 1])->path = g_strdup(files[0]);
        }
    }
    return project;
}
#define PROJECT(root, ...) make_project(root, (const char *const[]){__VA_ARGS__, NULL})

static GPtrArray *literals_of(const char *source)
{
    g_autoptr(FmConstants) constants = fm_constants_new();
    return fm_literals_read(constants, source, strlen(source));
}

static const char test_source[] = "#include \"not-a-seed.h\"\n"
                                  "#define HEAD \"<?head?>\" \\\n  \"\\n\"\n"
                                  "enum { ZERO, CODE = 0x10, NEXT };\n"
                                  "/* \"comment\" caf\xe9 */ // \"another\n"
                                  "a = HEAD \"<a>\" /* between */\n  \"</a>\";\n"
                                  "b = \"\\x41\\101\\0\\u00e9\\\"\\\\\"; q = '\"';\n"
                                  "c = u8R\"x(raw \\n\n)\" end)x\";\n"
                                  "d[] = {0xff, 'A', (char)-2, NEXT, 0x1234 >> 8, address,};\n"
                                  "e[] = {1000, 2000};\n";

static void test_literals(void)
{
    g_autoptr(GPtrArray) literals = literals_of(test_source);
    g_assert_true(HAS(literals, "<?head?>\n<a></a>"));
    g_assert_true(HAS(literals, "AA\0\xc3\xa9\"\\"));
    g_assert_true(HAS(literals, "raw \\n\n)\" end"));
    g_assert_true(HAS(literals, "\xff\x41\xfe\x11\x12\x01"));
    g_assert_true(HAS(literals, "<?head?>\n"));
    g_assert_cmpuint(literals->len, ==, 5);
}

static void test_literals_as_people_save_them(void)
{
    g_autoptr(GString) saved = g_string_new(test_source);
    g_string_replace(saved, "\n", "\r\n", 0);
    g_string_prepend(saved, "\xef\xbb\xbf");
    g_autoptr(GPtrArray) clean = literals_of(test_source);
    g_autoptr(GPtrArray) literals = literals_of(saved->str);
    g_assert_cmpuint(literals->len, ==, clean->len);
    for (guint i = 0; i < clean->len; i++)
        g_assert_true(g_bytes_equal(literals->pdata[i], clean->pdata[i]));
}

static void test_any_cut_of_a_source_is_read_within_it(void)
{
    for (gsize size = 1; size < sizeof test_source; size++) {
        g_autofree char *exact = g_memdup2(test_source, size);
        g_autoptr(FmConstants) constants = fm_constants_new();
        g_autoptr(GPtrArray) literals = fm_literals_read(constants, exact, size);
        g_assert_cmpuint(literals->len, <=, 6);
    }
}

static void test_doubling_macros_stay_bounded(void)
{
    g_autoptr(GString) source = g_string_new("#define M0 \"ab\"\n");
    for (int i = 1; i < 400; i++)
        g_string_append_printf(source, "#define M%d M%d M%d\n", i, i - 1, i - 1);
    g_autoptr(GPtrArray) literals = literals_of(source->str);
    gsize total = 0;
    FM_EACH(GBytes, literal, literals)
        total += g_bytes_get_size(literal);
    g_assert_cmpuint(total, <, 9 * FM_MIB);
}

static void write_zip(const char *path, const char *name, const void *data, gsize size)
{
    struct archive *zip = archive_write_new();
    archive_write_set_format_zip(zip);
    archive_write_set_bytes_in_last_block(zip, 1);
    g_assert_cmpint(archive_write_open_filename(zip, path), ==, ARCHIVE_OK);
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, name);
    archive_entry_set_filetype(entry, AE_IFREG);
    archive_entry_set_size(entry, size);
    archive_write_header(zip, entry);
    archive_write_data(zip, data, size);
    archive_entry_free(entry);
    archive_write_free(zip);
}

static void test_harvest(void)
{
    g_autoptr(FmScratch) outside = g_dir_make_tmp(NULL, NULL);
    g_autoptr(FmScratch) root = g_dir_make_tmp(NULL, NULL);
    g_autoptr(FmProject) project = PROJECT(
        root, "Fuzz/Seeds/a b", "from the corpus", "tests/data/x.bin", "sample=1", "tests/same.bin",
        "sample=1", "tests/Makefile", "all:", "tests/run", "#!/bin/sh", "doc/guide.txt", "prose",
        "src/lib.c", "char *s = \"of the library\";", "tests/z.h", "#define KEY \"key\"",
        "tests/a.c", "f(\"the parser should have failed\"); f(KEY \"=[value]\");");
    g_autofree char *zip = g_build_filename(root, "x_seed_corpus.zip", NULL);
    write_zip(zip, "../escape", "zipped", 6);
    g_autofree char *secret = g_build_filename(outside, "secret", NULL);
    g_autofree char *file_link = g_build_filename(root, "tests", "link.bin", NULL);
    g_autofree char *folder_link = g_build_filename(root, "corpus", NULL);
    g_assert_true(fm_file_write(secret, "secret", -1, NULL));
    g_assert_cmpint(symlink(secret, file_link) | symlink(outside, folder_link), ==, 0);

    g_autoptr(GPtrArray) seeds = fm_seeds_harvest(project, FM_NEVER);
    g_assert_cmpint(PLACE(seeds, "from the corpus") + PLACE(seeds, "zipped"), ==, 0 + 1);
    g_assert_cmpint(PLACE(seeds, "sample=1") + PLACE(seeds, "key=[value]"), ==, 2 + 3);
    g_assert_cmpint(PLACE(seeds, "the parser should have failed") + PLACE(seeds, "key"), ==, 4 + 5);
    g_assert_cmpuint(seeds->len, ==, 6);

    g_autoptr(GPtrArray) late = fm_seeds_harvest(project, fm_deadline_in(0));
    g_assert_cmpuint(late->len, ==, 0);
}

static void test_named_seeds(void)
{
    g_autoptr(FmScratch) root = g_dir_make_tmp(NULL, NULL);
    fm_project_free(PROJECT(root, "in/deep/a", "first", "bad.zip", "PK\3\4 damaged"));
    g_autofree char *folder = g_build_filename(root, "in", NULL);
    g_autofree char *good = g_build_filename(root, "GOOD.ZIP", NULL);
    g_autofree char *bad = g_build_filename(root, "bad.zip", NULL);
    write_zip(good, "a", "second", 6);
    g_autoptr(GPtrArray) seeds = fm_inputs_new();
    g_autoptr(GError) error = NULL;
    g_assert_true(fm_seeds_read(seeds, folder, NULL) && fm_seeds_read(seeds, good, NULL));
    g_assert_false(fm_seeds_read(seeds, bad, &error));
    g_assert_error(error, FM_ERROR, FM_ERROR_USAGE);
    g_assert_nonnull(strstr(error->message, "bad.zip"));
    g_assert_true(seeds->len == 2 && HAS(seeds, "first") && HAS(seeds, "second"));
}

static void test_a_zip_that_unpacks_past_the_limit(void)
{
    g_autoptr(FmScratch) root = g_dir_make_tmp(NULL, NULL);
    g_autofree char *path = g_build_filename(root, "bomb.zip", NULL);
    g_autofree void *zeros = g_malloc0(2 * FM_MIB);
    write_zip(path, "a", zeros, 2 * FM_MIB);
    g_autoptr(GBytes) zip = fm_file_read(path, FM_MIB, NULL);
    g_autoptr(GPtrArray) seeds = fm_inputs_new();
    g_autoptr(GError) error = NULL;
    g_assert_false(fm_zip_read_seeds(seeds, zip, "bomb.zip", FM_MIB, &error));
    g_assert_nonnull(strstr(error->message, "or 1 MiB"));
}

static GPtrArray *tokens_of(const FmDictionary *dictionary)
{
    GPtrArray *tokens = fm_inputs_new();
    for (guint i = 0; i < fm_dictionary_size(dictionary); i++)
        g_ptr_array_add(tokens, g_bytes_ref(fm_dictionary_token(dictionary, i)));
    return tokens;
}

static void test_dictionaries_as_people_save_them(void)
{
    g_autoptr(FmDictionary) dictionary = fm_dictionary_new();
    g_assert_true(
        fm_dictionary_parse(dictionary,
                            "\xef\xbb\xbf# comment \"x\"\r\n\r\n  key@1 = \"a\\x0A\\xff\"\r\n"
                            "\"b\\\"\\\\\",\n\"c\"d\"\n\"e\\n\" # why\n\"\"\n\"c\"d\"",
                            "my.dict", NULL));
    g_autofree char *printed = fm_dictionary_print(dictionary);
    g_assert_cmpstr(printed, ==, "\"a\\x0a\\xff\"\n\"b\\x22\\x5c\"\n\"c\\x22d\"\n\"e\\x0a\"\n");
}

static void test_bad_dictionaries(void)
{
    static const char *const cases[][2] = {
        {"\"a\"\nbare\n", "my.dict, line 2: the token is not in double quotes"},
        {"\"a\"\n\n\"open\n", "my.dict, line 3: the closing quote is missing"},
        {"\"\\x4\"", "my.dict, line 1: a backslash"},
        {"\"\\", "my.dict, line 1: a backslash"},
        {"\xff\xfe\"", "my.dict is in UTF-16"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(FmDictionary) dictionary = fm_dictionary_new();
        g_autoptr(GError) error = NULL;
        g_assert_false(fm_dictionary_parse(dictionary, cases[i][0], "my.dict", &error));
        g_assert_error(error, FM_ERROR, FM_ERROR_USAGE);
        g_assert_true(g_str_has_prefix(error->message, cases[i][1]));
        g_assert_cmpuint(fm_dictionary_size(dictionary), ==, 0);
    }
}

static const char header[] = "#define MAGIC 0xCAFEF00Du\n"
                             "#define BASE (0x1200)\n"
                             "#define SECRET \"open\" \" the door\"\n"
                             "enum kind { FIRST = BASE + 0x33, SECOND };\n";
static const char library[] = "static const char spelled[] = {'A', 'N', 'Y', '\\0'};\n"
                              "int f(void) {\n"
                              "  fprintf(stderr, \"unexpected\"); note(\"cannot read the file\");\n"
                              "  switch (k) { case SECOND: return TAG('f', 'm', 't', ' '); }\n"
                              "  return !strncmp(p, \"keyword\", 7) || word == MAGIC;\n"
                              "}\n";

static void test_tokens_from_the_source(void)
{
    g_autoptr(FmScratch) root = g_dir_make_tmp(NULL, NULL);
    g_autoptr(FmProject) project = PROJECT(root, "include/a.h", header, "src/a.c", library);
    g_autoptr(FmDictionary) dictionary = fm_dictionary_new();
    fm_dictionary_add_source(dictionary, project);
    g_autoptr(GPtrArray) tokens = tokens_of(dictionary);
    g_assert_true(HAS(tokens, "keyword") && HAS(tokens, "fmt ") && HAS(tokens, "ANY"));
    g_assert_true(HAS(tokens, "\xca\xfe\xf0\x0d") && HAS(tokens, "\x0d\xf0\xfe\xca"));
    g_assert_true(HAS(tokens, "\x12\x34") && HAS(tokens, "\x34\x12") && HAS(tokens, "\x12\x33"));
    g_assert_false(HAS(tokens, "unexpected") || HAS(tokens, "cannot read the file"));
    g_assert_cmpint(PLACE(tokens, "keyword"), <, PLACE(tokens, "ANY"));
}

static void test_other_strings_do_not_drown_keywords(void)
{
    g_autoptr(GString) source = g_string_new(NULL);
    for (int i = 0; i < 5000; i++)
        g_string_append_printf(source, "use(\"name%d\");\n", i);
    g_string_append(source, "strcmp(p, \"keyword\");");
    g_autoptr(FmScratch) root = g_dir_make_tmp(NULL, NULL);
    g_autoptr(FmProject) project = PROJECT(root, "src/a.c", source->str);
    g_autoptr(FmDictionary) dictionary = fm_dictionary_new();
    fm_dictionary_add_source(dictionary, project);
    g_autoptr(GPtrArray) tokens = tokens_of(dictionary);
    g_assert_cmpint(PLACE(tokens, "keyword"), ==, 0);
    g_assert_cmpuint(tokens->len, <, 100);
}

static void test_tokens_from_guards(void)
{
    static const char *const guards[] = {"memcmp(p, SECRET, 13) == 0",
                                         "case SECOND:", "p[0] == 'G' && p[1] == 'O'",
                                         "!strcmp(p, spelled)", NULL};
    g_autoptr(FmScratch) root = g_dir_make_tmp(NULL, NULL);
    g_autoptr(FmProject) project = PROJECT(root, "include/a.h", header, "src/a.c", library);
    g_autoptr(GPtrArray) gaps = fm_gap_list_new();
    for (gsize i = 0; i < G_N_ELEMENTS(guards); i++) {
        g_ptr_array_add(gaps, fm_gap_new());
        ((FmGap *)gaps->pdata[i])->guard = g_strdup(guards[i]);
    }
    g_autoptr(FmDictionary) dictionary = fm_dictionary_new();
    g_assert_cmpuint(fm_dictionary_add_guards(dictionary, project, gaps), ==, 7);
    g_autoptr(GPtrArray) tokens = tokens_of(dictionary);
    g_assert_true(HAS(tokens, "open the door") && HAS(tokens, "GO") && HAS(tokens, "ANY"));
    g_assert_true(HAS(tokens, "\x34\x12") && HAS(tokens, "\0\0\x12\x34"));
    g_autoptr(FmDictionary) copy = fm_dictionary_copy(dictionary);
    g_assert_cmpuint(fm_dictionary_add_guards(copy, project, gaps), ==, 0);
}

static void test_recognition(void)
{
    static const char *const cases[][3] = {
        {"int myJSONParse(void);", "", "json"},
        {"/* A regular\n * expression engine */", "", "regex"},
        {"int decode(void);", "\x89PNG\r\n", "png"},
        {"int init(void); /* a gift under the hood */", "hello", NULL},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(FmScratch) root = g_dir_make_tmp(NULL, NULL);
        g_autoptr(FmProject) project =
            PROJECT(root, "src/a.c", cases[i][0], "tests/x", cases[i][1]);
        g_autoptr(GPtrArray) seeds = fm_seeds_harvest(project, FM_NEVER);
        g_assert_cmpstr(fm_seeds_recognise(seeds, project), ==, cases[i][2]);
    }
}

static void test_each_format_has_tokens_and_samples(void)
{
    g_autoptr(GPtrArray) names = fm_asset_names("dictionaries/");
    g_assert_cmpuint(names->len, >=, 25);
    FM_EACH(const char, name, names) {
        const char *start = strchr(name, '/') + 1;
        g_autofree char *format = g_strndup(start, strcspn(start, "."));
        g_autoptr(FmDictionary) dictionary = fm_dictionary_new();
        g_autoptr(GPtrArray) seeds = fm_inputs_new();
        fm_dictionary_add_format(dictionary, format);
        fm_seeds_add_format(seeds, format);
        g_assert_cmpuint(fm_dictionary_size(dictionary), >, 5);
        g_assert_cmpuint(seeds->len, >, 0);
        g_autofree char *printed = fm_dictionary_print(dictionary);
        g_autofree char *first_line = g_strdup_printf("# format: %s\n", format);
        g_assert_true(g_str_has_prefix(printed, first_line));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/seeds/literals", test_literals);
    g_test_add_func("/seeds/literals-as-saved", test_literals_as_people_save_them);
    g_test_add_func("/seeds/cut-sources", test_any_cut_of_a_source_is_read_within_it);
    g_test_add_func("/seeds/doubling-macros", test_doubling_macros_stay_bounded);
    g_test_add_func("/seeds/harvest", test_harvest);
    g_test_add_func("/seeds/named", test_named_seeds);
    g_test_add_func("/seeds/zip-limit", test_a_zip_that_unpacks_past_the_limit);
    g_test_add_func("/dictionary/as-saved", test_dictionaries_as_people_save_them);
    g_test_add_func("/dictionary/bad", test_bad_dictionaries);
    g_test_add_func("/dictionary/source", test_tokens_from_the_source);
    g_test_add_func("/dictionary/keywords-first", test_other_strings_do_not_drown_keywords);
    g_test_add_func("/dictionary/guards", test_tokens_from_guards);
    g_test_add_func("/formats/recognition", test_recognition);
    g_test_add_func("/formats/complete", test_each_format_has_tokens_and_samples);
    return g_test_run();
}
