#!/usr/bin/python3
"""Measures how soon fuzzing starts once a project is built, and whether a huge API fits the time box."""

import argparse
import json
import re
import subprocess
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
FILES, FUNCTIONS_PER_FILE = 50, 100
HUGE_SECONDS = 60

# Every fifth function takes bytes, and the others work on what those return.
PARSER = """huge_item *huge_parse_{number}(const unsigned char *data, size_t size)
{{
    if (size < 2 || data[0] != {byte})
        return NULL;
    huge_item *item = calloc(1, sizeof *item);
    for (size_t i = 1; item && i < size; i++)
        item->sum += data[i] > {byte} ? 1 : 2;
    return item;
}}
"""
GETTER = """unsigned huge_get_{number}(const huge_item *item, int wide)
{{
    return wide ? item->sum * {byte}u : item->sum;
}}
"""
FREE = "void huge_free(huge_item *item)\n{\n    free(item);\n}\n"


def write_library(folder: Path, files: int, functions_per_file: int) -> Path:
    functions = [
        (GETTER if number % 5 else PARSER).format(number=number, byte=number % 251)
        for number in range(files * functions_per_file - 1)
    ]
    functions.append(FREE)
    (folder / "include").mkdir(parents=True)
    declarations = "".join(function.partition("\n")[0] + ";\n" for function in functions)
    (folder / "include" / "huge.h").write_text(
        f"#include <stddef.h>\ntypedef struct huge_item huge_item;\n{declarations}"
    )
    head = '#include <stdlib.h>\n#include "huge.h"\nstruct huge_item { unsigned sum; };\n'
    for file in range(files):
        (folder / f"part{file}.c").write_text(head + "".join(functions[file::files]))
    return folder


def run(binary: Path, source: Path, seconds: int) -> str:
    """One run with the state and builds that stand beside the source."""
    places = [word for name in ("state", "out", "work") for word in (f"--{name}", f"{source}-{name}")]
    words = ["--generate", "only", "--time", str(seconds), "--fail-on", "never", "--verbose"]
    start = time.monotonic()
    log = subprocess.run(
        [binary, "run", source, *words, *places], check=True, capture_output=True, text=True, errors="replace"
    ).stderr
    whole = time.monotonic() - start
    built, opened = (
        float(re.findall(rf"^\[ *([\d.]+)\] .*{event}", log, re.M)[0])
        for event in ("stage build took", "opened in")
    )
    harnesses = json.loads(Path(f"{source}-out/report.json").read_text())["harnesses"]
    return (
        f"built in {built:.1f} s, the first engine starts {opened - built:.1f} s later;"
        f" {sum(each['executions'] > 0 for each in harnesses)} harnesses ran;"
        f" --time {seconds} took {whole - built:.1f} s"
    )


def cost_of_starting(binary: Path, source: Path) -> str:
    """The time until the first engine starts, with the build, and fuzzmend's own peak memory by then."""
    places = [f"--{name}={source}-{name}" for name in ("state", "out", "work")]
    command = [binary, "run", source, "--jobs", "1", "--verbose", *places]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        assert process.stderr
        opened = next(line for line in process.stderr if b"opened in" in line)
        status = Path(f"/proc/{process.pid}/status").read_text()
        process.terminate()
        process.communicate()
    (peak,) = re.findall(r"VmHWM:\s+(\d+)", status)
    return f"{float(opened[1 : opened.index(b']')]):.1f} s, {int(peak) // 1024} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=HERE.parents[1] / "build" / "fuzzmend")
    parser.add_argument("--only-scale", action="store_true", help="only compare few and many source files")
    options = parser.parse_args()
    binary = options.binary
    with tempfile.TemporaryDirectory() as name:
        for files in (50, 500):
            source = write_library(Path(name) / f"files{files}", files, 10)
            print(f"{files} source files:", cost_of_starting(binary, source), flush=True)
        if options.only_scale:
            return
        source = Path(name) / "expat"
        if subprocess.run([HERE / "debian-source", source.name, source]).returncode:
            print("expat: not run")
        else:
            print("expat, cold:", run(binary, source, 60), flush=True)
            print("expat, with its state:", run(binary, source, 10), flush=True)
        huge = write_library(Path(name) / "huge", FILES, FUNCTIONS_PER_FILE)
        print(f"{FILES * FUNCTIONS_PER_FILE} functions:", run(binary, huge, HUGE_SECONDS))


if __name__ == "__main__":
    main()
