"""Harnesses that write themselves: the shapes of API that they drive, and whose fault a crash is."""

import json
import subprocess

import pytest
from driver import Driver, write_files
from test_unruly import number_of

BUG = b"BUG and more"
OPTIONS = b"\xffOPT"
ROOMY = ("--time", "30m", "--jobs", "1", "--no-patch")


def pinned(*names):
    listed = json.dumps(names)
    return f"entry-points: {listed}\npin-entry-points: {listed}\n"


def triage(folder, source, inputs, *entries, seed=None):
    """The driver and the report of a run in which each of `entries` gets a harness."""
    fuzzmend = Driver(folder)
    project = fuzzmend.project(source)
    (project / ".fuzzmend.yml").write_text(pinned(*entries) + ("seeds: [seeds]\n" if seed else ""))
    if seed:
        write_files(project, {"seeds/one": seed})
    return fuzzmend, fuzzmend.triage(project, inputs, *ROOMY)


def verdicts(report, function):
    inside = [f for f in report["findings"] if any(frame["function"] == function for frame in f["stack"])]
    return {finding["verdict"] for finding in inside}


def sources(fuzzmend):
    return {path.stem: path.read_text() for path in (fuzzmend.out / "harnesses").iterdir()}


SHAPES = {
    "span_parse": "span_parse",
    "text_parse": "text_parse",
    "range_parse": "range_parse",
    "path_load": "path_load",
    "stream_load": "stream_load",
    "descriptor_load": "descriptor_load",
    "callback_load": "callback_load",
    "feeder_feed": "feeder_finish",
    "scanner_set_input": "scanner_next",
    "note_parse": "note_print",
    "block_decode": "block_decode",
}


@pytest.fixture(scope="module")
def shapes(tmp_path_factory):
    return triage(tmp_path_factory.mktemp("shapes"), "shapes", [BUG, b"..BUG", b"clean 1"], *SHAPES)


@pytest.mark.parametrize("function", SHAPES.values())
def test_the_input_reaches_the_bug(shapes, function):
    assert verdicts(shapes[1], function) == {"vulnerability"}


def test_nothing_leaks_or_is_misused(shapes):
    assert {finding["type"] for finding in shapes[1]["findings"]} == {"heap-buffer-overflow"}
    assert len(shapes[1]["findings"]) == len(SHAPES)


def test_a_harness_builds_without_fuzzmend_and_without_warnings(shapes):
    fuzzmend, _ = shapes
    project = fuzzmend.folder / "project"
    files = sorted((fuzzmend.out / "harnesses").iterdir())
    assert len(files) >= len(SHAPES)
    subprocess.run(["cc", "-fsyntax-only", "-Wall", "-Werror", "-I", project, *files], check=True)


def test_functions_without_a_harness_say_why(shapes):
    notes = {entry["function"]: entry["note"] for entry in shapes[1]["entry_points"]}
    assert "starts programs" in notes["shapes_run"]
    assert "takes no bytes" in notes["shapes_version"]
    assert not any("shapes_run" in source for source in sources(shapes[0]).values())


@pytest.fixture(scope="module")
def traps(tmp_path_factory):
    inputs = [BUG, b"abc", b"a", b"ab" + OPTIONS + b"\0\0\1"]
    inputs += [BUG + OPTIONS + b"\0\0\x90", BUG + b"\xffAPI" + bytes(8)]
    return triage(tmp_path_factory.mktemp("traps"), "traps", inputs, "*_parse", seed=OPTIONS)


@pytest.mark.parametrize(
    "function",
    [
        "nonempty_parse",
        "digest_parse",
        "row_parse",
        "hooked_parse",
        "column_parse",
        "value_get_length",
    ],
)
def test_a_broken_precondition_fails_no_run(traps, function):
    found = verdicts(traps[1], function)
    assert found
    assert found <= {"harness_bug", "needs_investigation"}


def test_the_size_of_an_element_is_no_length(traps):
    assert "table_parse" not in sources(traps[0])
    assert not verdicts(traps[1], "table_parse")


def test_a_read_to_a_terminator_is_a_bug_and_the_harness_goes_on_with_one(traps):
    assert "fuzz_terminated(&fuzz_whole)" in sources(traps[0])["terminated_parse"]
    assert verdicts(traps[1], "terminated_parse") == {"vulnerability"}


@pytest.mark.parametrize("function", ["null_parse", "header_parse", "tagged_parse"])
def test_null_dereferences_early_crashes_and_tagged_functions_can_be_real(traps, function):
    assert verdicts(traps[1], function) == {"vulnerability"}


CLASS = {
    "sheet.hpp": """
        #include <string>
        namespace office {
        class Sheet {
        public:
            Sheet();
            ~Sheet();
            void parse(const std::string &text);
        private:
            char *cells;
        };
        }
    """,
    "sheet.cpp": """
        #include "sheet.hpp"
        namespace office {
        Sheet::Sheet() : cells(new char[4]) {}
        Sheet::~Sheet() { delete[] cells; }
        void Sheet::parse(const std::string &text)
        {
            if (text.empty() || text[0] != 'B')
                throw 1;
            cells[text.size() == 12 ? 4 : 0] = 1;
        }
        }
    """,
}


def test_a_method_gets_an_object_and_may_throw(tmp_path):
    _, report = triage(tmp_path, CLASS, [BUG, b"refused"], "parse")
    [finding] = report["findings"]
    assert (finding["verdict"], finding["type"]) == ("vulnerability", "heap-buffer-overflow")


def count_words(name, letter):
    return f"""
        int {name}(const unsigned char *data, unsigned long size)
        {{
            volatile int count = 0;
            for (unsigned long i = 0; i < size; i++) {{
                if (data[i] == '{letter}') count++;
                else if (data[i] == ' ') count += 2;
                else if (data[i] == '0') count += 3;
            }}
            return count;
        }}
    """


def library(*functions):
    header = "".join(text.strip().splitlines()[0] + ";\n" for text in functions)
    return {"words.h": header, "words.c": '#include "words.h"\n' + "".join(functions)}


def test_trials_drop_twins_and_the_state_keeps_the_winners(fuzzmend):
    twin = (
        "int twin_parse(const unsigned char *data, unsigned long size)\n{ return first_parse(data, size); }\n"
    )
    deaf = "int deaf_parse(const unsigned char *data, unsigned long size)\n{ return 0; }\n"
    functions = [count_words("first_parse", "e"), twin, deaf]
    project = fuzzmend.project(library(*functions))
    report = fuzzmend.triage(project, [b"x"], *ROOMY)
    [winner] = [harness["name"] for harness in report["harnesses"]]
    assert winner != "deaf_parse"
    assert {entry["harness"] for entry in report["entry_points"]} == {winner}

    again = fuzzmend("run", project, "--no-fuzz", "--crashes", "crashes", "--verbose", *ROOMY, status=0)
    assert "trial of" not in again.stderr
    assert [harness["name"] for harness in fuzzmend.report()["harnesses"]] == [winner]

    fuzzmend.project(library(*functions, count_words("second_parse", "o")))
    grown = fuzzmend("run", project, "--no-fuzz", "--crashes", "crashes", "--verbose", *ROOMY, status=0)
    assert f"trial of {winner}" not in grown.stderr
    assert [harness["name"] for harness in fuzzmend.report()["harnesses"]] == [winner, "second_parse"]

    (project / ".fuzzmend.yml").write_text("exclude-entry-points: [second_*]\n")
    assert [harness["name"] for harness in fuzzmend.triage(project, [b"x"], *ROOMY)["harnesses"]] == [winner]


EXPAND = """
    int run_decode(const unsigned char *data, unsigned long size, void *out)
    {
        unsigned order = 0;
        for (unsigned long i = 0; i < size; i++)
            order = order * 2654435761U + data[i];
        __builtin_memset(out, 0, order == 0x%xU ? 17 << 20 : size > 2);
        return size > 1 && data[0] == 'e' ? data[1] == ' ' : 2;
    }
"""


def test_a_rare_input_that_needs_more_room_retires_no_harness(tmp_path):
    _, report = triage(tmp_path, library(EXPAND % number_of(BUG.decode())), [BUG], "run_decode")
    assert verdicts(report, "run_decode") == {"harness_bug"}
    assert [harness["retired"] for harness in report["harnesses"]] == [None]


PAIR = {
    "pair.h": """
        typedef struct { char *text; } pair;
        int pair_parse(pair *out, const char *text);
        int pair_copy(pair *to, const pair *from);
        int pair_equals(const pair *left, const pair *right);
        void pair_free(pair *old);
    """,
    "pair.c": """
        #include <stdlib.h>
        #include <string.h>
        #include "pair.h"
        int pair_parse(pair *out, const char *text) { out->text = strdup(text + (*text == ' ')); return 0; }
        int pair_copy(pair *to, const pair *from) { to->text = strdup(from->text); return 0; }
        int pair_equals(const pair *left, const pair *right) { return !strcmp(left->text, right->text); }
        void pair_free(pair *old) { free(old->text); }
    """,
}


def test_an_object_is_not_both_source_and_destination(tmp_path):
    fuzzmend, report = triage(tmp_path, PAIR, [b"text"], "pair_parse")
    source = sources(fuzzmend)["pair_parse"]
    assert "pair_equals(" in source and "pair_copy(" not in source
    assert report["findings"] == []


CURSOR = {
    "doc.h": """
        typedef struct { const unsigned char *end; } doc_parser;
        typedef struct { const doc_parser *parser; const unsigned char *at; } doc_value;
        int doc_parse(const unsigned char *data, unsigned long size, doc_parser *parser, doc_value *first);
        int doc_validate(const doc_value *value);
    """,
    "doc.c": """
        #include "doc.h"
        int doc_parse(const unsigned char *data, unsigned long size, doc_parser *parser, doc_value *first)
        {
            parser->end = data + size;
            first->parser = parser;
            first->at = data;
            return size < 3 ? -1 : 0;
        }
        int doc_validate(const doc_value *value)
        {
            return value->at[0] == 'B' && value->at[2] == 'G' ? *value->parser->end : 0;
        }
    """,
}


def test_calls_follow_on_the_value_and_not_on_the_parser_beside_it(tmp_path):
    _, report = triage(tmp_path, CURSOR, [BUG], "doc_parse")
    assert verdicts(report, "doc_validate") == {"vulnerability"}


def test_a_private_header_of_the_same_name_does_not_stand_in_for_the_public_one(tmp_path):
    files = {
        "include/doc/doc.h": CURSOR["doc.h"],
        "src/doc.c": CURSOR["doc.c"].replace('"doc.h"', '"doc/doc.h"'),
        "binding/doc.h": "static const int version = 1;\n",
        "binding/version.c": '#include "doc.h"\nint doc_version(void) { return version; }\n',
        "Makefile": "CFLAGS += -Ibinding -Iinclude -Iinclude/doc\n"
        "libdoc.a: binding/version.o src/doc.o\n\tar rc $@ $^\n"
        "install:\n\tinstall -D include/doc/doc.h $(DESTDIR)/usr/include/doc/doc.h\n",
    }
    _, report = triage(tmp_path, files, [BUG], "doc_parse")
    assert verdicts(report, "doc_validate") == {"vulnerability"}


def test_a_project_without_a_way_in_says_what_was_considered(fuzzmend):
    project = fuzzmend.project(library("int add(int left, int right)\n{ return left + right; }\n"))
    result = fuzzmend("run", project, *ROOMY, status=3)
    assert "add: It takes no bytes" in result.stderr


TEMPLATE = """
    template <class Ch = char> class Page {
    public:
        template <int Flags> void parse(const Ch *text)
        {
            Ch *volatile title = new Ch[4];
            title[text[0] == 'B' && text[1] == 'U' ? 4 : 0] = 0;
            delete[] title;
        }
    };
"""


def test_a_class_template_in_a_header_is_fuzzed_with_its_defaults(tmp_path):
    _, report = triage(tmp_path, {"page.hpp": TEMPLATE}, [BUG], "parse*")
    assert [finding["verdict"] for finding in report["findings"]] == ["vulnerability"]
