#include "report/manifest.h"

#include <glib/gstdio.h>

#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"

#define LIST ".fuzzmend-files"
#define SEPARATOR "  " /* as sha1sum writes it */

struct FmManifest {
    char *folder;
    GHashTable *earlier; /* name to checksum, for the files not yet put again */
    GString *list;
};

static bool is_empty(const char *folder)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    return !listing || !g_dir_read_name(listing);
}

FmManifest *fm_manifest_open(const char *folder, GError **error)
{
    if (is_empty(folder) && !fm_file_write_beneath(folder, ".gitignore", "*\n", -1, error))
        return NULL;
    FmManifest *manifest = g_new0(FmManifest, 1);
    manifest->folder = g_strdup(folder);
    manifest->earlier = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    manifest->list = g_string_new(NULL);

    g_autofree char *list = fm_file_read_text_beneath(folder, LIST, FM_LIMIT_REPORT, NULL);
    g_auto(GStrv) lines = fm_text_lines(list ? list : "");
    for (char **line = lines; *line; line++) {
        const char *gap = strstr(*line, SEPARATOR);
        if (gap)
            g_hash_table_replace(manifest->earlier, g_strdup(gap + strlen(SEPARATOR)),
                                 g_strndup(*line, gap - *line));
    }
    return manifest;
}

void fm_manifest_free(FmManifest *manifest)
{
    g_string_free(manifest->list, TRUE);
    g_hash_table_unref(manifest->earlier);
    g_free(manifest->folder);
    g_free(manifest);
}

bool fm_manifest_put(FmManifest *manifest, const char *name, GBytes *content, GError **error)
{
    g_autofree char *checksum = fm_file_content_name(content);
    g_string_append_printf(manifest->list, "%s" SEPARATOR "%s\n", checksum, name);
    g_hash_table_remove(manifest->earlier, name);
    return fm_file_write_beneath(manifest->folder, name, g_bytes_get_data(content, NULL),
                                 (gssize)g_bytes_get_size(content), error);
}

bool fm_manifest_put_text(FmManifest *manifest, const char *name, char *text, GError **error)
{
    g_autoptr(GBytes) content = text ? g_bytes_new_take(text, strlen(text)) : NULL;
    return !content || fm_manifest_put(manifest, name, content, error);
}

/* Reading beneath the folder also shows that the name leads neither outside nor through a link. */
static bool is_ours(const FmManifest *manifest, const char *name)
{
    g_autoptr(GBytes) content = fm_file_read_beneath(manifest->folder, name, FM_LIMIT_REPORT, NULL);
    g_autofree char *checksum = content ? fm_file_content_name(content) : NULL;
    return checksum && g_strcmp0(checksum, g_hash_table_lookup(manifest->earlier, name)) == 0;
}

bool fm_manifest_is_users(const FmManifest *manifest, const char *name)
{
    g_autofree char *path = g_build_filename(manifest->folder, name, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS) && !is_ours(manifest, name);
}

/* Also removes the folders that this leaves empty. */
static void remove_file(const char *folder, const char *name)
{
    g_autofree char *path = g_strconcat(folder, "/", name, NULL);
    char *below = path + strlen(folder) + 1;
    for (char *slash; g_remove(path) == 0 && (slash = strrchr(below, '/'));)
        *slash = '\0';
}

bool fm_manifest_finish(FmManifest *manifest, GError **error)
{
    g_autoptr(GList) names = g_hash_table_get_keys(manifest->earlier);
    for (const GList *name = names; name; name = name->next) {
        if (is_ours(manifest, name->data))
            remove_file(manifest->folder, name->data);
    }
    return fm_file_write_beneath(manifest->folder, LIST, manifest->list->str, -1, error);
}
