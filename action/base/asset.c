#include "base/asset.h"

#include "base/text.h"

typedef struct {
    const char *name;
    const char *text;
} Asset;

/* Written by embed.sh. Ends with a NULL name. */
extern const Asset fm_asset_table[];

const char *fm_asset(const char *name)
{
    const Asset *asset = fm_asset_table;
    while (asset->name && !g_str_equal(asset->name, name))
        asset++;
    return asset->text;
}

GPtrArray *fm_asset_names(const char *prefix)
{
    GPtrArray *names = fm_strings_new();
    for (const Asset *asset = fm_asset_table; asset->name; asset++) {
        if (g_str_has_prefix(asset->name, prefix))
            g_ptr_array_add(names, g_strdup(asset->name));
    }
    fm_strings_sort(names);
    return names;
}

char *fm_asset_libexec(const char *name)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(program ? program : "");
    return g_build_filename(folder, "libexec", name, NULL);
}
