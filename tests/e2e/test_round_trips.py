"""What one function writes, another reads: as an oracle, and as a source of seeds."""

import re

from driver import snapshot
from small import failing
from test_api_kinds import project
from test_campaign import TWO_ROUNDS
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
