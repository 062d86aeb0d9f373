#include "repo/repo.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/address.h"
#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"
#include "base/tool.h"
#include "repo/git.h"

#define MOST_COMMITS 5000
#define SERVER_MILLISECONDS 60000

struct FmRepo {
    git_repository *repository;
    char *folder;
    char *prefix;      /* of `folder` in the repository: empty, or ending in a slash */
    bool has_reftable; /* libgit2 reads its objects and its index, and git its references */
};

git_proxy_t fm_git_proxy_for(const char *url)
{
    return url && fm_address_is_loopback(url) ? GIT_PROXY_NONE : GIT_PROXY_AUTO;
}

void fm_git_start(void)
{
    static gsize started;
    if (!g_once_init_enter(&started))
        return;
    git_libgit2_init();
    /* We run no hook and no filter, so a checkout of another user's, as in CI, is safe to read. */
    git_libgit2_opts(GIT_OPT_SET_OWNER_VALIDATION, 0);
    git_libgit2_opts(GIT_OPT_SET_EXTENSIONS, (const char *[]){"refstorage"}, (size_t)1);
#if LIBGIT2_VER_MAJOR > 1 || LIBGIT2_VER_MINOR >= 7
    git_libgit2_opts(GIT_OPT_SET_SERVER_CONNECT_TIMEOUT, SERVER_MILLISECONDS);
    git_libgit2_opts(GIT_OPT_SET_SERVER_TIMEOUT, SERVER_MILLISECONDS);
#endif
    g_once_init_leave(&started, 1);
}

bool fm_repo_fail(GError **error, const char *what)
{
    const git_error *last = git_error_last();
    return fm_fail(error, FM_ERROR_FAILED, "%s: %s", what, last ? last->message : "out of time");
}

FmRepo *fm_repo_open(const char *folder, GError **error)
{
    fm_git_start();
    g_autoptr(FmRepo) repo = g_new0(FmRepo, 1);
    repo->folder = realpath(folder, NULL);
    if (!repo->folder || git_repository_open_ext(&repo->repository, folder, 0, NULL) != 0 ||
        git_repository_is_bare(repo->repository)) {
        fm_fail(error, FM_ERROR_USAGE, "%s is not in a git checkout", folder);
        return NULL;
    }
    const char *below = fm_path_below(git_repository_workdir(repo->repository), repo->folder);
    g_autofree char *tables =
        g_build_filename(git_repository_commondir(repo->repository), "reftable", NULL);
    repo->has_reftable = g_file_test(tables, G_FILE_TEST_IS_DIR);
    repo->prefix = below ? g_strconcat(below, "/", NULL) : g_strdup("");
    return g_steal_pointer(&repo);
}

void fm_repo_free(FmRepo *repo)
{
    if (!repo)
        return;
    git_repository_free(repo->repository);
    g_free(repo->folder);
    g_free(repo->prefix);
    g_free(repo);
}

static char *ask_git(const FmRepo *repo, const char *revision)
{
    return fm_tool_run((const char *[]){"git", "-c", "safe.directory=*", "-C", repo->folder,
                                        "rev-parse", "--verify", "--end-of-options", revision,
                                        NULL},
                       NULL);
}

static git_object *find_object(FmRepo *repo, const char *revision)
{
    g_autofree char *id = repo->has_reftable ? ask_git(repo, revision) : g_strdup(revision);
    git_object *object = NULL;
    return id && git_revparse_single(&object, repo->repository, id) == 0 ? object : NULL;
}

static git_commit *find_commit(FmRepo *repo, const char *revision, GError **error)
{
    /* A checkout in CI has no local branch but its own. */
    g_autofree char *remote = g_strconcat("origin/", revision, NULL);
    g_autoptr(git_object) object = find_object(repo, revision) ?: find_object(repo, remote);
    git_object *commit = NULL;
    if (!object || git_object_peel(&commit, object, GIT_OBJECT_COMMIT) != 0)
        fm_fail(error, FM_ERROR_USAGE,
                "the repository has no commit \"%s\". Check the name, or fetch it first.",
                revision);
    return (git_commit *)commit;
}

char *fm_repo_resolve(FmRepo *repo, const char *revision, GError **error)
{
    g_autoptr(git_commit) commit = find_commit(repo, revision, error);
    return commit ? g_strdup(git_oid_tostr_s(git_commit_id(commit))) : NULL;
}

char *fm_repo_branch(FmRepo *repo)
{
    if (repo->has_reftable)
        return fm_tool_run(
            (const char *[]){"git", "-C", repo->folder, "symbolic-ref", "--short", "HEAD", NULL},
            NULL);
    g_autoptr(git_reference) head = NULL;
    bool found = git_repository_head(&head, repo->repository) == 0 && git_reference_is_branch(head);
    return found ? g_strdup(git_reference_shorthand(head)) : NULL;
}

char *fm_repo_merge_base(FmRepo *repo, const char *revision, GError **error)
{
    g_autoptr(git_commit) commit = find_commit(repo, revision, error);
    g_autoptr(git_commit) head = find_commit(repo, "HEAD", NULL);
    if (!commit)
        return NULL;
    git_oid base;
    bool found = head && git_merge_base(&base, repo->repository, git_commit_id(commit),
                                        git_commit_id(head)) == 0;
    return g_strdup(git_oid_tostr_s(found ? &base : git_commit_id(commit)));
}

GPtrArray *fm_repo_commits_since(FmRepo *repo, const char *base)
{
    GPtrArray *commits = fm_strings_new();
    g_autoptr(git_commit) start = find_commit(repo, base, NULL);
    g_autoptr(git_commit) commit = start ? find_commit(repo, "HEAD", NULL) : NULL;
    while (commit && commits->len < MOST_COMMITS) {
        const git_oid *id = git_commit_id(commit);
        /* A branch that has merged its base in reaches an ancestor of it, not the base itself. */
        if (git_oid_equal(id, git_commit_id(start)) ||
            git_graph_descendant_of(repo->repository, git_commit_id(start), id) == 1)
            return commits;
        g_ptr_array_insert(commits, 0, g_strdup(git_oid_tostr_s(id)));
        /* A pull request's merge commit stands on the base, and its work on the other parent. */
        bool joins_base = git_commit_parentcount(commit) == 2 &&
                          git_oid_equal(git_commit_parent_id(commit, 0), git_commit_id(start));
        git_commit *parent = NULL;
        if (!joins_base || git_commit_parent(&parent, commit, 1) != 0)
            git_commit_parent(&parent, commit, 0);
        git_commit_free(commit);
        commit = parent;
    }
    g_ptr_array_set_size(commits, 0);
    return commits;
}

static git_tree *find_tree(FmRepo *repo, const char *revision, GError **error)
{
    g_autoptr(git_commit) commit = find_commit(repo, revision, error);
    git_tree *tree = NULL;
    if (commit && git_commit_tree(&tree, commit) != 0)
        fm_repo_fail(error, "cannot read a commit's files");
    return tree;
}

typedef struct {
    git_repository *repository;
    const char *prefix; /* of the entries that are wanted */
    const char *place;  /* where they go below `folder`: empty, or ending in a slash */
    const char *folder;
    time_t time; /* one for all files, so that no generated file looks out of date */
    GError **error;
    bool failed;
} Export;

static bool export_file(const Export *export, const char *path, const void *data, gsize size,
                        bool executable)
{
    g_autofree char *whole = g_build_filename(export->folder, path, NULL);
    struct timespec times[] = {{export->time}, {export->time}};
    return fm_file_write_beneath(export->folder, path, data, (gssize)size, export->error) &&
           ((chmod(whole, executable ? 0755 : 0644) == 0 &&
             utimensat(AT_FDCWD, whole, times, 0) == 0) ||
            fm_fail_errno(export->error, "cannot write %s", whole));
}

static bool export_tree(Export *export, git_tree *tree);

static bool export_submodule(const Export *export, const char *path, const git_oid *commit_id)
{
    const char *inner = path + strlen(export->place);
    const char *checkout = git_repository_workdir(export->repository);
    g_autofree char *folder =
        g_build_filename(checkout ? checkout : "/nonexistent", export->prefix, inner, NULL);
    /* One that the change removed may still have its objects where git keeps those. */
    g_autofree char *kept = g_build_filename(git_repository_path(export->repository), "modules",
                                             export->prefix, inner, NULL);
    g_autoptr(git_repository) module = NULL;
    if (!fm_path_is_confined(inner) ||
        (git_repository_open_ext(&module, folder, GIT_REPOSITORY_OPEN_NO_SEARCH, NULL) != 0 &&
         git_repository_open_bare(&module, kept) != 0))
        return true;
    g_autoptr(git_commit) commit = NULL;
    g_autoptr(git_tree) tree = NULL;
    if (git_commit_lookup(&commit, module, commit_id) != 0 || git_commit_tree(&tree, commit) != 0)
        return fm_fail(export->error, FM_ERROR_FAILED,
                       "its submodule %s lacks the commit %s. Run \"git fetch origin %s\" there.",
                       path, git_oid_tostr_s(commit_id), git_oid_tostr_s(commit_id));
    g_autofree char *place = g_strconcat(path, "/", NULL);
    return export_tree(&(Export){module, "", place, export->folder, export->time, export->error},
                       tree);
}

static bool export_entry(const Export *export, const char *path, const git_tree_entry *entry)
{
    git_filemode_t mode = git_tree_entry_filemode(entry);
    if (mode == GIT_FILEMODE_COMMIT)
        return export_submodule(export, path, git_tree_entry_id(entry));
    g_autoptr(git_blob) blob = NULL;
    if (git_blob_lookup(&blob, export->repository, git_tree_entry_id(entry)) != 0)
        return fm_repo_fail(export->error, path);
    /* A link is written as a file first, which proves that the way to it holds no other link. */
    if (!export_file(export, path, git_blob_rawcontent(blob), git_blob_rawsize(blob),
                     mode == GIT_FILEMODE_BLOB_EXECUTABLE))
        return false;
    if (mode != GIT_FILEMODE_LINK)
        return true;
    g_autofree char *whole = g_build_filename(export->folder, path, NULL);
    g_autofree char *target = g_strndup(git_blob_rawcontent(blob), git_blob_rawsize(blob));
    return (unlink(whole) == 0 && symlink(target, whole) == 0) ||
           fm_fail_errno(export->error, "cannot write %s", whole);
}

static int visit_entry(const char *parent, const git_tree_entry *entry, void *data)
{
    Export *export = data;
    g_autofree char *path = g_strconcat(parent, git_tree_entry_name(entry), NULL);
    if (git_tree_entry_type(entry) == GIT_OBJECT_TREE || !g_str_has_prefix(path, export->prefix))
        return 0;
    g_autofree char *place = g_strconcat(export->place, path + strlen(export->prefix), NULL);
    export->failed = !export_entry(export, place, entry);
    return export->failed ? -1 : 0;
}

static bool export_tree(Export *export, git_tree *tree)
{
    return git_tree_walk(tree, GIT_TREEWALK_PRE, visit_entry, export) == 0 ||
           (!export->failed && fm_repo_fail(export->error, "cannot read a commit's files"));
}

bool fm_repo_export(FmRepo *repo, const char *commit, const char *folder, GError **error)
{
    g_autoptr(git_commit) found = find_commit(repo, commit, error);
    g_autoptr(git_tree) tree = found ? find_tree(repo, commit, error) : NULL;
    fm_folder_remove(folder);
    if (!tree || !fm_folder_make(folder, error))
        return false;
    return export_tree(&(Export){repo->repository, repo->prefix, "", folder,
                                 MIN(git_commit_time(found), time(NULL)), error},
                       tree);
}

GBytes *fm_repo_read(FmRepo *repo, const char *commit, const char *path, gsize limit,
                     GError **error)
{
    g_autoptr(git_tree) tree = find_tree(repo, commit, error);
    g_autofree char *whole = g_strconcat(repo->prefix, path, NULL);
    g_autoptr(git_tree_entry) entry = NULL;
    g_autoptr(git_blob) blob = NULL;
    if (!tree || git_tree_entry_bypath(&entry, tree, whole) != 0 ||
        git_blob_lookup(&blob, repo->repository, git_tree_entry_id(entry)) != 0)
        return NULL;
    if (git_blob_rawsize(blob) > limit) {
        fm_fail(error, FM_ERROR_USAGE, "%s of commit %.12s is larger than the limit of %zu bytes",
                path, commit, limit);
        return NULL;
    }
    return g_string_free_to_bytes(
        g_string_new_len(git_blob_rawcontent(blob), (gssize)git_blob_rawsize(blob)));
}

typedef struct {
    const char *prefix;
    void (*visit)(const char *path, int line, void *data);
    void *data;
} LineVisitor;

static int visit_hunk(const git_diff_delta *delta, const git_diff_hunk *hunk, void *data)
{
    const LineVisitor *visitor = data;
    if (delta->status == GIT_DELTA_DELETED ||
        !g_str_has_prefix(delta->new_file.path, visitor->prefix))
        return 0;
    /* With no context, a hunk that only removes starts at the line before the gap. */
    int last = hunk->new_start + (hunk->new_lines ? hunk->new_lines - 1 : 1);
    for (int line = MAX(hunk->new_start, 1); line <= last; line++)
        visitor->visit(delta->new_file.path + strlen(visitor->prefix), line, visitor->data);
    return 0;
}

bool fm_repo_each_changed_line(FmRepo *repo, const char *commit,
                               void (*visit)(const char *path, int line, void *data), void *data,
                               GError **error)
{
    g_autoptr(git_tree) tree = find_tree(repo, commit, error);
    if (!tree)
        return false;
    git_diff_options options;
    git_diff_options_init(&options, GIT_DIFF_OPTIONS_VERSION);
    options.flags = GIT_DIFF_IGNORE_SUBMODULES | GIT_DIFF_SHOW_UNTRACKED_CONTENT |
                    GIT_DIFF_RECURSE_UNTRACKED_DIRS;
    options.context_lines = 0;
    options.max_size = FM_LIMIT_SOURCE_FILE;
    git_diff_find_options renames;
    git_diff_find_options_init(&renames, GIT_DIFF_FIND_OPTIONS_VERSION);
    renames.flags = GIT_DIFF_FIND_RENAMES;
    g_autoptr(git_diff) diff = NULL;
    LineVisitor visitor = {repo->prefix, visit, data};
    return (git_diff_tree_to_workdir_with_index(&diff, repo->repository, tree, &options) == 0 &&
            git_diff_find_similar(diff, &renames) == 0 &&
            git_diff_foreach(diff, NULL, NULL, visit_hunk, NULL, &visitor) == 0) ||
           fm_repo_fail(error, "cannot compare the working tree with the base");
}

/* `prefix` is the part of `repository` that is wanted, and `place` what its paths start with
 * instead. */
static void add_ignored(git_repository *repository, const char *prefix, const char *place,
                        GPtrArray *paths)
{
    git_diff_options options;
    git_diff_options_init(&options, GIT_DIFF_OPTIONS_VERSION);
    options.flags = GIT_DIFF_INCLUDE_IGNORED | GIT_DIFF_INCLUDE_UNTRACKED |
                    GIT_DIFF_RECURSE_UNTRACKED_DIRS | GIT_DIFF_IGNORE_SUBMODULES;
    g_autoptr(git_diff) diff = NULL;
    git_index *index = NULL;
    if (git_repository_index(&index, repository) != 0)
        return;
    git_diff_index_to_workdir(&diff, repository, index, &options);
    for (size_t i = 0; diff && i < git_diff_num_deltas(diff); i++) {
        const git_diff_delta *delta = git_diff_get_delta(diff, i);
        const char *path = delta->new_file.path;
        if (delta->status == GIT_DELTA_IGNORED && g_str_has_prefix(path, prefix) &&
            path[strlen(prefix)])
            g_ptr_array_add(paths, g_strconcat(place, path + strlen(prefix), NULL));
    }
    for (size_t i = 0; i < git_index_entrycount(index); i++) {
        const git_index_entry *entry = git_index_get_byindex(index, i);
        if (entry->mode != GIT_FILEMODE_COMMIT || !g_str_has_prefix(entry->path, prefix))
            continue;
        g_autofree char *folder =
            g_build_filename(git_repository_workdir(repository), entry->path, NULL);
        g_autofree char *inner = g_strconcat(place, entry->path + strlen(prefix), "/", NULL);
        g_autoptr(git_repository) module = NULL;
        if (git_repository_open_ext(&module, folder, GIT_REPOSITORY_OPEN_NO_SEARCH, NULL) == 0 &&
            !git_repository_is_bare(module) && !g_file_test(folder, G_FILE_TEST_IS_SYMLINK))
            add_ignored(module, "", inner, paths);
    }
    git_index_free(index);
}

GPtrArray *fm_repo_ignored(FmRepo *repo)
{
    GPtrArray *paths = fm_strings_new();
    add_ignored(repo->repository, repo->prefix, "", paths);
    return paths;
}
