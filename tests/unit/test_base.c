/* Confined files, text, and the log's defences. */
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "record/finding.h"

static void test_no_symlink_is_followed(void)
{
    g_autoptr(FmScratch) top = fm_folder_make_unique(g_get_tmp_dir(), "base", NULL);
    g_autofree char *root = g_build_filename(top, "root", NULL);
    g_autofree char *folder_link = g_build_filename(root, "folder", NULL);
    g_autofree char *file_link = g_build_filename(root, "file", NULL);
    g_assert_true(fm_file_write_beneath(top, "outside/secret", "secret", -1, NULL) &&
                  fm_file_write_beneath(root, "a/b", "b", -1, NULL));
    g_assert_true(symlink("../outside", folder_link) == 0 &&
                  symlink("../outside/secret", file_link) == 0);

    static const char *const escapes[] = {"folder/secret", "file", "../outside/secret",
                                          "a/../../outside/secret"};
    for (gsize i = 0; i < G_N_ELEMENTS(escapes); i++)
        g_assert_null(fm_file_read_beneath(root, escapes[i], 100, NULL));
    g_autoptr(GPtrArray) files = fm_folder_list(root, true);
    g_assert_cmpuint(files->len, ==, 1);
    g_assert_false(fm_file_write_beneath(root, "folder/secret", "x", -1, NULL));
    g_assert_true(fm_file_write_beneath(root, "file", "x", -1, NULL));
    fm_folder_remove(root);
    g_assert_false(g_file_test(root, G_FILE_TEST_EXISTS));
    g_autofree char *secret = fm_file_read_text_beneath(top, "outside/secret", 6, NULL);
    g_assert_cmpstr(secret, ==, "secret");
    g_assert_null(fm_file_read_beneath(top, "outside/secret", 5, NULL));
}

static void test_fill_is_one_pass(void)
{
    g_autofree char *text = fm_text_fill("{{A}} {{{B}}} {{C}}", "A", "{{B}}", "B", "b", NULL);
    g_assert_cmpstr(text, ==, "{{B}} {b} {{C}}");
}

static char *random_text(GRand *random)
{
    GString *text = g_string_new(NULL);
    for (int length = g_rand_int_range(random, 0, 40); length > 0; length--) {
        if (g_rand_boolean(random))
            g_string_append_unichar(text, g_rand_int_range(random, 1, 0x3000));
        else
            g_string_append_c(text, (char)g_rand_int_range(random, 1, 256));
    }
    return g_string_free(text, FALSE);
}

static void test_any_text_clips_and_survives_a_record(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int turn = 0; turn < 500; turn++) {
        g_autoptr(FmFinding) finding = fm_finding_new();
        finding->harness.source = random_text(random);
        gsize limit = g_rand_int_range(random, 0, 30);
        g_autofree char *clipped = fm_text_clip(finding->harness.source, limit);
        g_assert_true(g_utf8_validate(clipped, -1, NULL) && strlen(clipped) <= limit);

        finding->input = g_bytes_new(finding->harness.source,
                                     turn % 2 ? strlen(finding->harness.source) + 1 : 0);
        g_autofree char *json = fm_record_print(&fm_finding_type, finding);
        g_assert_true(g_utf8_validate(json, -1, NULL));
        g_autoptr(FmFinding) read = fm_record_parse(&fm_finding_type, json, NULL);
        g_autoptr(FmFinding) copy = fm_finding_copy(read);
        g_assert_cmpstr(copy->harness.source, ==, finding->harness.source);
        g_assert_true(g_bytes_equal(copy->input, finding->input));
    }
}

static void test_log_stays_text(void)
{
    if (g_test_subprocess()) {
        fm_log_add_secret("sk-secret");
        fm_log_print("::error::a\n \t::stop\r::x ##[group] \033[2J sk-secret \xFF a::b");
        return;
    }
    g_test_trap_subprocess(NULL, 0, 0);
    g_test_trap_assert_passed();
    g_test_trap_assert_stdout(
        "*\\::error::a\n \t\\::stop\\x0d::x ##\\[group] \\x1b[2J [redacted] \xEF\xBF\xBD a::b\n*");
}

int main(int count, char **words)
{
    g_test_init(&count, &words, NULL);
    g_test_add_func("/no-symlink-is-followed", test_no_symlink_is_followed);
    g_test_add_func("/fill-is-one-pass", test_fill_is_one_pass);
    g_test_add_func("/any-text", test_any_text_clips_and_survives_a_record);
    g_test_add_func("/log-stays-text", test_log_stays_text);
    return g_test_run();
}
