"""Runs the real binary in scratch folders."""

import json
import os
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BINARY = ROOT / "build" / "fuzzmend"
PROJECTS = ROOT / "tests" / "projects"
DEMO = ROOT / "examples" / "demo"
SCHEMAS = Path(os.environ.get("FUZZMEND_SCHEMAS", ROOT.parent / "shared" / "schemas"))
SARIF_SCHEMA = ROOT / "build" / "tools" / "sarif-schema.json"  # from .ci/install-tools


def write_files(folder, files):
    """Writes {relative path: text or bytes} below a folder and returns the folder."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def snapshot(folder):
    """Every file below a folder, with its content."""
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def git(folder, *words):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    command = ["git", *identity, "-c", "init.defaultBranch=main", *map(str, words)]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout.strip()


def commit(folder, message="Change"):
    """Commits all of a folder, making it a repository first, and returns the commit."""
    git(folder, "init", "-q")
    git(folder, "add", "-A")
    git(folder, "commit", "-q", "--allow-empty", "-m", message)
    return git(folder, "rev-parse", "HEAD")


class Driver:
    """Commands run in `folder`, so that the default --state and --out are `state` and `out`."""

    def __init__(self, folder):
        self.folder = folder
        self.state = folder / ".fuzzmend" / "state"
        self.out = folder / ".fuzzmend" / "out"
        self.home = folder / "home"
        self.home.mkdir(parents=True, exist_ok=True)
        self.env = {"PATH": "/usr/local/bin:/usr/bin:/bin", "HOME": str(self.home), "LANG": "C.UTF-8"}

    def start(self, *words, env=None, **options):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(
            [BINARY, *map(str, words)],
            cwd=self.folder,
            env=self.env | (env or {}),
            text=True,
            errors="replace",
            **pipes | options,
        )

    def __call__(self, *words, status=None, env=None, timeout=300):
        """Runs a command to its end and, where `status` is given, asserts it."""
        with self.start(*words, env=env) as process:
            try:
                out, err = process.communicate(timeout=timeout)
            finally:
                process.kill()
        assert status is None or process.returncode == status, f"exit {process.returncode}\n{out}\n{err}"
        return subprocess.CompletedProcess(words, process.returncode, out, err)

    def project(self, source, name="project"):
        """A project made from {path: text}, or a copy of a folder or of one in tests/projects."""
        if isinstance(source, dict):
            return write_files(self.folder / name, source)
        return Path(shutil.copytree(PROJECTS / source, self.folder / name, symlinks=True))

    def triage(self, project, inputs, *words, status=None, env=None):
        """Runs --no-fuzz on a list of inputs, which needs no luck, and returns report.json."""
        crashes = self.folder / "crashes"
        shutil.rmtree(crashes, ignore_errors=True)
        crashes.mkdir()
        write_files(crashes, {str(index): content for index, content in enumerate(inputs)})
        result = self("run", project, "--no-fuzz", "--crashes", crashes, *words, status=status, env=env)
        assert result.returncode in (0, 1), result.stderr
        return self.report()

    def report(self):
        return json.loads((self.out / "report.json").read_text())
