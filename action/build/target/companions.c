/* Works out how a harness is compiled, and which of the project's other sources it needs. */
#include <string.h>

#include "base/file.h"
#include "base/lock.h"
#include "base/scan.h"
#include "build/internal.h"
#include "build/project/invocation.h"
#include "record/paths.h"

bool fm_build_is_program_main(const FmHarness *harness, const FmUnit *unit)
{
    return harness->origin == FM_ORIGIN_PROGRAM && g_strcmp0(unit->path, harness->path) == 0 &&
           (harness->path || unit->role == FM_ROLE_PROGRAM);
}

/* The unit of a program that stands where the harness does, or NULL. */
static const FmUnit *find_place(const FmProgram *program, const FmHarness *harness)
{
    FM_EACH(const FmUnit, unit, program->units)
        if (harness->path ? g_strcmp0(unit->path, harness->path) == 0
                          : !unit->path && unit->role == (harness->origin == FM_ORIGIN_PROGRAM
                                                              ? FM_ROLE_PROGRAM
                                                              : FM_ROLE_HARNESS))
            return unit;
    return NULL;
}

/* One source may be linked into several programs, with other macros for each. */
const FmProgram *fm_build_find_program(const FmPlan *plan, const FmHarness *harness)
{
    const FmProgram *found = NULL;
    FM_EACH(const FmProgram, program, plan->programs) {
        g_autofree char *name = g_path_get_basename(program->file);
        if (harness->origin == FM_ORIGIN_GENERATED || harness->origin == FM_ORIGIN_MODEL ||
            !find_place(program, harness))
            continue;
        if (g_str_equal(name, harness->name))
            return program;
        found = found || !harness->path ? found : program;
    }
    return found;
}

static void add_flags(FmUnit *unit, const FmBuild *build, const FmHarness *harness,
                      const FmUnit *model)
{
    const FmProject *project = build->plan->project;
    if (unit->language == FM_LANGUAGE_CXX)
        fm_strings_add(unit->flags, project->cxx_standard, NULL);
    if (harness->origin == FM_ORIGIN_PROGRAM)
        return;
    if (harness->origin == FM_ORIGIN_PROJECT && harness->path) {
        g_autofree char *file = fm_layout_name(build->layout, harness->path);
        g_autofree char *folder = g_path_get_dirname(file);
        g_ptr_array_add(unit->flags, g_strconcat("-iquote", folder, NULL));
        g_ptr_array_add(unit->flags, g_strconcat("-idirafter", folder, NULL));
    }
    if (model && model->language == unit->language)
        fm_strings_add_all(unit->flags, model->flags);
    FM_EACH(const char, flag, project->flags)
        if (!model || model->language != unit->language || fm_invocation_include_folder(flag))
            fm_strings_add_once(unit->flags, flag);
    if (harness->origin != FM_ORIGIN_PROJECT) {
        /* Errors in newer compilers, and never what the harness's author meant. */
        fm_strings_add(unit->flags, "-Werror=implicit-function-declaration",
                       "-Werror=int-conversion", NULL);
        /* Each line of ours that is refused is taken out, so all should be named at once. */
        if (harness->origin == FM_ORIGIN_GENERATED)
            fm_strings_add(unit->flags, "-ferror-limit=60", "-fno-caret-diagnostics",
                           "-fno-spell-checking", NULL);
        return;
    }
    g_autoptr(GPtrArray) macros = fm_scan_all("^(-D\\w.*)$", harness->plan ?: "");
    fm_strings_add_all(unit->flags, macros);
}

static FmUnit *harness_unit(FmBuild *build, const FmHarness *harness, const FmUnit *model,
                            GError **error)
{
    g_autoptr(FmUnit) unit = fm_unit_new();
    unit->language = harness->language;
    unit->role = FM_ROLE_HARNESS;
    unit->directory = g_strdup(model ? model->directory : build->layout->source.name);
    add_flags(unit, build, harness, model);

    /* Stacks name the project's own file, while the text is that which the finding kept. */
    g_autoptr(GString) text = g_string_new(harness->source);
    if (g_str_has_prefix(text->str, "\xef\xbb\xbf"))
        g_string_erase(text, 0, 3);
    if (harness->origin == FM_ORIGIN_PROJECT && harness->path) {
        g_autofree char *file = fm_layout_name(build->layout, harness->path);
        g_autofree char *quoted = g_strescape(file, NULL);
        g_autofree char *line = g_strdup_printf("#line 1 \"%s\"\n", quoted);
        g_string_prepend(text, line);
    }
    g_autofree char *key = g_compute_checksum_for_string(G_CHECKSUM_SHA1, text->str, -1);
    g_autofree char *name =
        g_strconcat(harness->name, unit->language == FM_LANGUAGE_CXX ? ".cc" : ".c", NULL);
    unit->file =
        fm_objects_save_source(build->objects, key, g_strdelimit(name, "/", '_'), text->str, error);
    return unit->file ? g_steal_pointer(&unit) : NULL;
}

static bool has_file(const GPtrArray *units, const char *file)
{
    FM_EACH(const FmUnit, unit, units)
        if (g_str_equal(unit->file, file))
            return true;
    return false;
}

GPtrArray *fm_build_harness_units(FmBuild *build, const FmHarness *harness, GError **error)
{
    if (!harness->name || !harness->source ||
        (harness->path && !fm_path_is_confined(harness->path))) {
        fm_fail(error, FM_ERROR_BUILD,
                "the harness has no name, no source, or a path outside the repository");
        return NULL;
    }
    const FmProgram *program = fm_build_find_program(build->plan, harness);
    const FmUnit *place =
        program ? find_place(program, harness) : fm_plan_find_unit(build->plan, harness->path);
    bool is_program = harness->origin == FM_ORIGIN_PROGRAM;
    if (is_program && !place) {
        fm_fail(error, FM_ERROR_BUILD, "the program in %s is not part of this build",
                harness->path ?: harness->name);
        return NULL;
    }
    FmUnit *own =
        harness_unit(build, harness, harness->origin == FM_ORIGIN_PROJECT ? place : NULL, error);
    if (!own)
        return NULL;
    GPtrArray *units = fm_unit_list_new();
    g_ptr_array_add(units, own);
    if (is_program)
        g_ptr_array_add(units, fm_unit_copy(place));
    for (guint i = 0; program && i < program->units->len; i++)
        if (program->units->pdata[i] != place)
            g_ptr_array_add(units, fm_unit_copy(program->units->pdata[i]));
    if (program && !build->plan->project->has_library)
        fm_record_add_all(&fm_unit_type, units, program->shared);
    FM_LOCK(&build->lock);
    const GPtrArray *found = g_hash_table_lookup(build->companions, harness->name);
    if (found)
        fm_record_add_all(&fm_unit_type, units, found);
    /* A test that is run as a program is run once, so compiling it is what costs. */
    FM_EACH(FmUnit, unit, units)
        if (is_program && (unit->role == FM_ROLE_TEST || unit->role == FM_ROLE_EXAMPLE))
            fm_strings_add(unit->flags, "-O0", NULL);
    return units;
}

static size_t shared_length(const char *first, const char *second)
{
    size_t length = 0;
    while (first[length] && first[length] == second[length])
        length++;
    return length;
}

/* Of the sources outside the library that define `symbol`, the nearest to the harness. */
static const FmUnit *find_definition(const FmBuild *build, const FmHarness *harness,
                                     const char *symbol)
{
    const FmUnit *best = NULL;
    const char *near = harness->path ?: "";
    bool may_use_tests =
        harness->origin == FM_ORIGIN_PROJECT || harness->origin == FM_ORIGIN_PROGRAM;
    FM_EACH(const FmUnit, unit, build->plan->project->units) {
        if (fm_path_role_is_linked(unit->role) || g_strcmp0(unit->path, near) == 0 ||
            (!may_use_tests && unit->role != FM_ROLE_PROGRAM) ||
            (best &&
             shared_length(unit->path ?: "", near) <= shared_length(best->path ?: "", near)))
            continue;
        g_autofree char *code = fm_layout_read_code(build->layout, unit->file);
        if (fm_scan_definition(code, symbol) && !fm_scan_definition(code, FM_HARNESS_ENTRY))
            best = unit;
    }
    return best;
}

bool fm_build_add_companions(FmBuild *build, const FmHarness *harness, const char *complaint)
{
    g_autoptr(GPtrArray) symbols =
        fm_scan_all("undefined (?:hidden )?symbol: (?:[^(\\n]*::)?(\\w+)", complaint);
    FM_LOCK(&build->lock);
    if (!g_hash_table_contains(build->companions, harness->name))
        g_hash_table_insert(build->companions, g_strdup(harness->name), fm_unit_list_new());
    GPtrArray *companions = g_hash_table_lookup(build->companions, harness->name);
    bool found = false;
    FM_EACH(const char, symbol, symbols) {
        const FmUnit *unit = find_definition(build, harness, symbol);
        found |= unit != NULL;
        if (unit && !has_file(companions, unit->file))
            g_ptr_array_add(companions, fm_unit_copy(unit));
    }
    return found;
}

void fm_build_add_wraps(const FmBuild *build, const FmHarness *harness, const GPtrArray *units,
                        GPtrArray *flags)
{
    const FmProgram *program = fm_build_find_program(build->plan, harness);
    if (program)
        fm_strings_add_all(flags, program->link_flags);
    FM_EACH(const FmUnit, unit, units) {
        g_autofree char *code = unit == units->pdata[0]
                                    ? fm_scan_code(harness->source)
                                    : fm_layout_read_code(build->layout, unit->file);
        /* A macro may make the definition. */
        g_autoptr(GPtrArray) names = fm_scan_all("\\b__wrap_(\\w+)\\s*(?:,|\\([^;{]*\\{)", code);
        FM_EACH(const char, name, names)
            g_ptr_array_add(flags, g_strconcat(FM_WRAP_FLAG, name, NULL));
    }
}

FmLanguage fm_build_link_language(const FmBuild *build, const GPtrArray *units)
{
    FmLanguage language = FM_LANGUAGE_C;
    FM_EACH(const FmUnit, unit, units)
        language = MAX(language, unit->language);
    FM_EACH(const FmUnit, unit, build->plan->library)
        language = MAX(language, unit->language);
    return language;
}
