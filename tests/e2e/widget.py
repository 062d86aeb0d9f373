"""A small library with its own harness and seeds, in which a test chooses the bugs."""

PARTS = ("name", "city", "note", "code")
QUICK = ["--generate", "never", "--no-patch", "--jobs", "1", "--sanitizers", "address"]

HEADER = "#include <stddef.h>\nint widget_parse(const char *text, size_t size);\n"
HARNESS = """#include "widget.h"
int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    widget_parse(data, size);
    return 0;
}
"""
PART = """
__attribute__((noinline)) static int read_{part}(const char *text, size_t size)
{{
    char {part}[8] = "";
    if (size > {limit})
        return -1;
    memcpy({part}, text, size);
    return (int)strnlen({part}, sizeof {part});
}}
"""
# A fuzzer does not guess what is behind a hash, so a part is reached from its seed alone.
PARSE = """
int widget_parse(const char *text, size_t size)
{{
    unsigned long hash = 0;
    for (size_t i = 0; i < 8 && size >= 8; i++)
        hash = hash * 1000003 + (unsigned char)text[i];
{cases}    return 0;
}}
"""
CASE = "    if (hash == {hash}UL)\n        return read_{part}(text + 8, size - 8);\n"


def tag(part):
    return f"[{part}] =".encode()


def crash(part):
    """An input that overflows the part's buffer, if it has the bug."""
    return tag(part) + b"X" * 20


def source(bugs=()):
    hashes = {part: sum(c * 1000003 ** (7 - i) for i, c in enumerate(tag(part))) % 2**64 for part in PARTS}
    parts = "".join(PART.format(part=part, limit=32 if part in bugs else 8) for part in PARTS)
    cases = "".join(CASE.format(part=part, hash=hashes[part]) for part in PARTS)
    return '#include "widget.h"\n#include <string.h>\n' + parts + PARSE.format(cases=cases)


def files(bugs=(), seeds=PARTS):
    return {
        "Makefile": "libwidget.a: src/widget.o\n\t$(AR) rcs $@ $^\nsrc/widget.o: CPPFLAGS += -Iinclude\n",
        "include/widget.h": HEADER,
        "src/widget.c": source(bugs),
        "fuzz/fuzz_widget.c": HARNESS,
        "seeds/empty": "plain",
    } | {f"seeds/{part}": crash(part) for part in seeds}


def parts_of(report, **wanted):
    """The parts in which a report has a finding with those members."""
    return sorted(
        finding["location"]["function"].removeprefix("read_")
        for finding in report["findings"]
        if wanted.items() <= finding.items()
    )
