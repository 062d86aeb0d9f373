#include "pipeline/changes.h"

#include "base/log.h"
#include "config/file.h"
#include "coverage/coverage.h"
#include "record/paths.h"

static void add_line(GPtrArray *files, const char *path, guint32 line)
{
    FmLines *last = files->len ? files->pdata[files->len - 1] : NULL;
    if (!last || !g_str_equal(last->path, path)) {
        last = fm_lines_new();
        last->path = g_strdup(path);
        g_ptr_array_add(files, last);
    }
    if (last->lines->len == 0 || g_array_index(last->lines, guint32, last->lines->len - 1) < line)
        g_array_append_val(last->lines, line);
}

static void add_source_line(const char *path, int line, void *files)
{
    static const char *const endings[] = {".c",  ".h",   ".cc",  ".cpp", ".cxx", ".c++",
                                          ".hh", ".hpp", ".hxx", ".inc", ".inl", NULL};
    if (fm_record_parse_enum(endings, strrchr(path, '.')) >= 0)
        add_line(files, path, line);
}

GPtrArray *fm_changes_list(FmRepo *repo, const char *base)
{
    GPtrArray *files = fm_lines_list_new();
    g_autoptr(GError) error = NULL;
    if (base && !fm_repo_each_changed_line(repo, base, add_source_line, files, &error))
        fm_log_warn("the changed lines get no priority: %s", error->message);
    return files;
}

void fm_changes_find_unreached(FmReport *report)
{
    g_ptr_array_set_size(report->unreached, 0);
    FM_EACH(const FmLines, file, report->changed) {
        for (guint i = 0; i < file->lines->len; i++) {
            guint32 line = g_array_index(file->lines, guint32, i);
            if (fm_coverage_line_hits(&report->coverage, file->path, (int)line) == 0)
                add_line(report->unreached, file->path, line);
        }
    }
}

static void add_path(const char *path, int line G_GNUC_UNUSED, void *paths)
{
    GPtrArray *list = paths;
    if (list->len == 0 || !g_str_equal(list->pdata[list->len - 1], path))
        fm_strings_add(list, path, NULL);
}

GPtrArray *fm_changes_find_uncompiled(FmRepo *repo, const char *base, const FmProject *project)
{
    g_autoptr(GPtrArray) paths = fm_strings_new();
    GPtrArray *uncompiled = fm_strings_new();
    bool may_edit_build = false;
    if (base)
        fm_repo_each_changed_line(repo, base, add_path, paths, NULL);
    FM_EACH(const char, path, paths) {
        if (fm_path_is_source(path) && !fm_project_compiles(project, path) &&
            fm_path_role_is_linked(fm_path_role(path)))
            fm_strings_add(uncompiled, path, NULL);
        may_edit_build |=
            g_str_equal(path, FM_CONFIG_FILE) ||
            !(fm_path_is_source(path) || fm_path_is_header(path) || fm_path_is_inert(path));
    }
    if (!may_edit_build)
        g_ptr_array_set_size(uncompiled, 0);
    return uncompiled;
}
