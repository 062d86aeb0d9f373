/* Seeds that the user or a harness's build names. */
#include <string.h>

#include "base/file.h"
#include "base/log.h"
#include "record/paths.h"
#include "seeds/seeds.h"
#include "seeds/sources.h"
#include "seeds/zip.h"

static bool read_folder(GPtrArray *seeds, const char *folder, GError **error)
{
    g_autoptr(GPtrArray) paths = fm_folder_list(folder, true);
    gsize total = 0;
    FM_EACH(const char, path, paths) {
        if (paths->len > FM_LIMIT_SEED_FILES || total > FM_LIMIT_SEED_BYTES)
            return fm_fail(error, FM_ERROR_USAGE,
                           "%s holds more than %d files or %zu MiB. Minimise the corpus first.",
                           folder, FM_LIMIT_SEED_FILES, FM_LIMIT_SEED_BYTES / FM_MIB);
        g_autoptr(GError) failure = NULL;
        GBytes *seed = fm_file_read_beneath(folder, path, FM_LIMIT_INPUT, &failure);
        if (!seed) {
            fm_log_warn("Left out a seed: %s", failure->message);
            continue;
        }
        total += g_bytes_get_size(seed);
        g_ptr_array_add(seeds, seed);
    }
    return true;
}

static bool read_file(GPtrArray *seeds, const char *path, GError **error)
{
    const char *ending = strrchr(path, '.');
    bool zip = ending && g_ascii_strcasecmp(ending, ".zip") == 0;
    g_autoptr(GBytes) content =
        fm_file_read(path, zip ? FM_LIMIT_SEED_BYTES : FM_LIMIT_INPUT, error);
    if (!content)
        return false;
    if (zip)
        return fm_zip_read_seeds(seeds, content, path, FM_LIMIT_SEED_BYTES, error);
    g_ptr_array_add(seeds, g_steal_pointer(&content));
    return true;
}

bool fm_seeds_read(GPtrArray *seeds, const char *path, GError **error)
{
    guint before = seeds->len;
    bool read = g_file_test(path, G_FILE_TEST_IS_DIR) ? read_folder(seeds, path, error)
                                                      : read_file(seeds, path, error);
    if (!read)
        g_ptr_array_set_size(seeds, before);
    return read;
}

void fm_seeds_mix(GPtrArray *seeds, const GPtrArray *more)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_bytes_hash, g_bytes_equal);
    FM_EACH(GBytes, seed, seeds)
        g_hash_table_add(seen, seed);
    guint place = 1;
    FM_EACH(GBytes, seed, more) {
        if (g_hash_table_add(seen, seed)) {
            g_ptr_array_insert(seeds, MIN(place, seeds->len), g_bytes_ref(seed));
            place += 2;
        }
    }
}

static void read_source(GPtrArray *sources, const char *root, const char *path, gsize *room)
{
    GBytes *source = fm_file_read_beneath(root, path, *room, NULL);
    if (source) {
        *room -= g_bytes_get_size(source);
        g_ptr_array_add(sources, source);
    }
}

GPtrArray *fm_sources_read(const FmProject *project, gsize total_limit)
{
    GPtrArray *sources = fm_inputs_new();
    g_autoptr(GPtrArray) paths = fm_folder_list(project->root, true);
    gsize room = total_limit / 2;
    FM_EACH(const char, path, paths) {
        if (fm_path_is_header(path) && fm_path_role_is_linked(fm_path_role(path)))
            read_source(sources, project->root, path, &room);
    }
    room += total_limit / 2;
    FM_EACH(const FmUnit, unit, project->units) {
        if (unit->path && (unit->role == FM_ROLE_LIBRARY || unit->role == FM_ROLE_PROGRAM))
            read_source(sources, project->root, unit->path, &room);
    }
    return sources;
}
