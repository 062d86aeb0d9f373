"""fuzzmend publish against the mock GitHub: issues, comments, code scanning and the run's page."""

import json
import re
import subprocess

import pytest
from github_job import COMMIT, DIFF, HEAD, SERVER, commands, finding, patch, publish, step, write_report
from github_rules import HAS_SCHEMAS, Refusal, check_request
from mock_github import BOT

PULL_FILES = [
    {
        "filename": "src/parse.c",
        "patch": "@@ -20,4 +20,5 @@\n {\n     char name[8];\n+    strcpy(name, text);\n"
        "     return lookup(name);\n }",
    }
]
LONG_AGO = "2020-01-01T00:00:00Z"


def remarks(github, number=1):
    return [comment["body"] for comment in github.comments_on(number)]


@pytest.mark.skipif(not HAS_SCHEMAS, reason="no schemas in ../shared/schemas: the mock checks its rules only")
def test_requests_are_checked_against_the_schemas():
    check_request("issues/create", {}, {"title": "A"})
    for query, body in [({}, {"body": "no title"}), ({}, {"title": "A", "lables": []}), ({"x": "1"}, None)]:
        with pytest.raises(Refusal):
            check_request("issues/create", query, body)


def test_an_issue_follows_its_finding(fuzzmend, github):
    publish(fuzzmend, github, [finding(), finding("b2", verdict="library_hardening")])
    (issue,) = github.issues()
    assert issue["title"] == "stack-buffer-overflow in parse_a1 (src/parse.c)"
    assert issue["labels"] == [{"name": "fuzzmend"}] and len(github.open_alerts()) == 2

    github.requests.clear()
    publish(fuzzmend, github, [finding(status="known"), finding("b2", status="fixed")])
    assert github.writes() == ["code-scanning/upload-sarif"]

    steps = [
        (finding(status="known", patch=patch()), "open", "new patch"),
        (finding(status="known", patch=patch(), verdict="timeout"), "open", "verdict is now `timeout`"),
        (finding(status="fixed"), "closed", "Fixed"),
        (finding(status="regressed"), "open", "Regressed"),
        (finding(status="dismissed", dismissal="test only"), "closed", "dismissed: test only"),
    ]
    for count, (entry, state, remark) in enumerate(steps, 1):
        for _ in range(2):
            publish(fuzzmend, github, [entry])
            assert (issue["state"], len(remarks(github))) == (state, count) and remark in remarks(github)[-1]
            assert len(github.open_alerts()) == (state == "open")
    assert github.issues() == [issue]


def test_not_planned_stays_closed_and_dismisses(fuzzmend, github):
    publish(fuzzmend, github, [finding()])
    github.set_state(1, "closed", "not_planned")
    result = publish(fuzzmend, github, [finding(status="regressed")])
    assert [issue["state"] for issue in github.issues()] == ["closed"] and not remarks(github)
    assert not github.open_alerts() and "dismissed" in result.summary


def test_an_issue_closed_too_early_is_reopened_but_not_by_an_older_run(fuzzmend, github):
    publish(fuzzmend, github, [finding()])
    github.set_state(1, "closed", "completed")
    publish(fuzzmend, github, [finding(status="known")], run={"started": LONG_AGO})
    assert github.items[1]["state"] == "closed"
    github.set_state(1, "closed", "completed", when=LONG_AGO)
    publish(fuzzmend, github, [finding(status="known")], run={"started": "2021-01-01T00:00:00Z"})
    assert github.items[1]["state"] == "open" and "still crashes" in remarks(github)[0]


def test_ten_new_issues_a_run(fuzzmend, github):
    findings = [finding(f"{number:x}") for number in range(13)]
    assert "3 more will be opened" in publish(fuzzmend, github, findings).log
    assert len(github.issues()) == 10 and len(github.open_alerts()) == 13
    publish(fuzzmend, github, findings)
    assert len({issue["title"] for issue in github.issues()}) == len(github.issues()) == 13


def test_only_the_default_branch_has_issues(fuzzmend, github):
    publish(fuzzmend, github, [finding()], env={"GITHUB_REF": "refs/heads/topic"})
    publish(fuzzmend, github, [finding(introduced=True)], pull=github.add_pull(HEAD))
    assert not github.issues() and not github.open_alerts()
    assert [upload["ref"] for upload in github.uploads] == ["refs/heads/topic", "refs/pull/1/merge"]


def test_a_marker_counts_only_in_our_own_text(fuzzmend, github):
    publish(fuzzmend, github, [finding()])
    pull = github.add_pull(HEAD)
    publish(fuzzmend, github, [finding(introduced=True)], pull=pull)
    (comment,) = github.comments_on(2)
    github.items[1]["user"] = {"login": "somebody"}
    github.set_state(1, "closed", "not_planned")
    comment["user"] = {"login": "other-app[bot]"}

    publish(fuzzmend, github, [finding()])
    publish(fuzzmend, github, [finding("b2", introduced=True)], pull=pull)
    assert [issue["state"] for issue in github.issues()] == ["closed", "open"]
    assert [entry["user"]["login"] for entry in github.comments_on(2)] == ["other-app[bot]", BOT]


@pytest.mark.parametrize(
    "token, login, keeps_labels",
    [
        ("ghs_workflow0123", BOT, False),
        ("ghp_person0123", "keeper", False),
        ("ghs_app0123", "app[bot]", True),
    ],
)
def test_our_issue_is_found_under_any_token(fuzzmend, github, token, login, keeps_labels):
    github.token, github.login, github.keeps_labels = token, login, keeps_labels
    for _ in range(2):
        publish(fuzzmend, github, [finding()])
    assert len(github.issues()) == 1


def test_an_issue_that_was_edited_on_the_web_is_still_ours(fuzzmend, github):
    publish(fuzzmend, github, [finding()])
    github.items[1]["body"] = "Seen on arm64 too.\r\n\r\n" + github.items[1]["body"].replace("\n", "\r\n")
    publish(fuzzmend, github, [finding(status="fixed")])
    (issue,) = github.issues()
    assert issue["state"] == "closed" and "Seen on arm64 too." in issue["body"]


def test_categories_keep_apart(fuzzmend, github):
    pull = github.add_pull(HEAD)
    for category, name in [("client", "a1"), ("server", "b2")]:
        publish(fuzzmend, github, [finding(name)], "--category", category)
        publish(fuzzmend, github, [finding(name, introduced=True)], "--category", category, pull=pull)
    assert len(github.open_alerts()) == len(github.issues()) == len(remarks(github)) == 2


def test_one_comment_that_is_silent_at_first(fuzzmend, github):
    pull = github.add_pull(HEAD)
    old = finding("0d", status="known", introduced=False)
    publish(fuzzmend, github, [old], pull=pull)
    assert not github.comments

    new = finding(introduced=True, patch=patch())
    changes = {"unreached": [{"path": "src/parse.c", "lines": [40, 41]}]}
    for _ in range(2):
        result = publish(fuzzmend, github, [new, old], pull=pull, changes=changes)
    (text,) = remarks(github)
    order = [
        "parse_a1",
        "This change introduced it",
        "vulnerability",
        "copied without a bound",
        "Stack",
        "reproduce --bundle",
        "review required",
        f"```diff\n{DIFF}```",
        "lines 40–41",
    ]
    assert sorted(order, key=text.index) == order and "parse_0d" not in text
    assert f"{SERVER}/acme/widget/blob/{COMMIT}/src/parse.c#L11" in text
    assert "issues/update-comment" not in github.writes()
    ((level, place, _),) = commands(result.log)
    assert level == "error" and place.startswith("file=src/parse.c,line=11,")
    assert (result.outputs["findings"], result.outputs["introduced-findings"]) == ("2", "1")

    publish(fuzzmend, github, [old], pull=pull, run={"incomplete": True})
    assert remarks(github) == [text], "a run that was cut short clears nothing"
    publish(fuzzmend, github, [old], pull=pull)
    (text,) = remarks(github)
    assert "no longer finds" in text and "parse_a1" not in text


def test_a_suggestion_is_numbered_as_in_the_head_and_made_once(fuzzmend, github):
    pull = github.add_pull(HEAD, files=PULL_FILES)
    for _ in range(2):
        publish(fuzzmend, github, [finding(introduced=True, patch=patch())], pull=pull)
    (review,) = github.reviews
    (comment,) = review["comments"]
    assert comment["line"] == 22 and "Review required" in comment["body"]
    assert '```suggestion\n    snprintf(name, sizeof name, "%s", text);\n```' in comment["body"]


@pytest.mark.parametrize("line, reviews", [(11, 1), (30, 0)])
def test_a_suggestion_only_inside_the_diff(fuzzmend, github, line, reviews):
    files = [{"filename": "src/parse.c", "patch": f"@@ -{line - 1},0 +{line} @@\n+    strcpy(name, text);"}]
    publish(
        fuzzmend,
        github,
        [finding(introduced=True, patch=patch())],
        pull=github.add_pull(HEAD, files=files),
        run={"commit": HEAD},
        changes={"lines": [{"path": "src/parse.c", "lines": [line]}]},
    )
    assert len(github.reviews) == reviews and "```diff" in remarks(github)[0]
    assert github.uploads[0]["ref"] == "refs/pull/1/head"


def test_large_reports_stay_within_the_limits(fuzzmend, github):
    huge = {"analysis": {"root_cause": "é" * 70000}, "patch": patch(DIFF + "+x\n" * 30000)}
    place = {"function": "f" * 500, "path": "d/" * 300 + "x.c", "line": 1}
    findings = [finding(f"{number:x}", introduced=True, location=place, **huge) for number in range(3)]
    findings += [finding(f"1{number:x}0", introduced=True) for number in range(60)]
    result = publish(fuzzmend, github, findings, "--no-sarif", pull=github.add_pull(HEAD))
    assert "58 more" in remarks(github)[0] and remarks(github)[0].endswith("</sub>")
    assert len(commands(result.log)) == 10 and all(len(text) <= 4096 for *_, text in commands(result.log))
    assert len(result.summary.encode()) <= 1 << 20
    publish(fuzzmend, github, findings[:1])
    assert len(github.issues()) == 1


def test_text_of_a_target_stays_text(fuzzmend, github):
    text = "@everybody <img src=x> [a](https://x.invalid)\n::add-mask::x\r##[error]y ```\n# z 100%"
    entry = finding(introduced=True, analysis={"root_cause": text}, crash={"report": text})
    entry["location"] = {"function": text, "path": "a,b:c.c", "line": 1}
    result = publish(fuzzmend, github, [entry], pull=github.add_pull(HEAD), run={"warnings": [text]})
    ((level, place, message),) = commands(result.log)
    assert level == "error" and place.startswith("file=a%2Cb%3Ac.c,") and "100%25" in message
    for markdown in (remarks(github)[0], result.summary):
        page = subprocess.check_output(["cmark-gfm", "--unsafe", "-e", "table"], input=markdown, text=True)
        prose = re.sub(r"<code.*?</code>", "", page, flags=re.S)
        assert "everybody" in prose
        assert not re.search(r'@everybody|<img|href="https://x|<h1', prose)


def test_a_clean_run_closes_alerts(fuzzmend, github):
    publish(fuzzmend, github, [finding()])
    result = publish(fuzzmend, github, [finding(status="fixed")])
    assert not github.open_alerts() and "Passed" in result.summary


def test_a_run_that_was_cut_short_is_not_shown_as_passed(fuzzmend, github):
    assert "Passed" not in publish(fuzzmend, github, [], run={"incomplete": True}).summary


def test_each_channel_has_a_switch(fuzzmend, github):
    switches = [f"--no-{name}" for name in ("sarif", "comment", "issues", "annotations", "summary")]
    for pull in (None, github.add_pull(HEAD)):
        result = publish(fuzzmend, github, [finding(introduced=True)], *switches, pull=pull)
        assert not github.requests and not commands(result.log) and not result.summary


def test_a_shard_publishes_nothing(fuzzmend, github):
    publish(fuzzmend, github, [finding()], run={"shard": "1/4"})
    assert not github.requests


def test_bad_reports_and_settings_are_refused(fuzzmend, github):
    assert "fuzzmend run" in step(fuzzmend, github, "publish", status=2).stderr
    write_report(fuzzmend.out, [finding(id="../up")])
    step(fuzzmend, github, "publish", status=2)
    (fuzzmend.out / "report.json").write_text(json.dumps({"schema": 2, "findings": []}))
    assert "newer fuzzmend" in step(fuzzmend, github, "publish", status=2).stderr
    publish(fuzzmend, github, [], "--category", "a b", status=2)
    publish(fuzzmend, github, [], "--artifact", fuzzmend.out / "copy", status=2)
    publish(fuzzmend, github, [], env={"GITHUB_REPOSITORY": "a/b/../c"}, status=2)
    assert "GITHUB_REPOSITORY" in fuzzmend("publish", status=2).stderr
    assert not github.requests


def test_an_older_run_closes_no_newer_alert(fuzzmend, github):
    github.history = [COMMIT, HEAD]
    publish(fuzzmend, github, [finding(), finding("b2")], env={"GITHUB_SHA": HEAD})
    before = github.open_alerts()
    publish(fuzzmend, github, [finding(status="fixed")])
    assert github.open_alerts() == before and [issue["state"] for issue in github.issues()] == ["open"] * 2
