"""Checks that a module includes only modules of lower rows, as docs/architecture.md lists them."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
NOT_MODULES = {"runtime", "steps"}


def read_rows() -> dict[str, int]:
    page = (ROOT / "docs" / "architecture.md").read_text()
    return {module: int(row) for row, module in re.findall(r"^\| (\d) \| `(\w+)` \|", page, re.MULTILINE)}


def faults(rows: dict[str, int]) -> Iterator[str]:
    for path in sorted((ROOT / "action").rglob("*.[ch]")):
        name = path.relative_to(ROOT)
        module = name.parts[1]
        if module in NOT_MODULES or "assets" in name.parts:
            continue
        if module not in rows:
            yield f"{name}: the module {module} has no row in docs/architecture.md"
            continue
        for used in re.findall(r'^#include "(\w+)/', path.read_text(), re.MULTILINE):
            if used == "cmd" or (used != module and rows.get(used, -1) >= rows[module]):
                yield f"{name}: {module} may not include {used}, which is not in a lower row"


if __name__ == "__main__":
    sys.exit("\n".join(faults(read_rows())) or 0)
