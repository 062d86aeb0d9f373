#include "harness/leads.h"

#include "harness/callbacks.h"
#include "harness/follow.h"
#include "harness/memory.h"
#include "harness/words.h"

enum {
    MOST_DRIVERS = 4,
    MOST_LEADS = 2000,
    STRUCT_WEIGHT = 90
};

static const int channel_weights[] = {
    [FM_PART_BYTES] = 100, [FM_PART_READER] = 65,     [FM_PART_FILE] = 55,   [FM_PART_ISTREAM] = 60,
    [FM_PART_PATH] = 60,   [FM_PART_DESCRIPTOR] = 50, [FM_PART_STRING] = 80, [FM_PART_TEXT] = 70,
};

static const FmDefinition *definition_at(const FmCatalog *catalog, const FmCallable *callable,
                                         guint position)
{
    const FmParameter *parameter = callable->function->parameters->pdata[position];
    return callable->parts[position].kind == FM_PART_OBJECT
               ? fm_catalog_definition(catalog, parameter->type.name)
               : NULL;
}

bool fm_callable_pumps(const FmCatalog *catalog, const FmCallable *callable)
{
    return callable->function->parameters->len > 0 && callable->input < 0 &&
           fm_memory_window(definition_at(catalog, callable, 0)).out &&
           fm_words_any(
               callable->words,
               "code inflate deflate decompress compress process run decode encode pump") &&
           !fm_words_any(callable->words, fm_words_create) &&
           !fm_words_any(callable->words, fm_words_release) &&
           callable->function->parameters->len <= 2 &&
           fm_words_shared(callable->words, callable->words) <= 4 &&
           !fm_words_any(callable->words,
                         "reset* copy get set sync* mark bound pending used validate undermine");
}

/* Whether it takes its input in a struct: a pointer with a length, or a table with a reader. */
static bool takes_struct(const FmCatalog *catalog, const FmCallable *callable)
{
    for (guint i = 0; i < callable->function->parameters->len; i++) {
        const FmDefinition *definition = definition_at(catalog, callable, i);
        const FmParameter *parameter = callable->function->parameters->pdata[i];
        FmWindow window = fm_memory_window(definition);
        if (fm_callbacks_table_reads(definition) ||
            (window.in && !window.out && parameter->uses & FM_USE_READ &&
             fm_catalog_makers(catalog, parameter->type.name)->len == 0))
            return true;
    }
    return false;
}

char *fm_leads_refusal(const FmCatalog *catalog, const FmCallable *callable)
{
    if (callable->refusal)
        return g_strdup(callable->refusal);
    if (callable->input < 0)
        return fm_callable_pumps(catalog, callable) || takes_struct(catalog, callable)
                   ? NULL
                   : g_strdup("It takes no bytes with a length, string, file or reader.");
    FmPartKind kind = callable->parts[callable->input].kind;
    if (callable->function->is_deprecated)
        return g_strdup("It is deprecated.");
    if (kind == FM_PART_TEXT && fm_words_any(callable->words, "decompress* uncompress inflate"))
        return g_strdup("It takes binary data with no length, so it must trust that data.");
    bool writes = fm_words_any(callable->words, fm_words_print) ||
                  fm_words_any(callable->words, "remove delete rename");
    if (kind > FM_PART_BYTES && kind < FM_PART_STRING && writes &&
        !fm_words_any(callable->words, fm_words_parse))
        return g_strdup("It writes to the file that it is given.");
    const FmParameter *input = callable->function->parameters->pdata[callable->input];
    if (fm_words_any(callable->words, "realloc") ||
        (input->uses & FM_USE_FREED && fm_words_any(callable->words, fm_words_release)))
        return g_strdup("It frees what it is given.");
    if (kind >= FM_PART_STRING &&
        fm_name_has(input->name, "device dev host* node ip service enc* charset locale version") &&
        !fm_words_any(callable->words, fm_words_parse))
        return g_strdup("Its text is a setting, and not what it works on.");
    const FmCallable *filler = fm_follow_filler(catalog, callable);
    return filler ? g_strdup_printf("It takes bytes that %s has received and checked.",
                                    filler->function->name)
                  : NULL;
}

/* The type of the object that holds the input after the call, or NULL. */
static const char *holder_of(const FmCallable *entry)
{
    const FmApiFunction *function = entry->function;
    if (function->result.kind == FM_TYPE_RECORD && function->result.depth == 1)
        return function->result.name;
    int position = fm_callable_find(entry, FM_PART_OBJECT_OUT);
    if (position < 0 && function->owner)
        return function->owner;
    if (position < 0)
        position = fm_callable_find(entry, FM_PART_OBJECT);
    return position < 0 ? NULL
                        : ((const FmParameter *)function->parameters->pdata[position])->type.name;
}

/* Whether the call leaves the input with an object, for later calls to work through. */
static bool attaches(const FmCallable *entry)
{
    if (entry->input < 0)
        return true;
    FmPartKind kind = entry->parts[entry->input].kind;
    const FmParameter *input = entry->function->parameters->pdata[entry->input];
    bool does_all = fm_words_any(entry->words, "load* parse *parse decode* decompress*") &&
                    !fm_words_any(entry->words, "set init* open* new create* begin start");
    if (does_all)
        return false;
    if (kind > FM_PART_BYTES && kind < FM_PART_STRING)
        return true;
    bool is_setting =
        kind != FM_PART_BYTES &&
        fm_name_has(input->name, "name mode enc* key host* addr* ip node dev* service");
    return !is_setting &&
           (fm_words_any(entry->words, "input source feed push open* compile mem* buffer from") ||
            entry->function->kind == FM_CALL_CONSTRUCTOR ||
            ((input->uses & FM_USE_STORED || kind == FM_PART_BYTES) &&
             fm_words_any(entry->words, fm_words_create)));
}

static bool is_parser(const FmCatalog *catalog, const FmCallable *entry)
{
    const FmParameter *input =
        entry->input < 0 ? NULL : entry->function->parameters->pdata[entry->input];
    bool writes = fm_words_any(entry->words, "write send put");
    return (fm_words_any(entry->words, fm_words_parse) && !writes) ||
           fm_callable_pumps(catalog, entry) ||
           (input && fm_name_has(input->name, "pattern regex* expr* json xml"));
}

static int weigh(const FmCallable *entry, bool parses)
{
    const FmApiFunction *function = entry->function;
    int weight =
        entry->input < 0 ? STRUCT_WEIGHT : channel_weights[entry->parts[entry->input].kind];
    bool needs_object = function->kind == FM_CALL_METHOD || entry->parts[0].kind == FM_PART_OBJECT;
    if (!parses)
        weight /= needs_object ? 8 : 3;
    if (entry->is_inner)
        weight = weight * 2 / 3;
    if (fm_words_any(entry->words, "encode* compress deflate"))
        weight /= 3;
    /* Between twins, the one with fewer arguments to get wrong. */
    return weight * 10 - MIN((int)function->parameters->len, 9);
}

static void lead_free(void *data)
{
    FmLead *lead = data;
    g_free(lead->key);
    g_free(lead);
}

static void add_lead(GPtrArray *leads, FmCatalog *catalog, FmLead parts)
{
    FmLead *lead = g_memdup2(&parts, sizeof parts);
    FmCallable *entry = lead->entry, *driver = lead->driver;
    lead->parses = driver || is_parser(catalog, entry);
    lead->weight = weigh(entry, lead->parses);
    lead->promise = fm_lead_promise(catalog, lead, NULL);
    lead->key = g_strdup_printf(
        "%s %d %s %d", entry->function->signature, fm_catalog_reach(catalog, entry),
        driver ? driver->function->name : "-", driver ? fm_catalog_reach(catalog, driver) : 0);
    g_ptr_array_add(leads, lead);
}

/* What a driver leads to: its own code, and that of the function which takes what it received. */
static int driver_lines(FmCatalog *catalog, const FmLead *lead, const FmReached *known)
{
    FmGraph *graph = fm_catalog_graph(catalog);
    int lines = fm_graph_lines(graph, lead->driver->function->name, known);
    return lines + (lead->answer ? fm_graph_lines(graph, lead->answer->function->name, known) : 0);
}

double fm_lead_promise(FmCatalog *catalog, const FmLead *lead, const FmReached *known)
{
    const FmApiFunction *entry = lead->entry->function;
    int lines = known && entry->is_analysed
                    ? fm_graph_lines(fm_catalog_graph(catalog), entry->name, known)
                    : fm_catalog_reach(catalog, lead->entry);
    return (double)lead->weight * (lines + (lead->driver ? driver_lines(catalog, lead, known) : 0));
}

void fm_lead_add_reach(FmCatalog *catalog, const FmLead *lead, FmReached *set)
{
    const FmCallable *parts[] = {lead->entry, lead->driver, lead->answer};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (parts[i])
            fm_graph_add(fm_catalog_graph(catalog), parts[i]->function->name, set);
    }
}

static int by_promise(const void *left, const void *right)
{
    const FmLead *a = *(FmLead *const *)left, *b = *(FmLead *const *)right;
    return (a->promise < b->promise) - (a->promise > b->promise);
}

/* The drivers of a type, as leads with no entry yet, the most promising first. */
static GPtrArray *find_drivers(FmCatalog *catalog, const char *type)
{
    GPtrArray *drivers = g_ptr_array_new_with_free_func(lead_free);
    FM_EACH(FmCallable, callable, fm_catalog_users(catalog, type)) {
        if (!fm_follow_is_driver(callable, type))
            continue;
        FmLead *lead = g_new0(FmLead, 1);
        lead->driver = callable;
        lead->answer = fm_follow_answer(catalog, callable, type);
        lead->promise = driver_lines(catalog, lead, NULL);
        g_ptr_array_add(drivers, lead);
    }
    g_ptr_array_sort(drivers, by_promise);
    g_ptr_array_set_size(drivers, MIN(drivers->len, MOST_DRIVERS));
    return drivers;
}

GPtrArray *fm_leads_find(FmCatalog *catalog, const GPtrArray *wanted)
{
    /* A driver that does little beside the entry is an accessor of the result. */
    enum {
        SMALLEST_DRIVER_SHARE = 12
    };
    GPtrArray *leads = g_ptr_array_new_with_free_func(lead_free);
    g_autoptr(GHashTable) drivers =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    FM_EACH(FmCallable, entry, fm_catalog_all(catalog)) {
        g_autofree char *refusal = fm_leads_refusal(catalog, entry);
        if (refusal ||
            (wanted && wanted->len > 0 && !fm_function_matches(entry->function->name, wanted)))
            continue;
        const char *holder =
            attaches(entry) && !fm_callable_pumps(catalog, entry) ? holder_of(entry) : NULL;
        if (holder && !g_hash_table_contains(drivers, holder))
            g_hash_table_insert(drivers, (char *)holder, find_drivers(catalog, holder));
        const GPtrArray *choices = holder ? g_hash_table_lookup(drivers, holder) : NULL;
        for (guint i = 0; choices && i < choices->len; i++) {
            const FmLead *choice = choices->pdata[i];
            if (choice->driver != entry &&
                choice->promise * SMALLEST_DRIVER_SHARE >= fm_catalog_reach(catalog, entry) &&
                !fm_graph_reaches(fm_catalog_graph(catalog), entry->function->name,
                                  choice->driver->function->name))
                add_lead(leads, catalog, (FmLead){entry, choice->driver, choice->answer});
        }
        add_lead(leads, catalog, (FmLead){entry});
    }
    g_ptr_array_sort(leads, by_promise);
    g_ptr_array_set_size(leads, MIN(leads->len, MOST_LEADS));
    return leads;
}
