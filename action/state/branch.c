#include "state/branch.h"

#include "repo/repo.h"

/* The last commit whose corpus the store has had. What it lacks of that, it dropped on purpose. */
#define MERGED "refs/fuzzmend/merged"
/* Every fetch brings the whole history, so that starts anew after this many commits. */
#define HISTORY_LIMIT 20
#define ATTEMPTS 50

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_index, git_index_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_odb, git_odb_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_signature, git_signature_free)

typedef struct {
    FmStateBundle *bundle;
    git_repository *mirror;
    git_odb *objects;
    git_tree *merged; /* may be NULL */
    GError **error;
    bool failed;
} Reading;

typedef struct {
    git_repository *mirror;
    git_index *index;
} Writing;

static git_tree *tree_of(git_repository *mirror, const git_oid *id)
{
    g_autoptr(git_commit) commit = NULL;
    git_tree *tree = NULL;
    if (git_commit_lookup(&commit, mirror, id) == 0)
        git_commit_tree(&tree, commit);
    return tree;
}

static bool holds(const git_tree *tree, const char *name)
{
    g_autoptr(git_tree_entry) entry = NULL;
    return tree && git_tree_entry_bypath(&entry, tree, name) == 0;
}

static bool read_file(const Reading *reading, const char *name, const git_oid *id)
{
    size_t size;
    git_object_t type;
    g_autoptr(git_blob) blob = NULL;
    if (git_odb_read_header(&size, &type, reading->objects, id) != 0)
        return fm_repo_fail(reading->error, "cannot read a file");
    if (!fm_state_bundle_admit(reading->bundle, name, size, reading->error))
        return false;
    if (git_blob_lookup(&blob, reading->mirror, id) != 0)
        return fm_repo_fail(reading->error, "cannot read a file");
    g_autoptr(GBytes) content = g_bytes_new_static(git_blob_rawcontent(blob), size);
    return fm_state_bundle_receive(reading->bundle, name, content, reading->error);
}

static int visit(const char *folder, const git_tree_entry *entry, void *data)
{
    Reading *reading = data;
    g_autofree char *name = g_strconcat(folder, git_tree_entry_name(entry), NULL);
    if (git_tree_entry_type(entry) != GIT_OBJECT_BLOB ||
        (g_str_has_prefix(name, "corpus/") && holds(reading->merged, name)))
        return 0;
    reading->failed = !read_file(reading, name, git_tree_entry_id(entry));
    return reading->failed ? -1 : 0;
}

static bool mark_merged(git_repository *mirror, const git_oid *commit, GError **error)
{
    g_autoptr(git_reference) reference = NULL;
    return git_reference_create(&reference, mirror, MERGED, commit, true, NULL) == 0 ||
           fm_repo_fail(error, "cannot note the commit");
}

static bool merge_commit(FmStateBundle *bundle, git_repository *mirror, const git_oid *tip,
                         GError **error)
{
    if (git_oid_is_zero(tip))
        return true;
    g_autoptr(git_tree) tree = tree_of(mirror, tip);
    if (!holds(tree, FM_STORE_DATABASE))
        return fm_fail(error, FM_ERROR_USAGE,
                       "its branch holds something other than a state. Name another branch");
    git_oid earlier;
    g_autoptr(git_tree) merged =
        git_reference_name_to_id(&earlier, mirror, MERGED) == 0 ? tree_of(mirror, &earlier) : NULL;
    g_autoptr(git_odb) objects = NULL;
    if (git_repository_odb(&objects, mirror) != 0)
        return fm_repo_fail(error, "cannot read its files");
    Reading reading = {bundle, mirror, objects, merged, error};
    if (git_tree_walk(tree, GIT_TREEWALK_PRE, visit, &reading) != 0)
        return !reading.failed && fm_repo_fail(error, "cannot list its files");
    return mark_merged(mirror, tip, error);
}

bool fm_branch_pull(FmStateBundle *bundle, FmRemote *remote, GError **error)
{
    git_oid tip;
    bool pulled = fm_remote_fetch(remote, &tip, error) &&
                  merge_commit(bundle, fm_remote_mirror(remote), &tip, error);
    g_prefix_error(error, "cannot pull the state from the storage repository: ");
    return pulled;
}

static bool add_file(const char *name, GBytes *content, void *data, GError **error)
{
    const Writing *writing = data;
    git_index_entry entry = {.mode = GIT_FILEMODE_BLOB, .path = name};
    gsize size;
    const void *bytes = g_bytes_get_data(content, &size);
    return (git_blob_create_from_buffer(&entry.id, writing->mirror, size ? bytes : "", size) == 0 &&
            git_index_add(writing->index, &entry) == 0) ||
           fm_repo_fail(error, "cannot add a file");
}

static bool commit_state(FmStateBundle *bundle, git_repository *mirror, const git_oid *tip,
                         git_oid *commit, GError **error)
{
    g_autoptr(git_index) index = NULL;
    if (git_index_new(&index) != 0)
        return fm_repo_fail(error, "cannot start a commit");
    if (!fm_state_bundle_send(bundle, add_file, &(Writing){mirror, index}, error))
        return false;

    g_autoptr(git_commit) parent = NULL;
    g_autoptr(git_commit) far_ancestor = NULL;
    bool continues = !git_oid_is_zero(tip) && git_commit_lookup(&parent, mirror, tip) == 0 &&
                     git_commit_nth_gen_ancestor(&far_ancestor, parent, HISTORY_LIMIT - 1) != 0;
    git_oid tree_id;
    g_autoptr(git_tree) tree = NULL;
    g_autoptr(git_signature) author = NULL;
    return (git_index_write_tree_to(&tree_id, index, mirror) == 0 &&
            git_tree_lookup(&tree, mirror, &tree_id) == 0 &&
            git_signature_now(&author, "fuzzmend", "fuzzmend@fuzzmend.invalid") == 0 &&
            git_commit_create_v(commit, mirror, NULL, author, author, NULL, "Save the state\n",
                                tree, continues ? 1 : 0, parent) == 0) ||
           fm_repo_fail(error, "cannot commit");
}

static bool push_until_first(FmStateBundle *bundle, FmRemote *remote, GError **error)
{
    git_repository *mirror = fm_remote_mirror(remote);
    g_autoptr(GError) refusal = NULL;
    git_oid tip, refused_at, commit;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        if (!fm_remote_fetch(remote, &tip, error))
            return false;
        bundle->is_public &= fm_remote_is_public(remote);
        /* Only another run's push is a reason to try again. */
        if (refusal && git_oid_equal(&tip, &refused_at))
            break;
        if (!merge_commit(bundle, mirror, &tip, error) ||
            !commit_state(bundle, mirror, &tip, &commit, error))
            return false;
        g_clear_error(&refusal);
        if (fm_remote_push(remote, &commit, &refusal))
            return mark_merged(mirror, &commit, error);
        refused_at = tip;
        if (refusal->code == FM_ERROR_TIMEOUT)
            break;
        fm_deadline_sleep(FM_NEVER, g_random_double_range(0.1, 0.5 + attempt / 10.0));
    }
    g_propagate_error(error, g_steal_pointer(&refusal));
    return false;
}

bool fm_branch_push(FmStateBundle *bundle, FmRemote *remote, GError **error)
{
    bool pushed = push_until_first(bundle, remote, error);
    g_prefix_error(error, "cannot push the state to the storage repository: ");
    return pushed;
}
