#include "record/project.h"

const char *const fm_language_names[] = {"c", "c++", NULL};

const char *const fm_role_names[] = {"library", "vendored", "program", "test",
                                     "example", "harness",  NULL};

FM_DEFINE_RECORD(FmUnit, fm_unit, FM_FIELD(FmUnit, path, STRING), FM_FIELD(FmUnit, file, STRING),
                 FM_FIELD(FmUnit, directory, STRING), FM_FIELD(FmUnit, flags, STRINGS),
                 FM_FIELD_OF(FmUnit, language, ENUM, fm_language_names),
                 FM_FIELD_OF(FmUnit, role, ENUM, fm_role_names));

FM_DEFINE_RECORD(FmProject, fm_project, FM_FIELD(FmProject, system, STRING),
                 FM_FIELD(FmProject, root, STRING), FM_FIELD(FmProject, sandbox_root, STRING),
                 FM_FIELD_OF(FmProject, units, RECORDS, &fm_unit_type),
                 FM_FIELD(FmProject, headers, STRINGS), FM_FIELD(FmProject, flags, STRINGS),
                 FM_FIELD(FmProject, cxx_standard, STRING), FM_FIELD(FmProject, exported, STRINGS),
                 FM_FIELD(FmProject, has_library, BOOL), FM_FIELD(FmProject, is_tool, BOOL),
                 FM_FIELD(FmProject, installed_programs, STRINGS),
                 FM_FIELD(FmProject, ignored, STRINGS), FM_FIELD(FmProject, digest, STRING),
                 FM_FIELD(FmProject, checkout, STRING));

bool fm_project_compiles(const FmProject *project, const char *path)
{
    FM_EACH(const FmUnit, unit, project->units) {
        if (unit->role <= FM_ROLE_PROGRAM && g_strcmp0(unit->path, path) == 0)
            return true;
    }
    return false;
}
