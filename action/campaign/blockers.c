#include "campaign/blockers.h"

#include "base/lock.h"
#include "coverage/coverage.h"
#include "coverage/gaps.h"
#include "seeds/dictionary.h"

enum {
    GAPS_LISTED = 300,
    COLD_PATH_LINES = 4,
    LINES_WORTH_A_HARNESS = 10,
    SHORTEST_SEED_TOKEN = 3,
    SEEDS_PER_TOKEN = 8,
    SEEDS_PER_ADVICE = 1000,
    LARGEST_HOST = 4096,
};

FM_DEFINE_RECORD(FmAdvice, fm_advice, FM_FIELD(FmAdvice, gaps, INT),
                 FM_FIELD(FmAdvice, tokens, INPUTS), FM_FIELD(FmAdvice, seeds, INPUTS));

typedef struct {
    char *action;
    GPtrArray *tokens;
} Decision;

struct FmBlockers {
    GMutex lock;
    const FmProject *project;
    const GPtrArray *functions;
    GRegex *resource_check;
    FmDictionary *tokens;  /* of all guards so far, so that none is given twice */
    GHashTable *decisions; /* "path:line" to Decision */
    GPtrArray *gaps;
};

static void free_decision(void *data)
{
    Decision *decision = data;
    g_free(decision->action);
    g_ptr_array_unref(decision->tokens);
    g_free(decision);
}

FmBlockers *fm_blockers_new(const FmProject *project, const GPtrArray *functions)
{
    FmBlockers *blockers = g_new0(FmBlockers, 1);
    g_mutex_init(&blockers->lock);
    blockers->project = project;
    blockers->functions = functions;
    blockers->resource_check = g_regex_new(
        "alloc|strdup|errno|assert|[=!]= *(NULL|nullptr)|NULL *[=!]=|if *\\( *! *[\\w.>-]+ *\\)",
        G_REGEX_CASELESS, 0, NULL);
    blockers->tokens = fm_dictionary_new();
    blockers->decisions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_decision);
    blockers->gaps = fm_gap_list_new();
    return blockers;
}

void fm_blockers_free(FmBlockers *blockers)
{
    g_ptr_array_unref(blockers->gaps);
    g_hash_table_unref(blockers->decisions);
    fm_dictionary_free(blockers->tokens);
    g_regex_unref(blockers->resource_check);
    g_mutex_clear(&blockers->lock);
    g_free(blockers);
}

static char *place(const char *path, int line)
{
    return g_strdup_printf("%s:%d", path, line);
}

static Decision *decision_on(const FmBlockers *blockers, const FmGap *gap)
{
    g_autofree char *key = place(gap->path, gap->line);
    return g_hash_table_lookup(blockers->decisions, key);
}

static Decision *record_decision(FmBlockers *blockers, const char *path, int line)
{
    Decision *decision = g_new0(Decision, 1);
    decision->tokens = fm_inputs_new();
    g_hash_table_insert(blockers->decisions, place(path, line), decision);
    return decision;
}

static bool is_vendored(const FmProject *project, const char *path)
{
    FM_EACH(const FmUnit, unit, project->units) {
        if (unit->role == FM_ROLE_VENDORED && g_strcmp0(unit->path, path) == 0)
            return true;
    }
    return false;
}

static const char *choose_action(FmBlockers *blockers, FmGap *gap, GPtrArray *tokens)
{
    if (is_vendored(blockers->project, gap->path))
        return "skipped: vendored code";
    g_autoptr(GPtrArray) just_this = g_ptr_array_new();
    g_ptr_array_add(just_this, gap);
    guint first = fm_dictionary_size(blockers->tokens);
    fm_dictionary_add_guards(blockers->tokens, blockers->project, just_this);
    bool seeded = false;
    for (guint i = first; i < fm_dictionary_size(blockers->tokens); i++) {
        GBytes *token = fm_dictionary_token(blockers->tokens, i);
        g_ptr_array_add(tokens, g_bytes_ref(token));
        seeded |= g_bytes_get_size(token) >= SHORTEST_SEED_TOKEN;
    }
    if (tokens->len > 0)
        return seeded ? "added tokens and seeds" : "added tokens";
    if (gap->lines_behind <= COLD_PATH_LINES &&
        g_regex_match(blockers->resource_check, gap->guard, 0, NULL))
        return "skipped: cold error path";
    return gap->lines_behind >= LINES_WORTH_A_HARNESS ? "left to a further harness" : NULL;
}

void fm_blockers_update(FmBlockers *blockers, const FmCoverage *all)
{
    GPtrArray *gaps = fm_gaps_find(all, blockers->project->root, blockers->functions, GAPS_LISTED);
    FM_LOCK(&blockers->lock);
    g_ptr_array_unref(blockers->gaps);
    blockers->gaps = gaps;
    FM_EACH(FmGap, gap, gaps) {
        if (decision_on(blockers, gap))
            continue;
        Decision *decision = record_decision(blockers, gap->path, gap->line);
        decision->action = g_strdup(choose_action(blockers, gap, decision->tokens));
    }
}

static GBytes *put_token(GBytes *host, GBytes *token, gsize at, bool overwrite)
{
    gsize size, token_size;
    const char *data = g_bytes_get_data(host, &size);
    const char *text = g_bytes_get_data(token, &token_size);
    GString *seed = g_string_new_len(data, (gssize)size);
    if (overwrite)
        g_string_overwrite_len(seed, at, text, (gssize)token_size);
    else
        g_string_insert_len(seed, (gssize)at, text, (gssize)token_size);
    return g_string_free_to_bytes(seed);
}

/* The token alone, at the start of corpus files, and somewhere inside them. */
static void add_seeds(GPtrArray *seeds, GBytes *token, const GPtrArray *sample)
{
    if (g_bytes_get_size(token) < SHORTEST_SEED_TOKEN || seeds->len >= SEEDS_PER_ADVICE)
        return;
    g_ptr_array_add(seeds, g_bytes_ref(token));
    for (int i = 0; sample->len > 0 && i < SEEDS_PER_TOKEN; i++) {
        GBytes *host = sample->pdata[g_random_int_range(0, (int)sample->len)];
        int size = (int)g_bytes_get_size(host);
        if (size <= LARGEST_HOST)
            g_ptr_array_add(
                seeds, put_token(host, token, i < 2 ? 0 : g_random_int_range(0, size + 1), i % 2));
    }
}

/* By its branches, since the line of a `case` that was never taken counts as not run. */
static bool stands_at(const FmCoverage *coverage, const FmGap *gap)
{
    const FmFileCoverage *file = fm_coverage_file(coverage, gap->path);
    for (guint i = 0; file && i < file->branch_lines->len; i++) {
        if (g_array_index(file->branch_lines, guint32, i) == (guint32)gap->line &&
            g_array_index(file->branch_hits, guint32, i) > 0)
            return true;
    }
    return false;
}

FmAdvice *fm_blockers_advise(FmBlockers *blockers, const FmCoverage *own, const GPtrArray *sample)
{
    FM_LOCK(&blockers->lock);
    FmAdvice *advice = fm_advice_new();
    FM_EACH(const FmGap, gap, blockers->gaps) {
        if (!stands_at(own, gap))
            continue;
        advice->gaps++;
        FM_EACH(GBytes, token, decision_on(blockers, gap)->tokens) {
            g_ptr_array_add(advice->tokens, g_bytes_ref(token));
            add_seeds(advice->seeds, token, sample);
        }
    }
    return advice;
}

void fm_blockers_skip(FmBlockers *blockers, const char *path, int line, const char *reason)
{
    FM_LOCK(&blockers->lock);
    record_decision(blockers, path, line)->action = g_strconcat("skipped: ", reason, NULL);
}

GPtrArray *fm_blockers_gaps(FmBlockers *blockers)
{
    FM_LOCK(&blockers->lock);
    GPtrArray *gaps = fm_gap_list_new();
    fm_record_add_all(&fm_gap_type, gaps, blockers->gaps);
    FM_EACH(FmGap, gap, gaps)
        gap->action = g_strdup(decision_on(blockers, gap)->action);
    return gaps;
}
