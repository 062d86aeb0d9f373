#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "patch/apply.h"

#define SOURCE "int a;\n\nint f(void)\n{\n\treturn 1;\n}\n\nint g(void)\n{\n\treturn 1;\n}\n"
#define FIXED "int a;\n\nint f(void)\n{\n\treturn 1;\n}\n\nint g(void)\n{\n\treturn 2;\n}\n"
#define HEADER "--- a/src/x.c\n+++ b/src/x.c\n"
#define BODY " int g(void)\n {\n-\treturn 1;\n+\treturn 2;\n }\n"
#define HUNK "@@ -8,4 +8,4 @@\n" BODY
#define EDIT(old, new) "<<<<<<< SEARCH\n" old "=======\n" new ">>>>>>> REPLACE\n"

static FmChange *apply(const char *source, const char *text, GError **error)
{
    g_autoptr(FmScratch) root = g_dir_make_tmp("patch-XXXXXX", NULL);
    g_assert_true(fm_file_write_beneath(root, "src/x.c", source, -1, NULL));
    g_assert_true(fm_file_write_beneath(root, "a b/\xc3\xa4.c", source, -1, NULL));
    g_autofree char *link = g_build_filename(root, "link", NULL);
    g_assert_cmpint(symlink("src", link), ==, 0);
    return fm_apply_patch(root, text, "src/x.c", error);
}

static void assert_gives(const char *source, const char *text, const char *expected)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(FmChange) change = apply(source, text, &error);
    g_assert_no_error(error);
    g_assert_cmpuint(change->files->len, ==, 1);
    g_assert_cmpstr(((FmChangedFile *)change->files->pdata[0])->after, ==, expected);
}

static void test_mangled_forms(void)
{
    const char *const forms[] = {
        HEADER HUNK,
        HEADER "@@ -1,9 +1,2 @@\n" BODY,
        HEADER "@@ ... @@\n" BODY,
        HEADER "@@ -10 +10 @@\n-\treturn 1;\n+\treturn 2;\n",
        HUNK,
        "\xef\xbb\xbf" HEADER HUNK "\n\n",
        "--- src/x.c\t2020-01-01\n+++ src/x.c\t2020-01-02\n" HUNK,
        "--- x.c.orig\n+++ x.c\n" HUNK,
        "--- ./src/x.c\n+++ ./src/x.c.new\n" HUNK,
        "--- old/src/x.c\n+++ new/src/x.c\n" HUNK,
        "--- \"a/a b/\\303\\244.c\"\n+++ \"b/a b/\\303\\244.c\"\n" HUNK,
        "Here:\n```diff\n" HEADER HUNK "```\n- one\n- two\n",
        HEADER HUNK "\nThat is all:\n- it returns 2\n",
        "From 1\nSubject: x\n\n---\n src/x.c | 2 +-\n\ndiff --git a/src/x.c b/src/x.c\n" HEADER HUNK
        "-- \n2.39.5\n",
        HEADER "@@ -7,5 +7,5 @@\n\nint g(void)\n{\n-    return 1;  \n+\treturn 2;\n}\n",
        HEADER "@@ -6,6 +6,6 @@\n /* gone */\n \n" BODY,
        "src/x.c\n" EDIT("int g(void)\n{\n\treturn 1;\n", "int g(void)\n{\n\treturn 2;\n"),
        "Change g.\n\n**`src/x.c`**\n```c\n" EDIT("g(void)\n{\n\treturn 1\n",
                                                  "g(void)\n{\n\treturn 2\n") "```\n",
    };
    for (size_t at = 0; at < G_N_ELEMENTS(forms); at++) {
        g_autoptr(GString) crlf = g_string_new(forms[at]);
        g_string_replace(crlf, "\n", "\r\n", 0);
        assert_gives(SOURCE, forms[at], FIXED);
        assert_gives(SOURCE, crlf->str, FIXED);
    }
}

static void test_source_keeps_its_bytes(void)
{
    assert_gives("a\r\n/* caf\xe9 */\r\nb\r\n", "@@\n a\n /* caf\xc3\xa9 */\n+new\n b\n",
                 "a\r\n/* caf\xe9 */\r\nnew\r\nb\r\n");
    assert_gives("a\nb", "@@\n a\n b\n+c\n", "a\nb\nc\n");
    assert_gives("a\nb\n", "@@\n a\n-b\n+c\n\\ No newline at end of file\n", "a\nc");
    assert_gives("", "--- /dev/null\n+++ b/src/new.h\n@@ -0,0 +1 @@\n+int n;\n", "int n;\n");
}

static void test_refusals(void)
{
    const struct {
        const char *text;
        const char *message;
    } cases[] = {
        {"", "neither a unified diff"},
        {HEADER "@@ -2 +2 @@\n-\treturn 1;\n+\treturn 2;\n", "fits at lines 5 and 10"},
        {EDIT("return\n", "return -\n"), "ambiguous"},
        {HEADER "@@\n-int b;\n+int c;\n", "fits nowhere"},
        {HEADER "@@\n+int c;\n", "no context"},
        {HEADER "@@\n-int a;\n+int a;\n", "changes nothing"},
        {"<<<<<<< SEARCH\nint a;\n=======\n", "cut short"},
        {"--- a/../x.c\n+++ b/../x.c\n" HUNK, "outside the source"},
        {"--- /src/x.c\n+++ /src/x.c\n" HUNK, "outside the source"},
        {"--- /dev/null\n+++ b/.git/hooks/x\n@@ -0,0 +1 @@\n+x\n", "outside the source"},
        {"--- a/link/x.c\n+++ b/link/x.c\n" HUNK, "cannot change link/x.c"},
        {"--- a/y.c\n+++ b/y.c\n" HUNK, "not in the source"},
        {"--- /dev/null\n+++ b/src/x.c\n@@ -0,0 +1 @@\n+x\n", "there already"},
    };
    for (size_t at = 0; at < G_N_ELEMENTS(cases); at++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(apply(SOURCE, cases[at].text, &error));
        g_assert_error(error, FM_ERROR, FM_ERROR_USAGE);
        if (!strstr(error->message, cases[at].message))
            g_error("case %zu: %s", at, error->message);
    }
}

static char *random_text(GRand *random, const GPtrArray *like)
{
    GString *text = g_string_new(NULL);
    FM_EACH(const char, line, like) {
        if (g_rand_int_range(random, 0, 8) == 0)
            g_string_append_printf(text, "new %u\n", g_rand_int(random));
        if (g_rand_int_range(random, 0, 8) > 0)
            g_string_append_printf(text, "%s\n", line);
    }
    return g_string_free(text, FALSE);
}

/* Few distinct lines make for hunks that fit in several places. */
static void test_own_diffs_apply_and_map_lines(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    for (int round = 0; round < 200; round++) {
        g_autoptr(GPtrArray) lines = fm_strings_new();
        for (int count = g_rand_int_range(random, 20, 60); count > 0; count--)
            g_ptr_array_add(lines, g_strnfill(g_rand_int_range(random, 0, 3), '-'));
        g_autofree char *before = random_text(random, lines), *after = random_text(random, lines);
        g_autoptr(FmChange) change = fm_change_new();
        g_assert_true(fm_change_add(change, "src/x.c", before, after, NULL));
        assert_gives(before, change->diff->str, after);

        g_auto(GStrv) old = g_strsplit(before, "\n", -1), new = g_strsplit(after, "\n", -1);
        guint gone = 0;
        for (int line = 1; old[line]; line++) {
            int moved = fm_change_moved_line(change, "src/x.c", line);
            gone += moved == 0;
            g_assert_cmpstr(old[line - 1], ==, moved ? new[moved - 1] : old[line - 1]);
        }
        g_assert_cmpuint(gone, ==, change->removed);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/patch/apply/mangled-forms", test_mangled_forms);
    g_test_add_func("/patch/apply/source-keeps-its-bytes", test_source_keeps_its_bytes);
    g_test_add_func("/patch/apply/refusals", test_refusals);
    g_test_add_func("/patch/apply/own-diffs", test_own_diffs_apply_and_map_lines);
    return g_test_run();
}
