"""action.yml against the table of options, the manual and GitHub's rules; and fuzzmend init."""

import re

import pytest
import yaml
from action_steps import ACTION, Steps
from driver import ROOT, commit, git, write_files

# Where things are kept is the action's business, and nobody watches a dashboard on a runner.
NO_INPUT = {"state", "out", "work", "dashboard", "port", "help"}
WORKFLOW = ".github/workflows/fuzzmend.yml"
TEXT = "a 'b' \"c\" $(touch injected) `touch injected` ; --no-sandbox"
VALID = {"shard": "2/3", "mode": "run", "category": "default"}


def options_of(fuzzmend, command):
    """{name: (whether it takes a value, whether it repeats)}"""
    rows = re.findall(r"^  --([\w-]+)( \S+)?(.*)", fuzzmend(command, "--help", status=0).stdout, re.M)
    return {name: (bool(value), "Repeatable" in rest) for name, value, rest in rows if name not in NO_INPUT}


def flags_for(folder, inputs):
    steps = Steps(folder, write_files(folder / "project", {"a.c": ""}), inputs)
    words = steps.prepare('printf "%s\\n" "$@"')("run").splitlines()[4:]
    return [word for word in words if not word.startswith("--work=")]


def test_each_option_of_run_is_an_input_that_arrives_as_text(fuzzmend):
    options = options_of(fuzzmend, "run")
    assert len(options) > 30 and set(options) <= set(ACTION["inputs"])
    inputs, wanted = {}, []
    for name, (takes_value, repeats) in options.items():
        value = VALID.get(name, TEXT)
        inputs[name] = f" {value}\r\n\r\nsecond\n" if repeats else value if takes_value else "True"
        wanted.append(f"--{name}={value}" if takes_value else f"--{name}")
        wanted += [f"--{name}=second"] * repeats
    assert sorted(flags_for(fuzzmend.folder, inputs)) == sorted(wanted)
    assert not list(fuzzmend.folder.rglob("injected"))


def test_an_unset_input_passes_no_flag(tmp_path):
    assert flags_for(tmp_path, {"disclose": "false"}) == [
        "--time=15m",
        "--install-packages",
        "--scope=default",
    ]


def test_each_input_is_an_option_or_the_actions_own(fuzzmend):
    options = {name for command in ("run", "state", "publish") for name in options_of(fuzzmend, command)}
    own = {"mode", "source", "packages", "token", "cache", "state-key", "storage-token"}
    assert {name for name in ACTION["inputs"] if not {name, f"no-{name}"} & options} == own
    assert set(re.findall(r"inputs\.([\w-]+)", yaml.dump(ACTION["runs"]))) == set(ACTION["inputs"])


def test_the_manual_lists_each_input_and_output():
    manual = (ROOT / "docs" / "action.md").read_text()
    assert [name for name in [*ACTION["inputs"], *ACTION["outputs"]] if f"`{name}`" not in manual] == []


def test_the_steps_keep_the_rules_that_act_does_not():
    known = set()
    for step in ACTION["runs"]["steps"]:
        assert set(step) <= {"name", "id", "if", "shell", "run", "env", "uses", "with", "continue-on-error"}
        assert "${{" not in step.get("run", step.get("uses")) and ("run" in step) == ("shell" in step)
        assert set(re.findall(r"steps\.([\w-]+)\.", str(step))) <= known and "secrets." not in str(step)
        known.add(step.get("id"))
    for script in (ROOT / "action" / "steps").iterdir():
        assert not re.search("INPUT_|ACTIONS_RUNTIME", script.read_text())


@pytest.mark.parametrize("file", sorted(ROOT.glob("examples/*.yml")), ids=lambda file: file.name)
def test_an_example_uses_real_inputs(file):
    steps = [step for job in yaml.safe_load(file.read_text())["jobs"].values() for step in job["steps"]]
    ours = [step for step in steps if "fuzzmend" in step["uses"]]
    assert ours and all(set(step["with"]) <= set(ACTION["inputs"]) for step in ours)


def test_init_follows_the_repository_and_replaces_nothing(fuzzmend):
    project = fuzzmend.project({"it's lib/a.c": "", ".gitmodules": ""})
    commit(project)
    git(project, "branch", "-m", "master")
    fuzzmend("init", "acme/fuzzmend@v1", "--source", project / "it's lib", status=0)
    workflow = yaml.load((project / WORKFLOW).read_text(), yaml.BaseLoader)
    checkout, ours = workflow["jobs"]["fuzz"]["steps"]
    assert workflow["on"]["push"]["branches"] == ["master"] and checkout["with"]["submodules"] == "recursive"
    assert (ours["uses"], ours["with"]["source"]) == ("acme/fuzzmend@v1", "it's lib")
    writes = dict.fromkeys(("security-events", "issues", "pull-requests"), "write")
    assert workflow["permissions"] == {"contents": "read", "actions": "read"} | writes

    (project / WORKFLOW).write_text("mine")
    assert "--force" in fuzzmend("init", "--source", project, status=2).stderr
    fuzzmend("init", "a/b@c\nrun: x", "--force", "--source", project, status=2)
    assert (project / WORKFLOW).read_text() == "mine"
    assert "replace OWNER" in fuzzmend("init", "--force", "--source", project, status=0).stdout


def test_init_sets_the_state_key_once(fuzzmend, github):
    project = fuzzmend.project({"a.c": ""})
    commit(project)
    git(project, "remote", "add", "origin", "git@github.invalid:acme/widget.git")
    env = {"GITHUB_API_URL": github.url, "GH_TOKEN": github.token + "\n"}
    words = ["init", "--force", "--source", project]
    assert "was not set" in fuzzmend(*words, env=env, status=0).stdout and not github.secrets
    github.permissions["secrets"] = "write"
    first = fuzzmend(*words, env=env, status=0).stdout
    key = github.secrets["FUZZMEND_STATE_KEY"]
    assert len(key) > 40 and key in first
    assert "set already" in fuzzmend(*words, env=env, status=0).stdout
    assert github.secrets == {"FUZZMEND_STATE_KEY": key} and not github.violations


def test_each_nested_action_is_pinned_to_a_commit():
    uses = [step["uses"] for step in ACTION["runs"]["steps"] if "uses" in step]
    assert uses and all(re.search("@[0-9a-f]{40}$", name) for name in uses)
