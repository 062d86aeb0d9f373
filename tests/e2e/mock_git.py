"""git's own HTTP backend behind a token, for mock_github.serve."""

import base64
import subprocess

TOKEN = "github_pat_STORAGE0123456789"


class GitServer:
    def __init__(self, root):
        self.root, self.public, self.before_push = root, False, None

    def answer(self, method, target, headers, content):
        expected = "Basic " + base64.b64encode(f"x-access-token:{TOKEN}".encode()).decode()
        if headers["Authorization"] != expected and ("receive-pack" in target or not self.public):
            return 401, b"", {"WWW-Authenticate": 'Basic realm="git"'}
        if self.before_push and method == "POST" and "receive-pack" in target:
            interruption, self.before_push = self.before_push, None
            interruption()
        path, _, query = target.partition("?")
        env = {
            "PATH": "/usr/bin:/bin",
            "GIT_PROJECT_ROOT": str(self.root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": "test",
            "REQUEST_METHOD": method,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": headers.get("Content-Type", ""),
        }
        reply = subprocess.run(["git", "http-backend"], input=content, env=env, capture_output=True).stdout
        head, _, body = reply.partition(b"\r\n\r\n")
        fields = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return int(fields.pop("Status", "200")[:3]), body, fields
