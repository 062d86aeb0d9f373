"""Measures what the action adds to the project's build and --time, cold and warm, under act."""

import os
import resource
import tempfile
import time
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


def main() -> None:
    if not ACT:
        raise SystemExit("This needs act: run .ci/install-tools.")
    with tempfile.TemporaryDirectory() as folder:
        repository = Repository(Path(folder), widget.files(), INPUTS)
        repository.secrets["FUZZMEND_STATE_KEY"] = "correct horse battery"
        measure(repository, "cold")
        # A pull request's cache is its own, so the next commits of the same one find it warm.
        for _ in range(3):
            measure(repository, "warm")


if __name__ == "__main__":
    main()
