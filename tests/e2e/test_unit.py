"""Runs each unit test program, so that one command counts all tests."""

import subprocess

import pytest
from driver import ROOT


@pytest.mark.parametrize("name", sorted(path.stem for path in (ROOT / "tests" / "unit").glob("test_*.c")))
def test_unit(name):
    # Sanitizers before LLVM 18 cannot start under wide address randomisation.
    command = ["setarch", "-R", ROOT / "build" / "unit" / name]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, errors="replace", timeout=300)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "\nok 1 " in result.stdout
