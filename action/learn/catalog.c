#include "learn/catalog.h"

#include <string.h>

#include "api/names.h"
#include "base/file.h"
#include "learn/window.h"

enum {
    DEEPEST_BASE = 6,
    MOST_SIGHTINGS = 64,
    NEAR_OUTSIDE = 2,
    UNREAD_LINES = 30, /* a body that was not read is taken for one of middling size */
    FORWARDER_LINES = 25,
    STREAM_SET_UP_LINES = 1000,
    MOST_DESTRUCTOR_PARAMETERS = 3
};

struct FmCatalog {
    const FmApi *api;
    GPtrArray *callables;
    GPtrArray *none;
    GHashTable *by_signature;
    GHashTable *users;
    GHashTable *makers;
    GHashTable *definitions;
    FmGraph *graph;
};

bool fm_catalog_matches(const char *name, const GPtrArray *globs)
{
    for (guint i = 0; globs && i < globs->len; i++)
        if (g_pattern_match_simple(globs->pdata[i], name) ||
            g_pattern_match_simple(globs->pdata[i], fm_names_unqualified(name)))
            return true;
    return false;
}

const FmParameter *fm_catalog_parameter(const FmCallable *callable, int position)
{
    return callable->function->parameters->pdata[position];
}

int fm_catalog_position(const FmCallable *callable, FmArgKind kind)
{
    for (guint i = 0; i < callable->function->parameters->len; i++)
        if (callable->args[i].kind == kind)
            return (int)i;
    return -1;
}

const FmType *fm_catalog_subject(const FmCallable *callable)
{
    int position = fm_catalog_position(callable, FM_ARG_OBJECT);
    return callable->function->kind == FM_CALL_METHOD ? &callable->own_type
           : position < 0                             ? NULL
                          : &fm_catalog_parameter(callable, position)->type;
}

bool fm_catalog_only_reads(const FmCallable *callable)
{
    int position = fm_catalog_position(callable, FM_ARG_OBJECT);
    if (callable->function->kind == FM_CALL_METHOD || position < 0)
        return callable->function->is_const;
    const FmParameter *subject = fm_catalog_parameter(callable, position);
    return subject->type.is_const ||
           (callable->function->is_analysed && subject->uses &&
            !(subject->uses & (FM_USE_WRITTEN | FM_USE_CHANGED | FM_USE_FREED | FM_USE_EMPTIED)));
}

const FmCallSite *fm_catalog_site(FmSighting sighting)
{
    return sighting.usage ? sighting.usage->sites->pdata[sighting.index] : NULL;
}

bool fm_catalog_mentions(const FmCallSite *site, int variable)
{
    FM_EACH(const FmPassed, passed, site->passed)
        if (variable && passed->variable == variable)
            return true;
    return variable && (site->object.variable == variable || site->result == variable);
}

static const char *find_refusal(const FmCallable *callable)
{
    const FmApiFunction *function = callable->function;
    if (!function->is_linkable)
        return "The library that was built does not define it.";
    if (function->callers == 0 &&
        g_regex_match_simple("(^|::)(_|(details?|internal|impl|priv)::)", function->name, 0, 0))
        return "Its scope marks it as internal, and no caller uses it.";
    if (function->outside == 1 || (function->outside == NEAR_OUTSIDE && callable->input < 0))
        return "It starts programs or opens connections.";
    if (function->is_variadic && callable->sightings->len == 0)
        return "It takes a variable number of arguments, and no caller shows which.";
    for (guint i = 0; i < function->parameters->len; i++) {
        const FmParameter *parameter = function->parameters->pdata[i];
        if (callable->args[i].kind == FM_ARG_FORBIDDEN && parameter->examples->len == 0 &&
            !fm_roles_accepts_null(function, parameter))
            return "It takes a format string, a command, a host or codes of its own, which must "
                   "not come from input.";
    }
    return NULL;
}

static void callable_free(void *data)
{
    FmCallable *callable = data;
    g_array_unref(callable->sightings);
    g_free(callable->args);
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

static bool constructs(const FmCatalog *catalog, const FmCallable *callable)
{
    const FmApiFunction *function = callable->function;
    if (function->kind != FM_CALL_FUNCTION || callable->args[0].kind != FM_ARG_OBJECT)
        return false;
    const FmParameter *first = function->parameters->pdata[0];
    const FmType *type = &first->type;
    if (type->size == 0 || type->is_const || type->depth + type->is_reference != 1 ||
        first->uses & FM_USE_FREED || function->result.kind == FM_TYPE_RECORD)
        return false;
    bool writes = first->uses & (FM_USE_WRITTEN | FM_USE_CLEARED) || !function->is_analysed;
    if (callable->firsts * 2 > (int)callable->sightings->len)
        return writes;
    /* A stream is often set up again for the next job. */
    if (fm_window_find(fm_catalog_definition(catalog, type->name)).out)
        return function->allocates && callable->input < 0 && callable->lasts == 0 &&
               (callable->firsts * 8 > (int)callable->sightings->len ||
                (callable->sightings->len == 0 && callable->reach < STREAM_SET_UP_LINES));
    if (callable->sightings->len > 0 && callable->firsts == 0 && callable->lasts > 0)
        return false;
    return (first->uses & FM_USE_CLEARED &&
            !(first->uses & FM_USE_EMPTIED && !function->allocates)) ||
           (writes &&
            (callable->firsts > 0 ||
             !(first->uses & (FM_USE_INSPECTED | FM_USE_CHANGED | FM_USE_ASSERTED))) &&
            fm_names_suggest(function->name, FM_NAMES_CREATE));
}

static bool destroys(const FmCallable *callable)
{
    const FmApiFunction *function = callable->function;
    /* Some return NULL, for their caller to assign. */
    const FmParameter *only =
        function->parameters->len == 1 ? function->parameters->pdata[0] : NULL;
    bool gives_null = only && only->uses & FM_USE_FREED &&
                      function->ownership == FM_RESULT_UNKNOWN &&
                      g_str_equal(only->type.spelling, function->result.spelling);
    if (function->kind != FM_CALL_FUNCTION ||
        function->parameters->len > MOST_DESTRUCTOR_PARAMETERS || callable->is_constructor ||
        ((function->result.depth > 0 || function->result.kind == FM_TYPE_RECORD) && !gives_null))
        return false;
    bool is_named = fm_names_suggest(function->name, FM_NAMES_DESTROY);
    bool is_last = callable->lasts * 2 > (int)callable->sightings->len;
    bool frees = false;
    for (guint i = 0; i < function->parameters->len; i++) {
        const FmParameter *parameter = function->parameters->pdata[i];
        FmArgKind kind = callable->args[i].kind;
        if (kind != FM_ARG_OBJECT && kind != FM_ARG_OBJECT_OUT) {
            if (fm_roles_is_input(kind) || (parameter->uses & FM_USE_FREED))
                return false;
            continue;
        }
        bool is_alone = function->parameters->len == 1;
        bool is_plain = is_alone && (function->result.kind == FM_TYPE_VOID || is_last) &&
                        (!function->allocates || is_last);
        frees |=
            (parameter->uses & FM_USE_FREED && (is_alone || is_named || is_last)) ||
            (parameter->uses & FM_USE_EMPTIED &&
             (is_plain || is_named || (kind == FM_ARG_OBJECT_OUT && !function->allocates))) ||
            ((function->frees || !function->is_analysed) && is_named && (is_alone || is_last)) ||
            (function->frees && is_alone && is_last && function->result.kind == FM_TYPE_VOID &&
             !parameter->type.is_const);
    }
    return frees;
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
        FmArgKind kind = callable->args[i].kind;
        if (kind == FM_ARG_OBJECT || kind == FM_ARG_OBJECT_OUT)
            index_under(catalog->users, parameter->type.name, callable);
        if ((kind == FM_ARG_OBJECT_OUT && !callable->is_destructor) ||
            (i == 0 && callable->is_constructor))
            index_under(catalog->makers, parameter->type.name, callable);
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
        FM_EACH(FmCallable, user, users)
            if (g_strcmp0(user->function->owner, base) == 0)
                index_under(catalog->users, type, user);
        inherit_users(catalog, type, base, depth + 1);
    }
}

static GHashTable *table_new(GDestroyNotify free_value)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_value);
}

/* Maps each function that another calls to whether one of those does more than pass its arguments
 * on. */
static GHashTable *find_parts(const FmApi *api)
{
    GHashTable *parts = table_new(NULL);
    FM_EACH(const FmFunction, function, api->graph)
        FM_EACH(char, callee, function->calls)
            if (!g_str_equal(callee, function->name) && !g_hash_table_lookup(parts, callee))
                g_hash_table_insert(
                    parts, callee,
                    GINT_TO_POINTER(function->end_line - function->line > FORWARDER_LINES));
    return parts;
}

static void add_sighting(FmCallable *callable, FmSighting sighting)
{
    const GPtrArray *sites = sighting.usage->sites;
    const FmCallSite *site = sites->pdata[sighting.index];
    g_array_append_val(callable->sightings, sighting);
    const FmPassed *first = site->passed->len ? site->passed->pdata[0] : NULL;
    bool is_first = first && first->is_declared, is_last = first && first->variable,
         is_known = false;
    for (guint i = 0; first && i < sites->len; i++) {
        const FmCallSite *other = sites->pdata[i];
        if (other->signature && i != sighting.index &&
            fm_catalog_mentions(other, first->variable)) {
            is_first &= i > sighting.index;
            is_last &= i < sighting.index || !g_str_has_prefix(other->branch, site->branch) ||
                       g_str_equal(other->signature, site->signature);
            is_known |= i < sighting.index;
        }
    }
    callable->firsts += is_first;
    callable->lasts += is_last && is_known;
}

static void add_sightings(FmCatalog *catalog, const GPtrArray *usages)
{
    FM_EACH(const FmApiUsage, usage, usages) {
        for (guint i = 0; i < usage->sites->len; i++) {
            FmCallable *callable =
                fm_catalog_find(catalog, ((const FmCallSite *)usage->sites->pdata[i])->signature);
            if (callable &&
                callable->sightings->len <
                    MOST_SIGHTINGS * (1U + callable->function->is_variadic * 3U + usage->is_traced))
                add_sighting(callable, (FmSighting){usage, i});
        }
    }
}

/* A constant may be as long as the string beside it by chance, so constants count against it. */
static guint witnessed_lengths(const FmCallable *callable)
{
    guint lengths = 0;
    for (guint at = 0; at < MIN(callable->function->parameters->len, 32); at++) {
        int balance = 0;
        for (guint i = 0; i < callable->sightings->len; i++) {
            const FmCallSite *site =
                fm_catalog_site(g_array_index(callable->sightings, FmSighting, i));
            FmPassedKind kind = at < site->passed->len
                                    ? ((const FmPassed *)site->passed->pdata[at])->kind
                                    : FM_PASSED_UNKNOWN;
            balance += kind == FM_PASSED_LENGTH ? 2 : -(kind == FM_PASSED_CONSTANT);
        }
        lengths |= (guint)(balance > 0) << at;
    }
    return lengths;
}

static void complete(FmCatalog *catalog, FmCallable *callable, GHashTable *parts)
{
    const FmApiFunction *function = callable->function;
    callable->args = fm_roles_classify(function, witnessed_lengths(callable));
    callable->input = fm_roles_find_input(function, callable->args);
    callable->refusal = callable->refusal ?: find_refusal(callable);
    callable->reach = fm_graph_lines(catalog->graph, function->name, NULL) ?: UNREAD_LINES;
    callable->is_used = g_hash_table_contains(parts, function->name);
    callable->is_inner = function->callers == 0 && g_hash_table_lookup(parts, function->name);
    callable->is_constructor = constructs(catalog, callable);
    callable->is_destructor = destroys(callable);
}

static bool frees_subject(const FmCallable *callable)
{
    return callable->args[0].kind == FM_ARG_OBJECT_OUT ||
           fm_catalog_parameter(callable, 0)->uses & FM_USE_FREED;
}

/* Beside a function that frees an object, or only empties it, one that does more is no destructor.
 */
static void demote_destructors(const FmCatalog *catalog)
{
    g_autoptr(GPtrArray) destructors = g_ptr_array_new();
    FM_EACH(FmCallable, callable, catalog->callables)
        if (callable->is_destructor && !callable->refusal)
            g_ptr_array_add(destructors, callable);
    FM_EACH(FmCallable, callable, destructors)
        FM_EACH(const FmCallable, other, destructors)
            if (callable != other && other->is_destructor &&
                callable->args[0].kind == FM_ARG_OBJECT && !frees_subject(callable) &&
                g_strcmp0(fm_catalog_parameter(callable, 0)->type.name,
                          fm_catalog_parameter(other, 0)->type.name) == 0 &&
                (callable->function->allocates
                     ? frees_subject(other) || !other->function->allocates
                     : frees_subject(other) && fm_catalog_parameter(callable, 0)->type.size == 0 &&
                           callable->lasts == 0))
                callable->is_destructor = false;
}

FmCatalog *fm_catalog_new(const FmApi *api, const GPtrArray *traces, const GPtrArray *exclude_names,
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
                           .graph = fm_graph_new(api->graph)};
    FM_EACH(const FmApiFunction, function, api->functions) {
        FmCallable *callable = g_new0(FmCallable, 1);
        callable->function = function;
        callable->sightings = g_array_new(FALSE, FALSE, sizeof(FmSighting));
        callable->own_type = (FmType){.name = function->owner,
                                      .target = function->owner,
                                      .spelling = function->owner,
                                      .kind = FM_TYPE_RECORD,
                                      .depth = 1,
                                      .is_const = function->is_const};
        if (fm_catalog_matches(function->name, exclude_names) ||
            (exclude_paths && function->path && fm_path_matches(function->path, exclude_paths)))
            callable->refusal = "The configuration excludes it.";
        g_ptr_array_add(catalog->callables, callable);
        g_hash_table_insert(catalog->by_signature, function->signature, callable);
    }
    add_sightings(catalog, api->usages);
    if (traces)
        add_sightings(catalog, traces);
    g_autoptr(GHashTable) parts = find_parts(api);
    FM_EACH(FmDefinition, definition, api->types)
        g_hash_table_insert(catalog->definitions, definition->name, definition);
    FM_EACH(FmCallable, callable, catalog->callables)
        complete(catalog, callable, parts);
    demote_destructors(catalog);
    FM_EACH(FmCallable, callable, catalog->callables)
        if (!callable->refusal)
            index_callable(catalog, callable);
    FM_EACH(const FmDefinition, definition, api->types)
        inherit_users(catalog, definition->name, definition->name, 0);
    return catalog;
}

void fm_catalog_free(FmCatalog *catalog)
{
    g_ptr_array_unref(catalog->callables);
    g_ptr_array_unref(catalog->none);
    g_hash_table_unref(catalog->by_signature);
    g_hash_table_unref(catalog->users);
    g_hash_table_unref(catalog->makers);
    g_hash_table_unref(catalog->definitions);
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
    return g_hash_table_lookup(catalog->users, type) ?: catalog->none;
}

const GPtrArray *fm_catalog_makers(const FmCatalog *catalog, const char *type)
{
    return g_hash_table_lookup(catalog->makers, type) ?: catalog->none;
}

const FmDefinition *fm_catalog_definition(const FmCatalog *catalog, const char *type)
{
    return type ? g_hash_table_lookup(catalog->definitions, type) : NULL;
}

FmGraph *fm_catalog_graph(const FmCatalog *catalog)
{
    return catalog->graph;
}

static bool derives(const FmCatalog *catalog, const char *type, const char *base, int depth)
{
    if (g_str_equal(type, base))
        return true;
    const FmDefinition *definition = fm_catalog_definition(catalog, type);
    for (guint i = 0; definition && depth < DEEPEST_BASE && i < definition->bases->len; i++)
        if (derives(catalog, definition->bases->pdata[i], base, depth + 1))
            return true;
    return false;
}

bool fm_catalog_is_a(const FmCatalog *catalog, const char *type, const char *base)
{
    return derives(catalog, type, base, 0);
}

int fm_catalog_subject_at(const FmCallable *callable, const FmCallSite *site)
{
    int position = fm_catalog_position(callable, FM_ARG_OBJECT);
    return callable->function->kind == FM_CALL_METHOD || position < 0 ||
                   position >= (int)site->passed->len
               ? site->object.variable
               : ((const FmPassed *)site->passed->pdata[position])->variable;
}
