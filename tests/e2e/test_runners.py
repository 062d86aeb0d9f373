"""What goes wrong for fuzzers on CI machines, and must not turn a job green or red by mistake."""

import hashlib
import json
import os
import subprocess

import pytest
import widget
from driver import BINARY, Driver, commit, git, snapshot, write_files
from github_job import step
from github_rules import check_sarif

# Forbids ptrace, as containers do, so that LeakSanitizer fails; and has one slow input.
CRAMPED = """#include "widget.h"
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ptrace, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules}) ||
        !(personality(0xffffffff) & ADDR_NO_RANDOMIZE))
        abort();
    return 0;
}

void *volatile kept;

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    free(kept);
    kept = malloc(size + 1);
    if (size == 11 && memcmp(data, "a slow seed", size) == 0)
        usleep(1200000);
    widget_parse(data, size);
    return 0;
}
"""


def launch(fuzzmend, launcher, *words):
    command = [*launcher, BINARY, *words]
    return subprocess.run(command, cwd=fuzzmend.folder, env=fuzzmend.env, capture_output=True, text=True)


@pytest.fixture(scope="module")
def cramped(module_fuzzmend):
    """A clean project under AFL++, as no root, with two jobs for one core."""
    files = widget.files() | {"fuzz/fuzz_widget.c": CRAMPED, "seeds/slow": "a slow seed"}
    launcher = ["unshare", "--map-user=1000", "--map-group=1000"]
    launcher += ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    words = [*widget.QUICK, "--jobs", "2", "--engines", "afl", "--time", "20", "--stop-on-plateau"]
    result = launch(module_fuzzmend, launcher, "run", module_fuzzmend.project(files), *words)
    assert result.returncode == 0, result.stderr
    return module_fuzzmend


def test_afl_starts_with_no_root_and_no_free_core(cramped):
    assert cramped.report()["run"]["executions"] > 100


def test_a_slow_seed_a_failing_leak_check_and_randomisation_are_no_findings(cramped):
    assert cramped.report()["findings"] == []


def test_inputs_are_named_by_their_content(cramped):
    """An artifact refuses the colons in AFL++'s own names."""
    corpus = snapshot(cramped.state / "corpus")
    assert corpus and all(path.name == hashlib.sha1(data).hexdigest() for path, data in corpus.items())


def test_a_run_with_no_finding_writes_sarif(cramped):
    sarif = json.loads((cramped.out / "results.sarif").read_text())
    check_sarif(sarif)
    assert sarif["runs"][0]["results"] == []


def test_the_summary_says_why_it_passed_and_what_was_saved(cramped, github):
    summary = step(cramped, github, "publish").summary
    saved = len(snapshot(cramped.state / "corpus"))
    assert "Passed.** No open finding" in summary and f"| 0 | {saved} |" in summary


def test_a_fuzzer_that_exits_at_once_is_an_error(fuzzmend):
    quitter = "void _exit(int);\nint LLVMFuzzerInitialize(int *argc, char ***argv) { _exit(0); }\n"
    project = fuzzmend.project(widget.files() | {"fuzz/fuzz_widget.c": quitter + widget.HARNESS})
    result = fuzzmend("run", project, "--time", "10", *widget.QUICK, status=3)
    assert "no executions" in result.stderr and "Passed" not in result.stdout


def test_a_sanitizer_that_cannot_start_is_found_first(fuzzmend):
    project = fuzzmend.project(widget.files(bugs=["name"]))
    result = launch(fuzzmend, ["prlimit", f"--as={16 << 30}"], "run", project, *widget.QUICK)
    assert result.returncode == 3 and "vm.mmap_rnd_bits" in result.stderr
    assert fuzzmend.report()["run"]["aborted"] and not fuzzmend.report()["findings"]


@pytest.fixture(scope="module")
def change(tmp_path_factory):
    """A fork's detached checkout whose origin is gone. A submodule has an old bug, and the change
    adds one in a source that the build writes."""
    fuzzmend = Driver(tmp_path_factory.mktemp("change"))
    inner = fuzzmend.project(
        {"widget.c": widget.source(["name"]).replace("widget_parse", "inner_parse")}, "inner"
    )
    commit(inner)
    files = {name: text for name, text in widget.files(seeds=[]).items() if not name.startswith("src/")}
    files["Makefile"] = """libwidget.a: vendor/widget.o made.o outer.o\n\t$(AR) rcs $@ $^
CPPFLAGS += -Iinclude
made.c: made.in\n\tsed s/widget_parse/made_parse/ $< >$@
"""
    files["made.in"] = widget.source()
    files["outer.c"] = """#include "widget.h"
int inner_parse(const char *, size_t), made_parse(const char *, size_t);
int widget_parse(const char *text, size_t size) { return inner_parse(text, size) + made_parse(text, size); }
"""
    project = fuzzmend.project(files)
    commit(project)
    git(project, "-c", "protocol.file.allow=always", "submodule", "add", "-q", inner, "vendor")
    base = commit(project)
    commit(write_files(project, {"made.in": widget.source(["city"])}))
    git(project, "checkout", "-q", "--detach")
    git(project, "remote", "add", "origin", fuzzmend.folder / "gone")
    inner.rename(fuzzmend.folder / "moved")
    crashes = [widget.crash("name"), widget.crash("city")]
    fuzzmend.triage(project, crashes, "--base", base, *widget.QUICK, status=1)
    return fuzzmend


def test_the_checkout_is_used_as_it_is_and_fails_for_its_own_bug_alone(change):
    report = change.report()
    old, new = sorted(report["findings"], key=lambda finding: finding["introduced"])
    assert (old["location"]["path"], old["introduced"]) == ("vendor/widget.c", False)
    assert new["introduced"] and report["run"]["failing"] == [new["id"]]


def test_every_result_has_a_location_in_the_repository(change):
    sarif = json.loads((change.out / "results.sarif").read_text())
    check_sarif(sarif)
    places = [result["locations"][0]["physicalLocation"] for result in sarif["runs"][0]["results"]]
    assert len(places) == 2
    assert all((change.folder / "project" / place["artifactLocation"]["uri"]).is_file() for place in places)


def test_the_summary_says_why_it_failed(change, github):
    assert "Failed.** 1 introduced finding" in step(change, github, "publish").summary
