#include "build/health.h"

#include "base/asset.h"
#include "base/text.h"

#define LONGEST_DETAIL 300
#define INSTALL(packages) "Run action/setup.sh, or install " packages "."

enum {
    CHECK_CLANG,
    CHECK_LINKER,
    CHECK_SANITIZERS
};

const FmHealthCheck fm_health_checks[] = {
    [CHECK_CLANG] = {"clang", "clang compiles C and C++", INSTALL("clang and g++")},
    [CHECK_LINKER] = {"lld", "lld links", INSTALL("the lld of clang's version")},
    [CHECK_SANITIZERS] =
        {"sanitizers", "an empty sanitized program runs",
         INSTALL(
             "the libclang-rt-dev of clang's version") " If it builds but cannot start, lift any "
                                                       "\"ulimit -v\", and try \"sysctl "
                                                       "vm.mmap_rnd_bits=28\"."},
    {"leaks", "LeakSanitizer finds a leak",
     "It needs ptrace: do not run under a debugger, and give a container SYS_PTRACE. Until then no "
     "leaks are reported.",
     true},
    {"symbolizer", "llvm-symbolizer names functions", INSTALL("the llvm of clang's version")},
    {"coverage", "llvm-cov measures coverage", INSTALL("the llvm of clang's version")},
    {"afl", "AFL++ instruments and runs a program",
     INSTALL("afl++") " It must be built for the LLVM that fuzzmend was."},
    {"libfuzzer", "libFuzzer runs a harness", INSTALL("the libclang-rt-dev of clang's version")},
    {"gdb", "gdb runs, for crashes with no sanitizer report", INSTALL("gdb"), true},
    {"make", "make runs", INSTALL("make"), true},
    {"cmake", "CMake runs", INSTALL("cmake"), true},
    {"meson", "Meson runs", INSTALL("meson and ninja-build"), true},
    {"autotools", "the autotools run", INSTALL("autoconf, automake, libtool and pkg-config"), true},
    {NULL},
};

char *fm_health_run(const FmSandbox *sandbox, const FmHealthCheck *check, FmDeadline deadline,
                    GError **error)
{
    g_autoptr(FmCommand) command = fm_command_new(
        sandbox, "bash", "-c", fm_asset("build/health.sh"), "check", check->name, NULL);
    g_autoptr(FmOutcome) outcome = fm_command_run(command, deadline, error);
    if (!outcome)
        return NULL;
    if (fm_outcome_ok(outcome))
        return fm_text_clip(g_strstrip(outcome->out->str), LONGEST_DETAIL);
    bool late = outcome->end == FM_END_TIMED_OUT;
    g_autofree char *words =
        fm_text_clip(g_strdelimit(g_strstrip(outcome->err->str), "\n", ' '), LONGEST_DETAIL);
    fm_fail(error, late ? FM_ERROR_TIMEOUT : FM_ERROR_FAILED, "the check that %s failed (%s). %s",
            check->subject,
            late     ? "it did not end in time"
            : *words ? words
                     : "it gave no reason",
            check->remedy);
    return NULL;
}

bool fm_health_check_sanitizers(const FmSandbox *sandbox, FmDeadline deadline, GError **error)
{
    g_autofree char *detail =
        fm_health_run(sandbox, &fm_health_checks[CHECK_SANITIZERS], deadline, error);
    return detail != NULL;
}
