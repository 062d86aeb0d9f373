"""Runs fuzzmend for a long time, and prints its own memory and the size of its folders as it goes."""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from driver import DEMO, Driver  # noqa: E402

SAMPLES = 10
# From the middle of the run to its last sample, memory may grow by this factor and this many MB.
GROWTH = (1.25, 10)


def memory_mb(pid: int, field: str) -> float:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) / 1024


def disk_mb(folder: Path) -> int:
    return int(subprocess.run(["du", "-sm", folder], capture_output=True, text=True).stdout.split()[0])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--source", type=Path, default=DEMO)
    parser.add_argument("--minutes", type=int, default=30)
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as log:
        driver = Driver(Path(folder))
        words = ["--time", f"{options.minutes}m", "--jobs", options.jobs, "--fail-on", "never"]
        resident = []
        with driver.start("run", options.source.resolve(), *words, stderr=log) as run:
            print("minute  resident MB  peak MB  state MB  work MB")
            for index in range(1, SAMPLES):
                time.sleep(options.minutes * 60 / SAMPLES)
                if run.poll() is not None:
                    break
                resident.append(memory_mb(run.pid, "VmRSS"))
                print(
                    f"{index * options.minutes / SAMPLES:6.1f} {resident[-1]:12.0f}"
                    f" {memory_mb(run.pid, 'VmHWM'):8.0f} {disk_mb(driver.state):9} {disk_mb(driver.home):8}",
                    flush=True,
                )
            print(run.communicate()[0])
        log.seek(0)
        assert run.returncode == 0, log.read()[-2000:]
    assert resident[-1] <= resident[len(resident) // 2] * GROWTH[0] + GROWTH[1], "memory keeps growing"
    return 0


if __name__ == "__main__":
    sys.exit(main())
