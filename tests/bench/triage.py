#!/usr/bin/python3
"""Times the triage of many different inputs that crash through three bugs."""

import argparse
import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUGS = ["heap:", "freed:", "null:"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--inputs", type=int, default=10_000)
    parser.add_argument("--jobs", default="2")
    parser.add_argument("--binary", type=Path, default=ROOT / "build" / "fuzzmend")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as name:
        crashes = Path(name) / "crashes"
        crashes.mkdir()
        chance = random.Random(1)
        for index in range(options.inputs):
            (crashes / str(index)).write_text(
                BUGS[index % 3] + chance.randbytes(chance.randint(8, 200)).hex()
            )
        words = ["--no-fuzz", "--no-patch", "--generate", "never", "--time", "30m", "--jobs", options.jobs]
        command = [
            options.binary.resolve(),
            "run",
            ROOT / "tests/projects/faults",
            "--crashes",
            crashes,
            *words,
        ]
        start = time.monotonic()
        subprocess.run([*command, "--work", "work"], cwd=name, stdout=subprocess.DEVNULL)
        seconds = time.monotonic() - start
        findings = json.loads((Path(name) / ".fuzzmend/out/report.json").read_text())["findings"]
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(
        f"{options.inputs} inputs gave {len(findings)} findings in {seconds:.0f} s"
        f" ({usage.ru_utime + usage.ru_stime:.0f} s of CPU), the build included."
    )
    return len(findings) != len(BUGS)


if __name__ == "__main__":
    sys.exit(main())
