#include "record/crash.h"

const char *const fm_owner_names[] = {"system", "project", "harness", NULL};

const char *const fm_access_names[] = {"unknown", "read", "write", NULL};

FM_DEFINE_RECORD(FmFrame, fm_frame, FM_FIELD(FmFrame, function, STRING),
                 FM_FIELD(FmFrame, path, STRING), FM_FIELD(FmFrame, line, INT),
                 FM_FIELD(FmFrame, column, INT), FM_FIELD_OF(FmFrame, owner, ENUM, fm_owner_names));

FM_DEFINE_RECORD(FmCrash, fm_crash, FM_FIELD(FmCrash, id, STRING), FM_FIELD(FmCrash, type, STRING),
                 FM_FIELD(FmCrash, message, STRING),
                 FM_FIELD_OF(FmCrash, access, ENUM, fm_access_names),
                 FM_FIELD(FmCrash, access_size, INT64), FM_FIELD(FmCrash, region_size, INT64),
                 FM_FIELD(FmCrash, region_offset, INT64), FM_FIELD(FmCrash, variable, STRING),
                 FM_FIELD_OF(FmCrash, stack, RECORDS, &fm_frame_type),
                 FM_FIELD_OF(FmCrash, allocation, RECORDS, &fm_frame_type),
                 FM_FIELD_OF(FmCrash, release, RECORDS, &fm_frame_type),
                 FM_FIELD(FmCrash, report, STRING));
