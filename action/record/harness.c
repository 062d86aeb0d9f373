#include "record/harness.h"

const char *const fm_origin_names[] = {"project", "program", "generated", "model", NULL};

FM_DEFINE_RECORD(FmHarness, fm_harness, FM_FIELD(FmHarness, name, STRING),
                 FM_FIELD_OF(FmHarness, origin, ENUM, fm_origin_names),
                 FM_FIELD_OF(FmHarness, language, ENUM, fm_language_names),
                 FM_FIELD(FmHarness, path, STRING), FM_FIELD(FmHarness, source, STRING),
                 FM_FIELD(FmHarness, entry_points, STRINGS), FM_FIELD(FmHarness, plan, STRING),
                 FM_FIELD(FmHarness, isolated, BOOL), FM_FIELD(FmHarness, seeds, STRINGS),
                 FM_FIELD(FmHarness, dictionaries, STRINGS), FM_FIELD(FmHarness, max_length, INT),
                 FM_FIELD(FmHarness, malloc_may_fail, BOOL),
                 FM_FIELD(FmHarness, tracks_uninitialised, BOOL),
                 FM_FIELD(FmHarness, retired, STRING));

FM_DEFINE_RECORD(FmEntryPoint, fm_entry_point, FM_FIELD(FmEntryPoint, function, STRING),
                 FM_FIELD(FmEntryPoint, path, STRING), FM_FIELD(FmEntryPoint, line, INT),
                 FM_FIELD(FmEntryPoint, signature, STRING), FM_FIELD(FmEntryPoint, harness, STRING),
                 FM_FIELD(FmEntryPoint, note, STRING));

FM_DEFINE_RECORD(FmFunction, fm_function, FM_FIELD(FmFunction, name, STRING),
                 FM_FIELD(FmFunction, path, STRING), FM_FIELD(FmFunction, line, INT),
                 FM_FIELD(FmFunction, end_line, INT), FM_FIELD(FmFunction, is_public, BOOL),
                 FM_FIELD(FmFunction, calls, STRINGS));

bool fm_harness_is_written(const FmHarness *harness)
{
    return harness->origin == FM_ORIGIN_GENERATED || harness->origin == FM_ORIGIN_MODEL;
}
