#!/usr/bin/python3
"""Checks Debian's fix, and tries the repair rules, for each known bug that bugs.py found."""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from trial import HERE, Json, has_function

FIXES = tomllib.loads((HERE / "patches.toml").read_text())
STEP = re.compile(r"patch for \w+: (\w+) \w+ in ([\d.]+) s")


def library_part(patch: str) -> str:
    """The sections of a patch that change C or C++ code other than tests, as Debian wrote them."""
    sections = re.split(r"(?m)^(?=--- .*\n\+\+\+ )", patch)[1:]
    paths = [section.splitlines()[1].split()[1] for section in sections]
    return "".join(
        section
        for section, path in zip(sections, paths, strict=True)
        if path.endswith((".c", ".cpp", ".h")) and "test" not in path
    )


class Trial:
    """One library's folder, as `bugs.py --keep` left it. That state is only read."""

    def __init__(self, folder: Path, scratch: Path, options: argparse.Namespace) -> None:
        self.folder = folder
        self.scratch = scratch
        self.options = options
        self.source = folder / "upstream" / folder.name
        shutil.rmtree(scratch / "state", ignore_errors=True)
        shutil.copytree(folder / "generated" / "state", scratch / "state")

    def fuzzmend(self, log: str, *words: str | Path) -> subprocess.CompletedProcess[str]:
        folders = ["--state", self.scratch / "state", "--work", self.scratch / "work"]
        limits = ["--time", self.options.time, "--jobs", self.options.jobs, "--verbose"]
        command = [self.options.binary, *words, *folders, *limits]
        result = subprocess.run(command, capture_output=True, text=True, errors="replace")
        (self.scratch / f"{log}.log").write_text(result.stderr + result.stdout)
        return result

    def check_debians(self, finding: Json) -> None:
        name, packaged = self.folder.name, self.scratch / "packaged"
        if (
            not packaged.exists()
            and subprocess.run([HERE / "debian-source", name, packaged, "--debian"]).returncode
        ):
            print("Debian's fix: not run")
            return
        fixes = [packaged / "debian" / "patches" / fix for fix in FIXES[name]]
        file = self.scratch / "debian.patch"
        file.write_bytes(
            "".join(library_part(fix.read_bytes().decode("latin-1")) for fix in fixes).encode("latin-1")
        )
        result = self.fuzzmend("debian", "verify-patch", finding["id"], file, "--source", self.source)
        seconds = sum(
            float(took) for step, took in STEP.findall(result.stderr) if step not in ("tests", "refuzz")
        )
        print(f"Debian's fix: exit {result.returncode}, {seconds:.0f} s without tests and refuzz")
        print(result.stdout or result.stderr[-500:], flush=True)

    def try_rules(self, finding: Json) -> None:
        out = self.scratch / "out"
        self.fuzzmend("rules", "run", self.source, "--no-fuzz", "--out", out, "--visibility", "private")
        findings = {one["id"]: one for one in json.loads((out / "report.json").read_text())["findings"]}
        patch = findings[findings[finding["id"]].get("duplicate_of") or finding["id"]]["patch"]
        print(
            f"The rules: {patch['checks']}\n{patch['diff']}" if patch else "The rules: no patch\n", flush=True
        )


def known_bug(folder: Path, function: str) -> Json | None:
    report = folder / "generated" / "out" / "report.json"
    if not report.exists():
        return None
    content = json.loads(report.read_text())
    failing = [one for one in content["findings"] if one["id"] in content["run"]["failing"]]
    return next((one for one in failing if has_function(one, function)), None)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("bugs", type=Path, metavar="FOLDER", help="what `bugs.py --keep` left")
    add("names", nargs="*", metavar="LIBRARY", help="only these")
    add("--time", default="10m", help="for each command (default: %(default)s)")
    add("--jobs", default="2", help="cores for each command (default: %(default)s)")
    add("--only", choices=["debian", "rules"], help="leave out the other")
    add("--keep", type=Path, metavar="FOLDER", help="keep builds, patches and logs here")
    add("--binary", type=Path, default=HERE.parents[1] / "build" / "fuzzmend")
    options = parser.parse_args()
    if not options.bugs.is_dir():
        parser.error(
            f"{options.bugs} is no folder. Run `make bench-bugs BENCH_OPTIONS='--keep FOLDER'` first."
        )

    with tempfile.TemporaryDirectory() as temporary:
        for name, row in tomllib.loads((HERE / "bugs.toml").read_text()).items():
            if "bug" not in row or (options.names and name not in options.names):
                continue
            folder = options.bugs.resolve() / name
            finding = known_bug(folder, row["bug"])
            print(f"## {name}: {finding['type'] if finding else 'not found, so not run'}", flush=True)
            if finding is None:
                continue
            trial = Trial(folder, (options.keep or Path(temporary)).resolve() / name, options)
            if options.only != "rules":
                trial.check_debians(finding)
            if options.only != "debian":
                trial.try_rules(finding)
    return 0


if __name__ == "__main__":
    sys.exit(main())
