#include "harness/generator.h"

#include <string.h>

#include "api/read.h"
#include "base/file.h"
#include "base/limits.h"
#include "base/lock.h"
#include "base/log.h"
#include "harness/planner.h"
#include "harness/write.h"

#define NOTE_API "harness/api"
#define NOTE_API_KEY "harness/api-key"
#define NOTE_OUTCOMES "harness/outcomes"
#define API_FORMAT "2" /* counts the changes to what the reader learns */
#define LARGEST_KEPT_API (16 * FM_MIB)

enum {
    BLAME_SAMPLES = 16
};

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
    FM_EACH(const FmLead, lead, generator->leads) {
        const char *outcome = fm_json_string(outcomes, lead->key);
        if (outcome)
            fm_generator_set_outcome(generator, lead->key, outcome);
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
        .catalog = fm_catalog_new(api, options->exclude_entry_points, options->exclude_paths),
        .is_api_unchanged = is_unchanged,
        .seeds = fm_inputs_new(),
        .harnesses = fm_harness_list_new(),
        .tried = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    g_mutex_init(&generator->planning);
    g_mutex_init(&generator->lock);
    fm_inputs_add_all(generator->seeds, options->seeds);
    generator->leads = fm_leads_find(generator->catalog, options->entry_points);
    load_outcomes(generator);
    fm_log_debug("API: %u functions, %u ways in", api->functions->len, generator->leads->len);
    return generator;
}

void fm_generator_free(FmGenerator *generator)
{
    if (!generator)
        return;
    g_ptr_array_unref(generator->leads);
    g_ptr_array_unref(generator->seeds);
    g_ptr_array_unref(generator->harnesses);
    g_hash_table_unref(generator->tried);
    fm_catalog_free(generator->catalog);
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
    FM_EACH(const FmLead, lead, generator->leads) {
        g_autofree char *outcome = fm_generator_outcome(generator, lead->key);
        if (outcome)
            fm_json_add_string(outcomes, lead->key, outcome);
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
    const FmTrialsOptions trial = {generator->build, options->seeds, options->dictionary, 1};
    g_autoptr(GPtrArray) owner = fm_candidate_list_new();
    FmCandidate *result = fm_candidate_new(NULL, harness->name);
    g_ptr_array_add(owner, result);
    if (!fm_trials_hold_alone(&trial, harness, result, deadline, error))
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

/*
 * The harness of that name as it is now, which may be newer than the finding's, repaired. One that
 * is beyond repair is retired only if most inputs crash it, since a rare crash costs little.
 */
static FmHarness *repair(FmGenerator *generator, const FmHarness *blamed, FmBlame blame,
                         FmDeadline deadline)
{
    g_autoptr(FmHarness) current = fm_generator_harness(generator, blamed->name);
    if (!current || current->retired || blame.repair == FM_REPAIR_NONE)
        return NULL;
    bool is_same = g_strcmp0(current->source, blamed->source) == 0;
    g_autoptr(FmCallPlan) plan = fm_call_plan_of(current);
    g_autoptr(FmHarness) result =
        plan && fm_repair_apply(plan, blame.repair, blame.step) ? fm_write_harness(plan) : NULL;
    g_autoptr(GError) refusal = NULL;
    if (result)
        fm_target_free(
            fm_build_target(generator->build, result, FM_VARIANT_REPLAY, deadline, &refusal));
    if (refusal || (result && g_str_equal(result->source, current->source)) ||
        (!result && (blame.fault != FM_FAULT_OURS || !is_same || !blame.is_usual)))
        return NULL;
    if (!result) {
        result = g_steal_pointer(&current);
        result->retired = g_strdup(blame.reason);
    }
    g_autoptr(GError) error = NULL;
    if (!fm_generator_keep(generator, result, NULL, NULL, &error))
        fm_log_warn("the repaired harness %s was not saved: %s", result->name, error->message);
    return g_steal_pointer(&result);
}

void fm_generator_blame(FmGenerator *generator, FmFinding *finding, FmHarness **replacement,
                        FmDeadline deadline)
{
    g_autoptr(FmCallPlan) plan = fm_call_plan_of(&finding->harness);
    g_autoptr(GPtrArray) samples =
        fm_generator_corpus(generator, finding->harness.name, BLAME_SAMPLES / 4);
    const GPtrArray *seeds = generator->options->seeds;
    for (guint i = 0; i < seeds->len && samples->len < BLAME_SAMPLES; i++)
        g_ptr_array_add(samples, g_bytes_ref(seeds->pdata[i]));
    FmExperiment experiment = {generator->build, &finding->harness, &finding->crash, finding->input,
                               deadline};
    FmBlame blame = fm_blame_judge(generator->catalog, plan, &experiment, samples);
    FmEvidence *evidence = &finding->evidence;
    evidence->calls = blame.fault == FM_FAULT_OURS      ? FM_CALLS_MISUSED
                      : blame.fault == FM_FAULT_UNCLEAR ? FM_CALLS_GUESSED
                      : experiment.is_cut_short         ? FM_CALLS_UNTESTED
                                                        : FM_CALLS_SOUND;
    fm_text_set(&evidence->calls_reason, blame.reason);
    g_free(evidence->comment);
    evidence->comment = fm_blame_comment(generator->catalog, plan, &finding->crash);
    *replacement = repair(generator, &finding->harness, blame, deadline);
}

static char *note_for(FmGenerator *generator, const FmCallable *callable, GHashTable *leads)
{
    char *refusal = fm_leads_refusal(generator->catalog, callable);
    const FmLead *lead = g_hash_table_lookup(leads, callable);
    if (refusal || !lead)
        return refusal ? refusal : g_strdup("It is not among the entry points to fuzz.");
    g_autofree char *outcome = fm_generator_outcome(generator, lead->key);
    return g_strdup(outcome && *outcome ? outcome : "It has not had its trial yet.");
}

GPtrArray *fm_generator_entry_points(FmGenerator *generator)
{
    g_autoptr(GHashTable) leads = g_hash_table_new(NULL, NULL);
    for (guint i = generator->leads->len; i-- > 0;) {
        FmLead *lead = generator->leads->pdata[i];
        g_hash_table_insert(leads, lead->entry, lead);
    }
    g_autoptr(GHashTable) callers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_mutex_lock(&generator->lock);
    FM_EACH(const FmHarness, harness, generator->harnesses) {
        for (guint i = 0; !harness->retired && i < harness->entry_points->len; i++)
            g_hash_table_insert(callers, g_strdup(harness->entry_points->pdata[i]),
                                g_strdup(harness->name));
    }
    g_mutex_unlock(&generator->lock);

    GPtrArray *entries = fm_entry_point_list_new();
    FM_EACH(const FmCallable, callable, fm_catalog_all(generator->catalog)) {
        const FmApiFunction *function = callable->function;
        FmEntryPoint *entry = fm_entry_point_new();
        *entry = (FmEntryPoint){g_strdup(function->name), g_strdup(function->path), function->line,
                                g_strdup(function->signature),
                                g_strdup(g_hash_table_lookup(callers, function->name))};
        entry->note = entry->harness ? NULL : note_for(generator, callable, leads);
        g_ptr_array_add(entries, entry);
    }
    return entries;
}

const GPtrArray *fm_generator_functions(const FmGenerator *generator)
{
    return generator->api->graph;
}
