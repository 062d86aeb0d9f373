"""What of a checkout reaches the sandbox."""

import subprocess

import pytest
from driver import commit, git, snapshot, write_files
from small import OWN, files

SECRET = "q7Zk2Vw9Xr4Lm8Tb"
IGNORED = {
    ".env": SECRET,
    "tests/data/key.txt": SECRET,
    "notes/private.h": f"/* {SECRET} */\n",
    "Makefile": "include config.mk\nlibtake.a: take.o\n\t! grep -rq $$WORD .\n\t$(AR) rcs $@ $^\n",
    "config.mk": f"export WORD = {SECRET[:4]}[{SECRET[4]}]\n",
    "config.h": "#define LIMIT 3\n",
}


def test_ignored_files_stay_out_unless_the_build_names_them(fuzzmend):
    ignore = ".env\nkey.txt\nnotes/\nMakefile\nconfig.*\n"
    project = fuzzmend.project(
        files("if (n > LIMIT) return in[n];", '#include "config.h"') | {".gitignore": ignore}
    )
    base = commit(project)
    write_files(project, IGNORED)
    report = fuzzmend.triage(project, ["long"], "--base", base, "--build-command", "make", *OWN, status=0)
    assert [finding["introduced"] for finding in report["findings"]] == [False]
    assert not any(SECRET.encode() in data for data in snapshot(fuzzmend.home).values())


def test_a_checkout_with_reftables_has_a_base(fuzzmend):
    project = fuzzmend.project(files(""))
    if subprocess.run(
        ["git", "init", "-q", "--ref-format=reftable", project], capture_output=True
    ).returncode:
        pytest.skip("this git is older than reftables")
    commit(project)
    git(project, "branch", "trunk")
    commit(write_files(project, files("if (n > 3) return in[n];")))
    report = fuzzmend.triage(project, ["long"], "--base", "trunk", *OWN, status=1)
    assert report["findings"][0]["introduced"]
