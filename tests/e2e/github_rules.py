"""What GitHub refuses: the published schemas where they are at hand, and the rules beyond them."""

import base64
import gzip
import json
import re
from functools import cache
from pathlib import PurePosixPath

import jsonschema
from driver import SARIF_SCHEMA, SCHEMAS

HAS_SCHEMAS = (SCHEMAS / "github-rest-subset.json").exists()
BODY_LIMIT = 65536
TITLE_LIMIT = 256


class Refusal(Exception):
    """An error reply. `fault` says that the client, not the repository's setup, is to blame."""

    def __init__(self, status, message, fault=True):
        super().__init__(message)
        self.status, self.fault = status, fault


def require(condition, status, message):
    if not condition:
        raise Refusal(status, message)


def _plain(schema, partial):
    """OpenAPI's dialect as JSON Schema. A partial one asks for no member, but knows no others."""
    if isinstance(schema, list):
        return [_plain(item, partial) for item in schema]
    if "allOf" in schema:
        members = {name: item for part in schema["allOf"] for name, item in part["properties"].items()}
        schema = {"properties": members, "nullable": schema.get("nullable")}
    plain = dict(schema)
    for key in {"items", "oneOf", "anyOf"} & set(schema):
        plain[key] = _plain(schema[key], partial)
    if "properties" in schema:
        plain["properties"] = {name: _plain(item, partial) for name, item in schema["properties"].items()}
        plain["additionalProperties"] = False
    if partial:
        plain.pop("required", None)
    return {"anyOf": [{"type": "null"}, plain]} if schema.get("nullable") else plain


@cache
def _operations():
    paths = json.loads((SCHEMAS / "github-rest-subset.json").read_text())["paths"] if HAS_SCHEMAS else {}
    return {entry["operationId"]: entry for methods in paths.values() for entry in methods.values()}


@cache
def _validator(operation, status):
    """For the request of an operation, or with a status for its reply. None if there is no schema."""
    entry = _operations().get(operation, {})
    part = entry.get("responses", {}).get(str(status)) if status else entry.get("requestBody")
    return part and jsonschema.Draft4Validator(
        _plain(part["content"]["application/json"]["schema"], partial=bool(status))
    )


@cache
def _sarif_validator():
    return jsonschema.Draft7Validator(json.loads(SARIF_SCHEMA.read_bytes()))


def _validate(validator, document, status):
    error = next(validator.iter_errors(document), None) if validator else None
    require(not error, status, error and f"{list(error.path)}: {error.message[:300]}")


def check_request(operation, query, body):
    _validate(_validator(operation, None), body, 422)
    if operation in _operations():
        known = {entry["name"]: entry["schema"] for entry in _operations()[operation]["parameters"]}
        for name, value in query.items():
            require(name in known and value in known[name].get("enum", [value]), 422, f"bad {name}")
    for item in [body, *body.get("comments", [])] if body else []:
        require(len(item.get("body", "")) <= BODY_LIMIT, 422, "body is too long")
        require(len(item.get("title", "")) <= TITLE_LIMIT, 422, "title is too long")


def check_reply(operation, status, body):
    """Keeps the mock from inventing a member that GitHub does not send."""
    _validate(_validator(operation, status), body, 500)


def check_review(review, pull):
    """Every commented line must lie in one hunk of the pull request's diff."""
    require(review.get("event") == "COMMENT", 422, "the review would stay pending")
    require(review["commit_id"] == pull["head"]["sha"], 422, "commit_id is not the pull request's head")
    for comment in review["comments"]:
        diff = "".join(file["patch"] for file in pull["files"] if file["filename"] == comment["path"])
        hunks = re.findall(r"^@@ -\S+ \+(\d+)(?:,(\d+))? @@", diff, re.M)
        first, last = comment.get("start_line", comment["line"]), comment["line"]
        require("start_line" not in comment or first < last, 422, "start_line must precede line")
        inside = any(int(start) <= first and last < int(start) + int(size or 1) for start, size in hunks)
        require(inside, 422, "Line could not be resolved")


def _check_rule(rule):
    for name in ("shortDescription", "fullDescription"):
        require(0 < len(rule[name]["text"]) <= 1024, 400, f"bad {name}")
    require(rule["id"] and rule["help"]["text"], 400, "a rule lacks its id or help")
    properties = rule.get("properties", {})
    require(len(properties.get("tags", [])) <= 20, 400, "too many tags")
    require(isinstance(properties.get("security-severity", ""), str), 400, "bad security-severity")


def _check_result(result, rules):
    require(result["ruleId"] in rules and result["message"]["text"], 400, "a result lacks rule or text")
    require(result["partialFingerprints"]["primaryLocationLineHash"], 400, "no fingerprint")
    place = result["locations"][0]["physicalLocation"]
    uri = place["artifactLocation"]["uri"]
    path = PurePosixPath(uri)
    require(uri and ":" not in uri and not path.is_absolute() and ".." not in path.parts, 400, "bad uri")
    corners = ("startLine", "startColumn", "endLine", "endColumn")
    require(all(place["region"][corner] >= 1 for corner in corners), 400, "bad region")


def check_sarif(sarif):
    _validate(SARIF_SCHEMA.exists() and _sarif_validator(), sarif, 400)
    require(sarif["$schema"] and sarif["version"] == "2.1.0" and len(sarif["runs"]) <= 20, 400, "bad log")
    categories = [category_of(run) for run in sarif["runs"]]
    require(len(set(categories)) == len(categories), 400, "two runs share a category")
    for run in sarif["runs"]:
        driver = run["tool"]["driver"]
        require(driver["name"] and len(run["results"]) <= 25000, 400, "bad run")
        for rule in driver["rules"]:
            _check_rule(rule)
        for result in run["results"]:
            _check_result(result, {rule["id"] for rule in driver["rules"]})


def rewrite_alert(text):
    """An alert's text does not come back as it was sent."""
    return re.sub(r"\s+", " ", re.sub(r"[`_\\]", "", text))


def category_of(run):
    return run.get("automationDetails", {}).get("id", "").rpartition("/")[0]


def read_upload(upload):
    """The SARIF of an upload."""
    allowed = {"commit_sha", "ref", "sarif", "checkout_uri", "started_at", "tool_name", "validate"}
    require(set(upload) <= allowed, 400, "unknown member")
    require(re.fullmatch("[0-9a-f]{40}", upload["commit_sha"]), 400, "bad commit_sha")
    require(re.fullmatch(r"refs/((heads|tags)/.+|pull/\d+/(merge|head))", upload["ref"]), 400, "bad ref")
    gzipped = base64.b64decode(upload["sarif"], validate=True)
    require(len(gzipped) <= 10_000_000, 413, "too large")
    sarif = json.loads(gzip.decompress(gzipped))
    check_sarif(sarif)
    return sarif
