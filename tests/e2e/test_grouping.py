"""One bug is one finding, and two are two."""

import pytest
from small import INCLUDES, OWN, edit, failing, files


def kinds(*statements):
    """A body in which the input's first byte, from 'a', picks one statement."""
    cases = "".join(f"case '{chr(97 + i)}':\n    {text}\n    break;\n" for i, text in enumerate(statements))
    return f"if (n < 2) return 1;\nswitch (in[0]) {{\n{cases}}}"


def helpers(*bodies, parameters="const uint8_t *in, size_t n"):
    return "".join(f"static void f{i}({parameters})\n{{\n    {body}\n}}\n" for i, body in enumerate(bodies))


CALLS = kinds("f0(in, n);", "f1(in, n);")
LIST = "static volatile int sink;\nstatic struct { int *items; size_t count; } list;\n"
ALLOCATE = "if (n < 2) return 1;\nlist.items = realloc(list.items, 16);\nlist.count = in[1];\n"
LOG = """
#include <stdarg.h>
enum { NOTE, FATAL };
static void say(int level, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    if (level >= FATAL)
        abort();
}
static void die(const char *why)
{
    say(FATAL, "%s", why);
}
"""
SINK = "static volatile int sink;\n"
TWO = [b"a\x04", b"b\x04"]

NAME = (
    SINK
    + """
static char *name_of(const uint8_t *in)
{
    return memset(malloc(in[1]), 'x', in[1]);
}
"""
)

CASES = {
    "a string with no NUL, and two readers": (
        1,
        CALLS,
        NAME + helpers("sink = strlen(name_of(in));", "sink = !strchr(name_of(in), ',');"),
        TWO,
    ),
    "a macro with a wrong check": (
        1,
        CALLS,
        SINK
        + "#define PEEK(p, at, size) ((at) <= (size) ? (p)[at] : 0)\n"
        + helpers("sink = PEEK(in, n, n);", "sink = 2 * PEEK(in, n, n);"),
        TWO,
    ),
    "a macro inside two others": (
        1,
        CALLS,
        SINK
        + "#define AT(i) in[i]\n#define END AT(n)\n#define PAST AT(n + 1)\n"
        + helpers("sink = END;", "sink = PAST;"),
        TWO,
    ),
    "a macro that divides": (
        1,
        CALLS,
        SINK
        + "#define PER(total, part) ((total) / ((part) - 4))\n"
        + helpers("int k = in[1];\nsink = PER(9, k);", "int k = in[1];\nsink = PER(7, k);"),
        TWO,
    ),
    "reads in the arguments of one macro": (
        2,
        CALLS,
        SINK
        + "#define MOST(a, b) ((a) > (b) ? (a) : (b))\n"
        + helpers("sink = MOST(in[n], 1);", "sink = MOST(in[n + 1], 2);"),
        TWO,
    ),
    "one macro on two buffers": (
        2,
        CALLS,
        SINK
        + "#define PUT(to) memcpy(to, in, n)\n"
        + helpers("char a[4];\nPUT(a);\nsink = *a;", "char b[6];\nPUT(b);\nsink = *b;"),
        [b"a234567", b"b234567"],
    ),
    "a length for a copy and its end": (
        1,
        "char name[8];\nsize_t size = n - 1;\nif (n < 1) return 1;\nmemcpy(name, in + 1, size);\n"
        "if (in[0] == 'z') {\nname[size] = 0;\n}\nreturn name[0];",
        "",
        [b"a" + b"x" * 9, b"z" + b"x" * 8],
    ),
    "one count for two loops": (
        1,
        ALLOCATE + CALLS,
        LIST
        + helpers(
            "for (size_t i = 0; i <= list.count; i++)\nlist.items[i] = 1;",
            "for (size_t k = 0; k < list.count + 1; k++) {\nsink += list.items[k];\n}",
        ),
        TWO,
    ),
    "two values for one buffer": (
        2,
        ALLOCATE + CALLS,
        LIST + helpers("list.items[list.count] = 1;", "list.items[n + 2] = 2;"),
        TWO,
    ),
    "two reads past the input": (2, kinds("sink = in[n];", "sink = in[n] + 1;"), SINK, TWO),
    "two checks behind a logger": (
        2,
        CALLS,
        LOG + helpers('if (in[1] == 4)\nsay(FATAL, "no %d", 4);', 'if (n == 2)\nsay(FATAL, "short");'),
        TWO,
    ),
    "two checks behind two helpers": (
        2,
        CALLS,
        LOG + helpers('if (in[1] == 4)\ndie("four");', 'if (n == 2)\ndie("short");'),
        TWO,
    ),
    "two checks behind a test": (
        2,
        CALLS,
        "static void need(int ok)\n{\nif (!ok)\nabort();\n}\n"
        + helpers("need(in[1] != 4);", "need(n != 2);"),
        TWO,
    ),
    "one check with two callers": (
        1,
        CALLS,
        "static void check(const uint8_t *in)\n{\nif (in[1] == 4)\nabort();\n}\n"
        + helpers("check(in);", 'check(in);\nputs("");'),
        TWO,
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_how_many_findings(fuzzmend, name):
    count, body, before, inputs = CASES[name]
    report = fuzzmend.triage(fuzzmend.project(files(body, before)), inputs, *OWN, status=1)
    assert len(report["findings"]) == len(failing(report)) == count
    assert sum(1 + len(finding["occurrences"]) for finding in report["findings"]) == 2


def test_a_group_lasts_until_its_last_place_is_fixed(fuzzmend):
    _, body, before, inputs = CASES["a macro inside two others"]
    project = fuzzmend.project(files(body, before))
    (found,) = fuzzmend.triage(project, inputs, *OWN, status=1)["findings"]
    assert "take.c:" in (fuzzmend.out / found["report"]).read_text().split("The same bug shows in")[1]

    for old, new, status in (("END AT(n)", "END 0", "known"), ("PAST AT(n + 1)", "PAST 0", "fixed")):
        edit(project / "take.c", old, new)
        fuzzmend("run", project, "--no-fuzz", *OWN, status=0)
        assert [(one["id"], one["status"]) for one in fuzzmend.report()["findings"]] == [
            (found["id"], status)
        ]


def test_a_group_is_dismissed_by_the_id_of_any_place(fuzzmend):
    _, body, before, inputs = CASES["one count for two loops"]
    project = fuzzmend.project(files(body, before))
    (found,) = fuzzmend.triage(project, inputs, *OWN, status=1)["findings"]
    (project / ".fuzzmend.yml").write_text(f'dismissed:\n  "{found["occurrences"][0]["id"]}": fine\n')
    fuzzmend.triage(project, inputs, *OWN, "--fail-on", "any", "--state", fuzzmend.folder / "new", status=0)


def test_equal_statements_in_two_files_have_the_same_ids_in_any_order(fuzzmend):
    part = INCLUDES + "static int last(const uint8_t *in, size_t n)\n{\n    return in[n];\n}\n"
    declared = "int one(const uint8_t *, size_t), two(const uint8_t *, size_t);"
    sources = {
        f"{name}.c": f"{part}int {name}(const uint8_t *in, size_t n)\n{{\n    return last(in, n);\n}}\n"
        for name in ("one", "two")
    }
    project = fuzzmend.project(sources | files(kinds("one(in, n);", "two(in, n);"), declared))
    ids = []
    for index, inputs in enumerate((["a.", "b.."], ["a..", "b."])):
        report = fuzzmend.triage(
            project, inputs, *OWN, "--state", fuzzmend.folder / f"state{index}", status=1
        )
        ids.append({finding["location"]["path"]: finding["id"] for finding in report["findings"]})
    assert ids[0] == ids[1]
    assert len(set(ids[0].values())) == 2


def test_all_that_one_missing_catch_lets_out_is_one_finding(fuzzmend):
    program = """
        #include <iostream>
        #include <stdexcept>
        struct Refusal {};
        static int word(const std::string &text) { if (text[0] == 'a') throw Refusal(); return 0; }
        static int number(const std::string &s) { if (s[0] == 'b') throw std::range_error("b"); return 0; }
        int main()
        {
            std::string text;
            std::cin >> text;
            return word(text) + number(text) + (text[0] == 'c' ? text.at(9) : 0);
        }
    """
    project = fuzzmend.project({"tool.cpp": program, "Makefile": "tool: tool.cpp\n"})
    (finding,) = fuzzmend.triage(project, ["a", "b", "c"], *OWN, status=1)["findings"]
    places = [finding["location"], *finding["occurrences"]]
    assert sorted(place["function"] for place in places) == ["main", "number", "word"]
