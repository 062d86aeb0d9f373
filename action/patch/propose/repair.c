#include "patch/propose/repair.h"

#include "patch/propose/exits.h"

enum {
    DOUBT_OF_OTHER_EXIT = 4,
};

void fm_candidate_free(FmCandidate *candidate)
{
    fm_change_free(candidate->change);
    g_free(candidate->summary);
    g_free(candidate);
}

const FmSite *fm_repair_site(FmRepair *repair, const GPtrArray *stack, guint depth)
{
    FM_EACH(FmFrame, frame, stack) {
        if (frame->owner != FM_OWNER_PROJECT || !frame->path || depth-- > 0)
            continue;
        if (!g_hash_table_contains(repair->sites, frame))
            g_hash_table_insert(repair->sites, frame,
                                fm_site_read(repair->build, frame, stack, repair->deadline));
        return g_hash_table_lookup(repair->sites, frame);
    }
    return NULL;
}

void fm_repair_offer(FmRepair *repair, const FmEdit *edit, int doubt, const char *format, ...)
{
    const FmSite *site = fm_edit_site(edit);
    g_autofree char *result = fm_edit_result(edit);
    g_autoptr(FmChange) change = fm_change_new();
    if (!fm_change_add(change, site->path, site->text, result, NULL) || change->files->len == 0)
        return;
    FM_EACH(const FmCandidate, earlier, repair->candidates) {
        if (g_string_equal(earlier->change->diff, change->diff))
            return;
    }
    va_list arguments;
    va_start(arguments, format);
    FmCandidate *candidate = g_new(FmCandidate, 1);
    *candidate = (FmCandidate){g_steal_pointer(&change), g_strdup_vprintf(format, arguments),
                               repair->rank + doubt};
    va_end(arguments);
    g_ptr_array_add(repair->candidates, candidate);
}

void fm_repair_offer_guard(FmRepair *repair, const FmSite *site, const FmNode *node,
                           const char *condition, int doubt, const char *purpose)
{
    const FmNode *statement = fm_site_statement_of(node);
    if (!statement)
        return;
    g_autoptr(GPtrArray) exits = fm_exits_before(site, statement);
    FM_EACH(const char, leave, exits) {
        g_autoptr(FmEdit) edit = fm_edit_new(site);
        fm_edit_guard(edit, statement, condition, leave);
        fm_repair_offer(repair, edit, doubt, "Makes %s refuse %s.", site->function->name, purpose);
        doubt += DOUBT_OF_OTHER_EXIT;
    }
}
