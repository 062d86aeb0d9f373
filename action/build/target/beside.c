/* What a project's own harness expects to find at run time: its data files and its plugins. */
#include "build/internal.h"

#include <unistd.h>

#include "base/file.h"
#include "base/scan.h"
#include "build/project/clusterfuzz.h"

#define MOST_NEIGHBOURS 2000

/* A library that nothing happens to link is no plugin unless some code loads one. */
static bool loads_plugins(const FmBuild *build)
{
    FM_EACH(const FmUnit, unit, build->plan->project->units) {
        g_autofree char *code = build->plan->plugins->len > 0 && unit->role != FM_ROLE_TEST
                                    ? fm_layout_read_code(build->layout, unit->file)
                                    : NULL;
        if (code && fm_scan_has("\\b(dlopen|lt_dlopen\\w*|g_module_open)\\s*\\(", code))
            return true;
    }
    return false;
}

static char *plugin_folder(const FmBuild *build, FmProfile profile)
{
    return g_strdup_printf("%s/targets/plugins-%s-%d", build->options.work,
                           build->plan->project->digest, profile);
}

/* The shared library that has the loader is the library itself. */
static bool is_plugin(const FmBuild *build, const FmProgram *plugin)
{
    return 2 * plugin->shared->len <= build->plan->library->len;
}

static bool link_plugin(FmBuild *build, const FmProgram *plugin, FmProfile profile,
                        const char *file, FmDeadline deadline, GError **error)
{
    g_autoptr(GPtrArray) units = g_ptr_array_new();
    g_ptr_array_extend(units, plugin->units, NULL, NULL);
    g_ptr_array_extend(units, plugin->shared, NULL, NULL);
    g_autoptr(GPtrArray) results = fm_objects_get_all(build->objects, units, profile, deadline);
    g_autoptr(FmCommand) link =
        fm_objects_compiler(build->objects, profile, fm_build_link_language(build, units));
    fm_command_add(link, "-fuse-ld=lld", "-Wno-everything", "-shared", "-Wl,-Bsymbolic-functions",
                   NULL);
    fm_command_addf(link, "-Wl,-soname,%s", strrchr(file, '/') + 1);
    FM_EACH(const FmCompiled, result, results)
        fm_command_add(link, result->object, NULL);
    fm_command_add(link, "-o", NULL);
    return fm_objects_make_file(link, file, deadline, error);
}

bool fm_build_add_plugins(FmBuild *build, FmProfile profile, FmCommand *link, FmDeadline deadline,
                          GError **error)
{
    if (!loads_plugins(build))
        return true;
    g_autofree char *folder = plugin_folder(build, profile);
    if (!fm_folder_make(folder, error))
        return false;
    fm_sandbox_show(link->sandbox, folder, FM_MOUNT_READ);
    /* Engines count the edges of what is loaded before they start. */
    fm_command_add(link, "-rdynamic", "-Wl,--no-as-needed,--disable-new-dtags,-rpath,$ORIGIN",
                   NULL);
    FM_EACH(const FmProgram, plugin, build->plan->plugins) {
        g_autofree char *file = g_strconcat(folder, strrchr(plugin->file, '/'), NULL);
        if (is_plugin(build, plugin) && link_plugin(build, plugin, profile, file, deadline, NULL))
            fm_command_add(link, file, NULL);
    }
    return true;
}

bool fm_build_drop_foreign_plugins(const FmBuild *build, FmProfile profile, FmCommand *link,
                                   const char *complaint)
{
    g_autofree char *folder = plugin_folder(build, profile);
    guint length = link->argv->len;
    for (guint i = length; i-- > 0;)
        if (g_str_has_prefix(link->argv->pdata[i], folder) &&
            strstr(complaint, link->argv->pdata[i]))
            g_ptr_array_remove_index(link->argv, i);
    return link->argv->len < length;
}

static void link_neighbours(const char *host, const char *name, const char *folder)
{
    g_autoptr(GDir) listing = g_dir_open(host, 0, NULL);
    int count = 0;
    for (const char *file;
         listing && count++ < MOST_NEIGHBOURS && (file = g_dir_read_name(listing));) {
        g_autofree char *original = g_build_filename(name, file, NULL),
                        *link = g_build_filename(folder, file, NULL);
        if (symlink(original, link) != 0)
            continue; /* it is there already, or has the target's own name */
    }
}

void fm_build_furnish(const FmBuild *build, const FmHarness *harness, FmProfile profile,
                      FmTarget *target)
{
    const FmLayout *layout = build->layout;
    g_autofree char *folder = g_path_get_dirname(target->program),
                    *plugins = plugin_folder(build, profile);
    fm_sandbox_show(target->sandbox, folder, FM_MOUNT_READ);
    if (g_file_test(plugins, G_FILE_TEST_IS_DIR)) {
        fm_sandbox_show(target->sandbox, plugins, FM_MOUNT_READ);
        link_neighbours(plugins, plugins, folder);
        FM_EACH(const FmProgram, plugin, build->plan->plugins) {
            g_autofree char *ours = g_strconcat(plugins, strrchr(plugin->file, '/'), NULL),
                            *theirs = fm_layout_resolve(layout, plugin->file);
            if (theirs && g_file_test(ours, G_FILE_TEST_EXISTS))
                fm_sandbox_alias(target->sandbox, ours, theirs, FM_MOUNT_READ);
        }
    }
    const FmProgram *program =
        harness->origin == FM_ORIGIN_PROJECT ? fm_build_find_program(build->plan, harness) : NULL;
    g_autofree char *linked = program ? g_path_get_dirname(program->file) : NULL;
    g_autofree char *out = g_build_filename(layout->tree.name, FM_CLUSTERFUZZ_OUT, NULL);
    const char *places[] = {harness->origin == FM_ORIGIN_PROJECT ? out : NULL, linked};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *name = places[i] ? fm_layout_resolve(layout, places[i]) : NULL;
        g_autofree char *host =
            name ? fm_layout_translate(layout, name, layout->source.host, layout->tree.host) : NULL;
        if (host)
            link_neighbours(host, name, folder);
    }
}
