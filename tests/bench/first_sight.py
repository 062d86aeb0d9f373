#!/usr/bin/python3
"""Runs the next ten packages of the pool, once each and with no configuration, and records the figures.

first-sight.json is the record, and so says which packages are used up. It holds only counts, since a
bug that is found here may be unknown upstream.
"""

import argparse
import contextlib
import json
import statistics
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from trial import HERE, Json, Trial, add_options, describe, failing, table, was_fuzzed

RECORD = HERE / "first-sight.json"
BATCH, SHOWN, AT_A_TIME = 10, 20, 2


def read_pool() -> dict[str, str]:
    lines = (HERE / "pool.txt").read_text().splitlines()
    return {words[0]: words[1] for words in map(str.split, lines) if words and words[0] != "#"}


def percent(part: float, whole: float) -> int:
    return round(100 * part / whole) if whole else 0


def figures(report: Json) -> Json:
    lines, functions = report["coverage"]["lines"], report["entry_points"]
    cores = {each["name"]: each["seconds"] for each in report["time"]["cores"]}
    return {
        "lines": percent(lines["covered"], lines["total"]),
        "functions": percent(sum(bool(each["harness"]) for each in functions), len(functions)),
        "in_targets": percent(cores.get("running targets", 0), sum(cores.values())),
        "failing": len(failing(report)),
    }


def run(trial: Trial, kind: str) -> Json:
    source = trial.source()
    if source is None:
        return {"kind": kind, "result": "not run"}
    report = trial.fuzz("run", source)
    if not report or report["run"]["aborted"]:
        return {"kind": kind, "result": "not built"}
    for finding in report["findings"]:
        print(f"to read, in {trial.name}: {describe(finding)}", file=sys.stderr)
    return {"kind": kind, "result": "fuzzed" if was_fuzzed(report) else "not fuzzed", **figures(report)}


def summary(results: dict[str, Json]) -> list[str]:
    rows = [["Package", "Kind", "Result", "Lines", "Functions called", "Time in targets", "Failing findings"]]
    for name, each in results.items():
        shares = [f"{each[key]}%" if key in each else "" for key in ("lines", "functions", "in_targets")]
        rows.append([name, each["kind"], each["result"], *shares, str(each.get("failing", ""))])
    ran = [each for each in results.values() if each["result"] != "not run"]
    libraries = [each.get("lines", 0) for each in ran if each["kind"] == "library"]
    return [
        *table(rows),
        "",
        f"Built and fuzzed: {sum(each['result'] == 'fuzzed' for each in ran)} of {len(ran)}.",
        f"Lines of the median library: {statistics.median(libraries or [0]):.0f}%.",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("used", nargs="*", metavar="PACKAGE", help="run these again, and record nothing")
    parser.add_argument("--show", action="store_true", help=f"only print the latest {SHOWN}")
    add_options(parser, time="3m", jobs="1")
    options = parser.parse_args()
    pool = read_pool()
    record: dict[str, Json] = json.loads(RECORD.read_text()) if RECORD.exists() else {}
    if unseen := [name for name in options.used if name not in record]:
        parser.error(f"{unseen[0]} has not had its first sight")
    names = [] if options.show else options.used or [name for name in pool if name not in record][:BATCH]
    if not names and not options.show:
        parser.error("the pool is used up. Add packages to pool.txt, drawn from Debian at random.")

    place = contextlib.nullcontext(options.keep) if options.keep else tempfile.TemporaryDirectory()
    with place as folder, ThreadPoolExecutor(AT_A_TIME) as threads:
        runs = threads.map(lambda name: run(Trial(name, Path(folder).resolve(), options), pool[name]), names)
        results = dict(zip(names, runs, strict=True))
    if not options.used:
        record |= results
        rows = [f"  {json.dumps(name)}: {json.dumps(each)}" for name, each in record.items()]
        RECORD.write_text("{\n" + ",\n".join(rows) + "\n}\n")
        results = dict(list(record.items())[-SHOWN:])
    print("\n".join(summary(results)))


if __name__ == "__main__":
    main()
