#include "build/project/roles.h"

#include <string.h>

#include "base/file.h"
#include "base/scan.h"
#include "build/project/headers.h"
#include "record/paths.h"

/* Debug information names a header by the folder that it was found in. */
static void resolve_flags(FmUnit *unit, const FmLayout *layout)
{
    for (guint i = 0; i < unit->flags->len; i++) {
        const char *flag = unit->flags->pdata[i];
        const char *path =
            fm_invocation_include_folder(flag) ?: fm_invocation_included_header(flag);
        g_autofree char *file = path ? g_canonicalize_filename(path, unit->directory) : NULL;
        g_autofree char *real = file ? fm_layout_resolve(layout, file) : NULL;
        g_autofree char *resolved =
            real ? g_strdup_printf("%.*s%s", (int)(path - flag), flag, real) : NULL;
        if (resolved)
            fm_text_set((char **)&unit->flags->pdata[i], resolved);
    }
}

/* Where the build compiled a copy or a symlink, we compile the original, which a patch can change.
 */
static void locate(FmUnit *unit, const FmPlan *plan, const FmLayout *layout, const char *file)
{
    const FmEntry *entry = fm_copy_find(plan->entries, fm_path_below(layout->source.name, file))
                               ?: fm_plan_find_original(plan, layout, file);
    g_autofree char *original = entry ? fm_layout_name(layout, entry->path) : g_strdup(file);
    g_autofree char *folder = g_path_get_dirname(unit->file);
    if (!g_str_equal(original, unit->file))
        g_ptr_array_insert(unit->flags, 0, g_strconcat("-iquote", folder, NULL));
    resolve_flags(unit, layout);
    fm_text_set(&unit->file, original);
    fm_text_set(&unit->path, entry ? entry->path : NULL);
    unit->role = fm_path_role(fm_layout_relative(layout, original));
}

/* A library that is mostly the product's is so in full, whatever its other files are called. */
static bool is_product_library(const FmProduct *product)
{
    guint linked = 0;
    FM_EACH(const FmCompilation, member, product->members)
        linked += fm_path_role_is_linked(member->unit->role);
    return product->is_library && linked > 0 && 2 * linked >= product->members->len;
}

bool fm_roles_may_be_harness(const FmPlan *plan, const FmLayout *layout, const char *file)
{
    g_autofree char *code = fm_layout_read_code(layout, file);
    if (fm_scan_has(FM_HARNESS_SIGNS, code))
        return true;
    FM_EACH(const char, header, plan->harness_headers)
        if (strstr(code, header))
            return true;
    return false;
}

/* Those that mention an entry point, and those that include one of these. */
static void find_harness_headers(FmPlan *plan, const FmLayout *layout)
{
    for (int round = 0; round < 2 && (round == 0 || plan->harness_headers->len > 0); round++) {
        FM_EACH(const FmEntry, entry, plan->entries) {
            g_autofree char *file =
                fm_path_is_header(entry->path) ? fm_layout_name(layout, entry->path) : NULL;
            if (file && fm_roles_may_be_harness(plan, layout, file))
                fm_strings_add_once(plan->harness_headers, strrchr(file, '/') + 1);
        }
    }
}

static bool defines_entry(const FmLayout *layout, const char *file)
{
    g_autofree char *code = fm_layout_read_code(layout, file);
    return fm_scan_definition(code, FM_HARNESS_ENTRY) || fm_scan_has("\\b__AFL_LOOP\\b", code);
}

static void forget(FmTrace *trace, guint index)
{
    FM_EACH(FmProduct, product, trace->products)
        g_ptr_array_remove(product->members, trace->compilations->pdata[index]);
    g_ptr_array_remove_index(trace->compilations, index);
}

bool fm_roles_assign(FmTrace *trace, FmPlan *plan, const FmLayout *layout)
{
    find_harness_headers(plan, layout);
    for (guint i = trace->compilations->len; i-- > 0;) {
        FmUnit *unit = ((FmCompilation *)trace->compilations->pdata[i])->unit;
        g_autofree char *file = fm_layout_resolve(layout, unit->file);
        if (file)
            locate(unit, plan, layout, file);
        else
            forget(trace, i);
    }
    g_autoptr(GHashTable) members = g_hash_table_new(NULL, NULL);
    bool has_own_library = false;
    FM_EACH(FmProduct, product, trace->products) {
        if (!is_product_library(product))
            continue;
        FM_EACH(FmCompilation, member, product->members) {
            if (!fm_path_role_is_linked(member->unit->role))
                member->unit->role = FM_ROLE_LIBRARY;
            has_own_library |= member->unit->role == FM_ROLE_LIBRARY;
            g_hash_table_add(members, member);
        }
    }
    /* With no library of its own, a project's library is all of its programs but their mains. */
    FM_EACH(FmCompilation, compilation, trace->compilations)
        if (has_own_library && fm_path_role_is_linked(compilation->unit->role) &&
            !g_hash_table_contains(members, compilation))
            compilation->unit->role = defines_entry(layout, compilation->unit->file)
                                          ? FM_ROLE_HARNESS
                                          : fm_path_program_role(compilation->unit->file);
    return has_own_library;
}

FmRoleTally fm_roles_tally(const FmTrace *trace)
{
    g_autoptr(GHashTable) used = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) archived = g_hash_table_new(NULL, NULL);
    FM_EACH(const FmProduct, product, trace->products)
        FM_EACH(FmCompilation, member, product->members)
            g_hash_table_add(product->is_library ? archived : used, member);
    FmRoleTally tally = {0};
    FM_EACH(const FmCompilation, compilation, trace->compilations) {
        FmRole role = compilation->unit->role;
        tally.deferred += compilation->end == FM_CALL_DEFERRED;
        if (!fm_path_role_is_linked(role) && role != FM_ROLE_PROGRAM)
            continue;
        bool in_library = g_hash_table_contains(archived, compilation);
        tally.wanted++;
        tally.failed += compilation->end == FM_CALL_FAILED;
        tally.failed_in_library += compilation->end == FM_CALL_FAILED && role == FM_ROLE_LIBRARY;
        tally.in_library += in_library;
        tally.stranded += !in_library && !g_hash_table_contains(used, compilation);
    }
    return tally;
}

static void add_unit(FmTrace *trace, const char *file, const FmLayout *layout,
                     const GPtrArray *flags)
{
    FmUnit *unit = fm_unit_new();
    unit->file = g_strdup(file);
    unit->directory = g_strdup(layout->source.name);
    unit->language = fm_path_language(file);
    fm_strings_add_all(unit->flags, flags);
    fm_trace_add(trace, unit);
}

/* A single-header library holds its code behind a macro that one source is to define. */
static bool add_implementation(FmTrace *trace, const FmLayout *layout, const char *path,
                               const GPtrArray *flags, const char *sources, GError **error)
{
    g_autofree char *header = fm_layout_name(layout, path);
    g_autofree char *code = fm_layout_read_code(layout, header);
    g_autofree char *macro = fm_scan_first(
        "^\\s*#\\s*if(?:def\\s+|\\s+defined[\\s(]*)(\\w+_IMPL(?:EMENTATION)?)\\b", code);
    g_autofree char *defined = g_strdup_printf("#\\s*define\\s+%s\\b", macro ?: "");
    if (!macro || fm_scan_has(defined, sources))
        return true;
    bool is_cxx = fm_path_language(path) == FM_LANGUAGE_CXX ||
                  fm_scan_has("^\\s*#\\s*include\\s*<(string|vector|memory|cstdint)>", code);
    g_autofree char *name = g_strdup_printf("implementations/%s.%s", macro, is_cxx ? "cc" : "c");
    g_autofree char *text =
        g_strdup_printf("#define %s\n#include \"%s\"\n", macro, strrchr(header, '/') + 1);
    g_autofree char *file = g_build_filename(layout->tree.name, name, NULL);
    add_unit(trace, file, layout, flags);
    return fm_file_write_beneath(layout->tree.host, name, text, -1, error);
}

bool fm_roles_add_bare(FmTrace *trace, const FmPlan *plan, const FmLayout *layout, GError **error)
{
    g_autoptr(GPtrArray) flags = fm_headers_guess_flags(plan, layout);
    fm_strings_add(flags, "-D_GNU_SOURCE=", NULL);
    g_autoptr(GPtrArray) headers = g_ptr_array_new();
    g_autoptr(GPtrArray) included = fm_strings_new();
    g_autoptr(GString) definitions = g_string_new(NULL);
    FM_EACH(const FmEntry, entry, plan->entries) {
        FmRole role = fm_path_role(entry->path);
        if (!entry->digest || entry->link || !fm_path_role_is_linked(role) ||
            (*plan->folder && !fm_path_below(plan->folder, entry->path)) ||
            fm_path_is_retired(entry->path))
            continue;
        if (fm_path_is_header(entry->path) && role == FM_ROLE_LIBRARY)
            g_ptr_array_add(headers, entry->path);
        if (!fm_path_is_source(entry->path))
            continue;
        g_autofree char *file = fm_layout_name(layout, entry->path);
        g_autofree char *code = fm_layout_read_code(layout, file);
        g_autoptr(GPtrArray) parts =
            fm_scan_all("^\\s*#\\s*include\\s*\"(?:[^\"]*/)?([^\"/]+\\.c\\w*)\"", code);
        fm_strings_add_all(included, parts);
        g_autoptr(GPtrArray) lines = fm_scan_all("(#\\s*define\\s+\\w+_IMPL\\w*\\s)", code);
        FM_EACH(const char, line, lines)
            g_string_append(definitions, line);
        add_unit(trace, file, layout, flags);
    }
    /* The parts of an amalgamation are compiled with it. */
    for (guint i = trace->compilations->len; i-- > 0;)
        if (fm_strings_contain(
                included,
                strrchr(((FmCompilation *)trace->compilations->pdata[i])->unit->file, '/') + 1))
            forget(trace, i);
    FM_EACH(const char, header, headers)
        if (!add_implementation(trace, layout, header, flags, definitions->str, error))
            return false;
    return true;
}
