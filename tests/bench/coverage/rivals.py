"""Runs libFuzzer and AFL++ on their own, for a number of seconds of CPU time."""

import contextlib
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from library import Library

# ClusterFuzzLite's.
LIBFUZZER_FLAGS = ["-len_control=0", "-timeout=25", "-rss_limit_mb=2560"]
ENVIRONMENT = {
    "ASAN_OPTIONS": "abort_on_error=1:symbolize=0:detect_leaks=0:malloc_context_size=0"
    ":allocator_may_return_null=1:quarantine_size_mb=10",
    "UBSAN_OPTIONS": "symbolize=0",
    "LSAN_OPTIONS": "symbolize=0",
    "AFL_NO_UI": "1",
    "AFL_NO_AFFINITY": "1",
    "AFL_SKIP_CPUFREQ": "1",
    "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES": "1",
}


def cpu_seconds(pid: int) -> float:
    """Of a process and of all below it, alive or reaped."""
    with contextlib.suppress(OSError):
        ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK") + sum(cpu_seconds(int(c)) for c in children)
    return 0


def copy_files(folder: Path, to: Path) -> None:
    to.mkdir()
    for path in folder.iterdir():
        with contextlib.suppress(OSError):  # libFuzzer replaces a file when it finds a smaller
            os.link(path, to / path.name)


def fuzz(command: Sequence[str | Path], corpus: Path, marks: Sequence[int], folder: Path) -> None:
    """Copies the corpus to `folder`/MARK at each mark. A crash only makes it start again."""
    spent, waiting = 0.0, list(marks)
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    while waiting:
        seconds = 0.0
        with subprocess.Popen(command, cwd=folder, env=os.environ | ENVIRONMENT, **quiet) as process:
            try:
                while waiting and process.poll() is None:
                    time.sleep(0.2)
                    seconds = max(seconds, cpu_seconds(process.pid))
                    if spent + seconds >= waiting[0]:
                        copy_files(corpus, folder / str(waiting.pop(0)))
            finally:
                process.terminate()
        if waiting and seconds == 0:
            raise RuntimeError(f"{command[0]} ends at once, with status {process.returncode}")
        spent += seconds


def run(library: Library, rival: str, marks: Sequence[int], starters: Path) -> dict[str, int]:
    """The branches that "libfuzzer", "seeded" or "afl" has covered at each mark."""
    with tempfile.TemporaryDirectory(dir=library.folder) as name:
        folder = Path(name)
        corpus = folder / "corpus"
        corpus.mkdir()
        if rival == "afl":
            (corpus / "seed").write_text("0")
            command = ["afl-fuzz", "-i", corpus, "-o", "afl", "-m", "none", "--", library.program("afl")]
            corpus = folder / "afl/default/queue"
        else:
            command = [library.program("libfuzzer"), *LIBFUZZER_FLAGS, corpus]
        if rival == "seeded":
            shutil.copytree(starters / "seeds", corpus, dirs_exist_ok=True)
            command.append(f"-dict={starters / 'dictionary'}")
        fuzz(command, corpus, marks, folder)
        return {str(mark): library.branches(folder / str(mark)) for mark in marks}
