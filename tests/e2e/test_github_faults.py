"""fuzzmend publish when GitHub refuses, limits, pages or loses a request."""

import time

import pytest
from github_job import HEAD, commands, finding, publish
from mock_github import BOT, REPO, Fault, GitHub, serve

LIST, CREATE = "issues/list-for-repo", "issues/create"
UPLOAD, POLL = "code-scanning/upload-sarif", "code-scanning/get-sarif"


def count(github, operation):
    return sum(name == operation for _, name in github.requests)


@pytest.mark.parametrize("permission", ["issues", "security-events", "pull-requests"])
def test_a_missing_permission_is_named_and_the_rest_goes_on(fuzzmend, github, permission):
    del github.permissions[permission]
    nightly = publish(fuzzmend, github, [finding()])
    change = publish(fuzzmend, github, [finding(introduced=True)], pull=github.add_pull(HEAD))
    line = f"{permission}: write"
    assert any(level == "warning" and line in text for level, _, text in commands(nightly.log + change.log))
    assert line in (nightly.summary + change.summary).replace("\\", "")
    done = {"issues": github.issues(), "security-events": github.alerts, "pull-requests": github.comments}
    assert [name for name, result in done.items() if not result] == [permission]


def test_issues_that_are_off_are_a_warning(fuzzmend, github):
    github.has_issues = False
    assert "issues: false" in publish(fuzzmend, github, [finding()]).log and github.alerts


def test_a_private_repository_without_code_security_gets_no_warning(fuzzmend, github):
    github.has_scanning = False
    assert "warning" not in publish(fuzzmend, github, [finding()]).log and github.issues()


def test_a_merge_queue_uploads_nothing(fuzzmend, github):
    env = {"GITHUB_EVENT_NAME": "merge_group", "GITHUB_REF": "refs/heads/gh-readonly-queue/main/pr-1"}
    assert "warning" not in publish(fuzzmend, github, [finding()], env=env).log and not github.writes()


def test_ours_are_found_on_a_later_page(fuzzmend, github):
    publish(fuzzmend, github, [finding()])
    pull = github.add_pull(HEAD)
    for _ in range(110):
        github.add_issue("Other", "text", BOT, ["fuzzmend"])
        github.add_comment(2, "text")
    for _ in range(2):
        publish(fuzzmend, github, [finding()], "--no-sarif")
        publish(fuzzmend, github, [finding(introduced=True)], "--no-sarif", pull=pull)
    assert count(github, CREATE) == count(github, "issues/create-comment") == 1


def test_a_list_without_end_is_given_up(fuzzmend, github):
    github.faults = [Fault(LIST, 200, {"Link": f'<{github.url}{REPO}/issues>; rel="next"'}, [], times=1000)]
    assert "past 100 pages" in publish(fuzzmend, github, [finding()], status=3).log
    assert count(github, LIST) == 100 and not github.issues() and github.alerts


def test_the_token_follows_no_link_or_redirect_elsewhere(fuzzmend, github):
    with serve(GitHub()) as other:
        github.faults = [
            Fault(LIST, 200, {"Link": f'<{other.url}{REPO}/issues>; rel="next"'}, []),
            Fault(UPLOAD, 307, {"Location": other.url + REPO}),
        ]
        publish(fuzzmend, github, [finding()], status=3)
    assert not other.requests


def test_loopback_does_not_go_through_a_proxy(fuzzmend, github):
    with serve(GitHub()) as proxy:
        publish(fuzzmend, github, [finding()], env=dict.fromkeys(("http_proxy", "ALL_PROXY"), proxy.url))
    assert github.issues() and not proxy.requests


@pytest.mark.parametrize(
    "status, headers",
    [
        (403, {"Retry-After": "0"}),
        (429, {"Retry-After": "0"}),
        (403, {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "1"}),
        (502, {}),
        (None, {}),
    ],
)
def test_a_passing_fault_is_waited_out(fuzzmend, github, status, headers):
    github.faults = [Fault(name, status, headers) for name in (LIST, CREATE, UPLOAD)]
    assert "warning" not in publish(fuzzmend, github, [finding()]).log
    assert len(github.issues()) == len(github.alerts) == 1


def test_a_limit_that_outlasts_the_deadline_is_not_waited_for(fuzzmend, github):
    limit = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(int(time.time()) + 3000)}
    github.faults = [Fault(LIST, 403, limit, times=9)]
    result = publish(fuzzmend, github, [finding()], status=3)
    assert "rate limit" in result.log and "issues: write" not in result.log and count(github, LIST) == 1


@pytest.mark.parametrize("status", [502, None])
def test_a_lost_reply_creates_nothing_twice(fuzzmend, github, status):
    github.faults = [Fault(name, status, takes_effect=True) for name in (CREATE, "issues/create-comment")]
    publish(fuzzmend, github, [finding()], "--no-sarif")
    publish(fuzzmend, github, [finding(introduced=True)], "--no-sarif", pull=github.add_pull(HEAD))
    assert len(github.issues()) == len(github.comments) == 1


def test_sarif_is_polled_until_processed(fuzzmend, github):
    github.faults = [Fault(POLL, 404)]
    publish(fuzzmend, github, [finding()])
    assert count(github, POLL) == 3 and github.alerts
    github.processing = ["failed"]
    assert "could not process the SARIF file (bad thing)" in publish(fuzzmend, github, []).log


def test_a_github_out_of_reach_fails_after_the_summary(fuzzmend, github):
    github.faults = [Fault(UPLOAD, 503, times=99)]
    result = publish(fuzzmend, github, [finding()], status=3)
    assert "parse_a1" in result.summary and github.issues() and count(github, UPLOAD) == 4
    assert "401" in publish(fuzzmend, github, [], env={"GITHUB_TOKEN": "ghs_wrong0123"}, status=3).stderr
