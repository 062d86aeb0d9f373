#include "harness/generator.h"

#include <string.h>

#include "api/read.h"
#include "base/file.h"
#include "base/limits.h"
#include "base/lock.h"
#include "base/log.h"

#define NOTE_API "harness/api"
#define NOTE_API_KEY "harness/api-key"
#define NOTE_OUTCOMES "harness/outcomes"
#define API_FORMAT "6" /* counts the changes to what the reader learns */
#define LARGEST_KEPT_API (16 * FM_MIB)

static FmApi *read_api(FmBuild *build, FmStore *store, int jobs, bool *is_unchanged,
                       FmDeadline deadline, GError **error)
{
    const FmProject *project = fm_build_project(build);
    const FmSandbox *sandbox = fm_build_sandbox(build);
    g_autofree char *key = g_strconcat(FM_VERSION " " API_FORMAT " ", project->digest, NULL);
    g_autofree char *stored_key = fm_store_note(store, NOTE_API_KEY);
    /* Without a sandbox, the model holds paths of this machine. */
    bool is_portable = fm_sandbox_is_confined(sandbox);
    g_autofree char *stored =
        is_portable && g_strcmp0(key, stored_key) == 0 ? fm_store_note(store, NOTE_API) : NULL;
    FmApi *api = stored ? fm_api_parse(stored, NULL) : NULL;
    *is_unchanged = api != NULL;
    if (api)
        return api;
    api = fm_api_read(project, sandbox, jobs, deadline, error);
    g_autofree char *text =
        api && is_portable && !api->is_partial ? fm_record_print(&fm_api_type, api) : NULL;
    if (text && strlen(text) <= LARGEST_KEPT_API) {
        fm_store_set_note(store, NOTE_API, text);
        fm_store_set_note(store, NOTE_API_KEY, key);
    }
    return api;
}

static void load_outcomes(FmGenerator *generator)
{
    g_autofree char *text = fm_store_note(generator->store, NOTE_OUTCOMES);
    g_autoptr(cJSON) outcomes = text ? fm_json_parse(text, -1, NULL) : NULL;
    FM_EACH(const FmEntrySpec, spec, generator->specs) {
        const char *outcome = fm_json_string(outcomes, spec->key);
        g_autofree char *known = fm_generator_outcome(generator, spec->key);
        if (outcome && !known)
            fm_generator_set_outcome(generator, spec->key, outcome);
    }
}

FmGenerator *fm_generator_open(FmBuild *build, FmStore *store, const FmGenerateOptions *options,
                               FmDeadline deadline, GError **error)
{
    bool is_unchanged;
    FmApi *api = read_api(build, store, options->jobs, &is_unchanged, deadline, error);
    if (!api)
        return NULL;
    FmGenerator *generator = g_new0(FmGenerator, 1);
    *generator = (FmGenerator){
        build,
        store,
        options,
        api,
        .catalog = fm_catalog_new(api, NULL, options->exclude_entry_points, options->exclude_paths),
        .retained = g_ptr_array_new_with_free_func((GDestroyNotify)fm_catalog_free),
        .traces = fm_api_usage_list_new(),
        .problems = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .is_api_unchanged = is_unchanged,
        .seeds = fm_inputs_new(),
        .harnesses = fm_harness_list_new(),
        .tried = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    g_mutex_init(&generator->planning);
    g_mutex_init(&generator->lock);
    fm_inputs_add_all(generator->seeds, options->seeds);
    generator->specs = fm_entries_find(generator->catalog, options->entry_points);
    load_outcomes(generator);
    fm_log_debug("API: %u functions, %u entry points", api->functions->len, generator->specs->len);
    return generator;
}

void fm_generator_add_traces(FmGenerator *generator, GPtrArray *traces)
{
    const FmGenerateOptions *options = generator->options;
    guint before = generator->traces->len;
    FM_EACH(const FmApiUsage, trace, traces) {
        bool is_known = false;
        FM_EACH(const FmApiUsage, known, generator->traces)
            is_known |= g_str_equal(known->path, trace->path);
        if (!is_known)
            g_ptr_array_add(generator->traces, fm_api_usage_copy(trace));
    }
    g_ptr_array_unref(traces);
    if (generator->traces->len == before)
        return;
    FmCatalog *catalog = fm_catalog_new(generator->api, generator->traces,
                                        options->exclude_entry_points, options->exclude_paths);
    GPtrArray *specs = fm_entries_find(catalog, options->entry_points);
    g_mutex_lock(&generator->lock);
    g_ptr_array_add(generator->retained, generator->catalog);
    g_ptr_array_unref(generator->specs);
    generator->catalog = catalog;
    generator->specs = specs;
    g_mutex_unlock(&generator->lock);
    load_outcomes(generator);
}

GPtrArray *fm_generator_entrants(FmGenerator *generator)
{
    FM_LOCK(&generator->lock);
    GPtrArray *entrants = fm_batch_list_new();
    FM_EACH(const FmHarness, harness, generator->harnesses) {
        FmProg *prog = harness->retired ? NULL : fm_prog_of(harness);
        if (prog)
            g_ptr_array_add(entrants, fm_batch_entrant(prog, false));
    }
    return entrants;
}

void fm_generator_note_problems(FmGenerator *generator, GHashTable *problems)
{
    FM_LOCK(&generator->lock);
    GHashTableIter each;
    g_hash_table_iter_init(&each, problems);
    for (void *signature, *problem; g_hash_table_iter_next(&each, &signature, &problem);)
        g_hash_table_insert(generator->problems, g_strdup(signature), g_strdup(problem));
}

void fm_generator_free(FmGenerator *generator)
{
    if (!generator)
        return;
    g_ptr_array_unref(generator->specs);
    g_ptr_array_unref(generator->seeds);
    g_ptr_array_unref(generator->harnesses);
    g_hash_table_unref(generator->tried);
    fm_catalog_free(generator->catalog);
    g_ptr_array_unref(generator->retained);
    g_ptr_array_unref(generator->traces);
    g_hash_table_unref(generator->problems);
    fm_api_free(generator->api);
    g_mutex_clear(&generator->planning);
    g_mutex_clear(&generator->lock);
    g_free(generator);
}

char *fm_generator_outcome(FmGenerator *generator, const char *key)
{
    FM_LOCK(&generator->lock);
    return g_strdup(g_hash_table_lookup(generator->tried, key));
}

void fm_generator_set_outcome(FmGenerator *generator, const char *key, const char *outcome)
{
    FM_LOCK(&generator->lock);
    if (outcome)
        g_hash_table_insert(generator->tried, g_strdup(key), g_strdup(outcome));
    else
        g_hash_table_remove(generator->tried, key);
}

void fm_generator_save_outcomes(FmGenerator *generator)
{
    g_autoptr(cJSON) outcomes = cJSON_CreateObject();
    FM_EACH(const FmEntrySpec, spec, generator->specs) {
        g_autofree char *outcome = fm_generator_outcome(generator, spec->key);
        if (outcome)
            fm_json_add_string(outcomes, spec->key, outcome);
    }
    g_autofree char *text = fm_json_print(outcomes, false);
    fm_store_set_note(generator->store, NOTE_OUTCOMES, text);
}

FmHarness *fm_generator_harness(FmGenerator *generator, const char *name)
{
    FM_LOCK(&generator->lock);
    FM_EACH(const FmHarness, harness, generator->harnesses) {
        if (g_str_equal(harness->name, name))
            return fm_harness_copy(harness);
    }
    return NULL;
}

GPtrArray *fm_generator_corpus(FmGenerator *generator, const char *name, guint most)
{
    g_autofree char *folder = fm_store_corpus_folder(generator->store, name);
    g_autoptr(GPtrArray) files = fm_folder_list(folder, false);
    GPtrArray *inputs = fm_inputs_new();
    for (guint i = 0; i < MIN(files->len, most); i++) {
        GBytes *input = fm_file_read_beneath(folder, files->pdata[i], 64 * FM_KIB, NULL);
        if (input)
            g_ptr_array_add(inputs, input);
    }
    return inputs;
}

bool fm_generator_keep(FmGenerator *generator, const FmHarness *harness, const GPtrArray *corpus,
                       const GPtrArray *crashes, GError **error)
{
    g_autofree char *folder = fm_store_corpus_folder(generator->store, harness->name);
    for (guint i = 0; corpus && i < corpus->len; i++) {
        g_autofree char *path = fm_file_store(folder, corpus->pdata[i], error);
        if (!path)
            return false;
    }
    if (!fm_store_save_harness(generator->store, harness, error) ||
        (crashes && !fm_store_add_pending(generator->store, harness->name, crashes, error)))
        return false;
    FM_LOCK(&generator->lock);
    for (guint i = generator->harnesses->len; i-- > 0;) {
        if (g_str_equal(((FmHarness *)generator->harnesses->pdata[i])->name, harness->name))
            g_ptr_array_remove_index(generator->harnesses, i);
    }
    g_ptr_array_add(generator->harnesses, fm_harness_copy(harness));
    return true;
}

bool fm_generator_try(FmGenerator *generator, const FmHarness *harness, FmDeadline deadline,
                      GError **error)
{
    const FmGenerateOptions *options = generator->options;
    const FmTrialsOptions trial = {generator->build, generator->catalog, options->seeds,
                                   options->dictionary, 1};
    g_autoptr(GPtrArray) owner = fm_batch_list_new();
    FmEntrant *result = fm_batch_entrant(NULL, true);
    g_ptr_array_add(owner, result);
    if (!fm_trial_hold_alone(&trial, harness, result, deadline, error))
        return false;
    if (result->problem)
        return fm_fail(error, FM_ERROR_USAGE,
                       "The code that the harness reaches does not depend on the input. Pass the "
                       "input to the library.");
    if (result->corpus->len == 0)
        return fm_fail(error, FM_ERROR_USAGE,
                       "The harness crashes on every input, so it misuses the API. Check how it "
                       "sets up and frees its objects.");
    return fm_generator_keep(generator, harness, result->corpus, result->crashes, error);
}

/* Maps the signature of each function that a harness calls to its name, or else to why it does not.
 */
static void find_callers(const GPtrArray *entrants, GHashTable *callers, GHashTable *notes)
{
    FM_EACH(const FmEntrant, entrant, entrants) {
        g_autoptr(GPtrArray) ops = fm_prog_all(entrant->prog);
        FM_EACH(const FmOp, op, ops) {
            for (const FmOp *call = op; call && op->kind != FM_OP_IF; call = call->destructor)
                if (call->signature && (call->phase == FM_PHASE_FEED ||
                                        !g_hash_table_contains(callers, call->signature)))
                    g_hash_table_insert(callers, call->signature, entrant->prog->name);
            if (op->kind == FM_OP_IF && op->signature && op->place && op->body->len == 0)
                g_hash_table_insert(notes, op->signature, op->place);
        }
    }
}

static char *note_for(FmGenerator *generator, const FmCallable *callable, GHashTable *notes)
{
    const char *signature = callable->function->signature, *outcome = NULL;
    bool is_entry = false;
    FM_EACH(const FmEntrySpec, spec, generator->specs) {
        is_entry |= spec->entry == callable;
        outcome = outcome
                      ?: spec->entry == callable ? g_hash_table_lookup(generator->tried, spec->key)
                                                 : NULL;
    }
    const char *note = callable->refusal ?: outcome && *outcome ? outcome : g_hash_table_lookup(notes, signature) ?: g_hash_table_lookup(generator->problems, signature);
    if (note || is_entry)
        return g_strdup(note ?: "It has not had its trial yet.");
    return fm_entries_refusal(generator->catalog, callable)
               ?: g_strdup("It is not among the entry points to fuzz.");
}

GPtrArray *fm_generator_entry_points(FmGenerator *generator)
{
    g_autoptr(GPtrArray) entrants = fm_generator_entrants(generator);
    g_autoptr(GHashTable) callers = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) notes = g_hash_table_new(g_str_hash, g_str_equal);
    find_callers(entrants, callers, notes);
    FM_LOCK(&generator->lock);
    FM_EACH(const FmHarness, harness, generator->harnesses)
        for (guint i = 0; harness->origin == FM_ORIGIN_MODEL && !harness->retired &&
                          i < harness->entry_points->len;
             i++)
            g_hash_table_insert(callers, harness->entry_points->pdata[i], harness->name);

    GPtrArray *entries = fm_entry_point_list_new();
    FM_EACH(const FmCallable, callable, fm_catalog_all(generator->catalog)) {
        const FmApiFunction *function = callable->function;
        FmEntryPoint *entry = fm_entry_point_new();
        *entry = (FmEntryPoint){g_strdup(function->name), g_strdup(function->path), function->line,
                                g_strdup(function->signature),
                                g_strdup(g_hash_table_lookup(callers, function->signature)
                                             ?: g_hash_table_lookup(callers, function->name))};
        entry->note = entry->harness ? NULL : note_for(generator, callable, notes);
        g_ptr_array_add(entries, entry);
    }
    return entries;
}

const GPtrArray *fm_generator_functions(const FmGenerator *generator)
{
    return generator->api->graph;
}
