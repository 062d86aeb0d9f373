#!/usr/bin/python3
"""Shows that names do not matter: fuzzes libraries as they are, and with every name made meaningless."""

import argparse
import contextlib
import re
import shutil
import subprocess
import tempfile
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from trial import HERE, Json, Trial, add_options, failing, has_function, table

PACKAGES = ("cjson", "yajl", "jansson")
BUGS = tomllib.loads((HERE / "bugs.toml").read_text())
TOKEN = re.compile(
    r"""//[^\n]*|/\*.*?\*/|^[ \t]*\#[ \t]*include[^\n/]*(?:/(?![*/])[^\n/]*)*"""
    r"""|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\.?\d[\w.]*|[A-Za-z_]\w*""",
    re.S | re.M,
)
KEYWORDS = """asm auto break case char const continue default define defined do double elif else endif enum
error extern float for goto if ifdef ifndef include inline int line long main pragma register restrict return
short signed sizeof static struct switch typedef undef union unsigned void volatile warning while visibility
format printf deprecated unused noreturn used weak aligned packed push pop diagnostic ignored once default
system_header sentinel warn_unused_result malloc pure constructor fallthrough cleanup bool true false"""
HEADERS = """assert.h ctype.h errno.h fcntl.h float.h inttypes.h limits.h locale.h math.h pthread.h sched.h
setjmp.h signal.h stdarg.h stddef.h stdio.h stdlib.h string.h sys/param.h sys/stat.h sys/time.h time.h
unistd.h getopt.h"""
# Where a build lists the symbols to export, or fills in a header.
LISTS = (".def", ".sym", ".map", ".h.in", ".h.cmake")


def system_names() -> set[str]:
    source = "".join(f"#include <{name}>\n" for name in HEADERS.split())
    command = ["cc", "-D_GNU_SOURCE", "-E", "-dD", "-P", "-xc", "-"]
    text = subprocess.run(command, input=source, capture_output=True, text=True, check=True).stdout
    return set(re.findall(r"\w+", text + KEYWORDS))


def disguise(source: Path) -> dict[str, str]:
    """Renames each identifier with a small letter that the system does not use, and removes comments."""
    files = [path for path in sorted(source.rglob("*")) if path.name.endswith((".c", ".h", *LISTS))]
    texts = {path: path.read_text("latin-1") for path in files if path.is_file()}
    kept = system_names()
    # What macros paste together cannot be renamed apart.
    pasted = {
        word for text in texts.values() for pair in re.findall(r"(\w+)\s*##\s*(\w+)", text) for word in pair
    }
    parts = tuple(word for word in pasted if "_" in word)
    names: dict[str, str] = {}

    def rename(match: re.Match[str]) -> str:
        word = match[0]
        if word.startswith(("//", "/*")):
            return " " + "\\\n" * word.count("\\\n")
        is_name = word.isidentifier() and word != word.upper() and not word.startswith(("_", "LLVM"))
        if not is_name or word in kept or word.startswith(parts) or word.endswith(parts):
            return word
        return names.setdefault(word, f"n{len(names) + 1}_")

    for path, text in texts.items():
        pieces = re.split(r"(@\w+@|\$\{\w+\}|#cmakedefine\w*)", text)
        renamed = [piece if at % 2 else TOKEN.sub(rename, piece) for at, piece in enumerate(pieces)]
        path.write_text("".join(renamed), "latin-1")
    return names


def describe(report: Json | None, bug: str | None) -> tuple[int, str]:
    if not report:
        return 0, "no report"
    found = bug and any(has_function(finding, bug) for finding in failing(report))
    return report["coverage"]["branches"]["covered"], "found" if found else "missed" if bug else "-"


def compare(name: str, folder: Path, options: argparse.Namespace) -> list[str]:
    trials = [Trial(name, folder / kind, options) for kind in ("plain", "renamed")]
    plain = trials[0].source()
    if plain is None:
        return [name, "not run", "", "", "", ""]
    renamed = trials[1].folder / name
    shutil.rmtree(renamed, ignore_errors=True)
    names = disguise(Path(shutil.copytree(plain, renamed, symlinks=True)))
    with ThreadPoolExecutor(2) as threads:
        words = ("--generate", "only", "--no-patch")
        reports = list(
            threads.map(lambda trial, tree: trial.fuzz("run", tree, *words), trials, (plain, renamed))
        )
    bug = BUGS[name].get("bug")
    before, after = describe(reports[0], bug), describe(reports[1], names.get(bug, bug))
    change = f"{after[0] / before[0] - 1:+.0%}" if before[0] else ""
    return [name, str(before[0]), str(after[0]), change, before[1], after[1]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "names", nargs="*", metavar="PACKAGE", default=PACKAGES, help="C libraries of bugs.toml"
    )
    add_options(parser, time="1m", jobs="1")
    options = parser.parse_args()
    place = contextlib.nullcontext(options.keep) if options.keep else tempfile.TemporaryDirectory()
    with place as folder:
        rows = [compare(name, Path(folder).resolve(), options) for name in options.names]
    print("\n".join(table([["Library", "Branches", "Renamed", "Change", "Known bug", "Renamed"], *rows])))


if __name__ == "__main__":
    main()
