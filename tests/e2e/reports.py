"""Made-up reports, as the records' own JSON, and the program that renders them."""

import base64
import json
import subprocess

from driver import ROOT

CHECKS = ("scope", "builds", "reproducer", "variants", "corpus", "behaviour", "tests", "refuzz")
SEVERITIES = ("critical", "high", "medium", "low")


def totals(covered, total):
    return {
        "lines": {"covered": covered, "total": total},
        "branches": {"covered": covered // 2, "total": total},
    }


def frame(function, path, line, owner="project"):
    return {"function": function, "path": path, "line": line, "column": 5, "owner": owner}


def harness(name):
    source = "int LLVMFuzzerTestOneInput(const unsigned char *data, unsigned long size) { return 0; }\n"
    return {"name": name, "origin": "generated", "language": "c", "source": source, "entry_points": ["load"]}


def finding(identifier, function="copy_field", path="src/field.c", kind="heap-buffer-overflow", **more):
    place = frame(function, path, 3)
    stack = [
        frame("memcpy", "/usr/include/string.h", 9, "system"),
        place,
        frame("load", "src/load.c", 2),
        frame("LLVMFuzzerTestOneInput", None, 1, "harness"),
    ]
    return {
        "id": identifier,
        "status": "new",
        "verdict": "vulnerability",
        "cwe": "CWE-122",
        "severity": "high",
        "confidence": "high",
        "analysis": {
            "root_cause": f"`{function}` writes past its buffer.",
            "reachability": f"load calls {function}.",
            "exploitability": "The input chooses the bytes.",
            "attack_scenario": "A crafted file is opened.",
        },
        "location": place,
        "crash": {
            "type": kind,
            "access": "write",
            "access_size": 9,
            "stack": stack,
            "allocation": stack[2:],
            "report": f"ERROR: AddressSanitizer: {kind} in {function}\n",
        },
        "harness": harness("load"),
        "input": base64.b64encode(f"input of {function}".encode()).decode(),
        "call_chain": ["load", function],
        "history": [{"time": "2026-01-02T03:04:05Z", "commit": "a" * 40, "what": "found"}],
        "patch": {
            "diff": f"--- a/{path}\n+++ b/{path}\n@@ -3 +3 @@ {function}\n"
            "-  copy(to, from);\n+  copy_n(to, from, 8);\n",
            "summary": "Bounds the copy.",
            "checks": [
                {"name": name, "result": "passed", "evidence": f"{name} went well"} for name in CHECKS
            ],
        },
        "regression_test": f"int main(void) {{ return test_{function}(); }}\n",
    } | more


def file_coverage(path, length):
    lines = list(range(1, length + 1))
    return {
        "path": path,
        "lines": lines,
        "line_hits": [0 if line % 4 == 0 else line for line in lines],
        "branch_lines": [2, 2],
        "branch_hits": [7, 0],
    }


def report(findings, **more):
    failing = [one["id"] for one in findings if one["status"] == "new" and one["verdict"] == "vulnerability"]
    return {
        "run": {
            "number": 2,
            "project": "sample",
            "started": "2026-01-02T03:04:05Z",
            "commit": "a" * 40,
            "build_seconds": 4.5,
            "total_seconds": 64,
            "executions": 123456,
            "failed": bool(failing),
            "reason": f"{len(failing)} findings are new.",
            "failing": failing,
            "fail_verdicts": ["vulnerability"],
        },
        "findings": findings,
        "harnesses": [
            {
                "harness": harness("load"),
                "executions": 123456,
                "restored": 7,
                "saved": 19,
                "coverage": totals(6, 8),
            }
        ],
        "coverage": {"totals": totals(6, 8), "files": [file_coverage(path, 4) for path in SOURCES]},
        "gaps": [
            {
                "path": "src/field.c",
                "line": 2,
                "function": "copy_field",
                "guard": "size > 8",
                "lines_behind": 1,
            }
        ],
        "rounds": [
            {
                "run": 2,
                "number": number,
                "harness": "load",
                "crashes": 11 * number,
                "coverage": totals(3 * number, 8),
            }
            for number in (1, 2)
        ],
        "earlier_runs": [{"number": 1, "coverage": totals(2, 8)}],
        "entry_points": [
            {"function": "load", "harness": "load"},
            {"function": "save", "note": "It takes no bytes."},
        ],
        "functions": [
            {"name": "load", "path": "src/load.c", "line": 1, "end_line": 3, "calls": ["copy_field", "save"]},
            {"name": "copy_field", "path": "src/field.c", "line": 1, "end_line": 4},
            {"name": "save", "path": "src/load.c", "line": 4, "end_line": 4},
        ],
    } | more


SOURCES = {
    "src/field.c": "void copy_field(char *to, int size) {\n  if (size > 8)\n  copy(to, from);\n}\n",
    "src/load.c": "void load(void) {\n  copy_field(0, 0);\n}\nvoid save(void) {}\n",
}


def render(record, source, out, *public):
    """Writes `out`, and a public copy where a folder is given. Returns the terminal's summary."""
    path = source.parent / "record.json"
    path.write_text(json.dumps(record))
    command = [ROOT / "build" / "render-report", path, source, out, *public]
    result = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stderr
    return result.stdout


def run_bundle(driver, found, checkout, folder):
    """Does what a finding's report says under "With clang alone"."""
    folder.mkdir(exist_ok=True)
    subprocess.run(["tar", "xf", driver.out / found["bundle"]], cwd=folder, check=True)
    command = ["sh", f"fuzzmend-{found['id']}/reproduce.sh", checkout]
    return subprocess.run(command, cwd=folder, env=driver.env, capture_output=True, text=True, timeout=300)


HOSTILE = (
    "<img src=x onerror=alert(1)> </script><script>alert(2)</script> @octocat #12 GH-12 "
    "[a](https://x.invalid) www.x.invalid a@x.invalid | `` ` <!-- {{SCRIPT}} \x1b[31m\u202e\r\n"
    "::error::x ##[error]\n````\n# after the fence\n"
)
HOSTILE_PATH = "src/<img src=x onerror=alert(3)> [a](b) `#?%\nSF:.c"
HOSTILE_SOURCES = {HOSTILE_PATH: HOSTILE}


def hostile_report():
    """Has HOSTILE wherever a target, a repository or a model can put text."""
    bad = finding("cccc01", HOSTILE, HOSTILE_PATH, HOSTILE, cwe=HOSTILE, regression_test=HOSTILE)
    bad["analysis"] = dict.fromkeys(bad["analysis"], HOSTILE) | {"author": "model"}
    bad["patch"] |= {
        "summary": HOSTILE,
        "checks": [{"name": HOSTILE, "result": "failed", "evidence": HOSTILE}],
    }
    bad["history"] = [dict.fromkeys(("time", "commit", "what"), HOSTILE)]
    bad["harness"]["source"] = HOSTILE
    bad["input"] = base64.b64encode(HOSTILE.encode()).decode()
    place = {"path": HOSTILE_PATH, "line": 1}
    record = report(
        [bad],
        coverage={"totals": totals(3, 4), "files": [file_coverage(HOSTILE_PATH, 4)]},
        gaps=[place | dict.fromkeys(("function", "guard", "action"), HOSTILE)],
        entry_points=[place | dict.fromkeys(("function", "signature", "note"), HOSTILE)],
        functions=[place | {"name": HOSTILE, "calls": [HOSTILE]}],
        unreached=[{"path": HOSTILE_PATH, "lines": [4]}],
        stages=[{"name": HOSTILE, "seconds": 1}],
        usage={"provider": HOSTILE, "model": HOSTILE, "requests": 1},
    )
    record["run"] |= {"project": HOSTILE, "reason": HOSTILE, "warnings": [HOSTILE]}
    record["rounds"][0] |= {"note": HOSTILE, "harness": HOSTILE}
    record["harnesses"][0]["activity"] = HOSTILE
    return record
