#include "pipeline/identity.h"

#include "base/environment.h"

#define NOTE_NAME "pipeline/project-name"
#define NOTE_REPOSITORY "pipeline/project-repository"
#define NOTE_TRAITS "pipeline/project-traits"

/* Unrelated projects share a few names, and no commit renames nearly all. */
#define LEAST_SHARED 0.15
#define MOST_TRAITS 20000

/* The names of its files and functions, a line each, without those that every project has. */
static char *describe(const FmProject *project)
{
    g_autoptr(GPtrArray) traits = fm_strings_new();
    FM_EACH(const FmUnit, unit, project->units) {
        if (unit->path && unit->role != FM_ROLE_HARNESS)
            g_ptr_array_add(traits, g_path_get_basename(unit->path));
    }
    fm_strings_add_all(traits, project->exported);
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < MIN(traits->len, MOST_TRAITS); i++) {
        if (!g_str_has_prefix(traits->pdata[i], "main") &&
            !g_str_has_prefix(traits->pdata[i], "LLVMFuzzer"))
            g_string_append_printf(text, "%x\n", g_str_hash(traits->pdata[i]));
    }
    return g_strchomp(g_string_free(text, FALSE));
}

static bool are_related(const char *first, const char *second)
{
    if (!first || !second || !*first || !*second)
        return true;
    g_auto(GStrv) these = fm_text_lines(first);
    g_auto(GStrv) those = fm_text_lines(second);
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    for (char **trait = these; *trait; trait++)
        g_hash_table_add(known, *trait);
    guint shared = 0;
    for (char **trait = those; *trait; trait++)
        shared += g_hash_table_remove(known, *trait);
    return shared >= LEAST_SHARED * MIN(g_strv_length(these), g_strv_length(those));
}

static bool shares_history(FmStore *store, FmRepo *repo)
{
    g_autoptr(GPtrArray) runs = repo ? fm_store_runs(store, NULL) : NULL;
    const FmRun *last = runs && runs->len ? runs->pdata[runs->len - 1] : NULL;
    g_autofree char *commit =
        last && last->commit ? fm_repo_resolve(repo, last->commit, NULL) : NULL;
    return commit != NULL;
}

static bool refuse(FmStore *store, GError **error)
{
    g_autofree char *name = fm_store_note(store, NOTE_NAME);
    return fm_fail(error, FM_ERROR_USAGE,
                   "the state in %s belongs to another project (%s). Pass another --state, or "
                   "remove that folder.",
                   fm_store_folder(store), name ? name : "unnamed");
}

bool fm_identity_claim(FmStore *store, const FmProject *project, const char *name, FmRepo *repo,
                       GError **error)
{
    const char *repository = fm_environment("GITHUB_REPOSITORY");
    g_autofree char *traits = describe(project);
    g_autofree char *old_traits = fm_store_note(store, NOTE_TRAITS);
    g_autofree char *old_repository = fm_store_note(store, NOTE_REPOSITORY);
    if (!are_related(old_traits, traits) &&
        !(repository && g_strcmp0(repository, old_repository) == 0) && !shares_history(store, repo))
        return refuse(store, error);
    fm_store_set_note(store, NOTE_TRAITS, traits);
    fm_store_set_note(store, NOTE_NAME, name);
    if (repository)
        fm_store_set_note(store, NOTE_REPOSITORY, repository);
    return true;
}

bool fm_identity_match(FmStore *store, FmStore *other, GError **error)
{
    g_autofree char *ours = fm_store_note(store, NOTE_TRAITS);
    g_autofree char *theirs = fm_store_note(other, NOTE_TRAITS);
    g_autofree char *our_repository = fm_store_note(store, NOTE_REPOSITORY);
    g_autofree char *their_repository = fm_store_note(other, NOTE_REPOSITORY);
    return are_related(ours, theirs) ||
           (our_repository && g_strcmp0(our_repository, their_repository) == 0) ||
           refuse(other, error);
}
