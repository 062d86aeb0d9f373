"""Checks the shape of action/: modules use only lower rows, files form no cycle, no type is named twice.

The rows are those of docs/architecture.md. Cycles are read from the objects, so run make first.
"""

import graphlib
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
NOT_MODULES = {"runtime", "steps"}


def read_rows() -> dict[str, int]:
    page = (ROOT / "docs" / "architecture.md").read_text()
    return {module: int(row) for row, module in re.findall(r"^\| (\d) \| `(\w+)` \|", page, re.MULTILINE)}


def sources() -> list[Path]:
    names = (path.relative_to(ROOT) for path in sorted((ROOT / "action").rglob("*.[ch]")))
    return [name for name in names if name.parts[1] not in NOT_MODULES and "assets" not in name.parts]


def upward_includes(rows: dict[str, int]) -> Iterator[str]:
    for name in sources():
        module = name.parts[1]
        if module not in rows:
            yield f"{name}: the module {module} has no row in docs/architecture.md"
            continue
        for used in re.findall(r'^#include "(\w+)/', (ROOT / name).read_text(), re.MULTILINE):
            if used == "cmd" or (used != module and rows.get(used, -1) >= rows[module]):
                yield f"{name}: {module} may not include {used}, which is not in a lower row"


def repeated_types() -> Iterator[str]:
    homes: dict[str, Path] = {}
    for name in sources():
        for kind in re.findall(r"^(?:\}|typedef .*) (Fm\w+);", (ROOT / name).read_text(), re.MULTILINE):
            if homes.setdefault(kind, name) != name:
                yield f"{name}: {kind} is a type of {homes[kind]} too"


def symbols(source: Path, which: str) -> set[str]:
    command = ["nm", "-gj", which, str(ROOT / "build" / "obj" / source.with_suffix(".o"))]
    return set(subprocess.run(command, check=True, capture_output=True, text=True).stdout.split())


def cycles() -> Iterator[str]:
    files = [name for name in sources() if name.suffix == ".c" and "relay" not in name.parts]
    homes = {symbol: name for name in files for symbol in symbols(name, "--defined-only")}
    uses = {name: {homes[each] for each in symbols(name, "-u") if each in homes} for name in files}
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as error:
        yield "these files form a cycle: " + " <- ".join(map(str, error.args[1]))


if __name__ == "__main__":
    sys.exit("\n".join([*upward_includes(read_rows()), *repeated_types(), *cycles()]) or 0)
