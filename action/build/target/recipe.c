/* Writes the shell commands that build a harness with clang alone. */
#include <string.h>

#include "base/asset.h"
#include "base/file.h"
#include "build/internal.h"

#include "base/scan.h"

#define TARGET_SECONDS 2

typedef struct {
    FmBuild *build;
    GString *files; /* commands that write what the project's build generated */
    GString *compiles;
    GHashTable *carried; /* the names of those files */
    GPtrArray *flag_sets;
    bool tracks_uninitialised;
    bool is_for_others; /* whose environment names the compilers and sanitizers */
} Recipe;

/* The script works in a folder that holds src and tree, as our own layout does. */
static char *quote(const Recipe *recipe, const char *word)
{
    char *local = fm_layout_translate(recipe->build->layout, word, "src", "tree");
    if (fm_scan_has("\\A[\\w+,./:=-]+\\z", local))
        return local;
    char *quoted = g_shell_quote(local);
    g_free(local);
    return quoted;
}

static char *quote_all(const Recipe *recipe, const GPtrArray *words)
{
    g_autoptr(GPtrArray) quoted = fm_strings_new();
    FM_EACH(const char, word, words)
        g_ptr_array_add(quoted, quote(recipe, word));
    return fm_strings_join(quoted, " ");
}

static void write_content(Recipe *recipe, const char *name, GBytes *content, const char *digest)
{
    gsize size = 0;
    const char *data = g_bytes_get_data(content, &size);
    bool is_text = size > 0 && data[size - 1] == '\n' && !memchr(data, '\r', size) &&
                   g_utf8_validate_len(data, size, NULL);
    g_autofree char *encoded = is_text ? NULL : g_base64_encode((const guchar *)data, size);
    g_string_append_printf(recipe->files, "%s <<'END_%s' | put %s\n%s%sEND_%s\n",
                           is_text ? "cat" : "base64 -d", digest, name, is_text ? data : encoded,
                           is_text ? "" : "\n", digest);
}

static void carry(Recipe *recipe, const char *file)
{
    const FmLayout *layout = recipe->build->layout;
    g_autoptr(GBytes) content =
        g_hash_table_add(recipe->carried, g_strdup(file)) ? fm_layout_read(layout, file) : NULL;
    if (!content)
        return;
    g_autofree char *name = quote(recipe, file);
    const FmEntry *original = fm_plan_find_original(recipe->build->plan, layout, file);
    g_autofree char *original_file = original ? fm_layout_name(layout, original->path) : NULL;
    if (!original) {
        g_autofree char *digest = fm_file_content_name(content);
        write_content(recipe, name, content, digest);
    } else if (!g_str_equal(original_file, file)) {
        g_autofree char *from = quote(recipe, original_file);
        g_string_append_printf(recipe->files, "put %s <%s\n", name, from);
    }
}

static void add_sanitizer_flags(const Recipe *recipe, GPtrArray *flags)
{
    if (recipe->tracks_uninitialised)
        fm_objects_add_memory_flags(flags);
    else if (!recipe->is_for_others)
        fm_objects_add_sanitizer_flags(flags, &recipe->build->options);
}

/* Units mostly share their flags, so each set of them becomes a function. */
static guint add_flag_set(Recipe *recipe, const FmUnit *unit)
{
    g_autoptr(GPtrArray) flags = fm_strings_new();
    bool is_cxx = unit->language == FM_LANGUAGE_CXX;
    if (!recipe->is_for_others)
        fm_strings_add(flags, is_cxx ? "clang++" : "clang",
                       recipe->tracks_uninitialised ? "-O0" : "-O1", NULL);
    add_sanitizer_flags(recipe, flags);
    fm_objects_add_code_flags(flags, unit);
    g_ptr_array_extend_and_steal(flags, fm_objects_remedies(recipe->build->objects, unit));

    if (is_cxx)
        fm_strings_add(flags, "-xc++", NULL);
    g_autofree char *quoted = quote_all(recipe, flags);
    g_autofree char *words = g_strconcat(!recipe->is_for_others ? ""
                                         : is_cxx               ? "$CXX $CXXFLAGS "
                                                                : "$CC $CFLAGS ",
                                         quoted, NULL);
    if (fm_strings_add_once(recipe->flag_sets, words))
        g_string_append_printf(recipe->compiles, "compile%u() { %s \"$names\" -c \"$@\"; }\n",
                               recipe->flag_sets->len, words);
    guint index = 0;
    g_ptr_array_find_with_equal_func(recipe->flag_sets, words, g_str_equal, &index);
    return index + 1;
}

/* `source` is shell text, or NULL for the unit's own file. */
static void add_compile(Recipe *recipe, const FmUnit *unit, const char *source, const char *folder,
                        guint number)
{
    g_autoptr(GPtrArray) inputs = fm_objects_inputs(recipe->build->objects, unit);
    FM_EACH(const char, input, inputs)
        carry(recipe, input);
    guint set = add_flag_set(recipe, unit);
    g_autofree char *file = quote(recipe, unit->file);
    g_string_append_printf(recipe->compiles, "compile%u %s -o %s/%04u.o\n", set, source ?: file,
                           folder, number);
}

static void add_library(Recipe *recipe, guint number)
{
    const FmPlan *plan = recipe->build->plan;
    FM_EACH(const FmUnit, unit, plan->library)
        add_compile(recipe, unit, NULL,
                    fm_strings_contain(plan->eager, unit->file) ? "objects" : "library", number++);
    FM_EACH(const char, flag, plan->link_flags)
        if (g_path_is_absolute(flag))
            carry(recipe, flag);
}

static void add_harness(Recipe *recipe, const GPtrArray *units, const char *source,
                        const char *folder)
{
    for (guint i = 0; i < units->len; i++)
        add_compile(recipe, units->pdata[i], i == 0 ? source : NULL, folder, i);
}

char *fm_build_recipe(FmBuild *build, const FmHarness *harness)
{
    /* Only a build tells what the harness includes and which companions it needs. */
    fm_target_free(
        fm_build_target(build, harness, FM_VARIANT_REPLAY, fm_deadline_in(TARGET_SECONDS), NULL));
    g_autoptr(GPtrArray) units = fm_build_harness_units(build, harness, NULL);
    if (!units)
        return g_strdup(fm_asset("build/no-recipe.sh"));
    g_autoptr(GString) files = g_string_new(NULL);
    g_autoptr(GString) compiles = g_string_new(NULL);
    g_autoptr(GHashTable) carried = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) flag_sets = fm_strings_new();
    Recipe recipe = {build, files, compiles, carried, flag_sets, harness->tracks_uninitialised};
    bool is_program = harness->origin == FM_ORIGIN_PROGRAM;
    add_harness(&recipe, units,
                is_program ? "-Dprogram_main=__real_main \"$HARNESS\"" : "\"$HARNESS\"", "objects");
    add_library(&recipe, units->len);

    g_autoptr(GPtrArray) sanitizers = fm_strings_new();
    add_sanitizer_flags(&recipe, sanitizers);
    g_autoptr(GPtrArray) link_flags = fm_strings_new();
    fm_strings_add_all(link_flags, sanitizers);
    fm_build_add_wraps(build, harness, units, link_flags);
    fm_build_add_link_flags(build, link_flags);
    if (is_program)
        fm_strings_add(link_flags, "-Wl,--wrap=main", NULL);
    g_autofree char *driver_words = quote_all(&recipe, sanitizers);
    g_autofree char *link_words = quote_all(&recipe, link_flags);
    return fm_text_fill(
        fm_asset("build/recipe.sh.in"), "FILES", files->str, "COMPILES", compiles->str,
        "SANITIZERS", driver_words, "MAIN", is_program ? "__wrap_main" : "main", "LINKER",
        fm_build_link_language(build, units) == FM_LANGUAGE_CXX ? "clang++" : "clang", "LINK_FLAGS",
        link_words, NULL);
}

char *fm_build_script(FmBuild *build, const GPtrArray *harnesses, GError **error)
{
    g_autoptr(GString) files = g_string_new(NULL);
    g_autoptr(GString) compiles = g_string_new(NULL);
    g_autoptr(GString) links = g_string_new(NULL);
    g_autoptr(GHashTable) carried = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) flag_sets = fm_strings_new();
    Recipe recipe = {build, files, compiles, carried, flag_sets, .is_for_others = true};
    FM_EACH(const FmHarness, harness, harnesses) {
        g_autoptr(FmTarget) target =
            fm_build_target(build, harness, FM_VARIANT_REPLAY, FM_NEVER, error);
        g_autoptr(GPtrArray) units = target ? fm_build_harness_units(build, harness, error) : NULL;
        if (!units)
            return NULL;
        g_autofree char *name = quote(&recipe, harness->name);
        g_autofree char *folder = g_strconcat("harness-", name, NULL);
        g_autofree char *source = g_strdup_printf(
            "\"$here\"/%s.%s", name, harness->language == FM_LANGUAGE_CXX ? "cc" : "c");
        g_string_append_printf(compiles, "mkdir %s\n", folder);
        add_harness(&recipe, units, source, folder);
        g_autoptr(GPtrArray) flags = fm_strings_new();
        fm_build_add_wraps(build, harness, units, flags);
        fm_build_add_link_flags(build, flags);
        g_autofree char *words = quote_all(&recipe, flags);
        g_string_append_printf(links, "finish %s %s\n", name, words);
    }
    add_library(&recipe, 0);
    return fm_text_fill(fm_asset("build/export.sh.in"), "FILES", files->str, "COMPILES",
                        compiles->str, "LINKS", links->str, NULL);
}
