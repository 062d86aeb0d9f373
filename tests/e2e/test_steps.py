"""The action's scripts one by one: inputs, the base in a shallow checkout, keys, and how a job ends."""

import signal

import pytest
from action_steps import Steps
from driver import commit, git, write_files
from github_job import commands

PRINT_FLAGS = 'printf "%s\\n" "$@"'
PULL = {"GITHUB_EVENT_NAME": "pull_request", "GITHUB_REF": "refs/pull/1/merge"}


@pytest.fixture
def project(tmp_path):
    return write_files(tmp_path / "project", {"a.c": ""})


@pytest.fixture(scope="module")
def origin(tmp_path_factory):
    """A branch of four commits, which left main three commits ago, and its merge into main."""
    folder = tmp_path_factory.mktemp("origin")
    commits = {"fork": commit(write_files(folder, {"a.c": ""}))}
    git(folder, "config", "uploadpack.allowAnySHA1InWant", "true")
    for branch, count in (("topic", 4), ("main", 3)):
        git(folder, "checkout", "-q", "-B", branch, commits["fork"])
        for index in range(1, count + 1):
            commits[f"{branch}{index}"] = commit(write_files(folder, {f"{branch}.c": str(index)}))
    git(folder, "checkout", "-q", "-b", "merged")
    git(folder, "merge", "-q", "--no-ff", "-m", "Merge", "topic")
    return folder, commits | {"merge": git(folder, "rev-parse", "HEAD"), "zero": "0" * 40, "gone": "e" * 40}


def flags_after_base(tmp_path, origin, head, inputs=None, **facts):
    """Checks out one commit, as actions/checkout does."""
    folder, commits = origin
    checkout = tmp_path / "checkout"
    git(tmp_path, "init", "-q", checkout)
    git(checkout, "remote", "add", "origin", f"file://{folder}")
    git(checkout, "fetch", "-q", "--depth=1", "origin", commits[head])
    git(checkout, "checkout", "-q", "FETCH_HEAD")
    facts = {name: commits.get(value, value) for name, value in facts.items()}
    steps = Steps(tmp_path, checkout, {"token": "ghs_fetch0123"} | (inputs or {}), **facts)
    log = steps.prepare(PRINT_FLAGS)("base")
    assert "extraheader" not in (checkout / ".git" / "config").read_text()
    return dict(line.partition("=")[::2] for line in steps("run").splitlines()), log


BASES = {
    "a merge commit, with its first parent, though the event is behind": (
        "merge",
        PULL | {"EVENT_BASE": "main1", "EVENT_HEAD": "topic4"},
        "main3",
    ),
    "a branch of four commits, with its merge base": (
        "topic4",
        PULL | {"EVENT_BASE": "main3", "EVENT_HEAD": "topic4"},
        "fork",
    ),
    "a push, with the commit before": (
        "main3",
        {"GITHUB_EVENT_NAME": "push", "EVENT_BEFORE": "main1"},
        "main1",
    ),
    "a new branch, with where it left the default branch": (
        "topic4",
        {"GITHUB_EVENT_NAME": "push", "GITHUB_REF": "refs/heads/topic", "EVENT_BEFORE": "zero"},
        "fork",
    ),
    "the first push, with nothing": ("main3", {"GITHUB_EVENT_NAME": "push", "EVENT_BEFORE": "zero"}, None),
    "a schedule, with nothing": ("main3", {}, None),
}


@pytest.mark.parametrize("case", BASES)
def test_what_is_compared(tmp_path, origin, case):
    head, facts, base = BASES[case]
    flags, log = flags_after_base(tmp_path, origin, head, **facts)
    assert flags.get("--base") == origin[1].get(base) and not commands(log)
    assert flags["--scope"] == ("change" if "GITHUB_REF" in facts else "default")
    assert flags["--time"] == ("5m" if facts else "15m")


@pytest.mark.parametrize("wanted, base", [("HEAD~2", "topic2"), ("origin/main", "fork"), ("none", None)])
def test_a_base_can_be_named(tmp_path, origin, wanted, base):
    flags, _ = flags_after_base(tmp_path, origin, "topic4", {"base": wanted}, **PULL, EVENT_BASE="main3")
    assert flags.get("--base") == origin[1].get(base)


def test_a_base_that_cannot_be_fetched_is_still_named(tmp_path, origin):
    flags, _ = flags_after_base(tmp_path, origin, "topic4", **PULL, EVENT_BASE="gone")
    assert flags["--base"] == "e" * 40 and "--fail-on" not in flags


@pytest.mark.parametrize(
    "name, value",
    [
        ("mode", "fuzz"),
        ("sarif", "maybe\n::add-mask::x"),
        ("shard", "0/4"),
        ("category", "a,b"),
        ("source", "no"),
    ],
)
def test_a_bad_input_is_one_error(tmp_path, project, name, value):
    ((level, _, text),) = commands(Steps(tmp_path, project, {name: value})("prepare", status=2))
    assert level == "error" and (name in text or "actions/checkout" in text)


def test_another_system_is_refused(tmp_path, project):
    assert "ubuntu-latest" in Steps(tmp_path, project, RUNNER_OS="macOS")("prepare", status=3)


def test_a_package_is_a_name_and_nothing_else(tmp_path, project):
    bad, good = (Steps(tmp_path, project, {"packages": text}) for text in ("make -oX=y", "make,\r\n  git\n"))
    assert "not a package name" in bad.prepare()("install", status=2)
    assert "installing" not in good.prepare()("install")


def test_one_cache_key_for_each_run_attempt_shard_and_category(tmp_path, project):
    jobs = [
        Steps(tmp_path, project),
        Steps(tmp_path, project, GITHUB_RUN_ID="2"),
        Steps(tmp_path, project, GITHUB_RUN_ATTEMPT="2"),
        Steps(tmp_path, project, {"shard": "1/2"}),
        Steps(tmp_path, project, {"shard": "2/2"}),
        Steps(tmp_path, project, {"category": "server"}, ImageOS="another"),
    ]
    assert len({job.prepare().output("prepare", "state-cache-key") for job in jobs}) == len(jobs)
    for job in jobs[-3:]:
        job("install")
    assert len({job.output("install", "program-key") for job in jobs[-3:]}) == 2


def test_the_repository_cannot_bring_its_own_program(tmp_path, project):
    write_files(project, {".fuzzmend/cache/program/fuzzmend": "planted"})
    Steps(tmp_path, project)("prepare")
    assert not (project / ".fuzzmend" / "cache").exists()


def test_a_fork_is_fuzzed_without_the_model(tmp_path, project):
    steps = Steps(
        tmp_path, project, {"llm-provider": "claude"}, **PULL, EVENT_HEAD_REPOSITORY="visitor/widget"
    )
    log = steps.prepare(PRINT_FLAGS)("run")
    assert "without a model" in log and "--llm-provider" not in log


@pytest.mark.parametrize(
    "exit_status, inputs, status, result",
    [
        (0, {}, 0, "passed"),
        (1, {}, 1, "findings"),
        (1, {"shard": "1/2"}, 0, "findings"),
        (139, {}, 3, "error"),
    ],
)
def test_only_the_last_step_fails(tmp_path, project, exit_status, inputs, status, result):
    steps = Steps(tmp_path, project, inputs).prepare(f"exit {exit_status}")
    for name in ("run", "save", "publish"):
        steps(name)
    steps("finish", status=status)
    assert steps.output("finish", "result") == result


def test_a_shard_is_packed_before_the_states_of_others_are_folded_in(tmp_path, project):
    inputs = {"shard": "1/2", "storage-repo": "acme/storage"}
    steps = Steps(tmp_path, project, inputs).prepare('echo "$2" "$(basename -- "${@: -1}")"')
    write_files(steps.job, {"state/state.db": "", "out/report.json": '"aborted": false'})
    first, second, third = steps("save").splitlines()
    assert (first, second.split()[0], third) == (
        "pack shard-1-of-2.tar.zst",
        "push",
        "pack --without-findings",
    )


def test_a_run_that_could_not_start_says_why(tmp_path):
    project = write_files(tmp_path / "project", {"a.c": ""})
    steps = Steps(tmp_path, project, {"time": "soon"}).prepare()
    steps("run")
    ((level, _, text),) = commands(steps("finish", status=2))
    assert level == "error" and "soon" in text and "soon" in (tmp_path / "summary").read_text()


def test_a_cancelled_job_stops_the_run_and_waits_for_it(tmp_path, project):
    script = "trap 'sleep 0.2; echo saved; exit 3' TERM; echo started; for _ in {1..600}; do sleep 0.1; done"
    steps = Steps(tmp_path, project).prepare(script)
    with steps.start("run") as process:
        assert process.stdout.readline() == "started\n"
        process.send_signal(signal.SIGINT)
        assert process.communicate()[0] == "saved\n" and process.returncode == 0
    steps("finish", status=3)


TREE = {
    "Makefile": "table.c: table.txt $(wildcard *.proto)\nEXTRA = README.md\n",
    "a.c": '#include "words.list"\n',
    ".github/workflows/own.yml": "uses: acme/fuzzmend@v1\n",
}
FUZZED = [
    "a.c",
    "sub dir/New.H",
    "Makefile",
    "table.txt",
    "x.proto",
    "words.list",
    ".github/workflows/own.yml",
]
SKIPPED = ["README.md", "docs/a b.txt", "bindings/run.py", ".github/workflows/other.yml"]


@pytest.mark.parametrize("changed", FUZZED + SKIPPED)
def test_a_change_that_no_build_reads_is_not_fuzzed(tmp_path, changed):
    project = write_files(tmp_path / "project", TREE)
    base = commit(project)
    commit(write_files(project, {changed: TREE.get(changed, "") + "more\n"}))
    steps = Steps(tmp_path, project, **PULL, EVENT_BASE=base, EVENT_HEAD="").prepare()
    log = steps("base") + steps("skip")
    assert bool(steps.output("skip", "skipped")) == ("Nothing was fuzzed" in log) == (changed in SKIPPED)
    if changed in SKIPPED:
        steps("finish")
        assert steps.output("finish", "result") == "passed"
