/* Whether the blocks that a crash needs go together, as far as callers and types can tell. */
#include "harness/misuse/suspect.h"
#include "learn/blocks.h"

enum {
    SHALLOW = 2
};

/* Whether other functions ask what kind of thing such an object is, and this one takes it for
 * granted. */
static bool presumes_kind(const FmCatalog *catalog, const FmCallable *callable)
{
    int position = fm_catalog_position(callable, FM_ARG_OBJECT);
    if (position < 0 || fm_catalog_parameter(callable, position)->uses & FM_USE_INSPECTED)
        return callable->function->kind == FM_CALL_METHOD;
    FM_EACH(const FmCallable, other,
            fm_catalog_users(catalog, fm_catalog_parameter(callable, position)->type.name)) {
        int at = fm_catalog_position(other, FM_ARG_OBJECT);
        if (at >= 0 && !other->is_destructor &&
            fm_catalog_parameter(other, at)->uses & (FM_USE_INSPECTED | FM_USE_ASSERTED))
            return true;
    }
    return false;
}

FmMisuse fm_suspect_order(const FmSuspect *suspect)
{
    g_autoptr(GPtrArray) calls = g_ptr_array_new();
    g_autoptr(GPtrArray) blocks = g_ptr_array_new();
    const FmOp *last = NULL;
    int changes = 0;
    FM_EACH(const FmOp, op, suspect->earlier) {
        bool is_block = op->kind == FM_OP_IF && op->signature;
        const FmCallable *before =
            is_block && last ? fm_catalog_find(suspect->catalog, last->signature) : NULL;
        changes += before && !fm_catalog_only_reads(before);
        if (is_block ||
            (op->phase == FM_PHASE_FEED && g_strcmp0(op->signature, suspect->prog->entry) == 0 &&
             !g_ptr_array_find_with_equal_func(calls, op->signature, g_str_equal, NULL)))
            g_ptr_array_add(calls, op->signature);
        if (is_block) {
            g_ptr_array_add(blocks, op->signature);
            last = op;
        }
    }
    const FmCallable *callable = last ? fm_catalog_find(suspect->catalog, last->signature) : NULL;
    if (!callable || fm_suspect_overruns_with_text(suspect))
        return (FmMisuse){0};
    const FmOp *at = suspect->at.op;
    bool is_in_block = at && at->phase == FM_PHASE_BLOCK && !suspect->at.is_destructor;
    bool is_deep = suspect->at.depth > SHALLOW;
    bool corrupts =
        fm_suspect_is(suspect, "*-buffer-overflow *-buffer-underflow index-out-of-bounds "
                               "negative-size* stack-overflow heap-use-after-free double-free");
    bool stands_alone = blocks->len == 1 && callable->input >= 0 && !fm_catalog_subject(callable);
    if (fm_blocks_find_order(suspect->catalog, calls).usage &&
        (is_deep || (corrupts && !presumes_kind(suspect->catalog, callable))))
        return (FmMisuse){0};
    if (stands_alone && is_in_block && (corrupts || is_deep))
        return (FmMisuse){0};
    bool spoils_input = suspect->crash->access == FM_ACCESS_WRITE && suspect->allocated.depth > 1 &&
                        suspect->allocated.op && suspect->allocated.op->phase != FM_PHASE_BLOCK &&
                        suspect->allocated.op->phase >= FM_PHASE_FEED;
    /* One call more than callers make, on what the input gave, or one setting before the input. */
    bool is_setting = blocks->len == 1 && last->is_early && !is_in_block && at &&
                      at->phase != FM_PHASE_BLOCK && !suspect->at.is_destructor &&
                      callable->sightings->len > 0;
    if (corrupts && changes == 0 && blocks->len <= 2 &&
        (is_setting ||
         (is_in_block && (!presumes_kind(suspect->catalog, callable) ||
                          ((is_deep || spoils_input) && callable->sightings->len > 0)))))
        return (FmMisuse){0};
    return fm_suspect_doubt(
        blocks->len > 1 ? "It needs calls in an order that no caller of the project shows."
                        : "It needs a call that no caller of the project makes on such an object.",
        corrupts && is_deep ? FM_MEND_NONE : FM_MEND_DROP_CALL, is_in_block ? at : last);
}
