/* bench-starters FOLDER SOURCE [OPTION...]: writes the seeds and dictionary that a run starts from.
 */
#include <stdlib.h>

#include "base/file.h"
#include "pipeline/session.h"

static bool write_starters(const FmSession *session, const char *folder, GError **error)
{
    g_autofree char *seeds = g_build_filename(folder, "seeds", NULL);
    FM_EACH(GBytes, seed, session->seeds) {
        g_autofree char *path = fm_file_store(seeds, seed, error);
        if (!path)
            return false;
    }
    return fm_file_write_beneath(folder, "dictionary", session->dictionary_text,
                                 strlen(session->dictionary_text), error);
}

static bool export_starters(const char *folder, char *const *words, GError **error)
{
    g_autoptr(FmOptions) options = fm_options_parse(FM_FOR_RUN, words, error);
    if (!options)
        return false;
    fm_text_set(&options->source, words[0]);
    g_autoptr(FmWorkspace) workspace = fm_workspace_open(options, error);
    if (!workspace || !fm_workspace_open_store(workspace, options, FM_STORE_WRITE, error) ||
        !fm_workspace_build(workspace, options, error))
        return false;
    g_autoptr(FmSession) session =
        fm_session_open(workspace, options, fm_deadline_in(options->time), error);
    return session && write_starters(session, folder, error);
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    if (argc > 2 && export_starters(argv[1], argv + 2, &error))
        return EXIT_SUCCESS;
    g_printerr("bench-starters: %s\n", error ? error->message : "give FOLDER SOURCE [OPTION...]");
    return EXIT_FAILURE;
}
