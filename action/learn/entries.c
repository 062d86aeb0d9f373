#include "learn/entries.h"

#include "api/names.h"
#include "learn/callbacks.h"
#include "learn/calls.h"
#include "learn/makers.h"
#include "learn/memory.h"

enum {
    MOST_ITERATORS = 3,
    MOST_SIGHTINGS = 3,
    MOST_FOLLOWERS = 24,
    MOST_SPECS = 2000,
    PARSER_LINES = 100,
    SMALLEST_ITERATOR_SHARE = 2
};

static const double channel_weights[] = {
    [FM_ARG_BYTES] = 1,    [FM_ARG_READER] = 0.65,    [FM_ARG_FILE] = 0.55,  [FM_ARG_ISTREAM] = 0.6,
    [FM_ARG_PATH] = 0.6,   [FM_ARG_DESCRIPTOR] = 0.5, [FM_ARG_STRING] = 0.8, [FM_ARG_TEXT] = 0.7,
    [FM_ARG_FRAME] = 0.25, [FM_ARG_OBJECT] = 0.9,
};

/* A struct whose reader the library's own setters fill in is no carrier, unless callers set it too.
 */
static bool has_open_reader(const FmCatalog *catalog, const FmDefinition *definition)
{
    const FmParameter *reader = fm_callbacks_reader(definition);
    if (!reader || fm_callbacks_is_table(definition))
        return reader != NULL;
    FM_EACH(const FmCallable, user, fm_catalog_users(catalog, definition->name))
        if (fm_catalog_position(user, FM_ARG_READER) >= 0)
            return false;
    return true;
}

/* The position of the struct that brings bytes in a window or through a reader, or -1. */
static int find_carrier(const FmCatalog *catalog, const FmCallable *callable)
{
    for (int i = (int)callable->function->parameters->len; i-- > 0;) {
        const FmParameter *parameter = fm_catalog_parameter(callable, i);
        const FmDefinition *definition = callable->args[i].kind == FM_ARG_OBJECT
                                             ? fm_catalog_definition(catalog, parameter->type.name)
                                             : NULL;
        FmWindow window = fm_window_find(definition);
        if (i == 0 && callable->is_constructor)
            continue;
        if (window.out ? i == 0 && callable->reach >= PARSER_LINES &&
                             callable->function->parameters->len <= 2 &&
                             !parameter->type.is_const && callable->function->result.depth == 0
            : window.in ? parameter->type.is_const || parameter->type.depth == 0 ||
                              (parameter->uses & FM_USE_READ && !(parameter->uses & FM_USE_WRITTEN))
                        : has_open_reader(catalog, definition))
            return i;
    }
    return -1;
}

static const FmPassed *data_at(const FmCallable *callable, const FmCallSite *site)
{
    return callable && callable->input >= 0 && callable->input < (int)site->passed->len
               ? site->passed->pdata[callable->input]
               : NULL;
}

const FmCallable *fm_entries_filler(const FmCatalog *catalog, const FmCallable *callable)
{
    const FmCallable *found = NULL;
    guint count = 0;
    for (guint i = 0;
         callable->input >= 0 && callable->args[callable->input].kind == FM_ARG_BYTES &&
         i < callable->sightings->len;
         i++) {
        FmSighting sighting = g_array_index(callable->sightings, FmSighting, i);
        const FmCallSite *site = fm_catalog_site(sighting);
        const FmPassed *data = data_at(callable, site);
        int partner = callable->args[callable->input].partner;
        const FmPassed *length =
            partner < (int)site->passed->len ? site->passed->pdata[partner] : NULL;
        for (guint at = sighting.index; data && length && at-- > 0;) {
            const FmCallSite *earlier = sighting.usage->sites->pdata[at];
            const FmCallable *filler = fm_catalog_find(catalog, earlier->signature);
            if (filler && filler->input < 0 && !fm_catalog_only_reads(filler) &&
                fm_catalog_mentions(earlier, data->variable) &&
                earlier->result == length->variable &&
                fm_catalog_mentions(earlier, fm_catalog_subject_at(callable, site))) {
                found = filler;
                count++;
                break;
            }
        }
    }
    return count * 2 >= callable->sightings->len ? found : NULL;
}

FmSighting fm_entries_validator(const FmCatalog *catalog, const FmCallable *callable)
{
    for (guint i = 0; i < callable->sightings->len; i++) {
        FmSighting sighting = g_array_index(callable->sightings, FmSighting, i);
        const FmCallSite *site = fm_catalog_site(sighting);
        const FmPassed *data = data_at(callable, site);
        for (guint at = sighting.index; data && data->variable && at-- > 0;) {
            const FmCallSite *earlier = sighting.usage->sites->pdata[at];
            const FmCallable *other = fm_catalog_find(catalog, earlier->signature);
            const FmPassed *same = data_at(other, earlier);
            bool only_judges = same && other != callable && other->function->result.depth == 0 &&
                               fm_roles_is_number(&other->function->result);
            for (guint next = 0; only_judges && next < other->function->parameters->len; next++)
                only_judges = other->args[next].kind <= FM_ARG_END ||
                              other->args[next].kind == FM_ARG_NUMBER ||
                              other->args[next].kind == FM_ARG_VALUE_OUT;
            if (only_judges && same->variable == data->variable && !other->refusal &&
                other->function->kind == FM_CALL_FUNCTION &&
                (earlier->test || !g_str_equal(earlier->branch, site->branch) ||
                 other->function->result.kind == FM_TYPE_BOOL) &&
                other->args[other->input].kind != FM_ARG_PATH &&
                other->args[other->input].kind != FM_ARG_FILE)
                return (FmSighting){sighting.usage, at};
        }
    }
    return (FmSighting){0};
}

FmCallable *fm_entries_checked_twin(const FmCatalog *catalog, const FmCallable *callable)
{
    FM_EACH(const FmFunction, function, fm_catalog_api(catalog)->graph) {
        if (!function->is_public || !fm_strings_contain(function->calls, callable->function->name))
            continue;
        FM_EACH(FmCallable, twin, fm_catalog_all(catalog))
            if (twin != callable && twin->input >= 0 && callable->input >= 0 && !twin->refusal &&
                g_str_equal(twin->function->name, function->name) &&
                twin->args[twin->input].kind <= callable->args[callable->input].kind &&
                twin->args[twin->input].kind == FM_ARG_BYTES &&
                twin->function->parameters->len <= callable->function->parameters->len + 2)
                return twin;
    }
    return NULL;
}

char *fm_entries_refusal(const FmCatalog *catalog, const FmCallable *callable)
{
    if (callable->refusal)
        return g_strdup(callable->refusal);
    if (callable->is_destructor || (callable->input < 0 && find_carrier(catalog, callable) < 0))
        return g_strdup("It takes no bytes with a length, string, file or reader.");
    if (callable->function->is_deprecated)
        return g_strdup("It is deprecated.");
    if (callable->input >= 0 &&
        fm_catalog_parameter(callable, callable->input)->uses & FM_USE_FREED &&
        callable->args[callable->input].kind != FM_ARG_FILE &&
        !fm_catalog_parameter(callable, callable->input)->type.is_const)
        return g_strdup("It frees what it is given.");
    const FmCallable *filler = fm_entries_filler(catalog, callable);
    return filler ? g_strdup_printf("It takes bytes that %s has received and checked.",
                                    filler->function->name)
                  : NULL;
}

static void add_variables(GHashTable *variables, const FmCallable *callable, const FmCallSite *site)
{
    g_hash_table_add(variables, GINT_TO_POINTER(site->object.variable));
    if (callable->function->result.kind == FM_TYPE_RECORD ||
        callable->function->kind == FM_CALL_CONSTRUCTOR)
        g_hash_table_add(variables, GINT_TO_POINTER(site->result));
    for (guint i = 0; i < MIN(site->passed->len, callable->function->parameters->len); i++)
        if (callable->args[i].kind == FM_ARG_OBJECT || callable->args[i].kind == FM_ARG_OBJECT_OUT)
            g_hash_table_add(variables,
                             GINT_TO_POINTER(((const FmPassed *)site->passed->pdata[i])->variable));
    g_hash_table_remove(variables, NULL);
}

static bool takes_any(GHashTable *variables, const FmCallSite *site)
{
    FM_EACH(const FmPassed, passed, site->passed)
        if (g_hash_table_contains(variables, GINT_TO_POINTER(passed->variable)))
            return true;
    return g_hash_table_contains(variables, GINT_TO_POINTER(site->object.variable));
}

GArray *fm_entries_followers(const FmCatalog *catalog, FmSighting main)
{
    GArray *followers = g_array_new(FALSE, FALSE, sizeof(FmSighting));
    const FmCallSite *first = fm_catalog_site(main);
    const FmCallable *entry = fm_catalog_find(catalog, first->signature);
    g_autoptr(GHashTable) variables = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) called = g_hash_table_new(NULL, NULL);
    add_variables(variables, entry, first);
    for (FmSighting next = {main.usage, main.index + 1};
         next.index < main.usage->sites->len && followers->len < MOST_FOLLOWERS; next.index++) {
        const FmCallSite *site = fm_catalog_site(next);
        FmCallable *callable = fm_catalog_find(catalog, site->signature);
        if (!takes_any(variables, site) || !fm_calls_is_on_path(site, first) ||
            (callable && callable->refusal))
            continue;
        int subject = callable ? fm_catalog_subject_at(callable, site) : 0;
        bool ends = callable && (callable->is_destructor || callable->is_constructor) &&
                    fm_catalog_mentions(
                        first, subject ?: ((const FmPassed *)site->passed->pdata[0])->variable);
        if (callable == entry ||
            (ends && (callable->is_constructor || subject == fm_catalog_subject_at(entry, first) ||
                      subject == first->result)))
            break;
        if (callable && (callable->is_destructor ||
                         (!g_hash_table_add(called, callable) && !callable->function->is_variadic)))
            continue;
        if (callable)
            add_variables(variables, callable, site);
        g_array_append_val(followers, next);
    }
    return followers;
}

FmSighting fm_entries_best_sighting(const FmCatalog *catalog, const FmCallable *callable)
{
    FmSighting best = {0};
    int most = -1;
    for (guint i = 0; i < callable->sightings->len; i++) {
        FmSighting sighting = g_array_index(callable->sightings, FmSighting, i);
        g_autoptr(GArray) followers = fm_entries_followers(catalog, sighting);
        int lines = fm_catalog_site(sighting)->loop ? 100 : 0;
        for (guint at = 0; at < followers->len; at++) {
            const FmCallable *next = fm_catalog_find(
                catalog, fm_catalog_site(g_array_index(followers, FmSighting, at))->signature);
            lines = MAX(lines, next ? next->reach : 0);
        }
        if (lines > most) {
            most = lines;
            best = sighting;
        }
    }
    return best;
}

/* The type of the object that holds the input after the call, or NULL. */
static const char *holder_of(const FmCallable *entry, int input)
{
    const FmApiFunction *function = entry->function;
    if (function->result.kind == FM_TYPE_RECORD && function->result.depth == 1)
        return function->result.name;
    int position = fm_catalog_position(entry, FM_ARG_OBJECT_OUT);
    if (position < 0 && function->owner)
        return function->owner;
    const FmType *subject =
        position < 0 ? fm_catalog_subject(entry) : &fm_catalog_parameter(entry, position)->type;
    return subject && subject != &fm_catalog_parameter(entry, input)->type ? subject->name : NULL;
}

/* Whether the call leaves the input with an object, for later calls to work through. */
static bool attaches(const FmCatalog *catalog, const FmCallable *entry, int input)
{
    FmArgKind kind = entry->args[input].kind;
    const FmParameter *parameter = fm_catalog_parameter(entry, input);
    if (kind == FM_ARG_OBJECT &&
        !fm_window_find(fm_catalog_definition(catalog, parameter->type.name)).in)
        return true;
    if (kind == FM_ARG_BYTES || kind == FM_ARG_OBJECT)
        return holder_of(entry, input) &&
               (entry->reach < PARSER_LINES || (parameter->uses & FM_USE_STORED &&
                                                entry->function->result.kind != FM_TYPE_RECORD));
    return kind < FM_ARG_STRING || (entry->reach >= 10 * PARSER_LINES && fm_catalog_subject(entry));
}

/* A caller hands over a text that it got elsewhere, and its next call does the work on that. */
static bool is_run_next(const FmEntrySpec *spec)
{
    const FmCallable *next = spec->calls->len > 1 ? spec->calls->pdata[1] : NULL;
    if (!next || !spec->sighting.usage || next->input >= 0 || next->reach < 10 * PARSER_LINES)
        return false;
    const FmPassed *data = data_at(spec->entry, fm_catalog_site(spec->sighting));
    return data && data->kind != FM_PASSED_CONSTANT &&
           spec->entry->function->parameters->len <= 1u + !spec->entry->function->owner;
}

double fm_entries_promise(FmCatalog *catalog, const FmEntrySpec *spec, const FmReached *known)
{
    FmGraph *graph = fm_catalog_graph(catalog);
    int most = 0, all = 0;
    FM_EACH(const FmCallable, callable, spec->calls) {
        int lines = known && callable->function->is_analysed
                        ? fm_graph_lines(graph, callable->function->name, known)
                        : callable->reach;
        most = MAX(most, lines);
        all += lines;
    }
    /* Most of what several calls reach is the same code. */
    most += MIN((all - most) / 8, most / 2);
    bool is_carried_on = attaches(catalog, spec->entry, spec->input) || is_run_next(spec);
    return spec->weight * (is_carried_on ? most : MIN(most, 2 * spec->entry->reach));
}

void fm_entries_add_reach(FmCatalog *catalog, const FmEntrySpec *spec, FmReached *set)
{
    FM_EACH(const FmCallable, callable, spec->calls)
        fm_graph_add(fm_catalog_graph(catalog), callable->function->name, set);
}

static double weigh(const FmEntrySpec *spec)
{
    const FmCallable *entry = spec->entry;
    const FmApiFunction *function = entry->function;
    FmArgKind kind = entry->args[spec->input].kind;
    double weight =
        channel_weights[kind] * (spec->sighting.usage ? 1 : 0.8) * (entry->is_inner ? 0.7 : 1);
    /* A string for an object that exists already is mostly a name or a setting. */
    if (kind >= FM_ARG_STRING && kind <= FM_ARG_FRAME && fm_catalog_subject(entry) &&
        !entry->is_constructor && entry->reach < 5 * PARSER_LINES && !is_run_next(spec))
        weight *= 0.4;
    if (kind == FM_ARG_BYTES && fm_catalog_parameter(entry, spec->input)->type.size > 1)
        weight *= 0.4;
    if (spec->input != entry->input && entry->input >= 0)
        weight *= 0.9;
    if (entry->args[spec->input].is_unsure || function->outside)
        weight *= 0.4;
    /* Bytes for a connection or a file that is open already are on their way out. */
    if (function->writes_stream && fm_catalog_subject(entry) && !entry->is_constructor &&
        !(kind > FM_ARG_BYTES && kind < FM_ARG_STRING))
        weight *= 0.25;
    /* Callers use both, and never together. */
    if (spec->iterator && entry->sightings->len > 0 && spec->iterator->sightings->len > 0 &&
        !fm_makers_sighting(entry, spec->iterator).usage)
        weight *= 0.6;
    const FmCallable *main = entry;
    FM_EACH(const FmCallable, callable, spec->calls)
        if (main->reach < PARSER_LINES * 2 && callable->reach > 2 * main->reach)
            main = callable;
    bool writes = fm_names_suggest((spec->iterator ?: main)->function->name, FM_NAMES_WRITE);
    bool reads = !writes && (main->function->reads_stream ||
                             fm_names_suggest(main->function->name, FM_NAMES_READ));
    weight *= reads ? 1 : writes ? 0.3 : 0.6;
    return weight * (1 - MIN(function->parameters->len, 9) / 200.0);
}

static void spec_free(void *data)
{
    FmEntrySpec *spec = data;
    g_ptr_array_unref(spec->calls);
    g_free(spec->key);
    g_free(spec);
}

static void add_followers(const FmCatalog *catalog, FmSighting sighting, GPtrArray *calls)
{
    g_autoptr(GArray) followers = fm_entries_followers(catalog, sighting);
    for (guint i = 0; i < followers->len; i++) {
        FmCallable *callable = fm_catalog_find(
            catalog, fm_catalog_site(g_array_index(followers, FmSighting, i))->signature);
        if (callable && !fm_catalog_only_reads(callable))
            g_ptr_array_add(calls, callable);
    }
}

static FmEntrySpec *spec_new(FmCatalog *catalog, FmEntrySpec parts)
{
    FmEntrySpec *spec = g_memdup2(&parts, sizeof parts);
    spec->calls = g_ptr_array_new();
    g_ptr_array_add(spec->calls, spec->entry);
    if (spec->iterator)
        g_ptr_array_add(spec->calls, spec->iterator);
    FmSighting sighting =
        spec->iterator ? fm_entries_best_sighting(catalog, spec->iterator) : spec->sighting;
    if (sighting.usage)
        add_followers(catalog, sighting, spec->calls);
    spec->weight = weigh(spec);
    spec->promise = fm_entries_promise(catalog, spec, NULL);
    spec->parses = spec->promise >= PARSER_LINES * spec->weight || spec->iterator ||
                   (!fm_catalog_subject(spec->entry) &&
                    spec->entry->function->result.kind != FM_TYPE_RECORD && spec->weight >= 0.3);
    GString *key = g_string_new(NULL);
    g_string_printf(key, "%s %d%s", spec->entry->function->signature, spec->input,
                    !spec->sighting.usage             ? ""
                    : spec->sighting.usage->is_traced ? " as traced"
                                                      : " as called");
    FM_EACH(const FmCallable, callable, spec->calls)
        g_string_append_printf(key, " %s %d", callable->function->name, callable->reach);
    spec->key = g_string_free(key, FALSE);
    return spec;
}

static int by_promise(const void *left, const void *right)
{
    const FmEntrySpec *a = *(FmEntrySpec *const *)left, *b = *(FmEntrySpec *const *)right;
    return (a->promise < b->promise) - (a->promise > b->promise);
}

static void add_best(GPtrArray *specs, GPtrArray *choices, guint most)
{
    g_ptr_array_sort(choices, by_promise);
    g_autoptr(GPtrArray) keys = fm_strings_new();
    while (choices->len > 0 && keys->len < most) {
        FmEntrySpec *spec = g_ptr_array_steal_index(choices, 0);
        if (fm_strings_add_once(keys, spec->key))
            g_ptr_array_add(specs, spec);
        else
            spec_free(spec);
    }
    g_ptr_array_set_size(choices, 0);
}

/* A caller that shows where its objects come from, and that expects no failure, is a better guide.
 */
static double trust(const FmCatalog *catalog, const FmCallable *entry, FmSighting sighting)
{
    const FmCallSite *site = fm_catalog_site(sighting);
    int subject = fm_catalog_subject_at(entry, site), earlier = 0;
    for (guint i = 0; subject && i < sighting.index; i++) {
        const FmCallSite *other = sighting.usage->sites->pdata[i];
        earlier += fm_catalog_mentions(other, subject) &&
                   fm_catalog_find(catalog, other->signature) != entry;
    }
    const FmPassed *data = data_at(entry, site);
    /* A trace shows calls, but not what its caller put in the fields of a struct. */
    bool has_fields = false;
    FM_EACH(const FmParameter, parameter, entry->function->parameters)
        has_fields |= parameter->type.kind == FM_TYPE_RECORD && parameter->type.size > 0 &&
                      parameter->type.is_const;
    return (has_fields && sighting.usage->is_traced ? 0.7 : 1) *
           (subject && earlier == 0 ? 0.7 : 1 - MIN(earlier, 30) / 50.0) *
           (sighting.usage->is_test && !sighting.usage->is_traced ? 0.95 : 1) *
           (data && data->kind == FM_PASSED_CONSTANT && g_str_equal(data->text, "NULL") ? 0.1 : 1);
}

static bool iterates(FmCatalog *catalog, const FmCallable *entry, const FmCallable *iterator,
                     const char *holder, FmArgKind channel)
{
    bool is_file = channel == FM_ARG_FILE || channel == FM_ARG_PATH || channel == FM_ARG_DESCRIPTOR;
    const FmType *subject = fm_catalog_subject(iterator);
    return iterator != entry && subject && fm_catalog_is_a(catalog, holder, subject->name) &&
           iterator->input < 0 && !iterator->is_destructor && !iterator->is_constructor &&
           !iterator->function->is_deprecated && !fm_catalog_only_reads(iterator) &&
           (iterator->reach * SMALLEST_ITERATOR_SHARE >= entry->reach ||
            (is_file && iterator->reach >= PARSER_LINES)) &&
           (!is_file || !iterator->function->is_analysed || iterator->function->reads_stream) &&
           !(iterator->function->kind == FM_CALL_FUNCTION &&
             fm_catalog_parameter(iterator, fm_catalog_position(iterator, FM_ARG_OBJECT))->uses &
                 FM_USE_FREED) &&
           !fm_graph_reaches(fm_catalog_graph(catalog), entry->function->name,
                             iterator->function->name);
}

static void add_specs(GPtrArray *specs, FmCatalog *catalog, FmCallable *entry, int input)
{
    g_autoptr(GPtrArray) choices = g_ptr_array_new_with_free_func(spec_free);
    for (guint i = 0; i < entry->sightings->len; i++) {
        FmEntrySpec *spec = spec_new(
            catalog, (FmEntrySpec){entry, input, g_array_index(entry->sightings, FmSighting, i)});
        double factor = trust(catalog, entry, spec->sighting);
        spec->weight *= factor;
        spec->promise *= factor;
        g_ptr_array_add(choices, spec);
    }
    add_best(specs, choices, MOST_SIGHTINGS);
    const char *holder = attaches(catalog, entry, input) ? holder_of(entry, input) : NULL;
    for (guint i = 0; holder && i < fm_catalog_users(catalog, holder)->len; i++) {
        FmCallable *iterator = fm_catalog_users(catalog, holder)->pdata[i];
        if (iterates(catalog, entry, iterator, holder, entry->args[input].kind))
            g_ptr_array_add(choices,
                            spec_new(catalog, (FmEntrySpec){entry, input, .iterator = iterator}));
    }
    add_best(specs, choices, MOST_ITERATORS);
    g_ptr_array_add(specs, spec_new(catalog, (FmEntrySpec){entry, input}));
}

GPtrArray *fm_entries_find(FmCatalog *catalog, const GPtrArray *wanted)
{
    GPtrArray *specs = g_ptr_array_new_with_free_func(spec_free);
    FM_EACH(FmCallable, entry, fm_catalog_all(catalog)) {
        g_autofree char *refusal = fm_entries_refusal(catalog, entry);
        if (refusal ||
            (wanted && wanted->len > 0 && !fm_catalog_matches(entry->function->name, wanted)))
            continue;
        int carrier = find_carrier(catalog, entry);
        if (carrier >= 0 && (entry->input < 0 || entry->args[entry->input].kind >= FM_ARG_STRING))
            add_specs(specs, catalog, entry, carrier);
        /* Of several strings, the trial shows which carries the data. */
        for (int i = 0; entry->input >= 0 && i < (int)entry->function->parameters->len; i++)
            if (i == entry->input ||
                (entry->args[i].kind == entry->args[entry->input].kind &&
                 !(fm_catalog_parameter(entry, i)->uses & (FM_USE_MODE | FM_USE_SINK)) &&
                 !fm_roles_usually_null(fm_catalog_parameter(entry, i)) &&
                 entry->args[i].kind != FM_ARG_PATH))
                add_specs(specs, catalog, entry, i);
    }
    g_ptr_array_sort(specs, by_promise);
    g_ptr_array_set_size(specs, (int)MIN(specs->len, MOST_SPECS));
    return specs;
}
