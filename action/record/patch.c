#include "record/patch.h"

const char *const fm_author_names[] = {"rule", "model", "person", NULL};

const char *const fm_check_result_names[] = {"not_run", "passed", "failed", NULL};

FM_DEFINE_RECORD(FmCheck, fm_check, FM_FIELD(FmCheck, name, STRING),
                 FM_FIELD_OF(FmCheck, result, ENUM, fm_check_result_names),
                 FM_FIELD(FmCheck, evidence, STRING), FM_FIELD(FmCheck, pending, BOOL));

FM_DEFINE_RECORD(FmPatch, fm_patch, FM_FIELD(FmPatch, diff, STRING),
                 FM_FIELD_OF(FmPatch, author, ENUM, fm_author_names),
                 FM_FIELD(FmPatch, summary, STRING),
                 FM_FIELD_OF(FmPatch, checks, RECORDS, &fm_check_type),
                 FM_FIELD(FmPatch, differences, INT), FM_FIELD(FmPatch, basis, STRING));

const FmCheck *fm_patch_failure(const FmPatch *patch)
{
    FM_EACH(const FmCheck, check, patch->checks) {
        if (check->result == FM_CHECK_FAILED)
            return check;
    }
    return NULL;
}

bool fm_patch_is_pending(const FmPatch *patch)
{
    FM_EACH(const FmCheck, check, patch->checks) {
        if (check->pending)
            return true;
    }
    return false;
}

char *fm_patch_table(const FmPatch *patch)
{
    GString *table = g_string_new("CHECK       RESULT   EVIDENCE");
    FM_EACH(const FmCheck, check, patch->checks)
        g_string_append_printf(table, "\n%-10s  %-7s  %s", check->name,
                               fm_check_result_names[check->result],
                               check->pending ? "It did not fit the time box." : check->evidence);
    return g_string_free(table, FALSE);
}
