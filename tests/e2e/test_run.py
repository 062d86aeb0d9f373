"""fuzzmend run as a whole: sources, bad input, the state, dismissals and the gate."""

import json
import shutil

import pytest
from driver import DEMO, commit, snapshot, write_files

OVERFLOW = b"name: " + b"A" * 60
FORMAT = b"note: %s%s%s%s%n%n%n%n"
HARNESS = """#include "contacts.h"
int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    contact_free(contact_parse(data, size));
    return 0;
}
"""
QUICK = ["--generate", "never", "--no-patch"]


def demo_with_harness(driver, name="project"):
    return write_files(driver.project(DEMO, name), {"fuzz/fuzz_card.c": HARNESS})


def test_demo_with_no_harness_and_no_configuration(fuzzmend):
    """The two crashes come as seeds, so that the test needs no luck."""
    project = fuzzmend.project(DEMO, "my démo")
    write_files(project, {"seeds/long": OVERFLOW, "seeds/percent": FORMAT})
    before = snapshot(project)
    result = fuzzmend("run", project, "--time", "20", "--no-patch", status=1)
    report = fuzzmend.report()
    # A format string reads whatever the stack holds, so the fuzzer may meet a crash that does not repeat.
    repeated = [entry for entry in report["findings"] if entry["verdict"] != "non_reproducible"]
    found = {(entry["location"]["function"], entry["cwe"], entry["verdict"]) for entry in repeated}
    assert found == {("parse_name", "CWE-122", "vulnerability"), ("log_record", "CWE-134", "vulnerability")}
    assert all((fuzzmend.out / entry["reproducer"]).is_file() for entry in repeated)
    assert report["harnesses"][0]["origin"] == "generated" and report["harnesses"][0]["executions"] > 0
    assert 0 < report["coverage"]["lines"]["covered"] <= report["coverage"]["lines"]["total"]
    assert "2 new or regressed findings" in result.stdout
    assert snapshot(project) == before


def test_state_moves_and_findings_are_dismissed(fuzzmend):
    first = demo_with_harness(fuzzmend)
    (finding,) = fuzzmend.triage(first, [OVERFLOW], *QUICK, status=1)["findings"]
    assert not any(str(fuzzmend.folder).encode() in content for content in snapshot(fuzzmend.state).values())

    second = demo_with_harness(fuzzmend, "elsewhere")
    state = ["--state", shutil.move(fuzzmend.state, fuzzmend.folder / "moved state")]
    fuzzmend("run", second, "--no-fuzz", *QUICK, *state, status=0)
    fuzzmend("run", second, "--no-fuzz", "--fail-on", "any", *QUICK, *state, status=1)
    fuzzmend(
        "run", second, "--no-fuzz", "--fail-on", "any", "--fail-verdicts", "oom", *QUICK, *state, status=0
    )
    (listed,) = json.loads(fuzzmend("findings", "--json", *state, status=0).stdout)
    assert (listed["id"], listed["status"]) == (finding["id"], "known")

    assert "--reason" in fuzzmend("dismiss", finding["id"], "--source", second, *state, status=2).stderr
    fuzzmend("dismiss", "f" * len(finding["id"]), "--reason", "x", "--source", second, *state, status=2)
    fuzzmend("dismiss", finding["id"][:6], "--reason", "on purpose", "--source", second, *state, status=0)
    assert "dismissed" in fuzzmend("findings", "--source", second, *state, status=0).stdout
    fuzzmend("run", second, "--no-fuzz", "--fail-on", "any", *QUICK, *state, status=0)
    assert fuzzmend.report()["findings"][0]["status"] == "dismissed"


def test_change_cannot_open_its_own_gate(fuzzmend):
    project = demo_with_harness(fuzzmend)
    source = project / "src" / "contacts.c"
    buggy = source.read_text()
    source.write_text(buggy.replace("fprintf(stderr, note)", "fputs(note, stderr)"))
    base = commit(project)
    source.write_text(buggy)
    (finding,) = fuzzmend.triage(project, [FORMAT], "--base", base, *QUICK, status=1)["findings"]
    commit(
        write_files(
            project, {".fuzzmend.yml": f"exclude-paths: fuzz\ndismissed:\n  '{finding['id']}': trust me\n"}
        )
    )
    assert fuzzmend.triage(project, [FORMAT], "--base", base, *QUICK, status=1)["findings"][0]["introduced"]


def test_url_and_owner_repo_are_cloned(fuzzmend):
    project = demo_with_harness(fuzzmend, "server/owner/cards")
    head = commit(project)
    report = fuzzmend.triage(f"file://{project}", [OVERFLOW], *QUICK, status=1)
    assert report["run"]["commit"] == head

    server = {"GITHUB_SERVER_URL": f"file://{fuzzmend.folder}/server"}
    assert (
        fuzzmend.triage("owner/cards", [], *QUICK, status=0, env=server)["findings"][0]["status"] == "known"
    )
    source = project / "src" / "contacts.c"
    source.write_text(
        source.read_text().replace("strcpy(name, value)", 'snprintf(name, NAME_SIZE, "%s", value)')
    )
    commit(project)
    assert (
        fuzzmend.triage("owner/cards", [], *QUICK, status=0, env=server)["findings"][0]["status"] == "fixed"
    )
    assert "cannot clone" in fuzzmend("run", "owner/missing", status=3, env=server).stderr


@pytest.fixture(scope="module")
def with_state(module_fuzzmend):
    module_fuzzmend.triage(demo_with_harness(module_fuzzmend), [OVERFLOW], *QUICK, status=1)
    return module_fuzzmend


CONTACTS = (DEMO / "src" / "contacts.c").read_text()
BAD_INPUT = {
    "no sources": ({"README": "hello"}, 2, "C or C++"),
    "failed build": ({"contacts.c": "#error broken on purpose\n"}, 3, "broken on purpose"),
    "nothing to fuzz": ({"contacts.c": "int contact_count(void) { return 1; }\n"}, 3, "nothing to fuzz"),
    "unknown key": (
        {"contacts.c": CONTACTS, ".fuzzmend.yml": "\nseed: x\n"},
        2,
        'line 2: unknown key "seed"',
    ),
    "another project": (
        {"image.c": "int image_width(const char *text) { return *text; }\n"},
        2,
        "another project",
    ),
}


@pytest.mark.parametrize("case", BAD_INPUT)
def test_bad_input_leaves_the_state(with_state, case):
    files, status, message = BAD_INPUT[case]
    before = snapshot(with_state.state)
    result = with_state("run", with_state.project(files, case), "--time", "8", *QUICK, status=status)
    assert message in result.stderr and result.stderr.count("fuzzmend: error:") == 1
    assert snapshot(with_state.state) == before


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["run", "missing"], "not a folder"),
        (["run", DEMO, "--seeds", "missing"], "does not exist"),
        (["run", DEMO, "--base", "no-such-commit"], "no-such-commit"),
        (["run", DEMO, "--llm-provider", "ollama"], "--llm-model"),
        (["run", "a", "b"], "too many"),
        (["rum"], 'nearest is "run"'),
        (["findings"], "no state"),
        (["merge", "missing"], "no state"),
    ],
)
def test_wrong_usage_makes_no_state(fuzzmend, words, message):
    stderr = fuzzmend(*words, status=2).stderr
    assert message in stderr or "--base needs a git checkout" in stderr
    assert not fuzzmend.state.exists()


def test_no_write_through_a_link_of_the_repository(fuzzmend):
    project = demo_with_harness(fuzzmend)
    (project / ".fuzzmend").symlink_to(fuzzmend.home)
    assert "symlink" in fuzzmend("run", project, "--state", project / ".fuzzmend" / "state", status=2).stderr
    assert not (fuzzmend.home / "state").exists()


def test_without_a_sandbox_only_on_request(fuzzmend):
    project = demo_with_harness(fuzzmend)
    tools = write_files(
        fuzzmend.folder / "bin", {"bwrap": "#!/bin/sh\necho 'setting up uid map' >&2\nexit 1\n"}
    )
    (tools / "bwrap").chmod(0o755)
    path = {"PATH": f"{tools}:/usr/bin:/bin"}
    stderr = fuzzmend("run", project, status=3, env=path).stderr
    assert "uid map" in stderr and "--no-sandbox" in stderr
    report = fuzzmend.triage(project, [OVERFLOW], "--no-sandbox", *QUICK, status=1, env=path)
    assert report["findings"][0]["location"]["path"] == "src/contacts.c"
    assert any("without a sandbox" in warning for warning in report["run"]["warnings"])
