"""A finding says where its bad value came from."""

import json

from small import OWN, files

HELPERS = """
static int table[16];
static int look_up(unsigned index)
{
    return table[index];
}
"""
BODY = """
    if (n < 6 || memcmp(in, "HEAD", 4) != 0)
        return -1;
    unsigned count = in[4];
    unsigned last = count - 1;
    return count ? look_up(last) : 0;
"""


def test_the_value_is_followed_to_its_byte(fuzzmend):
    project = fuzzmend.project(files(BODY, HELPERS))
    (finding,) = fuzzmend.triage(project, [b"HEAD\x12x"], *OWN)["findings"]
    lines = (project / "take.c").read_text().splitlines()
    read = lines.index("    unsigned count = in[4];") + 1
    assert (
        f"comes from byte 4 of the input in take (take.c:{read}), and no `if` on its way compares it."
        in finding["analysis"]["root_cause"]
    )
    (result,) = json.loads((fuzzmend.out / "results.sarif").read_text())["runs"][0]["results"]
    (flow,) = [flow for flow in result["codeFlows"] if "bad value" in flow["message"]["text"]]
    steps = [step["location"]["physicalLocation"] for step in flow["threadFlows"][0]["locations"]]
    assert steps[0]["region"]["startLine"] == read
    assert steps[-1]["region"]["startLine"] == finding["location"]["line"]


def test_a_pointer_that_fails_as_it_came_is_traced_to_its_caller(fuzzmend):
    helper = "static int first_of(const uint8_t *word)\n{\n    int mark = *word;\n"
    helper += "    if (mark == 1)\n        return rand();\n" * 8 + "    return mark;\n}\n"
    project = fuzzmend.project(files("return n == 2 ? first_of(in + 2) : 0;", helper))
    (finding,) = fuzzmend.triage(project, [b"ab"], *OWN)["findings"]
    assert "It uses the pointer just as take (take.c:" in finding["analysis"]["root_cause"]


def test_the_first_comparison_that_tells_crashes_from_clean_inputs_is_named(fuzzmend):
    helpers = """
static char field[16];
static size_t length_of(const uint8_t *in)
{
    if (in[2] > 200)
        return 0;
    return in[2];
}
__attribute__((noinline)) static void fill(size_t count)
{
    for (size_t i = 0; i < count; i++)
        field[i] = (char)i;
}
"""
    body = "if (n < 3 || in[0] != 'H' || in[1] != 'D') return -1;\nfill(length_of(in));"
    (finding,) = fuzzmend.triage(fuzzmend.project(files(body, helpers)), [b"HD\x11"], *OWN)["findings"]
    cause = finding["analysis"]["root_cause"]
    assert "apart is in length_of: it sees at least 17 for the 2 that crash" in cause
    assert "at most 16 for 2 that do not" in cause and cause.endswith("`if (in[2] > 200)`")
