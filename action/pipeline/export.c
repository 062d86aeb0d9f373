#include "pipeline/export.h"

#include <string.h>
#include <sys/stat.h>

#include "base/asset.h"
#include "base/file.h"
#include "base/limits.h"
#include "prog/print.h"
#include "sandbox/replay.h"

enum {
    MOST_SEEDS = 200,
    MOST_REPLAYED = 2000,
    LARGEST_SEED = 32 * 1024
};

/* Blocks stay behind: elsewhere nothing would tell a crash that misuses the API from a bug. */
static GPtrArray *choose(FmStore *store, GError **error)
{
    g_autoptr(GPtrArray) stored = fm_store_harnesses(store, error);
    if (!stored)
        return NULL;
    GPtrArray *chosen = fm_harness_list_new();
    FM_EACH(const FmHarness, harness, stored) {
        g_autoptr(FmProg) prog = fm_prog_of(harness);
        if (prog)
            g_ptr_array_set_size(prog->blocks, 0);
        if (!harness->retired)
            g_ptr_array_add(chosen, prog ? fm_print_harness(prog, NULL) : fm_harness_copy(harness));
    }
    return chosen;
}

/* Only what runs cleanly today, since the folder is to be published. */
static bool write_seeds(const FmWorkspace *workspace, const FmHarness *harness, const char *folder,
                        GError **error)
{
    g_autofree char *corpus = fm_store_corpus_folder(workspace->store, harness->name);
    g_autofree char *key =
        g_strconcat(FM_NOTE_TRIGGERS, harness->name, FM_NOTE_UNINITIALISED, NULL);
    g_autofree char *triggers = fm_store_note(workspace->store, key);
    g_autoptr(GPtrArray) names = fm_folder_list(corpus, false);
    g_autoptr(GPtrArray) inputs = fm_inputs_new();
    FM_EACH(const char, name, names) {
        GBytes *input = inputs->len < MOST_REPLAYED && !(triggers && strstr(triggers, name))
                            ? fm_file_read_beneath(corpus, name, LARGEST_SEED, NULL)
                            : NULL;
        if (input)
            g_ptr_array_add(inputs, input);
    }
    g_autoptr(FmTarget) target =
        fm_build_target(workspace->build, harness, FM_VARIANT_REPLAY, FM_NEVER, error);
    const FmReplayOptions options = {.together = true, .timeout = 1};
    g_autoptr(GPtrArray) replays =
        target ? fm_replay_inputs(target, inputs, &options, FM_NEVER, error) : NULL;
    g_autofree char *seeds = g_build_filename(folder, "seeds", harness->name, NULL);
    fm_folder_remove(seeds);
    for (guint i = 0, count = 0; replays && i < replays->len && count < MOST_SEEDS; i++) {
        if (((const FmReplay *)replays->pdata[i])->end != FM_REPLAY_CLEAN)
            continue;
        g_autofree char *path = fm_file_store(seeds, inputs->pdata[i], error);
        if (!path)
            return false;
        count++;
    }
    return replays != NULL;
}

guint fm_export_write(const FmWorkspace *workspace, const char *folder, GError **error)
{
    g_autoptr(GPtrArray) harnesses = choose(workspace->store, error);
    if (harnesses && harnesses->len == 0)
        return fm_fail(error, FM_ERROR_USAGE,
                       "the state holds no harness that fuzzmend wrote. Run `fuzzmend run` first.");
    g_autofree char *script =
        harnesses ? fm_build_script(workspace->build, harnesses, error) : NULL;
    if (!script || !fm_folder_make(folder, error))
        return 0;
    bool has_cxx = false;
    FM_EACH(const FmHarness, harness, harnesses) {
        bool is_cxx = harness->language == FM_LANGUAGE_CXX;
        has_cxx |= is_cxx;
        g_autofree char *name = g_strconcat(harness->name, is_cxx ? ".cc" : ".c", NULL);
        if (!fm_file_write_beneath(folder, name, harness->source, -1, error) ||
            !write_seeds(workspace, harness, folder, error))
            return 0;
    }
    g_autofree char *path = g_build_filename(folder, "build.sh", NULL);
    bool ok = fm_file_write_beneath(folder, "Dockerfile", fm_asset("pipeline/export.Dockerfile"),
                                    -1, error) &&
              fm_file_write_beneath(folder, "project.yaml",
                                    has_cxx ? "language: c++\n" : "language: c\n", -1, error) &&
              fm_file_write_beneath(folder, "build.sh", script, -1, error) &&
              (chmod(path, 0755) == 0 || fm_fail_errno(error, "cannot make %s executable", path));
    return ok ? harnesses->len : 0;
}
