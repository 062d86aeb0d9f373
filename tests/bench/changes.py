#!/usr/bin/python3
"""Sends pull requests to real libraries: harmless ones must pass, and a reverted fix must fail."""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Callable
from pathlib import Path

from trial import HERE, Json, has_function, remove_old_crashes

BUGS = tomllib.loads((HERE / "bugs.toml").read_text())
FIXES = tomllib.loads((HERE / "patches.toml").read_text())
CODE = {".c", ".cpp", ".cc", ".h", ".hpp"}


def rewrite(path: Path, edit: Callable[[str], str]) -> None:
    path.write_bytes(edit(path.read_bytes().decode("latin-1")).encode("latin-1"))


def add_comments(source: Path, place: Json) -> None:
    rewrite(
        source / place["path"],
        lambda text: "/* A note. */\n\n" + text.replace("\n}\n", "\n}\n\n/* Next. */\n"),
    )


def rename(source: Path, place: Json) -> None:
    name = place["function"].split("::")[-1]
    for path in source.rglob("*"):
        if path.suffix in CODE and not path.is_symlink():
            rewrite(path, lambda text: re.sub(rf"\b{name}\b", name + "_renamed", text))


def move(source: Path, place: Json) -> None:
    """The faulty function goes to a file of its own, which the old one includes."""
    path = source / place["path"]
    lines = path.read_bytes().splitlines(keepends=True)
    ends = [number for number, line in enumerate(lines) if line.rstrip() == b"}"]
    start = max(end for end in ends if end < place["line"]) + 1
    end = min(end for end in ends if end >= place["line"]) + 1
    path.with_name("moved.h").write_bytes(b"".join(lines[start:end]))
    path.write_bytes(b"".join([*lines[:start], b'#include "moved.h"\n', *lines[end:]]))


def add_function(source: Path, place: Json) -> None:
    function = "int count_dots(const char *text)\n{\n    int dots = 0;\n    for (; *text; text++)\n"
    function += "        dots += *text == '.';\n    return dots;\n}\n"
    rewrite(source / place["path"], lambda text: f"{text}\nint count_dots(const char *text);\n{function}")


HARMLESS = {
    "cjson": [add_comments, rename, move, add_function],
    "tinyxml": [add_comments, rename, move],
    "yajl": [rename, move, add_function],
}
REVERTED = ["cjson", "yajl", "tinyxml", "libmodbus", "xz-utils", "giflib", "c-ares", "libtar", "jq", "indent"]


class Repository:
    def __init__(self, name: str, folder: Path, options: argparse.Namespace, *unpack: str) -> None:
        self.name, self.folder, self.options = name, folder, options
        self.source = folder / name
        subprocess.run([HERE / "debian-source", name, self.source, *unpack], check=True)
        remove_old_crashes(self.source)
        self.git("init", "-qb", "main")
        self.commit()

    def git(self, *words: str) -> None:
        identity = ["-c", "user.name=Bench", "-c", "user.email=bench@example.invalid"]
        subprocess.run(["git", *identity, *words], cwd=self.source, check=True, capture_output=True)

    def commit(self) -> None:
        self.git("add", "-Af")
        self.git("commit", "-qm", "Change")

    def run(self, label: str, time: str, *words: str) -> tuple[int, Json]:
        """Each starts from the default branch's state, as a pull request's first run does."""
        state, out = self.folder / label / "state", self.folder / label / "out"
        if label != "main":
            shutil.copytree(self.folder / "main" / "state", state)
        command = [self.options.binary, "run", self.source, "--time", time, "--state", state, "--out", out]
        command += [
            "--work",
            self.folder / "work",
            "--no-patch",
            "--verbose",
            "--jobs",
            self.options.jobs,
            *words,
        ]
        command += ["--generate", "only"] if "bug" in BUGS[self.name] else []
        with (self.folder / f"{label}.log").open("w") as log:
            status = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log).returncode
        return status, json.loads((out / "report.json").read_text())

    def pull_request(self, label: str, edit: Callable[[], object], *words: str) -> tuple[int, Json]:
        self.git("checkout", "-qb", label, "main")
        edit()
        self.commit()
        return self.run(label, self.options.time, "--base", "main", *words)


def harmless(name: str, folder: Path, options: argparse.Namespace) -> list[bool]:
    repository = Repository(name, folder, options)
    _, report = repository.run("main", options.warm)
    known = [finding for finding in report["findings"] if finding["id"] in report["run"]["failing"]]
    if not known:
        sys.exit(f"{name} has no open finding after {options.warm}")
    results = []
    for edit in HARMLESS[name]:
        label = edit.__name__
        status, report = repository.pull_request(
            label, lambda edit=edit: edit(repository.source, known[0]["location"])
        )
        print(f"{name}, {label}: exit {status}. {report['run']['reason']}", flush=True)
        results.append(status == 0)
    return results


def reverted(name: str, folder: Path, options: argparse.Namespace) -> bool | None:
    """Whether the pull request failed on the bug; None where the bug was not reached."""
    repository = Repository(name, folder, options, "--patched")
    subprocess.run([HERE / "debian-source", name, folder / "debian", "--debian"], check=True)
    build = ["--build-command", BUGS[name]["patched_build"]] if "patched_build" in BUGS[name] else []
    repository.run("main", options.warm, *build)

    def revert() -> None:
        for fix in reversed(FIXES[name]):
            patch = folder / "debian" / "debian" / "patches" / fix
            command = ["patch", "-sRp1", "--no-backup-if-mismatch", "-i", patch]
            subprocess.run(command, cwd=repository.source, check=True)

    status, report = repository.pull_request("revert", revert, *build)
    bug = BUGS[name].get("bug")
    reached = [
        finding
        for finding in report["findings"]
        if finding["introduced"] is not False
        and (has_function(finding, bug) if bug else finding["id"] in report["run"]["failing"])
    ]
    print(f"{name}, fix reverted: exit {status}. {report['run']['reason']}", flush=True)
    return status == 1 and any(one["id"] in report["run"]["failing"] for one in reached) if reached else None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="LIBRARY", help="run only these")
    parser.add_argument("--warm", default="1m", help="for the default branch (default: %(default)s)")
    parser.add_argument("--time", default="1m", help="for each pull request (default: %(default)s)")
    parser.add_argument("--jobs", default="2", help="cores for each run (default: %(default)s)")
    parser.add_argument("--only-reverts", action="store_true", help="send no harmless pull requests")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="a new folder for logs and reports")
    parser.add_argument("--binary", type=Path, default=HERE.parents[1] / "build" / "fuzzmend")
    options = parser.parse_args()
    chosen = options.names or [*HARMLESS, *REVERTED]
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        passed = [
            one
            for name in HARMLESS
            if name in chosen and not options.only_reverts
            for one in harmless(name, folder / "harmless" / name, options)
        ]
        failed = [reverted(name, folder / "reverted" / name, options) for name in REVERTED if name in chosen]
    print(f"Harmless pull requests that passed: {sum(passed)} of {len(passed)}.")
    print(f"Reverted fixes that failed: {failed.count(True)} of {len(failed)}.")
    print(f"Not reached: {failed.count(None)}.")
    return 0 if all(passed) and False not in failed else 1


if __name__ == "__main__":
    sys.exit(main())
