"""The campaign through `fuzzmend run`. Seeds and tokens lead to every finding here, and never luck."""

import hashlib
import re

import pytest
from driver import Driver, commit, snapshot
from small import OWN, edit, failing, files

# Neither a dictionary of the source nor a log of comparisons helps with a guard on a digest.
LIBRARY = r"""
#include <stdlib.h>
static volatile int sink;

static unsigned digest(const void *data, size_t size)
{
    unsigned sum = 0;
    for (size_t i = 0; i < size; i++)
        sum = (sum ^ ((const unsigned char *)data)[i]) * 16777619U;
    return sum;
}

static void behind_keyword(const unsigned char *data, size_t size) { sink = data[size]; }
static void on_bad_seed(const unsigned char *data, size_t size) { sink = data[size]; }

void read_keyword(const unsigned char *data, size_t size)
{
    if (size >= 12 && digest(data, 12) == digest("open sesame!", 12))
        behind_keyword(data, size);
}

void read_seed(const unsigned char *data, size_t size)
{
    if (size == 0)
        abort();
    if (data[0] & 0x80)
        on_bad_seed(data, size);
}

void read_slowly(const unsigned char *data, size_t size)
{
    while (size == 300 && digest(data, size) == SLOW_DIGEST)
        sink++;
}

void read_calmly(const unsigned char *data, size_t size)
{
    if (size > 0 && data[0] == 'x')
        sink++;
}
"""
SLOW_SEED = b"slow" * 75


def digest(data):
    total = 0
    for byte in data:
        total = (total ^ byte) * 16777619 % 2**32
    return total


def harness(function):
    return (
        f"#include <stddef.h>\nvoid {function}(const unsigned char *, size_t);\n"
        f"int LLVMFuzzerTestOneInput(const unsigned char *d, size_t n) {{ {function}(d, n); return 0; }}\n"
    )


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Fuzzes some harnesses of one project, whose builds all tests share. Returns the report and log."""
    shared = Driver(tmp_path_factory.mktemp("campaign"))
    files = {f"fuzz/{name}.c": harness(f"read_{name}") for name in ("keyword", "seed", "slowly", "calmly")}
    files["library.c"] = LIBRARY.replace("SLOW_DIGEST", f"{digest(SLOW_SEED)}U")
    project = shared.project(files)

    def run(fuzzmend, names, *words):
        chosen = [word for name in names for word in ("--harness", project / "fuzz" / f"{name}.c")]
        fixed = ["--work", shared.folder / "work", "--sanitizers", "address", "--jobs", 1, "--no-patch"]
        result = fuzzmend(
            "run", project, *chosen, *fixed, "--verbose", "--fail-on", "never", *words, status=0
        )
        return fuzzmend.report(), result.stderr

    return run


# Every round is flat, so a harness stops after two, long before the time is up on any machine.
TWO_ROUNDS = ["--plateau", 100, "--stop-on-plateau", "--time", 30]


def functions(report):
    return {finding["location"]["function"] for finding in report["findings"]}


def engines(log):
    return set(re.findall(r"(afl|libfuzzer) ran [1-9]", log))


def test_keyword_is_passed_by_a_grown_token(fuzzmend, run):
    report, log = run(fuzzmend, ["keyword"], *TWO_ROUNDS)
    assert functions(report) == {"behind_keyword"}
    assert (fuzzmend.out / report["findings"][0]["reproducer"]).read_bytes() == b"open sesame!"
    assert "tokens added: 1" in report["rounds"][0]["note"]
    assert engines(log) == {"afl", "libfuzzer"}

    _, later_log = run(fuzzmend, ["keyword"], *TWO_ROUNDS)
    first, later = (int(re.search(r"keyword: (\d+) tokens", text)[1]) for text in (log, later_log))
    assert later == first + 1


def test_plateau_stops_the_run_and_rounds_carry_on(fuzzmend, run):
    words = ["--engines", "libfuzzer", "--stop-on-plateau", "--time", 30]
    report, log = run(fuzzmend, ["calmly"], *words, "--plateau", 100)
    assert engines(log) == {"libfuzzer"}
    assert ["plateau" in each["note"] for each in report["rounds"]] == [False, True]
    assert report["harnesses"][0]["activity"] == "plateau"
    corpus = snapshot(fuzzmend.state / "corpus" / "calmly")
    assert corpus
    assert all(str(name) == hashlib.sha1(content).hexdigest() for name, content in corpus.items())

    report, _ = run(fuzzmend, ["calmly"], *words)
    assert [(each["run"], each["number"]) for each in report["rounds"]][-1] == (2, 3)
    assert report["harnesses"][0]["corpus"]["restored"] == len(corpus)


@pytest.mark.parametrize("engine", ["afl", "libfuzzer"])
def test_one_engine_goes_on_past_bad_seeds_and_crashes(fuzzmend, run, engine):
    seeds = fuzzmend.project({"empty": b"", "crashing": b"\xff"}, "seeds")
    report, log = run(fuzzmend, ["seed"], "--engines", engine, "--seeds", seeds, *TWO_ROUNDS)
    assert engines(log) == {engine}
    assert functions(report) == {"read_seed", "on_bad_seed"}
    assert len(report["findings"]) == 2
    assert [each["executions"] > 0 for each in report["rounds"]] == [True, True]
    assert sum(each["crashes"] for each in report["rounds"]) < 10  # though half of all inputs crash
    assert report["run"]["warnings"] == []


def test_slow_seed_stays_out_of_the_corpus(fuzzmend, run):
    seeds = fuzzmend.project({"slow": SLOW_SEED}, "seeds")
    report, _ = run(fuzzmend, ["slowly"], "--seeds", seeds, "--engines", "afl", *TWO_ROUNDS)
    assert report["run"]["executions"] > 0
    assert report["rounds"][0]["crashes"] == 1
    assert report["coverage"]["lines"]["covered"] > 0  # though the empty input reaches all that any does
    assert SLOW_SEED not in snapshot(fuzzmend.state / "corpus" / "slowly").values()


@pytest.mark.parametrize(("shard", "own"), [("1/2", "calmly"), ("2/2", "keyword")])
def test_shard_gives_most_time_to_its_own_harness(fuzzmend, run, shard, own):
    _, log = run(fuzzmend, ["calmly", "keyword"], "--shard", shard, "--engines", "libfuzzer", *TWO_ROUNDS)
    slices = re.findall(r"(\w+): libfuzzer ran", log)
    assert set(slices) == {"calmly", "keyword"}
    assert slices[2] == own  # after the one slice that each harness gets in any run


def test_a_change_is_met_with_the_files_that_reach_it(fuzzmend):
    before = LIBRARY[LIBRARY.index("static volatile") : LIBRARY.index("static void behind")]
    record = b"a record that only the seed knows, and its tail"
    before += "__attribute__((noinline)) int read_record(const uint8_t *in, size_t n)\n{\n"
    before += "    return n > 40 ? in[40] : 0;\n}\n"
    body = f"if (n >= 36 && digest(in, 36) == {digest(record[:36])}U)\n    return read_record(in, n);"
    project = fuzzmend.project(files(body, before))
    base = commit(project)
    edit(project / "take.c", "n > 40 ? in[40] : 0", "in[40] == 0x5a")
    commit(project)
    seeds = fuzzmend.project({"near": record, "far": "other"}, "seeds")
    words = ["--seeds", seeds, "--base", base, "--sanitizers", "address", "--jobs", 1, "--verbose"]
    log = fuzzmend("run", project, *OWN, *words, "--time", 18, status=1).stderr
    assert re.search(r"take: (\d+) of [2-9] files come near the change", log)[1] == "1"
    assert [finding["location"]["function"] for finding in failing(fuzzmend.report())] == ["read_record"]


def test_each_field_of_a_valid_file_is_spoilt_in_turn(fuzzmend):
    before = LIBRARY[LIBRARY.index("static volatile") : LIBRARY.index("static void behind")]
    record = bytes(range(1, 101))
    spoilt, cut = record[:77] + b"\xff" + record[78:], record[:19] + b"\x01" + record[39:]
    body = f"""if (n == 100 && digest(in, n) == {digest(record)}U && rand() >= 0 && rand() >= 0) sink++;
        if (n == 100 && digest(in, n) == {digest(spoilt)}U) return in[n];
        if (n == 81 && digest(in, n) == {digest(cut)}U) abort();"""
    seeds = fuzzmend.project({"record": record}, "seeds")
    words = ["--seeds", seeds, "--sanitizers", "address", "--jobs", 1, "--engines", "libfuzzer"]
    fuzzmend("run", fuzzmend.project(files(body, before)), *OWN, *words, *TWO_ROUNDS, status=1)
    findings = fuzzmend.report()["findings"]
    assert {(fuzzmend.out / finding["reproducer"]).read_bytes() for finding in findings} == {spoilt, cut}
