/* The check that the project's own tests do no worse with the patch. */
#include "patch/check/checks.h"

/* Tests that hang with the patch must leave time to see that they end without it. */
#define PATCHED_SHARE 0.5
#define HANG_FACTOR 5
#define HANG_LEAST_SECONDS 5

static bool compare_failures(FmCheck *check, const FmTestResult *before, const FmTestResult *after)
{
    g_autoptr(GPtrArray) broken = fm_strings_new();
    FM_EACH(const char, name, after->failures) {
        if (!fm_strings_contain(before->failures, name))
            fm_strings_add_once(broken, name);
    }
    g_autofree char *names = fm_strings_join(broken, ", ");
    if (broken->len > 0)
        return fm_check_conclude(check, FM_CHECK_FAILED, "Tests that fail only with the patch: %s.",
                                 names);
    if (before->passed)
        return fm_check_conclude(check, FM_CHECK_FAILED,
                                 "The project's tests pass without the patch and fail with it.");
    if (after->failures->len == 0)
        return fm_check_conclude(check, FM_CHECK_NOT_RUN,
                                 "The project's tests fail without the patch too, and do not say "
                                 "which ones.");
    return fm_check_conclude(check, FM_CHECK_PASSED,
                             "No test newly fails. Tests that fail without the patch too: %u.",
                             after->failures->len);
}

bool fm_check_tests(FmTrial *trial, FmCheck *check, FmDeadline deadline, GError **error)
{
    const FmBaseline *baseline = trial->baseline;
    const char *command = baseline->options->test_command;
    FmDeadline start = fm_deadline_in(0), stop = fm_deadline_share(deadline, PATCHED_SHARE);
    g_autoptr(FmTestResult) after = fm_build_test(trial->build, command, stop, error);
    if (!after)
        return false;
    if (after->ran && after->passed)
        return fm_check_conclude(check, FM_CHECK_PASSED, "The project's tests pass.");

    bool cut_short = !after->ran && fm_deadline_passed(stop);
    double allowed = fm_seconds_since(start);
    if (cut_short && allowed < HANG_LEAST_SECONDS)
        return fm_baseline_out_of_time(error);
    stop = cut_short ? MIN(deadline, fm_deadline_in(allowed / HANG_FACTOR)) : deadline;
    g_autoptr(FmTestResult) before = fm_build_test(baseline->build, command, stop, error);
    if (!before)
        return false;
    if (!before->ran && (cut_short || fm_deadline_passed(stop)))
        return fm_baseline_out_of_time(error);
    if (!before->ran)
        return fm_check_conclude(check, FM_CHECK_NOT_RUN,
                                 "No tests were found that run without the patch. Name them with "
                                 "--test-command.");
    if (!after->ran)
        return fm_check_conclude(check, FM_CHECK_FAILED, "The project's tests no longer %s.",
                                 cut_short ? "end in time" : "build");
    return compare_failures(check, before, after);
}
