#include "findings/slow.h"

enum {
    MOST_KEPT = 32
};

static char *name_of(const FmHarness *harness)
{
    return g_strconcat(harness->name, "/slow", NULL);
}

GPtrArray *fm_slow_inputs(FmStore *store, const FmHarness *harness, GError **error)
{
    g_autofree char *name = name_of(harness);
    return fm_store_pending(store, name, G_MAXINT, error);
}

int fm_slow_count(FmStore *store, const FmHarness *harness)
{
    g_autofree char *name = name_of(harness);
    return fm_store_count_pending(store, name);
}

bool fm_slow_remove(FmStore *store, const FmHarness *harness, const GPtrArray *inputs,
                    GError **error)
{
    g_autofree char *name = name_of(harness);
    return fm_store_remove_pending(store, name, inputs, error);
}

bool fm_slow_put_off(FmStore *store, const FmHarness *harness, const GPtrArray *inputs,
                     GError **error)
{
    g_autofree char *name = name_of(harness);
    g_autoptr(GPtrArray) kept = inputs->len == 0 ? g_ptr_array_new()
                                : fm_store_add_pending(store, name, inputs, error)
                                    ? fm_slow_inputs(store, harness, error)
                                    : NULL;
    if (!kept || kept->len <= MOST_KEPT)
        return kept != NULL;
    /* The oldest go, since run after run has had its chance with them. */
    g_ptr_array_set_size(kept, (int)kept->len - MOST_KEPT);
    return fm_slow_remove(store, harness, kept, error);
}

bool fm_slow_resume(FmStore *store, const FmHarness *harness, GError **error)
{
    g_autoptr(GPtrArray) slow = fm_slow_inputs(store, harness, error);
    return slow && (slow->len == 0 || (fm_store_add_pending(store, harness->name, slow, error) &&
                                       fm_slow_remove(store, harness, slow, error)));
}
