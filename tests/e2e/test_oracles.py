"""Results that should be the same: round trips, an input and its pieces, a base and its head."""

import re

import pytest
from driver import snapshot
from small import OWN, failing, files
from test_api_kinds import project
from test_campaign import TWO_ROUNDS
from test_gate import change
from test_generate import ROOMY

HEADER = (
    "size_t f1(const unsigned char *a1, size_t a2, unsigned char *a3, size_t a4);\n"
    "size_t f2(const unsigned char *a1, size_t a2, unsigned char *a3, size_t a4);\n"
)
CODEC = """
size_t f1(const unsigned char *a1, size_t a2, unsigned char *a3, size_t a4) {
    size_t n = 0;
    for (size_t i = 0; i < a2 && n + 2 <= a4; i++) {
        if (%s) a3[n++] = 0xfe;
        a3[n++] = a1[i];
    }
    return n;
}
size_t f2(const unsigned char *a1, size_t a2, unsigned char *a3, size_t a4) {
    size_t n = 0;
    for (size_t i = 0; i < a2 && n < a4; i++) {
        if (a1[i] == 0xfe && ++i == a2) break;
        %s
        a3[n++] = a1[i];
    }
    return n;
}
"""
TEST = """unsigned char v1[5] = "text", v2[64], v3[64];
size_t v4 = f1(v1, 4, v2, sizeof v2);
size_t v5 = f2(v2, v4, v3, sizeof v3);
if (v5 != 4 || memcmp(v3, v1, 4) != 0) return 1;"""
ESCAPED = b"a\xfeb"


def trips(report):
    return [finding for finding in report["findings"] if finding["type"] == "round-trip"]


def check(fuzzmend, escapes, more=""):
    source = fuzzmend.project(project(HEADER, CODEC % (escapes, more), TEST))
    return fuzzmend.triage(source, [ESCAPED], *ROOMY, status=0)


def test_a_broken_round_trip_is_reported_and_fails_no_run(fuzzmend):
    report = check(fuzzmend, "a1[i] == 0xff")
    (finding,) = trips(report)
    assert finding["verdict"] == "wrong_result" and not failing(report)
    assert finding["calls"].index("f1(") < finding["calls"].index("f2(")


def test_a_sound_one_is_checked_in_silence(fuzzmend):
    report = check(fuzzmend, "a1[i] >= 0xfe")
    assert "f1-and-back-f2" in [harness["name"] for harness in report["harnesses"]]
    assert report["findings"] == []


def test_a_pair_that_tidies_its_input_is_no_round_trip(fuzzmend):
    report = check(fuzzmend, "a1[i] == 0xff", "if (a1[i] == ' ') continue;")
    assert report["findings"] == []


SEALED = """
static unsigned f0(const unsigned char *a1, size_t a2) {
    unsigned v = 7;
    while (a2--) v = (v ^ *a1++) * 16777619U;
    return v;
}
static unsigned f4(unsigned a1, unsigned a2) { return a1 >> a2 * 3 | 1; }
size_t f1(const unsigned char *a1, size_t a2, unsigned char *a3, size_t a4) {
    if (a2 < 1 || a2 + 8 > a4) return 0;
    if (a1[0] == '0') a3[0] = 1;
    for (unsigned i = 0; i < 8; i++) a3[i] = (unsigned char)(f4(f0(a1, a2), i));
    memcpy(a3 + 8, a1, a2);
    return a2 + 8;
}
static size_t f3(const unsigned char *a1, size_t a2, unsigned char *a3) { memcpy(a3, a1, a2); return a2; }
size_t f2(const unsigned char *a1, size_t a2, unsigned char *a3, size_t a4) {
    unsigned wrong = 0;
    if (a2 <= 8 || a2 > a4) return 0;
    for (unsigned i = 0; i < 8; i++)
        wrong |= a1[i] ^ (unsigned char)(f4(f0(a1 + 8, a2 - 8), i));
    return wrong ? 0 : f3(a1 + 8, a2 - 8, a3);
}
"""


def is_sealed(file):
    data = re.split(rb"\xff(?:OPT|API)", file)[0]
    total = 7
    for byte in data[8:]:
        total = (total ^ byte) * 16777619 % 2**32
    return len(data) > 8 and all(data[i] == (total >> i * 3 | 1) % 256 for i in range(8))


def test_a_writer_feeds_its_reader(fuzzmend):
    files = project(HEADER, SEALED, "") | {".fuzzmend.yml": "pin-entry-points: [f1, f2]\n"}
    words = ["--engines", "libfuzzer", "--sanitizers", "address", "--jobs", 1, "--no-patch"]
    fuzzmend("run", fuzzmend.project(files), *words, *TWO_ROUNDS, status=0)
    assert any(map(is_sealed, snapshot(fuzzmend.state / "corpus" / "f2").values()))


STREAM = """
struct t1 { int m1, m2; };
struct t1 *f1(void) { return calloc(1, sizeof(struct t1)); }
int f2(struct t1 *a1, const char *a2, size_t a3, int a4) {
    for (size_t i = 0; i < a3; i++) {
        if (a1->m1) a1->m1 = 0;
        else if (a2[i] == '~') a1->m1 = 1;
        else if (a2[i] == '!') return -1;
        else if (a2[i] == ';') a1->m2++;
    }
    if (%s && a1->m1) return -1;
    return 0;
}
int f3(const struct t1 *a1) { return a1->m2; }
void f4(struct t1 *a1) { free(a1); }
"""


@pytest.mark.parametrize(("ends", "found"), [("a4", 0), ("(a4 || a1->m2 == 9)", 1)])
def test_a_stream_must_not_mind_where_it_is_cut(fuzzmend, ends, found):
    header = "struct t1; struct t1 *f1(void); int f2(struct t1 *, const char *, size_t, int);"
    header += "int f3(const struct t1 *); void f4(struct t1 *);"
    test = 'struct t1 *v1 = f1(); if (f2(v1, "text", 4, 1) != 0) return 1; f4(v1);'
    sources = project(header, STREAM % ends, test) | {"seeds/a": ";;;;;;;;;~a", "seeds/b": ";" * 300}
    source = fuzzmend.project(sources)
    words = ["--engines", "libfuzzer", "--sanitizers", "address", "--no-patch", "--seeds", source / "seeds"]
    log = fuzzmend("run", source, *words, "--time", 18, "--verbose", status=0).stderr
    assert re.search(r"[1-9]\d* inputs hold in pieces", log)
    findings = [
        (one["type"], one["verdict"], one["location"]["function"]) for one in fuzzmend.report()["findings"]
    ]
    assert findings == [("split-input", "wrong_result", "f2")] * found


SUM = """
if (n < 2 || in[0] != 'S') return -1;
if (in[1] == 'x') return -2;
int sum = 1;
for (size_t i = 1; i < n; i++) sum += in[i];
return sum;
"""


@pytest.mark.parametrize(
    ("old", "new", "is_reported"),
    [("sum += in[i]", "sum += in[i] & 63", True), ("if (in[1] == 'x')", "if (in[1] == 'x' && n > 2)", False)],
)
def test_a_change_that_alters_results_is_shown_unless_it_only_takes_more(fuzzmend, old, new, is_reported):
    source = fuzzmend.project(files(SUM) | {"corpus/a": "Sab", "corpus/b": "Sx"})
    base = change(source, "take.c", old, new)
    log = fuzzmend("run", source, *OWN, "--base", base, "--time", 3, status=0).stderr
    assert "Building the base" in log
    findings = fuzzmend.report()["findings"]
    assert len(findings) == is_reported
    for finding in findings:
        assert (finding["verdict"], finding["introduced"]) == ("wrong_result", True)
        assert new in (source / "take.c").read_text().splitlines()[finding["location"]["line"] - 1]
        assert re.search(
            r"take returned \d+ before, and take returned \d+ now", finding["analysis"]["root_cause"]
        )
        fuzzmend("reproduce", finding["id"], "--source", source, status=1)
