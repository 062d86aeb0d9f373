/* Finds the harnesses and programs that a project ships. */
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/limits.h"
#include "builder/internal.h"
#include "builder/paths.h"
#include "builder/programs.h"
#include "builder/scan.h"

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-."

static char *name_of(const char *path)
{
    char *name = g_strcanon(fm_path_stem(path), NAME_CHARACTERS, '_');
    if (name[0] == '.' || name[0] == '-')
        name[0] = '_';
    return name;
}

static bool has_name(const GPtrArray *harnesses, const char *name)
{
    FM_EACH(const FmHarness, harness, harnesses)
        if (g_str_equal(harness->name, name))
            return true;
    return false;
}

static void add_named_apart(GPtrArray *harnesses, FmHarness *harness)
{
    g_autofree char *wanted = g_strdup(harness->name);
    for (int number = 2; has_name(harnesses, harness->name); number++) {
        g_free(harness->name);
        harness->name = g_strdup_printf("%s-%d", wanted, number);
    }
    g_ptr_array_add(harnesses, harness);
}

static FmHarness *shipped_harness(const FmBuild *build, const FmUnit *unit)
{
    g_autoptr(GBytes) content = fm_layout_read(build->layout, unit->file);
    const char *text = content ? g_bytes_get_data(content, NULL) : NULL;
    g_autofree char *code = text && strstr(text, FM_HARNESS_ENTRY) ? fm_scan_code(text) : NULL;
    if (!code || !fm_scan_definition(code, FM_HARNESS_ENTRY))
        return NULL;
    FmHarness *harness = fm_harness_new();
    harness->name = name_of(unit->file);
    harness->language = unit->language;
    harness->path = g_strdup(unit->path);
    harness->source = g_strdup(text);
    return harness;
}

static void add_programs(const FmBuild *build, GPtrArray *harnesses)
{
    FM_EACH(const FmUnit, unit, build->plan->project->units) {
        if (unit->role != FM_ROLE_PROGRAM || !unit->path)
            continue;
        g_autofree char *code = fm_layout_read_code(build->layout, unit->file);
        g_autofree char *name = name_of(unit->path);
        FmHarness *harness = fm_program_harness(unit, code, name);
        if (harness)
            add_named_apart(harnesses, harness);
    }
}

GPtrArray *fm_build_find_harnesses(FmBuild *build)
{
    GPtrArray *harnesses = fm_harness_list_new();
    FM_EACH(const FmUnit, unit, build->plan->project->units) {
        FmHarness *harness = shipped_harness(build, unit);
        if (harness)
            add_named_apart(harnesses, harness);
    }
    add_programs(build, harnesses);
    return harnesses;
}

FmHarness *fm_build_read_harness(FmBuild *build, const char *file, GError **error)
{
    g_autoptr(GBytes) content = fm_file_read(file, FM_LIMIT_SOURCE_FILE, error);
    if (!content)
        return NULL;
    const char *text = g_bytes_get_size(content) ? g_bytes_get_data(content, NULL) : "";
    g_autofree char *real = realpath(file, NULL);
    g_autofree char *root = realpath(build->options.source, NULL);
    const char *path = real && root ? fm_path_below(root, real) : NULL;
    FmHarness *harness = fm_harness_new();
    harness->name = name_of(file);
    harness->language = fm_path_language(file);
    harness->path = fm_copy_find(build->plan->entries, path) ? g_strdup(path) : NULL;
    harness->source = g_strdup(text);
    return harness;
}
