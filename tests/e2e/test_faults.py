"""Signals, a busy state, a full disk and a build that hangs."""

import json
import signal
import subprocess
import time
from pathlib import Path

import pytest
from driver import BINARY, snapshot, write_files
from processes import descendants, runs, survivors
from test_run import OVERFLOW, QUICK, demo_with_harness


def wait_for(condition, process):
    while not condition():
        assert process.poll() is None, process.communicate()
        time.sleep(0.1)


def saved_ids(fuzzmend):
    result = fuzzmend("findings", "--json")
    return {finding["id"] for finding in json.loads(result.stdout)} if result.returncode == 0 else set()


def segments():
    return {line.split()[1] for line in Path("/proc/sysvipc/shm").read_text().splitlines()[1:]}


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_signal_loses_nothing_and_leaves_nothing(fuzzmend, number):
    project = write_files(demo_with_harness(fuzzmend), {"seeds/long": OVERFLOW})
    before = segments()
    with fuzzmend.start(
        "run", project, "--time", "200", "--engines", "afl", "--fail-on", "never", *QUICK
    ) as run:
        try:
            wait_for(lambda: saved_ids(fuzzmend), run)
            found = saved_ids(fuzzmend)
            assert "another fuzzmend" in fuzzmend("run", project, status=3).stderr
            wait_for(lambda: runs(run.pid, "afl-fuzz"), run)
            children, own_segments = descendants(run.pid), segments() - before
        finally:
            run.send_signal(number)
        _, stderr = run.communicate()
    assert children and not survivors(children)
    assert not own_segments, "shared memory stays in the sandbox's own namespace"
    if number == signal.SIGTERM:
        assert run.returncode == 3 and "stopped by a signal" in stderr
        assert found <= {finding["id"] for finding in fuzzmend.report()["findings"]}
    fuzzmend("run", project, "--no-fuzz", "--fail-on", "any", *QUICK, status=1)
    assert found <= saved_ids(fuzzmend)


def test_build_that_hangs(fuzzmend):
    project = demo_with_harness(fuzzmend)
    result = fuzzmend("run", project, "--build-command", "sleep 1000", "--build-timeout", "4", status=3)
    assert "--build-timeout" in result.stderr


def test_full_disk_keeps_the_findings(fuzzmend):
    """The state is on a small disk of the test's own, which fills up between two runs."""
    project = demo_with_harness(fuzzmend)
    fuzzmend.triage(project, [OVERFLOW], *QUICK, status=1)
    found = saved_ids(fuzzmend)
    script = """cp -r .fuzzmend/state disk/ && ! cat /dev/zero >disk/filler 2>/dev/null || exit 99
        "$@" --state disk/state; status=$?
        rm -r .fuzzmend/state && cp -r disk/state .fuzzmend/ && exit $status"""
    (fuzzmend.folder / "disk").mkdir()
    small_disk = [
        "bwrap",
        "--unshare-user",
        "--dev-bind",
        "/",
        "/",
        "--size",
        "2000000",
        "--tmpfs",
        fuzzmend.folder / "disk",
    ]
    command = [
        *small_disk,
        "sh",
        "-c",
        script,
        "sh",
        BINARY,
        "run",
        project,
        "--no-fuzz",
        "--no-sandbox",
        *QUICK,
    ]
    result = subprocess.run(command, cwd=fuzzmend.folder, env=fuzzmend.env, capture_output=True, text=True)
    assert result.returncode == 3 and "disk" in result.stderr.splitlines()[-1], result.stderr
    assert saved_ids(fuzzmend) == found


def test_damaged_state_keeps_its_corpus(fuzzmend):
    project = demo_with_harness(fuzzmend)
    write_files(fuzzmend.state, {"state.db": "half of a download" * 100, "corpus/fuzz_card/input": "age: 1"})
    report = fuzzmend.triage(project, [OVERFLOW], *QUICK, status=1)
    assert any("damaged" in warning for warning in report["run"]["warnings"])
    kept = snapshot(fuzzmend.state).values()
    assert b"half of a download" * 100 in kept and b"age: 1" in kept
