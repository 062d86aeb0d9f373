#include "record/crash.h"

const char *const fm_owner_names[] = {"system", "project", "harness", NULL};

const char *const fm_access_names[] = {"unknown", "read", "write", NULL};

FM_DEFINE_RECORD(FmFrame, fm_frame, FM_FIELD(FmFrame, function, STRING),
                 FM_FIELD(FmFrame, path, STRING), FM_FIELD(FmFrame, line, INT),
                 FM_FIELD(FmFrame, column, INT), FM_FIELD(FmFrame, function_line, INT),
                 FM_FIELD_OF(FmFrame, owner, ENUM, fm_owner_names));

FM_DEFINE_RECORD(FmCrash, fm_crash, FM_FIELD(FmCrash, id, STRING), FM_FIELD(FmCrash, type, STRING),
                 FM_FIELD(FmCrash, message, STRING), FM_FIELD(FmCrash, sampled, BOOL),
                 FM_FIELD(FmCrash, recovered, BOOL),
                 FM_FIELD_OF(FmCrash, access, ENUM, fm_access_names),
                 FM_FIELD(FmCrash, access_size, INT64), FM_FIELD(FmCrash, region_size, INT64),
                 FM_FIELD(FmCrash, region_offset, INT64), FM_FIELD(FmCrash, variable, STRING),
                 FM_FIELD_OF(FmCrash, stack, RECORDS, &fm_frame_type),
                 FM_FIELD_OF(FmCrash, allocation, RECORDS, &fm_frame_type),
                 FM_FIELD_OF(FmCrash, release, RECORDS, &fm_frame_type),
                 FM_FIELD(FmCrash, report, STRING), FM_FIELD(FmCrash, site, INT),
                 FM_FIELD(FmCrash, statement, STRING));

const FmFrame *fm_crash_site(const FmCrash *crash)
{
    return (guint)crash->site < crash->stack->len ? crash->stack->pdata[crash->site] : NULL;
}

int fm_stack_next_own(const GPtrArray *stack, int start)
{
    for (int i = start; i < (int)stack->len; i++) {
        if (((const FmFrame *)stack->pdata[i])->owner != FM_OWNER_SYSTEM)
            return i;
    }
    return -1;
}

const FmFrame *fm_stack_first(const GPtrArray *stack, FmOwner owner)
{
    FM_EACH(const FmFrame, frame, stack) {
        if (frame->owner == owner)
            return frame;
    }
    return NULL;
}
