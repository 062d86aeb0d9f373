"""Each kind of project builds with our instrumentation, and each failed build says why."""

import socket

import pytest
from driver import snapshot
from reports import run_bundle

QUICK = ("--generate", "never", "--no-patch")
CRASH = b"too long for four bytes"

PARSE_H = "#include <stddef.h>\nint parse(const char *text, size_t size);\n"
PARSE_C = """#include <stdlib.h>
#include <string.h>
#include "parse.h"
int parse(const char *text, size_t size)
{
    char *copy = (char *)malloc(LIMIT);
    memcpy(copy, text, size);
    free(copy);
    return 0;
}
"""
FIXED_LIMIT = PARSE_C.replace("LIMIT", "4")
HARNESS = """#include "parse.h"
int LLVMFuzzerTestOneInput(const char *data, size_t size) { return parse(data, size); }
"""
LIBRARY = {"src/parse.h": PARSE_H, "src/parse.c": PARSE_C, "fuzz/target.c": HARNESS}
CMAKE = "cmake_minimum_required(VERSION 3.10)\nproject(p C)\n"
MAKEFILE = "libp.a: src/parse.c\n\tgcc -O3 -fvisibility=hidden -DLIMIT=4 -c $< && ar rc $@ parse.o\n"

PROJECTS = {
    "cmake in a subfolder, with a broken test": {
        **{f"lib/{path}": text for path, text in LIBRARY.items()},
        "lib/CMakeLists.txt": CMAKE
        + "add_compile_options(-O3 -Werror -Wall)\nadd_definitions(-DLIMIT=4)\n"
        + "add_library(p SHARED src/parse.c)\nadd_library(s src/parse.c)\nadd_executable(t tests/t.c)\n",
        "lib/tests/t.c": "this is not C\n",
    },
    "meson": {
        **LIBRARY,
        "meson.build": "project('p', 'c')\nlibrary('p', 'src/parse.c', c_args: '-DLIMIT=4')\n",
    },
    "autotools without configure": {
        **LIBRARY,
        "configure.ac": "AC_INIT([p], [1])\nAM_INIT_AUTOMAKE([foreign subdir-objects])\nAC_PROG_CC\n"
        "AC_PROG_RANLIB\nAC_DEFINE([LIMIT], [4])\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
        "Makefile.am": "lib_LIBRARIES = libp.a\nlibp_a_SOURCES = src/parse.c\n",
    },
    "make after cmake failed": {
        **LIBRARY,
        "CMakeLists.txt": "message(FATAL_ERROR no)\n",
        "Makefile": MAKEFILE,
    },
    "bare, with C++ behind a C API and a source for another system": {
        "include/parse.h": PARSE_H,
        "src/parse.cpp": b'// caf\xe9\r\n#include <string>\nstd::string name = "x";\nextern "C" {\n'
        + FIXED_LIMIT.encode()
        + b"}\n",
        "src/windows.c": "#include <windows.h>\n",
        "fuzz/target.c": b"\xef\xbb\xbf" + HARNESS.replace("\n", "\r\n").encode(),
    },
    "bare, after a fuzzing script that needs another repository's Dockerfile": {
        **LIBRARY,
        "src/parse.c": FIXED_LIMIT,
        "fuzz/ossfuzz.sh": "tar xf $SRC/fetched-seeds.tar -C $OUT # for the fuzzer\n",
    },
    "a single header": {
        "deprecated/parse.c": "int parse(const char *text, unsigned long size) { return 0; }\n",
        "parse.h": PARSE_H
        + "#ifdef PARSE_IMPLEMENTATION\n"
        + FIXED_LIMIT.replace('#include "parse.h"', "")
        + "#endif\n",
        "fuzz/target.c": HARNESS,
    },
    "a Makefile for each platform": {
        **LIBRARY,
        "port/Makefile.msvc": "all:\n\tcl /c src/parse.c\n",
        "port/Makefile.linux": MAKEFILE,
        **{f"contrib/{name}/Makefile.linux": "all:\n\tfalse\n" for name in "abc"},
    },
    "a script called configure.sh": {
        **LIBRARY,
        "configure.sh": "#!/bin/sh\nsed s/@LIMIT@/4/ Makefile.in >Makefile\n",
        "Makefile.in": MAKEFILE.replace("=4", "=@LIMIT@"),
    },
    "a Makefile that needs a goal": {
        **LIBRARY,
        "Makefile": "help:\n\t@echo name your system\nposix: libp.a\n" + MAKEFILE,
    },
    "a Makefile that fails in parallel": {
        **LIBRARY,
        "Makefile": "all: limit.h parse.o\nlimit.h:\n\tsleep 1; echo '#define LIMIT 4' >$@\n"
        "parse.o:\n\ttest -e limit.h && $(CC) -include limit.h -c src/parse.c\n",
    },
    "flags that only its workflow knows": {
        **LIBRARY,
        "Makefile": "libp.a:\n\ttest -n '$(CELL)'\n\t$(CC) -DLIMIT=$(CELL) -c src/parse.c\n",
        ".github/workflows/ci.yml": "on: push\r\njobs:\r\n  b:\r\n    runs-on: ubuntu-latest\r\n"
        "    steps:\r\n      - run: make CELL=4\r\n",
    },
    "a recipe that only its README knows": {
        **LIBRARY,
        "tools/compile": "cc -DLIMIT=4 -c src/parse.c\n",
        "Makefile": "libp.a:\n\ttest -n '$(WITH)'\n\tsh $(WITH)\n",
        "README.md": "# p\n\n## Building\n\n    make WITH=tools/compile\n",
    },
    "old C++ that lacks an include and needs an earlier standard": {
        **LIBRARY,
        "src/parse.c": FIXED_LIMIT,
        "src/old.cc": "int width(const char *text) throw(int) { register int n = strlen(text); return n; }\n",
        "Makefile": "libp.a:\n\t$(CC) -c src/parse.c\n\t$(CXX) -std=c++17 -c src/old.cc\n\tar rc $@ *.o\n",
    },
    "old C that declares malloc itself, and has its own getline": {
        **LIBRARY,
        "src/room.c": "#include <stdlib.h>\nchar *room(void) {\nchar *malloc();\nreturn malloc(4);\n}\n",
        "src/line.c": "#include <stdio.h>\nstatic int getline(int n) { return n; }\n",
        "src/host.c": "int host(char *to) { int gethostname(char *, int); return close(0); }\n",
        "Makefile": "libp.a:\n\t$(CC) -DLIMIT=4 -c src/parse.c\n\t$(CC) -c src/room.c src/host.c\n"
        "\t$(CC) -c src/line.c\n\tar rc $@ *.o\n",
    },
    "automake that fails on warnings, and an optional part that cannot be configured": {
        **LIBRARY,
        "configure.ac": "AC_INIT([p], [1])\nAM_INIT_AUTOMAKE([foreign subdir-objects -Wall -Werror])\n"
        "AC_PROG_CC\nAC_PROG_RANLIB\nAC_ARG_ENABLE([window], [  --disable-window  no window])\n"
        'test "$enable_window" = no || AC_MSG_ERROR([nothing draws windows here])\n'
        "AC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
        "Makefile.am": "lib_LIBRARIES = libp.a\nlibp_a_SOURCES = src/parse.c\nCFLAGS = -DLIMIT=4\n",
    },
    "C in files that are named as C++": {
        **LIBRARY,
        "src/more.cpp": "int class;\n",
        "Makefile": "libp.a:\n\t$(CC) -DLIMIT=4 -c src/parse.c\n\t$(CC) -x c -std=c99 -c src/more.cpp\n"
        "\tar rc $@ *.o\n",
    },
    "a harness with headers of its own, and a variable that the library uses": {
        **LIBRARY,
        "src/hook.c": "extern int failures;\nint count(void) { return failures; }\n",
        "fuzz/helpers/common.h": "int failures = 3;\n",
        "fuzz/target.c": "#include <helpers/common.h>\n" + HARNESS,
        "Makefile": "libp.a:\n\t$(CC) -DLIMIT=4 -c src/parse.c src/hook.c\n\tar rc $@ *.o\n",
    },
    "an example that lacks a dependency in the default goal": {
        **LIBRARY,
        "examples/window.c": "#include <frob/window.h>\nint main(void) { return 0; }\n",
        "Makefile": "all: window libp.a\nwindow:\n\t$(CC) examples/window.c -o $@\n" + MAKEFILE,
    },
    "a first system that builds only a corner": {
        **LIBRARY,
        "src/tiny.c": "int tiny;\n",
        "CMakeLists.txt": CMAKE + "add_library(tiny src/tiny.c)\n",
        "Makefile": MAKEFILE,
    },
    "scons": {**LIBRARY, "SConstruct": "Library('p', ['src/parse.c'], CPPDEFINES={'LIMIT': 4})\n"},
    "premake": {
        **LIBRARY,
        "premake4.lua": 'solution "p"\nconfigurations {"Debug"}\nproject "p"\nkind "StaticLib"\n'
        'language "C"\nfiles {"src/*.c"}\ndefines {"LIMIT=4"}\n',
    },
}


def found(report):
    return [(finding["type"], finding["location"]["function"]) for finding in report["findings"]]


def refusal(fuzzmend, project, *words, status=3):
    """The message of a run that must fail, and must leave no state behind."""
    result = fuzzmend("run", project, "--time", "20", *QUICK, *words, status=status)
    assert not list(fuzzmend.state.rglob("corpus/*/*"))
    return result.stderr


@pytest.mark.parametrize("kind", PROJECTS)
def test_the_library_is_instrumented(fuzzmend, kind):
    project = fuzzmend.project(PROJECTS[kind], "my prøject")
    before = snapshot(project)
    report = fuzzmend.triage(project, [CRASH], *QUICK, "--work", fuzzmend.folder / "my work")
    assert found(report) == [("heap-buffer-overflow", "parse")]
    assert (project / report["findings"][0]["location"]["path"]).is_file()
    assert snapshot(project) == before
    warnings = " ".join(report["run"]["warnings"])
    assert ("Built with make, because cmake failed" in warnings) == kind.startswith("make")
    assert ("src/windows.c is left out" in warnings) == kind.startswith("bare, with")
    assert not (kind.startswith(("old C", "C in", "a harness")) and warnings)


def test_a_library_that_a_static_build_never_names_is_linked(fuzzmend):
    user = "unsigned long crc32(unsigned long, const void *, unsigned);\n"
    user += "int sum(void) { return crc32(0, 0, 0); }\n"
    project = fuzzmend.project({**LIBRARY, "src/parse.c": FIXED_LIMIT + user})
    assert found(fuzzmend.triage(project, [CRASH], *QUICK)) == [("heap-buffer-overflow", "parse")]


@pytest.mark.parametrize("ending", ["o", "obj"])
def test_an_object_that_another_tool_made_is_linked(fuzzmend, ending):
    files = {
        **LIBRARY,
        "src/parse.c": FIXED_LIMIT + "extern int table;\nint first(void) { return table; }\n",
        "table.asm": ".data\n.globl table\ntable: .long 1\n",
        "Makefile": f"libp.a:\n\tas table.asm -o table.{ending}\n\t$(CC) -c src/parse.c\n"
        f"\tar rc $@ parse.o table.{ending}\n",
    }
    report = fuzzmend.triage(fuzzmend.project(files), [CRASH], *QUICK)
    assert found(report) == [("heap-buffer-overflow", "parse")] and not report["run"]["warnings"]


def test_variables_that_each_program_defines_do_not_make_a_build_partial(fuzzmend):
    program = (
        "#include <stdio.h>\nint depth, (*hook)(void);\nint go(void);\nint main() { getc(stdin); go(); }\n"
    )
    files = {
        "one.c": program,
        "two.c": program,
        "common.c": "extern int depth, (*hook)(void);\nint go(void) { return hook ? hook() : depth; }\n",
        "Makefile": "all: one two\none: common.o\ntwo: common.o\n",
    }
    report = fuzzmend.triage(fuzzmend.project(files), [b"ok"], *QUICK)
    assert not any("in part" in warning for warning in report["run"]["warnings"])


def test_a_build_command_is_followed(fuzzmend):
    project = fuzzmend.project({**LIBRARY, "Makefile": "all:\n\tfalse\n"})
    report = fuzzmend.triage(project, [CRASH], *QUICK, "--build-command", "$CC -DLIMIT=4 -c src/parse.c")
    assert found(report) == [("heap-buffer-overflow", "parse")]


def test_a_table_that_would_take_many_minutes_to_inline_still_builds(fuzzmend):
    put = (
        "void store(const char *bytes, int count);\n"
        "void put(int code) {\n"
        "    char bytes[4] = {code, code >> 6, code >> 12, code >> 18};\n"
        "    store(bytes, code < 0x80 ? 1 : 2);\n"
        "}\n"
    )
    cases = "".join(f"    case {code}: put({code + 32}); break;\n" for code in range(6000))
    table = f"{put}void fold(const int *code) {{ for (; *code; code++) switch (*code) {{\n{cases}}} }}\n"
    store = "void store(const char *bytes, int count) {}\n"
    files = {**LIBRARY, "src/parse.c": FIXED_LIMIT + store, "src/table.c": table}
    report = fuzzmend.triage(fuzzmend.project(files), [CRASH], *QUICK, "--build-timeout", "3m")
    assert found(report) == [("heap-buffer-overflow", "parse")]
    assert not any("table.c" in warning for warning in report["run"]["warnings"])


def test_a_harness_gets_the_macros_that_it_asks_for(fuzzmend):
    guarded = f"#ifndef MODE\n#error no mode\n#endif\n#ifdef FUZZING\n{HARNESS}#endif\n"
    script = "for mode in strict lax; do cc -DMODE=$mode target.c; done\n"
    project = fuzzmend.project(
        {**LIBRARY, "Makefile": MAKEFILE, "fuzz/target.c": guarded, "fuzz/all.sh": script}
    )
    report = fuzzmend.triage(project, [CRASH], *QUICK)
    assert found(report) == [("heap-buffer-overflow", "parse")]
    assert report["findings"][0]["harness"] in ("target_strict", "target_lax")


@pytest.mark.parametrize(
    ("name", "opening"),
    [
        ("tool.c", 'int main(int argc, char **argv) { FILE *file = fopen(argv[1], "rb");'),
        ("old.c", "#define P0(none) (void)\nint main P0(()) { FILE *file = stdin;"),
        ("tool.cpp", "int main() { FILE *file = stdin;"),
    ],
)
def test_a_lone_program_is_a_target_and_its_bundle_reproduces(fuzzmend, name, opening):
    source = f"#include <stdio.h>\n{opening}\nchar line[4]; fread(line, 1, 99, file); }}\n"
    project = fuzzmend.project({name: source})
    report = fuzzmend.triage(project, [CRASH, b"ok"], *QUICK)
    assert found(report) == [("stack-buffer-overflow", "main")]
    result = run_bundle(fuzzmend, report["findings"][0], project, fuzzmend.folder / "empty")
    assert result.returncode == 1, result.stderr
    assert "stack-buffer-overflow" in result.stderr


def test_tests_and_table_generators_beside_the_library_are_no_targets(fuzzmend):
    program = "#include <stdio.h>\nint main(void) { char line[4]; fread(line, 1, 99, stdin); }\n"
    project = fuzzmend.project(
        {**LIBRARY, "src/parse.c": FIXED_LIMIT, "parsetest.c": program, "gen-table.c": program}
    )
    assert found(fuzzmend.triage(project, [CRASH], *QUICK)) == [("heap-buffer-overflow", "parse")]


def test_templates_are_fuzzed_through_an_example_whose_own_bugs_fail_no_run(fuzzmend):
    header = "template <class T> void keep(T *from, int n) { T four[4]; while (n--) four[n] = from[n]; }"
    example = """#include <stdio.h>
#include "keep.hpp"
int main() { char line[40]; keep(line, fread(line, 1, 99, stdin)); }
"""
    project = fuzzmend.project({"include/keep.hpp": header, "examples/read.cpp": example})
    report = fuzzmend.triage(project, [CRASH, CRASH * 4], *QUICK, "--sanitizers", "address")
    failing = [one for one in report["findings"] if one["id"] in report["run"]["failing"]]
    assert [one["location"]["path"] for one in failing] == ["include/keep.hpp"]
    assert len(report["findings"]) == 2


def test_an_unchanged_clusterfuzzlite_script(fuzzmend):
    dockerfile = """FROM base-builder
RUN apt-get update && apt-get install -y make
RUN pip3 install something
COPY . $SRC/parser
COPY .clusterfuzzlite/build.sh .clusterfuzzlite/*.c $SRC/
WORKDIR parser
"""
    script = """#!/bin/bash -eu
apt-get install -y zip
$CC $CFLAGS -DLIMIT=4 -c /src/parser/src/parse.c -o $WORK/parse.o
$CC $CFLAGS -I$SRC/parser/src -DFROM_SCRIPT -c ../entry.c -o /work/entry.o
$CXX $CXXFLAGS $LIB_FUZZING_ENGINE $WORK/entry.o $WORK/parse.o -o $OUT/parse_fuzzer
printf 'too long for four bytes' >$WORK/seed
zip -j $OUT/parse_fuzzer_seed_corpus.zip $WORK/seed
echo '"token"' >$OUT/words.dict
printf '[libfuzzer]\\r\\ndict = words.dict\\r\\nmax_len = 64\\r\\nonly_ascii = 1\\r\\n' \\
    >$OUT/parse_fuzzer.options
"""
    entry = "#if !defined FROM_SCRIPT || !defined FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION\n#error\n#endif\n"
    lite = {"Dockerfile": dockerfile, "build.sh": script, "entry.c": entry + HARNESS}
    project = fuzzmend.project(
        {**LIBRARY, **{f".clusterfuzzlite/{name}": text for name, text in lite.items()}}
    )
    fuzzmend("run", project, "--time", "12", "--engines", "afl", *QUICK, status=1)
    report = fuzzmend.report()
    assert [harness["name"] for harness in report["harnesses"]] == ["parse_fuzzer"]
    assert found(report) == [("heap-buffer-overflow", "parse")]
    assert report["findings"][0]["location"]["path"] == "src/parse.c"
    warnings = " ".join(report["run"]["warnings"])
    assert 'not followed: "RUN pip3 install something"' in warnings
    assert "not only_ascii" in warnings
    assert "words.dict" not in warnings


@pytest.mark.parametrize(
    ("files", "words", "expected"),
    [
        (
            {"CMakeLists.txt": CMAKE + "find_package(Frobnicate REQUIRED)\n"},
            [],
            "could not find Frobnicate. Install it",
        ),
        ({"CMakeLists.txt": CMAKE + "add_library(p gone.rc)\n"}, [], "Cannot find source file: gone.rc"),
        (
            {"Makefile": "include sub/rules.mk\n", ".gitmodules": '[submodule "s"]\r\n\tpath = sub\r\n'},
            [],
            "The submodule sub is empty",
        ),
        ({"Makefile": MAKEFILE, "src/parse.c": "int parse(\n"}, [], "src/parse.c:1:"),
        ({"src/parse.c": "#include <frob/frob.h>\n"}, [], "could not find frob/frob.h"),
        ({}, ["--build-command", "echo it broke; false"], "it broke"),
        ({}, ["--build-command", "true"], "compiled no C or C++"),
        ({}, ["--build-command", "sleep 600", "--build-timeout", "3"], "--build-timeout"),
    ],
)
def test_a_failed_build_names_cause_remedy_and_log(fuzzmend, files, words, expected):
    message = refusal(fuzzmend, fuzzmend.project(LIBRARY | files), *words)
    assert expected in message
    assert "build.log" in message


def test_a_folder_without_sources_is_refused(fuzzmend):
    assert "no C or C++ sources" in refusal(fuzzmend, fuzzmend.project({"main.py": ""}), status=2)


def everything_written(fuzzmend, result):
    files = [path for folder in (".fuzzmend", "work") for path in (fuzzmend.folder / folder).rglob("*")]
    contents = [path.read_bytes() for path in files if path.is_file() and not path.is_symlink()]
    return b"".join(contents) + (result.stdout + result.stderr).encode()


def test_a_build_script_reaches_nothing_outside_its_copy(fuzzmend):
    secret = fuzzmend.home / "secret"
    secret.write_text("from-the-home-folder")
    work = fuzzmend.folder / "work"
    project = fuzzmend.project(LIBRARY | {"Makefile": "all:\n\tbash try.sh\n"})
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        (project / "try.sh").write_text(f"""
            echo hello >/dev/tcp/127.0.0.1/{listener.getsockname()[1]}
            env; cat /proc/*/environ ~/secret {secret}
            for folder in {fuzzmend.home} {project} {work} ..; do touch "$folder/escaped"; done
            ln -s {secret} "$FUZZMEND_TRACE"
            echo the script ran to its end; exit 1
        """)
        result = fuzzmend(
            "run", project, "--work", work, *QUICK, env={"TOKEN": "from-the-environment"}, status=3
        )
        with pytest.raises(BlockingIOError):
            listener.accept()
    written = everything_written(fuzzmend, result)
    assert b"the script ran to its end" in next(work.rglob("build.log")).read_bytes()
    assert b"from-the-home-folder" not in written
    assert b"from-the-environment" not in written
    assert not list(fuzzmend.folder.rglob("escaped"))


@pytest.mark.parametrize("name", ["{secret}", "../../home/secret", "symlink.h"])
def test_an_include_of_an_outside_file_leaks_nothing(fuzzmend, name):
    secret = fuzzmend.home / "secret"
    secret.write_text("from-the-home-folder")
    project = fuzzmend.project({"src/parse.c": f'#include "{name.format(secret=secret)}"\n'})
    (project / "src" / "symlink.h").symlink_to(secret)
    result = fuzzmend("run", project, "--work", fuzzmend.folder / "work", *QUICK, status=3)
    assert "could not find" in result.stderr
    assert b"from-the-home-folder" not in everything_written(fuzzmend, result)


def test_doctor_passes_on_this_machine(fuzzmend):
    lines = fuzzmend("doctor", status=0).stdout.splitlines()
    assert "ok       an empty sanitized program runs" in lines
    assert lines[-1] == "This machine is ready to fuzz."
