#!/usr/bin/python3
"""Compares the branches that fuzzmend covers in a given time with libFuzzer's and AFL++'s."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tomllib
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import rivals
from library import HERE, Library

Json = dict[str, Any]

RIVALS = {"libfuzzer": "libFuzzer", "seeded": "libFuzzer, our seeds", "afl": "AFL++"}
MUTATORS = ["json", "xml", "regex", "binary", "png", "checksum", "tokens", "splice", "growth", "numbers"]
MARKS = 12  # how often a rival's coverage is measured in the course of a run
LONG_FACTOR = 10
BUILD_RUN_SECONDS = 8


class Bench:
    """The runs on one library. Each result is a file, and a run whose file exists is not made again."""

    def __init__(self, library: Library, options: argparse.Namespace) -> None:
        self.library = library
        self.options = options
        self.is_built = False
        self.starters = library.folder / "starters"
        self.marks = sorted({-(-options.seconds * step // MARKS) for step in range(1, MARKS + 1)})

    def result(self, name: str, repeat: int, measure: Callable[[], Json]) -> Json | None:
        path = self.library.folder / "results" / f"{name}-{self.options.seconds}s-{repeat}.json"
        if not path.exists() and not self.options.only_print:
            result = measure()
            path.parent.mkdir(exist_ok=True)
            path.write_text(json.dumps(result))
            print(f"{self.library.name}: {path.stem}: {result}", file=sys.stderr)
        return json.loads(path.read_text()) if path.exists() else None

    def arguments(self, run: Path) -> list[str | Path]:
        library = self.library
        places = ["--work", library.folder / "work", "--state", run / "state", "--out", run / "out"]
        return [library.source, "--harness", library.harness_file, "--jobs", "1", *places]

    def export_starters(self) -> None:
        if not self.starters.exists():
            program = self.options.binary.with_name("bench-starters")
            subprocess.run(
                [program, self.starters, *self.arguments(self.library.folder / "export")], check=True
            )

    def rival(self, rival: str, repeat: int, marks: Sequence[int] | None = None) -> Json | None:
        def measure() -> Json:
            if rival == "seeded":
                self.export_starters()
            return rivals.run(self.library, rival, marks or self.marks, self.starters)

        return self.result(f"{rival}-long" if marks else rival, repeat, measure)

    def long_run(self) -> int | None:
        seconds = LONG_FACTOR * self.options.seconds
        curve = self.rival("libfuzzer", 1, [*range(self.options.seconds, seconds + 1, self.options.seconds)])
        return curve[str(seconds)] if curve else None

    def run_fuzzmend(self, name: str, seconds: int, words: Sequence[str]) -> Json:
        run = self.library.folder / "runs" / name
        shutil.rmtree(run, ignore_errors=True)
        run.mkdir(parents=True)
        command = [self.options.binary, "run", *self.arguments(run), "--time", str(seconds), *words]
        with (run / "log").open("w") as log:
            process = subprocess.Popen([*command, "--fail-on", "never", "--verbose"], stdout=log, stderr=log)
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise RuntimeError(f"fuzzmend failed. See {run / 'log'}")
        (harness,) = json.loads((run / "out/report.json").read_text())["harnesses"]
        return {
            "branches": self.library.branches(run / "state" / harness["corpus"]["path"]),
            "executions": harness["executions"],
            "cpu_seconds": round(usage.ru_utime + usage.ru_stime, 1),
        }

    def fuzzmend(self, repeat: int, without: str | None = None) -> Json | None:
        name = f"{self.options.label}-without-{without}" if without else self.options.label
        words = [*self.options.run_option]
        if without:
            words += ["--mutators", ",".join(mutator for mutator in MUTATORS if mutator != without)]

        def measure() -> Json:
            # Builds are outside everybody's time, so they must not count among the CPU seconds.
            if not self.is_built:
                self.run_fuzzmend("build", BUILD_RUN_SECONDS, [])
                self.is_built = True
            return self.run_fuzzmend(f"{name}-{repeat}", self.options.seconds, words)

        return self.result(name, repeat, measure)


def spread(values: Iterable[float]) -> str:
    values = sorted(values)
    if len(values) < 2:
        return f"{values[0]:.0f}" if values else "not run"
    return f"{statistics.median(values):.0f} ({values[0]:.0f}-{values[-1]:.0f})"


def print_table(rows: Sequence[Sequence[str]]) -> None:
    for row in [rows[0], ["---"] * len(rows[0]), *rows[1:]]:
        print("| " + " | ".join(row) + " |")
    print()


def ratio(ours: Sequence[Json], curves: Sequence[Json], equal_cpu: bool) -> float | None:
    """With `equal_cpu`, each of our runs meets the rival at the first mark past its own CPU time."""
    if not ours or not curves:
        return None
    marks = sorted(map(int, curves[0]))
    ratios = []
    for run in ours:
        mark = next((mark for mark in marks if equal_cpu and mark >= run["cpu_seconds"]), marks[-1])
        ratios.append(run["branches"] / statistics.median(curve[str(mark)] for curve in curves))
    return statistics.median(ratios)


def print_ratios(runs: dict[str, dict[str, list[Json]]], names: Sequence[str]) -> None:
    columns = [(name, equal_cpu) for name in names for equal_cpu in (False, True)]
    rows = [["Ratio to", *(f"{RIVALS[name]}{', equal CPU' * equal}" for name, equal in columns)]]
    ratios = {
        library: [ratio(each["ours"], each[name], equal) for name, equal in columns]
        for library, each in runs.items()
    }
    ratios["Geometric mean"] = [
        statistics.geometric_mean(column) if all(column) else None
        for column in zip(*ratios.values(), strict=True)
    ]
    rows += [[name, *(f"{each:.2f}" if each else "-" for each in row)] for name, row in ratios.items()]
    print_table(rows)


def read_options() -> tuple[argparse.Namespace, list[Library]]:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    build = HERE.parents[2] / "build"
    add("names", nargs="*", metavar="LIBRARY", help="run only these")
    add("--seconds", type=int, default=60, help="for each run (default: %(default)s)")
    add("--repeats", type=int, default=3, help="of each run (default: %(default)s)")
    add("--rivals", default=",".join(RIVALS), metavar="LIST", help="of %(default)s, or none")
    add("--no-long", action="store_true", help="leave out libFuzzer's run of ten times the seconds")
    add("--no-fuzzmend", action="store_true", help="run the rivals alone")
    add("--no-ablation", action="store_true", help="leave out the runs with one mutator switched off")
    add("--only-print", action="store_true", help="print the results so far, and run nothing")
    add("--label", default="fuzzmend", help="the name that fuzzmend's results are kept under")
    add("--run-option", action="append", default=[], metavar="WORD", help="as in --run-option=--engines=afl")
    add(
        "--keep", type=Path, default=build / "bench", metavar="FOLDER", help="for sources, builds and results"
    )
    add("--binary", type=Path, default=build / "fuzzmend")
    add("--downloader", type=Path, default=HERE.parent / "debian-source", metavar="PROGRAM")
    options = parser.parse_args()
    options.rivals = [] if options.rivals == "none" else options.rivals.split(",")

    rows = tomllib.loads((HERE / "libraries.toml").read_text())
    for kind, given, known in (("library", options.names, rows), ("rival", options.rivals, RIVALS)):
        if unknown := [name for name in given if name not in known]:
            parser.error(f"no {kind} {unknown[0]}. Choose from: {', '.join(known)}")
    keep = options.keep.resolve()
    return options, [Library(name, keep / name, **rows[name]) for name in options.names or rows]


def measure(benches: Sequence[Bench], options: argparse.Namespace) -> dict[str, dict[str, list[Json]]]:
    """For each library, the runs of "ours", of each rival, and without each mutator."""
    runs: dict[str, dict[str, list[Json]]] = {bench.library.name: defaultdict(list) for bench in benches}
    # Repeats are outermost, so that a change in the machine's load meets every library alike.
    for repeat in range(1, options.repeats + 1):
        for bench in benches:
            results = {name: bench.rival(name, repeat) for name in options.rivals}
            if not options.no_fuzzmend:
                results["ours"] = bench.fuzzmend(repeat)
            if not options.no_fuzzmend and not options.no_ablation:
                results |= {name: bench.fuzzmend(repeat, name) for name in bench.library.mutators}
            for name, result in results.items():
                runs[bench.library.name][name] += [result] if result else []
    return runs


def figures(runs: Sequence[Json]) -> list[str]:
    return [spread(run[key] for run in runs) for key in ("branches", "cpu_seconds")]


def main() -> int:
    options, libraries = read_options()
    benches = [Bench(library, options) for library in libraries if library.fetch(options.downloader)]
    runs = measure(benches, options)

    rows = [["Branches", "fuzzmend", "Its CPU seconds", *(RIVALS[name] for name in options.rivals)]]
    rows[0] += [f"libFuzzer, {LONG_FACTOR * options.seconds} s"] * (not options.no_long)
    ablation = [["Mutator", "Library", "Branches with", "CPU seconds", "Branches without", "CPU seconds"]]
    for bench in benches:
        library, each = bench.library, runs[bench.library.name]
        row = [library.name, *figures(each["ours"])]
        row += [spread(curve[str(options.seconds)] for curve in each[name]) for name in options.rivals]
        rows.append(row if options.no_long else [*row, str(bench.long_run() or "not run")])
        ablation += [[name, *row[:3], *figures(each[name])] for name in library.mutators]
    rows += [[each.name] + ["not run"] * (len(rows[0]) - 1) for each in libraries if each.name not in runs]
    print(f"{options.seconds} s on one core, from clean state. Medians, with ranges.\n")
    print_table(rows)
    if benches and options.rivals:
        print_ratios(runs, options.rivals)
    if not options.no_fuzzmend and not options.no_ablation:
        print_table(ablation)
    return 0 if benches else 1


if __name__ == "__main__":
    sys.exit(main())
