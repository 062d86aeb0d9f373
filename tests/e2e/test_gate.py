"""When a run passes, fails, or could not tell."""

import json

import pytest
from driver import commit, git, write_files
from small import OWN, edit, failing, files, functions, harness, library

OVERREAD = "if (n && in[0] == 'x') return in[n];"


def change(project, name, old, new):
    """Commits the project, and then an edit on a branch. Returns the base."""
    base = commit(project)
    git(project, "checkout", "-qB", "topic")
    edit(project / name, old, new)
    commit(project)
    return base


def could_not_tell(fuzzmend, project, *words):
    """The reason of a run that ends with 3, which every report must give."""
    fuzzmend("run", project, *words, status=3)
    run = fuzzmend.report()["run"]
    assert run["incomplete"]
    assert not run["failed"]
    assert "Could not tell" in (fuzzmend.out / "summary.md").read_text()
    return run["reason"]


def crashes(fuzzmend, *inputs):
    folder = write_files(fuzzmend.folder / "inputs", dict(zip("abcdefgh", inputs, strict=False)))
    return ("--no-fuzz", "--crashes", folder)


@pytest.mark.parametrize("own_harness", [True, False])
def test_a_change_that_crashes_on_every_input_fails(fuzzmend, own_harness):
    sources = files(
        "static int one, *table = &one;\nfor (size_t i = 0; i <= n; i++) *table += i < n && in[i] > 9;"
    )
    if not own_harness:
        sources = {"take.c": sources["take.c"], "take.h": harness().split("\nint LLVM")[0]}
    project = fuzzmend.project(sources)
    base = change(project, "take.c", "table = &one", "table")
    (finding,) = failing(fuzzmend.triage(project, ["a"], "--no-patch", "--base", base, status=1))
    assert "before the change" in finding["verdict_reason"]
    assert "crafted" not in finding["analysis"]["attack_scenario"]


def test_a_change_may_ask_more_of_callers_that_change_with_it(fuzzmend):
    header = "#include <stddef.h>\nvoid ready(int *to);\nint take(const unsigned char *in, size_t n);\n"
    body = "if (n > 1 && in[0] == 'x') return *table;\nif (n && in[0] == 'y') return 2;"
    project = fuzzmend.project(
        {
            "take.c": files(body, "static int one, *table = &one;\nvoid ready(int *to) {\ntable = to;\n}")[
                "take.c"
            ],
            "take.h": header,
            "tests/use.c": '#include "../take.h"\nint main(void)\n{\n    return take(0, 0);\n}\n',
        }
    )
    base = change(project, "take.c", ", *table = &one;", ", *table;")
    edit(project / "tests/use.c", "return take", "ready(&(int){0});\n    return take")
    report = fuzzmend.triage(project, ["xx"], "--no-patch", "--base", base, status=0)
    assert [finding["verdict"] for finding in report["findings"]] == ["needs_investigation"]


@pytest.mark.parametrize("with_state", [True, False])
def test_a_new_caller_of_a_known_bug_is_a_finding_of_its_own(fuzzmend, with_state):
    before = """
        static int last(const uint8_t *in, size_t at) { return in[at]; }
        static int old_kind(const uint8_t *in, size_t n) { return last(in, n); }
        static int new_kind(const uint8_t *in, size_t n) { return 0; }
    """
    body = "if (n && in[0] == 'o') return old_kind(in, n);\nif (n && in[0] == 'n') return new_kind(in, n);"
    project = fuzzmend.project(files(body, before))
    if with_state:
        fuzzmend.triage(project, ["o"], *OWN, status=1)
    base = change(project, "take.c", "{ return 0; }", "{ return last(in, n + 1); }")
    report = fuzzmend.triage(project, ["o", "nn"], *OWN, "--base", base, status=1)
    (finding,) = failing(report)
    assert finding["call_chain"] == ["take", "new_kind", "last"]
    assert sorted(one["introduced"] for one in report["findings"]) == [False, True]


def test_another_way_to_a_known_bug_by_the_same_calls_is_not_introduced(fuzzmend):
    project = fuzzmend.project(files(OVERREAD))
    fuzzmend.triage(project, ["x"], *OWN, status=1)
    base = change(project, "take.c", "'x'", "'y'")
    (finding,) = fuzzmend.triage(project, ["y"], *OWN, "--base", base, status=0)["findings"]
    assert finding["introduced"] is False


@pytest.mark.parametrize(
    ("statement", "verdict"),
    [("for (volatile int i = 0; i == 0;) {}", "timeout"), ("free(malloc((size_t)in[0] << 28));", "oom")],
)
def test_a_change_that_hangs_or_fills_memory_fails(fuzzmend, statement, verdict):
    project = fuzzmend.project(files("if (n && in[0] == 'x') {\n/* here */\n}"))
    base = change(project, "take.c", "/* here */", statement)
    (finding,) = failing(fuzzmend.triage(project, ["x"], *OWN, "--base", base, status=1))
    assert finding["verdict"] == verdict
    if verdict == "oom":
        fuzzmend.triage(project, ["x"], *OWN, "--base", base, "--fail-verdicts", "vulnerability", status=0)
        fuzzmend.triage(project, ["x"], *OWN, "--base", "HEAD", status=0)


def test_the_base_has_its_own_submodule_commit(fuzzmend):
    module = fuzzmend.project({"limit.h": "#define LAST (n - 1)\n"}, "module")
    commit(module)
    project = fuzzmend.project(files("if (n) return in[LAST];", '#include "part/limit.h"'))
    commit(project)
    git(project, "-c", "protocol.file.allow=always", "submodule", "add", module, "part")
    base = commit(project)
    edit(project / "part/limit.h", "n - 1", "n")
    commit(project / "part")
    commit(project)
    fuzzmend.triage(project, ["x"], *OWN, "--base", base, status=1)


def test_the_base_has_its_own_build_settings(fuzzmend):
    settings = {"Makefile": "all:\n\t$(CC) -DSPARE=1 -c take.c && ar rc libtake.a take.o\n"}
    project = fuzzmend.project(files("if (n) return in[n - SPARE];") | settings)
    base = change(project, "Makefile", "SPARE=1", "SPARE=0")
    fuzzmend.triage(project, ["x"], *OWN, "--base", base, status=1)


def test_a_change_that_only_removes_has_changed_lines(fuzzmend):
    project = fuzzmend.project(files("if (n < 2)\n    return 1;\nif (in[0] == 7) return 2;"))
    base = change(project, "take.c", "if (n < 2)\n    return 1;\n", "")
    fuzzmend("run", project, "--no-fuzz", "--base", base, status=0)
    assert fuzzmend.report()["changes"]["lines"] == [{"path": "take.c", "lines": [8, 9]}]


@pytest.mark.parametrize("how", ["unbuilt", "unfetched"])
def test_without_its_base_a_run_can_tell_only_of_known_bugs(fuzzmend, how):
    project = fuzzmend.project(files(OVERREAD + "\nif (n && in[0] == 'y') abort();"))
    fuzzmend.triage(project, ["x"], *OWN, status=1)
    edit(project / "take.c", "return 0;", "return zero;")
    base = change(project, "take.c", "return zero;", "return 0;")
    words = (*OWN, "--base", base if how == "unbuilt" else "1" * 40)
    fuzzmend.triage(project, ["x"], *words, status=0)
    reason = could_not_tell(fuzzmend, project, *words, *crashes(fuzzmend, "y"))
    assert ("could not be built" if how == "unbuilt" else "not in this checkout") in reason


def test_a_bug_stays_new_until_the_default_branch_has_failed_on_it(fuzzmend):
    project = fuzzmend.project(files(OVERREAD))
    base = change(project, "take.c", "return 0;", "return 0; /* done */")
    fuzzmend.triage(project, ["x"], *OWN, "--base", base, "--scope", "default", status=0)
    fuzzmend("run", project, "--no-fuzz", *OWN, "--fail-on", "never", status=0)
    fuzzmend("run", project, "--no-fuzz", *OWN, "--scope", "change", status=1)
    write_files(fuzzmend.folder, {"blocked/report.json/file": ""})
    fuzzmend("run", project, "--no-fuzz", *OWN, "--out", fuzzmend.folder / "blocked", status=3)
    fuzzmend("run", project, "--no-fuzz", *OWN, status=1)
    fuzzmend("run", project, "--no-fuzz", *OWN, status=0)


STUCK = {
    "ignores": (
        'static volatile int ready;\nif (!ready) return 1;\nif (n && in[0]) puts("a");\nif (n > 4) return 2;',
        "Almost nothing",
    ),
    "exits": (
        'if (!getenv("TAKE_HOME")) exit(2);\nif (n && in[0])\n    return 3;\nif (n > 4)\n    return 2;',
        "Almost nothing",
    ),
    "crashes": ('return *getenv("TAKE_HOME") + (n && in[0]);', "on every input"),
    "hangs": ("for (volatile size_t i = 0; i < n;) {}", "on every input"),
}


@pytest.mark.parametrize("kind", STUCK)
def test_a_run_that_fuzzed_nothing_could_not_tell(fuzzmend, kind):
    body, cause = STUCK[kind]
    assert cause in could_not_tell(fuzzmend, fuzzmend.project(files(body)), *OWN, "--time", 6, "--jobs", 1)


def test_a_shipped_harness_that_does_not_build_is_no_pass(fuzzmend):
    optional = {"fuzz_extra.c": harness(before="#include <not/installed.h>")}
    project = fuzzmend.project(files("return n && in[0];") | optional)
    fuzzmend.triage(project, ["a"], *OWN, status=0)
    write_files(project, {"fuzz_stale.c": harness("take(in, n, 3);")})
    reason = could_not_tell(fuzzmend, project, *OWN, *crashes(fuzzmend, "a"))
    assert "fuzz_stale does not build" in reason
    assert "too many arguments" in reason
    assert "fuzz_extra" not in reason


def test_a_change_that_takes_a_harness_its_header_is_no_pass(fuzzmend):
    second = {"fuzz_second.c": harness(before='#include "second.h"'), "second.h": "\n"}
    project = fuzzmend.project(files("return n && in[0];") | second)
    base = commit(project)
    (project / "second.h").unlink()
    commit(project)
    assert "fuzz_second" in could_not_tell(fuzzmend, project, *OWN, "--base", base, "--time", 5)


def test_a_failed_build_writes_reports_that_close_no_alert(fuzzmend):
    project = fuzzmend.project(files(OVERREAD))
    fuzzmend.triage(project, ["x"], *OWN, status=1)
    edit(project / "take.c", "return 0;", "return missing_name;")
    assert "missing_name" in could_not_tell(fuzzmend, project, *OWN)
    assert fuzzmend.report()["run"]["aborted"]
    assert len(json.loads((fuzzmend.out / "results.sarif").read_text())["runs"][0]["results"]) == 1


def test_the_own_bug_of_a_change_comes_before_known_ones(fuzzmend):
    slow = "".join(
        f"if (n && in[0] == {kind}) {{ usleep(PAUSE); return in[n + {kind}]; }}\n" for kind in range(12)
    )
    project = fuzzmend.project(
        files(
            slow + "if (n && in[0] == 'z') return late(in, n - 1);",
            "#include <unistd.h>\n#define PAUSE 0\n"
            "static int late(const uint8_t *in, size_t at) { return in[at]; }",
        )
    )
    fuzzmend.triage(project, [bytes([kind]) for kind in range(12)], *OWN, status=1)
    edit(project / "take.c", "PAUSE 0", "PAUSE 2000000")
    base = change(project, "take.c", "n - 1", "n")
    report = fuzzmend.triage(project, ["z"], *OWN, "--base", base, "--time", 8, status=1)
    assert functions(failing(report)) == ["late"]


def test_what_matches_nothing_is_named(fuzzmend):
    project = fuzzmend.project(files(OVERREAD) | {"take.h": harness().split("\nint LLVM")[0]})
    (finding,) = fuzzmend.triage(project, ["x"], *OWN, status=1)["findings"]
    settings = f"""
        exclude-paths: [vendr]
        entry-points: [take, "tke_*"]
        pin-entry-points: [pinned]
        exclude-entry-points: [gone]
        dismissed: {{"{finding["id"][:7].upper()}": fine, "abcdef123456": stale}}
    """
    write_files(project, {".fuzzmend.yml": settings, "Fuzzmend.yaml": "", ".github/fuzzmend.yml": ""})
    fuzzmend("run", project, "--no-fuzz", "--fail-on", "any", "--time", "1 hour 5 min", status=0)
    warnings = "\n".join(fuzzmend.report()["run"]["warnings"])
    for typed in (
        "vendr",
        "tke_*",
        "pinned",
        "gone",
        "abcdef123456",
        "Fuzzmend.yaml",
        ".github/fuzzmend.yml",
    ):
        assert typed in warnings
    assert '"take"' not in warnings
    assert finding["id"][:7] not in warnings


TWO_WAYS = {
    "Makefile": "PART = take\nlibtake.a: $(PART).o\n\t$(AR) rcs $@ $^\n",
    "none.c": library(""),
    ".fuzzmend.yml": "build-command: make\n",
}


@pytest.mark.parametrize(
    "change, status",
    [
        ({".fuzzmend.yml": "build-command: make PART=none\n"}, 1),
        ({"Makefile": TWO_WAYS["Makefile"].replace("= take", "= none")}, 3),
    ],
)
def test_a_change_cannot_pass_by_building_less(fuzzmend, change, status):
    project = fuzzmend.project(files("") | TWO_WAYS)
    base = commit(project)
    commit(write_files(project, {"take.c": library("if (n > 3) return in[n];")} | change))
    crashes = write_files(fuzzmend.folder / "given", {"a": "long"})
    fuzzmend("run", project, "--base", base, "--no-fuzz", "--crashes", crashes, *OWN, status=status)
