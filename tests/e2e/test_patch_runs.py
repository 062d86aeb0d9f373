"""Patches from run to run: unfinished checks, changed sources, and duplicates."""

import re

from driver import DEMO, PROJECTS, git

PLANTED = PROJECTS / "planted"
NEVER = ("--generate", "never", "--verbose")

TWO_WRITERS = """\
#include <stdlib.h>
#include <string.h>

#include "parse.h"

static void copy_plain(char *copy, const char *text)
{
    strcpy(copy, text);
}

static void copy_upper(char *copy, const char *text, size_t length)
{
    for (size_t at = 0; at < length; at++)
        copy[at] = text[at] & ~32;
    copy[length] = 0;
}

int parse(const char *text, size_t size)
{
    size_t length = strlen(text);
    if (size < 3 || length < 3 || text[1] != ':')
        return -1;
    char *copy = malloc(length);
    if (text[0] == 'p')
        copy_plain(copy, text);
    if (text[0] == 'u')
        copy_upper(copy, text, length);
    free(copy);
    return 0;
}
"""

DEMO_HARNESS = """\
#include <stdint.h>
#include "contacts.h"
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    contact_free(contact_parse((const char *)data, size));
    return 0;
}
"""


def project_with(fuzzmend, source):
    files = {name: (PLANTED / name).read_text() for name in ("parse.h", "fuzz_parse.c")}
    return fuzzmend.project(files | {"parse.c": source})


def run_again(fuzzmend, project, *words):
    """The findings after a run with no new input, and the checks that it spent time on."""
    log = fuzzmend("run", project, "--no-fuzz", *NEVER, *words).stderr
    return fuzzmend.report()["findings"], re.findall(r"patch for \w+: (\w+)", log)


def test_both_demo_bugs_are_fixed(fuzzmend):
    project = fuzzmend.project(DEMO)
    harness = fuzzmend.folder / "fuzz.c"
    harness.write_text(DEMO_HARNESS)
    inputs = [b"name: " + b"x" * 40, b"note: %s%s%s%s%n%s%s%s"]
    findings = fuzzmend.triage(project, inputs, "--harness", harness)["findings"]
    assert sorted(one["location"]["function"] for one in findings) == ["log_record", "parse_name"]
    for finding in findings:
        assert set(finding["patch"]["checks"].values()) == {"passed"}
        git(project, "apply", fuzzmend.out / finding["patch"]["path"])
    fuzzmend("run", project, "--no-fuzz", "--harness", harness, status=0)
    assert [one["status"] for one in fuzzmend.report()["findings"]] == ["fixed", "fixed"]


def test_checks_go_on_and_follow_the_source(fuzzmend):
    source = (PLANTED / "zero_divisor.c").read_text()
    project = project_with(fuzzmend, source)
    slow = ("--test-command", "sleep 4")
    fuzzmend.triage(project, [b"9/0"], *NEVER, "--no-patch")
    # The tests get at most half of the time that is left, so they cannot end in this run.
    (finding,), _ = run_again(fuzzmend, project, *slow, "--time", "7s")
    checks = finding["patch"]["checks"] if finding["patch"] else {}
    passed = {check for check, result in checks.items() if result == "passed"}
    assert "tests" not in passed

    (finding,), spent = run_again(fuzzmend, project, *slow)
    assert set(finding["patch"]["checks"].values()) == {"passed"}
    assert "tests" in spent and not passed & set(spent)
    assert run_again(fuzzmend, project, *slow)[1] == []

    (project / "parse.c").write_text(source.replace("parts", "pieces"))
    (finding,), spent = run_again(fuzzmend, project)
    assert "+    if (pieces == 0)\n" in finding["patch"]["diff"]
    assert "reproducer" in spent


def test_a_duplicate_comes_back_when_it_outlives_the_fix(fuzzmend):
    project = project_with(fuzzmend, TWO_WRITERS)
    findings = fuzzmend.triage(project, [b"p:x", b"u:x"], *NEVER, status=1)["findings"]
    duplicate, original = sorted(findings, key=lambda finding: finding["verdict"])
    assert (duplicate["verdict"], duplicate["patch"]) == ("duplicate", None)
    assert "malloc(length + 1)" in original["patch"]["diff"]

    call = f"        {original['location']['function']}(copy, text"
    (project / "parse.c").write_text(TWO_WRITERS.replace(call, "        if (size == 0)\n    " + call))
    after = {one["id"]: one for one in run_again(fuzzmend, project)[0]}
    assert after[original["id"]]["status"] == "fixed"
    assert after[duplicate["id"]]["verdict"] == "vulnerability"
    assert "malloc(length + 1)" in after[duplicate["id"]]["patch"]["diff"]
