#include "pipeline/workspace.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/environment.h"
#include "base/file.h"
#include "base/limits.h"
#include "base/log.h"
#include "build/project/packages.h"
#include "config/file.h"
#include "pipeline/identity.h"

#define MOST_RUNS_AT_ONCE 64
#define MOST_PACKAGES 100
#define NOTE_PACKAGES "pipeline/packages"

/* The address to clone where `source` is no folder but a URL or owner/repo. */
static char *address_of(const char *source)
{
    if (g_file_test(source, G_FILE_TEST_EXISTS))
        return NULL;
    if (g_regex_match_simple("^([a-z]+://|[\\w.-]+@[\\w.-]+:)", source, G_REGEX_RAW, 0))
        return g_strdup(source);
    g_autofree char *owner = g_path_get_dirname(source);
    if (!g_regex_match_simple("^[A-Za-z0-9][A-Za-z0-9-]*/[\\w.-]+$", source, G_REGEX_RAW, 0) ||
        g_file_test(owner, G_FILE_TEST_IS_DIR))
        return NULL;
    const char *server = fm_environment("GITHUB_SERVER_URL");
    return g_strdup_printf("%s/%s", server ? server : "https://github.com", source);
}

static void hide_credentials(const char *address)
{
    g_autofree char *user = NULL;
    g_autofree char *password = NULL;
    g_uri_split_with_user(address, G_URI_FLAGS_HAS_PASSWORD | G_URI_FLAGS_ENCODED, NULL, &user,
                          &password, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
    if (password || user)
        fm_log_add_secret(password ? password : user);
}

static char *name_of(const char *origin)
{
    char *name = g_path_get_basename(origin);
    if (g_str_has_suffix(name, ".git") && strlen(name) > 4)
        name[strlen(name) - 4] = '\0';
    return name;
}

/* One folder for each source, and a further one for each run of it that is under way. */
static bool claim_work(FmWorkspace *workspace, const char *parent, const char *origin,
                       GError **error)
{
    g_autofree char *cache = g_build_filename(g_get_user_cache_dir(), "fuzzmend", NULL);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, origin, -1);
    g_autofree char *label = g_strcanon(g_strndup(workspace->name, 40),
                                        G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-", '_');
    for (int turn = 1; turn <= MOST_RUNS_AT_ONCE; turn++) {
        g_autofree char *work =
            g_strdup_printf("%s/%s-%.8s-%d", parent ? parent : cache, label, digest, turn);
        if (!fm_folder_make(work, error)) {
            g_prefix_error(error, "there is no place for builds; pass --work: ");
            return false;
        }
        workspace->lock = open(work, O_DIRECTORY | O_CLOEXEC);
        if (flock(workspace->lock, LOCK_EX | LOCK_NB) == 0) {
            workspace->work = realpath(work, NULL);
            workspace->scratch = g_build_filename(workspace->work, "scratch", NULL);
            fm_folder_remove(workspace->scratch);
            return fm_folder_make(workspace->scratch, error);
        }
        close(workspace->lock);
        workspace->lock = -1;
    }
    return fm_fail(error, FM_ERROR_FAILED,
                   "cannot lock a folder for builds. Pass a --work on a local disk.");
}

static bool find_source(FmWorkspace *workspace, const FmOptions *options, GError **error)
{
    g_autofree char *address = address_of(options->source);
    if (address) {
        hide_credentials(address);
        workspace->is_clone = true;
        workspace->name = name_of(address);
        if (!claim_work(workspace, options->work, address, error))
            return false;
        workspace->source = g_build_filename(workspace->work, "clone", NULL);
        fm_log_info("fetching %s", address);
        return fm_repo_clone(address, workspace->source, fm_deadline_in(options->build_timeout),
                             error);
    }
    if (!g_file_test(options->source, G_FILE_TEST_IS_DIR))
        return fm_fail(error, FM_ERROR_USAGE,
                       "%s is not a folder. Give the project's folder, a git URL or owner/repo.",
                       options->source);
    workspace->source = realpath(options->source, NULL);
    workspace->name = name_of(workspace->source);
    return claim_work(workspace, options->work, workspace->source, error);
}

/* A repository could ship .fuzzmend as a link, to have us write somewhere else. */
static bool check_folder(const FmWorkspace *workspace, const char *path, GError **error)
{
    if (g_str_equal(path, workspace->source))
        return fm_fail(
            error, FM_ERROR_USAGE,
            "--state, --out and --work need folders of their own, not the source itself");
    for (g_autofree char *part = g_strdup(path); fm_path_below(workspace->source, part);
         *strrchr(part, '/') = '\0') {
        if (g_file_test(part, G_FILE_TEST_IS_SYMLINK))
            return fm_fail(error, FM_ERROR_USAGE,
                           "%s is a symlink in the repository, so nothing is written through it. "
                           "Pass --state and --out with real paths.",
                           part);
    }
    return !g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
           fm_fail(error, FM_ERROR_USAGE, "%s is a file, where a folder is needed", path);
}

static bool are_equal(const GPtrArray *one, const GPtrArray *other)
{
    g_autofree char *first = fm_strings_join(one, "\n"), *second = fm_strings_join(other, "\n");
    return g_str_equal(first, second);
}

static void warn_of_waiting_keys(const FmWorkspace *workspace)
{
    const FmOptions *head = workspace->head_options, *base = workspace->base_options;
    bool is_same = g_strcmp0(head->generate, base->generate) == 0 &&
                   g_strcmp0(head->build_command, base->build_command) == 0 &&
                   g_strcmp0(head->build_root, base->build_root) == 0 &&
                   are_equal(head->disclosed, base->disclosed) &&
                   are_equal(head->pin_entry_points, base->pin_entry_points) &&
                   are_equal(head->harnesses, base->harnesses) &&
                   are_equal(head->command_lines, base->command_lines) &&
                   are_equal(head->entry_points, base->entry_points) &&
                   are_equal(head->exclude_paths, base->exclude_paths) &&
                   are_equal(head->exclude_entry_points, base->exclude_entry_points);
    g_autoptr(GList) ids = g_hash_table_get_keys(head->dismissed);
    for (const GList *id = ids; id; id = id->next)
        is_same = is_same && g_hash_table_contains(base->dismissed, id->data);
    if (!is_same)
        fm_log_warn("the change edits keys of " FM_CONFIG_FILE
                    " that could hide a finding. They count once it is merged.");
}

static bool read_base_configuration(FmWorkspace *workspace, FmOptions *options, GError **error)
{
    g_autoptr(GBytes) text =
        fm_repo_read(workspace->repo, workspace->base, FM_CONFIG_FILE, FM_LIMIT_CONFIG, error);
    return text && fm_config_apply(options, text, workspace->source, FM_KEYS_GATE, error) &&
           fm_config_apply(workspace->base_options, text, workspace->source, FM_KEYS_ALL, error);
}

static void keep_those_present(GPtrArray *paths, const GPtrArray *of_base)
{
    FM_EACH(const char, path, of_base) {
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            fm_strings_add_once(paths, path);
    }
}

static bool read_configuration(FmWorkspace *workspace, FmOptions *options, GError **error)
{
    if (!options->base)
        return fm_config_load(options, workspace->source, FM_KEYS_ALL, error);
    /* A whole commit id is no slip of the hand, but a commit that could not be fetched. */
    bool is_commit =
        g_regex_match_simple("^([0-9a-f]{40}|[0-9a-f]{64})$", options->base, G_REGEX_RAW, 0);
    if (!workspace->repo && !is_commit)
        return fm_fail(error, FM_ERROR_USAGE, "--base needs a git checkout, and %s is not in one",
                       workspace->source);
    workspace->base = workspace->repo ? fm_repo_merge_base(workspace->repo, options->base,
                                                           is_commit ? NULL : error)
                                      : NULL;
    workspace->lacks_base = !workspace->base && is_commit;
    if (workspace->lacks_base)
        workspace->base = g_strdup(options->base);
    if (!workspace->base || !fm_config_load(options, workspace->source, FM_KEYS_OTHER, error))
        return false;

    /* A change that mends the base's file must be able to pass. */
    g_autoptr(GError) cause = NULL;
    workspace->base_options = fm_options_parse(FM_FOR_FILE, (char *[]){NULL}, NULL);
    if (!workspace->lacks_base && !read_base_configuration(workspace, options, &cause) && cause)
        fm_log_warn("the base's dismissals and exclusions could not all be read: %s",
                    cause->message);
    workspace->head_options = fm_options_parse(FM_FOR_FILE, (char *[]){NULL}, NULL);
    fm_config_load(workspace->head_options, workspace->source, FM_KEYS_GATE, NULL);
    warn_of_waiting_keys(workspace);
    if (!fm_options_given(options, "seeds"))
        keep_those_present(options->seeds, workspace->base_options->seeds);
    if (!fm_options_given(options, "dict"))
        keep_those_present(options->dictionaries, workspace->base_options->dictionaries);
    for (guint i = options->harnesses->len; !fm_options_given(options, "harness") && i-- > 0;) {
        if (g_file_test(options->harnesses->pdata[i], G_FILE_TEST_EXISTS))
            continue;
        fm_log_warn("the change removes the harness %s, which the base names",
                    fm_path_below(workspace->source, options->harnesses->pdata[i]));
        g_ptr_array_remove_index(options->harnesses, i);
    }
    return true;
}

static void describe_build(FmWorkspace *workspace, const FmOptions *options)
{
    GPtrArray *leave_out = fm_strings_new();
    g_autofree char *all_work = g_path_get_dirname(workspace->work);
    const char *folders[] = {options->state, options->out, all_work};
    for (gsize i = 0; i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *real = realpath(folders[i], NULL);
        const char *folder = real ? real : folders[i];
        if (fm_path_below(workspace->source, folder))
            fm_strings_add(leave_out, folder, NULL);
    }
    /* What the user names is theirs to share. */
    GPtrArray *ignored = workspace->repo ? fm_repo_ignored(workspace->repo) : fm_strings_new();
    FM_EACH(const char, harness, options->harnesses) {
        for (guint i = ignored->len; i-- > 0;) {
            if (g_strcmp0(fm_path_below(workspace->source, harness), ignored->pdata[i]) == 0)
                g_ptr_array_remove_index(ignored, i);
        }
    }
    workspace->build_options = (FmBuildOptions){
        .ignored = ignored,
        .source = workspace->source,
        .work = g_build_filename(workspace->work, "build", NULL),
        .leave_out = leave_out,
        .command = options->build_command,
        .root = options->build_root,
        .command_lines = options->command_lines,
        .may_install = options->install_packages,
        .installed = fm_strings_new(),
        .network = options->build_network,
        .address = fm_strings_contain(options->sanitizers, "address"),
        .undefined = fm_strings_contain(options->sanitizers, "undefined"),
        .has_plain_afl = fm_strings_contain(options->engines, "libfuzzer"),
        .jobs = options->jobs,
    };
}

FmWorkspace *fm_workspace_open(FmOptions *options, GError **error)
{
    g_autoptr(FmWorkspace) workspace = g_new0(FmWorkspace, 1);
    workspace->opened = fm_deadline_in(0);
    workspace->lock = -1;
    if (!find_source(workspace, options, error) ||
        !check_folder(workspace, options->state, error) ||
        !check_folder(workspace, options->out, error) ||
        (options->work && !check_folder(workspace, options->work, error)))
        return NULL;
    workspace->repo = fm_repo_open(workspace->source, NULL);
    workspace->commit = workspace->repo ? fm_repo_resolve(workspace->repo, "HEAD", NULL) : NULL;
    if (!read_configuration(workspace, options, error))
        return NULL;
    describe_build(workspace, options);
    if (options->no_sandbox)
        fm_log_warn(
            "running without a sandbox: the project's build and code can reach all that you can");
    workspace->sandbox = fm_sandbox_open(!options->no_sandbox, error);
    return workspace->sandbox ? g_steal_pointer(&workspace) : NULL;
}

void fm_workspace_free(FmWorkspace *workspace)
{
    if (!workspace)
        return;
    fm_store_close(workspace->store);
    if (workspace->build)
        fm_build_free(workspace->build);
    fm_sandbox_free(workspace->sandbox);
    fm_repo_free(workspace->repo);
    fm_scratch_free(workspace->scratch);
    if (workspace->lock >= 0)
        close(workspace->lock);
    g_free((char *)workspace->build_options.work);
    if (workspace->build_options.leave_out) {
        g_ptr_array_unref((GPtrArray *)workspace->build_options.leave_out);
        g_ptr_array_unref((GPtrArray *)workspace->build_options.ignored);
        g_ptr_array_unref(workspace->build_options.installed);
    }
    g_clear_pointer(&workspace->head_options, fm_options_free);
    g_free(workspace->source);
    g_free(workspace->name);
    g_free(workspace->work);
    g_free(workspace->commit);
    g_free(workspace->base);
    g_clear_pointer(&workspace->base_options, fm_options_free);
    g_free(workspace);
}

/* Once there are both a build and a state to write, in whichever order they came. */
static bool claim_store(const FmWorkspace *workspace, GError **error)
{
    return !workspace->build || !workspace->store || !workspace->is_writing ||
           fm_identity_claim(workspace->store, fm_build_project(workspace->build), workspace->name,
                             workspace->repo, error);
}

/* Where the base's way to build no longer works, the change's own is all that there is. */
static bool take_settings_of_change(FmWorkspace *workspace, const FmOptions *options)
{
    const FmOptions *head = workspace->head_options;
    FmBuildOptions *settings = &workspace->build_options;
    const char *command =
        (!head || fm_options_given(options, "build-command") ? options : head)->build_command;
    const char *root =
        (!head || fm_options_given(options, "build-root") ? options : head)->build_root;
    if (g_strcmp0(command, options->build_command) == 0 &&
        g_strcmp0(root, options->build_root) == 0)
        return false;
    fm_log_info("building as the change's " FM_CONFIG_FILE " says, since the base's way fails");
    settings->command = command;
    settings->root = root;
    return true;
}

static FmBuild *open_build(const FmWorkspace *workspace, FmDeadline deadline, GError **error)
{
    g_autoptr(FmBuild) build =
        fm_build_open(workspace->sandbox, &workspace->build_options, deadline, error);
    return build && fm_build_prepare(build, FM_VARIANT_REPLAY, deadline, error)
               ? g_steal_pointer(&build)
               : NULL;
}

/* A runner starts without what the last run had to install. */
static void install_as_before(FmWorkspace *workspace)
{
    g_autofree char *note = workspace->store && workspace->build_options.may_install
                                ? fm_store_note(workspace->store, NOTE_PACKAGES)
                                : NULL;
    g_auto(GStrv) names = g_strsplit(note ?: "", " ", MOST_PACKAGES);
    for (char **name = names; *name; name++)
        fm_strings_add_once(workspace->build_options.installed, *name);
    if (note && fm_packages_install(workspace->build_options.installed, NULL))
        fm_log_info("the build needs the packages %s", note);
    else
        g_ptr_array_set_size(workspace->build_options.installed, 0);
}

bool fm_workspace_build(FmWorkspace *workspace, const FmOptions *options, GError **error)
{
    FmDeadline start = fm_deadline_in(0);
    FmDeadline deadline = fm_deadline_in(options->build_timeout);
    g_autofree char *recipe = workspace->store && !workspace->build_options.command
                                  ? fm_store_note(workspace->store, FM_NOTE_BUILD_RECIPE)
                                  : NULL;
    g_clear_pointer(&workspace->build, fm_build_free);
    install_as_before(workspace);
    fm_log_info("building %s", workspace->name);
    if (recipe) {
        workspace->build_options.command = g_intern_string(recipe);
        workspace->build = open_build(workspace, deadline, NULL);
        if (!workspace->build)
            workspace->build_options.command = NULL;
    }
    if (!workspace->build)
        workspace->build = open_build(workspace, deadline, error);
    if (!workspace->build && take_settings_of_change(workspace, options)) {
        g_clear_error(error);
        workspace->build = open_build(workspace, deadline, error);
    }
    g_autofree char *packages = fm_strings_join(workspace->build_options.installed, " ");
    if (*packages && workspace->is_writing)
        fm_store_set_note(workspace->store, NOTE_PACKAGES, packages);
    workspace->build_seconds += fm_seconds_since(start);
    return workspace->build && claim_store(workspace, error);
}

/* The name under which a change keeps its findings, or NULL for the default branch. */
static char *change_name(const FmWorkspace *workspace, const FmOptions *options)
{
    bool is_push = g_strcmp0(fm_environment("GITHUB_EVENT_NAME"), "push") == 0;
    if (options->scope ? g_str_equal(options->scope, "default") : !options->base || is_push)
        return NULL;
    const char *reference = fm_environment("GITHUB_REF");
    char *branch = reference         ? g_strdup(reference)
                   : workspace->repo ? fm_repo_branch(workspace->repo)
                                     : NULL;
    return branch ? branch : g_strdup("HEAD");
}

bool fm_workspace_open_store(FmWorkspace *workspace, const FmOptions *options, FmStoreMode mode,
                             GError **error)
{
    workspace->store = fm_store_open(options->state, mode, error);
    if (!workspace->store || mode == FM_STORE_READ)
        return workspace->store != NULL;
    g_autofree char *mark = g_build_filename(workspace->scratch, "state.db", NULL);
    workspace->is_writing = fm_store_mark(workspace->store, mark, error);
    return workspace->is_writing && claim_store(workspace, error);
}

void fm_workspace_choose_scope(FmWorkspace *workspace, const FmOptions *options)
{
    g_autofree char *change = change_name(workspace, options);
    fm_store_use_change(workspace->store, change);
}

void fm_workspace_revert(FmWorkspace *workspace)
{
    if (workspace->is_writing)
        fm_store_revert(workspace->store);
}
