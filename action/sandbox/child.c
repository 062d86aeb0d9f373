/* The life of a child: spawned under fuzzmend-init, drained by a thread, and surely ended. */
#include "sandbox/command.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/asset.h"
#include "base/file.h"
#include "base/lock.h"
#include "base/text.h"
#include "sandbox/init/protocol.h"

#define REMEDY                                                                                     \
    "Install bubblewrap and allow user namespaces: on Ubuntu, \"sudo sysctl "                      \
    "kernel.apparmor_restrict_unprivileged_userns=0\"; in a container, run it with --privileged. " \
    "--no-sandbox goes on without, for code that you trust."

/* Descriptors, by their number in the child. */
enum {
    INPUT,
    OUTPUT,
    ERRORS,
    CONTROL = FM_INIT_CONTROL,
    CHANNELS
};

struct FmChild {
    pid_t pid;
    int ours[CHANNELS];
    bool confined;
    bool merges_output;
    FmScratch *temporary;
    gsize output_limit;
    FmDeadline started;
    GThread *reader;

    GMutex lock; /* over the rest */
    GCond changed;
    bool ended;
    bool reported;
    FmInitResult result;
    FmOutcome *outcome;
};

/* Keeps the start, which has the first error, and the end, which has the last words. */
static void shorten(FmChild *child, GString *text, gsize slack)
{
    if (text->len <= child->output_limit + slack)
        return;
    g_string_erase(text, (gssize)child->output_limit / 2,
                   (gssize)(text->len - child->output_limit));
    child->outcome->truncated = true;
}

static bool read_stream(FmChild *child, int channel)
{
    char buffer[65536];
    ssize_t size = read(child->ours[channel], buffer, sizeof buffer);
    if (size <= 0)
        return size < 0 && errno == EINTR;
    FM_LOCK(&child->lock);
    GString *text = channel == OUTPUT ? child->outcome->out : child->outcome->err;
    g_string_append_len(text, buffer, size);
    shorten(child, text, child->output_limit / 2);
    return true;
}

static gpointer read_to_the_end(gpointer data)
{
    FmChild *child = data;
    struct pollfd streams[] = {{child->ours[OUTPUT], POLLIN}, {child->ours[ERRORS], POLLIN}};
    while (streams[0].fd >= 0 || streams[1].fd >= 0) {
        if (poll(streams, 2, -1) < 0)
            continue;
        for (int i = 0; i < 2; i++) {
            if (streams[i].revents && !read_stream(child, OUTPUT + i))
                streams[i].fd = -1;
        }
    }
    waitpid(child->pid, NULL, 0);

    FM_LOCK(&child->lock);
    /* Signals that it left unread make the first read fail. */
    for (int tries = 0; tries < 2 && !child->reported; tries++)
        child->reported = recv(child->ours[CONTROL], &child->result, sizeof child->result,
                               MSG_DONTWAIT) == sizeof child->result;
    child->outcome->seconds = fm_seconds_since(child->started);
    child->ended = true;
    g_cond_broadcast(&child->changed);
    return NULL;
}

/* The environment travels as arguments, so that a variable such as LD_PRELOAD acts only inside. */
static GPtrArray *full_arguments(const FmCommand *command, const char *temporary)
{
    GPtrArray *argv = fm_strings_new();
    fm_sandbox_add_prefix(command->sandbox, argv);
    g_ptr_array_add(argv, fm_asset_libexec("fuzzmend-init"));
    g_ptr_array_add(argv, g_strdup_printf("%d", command->memory_mb));
    g_ptr_array_add(argv, g_strdup_printf("%d", command->file_mb));
    const char *writable = fm_sandbox_writable_folder(command->sandbox);
    g_ptr_array_add(argv, g_strdup(writable ? writable : "/proc"));
    g_ptr_array_add(argv, g_strdup(command->directory ? command->directory : temporary));
    g_ptr_array_add(argv, g_strconcat("HOME=", temporary, NULL));
    g_ptr_array_add(argv, g_strconcat("TMPDIR=", temporary, NULL));
    g_auto(GStrv) environment = fm_sandbox_environment(command->sandbox);
    for (char **variable = environment; *variable; variable++)
        g_ptr_array_add(argv, g_strdup(*variable));
    g_ptr_array_add(argv, g_strdup("--"));
    fm_strings_add_all(argv, command->argv);
    g_ptr_array_add(argv, NULL);
    return argv;
}

static bool open_channels(const FmCommand *command, int *ours, int *theirs)
{
    gsize size = 0;
    const void *input = command->input ? g_bytes_get_data(command->input, &size) : NULL;
    theirs[INPUT] = memfd_create("input", MFD_CLOEXEC);
    if (theirs[INPUT] < 0 || (size > 0 && pwrite(theirs[INPUT], input, size, 0) != (ssize_t)size))
        return false;
    for (int channel = OUTPUT; channel < CHANNELS; channel++) {
        int pair[2];
        if (channel == CONTROL ? socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair)
                               : pipe2(pair, O_CLOEXEC))
            return false;
        ours[channel] = pair[0];
        theirs[channel] = pair[1];
    }
    return true;
}

static void close_channels(const int *channels)
{
    for (int channel = 0; channel < CHANNELS; channel++) {
        if (channels[channel] >= 0)
            close(channels[channel]);
    }
}

/* Returns 0 or an errno. */
static int spawn(FmChild *child, const FmCommand *command, const int *theirs)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int channel = 0; channel < CHANNELS; channel++) {
        int from = channel == ERRORS && command->merge_output ? OUTPUT : channel;
        posix_spawn_file_actions_adddup2(&actions, theirs[from], channel);
    }
    posix_spawn_file_actions_addclosefrom_np(&actions, CHANNELS);

    /* A session of its own keeps the terminal, and its Ctrl-C, away from the child. */
    posix_spawnattr_t attributes;
    sigset_t signals;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);

    g_autoptr(GPtrArray) argv =
        full_arguments(command, child->temporary ? child->temporary : "/tmp");
    char *no_environment[] = {NULL};
    int number = posix_spawnp(&child->pid, argv->pdata[0], &actions, &attributes,
                              (char **)argv->pdata, no_environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return number;
}

static void child_free(FmChild *child)
{
    close_channels(child->ours);
    fm_scratch_free(child->temporary);
    fm_outcome_free(child->outcome);
    g_mutex_clear(&child->lock);
    g_cond_clear(&child->changed);
    g_free(child);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmChild, child_free)

FmChild *fm_command_start(const FmCommand *command, GError **error)
{
    g_autoptr(FmChild) child = g_new(FmChild, 1);
    *child = (FmChild){
        .ours = {-1, -1, -1, -1},
        .confined = fm_sandbox_is_confined(command->sandbox),
        .merges_output = command->merge_output,
        .output_limit = command->output_limit,
        .started = fm_deadline_in(0),
        .outcome = g_new(FmOutcome, 1),
    };
    *child->outcome = (FmOutcome){.out = g_string_new(NULL), .err = g_string_new(NULL)};
    g_mutex_init(&child->lock);
    g_cond_init(&child->changed);
    if (!child->confined &&
        !(child->temporary = fm_folder_make_unique(g_get_tmp_dir(), "fuzzmend", error)))
        return NULL;

    int theirs[CHANNELS] = {-1, -1, -1, -1};
    int number =
        open_channels(command, child->ours, theirs) ? spawn(child, command, theirs) : errno;
    close_channels(theirs);
    if (number == ENOENT && child->confined) {
        fm_fail(error, FM_ERROR_FAILED,
                "the sandbox cannot start: bwrap is not installed. " REMEDY);
        return NULL;
    }
    if (number != 0) {
        fm_fail(error, FM_ERROR_FAILED, "cannot start %s: %s", (char *)command->argv->pdata[0],
                g_strerror(number));
        return NULL;
    }
    child->reader = g_thread_new("child", read_to_the_end, child);
    return g_steal_pointer(&child);
}

bool fm_child_wait(FmChild *child, FmDeadline deadline)
{
    FM_LOCK(&child->lock);
    /* In short steps, since a request to stop wakes nobody. */
    while (!child->ended && !fm_deadline_passed(deadline))
        g_cond_wait_until(&child->changed, &child->lock, MIN(deadline, fm_deadline_in(0.1)));
    return child->ended;
}

void fm_child_signal(FmChild *child, int signal_number)
{
    unsigned char number = (unsigned char)signal_number;
    send(child->ours[CONTROL], &number, 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}

FmOutcome *fm_child_finish(FmChild *child, FmDeadline deadline, GError **error)
{
    G_GNUC_UNUSED g_autoptr(FmChild) owned = child;
    if (!fm_child_wait(child, deadline))
        shutdown(child->ours[CONTROL], SHUT_WR);
    g_thread_join(child->reader);

    FmOutcome *outcome = child->outcome;
    shorten(child, outcome->out, 0);
    shorten(child, outcome->err, 0);
    if (!child->reported) {
        g_autofree char *words =
            fm_text_clip(outcome->err->len ? outcome->err->str : outcome->out->str, 300);
        fm_fail(error, FM_ERROR_FAILED, "the sandbox cannot start (%s). " REMEDY,
                g_strstrip(words));
        return NULL;
    }
    int status = child->result.wait_status;
    outcome->cpu_seconds = child->result.cpu_seconds;
    if (child->result.filled_disk) {
        outcome->end = FM_END_SIGNALLED;
        outcome->status = SIGXFSZ;
        g_string_append(child->merges_output ? outcome->out : outcome->err,
                        "\nerror: ended by fuzzmend, since the disk was about to fill up\n");
    } else if (child->result.was_killed || child->result.was_too_large) {
        outcome->end = child->result.was_killed ? FM_END_TIMED_OUT : FM_END_OUT_OF_MEMORY;
        outcome->status = SIGKILL;
    } else {
        outcome->end = WIFEXITED(status) ? FM_END_EXITED : FM_END_SIGNALLED;
        outcome->status = WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status);
    }
    return g_steal_pointer(&child->outcome);
}

FmOutcome *fm_command_run(const FmCommand *command, FmDeadline deadline, GError **error)
{
    FmChild *child = fm_command_start(command, error);
    return child ? fm_child_finish(child, deadline, error) : NULL;
}

FmSandbox *fm_sandbox_open(bool confined, GError **error)
{
    g_autoptr(FmSandbox) sandbox = fm_sandbox_new(confined);

    g_autofree char *init = fm_asset_libexec("fuzzmend-init");
    if (!g_file_test(init, G_FILE_TEST_IS_EXECUTABLE)) {
        fm_fail(error, FM_ERROR_FAILED,
                "%s is missing. Keep libexec beside the binary, or use \"make install\".", init);
        return NULL;
    }
    g_autoptr(FmCommand) probe = fm_command_new(sandbox, "true", NULL);
    g_autoptr(FmOutcome) outcome = fm_command_run(probe, fm_deadline_in(60), error);
    return outcome ? g_steal_pointer(&sandbox) : NULL;
}
