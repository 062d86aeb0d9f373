"""Finds the processes that a run has started."""

import time
from pathlib import Path


def _stat(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return None


def descendants(pid):
    """{pid: start time} of all processes below one."""
    stats = {int(path.name): _stat(path.name) for path in Path("/proc").glob("[0-9]*")}
    found, parents = {}, {pid}
    while parents:
        parents = {child for child, stat in stats.items() if stat and int(stat[1]) in parents}
        found |= {child: stats[child][19] for child in parents}
    return found


def survivors(processes, seconds=20):
    """Those of descendants() that still run after a while."""
    deadline = time.monotonic() + seconds
    while True:
        alive = [
            pid
            for pid, start in processes.items()
            if (stat := _stat(pid)) and stat[19] == start and stat[0] != "Z"
        ]
        if not alive or time.monotonic() > deadline:
            return alive
        time.sleep(0.05)


def runs(pid, program):
    """Whether a process below one is that program."""
    for child in descendants(pid):
        try:
            if Path(f"/proc/{child}/comm").read_text().strip() == program:
                return True
        except OSError:
            continue
    return False


def command_lines():
    """{pid: arguments} of every process that runs."""
    found = {}
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            found[int(path.parent.name)] = path.read_text(errors="replace").split("\0")[:-1]
        except OSError:
            continue
    return found
