#include "build/library.h"

#include <string.h>

#include "base/limits.h"
#include "base/scan.h"
#include "build/project/diagnose.h"
#include "build/project/headers.h"
#include "build/project/invocation.h"
#include "build/project/roles.h"
#include "build/target/linkage.h"
#include "build/target/symbols.h"
#include "record/paths.h"

#define MOST_NAMED_FAILURES 3

/* What tells the shared build of a source from its static twin. */
static const char twin_flags[] = "^-D(PIC\\b|\\w*(EXPORT|SHARED|STATIC|DLL|VISIBILITY))";

static const char instrumentation_symbols[] = "^(_+(odr_asan|asan|sancov|clang)|DW\\.ref)";

static int compare_compilations(gconstpointer a, gconstpointer b)
{
    const FmUnit *first = (*(FmCompilation *const *)a)->unit,
                 *second = (*(FmCompilation *const *)b)->unit;
    g_autofree char *first_flags = fm_strings_join(first->flags, " ");
    g_autofree char *second_flags = fm_strings_join(second->flags, " ");
    return strcmp(first->file, second->file) ?: (int)first->role - (int)second->role
           ?: strcmp(first_flags, second_flags) ?: strcmp(first->directory, second->directory);
}

/* One file may be compiled several times to good purpose, as for several word sizes. */
static GPtrArray *choose_candidates(const FmTrace *trace)
{
    GPtrArray *units = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    FM_EACH(const FmCompilation, compilation, trace->compilations) {
        FmUnit *unit = compilation->unit;
        if (!fm_path_role_is_linked(unit->role))
            continue;
        GString *key = g_string_new(unit->file);
        FM_EACH(const char, flag, unit->flags)
            if (g_str_has_prefix(flag, "-D") && !fm_scan_has(twin_flags, flag))
                g_string_append(key, flag);
        if (g_hash_table_add(seen, g_string_free(key, false)))
            g_ptr_array_add(units, unit);
    }
    return units;
}

static bool note_failures(FmPlan *plan, const GPtrArray *results, GString *log, GError **error)
{
    guint failed = 0;
    FM_EACH(const FmCompiled, result, results) {
        if (!result->error)
            continue;
        if (!g_error_matches(result->error, FM_ERROR, FM_ERROR_BUILD)) {
            g_propagate_error(error, g_error_copy(result->error));
            return false;
        }
        g_string_append_printf(log, "%s\n", result->error->message);
        g_autofree char *cause = fm_diagnose_error(result->error->message);
        plan->is_partial |= result->unit->role == FM_ROLE_LIBRARY;
        if (++failed <= MOST_NAMED_FAILURES)
            g_ptr_array_add(plan->warnings,
                            g_strdup_printf("%s is left out: clang %s",
                                            result->unit->path ?: result->unit->file, cause));
    }
    if (failed > MOST_NAMED_FAILURES)
        g_ptr_array_add(plan->warnings,
                        g_strdup_printf("%u more sources are left out because they do not compile.",
                                        failed - MOST_NAMED_FAILURES));
    return failed == 0 || failed < results->len ||
           fm_fail(error, FM_ERROR_BUILD, "no source compiles");
}

static void set_role(FmTrace *trace, const char *file, FmRole role)
{
    FM_EACH(FmCompilation, compilation, trace->compilations)
        if (g_str_equal(compilation->unit->file, file))
            compilation->unit->role = role;
}

static void take_unit(FmPlan *plan, const FmUnit *unit, const GPtrArray *symbols,
                      GHashTable *exported)
{
    g_autoptr(GRegex) ours = g_regex_new(instrumentation_symbols, G_REGEX_RAW, 0, NULL);
    guint strong = 0, new_strong = 0;
    FM_EACH(const char, line, symbols) {
        size_t length = strcspn(line, " ");
        if (!line[length] || g_regex_match(ours, line, 0, NULL))
            continue;
        bool is_strong = !strchr("WVu", line[length + 1]);
        bool is_new = g_hash_table_add(exported, g_strndup(line, length));
        strong += is_strong;
        new_strong += is_strong && is_new;
    }
    const FmUnit *last = plan->library->len ? plan->library->pdata[plan->library->len - 1] : NULL;
    if (new_strong == 0 && last && g_str_equal(last->file, unit->file))
        return;
    g_ptr_array_add(plan->library, fm_unit_copy(unit));
    /* A unit that offers nothing can only be there to register itself from a constructor. */
    if (strong == 0)
        fm_strings_add(plan->eager, unit->file, NULL);
}

static void take_library(FmPlan *plan, FmTrace *trace, const GPtrArray *results,
                         GHashTable *symbols)
{
    g_autoptr(GHashTable) exported = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    FM_EACH(const FmCompiled, result, results) {
        const GPtrArray *own = result->object ? g_hash_table_lookup(symbols, result->object) : NULL;
        if (!own)
            continue;
        if (fm_object_symbols_define(own, FM_HARNESS_ENTRY))
            set_role(trace, result->unit->file, FM_ROLE_HARNESS);
        else if (fm_object_symbols_define(own, "main"))
            set_role(trace, result->unit->file,
                     result->unit->role == FM_ROLE_VENDORED
                         ? FM_ROLE_EXAMPLE
                         : fm_path_program_role(result->unit->file));
        else
            take_unit(plan, result->unit, own, exported);
    }
    g_autofree const char **names = (const char **)g_hash_table_get_keys_as_array(exported, NULL);
    for (const char **name = names; *name; name++)
        fm_strings_add(plan->project->exported, *name, NULL);
    fm_strings_sort(plan->project->exported);
}

static void take_programs(FmPlan *plan, const FmTrace *trace)
{
    FM_EACH(const FmProduct, product, trace->products) {
        bool is_plugin = product->is_library && fm_scan_has("\\.so$", product->file) &&
                         !fm_trace_links(trace, product);
        if (product->is_library && !is_plugin)
            continue;
        FmProgram *program = fm_program_new();
        program->file = g_strdup(product->file);
        /* Programs that share no library may each have their own function of one name. */
        FM_EACH(const FmCompilation, member, product->members)
            if (member->end != FM_CALL_FAILED || !fm_path_role_is_linked(member->unit->role))
                g_ptr_array_add(fm_path_role_is_linked(member->unit->role) ? program->shared
                                                                           : program->units,
                                fm_unit_copy(member->unit));
        FM_EACH(const char, flag, product->libraries)
            if (g_str_has_prefix(flag, FM_WRAP_FLAG))
                fm_strings_add(program->link_flags, flag, NULL);
        g_ptr_array_add(is_plugin ? plan->plugins : plan->programs, program);
    }
}

static void add_unit_once(FmProject *project, GHashTable *seen, const FmUnit *unit)
{
    if (!fm_path_is_assembly(unit->file) && g_hash_table_add(seen, g_strdup(unit->file)))
        g_ptr_array_add(project->units, fm_unit_copy(unit));
}

static void take_built_units(FmPlan *plan, const FmTrace *trace, GHashTable *seen)
{
    FM_EACH(const FmUnit, unit, plan->library)
        add_unit_once(plan->project, seen, unit);
    FM_EACH(const FmCompilation, compilation, trace->compilations)
        if (!fm_path_role_is_linked(compilation->unit->role))
            add_unit_once(plan->project, seen, compilation->unit);
}

/* Tests, examples, harnesses and programs that the build left alone get a harness's flags. */
static void take_unbuilt_units(FmPlan *plan, const FmLayout *layout, GHashTable *seen)
{
    FM_EACH(const FmEntry, entry, plan->entries) {
        if (!entry->digest || entry->link || !fm_path_is_source(entry->path))
            continue;
        g_autoptr(FmUnit) unit = fm_unit_new();
        unit->path = g_strdup(entry->path);
        unit->file = fm_layout_name(layout, entry->path);
        unit->directory = g_strdup(layout->source.name);
        unit->language = fm_path_language(entry->path);
        unit->role = fm_path_role(entry->path);
        if (fm_path_role_is_linked(unit->role) &&
            (g_hash_table_contains(seen, unit->file) ||
             !fm_roles_may_be_harness(plan, layout, unit->file)))
            continue;
        unit->role = fm_path_role_is_linked(unit->role) ? FM_ROLE_HARNESS : unit->role;
        fm_strings_add_all(unit->flags, plan->project->flags);
        if (unit->language == FM_LANGUAGE_CXX)
            fm_strings_add(unit->flags, plan->project->cxx_standard, NULL);
        add_unit_once(plan->project, seen, unit);
    }
}

bool fm_library_learn(FmPlan *plan, FmTrace *trace, const FmLayout *layout, FmObjects *objects,
                      GString *log, FmDeadline deadline, GError **error)
{
    /* A parallel build's order is chance, and ours must not be. */
    g_ptr_array_sort(trace->compilations, compare_compilations);
    g_autoptr(GPtrArray) candidates = choose_candidates(trace);
    g_autoptr(GPtrArray) results =
        fm_objects_get_all(objects, candidates, FM_PROFILE_SANITIZED, deadline);
    if (!note_failures(plan, results, log, error))
        return false;
    g_autoptr(GHashTable) symbols = fm_object_symbols_read(objects, results, deadline, error);
    if (!symbols)
        return false;
    take_library(plan, trace, results, symbols);
    take_programs(plan, trace);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    take_built_units(plan, trace, seen);
    fm_headers_learn(plan, layout);
    FM_EACH(const FmUnit, unit, plan->library) {
        g_autoptr(GPtrArray) remedies = fm_objects_remedies(objects, unit);
        FM_EACH(const char, flag, remedies) {
            if (g_str_has_prefix(flag, "-std=gnu++"))
                fm_text_set(&plan->project->cxx_standard,
                            g_str_has_suffix(flag, "98") ? "-std=gnu++14" : flag);
            else if (g_str_has_prefix(flag, "-i") &&
                     (unit->language == FM_LANGUAGE_C || strchr(flag, '.')))
                fm_strings_add_once(plan->project->flags, flag);
        }
    }
    take_unbuilt_units(plan, layout, seen);
    fm_linkage_learn(plan, trace, layout, objects, log, deadline);
    return true;
}
