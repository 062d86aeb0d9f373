"""Each kind of fault becomes one finding with the right rating, a small input and a stable id."""

import shutil

import pytest
from driver import Driver

OWN_HARNESS = ("--generate", "never", "--no-patch")
LONG = "x" * 20

# An input, and its finding: function, type, verdict, CWE, and the reproducer where it is certain.
KINDS = {
    f"heap:{LONG}": ("heap_write", "heap-buffer-overflow", "vulnerability", "CWE-122", "heap:xxxxxxxx"),
    "read:xxxxxxxxx": ("heap_read", "heap-buffer-overflow", "vulnerability", "CWE-125", "read:xxxxxxxx"),
    f"stack:{LONG}": ("stack_write", "stack-buffer-overflow", "vulnerability", "CWE-121", "stack:xxxxxxxx"),
    f"global:{LONG}": (
        "global_write",
        "global-buffer-overflow",
        "vulnerability",
        "CWE-787",
        "global:xxxxxxxx",
    ),
    f"farstack:{LONG * 5}": (
        "far_on_stack",
        "stack-buffer-overflow",
        "vulnerability",
        "CWE-121",
        "farstack:xxxxxxxx",
    ),
    "farheap:x": ("far_on_heap", "heap-buffer-overflow", "vulnerability", "CWE-122", "farheap:x"),
    "overlap:8": ("overlap", "memcpy-param-overlap", "library_hardening", "CWE-475", "overlap:8"),
    "freed:x": ("after_free", "heap-use-after-free", "vulnerability", "CWE-416", "freed:"),
    "twice:": ("twice_freed", "double-free", "vulnerability", "CWE-415", "twice:"),
    "inside:": ("wrongly_freed", "bad-free", "vulnerability", "CWE-763", "inside:"),
    "null:": ("null_read", "null-dereference", "vulnerability", "CWE-476", "null:"),
    "wild:x": ("wild_write", "segv", "vulnerability", "CWE-787", "wild:x"),
    "negative:": ("negative_size", "negative-size-param", "vulnerability", "CWE-787", "negative:"),
    "format:%s%s%s%s%n%s%s%s": ("format", "format-string", "vulnerability", "CWE-134", None),
    "divide:0": ("divide", "division-by-zero", "vulnerability", "CWE-369", "divide:"),
    "add:99": ("add", "signed-integer-overflow", "library_hardening", "CWE-190", "add:99"),
    "shift:40": ("shift", "invalid-shift-exponent", "library_hardening", "CWE-1335", "shift:40"),
    "index:4": ("index_then_write", "global-buffer-overflow", "vulnerability", "CWE-787", "index:4"),
    "leak:x": ("leak", "memory-leak", "library_hardening", "CWE-401", "leak:"),
    "stream:": ("leak_stream", "memory-leak", "library_hardening", "CWE-401", "stream:"),
    "assert:!x": ("assertion", "assertion-failure", "assertion_failure", "CWE-617", "assert:!"),
    "trap:!": ("trap", "illegal-instruction", "assertion_failure", "CWE-617", "trap:!"),
    "throw:!": ("shapes::Reader::read", "uncaught-exception", "assertion_failure", "CWE-248", "throw:!"),
    "delete:": ("faults_mismatch", "alloc-dealloc-mismatch", "library_hardening", "CWE-762", "delete:"),
    "vector:5": ("faults_index_vector", "heap-buffer-overflow", "vulnerability", "CWE-125", "vector:5"),
    "nest:" + "[" * 60_000: ("read_value", "stack-overflow", "vulnerability", "CWE-674", None),
    "huge:9": ("huge", "out-of-memory", "oom", "CWE-789", "huge:9"),
    f"drift:{LONG}": ("drift", "heap-buffer-overflow", "vulnerability", "CWE-122", "drift:xxxxxx"),
    "harness:": ("LLVMFuzzerTestOneInput", "heap-buffer-overflow", "harness_bug", "CWE-122", "harness:"),
    # Only a debugger knows the stacks of these two.
    "call:": ("null_call", "null-call", "vulnerability", "CWE-476", "call:"),
    "signal:!": ("unreported", "crash", "vulnerability", "CWE-119", "signal:!"),
    "spin:ab!": ("spin", "timeout", "timeout", "CWE-835", None),
}
SAME_BUGS = ["heap:" + "y" * 300, "nest:" + "{" * 60_000, "nest:" + "[{" * 30_000, "spin:xyz!"]
PAIRS = ["two:1xxxx", "two:2xxxx", "abort:a", "abort:b"]
CLEAN = ["", "heap:x", "nothing"]


class Triaged:
    def __init__(self, fuzzmend):
        self.fuzzmend = fuzzmend
        self.project = fuzzmend.project("faults")
        inputs = [*KINDS, *SAME_BUGS, *PAIRS, *CLEAN]
        self.findings = fuzzmend.triage(self.project, inputs, *OWN_HARNESS, status=1)["findings"]

    def within(self, function):
        return [one for one in self.findings if one["location"]["function"] == function]

    def reproduce(self, *words, status):
        return self.fuzzmend("reproduce", *words, "--source", self.project, status=status)


@pytest.fixture(scope="module")
def triaged(module_fuzzmend):
    return Triaged(module_fuzzmend)


@pytest.mark.parametrize("expected", KINDS.values(), ids=lambda expected: expected[0])
def test_kind(triaged, expected):
    function, *rating, reproducer = expected
    (finding,) = triaged.within(function)
    assert [finding["type"], finding["verdict"], finding["cwe"]] == rating
    assert finding["rule_verdict"] == finding["verdict"]
    assert reproducer in (None, (triaged.fuzzmend.out / finding["reproducer"]).read_text())
    assert all(finding["analysis"].values())
    assert "{{" not in str(finding["analysis"])


NESTING = """
    int nest(const char *text, unsigned long size, int depth)
    {
        volatile char frame[4096];
        frame[size % 4096] = 1;
        if (size == 0 || depth > LIMIT)
            return 0;
        return nest(text + 1, size - 1, depth + 1) + frame[size % 4096];
    }
"""
NESTING_HARNESS = """
    int nest(const char *, unsigned long, int);
    int LLVMFuzzerTestOneInput(const char *data, unsigned long size) { return nest(data, size, 0) * 0; }
"""


@pytest.mark.parametrize(
    ("limit", "rating", "status"),
    [(4000, ["deep-recursion", "library_hardening"], 0), (400_000, ["stack-overflow", "vulnerability"], 1)],
)
def test_a_limit_on_depth_that_nearly_holds_fails_no_run(fuzzmend, limit, rating, status):
    files = {"nest.c": NESTING.replace("LIMIT", str(limit)), "fuzz_nest.c": NESTING_HARNESS}
    report = fuzzmend.triage(fuzzmend.project(files), ["[" * 4000, "[" * 60_000], *OWN_HARNESS, status=status)
    assert [[finding["type"], finding["verdict"]] for finding in report["findings"]] == [rating]


def test_two_bugs_in_one_function_stay_two(triaged):
    assert len(triaged.within("two_bugs")) == len(triaged.within("give_up")) == 2
    assert len(triaged.findings) == len(KINDS) + len(PAIRS)


def test_the_cause_names_the_buffer(triaged):
    assert "8-byte variable `banner`" in triaged.within("global_write")[0]["analysis"]["root_cause"]
    assert (
        "8-byte heap block allocated in heap_write"
        in triaged.within("heap_write")[0]["analysis"]["root_cause"]
    )


def test_reproduce(triaged):
    finding = triaged.within("heap_write")[0]
    output = triaged.reproduce(finding["id"][:8], status=1).stdout
    assert f"heap_write faults.c:{finding['location']['line']}" in output
    assert f"Finding {finding['id']} reproduces." in output
    assert str(triaged.fuzzmend.folder) not in output


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ((), "either"),
        (("ab", "--bundle", "x"), "either"),
        (("zz",), "no finding"),
        (("--bundle", "crashes/0"), "bundle"),
    ],
)
def test_reproduce_used_wrongly(triaged, words, message):
    assert message in triaged.reproduce(*words, status=2).stderr


def test_a_bundle_needs_no_state(triaged, tmp_path):
    reader = Driver(tmp_path)
    project = reader.project("faults")
    bundle = triaged.fuzzmend.out / "findings" / triaged.within("leak")[0]["id"] / "bundle.tar.gz"
    words = ("reproduce", "--bundle", bundle, "--source", project)
    assert "memory-leak in leak" in reader(*words, status=1).stdout
    source = project / "faults.c"
    source.write_text(source.read_text().replace("    kept = NULL;", "    free(kept);"))
    assert "does not reproduce" in reader(*words, status=0).stdout
    assert not reader.state.exists()


def test_ids_survive_layout_path_and_harness(triaged, tmp_path):
    other = Driver(tmp_path)
    project = other.project("faults", "another checkout")
    source = (project / "faults.c").read_text().replace("    ", "\t").replace(";\n", "; /* moved */\n\n")
    (project / "faults.c").unlink()
    (project / "src").mkdir()
    (project / "src" / "renamed.c").write_bytes(source.replace("\n", "\r\n").encode())
    shutil.move(project / "faults.h", project / "src")
    shutil.move(project / "objects.cc", project / "src")
    harness = (project / "fuzz_faults.c").read_text().replace("data, size);", "data + 1, size -= size > 0);")
    (project / "fuzz_faults.c").unlink()
    (project / "fuzz_other.c").write_text(harness)

    chosen = {
        text: kind
        for text, kind in KINDS.items()
        if kind[1] not in ("timeout", "crash") and text != "harness:"
    }
    inputs = ["-" + (kind[4] or text) for text, kind in chosen.items()]
    findings = other.triage(project, inputs, *OWN_HARNESS)["findings"]
    expected = {kind[0]: triaged.within(kind[0])[0]["id"] for kind in chosen.values()}
    assert {one["location"]["function"]: one["id"] for one in findings} == expected
