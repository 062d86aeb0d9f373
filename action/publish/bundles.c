#include "publish/bundles.h"

#include "base/environment.h"
#include "base/file.h"
#include "base/limits.h"
#include "base/log.h"
#include "crypto/age.h"
#include "crypto/encrypt.h"
#include "report/bundle.h"
#include "report/outpath.h"
#include "state/store/store.h"

typedef struct {
    const FmPublication *publication;
    const FmOptions *options;
    GPtrArray *keys;     /* for age; looked up when first needed, as are the next two */
    char *public_key;    /* of the state-key */
    GHashTable *earlier; /* the last artifact's files */
    bool has_earlier;
} Writer;

GPtrArray *fm_bundles_list(FmGitHub *github, const char *category, GError **error)
{
    g_autofree char *name = category ? g_strconcat("fuzzmend-", category, "-bundles", NULL)
                                     : g_strdup("fuzzmend-bundles");
    return fm_artifact_find_all(github, name, error);
}

bool fm_bundles_are_from_change(const FmArtifact *artifact, const FmWorkflow *workflow)
{
    return !artifact->branch || g_strcmp0(artifact->branch, workflow->default_branch) != 0;
}

GHashTable *fm_bundles_newest(FmGitHub *github, const FmWorkflow *workflow, const char *category)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) artifacts = github ? fm_bundles_list(github, category, &error) : NULL;
    GHashTable *files = NULL;
    for (guint i = 0; artifacts && !files && !error && i < artifacts->len; i++) {
        if (!fm_bundles_are_from_change(artifacts->pdata[i], workflow))
            files = fm_artifact_files(github, artifacts->pdata[i], &error);
    }
    if (error)
        fm_log_warn("the bundles of earlier runs cannot be read: %s. The workflow's permissions "
                    "need the line `actions: read`",
                    error->message);
    return files;
}

/* Adds the keys of a user, or a key itself. */
static void add_recipient(Writer *writer, const char *who, bool is_named)
{
    g_autoptr(GError) error = NULL;
    const char *login = who + (*who == '@');
    bool is_key =
        strchr(who, ' ') || g_regex_match_simple("^age1[0-9a-z]{58}$", who, G_REGEX_RAW, 0);
    FmGitHub *github = writer->publication->github;
    g_autoptr(GPtrArray) keys = is_key   ? fm_strings_new()
                                : github ? fm_github_ssh_keys(github, login, &error)
                                         : NULL;
    if (is_key)
        fm_strings_add(keys, who, NULL);
    bool has_key = false;
    for (guint i = 0; keys && i < keys->len; i++) {
        if (fm_age_accepts(keys->pdata[i])) {
            fm_strings_add_once(writer->keys, keys->pdata[i]);
            has_key = true;
        }
    }
    if (error)
        fm_log_warn("the SSH keys of %s cannot be read: %s", login, error->message);
    else if (!has_key && is_named)
        fm_log_warn("the recipient %.40s has no Ed25519 or RSA key that age can encrypt to", login);
}

static void find_recipients(Writer *writer)
{
    const FmWorkflow *workflow = writer->publication->workflow;
    const FmOptions *options = writer->options;
    writer->keys = fm_strings_new();
    FM_EACH(const char, line, options->recipients) {
        g_auto(GStrv) names = g_strsplit_set(
            line,
            g_regex_match_simple("^(ssh|ecdsa|sk)-\\S+ AAAA", line, G_REGEX_RAW, 0) ? "" : ", ",
            -1);
        for (char **name = names; *name; name++) {
            if (**name)
                add_recipient(writer, *name, true);
        }
    }
    if (options->recipients->len == 0 && workflow->owner)
        add_recipient(writer, workflow->owner, false);
    if (options->recipients->len == 0 && workflow->actor &&
        g_strcmp0(workflow->actor, workflow->owner) != 0)
        add_recipient(writer, workflow->actor, false);

    g_autofree char *secret = fm_environment_pasted_secret("FUZZMEND_STATE_KEY");
    g_autoptr(FmStore) store = secret ? NULL : fm_store_open(options->state, FM_STORE_READ, NULL);
    writer->public_key = secret  ? fm_encrypt_public_key(secret)
                         : store ? fm_store_note(store, FM_NOTE_PUBLIC_KEY)
                                 : NULL;
}

static bool put(const Writer *writer, const char *id, const char *ending, GBytes *content,
                GError **error)
{
    g_autofree char *name = g_strconcat(id, ending, NULL);
    return content && fm_file_write_beneath(writer->options->bundles, name,
                                            g_bytes_get_data(content, NULL) ?: "",
                                            (gssize)g_bytes_get_size(content), error);
}

/* For a finding whose input is not here. A merge's folder holds what its shards left. */
static bool carry_over(Writer *writer, const FmFinding *finding, bool *is_kept, GError **error)
{
    static const char *const endings[] = {FM_BUNDLES_ENCRYPTED, FM_BUNDLES_AGE, FM_BUNDLES_PLAIN};
    const FmPublication *publication = writer->publication;
    if (!writer->has_earlier)
        writer->earlier =
            fm_bundles_newest(publication->github, publication->workflow, publication->category);
    writer->has_earlier = true;
    *is_kept = false;
    for (gsize i = 0; i < G_N_ELEMENTS(endings) - finding->withheld; i++) {
        g_autofree char *name = g_strconcat(finding->id, endings[i], NULL);
        g_autofree char *path = g_build_filename(writer->options->bundles, name, NULL);
        GBytes *content = writer->earlier ? g_hash_table_lookup(writer->earlier, name) : NULL;
        if (content && !g_file_test(path, G_FILE_TEST_EXISTS) &&
            !put(writer, finding->id, endings[i], content, error))
            return false;
        *is_kept |= g_file_test(path, G_FILE_TEST_EXISTS);
    }
    return true;
}

static bool write_one(Writer *writer, const FmFinding *finding, bool *is_kept, GError **error)
{
    FmFinding original = *finding;
    original.id = finding->private_id ?: finding->id;
    g_autofree char *path = fm_outpath_of_part(&original, FM_PART_BUNDLE);
    if (!path)
        return carry_over(writer, finding, is_kept, error);
    g_autoptr(GBytes) bundle =
        fm_file_read_beneath(writer->options->out, path, FM_LIMIT_REPORT, NULL)
            ?: fm_bundle_make(&original, NULL, NULL, error);
    if (!bundle || !finding->withheld)
        return put(writer, finding->id, FM_BUNDLES_PLAIN, bundle, error);
    if (!writer->keys)
        find_recipients(writer);
    *is_kept = writer->public_key || writer->keys->len > 0;
    g_autoptr(GBytes) encrypted =
        writer->public_key ? fm_encrypt_to(bundle, writer->public_key, error) : NULL;
    if (writer->public_key && !put(writer, finding->id, FM_BUNDLES_ENCRYPTED, encrypted, error))
        return false;
    g_autoptr(GBytes) aged =
        writer->keys->len > 0 ? fm_age_encrypt(bundle, writer->keys, error) : NULL;
    return writer->keys->len == 0 || put(writer, finding->id, FM_BUNDLES_AGE, aged, error);
}

static bool is_wanted(const FmReport *report, const FmFinding *finding)
{
    if (!fm_finding_is_open(finding) || !fm_outpath_is_name(finding->id) ||
        finding->verdict == FM_VERDICT_HARNESS_BUG || finding->duplicate_of)
        return false;
    if (report->run.default_branch)
        return true;
    return finding->status != FM_STATUS_KNOWN &&
           (finding->withheld || finding->introduced != FM_INTRODUCED_YES);
}

bool fm_bundles_write(const FmPublication *publication, const FmOptions *options, GError **error)
{
    Writer writer = {publication, options};
    g_autoptr(GBytes) nothing = g_bytes_new_static("", 0);
    bool ok = fm_folder_make(options->bundles, error);
    FM_EACH(const FmFinding, finding, publication->report->findings) {
        bool is_kept = true;
        ok = ok && (!is_wanted(publication->report, finding) ||
                    write_one(&writer, finding, &is_kept, error));
        if (!ok || is_kept || !finding->withheld)
            continue;
        ok = put(&writer, finding->id, FM_BUNDLES_NONE, nothing, error);
        fm_log_warn("The reproducer of a withheld finding is not kept, since there is neither a "
                    "state-key nor a recipient with an SSH key. "
                    "To get it, run `fuzzmend run` in a checkout, where nothing is withheld. Or "
                    "let `fuzzmend init` set the state-key, "
                    "or name `recipients`, and run this workflow again.");
    }
    g_clear_pointer(&writer.keys, g_ptr_array_unref);
    g_clear_pointer(&writer.earlier, g_hash_table_unref);
    g_free(writer.public_key);
    return ok;
}
