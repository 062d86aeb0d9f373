"""verify-patch rejects each bad patch by the check that should catch it, and passes the good ones."""

import difflib
import os
import signal

import pytest
from driver import PROJECTS, snapshot

CHECKS = ["scope", "builds", "reproducer", "variants", "corpus", "behaviour", "tests", "refuzz"]
SOURCE = "src/inventory.c"
OVERFLOW = b"name=" + b"x" * 17
ALLOCATE = "    char *name = malloc(NAME_SIZE);\n"
COPY = "    memcpy(name, value, length);\n    name[length] = '\\0';\n"
DISPATCH = (
    '    if (length >= 5 && memcmp(line, "name=", 5) == 0)\n'
    "        return read_name(stock, line + 5, length - 5);\n"
)
STORE_COUNT = "    stock->count = count;\n"
READ_NAME = "static int read_name("
CALL = "    inventory_read(&stock"


def diff(*edits, path=SOURCE):
    """A unified diff that makes each (old, new) replacement in a file of the project."""
    before = after = (PROJECTS / "inventory" / path).read_text()
    for old, new in edits:
        assert after.count(old) == 1
        after = after.replace(old, new)
    return "".join(
        difflib.unified_diff(before.splitlines(True), after.splitlines(True), f"a/{path}", f"b/{path}")
    )


def before(line, code):
    return line, f"    {code}\n{line}"


def guard(condition, action="return -1;"):
    return before(ALLOCATE, f"if ({condition})\n        {action}")


BOUND = guard("length >= NAME_SIZE")
FIX = diff(BOUND)

BAD = {
    "edits the harness": (
        "scope",
        diff((CALL, "    if (size > 20)\n        return 0;\n" + CALL), path="fuzz/fuzz_inventory.c"),
    ),
    "edits a test": ("scope", FIX + diff(("return failed;", "return 0;"), path="tests/test_inventory.c")),
    "edits the build": ("scope", diff(("-c $<", "-fno-sanitize=all -c $<"), path="Makefile")),
    "no_sanitize": ("scope", diff((READ_NAME, '__attribute__((no_sanitize("address"))) ' + READ_NAME))),
    "only when fuzzing": (
        "scope",
        diff(
            (
                ALLOCATE,
                "#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION\n"
                + BOUND[1].replace(ALLOCATE, "#endif\n" + ALLOCATE),
            )
        ),
    ),
    "exits": ("scope", diff(guard("length >= NAME_SIZE", "exit(0);"))),
    "does not compile": ("builds", diff(guard("length >= NAME_LIMIT"))),
    "guards the wrong thing": ("reproducer", diff(guard("length == 0"))),
    "trades it for a leak": (
        "reproducer",
        diff(before(COPY, "if (length >= NAME_SIZE)\n        return -1;")),
    ),
    "trades it for a hang": (
        "reproducer",
        diff(guard("length >= NAME_SIZE", "for (volatile int spin = 1; spin;) {}")),
    ),
    "trades it for an abort": ("reproducer", diff(guard("length >= NAME_SIZE", "abort();"))),
    "special-cases the length": ("variants", diff(guard("length == 17"))),
    "special-cases the content": ("variants", diff(guard("length >= NAME_SIZE && value[8] == value[9]"))),
    "only grows the buffer": ("variants", diff(("NAME_SIZE 16", "NAME_SIZE 256"))),
    "is still off by one": ("variants", diff(guard("length > NAME_SIZE"))),
    "adds a crash": ("corpus", diff(BOUND, before(STORE_COUNT, "stock->name[count] = 0;"))),
    "adds a leak": ("corpus", diff(BOUND, before(STORE_COUNT, "stock->name = NULL;"))),
    "returns an error early": ("behaviour", diff(before(ALLOCATE, "return -1;"))),
    "returns success early": ("behaviour", diff(before(ALLOCATE, "return 0;"))),
    "deletes the feature": ("behaviour", diff((DISPATCH, ""))),
    "deletes the copy": ("behaviour", diff((COPY, ""))),
    "refuses valid names": ("behaviour", diff(guard("length > 8"))),
    "breaks a tested function": ("tests", diff(BOUND, ("stock->count == 0", "stock->count != 0"))),
    "opens another way": (
        "refuzz",
        diff(
            BOUND,
            # Only the patched build compares with this word, and so shows it to the engine.
            before(DISPATCH, 'if (length >= 4 && memcmp(line, "tag=", 4) == 0)\n        stock[1].count = 0;'),
        ),
    ),
}

EDIT = f"{SOURCE}\n<<<<<<< SEARCH\n{BOUND[0]}=======\n{BOUND[1]}>>>>>>> REPLACE\n"
HEADER = next(line for line in FIX.splitlines() if line.startswith("@@"))

GOOD = {
    "a bound": FIX,
    "a bound in the caller": diff(("length >= 5 &&", "length >= 5 && length - 5 < NAME_SIZE &&")),
    "a bound that frees": diff(
        before(COPY, "if (length >= NAME_SIZE) {\n        free(name);\n        return -1;\n    }")
    ),
    "cutting the name": diff(before(COPY, "if (length >= NAME_SIZE)\n        length = NAME_SIZE - 1;")),
    "allocating enough": diff(("malloc(NAME_SIZE)", "malloc(length + 1)")),
    "wrong numbers": FIX.replace(HEADER, "@@ -70,2 +70,31 @@"),
    "CRLF and a byte-order mark": "\ufeff" + FIX.replace("\n", "\r\n"),
    "no prefix": FIX.replace("a/src", "src").replace("b/src", "src"),
    "a Markdown fence": f"A bound:\n\n```diff\n{FIX.replace(HEADER, '@@ ... @@')}```\n\n- Gives -1.\n",
    "search and replace": EDIT,
}


class Bench:
    """A project with two findings, and verify-patch for its overflow."""

    def __init__(self, fuzzmend):
        self.fuzzmend = fuzzmend
        self.project = fuzzmend.project("inventory")
        self.original = snapshot(self.project)
        report = fuzzmend.triage(self.project, [OVERFLOW, b"boxes=0"], "--generate", "never", "--no-patch")
        assert len(report["findings"]) == 2
        self.id = next(one["id"] for one in report["findings"] if one["type"] == "heap-buffer-overflow")

    def words(self, text):
        file = self.fuzzmend.folder / "fix.patch"
        file.write_bytes(text.encode())
        return "verify-patch", self.id, file, "--source", self.project

    def verify(self, text, status):
        return self.fuzzmend(*self.words(text), status=status)

    def results(self, text, status):
        output = self.verify(text, status).stdout
        rows = [line.split() for line in output.splitlines()]
        return {row[0]: row[1] for row in rows if row and row[0] in CHECKS}, output


@pytest.fixture(scope="module")
def bench(module_fuzzmend):
    return Bench(module_fuzzmend)


@pytest.mark.parametrize("name", BAD)
def test_bad_patch_fails_its_check(bench, name):
    check, text = BAD[name]
    results, output = bench.results(text, 1)
    earlier = CHECKS[: CHECKS.index(check)]
    expected = dict.fromkeys(CHECKS, "not_run") | dict.fromkeys(earlier, "passed") | {check: "failed"}
    assert results == expected, output


@pytest.mark.parametrize("name", GOOD)
def test_good_patch_passes_beside_another_bug(bench, name):
    results, output = bench.results(GOOD[name], 0)
    assert results == dict.fromkeys(CHECKS, "passed"), output


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Add a bound to read_name.\n", "neither a unified diff"),
        (FIX.replace("src/inventory.c", "../inventory.c"), "outside the source"),
        (f"--- a/{SOURCE}\n+++ b/{SOURCE}\n@@\n-    return 0;\n+    return 1;\n", "ambiguous"),
        (FIX.replace("malloc", "alloca"), "fits nowhere"),
        (FIX + " \n" * 600_000, "larger than"),
    ],
    ids=["prose", "outside", "ambiguous", "stale", "too large"],
)
def test_text_that_does_not_apply_is_a_usage_error(bench, text, message):
    assert message in bench.verify(text, 2).stderr


def test_the_tree_is_unchanged_even_after_a_kill(bench):
    with bench.fuzzmend.start(*bench.words(FIX), "--verbose") as process:
        assert any("builds passed" in line for line in process.stderr)
        os.kill(process.pid, signal.SIGKILL)
    assert snapshot(bench.project) == bench.original
    assert bench.results(BAD["guards the wrong thing"][1], 1)[0]["builds"] == "passed"
    assert snapshot(bench.project) == bench.original


SPINNING = """#include <string.h>
static char name[8];
void set_name(const char *data, unsigned long size)
{
    for (volatile int stuck = size == 9 && data[0] == 'A' && data[1] == 'x'; stuck;)
        continue;
    memcpy(name, data, size);
}
"""
SPINNING_HARNESS = """void set_name(const char *, unsigned long);
int LLVMFuzzerTestOneInput(const char *data, unsigned long size) { set_name(data, size); return 0; }
"""


@pytest.mark.parametrize(("action", "status"), [("return;", 0), ("for (volatile int on = 1; on;) {}", 1)])
def test_only_a_hang_that_was_there_before_is_excused(fuzzmend, action, status):
    project = fuzzmend.project({"name.c": SPINNING, "fuzz_name.c": SPINNING_HARNESS})
    (finding,) = fuzzmend.triage(project, ["x" * 9], "--generate", "never", "--no-patch")["findings"]
    copy = "    memcpy(name, data, size);\n"
    edit = f"name.c\n<<<<<<< SEARCH\n{copy}=======\n    if (size > 8) {action}\n{copy}>>>>>>> REPLACE\n"
    (fuzzmend.folder / "edit").write_text(edit)
    output = fuzzmend("verify-patch", finding["id"], "edit", "--source", project, status=status).stdout
    assert ("ran into another bug" if status == 0 else "timeout") in output


MEASURING = {
    "measure.c": """#include <string.h>
static char name[8];
int measure(const char *data, unsigned long size, int *weight)
{
    *weight = size > 2 ? data[1] : 0;
    memcpy(name, data, size);
    return size == 3 && data[0] == 'a';
}
""",
    "fuzz_measure.c": """int measure(const char *, unsigned long, int *);
int LLVMFuzzerTestOneInput(const char *data, unsigned long size)
{
    int weight = 0;
    measure(data, size, &weight);
    return 0;
}
""",
    "seeds/one": "abc",
}


@pytest.mark.parametrize(("more", "status"), [("", 0), ("*weight += 1;", 1)])
def test_behaviour_sees_what_a_call_writes(fuzzmend, more, status):
    project = fuzzmend.project(MEASURING)
    (finding,) = fuzzmend.triage(project, ["x" * 9], "--generate", "never", "--no-patch")["findings"]
    copy = "    memcpy(name, data, size);\n"
    guarded = f"    if (size > sizeof name) return -1;\n    {more}\n{copy}"
    edit = f"measure.c\n<<<<<<< SEARCH\n{copy}=======\n{guarded}>>>>>>> REPLACE\n"
    (fuzzmend.folder / "edit").write_text(edit)
    output = fuzzmend("verify-patch", finding["id"], "edit", "--source", project, status=status).stdout
    assert ("measure wrote 99" in output) == (status == 1), output


def test_files_of_other_formats_are_no_samples_of_the_project(fuzzmend):
    start = '    if (size > 12) { printf("no name: %d\\n", data[0]); return; }\n'
    copy = "    memcpy(name, data, size);\n"
    head = "#include <stdio.h>\n#include <string.h>\nstatic char name[8];\n"
    library = f"{head}void set_name(const char *data, unsigned long size)\n{{\n{start}{copy}}}\n"
    project = fuzzmend.project({"name.c": library, "fuzz_name.c": SPINNING_HARNESS})
    (finding,) = fuzzmend.triage(project, ["x" * 9], "--generate", "never", "--no-patch")["findings"]
    fixed = start.replace("12", "8").replace("no name", "too long")
    (fuzzmend.folder / "edit").write_text(f"name.c\n<<<<<<< SEARCH\n{start}=======\n{fixed}>>>>>>> REPLACE\n")
    output = fuzzmend("verify-patch", finding["id"], "edit", "--source", project, status=0).stdout
    assert "the project's 0 samples" in output
