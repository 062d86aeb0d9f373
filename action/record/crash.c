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
                 FM_FIELD(FmCrash, statement, STRING), FM_FIELD(FmCrash, function_digest, STRING),
                 FM_FIELD(FmCrash, cause, STRING), FM_FIELD(FmCrash, buffer, STRING),
                 FM_FIELD(FmCrash, bounds, STRINGS), FM_FIELD(FmCrash, block, STRING));

const FmFrame *fm_crash_site(const FmCrash *crash)
{
    return (guint)crash->site < crash->stack->len ? crash->stack->pdata[crash->site] : NULL;
}

char *fm_crash_route(const FmCrash *crash)
{
    g_autoptr(GPtrArray) names = fm_strings_new();
    FM_EACH(const FmFrame, frame, crash->stack) {
        if (frame->owner == FM_OWNER_PROJECT && frame->function)
            fm_strings_add_once(names, frame->function);
    }
    fm_strings_sort(names);
    fm_strings_add(names, crash->id, NULL);
    g_autofree char *text = fm_strings_join(names, "\n");
    return g_compute_checksum_for_string(G_CHECKSUM_SHA1, text, -1);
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
