/* The runner: how children end, what they may see, and that none is left behind. */
#include <signal.h>

#include "base/file.h"
#include "sandbox/command.h"

static FmSandbox *sandboxes[2];

static FmCommand *shell(const void *which, const char *script)
{
    return fm_command_new(*(FmSandbox *const *)which, "sh", "-c", script, NULL);
}

static FmOutcome *run(const FmCommand *command)
{
    g_autoptr(GError) error = NULL;
    FmOutcome *outcome = fm_command_run(command, fm_deadline_in(120), &error);
    g_assert_no_error(error);
    return outcome;
}

static void test_streams_and_status(const void *which)
{
    g_autoptr(FmCommand) command = shell(which, "cat; echo $FUZZMEND_SECRET$GIVEN >&2; exit 7");
    command->input = g_bytes_new("a\0b", 3);
    fm_sandbox_setenv(command->sandbox, "GIVEN", "given");
    g_autoptr(FmOutcome) outcome = run(command);
    g_assert_cmpint(outcome->end, ==, FM_END_EXITED);
    g_assert_cmpint(outcome->status, ==, 7);
    g_assert_cmpmem(outcome->out->str, outcome->out->len, "a\0b", 3);
    g_assert_cmpstr(outcome->err->str, ==, "given\n");
}

static void test_signal(const void *which)
{
    g_autoptr(FmCommand) command = shell(which, "exec sleep 1000");
    FmChild *child = fm_command_start(command, NULL);
    fm_child_signal(child, SIGTERM);
    g_autoptr(FmOutcome) outcome = fm_child_finish(child, fm_deadline_in(120), NULL);
    g_assert_cmpint(outcome->end, ==, FM_END_SIGNALLED);
    g_assert_cmpint(outcome->status, ==, SIGTERM);
}

/* The runner reads to the end of the output, so it would wait here for any survivor. */
static void test_daemon_is_ended(const void *which)
{
    g_autoptr(FmCommand) leaves = shell(which, "setsid sleep 1000 & echo started");
    g_autoptr(FmOutcome) left = run(leaves);
    g_assert_true(fm_outcome_ok(left));

    g_autoptr(FmCommand) hangs = shell(which, "trap '' TERM; setsid sleep 1000 & sleep 1000");
    g_autoptr(FmOutcome) hung = fm_command_run(hangs, fm_deadline_in(0.2), NULL);
    g_assert_cmpint(hung->end, ==, FM_END_TIMED_OUT);
}

static void test_flood_keeps_both_ends(const void *which)
{
    g_autoptr(FmCommand) command = shell(which, "echo first; yes | head -c 5000000; echo last");
    command->output_limit = 1000;
    g_autoptr(FmOutcome) outcome = run(command);
    g_assert_true(outcome->truncated);
    g_assert_cmpuint(outcome->out->len, ==, 1000);
    g_assert_true(g_str_has_prefix(outcome->out->str, "first\n"));
    g_assert_true(g_str_has_suffix(outcome->out->str, "last\n"));
}

static void test_memory_limit(const void *which)
{
    g_autoptr(FmCommand) command = shell(which, "x=$(yes | head -c 40000000); sleep 1000; exit");
    command->memory_mb = 20;
    g_autoptr(FmOutcome) outcome = run(command);
    g_assert_cmpint(outcome->end, ==, FM_END_OUT_OF_MEMORY);
}

static void test_mounts(void)
{
    g_autoptr(FmScratch) folder = fm_folder_make_unique(g_get_tmp_dir(), "mount s", NULL);
    g_autofree char *inner = g_build_filename(folder, "inner", NULL);
    g_assert_true(fm_folder_make(inner, NULL));
    g_autoptr(FmCommand) command =
        shell(&sandboxes[1],
              "for f in outer inner/file; do touch $f && echo $f; done; "
              "for f in / /usr /proc/sys/kernel/core_pattern; do test -w $f && echo $f; done; "
              "test -e /etc/passwd && echo etc");
    fm_sandbox_show(command->sandbox, inner, FM_MOUNT_WRITE);
    fm_sandbox_show(command->sandbox, folder, FM_MOUNT_READ);
    command->directory = g_strdup(folder);
    g_autoptr(FmOutcome) outcome = run(command);
    g_assert_cmpstr(outcome->out->str, ==, "inner/file\n");
}

int main(int count, char **words)
{
    g_test_init(&count, &words, NULL);
    g_setenv("FUZZMEND_SECRET", "secret", TRUE);
    static const struct {
        const char *name;
        GTestDataFunc run;
    } tests[] = {
        {"streams-and-status", test_streams_and_status},
        {"signal", test_signal},
        {"daemon-is-ended", test_daemon_is_ended},
        {"flood", test_flood_keeps_both_ends},
        {"memory-limit", test_memory_limit},
    };
    for (int confined = 0; confined < 2; confined++) {
        g_autoptr(GError) error = NULL;
        sandboxes[confined] = fm_sandbox_open(confined, &error);
        g_assert_no_error(error);
        for (gsize i = 0; i < G_N_ELEMENTS(tests); i++) {
            g_autofree char *path =
                g_strconcat(confined ? "/confined/" : "/bare/", tests[i].name, NULL);
            g_test_add_data_func(path, &sandboxes[confined], tests[i].run);
        }
    }
    g_test_add_func("/confined/mounts", test_mounts);
    return g_test_run();
}
