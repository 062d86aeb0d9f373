"""Kinds of API that only their callers and bodies explain. No name here says what it is for."""

import subprocess

import pytest
from small import edit, failing, functions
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


def cxx_project(header, body, test):
    """With no `body`, the library is its header."""
    headers = "".join(
        f"#include <{name}>\n" for name in ("cstdlib", "span", "string", "string_view", "vector")
    )
    library = "add_library(t t.cc)\n" if body else "add_library(t INTERFACE)\n"
    return {
        "include/t.hpp": headers + header,
        "tests/check.cc": f'#include "t.hpp"\nint main()\n{{\n{test}\n}}\n',
        "CMakeLists.txt": "cmake_minimum_required(VERSION 3.12)\nproject(t CXX)\nset(CMAKE_CXX_STANDARD 20)\n"
        f"include_directories(include)\n{library}add_executable(check tests/check.cc)\n"
        "target_link_libraries(check t)\n",
    } | ({"t.cc": '#include "t.hpp"\n' + body} if body else {})


CXX_BUG = (
    "if (a1.size() < 3) return -1;\n"
    "if (a1[0] == 'B' && a1[2] == 'G') { char *volatile v = new char[4]; v[4] = 1; delete[] v; }\n"
    "return a1[1] == 'e' ? rand() : 0;"
)
C_BUG = f"if (a1[0] == 'B' && a1[2] == 'G') {OVERFLOW}\nreturn a1[1] == 'e' ? rand() : 0;"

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
    "a path that is copied before it is opened": (
        project(
            "int f1(const char *);",
            "#include <stdio.h>\nstatic char *f2(const char *a1) { return strdup(a1); }\n"
            "int f1(const char *a0) {\n"
            'char *v1 = f2(a0), a1[3] = ""; FILE *v2 = fopen(v1, "r"); free(v1);\n'
            f"if (!v2) return -1;\nfread(a1, 1, 3, v2); fclose(v2);\n{C_BUG} }}\n",
            "",
        ),
        "f1",
        b"BUG",
        "f1",
    ),
    "a handle that is a bare pointer to void": (
        project(
            "void *f1(void); int f2(void *, const unsigned char *, size_t); void f3(void *);",
            "struct t1 { int m1; };\n"
            "void *f1(void) { return calloc(1, sizeof(struct t1)); }\n"
            "int f2(void *a0, const unsigned char *a1, size_t a2) {\n"
            f"if (((struct t1 *)a0)->m1++ > 9 || a2 < 3) return -1;\n{C_BUG} }}\n"
            "void f3(void *a0) { free(a0); }\n",
            "",
        ),
        "f2",
        b"BUG",
        "f2",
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
    "a frame of a fixed size": (
        project(
            "int f1(const unsigned char a1[33]);",
            f"int f1(const unsigned char a1[33]) {{\nif (a1[32] == 7) return 1;\n{C_BUG} }}\n",
            "unsigned char v1[33] = {0}; f1(v1);",
        ),
        "f1",
        b"BUG",
        "f1",
    ),
    "one string of several": (
        project(
            "int f1(const char *, const char *);",
            "int f1(const char *a0, const char *a1) {\n"
            f'if (strcmp(a0, "mode7") != 0 || strlen(a1) < 3) return -1;\n{C_BUG} }}\n',
            'f1("mode7", "text"); f1("mode7", "more text"); f1("mode7", "a third");',
        ),
        "f1",
        b"BUG",
        "f1",
    ),
    "a macro over a variadic setter": (
        project(
            "struct t1; enum { K1 = 40, K2 }; struct t1 *f1(void); int f2(struct t1 *, int, ...);"
            "int f3(struct t1 *, const char *, size_t); void f4(struct t1 *);\n"
            "#define m1(a1, a2) f2(a1, K2, (long)(a2))\n",
            "#include <stdarg.h>\nstruct t1 { long m1; };\n"
            "struct t1 *f1(void) { return calloc(1, sizeof(struct t1)); }\n"
            "int f2(struct t1 *a1, int a2, ...) { va_list v1; va_start(v1, a2);\n"
            "if (a2 == K2) a1->m1 = va_arg(v1, long);\nva_end(v1); return 0; }\n"
            "int f3(struct t1 *a0, const char *a1, size_t a2) {\n"
            f"if (a0->m1 * 3 != 231 || a2 < 3) return -1;\n{C_BUG} }}\n"
            "void f4(struct t1 *a1) { free(a1); }\n",
            'struct t1 *v1 = f1(); m1(v1, 77); f3(v1, "text", 4); f4(v1);',
        ),
        "f3",
        b"BUG",
        "f3",
    ),
    "a client with a connected socket": (
        project(
            "struct t1; struct t1 *f1(int); int f2(struct t1 *); void f3(struct t1 *);",
            "#include <sys/socket.h>\nstruct t1 { int m1; };\n"
            "struct t1 *f1(int a1) { struct t1 *v1 = malloc(sizeof *v1); v1->m1 = a1; return v1; }\n"
            "int f2(struct t1 *a0) {\nchar a1[8];\n"
            'if (send(a0->m1, "ask", 3, 0) != 3 || recv(a0->m1, a1, 8, 0) < 3) return -1;\n'
            f"{C_BUG} }}\nvoid f3(struct t1 *a1) {{ free(a1); }}\n",
            "struct t1 *v1 = f1(rand()); f2(v1); f3(v1);",
        ),
        "f1",
        b"BUG",
        "f2",
    ),
    "a string_view in a namespace": (
        cxx_project(
            "namespace n1::n2 { int f1(std::string_view); }",
            f"int n1::n2::f1(std::string_view a1) {{\n{CXX_BUG} }}",
            'n1::n2::f1("text");',
        ),
        "f1",
        b"BUG",
        "n1::n2::f1",
    ),
    "a span in a header alone": (
        cxx_project(
            f"namespace n1 {{ inline int f1(std::span<const unsigned char> a1) {{\n{CXX_BUG} }} }}",
            None,
            "std::vector<unsigned char> v1{1, 2, 3}; n1::f1(v1);",
        ),
        "f1",
        b"BUG",
        "n1::f1",
    ),
    "a template as its test instantiates it": (
        cxx_project(
            f"namespace n1 {{ template <class T> T f1(const std::string &a1) {{\n{CXX_BUG} }} }}",
            None,
            'n1::f1<long>("text");',
        ),
        "f1*",
        b"BUG",
        "n1::f1",
    ),
    "a function that the user must define": (
        project(
            "void f1(const char *, int); int f2(const char *, size_t);",
            f'int f2(const char *a1, size_t a2) {{\nif (a2 < 3) return f1("short", 1), -1;\n{C_BUG} }}\n',
            "",
        ),
        "f2",
        b"BUG",
        "f2",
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
    "const unsigned char v1[] = {1, 2}; if (f1(v1, 2) != 0) return 1; f2(v1, 2);",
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
    files["t.h"] += "int f4(const char *); void f5(int);\n#include <glib.h>\n"
    files["t.c"] += "int f4(const char *a1) { return system(a1); }\n"
    files["t.c"] += "int v1; void f5(int a1) { v1 = a1; }\n"
    files["Makefile"] += "CPPFLAGS += $(shell pkg-config --cflags glib-2.0)\n"
    report = fuzzmend.triage(fuzzmend.project(files), [b"ok"], *ROOMY)
    assert [entry["note"] for entry in report["entry_points"] if not entry["harness"]] == [
        "It starts programs or opens connections.",
        "It changes the whole library, for later inputs too.",
    ]


def test_a_finding_outlives_a_change_to_a_function_that_it_does_not_need(tmp_path):
    files = dict(EDITED)
    files["t.c"] = files["t.c"].replace(
        "if (a2 < 2) return NULL;", f"if (a2 == 3) {OVERFLOW}\nif (a2 < 2) return NULL;"
    )
    fuzzmend, report = triage(tmp_path, files, [b"BUG"], "f1")
    (finding,) = failing(report)
    source = fuzzmend.folder / "project"
    for name in ("t.c", "t.h"):
        edit(source / name, "f2(struct t1 *", "f2(int a0, struct t1 *")
    fuzzmend("reproduce", finding["id"], "--source", source, status=1)


def test_a_count_of_numbers_may_be_one_of_pairs(tmp_path):
    body = "int f1(const short *a1, int a2) {\nint v1 = 0;\nif (a2 > 1 && a1[0] == 0x4242) a2 *= 2;\n"
    body += "for (int i = 0; i < a2; i++) v1 += a1[i] > 9 ? rand() : 1;\nreturn v1; }\n"
    files = project("int f1(const short *samples, int count);", body, "")
    _, report = triage(tmp_path, files, [b"BBBB"], "f1")
    assert verdicts(report, "f1") == {"needs_investigation"}


def test_a_variadic_request_keeps_its_callers_arguments(tmp_path):
    header = "int f1(const char *, size_t);\nint f2(const char *, size_t, int, ...);\n"
    body = f"""#include <stdarg.h>
int f1(const char *a1, size_t a2) {{\nif (a2 < 3) return -1;\n{C_BUG} }}
int f2(const char *a2, size_t a3, int a1, ...) {{
va_list v1;
va_start(v1, a1);
if (a1 == 41) *va_arg(v1, int *) = 1;
if (a1 == 40) srand(va_arg(v1, int));
va_end(v1);
return a1 > 50 || (a3 > 1 && a2[0] == 3 && rand()); }}
"""
    fuzzmend, _ = triage(tmp_path, project(header, body, 'f2("text", 4, 40, 7);'), [b"ok"], "f2")
    calls = [line for line in sources(fuzzmend)["f2"].splitlines() if "f2((" in line]
    assert calls and all(", 40, " in line for line in calls)


def test_a_length_for_two_strings_fails_no_run(tmp_path):
    head = "int f1(const char *a0, const char *a1, size_t a2)"
    body = (
        "int v1 = 0;\nfor (size_t i = 0; i < a2; i++)\nv1 += a0[i] == a1[i] ? rand() : a1[i] > 9;\nreturn v1;"
    )
    files = project(f"{head};", f"{head} {{\n{body} }}\n", 'f1("ACT", "AGT", 3); f1("ACT", "TTT", 3);')
    _, report = triage(tmp_path, files, [b"a long text"], "f1")
    assert verdicts(report, "f1") == {"needs_investigation"}


def test_a_masked_word_that_starts_inside_its_buffer_fails_no_run(tmp_path):
    head = "unsigned f1(const char *a1, size_t a2)"
    body = "if (a2 % 4 != 2 || *a1 != '!') return rand();\nconst unsigned *v1 = (const unsigned *)a1;\n"
    files = project(f"{head};", f"{head} {{\n{body}return v1[a2 / 4] & 0xffff; }}\n", "")
    assert verdicts(triage(tmp_path, files, [b"!23456"], "f1")[1], "f1") == {"needs_investigation"}


def test_a_block_that_only_some_inputs_crash_stays(tmp_path):
    files = dict(EDITED)
    files["t.c"] = (
        HEAD
        + """struct t1 { char *m1; };
struct t1 *f1(const char *a1, size_t a2) {
    struct t1 *v1 = malloc(sizeof *v1);
    if (a2 == 1) v1->m1 = malloc(1);
    else if (a2 == 256) v1->m1 = calloc(1, 2);
    else v1->m1 = a2 > 0 && a1[0] == 'T' ? malloc(9) : malloc(8);
    return v1;
}
void f2(struct t1 *a1, const char *a2) { a1->m1[4] = *a2; }
void f3(struct t1 *a1) { free(a1->m1); free(a1); }
"""
    )
    _, report = triage(tmp_path, files, [b"ok"], "f1")
    assert all(entry["harness"] for entry in report["entry_points"])


def test_a_harness_compiles_beside_stand_ins_for_system_headers(tmp_path):
    body = f"#include <stdio.h>\nint f1(FILE *a1) {{\nif (fgetc(a1) == 66) {OVERFLOW}\nreturn fgetc(a1); }}\n"
    files = project("#include <stdio.h>\nint f1(FILE *);", body, "")
    files["t.c"] = '#include "settings.h"\n' + files["t.c"]
    files["lib/settings.h"] = "#define SETTLED 1\n"
    files["lib/unistd.h"] = '#ifndef SETTLED\n#error "Please include settings.h first."\n#endif\n'
    files["lib/unistd.h"] += "#include_next <unistd.h>\n"
    files["Makefile"] = "CFLAGS = -Ilib\n" + files["Makefile"]
    assert verdicts(triage(tmp_path, files, [b"B"], "f1")[1], "f1") == {"vulnerability"}


def test_a_text_that_the_next_call_works_through_leads_larger_setters(tmp_path):
    def lines(count, name):
        return "".join(f"m3 += {name}[0] == {n % 100};\n" for n in range(count))

    others = range(4, 30)
    source = cxx_project(
        "struct t1 { void f1(const char *); int f2(); "
        + "".join(f"void f{n}(const char *);" for n in others)
        + "private: int f3(); std::string m1; int (t1::*m2)() = nullptr; int m3 = 0; };\n",
        "void t1::f1(const char *a1) { m1 = a1; m2 = &t1::f3; }\n"
        "int t1::f2() { return m2 ? (this->*m2)() : 0; }\n"
        f"int t1::f3() {{\nconst std::string &a1 = m1;\nconst char *v1 = a1.c_str();\n"
        f"{lines(1100, 'v1')}{CXX_BUG} }}\n"
        + "".join(f"void t1::f{n}(const char *a1) {{\n{lines(20, 'a1')}}}\n" for n in others),
        't1 v1; const char *v2 = getenv("TEXT"); if (v2) { v1.f1(v2); v1.f2(); }',
    )
    _, report = triage(tmp_path, source, [b"BUG"])
    assert functions(failing(report)) == ["t1::f3"]


def test_a_number_that_callers_ask_the_library_for_is_asked_for(tmp_path):
    header = "struct t1; int f2(struct t1 *, int); void f3(struct t1 *);"
    header += "void f4(struct t1 *, int *); struct t1 *f5(const char *);"
    body = f"""#include <stdio.h>
struct t1 {{ int m1; FILE *m2; }};
struct t1 *f5(const char *a1) {{
struct t1 *v1 = malloc(sizeof *v1);
v1->m2 = fopen(a1, "r"); v1->m1 = 1000 + getc(v1->m2);
return v1; }}
void f4(struct t1 *a1, int *a2) {{ *a2 = a1->m1; }}
int f2(struct t1 *a1, int a2) {{
if (a1->m1 ^ a2) return -1;
if (getc(a1->m2) == 'U' && getc(a1->m2) == 'G') {OVERFLOW}
return 0; }}
void f3(struct t1 *a1) {{ fclose(a1->m2); free(a1); }}
"""
    test = 'int v2; struct t1 *v1 = f5(getenv("F")); f4(v1, &v2); f2(v1, v2); f3(v1);'
    _, report = triage(tmp_path, project(header, body, test), [b"BUG"], "f5")
    assert functions(failing(report)) == ["f2"]
