#include "build/target/objects.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/limits.h"
#include "base/lock.h"
#include "base/parallel.h"
#include "base/scan.h"
#include "build/project/invocation.h"
#include "build/project/plan.h"
#include "build/target/compat.h"
#include "record/paths.h"

#define LONGEST_COMPLAINT 16000
#define SLOW_UNIT_SECONDS 30
/* Starts the names of what was compiled from a harness. A public cache leaves those out. */
#define WRITTEN "harness-"
#define NO_INLINING "-fno-inline-functions"

struct FmObjects {
    const FmLayout *layout;
    const FmBuildOptions *options;
    const char *toolchain;
    FmObjects *parent;
    char *folder;
    char *sources;
    FmSandbox *sandbox;
    GMutex lock;
    GHashTable *digests; /* of the layout's files, by name */
};

FmObjects *fm_objects_new(const FmLayout *layout, const FmBuildOptions *options,
                          const char *toolchain, FmObjects *parent, GError **error)
{
    g_autoptr(FmObjects) objects = g_new(FmObjects, 1);
    *objects = (FmObjects){
        .layout = layout,
        .options = options,
        .toolchain = toolchain,
        .parent = parent,
        .folder = g_build_filename(options->work, "objects", NULL),
        .sources =
            parent ? g_strdup(parent->sources) : g_build_filename(options->work, "sources", NULL),
        .sandbox = fm_sandbox_copy(layout->sandbox),
        .digests = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
    g_mutex_init(&objects->lock);
    fm_sandbox_show(objects->sandbox, objects->sources, FM_MOUNT_READ);
    for (const FmObjects *store = objects; store; store = store->parent)
        fm_sandbox_show(objects->sandbox, store->folder, FM_MOUNT_READ);
    return fm_folder_make(objects->folder, error) && fm_folder_make(objects->sources, error)
               ? g_steal_pointer(&objects)
               : NULL;
}

void fm_objects_free(FmObjects *objects)
{
    if (!objects)
        return;
    g_free(objects->folder);
    g_free(objects->sources);
    fm_sandbox_free(objects->sandbox);
    g_mutex_clear(&objects->lock);
    g_hash_table_unref(objects->digests);
    g_free(objects);
}

const FmSandbox *fm_objects_sandbox(const FmObjects *objects)
{
    return objects->sandbox;
}

char *fm_objects_save_source(FmObjects *objects, const char *key, const char *name,
                             const char *text, GError **error)
{
    g_autofree char *file = g_build_filename(objects->sources, key, name, NULL);
    g_autofree char *folder = g_path_get_dirname(file);
    bool saved = g_file_test(file, G_FILE_TEST_EXISTS) && utimensat(AT_FDCWD, folder, NULL, 0) == 0;
    return saved || fm_file_write(file, text, -1, error) ? g_steal_pointer(&file) : NULL;
}

void fm_objects_add_sanitizer_flags(GPtrArray *flags, const FmBuildOptions *options)
{
    if (options->address)
        fm_strings_add(flags, "-fsanitize=address", NULL);
    /*
     * The checks left out report customs that do no harm, or what crashes anyway. That for null
     * pointers alone would double the time to compile.
     */
    if (options->undefined)
        fm_strings_add(flags, "-fsanitize=undefined",
                       "-fno-sanitize=alignment,function,vptr,null,object-size,pointer-overflow,"
                       "nonnull-attribute",
                       NULL);
}

void fm_objects_add_memory_flags(GPtrArray *flags)
{
    fm_strings_add(flags, "-fsanitize=memory", "-fsanitize-memory-track-origins", NULL);
}

/* Without builtins, the optimiser cannot remove a faulty copy or allocation as unused. */
void fm_objects_add_code_flags(GPtrArray *flags, const FmUnit *unit)
{
    fm_strings_add(flags, "-g", "-fPIC", "-fno-omit-frame-pointer", "-fno-optimize-sibling-calls",
                   "-fno-builtin", "-fno-delete-null-pointer-checks", "-U_FORTIFY_SOURCE",
                   "-Wno-everything", NULL);
    if (unit->language == FM_LANGUAGE_CXX)
        fm_strings_add(flags, FM_DEFAULT_CXX_STANDARD, NULL);
    fm_strings_add_all(flags, unit->flags);
}

FmCommand *fm_objects_compiler(const FmObjects *objects, FmProfile profile, FmLanguage language)
{
    g_autofree char *program = g_strconcat(profile == FM_PROFILE_AFL ? "afl-clang-fast" : "clang",
                                           language == FM_LANGUAGE_CXX ? "++" : "", NULL);
    FmCommand *command = fm_command_new(objects->sandbox, program, NULL);
    command->merge_output = true;
    switch (profile) {
    case FM_PROFILE_SANITIZED:
        fm_objects_add_sanitizer_flags(command->argv, objects->options);
        /* Two calls that can crash must keep their own lines. */
        fm_command_add(command, "-O1", "-fsanitize=fuzzer-no-link", "-mllvm",
                       "-simplifycfg-sink-common=false", "-mllvm", "-enable-tail-merge=false",
                       NULL);
        break;
    case FM_PROFILE_AFL:
        if (!objects->options->has_plain_afl)
            fm_objects_add_sanitizer_flags(command->argv, objects->options);
        fm_command_add(command, "-O1", "-fstack-protector-strong", NULL);
        fm_sandbox_setenv(command->sandbox, "AFL_LLVM_CMPLOG", "1");
        fm_sandbox_setenv(command->sandbox, "AFL_DONT_OPTIMIZE", "1");
        fm_sandbox_setenv(command->sandbox, "AFL_QUIET", "1");
        break;
    case FM_PROFILE_COVERAGE:
        fm_command_add(command, "-O0", "-fprofile-instr-generate", "-fcoverage-mapping", "-mllvm",
                       "-runtime-counter-relocation", NULL);
        break;
    case FM_PROFILE_MEMORY:
        fm_objects_add_memory_flags(command->argv);
        /* The optimiser may drop a use of an undefined value, or make up a branch on one. */
        fm_command_add(command, "-O0", NULL);
        break;
    case FM_PROFILE_PLAIN:
        fm_command_add(command, "-O2", NULL);
        break;
    }
    return command;
}

FmOutcome *fm_objects_run_tool(const FmCommand *command, FmDeadline deadline, GError **error)
{
    g_autoptr(FmOutcome) outcome = fm_command_run(command, deadline, error);
    if (!outcome || fm_outcome_ok(outcome))
        return g_steal_pointer(&outcome);
    const char *program = command->argv->pdata[0];
    g_autofree char *words = fm_text_clip(g_strchomp(outcome->out->str), LONGEST_COMPLAINT);
    if (outcome->end == FM_END_TIMED_OUT)
        fm_fail(error, FM_ERROR_TIMEOUT, "%s did not finish in time", program);
    else if (strstr(words, "No space left on device"))
        fm_fail(error, FM_ERROR_FAILED,
                "%s found the disk full. Free some space, or choose another --work.", program);
    else if (outcome->end == FM_END_OUT_OF_MEMORY)
        fm_fail(error, FM_ERROR_BUILD, "%s ran out of memory", program);
    else
        fm_fail(error, FM_ERROR_BUILD, "%s", words);
    return NULL;
}

bool fm_objects_make_file(FmCommand *command, const char *file, FmDeadline deadline, GError **error)
{
    if (utimensat(AT_FDCWD, file, NULL, 0) == 0)
        return true;
    g_autofree char *folder = g_path_get_dirname(file);
    g_autoptr(FmScratch) scratch =
        fm_folder_make(folder, error) ? fm_folder_make_unique(folder, "new", error) : NULL;
    if (!scratch)
        return false;
    g_autofree char *output = g_build_filename(scratch, "output", NULL);
    fm_sandbox_show(command->sandbox, scratch, FM_MOUNT_WRITE);
    fm_command_add(command, output, NULL);
    command->merge_output = true;
    g_autoptr(FmOutcome) outcome = fm_objects_run_tool(command, deadline, error);
    /* Where two threads made it the first wins: a program that runs must not be replaced. */
    return outcome && (link(output, file) == 0 || errno == EEXIST ||
                       fm_fail_errno(error, "cannot make %s", file));
}

static FmCommand *compile_command(const FmObjects *objects, const FmUnit *unit, FmProfile profile)
{
    FmCommand *command = fm_objects_compiler(objects, profile, unit->language);
    fm_command_add(command, "-ferror-limit=5", NULL);
    fm_objects_add_code_flags(command->argv, unit);
    /* AFL++ defines it after our flags, and all variants must be the same program. */
    if (!fm_strings_contain(unit->flags, "-D" FM_FUZZING_MACRO))
        fm_command_add(command, "-Wp,-U" FM_FUZZING_MACRO, NULL);
    fm_command_add(command, "-ffunction-sections", NULL);
    if (!fm_path_is_assembly(unit->file))
        fm_command_add(command, unit->language == FM_LANGUAGE_CXX ? "-xc++" : "-xc", NULL);
    fm_command_add(command, "-c", unit->file, NULL);
    command->directory = fm_layout_resolve(objects->layout, unit->directory)
                             ?: g_strdup(objects->layout->source.name);
    return command;
}

static char *key_of(const FmObjects *objects, const FmUnit *unit, const FmCommand *command)
{
    g_autoptr(GPtrArray) words = fm_strings_new();
    fm_strings_add(words, objects->toolchain, command->directory, NULL);
    fm_strings_add_all(words, command->argv);
    g_autofree char *digest = fm_scan_digest(words);
    return g_strconcat(unit->role == FM_ROLE_HARNESS ? WRITTEN : "", digest, NULL);
}

static const char *digest_of(FmObjects *objects, const char *file)
{
    FM_LOCK(&objects->lock);
    char *digest = g_hash_table_lookup(objects->digests, file);
    if (!digest) {
        g_autoptr(GBytes) content = fm_layout_read(objects->layout, file);
        digest = content ? fm_file_content_name(content) : g_strdup("");
        g_hash_table_insert(objects->digests, g_strdup(file), digest);
    }
    return digest;
}

/* What `store` holds for a key: a list of inputs, and objects named by the content of those. */
static GPtrArray *read_inputs(const FmObjects *store, const char *key)
{
    g_autofree char *text =
        fm_file_read_text_beneath(store->folder, key, FM_LIMIT_SOURCE_FILE, NULL);
    return text ? fm_scan_all("^(.+)$", text) : NULL;
}

static char *object_path(FmObjects *objects, const FmObjects *store, const char *key,
                         const GPtrArray *inputs)
{
    g_autoptr(GPtrArray) words = fm_strings_new();
    fm_strings_add(words, key, NULL);
    FM_EACH(const char, input, inputs)
        fm_strings_add(words, input, digest_of(objects, input), NULL);
    g_autofree char *name = fm_scan_digest(words);
    return g_strdup_printf("%s/%s%s.o", store->folder,
                           g_str_has_prefix(key, WRITTEN) ? WRITTEN : "", name);
}

static char *find_object(FmObjects *objects, const char *key)
{
    for (const FmObjects *store = objects; store; store = store->parent) {
        g_autoptr(GPtrArray) inputs = read_inputs(store, key);
        g_autofree char *object = inputs ? object_path(objects, store, key, inputs) : NULL;
        g_autofree char *list = g_build_filename(store->folder, key, NULL);
        /* Their times say when they were last of use. */
        if (object && utimensat(AT_FDCWD, object, NULL, 0) == 0 &&
            utimensat(AT_FDCWD, list, NULL, 0) == 0)
            return g_steal_pointer(&object);
    }
    return NULL;
}

/* Reads the make rule that the compiler wrote. */
static GPtrArray *parse_inputs(const FmObjects *objects, const char *rule, const char *directory)
{
    GPtrArray *inputs = fm_strings_new();
    g_autoptr(GPtrArray) words = fm_scan_all("((?:\\\\[^\\n]|[^\\s\\\\])++)", rule);
    FM_EACH(const char, word, words) {
        g_autoptr(GString) path = g_string_new(word);
        g_string_replace(path, "\\ ", " ", 0);
        g_string_replace(path, "\\#", "#", 0);
        g_string_replace(path, "$$", "$", 0);
        g_autofree char *file = g_canonicalize_filename(path->str, directory);
        g_autofree char *there = fm_layout_resolve(objects->layout, file);
        if (there)
            fm_strings_add_once(inputs, file);
    }
    return inputs;
}

static char *compile(FmObjects *objects, const FmUnit *unit, FmCommand *command, const char *key,
                     FmDeadline deadline, GError **error)
{
    g_autoptr(FmScratch) scratch = fm_folder_make_unique(objects->folder, "new", error);
    if (!scratch)
        return NULL;
    g_autofree char *output = g_build_filename(scratch, "unit.o", NULL);
    fm_sandbox_show(command->sandbox, scratch, FM_MOUNT_WRITE);
    fm_command_add(command, "-MD", "-o", output, NULL);
    g_autoptr(FmOutcome) outcome = fm_objects_run_tool(command, deadline, error);
    if (!outcome)
        return NULL;
    /* Plain assembly is not preprocessed, and so has no rule. */
    g_autofree char *rule =
        fm_file_read_text_beneath(scratch, "unit.d", FM_LIMIT_SOURCE_FILE, NULL);
    g_autoptr(GPtrArray) inputs = parse_inputs(objects, rule ?: unit->file, command->directory);
    g_autofree char *list = fm_strings_join(inputs, "\n");
    g_autofree char *object = object_path(objects, objects, key, inputs);
    if (rename(output, object) != 0) {
        fm_fail_errno(error, "cannot make %s", object);
        return NULL;
    }
    return fm_file_write_beneath(objects->folder, key, list, -1, error) ? g_steal_pointer(&object)
                                                                        : NULL;
}

static char *remedies_name(FmObjects *objects, const FmUnit *unit)
{
    g_autoptr(GPtrArray) words = fm_strings_new();
    fm_strings_add(words, unit->file, digest_of(objects, unit->file), NULL);
    fm_strings_add_all(words, unit->flags);
    g_autofree char *digest = fm_scan_digest(words);
    return g_strconcat(digest, ".flags", NULL);
}

GPtrArray *fm_objects_remedies(FmObjects *objects, const FmUnit *unit)
{
    g_autofree char *name = remedies_name(objects, unit);
    for (const FmObjects *store = objects; store; store = store->parent) {
        g_autofree char *file = g_build_filename(store->folder, name, NULL);
        if (utimensat(AT_FDCWD, file, NULL, 0) == 0)
            return read_inputs(store, name) ?: fm_strings_new();
    }
    return fm_strings_new();
}

/*
 * Old code gets the flags of build/target/compat.h. And inlining instrumented code into a switch of
 * a thousand cases takes minutes and gigabytes, where the same unit takes a second without.
 */
static char *compile_with_remedies(FmObjects *objects, const FmUnit *unit, FmProfile profile,
                                   const char *key, FmDeadline deadline, GError **error)
{
    g_autoptr(GPtrArray) remedies = fm_objects_remedies(objects, unit);
    g_autoptr(GError) first = NULL;
    bool is_ours = fm_path_below(objects->sources, unit->file) != NULL;
    for (;;) {
        g_autoptr(FmCommand) command = compile_command(objects, unit, profile);
        /* Such a call would cut a pointer down to an int. */
        fm_command_add(command, is_ours ? NULL : "-Werror=implicit-function-declaration", NULL);
        fm_command_add_all(command, remedies);
        bool may_be_slow =
            profile != FM_PROFILE_COVERAGE && !fm_strings_contain(remedies, NO_INLINING);
        g_autoptr(GError) failure = NULL;
        FmDeadline limit = may_be_slow ? fm_deadline_in(SLOW_UNIT_SECONDS) : FM_NEVER;
        g_autofree char *object =
            compile(objects, unit, command, key, MIN(limit, deadline), &failure);
        if (object) {
            g_autofree char *name = remedies_name(objects, unit),
                            *list = fm_strings_join(remedies, "\n");
            return !*list || fm_file_write_beneath(objects->folder, name, list, -1, error)
                       ? g_steal_pointer(&object)
                       : NULL;
        }
        if (failure->code == FM_ERROR_TIMEOUT && !fm_deadline_passed(deadline) &&
            fm_strings_add_once(remedies, NO_INLINING))
            continue;
        bool goes_on =
            failure->code == FM_ERROR_BUILD &&
            (fm_compat_include_first(remedies, failure->message) ||
             (!is_ours && fm_compat_try_next(remedies, unit->language, failure->message)));
        if (!first || strstr(first->message, "implicit-function-declaration")) {
            g_clear_error(&first);
            first = g_steal_pointer(&failure);
        }
        if (!goes_on) {
            g_propagate_error(error, g_steal_pointer(&first));
            return NULL;
        }
    }
}

char *fm_objects_get(FmObjects *objects, const FmUnit *unit, FmProfile profile, FmDeadline deadline,
                     GError **error)
{
    g_autoptr(FmCommand) command = compile_command(objects, unit, profile);
    g_autofree char *key = key_of(objects, unit, command);
    return find_object(objects, key)
               ?: compile_with_remedies(objects, unit, profile, key, deadline, error);
}

GPtrArray *fm_objects_inputs(FmObjects *objects, const FmUnit *unit)
{
    g_autoptr(FmCommand) command = compile_command(objects, unit, FM_PROFILE_SANITIZED);
    g_autofree char *key = key_of(objects, unit, command);
    GPtrArray *inputs = NULL;
    for (const FmObjects *store = objects; store && !inputs; store = store->parent)
        inputs = read_inputs(store, key);
    return inputs ?: fm_strings_new();
}

typedef struct {
    FmObjects *objects;
    FmProfile profile;
    FmDeadline deadline;
} Batch;

static void compile_one(void *item, void *data)
{
    FmCompiled *compiled = item;
    const Batch *batch = data;
    compiled->object = fm_objects_get(batch->objects, compiled->unit, batch->profile,
                                      batch->deadline, &compiled->error);
}

static void compiled_free(void *item)
{
    FmCompiled *compiled = item;
    g_free(compiled->object);
    g_clear_error(&compiled->error);
    g_free(compiled);
}

GPtrArray *fm_objects_get_all(FmObjects *objects, const GPtrArray *units, FmProfile profile,
                              FmDeadline deadline)
{
    GPtrArray *results = g_ptr_array_new_with_free_func(compiled_free);
    FM_EACH(const FmUnit, unit, units) {
        FmCompiled *compiled = g_new0(FmCompiled, 1);
        compiled->unit = unit;
        g_ptr_array_add(results, compiled);
    }
    fm_parallel_each(results, objects->options->jobs, compile_one,
                     &(Batch){objects, profile, deadline});
    return results;
}
