"""A repository's week under act: a night, a fork's pull request, an eviction, a fix and a night."""

import base64
import json
import subprocess

import pytest
import widget
from action_runner import ACT, Repository
from driver import snapshot
from mock_github import REPOSITORY, serve

pytestmark = pytest.mark.skipif(not ACT, reason="the week needs act: run .ci/install-tools")
INPUTS = {"time": "12", "jobs": "1", "generate": "never", "sanitizers": "address", "engines": "libfuzzer"}
INPUTS |= {"stop-on-plateau": "true", "plateau": "100"}
KEY = {"FUZZMEND_STATE_KEY": "correct horse battery"}
BUGS = ["name", "city"]


class Week:
    def __init__(self, fuzzmend, private, secrets):
        self.fuzzmend = fuzzmend
        self.repository = Repository(fuzzmend.folder, widget.files(BUGS, seeds=[]), INPUTS)
        self.repository.secrets = secrets
        self.repository.cache_program()
        self.github = self.repository.github
        self.github.private, self.github.owner["type"] = private, "User"
        self.seen = b""
        fuzzmend("init", status=0)

    def run(self, crash=None, **event):
        """A crash stands for what fuzzing finds, so it lies outside the repository and its path is plain."""
        folder = self.fuzzmend.folder / "found"
        folder.mkdir(exist_ok=True)
        (folder / "input").write_bytes(widget.crash(crash) if crash else b"")
        workflow = self.fuzzmend.folder / ".github" / "workflows" / "fuzzmend.yml"
        inputs = {"crashes": str(folder)} if crash else {"no-patch": "true", "time": "4"}
        run = self.repository.run(workflow, inputs=inputs, **event)
        self.seen += run.log.encode() + self.github.public_text().encode()
        self.seen += b"".join(snapshot(run.artifacts).values())
        for archive in self.repository.cached_states():
            self.seen += subprocess.check_output(["zstd", "-dc", archive])
        return run

    def fetch(self, *words, env=None):
        """The folders of the bundles that the maintainer gets."""
        out = self.fuzzmend.folder / f"fetched-{len(self.seen)}-{len(words)}"
        with serve(self.github):
            env = {"GITHUB_API_URL": self.github.url, "GH_TOKEN": self.github.token} | (env or {})
            self.fuzzmend("fetch", *words, "--repository", REPOSITORY, "--out", out, env=env, status=0)
        return sorted(out.glob("findings/*"))

    def states(self):
        return [issue["state"] for issue in self.github.issues()]


def give_ssh_key(week):
    key = week.fuzzmend.home / ".ssh" / "id_ed25519"
    key.parent.mkdir()
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    week.github.ssh_keys["acme"] = ["sk-ssh-ed25519@openssh.com AAAA", key.with_suffix(".pub").read_text()]


def clues_in(seen, folder):
    """Of a fetched finding, what the public has seen."""
    data, report = (folder / "input").read_bytes(), (folder / "report.md").read_text()
    manifest = subprocess.check_output(["tar", "-xOf", folder / "bundle.tar.gz", "--wildcards", "*.json"])
    facts = json.loads(manifest)
    place = facts["location"]
    clues = [facts["id"], f"widget.c:{place['line']}", facts["crash"]["type"]]
    assert place["function"] in report and all(clue in report for clue in clues[1:])
    forms = [data, data.hex().encode(), base64.b64encode(data), *(clue.encode() for clue in clues)]
    # A list of all functions tells nothing.
    singled_out = seen.count(place["function"].encode()) > seen.count(b"read_note")
    return [form for form in forms if form in seen] + [place["function"]] * singled_out


@pytest.mark.parametrize("setting", ["no secret", "state-key", "private"])
def test_week(fuzzmend, setting):
    week = Week(fuzzmend, setting == "private", KEY if setting == "state-key" else {})
    github, repository = week.github, week.repository
    env = KEY if setting == "state-key" else {}
    if setting == "no secret":
        give_ssh_key(week)

    night = week.run("name")
    assert not night.passed and week.states() == ["open"] and len(github.open_alerts()) == 1, night.log
    assert ("```diff" in github.issues()[0]["body"]) == (setting == "private")

    # A fork's harmless change meets the second bug, and passes.
    source = "/* Widgets. */\n" + widget.source(BUGS)
    pull = repository.push_pull("harmless", {"src/widget.c": source}, origin="visitor/widget")
    fork = week.run("city", pull=pull)
    assert fork.passed, fork.log
    (second,) = week.fetch(fork.number, env=env)

    # The cache is evicted. The first bug stays known, and the second reaches the maintainers.
    repository.wipe_states()
    night = week.run()
    assert week.states() == ["open", "open"] and night.passed == (setting == "no secret"), night.log
    assert (f"fuzzmend fetch {fork.number}" in github.issues()[1]["body"]) == (setting == "no secret")
    (first,) = [found for found in week.fetch(env=env) if b"[name]" in (found / "input").read_bytes()]
    assert (first / "fix.patch").exists() or setting != "no secret"
    fuzzmend("reproduce", "--bundle", first / "bundle.tar.gz", "--source", repository.clone, status=1)

    repository.push("main", {"src/widget.c": widget.source()})
    night = week.run()
    assert night.passed and not github.open_alerts(), night.log
    assert week.states() == ["closed", "open" if setting == "no secret" else "closed"]
    assert bool(clues_in(week.seen, first) + clues_in(week.seen, second)) == (setting == "private"), clues_in(
        week.seen, first
    ) + clues_in(week.seen, second)
