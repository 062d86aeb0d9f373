"""Findings from run to run, and against the base of a change."""

from driver import commit, git

OWN_HARNESS = ("--generate", "never", "--no-patch")

HARNESS = """\
#include <stddef.h>
#include <stdint.h>
int parse(const char *text, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size > 0)
        parse((const char *)data, size);
    return 0;
}
"""

LIBRARY = """\
#include <stddef.h>

static int read_old(const char *text, size_t size)
{
    return text[size];
}

static int read_new(const char *text, size_t size)
{
    return text[size - 1] + 1;
}

int parse(const char *text, size_t size)
{
    if (text[0] == 'o')
        return read_old(text, size);
    return text[0] == 'n' ? read_new(text, size) : 0;
}
"""
FIX_OLD = ("text[size];", "text[size - 1];")
BREAK_NEW = ("text[size - 1] + 1", "text[size] + 1")


def library(fuzzmend, source=LIBRARY):
    return fuzzmend.project({"parse.c": source, "fuzz_parse.c": HARNESS})


def edit(project, old, new, name="parse.c"):
    text = (project / name).read_text()
    assert old in text
    (project / name).write_text(text.replace(old, new))


def recheck(fuzzmend, project, *words, status):
    fuzzmend("run", project, "--no-fuzz", *OWN_HARNESS, *words, status=status)
    (finding,) = fuzzmend.report()["findings"]
    return finding


def by_function(report, key):
    return {one["location"]["function"]: one[key] for one in report["findings"]}


def test_life_of_a_finding(fuzzmend):
    project = library(fuzzmend)
    (found,) = fuzzmend.triage(project, ["o"], *OWN_HARNESS, status=1)["findings"]
    assert found["status"] == "new"

    edit(project, "read_old", "read_renamed")
    finding = recheck(fuzzmend, project, status=0)
    assert (finding["id"], finding["status"], finding["location"]["function"]) == (
        found["id"],
        "known",
        "read_renamed",
    )

    # A harness that no longer reaches the bug has not fixed it.
    edit(project, "size > 0", "size > 100", "fuzz_parse.c")
    assert recheck(fuzzmend, project, status=0)["status"] == "known"

    edit(project, *FIX_OLD)
    assert recheck(fuzzmend, project, status=0)["status"] == "fixed"
    fuzzmend("reproduce", found["id"], "--source", project, status=0)

    edit(project, *reversed(FIX_OLD))
    finding = recheck(fuzzmend, project, status=1)
    assert (finding["id"], finding["status"]) == (found["id"], "regressed")


def test_a_finding_that_cannot_be_replayed_stays_open(fuzzmend):
    project = library(fuzzmend)
    fuzzmend.triage(project, ["o"], *OWN_HARNESS)
    edit(project, *FIX_OLD)
    edit(project, "parse(", "parse_text(")
    edit(project, "parse(", "parse_text(", "fuzz_parse.c")
    assert recheck(fuzzmend, project, status=0)["status"] == "known"
    assert "no longer builds" in str(fuzzmend.report()["run"]["warnings"])


def test_a_dismissal_follows_edits(fuzzmend):
    project = library(fuzzmend)
    (found,) = fuzzmend.triage(project, ["o"], *OWN_HARNESS)["findings"]
    fuzzmend("dismiss", found["id"], "--reason", "Callers add a NUL", "--source", project, status=0)
    edit(project, "text[size];", "text[size] == ' ';")
    (finding,) = fuzzmend.triage(project, ["other"], *OWN_HARNESS, status=0)["findings"]
    assert (finding["id"], finding["status"]) == (found["id"], "dismissed")


def test_a_fix_must_hold_for_every_input(fuzzmend):
    project = library(fuzzmend)
    fuzzmend.triage(project, ["o", "other"], *OWN_HARNESS)
    edit(project, "    return text[size];", "    if (size == 1)\n        return 0;\n    return text[size];")
    assert recheck(fuzzmend, project, status=0)["status"] == "known"


def test_a_bad_index_that_comes_to_crash_is_the_same_finding(fuzzmend):
    source = """\
static struct { char cells[4]; char spare[60]; } table;
int parse(const char *text, unsigned long size)
{
    table.cells[text[0] & 7] = 1;
    return table.cells[size & 3];
}
"""
    project = library(fuzzmend, source)
    (found,) = fuzzmend.triage(project, ["5"], *OWN_HARNESS, status=1)["findings"]
    edit(project, " char spare[60];", "")
    finding = recheck(fuzzmend, project, status=0)
    assert (finding["id"], finding["status"], finding["type"]) == (
        found["id"],
        "known",
        "global-buffer-overflow",
    )


def test_a_crash_that_does_not_come_again_fails_no_run(fuzzmend):
    # Inputs that are triaged together share a /tmp, which the replay of one alone finds empty.
    source = """\
#include <sys/stat.h>
int parse(const char *text, unsigned long size)
{
    if (text[0] == 'a')
        return mkdir("/tmp/armed", 0700);
    struct stat status;
    return stat("/tmp/armed", &status) == 0 ? text[size] : 0;
}
"""
    (finding,) = fuzzmend.triage(library(fuzzmend, source), ["a", "b"], *OWN_HARNESS, status=0)["findings"]
    assert finding["verdict"] == finding["rule_verdict"] == "non_reproducible"


def test_a_change_answers_for_its_own_bug_alone(fuzzmend):
    project = library(fuzzmend)
    base = commit(project)
    git(project, "checkout", "-q", "-b", "change")
    edit(project, "read_old", "read_renamed")
    commit(project)
    edit(project, *BREAK_NEW)
    culprit = commit(project)
    (project / "NEWS").write_text("Nothing\n")
    commit(project)

    for _ in range(2):
        report = fuzzmend.triage(project, ["o", "n"], *OWN_HARNESS, "--base", base, status=1)
        assert by_function(report, "introduced") == {"read_renamed": False, "read_new": True}
        assert by_function(report, "introduced_by") == {"read_renamed": None, "read_new": culprit}

    edit(project, *reversed(BREAK_NEW))
    commit(project)
    report = fuzzmend.triage(project, [], *OWN_HARNESS, "--base", base, status=0)
    assert by_function(report, "status") == {"read_renamed": "new", "read_new": "fixed"}

    git(project, "checkout", "-q", "main")
    fuzzmend("run", project, "--no-fuzz", *OWN_HARNESS, status=0)
    assert fuzzmend.report()["findings"] == []


def test_a_bug_behind_a_new_api_is_introduced(fuzzmend):
    project = library(fuzzmend)
    base = commit(project)
    edit(
        project,
        "int parse(",
        "int parse_more(const char *text, size_t size)\n{\n    return text[size] * 2;\n}\n\nint parse(",
    )
    edit(project, "parse(", "parse_more(", "fuzz_parse.c")
    report = fuzzmend.triage(project, ["x"], *OWN_HARNESS, "--base", base, status=1)
    assert by_function(report, "introduced") == {"parse_more": True}


def test_a_bug_that_a_fix_uncovers_is_not_introduced(fuzzmend):
    project = library(fuzzmend, LIBRARY.replace(*BREAK_NEW))
    edit(
        project,
        "        return read_old(text, size);",
        "        return read_old(text, size) ? read_new(text, size) : 0;",
    )
    base = commit(project)
    edit(project, *FIX_OLD)
    report = fuzzmend.triage(project, ["o"], *OWN_HARNESS, "--base", base, status=0)
    assert by_function(report, "introduced") == {"read_new": False}
