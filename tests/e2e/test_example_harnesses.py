"""A library's example as a harness, and whose fault its crashes are."""

import pytest
from small import failing, functions
from test_generate import ROOMY, verdicts

PADDING = "".join(f"    if (state->sum == {number})\n        state->sum += 3;\n" for number in range(60))
FILES = {
    "t.h": "struct t1 { int sum; char name[4]; };\n"
    "void f1(struct t1 *, int);\nvoid f2(struct t1 *, char *, int);\n",
    "t.c": f"""#include <stdlib.h>
#include <string.h>
#include "t.h"
static void store(int byte) {{ char *volatile room = malloc(4); room[byte == '!' ? 4 : 0] = 1; free(room); }}
void f1(struct t1 *state, int byte)
{{
    state->sum += byte;
{PADDING}    store(byte);
}}
void f2(struct t1 *state, char *out, int count) {{ memset(out, state->sum, count); }}
""",
    "examples/show.c": """#include <stdio.h>
#include "t.h"
int main(int argc, char **argv)
{
    struct t1 state = {0};
    char line[8];
    FILE *file = fopen(argv[1], "r");
    for (int byte; file && (byte = getc(file)) != EOF;) {
        f1(&state, byte);
        f2(&state, line, byte == '#' ? 9 : 8);
    }
    return 0;
}
""",
    "Makefile": "all: show\nlibt.a: t.o\n\tar rc $@ $^\n"
    "show: libt.a\n\t$(CC) -I. examples/show.c libt.a -o $@\n",
}


@pytest.fixture(scope="module")
def report(module_fuzzmend):
    return module_fuzzmend.triage(module_fuzzmend.project(FILES), ["a!", "a#"], *ROOMY)


def test_an_example_reaches_a_bug_of_the_library(report):
    assert "show" in [harness["name"] for harness in report["harnesses"]]
    assert functions(failing(report)) == ["store"]


def test_an_example_that_gives_too_little_room_fails_no_run(report):
    assert verdicts(report, "f2") == {"needs_investigation"}


def test_examples_are_the_way_into_a_table_of_methods(fuzzmend):
    files = FILES | {
        "t.h": "struct t1 { int (*m1)(const char *); };\nconst struct t1 *f1(void);\n",
        "t.c": '#include <stdio.h>\n#include <stdlib.h>\n#include "t.h"\n'
        "static int f2(const char *a1) {\n"
        'char *v1 = malloc(4); FILE *v2 = fopen(a1, "r"); return v2 && fgets(v1, 64, v2); }\n'
        "const struct t1 *f1(void) { static const struct t1 v1 = {f2}; return &v1; }\n",
        "examples/show.c": '#include "t.h"\n'
        "int main(int argc, char **argv) { for (argv++; *argv; argv++) f1()->m1(*argv); }\n",
    }
    report = fuzzmend.triage(fuzzmend.project(files), ["a long line"], *ROOMY)
    assert functions(failing(report)) == ["f2"]
