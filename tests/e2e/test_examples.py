"""The workflows in examples/ under act."""

import json
import subprocess
import tempfile
from pathlib import Path

import pytest
import widget
from action_runner import ACT, Repository
from driver import ROOT, git, snapshot
from test_action import INPUTS

pytestmark = pytest.mark.skipif(not ACT, reason="the example workflows need act: run .ci/install-tools")
EXAMPLES = ROOT / "examples"
FORK = "visitor/widget"


def public_repository(folder, bugs):
    repository = Repository(folder, widget.files(bugs), INPUTS)
    repository.github.private = False
    repository.secrets["FUZZMEND_STATE_KEY"] = "correct horse battery"
    repository.cache_program()
    return repository


def exposes(repository, run, part):
    """Whether the log, an issue, an artifact or the cache tells of the bug in that part."""
    shown = b"".join(snapshot(run.artifacts).values()) + (run.log + repository.github.public_text()).encode()
    stored = b""
    for archive in [*repository.cached_states(), *run.artifacts.rglob("*.tar.zst")]:
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run(["cmake", "-E", "tar", "xf", archive], cwd=folder, check=True)
            stored += b"".join(snapshot(Path(folder)).values())
    assert b"SQLite format" in stored
    clues = (b"stack-buffer-overflow", widget.tag(part) + b"X" * 9)
    return f"read_{part}".encode() in shown or any(clue in shown + stored for clue in clues)


def test_shards_and_their_merge(tmp_path):
    repository = public_repository(tmp_path, ["name", "city"])
    run = repository.run(EXAMPLES / "sharded.yml")
    github = repository.github
    assert not run.passed and run.log.count("Job succeeded") == 4 and run.log.count("Job failed") == 1
    assert len(github.uploads) == 1 and len(github.open_alerts()) == len(github.issues()) == 2
    assert len(repository.cached_states()) == 5 and not exposes(repository, run, "name")


def test_a_fork_and_its_relay(tmp_path):
    repository = public_repository(tmp_path, ["name"])
    github = repository.github
    storage = tmp_path / "storage.git"
    git(tmp_path, "init", "-q", "--bare", storage)
    inputs = {"storage-repo": str(storage)}
    nightly = repository.run(EXAMPLES / "nightly.yml", inputs=inputs)
    assert len(github.open_alerts()) == 1 and git(storage, "branch", "--list", "fuzzmend/acme/widget/default")
    assert not exposes(repository, nightly, "name")

    pull = repository.push_pull("topic", {"src/widget.c": widget.source(["name", "city"])}, FORK)
    run = repository.run(EXAMPLES / "pull-request.yml", pull=pull, inputs=inputs)
    assert not run.passed and "read_city" in run.log and not github.comments
    assert "read_name" not in run.log + json.dumps(run.report())

    facts = {"id": run.number, "event": "pull_request", "conclusion": "failure", "head_branch": "topic"}
    facts |= {"head_sha": pull["head"]["sha"], "head_repository": {"full_name": FORK}}
    relay = repository.run(EXAMPLES / "forks.yml", "workflow_run", event={"workflow_run": facts})
    (comment,) = github.comments_on(pull["number"])
    assert relay.passed and "read_city" in comment["body"] and "read_name" not in github.public_text()
