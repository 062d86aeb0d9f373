/* The state: changes, merging, damage, newer formats and locks. */
#include <unistd.h>

#include "base/file.h"
#include "state/store/database.h"

static char *top;

static FmStore *open_state(const char *name, FmStoreMode mode, GError **error)
{
    g_autofree char *folder = g_build_filename(top, name, NULL);
    return fm_store_open(folder, mode, error);
}

/* `events` has a letter for each event of its history. */
static void save(FmStore *store, const char *id, FmStatus status, const char *events)
{
    g_autoptr(FmFinding) finding = fm_finding_new();
    finding->id = g_strdup(id);
    finding->status = status;
    finding->input = g_bytes_new_take(g_strnfill(3000, 'x'), 3000);
    for (; *events; events++)
        g_ptr_array_add(finding->history, fm_event_copy(&(FmEvent){.what = (char[]){*events, 0}}));
    g_assert_true(fm_store_save_finding(store, finding, NULL));
}

static void assert_findings(FmStore *store, const char *expected)
{
    g_autoptr(GPtrArray) findings = fm_store_findings(store, NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    FM_EACH(const FmFinding, finding, findings)
        g_string_append_printf(text, "%s:%s ", finding->id, fm_status_names[finding->status]);
    g_assert_cmpstr(g_strchomp(text->str), ==, expected);
}

static void test_change_leaves_the_default_branch(void)
{
    g_autoptr(FmStore) store = open_state("change", FM_STORE_WRITE, NULL);
    save(store, "aa", FM_STATUS_KNOWN, "f");
    fm_store_use_change(store, "refs/pull/1/merge");
    save(store, "aa", FM_STATUS_FIXED, "fx");
    save(store, "ab", FM_STATUS_NEW, "f");
    assert_findings(store, "aa:fixed ab:new");
    fm_store_use_change(store, NULL);
    assert_findings(store, "aa:known");
    g_autoptr(FmFinding) found = fm_store_finding(store, "AB", NULL);
    g_assert_nonnull(found);
    g_assert_null(fm_store_finding(store, "a", NULL));
}

static void test_merge_in_either_order(void)
{
    g_autoptr(FmStore) first = open_state("first", FM_STORE_WRITE, NULL);
    g_autoptr(FmStore) second = open_state("second", FM_STORE_WRITE, NULL);
    save(first, "mended", FM_STATUS_FIXED, "fx");
    save(second, "mended", FM_STATUS_KNOWN, "f");
    save(first, "flaky", FM_STATUS_REGRESSED, "fr");
    save(second, "flaky", FM_STATUS_FIXED, "fx");
    save(second, "own", FM_STATUS_NEW, "f");
    fm_store_set_note(second, "test/note", "old");
    fm_store_set_note(first, "test/note", "new");
    fm_store_set_note(first, "test/note", NULL);
    g_autoptr(FmRound) round = fm_round_new();
    fm_store_add_round(second, round, NULL);
    g_assert_true(fm_store_merge(first, second, NULL) && fm_store_merge(second, first, NULL) &&
                  fm_store_merge(first, second, NULL));
    assert_findings(first, "flaky:regressed mended:fixed own:new");
    assert_findings(second, "flaky:regressed mended:fixed own:new");
    g_assert_null(fm_store_note(second, "test/note"));
    g_autoptr(GPtrArray) rounds = fm_store_rounds(first, NULL);
    g_assert_cmpuint(rounds->len, ==, 1);
}

static guint count_files(const char *name, const char *prefix)
{
    g_autofree char *folder = g_build_filename(top, name, NULL);
    g_autoptr(GPtrArray) files = fm_folder_list(folder, false);
    guint count = 0;
    FM_EACH(const char, file, files)
        count += g_str_has_prefix(file, prefix);
    return count;
}

static void test_damage_is_set_aside(void)
{
    g_autoptr(FmStore) store = open_state("damaged", FM_STORE_WRITE, NULL);
    g_autofree char *path = g_build_filename(fm_store_folder(store), FM_STORE_DATABASE, NULL);
    save(store, "aa", FM_STATUS_KNOWN, "f");
    save(store, "bb", FM_STATUS_KNOWN, "f");
    fm_store_script(store, "UPDATE findings SET record = replace(record, '\"bb\"', '\"../bb\"')",
                    NULL);
    fm_store_close(store);
    g_assert_null(open_state("damaged", FM_STORE_READ, NULL));
    store = open_state("damaged", FM_STORE_WRITE, NULL);
    assert_findings(store, "aa:known");

    for (int i = 0; i < 20; i++)
        save(store, (char[]){'c', (char)('a' + i), 0}, FM_STATUS_KNOWN, "f");
    fm_store_close(store);
    g_assert_cmpint(truncate(path, 90000), ==, 0);
    store = open_state("damaged", FM_STORE_WRITE, NULL);
    g_autoptr(FmFinding) early = fm_store_finding(store, "aa", NULL);
    g_assert_nonnull(early);

    fm_store_close(store);
    fm_file_write(path, "this is no database, though it is long enough to be taken for one", -1,
                  NULL);
    store = open_state("damaged", FM_STORE_WRITE, NULL);
    assert_findings(store, "");
    g_assert_cmpuint(count_files("damaged", "state.db.damaged-"), ==, 3);
}

static void test_newer_or_busy_is_refused(void)
{
    g_autoptr(FmStore) store = open_state("newer", FM_STORE_WRITE, NULL);
    g_autoptr(GError) busy = NULL;
    g_assert_null(open_state("newer", FM_STORE_WRITE, &busy));
    g_assert_nonnull(strstr(busy->message, "another fuzzmend"));
    fm_store_script(store, "PRAGMA user_version = 999", NULL);
    g_clear_pointer(&store, fm_store_close);
    g_autoptr(GError) newer = NULL;
    g_assert_null(open_state("newer", FM_STORE_WRITE, &newer));
    g_assert_nonnull(strstr(newer->message, "newer fuzzmend"));
    g_assert_cmpuint(count_files("newer", "state.db"), ==, 1);
}

static FmFinding *keep_none(const FmFinding *finding G_GNUC_UNUSED,
                            bool of_default_branch G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
    return NULL;
}

static void test_export_leaves_no_trace(void)
{
    g_autoptr(FmStore) store = open_state("export", FM_STORE_WRITE, NULL);
    save(store, "telltale", FM_STATUS_NEW, "f");
    fm_store_set_note(store, "private/note", "telltale");
    fm_store_set_note(store, "test/note", "harmless");
    g_autofree char *file = g_build_filename(top, "exported", NULL);
    g_assert_true(fm_store_export(store, file, keep_none, NULL, NULL, NULL));
    g_autoptr(GBytes) bytes = fm_file_read(file, 1 << 20, NULL);
    g_assert_null(memmem(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), "telltale", 8));
    g_assert_nonnull(memmem(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), "harmless", 8));
}

int main(int count, char **words)
{
    g_test_init(&count, &words, NULL);
    g_autoptr(FmScratch) scratch = fm_folder_make_unique(g_get_tmp_dir(), "store", NULL);
    top = scratch;
    g_test_add_func("/change", test_change_leaves_the_default_branch);
    g_test_add_func("/merge", test_merge_in_either_order);
    g_test_add_func("/damage", test_damage_is_set_aside);
    g_test_add_func("/newer-or-busy", test_newer_or_busy_is_refused);
    g_test_add_func("/export", test_export_leaves_no_trace);
    return g_test_run();
}
