"""Real bugs are not excused, and guesses fail no run."""

import subprocess

import pytest
from driver import write_files
from small import INCLUDES, OWN, failing, files, functions, harness, library
from test_generate import triage, verdicts

ARCHIVE = "libtake.a: take.o\n\tar rc $@ $^\n"


@pytest.mark.parametrize(
    ("statement", "access"), [("pair.first[in[0]] = 1;", "write"), ("return pair.first[in[0]];", "read")]
)
def test_an_index_that_stays_in_its_struct_is_a_memory_error(fuzzmend, statement, access):
    project = fuzzmend.project(
        files(f"if (!n) return 1;\n{statement}", "struct { char first[4], rest[300]; } pair;")
    )
    (finding,) = fuzzmend.triage(project, [b"\x09"], *OWN, status=1)["findings"]
    assert (finding["verdict"], finding["crash"]["access"]) == ("vulnerability", access)


def test_what_comes_of_a_bad_index_is_no_second_finding(fuzzmend):
    before = "struct { long slots[2]; int *next; } box;\nstatic int follow(void) { return *box.next; }"
    project = fuzzmend.project(files("if (!n) return 1;\nbox.slots[in[0]] = 8;\nreturn follow();", before))
    assert functions(fuzzmend.triage(project, [b"\x02"], *OWN, status=1)["findings"]) == ["take"]


BUGGY = library("if (n && in[0] == 'x')\n    return in[n];")
LINE = BUGGY.splitlines().index("    return in[n];") + 1
OUT_OF_TREE = (
    "project(take C)\nconfigure_file({} made/take.c)\nadd_library(take ${{CMAKE_BINARY_DIR}}/made/take.c)\n"
)
GENERATED = {
    "template": ({"take.c.in": BUGGY, "CMakeLists.txt": OUT_OF_TREE.format("take.c.in")}, "take.c.in", LINE),
    "in place": (
        {"take.tmpl": BUGGY, "Makefile": ARCHIVE + "take.c:\n\t(echo; cat take.tmpl) >$@\n"},
        "take.tmpl",
        LINE,
    ),
    "foreign line": ({"take.c": '#line 500 "/builder/skeleton.c"\n' + BUGGY}, "take.c", LINE + 1),
    "foreign source": (
        {"take.c": '#line 1 "/builder/x/grammar/rules.y"\n' + BUGGY, "grammar/rules.y": BUGGY},
        "grammar/rules.y",
        LINE,
    ),
}


@pytest.mark.parametrize("kind", GENERATED)
def test_a_generated_source_is_the_projects(fuzzmend, kind):
    sources, path, line = GENERATED[kind]
    project = fuzzmend.project(sources | {"fuzz_take.c": harness()})
    (finding,) = failing(fuzzmend.triage(project, ["x"], *OWN, status=1))
    assert (finding["location"]["path"], finding["location"]["line"]) == (path, line)


def test_a_check_in_the_own_harness_is_the_projects_finding(fuzzmend):
    sources = files("return n && in[0] == 'x';") | {"fuzz_take.c": harness("assert(take(in, n) == 0);")}
    (finding,) = failing(fuzzmend.triage(fuzzmend.project(sources), ["x"], *OWN, status=1))
    assert finding["verdict"] == "assertion_failure"
    assert "own harness" in finding["verdict_reason"]


def test_a_crash_that_needs_an_earlier_input_keeps_the_sequence(fuzzmend):
    body = """static char *kept;
        if (n == 9 && !memcmp(in, "keep this", 9)) free(kept = malloc(1));
        if (n == 12 && kept && !memcmp(in, "now use that", 12)) return *kept;"""
    project = fuzzmend.project(files(body))
    seeds = write_files(
        fuzzmend.folder / "seeds", {"1": "keep this", "2": "between them", "3": "now use that"}
    )
    fuzzmend("run", project, *OWN, "--seeds", seeds, "--time", 8, "--jobs", 1, status=1)
    (finding,) = failing(fuzzmend.report())
    assert finding["type"] == "heap-use-after-free"
    assert "inputs in turn" in finding["analysis"]["reachability"]
    fuzzmend("reproduce", finding["id"], "--source", project, status=1)

    subprocess.run(["tar", "xf", fuzzmend.out / finding["bundle"]], cwd=fuzzmend.folder, check=True)
    script = fuzzmend.folder / f"fuzzmend-{finding['id']}" / "reproduce.sh"
    result = subprocess.run(["sh", script, project], capture_output=True, text=True)
    assert "heap-use-after-free" in result.stderr


def test_a_crash_that_only_an_engine_sees_is_reported(fuzzmend):
    body = """if (n == 4 && !memcmp(in, "once", 4) && getenv("FUZZMEND_FOLDER")) abort();
        if (n > 1 && in[0] == 3)
            return 2;"""
    seeds = write_files(fuzzmend.folder / "seeds", {"1": "once", "2": b"\3\3"})
    fuzzmend("run", fuzzmend.project(files(body)), *OWN, "--seeds", seeds, "--time", 6, "--jobs", 1, status=0)
    assert [finding["verdict"] for finding in fuzzmend.report()["findings"]] == ["non_reproducible"]


HEADER = f"""{INCLUDES}
/* Behaviour is undefined if `in` is NULL. There is no error check. */
int trusted_parse(const uint8_t *in, size_t n);
int sized_parse(const char *in, size_t n);
/* `in` must be followed by four bytes of padding. */
int padded_parse(const char *in, size_t n);
int word_parse(const char *text);

typedef struct grid grid;
grid *grid_new(int lanes);
int grid_parse(grid *self, const uint8_t *in, size_t n);
void grid_free(grid *self);

typedef struct shelf shelf;
shelf *shelf_new(int rows);
int shelf_parse(shelf *self, const uint8_t *in, size_t n);
void shelf_free(shelf *self);

void wake_up(long *counts);
int late_parse(const uint8_t *in, size_t n);
"""
SOURCE = """
#include "all.h"
int trusted_parse(const uint8_t *in, size_t n) { return n > 1 && in[0] == '!' ? in[in[1] & 3] : 0; }
int sized_parse(const char *in, size_t n) { return n && in[0] != '!' ? (int)strlen(in) : 0; }
int padded_parse(const char *in, size_t n) { return n > 1 && in[0] == '!' ? in[n + 1] : 0; }
int word_parse(const char *text)
{
    char word[8] = "";
    if (*text != '!')
        strcpy(word, text);
    return word[0];
}

struct grid { int *cells; };
grid *grid_new(int lanes)
{
    grid *self = calloc(1, sizeof *self);
    if (self && lanes <= 8)
        self->cells = calloc(8, sizeof(int));
    return self;
}
int grid_parse(grid *self, const uint8_t *in, size_t n) { return n > 1 && in[0] == '!' ? self->cells[0] : 0; }
void grid_free(grid *self) { free(self->cells); free(self); }

struct shelf { int rows; };
shelf *shelf_new(int rows)
{
    return rows < 3 ? NULL : calloc(1, sizeof(shelf));
}
int shelf_parse(shelf *self, const uint8_t *in, size_t n)
{
    const uint8_t *colon = n > 1 && in[0] == '!' ? memchr(in, ':', n) : (const uint8_t *)"";
    return self->rows + *colon;
}
void shelf_free(shelf *self) { free(self); }

static long *tallies;
void wake_up(long *counts)
{
    tallies = counts;
}
int late_parse(const uint8_t *in, size_t n) { return n > 1 && in[0] == '!' ? tallies[0] : 0; }
"""


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    sources = {"all.h": HEADER, "all.c": SOURCE, "Makefile": "liball.a: all.o\n\tar rc $@ $^\n"}
    return triage(tmp_path_factory.mktemp("written"), sources, [b"!\3", b"a long word"], "*_parse")[1]


@pytest.mark.parametrize("function", ["trusted_parse", "sized_parse", "word_parse", "shelf_parse"])
def test_no_name_comment_or_nul_excuses_a_bug(written, function):
    assert verdicts(written, function) == {"vulnerability"}


def test_a_comment_is_shown_as_context(written):
    (finding,) = [one for one in written["findings"] if one["location"]["function"] == "trusted_parse"]
    assert "undefined if `in` is NULL" in finding["verdict_reason"]


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        ("padded_parse", "sets a condition"),
        ("grid_parse", "a number that the harness chose"),
        ("late_parse", "set only by functions"),
    ],
)
def test_a_guess_fails_no_run(written, function, reason):
    (finding,) = [one for one in written["findings"] if one["location"]["function"] == function]
    assert finding["verdict"] == "needs_investigation"
    assert reason in finding["verdict_reason"]


@pytest.mark.parametrize(("room", "verdict"), [(8, "needs_investigation"), (64, "vulnerability")])
def test_the_inside_of_a_program_answers_only_for_what_the_program_does(tmp_path, room, verdict):
    sources = {
        "Makefile": "tool: tool.o part.o\n",
        "part.h": f"{INCLUDES}int line_parse(const char *in, size_t n);\n",
        "part.c": '#include "part.h"\nint line_parse(const char *in, size_t n)\n{\n    char copy[8] = "";\n'
        "    if (n && in[0] == '!')\n        memcpy(copy, in, n);\n    return copy[0];\n}\n",
        "tool.c": f'#include "part.h"\nint main(void)\n{{\n    char line[{room}];\n'
        "    return line_parse(line, fread(line, 1, sizeof line, stdin));\n}\n",
    }
    assert verdicts(triage(tmp_path, sources, [b"!" * 20], "line_parse")[1], "line_parse") == {verdict}
