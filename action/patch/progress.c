#include "patch/progress.h"

#define NOTE_PREFIX "private/patch/"

FM_DEFINE_RECORD(FmPatcherProgress, fm_patcher_progress, FM_FIELD(FmPatcherProgress, basis, STRING),
                 FM_FIELD(FmPatcherProgress, rejected, STRINGS),
                 FM_FIELD(FmPatcherProgress, exhausted, BOOL),
                 FM_FIELD(FmPatcherProgress, compared, STRINGS));

FmPatcherProgress *fm_patcher_progress_load(FmStore *store, const char *id, const char *basis)
{
    g_autofree char *key = g_strconcat(NOTE_PREFIX, id, NULL);
    g_autofree char *note = fm_store_note(store, key);
    g_autoptr(FmPatcherProgress) saved =
        note ? fm_record_parse(&fm_patcher_progress_type, note, NULL) : NULL;
    if (saved && g_strcmp0(saved->basis, basis) == 0)
        return g_steal_pointer(&saved);
    FmPatcherProgress *progress = fm_patcher_progress_new();
    progress->basis = g_strdup(basis);
    return progress;
}

void fm_patcher_progress_save(FmStore *store, const char *id, const FmPatcherProgress *progress)
{
    g_autofree char *key = g_strconcat(NOTE_PREFIX, id, NULL);
    g_autofree char *note = fm_record_print(&fm_patcher_progress_type, progress);
    fm_store_set_note(store, key, note);
}

void fm_patcher_progress_reject(FmPatcherProgress *progress, const char *diff)
{
    g_ptr_array_add(progress->rejected, g_compute_checksum_for_string(G_CHECKSUM_SHA1, diff, -1));
}

bool fm_patcher_progress_has_rejected(const FmPatcherProgress *progress, const char *diff)
{
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA1, diff, -1);
    return fm_strings_contain(progress->rejected, digest);
}
