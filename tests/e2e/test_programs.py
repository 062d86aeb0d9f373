"""Whole programs, with the options that their code shows."""

import struct

import pytest
from small import failing, functions

TOOL = r"""
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LETTERS "vwt:o:"

static void widen(const char *line) { char *copy = malloc(8); strcpy(copy, line); puts(copy); free(copy); }
static void title(const char *text) { char *copy = malloc(2); strcpy(copy, text); puts(copy); free(copy); }

int main(int argc, char **argv)
{
    int wide = 0;
    for (int c; (c = getopt(argc, argv, LETTERS)) != -1;) {
        switch (c) {
        case 'w': wide = 1; break;
        case 't': title(optarg); break;
        case 'o': fclose(fopen(optarg, "w")); break;
        }
    }
    FILE *file = optind < argc ? fopen(argv[optind], "r") : NULL;
    char line[64];
    if (!file || !fgets(line, sizeof line, file))
        return 1;
    if (wide && line[0] == '!')
        widen(line);
    return 0;
}
"""
HELPER = "#include <stdio.h>\nint main(void) { char *none = 0; return getchar() == 33 ? *none : 0; }\n"
MAKEFILE = """all: tool doc/convert
tool: tool.o
doc/convert: doc/convert.o
install: tool
\tinstall -D tool $(DESTDIR)/usr/bin/tool
"""
LONG = b"!a line that is too long"
VERBOSE, WIDE, TITLE = range(3)


def with_options(data, *options):
    return data + b"\xffAPI" + b"".join(struct.pack("<H6x", option) for option in options)


@pytest.fixture(scope="module")
def report(module_fuzzmend):
    project = module_fuzzmend.project({"tool.c": TOOL, "doc/convert.c": HELPER, "Makefile": MAKEFILE})
    inputs = [LONG, with_options(LONG, VERBOSE, WIDE, VERBOSE), with_options(b"text", TITLE)]
    return module_fuzzmend.triage(project, inputs, "--no-patch")


def test_a_finding_shows_the_shortest_command_line(report):
    (finding,) = failing(report)
    assert finding["location"]["function"] == "widen"
    assert finding["calls"].splitlines()[-1] == "tool -w input"


def test_a_crash_from_an_options_value_is_the_users_own(report):
    others = {finding["location"]["function"]: finding["verdict"] for finding in report["findings"]}
    assert others["title"] == "library_hardening"


COLUMNS = r"""
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int columns = 1, rows;
    while (getopt(argc, argv, "c:") != -1)
        columns = atoi(optarg) * (optarg[0] == '~');
    FILE *file = fopen(argv[optind], "r");
    if (!file || fscanf(file, "GRID %d", &rows) != 1)
        return 1;
    int *cells = columns || !(RARELY) ? &rows : NULL;
    return printf("%d", *cells) < 0;
}
"""


@pytest.mark.parametrize(("when", "verdict"), [("1", "library_hardening"), ("rows == 7", "vulnerability")])
def test_a_value_that_spoils_every_valid_file_is_the_users_own(fuzzmend, when, verdict):
    files = {"grid.c": COLUMNS.replace("RARELY", when), "seeds/a": "GRID 2", "seeds/b": "GRID 30"}
    project = fuzzmend.project(files | {".fuzzmend.yml": "seeds: [seeds]\n"})
    report = fuzzmend.triage(project, [with_options(b"GRID 7", 0)], "--no-patch")
    assert [finding["verdict"] for finding in report["findings"]] == [verdict]


def test_a_helper_of_the_build_and_the_inside_of_a_tool_are_left_alone(report):
    assert [harness["name"] for harness in report["harnesses"]] == ["tool"]


def test_the_configuration_gives_command_lines(fuzzmend):
    project = fuzzmend.project({"tool.c": TOOL, ".fuzzmend.yml": "command-lines: ['tool -w @@']\n"})
    assert functions(failing(fuzzmend.triage(project, [LONG], "--no-patch"))) == ["widen"]


SHAPED = r"""
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static void spill(FILE *file)
{
    char line[64] = "";
    if (file && fgets(line, sizeof line, file) && line[0] == '!')
        free(strcpy(malloc(8), line));
}

int main(int argc, char **argv)
{
    %s
    return 0;
}
"""
SHAPES = {
    "IN OUT": 'if (argc == 3 && fopen(argv[2], "w")) spill(fopen(argv[1], "r"));',
    "-i IN -o OUT": """char *in = 0, *out = 0;
        for (int c; (c = getopt(argc, argv, "i:o:")) != -1;) *(c == 'i' ? &in : &out) = optarg;
        if (in && out) spill(fopen(in, "r"));""",
    "an ending": 'if (argc > 1 && strstr(argv[1], ".card")) spill(fopen(argv[1], "r"));',
    "its own ending": 'if (argc > 1 && strstr(argv[1], ".deck")) spill(fopen(argv[1], "r"));',
    "a limit on memory": "setrlimit(RLIMIT_DATA, &(struct rlimit){1 << 30, 1 << 30});"
    'spill(fopen(argv[argc - 1], "r"));',
    "a parser of its own": "char **words = memcpy(malloc(8 * argc), argv, 8 * argc), *last = words[argc - 1];"
    'FILE *file = fopen(last, "r"); free(words); spill(file);',
    "in place": 'if (argc > 1) spill(fopen(argv[1], "r+"));',
    "a subcommand": 'if (argc > 2 && strcmp(argv[1], "show") == 0) spill(fopen(argv[2], "r"));',
    "one letter": "if (argc > 2) switch (argv[1][0]) { case 'u': spill(fopen(argv[2], \"r\")); }",
    "installed data": 'if (argc > 1 && fopen("/usr/share/tool/table.txt", "r")) spill(fopen(argv[1], "r"));',
}


@pytest.mark.parametrize("shape", SHAPES)
def test_some_command_line_has_the_shape_that_it_needs(fuzzmend, shape):
    files = {"tool.c": SHAPED % SHAPES[shape], "data/table.txt": "1", "tests/run.sh": "./tool one.card\n"}
    inputs = [LONG + b"\xffOPT" + bytes([line]) for line in range(12)]
    assert functions(failing(fuzzmend.triage(fuzzmend.project(files), inputs, "--no-patch"))) == ["spill"]


RENAMING_MAKEFILE = """prefix = /usr/local
tool: tool.o
install: tool
\tinstall -D tool $(prefix)/bin/tool
\tinstall -D table.in $(prefix)/share/tool/rows
"""


def test_data_that_only_the_install_names_is_found(fuzzmend):
    shape = 'if (argc > 1 && fopen("/usr/local/share/tool/rows", "r")) spill(fopen(argv[1], "r"));'
    files = {"tool.c": SHAPED % shape, "table.in": "1", "Makefile": RENAMING_MAKEFILE}
    assert functions(failing(fuzzmend.triage(fuzzmend.project(files), [LONG], "--no-patch"))) == ["spill"]


def test_a_main_that_the_build_generates(fuzzmend):
    files = {
        "tool.l": SHAPED % 'spill(fopen(argv[argc - 1], "r"));',
        "Makefile": "tool: made.o\n\t$(CC) $^ -o $@\nmade.c:\n\t(echo; cat tool.l) >$@\n",
    }
    assert functions(failing(fuzzmend.triage(fuzzmend.project(files), [LONG], "--no-patch"))) == ["spill"]


def test_a_program_whose_library_opens_the_file_is_fuzzed(fuzzmend):
    files = {
        "load.c": "#include <stdio.h>\n#include <stdlib.h>\nint load(const char *name) {\n"
        'char *line = malloc(4); FILE *in = fopen(name, "r"); return in && fgets(line, 64, in); }\n',
        "lint.c": "int load(const char *);\nint main(int argc, char **argv) { return !load(argv[1]); }\n",
        "Makefile": "lint: lint.o libload.a\nlibload.a: load.o\n\tar rc $@ $^\n",
    }
    report = fuzzmend.triage(fuzzmend.project(files), [LONG], "--no-patch", "--generate", "never")
    assert functions(failing(report)) == ["load"]


def test_a_second_file_is_no_second_name_for_the_first(fuzzmend):
    tool = """#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv)
{
    FILE *in = fopen(argv[1], "r"), *out = fopen(argv[2], "w");
    int first = getc(in);
    if (first == EOF)
        abort();
    char *volatile room = malloc(4);
    return room[first == '!' ? 4 : 0] = 0;
}
"""
    files = {"tool.c": tool, ".fuzzmend.yml": "command-lines: ['tool @@ @@']\n"}
    (finding,) = fuzzmend.triage(fuzzmend.project(files), [b"ok", b"!"], "--no-patch")["findings"]
    assert finding["type"] == "heap-buffer-overflow"
    assert finding["calls"].splitlines()[1:] == ["cp input second-input", "tool input second-input"]
