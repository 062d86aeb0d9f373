"""What a runner gives to a step, and reports to publish that need no run."""

import json
import re
import shutil
import tempfile
from pathlib import Path

from driver import write_files
from mock_github import REPOSITORY

COMMIT, HEAD, BASE = "c" * 40, "d" * 40, "b" * 40
SERVER = "https://github.invalid"
DIFF = """--- a/src/parse.c
+++ b/src/parse.c
@@ -9,5 +9,5 @@
 {
     char name[8];
-    strcpy(name, text);
+    snprintf(name, sizeof name, "%s", text);
     return lookup(name);
 }
"""


def finding(name="a1", **more):
    frame = {"function": f"parse_{name}", "path": "src/parse.c", "line": 11}
    return {
        "id": name.rjust(12, "0"),
        "alias": name.rjust(12, "f"),
        "status": "new",
        "verdict": "vulnerability",
        "rule_verdict": more.get("verdict", "vulnerability"),
        "type": "stack-buffer-overflow",
        "cwe": "CWE-121",
        "severity": "high",
        "confidence": "high",
        "analysis": {"author": "rule", "root_cause": "The name is copied without a bound."},
        "location": frame,
        "stack": [frame | {"owner": "project"}],
        "harness": "fuzz_parse",
        "target": {"origin": "project", "language": "c", "path": "fuzz/fuzz_parse.c", "source": "harness.c"},
        "reproducer": "input",
    } | more


def patch(diff=DIFF):
    return {"diff": diff, "author": "rule", "checks": {"builds": "passed"}}


def event_of(github, pull=None):
    event = {"repository": {"full_name": REPOSITORY, "private": github.private, "default_branch": "main"}}
    event["repository"]["owner"] = github.owner
    if pull:
        event["pull_request"] = {"number": pull["number"], "head": pull["head"], "base": {"sha": BASE}}
    return event


def step(fuzzmend, github, *words, pull=None, event=None, env=None, status=0):
    """Runs a command in a workflow. The result also has its `log`, `summary` and `outputs`."""
    files = Path(tempfile.mkdtemp(dir=fuzzmend.folder))
    write_files(files, {"event": json.dumps(event or event_of(github, pull)), "summary": "", "output": ""})
    runner = {
        "GITHUB_ACTIONS": "true",
        "GITHUB_API_URL": github.url,
        "GITHUB_SERVER_URL": SERVER,
        "GITHUB_REPOSITORY": REPOSITORY,
        "GITHUB_TOKEN": github.token,
        "GITHUB_RUN_ID": "7",
        "GITHUB_SHA": COMMIT,
        "GITHUB_EVENT_NAME": "pull_request" if pull else "schedule",
        "GITHUB_REF": f"refs/pull/{pull['number']}/merge" if pull else "refs/heads/main",
        "GITHUB_EVENT_PATH": str(files / "event"),
        "GITHUB_STEP_SUMMARY": str(files / "summary"),
        "GITHUB_OUTPUT": str(files / "output"),
    }
    result = fuzzmend(*words, env=runner | (env or {}), status=status)
    result.log = result.stdout + result.stderr
    result.summary = (files / "summary").read_text()
    result.outputs = dict(re.findall("(.*?)=(.*)", (files / "output").read_text()))
    assert github.token not in result.log + result.summary + github.public_text()
    assert not github.violations
    return result


def write_report(out, findings, for_pull=False, run=None, **more):
    failing = [
        entry["id"]
        for entry in findings
        if entry["verdict"] == "vulnerability"
        and (entry.get("introduced") if for_pull else entry["status"] in ("new", "regressed"))
    ]
    facts = {
        "commit": COMMIT,
        "base": BASE if for_pull else None,
        "default_branch": not for_pull,
        "executions": 1000,
        "failed": bool(failing),
        "failing": failing,
        "reason": f"{len(failing)} findings count.",
        "fail_verdicts": ["vulnerability", "assertion_failure"],
    }
    report = {"schema": 1, "run": facts | (run or {}), "findings": findings} | more
    shutil.rmtree(out, ignore_errors=True)
    files = {"input": b"secret input", "harness.c": "int LLVMFuzzerTestOneInput();\n"}
    write_files(out, files | {"report.json": json.dumps(report)})


def publish(fuzzmend, github, findings, *words, run=None, changes=None, **options):
    write_report(fuzzmend.out, findings, bool(options.get("pull")), run, changes=changes)
    return step(fuzzmend, github, "publish", *words, **options)


def commands(log):
    """The workflow commands that the runner would obey, as (name, properties, text)."""
    assert "##[" not in log
    return re.findall(r"^\s*::([\w-]+) ?(.*?)::(.*)", log.replace("\r", "\n"), re.M)
