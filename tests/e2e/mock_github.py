"""One repository of GitHub's REST API, on loopback. It notes each request that breaks a rule."""

import base64
import io
import itertools
import json
import re
import threading
import time
import zipfile
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

import github_rules as rules
from github_rules import Refusal, require
from nacl.public import PrivateKey, SealedBox

REPOSITORY = "acme/widget"
TOKEN = "ghs_0123456789abcdefTESTTOKEN"
BOT = "github-actions[bot]"
EVERYTHING = {"security-events": "write", "issues": "write", "pull-requests": "write", "actions": "read"}
REPO = f"/repos/{REPOSITORY}"

# Each operation is answered by the method of its name.
ROUTES = [
    ("GET", "/user", "users/get-authenticated"),
    ("POST", "/graphql", "graphql/query"),
    ("GET", REPO, "repos/get"),
    ("GET", REPO + "/issues", "issues/list-for-repo"),
    ("POST", REPO + "/issues", "issues/create"),
    ("PATCH", REPO + r"/issues/(\d+)", "issues/update"),
    ("GET", REPO + r"/issues/(\d+)/comments", "issues/list-comments"),
    ("POST", REPO + r"/issues/(\d+)/comments", "issues/create-comment"),
    ("PATCH", REPO + r"/issues/comments/(\d+)", "issues/update-comment"),
    ("GET", REPO + "/pulls", "pulls/list"),
    ("GET", REPO + r"/pulls/(\d+)/files", "pulls/list-files"),
    ("GET", REPO + r"/pulls/(\d+)/comments", "pulls/list-review-comments"),
    ("GET", REPO + r"/pulls/(\d+)/reviews", "pulls/list-reviews"),
    ("POST", REPO + r"/pulls/(\d+)/reviews", "pulls/create-review"),
    ("POST", REPO + "/code-scanning/sarifs", "code-scanning/upload-sarif"),
    ("GET", REPO + r"/code-scanning/sarifs/(\d+)", "code-scanning/get-sarif"),
    ("GET", REPO + "/code-scanning/alerts", "code-scanning/list-alerts"),
    ("GET", REPO + r"/compare/(\w+)\.\.\.(\w+)", "repos/compare-commits"),
    ("GET", REPO + "/collaborators/([^/]+)/permission", "repos/get-permission"),
    ("GET", "/users/([^/]+)/keys", "users/list-keys"),
    ("GET", REPO + "/actions/artifacts", "actions/list-artifacts"),
    ("GET", REPO + r"/actions/artifacts/(\d+)/zip", "actions/download-artifact"),
    ("GET", REPO + "/actions/secrets/public-key", "actions/get-public-key"),
    ("GET", REPO + r"/actions/secrets/(\w+)", "actions/get-secret"),
    ("PUT", REPO + r"/actions/secrets/(\w+)", "actions/set-secret"),
]


def now():
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


@dataclass
class Fault:
    """Answers an operation `times` times in place of the mock. With no status, it hangs up."""

    operation: str
    status: int = None
    headers: dict = field(default_factory=dict)
    body: object = field(default_factory=lambda: {"message": "staged fault"})
    times: int = 1
    takes_effect: bool = False


@dataclass
class Request:
    query: dict
    body: dict


class GitHub:
    def __init__(self):
        self.private = True
        self.has_issues = self.has_scanning = self.keeps_labels = True
        self.token, self.login, self.permissions = TOKEN, BOT, dict(EVERYTHING)
        self.items, self.pulls, self.comments, self.reviews = {}, {}, [], []
        self.uploads, self.alerts = [], {}
        self.owner = {"login": "acme", "type": "Organization"}
        self.roles, self.ssh_keys, self.history = {"maintainer": "write"}, {}, []
        self.artifacts, self.secrets, self.secrets_key = [], {}, PrivateKey.generate()
        self.processing = ["pending", "complete"]
        self.faults, self.requests, self.violations = [], [], []
        self.ids = itertools.count(2**33)
        self.lock = threading.Lock()
        self.url = None

    # What people do, and what a test looks at.

    def add_issue(self, title, body, login="somebody", labels=()):
        number = len(self.items) + 1
        self.items[number] = {
            "id": next(self.ids),
            "number": number,
            "title": title,
            "body": body,
            "user": {"login": login},
            "labels": [{"name": name} for name in labels],
        }
        self.set_state(number, "open", None)
        return self.items[number]

    def set_state(self, number, state, reason, when=None, by="maintainer"):
        closed = when or now()
        self.items[number] |= {"state": state, "state_reason": reason}
        self.items[number]["closed_at"] = closed if state == "closed" else None
        self.items[number]["closed_by"] = {"login": by} if state == "closed" else None

    def add_pull(self, head, branch="topic", origin=REPOSITORY, files=()):
        item = self.add_issue("A change", None)
        item["pull_request"] = {"url": None}
        tip = {"sha": head, "ref": branch, "repo": {"full_name": origin}}
        self.pulls[item["number"]] = {"number": item["number"], "head": tip, "files": list(files)}
        return self.pulls[item["number"]]

    def add_comment(self, number, body, login="somebody"):
        comment = {"id": next(self.ids), "body": body, "user": {"login": login}}
        self.comments.append((number, comment))
        return comment

    def issues(self):
        return [item for number, item in self.items.items() if number not in self.pulls]

    def comments_on(self, number):
        return [comment for place, comment in self.comments if place == number]

    def open_alerts(self, ref="refs/heads/main"):
        """{fingerprint: text}"""
        return {
            key[-1]: alert["most_recent_instance"]["message"]["text"]
            for key, alert in self.alerts.items()
            if key[0] == ref and alert["state"] == "open"
        }

    def dismiss_alert(self, fingerprint, by="maintainer"):
        (alert,) = [alert for key, alert in self.alerts.items() if key[-1] == fingerprint]
        alert |= {"state": "dismissed", "dismissed_by": {"login": by}, "dismissed_reason": "won't fix"}

    def add_artifact(self, folder, run, branch="main", origin=REPOSITORY):
        """Keeps the files of a folder, as upload-artifact does."""
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
            for file in folder.rglob("*"):
                archive.write(file, file.relative_to(folder))
        source = {"id": run, "head_branch": branch, "repository_id": 1}
        source["head_repository_id"] = 1 if origin == REPOSITORY else 2
        facts = {"id": len(self.artifacts) + 1, "name": folder.name, "expired": False, "workflow_run": source}
        self.artifacts.append((facts | {"created_at": now()}, content.getvalue()))

    def writes(self):
        return [name for method, name in self.requests if method != "GET" and name != "graphql/query"]

    def public_text(self):
        """All that a reader without write access sees."""
        return json.dumps([self.items, self.comments, self.reviews])

    # The operations.

    def need(self, permission, level="write"):
        granted = self.permissions.get(permission)
        open_to_all = (
            level == "read" and not self.private and permission not in ("security-events", "secrets")
        )
        if granted not in ("write", level) and not open_to_all:
            raise Refusal(403, "Resource not accessible by integration", fault=False)

    def need_for_item(self, number, level="write"):
        require(number in self.items, 404, "Not Found")
        self.need("pull-requests" if number in self.pulls else "issues", level)

    def need_scanning(self, level):
        self.need("security-events", level)
        if not self.has_scanning:
            raise Refusal(403, "Code Security must be enabled for this repository", fault=False)

    def users_get_authenticated(self, request):
        require(not self.login.endswith("[bot]"), 403, "Resource not accessible by integration")
        return 200, {"login": self.login}

    def graphql_query(self, request):
        require("viewer" in request.body["query"], 400, "unknown query")
        return 200, {"data": {"viewer": {"login": self.login}}}

    def repos_get(self, request):
        return 200, {"full_name": REPOSITORY, "private": self.private, "default_branch": "main"}

    def issues_list_for_repo(self, request):
        self.need("issues", "read")
        query = request.query
        return 200, [
            item
            for item in reversed(self.items.values())
            if query.get("state", "open") in ("all", item["state"])
            and query.get("creator") in (None, item["user"]["login"])
            and query.get("labels") in (None, *(label["name"] for label in item["labels"]))
        ]

    def issues_create(self, request):
        self.need("issues")
        if not self.has_issues:
            raise Refusal(410, "Issues are disabled for this repo", fault=False)
        labels = request.body.get("labels", []) if self.keeps_labels else []
        return 201, self.add_issue(request.body["title"], request.body["body"], self.login, labels)

    def issues_update(self, request, number):
        self.need_for_item(number)
        self.items[number] |= {key: request.body[key] for key in ("title", "body") if key in request.body}
        if "state" in request.body:
            self.set_state(number, request.body["state"], request.body.get("state_reason"), by=self.login)
        return 200, self.items[number]

    def issues_list_comments(self, request, number):
        self.need_for_item(number, "read")
        return 200, self.comments_on(number)

    def issues_create_comment(self, request, number):
        self.need_for_item(number)
        return 201, self.add_comment(number, request.body["body"], self.login)

    def issues_update_comment(self, request, wanted):
        for number, comment in self.comments:
            if comment["id"] == wanted:
                self.need_for_item(number)
                require(comment["user"]["login"] in (BOT, self.login), 403, "somebody else's comment")
                comment["body"] = request.body["body"]
                return 200, comment
        raise Refusal(404, "Not Found")

    def pulls_list(self, request):
        self.need("pull-requests", "read")
        return 200, [
            {"number": number, "head": pull["head"]}
            for number, pull in self.pulls.items()
            if self.items[number]["state"] == request.query.get("state", "open")
            and request.query["head"]
            == pull["head"]["repo"]["full_name"].partition("/")[0] + ":" + pull["head"]["ref"]
        ]

    def pulls_list_files(self, request, number):
        self.need_for_item(number, "read")
        return 200, self.pulls[number]["files"]

    def pulls_list_reviews(self, request, number):
        self.need_for_item(number, "read")
        return 200, [review for review in self.reviews if review["pull"] == number]

    def pulls_list_review_comments(self, request, number):
        _, reviews = self.pulls_list_reviews(request, number)
        return 200, [line | {"user": review["user"]} for review in reviews for line in review["comments"]]

    def pulls_create_review(self, request, number):
        self.need_for_item(number)
        rules.check_review(request.body, self.pulls[number])
        self.reviews.append(request.body | {"pull": number, "user": {"login": self.login}})
        return 200, {"id": next(self.ids), "state": "COMMENTED"}

    def code_scanning_upload_sarif(self, request):
        self.need_scanning("write")
        sarif = rules.read_upload(request.body)
        if request.body["ref"].startswith("refs/heads/gh-readonly-queue/"):
            raise Refusal(404, "ref not found", fault=False)
        if match := re.fullmatch(r"refs/pull/(\d+)/(.*)", request.body["ref"]):
            is_head = request.body["commit_sha"] == self.pulls[int(match[1])]["head"]["sha"]
            require(is_head == (match[2] == "head"), 400, "commit_sha does not belong to ref")
        self.uploads.append(request.body | {"sarif": sarif, "polls": list(self.processing)})
        return 202, {"id": str(len(self.uploads) - 1)}

    def code_scanning_get_sarif(self, request, index):
        self.need_scanning("read")
        upload = self.uploads[index]
        status = upload["polls"].pop(0) if len(upload["polls"]) > 1 else upload["polls"][0]
        for run in upload["sarif"]["runs"] if status == "complete" else []:
            self.analyse((upload["ref"], rules.category_of(run)), upload["commit_sha"], run["results"])
        return 200, {"processing_status": status, "errors": ["bad thing"] if status == "failed" else None}

    def analyse(self, scope, commit, results):
        """An alert closes when the next analysis of its ref and category omits it."""
        for key, alert in self.alerts.items():
            if key[:2] == scope:
                alert["state"] = alert["most_recent_instance"]["state"] = "fixed"
        for result in results:
            place = result["locations"][0]["physicalLocation"]
            path = place["artifactLocation"]["uri"]
            key = *scope, result["ruleId"], path, result["partialFingerprints"]["primaryLocationLineHash"]
            alert = self.alerts.setdefault(key, {"number": len(self.alerts) + 1})
            alert["state"] = "dismissed" if alert.get("dismissed_by") else "open"
            alert["rule"] = {"id": result["ruleId"], "severity": result["level"]}
            alert["most_recent_instance"] = {
                "category": scope[1],
                "commit_sha": commit,
                "state": alert["state"],
                "message": {"text": rules.rewrite_alert(result["message"]["text"])},
                "location": {"path": unquote(path), "start_line": place["region"]["startLine"]},
            }

    def code_scanning_list_alerts(self, request):
        self.need_scanning("read")
        if not self.uploads:
            raise Refusal(404, "no analysis found", fault=False)
        return 200, [
            alert
            for key, alert in reversed(self.alerts.items())
            if key[0] == "refs/heads/main" and request.query.get("state") in (None, alert["state"])
        ]

    def repos_compare_commits(self, request, base, head):
        if not {base, head} <= set(self.history):
            raise Refusal(404, "Not Found", fault=False)
        return 200, {"status": "ahead" if self.history.index(head) > self.history.index(base) else "behind"}

    def repos_get_permission(self, request, login):
        return 200, {"permission": self.roles.get(login, "read")}

    def users_list_keys(self, request, login):
        return 200, [{"id": 1, "key": key} for key in self.ssh_keys.get(login, [])]

    def actions_list_artifacts(self, request):
        self.need("actions", "read")
        found = [facts for facts, _ in reversed(self.artifacts) if facts["name"] == request.query["name"]]
        return 200, {"total_count": len(found), "artifacts": found}

    def actions_download_artifact(self, request, number):
        self.need("actions", "read")
        return 302, f"{self.url}/blobs/{number}"

    def actions_get_public_key(self, request):
        self.need("secrets", "read")
        return 200, {"key_id": "7", "key": base64.b64encode(bytes(self.secrets_key.public_key)).decode()}

    def actions_get_secret(self, request, name):
        if name not in self.secrets:
            raise Refusal(404, "Not Found", fault=False)
        return 200, {"name": name}

    def actions_set_secret(self, request, name):
        self.need("secrets")
        require(request.body["key_id"] == "7", 422, "unknown key")
        box = base64.b64decode(request.body["encrypted_value"])
        self.secrets[name] = SealedBox(self.secrets_key).decrypt(box).decode()
        return 201, {}

    # The protocol.

    def check_headers(self, headers):
        require(headers["User-Agent"], 403, "no User-Agent")
        require(headers["Accept"] == "application/vnd.github+json", 415, "wrong Accept")
        require(headers["X-GitHub-Api-Version"] == "2022-11-28", 400, "wrong API version")
        if headers["Authorization"] != f"Bearer {self.token}":
            raise Refusal(401, "Bad credentials", fault=False)

    def page_of(self, items, path, query):
        size, page = min(int(query.get("per_page", 30)), 100), int(query.get("page", 1))
        links = {"prev": page - 1} if page > 1 else {}
        links |= {"next": page + 1} if page * size < len(items) else {}
        link = ", ".join(
            f'<{self.url}{path}?{urlencode(query | {"page": to})}>; rel="{name}"'
            for name, to in links.items()
        )
        return items[(page - 1) * size : page * size], {"Link": link} if link else {}

    def route(self, method, target, headers, content):
        url = urlsplit(target)
        if url.path.startswith("/blobs/"):
            require(not headers["Authorization"], 400, "the token went to the file server")
            return 200, self.artifacts[int(url.path.removeprefix("/blobs/")) - 1][1], {}
        routes = [(re.fullmatch(path, url.path), name) for verb, path, name in ROUTES if verb == method]
        match, operation = next((route for route in routes if route[0]), (None, target))
        self.requests.append((method, operation))
        require(match, 404, "Not Found")
        self.check_headers(headers)
        request = Request(dict(parse_qsl(url.query)), json.loads(content.decode()) if content else None)
        rules.check_request(operation, request.query, request.body)

        fault = next((fault for fault in self.faults if fault.operation == operation and fault.times), None)
        if not fault or fault.takes_effect:
            parts = [int(part) if re.fullmatch(r"\d{1,20}", part) else part for part in match.groups()]
            status, body = getattr(self, re.sub("[/-]", "_", operation))(request, *parts)
        if fault:
            fault.times -= 1
            return fault.status, fault.body, fault.headers
        if status == 302:
            return status, b"", {"Location": body}
        body, links = self.page_of(body, url.path, request.query) if isinstance(body, list) else (body, {})
        rules.check_reply(operation, status, body)
        return status, body, links

    def answer(self, method, target, headers, content):
        with self.lock:
            try:
                status, body, more = self.route(method, target, headers, content)
            except (Refusal, LookupError, TypeError, ValueError, OSError) as error:
                if getattr(error, "fault", True):
                    self.violations.append(f"{method} {target}: {error!r}")
                status, body, more = getattr(error, "status", 400), {"message": str(error)}, {}
            return status, body if isinstance(body, bytes) else json.dumps(body).encode(), more


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def chunks(self):
        while size := int(self.rfile.readline(), 16):
            yield self.rfile.read(size + 2)[:-2]
        self.rfile.readline()

    def respond(self):
        if self.headers["Transfer-Encoding"] == "chunked":
            content = b"".join(self.chunks())
        else:
            content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, body, headers = self.server.site.answer(self.command, self.path, self.headers, content)
        self.close_connection = not status
        if status:
            self.send_response(status)
            for name, value in ({"Content-Length": len(body)} | headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    do_GET = do_POST = do_PATCH = do_PUT = do_CONNECT = respond

    def log_message(self, *words):
        pass


@contextmanager
def serve(site, listener=None):
    """Serves anything with an `answer` method, on a free port or a given socket, and sets its `url`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler, bind_and_activate=not listener) as server:
        if listener:
            server.socket.close()
            server.socket = listener
        server.site = site
        site.url = f"http://127.0.0.1:{server.socket.getsockname()[1]}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield site
        finally:
            server.shutdown()
