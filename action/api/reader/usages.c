#include "api/reader/usages.h"

#include <string.h>

#include "base/scan.h"

enum {
    MOST_SITES = 20000,
    MOST_EXAMPLES = 8,
    MOST_INSTANCES = 200,
    PROGRAM_WEIGHT = 1000 /* of its test of a result, against a test's */
};

static void add_class(FmApi *api, const char *name)
{
    FM_EACH(const FmDefinition, definition, api->types)
        if (g_str_equal(definition->name, name))
            return;
    FmDefinition *definition = fm_definition_new();
    definition->name = g_strdup(name);
    definition->is_class = true;
    g_ptr_array_add(api->types, definition);
}

void fm_usages_add_instances(FmHeaders *headers, const GPtrArray *usages)
{
    int count = 0;
    FM_EACH(const FmRawUsage, usage, usages) {
        FM_EACH(FmRawSite, raw, usage->sites) {
            const char *root =
                raw->instance ? g_hash_table_lookup(headers->roots, raw->instance->header) : NULL;
            if (!root || g_ptr_array_find(headers->bodies, raw->body, NULL) ||
                count++ >= MOST_INSTANCES)
                continue;
            fm_text_set(&raw->instance->header, root);
            if (raw->instance->owner)
                add_class(headers->api, raw->instance->owner);
            g_ptr_array_add(headers->api->functions, raw->instance);
            g_ptr_array_add(headers->bodies, raw->body);
        }
    }
}

static bool is_public(const char *text, GHashTable *constants)
{
    g_autoptr(GPtrArray) names = fm_scan_all("\\b([A-Za-z_][\\w:]*)", text ?: "");
    FM_EACH(const char, name, names)
        if (!g_hash_table_contains(constants, name))
            return false;
    return names->len > 0 && fm_scan_has("\\A[\\w\\s:|&()]*\\z", text) &&
           !fm_scan_has("\\w\\s*\\(", text);
}

static void name_constants(const FmRawSite *raw, GHashTable *constants)
{
    for (guint i = 0; i < raw->site->passed->len; i++) {
        FmPassed *passed = raw->site->passed->pdata[i];
        if (passed->kind == FM_PASSED_LENGTH || !is_public(passed->text, constants))
            fm_text_set(&passed->text, raw->literals->pdata[i]);
        if (passed->text && *passed->text != '"')
            g_strdelimit(passed->text, "\r\n\t", ' ');
        if (passed->kind == FM_PASSED_CONSTANT && !passed->text)
            passed->kind = FM_PASSED_UNKNOWN;
    }
}

/* How often each text was seen for one parameter or result. */
typedef struct {
    GPtrArray *texts;
    GHashTable *counts;
    guint total;
} Votes;

static void vote(GHashTable *ballots, void *subject, const char *text, guint weight)
{
    Votes *votes = g_hash_table_lookup(ballots, subject);
    if (!votes) {
        votes = g_new0(Votes, 1);
        *votes = (Votes){fm_strings_new(), g_hash_table_new(g_str_hash, g_str_equal)};
        g_hash_table_insert(ballots, subject, votes);
    }
    votes->total += weight;
    if (!text)
        return;
    fm_strings_add_once(votes->texts, text);
    guint count = GPOINTER_TO_UINT(g_hash_table_lookup(votes->counts, text));
    g_hash_table_insert(votes->counts, (char *)text, GUINT_TO_POINTER(count + weight));
}

static guint count_of(const Votes *votes, const char *text)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(votes->counts, text));
}

static int by_count(const void *left, const void *right, void *votes)
{
    const char *a = *(char *const *)left, *b = *(char *const *)right;
    int difference = (int)count_of(votes, b) - (int)count_of(votes, a);
    return difference ?: strcmp(a, b);
}

static void take_examples(FmParameter *parameter, GHashTable *ballots)
{
    Votes *votes = g_hash_table_lookup(ballots, parameter);
    if (!votes)
        return;
    g_ptr_array_sort_with_data(votes->texts, by_count, votes);
    /* A rare NULL is a test of the error path, not the custom. */
    FM_EACH(const char, text, votes->texts)
        if (parameter->examples->len < MOST_EXAMPLES &&
            (!g_str_equal(text, "NULL") || count_of(votes, text) * 2 >= votes->total))
            fm_strings_add(parameter->examples, text, NULL);
}

/* Tests also expect failures, so they only speak where the body does not. */
static void take_success(FmApiFunction *function, GHashTable *ballots)
{
    Votes *votes = g_hash_table_lookup(ballots, function);
    if (!votes || function->result.depth > 0 ||
        (function->success && g_ascii_isalpha(function->success[3])))
        return;
    g_ptr_array_sort_with_data(votes->texts, by_count, votes);
    const char *best = votes->texts->pdata[0];
    bool is_exact = g_str_has_prefix(best, "==") && !fm_scan_has(" [01]$", best);
    if (!is_exact && 3 * count_of(votes, best) >= 2 * votes->total &&
        (!function->success || votes->total >= PROGRAM_WEIGHT))
        fm_text_set(&function->success, best);
}

static FmParameter *find_field(const FmApi *api, const FmCallSite *site)
{
    FM_EACH(const FmDefinition, definition, api->types)
        if (g_str_equal(definition->name, site->record))
            FM_EACH(FmParameter, field, definition->fields)
                if (g_str_equal(field->name, site->field))
                    return field;
    return NULL;
}

static void count_site(GHashTable *ballots, FmApiFunction *function, FmParameter *field,
                       const FmCallSite *site, const FmUnit *unit)
{
    for (guint i = 0; i < MIN(site->passed->len, function ? function->parameters->len : 1); i++) {
        const FmPassed *passed = site->passed->pdata[i];
        vote(ballots, function ? function->parameters->pdata[i] : field,
             passed->kind == FM_PASSED_CONSTANT ? passed->text : NULL, 1);
    }
    if (!function)
        return;
    function->callers++;
    function->is_tested |= unit->role != FM_ROLE_PROGRAM;
    if (site->test)
        vote(ballots, function, site->test, unit->role == FM_ROLE_TEST ? 1 : PROGRAM_WEIGHT);
}

void fm_usages_join(FmHeaders *headers, const GPtrArray *usages)
{
    FmApi *api = headers->api;
    g_autoptr(GHashTable) functions = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) ballots = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < api->functions->len; i++)
        g_hash_table_insert(functions, headers->bodies->pdata[i], api->functions->pdata[i]);
    guint total = 0;
    FM_EACH(const FmRawUsage, raw_usage, usages) {
        const FmUnit *unit = raw_usage->unit;
        g_autoptr(FmApiUsage) usage = fm_api_usage_new();
        usage->path = g_strdup(unit->path);
        usage->is_test = unit->role == FM_ROLE_TEST;
        FM_EACH(const FmRawSite, raw, raw_usage->sites) {
            FmApiFunction *function = g_hash_table_lookup(functions, raw->body);
            FmParameter *field = raw->body ? NULL : find_field(api, raw->site);
            if (!function && !field)
                continue;
            raw->site->signature = function ? g_strdup(function->signature) : NULL;
            name_constants(raw, headers->constants);
            count_site(ballots, function, field, raw->site, unit);
            g_ptr_array_add(usage->sites, fm_call_site_copy(raw->site));
        }
        total += usage->sites->len;
        if (usage->sites->len > 0 && usage->path && total <= MOST_SITES)
            g_ptr_array_add(api->usages, g_steal_pointer(&usage));
    }
    FM_EACH(FmApiFunction, function, api->functions) {
        take_success(function, ballots);
        FM_EACH(FmParameter, parameter, function->parameters)
            take_examples(parameter, ballots);
    }
    FM_EACH(const FmDefinition, definition, api->types)
        FM_EACH(FmParameter, field, definition->fields)
            take_examples(field, ballots);
}
