#include "build/project/trace.h"

#include <string.h>

#include "base/scan.h"
#include "record/paths.h"

typedef struct {
    FmTrace *trace;
    GHashTable *by_output; /* FmCompilation */
    GHashTable *by_name;   /* the same by file name alone, for objects that the build moved */
    GHashTable *products;
} Joiner;

static void compilation_free(void *data)
{
    FmCompilation *compilation = data;
    fm_unit_free(compilation->unit);
    g_free(compilation);
}

static void product_free(void *data)
{
    FmProduct *product = data;
    g_free(product->file);
    g_ptr_array_unref(product->members);
    g_ptr_array_unref(product->foreign);
    g_ptr_array_unref(product->libraries);
    g_free(product);
}

void fm_trace_free(FmTrace *trace)
{
    if (!trace)
        return;
    g_ptr_array_unref(trace->compilations);
    g_ptr_array_unref(trace->products);
    g_free(trace);
}

FmCompilation *fm_trace_add(FmTrace *trace, FmUnit *unit)
{
    FmCompilation *compilation = g_new0(FmCompilation, 1);
    compilation->unit = unit;
    g_ptr_array_add(trace->compilations, compilation);
    return compilation;
}

static FmCompilation *add_compilation(Joiner *joiner, const char *output, const FmUnit *unit,
                                      FmCallEnd end)
{
    FmCompilation *compilation = g_hash_table_lookup(joiner->by_output, output);
    if (compilation && g_str_equal(compilation->unit->file, unit->file)) {
        fm_record_assign(&fm_unit_type, compilation->unit, unit);
    } else {
        compilation = fm_trace_add(joiner->trace, fm_unit_copy(unit));
        g_hash_table_insert(joiner->by_output, g_strdup(output), compilation);
        g_hash_table_insert(joiner->by_name, g_path_get_basename(output), compilation);
    }
    compilation->end = end;
    return compilation;
}

static FmProduct *find_product(Joiner *joiner, const char *file, bool is_library)
{
    FmProduct *product = g_hash_table_lookup(joiner->products, file);
    if (product)
        return product;
    product = g_new(FmProduct, 1);
    *product = (FmProduct){g_strdup(file), is_library, g_ptr_array_new(), fm_strings_new(),
                           fm_strings_new()};
    g_ptr_array_add(joiner->trace->products, product);
    g_hash_table_insert(joiner->products, product->file, product);
    return product;
}

static void add_member(FmProduct *product, FmCompilation *member)
{
    if (!g_ptr_array_find(product->members, member, NULL))
        g_ptr_array_add(product->members, member);
}

static void add_product(Joiner *joiner, const FmCall *call, const FmInvocation *invocation)
{
    g_autofree char *file = g_canonicalize_filename(invocation->output ?: "a.out", call->directory);
    FmProduct *product = find_product(joiner, file, invocation->makes == FM_MAKES_LIBRARY);
    FM_EACH(const FmUnit, unit, invocation->units) {
        g_autofree char *output = g_strconcat(file, ":", unit->file, NULL);
        /* The call's failure may be the linker's; compiling the unit again will tell. */
        add_member(product, add_compilation(joiner, output, unit, FM_CALL_DONE));
    }
    FM_EACH(const char, object, invocation->objects) {
        g_autofree char *name = g_path_get_basename(object);
        FmCompilation *member = g_hash_table_lookup(joiner->by_output, object)
                                    ?: g_hash_table_lookup(joiner->by_name, name);
        if (member)
            add_member(product, member);
        else if (fm_scan_has("\\.(o|obj)$", object) &&
                 !g_hash_table_contains(joiner->products, object))
            fm_strings_add_once(product->foreign, object);
    }
    FM_EACH(const char, library, invocation->libraries)
        fm_strings_add_once(product->libraries, library);
}

static void add_call(Joiner *joiner, const FmCall *call)
{
    g_autoptr(FmInvocation) invocation = fm_invocation_read(call);
    if (invocation->makes == FM_MAKES_NOTHING)
        return;
    if (invocation->makes != FM_MAKES_OBJECTS) {
        add_product(joiner, call, invocation);
        return;
    }
    FM_EACH(const FmUnit, unit, invocation->units) {
        g_autofree char *stem = fm_path_stem(unit->file);
        g_autofree char *chosen = g_strdup_printf("%s/%s.o", call->directory, stem);
        add_compilation(joiner, invocation->output ?: chosen, unit, call->end);
    }
}

FmTrace *fm_trace_parse(const char *text)
{
    FmTrace *trace = g_new(FmTrace, 1);
    trace->compilations = g_ptr_array_new_with_free_func(compilation_free);
    trace->products = g_ptr_array_new_with_free_func(product_free);
    g_autoptr(GHashTable) by_output = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) products = g_hash_table_new(g_str_hash, g_str_equal);
    Joiner joiner = {trace, by_output, by_name, products};
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autoptr(FmCall) call = fm_record_parse(&fm_call_type, *line, NULL);
        if (call)
            add_call(&joiner, call);
    }
    return trace;
}

/* `*word` is a path, or a flag that ends in one. */
static void rename_word(char **word, const char *from, const char *to)
{
    size_t start = strcspn(*word, "/"), length = strlen(from);
    const char *path = *word + start;
    if (g_str_has_prefix(*word, "-D") || !g_str_has_prefix(path, from) ||
        (path[length] && path[length] != '/'))
        return;
    g_autofree char *renamed = g_strdup_printf("%.*s%s%s", (int)start, *word, to, path + length);
    fm_text_set(word, renamed);
}

static void rename_words(GPtrArray *words, const char *from, const char *to)
{
    for (guint i = 0; i < words->len; i++)
        rename_word((char **)&words->pdata[i], from, to);
}

void fm_trace_rename(FmTrace *trace, const char *from, const char *to)
{
    FM_EACH(FmCompilation, compilation, trace->compilations) {
        rename_word(&compilation->unit->file, from, to);
        rename_word(&compilation->unit->directory, from, to);
        rename_words(compilation->unit->flags, from, to);
    }
    FM_EACH(FmProduct, product, trace->products) {
        rename_word(&product->file, from, to);
        rename_words(product->foreign, from, to);
        rename_words(product->libraries, from, to);
    }
}

static char *library_name(const char *word)
{
    return fm_scan_first("(?:^-l|/(?:lib)?)([^/]+?)(?:\\.a|\\.so[.\\d]*)?$", word);
}

bool fm_trace_links(const FmTrace *trace, const FmProduct *library)
{
    g_autofree char *name = library_name(library->file);
    FM_EACH(const FmProduct, product, trace->products) {
        FM_EACH(const char, word, product->libraries) {
            g_autofree char *linked = library_name(word);
            if (g_strcmp0(linked, name) == 0)
                return true;
        }
    }
    return false;
}

bool fm_trace_makes(const FmTrace *trace, const char *library)
{
    g_autofree char *name = library_name(library);
    FM_EACH(const FmProduct, product, trace->products) {
        g_autofree char *made = product->is_library ? library_name(product->file) : NULL;
        if (made && g_strcmp0(made, name) == 0)
            return true;
    }
    return false;
}
