#!/usr/bin/python3
"""Runs fuzzmend from clean state on libraries with known bugs, and prints what it found."""

import argparse
import contextlib
import json
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
Json = dict[str, Any]

# What fuzzers and bug reports call the inputs that once crashed a library.
OLD_CRASH = re.compile(r"(^|[^a-z])(crash(es|ers?)?|pocs?|cve|clusterfuzz|regression-inputs)([^a-z]|$)", re.I)
CODE_ENDINGS = {".c", ".cc", ".cpp", ".h", ".hpp", ".am", ".in", ".cmake", ".sh", ".py"}

CRASHED = 1  # the exit status of `fuzzmend reproduce`


@dataclass
class Library:
    name: str
    bug: str | None = None
    patched_build: str | None = None
    shipped: list[str] = field(default_factory=list)


@dataclass
class Result:
    library: str
    built: str
    harnesses: int = 0
    bug: str = "-"
    seconds_to_bug: int | None = None
    others: list[str] = field(default_factory=list)
    needs_investigation: int = 0
    coverage: Json | None = None
    shipped_coverage: Json | None = None


def remove_old_crashes(source: Path) -> None:
    for path in sorted(source.rglob("*")):
        is_code = path.suffix.lower() in CODE_ENDINGS or path.name in ("CMakeLists.txt", "Makefile")
        if path.is_file() and not is_code and OLD_CRASH.search(str(path.relative_to(source))):
            path.unlink()


def has_function(finding: Json, function: str) -> bool:
    """Stacks may give a C++ function with its namespace or its parameters."""
    pattern = re.compile(rf"(^|::){re.escape(function)}($|\()")
    return any(pattern.search(frame["function"] or "") for frame in finding["stack"])


def seconds_until(finding: Json, run: Json) -> int:
    """From the start of the time box, which leaves out the library's own build."""
    seen = datetime.fromisoformat(finding["first_seen"]["time"])
    return int((seen - datetime.fromisoformat(run["started"])).total_seconds())


def describe(finding: Json) -> str:
    place = finding["location"]
    return (
        f"{finding['id']} {finding['verdict']}: {finding['type']} in {place['function']}"
        f" ({place['path']}:{place['line']}), by {finding['harness']}"
    )


class Trial:
    """One library in a folder of its own, where the sources, builds and reports are kept."""

    def __init__(self, library: Library, folder: Path, options: argparse.Namespace) -> None:
        self.library = library
        self.folder = folder
        self.options = options
        if not options.reuse_builds:
            shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True, exist_ok=True)

    def source(self, kind: str) -> Path | None:
        """The "upstream" or "patched" sources, or None where they cannot be had."""
        source = self.folder / kind / self.library.name
        if not source.exists():
            patched = ["--patched"] if kind == "patched" else []
            if subprocess.run([self.options.downloader, self.library.name, source, *patched]).returncode:
                return None
            remove_old_crashes(source)
        return source

    def fuzzmend(self, log: str, *words: str | Path) -> int:
        shared = ["--work", self.folder / "work", "--jobs", self.options.jobs, "--verbose"]
        with (self.folder / f"{log}.log").open("w") as output:
            command = [self.options.binary, *words, *shared]
            return subprocess.run(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output).returncode

    def fuzz(self, name: str, source: Path, *words: str | Path) -> Json | None:
        """The report of a run from clean state, or None where it wrote none."""
        state, out = self.folder / name / "state", self.folder / name / "out"
        shutil.rmtree(self.folder / name, ignore_errors=True)
        fixed = ["--time", self.options.time, "--state", state, "--out", out, "--visibility", "private"]
        self.fuzzmend(name, "run", source, *fixed, *words, *self.options.run_option)
        report = out / "report.json"
        return json.loads(report.read_text()) if report.exists() else None

    def check_on_patched(self, finding: Json) -> str:
        source = self.source("patched")
        if source is None:
            return "not checked"
        bundle = self.folder / "generated" / "out" / finding["bundle"]
        build = ["--build-command", self.library.patched_build] if self.library.patched_build else []
        status = self.fuzzmend(
            f"check-{finding['id']}", "reproduce", "--bundle", bundle, "--source", source, *build
        )
        return {0: "found", CRASHED: "fails when patched"}.get(status, "not checked")

    def judge(self, report: Json, result: Result) -> None:
        failing = [finding for finding in report["findings"] if finding["id"] in report["run"]["failing"]]
        failing.sort(key=lambda finding: finding["first_seen"]["time"])
        result.bug = "missed" if self.library.bug else "-"
        for finding in failing:
            is_named = self.library.bug and has_function(finding, self.library.bug)
            outcome = self.check_on_patched(finding) if is_named else None
            if outcome and result.bug != "found":
                result.bug = outcome
                result.seconds_to_bug = seconds_until(finding, report["run"])
            if outcome != "found":
                result.others.append(describe(finding))

    def run(self) -> Result:
        source = self.source("upstream")
        if source is None:
            return Result(self.library.name, built="not run")
        report = self.fuzz("generated", source, "--generate", "only")
        if report is None:
            return Result(self.library.name, built="no")
        result = Result(
            self.library.name,
            built="yes" if report["run"]["executions"] else "no fuzzing",
            harnesses=sum(harness["executions"] > 0 for harness in report["harnesses"]),
            needs_investigation=sum(f["verdict"] == "needs_investigation" for f in report["findings"]),
            coverage=report["coverage"],
        )
        self.judge(report, result)
        if self.options.against_shipped and self.library.shipped:
            flags = [word for path in self.library.shipped for word in ("--harness", source / path)]
            shipped = self.fuzz("shipped", source, *flags)
            result.shipped_coverage = (
                shipped["coverage"] if shipped and shipped["run"]["executions"] else None
            )
        return result


def share(coverage: Json | None, kind: str) -> str:
    if not coverage or not coverage[kind]["total"]:
        return "-"
    return f"{coverage[kind]['covered']} ({coverage[kind]['covered'] / coverage[kind]['total']:.0%})"


def table(results: Sequence[Result], against_shipped: bool) -> list[str]:
    rows = [["library", "built", "harnesses", "known bug", "to read", "doubtful", "lines", "branches"]]
    rows[0] += ["shipped branches"] * against_shipped
    for result in results:
        when = f" at {result.seconds_to_bug} s" if result.bug == "found" else ""
        counts = [str(len(result.others)), str(result.needs_investigation)]
        shares = [share(result.coverage, "lines"), share(result.coverage, "branches")]
        shares += [share(result.shipped_coverage, "branches")] * against_shipped
        rows.append(
            [result.library, result.built, str(result.harnesses), result.bug + when, *counts, *shares]
        )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return ["| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in rows]


def summary(libraries: Sequence[Library], results: Sequence[Result]) -> list[str]:
    ran = [(library, r) for library, r in zip(libraries, results, strict=True) if r.built != "not run"]
    lines = [
        f"Built and fuzzed: {sum(r.built == 'yes' for _, r in ran)} of {len(ran)}."
        f" Not run: {len(results) - len(ran)}.",
        f"Known bugs found: {sum(r.bug == 'found' for _, r in ran)}"
        f" of {sum(library.bug is not None for library, _ in ran)}.",
        f"Left as needs_investigation (doubtful): {sum(r.needs_investigation for r in results)}.",
    ]
    compared = [(r.coverage, r.shipped_coverage) for r in results if r.coverage and r.shipped_coverage]
    if compared:
        ahead = sum(ours["branches"]["covered"] >= theirs["branches"]["covered"] for ours, theirs in compared)
        lines.append(
            f"Generated harnesses cover at least the shipped ones' branches: {ahead} of {len(compared)}."
        )
    others = [f"- {result.library}: {text}" for result in results for text in result.others]
    if others:
        lines += ["", "These would fail a run too. Read each: it is another bug or a false alarm.", *others]
    return lines


def read_options() -> tuple[argparse.Namespace, list[Library]]:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="LIBRARY", help="run only these")
    add("--time", default="5m", help="for each run (default: %(default)s)")
    add("--jobs", default="2", help="cores for each run (default: %(default)s)")
    add("--keep", type=Path, metavar="FOLDER", help="keep sources, logs, reports and results.json here")
    add("--reuse-builds", action="store_true", help="take sources and builds from --keep; states stay clean")
    add("--against-shipped", action="store_true", help="give a library's own harnesses the same time too")
    add("--run-option", action="append", default=[], metavar="WORD", help="as in --run-option=--no-patch")
    add("--binary", type=Path, default=HERE.parents[1] / "build" / "fuzzmend")
    add("--libraries", type=Path, default=HERE / "bugs.toml", metavar="FILE")
    add("--downloader", type=Path, default=HERE / "debian-source", metavar="PROGRAM")
    options = parser.parse_args()

    known = {name: Library(name, **row) for name, row in tomllib.loads(options.libraries.read_text()).items()}
    if unknown := [name for name in options.names if name not in known]:
        parser.error(f"no library {unknown[0]}. Choose from: {', '.join(known)}")
    if options.reuse_builds and not options.keep:
        parser.error("--reuse-builds needs --keep")
    if not options.binary.is_file():
        parser.error(f"{options.binary} is missing. Run make first.")
    return options, [known[name] for name in options.names or known]


def main() -> int:
    options, libraries = read_options()
    place = contextlib.nullcontext(options.keep) if options.keep else tempfile.TemporaryDirectory()
    results: list[Result] = []
    with place as name:
        folder = Path(name).resolve()
        for library in libraries:
            result = Trial(library, folder / library.name, options).run()
            results.append(result)
            print(f"{library.name}: built: {result.built}; known bug: {result.bug}", file=sys.stderr)
            (folder / "results.json").write_text(json.dumps(list(map(asdict, results)), indent=2) + "\n")
    print(f"{options.time} and {options.jobs} jobs for each run, from clean state, with no model.\n")
    print("\n".join([*table(results, options.against_shipped), "", *summary(libraries, results)]))
    return 0 if any(result.built != "not run" for result in results) else 1


if __name__ == "__main__":
    sys.exit(main())
