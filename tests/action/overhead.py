"""Measures what the action adds to the project's build and --time, cold and warm, under act.

With the name of a Debian source package, it measures how soon a warm pull request on that starts fuzzing.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from datetime import datetime
from pathlib import Path

import widget
from action_runner import ACT, Repository
from driver import ROOT

SECONDS = 10
INPUTS = {"time": str(SECONDS), "jobs": "1", "generate": "never"}


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(repository: Repository, name: str) -> None:
    pull = repository.push_pull("topic", {"README": str(time.time())})
    start, busy = time.monotonic(), children_seconds()
    run = repository.run(ROOT / "examples" / "pull-request.yml", pull=pull)
    wall, build = time.monotonic() - start, run.report()["run"]["seconds"]["build"]
    print(
        f"{name}: the job took {wall:.1f} s ({children_seconds() - busy:.1f} s of CPU), the project's build "
        f"{build:.1f} s and --time {SECONDS} s, so the action added {wall - build - SECONDS:.1f} s; "
        f"load {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores",
        flush=True,
    )


def measure_start(package: str, folder: Path) -> None:
    source = folder / "source"
    subprocess.run([ROOT / "tests" / "bench" / "debian-source", package, source], check=True)
    files = {str(path.relative_to(source)): path.read_bytes() for path in source.rglob("*") if path.is_file()}
    edited = max(
        (name for name in files if name.endswith(".c") and "test" not in name),
        key=lambda name: len(files[name]),
    )
    repository = Repository(
        folder / "repository", files, {"time": "20", "fail-on": "never", "no-patch": "true"}
    )
    repository.cache_program()
    repository.run(ROOT / "examples" / "nightly.yml", inputs={"time": "60"})
    pull = repository.push_pull("topic", {edited: files[edited] + b"int added_by_the_change;\n"})
    start = time.time()
    report = repository.run(ROOT / "examples" / "pull-request.yml", pull=pull).report()
    stages = {stage["name"]: stage["seconds"] for stage in report["time"]["stages"]}
    # The report gives whole seconds, rounded down, for the start of the time box.
    boxed = datetime.fromisoformat(report["run"]["started"]).timestamp() + 1 - start
    before = boxed + sum(stages[name] for name in ("seeds and API", "known findings", "harnesses"))
    parts = ", ".join(f"{stage} {seconds:.1f}" for stage, seconds in stages.items())
    print(f"Fuzzing began {before:.1f} s after the job did ({parts})", flush=True)


def main() -> None:
    if not ACT:
        raise SystemExit("This needs act: run .ci/install-tools.")
    with tempfile.TemporaryDirectory() as folder:
        if sys.argv[1:]:
            return measure_start(sys.argv[1], Path(folder))
        repository = Repository(Path(folder), widget.files(), INPUTS)
        repository.secrets["FUZZMEND_STATE_KEY"] = "correct horse battery"
        measure(repository, "cold")
        # A pull request's cache is its own, so the next commits of the same one find it warm.
        for _ in range(3):
            measure(repository, "warm")


if __name__ == "__main__":
    main()
