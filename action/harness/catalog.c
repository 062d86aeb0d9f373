#include "harness/catalog.h"

#include <string.h>

#include "base/file.h"
#include "harness/words.h"

enum {
    DEEPEST_BASE = 6
};

struct FmCatalog {
    const FmApi *api;
    GPtrArray *callables;
    GPtrArray *none;
    GHashTable *by_signature;
    GHashTable *users;
    GHashTable *makers;
    GHashTable *definitions;
    GHashTable *identifiers;
    FmGraph *graph;
    FmReached *readers; /* made on first use */
};

bool fm_function_matches(const char *name, const GPtrArray *globs)
{
    for (guint i = 0; globs && i < globs->len; i++) {
        if (g_pattern_match_simple(globs->pdata[i], name) ||
            g_pattern_match_simple(globs->pdata[i], fm_name_unqualified(name)))
            return true;
    }
    return false;
}

static const char *find_refusal(const FmCallable *callable)
{
    const FmApiFunction *function = callable->function;
    if (!function->is_linkable)
        return "The library that was built does not define it.";
    if (g_regex_match_simple("(^|::)(_|(details?|internal|impl|priv)::)", function->name, 0, 0) ||
        fm_words_any(callable->words, "internal private unsafe unchecked"))
        return "Its name marks it as internal or unchecked.";
    bool acts_outside = fm_words_any(callable->words, "connect listen accept spawn system unlink");
    if ((function->reaches_outside && !fm_words_any(callable->words, fm_words_parse) &&
         !fm_words_any(callable->words, "receive recv reply")) ||
        (acts_outside &&
         (function->reaches_outside || !fm_words_any(callable->words, fm_words_parse))))
        return "It starts programs or opens connections.";

    if (function->is_variadic)
        return "It takes a variable number of arguments.";
    for (guint i = 0; i < function->parameters->len; i++) {
        const FmParameter *parameter = function->parameters->pdata[i];
        if (callable->parts[i].kind == FM_PART_FORBIDDEN && parameter->examples->len == 0 &&
            !fm_roles_accepts_null(function, parameter))
            return "It takes a format string, a command, a host or codes of its own, which must "
                   "not come from input.";
    }
    return NULL;
}

static void callable_free(void *data)
{
    FmCallable *callable = data;
    g_free(callable->words);
    g_free(callable->parts);
    g_free(callable);
}

static void index_under(GHashTable *index, const char *type, FmCallable *callable)
{
    GPtrArray *list = g_hash_table_lookup(index, type);
    if (!list) {
        list = g_ptr_array_new();
        g_hash_table_insert(index, (char *)type, list);
    }
    if (list->len == 0 || list->pdata[list->len - 1] != callable)
        g_ptr_array_add(list, callable);
}

bool fm_callable_initialises(const FmCallable *callable)
{
    const FmApiFunction *function = callable->function;
    if (function->kind != FM_CALL_FUNCTION || callable->parts[0].kind != FM_PART_OBJECT)
        return false;
    const FmType *type = &((const FmParameter *)function->parameters->pdata[0])->type;
    return type->size > 0 && !type->is_const && type->depth + type->is_reference == 1 &&
           function->result.kind != FM_TYPE_RECORD &&
           (fm_words_any(callable->words, "init* *init setup create new construct open") ||
            g_str_has_suffix(callable->words, "coder ") ||
            fm_words_any(callable->words, "decoder"));
}

static void index_callable(FmCatalog *catalog, FmCallable *callable)
{
    const FmApiFunction *function = callable->function;
    if (function->kind != FM_CALL_FUNCTION)
        index_under(function->kind == FM_CALL_METHOD ? catalog->users : catalog->makers,
                    function->owner, callable);
    if (function->result.kind == FM_TYPE_RECORD && function->result.depth <= 1 &&
        !function->result.is_reference)
        index_under(catalog->makers, function->result.name, callable);
    for (guint i = 0; i < function->parameters->len; i++) {
        const FmParameter *parameter = function->parameters->pdata[i];
        FmPartKind kind = callable->parts[i].kind;
        if (kind == FM_PART_OBJECT || kind == FM_PART_OBJECT_OUT)
            index_under(catalog->users, parameter->type.name, callable);
        if (kind == FM_PART_OBJECT_OUT || (i == 0 && fm_callable_initialises(callable)))
            index_under(catalog->makers, parameter->type.name, callable);
        g_hash_table_add(catalog->identifiers, parameter->type.target);
    }
}

static void inherit_users(FmCatalog *catalog, const char *type, const char *from, int depth)
{
    const FmDefinition *definition = fm_catalog_definition(catalog, from);
    if (!definition || depth > DEEPEST_BASE)
        return;
    FM_EACH(const char, base, definition->bases) {
        g_autoptr(GPtrArray) users =
            g_ptr_array_copy((GPtrArray *)fm_catalog_users(catalog, base), NULL, NULL);
        FM_EACH(FmCallable, user, users) {
            if (g_strcmp0(user->function->owner, base) == 0)
                index_under(catalog->users, type, user);
        }
        inherit_users(catalog, type, base, depth + 1);
    }
}

static GHashTable *table_new(GDestroyNotify free_value)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_value);
}

/* The names of the functions that one calls which does more than pass its arguments on. */
static GHashTable *find_parts(const FmApi *api)
{
    enum {
        FORWARDER_LINES = 25
    };
    GHashTable *parts = table_new(NULL);
    FM_EACH(const FmFunction, function, api->graph) {
        FM_EACH(char, callee, function->calls) {
            if (function->end_line - function->line > FORWARDER_LINES &&
                !g_str_equal(callee, function->name))
                g_hash_table_add(parts, callee);
        }
    }
    return parts;
}

FmCatalog *fm_catalog_new(const FmApi *api, const GPtrArray *exclude_names,
                          const GPtrArray *exclude_paths)
{
    FmCatalog *catalog = g_new0(FmCatalog, 1);
    *catalog = (FmCatalog){.api = api,
                           .callables = g_ptr_array_new_with_free_func(callable_free),
                           .none = g_ptr_array_new(),
                           .by_signature = table_new(NULL),
                           .users = table_new((GDestroyNotify)g_ptr_array_unref),
                           .makers = table_new((GDestroyNotify)g_ptr_array_unref),
                           .definitions = table_new(NULL),
                           .identifiers = table_new(NULL),
                           .graph = fm_graph_new(api->graph)};
    g_autoptr(GHashTable) parts = find_parts(api);
    FM_EACH(const FmApiFunction, function, api->functions) {
        FmCallable *callable = g_new0(FmCallable, 1);
        callable->function = function;
        callable->own_type = (FmType){.name = function->owner,
                                      .target = function->owner,
                                      .spelling = function->owner,
                                      .kind = FM_TYPE_RECORD};
        callable->words = fm_words_split(function->name);
        callable->parts = fm_roles_classify(function);
        callable->input = fm_roles_find_input(function, callable->parts);
        callable->refusal = find_refusal(callable);
        callable->is_inner = function->callers == 0 && g_hash_table_contains(parts, function->name);
        if (fm_function_matches(function->name, exclude_names) ||
            (exclude_paths && function->path && fm_path_matches(function->path, exclude_paths)))
            callable->refusal = "The configuration excludes it.";
        g_ptr_array_add(catalog->callables, callable);
        g_hash_table_insert(catalog->by_signature, function->signature, callable);
        g_hash_table_add(catalog->identifiers, function->name);
        if (!callable->refusal)
            index_callable(catalog, callable);
    }
    FM_EACH(FmDefinition, definition, api->types) {
        g_hash_table_insert(catalog->definitions, definition->name, definition);
        g_hash_table_add(catalog->identifiers, definition->name);
    }
    FM_EACH(const FmDefinition, definition, api->types)
        inherit_users(catalog, definition->name, definition->name, 0);
    return catalog;
}

void fm_catalog_free(FmCatalog *catalog)
{
    g_clear_pointer(&catalog->readers, g_byte_array_unref);
    g_ptr_array_unref(catalog->callables);
    g_ptr_array_unref(catalog->none);
    g_hash_table_unref(catalog->by_signature);
    g_hash_table_unref(catalog->users);
    g_hash_table_unref(catalog->makers);
    g_hash_table_unref(catalog->definitions);
    g_hash_table_unref(catalog->identifiers);
    fm_graph_free(catalog->graph);
    g_free(catalog);
}

const FmApi *fm_catalog_api(const FmCatalog *catalog)
{
    return catalog->api;
}

const GPtrArray *fm_catalog_all(const FmCatalog *catalog)
{
    return catalog->callables;
}

FmCallable *fm_catalog_find(const FmCatalog *catalog, const char *signature)
{
    return signature ? g_hash_table_lookup(catalog->by_signature, signature) : NULL;
}

const GPtrArray *fm_catalog_users(const FmCatalog *catalog, const char *type)
{
    const GPtrArray *users = g_hash_table_lookup(catalog->users, type);
    return users ? users : catalog->none;
}

const GPtrArray *fm_catalog_makers(const FmCatalog *catalog, const char *type)
{
    const GPtrArray *makers = g_hash_table_lookup(catalog->makers, type);
    return makers ? makers : catalog->none;
}

const FmDefinition *fm_catalog_definition(const FmCatalog *catalog, const char *type)
{
    return type ? g_hash_table_lookup(catalog->definitions, type) : NULL;
}

bool fm_catalog_declares(const FmCatalog *catalog, const char *identifier)
{
    return g_hash_table_contains(catalog->identifiers, identifier);
}

FmGraph *fm_catalog_graph(const FmCatalog *catalog)
{
    return catalog->graph;
}

int fm_catalog_reach(const FmCatalog *catalog, FmCallable *callable)
{
    /* A body that was not read is taken for one of middling size. */
    enum {
        UNREAD_LINES = 30
    };
    if (callable->reach == 0)
        callable->reach = fm_graph_lines(catalog->graph, callable->function->name, NULL);
    if (callable->reach == 0)
        callable->reach = UNREAD_LINES;
    return callable->reach;
}

static bool is_reader(const char *function)
{
    return fm_name_has(function, "read fread recv getc fill refill");
}

bool fm_catalog_consumes(FmCatalog *catalog, FmCallable *callable)
{
    if (!catalog->readers)
        catalog->readers = fm_graph_named(catalog->graph, is_reader);
    const char *name = callable->function->name;
    return fm_graph_lines(catalog->graph, name, catalog->readers) <
           fm_graph_lines(catalog->graph, name, NULL);
}

static bool derives(const FmCatalog *catalog, const char *type, const char *base, int depth)
{
    if (g_str_equal(type, base))
        return true;
    const FmDefinition *definition = fm_catalog_definition(catalog, type);
    for (guint i = 0; definition && depth < DEEPEST_BASE && i < definition->bases->len; i++) {
        if (derives(catalog, definition->bases->pdata[i], base, depth + 1))
            return true;
    }
    return false;
}

bool fm_catalog_is_a(const FmCatalog *catalog, const char *type, const char *base)
{
    return derives(catalog, type, base, 0);
}

const FmParameter *fm_callable_subject(const FmCallable *callable, const char *type)
{
    for (guint i = 0; i < callable->function->parameters->len; i++) {
        const FmParameter *parameter = callable->function->parameters->pdata[i];
        if (callable->parts[i].kind == FM_PART_OBJECT && g_str_equal(parameter->type.name, type))
            return parameter;
    }
    return NULL;
}

int fm_callable_find(const FmCallable *callable, FmPartKind kind)
{
    for (guint i = 0; i < callable->function->parameters->len; i++) {
        if (callable->parts[i].kind == kind)
            return (int)i;
    }
    return -1;
}

bool fm_callable_takes_parent(const FmCallable *callable)
{
    const FmApiFunction *function = callable->function;
    const FmParameter *first =
        callable->parts[0].kind == FM_PART_OBJECT ? function->parameters->pdata[0] : NULL;
    return first && function->kind == FM_CALL_FUNCTION &&
           g_strcmp0(first->type.name, function->result.name) == 0 &&
           fm_roles_accepts_null(function, first);
}
