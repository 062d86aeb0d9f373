"""Measures the report of 500 findings in 500,000 lines of source against its limits."""

import resource
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import reports
from browser import Browser
from driver import write_files

FINDINGS = 500
FILES = 500
LINES = 1000
FUNCTION_LINES = 25
LIMITS = {"seconds to write": 10, "MB": 20, "seconds to open": 2}


def make_finding(index: int) -> dict[str, Any]:
    """With stacks, a sanitizer's report and a harness as long as those of real findings."""
    path = f"src/module_{index % FILES}.c"
    finding = reports.finding(
        f"{index:012x}", f"decode_{index}_0", path, severity=reports.SEVERITIES[index % 4]
    )
    stack = [reports.frame(f"decode_{index}_{depth}", path, depth + 1) for depth in range(12)]
    text = "".join(f"    #{depth} in decode_{index}_{depth} {path}:{depth}:5\n" for depth in range(70))
    finding["crash"] |= {"stack": stack, "allocation": stack[4:], "report": text}
    finding["harness"]["source"] += "".join(
        f"/* line {line} of the harness's set-up */\n" for line in range(40)
    )
    return finding


def make_report(paths: list[str]) -> dict[str, Any]:
    functions = [
        {
            "name": f"decode_{file}_{number}",
            "path": path,
            "line": number * FUNCTION_LINES + 1,
            "end_line": (number + 1) * FUNCTION_LINES,
            "calls": [f"decode_{file}_{number + step}" for step in (1, 2, 3)],
        }
        for file, path in enumerate(paths)
        for number in range(LINES // FUNCTION_LINES)
    ]
    files = [reports.file_coverage(path, LINES) for path in paths]
    coverage = {"totals": reports.totals(FILES * LINES * 3 // 4, FILES * LINES), "files": files}
    findings = [make_finding(index) for index in range(FINDINGS)]
    recipes = [
        {"finding": one["id"], "script": "".join(f"clang -c {path}\n" for path in paths)} for one in findings
    ]
    return reports.report(findings, coverage=coverage, functions=functions, recipes=recipes)


def measure(folder: Path) -> dict[str, float]:
    paths = [f"src/module_{index}.c" for index in range(FILES)]
    text = "".join(f"    if (offset < size) total += table[{line}];\n" for line in range(LINES))
    source = write_files(folder / "source", dict.fromkeys(paths, text))
    record = make_report(paths)
    start = time.monotonic()
    reports.render(record, source, folder / "out")
    written = time.monotonic() - start
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"Writing took {usage.ru_utime + usage.ru_stime:.1f} s of CPU")

    page = folder / "out" / "report.html"
    with Browser() as browser:
        browser.execute_cdp_cmd("Performance.enable", {"timeDomain": "threadTicks"})
        start = time.monotonic()
        browser.get(page.as_uri())
        browser.until(lambda: browser.text("#open-findings") == str(FINDINGS))
        opened = time.monotonic() - start
        metrics = browser.execute_cdp_cmd("Performance.getMetrics", {})["metrics"]
        (busy,) = (metric["value"] for metric in metrics if metric["name"] == "ProcessTime")
        print(f"Opening took {busy:.1f} s of the page's CPU")
        print(browser.text("#omitted"))
    return {"seconds to write": written, "MB": page.stat().st_size / 1e6, "seconds to open": opened}


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        figures = measure(Path(folder))
    for name, limit in LIMITS.items():
        print(f"{figures[name]:6.2f} {name} (limit {limit})")
    return int(any(figures[name] >= limit for name, limit in LIMITS.items()))


if __name__ == "__main__":
    sys.exit(main())
