#include "crypto/age.h"

#include "base/error.h"
#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"
#include "base/tool.h"

#define MAGIC "age-encryption.org/v1\n"

/* Runs age with `words` on `content`, in a folder that only the user can read. */
static GBytes *run_age(const GPtrArray *words, GBytes *content, GError **error)
{
    g_autoptr(FmScratch) folder = fm_folder_make_unique(g_get_tmp_dir(), "fuzzmend-age", error);
    g_autofree char *input = folder ? fm_file_store(folder, content, error) : NULL;
    if (!input)
        return NULL;
    g_autofree char *output = g_build_filename(folder, "output", NULL);
    g_autoptr(GPtrArray) argv = fm_strings_new();
    fm_strings_add(argv, "age", "--output", output, NULL);
    fm_strings_add_all(argv, words);
    fm_strings_add(argv, input, NULL);
    g_ptr_array_add(argv, NULL);
    g_autofree char *said = fm_tool_run((const char *const *)argv->pdata, error);
    return said ? fm_file_read(output, FM_LIMIT_REPORT, error) : NULL;
}

GBytes *fm_age_encrypt(GBytes *plain, const GPtrArray *keys, GError **error)
{
    g_autoptr(GPtrArray) words = fm_strings_new();
    FM_EACH(const char, key, keys)
        g_ptr_array_add(words, g_strconcat("--recipient=", key, NULL));
    return run_age(words, plain, error);
}

bool fm_age_accepts(const char *key)
{
    if (!g_regex_match_simple("^(ssh-(ed25519|rsa) [\\w+/=]+|age1[0-9a-z]{58}$)", key, G_REGEX_RAW,
                              0))
        return false;
    /* One key that is too short would make it refuse all the others. */
    g_autoptr(GPtrArray) keys = fm_strings_new();
    g_autoptr(GBytes) probe = g_bytes_new_static("probe", 5);
    fm_strings_add(keys, key, NULL);
    g_autoptr(GBytes) encrypted = fm_age_encrypt(probe, keys, NULL);
    return encrypted != NULL;
}

bool fm_age_is_encrypted(GBytes *content)
{
    return g_bytes_get_size(content) > strlen(MAGIC) &&
           memcmp(g_bytes_get_data(content, NULL), MAGIC, strlen(MAGIC)) == 0;
}

GBytes *fm_age_decrypt(GBytes *content, const char *identity, GError **error)
{
    static const char *const usual[] = {"id_ed25519", "id_rsa"};
    g_autoptr(GPtrArray) words = fm_strings_new();
    fm_strings_add(words, "--decrypt", identity ? "--identity" : NULL, identity, NULL);
    for (gsize i = 0; !identity && i < G_N_ELEMENTS(usual); i++) {
        g_autofree char *path = g_build_filename(g_get_home_dir(), ".ssh", usual[i], NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            fm_strings_add(words, "--identity", path, NULL);
    }
    g_autoptr(GError) cause = NULL;
    GBytes *plain = words->len > 1 ? run_age(words, content, &cause) : NULL;
    if (!plain)
        fm_fail(error, FM_ERROR_USAGE,
                "it is encrypted to SSH keys, and %s (%s). Pass the private key as --identity FILE",
                identity ? "this key does not open it" : "none of yours opens it",
                cause ? cause->message : "~/.ssh has no id_ed25519 or id_rsa");
    return plain;
}
