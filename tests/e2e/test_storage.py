"""fuzzmend state: archives, encryption, the storage repository, and findings taken back from GitHub."""

import hashlib
import io
import json
import os
import random
import re
import shutil
import subprocess
import tarfile
from concurrent.futures import ThreadPoolExecutor

import mock_git
import pytest
import widget
from driver import BINARY, Driver, git, snapshot, write_files
from github_job import step
from mock_github import GitHub, serve

KEY = {"FUZZMEND_STATE_KEY": "correct horse battery"}
TOKEN = {"FUZZMEND_STORAGE_TOKEN": mock_git.TOKEN}


def add_inputs(state, *inputs):
    write_files(state / "corpus" / "fuzz_widget", {hashlib.sha1(data).hexdigest(): data for data in inputs})


def corpus(state):
    return set(snapshot(state / "corpus").values())


def functions(fuzzmend, state):
    listed = json.loads(fuzzmend("findings", "--json", "--state", state, status=0).stdout)
    return sorted(finding["location"]["function"] for finding in listed)


def tells_of_a_finding(state):
    content = b"".join(snapshot(state).values())
    return any(clue in content for clue in (b"stack-buffer-overflow", widget.tag("name") + b"X"))


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    """Two runs on one project, which found a different bug each."""
    runs = {}
    for part in ("name", "city"):
        driver = runs[part] = Driver(tmp_path_factory.mktemp(part))
        project = driver.project(widget.files(bugs=["name", "city"], seeds=[]))
        driver.triage(project, [widget.crash(part)], *widget.QUICK, status=1)
        add_inputs(driver.state, part.encode(), b"shared")
    return runs


@pytest.fixture
def first(originals, tmp_path):
    return shutil.copytree(originals["name"].state, tmp_path / "first")


@pytest.fixture
def second(originals, tmp_path):
    return shutil.copytree(originals["city"].state, tmp_path / "second")


@pytest.fixture
def server(tmp_path):
    git(tmp_path, "init", "--bare", "-q", "storage.git")
    with serve(mock_git.GitServer(tmp_path)) as site:
        site.flags = ["--storage-repo", f"{site.url}/storage.git"]
        yield site


def pack(fuzzmend, state, *words, env=None):
    return fuzzmend("state", "pack", "--state", state, "--archive", "archive", *words, env=env, status=0)


def unpack(fuzzmend, state, env=None, status=0):
    return fuzzmend("state", "unpack", "--state", state, "--archive", "archive", env=env, status=status)


def test_an_archive_folds_into_a_state_and_shows_its_counts(fuzzmend, first, second):
    count = len(corpus(first))
    wanted = corpus(first) | corpus(second)
    assert f"saved {count} corpus files" in pack(fuzzmend, first).stderr
    for _ in range(2):
        assert f"restored {count} corpus files" in unpack(fuzzmend, second).stderr
    assert corpus(second) == wanted and functions(fuzzmend, second) == ["read_city", "read_name"]


def test_the_largest_inputs_stay_behind(fuzzmend, first, tmp_path):
    large = [random.Random(size).randbytes(size) for size in (400_000, 500_000, 600_000)]
    add_inputs(first, *large)
    assert "max-mb" in pack(fuzzmend, first, "--max-mb", "1").stderr
    unpack(fuzzmend, "copy")
    assert corpus(tmp_path / "copy") == corpus(first) - {large[2]}
    assert functions(fuzzmend, "copy") == ["read_name"]


def test_findings_can_stay_out(fuzzmend, first, tmp_path):
    pack(fuzzmend, first, "--without-findings")
    unpack(fuzzmend, "copy")
    assert tells_of_a_finding(first) and not tells_of_a_finding(tmp_path / "copy")
    assert corpus(tmp_path / "copy") == corpus(first)


@pytest.mark.parametrize("other_key", [{}, {"FUZZMEND_STATE_KEY": "another key"}])
def test_without_the_key_there_is_the_corpus_and_nothing_is_lost(
    fuzzmend, github, first, tmp_path, other_key
):
    pack(fuzzmend, first, env=KEY)
    result = step(
        fuzzmend, github, "state", "unpack", "--state", "copy", "--archive", "archive", env=other_key
    )
    assert result.outputs == {"locked": "true"}
    assert corpus(tmp_path / "copy") == corpus(first) and not tells_of_a_finding(tmp_path / "copy")

    pack(fuzzmend, "copy", env=other_key)
    unpack(fuzzmend, "opened", env={"FUZZMEND_STATE_KEY": KEY["FUZZMEND_STATE_KEY"] + "\r\n"})
    assert functions(fuzzmend, "opened") == ["read_name"]


@pytest.mark.parametrize("private, words", [(True, []), (False, ["--disclose"]), (False, [])])
def test_a_public_cache_holds_no_withheld_finding(fuzzmend, github, first, tmp_path, private, words):
    github.private = private
    step(fuzzmend, github, "state", "pack", "--state", first, "--archive", "archive", *words)
    unpack(fuzzmend, "copy")
    assert tells_of_a_finding(tmp_path / "copy") == bool(private or words)


def test_a_change_packs_only_what_it_added(fuzzmend, first, tmp_path):
    later = write_files(tmp_path, {"mark": ""}) / "mark"
    for file in first.glob("corpus/*/*"):
        os.utime(file, (1, 1))
    add_inputs(first, b"added")
    fuzzmend("state", "pack", "--state", first, "--archive", "archive", "--newer-than", later, status=0)
    unpack(fuzzmend, "copy")
    assert corpus(tmp_path / "copy") == {b"added"}


@pytest.mark.parametrize(
    "name, kind",
    [
        ("../escaped", tarfile.REGTYPE),
        ("corpus/../" + "0" * 40, tarfile.REGTYPE),
        ("state.db", tarfile.SYMTYPE),
    ],
)
def test_a_foreign_archive_is_refused(fuzzmend, first, tmp_path, name, kind):
    entry = tarfile.TarInfo(name)
    entry.type, entry.linkname = kind, "../escaped"
    with tarfile.open(tmp_path / "archive", "w") as archive:
        archive.addfile(entry, io.BytesIO())
    assert "cannot restore" in unpack(fuzzmend, first, status=2).stderr
    assert not (tmp_path / "escaped").exists() and functions(fuzzmend, first) == ["read_name"]


def test_a_cut_archive_costs_the_state_nothing(fuzzmend, first, second, tmp_path):
    pack(fuzzmend, second)
    (tmp_path / "archive").write_bytes((tmp_path / "archive").read_bytes()[:-40])
    unpack(fuzzmend, first, status=2)
    assert "read_name" in functions(fuzzmend, first)


def test_a_push_that_loses_a_race_loses_nothing(fuzzmend, server, first, second, tmp_path):
    wanted = corpus(first) | corpus(second)
    with serve(GitHub()) as proxy:
        env = TOKEN | KEY | {"http_proxy": proxy.url}

        def push(state):
            return fuzzmend("state", "push", "--state", state, *server.flags, env=env, status=0)

        server.before_push = lambda: push(second)
        assert mock_git.TOKEN not in push(first).stderr
        fuzzmend("state", "pull", "--state", "copy", *server.flags, env=env, status=0)
    assert not proxy.requests and not server.before_push
    assert corpus(tmp_path / "copy") == wanted and functions(fuzzmend, "copy") == ["read_city", "read_name"]
    git(tmp_path, "clone", "-q", "-b", "fuzzmend-state", "storage.git", "clone")
    assert not tells_of_a_finding(tmp_path / "clone")


def test_many_pushes_at_once(fuzzmend, server, first, tmp_path):
    states = [shutil.copytree(first, tmp_path / f"run{index}") for index in range(5)]

    def push(state):
        add_inputs(state, state.name.encode())
        fuzzmend("state", "push", "--state", state, *server.flags, env=TOKEN, status=0)

    with ThreadPoolExecutor(len(states)) as pool:
        list(pool.map(push, states))
    fuzzmend("state", "pull", "--state", "copy", *server.flags, env=TOKEN, status=0)
    assert corpus(tmp_path / "copy") == corpus(first) | {state.name.encode() for state in states}


def test_history_and_a_minimised_corpus_stay_small(fuzzmend, first, tmp_path):
    git(tmp_path, "init", "--bare", "-q", "local.git")
    words = ["--state", first, "--storage-repo", tmp_path / "local.git"]
    fuzzmend("state", "push", *words, status=0)
    shutil.rmtree(first / "corpus")
    add_inputs(first, b"enough")
    for _ in range(21):
        fuzzmend("state", "push", *words, status=0)
    assert int(git(tmp_path / "local.git", "rev-list", "--count", "fuzzmend-state")) <= 20
    fuzzmend("state", "pull", "--state", "copy", *words[2:], status=0)
    assert corpus(tmp_path / "copy") == {b"enough"}


def test_storage_faults_name_their_remedy(fuzzmend, server, first, tmp_path):
    push = ["state", "push", "--state", first, *server.flags]
    assert "storage-token" in fuzzmend(*push, env={"FUZZMEND_STORAGE_TOKEN": "expired0123"}, status=3).stderr
    server.public = True
    assert "not withheld" in fuzzmend(*push, "--visibility", "public", env=TOKEN, status=0).stderr

    work = write_files(tmp_path / "work", {"README": "not a state"})
    for words in (
        ["init", "-q"],
        ["add", "."],
        ["commit", "-qm", "Work"],
        ["push", "../storage.git", "main"],
    ):
        git(work, *words)
    assert "another branch" in fuzzmend(*push, "--storage-branch", "main", env=TOKEN, status=2).stderr
    assert git(tmp_path / "storage.git", "rev-parse", "main") == git(work, "rev-parse", "main")


def test_a_lost_state_gets_its_findings_back_from_issues(fuzzmend, github, originals):
    github.has_scanning = False
    step(fuzzmend, github, "publish", "--out", originals["name"].out)
    assert "took back 1 finding" in step(fuzzmend, github, "state", "recall").log

    project = fuzzmend.project(widget.files(bugs=["name"], seeds=[]))
    step(fuzzmend, github, "run", project, "--no-fuzz", *widget.QUICK)
    (finding,) = fuzzmend.report()["findings"]
    step(fuzzmend, github, "publish")
    (issue,) = github.issues()
    assert (finding["status"], finding["verdict"], issue["state"]) == ("known", "vulnerability", "open")
    assert not github.comments


def test_the_command_in_an_issue_reproduces_with_no_state(fuzzmend, github, originals):
    step(fuzzmend, github, "publish", "--out", originals["name"].out)
    script = re.search("```sh\n(.*?)```", github.issues()[0]["body"], re.S)[1]
    checkout = fuzzmend.project(widget.files(bugs=["name"], seeds=[]))
    env = fuzzmend.env | {"PATH": f"{BINARY.parent}:{fuzzmend.env['PATH']}"}
    result = subprocess.run(["sh", "-c", script], cwd=checkout, env=env, capture_output=True, text=True)
    assert result.returncode == 1 and "read_name" in result.stdout, result.stderr


def test_only_a_maintainer_dismisses_in_an_issue_or_an_alert(fuzzmend, github, originals, first):
    step(fuzzmend, github, "publish", "--out", originals["name"].out)
    run = ["run", originals["name"].folder / "project", "--no-fuzz", "--fail-on", "any", *widget.QUICK]

    def expect(status):
        step(fuzzmend, github, "state", "recall", "--state", first)
        step(fuzzmend, github, *run, "--state", first, status=status)

    for state, by, status in [
        ("closed", "stale[bot]", 1),
        ("closed", "triager", 1),
        ("closed", "maintainer", 0),
        ("open", None, 1),
    ]:
        github.set_state(1, state, "not_planned" if by else "reopened", by=by)
        expect(status)
    github.dismiss_alert(*github.open_alerts())
    expect(0)
    step(fuzzmend, github, "publish")
    assert [alert["state"] for alert in github.alerts.values()] == ["dismissed"]
    assert github.issues()[0]["state_reason"] == "not_planned"
