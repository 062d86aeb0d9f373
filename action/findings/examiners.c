#include "findings/examiners.h"

#include "base/lock.h"

typedef struct {
    FmHarness *harness;
    FmTarget *target;
    FmExaminer *examiner;
} Entry;

struct FmExaminers {
    FmBuild *build;
    GMutex lock;
    GPtrArray *entries;
};

static void entry_free(void *data)
{
    Entry *entry = data;
    fm_examiner_free(entry->examiner);
    fm_target_free(entry->target);
    fm_harness_free(entry->harness);
    g_free(entry);
}

FmExaminers *fm_examiners_new(FmBuild *build)
{
    FmExaminers *examiners = g_new0(FmExaminers, 1);
    examiners->build = build;
    examiners->entries = g_ptr_array_new_with_free_func(entry_free);
    g_mutex_init(&examiners->lock);
    return examiners;
}

void fm_examiners_free(FmExaminers *examiners)
{
    g_ptr_array_unref(examiners->entries);
    g_mutex_clear(&examiners->lock);
    g_free(examiners);
}

bool fm_examiners_same_harness(const FmHarness *harness, const FmHarness *other)
{
    return harness->tracks_uninitialised == other->tracks_uninitialised &&
           g_strcmp0(harness->name, other->name) == 0 &&
           g_strcmp0(harness->path, other->path) == 0 &&
           g_strcmp0(harness->source, other->source) == 0;
}

static FmExaminer *find(FmExaminers *examiners, const FmHarness *harness)
{
    FM_LOCK(&examiners->lock);
    FM_EACH(const Entry, entry, examiners->entries) {
        if (fm_examiners_same_harness(entry->harness, harness))
            return entry->examiner;
    }
    return NULL;
}

FmExaminer *fm_examiners_get(FmExaminers *examiners, const FmHarness *harness, FmDeadline deadline,
                             GError **error)
{
    FmExaminer *known = find(examiners, harness);
    if (known)
        return known;
    FmTarget *target =
        fm_build_target(examiners->build, harness, FM_VARIANT_REPLAY, deadline, error);
    if (!target)
        return NULL;
    Entry entry = {fm_harness_copy(harness), target, fm_examiner_new(target)};
    {
        FM_LOCK(&examiners->lock);
        g_ptr_array_add(examiners->entries, g_memdup2(&entry, sizeof entry));
    }
    return find(examiners, harness); /* another thread's, if that came first */
}

FmHarness *fm_examiners_harness_for(const FmFinding *finding, FmBuild *build, FmStore *store)
{
    const FmHarness *own = &finding->harness;
    if (finding->verdict != FM_VERDICT_HARNESS_BUG || own->origin == FM_ORIGIN_PROGRAM ||
        own->tracks_uninitialised || finding->evidence.calls == FM_CALLS_UNTESTED)
        return fm_harness_copy(own);
    g_autoptr(GPtrArray) harnesses = own->origin == FM_ORIGIN_PROJECT
                                         ? fm_build_find_harnesses(build, FM_NEVER)
                                     : store ? fm_store_harnesses(store, NULL)
                                             : NULL;
    for (guint i = 0; harnesses && i < harnesses->len; i++) {
        const FmHarness *today = harnesses->pdata[i];
        if (g_strcmp0(today->name, own->name) == 0)
            return today->retired ? NULL : fm_harness_copy(today);
    }
    return fm_harness_copy(own);
}
