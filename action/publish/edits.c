#include "publish/edits.h"
#include "repo/hunks.h"

#include <string.h>

FM_DEFINE_RECORD(FmLineEdit, fm_line_edit, FM_FIELD(FmLineEdit, offset, INT),
                 FM_FIELD(FmLineEdit, removed, INT), FM_FIELD(FmLineEdit, added, STRINGS));

FM_DEFINE_RECORD(FmEdits, fm_edits, FM_FIELD(FmEdits, path, STRING),
                 FM_FIELD(FmEdits, old_start, INT), FM_FIELD(FmEdits, new_start, INT),
                 FM_FIELD(FmEdits, before, STRINGS), FM_FIELD(FmEdits, after, STRINGS),
                 FM_FIELD_OF(FmEdits, edits, RECORDS, &fm_line_edit_type));

static FmEdits *edits_of(const FmHunk *hunk)
{
    FmEdits *edits = fm_edits_new();
    edits->path = hunk->prefixed ? g_strdup(hunk->path + strlen("b/")) : NULL;
    edits->old_start = hunk->line;
    edits->new_start = hunk->new_line;
    FmLineEdit *edit = NULL;
    FM_EACH(const char, line, hunk->lines) {
        if (*line == ' ') {
            edit = NULL;
        } else if (!edit) {
            edit = fm_line_edit_new();
            edit->offset = (int)edits->before->len;
            g_ptr_array_add(edits->edits, edit);
        }
        if (*line != '+')
            fm_strings_add(edits->before, line + 1, NULL);
        if (*line != '-')
            fm_strings_add(edits->after, line + 1, NULL);
        if (*line == '+')
            fm_strings_add(edit->added, line + 1, NULL);
        if (*line == '-')
            edit->removed++;
    }
    return edits;
}

GPtrArray *fm_edits_read(const char *diff)
{
    g_autoptr(GPtrArray) hunks = fm_hunks_parse(diff, NULL);
    GPtrArray *all = hunks ? fm_edits_list_new() : NULL;
    for (guint i = 0; hunks && i < hunks->len; i++)
        g_ptr_array_add(all, edits_of(hunks->pdata[i]));
    return all;
}
