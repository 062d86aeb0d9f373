#!/usr/bin/python3
"""Runs fuzzmend from clean state on packages with known bugs, and prints what it found."""

import argparse
import contextlib
import json
import sys
import tempfile
import tomllib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field
from datetime import datetime
from pathlib import Path

from trial import HERE, Json, Trial, add_options, describe, failing, has_function, table, was_fuzzed

CRASHED = 1  # the exit status of `fuzzmend reproduce`


@dataclass
class Package:
    """A row of bugs.toml, which explains the fields."""

    name: str
    set: int = 1
    bug: str | None = None
    patched_build: str | None = None
    shipped: list[str] = field(default_factory=list)
    remove: list[str] = field(default_factory=list)

    @property
    def has_bug(self) -> bool:
        return self.set == 2 or self.bug is not None


@dataclass
class Result:
    package: str
    built: str
    harnesses: int = 0
    bug: str = "-"
    seconds_to_bug: int | None = None
    others: list[str] = field(default_factory=list)
    excused: list[str] = field(default_factory=list)
    needs_investigation: int = 0
    coverage: Json | None = None
    shipped_coverage: Json | None = None


def seconds_until(finding: Json, run: Json) -> int:
    """From the start of the time box, which leaves out the package's own build."""
    seen = datetime.fromisoformat(finding["first_seen"]["time"])
    return int((seen - datetime.fromisoformat(run["started"])).total_seconds())


def check_on_patched(trial: Trial, package: Package, finding: Json) -> str:
    source = trial.source("patched", package.remove)
    if source is None:
        return "not checked"
    bundle = trial.folder / "generated" / "out" / finding["bundle"]
    build = ["--build-command", package.patched_build] if package.patched_build else []
    status = trial.fuzzmend(
        f"check-{finding['id']}", "reproduce", "--bundle", bundle, "--source", source, *build
    )
    return {0: "found", CRASHED: "fails when patched"}.get(status, "not checked")


def judge(trial: Trial, package: Package, report: Json, result: Result) -> None:
    result.bug = "missed" if package.has_bug else "-"
    for finding in failing(report):
        may_count = package.set == 2 or (package.bug and has_function(finding, package.bug))
        outcome = check_on_patched(trial, package, finding) if may_count else None
        if outcome and result.bug != "found" and (package.bug or outcome == "found"):
            result.bug = outcome
            result.seconds_to_bug = seconds_until(finding, report["run"])
        if outcome != "found":
            result.others.append(describe(finding))
    for finding in report["findings"]:
        is_doubted = finding["verdict"] == "needs_investigation" and finding["bundle"]
        if is_doubted and package.set == 2 and check_on_patched(trial, package, finding) == "found":
            result.excused.append(describe(finding))


def run(trial: Trial, package: Package) -> Result:
    source = trial.source("upstream", package.remove)
    if source is None:
        return Result(package.name, built="not run")
    report = trial.fuzz("generated", source, *(["--generate", "only"] if package.set == 1 else []))
    if report is None or report["run"]["aborted"]:
        return Result(package.name, built="no")
    result = Result(
        package.name,
        built="yes" if was_fuzzed(report) else "no fuzzing",
        harnesses=sum(harness["executions"] > 0 for harness in report["harnesses"]),
        needs_investigation=sum(f["verdict"] == "needs_investigation" for f in report["findings"]),
        coverage=report["coverage"],
    )
    judge(trial, package, report, result)
    if trial.options.against_shipped and package.shipped:
        flags = [word for path in package.shipped for word in ("--harness", source / path)]
        shipped = trial.fuzz("shipped", source, *flags)
        result.shipped_coverage = shipped["coverage"] if shipped and shipped["run"]["executions"] else None
    print(f"{package.name}: built: {result.built}; known bug: {result.bug}", file=sys.stderr)
    return result


def share(coverage: Json | None, kind: str) -> str:
    if not coverage or not coverage[kind]["total"]:
        return "-"
    return f"{coverage[kind]['covered']} ({coverage[kind]['covered'] / coverage[kind]['total']:.0%})"


def rows(results: Sequence[Result], against_shipped: bool) -> list[list[str]]:
    rows = [["package", "built", "harnesses", "known bug", "to read", "doubtful", "lines", "branches"]]
    rows[0] += ["shipped branches"] * against_shipped
    for result in results:
        when = f" at {result.seconds_to_bug} s" if result.bug == "found" else ""
        counts = [str(len(result.others)), str(result.needs_investigation)]
        shares = [share(result.coverage, "lines"), share(result.coverage, "branches")]
        shares += [share(result.shipped_coverage, "branches")] * against_shipped
        rows.append(
            [result.package, result.built, str(result.harnesses), result.bug + when, *counts, *shares]
        )
    return rows


def summary(packages: Sequence[Package], results: Sequence[Result]) -> list[str]:
    ran = [(package, r) for package, r in zip(packages, results, strict=True) if r.built != "not run"]
    lines = [
        f"Built and fuzzed: {sum(r.built == 'yes' for _, r in ran)} of {len(ran)}."
        f" Not run: {len(results) - len(ran)}."
    ]
    for number in sorted({package.set for package, _ in ran}):
        bugs = [r.bug for package, r in ran if package.set == number and package.has_bug]
        lines.append(f"Known bugs found, set {number}: {bugs.count('found')} of {len(bugs)}.")
    lines.append(f"Left as needs_investigation (doubtful): {sum(r.needs_investigation for r in results)}.")
    compared = [(r.coverage, r.shipped_coverage) for r in results if r.coverage and r.shipped_coverage]
    if compared:
        ahead = sum(ours["branches"]["covered"] >= theirs["branches"]["covered"] for ours, theirs in compared)
        lines.append(
            f"Generated harnesses cover at least the shipped ones' branches: {ahead} of {len(compared)}."
        )
    if others := [f"- {result.package}: {text}" for result in results for text in result.others]:
        lines += ["", "These would fail a run too. Read each: it is another bug or a false alarm.", *others]
    if excused := [f"- {result.package}: {text}" for result in results for text in result.excused]:
        lines += [
            "",
            "These are clean once patched, and failed no run. Each may be wrongly excused.",
            *excused,
        ]
    return lines


def read_options() -> tuple[argparse.Namespace, list[Package]]:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="PACKAGE", help="run only these")
    add("--set", type=int, choices=(1, 2), help="run only this set")
    add("--at-a-time", type=int, default=1, metavar="N", help="runs that share the machine (default: 1)")
    add("--against-shipped", action="store_true", help="give a library's own harnesses the same time too")
    add_options(parser, time="5m", jobs="2")
    options = parser.parse_args()

    known = {
        name: Package(name, **row) for name, row in tomllib.loads((HERE / "bugs.toml").read_text()).items()
    }
    if unknown := [name for name in options.names if name not in known]:
        parser.error(f"no package {unknown[0]}. Choose from: {', '.join(known)}")
    if options.reuse_builds and not options.keep:
        parser.error("--reuse-builds needs --keep")
    chosen = [known[name] for name in options.names or known]
    return options, [package for package in chosen if options.set in (None, package.set)]


def main() -> int:
    options, packages = read_options()
    place = contextlib.nullcontext(options.keep) if options.keep else tempfile.TemporaryDirectory()
    with place as name, ThreadPoolExecutor(options.at_a_time) as threads:
        folder = Path(name).resolve()
        results = list(threads.map(lambda each: run(Trial(each.name, folder, options), each), packages))
        (folder / "results.json").write_text(json.dumps(list(map(asdict, results)), indent=2) + "\n")
    print(f"{options.time} and {options.jobs} jobs for each run, from clean state, with no model.\n")
    print("\n".join([*table(rows(results, options.against_shipped)), "", *summary(packages, results)]))
    return 0 if any(result.built != "not run" for result in results) else 1


if __name__ == "__main__":
    sys.exit(main())
