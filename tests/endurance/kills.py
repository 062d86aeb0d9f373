"""Kills runs on the demo at random moments, and checks that nothing saved is lost and nothing is left."""

import argparse
import json
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from driver import DEMO, Driver, snapshot, write_files  # noqa: E402
from processes import descendants, survivors  # noqa: E402

SEEDS = {"seeds/long": b"name: " + b"A" * 60, "seeds/percent": b"note: %s%s%s%s%n%n%n%n"}
# After this many kills the state and the builds are removed, so that the first stages are hit again.
KILLS_PER_STATE = 5


def saved_findings(driver: Driver) -> set[str]:
    result = driver("findings", "--json")
    assert result.returncode == 0 or "no state" in result.stderr, result.stderr
    return {finding["id"] for finding in json.loads(result.stdout or "[]")}


def saved_corpora(driver: Driver) -> set[str]:
    """Minimising replaces single files, so it is each harness's corpus that must stay."""
    return {path.parent.name for path in driver.state.glob("corpus/*/*")}


def kill_once(driver: Driver, project: Path, seconds: int, moment: float, number: int) -> list[str]:
    """The faults that one kill shows."""
    words = ["run", project, "--time", seconds, "--fail-on", "never", "--jobs", "1"]
    with driver.start(*words, stdout=subprocess.DEVNULL) as run:
        time.sleep(moment)
        findings, corpora, children = saved_findings(driver), saved_corpora(driver), descendants(run.pid)
        run.send_signal(number)
        log = run.communicate()[1]
    checks = {
        "a process survived": survivors(children),
        "a finding was lost": findings - saved_findings(driver),
        "a corpus was lost": corpora - saved_corpora(driver),
        "the state was damaged": "damaged" in log,
        f"it ended with {run.returncode}: {log[-300:]}": run.returncode not in (0, 3, -number),
        f"it failed by itself: {log[-300:]}": run.returncode == 3 and "signal" not in log,
    }
    return [fault for fault, happened in checks.items() if happened]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--time", type=int, default=15, help="--time of each run, in seconds")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    chance = random.Random(options.seed)
    failed = 0
    with tempfile.TemporaryDirectory() as folder:
        driver = Driver(Path(folder))
        project = write_files(driver.project(DEMO), SEEDS)
        source = snapshot(project)
        for index in range(1, options.kills + 1):
            moment = chance.uniform(0, options.time + 2)
            number = chance.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGTERM])
            faults = kill_once(driver, project, options.time, moment, number)
            if snapshot(project) != source:
                faults.append("the source changed")
            if index % KILLS_PER_STATE == 0:
                result = driver("run", project, "--time", options.time, "--fail-on", "never", "--no-patch")
                if result.returncode != 0 or len(saved_findings(driver)) != len(SEEDS):
                    faults.append(f"the next run did not find both bugs:\n{result.stdout}{result.stderr}")
                shutil.rmtree(driver.state, ignore_errors=True)
                shutil.rmtree(driver.home / ".cache")
            print(f"{number.name} after {moment:4.1f} s: {'; '.join(faults) or 'ok'}", flush=True)
            failed += bool(faults)
    print(f"{options.kills - failed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
