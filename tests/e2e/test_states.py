"""The state of every release opens whole, and its findings keep their ids."""

import json
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest
from driver import DEMO, ROOT, snapshot

RELEASES = sorted(path.parent for path in (ROOT / "tests" / "states").glob("*/state.sql"))
DEMO_CRASHES = [b"name: " + b"A" * 60, b"note: %s%s%s%s%n%n%n%n"]


def verdicts_of(findings):
    return {finding["id"]: finding["verdict"] for finding in findings}


def recorded(release):
    return json.loads((release / "findings.json").read_text())


def test_this_version_has_a_state(fuzzmend):
    assert fuzzmend("--version").stdout.split()[1] in [release.name for release in RELEASES]


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_released_state_opens_whole(fuzzmend, release):
    shutil.copytree(release / "corpus", fuzzmend.state / "corpus")
    with closing(sqlite3.connect(fuzzmend.state / "state.db")) as database:
        database.executescript((release / "state.sql").read_text())

    assert verdicts_of(json.loads(fuzzmend("findings", "--json", status=0).stdout)) == recorded(release)

    fuzzmend("run", DEMO, "--no-fuzz", "--no-patch", status=0)
    report = fuzzmend.report()
    assert verdicts_of(report["findings"]) == recorded(release)
    assert {finding["status"] for finding in report["findings"]} == {"known"}
    assert report["run"]["warnings"] == []
    assert snapshot(fuzzmend.state / "corpus") == snapshot(release / "corpus")


def test_fresh_findings_get_the_released_ids(fuzzmend):
    report = fuzzmend.triage(DEMO, DEMO_CRASHES, "--no-patch")
    for release in RELEASES:
        assert verdicts_of(report["findings"]) == recorded(release)


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_released_archive_opens_whole_and_is_not_saved_in_the_clear(fuzzmend, release):
    old = fuzzmend.folder / "old"
    shutil.copytree(release / "corpus", old / "corpus")
    with closing(sqlite3.connect(old / "state.db")) as database:
        database.executescript((release / "state.sql").read_text())
    files = [str(path) for path in sorted(snapshot(old), reverse=True)]
    subprocess.run(["tar", "--zstd", "-cf", "../old.tar.zst", *files], cwd=old, check=True)

    fuzzmend("state", "unpack", "--archive", "old.tar.zst", status=0)
    findings = json.loads(fuzzmend("findings", "--json", status=0).stdout)
    assert verdicts_of(findings) == recorded(release)
    assert snapshot(fuzzmend.state / "corpus") == snapshot(release / "corpus")

    fuzzmend("state", "pack", "--archive", "new.tar.zst", "--visibility", "public", status=0)
    saved = subprocess.check_output(["zstd", "-dc", fuzzmend.folder / "new.tar.zst"])
    clues = [text for entry in findings for text in (entry["id"], entry["type"])]
    assert clues and [clue for clue in clues if clue.encode() in saved] == []
