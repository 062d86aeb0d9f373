/* fuzzmend doctor: checks the sandbox and the toolchain. */
#include "base/log.h"
#include "build/health.h"
#include "cmd/command.h"

#define CHECK_SECONDS 120

/* Returns whether fuzzing can go ahead as far as this check is concerned. */
static bool run_check(const FmSandbox *sandbox, const FmHealthCheck *check)
{
    g_autoptr(GError) fault = NULL;
    g_autofree char *detail = fm_health_run(sandbox, check, fm_deadline_in(CHECK_SECONDS), &fault);
    if (detail)
        fm_log_print("ok       %s%s%s", check->subject, *detail ? ": " : "", detail);
    else
        fm_log_print("%-8s %s", check->is_optional ? "warning" : "FAILED", fault->message);
    return detail || check->is_optional;
}

static FmExit examine(FmOptions *options, GError **error)
{
    g_autoptr(FmSandbox) sandbox = fm_sandbox_open(!options->no_sandbox, error);
    if (!sandbox)
        return FM_EXIT_FAILED;
    fm_log_print("%s",
                 options->no_sandbox ? "skipped  the sandbox" : "ok       the sandbox starts");
    int failed = 0;
    for (const FmHealthCheck *check = fm_health_checks; check->name; check++)
        failed += !run_check(sandbox, check);
    if (failed > 0) {
        fm_fail(error, FM_ERROR_FAILED,
                "this machine cannot fuzz yet: %d of the checks above failed.", failed);
        return FM_EXIT_FAILED;
    }
    fm_log_print("This machine is ready to fuzz.");
    return FM_EXIT_PASSED;
}

const FmSubcommand fm_cmd_doctor = {
    "doctor", "", "Check the toolchain and the sandbox", FM_FOR_DOCTOR, 0, 0, examine,
};
