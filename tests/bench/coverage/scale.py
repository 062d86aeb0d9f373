#!/usr/bin/python3
"""Measures how a campaign scales: with its corpus and with cores."""

import argparse
import hashlib
import json
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
import tomllib
from pathlib import Path
from typing import Any

from library import HERE, Library

LIBRARY = "libyaml"
PIECES = ["a", "1", " ", "  ", "\n", ": ", "- ", "[", "]", "{", "}", ", ", "'", '"', "&x ", "*x", "|\n", "# "]


class Run:
    """One `fuzzmend run` from clean state, in `folder`."""

    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options = options
        self.state, self.out, self.log = folder / "state", folder / "out", folder / "log"
        shutil.rmtree(self.state, ignore_errors=True)

    def start(self, *words: str | Path) -> subprocess.Popen[bytes]:
        places = ["--state", self.state, "--out", self.out, "--fail-on", "never", "--verbose"]
        with self.log.open("w") as log:
            return subprocess.Popen([self.options.binary, "run", *words, *places], stdout=log, stderr=log)

    def report(self) -> dict[str, Any]:
        return json.loads((self.out / "report.json").read_text())

    def time_of(self, words: str) -> float | None:
        """When the log first said this."""
        found = re.search(rf"^\[ *([\d.]+)\] .*{words}", self.log.read_text(errors="replace"), re.M)
        return float(found[1]) if found else None


def megabytes(process: subprocess.Popen[bytes], field: str) -> int:
    found = re.search(rf"{field}:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())
    return int(found[1]) // 1024 if found else 0


def library_words(options: argparse.Namespace) -> list[str | Path]:
    row = tomllib.loads((HERE / "libraries.toml").read_text())[LIBRARY]
    library = Library(LIBRARY, options.keep.resolve() / LIBRARY, **row)
    if not library.fetch(options.downloader):
        sys.exit(f"{LIBRARY}: not run")
    return [library.source, "--harness", library.harness_file, "--work", library.folder / "work"]


def print_time_shares(report: dict[str, Any]) -> None:
    whole = sum(expense["seconds"] for expense in report["time"]["cores"])
    for expense in report["time"]["cores"]:
        print(f"  {expense['seconds'] / whole:6.1%} {expense['name']}")


def resume(options: argparse.Namespace, folder: Path) -> None:
    for count in (10_000, 100_000):
        run = Run(options, folder)
        corpus = run.state / "corpus" / "load_yaml"
        corpus.mkdir(parents=True)
        chance = random.Random(1)
        for _ in range(count):
            content = "".join(chance.choices(PIECES, k=chance.randint(10, 200))).encode()
            (corpus / hashlib.sha1(content).hexdigest()).write_bytes(content)
        with run.start(*library_words(options), "--jobs", "1", "--time", "10m") as process:
            while process.poll() is None and not run.time_of("libfuzzer ran"):
                time.sleep(0.2)
            peak = megabytes(process, "VmHWM")
            process.terminate()
        seconds = run.time_of("opened in") - run.time_of("stage build took")
        print(f"{count} files: the first engine starts after {seconds:.1f} s; at most {peak} MB")


def cores(options: argparse.Namespace, folder: Path) -> None:
    for jobs in ("1", "2"):
        run = Run(options, folder)
        run.start(*library_words(options), "--jobs", jobs, "--time", options.time).wait()
        report = run.report()
        print(f"--jobs {jobs}: {report['run']['executions']} executions")
        print_time_shares(report)


def main() -> None:
    measures = {measure.__name__: measure for measure in (resume, cores)}
    build = HERE.parents[2] / "build"
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("names", nargs="+", choices=measures)
    add("--time", default="10m", help="of each run of cores (default: %(default)s)")
    add("--keep", type=Path, default=build / "bench", metavar="FOLDER", help="for sources and builds")
    add("--binary", type=Path, default=build / "fuzzmend")
    add("--downloader", type=Path, default=HERE.parent / "debian-source", metavar="PROGRAM")
    options = parser.parse_args()
    for name in options.names:
        with tempfile.TemporaryDirectory() as folder:
            measures[name](options, Path(folder))


if __name__ == "__main__":
    main()
