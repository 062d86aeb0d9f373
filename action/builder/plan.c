#include "builder/plan.h"

FM_DEFINE_RECORD(FmProgram, fm_program, FM_FIELD(FmProgram, file, STRING),
                 FM_FIELD_OF(FmProgram, units, RECORDS, &fm_unit_type));

FM_DEFINE_RECORD(FmPlan, fm_plan, FM_FIELD(FmPlan, stamp, STRING),
                 FM_FIELD_OF(FmPlan, entries, RECORDS, &fm_entry_type),
                 FM_FIELD(FmPlan, folder, STRING),
                 FM_FIELD_OF(FmPlan, project, RECORD, &fm_project_type),
                 FM_FIELD_OF(FmPlan, library, RECORDS, &fm_unit_type),
                 FM_FIELD(FmPlan, eager, STRINGS), FM_FIELD(FmPlan, link_flags, STRINGS),
                 FM_FIELD_OF(FmPlan, programs, RECORDS, &fm_program_type),
                 FM_FIELD(FmPlan, warnings, STRINGS));

const FmUnit *fm_plan_find_unit(const FmPlan *plan, const char *path)
{
    FM_EACH(const FmUnit, unit, plan->project->units)
        if (path && g_strcmp0(unit->path, path) == 0)
            return unit;
    return NULL;
}
