/* Finds the harnesses and programs that a project ships. */
#include <stdlib.h>
#include <string.h>

#include "base/asset.h"
#include "base/file.h"
#include "base/limits.h"
#include "base/lock.h"
#include "base/parallel.h"
#include "base/scan.h"
#include "build/project/clusterfuzz.h"
#include "build/project/roles.h"
#include "build/target/programs.h"
#include "build/target/shipped.h"
#include "build/target/symbols.h"
#include "record/paths.h"

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-."
#define MOST_FOLDED_HEADERS 64
#define MOST_TEMPLATE_EXAMPLES 2
#define MOST_EXAMPLES 40

/* Takes `text`. */
static char *make_name(char *text)
{
    g_strcanon(text, NAME_CHARACTERS, '_');
    if (text[0] == '.' || text[0] == '-')
        text[0] = '_';
    return text;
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

/* Takes `name`. */
static void add_shipped(const FmBuild *build, GPtrArray *harnesses, const FmHarness *model,
                        char *name, const char *macros)
{
    FmHarness *harness = fm_harness_copy(model);
    harness->name = make_name(name);
    harness->plan = macros && *macros ? g_strdup(macros) : NULL;
    fm_shipped_add_material(build, harness);
    add_named_apart(harnesses, harness);
}

/* A script's targets are what it puts in $OUT; elsewhere each set of flags and sources makes one.
 */
static GPtrArray *names_in_build(const FmBuild *build, const FmUnit *unit, bool scripted)
{
    GPtrArray *names = fm_strings_new();
    g_autoptr(GPtrArray) flag_sets = fm_strings_new();
    FM_EACH(const FmProgram, program, build->plan->programs) {
        FM_EACH(const FmUnit, member, program->units) {
            if (!g_str_equal(member->file, unit->file))
                continue;
            g_autofree char *name = g_path_get_basename(program->file);
            g_autofree char *target =
                g_build_filename(build->layout->tree.name, FM_CLUSTERFUZZ_OUT, name, NULL);
            g_autofree char *in_out = fm_layout_resolve(build->layout, target);
            g_autoptr(GPtrArray) words = fm_strings_new();
            fm_strings_add_all(words, member->flags);
            FM_EACH(const FmUnit, other, program->units) {
                g_autofree char *code =
                    other == member ? NULL : fm_layout_read_code(build->layout, other->file);
                if (code && !fm_scan_definition(code, "main"))
                    fm_strings_add(words, other->file, NULL);
            }
            g_autofree char *flags = fm_scan_digest(words);
            if (scripted ? in_out != NULL : fm_strings_add_once(flag_sets, flags))
                fm_strings_add_once(names, name);
        }
    }
    return names;
}

static void add_unbuilt(const FmBuild *build, GPtrArray *harnesses, const FmHarness *model,
                        const char *stem, const char *code)
{
    g_autoptr(GPtrArray) sets = fm_shipped_macro_sets(build, code);
    FM_EACH(const char, macros, sets) {
        g_autofree char *value = sets->len > 1 ? fm_scan_first("=(.*)", macros) : NULL;
        add_shipped(build, harnesses, model, g_strjoin("_", stem, value, NULL), macros);
    }
}

/* A main for AFL++ gets a front that calls it, unless it only drives a harness itself. */
static char *adapt(const FmBuild *build, const char *path, const char *text)
{
    g_autofree char *code = fm_scan_code(text);
    if (!fm_scan_has("\\b__AFL_LOOP\\b", code) || strstr(code, FM_HARNESS_ENTRY) ||
        !fm_scan_definition(code, "main"))
        return g_strdup(text);
    g_autofree char *file = fm_layout_name(build->layout, path ?: "harness.c"),
                    *quoted = g_strescape(file, NULL);
    bool takes_file =
        !strstr(code, "__AFL_FUZZ_TESTCASE_BUF") && fm_scan_has("open\\w*\\s*\\([^;]*argv", code);
    return g_strdup_printf("#define _GNU_SOURCE 1\n#define AFL_ARGUMENTS %d\n%s#line 1 \"%s\"\n%s",
                           1 + takes_file, fm_asset("build/afl-main.h"), quoted,
                           text + (g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0));
}

/* One that does not compile counts by its text, so that its fault is told. */
static bool has_entry(FmBuild *build, const FmHarness *harness, FmDeadline deadline)
{
    g_autoptr(GPtrArray) units = fm_build_harness_units(build, harness, NULL);
    if (!units)
        return false;
    g_ptr_array_set_size(units, 1);
    g_autoptr(GPtrArray) results =
        fm_objects_get_all(build->objects, units, FM_PROFILE_SANITIZED, deadline);
    const FmCompiled *compiled = results->pdata[0];
    g_autoptr(GHashTable) symbols =
        compiled->object ? fm_object_symbols_read(build->objects, results, deadline, NULL) : NULL;
    g_autofree char *code = fm_scan_code(harness->source);
    return symbols ? fm_object_symbols_define(g_hash_table_lookup(symbols, compiled->object),
                                              FM_HARNESS_ENTRY)
                   : fm_scan_definition(code, FM_HARNESS_ENTRY) != NULL;
}

typedef struct {
    FmBuild *build;
    FmDeadline deadline;
} Check;

static void check_entry(void *item, void *data)
{
    FmHarness *harness = item;
    const Check *check = data;
    if (!has_entry(check->build, harness, check->deadline))
        fm_text_set(&harness->retired, "no entry point");
}

static void keep_those_with_entry(FmBuild *build, GPtrArray *harnesses, FmDeadline deadline)
{
    fm_parallel_each(harnesses, build->options.jobs, check_entry, &(Check){build, deadline});
    for (guint i = harnesses->len; i-- > 0;)
        if (((const FmHarness *)harnesses->pdata[i])->retired)
            g_ptr_array_remove_index(harnesses, i);
}

static void add_harnesses_of(const FmBuild *build, GPtrArray *harnesses, const FmUnit *unit,
                             bool only_in_out)
{
    g_autoptr(GBytes) content = fm_layout_read(build->layout, unit->file);
    const char *text = content ? g_bytes_get_data(content, NULL) : NULL;
    if (!text || fm_path_role_is_linked(unit->role) ||
        (unit->path && fm_path_is_vendored(unit->path)) ||
        !fm_roles_may_be_harness(build->plan, build->layout, unit->file))
        return;
    g_autofree char *code = fm_scan_code(text);
    g_autoptr(FmHarness) model = fm_harness_new();
    model->language = unit->language;
    model->path = g_strdup(unit->path);
    model->source = adapt(build, unit->path, text);
    g_autoptr(GPtrArray) names = names_in_build(build, unit, only_in_out);
    g_autofree char *stem = fm_path_stem(unit->file);
    if (!only_in_out && names->len <= 1 && (unit->path || names->len == 0)) {
        add_unbuilt(build, harnesses, model, stem, code);
        return;
    }
    FM_EACH(const char, name, names)
        add_shipped(build, harnesses, model, g_strdup(name), NULL);
}

static bool is_installed(const FmBuild *build, const FmUnit *unit)
{
    const FmProgram *program = fm_build_find_program(
        build->plan,
        &(FmHarness){.name = unit->path, .origin = FM_ORIGIN_PROGRAM, .path = unit->path});
    g_autofree char *name = program ? g_path_get_basename(program->file) : NULL;
    return name && fm_strings_contain(build->plan->project->installed_programs, name);
}

/* It is not installed, and stands in another folder than those that are: it serves the build. */
static bool is_helper(const FmBuild *build, const FmUnit *unit)
{
    g_autofree char *folder = g_path_get_dirname(unit->path);
    bool installs_any = false;
    FM_EACH(const FmUnit, other, build->plan->project->units) {
        if (other->role != FM_ROLE_PROGRAM || !other->path || !is_installed(build, other))
            continue;
        g_autofree char *its_folder = g_path_get_dirname(other->path);
        if (g_str_equal(folder, its_folder))
            return false;
        installs_any = true;
    }
    return installs_any;
}

/* A main that the build generated goes by its program's name, if that has no other such source. */
static char *name_of_generated(const FmBuild *build, const FmUnit *unit)
{
    FM_EACH(const FmProgram, program, build->plan->programs) {
        int own = 0, generated = 0;
        FM_EACH(const FmUnit, member, program->units) {
            own += g_str_equal(member->file, unit->file);
            generated += !member->path;
        }
        if (own == 1 && generated == 1)
            return g_path_get_basename(program->file);
    }
    return NULL;
}

static gsize source_size(const FmBuild *build, const FmUnit *unit)
{
    g_autoptr(GBytes) text = fm_layout_read(build->layout, unit->file);
    return text ? g_bytes_get_size(text) : 0;
}

static gsize own_size(const FmBuild *build, const FmHarness *harness)
{
    const FmProgram *program = fm_build_find_program(build->plan, harness);
    gsize size = 0;
    for (guint i = 0; program && i < program->units->len; i++)
        size += source_size(build, program->units->pdata[i]);
    return size;
}

static int larger_first(const void *left, const void *right, void *sizes)
{
    gsize a = GPOINTER_TO_SIZE(g_hash_table_lookup(sizes, *(void *const *)left)),
          b = GPOINTER_TO_SIZE(g_hash_table_lookup(sizes, *(void *const *)right));
    return (a < b) - (a > b);
}

/* A short run opens only the first of many, so those with most code of their own lead. */
static void put_largest_first(const FmBuild *build, GPtrArray *programs)
{
    g_autoptr(GHashTable) sizes = g_hash_table_new(NULL, NULL);
    FM_EACH(FmHarness, program, programs)
        g_hash_table_insert(sizes, program, GSIZE_TO_POINTER(own_size(build, program)));
    g_qsort_with_data(programs->pdata, (int)programs->len, sizeof(void *), larger_first, sizes);
}

static void add_programs(const FmBuild *build, GPtrArray *harnesses, FmRole role, guint most)
{
    FM_EACH(const FmUnit, unit, build->plan->project->units) {
        if (unit->role != role || (!unit->path && role != FM_ROLE_PROGRAM) ||
            harnesses->len >= most)
            continue;
        char *stem = unit->path ? fm_path_stem(unit->path) : name_of_generated(build, unit);
        g_autofree char *name = stem ? make_name(stem) : NULL;
        FmHarness *harness = name ? fm_programs_harness(build, unit, name) : NULL;
        if (harness && role == FM_ROLE_PROGRAM && unit->path && is_helper(build, unit))
            fm_harness_free(harness);
        else if (harness)
            add_named_apart(harnesses, harness);
    }
}

static GPtrArray *find_harnesses(FmBuild *build, FmDeadline deadline)
{
    GPtrArray *harnesses = fm_harness_list_new();
    const FmProject *project = build->plan->project;
    if (g_str_equal(project->system, fm_system_fuzzing_script.name))
        FM_EACH(const FmUnit, unit, project->units)
            add_harnesses_of(build, harnesses, unit, true);
    bool script_named_them = harnesses->len > 0;
    FM_EACH(const FmUnit, unit, project->units)
        if (!script_named_them)
            add_harnesses_of(build, harnesses, unit, false);
    keep_those_with_entry(build, harnesses, deadline);
    guint shipped = harnesses->len;
    add_programs(build, harnesses, FM_ROLE_PROGRAM, G_MAXUINT);
    put_largest_first(build, &(GPtrArray){harnesses->pdata + shipped, harnesses->len - shipped});
    /* Templates have no code until somebody uses them, and the examples do so as was meant. */
    if (harnesses->len == 0 && build->plan->library->len == 0)
        add_programs(build, harnesses, FM_ROLE_EXAMPLE, MOST_TEMPLATE_EXAMPLES);
    return harnesses;
}

GPtrArray *fm_build_find_harnesses(FmBuild *build, FmDeadline deadline)
{
    FM_LOCK(&build->finding);
    if (!build->harnesses)
        build->harnesses = find_harnesses(build, deadline);
    GPtrArray *copies = fm_harness_list_new();
    fm_record_add_all(&fm_harness_type, copies, build->harnesses);
    return copies;
}

GPtrArray *fm_build_find_examples(FmBuild *build)
{
    GPtrArray *all = fm_build_find_harnesses(build, FM_NEVER);
    guint others = all->len;
    if (build->plan->library->len > 0)
        add_programs(build, all, FM_ROLE_EXAMPLE, others + MOST_EXAMPLES);
    return g_ptr_array_remove_range(all, 0, others);
}

/* The sandbox shows nothing beside a harness from outside, so its own headers go into its text. */
static void fold_in(GString *source, const char *text, const char *folder, GPtrArray *folded)
{
    g_auto(GStrv) lines = fm_text_lines(text);
    for (char **line = lines; *line; line++) {
        g_autofree char *name = strstr(*line, "include")
                                    ? fm_scan_first("^\\s*#\\s*include\\s*\"([^\"/]+)\"", *line)
                                    : NULL;
        g_autofree char *header = name && folded->len < MOST_FOLDED_HEADERS
                                      ? fm_file_read_text_beneath(folder, name, FM_MIB, NULL)
                                      : NULL;
        if (!header)
            g_string_append_printf(source, "%s\n", *line);
        else if (fm_strings_add_once(folded, name))
            fold_in(source, header, folder, folded);
    }
}

FmHarness *fm_build_read_harness(FmBuild *build, const char *file, GError **error)
{
    g_autoptr(GBytes) content = fm_file_read(file, FM_LIMIT_SOURCE_FILE, error);
    if (!content)
        return NULL;
    const char *text = g_bytes_get_size(content) ? g_bytes_get_data(content, NULL) : "";
    g_autofree char *code = fm_scan_code(text);
    bool has_header = false;
    FM_EACH(const char, header, build->plan->harness_headers)
        has_header |= strstr(code, header) != NULL;
    if (!fm_path_is_source(file) || !(has_header || fm_scan_has(FM_HARNESS_SIGNS, code))) {
        fm_fail(error, FM_ERROR_USAGE,
                "%s is no harness. Name a C or C++ source that defines " FM_HARNESS_ENTRY ".",
                file);
        return NULL;
    }
    g_autofree char *real = realpath(file, NULL) ?: g_strdup(file);
    g_autofree char *root =
        realpath(build->options.source, NULL) ?: g_strdup(build->options.source);
    const FmEntry *entry = fm_copy_find(build->plan->entries, fm_path_below(root, real));
    const FmUnit *unit = entry ? fm_plan_find_unit(build->plan, entry->path) : NULL;
    FmHarness *harness = fm_harness_new();
    harness->name = make_name(fm_path_stem(file));
    harness->language = unit ? unit->language : fm_path_language(file);
    g_autoptr(GPtrArray) macro_sets = fm_shipped_macro_sets(build, code);
    harness->plan = g_strdup(macro_sets->pdata[0]);
    if (entry) {
        harness->path = g_strdup(entry->path);
        harness->source = adapt(build, entry->path, text);
    } else {
        g_autofree char *folder = g_path_get_dirname(real);
        g_autoptr(GPtrArray) folded = fm_strings_new();
        g_autoptr(GString) source = g_string_new(NULL);
        fold_in(source, text, folder, folded);
        harness->source = adapt(build, NULL, source->str);
    }
    fm_shipped_add_material(build, harness);
    return harness;
}
