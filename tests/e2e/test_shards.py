"""Four shards and their merge. Each has seeds of its own, so each finds what no other does."""

import json
import re
import shutil

import pytest
import widget
from driver import commit, snapshot, write_files
from github_job import step


def covered_lines(out):
    return set(re.findall(r"^DA:(\d+),[1-9]", (out / "coverage.lcov").read_text(), re.M))


def report_in(out):
    return json.loads((out / "report.json").read_text())


@pytest.fixture(scope="module")
def shards(module_fuzzmend):
    """The folder of each, which holds its `state` and `out`."""
    project = module_fuzzmend.project(widget.files(bugs=widget.PARTS, seeds=[]))
    commit(project)
    folders = [module_fuzzmend.folder / part for part in widget.PARTS]
    for number, folder in enumerate(folders, 1):
        write_files(folder, {"seeds/fits": widget.tag(folder.name), "seeds/long": widget.crash(folder.name)})
        words = ["--state", folder / "state", "--out", folder / "out", "--seeds", folder / "seeds"]
        words += ["--shard", f"{number}/4", "--time", "8", "--engines", "libfuzzer", "--stop-on-plateau"]
        module_fuzzmend("run", project, *words, *widget.QUICK, status=1)
    return folders


def test_a_merge_holds_every_finding_and_all_coverage(fuzzmend, shards):
    fuzzmend("merge", *(shard / "state" for shard in shards), status=1)
    merged, reports = fuzzmend.report(), [report_in(shard / "out") for shard in shards]
    assert [widget.parts_of(report) for report in reports] == [[part] for part in widget.PARTS]
    assert widget.parts_of(merged, status="new") == sorted(widget.PARTS)

    lines = [covered_lines(shard / "out") for shard in shards]
    assert covered_lines(fuzzmend.out) == set.union(*lines) and set.union(*lines) not in lines
    assert merged["coverage"]["lines"]["covered"] > max(r["coverage"]["lines"]["covered"] for r in reports)
    assert merged["run"]["executions"] == sum(report["run"]["executions"] for report in reports)
    corpora = [set(snapshot(shard / "state" / "corpus")) for shard in shards]
    assert set(snapshot(fuzzmend.state / "corpus")) == set.union(*corpora)


def test_a_finding_that_two_shards_have_is_one(fuzzmend, shards):
    twin = shutil.copytree(shards[0] / "state", fuzzmend.folder / "twin")
    fuzzmend("merge", shards[0] / "state", twin, status=1)
    assert widget.parts_of(fuzzmend.report()) == ["name"]


def test_only_the_merge_publishes_and_a_lost_shard_closes_no_alert(fuzzmend, github, shards):
    step(fuzzmend, github, "publish", "--out", shards[0] / "out")
    assert not github.requests
    states = [shard / "state" for shard in shards]
    fuzzmend("merge", *states, status=1)
    step(fuzzmend, github, "publish")
    alerts = set(github.open_alerts())
    assert len(alerts) == len(github.issues()) == 4

    fuzzmend("merge", *states[:3], fuzzmend.folder / "lost", "--fail-on", "never", status=3)
    assert "1 shard was lost" in step(fuzzmend, github, "publish").summary
    assert set(github.open_alerts()) == alerts
    assert [issue["state"] for issue in github.issues()] == ["open"] * 4


def test_a_merge_needs_a_state(fuzzmend):
    assert "no state to merge" in fuzzmend("merge", "missing", status=2).stderr
