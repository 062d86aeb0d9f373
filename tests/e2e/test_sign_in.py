"""Signing in to a model with the workflow's OIDC token, against a mock of both ends."""

import time
from urllib.parse import parse_qs, urlsplit

import pytest
from driver import snapshot
from ledger_answers import ANALYSIS, CRASH
from mock_model import MockModel, Raw
from test_agent import assert_finished_on_rules, buildable, flags, in_steps

JOB_TOKEN, IDENTITY = "job-secret-0123456789", "identity-secret-0123456789"
# The variables, the audience, the path of the exchange, and its member for the identity.
PROVIDERS = {
    "claude": (
        {"ANTHROPIC_FEDERATION_RULE_ID": "rule", "ANTHROPIC_ORGANIZATION_ID": "organization"},
        "https://api.anthropic.com",
        "/v1/oauth/token",
        "assertion",
    ),
    "openai": (
        {"OPENAI_IDENTITY_PROVIDER_ID": "provider", "OPENAI_SERVICE_ACCOUNT_ID": "account"},
        "https://api.openai.com/v1",
        "/oauth/token",
        "subject_token",
    ),
}


class Federated(MockModel):
    """Each token that it gives is good for a second, and ends the one before."""

    def __init__(self, provider):
        super().__init__(self.analyse)
        self.variables, self.audience, self.path, self.member = PROVIDERS[provider]
        self.tokens = []

    def analyse(self, turn):
        time.sleep(0.6)
        about = {"id": turn.finding}
        return in_steps([("read_finding", about), ("record_analysis", ANALYSIS | about)], turn)

    def answer(self, path, body, headers):
        address = urlsplit(path)
        if address.path == "/identity":
            assert headers["Authorization"] == f"Bearer {JOB_TOKEN}"
            assert parse_qs(address.query) == {"version": ["2"], "audience": [self.audience]}
            return Raw(200, {"value": f"{len(self.tokens)}-{IDENTITY}"})
        if path != self.path:
            return super().answer(path, body, headers)
        assert body[self.member] == f"{len(self.tokens)}-{IDENTITY}"
        assert set(self.variables.values()) <= set(body.values())
        self.key = f"access-secret-0123456789-{len(self.tokens)}"
        self.tokens.append(self.key)
        return Raw(200, {"access_token": self.key, "expires_in": 1})


def triage(fuzzmend, model, provider, env):
    words = ["--generate", "never", "--no-patch", *flags(model, provider)]
    return fuzzmend.triage(buildable(fuzzmend), [CRASH], *words, status=1, env=model.variables | env)


@pytest.mark.parametrize("provider", PROVIDERS)
def test_no_key_is_needed_and_none_is_kept(fuzzmend, provider):
    with Federated(provider) as model:
        job = {
            "ACTIONS_ID_TOKEN_REQUEST_URL": f"{model.url}/identity?version=2",
            "ACTIONS_ID_TOKEN_REQUEST_TOKEN": JOB_TOKEN,
        }
        report = triage(fuzzmend, model, provider, job)
    assert report["findings"][0]["analysis"]["author"] == "model"
    assert len(model.tokens) == len(model.turns) > 1
    assert not any(b"-secret-" in content for content in snapshot(fuzzmend.folder / ".fuzzmend").values())


def test_a_job_without_the_permission_is_told_of_it(fuzzmend):
    with Federated("claude") as model:
        assert_finished_on_rules(triage(fuzzmend, model, "claude", {}), "id-token: write")
