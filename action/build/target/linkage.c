#include "build/target/linkage.h"

#include "base/asset.h"
#include "base/limits.h"
#include "base/scan.h"
#include "build/project/invocation.h"
#include "build/project/packages.h"
#include "build/target/symbols.h"
#include "record/paths.h"

#define MOST_SYMBOLS 200

static void take_link_flags(FmPlan *plan, const FmTrace *trace, const FmLayout *layout)
{
    g_autoptr(GPtrArray) words = fm_strings_new();
    FM_EACH(const FmProduct, product, trace->products) {
        FM_EACH(const char, library, product->libraries)
            fm_strings_add_once(words, library);
        FM_EACH(const char, object, product->foreign) {
            g_autofree char *there = product->is_library ? fm_layout_resolve(layout, object) : NULL;
            if (there)
                fm_strings_add_once(plan->link_flags, there);
        }
    }
    FM_EACH(const char, word, words)
        if (!g_str_has_prefix(word, FM_WRAP_FLAG) &&
            !fm_scan_has("^-l(c|gcc\\w*|std.*|c\\+\\+.*|\\w+san)$", word) &&
            (g_str_has_prefix(word, "-L") || !fm_trace_makes(trace, word)))
            fm_strings_add_once(plan->link_flags, word);
    /* A static library's build never says what it needs, but its #include lines do. */
    g_autoptr(GString) includes = g_string_new(NULL);
    FM_EACH(const FmUnit, unit, plan->project->units) {
        g_autofree char *code = fm_layout_read_code(layout, unit->file);
        g_autoptr(GPtrArray) lines = fm_scan_all("^[ \\t]*(#\\s*include\\s*<.*\\n)", code);
        FM_EACH(const char, line, lines)
            g_string_append(includes, line);
    }
    g_autoptr(GPtrArray) implied = fm_strings_new();
    fm_packages_add_libraries(implied, includes->str);
    FM_EACH(const char, flag, implied)
        if (!fm_trace_makes(trace, flag))
            fm_strings_add_once(plan->link_flags, flag);
}

/* What the linker says of the whole library. */
static char *probe(const FmPlan *plan, FmObjects *objects, FmDeadline deadline)
{
    g_autoptr(GPtrArray) results =
        fm_objects_get_all(objects, plan->library, FM_PROFILE_SANITIZED, deadline);
    g_autoptr(FmCommand) command =
        fm_objects_compiler(objects, FM_PROFILE_SANITIZED, FM_LANGUAGE_CXX);
    command->output_limit = 16 * FM_MIB;
    fm_command_add(command, "-fuse-ld=lld",
                   "-Wl,--error-limit=0,--no-demangle,--allow-multiple-definition,--threads=1",
                   "-o", "/dev/null", NULL);
    FM_EACH(const FmCompiled, result, results)
        fm_command_add(command, result->object, NULL);
    FM_EACH(const char, flag, plan->link_flags)
        fm_command_add(command, "-Xlinker", flag, NULL);
    fm_command_add(command, "-lm", "-ldl", "-pthread", NULL);
    g_autoptr(FmOutcome) outcome = fm_command_run(command, deadline, NULL);
    return g_strdup(outcome ? outcome->out->str : "");
}

/* Tests may name libraries that this machine lacks. */
static bool drop_missing_libraries(FmPlan *plan, const char *complaints, GString *dropped)
{
    g_autoptr(GPtrArray) missing =
        fm_scan_all("error: (?:unable to find library |cannot open )(-l\\S+|[^:\\n]+)", complaints);
    for (guint i = plan->link_flags->len; i-- > 0;) {
        if (fm_strings_contain(missing, plan->link_flags->pdata[i])) {
            g_string_append_printf(dropped, "unable to find library %s\n",
                                   (char *)plan->link_flags->pdata[i]);
            g_ptr_array_remove_index(plan->link_flags, i);
        }
    }
    return dropped->len > 0;
}

static GPtrArray *list_undefined(const char *complaints)
{
    GPtrArray *symbols =
        fm_scan_all("error: undefined (?:hidden )?symbol: (?!main$)([\\w.$]+)", complaints);
    g_ptr_array_set_size(symbols, (int)MIN(symbols->len, MOST_SYMBOLS));
    return symbols;
}

/* A mangled name has its own behind its length. */
static void drop_defined_in(GPtrArray *symbols, const char *code)
{
    for (guint i = symbols->len; i-- > 0;) {
        g_autofree char *mangled = fm_scan_first("^_Z(\\d+\\w+)", symbols->pdata[i]);
        char *start = mangled;
        gsize length = mangled ? g_ascii_strtoull(mangled, &start, 10) : 0;
        g_autofree char *name =
            mangled ? g_strndup(start, MIN(length, strlen(start))) : g_strdup(symbols->pdata[i]);
        if (fm_scan_definition(code, name))
            g_ptr_array_remove_index(symbols, i);
    }
}

/* Before C99, an inline function was compiled by itself too. */
static bool needs_old_inlining(FmPlan *plan, const FmLayout *layout, const GPtrArray *symbols)
{
    g_autofree char *names = fm_strings_join(symbols, "|");
    g_autofree char *pattern = g_strdup_printf(
        "(?i:inline)\\w*\\b[^;{}()]*\\b(%s)\\s*\\([^;{}]*\\{", g_strdelimit(names, ".$", '_'));
    bool found = false;
    FM_EACH(const FmEntry, entry, plan->entries) {
        g_autofree char *file =
            !found && (fm_path_is_source(entry->path) || fm_path_is_header(entry->path))
                ? fm_layout_name(layout, entry->path)
                : NULL;
        g_autofree char *code = file ? fm_layout_read_code(layout, file) : NULL;
        found |= code && fm_scan_has(pattern, code);
    }
    FM_EACH(FmUnit, unit, plan->library)
        if (found && unit->language == FM_LANGUAGE_C)
            fm_strings_add_once(unit->flags, "-fgnu89-inline");
    return found;
}

static bool add_libraries_of_machine(FmPlan *plan, FmObjects *objects, const GPtrArray *symbols,
                                     FmDeadline deadline)
{
    g_autoptr(FmCommand) command =
        fm_command_new(fm_objects_sandbox(objects), "bash", "-c",
                       fm_asset("build/find-libraries.sh"), "find-libraries", NULL);
    fm_command_add_all(command, symbols);
    g_autoptr(FmOutcome) outcome = fm_command_run(command, deadline, NULL);
    g_autoptr(GPtrArray) flags = fm_scan_all("^(-l[\\w+.-]+)$", outcome ? outcome->out->str : "");
    bool added = false;
    FM_EACH(const char, flag, flags)
        added |= fm_strings_add_once(plan->link_flags, flag);
    return added;
}

/* A program's own sources may call back into the file that has its main. */
static void drop_those_of_programs(GPtrArray *symbols, const FmPlan *plan, FmObjects *objects,
                                   FmDeadline deadline)
{
    g_autoptr(GPtrArray) units = g_ptr_array_new();
    FM_EACH(FmUnit, unit, plan->project->units)
        if (symbols->len > 0 && unit->role == FM_ROLE_PROGRAM)
            g_ptr_array_add(units, unit);
    g_autoptr(GPtrArray) results =
        fm_objects_get_all(objects, units, FM_PROFILE_SANITIZED, deadline);
    g_autoptr(GHashTable) defined = fm_object_symbols_read(objects, results, deadline, NULL);
    FM_EACH(const FmCompiled, result, results)
        for (guint i = symbols->len; defined && result->object && i-- > 0;)
            if (fm_object_symbols_define(g_hash_table_lookup(defined, result->object),
                                         symbols->pdata[i]))
                g_ptr_array_remove_index(symbols, i);
}

/* In a fuzzing build, a library may use variables and functions that its harnesses define. */
static void drop_those_of_harnesses(GPtrArray *symbols, const FmPlan *plan, const FmLayout *layout)
{
    FM_EACH(const FmEntry, entry, plan->entries) {
        bool is_harness = symbols->len > 0 &&
                          (fm_path_is_source(entry->path) || fm_path_is_header(entry->path)) &&
                          fm_path_role(entry->path) == FM_ROLE_HARNESS;
        g_autofree char *file = is_harness ? fm_layout_name(layout, entry->path) : NULL;
        g_autofree char *code = file ? fm_layout_read_code(layout, file) : NULL;
        g_autoptr(GPtrArray) variables =
            fm_scan_all("(?:^\\w[\\w *]*?|,\\s*)\\b(\\w+)\\s*=(?!=)", code ?: "");
        for (guint i = symbols->len; code && i-- > 0;)
            if (fm_strings_contain(variables, symbols->pdata[i]) ||
                fm_scan_definition(code, symbols->pdata[i]))
                g_ptr_array_remove_index(symbols, i);
    }
}

/* Takes out of `symbols` what a source outside the library defines, and says whether the build left
 * that source out. */
static bool drop_own(GPtrArray *symbols, const FmPlan *plan, const FmLayout *layout,
                     FmObjects *objects, FmDeadline deadline)
{
    drop_those_of_programs(symbols, plan, objects, deadline);
    drop_those_of_harnesses(symbols, plan, layout);
    guint before = symbols->len;
    FM_EACH(const FmEntry, entry, plan->entries) {
        bool is_left_out = symbols->len > 0 && fm_path_is_source(entry->path) &&
                           fm_path_role(entry->path) == FM_ROLE_LIBRARY &&
                           !fm_plan_find_unit(plan, entry->path);
        g_autofree char *file = is_left_out ? fm_layout_name(layout, entry->path) : NULL;
        g_autofree char *code = file ? fm_layout_read_code(layout, file) : NULL;
        if (code)
            drop_defined_in(symbols, code);
    }
    return symbols->len < before;
}

void fm_linkage_learn(FmPlan *plan, const FmTrace *trace, const FmLayout *layout,
                      FmObjects *objects, GString *log, FmDeadline deadline)
{
    take_link_flags(plan, trace, layout);
    if (plan->library->len + plan->link_flags->len == 0)
        return;
    g_autoptr(GString) dropped = g_string_new(NULL);
    g_autofree char *first = probe(plan, objects, deadline);
    g_autofree char *second =
        drop_missing_libraries(plan, first, dropped) ? probe(plan, objects, deadline) : NULL;
    g_autoptr(GPtrArray) symbols = list_undefined(second ?: first);
    bool lacks_source = drop_own(symbols, plan, layout, objects, deadline);
    if (symbols->len > 0 && (needs_old_inlining(plan, layout, symbols) ||
                             add_libraries_of_machine(plan, objects, symbols, deadline))) {
        g_autofree char *third = probe(plan, objects, deadline);
        g_ptr_array_unref(symbols);
        symbols = list_undefined(third);
        drop_own(symbols, plan, layout, objects, deadline);
    }
    if (symbols->len > 0)
        g_string_append(log, dropped->str);
    FM_EACH(const char, symbol, symbols)
        g_string_append_printf(log, "error: undefined symbol: %s\n", symbol);
    if (lacks_source)
        g_string_append(log, "error: the library calls code that this build does not compile\n");
    plan->is_partial |= lacks_source || symbols->len > 0;
}
