"""A repository on the mock GitHub, whose workflows act runs with the real action.yml."""

import itertools
import json
import os
import re
import shutil
import socket
import subprocess
import sys
from dataclasses import dataclass

import yaml
from action_steps import Steps
from driver import ROOT, commit, git, write_files
from github_job import SERVER, event_of
from mock_github import REPOSITORY, GitHub, serve

ACT = shutil.which("act", path=f"{ROOT}/build/tools/bin:{os.environ['PATH']}")
IMAGE = "ubuntu20"  # what act calls ubuntu-latest
OURS = "OWNER/fuzzmend@v1"
STAND_INS = ROOT / "tests" / "action"

# act looks for the internet at start, so it gets a network with nothing but loopback. The mock
# listens there on a socket that this hands back.
INSIDE = """import os, socket, subprocess, sys
subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
listener = socket.create_server(("127.0.0.1", 8080))
socket.send_fds(socket.socket(fileno=0), [b"."], [listener.fileno()])
os.execv(sys.argv[1], sys.argv[1:])
"""


@dataclass
class Run:
    number: int
    passed: bool
    log: str
    artifacts: object

    def report(self):
        assert (self.artifacts / "fuzzmend-report").exists(), self.log
        return json.loads((self.artifacts / "fuzzmend-report" / "report.json").read_text())


class Repository:
    def __init__(self, folder, files, inputs):
        """`inputs` are added to each use of the action."""
        self.folder, self.inputs = folder, inputs
        self.github, self.numbers, self.secrets = GitHub(), itertools.count(100), {}
        self.store, self.clone, self.action = folder / "store", folder / "clone", folder / "action"
        self.store.mkdir(parents=True)
        git(self.store, "init", "-q", "--bare", "origin.git")
        git(self.store / "origin.git", "config", "uploadpack.allowAnySHA1InWant", "true")
        self.push("main", files)
        for name in ("action", "cmd", "mutators", "dictionaries"):
            shutil.copytree(ROOT / name, self.action / name)
        for name in ("action.yml", "Makefile"):
            shutil.copy(ROOT / name, self.action)

    def push(self, branch, files):
        if self.clone.exists():
            exists = git(self.clone, "branch", "--list", branch)
            git(self.clone, "checkout", "-q", *([branch] if exists else ["-b", branch, "main"]))
        head = commit(write_files(self.clone, files))
        git(self.clone, "push", "-q", self.store / "origin.git", branch)
        return head

    def push_pull(self, branch, files, origin=REPOSITORY):
        """Opens or updates the pull request of a branch, and makes its merge commit."""
        head = self.push(branch, files)
        pulls = [pull for pull in self.github.pulls.values() if pull["head"]["ref"] == branch]
        pull = pulls[0] if pulls else self.github.add_pull(head, branch, origin)
        pull["head"]["sha"] = head
        pull["files"] = [
            {"filename": name, "patch": "@@" + git(self.clone, "diff", "main...", name).partition("@@")[2]}
            for name in git(self.clone, "diff", "--name-only", "main...").splitlines()
        ]
        git(self.clone, "checkout", "-q", "--detach", "main")
        git(self.clone, "merge", "-q", "--no-ff", "-m", "Merge", branch)
        git(self.clone, "push", "-qf", self.store / "origin.git", f"HEAD:refs/pull/{pull['number']}/merge")
        return pull

    def cache_program(self):
        """Puts the binary under test in the cache, as an earlier run would have built it."""
        steps = Steps(self.folder, self.clone, ImageOS=IMAGE)
        steps("prepare")
        steps("install")
        entry = {"key": steps.output("install", "program-key"), "ref": "refs/heads/main"}
        folder = self.store / "cache" / "program"
        shutil.copytree(ROOT / "build" / "libexec", folder / "files" / "libexec")
        shutil.copy(ROOT / "build" / "fuzzmend", folder / "files")
        (folder / "entry.json").write_text(json.dumps(entry | {"path": ".fuzzmend/cache/program"}))

    def cached_states(self):
        """The archives, the oldest first."""
        return sorted(self.store.glob("cache/*/files/state.tar.zst"), key=lambda file: file.stat().st_mtime)

    def wipe_states(self):
        for archive in self.cached_states():
            shutil.rmtree(archive.parents[1])

    def write_workflow(self, file, inputs):
        """Returns what the workflow's last job may do."""
        workflow = yaml.safe_load(file.read_text())
        workflow["on"] = workflow.pop(True)  # as YAML 1.1 reads that key
        for job in workflow["jobs"].values():
            for step in job["steps"]:
                if step["uses"] == OURS:
                    step["with"] = step.get("with", {}) | self.inputs | inputs
        write_files(self.folder, {"act/workflow.yml": json.dumps(workflow)})
        return job.get("permissions", workflow["permissions"])

    def run(self, workflow, name="schedule", pull=None, event=None, again=None, inputs=None):
        """Runs a workflow for an event of main or of a pull request, or a Run `again`."""
        self.github.permissions = self.write_workflow(workflow, inputs or {})
        secrets = self.secrets
        if pull and pull["head"]["repo"]["full_name"] != REPOSITORY:
            self.github.permissions, secrets = dict.fromkeys(self.github.permissions, "read"), {}
        ref = f"refs/pull/{pull['number']}/merge" if pull else "refs/heads/main"
        payload = event_of(self.github, pull) | (event or {})
        if pull:
            payload["pull_request"]["base"] = {"sha": git(self.clone, "rev-parse", "main"), "ref": "main"}
        number = again.number if again else next(self.numbers)
        env = {
            "GITHUB_API_URL": "http://127.0.0.1:8080",
            "GITHUB_SERVER_URL": SERVER,
            "GITHUB_REPOSITORY": REPOSITORY,
            "GITHUB_RUN_ID": number,
            "GITHUB_RUN_ATTEMPT": 2 if again else 1,
            "GITHUB_REF": ref,
            "SHA_REF": git(self.store / "origin.git", "rev-parse", ref),
            "STAND_IN_STORE": self.store,
            "STAND_IN_PROGRAM": STAND_INS / "stand_in.py",
        }
        write_files(self.folder, {"act/event.json": json.dumps(payload)})
        passed, log = self.act("pull_request" if pull else name, env, secrets)
        assert not self.github.violations and "the cache refused" not in log, log
        branch, origin = (
            (pull["head"]["ref"], pull["head"]["repo"]["full_name"]) if pull else ("main", REPOSITORY)
        )
        for folder in self.store.glob(f"artifacts/{number}/*"):
            self.github.add_artifact(folder, number, branch, origin)
        return Run(number, passed, log, self.store / "artifacts" / str(number))

    def act(self, event, env, secrets):
        words = [ACT, event, "-W", "workflow.yml", "-e", "event.json", "-P", "ubuntu-latest=-self-hosted"]
        words += ["--action-offline-mode", "--no-skip-checkout", "--no-cache-server", "--concurrent-jobs=1"]
        words += ["--container-daemon-socket=-", f"--local-repository={OURS}={self.action}"]
        uses = re.findall(r"(actions/([\w-]+))[\w/]*(@\w+)", (ROOT / "action.yml").read_text())
        for repository, folder, version in {*uses, ("actions/checkout", "checkout", "@v7")}:
            words.append(f"--local-repository={repository}{version}={STAND_INS / 'stand-ins' / folder}")
        words += [f"--env={name}={value}" for name, value in env.items()]
        words += [f"--secret={name}={value}" for name, value in secrets.items()]
        words.append(f"--secret=GITHUB_TOKEN={self.github.token}")

        bare = {"PATH": "/usr/bin:/bin:/usr/sbin:/sbin", "HOME": str(self.folder / "home")}
        ours, theirs = socket.socketpair()
        with ours, theirs:
            process = subprocess.Popen(
                ["unshare", "--map-root-user", "--net", sys.executable, "-c", INSIDE, *words],
                cwd=self.folder / "act",
                env=bare | {"ACT_DISABLE_VERSION_CHECK": "1"},
                stdin=theirs,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
            )
            theirs.close()
            sockets = socket.recv_fds(ours, 1, 1)[1]
        assert sockets, process.communicate()
        with process, serve(self.github, socket.socket(fileno=sockets[0])):
            log = process.communicate(timeout=1800)[0]
        (self.folder / "last.log").write_text(log)
        shutil.rmtree(self.folder / "home" / ".cache" / "fuzzmend", ignore_errors=True)
        return process.returncode == 0, log
