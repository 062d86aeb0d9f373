"""Kinds of API that only their callers and bodies explain. No name here says what it is for."""

import subprocess

import pytest
from small import failing, functions
from test_generate import ROOMY, sources, triage, verdicts
from test_patch_rules import clang

HEAD = '#include <stdlib.h>\n#include <string.h>\n#include "t.h"\n'
OVERFLOW = "{ char *volatile v = malloc(4); v[4] = 1; free(v); }"


def project(header, body, test):
    return {
        "t.h": "#include <setjmp.h>\n#include <stddef.h>\n" + header,
        "t.c": HEAD + body,
        "tests/check.c": HEAD + f"int main(void)\n{{\n{test}\nreturn 0;\n}}\n",
        "Makefile": "libt.a: t.o\n\tar rc $@ $^\ncheck: libt.a\n\t$(CC) -I. tests/check.c libt.a -o $@\n",
    }


# The project, the function that takes the input, an input, and where that overflows.
KINDS = {
    "a required setter": (
        project(
            "struct t1; struct t1 *f1(void); void f2(struct t1 *, int);"
            "int f3(struct t1 *, const char *, size_t); void f4(struct t1 *);",
            "struct t1 { int m1; };\n"
            "struct t1 *f1(void) { return calloc(1, sizeof(struct t1)); }\n"
            "void f2(struct t1 *a1, int a2) { a1->m1 = a2; }\n"
            "int f3(struct t1 *a1, const char *a2, size_t a3) {\n"
            "if (a1->m1 * 3 != 231 || a3 < 2) return -1;\n"
            f"if (a2[0] == 'B' && a2[a3 - 1] == 'G') {OVERFLOW}\nreturn a2[1] == 'e' ? rand() : 0; }}\n"
            "void f4(struct t1 *a1) { free(a1); }\n",
            'struct t1 *v1 = f1(); f2(v1, 77); f3(v1, "text", 4); f4(v1);',
        ),
        "f3",
        b"BUG",
        "f3",
    ),
    "a struct of pointer and length": (
        project(
            "struct t1 { const unsigned char *m1; size_t m2; }; int f1(struct t1);",
            "int f1(struct t1 a1) {\nif (a1.m2 < 3) return -1;\n"
            f"if (a1.m1[0] == 'B' && a1.m1[2] == 'G') {OVERFLOW}\nreturn a1.m1[1] == 'e' ? rand() : 0; }}\n",
            'struct t1 v1 = {(const unsigned char *)"text", 4}; f1(v1);',
        ),
        "f1",
        b"BUG",
        "f1",
    ),
    "errors that jump": (
        project(
            "struct t1; struct t1 *f1(void); jmp_buf *f2(struct t1 *);"
            "void f3(struct t1 *, const char *, size_t); void f4(struct t1 *);",
            "struct t1 { jmp_buf m1; };\n"
            "struct t1 *f1(void) { return calloc(1, sizeof(struct t1)); }\n"
            "jmp_buf *f2(struct t1 *a1) { return &a1->m1; }\n"
            "void f3(struct t1 *a1, const char *a2, size_t a3) {\n"
            "if (a3 < 3) longjmp(a1->m1, 1);\nif (a2[0] != 'B') longjmp(a1->m1, 2);\n"
            f"if (a2[a3 - 1] == 'G') {OVERFLOW}\n}}\n"
            "void f4(struct t1 *a1) { free(a1); }\n",
            'struct t1 *v1 = f1(); if (!setjmp(*f2(v1))) f3(v1, "Base", 4); f4(v1);',
        ),
        "f3",
        b"BUG",
        "f3",
    ),
}


@pytest.mark.parametrize("kind", KINDS)
def test_the_bug_is_reached_and_nothing_else_fails(tmp_path, kind):
    source, entry, crash, function = KINDS[kind]
    _, report = triage(tmp_path, source, [crash, b"x", b"other text"], entry)
    assert functions(failing(report)) == [function]


def test_a_finding_cites_the_caller_that_it_follows(tmp_path):
    source, entry, crash, _ = KINDS["a required setter"]
    (finding,) = failing(triage(tmp_path, source, [crash], entry)[1])
    assert "called as in tests/check.c" in finding["verdict_reason"]
    assert "f2(" in finding["calls"]


TRUSTING = project(
    "int f1(const unsigned char *, size_t); int f2(const unsigned char *, size_t);",
    "int f1(const unsigned char *a1, size_t a2) { return a2 > 0 && a1[0] < a2 ? 0 : -1; }\n"
    "int f2(const unsigned char *a1, size_t a2) { return a1[a1[0]] == 'e' ? (int)a2 : rand(); }\n",
    'const unsigned char v1[] = {1, 2}; if (f1(v1, 2) != 0) return 1; f2(v1, 2);',
)


def test_a_function_that_trusts_its_input_gets_its_validator_first(tmp_path):
    fuzzmend, report = triage(tmp_path, TRUSTING, [b"\x05ab", b"\x01e"], "f2")
    assert report["findings"] == []
    source = sources(fuzzmend)["f2"]
    assert source.rindex("f1(") < source.rindex(" f2(")


EDITED = project(
    "struct t1; struct t1 *f1(const char *, size_t); void f2(struct t1 *, const char *);"
    "void f3(struct t1 *);",
    "struct t1 { char m1[8]; };\n"
    "struct t1 *f1(const char *a1, size_t a2) {\n"
    "if (a2 < 2) return NULL;\nif (a1[0] == 'e' || a1[1] == ' ') return NULL;\n"
    "return calloc(1, sizeof(struct t1)); }\n"
    "void f2(struct t1 *a1, const char *a2) { if (a2[0] == '!') strcpy(a1->m1, a2); }\n"
    "void f3(struct t1 *a1) { free(a1); }\n",
    'struct t1 *v1 = f1("text", 4); f3(v1);',
)
FIRST_BLOCK = b"\xffAPI" + bytes(8)


@pytest.fixture(scope="module")
def edited(tmp_path_factory):
    crash = b"ok\xffTXT!a text that is too long" + FIRST_BLOCK
    return triage(tmp_path_factory.mktemp("edited"), EDITED, [crash], "f1")


def test_a_bug_past_the_parser_is_shown_as_a_short_program(edited):
    _, report = edited
    assert verdicts(report, "f2") == {"vulnerability"}
    (finding,) = failing(report)
    assert finding["calls"].index("f1(") < finding["calls"].index("f2(")
    assert all(entry["harness"] for entry in report["entry_points"])


def test_exported_harnesses_build_as_clusterfuzzlite_builds_them(edited):
    fuzzmend, _ = edited
    source, out, work = (fuzzmend.folder / name for name in ("project", "built", "work"))
    fuzzmend("export", "--source", source, status=0)
    assert "--force" in fuzzmend("export", "--source", source, status=2).stderr
    out.mkdir()
    flags = "-fsanitize=address,fuzzer-no-link"
    env = fuzzmend.env | {"CC": clang(), "CXX": clang() + "++", "CFLAGS": flags, "CXXFLAGS": flags}
    env |= {"OUT": str(out), "WORK": str(work), "LIB_FUZZING_ENGINE": "-fsanitize=fuzzer"}
    subprocess.run([source / ".clusterfuzzlite" / "build.sh"], cwd=source, env=env, check=True)
    assert (out / "f1_seed_corpus.zip").stat().st_size > 0
    seeds = source / ".clusterfuzzlite" / "seeds" / "f1"
    subprocess.run(["setarch", "-R", out / "f1", "-runs=0", seeds], check=True, capture_output=True)


def test_there_is_nothing_to_export_before_a_run(fuzzmend):
    source = fuzzmend.project(EDITED)
    fuzzmend("export", "--source", source, status=2)
    assert not (source / ".clusterfuzzlite").exists()


def test_an_uncalled_function_says_why(fuzzmend):
    files = dict(EDITED)
    files["t.h"] += "int f4(const char *);"
    files["t.c"] += "int f4(const char *a1) { return system(a1); }\n"
    report = fuzzmend.triage(fuzzmend.project(files), [b"ok"], *ROOMY)
    assert [entry["note"] for entry in report["entry_points"] if not entry["harness"]] == [
        "It starts programs or opens connections."
    ]
