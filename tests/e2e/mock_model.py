"""A scripted model on loopback, which enforces each provider's rules as the provider does."""

import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "sk-test-0123456789abcdef"
GOALS = {
    "set_build_recipe": "repair",
    "record_analysis": "analyse",
    "propose_patch": "patch",
    "skip_gap": "improve",
}


@dataclass
class Raw:
    """A reply that is sent as it stands."""

    status: int
    body: object = None
    headers: dict = field(default_factory=dict)


@dataclass
class Turn:
    """What a script sees of a request."""

    stage: str
    task: str
    results: list

    @property
    def finding(self):
        return re.search(r'from="read_finding">\n(\w+):', self.task)[1]


def encoded(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


class Messages:
    key = True

    def read(self, body, headers):
        assert headers["anthropic-version"] and body["max_tokens"] <= 21000 and body["system"]
        assert not {"temperature", "top_p", "top_k", "thinking", "tool_choice"} & set(body)
        assert body["cache_control"] == {"type": "ephemeral"} and body["messages"][-1]["role"] == "user"
        assert all(tool["input_schema"]["type"] == "object" for tool in body["tools"])
        blocks = [block for message in body["messages"][1:] for block in message["content"]]
        results = [
            (block["tool_use_id"], block["content"]) for block in blocks if block["type"] == "tool_result"
        ]
        return body["messages"], [tool["name"] for tool in body["tools"]], results

    def write(self, calls, stop):
        content = [
            {"type": "thinking", "thinking": "", "signature": "c2lnbmVk"},
            {"type": "text", "text": "So."},
        ]
        content += [
            {"type": "tool_use", "id": key, "name": name, "input": given} for key, name, given in calls
        ]
        reason = {"refuse": "refusal", "cut": "max_tokens"}.get(stop, "tool_use" if calls else "end_turn")
        usage = {
            "input_tokens": 60,
            "cache_creation_input_tokens": 10,
            "cache_read_input_tokens": 30,
            "output_tokens": 10,
        }
        return {"content": content, "stop_reason": reason, "usage": usage}, [
            {"role": "assistant", "content": content}
        ]


class Chat:
    key = True

    def check(self, body):
        assert "temperature" not in body and not body["model"].startswith("gpt-6")
        limit = "max_completion_tokens" if body["model"].startswith("gpt") else "max_tokens"
        assert {"max_tokens", "max_completion_tokens"} & set(body) == {limit}

    def read(self, body, headers):
        self.check(body)
        assert body["messages"][0]["role"] == "system"
        assert all(tool["type"] == "function" and tool["function"]["parameters"] for tool in body["tools"])
        results = [
            (self.answered(message), message["content"])
            for message in body["messages"]
            if message["role"] == "tool"
        ]
        return body["messages"][1:], [tool["function"]["name"] for tool in body["tools"]], results

    def answered(self, message):
        return message["tool_call_id"]

    def write(self, calls, stop):
        message = {
            "role": "assistant",
            "content": None if calls else "So.",
            "refusal": "No." if stop == "refuse" else None,
        }
        if calls:
            message["tool_calls"] = [
                {"id": key, "type": "function", "function": {"name": name, "arguments": encoded(given)}}
                for key, name, given in calls
            ]
        reason = "length" if stop == "cut" else "tool_calls" if calls else "stop"
        usage = {
            "prompt_tokens": 100,
            "prompt_tokens_details": {"cached_tokens": 30},
            "completion_tokens": 10,
        }
        return {"choices": [{"message": message, "finish_reason": reason}], "usage": usage}, [message]


class Ollama(Chat):
    key = False

    def check(self, body):
        assert body["stream"] is False and body["truncate"] is False and body["shift"] is False
        assert body["options"]["num_ctx"] >= 64000 and body["options"]["num_predict"] > 0

    def answered(self, message):
        assert message["tool_name"]

    def write(self, calls, stop):
        tool_calls = [{"function": {"name": name, "arguments": given}} for _, name, given in calls]
        message = {"role": "assistant", "content": "", "tool_calls": tool_calls}
        reason = "length" if stop == "cut" else "stop"
        return {"message": message, "done_reason": reason, "prompt_eval_count": 100, "eval_count": 10}, [
            message
        ]


class Responses:
    key = True

    def read(self, body, headers):
        assert (
            body["max_output_tokens"] and body["instructions"] and not {"temperature", "messages"} & set(body)
        )
        assert all(tool["type"] == "function" and tool["parameters"] for tool in body["tools"])
        results = [
            (item["call_id"], item["output"])
            for item in body["input"]
            if item.get("type") == "function_call_output"
        ]
        return body["input"], [tool["name"] for tool in body["tools"]], results

    def write(self, calls, stop):
        part = (
            {"type": "refusal", "refusal": "No."}
            if stop == "refuse"
            else {"type": "output_text", "text": "So."}
        )
        output = [
            {"type": "reasoning", "id": "r", "encrypted_content": "c2VhbGVk"},
            {"type": "message", "content": [part]},
        ]
        output += [
            {"type": "function_call", "call_id": key, "name": name, "arguments": encoded(given)}
            for key, name, given in calls
        ]
        details = {"reason": "max_output_tokens"} if stop == "cut" else None
        usage = {"input_tokens": 100, "input_tokens_details": {"cached_tokens": 30}, "output_tokens": 10}
        return {"output": output, "incomplete_details": details, "usage": usage}, output


FORMATS = {
    "/v1/messages": Messages(),
    "/v1/chat/completions": Chat(),
    "/v1/responses": Responses(),
    "/api/chat": Ollama(),
}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"] or 0)) or b"{}"
        self.server.received.append(body.decode())
        try:
            reply = self.server.answer(self.path, json.loads(body), self.headers)
        except (AssertionError, KeyError) as fault:
            self.server.violations.append(f"{self.path}: {fault!r} in {body[:2000]}")
            reply = Raw(400, {"error": {"message": "broke a rule"}})
        text = encoded(reply.body).encode()
        self.send_response(reply.status)
        for name, value in (reply.headers | {"Content-Length": len(text)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(text)

    do_GET = do_POST

    def log_message(self, *_):
        pass


class MockModel(ThreadingHTTPServer):
    """`script(turn)` gives a list of (tool, arguments), "refuse", "cut" or a Raw."""

    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), Handler)
        self.script = script
        self.key = KEY
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.received, self.violations, self.turns = [], [], []
        self.history, self.asked = [], []
        threading.Thread(target=self.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
        assert not self.violations, self.violations

    def answer(self, path, body, headers):
        wire = FORMATS[path]
        assert headers["Authorization"] == (f"Bearer {self.key}" if wire.key else None)
        messages, tools, results = wire.read(body, headers)
        if len(messages) == 1:
            self.history, self.asked = [], []
        assert messages[: len(self.history)] == self.history, "the history was changed"
        assert len(results) == len(self.asked), "a call was not answered"
        assert all(key in (None, wanted) for (key, _), wanted in zip(results, self.asked, strict=True))

        stage = next((GOALS[tool] for tool in tools if tool in GOALS), "harness")
        self.turns.append(Turn(stage, messages[0]["content"], [text for _, text in results]))
        wish = self.script(self.turns[-1])
        if isinstance(wish, Raw):
            return wish
        calls = (
            []
            if isinstance(wish, str)
            else [(f"call_{len(self.asked) + index}", *call) for index, call in enumerate(wish)]
        )
        reply, kept = wire.write(calls, wish if isinstance(wish, str) else None)
        self.history = messages + kept
        self.asked += [key for key, _, _ in calls]
        return Raw(200, reply)

    def results(self, stage):
        """What the tools last answered in a stage."""
        return [turn for turn in self.turns if turn.stage == stage][-1].results
