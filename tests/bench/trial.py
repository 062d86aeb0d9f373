"""Runs fuzzmend from clean state on one Debian source package. The benchmarks share this."""

import argparse
import json
import re
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
Json = dict[str, Any]

# What fuzzers and bug reports call the inputs that once crashed a library.
OLD_CRASH = re.compile(r"(^|[^a-z])(crash(es|ers?)?|pocs?|cve|clusterfuzz|regression-inputs)([^a-z]|$)", re.I)
CODE_ENDINGS = {".c", ".cc", ".cpp", ".h", ".hpp", ".am", ".in", ".cmake", ".sh", ".py"}


def remove_old_crashes(source: Path, globs: Sequence[str] = ()) -> None:
    for path in sorted(source.rglob("*")):
        is_code = path.suffix.lower() in CODE_ENDINGS or path.name in ("CMakeLists.txt", "Makefile")
        is_crash = OLD_CRASH.search(str(path.relative_to(source))) or any(map(path.match, globs))
        if path.is_file() and not is_code and is_crash:
            path.unlink()


def has_function(finding: Json, function: str) -> bool:
    """Stacks may give a C++ function with its namespace or its parameters."""
    pattern = re.compile(rf"(^|::){re.escape(function)}($|\()")
    return any(pattern.search(frame["function"] or "") for frame in finding["stack"])


def failing(report: Json) -> list[Json]:
    """The findings that fail the run, in the order in which they were found."""
    found = [finding for finding in report["findings"] if finding["id"] in report["run"]["failing"]]
    return sorted(found, key=lambda finding: finding["first_seen"]["time"])


def was_fuzzed(report: Json | None) -> bool:
    return bool(report and report["run"]["executions"] and not report["run"]["incomplete"])


def describe(finding: Json) -> str:
    place = finding["location"]
    return (
        f"{finding['id']} {finding['verdict']}: {finding['type']} in {place['function']}"
        f" ({place['path']}:{place['line']}), by {finding['harness']}"
    )


def table(rows: Sequence[Sequence[str]]) -> list[str]:
    """Markdown, with the first row as its head."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    ruled = [rows[0], ["-" * width for width in widths], *rows[1:]]
    return ["| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in ruled]


def add_options(parser: argparse.ArgumentParser, time: str, jobs: str) -> None:
    add = parser.add_argument
    add("--time", default=time, help="for each run (default: %(default)s)")
    add("--jobs", default=jobs, help="cores for each run (default: %(default)s)")
    add("--keep", type=Path, metavar="FOLDER", help="keep sources, logs and reports here")
    add("--reuse-builds", action="store_true", help="take sources and builds from --keep; states stay clean")
    add("--run-option", action="append", default=[], metavar="WORD", help="as in --run-option=--no-patch")
    add("--binary", type=Path, default=HERE.parents[1] / "build" / "fuzzmend")


class Trial:
    """One package in a folder of its own, where the sources, builds and reports are kept."""

    def __init__(self, name: str, folder: Path, options: argparse.Namespace) -> None:
        self.name = name
        self.folder = folder / name
        self.options = options
        if not options.reuse_builds:
            shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(parents=True, exist_ok=True)

    def source(self, kind: str = "upstream", remove: Sequence[str] = ()) -> Path | None:
        """The "upstream" or "patched" sources, or None where they cannot be had."""
        source = self.folder / kind / self.name
        if not source.exists():
            patched = ["--patched"] if kind == "patched" else []
            if subprocess.run([HERE / "debian-source", self.name, source, *patched]).returncode:
                return None
            remove_old_crashes(source, remove)
        return source

    def fuzzmend(self, log: str, *words: str | Path) -> int:
        shared = ["--work", self.folder / "work", "--jobs", self.options.jobs, "--verbose"]
        with (self.folder / f"{log}.log").open("w") as output:
            command = [self.options.binary, *words, *shared]
            return subprocess.run(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output).returncode

    def fuzz(self, name: str, source: Path, *words: str | Path) -> Json | None:
        """The report of a run that may install packages, as the action's do. None where it wrote none."""
        state, out = self.folder / name / "state", self.folder / name / "out"
        shutil.rmtree(self.folder / name, ignore_errors=True)
        fixed = ["--time", self.options.time, "--state", state, "--out", out, "--visibility", "private"]
        self.fuzzmend(name, "run", source, *fixed, "--install-packages", *words, *self.options.run_option)
        report = out / "report.json"
        return json.loads(report.read_text()) if report.exists() else None
