#include "build/project/plan.h"

#include <string.h>

#include "base/file.h"

FM_DEFINE_RECORD(FmProgram, fm_program, FM_FIELD(FmProgram, file, STRING),
                 FM_FIELD_OF(FmProgram, shared, RECORDS, &fm_unit_type),
                 FM_FIELD(FmProgram, link_flags, STRINGS),
                 FM_FIELD_OF(FmProgram, units, RECORDS, &fm_unit_type));

FM_DEFINE_RECORD(FmPlan, fm_plan, FM_FIELD(FmPlan, stamp, STRING),
                 FM_FIELD_OF(FmPlan, entries, RECORDS, &fm_entry_type),
                 FM_FIELD(FmPlan, folder, STRING), FM_FIELD(FmPlan, command, STRING),
                 FM_FIELD(FmPlan, is_partial, BOOL),
                 FM_FIELD_OF(FmPlan, plugins, RECORDS, &fm_program_type),
                 FM_FIELD_OF(FmPlan, project, RECORD, &fm_project_type),
                 FM_FIELD_OF(FmPlan, library, RECORDS, &fm_unit_type),
                 FM_FIELD(FmPlan, eager, STRINGS), FM_FIELD(FmPlan, link_flags, STRINGS),
                 FM_FIELD_OF(FmPlan, programs, RECORDS, &fm_program_type),
                 FM_FIELD(FmPlan, harness_headers, STRINGS), FM_FIELD(FmPlan, packages, STRINGS),
                 FM_FIELD(FmPlan, lacks_packages, BOOL), FM_FIELD(FmPlan, warnings, STRINGS));

const FmUnit *fm_plan_find_unit(const FmPlan *plan, const char *path)
{
    FM_EACH(const FmUnit, unit, plan->project->units)
        if (path && g_strcmp0(unit->path, path) == 0)
            return unit;
    return NULL;
}

const FmEntry *fm_plan_find_original(const FmPlan *plan, const FmLayout *layout, const char *file)
{
    g_autoptr(GBytes) content = fm_layout_read(layout, file);
    if (!content)
        return NULL;
    g_autofree char *digest = fm_file_content_name(content);
    const FmEntry *same = fm_copy_find(plan->entries, fm_path_below(layout->source.name, file));
    if (same && g_strcmp0(same->digest, digest) == 0)
        return same;
    FM_EACH(const FmEntry, entry, plan->entries)
        if (g_strcmp0(entry->digest, digest) == 0 &&
            g_str_has_suffix(entry->path, strrchr(file, '/') + 1))
            return entry;
    return NULL;
}
