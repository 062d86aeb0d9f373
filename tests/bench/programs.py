#!/usr/bin/python3
"""Compares runs on programs, as bugs.py or first_sight.py kept them, with a release and with afl-fuzz.

The release gets the same time and cores. afl-fuzz gets the program as its own build makes it with ASan,
and the first files of our corpus as seeds.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import tempfile
from pathlib import Path
from statistics import geometric_mean

from trial import Json, table

AFL_SECONDS, SEEDS = 15, 20
BUILD = "if [ -x configure ]; then ./configure --disable-shared || ./configure; fi; make -k CC=$CC CXX=$CXX"
QUIET = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def read_report(out: Path) -> Json | None:
    file = out / "report.json"
    return json.loads(file.read_text()) if file.exists() else None


def lines_of_release(source: Path, scratch: Path, options: argparse.Namespace) -> int:
    folders = [f"--{name}={scratch / name}" for name in ("state", "out", "work")]
    words = ["--time", options.time, "--jobs", options.jobs, "--no-patch"]
    subprocess.run([options.release, "run", source, *folders, *words], **QUIET)
    report = read_report(scratch / "out")
    return int(report["coverage"]["lines"]["covered"]) if report and report["coverage"] else 0


def speed_of_afl(source: Path, corpus: Path, words: list[str], scratch: Path) -> float | None:
    tree, seeds = scratch / "tree", scratch / "seeds"
    subprocess.run(["cp", "-a", source, tree], check=True)
    settings = {"CC": "afl-clang-fast", "CXX": "afl-clang-fast++", "ASAN_OPTIONS": "detect_leaks=0"}
    settings |= dict.fromkeys(("AFL_USE_ASAN", "AFL_QUIET"), "1")
    subprocess.run(["setarch", "-R", "sh", "-c", BUILD], cwd=tree, env=os.environ | settings, **QUIET)
    programs = [file for file in tree.rglob(words[0]) if file.is_file() and os.access(file, os.X_OK)]
    if not programs:
        return None
    seeds.mkdir()
    for file in sorted(corpus.iterdir())[:SEEDS]:
        (seeds / file.name).write_bytes(re.split(rb"\xff(?:OPT|API)", file.read_bytes())[0] or b"0")
    switches = ("AFL_NO_UI", "AFL_NO_AFFINITY", "AFL_SKIP_CPUFREQ", "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES")
    command = ["setarch", "-R", "afl-fuzz", "-i", seeds, "-o", "afl", "-V", str(AFL_SECONDS), "-t", "1000+"]
    env = os.environ | dict.fromkeys(switches, "1")
    subprocess.run([*command, "--", programs[0], *words[1:]], cwd=scratch, env=env, **QUIET)
    stats = scratch / "afl" / "default" / "fuzzer_stats"
    found = re.search(r"execs_per_sec\s*: ([\d.]+)", stats.read_text()) if stats.exists() else None
    return float(found[1]) if found else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("runs", nargs="+", metavar="FOLDER:COMMAND", help="as in 'kept/indent:indent -st @@'")
    add("--release", type=Path, required=True, help="the earlier fuzzmend")
    add("--time", default="3m", help="that the kept runs had (default: %(default)s)")
    add("--jobs", default="1", help="and their cores (default: %(default)s)")
    options = parser.parse_args()
    rows = [["Package", "Lines", "Ratio to the release", "Executions a second", "afl-fuzz"]]
    coverage, speed = [], []
    for run in options.runs:
        name, command = run.split(":", 1)
        folder = Path(name).resolve()
        (out,) = folder.glob("*/out")
        source, report = folder / "upstream" / folder.name, read_report(out)
        assert report, f"{out} has no report"
        ours = max(
            (each for each in report["harnesses"] if each["origin"] == "program"),
            key=lambda each: each["seconds"],
        )
        with tempfile.TemporaryDirectory() as scratch:
            before = lines_of_release(source, Path(scratch), options)
            corpus = out.parent / "state" / "corpus" / ours["name"]
            theirs = speed_of_afl(source, corpus, shlex.split(command), Path(scratch))
        lines, rate = report["coverage"]["lines"], ours["executions"] / ours["seconds"]
        coverage += [lines["covered"] / before] if before else []
        speed += [rate / theirs] if theirs else []
        ratio = f"{coverage[-1]:.2f}" if before else "it fuzzed nothing"
        share = f"{lines['covered'] / lines['total']:.0%}"
        rows.append([folder.name, share, ratio, f"{rate:.0f}", f"{theirs:.0f}" if theirs else "not run"])
    print("\n".join(table(rows)))
    for label, ratios in (("Lines against the release", coverage), ("Speed against afl-fuzz", speed)):
        if ratios:
            print(f"{label}: {geometric_mean(ratios):.2f} times, as the geometric mean of {len(ratios)}.")


if __name__ == "__main__":
    main()
