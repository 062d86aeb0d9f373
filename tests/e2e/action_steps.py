"""Runs single steps of action.yml with no runner, and with no variable that GitHub would not set."""

import re
import subprocess
from pathlib import Path

import yaml
from driver import ROOT
from mock_github import REPOSITORY

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
STEPS = {step["id"]: step for step in ACTION["runs"]["steps"] if "id" in step}


class Steps:
    """`facts` are variables of the runner's, or the EVENT_* that action.yml takes from the event."""

    def __init__(self, folder, workspace, inputs=None, **facts):
        self.folder, self.workspace = folder, workspace
        self.values = {f"inputs.{name}": entry.get("default", "") for name, entry in ACTION["inputs"].items()}
        self.values |= {f"inputs.{name}": value for name, value in ({"token": ""} | (inputs or {})).items()}
        self.facts = {
            "PATH": "/usr/bin:/bin:/usr/sbin:/sbin",
            "HOME": str(folder),
            "RUNNER_TEMP": str(folder),
            "GITHUB_ACTION_PATH": str(ROOT),
            "GITHUB_OUTPUT": str(folder / "output"),
            "GITHUB_STEP_SUMMARY": str(folder / "summary"),
            "GITHUB_SERVER_URL": "https://github.invalid",
            "GITHUB_REPOSITORY": REPOSITORY,
            "GITHUB_EVENT_NAME": "schedule",
            "GITHUB_REF": "refs/heads/main",
            "GITHUB_ACTOR": "somebody",
            "GITHUB_JOB": "fuzz",
            "GITHUB_RUN_ID": "1",
            "GITHUB_RUN_ATTEMPT": "1",
            "EVENT_DEFAULT_BRANCH": "main",
            "EVENT_HEAD_REPOSITORY": REPOSITORY,
        } | facts

    def start(self, name):
        step = STEPS[name]
        env = {key: self.values.get(value.strip("${ }"), "") for key, value in step["env"].items()}
        Path(self.facts["GITHUB_OUTPUT"]).write_text("")
        return subprocess.Popen(
            # A test run that a shell started in the background would hand on an ignored SIGINT.
            ["env", "--default-signal=INT", "bash", "-eo", "pipefail", "-c", step["run"]],
            cwd=self.workspace,
            env=env | self.facts,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def __call__(self, name, status=0):
        """Runs the step of that id and returns its log."""
        with self.start(name) as process:
            log = process.communicate(timeout=300)[0]
        assert process.returncode == status, log
        for key, value in re.findall("(.*?)=(.*)", Path(self.facts["GITHUB_OUTPUT"]).read_text()):
            self.values[f"steps.{name}.outputs.{key}"] = value
        return log

    def output(self, step, name):
        return self.values.get(f"steps.{step}.outputs.{name}")

    def prepare(self, script=None):
        """The first step, and then in place of a build our binary, or a shell script."""
        self("prepare")
        self.job = Path(self.output("prepare", "job"))
        program = self.job / "program" / "fuzzmend"
        program.parent.mkdir()
        if script:
            program.write_text(f"#!/bin/bash\n{script}\n")
            program.chmod(0o755)
        else:
            program.symlink_to(ROOT / "build" / "fuzzmend")
        return self
