"""What each file in --out says, for made-up reports."""

import base64
import json
import re
import subprocess
import tarfile
from html.parser import HTMLParser
from urllib.parse import unquote

import jsonschema
import pytest
import reports
from driver import SARIF_SCHEMA, snapshot, write_files


@pytest.fixture
def source(tmp_path):
    return write_files(tmp_path / "source", reports.SOURCES)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def mixed_findings():
    return [
        reports.finding("aaaa01", introduced="yes"),
        reports.finding("aaaa02", status="known", severity="low", introduced="no", patch=None),
        reports.finding("aaaa03", status="fixed"),
        reports.finding("aaaa04", status="dismissed", dismissal="Not shipped"),
        reports.finding("aaaa05", verdict="harness_bug"),
        reports.finding("aaaa06", verdict="non_reproducible"),
        reports.finding("aaaa07", verdict="duplicate", duplicate_of="aaaa01"),
    ]


def test_report_json_has_the_documented_shape(source, out):
    reports.render(reports.report(mixed_findings()), source, out)
    document = json.loads((out / "report.json").read_text())
    assert document["schema"] == 1
    assert document["run"]["seconds"] == {"build": 4.5, "total": 64}
    assert (document["run"]["base"], document["run"]["warnings"]) == (None, [])
    assert document["coverage"] == reports.totals(6, 8)
    assert document["harnesses"][0]["corpus"] == {"path": "corpus/load", "restored": 7, "saved": 19}
    assert "LLVMFuzzerTestOneInput" in (out / document["harnesses"][0]["source"]).read_text()

    first, second, third = document["findings"][:3]
    assert [one["introduced"] for one in (first, second, third)] == [True, False, None]
    assert (first["type"], first["harness"]) == ("heap-buffer-overflow", "load")
    assert first["location"] == {"path": "src/field.c", "line": 3, "column": 5, "function": "copy_field"}
    assert [frame["path"] for frame in first["stack"]] == [None, "src/field.c", "src/load.c", None]
    assert first["first_seen"]["time"] == "2026-01-02T03:04:05Z"
    assert (out / first["reproducer"]).read_bytes() == b"input of copy_field"
    assert (out / first["patch"]["path"]).read_text() == first["patch"]["diff"]
    assert first["patch"]["review_required"] is True
    assert first["patch"]["checks"] == dict.fromkeys(reports.CHECKS, "passed")
    assert second["patch"] is None


def test_a_finding_s_report_has_every_part(source, out):
    reports.render(reports.report(mixed_findings()), source, out)
    text = (out / "findings/aaaa01/report.md").read_text()
    parts = [
        "**heap-buffer-overflow (write of 9 bytes)** in `copy_field` at `src/field.c:3`.",
        "**This change introduced it.**",
        "| vulnerability | high | high | CWE-122 | new | `aaaa01` |",
        ">     3    copy(to, from);",
        "The memory was allocated at:",
        "fuzzmend reproduce aaaa01",
        "review required",
        "| refuzz | ✓ passed | refuzz went well |",
        "`load` → `copy_field`",
        "A crafted file is opened.",
        "69 6e 70 75 74 20 6f 66 20 63 6f 70 79 5f 66 69  input of copy_fi",
        "test_copy_field()",
        "2026-01-02T03:04:05Z: found",
    ]
    positions = [text.index(part) for part in parts]
    assert positions == sorted(positions)


@pytest.mark.parametrize(
    ("findings", "outcome"), [([], "Passed. 0 findings"), (mixed_findings(), "Failed. 1 findings")]
)
def test_summaries_say_why_and_count_the_corpus(source, out, findings, outcome):
    printed = reports.render(reports.report(findings), source, out)
    summary = (out / "summary.md").read_text()
    assert printed.splitlines()[-1].startswith(outcome)
    assert outcome in summary.replace("**", "")
    assert "7 restored, 19 saved" in printed
    assert "| 123,456 | 7 | 19 | 75.0% |" in summary
    assert ("fuzzmend reproduce aaaa01" in printed) == bool(findings)
    assert ("findings/aaaa01/report.md" in printed) == bool(findings)


def test_a_run_that_was_cut_short_has_not_passed(source, out):
    record = reports.report([])
    record["run"]["incomplete"] = True
    assert reports.render(record, source, out).splitlines()[-1].startswith("Could not tell.")
    assert "Could not tell." in (out / "summary.md").read_text()


def test_an_allocation_outside_the_project_is_not_listed(source, out):
    finding = reports.finding("aaaa01")
    finding["crash"]["allocation"] = [reports.frame("malloc", None, 0, "system")]
    reports.render(reports.report([finding]), source, out)
    assert "allocated" not in (out / "findings/aaaa01/report.md").read_text()


def test_summaries_list_what_gave_no_harness(source, out):
    printed = reports.render(reports.report([], harnesses=[]), source, out)
    assert "save: It takes no bytes." in printed
    assert "`save`: It takes no bytes." in (out / "summary.md").read_text()


def test_sarif_holds_the_open_defects_as_github_wants_them(source, out):
    reports.render(reports.report(mixed_findings()), source, out)
    (run,) = json.loads((out / "results.sarif").read_text())["runs"]
    rules = run["tool"]["driver"]["rules"]
    results = {one["partialFingerprints"]["primaryLocationLineHash"]: one for one in run["results"]}
    assert list(results) == ["aaaa01", "aaaa02"]
    assert run["automationDetails"]["id"] == "fuzzmend/"
    assert [rules[one["ruleIndex"]]["properties"]["security-severity"] for one in results.values()] == [
        "8.0",
        "2.0",
    ]
    assert "external/cwe/cwe-122" in rules[0]["properties"]["tags"]
    assert all(
        rule[part]["text"] for rule in rules for part in ("shortDescription", "fullDescription", "help")
    )

    result = results["aaaa01"]
    place = result["locations"][0]["physicalLocation"]
    assert place["artifactLocation"]["uri"] == "src/field.c"
    assert place["region"] == {"startLine": 3, "startColumn": 5, "endLine": 3, "endColumn": 6}
    steps = result["codeFlows"][0]["threadFlows"][0]["locations"]
    assert [step["location"]["message"]["text"] for step in steps] == ["load", "copy_field"]
    text = result["message"]["text"]
    assert base64.b64encode(b"input of copy_field").decode() in text
    assert "reproduce --bundle" in text
    assert "+  copy_n(to, from, 8);" in text


@pytest.mark.skipif(not SARIF_SCHEMA.exists(), reason="the SARIF schema is absent: run .ci/install-tools")
@pytest.mark.parametrize(
    "record", [reports.report([]), reports.report(mixed_findings()), reports.hostile_report()]
)
def test_sarif_is_valid(source, out, record):
    reports.render(record, source, out)
    schema = json.loads(SARIF_SCHEMA.read_bytes())
    jsonschema.validate(json.loads((out / "results.sarif").read_text()), schema)


def test_lcov(source, out):
    reports.render(reports.report([]), source, out)
    record = (out / "coverage.lcov").read_text().split("end_of_record\n")[0]
    expected = "SF:src/field.c BRDA:2,0,0,7 BRDA:2,0,1,0 BRF:2 BRH:1 DA:1,1 DA:2,2 DA:3,3 DA:4,0 LF:4 LH:3"
    assert record.split() == expected.split()


def test_only_our_own_stale_files_are_removed(source, out, tmp_path):
    theirs = {"notes.txt": "mine", "findings/old/input": "mine", "harnesses/mine.c": "mine"}
    write_files(out, theirs)
    reports.render(reports.report([reports.finding("aaaa01"), reports.finding("aaaa02")]), source, out)
    edited = {"findings/aaaa01/fix.patch": "edited", "harnesses/load.c": "edited"}
    write_files(out, edited)
    outside = write_files(tmp_path / "outside", {"file": ""})
    (out / "link").symlink_to(outside)
    with (out / ".fuzzmend-files").open("a") as listing:
        for name in ("../outside/file", "link/file"):
            listing.write(f"da39a3ee5e6b4b0d3255bfef95601890afd80709  {name}\n")

    reports.render(reports.report([], coverage={}), source, out)
    assert all((out / name).read_text() == text for name, text in (theirs | edited).items())
    assert sorted(path.name for path in (out / "findings").rglob("*")) == [
        "aaaa01",
        "fix.patch",
        "input",
        "old",
    ]
    assert not (out / "coverage.lcov").exists()
    assert not (out / ".gitignore").exists()
    assert (outside / "file").exists()


def test_latin_1_is_text_in_json_and_bytes_in_the_patch(source, out):
    diff = "--- a/x\n+++ b/x\n@@ -1 +1 @@\n-caf\xe9\n+th\xe9\n"
    finding = reports.finding("aaaa01")
    finding["patch"]["diff"] = {"base64": base64.b64encode(diff.encode("latin-1")).decode()}
    write_files(source, {"src/field.c": b"\xef\xbb\xbfone\r\ntwo\r\nna\xefve\r\n"})
    reports.render(reports.report([finding]), source, out)
    assert json.loads((out / "report.json").read_text())["findings"][0]["patch"]["diff"] == diff
    assert (out / "findings/aaaa01/fix.patch").read_bytes() == diff.encode("latin-1")
    assert (
        "1  one\n      2  two\n>     3  naïve\n" in (out / "findings/aaaa01/report.md").read_bytes().decode()
    )


def test_no_excerpt_comes_through_a_symlink(source, out, tmp_path):
    write_files(tmp_path, {"private": "first\nsecond\nnot for the report\n"})
    (source / "src/field.c").unlink()
    (source / "src/field.c").symlink_to(tmp_path / "private")
    reports.render(reports.report([reports.finding("aaaa01")]), source, out)
    assert not any(b"not for the report" in content for content in snapshot(out).values())


def test_a_withheld_finding_is_only_an_id_in_public(source, out, tmp_path):
    hidden = reports.finding("bbbb01", kind="use-after-poison", cwe="CWE-416", withheld=True)
    twin = reports.finding("bbbb02", verdict="duplicate", duplicate_of="bbbb01")
    shown = reports.finding(
        "bbbb03", "save", "src/save.c", "memory-leak", verdict="library_hardening", patch=None
    )
    record = reports.report(
        [hidden, twin, shown], recipes=[{"finding": one, "script": "cc"} for one in ("bbbb01", "bbbb03")]
    )
    record["run"] |= {
        "reason": "copy_field crashed.",
        "warnings": ["No patch for field.c.", "The cache was lost."],
    }
    record["rounds"][0]["note"] = record["entry_points"][1]["note"] = "Stopped at copy_field"
    record["harnesses"][0]["harness"]["retired"] = "use-after-poison on every input"
    public = tmp_path / "public"
    printed = reports.render(record, source, out, public)

    clues = re.compile(rb"copy_field|field\.c|use-after-poison|CWE-416|size > 8|copy\(to")
    assert all(clues.search((out / name).read_bytes()) for name in ("report.json", "report.html"))
    assert clues.search((out / "findings/bbbb01/report.md").read_bytes())
    texts = snapshot(public) | {"printed": printed.encode(), "summary": (out / "summary.md").read_bytes()}
    assert [name for name, content in texts.items() if clues.search(content)] == []
    assert all(word in printed for word in ("bbbb01", "Code scanning", "memory-leak"))
    assert [path.name for path in (public / "findings/bbbb01").iterdir()] == ["report.md"]

    document = json.loads((public / "report.json").read_text())
    assert [(one["id"], one["severity"]) for one in document["findings"]] == [
        ("bbbb03", "high"),
        ("bbbb01", None),
        ("bbbb02", None),
    ]
    assert {one["crashes"] for one in document["rounds"]} == {0}
    assert "The cache was lost." in document["run"]["warnings"]
    with tarfile.open(public / "findings/bbbb03/bundle.tar.gz") as bundle:
        assert "fuzzmend-bbbb03/reproduce.sh" in bundle.getnames()


def test_with_nothing_withheld_the_public_copy_is_the_same(source, out, tmp_path):
    reports.render(reports.report(mixed_findings()), source, out, tmp_path / "public")
    original, copy = (
        {str(name): data for name, data in snapshot(one).items()} for one in (out, tmp_path / "public")
    )
    del original[".fuzzmend-files"], copy[".fuzzmend-files"]
    assert copy == original


class Rendered(HTMLParser):
    """Markdown as GitHub's own parser reads it, with raw HTML let through."""

    def __init__(self, markdown):
        super().__init__()
        self.tags, self.links, self.prose, self.code = set(), [], "", ""
        self.in_code = False
        command = ["cmark-gfm", "--unsafe", "-e", "table", "-e", "autolink", "-e", "strikethrough"]
        self.feed(subprocess.run(command, input=markdown, capture_output=True, text=True, check=True).stdout)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name == "href"]
        self.in_code |= tag == "code"

    def handle_endtag(self, tag):
        self.in_code &= tag != "code"

    def handle_data(self, data):
        if self.in_code:
            self.code += data
        else:
            self.prose += data

    def handle_comment(self, data):
        self.tags.add("comment")


def test_code_with_a_bar_is_code_in_a_sentence_and_in_a_table(source, out):
    finding = reports.finding("aaaa01")
    finding["analysis"]["root_cause"] = "See `*a || <b>`."
    finding["patch"]["checks"][0]["evidence"] = "See `c | d`."
    reports.render(reports.report([finding]), source, out)
    page = Rendered((out / "findings/aaaa01/report.md").read_text())
    assert "*a || <b>" in page.code
    assert "c | d" in page.code
    assert "`" not in page.prose


def test_hostile_text_stays_text(source, out):
    write_files(source, reports.HOSTILE_SOURCES)
    printed = reports.render(reports.hostile_report(), source, out)
    (result,) = json.loads((out / "results.sarif").read_text())["runs"][0]["results"]
    markdown = [(out / name).read_text() for name in ("summary.md", "findings/cccc01/report.md")]
    ours = set("h1 h2 h3 p strong em code pre ul ol li a table thead tbody tr th td details summary".split())
    for page in map(Rendered, [*markdown, result["message"]["text"]]):
        assert page.tags <= ours
        assert not [link for link in page.links if "invalid" in link]
        assert not re.search(r"@octocat|#12\b|GH-12|https?://|www\.", page.prose)
        assert "<img src=x onerror=alert(1)>" in page.prose
        assert "# after the fence" in page.code
        assert "review required" in page.prose

    assert not re.search("[\x1b\r\u202e]|^\\s*::|##\\[", printed, re.MULTILINE)
    assert not any(re.search("[\x1b\u202e]", text) for text in markdown)
    assert (
        unquote(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]) == reports.HOSTILE_PATH
    )
    assert (out / "coverage.lcov").read_text().count("\nSF:") == 0
    assert (
        json.loads((out / "report.json").read_text())["findings"][0]["location"]["function"]
        == reports.HOSTILE
    )
