#include "publish/fetch.h"

#include <sys/stat.h>

#include "base/file.h"
#include "base/log.h"
#include "crypto/encrypt.h"
#include "github/account.h"
#include "publish/bundles.h"
#include "report/bundle.h"
#include "report/outpath.h"

#define MOST_SEARCHED 20

static bool is_about(const char *name, const char *finding)
{
    return !finding || g_str_has_prefix(name, finding);
}

static bool has_finding(GHashTable *files, const char *finding)
{
    g_autoptr(GList) names = g_hash_table_get_keys(files);
    for (const GList *name = names; name; name = name->next) {
        if (is_about(name->data, finding))
            return true;
    }
    return false;
}

/* Sets `*finding` where `wanted` is no run. */
static GHashTable *find_files(FmGitHub *github, const char *category, const char *wanted,
                              const char **finding, GError **error)
{
    g_autoptr(cJSON) repository = fm_github_call(github, "GET", "", NULL, error);
    g_autoptr(GPtrArray) artifacts = repository ? fm_bundles_list(github, category, error) : NULL;
    if (!artifacts)
        return NULL;
    FmWorkflow workflow = {.default_branch = (char *)fm_json_string(repository, "default_branch")};
    FM_EACH(const FmArtifact, artifact, artifacts) {
        g_autofree char *run = g_strdup_printf("%" G_GINT64_FORMAT, artifact->run);
        if (wanted ? g_str_equal(run, wanted) : !fm_bundles_are_from_change(artifact, &workflow))
            return fm_artifact_files(github, artifact, error);
    }
    *finding = wanted;
    for (guint i = 0; wanted && i < MIN(artifacts->len, MOST_SEARCHED); i++) {
        g_autoptr(GHashTable) files = fm_artifact_files(github, artifacts->pdata[i], NULL);
        if (files && has_finding(files, wanted))
            return g_steal_pointer(&files);
    }
    fm_fail(error, FM_ERROR_USAGE,
            "no run has left a bundle%s%s. A run leaves those of its open findings, for 90 days; a "
            "job with a category needs --category.",
            wanted ? " for " : "", wanted ?: "");
    return NULL;
}

/* Scripts stay in the bundle: whoever made the run chose them. */
static bool unpack(const char *out, const char *id, GBytes *bundle, GError **error)
{
    static const char *const names[] = {"report.md", "input", "fix.patch", FM_BUNDLE_NAME};
    g_autoptr(FmFinding) finding = fm_bundle_parse(bundle, error);
    g_autoptr(GHashTable) members = finding ? fm_bundle_members(bundle, error) : NULL;
    g_autofree char *folder = g_build_filename(out, "findings", id, NULL);
    if (!members || !fm_folder_make(folder, error))
        return false;
    chmod(folder, 0700);
    g_hash_table_insert(members, g_strdup(FM_BUNDLE_NAME), g_bytes_ref(bundle));
    for (gsize i = 0; i < G_N_ELEMENTS(names); i++) {
        GBytes *content = g_hash_table_lookup(members, names[i]);
        if (content &&
            !fm_file_write_beneath(folder, names[i], g_bytes_get_data(content, NULL) ?: "",
                                   (gssize)g_bytes_get_size(content), error))
            return false;
    }
    g_autofree char *file = g_build_filename(folder, FM_BUNDLE_NAME, NULL);
    g_autofree char *quoted = g_shell_quote(file);
    fm_log_print(
        "%s: %s at %s:%d. Its report%s in %s. To see it crash:\n  fuzzmend reproduce --bundle %s",
        id, finding->crash.type ?: "a crash", finding->location.path ?: "?", finding->location.line,
        g_hash_table_contains(members, "fix.patch") ? " and patch are" : " is", folder, quoted);
    return true;
}

static bool open_one(const FmOptions *options, GHashTable *files, const char *id, GError **error)
{
    static const char *const endings[] = {FM_BUNDLES_PLAIN, FM_BUNDLES_ENCRYPTED, FM_BUNDLES_AGE};
    g_autoptr(GString) causes = g_string_new(NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(endings); i++) {
        g_autofree char *name = g_strconcat(id, endings[i], NULL);
        g_autoptr(GError) cause = NULL;
        GBytes *content = g_hash_table_lookup(files, name);
        g_autoptr(GBytes) bundle =
            content ? fm_bundle_decrypt(content, options->identity, &cause) : NULL;
        if (bundle)
            return unpack(options->out, id, bundle, error);
        if (cause)
            g_string_append_printf(causes, "%s%s", causes->len ? "; and " : "", cause->message);
    }
    return fm_fail(error, FM_ERROR_FAILED, "%s",
                   causes->len ? causes->str
                               : "its run had neither a state-key nor a recipient. Set one and run "
                                 "the workflow again");
}

bool fm_fetch(const FmOptions *options, const char *wanted, GError **error)
{
    g_autoptr(FmGitHub) github = fm_account_connect(options->source, options->repository, error);
    g_autofree char *lower = wanted ? g_ascii_strdown(wanted, -1) : NULL;
    const char *finding = NULL;
    g_autoptr(GHashTable) files =
        github ? find_files(github, options->category, lower, &finding, error) : NULL;
    if (!files)
        return false;
    g_autoptr(GPtrArray) ids = fm_strings_new();
    g_autoptr(GList) names = g_hash_table_get_keys(files);
    for (const GList *name = names; name; name = name->next) {
        g_autofree char *id = g_strndup(name->data, strcspn(name->data, "."));
        if (is_about(id, finding) && fm_outpath_is_name(id))
            fm_strings_add_once(ids, id);
    }
    fm_strings_sort(ids);
    guint opened = 0;
    FM_EACH(const char, id, ids) {
        g_autoptr(GError) cause = NULL;
        if (open_one(options, files, id, &cause))
            opened++;
        else
            fm_log_warn("%s cannot be opened: %s.", id, cause->message);
    }
    return (opened > 0 && opened == ids->len) ||
           fm_fail(error, FM_ERROR_FAILED, "%u of %u bundles were opened.", opened, ids->len);
}
