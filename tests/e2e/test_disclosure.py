"""What a public repository shows, and what a fork's pull request may make us do."""

import base64
import json

import pytest
import widget
from driver import snapshot
from github_job import HEAD, commands, event_of, finding, patch, publish, step, write_report
from mock_github import BOT

CLUES = [
    "parse_a1",
    "parse.c",
    "stack-buffer-overflow",
    "CWE-121",
    "without a bound",
    "snprintf",
    "secret in",
    "0000000000a1",
]
FORK = "visitor/widget"


@pytest.fixture
def public(github):
    github.private = False
    return github


def leaked(fuzzmend, github, result):
    files = b"".join(snapshot(fuzzmend.folder / "artifact").values()).decode(errors="replace")
    assert "ffffffffffa1" in files or "0000000000a1" in files
    return [clue for clue in CLUES if clue in result.log + result.summary + github.public_text() + files]


def test_of_an_old_memory_error_the_alert_has_kind_and_place_alone(fuzzmend, public):
    result = publish(fuzzmend, public, [finding(patch=patch())], "--artifact", "artifact")
    assert not leaked(fuzzmend, public, result) and "warning" not in result.log
    (issue,) = public.issues()
    assert "ffffffffffa1" in issue["title"] and "Code scanning" in issue["body"]
    sent = json.dumps(public.uploads[0]["sarif"])
    hidden = ["parse_a1", "snprintf", "without a bound", "echo ", base64.b64encode(b"secret input").decode()]
    assert "src/parse.c" in sent and [part for part in hidden if part in sent] == []


def test_with_nobody_to_encrypt_to_the_summary_says_what_to_do(fuzzmend, public):
    public.ssh_keys["visitor"] = ["ecdsa-sha2-nistp256 AAAAE2VjZHNh"]
    result = publish(fuzzmend, public, [finding()], "--bundles", "bundles", "--recipients", "@visitor")
    assert "visitor has no Ed25519" in result.summary and "in a checkout" in result.summary
    assert list(snapshot(fuzzmend.folder / "bundles").values()) == [b""]


def test_without_alerts_or_a_key_one_issue_stands_for_all(fuzzmend, public):
    for alias in ("a" * 12, "b" * 12):
        publish(fuzzmend, public, [finding(alias=alias)], "--no-sarif")
    assert len(public.issues()) == 1


def test_an_issue_that_went_by_the_id_takes_the_alias(fuzzmend, public):
    publish(fuzzmend, public, [finding(alias=None)])
    publish(fuzzmend, public, [finding(status="known")])
    (issue,) = public.issues()
    assert "ffffffffffa1" in issue["title"] and "0000000000a1" not in public.public_text()


def test_a_real_run_tells_nothing_in_its_log_or_artifact(fuzzmend, public):
    project = fuzzmend.project(widget.files(bugs=["name"], seeds=["name"]))
    words = ["--no-fuzz", "--crashes", project / "seeds", "--generate", "never", "--verbose"]
    run = step(fuzzmend, public, "run", project, *words, status=1)
    result = step(fuzzmend, public, "publish", "--artifact", "artifact", "--verbose")
    shown = (run.log + result.log + result.summary + public.public_text()).encode()
    shown += b"".join(snapshot(fuzzmend.folder / "artifact").values())
    (finding,) = fuzzmend.report()["findings"]
    clues = [
        "read_name",
        finding["type"],
        f"widget.c:{finding['location']['line']}",
        "XXXXXXXXX",
        finding["id"],
    ]
    assert [clue for clue in clues if clue.encode() in shown] == [] and finding["alias"].encode() in shown
    assert finding["alias"] in public.open_alerts()[finding["id"]]

    fuzzmend("reproduce", finding["alias"], "--source", project, status=1)
    step(fuzzmend, public, "run", project, *words, "--disclosed", finding["alias"].upper())
    step(fuzzmend, public, "publish")
    assert "read_name" in public.issues()[0]["title"] and len(public.issues()) == 1


@pytest.mark.parametrize("private, words", [(True, []), (False, ["--disclose"])])
def test_all_is_shown_when_private_or_asked_for(fuzzmend, github, private, words):
    github.private = private
    result = publish(fuzzmend, github, [finding(patch=patch())], "--artifact", "artifact", *words)
    assert leaked(fuzzmend, github, result) == CLUES


@pytest.mark.parametrize("private", [True, False])
def test_github_is_asked_where_the_event_does_not_tell(fuzzmend, github, private):
    github.private = private
    result = publish(fuzzmend, github, [finding()], "--artifact", "artifact", event={"schedule": "* * * * *"})
    assert bool(leaked(fuzzmend, github, result)) == private


def test_other_findings_are_shown_in_full(fuzzmend, public):
    publish(fuzzmend, public, [finding(verdict="assertion_failure")])
    assert "parse_a1" in public.issues()[0]["title"]


def test_a_failed_delivery_is_told(fuzzmend, public):
    del public.permissions["security-events"]
    result = publish(fuzzmend, public, [finding()], "--artifact", "artifact")
    assert "did not reach code scanning" in result.summary and "`security-events: write`" in result.log
    assert not leaked(fuzzmend, public, result)


@pytest.mark.parametrize("introduced", [False, None])
def test_a_pull_request_shows_its_own_bug_only(fuzzmend, public, introduced):
    own = finding(
        "b2", introduced=True, own_code=True, type="double-free", cwe="CWE-415", analysis={}, stack=[]
    )
    own |= {
        "location": {"function": "drop", "path": "src/new.c", "line": 3},
        "reproducer": None,
        "target": {},
    }
    result = publish(
        fuzzmend,
        public,
        [own, finding(introduced=introduced, patch=patch())],
        "--artifact",
        "artifact",
        pull=public.add_pull(HEAD),
    )
    assert "double-free" in public.public_text() and not leaked(fuzzmend, public, result)


@pytest.mark.parametrize("on_branch", [False, True])
def test_no_withheld_alert_from_another_branch(fuzzmend, public, on_branch):
    """Anybody who reads its pull request could see it."""
    where = {"env": {"GITHUB_REF": "refs/heads/topic"}} if on_branch else {"pull": public.add_pull(HEAD)}
    publish(fuzzmend, public, [finding(introduced=False)], **where)
    assert public.uploads and not public.alerts


def test_without_a_write_token_the_summary_tells(fuzzmend, public):
    public.permissions = {}
    findings = [finding("b2", introduced=True, own_code=True), finding(introduced=False)]
    result = publish(fuzzmend, public, findings, pull=public.add_pull(HEAD, origin=FORK))
    assert not public.requests and "parse_b2" in result.summary and "parse_a1" not in result.summary
    assert [level for level, _, _ in commands(result.log)] == ["error", "warning"]


def test_dependabot_writes_where_the_workflow_lets_it(fuzzmend, public):
    env = {"GITHUB_ACTOR": "dependabot[bot]"}
    publish(fuzzmend, public, [finding(introduced=True)], pull=public.add_pull(HEAD), env=env)
    assert public.comments


def relay(fuzzmend, github, **run):
    facts = {"id": 6, "event": "pull_request", "head_sha": HEAD, "head_branch": "topic", "pull_requests": []}
    event = event_of(github) | {"workflow_run": facts | {"head_repository": {"full_name": FORK}} | run}
    return step(fuzzmend, github, "publish", event=event, env={"GITHUB_EVENT_NAME": "workflow_run"})


def test_a_relay_posts_the_artifact_on_the_pull_request_of_its_run(fuzzmend, public):
    public.add_pull(HEAD, origin="other/widget")
    pull = public.add_pull(HEAD, origin=FORK)
    findings = [finding("b2", introduced=True, own_code=True), finding(introduced=False)]
    publish(fuzzmend, public, findings, "--artifact", "artifact", pull=pull)
    fuzzmend.out.rename(fuzzmend.folder / "unseen")
    (fuzzmend.folder / "artifact").rename(fuzzmend.out)
    for _ in range(2):
        relay(fuzzmend, public)
    ((number, comment),) = public.comments
    assert number == 2 and comment["user"]["login"] == BOT
    assert all(part in comment["body"] for part in ("parse_b2", "reproduce --bundle", "runs/6", "relayed"))
    assert list(public.open_alerts("refs/pull/2/head")) == ["0000000000b2"]


@pytest.mark.parametrize("run", [{"head_sha": "e" * 40}, {"event": "push"}, {"head_branch": "other"}])
def test_a_relay_needs_a_matching_pull_request(fuzzmend, public, run):
    public.add_pull(HEAD, origin=FORK)
    write_report(fuzzmend.out, [finding(introduced=True, own_code=True)], for_pull=True)
    assert "nothing is published" in relay(fuzzmend, public, **run).log and not public.writes()


def test_a_relayed_report_cannot_speak_for_the_default_branch(fuzzmend, public):
    publish(fuzzmend, public, [finding()])
    public.add_pull(HEAD, origin=FORK)
    write_report(fuzzmend.out, [finding(status="fixed"), finding("b2", verdict="assertion_failure")])
    relay(fuzzmend, public)
    assert [issue["state"] for issue in public.issues()] == ["open"]
    assert list(public.open_alerts()) == ["0000000000a1"]


@pytest.mark.parametrize("name", ["../../private", "link", "absolute"])
def test_a_relayed_report_reads_no_file_outside_itself(fuzzmend, public, name):
    private = fuzzmend.folder / "private"
    private.write_text("not for the public")
    public.add_pull(HEAD, origin=FORK)
    entry = finding(introduced=True, own_code=True, reproducer=str(private) if name == "absolute" else name)
    write_report(fuzzmend.out, [entry | {"regression_test": entry["reproducer"]}], for_pull=True)
    (fuzzmend.out / "link").symlink_to(private)
    relay(fuzzmend, public)
    sent = public.public_text() + json.dumps(public.uploads)
    assert "parse_a1" in sent and "not for the" not in sent and "base64" not in sent
