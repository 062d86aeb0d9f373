#include "campaign/quota.h"

#include <string.h>

#include "base/lock.h"
#include "base/text.h"

enum {
    PATIENT_TIMEOUTS = 2,
    TIGHT_TIMEOUT_MS = 400,
    TIGHT_ALLOCATION_MB = 128,
    FRAMES_IN_NAME = 4
};

typedef struct {
    const char *prefix;
    int per_name; /* a second input may need no guessed argument where the first did */
    int in_all;
} Quota;

enum {
    TIMEOUTS,
    MEMORY,
    UNDEFINED,
    OTHERS,
    QUOTA_COUNT
};

/* Triage spends up to ten seconds on a timeout, unless it is at a known place. */
static const Quota quotas[QUOTA_COUNT] = {
    [TIMEOUTS] = {FM_FAILURE_TIMEOUT, 1, 24},
    [MEMORY] = {FM_FAILURE_MEMORY, 1, 16},
    [UNDEFINED] = {FM_FAILURE_UNDEFINED, 1, 500},
    [OTHERS] = {"", 2, 2000},
};

struct FmQuota {
    GMutex lock;
    GHashTable *by_name; /* to a count */
    GHashTable *inputs;  /* the content names of all that passed */
    int passed[QUOTA_COUNT];
    int timeouts; /* passed or not */
};

FmQuota *fm_quota_new(void)
{
    FmQuota *quota = g_new0(FmQuota, 1);
    g_mutex_init(&quota->lock);
    quota->by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    quota->inputs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return quota;
}

void fm_quota_free(FmQuota *quota)
{
    g_hash_table_unref(quota->inputs);
    g_hash_table_unref(quota->by_name);
    g_mutex_clear(&quota->lock);
    g_free(quota);
}

GPtrArray *fm_quota_pass(FmQuota *quota, const GPtrArray *failures)
{
    FM_LOCK(&quota->lock);
    GPtrArray *passed = g_ptr_array_new();
    FM_EACH(FmFailure, failure, failures) {
        int kind = 0;
        while (!g_str_has_prefix(failure->name, quotas[kind].prefix))
            kind++;
        quota->timeouts += kind == TIMEOUTS;
        int count = GPOINTER_TO_INT(g_hash_table_lookup(quota->by_name, failure->name));
        if (count >= quotas[kind].per_name || quota->passed[kind] >= quotas[kind].in_all ||
            !g_hash_table_add(quota->inputs, fm_file_content_name(failure->input)))
            continue;
        g_hash_table_insert(quota->by_name, g_strdup(failure->name), GINT_TO_POINTER(count + 1));
        quota->passed[kind]++;
        g_ptr_array_add(passed, failure);
    }
    return passed;
}

FmAllowance fm_quota_allowance(FmQuota *quota)
{
    FM_LOCK(&quota->lock);
    FmAllowance allowance = fm_allowance_usual();
    if (quota->timeouts >= PATIENT_TIMEOUTS)
        allowance.timeout_ms = TIGHT_TIMEOUT_MS;
    if (quota->passed[MEMORY] > 0)
        allowance.allocation_mb = TIGHT_ALLOCATION_MB;
    return allowance;
}

void fm_quota_add_fault(GPtrArray *failures, const FmReplay *replay, GBytes *input)
{
    if (replay->end != FM_REPLAY_FAULT)
        return;
    g_autoptr(GRegex) frame = g_regex_new("#[0-9]+ 0x[0-9a-f]+", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match(frame, replay->log ? replay->log : "", 0, &match);
    GString *name = g_string_new("fault");
    for (int i = 0; i < FRAMES_IN_NAME && g_match_info_matches(match); i++) {
        g_autofree char *text = g_match_info_fetch(match, 0);
        g_string_append(name, text);
        g_match_info_next(match, NULL);
    }
    FmFailure failure = {g_string_free(name, false), g_bytes_ref(input)};
    g_ptr_array_add(failures, g_memdup2(&failure, sizeof failure));
}
