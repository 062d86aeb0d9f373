"""The life of a repository that uses the workflow of `fuzzmend init`, under act."""

import pytest
import widget
from action_runner import ACT, Repository

pytestmark = pytest.mark.skipif(not ACT, reason="the action's story needs act: run .ci/install-tools")
INPUTS = {"time": "15", "jobs": "1", "generate": "never", "no-patch": "true", "stop-on-plateau": "true"}


def test_story(fuzzmend):
    repository = Repository(fuzzmend.folder, widget.files(bugs=["name"]), INPUTS)
    repository.secrets["FUZZMEND_STATE_KEY"] = "correct horse battery"
    repository.cache_program()
    github = repository.github
    fuzzmend("init", status=0)
    workflow = fuzzmend.folder / ".github" / "workflows" / "fuzzmend.yml"

    # A nightly run opens an issue, and fails only once it has saved and published.
    nightly = repository.run(workflow)
    (old,) = nightly.report()["findings"]
    (issue,) = github.issues()
    assert not nightly.passed and "read_name" in issue["title"] and list(github.open_alerts()) == [old["id"]]
    assert len(repository.cached_states()) == 1 and "Building fuzzmend" not in nightly.log

    # A harmless pull request passes despite that bug, with the nightly run's corpus.
    pull = repository.push_pull("harmless", {"src/widget.c": "/* Widgets. */\n" + widget.source(["name"])})
    run = repository.run(workflow, pull=pull)
    assert run.passed and widget.parts_of(run.report(), introduced=False) == ["name"], run.log
    assert run.report()["harnesses"][0]["corpus"]["restored"] > 0 and not github.comments

    # One that adds a bug fails for that bug alone, with one comment, and again when it is re-run.
    pull = repository.push_pull("careless", {"src/widget.c": widget.source(["name", "city"])})
    run = None
    for _ in range(2):
        run = repository.run(workflow, pull=pull, again=run)
        (new,) = [finding for finding in run.report()["findings"] if finding["introduced"]]
        assert not run.passed and run.report()["run"]["failing"] == [new["id"]]
        (comment,) = github.comments_on(pull["number"])
        assert "read_city" in comment["body"] and "read_name" not in comment["body"]

    # Its fix updates the comment.
    repository.push_pull("careless", {"src/widget.c": widget.source(["name"]) + "/* Bounded. */\n"})
    run = repository.run(workflow, pull=pull)
    assert run.passed, run.log
    assert github.comments_on(pull["number"]) == [comment] and "no longer finds" in comment["body"]

    # The cache is wiped, and nothing is duplicated.
    repository.wipe_states()
    run = repository.run(workflow)
    assert run.passed and "No state was restored" in run.log, run.log
    assert github.issues() == [issue] and issue["state"] == "open" and len(github.comments) == 1
    assert list(github.open_alerts()) == [old["id"]]

    # Fixing the old bug closes the issue.
    before = run.report()["run"]["commit"]
    repository.push("main", {"src/widget.c": widget.source()})
    run = repository.run(workflow, "push", event={"before": before, "ref": "refs/heads/main"})
    assert run.passed and run.report()["run"]["base"] == before, run.log
    assert (issue["state"], issue["state_reason"]) == ("closed", "completed") and not github.open_alerts()
