"""A project's own harness behaves as under its own build with libFuzzer."""

import pytest

QUICK = ("--generate", "never", "--no-patch")
INPUTS = [b"ok", b"B and too long for four bytes"]

HEADERS = "".join(
    f"#include <{name}.h>\n"
    for name in ("dlfcn", "pthread", "signal", "stdint", "stdio", "stdlib", "string", "unistd")
)
SPILL = (
    "void spill(const char *text, size_t size) { char *to = malloc(4); memcpy(to, text, size); free(to); }\n"
)
DECLARATION = "void spill(const char *text, size_t size);\n"
ENTRY = "int LLVMFuzzerTestOneInput(const char *data, size_t size)"


def project(harness, library="", flags="", script="", **more):
    """A library, and a fuzzing script that builds `harness` with `flags`."""
    return {
        "lib.c": HEADERS + SPILL + library,
        "fuzz/target.c": HEADERS + DECLARATION + harness,
        ".clusterfuzzlite/build.sh": f"$CC $CFLAGS {flags} -c lib.c\nar rc lib.a lib.o\n"
        f"$CC $CFLAGS {flags} $LIB_FUZZING_ENGINE fuzz/target.c lib.a -o $OUT/own_name\n{script}\n",
        **more,
    }


# Each reaches the bug only if it gets what it expects.
REACHING = {
    "wrapped symbols": project(
        f"int __wrap_getuid(void) {{ return 4242; }}\nint allowed(void);\n"
        f"{ENTRY} {{ if (allowed()) spill(data, size); return 0; }}",
        "int allowed(void) { return getuid() == 4242; }",
        "-Wl,--wrap=getuid",
    ),
    "its name, and a file beside it": project(
        "static FILE *table;\n"
        "int LLVMFuzzerInitialize(int *count, char ***words) {\n"
        '    char path[999]; snprintf(path, sizeof path, "%s.table", **words);\n'
        '    if (strstr(path, "/own_name.")) table = fopen(path, "r");\n    return 0;\n}\n'
        f"{ENTRY} {{ if (table) spill(data, size); return 0; }}",
        script="echo rows >$OUT/own_name.table",
    ),
    "a thread from its initialiser": project(
        "static int ask[2], answer[2];\n"
        "static void *serve(void *none) { char c; while (read(ask[0], &c, 1)) write(answer[1], &c, 1); }\n"
        "int LLVMFuzzerInitialize(int *count, char ***words) {\n"
        "    pthread_t thread; pipe(ask); pipe(answer); return pthread_create(&thread, 0, serve, 0);\n}\n"
        f'{ENTRY} {{ char c; write(ask[1], "x", 1); read(answer[0], &c, 1); spill(data, size); return 0; }}'
    ),
    "an entry point from a macro": project(
        '#include "entry.h"\nTARGET { spill(data, size); return 0; }',
        **{"fuzz/entry.h": f"#define TARGET {ENTRY}\n"},
    ),
    "a plugin, beside one for another host": project(
        f"void load(const char *, size_t);\n{ENTRY} {{ load(data, size); return 0; }}",
        "void load(const char *text, size_t size) {\n"
        '    void *plugin = dlopen("libextra.so", RTLD_NOW);\n'
        '    if (plugin && dlsym(plugin, "extra")) spill(text, size);\n}',
        "-Wl,-rpath,'$ORIGIN'",
        "$CC $CFLAGS -shared -fPIC extra.c -o $OUT/libextra.so\n"
        "$CC $CFLAGS -shared -fPIC binding.c -o $OUT/binding.so",
        **{
            "extra.c": "int extra;\n",
            "binding.c": "extern int interpreter;\nint bind(void) { return interpreter; }\n",
        },
    ),
    "a loop for AFL++": {
        "lib.c": HEADERS + SPILL,
        "fuzz/loop.c": HEADERS
        + DECLARATION
        + "int main(void) { char b[99]; while (__AFL_LOOP(1000)) spill(b, read(0, b, sizeof b)); }",
    },
}

# Each would raise a false alarm if it did not.
SILENT = {
    "a check that its build turns off": project(
        f"int mix(int);\n{ENTRY} {{ mix(size); return 0; }}",
        "int mix(int size) { return size * 2000000000; }",
        "-fno-sanitize=signed-integer-overflow",
    ),
    "max_len": project(
        f"{ENTRY} {{ spill(data, size); return 0; }}",
        script="printf '[libfuzzer]\\nmax_len = 4\\n' >$OUT/own_name.options",
    ),
    "a malloc that may fail": project(
        f"void *reserve(size_t);\n{ENTRY} {{ free(reserve(size)); return 0; }}",
        "void *reserve(size_t size) { return malloc(size << 40); }",
        script="printf '[asan]\\nallocator_may_return_null = 1\\n' >$OUT/own_name.options",
    ),
    "allocator hooks": project(
        "#include <sanitizer/allocator_interface.h>\nstatic int seen;\n"
        "static void made(const volatile void *block, size_t size) { seen++; }\n"
        "static void freed(const volatile void *block) {}\nvoid *reserve(void);\n"
        "int LLVMFuzzerInitialize(int *count, char ***words) {\n"
        "    return !__sanitizer_install_malloc_and_free_hooks(made, freed);\n}\n"
        f"{ENTRY} {{ int before = seen; free(reserve()); if (seen == before) spill(data, size); return 0; }}",
        "void *reserve(void) { return malloc(1); }",
    ),
}


def findings(fuzzmend, files):
    report = fuzzmend.triage(fuzzmend.project(files), INPUTS, *QUICK)
    return [(finding["type"], finding["location"]["function"]) for finding in report["findings"]]


@pytest.mark.parametrize("kind", REACHING)
def test_it_gets_what_it_expects(fuzzmend, kind):
    assert findings(fuzzmend, REACHING[kind]) == [("heap-buffer-overflow", "spill")]


@pytest.mark.parametrize("kind", SILENT)
def test_it_raises_no_alarm_that_its_own_build_would_not(fuzzmend, kind):
    assert findings(fuzzmend, SILENT[kind]) == []


def test_a_handler_of_the_library_hides_no_crash(fuzzmend):
    library = (
        "static void leave(int number) { _exit(0); }\n"
        "void poke(const char *text, size_t size) {\n"
        "    signal(SIGSEGV, leave);\n"
        "    if (size > 9) *(volatile char *)((uintptr_t)*text << 20) = 1;\n}\n"
    )
    harness = f"void poke(const char *, size_t);\n{ENTRY} {{ poke(data, size); return 0; }}"
    assert [function for _, function in findings(fuzzmend, project(harness, library))] == ["poke"]


def test_a_driver_for_another_engine_is_no_harness(fuzzmend):
    files = {
        "lib.c": HEADERS + SPILL,
        "fuzz/target.c": f"{HEADERS}{DECLARATION}{ENTRY} {{ spill(data, size); return 0; }}",
        "fuzz/driver.c": f"{HEADERS}{ENTRY};\n"
        "int main() { while (__AFL_LOOP(9)) LLVMFuzzerTestOneInput(0, 0); }",
    }
    report = fuzzmend.triage(fuzzmend.project(files), INPUTS, *QUICK)
    assert [finding["harness"] for finding in report["findings"]] == ["target"]
    assert not report["run"]["incomplete"]
