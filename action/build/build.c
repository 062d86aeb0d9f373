#include "build/internal.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/asset.h"
#include "base/file.h"
#include "base/limits.h"
#include "base/log.h"
#include "base/scan.h"
#include "build/project/ignored.h"
#include "record/paths.h"

#define PLAN_FILE "plan.json"
#define KEPT_TARGETS 48
#define KEPT_SOURCES 400
#define KEPT_SPARE_OBJECTS 2000

static FmBuild *build_new(const FmSandbox *sandbox, const FmBuildOptions *options, GError **error)
{
    g_autoptr(FmBuild) build = g_new0(FmBuild, 1);
    g_autofree char *root = g_canonicalize_filename(options->root ?: "", "/");
    build->options = *options;
    build->options.source = g_strdup(options->source);
    build->options.work = g_strdup(options->work);
    build->options.command = g_strdup(options->command);
    build->options.root = options->root ? g_strdup(root + 1) : NULL;
    build->options.leave_out = NULL;
    build->options.jobs = MAX(options->jobs, 1);
    build->outer = fm_sandbox_copy(sandbox);
    build->changed = fm_strings_new();
    build->companions =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    g_mutex_init(&build->lock);
    g_mutex_init(&build->testing);
    g_mutex_init(&build->finding);
    for (size_t i = 0; i < G_N_ELEMENTS(build->prepared); i++)
        g_mutex_init(&build->prepared[i].lock);
    g_autofree char *source = g_build_filename(options->work, "src", NULL);
    g_autofree char *tree = g_build_filename(options->work, "tree", NULL);
    g_autofree char *scratch = g_build_filename(options->work, "scratch", NULL);
    fm_folder_remove(scratch);
    build->layout = fm_layout_new(sandbox, source, tree, error);
    return build->layout && fm_folder_make(scratch, error) &&
                   fm_systems_install_wrapper(options->work, error)
               ? g_steal_pointer(&build)
               : NULL;
}

void fm_build_free(FmBuild *build)
{
    if (!build)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(build->prepared); i++) {
        g_mutex_clear(&build->prepared[i].lock);
        g_clear_pointer(&build->prepared[i].compiled, g_ptr_array_unref);
    }
    g_free((char *)build->options.source);
    g_free((char *)build->options.work);
    g_free((char *)build->options.command);
    g_free((char *)build->options.root);
    fm_objects_free(build->objects);
    fm_plan_free(build->plan);
    fm_layout_free(build->layout);
    fm_sandbox_free(build->outer);
    g_free(build->toolchain);
    g_ptr_array_unref(build->changed);
    g_hash_table_unref(build->companions);
    g_mutex_clear(&build->lock);
    g_mutex_clear(&build->testing);
    g_mutex_clear(&build->finding);
    g_clear_pointer(&build->harnesses, g_ptr_array_unref);
    g_free(build);
}

/* Names the versions of both AFL++ and clang. */
static char *read_toolchain(const FmSandbox *sandbox, FmDeadline deadline, GError **error)
{
    g_autoptr(FmCommand) command = fm_command_new(
        sandbox, "sh", "-c", "clang --version && cksum \"$(command -v afl-clang-fast)\"", NULL);
    g_autoptr(FmOutcome) outcome = fm_command_run(command, deadline, error);
    if (outcome && outcome->end == FM_END_TIMED_OUT)
        fm_fail(error, FM_ERROR_TIMEOUT, "no time was left to build");
    else if (outcome && !fm_outcome_ok(outcome))
        fm_fail(error, FM_ERROR_FAILED,
                "clang or AFL++ does not run. \"fuzzmend doctor\" names the remedy.");
    else if (outcome)
        return g_strdup(outcome->out->str);
    return NULL;
}

/* The wrapper is linked from this module, so its content stands for our own version. */
static char *stamp_of(const FmBuild *build)
{
    const FmBuildOptions *options = &build->options;
    g_autofree char *wrapper = fm_asset_libexec("fuzzmend-wrapper");
    g_autoptr(GBytes) content = fm_file_read(wrapper, FM_LIMIT_SOURCE_FILE, NULL);
    g_autofree char *version = content ? fm_file_content_name(content) : NULL;
    g_autoptr(GPtrArray) words = fm_strings_new();
    fm_strings_add(words, FM_VERSION, version ?: "", build->toolchain, build->layout->source.name,
                   options->command ?: "", options->root ?: "/", options->network ? "network" : "",
                   NULL);
    return fm_scan_digest(words);
}

static FmPlan *load_plan(const FmBuild *build)
{
    g_autofree char *text =
        fm_file_read_text_beneath(build->options.work, PLAN_FILE, 256 * FM_MIB, NULL);
    g_autoptr(FmPlan) plan = text ? fm_record_parse(&fm_plan_type, text, NULL) : NULL;
    g_autoptr(GDir) copy = g_dir_open(build->layout->source.host, 0, NULL);
    /* What it lacked may have been installed since. */
    bool whole = plan && !plan->lacks_packages && plan->project && plan->project->system &&
                 plan->folder && copy && g_dir_read_name(copy);
    return whole && g_strcmp0(plan->stamp, build->plan->stamp) == 0 ? g_steal_pointer(&plan) : NULL;
}

static bool check_entries(const FmBuild *build, GError **error)
{
    const FmBuildOptions *options = &build->options;
    const FmEntry *root = fm_copy_find(build->plan->entries, options->root);
    if (options->root && *options->root && !root)
        return fm_fail(error, FM_ERROR_USAGE, "the build root %s is no folder of %s.",
                       options->root, options->source);
    FM_EACH(const FmEntry, entry, build->plan->entries)
        if (entry->digest && (fm_path_is_source(entry->path) || fm_path_is_header(entry->path) ||
                              fm_scan_has("\\.[ly]$", entry->path) || options->command))
            return true;
    return fm_fail(error, FM_ERROR_USAGE,
                   "%s holds no C or C++ sources. Name the folder of a C or C++ project.",
                   options->source);
}

static char *digest_project(const FmPlan *plan)
{
    g_autoptr(GPtrArray) words = fm_strings_new();
    FM_EACH(const FmEntry, entry, plan->entries)
        if (entry->digest && !fm_path_is_inert(entry->path))
            fm_strings_add(words, entry->path, entry->digest, NULL);
    FM_EACH(const FmUnit, unit, plan->library)
        fm_strings_add_all(words, unit->flags);
    fm_strings_add_all(words, plan->project->flags);
    fm_strings_add_all(words, plan->project->headers);
    return fm_scan_digest(words);
}

/* The plan's file exists only while the copy is as it says, so a killed build starts afresh. */
static bool bring_up_to_date(FmBuild *build, FmPlan *earlier, FmDeadline deadline, GError **error)
{
    FmTreeChange change =
        earlier ? fm_copy_compare(earlier->entries, build->plan->entries) : FM_CHANGE_LAYOUT;
    g_autofree char *plan_file = g_build_filename(build->options.work, PLAN_FILE, NULL);
    if (change != FM_CHANGE_NONE)
        unlink(plan_file);
    if (change != FM_CHANGE_LAYOUT &&
        !fm_copy_update(build->options.source, earlier->entries, build->plan->entries,
                        build->layout->source.host, NULL))
        change = FM_CHANGE_LAYOUT;
    if (change <= FM_CHANGE_INERT) {
        g_ptr_array_unref(earlier->entries);
        earlier->entries = g_ptr_array_ref(build->plan->entries);
        fm_record_assign(&fm_plan_type, build->plan, earlier);
    } else if (!fm_build_run_project(build, change == FM_CHANGE_CODE ? earlier : NULL, deadline,
                                     error)) {
        return false;
    }
    g_autofree char *text = fm_record_print(&fm_plan_type, build->plan);
    return fm_file_write(plan_file, text, -1, error);
}

typedef struct {
    char *path;
    time_t used;
} Cached;

static int compare_use(gconstpointer a, gconstpointer b)
{
    time_t first = ((const Cached *)a)->used, second = ((const Cached *)b)->used;
    return (first < second) - (first > second);
}

static void prune(const FmBuild *build, const char *name, guint keep)
{
    g_autofree char *folder = g_build_filename(build->options.work, name, NULL);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    g_autoptr(GArray) files = g_array_new(false, false, sizeof(Cached));
    for (const char *file; listing && (file = g_dir_read_name(listing));) {
        Cached cached = {g_build_filename(folder, file, NULL)};
        struct stat status;
        cached.used = lstat(cached.path, &status) == 0 ? status.st_mtime : 0;
        g_array_append_val(files, cached);
    }
    g_array_sort(files, compare_use);
    for (guint i = 0; i < files->len; i++) {
        g_autofree char *path = g_array_index(files, Cached, i).path;
        if (i >= keep)
            fm_folder_remove(path);
    }
}

static bool finish(FmBuild *build, GError **error)
{
    FmProject *project = build->plan->project;
    fm_text_set(&project->root, build->layout->source.host);
    fm_text_set(&project->sandbox_root, build->layout->source.name);
    fm_text_set(&project->checkout, build->options.source);
    g_free(project->digest);
    project->digest = digest_project(build->plan);
    build->objects = fm_objects_new(build->layout, &build->options, build->toolchain,
                                    build->parent ? build->parent->objects : NULL, error);
    return build->objects != NULL;
}

FmBuild *fm_build_open(const FmSandbox *sandbox, const FmBuildOptions *options, FmDeadline deadline,
                       GError **error)
{
    g_autoptr(FmBuild) build = build_new(sandbox, options, error);
    if (!build || !(build->toolchain = read_toolchain(sandbox, deadline, error)))
        return NULL;
    build->plan = fm_plan_new();
    build->plan->stamp = stamp_of(build);
    g_autoptr(FmPlan) earlier = load_plan(build);
    g_autoptr(GPtrArray) leave_out = fm_strings_new();
    fm_strings_add(leave_out, options->work, NULL);
    if (options->leave_out)
        fm_strings_add_all(leave_out, options->leave_out);
    g_autoptr(GPtrArray) entries =
        fm_copy_survey(options->source, leave_out, (earlier ?: build->plan)->entries, error);
    if (!entries)
        return NULL;
    g_autoptr(GPtrArray) admitted = fm_strings_new();
    fm_ignored_filter(entries, &build->options, admitted);
    g_ptr_array_extend_and_steal(build->plan->entries, g_steal_pointer(&entries));
    if (!check_entries(build, error) || !bring_up_to_date(build, earlier, deadline, error) ||
        !finish(build, error))
        return NULL;
    g_ptr_array_set_size(build->plan->project->ignored, 0);
    fm_strings_add_all(build->plan->project->ignored, admitted);
    FM_EACH(const char, warning, build->plan->warnings)
        fm_log_warn("%s", warning);
    prune(build, "targets", KEPT_TARGETS);
    prune(build, "sources", KEPT_SOURCES);
    /* Each profile keeps an object and a list of inputs for each unit. */
    prune(build, "objects", 2 * FM_PROFILE_PLAIN * build->plan->library->len + KEPT_SPARE_OBJECTS);
    return g_steal_pointer(&build);
}

const FmProject *fm_build_project(const FmBuild *build)
{
    return build->plan->project;
}

const FmSandbox *fm_build_sandbox(const FmBuild *build)
{
    return fm_objects_sandbox(build->objects);
}

static bool apply_changes(FmBuild *build, GHashTable *files, GError **error)
{
    GHashTableIter at;
    g_hash_table_iter_init(&at, files);
    for (gpointer path, content; g_hash_table_iter_next(&at, &path, &content);) {
        gsize size = 0;
        const void *data = g_bytes_get_data(content, &size);
        if (!fm_file_write_beneath(build->layout->source.host, path, data ?: "", (gssize)size,
                                   error))
            return false;
        fm_strings_add(build->changed, path, NULL);
        FmEntry *entry = (FmEntry *)fm_copy_find(build->plan->entries, path);
        if (entry) {
            g_free(entry->digest);
            entry->digest = fm_file_content_name(content);
        }
    }
    return true;
}

FmBuild *fm_build_with_changes(FmBuild *build, GHashTable *files, const char *work, GError **error)
{
    FmBuildOptions options = build->options;
    options.work = work;
    g_autoptr(FmBuild) changed = build_new(build->outer, &options, error);
    if (!changed)
        return NULL;
    changed->parent = build;
    changed->toolchain = g_strdup(build->toolchain);
    const FmLayout *from = build->layout, *to = changed->layout;
    /* Without a sandbox the folders go by other names, which every path of the plan must follow. */
    g_autofree char *text = fm_record_print(&fm_plan_type, build->plan);
    g_autofree char *moved = fm_layout_translate(from, text, to->source.name, to->tree.name);
    changed->plan = fm_record_parse(&fm_plan_type, moved, error);
    return changed->plan && fm_copy_verbatim(from->source.host, to->source.host, error) &&
                   fm_copy_verbatim(from->tree.host, to->tree.host, error) &&
                   apply_changes(changed, files, error) && finish(changed, error)
               ? g_steal_pointer(&changed)
               : NULL;
}
