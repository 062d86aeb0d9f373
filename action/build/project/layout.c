#include "build/project/layout.h"

#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/limits.h"
#include "base/scan.h"

#define SOURCE_ALIAS "/project/src"
#define TREE_ALIAS "/project/tree"
#define MOST_SYMLINKS 16

static FmPlace place_new(FmSandbox *sandbox, const char *host, const char *alias)
{
    return (FmPlace){g_strdup(host),
                     g_strdup(fm_sandbox_alias(sandbox, host, alias, FM_MOUNT_READ))};
}

FmLayout *fm_layout_new(const FmSandbox *sandbox, const char *source, const char *tree,
                        GError **error)
{
    if (!fm_folder_make(source, error) || !fm_folder_make(tree, error))
        return NULL;
    FmLayout *layout = g_new0(FmLayout, 1);
    layout->sandbox = fm_sandbox_copy(sandbox);
    layout->source = place_new(layout->sandbox, source, SOURCE_ALIAS);
    layout->tree = place_new(layout->sandbox, tree, TREE_ALIAS);
    return layout;
}

void fm_layout_free(FmLayout *layout)
{
    if (!layout)
        return;
    g_free(layout->source.host);
    g_free(layout->source.name);
    g_free(layout->tree.host);
    g_free(layout->tree.name);
    fm_sandbox_free(layout->sandbox);
    g_free(layout);
}

FmSandbox *fm_layout_writable(const FmLayout *layout)
{
    FmSandbox *sandbox = fm_sandbox_copy(layout->sandbox);
    fm_sandbox_alias(sandbox, layout->source.host, SOURCE_ALIAS, FM_MOUNT_WRITE);
    fm_sandbox_alias(sandbox, layout->tree.host, TREE_ALIAS, FM_MOUNT_WRITE);
    return sandbox;
}

/* The place that holds `file`, whose rest is empty for the folder itself. */
static const FmPlace *find_place(const FmLayout *layout, const char *file, const char **rest)
{
    const FmPlace *places[] = {&layout->source, &layout->tree};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        *rest = g_str_equal(places[i]->name, file) ? "" : fm_path_below(places[i]->name, file);
        if (*rest)
            return places[i];
    }
    return NULL;
}

static char *resolve(const FmLayout *layout, const char *file, int links_left)
{
    g_autofree char *name = g_canonicalize_filename(file, "/");
    const char *rest = NULL;
    const FmPlace *place = find_place(layout, name, &rest);
    if (!place || links_left == 0)
        return NULL;
    for (const char *end = rest; *end;) {
        end = strchrnul(end + 1, '/');
        g_autofree char *host = g_strdup_printf("%s/%.*s", place->host, (int)(end - rest), rest);
        struct stat status;
        if (lstat(host, &status) != 0)
            return NULL;
        g_autofree char *target = S_ISLNK(status.st_mode) ? g_file_read_link(host, NULL) : NULL;
        if (target) {
            g_autofree char *folder = g_strdup_printf("%.*s/..", (int)(end - name), name);
            g_autofree char *next = g_canonicalize_filename(target, folder);
            g_autofree char *whole = g_strconcat(next, end, NULL);
            return resolve(layout, whole, links_left - 1);
        }
    }
    return g_steal_pointer(&name);
}

char *fm_layout_resolve(const FmLayout *layout, const char *file)
{
    return resolve(layout, file, MOST_SYMLINKS);
}

GBytes *fm_layout_read(const FmLayout *layout, const char *file)
{
    g_autofree char *name = fm_layout_resolve(layout, file);
    const char *rest = NULL;
    const FmPlace *place = name ? find_place(layout, name, &rest) : NULL;
    return place ? fm_file_read_beneath(place->host, rest, FM_LIMIT_SOURCE_FILE, NULL) : NULL;
}

char *fm_layout_read_code(const FmLayout *layout, const char *file)
{
    g_autoptr(GBytes) content = fm_layout_read(layout, file);
    return fm_scan_code(content && g_bytes_get_size(content) ? g_bytes_get_data(content, NULL)
                                                             : "");
}

GPtrArray *fm_layout_list(const FmLayout *layout, const char *folder)
{
    GPtrArray *files = fm_strings_new();
    g_autofree char *name = fm_layout_resolve(layout, folder);
    const char *rest = NULL;
    const FmPlace *place = name ? find_place(layout, name, &rest) : NULL;
    if (!place)
        return files;
    g_autofree char *host = g_build_filename(place->host, rest, NULL);
    g_autoptr(GPtrArray) paths = fm_folder_list(host, true);
    FM_EACH(const char, path, paths)
        g_ptr_array_add(files, g_build_filename(name, path, NULL));
    return files;
}

const char *fm_layout_relative(const FmLayout *layout, const char *file)
{
    const char *rest = NULL;
    return find_place(layout, file, &rest) ? rest : NULL;
}

char *fm_layout_name(const FmLayout *layout, const char *path)
{
    return g_canonicalize_filename(path, layout->source.name);
}

char *fm_layout_translate(const FmLayout *layout, const char *text, const char *source,
                          const char *tree)
{
    GString *result = g_string_new(text);
    g_string_replace(result, layout->source.name, source, 0);
    g_string_replace(result, layout->tree.name, tree, 0);
    return g_string_free(result, false);
}
