/* Links a harness, the library and a runtime into a target. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/asset.h"
#include "base/file.h"
#include "base/limits.h"
#include "base/lock.h"
#include "base/scan.h"
#include "build/internal.h"
#include "build/project/systems.h"
#include "record/paths.h"
#include "runtime/protocol.h"

#define MOST_LINKS 5

static const struct {
    FmProfile profile;
    const char *runtime;
} variants[FM_VARIANT_COUNT] = {
    [FM_VARIANT_REPLAY] = {FM_PROFILE_SANITIZED, "replay.c"},
    [FM_VARIANT_LIBFUZZER] = {FM_PROFILE_SANITIZED, "libfuzzer.c"},
    [FM_VARIANT_AFL] = {FM_PROFILE_AFL, "afl.c"},
    [FM_VARIANT_COVERAGE] = {FM_PROFILE_COVERAGE, "replay.c"},
    [FM_VARIANT_MEMORY] = {FM_PROFILE_MEMORY, "replay.c"},
};

static bool all_compiled(const GPtrArray *results, GError **error)
{
    FM_EACH(const FmCompiled, result, results) {
        if (result->error) {
            g_propagate_error(error, g_error_copy(result->error));
            return false;
        }
    }
    return true;
}

/* A caller with little time does not wait past it for another thread's compiling. */
static GMutexLocker *lock_until(GMutex *mutex, FmDeadline deadline, GError **error)
{
    while (!g_mutex_trylock(mutex)) {
        if (!fm_deadline_sleep(deadline, 0.02)) {
            fm_fail(error, FM_ERROR_TIMEOUT, "the library was not compiled in time");
            return NULL;
        }
    }
    return (GMutexLocker *)mutex;
}

bool fm_build_prepare(FmBuild *build, FmVariant variant, FmDeadline deadline, GError **error)
{
    FmProfile profile = variants[variant].profile;
    FmPrepared *prepared = &build->prepared[profile];
    g_autoptr(GMutexLocker) locker = lock_until(&prepared->lock, deadline, error);
    if (!locker || prepared->compiled)
        return locker != NULL;
    g_autoptr(GPtrArray) results =
        fm_objects_get_all(build->objects, build->plan->library, profile, deadline);
    if (!all_compiled(results, error))
        return false;
    prepared->compiled = g_steal_pointer(&results);
    return true;
}

/* Saves all of the runtime's files side by side. Returns the path of the one named `wanted`. */
static char *save_runtime(FmBuild *build, const char *wanted, GError **error)
{
    g_autoptr(GPtrArray) names = fm_asset_names("runtime/");
    g_autoptr(GPtrArray) texts = g_ptr_array_new();
    FM_EACH(const char, name, names)
        g_ptr_array_add(texts, (char *)fm_asset(name));
    g_autofree char *key = fm_scan_digest(texts), *found = NULL;
    FM_EACH(const char, name, names) {
        const char *base = strchr(name, '/') + 1;
        g_autofree char *file =
            fm_objects_save_source(build->objects, key, base, fm_asset(name), error);
        if (!file)
            return NULL;
        if (g_str_equal(base, wanted))
            found = g_steal_pointer(&file);
    }
    return g_steal_pointer(&found);
}

static char *compile_runtime(FmBuild *build, FmVariant variant, FmDeadline deadline, GError **error)
{
    g_autoptr(FmUnit) unit = fm_unit_new();
    unit->directory = g_strdup(build->layout->source.name);
    if (!(unit->file = save_runtime(build, variants[variant].runtime, error)))
        return NULL;
    return fm_objects_get(build->objects, unit,
                          variant == FM_VARIANT_MEMORY ? FM_PROFILE_MEMORY : FM_PROFILE_PLAIN,
                          deadline, error);
}

/* Stacks go on saying "main", since the second name has no size. */
static char *expose_main(FmBuild *build, const char *object, FmDeadline deadline, GError **error)
{
    g_autofree char *stem = fm_path_stem(object);
    g_autofree char *folder = g_build_filename(build->options.work, "objects", NULL);
    g_autofree char *exposed = g_strdup_printf("%s/%s-main.o", folder, stem);
    g_autoptr(FmCommand) command =
        fm_command_new(fm_objects_sandbox(build->objects), "llvm-objcopy", "--localize-symbol=main",
                       "--add-symbol=program_main=.text.main:0,global,function", object, NULL);
    return fm_objects_make_file(command, exposed, deadline, error) ? g_steal_pointer(&exposed)
                                                                   : NULL;
}

static bool add_harness(FmCommand *link, FmBuild *build, const FmHarness *harness,
                        const GPtrArray *units, FmProfile profile, FmDeadline deadline,
                        GError **error)
{
    g_autoptr(GPtrArray) results = fm_objects_get_all(build->objects, units, profile, deadline);
    if (!all_compiled(results, error))
        return false;
    FM_EACH(const FmCompiled, result, results) {
        char *object = fm_build_is_program_main(harness, result->unit)
                           ? expose_main(build, result->object, deadline, error)
                           : g_strdup(result->object);
        if (!object)
            return false;
        g_ptr_array_add(link->argv, object);
    }
    return true;
}

/* Fuzzers run faster with only what the harness reaches; coverage must count all of the library. */
static void add_library(FmCommand *link, const FmBuild *build, FmProfile profile)
{
    const GPtrArray *compiled = build->prepared[profile].compiled;
    bool whole = profile == FM_PROFILE_COVERAGE;
    FM_EACH(const FmCompiled, result, compiled)
        if (fm_strings_contain(build->plan->eager, result->unit->file))
            fm_command_add(link, result->object, NULL);
    fm_command_add(link, whole ? "-Wl,--no-demangle,--error-limit=0" : "-Wl,--start-lib", NULL);
    FM_EACH(const FmCompiled, result, compiled)
        if (!fm_strings_contain(build->plan->eager, result->unit->file))
            fm_command_add(link, result->object, NULL);
    fm_command_add(link, whole ? "-Wl,--as-needed" : "-Wl,--end-lib,--as-needed", NULL);
    fm_build_add_link_flags(build, link->argv);
}

void fm_build_add_link_flags(const FmBuild *build, GPtrArray *flags)
{
    FM_EACH(const char, flag, build->plan->link_flags) {
        fm_strings_add(flags, flag, NULL);
        g_autofree char *folder = fm_scan_first("^(?|-L(.*)|(/.*)/[^/]*\\.so[.\\d]*)$", flag);
        if (folder && !g_str_has_prefix(folder, "/usr/lib"))
            g_ptr_array_add(flags, g_strconcat("-Wl,-rpath,", folder, NULL));
    }
    /* The first definition wins: our main, and then a harness's own copy of a function. */
    fm_strings_add(flags, "-lm", "-ldl", "-pthread", "-Wl,--allow-multiple-definition", NULL);
}

/*
 * Units that the harness never reaches may need what only one of the project's programs defines.
 * Left undefined, a variable would stop the target as it is loaded.
 */
static bool define_missing(FmCommand *link, FmDeadline deadline, GError **error)
{
    guint length = link->argv->len;
    link->output_limit = 64 * FM_MIB;
    fm_command_add(link, "-o", "/dev/null", NULL);
    g_autoptr(FmOutcome) outcome = fm_command_run(link, deadline, error);
    g_ptr_array_set_size(link->argv, (int)length);
    g_autoptr(GPtrArray) names =
        outcome ? fm_scan_all("error: undefined (?:hidden )?symbol: (\\w+)$", outcome->out->str)
                : NULL;
    for (guint i = 0; names && i < names->len; i++)
        fm_command_addf(link, "-Wl,--defsym=%s=main", (char *)names->pdata[i]);
    fm_command_add(link, "-Wl,--unresolved-symbols=ignore-all", NULL);
    return outcome != NULL;
}

/* Leaves the command as it was. */
static bool make_program(FmCommand *link, const char *program, FmDeadline deadline, GError **error)
{
    guint length = link->argv->len;
    g_autoptr(FmSandbox) sandbox = fm_sandbox_copy(link->sandbox);
    fm_command_add(link, "-o", NULL);
    bool is_made = fm_objects_make_file(link, program, deadline, error);
    g_ptr_array_set_size(link->argv, (int)length);
    fm_sandbox_free(link->sandbox);
    link->sandbox = g_steal_pointer(&sandbox);
    return is_made;
}

static char *link_units(FmBuild *build, const FmHarness *harness, const GPtrArray *units,
                        FmVariant variant, FmDeadline deadline, GError **error)
{
    FmProfile profile = variants[variant].profile;
    g_autofree char *runtime = compile_runtime(build, variant, deadline, error);
    if (!runtime)
        return NULL;
    g_autoptr(FmCommand) link =
        fm_objects_compiler(build->objects, profile, fm_build_link_language(build, units));
    fm_command_add(link, "-fuse-ld=lld", "-Wno-everything", "-Wl,--threads=1,-O0", runtime, NULL);
    if (!add_harness(link, build, harness, units, profile, deadline, error))
        return NULL;
    fm_build_add_wraps(build, harness, units, link->argv);
    fm_command_add(link, FM_RUNTIME_LINK_FLAGS, NULL);
    if (harness->isolated && (variant == FM_VARIANT_LIBFUZZER || variant == FM_VARIANT_AFL)) {
        g_autofree char *script = save_runtime(build, "loop.ld", error);
        if (!script)
            return NULL;
        fm_command_add(link, FM_LOOP_LINK_FLAGS, "-T", script, NULL);
    }
    if (!fm_build_add_plugins(build, profile, link, deadline, error))
        return NULL;
    if (variant == FM_VARIANT_LIBFUZZER) {
        fm_command_add(link, "-fsanitize=fuzzer", "-Wl,--wrap=main", NULL);
        g_ptr_array_add(link->argv, fm_asset_libexec("libfuzzmend-mutator.a"));
    }
    add_library(link, build, profile);

    g_autoptr(GPtrArray) words = fm_strings_new();
    fm_strings_add(words, build->plan->stamp, NULL);
    fm_strings_add_all(words, link->argv);
    g_autofree char *key = fm_scan_digest(words);
    g_autofree char *name = g_strdelimit(g_strdup(harness->name), "/", '_');
    g_autofree char *program = g_strdup_printf("%s/targets/%s/%s", build->options.work, key, name);
    g_autofree char *folder = g_path_get_dirname(program);
    utimensat(AT_FDCWD, folder, NULL, 0); /* its time says when it was last of use */
    for (bool may_lack = profile == FM_PROFILE_COVERAGE;;) {
        g_autoptr(GError) refusal = NULL;
        if (make_program(link, program, deadline, &refusal))
            return g_steal_pointer(&program);
        if (fm_build_drop_foreign_plugins(build, profile, link, refusal->message))
            continue;
        if (!may_lack) {
            g_propagate_error(error, g_steal_pointer(&refusal));
            return NULL;
        }
        may_lack = false;
        if (!define_missing(link, deadline, error))
            return NULL;
    }
}

static FmTarget *describe_target(const FmBuild *build, const FmHarness *harness, const FmUnit *own,
                                 FmProfile profile, char *program)
{
    FmTarget *target = fm_target_new();
    target->program = program;
    target->sandbox = fm_sandbox_copy(fm_objects_sandbox(build->objects));
    fm_build_furnish(build, harness, profile, target);
    g_autofree char *length = g_strdup_printf("%d", harness->max_length);
    fm_sandbox_setenv(target->sandbox, FM_LENGTH_VARIABLE, length);
    if (harness->origin == FM_ORIGIN_PROGRAM) {
        g_autofree char *stage = g_build_filename(build->layout->tree.name, FM_STAGE_FOLDER, NULL);
        fm_sandbox_setenv(target->sandbox, "FUZZMEND_SOURCE", build->layout->source.name);
        fm_sandbox_setenv(target->sandbox, "FUZZMEND_STAGE", stage);
    }
    if (harness->malloc_may_fail)
        fm_sandbox_setenv(target->sandbox,
                          profile == FM_PROFILE_MEMORY ? "MSAN_OPTIONS" : "ASAN_OPTIONS",
                          "allocator_may_return_null=1");
    target->root = g_strdup(build->layout->source.host);
    target->sandbox_root = g_strdup(build->layout->source.name);
    bool in_repository = harness->origin == FM_ORIGIN_PROJECT && harness->path;
    target->harness_file =
        in_repository ? fm_layout_name(build->layout, harness->path) : g_strdup(own->file);
    target->scratch = g_build_filename(build->options.work, "scratch", NULL);
    target->is_plain = profile == FM_PROFILE_AFL && build->options.has_plain_afl;
    target->isolated = harness->isolated;
    target->tree = g_strdup(build->layout->tree.host);
    target->sandbox_tree = g_strdup(build->layout->tree.name);
    target->checkout = g_strdup(build->options.source);
    g_autoptr(GHashTable) product = g_hash_table_new(g_str_hash, g_str_equal);
    FM_EACH(const FmUnit, unit, build->plan->project->units)
        if ((fm_path_role_is_linked(unit->role) || unit->role == FM_ROLE_PROGRAM) &&
            g_hash_table_add(product, unit->file))
            fm_strings_add(target->sources, unit->file, NULL);
    /* A source that a test compiles again is still the product's. */
    FM_EACH(const FmUnit, unit, build->plan->project->units)
        if (unit->path && !g_hash_table_contains(product, unit->file))
            fm_strings_add(target->support_files, unit->path, NULL);
    return target;
}

FmTarget *fm_build_target(FmBuild *build, const FmHarness *harness, FmVariant variant,
                          FmDeadline deadline, GError **error)
{
    if (variant == FM_VARIANT_REPLAY && harness->tracks_uninitialised)
        variant = FM_VARIANT_MEMORY;
    if (!fm_build_prepare(build, variant, deadline, error))
        return NULL;
    /* The coverage link forgives what is missing, so another has to find the companions. */
    if (variant == FM_VARIANT_COVERAGE)
        fm_target_free(fm_build_target(build, harness, FM_VARIANT_REPLAY, deadline, NULL));
    for (int links = 1;; links++) {
        g_autoptr(GPtrArray) units = fm_build_harness_units(build, harness, error);
        if (!units)
            return NULL;
        g_autoptr(GError) refusal = NULL;
        char *program = link_units(build, harness, units, variant, deadline, &refusal);
        if (program)
            return describe_target(build, harness, units->pdata[0], variants[variant].profile,
                                   program);
        if (links == MOST_LINKS || !fm_build_add_companions(build, harness, refusal->message)) {
            g_propagate_error(error, g_steal_pointer(&refusal));
            return NULL;
        }
    }
}
