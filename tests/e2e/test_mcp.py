"""fuzzmend mcp, in both revisions of the protocol."""

import json
import re
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from driver import BINARY, ROOT
from ledger_answers import ANALYSIS, BAD_PATCH, GOOD_PATCH, HARNESS, RECIPE
from test_api_kinds import KINDS
from test_programs import SHAPED

CLIENT_PYTHON = ROOT / "build" / "tools" / "python" / "bin" / "python"
VERSION = "io.modelcontextprotocol/protocolVersion"


class Client:
    def __init__(self, process):
        self.process = process

    def send(self, line):
        self.process.stdin.write(line + "\n")
        self.process.stdin.flush()

    def receive(self):
        return json.loads(self.process.stdout.readline())

    def request(self, method, **parameters):
        self.send(json.dumps({"jsonrpc": "2.0", "id": "one", "method": method, "params": parameters}))
        reply = self.receive()
        assert reply["id"] == "one"
        return reply

    def call(self, tool, fails=False, **arguments):
        result = self.request("tools/call", name=tool, arguments=arguments)["result"]
        assert result["isError"] == fails, result
        return result["content"][0]["text"]


@contextmanager
def serving(fuzzmend, source, *words):
    words = ["mcp", "--source", fuzzmend.project(source), *words]
    with fuzzmend.start(*words, stdin=subprocess.PIPE, stderr=None) as process:
        yield Client(process)
        process.stdin.close()
        assert process.stdout.read() == "" and process.wait() == 0


@pytest.fixture
def client(fuzzmend):
    with serving(fuzzmend, "ledger", "--generate", "never") as served:
        yield served


def test_protocol(client):
    assert (
        client.request("initialize", protocolVersion="2025-06-18")["result"]["protocolVersion"]
        == "2025-06-18"
    )
    assert client.request("initialize", protocolVersion="1999")["result"]["protocolVersion"] == "2025-11-25"
    client.send('{"jsonrpc": "2.0", "method": "notifications/initialized"}\r\n')
    assert client.request("ping")["result"] == {}

    current = {"_meta": {VERSION: "2026-07-28"}}
    assert "2026-07-28" in client.request("server/discover", **current)["result"]["supportedVersions"]
    listed = client.request("tools/list", **current)["result"]
    assert listed["resultType"] == "complete" and listed["ttlMs"] and listed["cacheScope"]
    assert client.request("tools/list", _meta={VERSION: "2099-01-01"})["error"]["code"] == -32022

    assert client.request("no/such")["error"]["code"] == -32601
    assert client.request("tools/call", name="shell")["error"]["code"] == -32602
    for line, code in (("{", -32700), ("[1]", -32600), ("x" * (17 << 20), -32600)):
        client.send(line)
        reply = client.receive()
        assert reply["error"]["code"] == code and "id" not in reply
    assert "must be a whole number" in client.call("read_source", True, path="Makefile", line="1")
    assert "is missing" in client.call("read_source", True)


def test_a_long_call_reports_progress_lets_others_by_and_can_be_cancelled(client):
    client.call("set_build_recipe", command=RECIPE)
    client.call("write_harness", **HARNESS)
    parameters = {"name": "fuzz", "arguments": {"seconds": 280}, "_meta": {"progressToken": "long"}}
    client.send(json.dumps({"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": parameters}))
    note = client.receive()
    assert (note["method"], note["params"]["progressToken"]) == ("notifications/progress", "long")

    client.send('{"jsonrpc": "2.0", "id": 8, "method": "ping"}')
    client.send('{"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 7}}')
    replies = iter(client.receive, None)
    assert next(reply for reply in replies if "id" in reply)["id"] == 8
    assert HARNESS["name"] in client.call("list_harnesses")


def test_a_whole_campaign(client, fuzzmend):
    assert "set_build_recipe" in client.call("list_api", True)
    assert "version.h" in client.call("read_build_log")
    client.call("set_build_recipe", command=RECIPE)
    assert "ledger_total" in client.call("list_api", unreached=True)
    assert "ledger_total (src/ledger.c:12) -> account_of" in client.call("call_path", function="account_of")
    assert client.call("read_source", path="./src/ledger.c", line=7, count=1).startswith(
        "7\tstatic int *account_of"
    )

    client.call("write_harness", **HARNESS)
    assert "8 bytes run cleanly" in client.call(
        "add_seed", harness="total", hex="61 01", repeat="b{n}", count=3
    )
    assert "9 bytes run cleanly" in client.call(
        "add_seed", harness="total", text="a1", repeat_hex="6201", count=3, tail_hex="61"
    )
    client.call("add_tokens", harness="total", tokens=["a\\x00"])
    assert re.search(r"total .*: [1-9]\d* executions", client.call("fuzz", seconds=6))
    assert "src/ledger.c" in client.call("read_coverage")
    weaker = HARNESS["source"].replace("data, size)", "data, size > 1 && data[0] < 'a' ? size : 0)")
    client.call("write_harness", True, **HARNESS | {"source": weaker})
    assert client.call("read_harness", harness="total") == HARNESS["source"]

    finding = re.search(r"as finding (\w+)", client.call("add_seed", harness="total", text="i1"))[1]
    assert "heap-buffer-overflow" in client.call("replay_finding", id=finding)
    assert "0 to 0, each moves the bad access" in client.call("try_neighbours", id=finding)
    client.call("record_analysis", id=finding, **ANALYSIS)
    assert ANALYSIS["reachability"] in client.call("read_finding", id=finding)
    client.call("propose_patch", id=finding, patch=BAD_PATCH, alternatives=[GOOD_PATCH])
    client.process.stdin.close()
    client.process.wait()
    (reported,) = [entry for entry in fuzzmend.report()["findings"] if entry["id"] == finding]
    assert reported["analysis"]["author"] == reported["patch"]["author"] == "model"


def test_a_harness_from_a_list_of_calls(fuzzmend):
    with serving(fuzzmend, KINDS["a required setter"][0], "--generate", "never") as client:
        assert "tests/check.c" in client.call("list_callers", function="f2")
        assert "f9" in client.call("write_calls", True, name="listed", calls=["f9"], entry_point="f9")
        client.call("write_calls", name="listed", calls=["f1", "f2", "f3"], entry_point="f3")
        assert re.search(r"f2\(.*77", client.call("read_harness", harness="listed"))
        assert "as finding" in client.call("add_seed", harness="listed", text="BUG")


def test_a_command_line_that_the_code_does_not_show(fuzzmend):
    shape = 'if (argc == 3 && strlen(argv[1]) == 11 && *argv[1] == 64) spill(fopen(argv[2], "r"));'
    with serving(fuzzmend, {"tool.c": SHAPED % shape}, "--generate", "never") as client:
        client.call("add_command_line", harness="tool", arguments="@0123456789 @@")
        assert "@0123456789" in client.call("read_harness", harness="tool")


@pytest.mark.skipif(not CLIENT_PYTHON.exists(), reason=".ci/install-tools installs the official MCP client")
def test_official_client(fuzzmend):
    script = Path(__file__).with_name("mcp_official_client.py")
    command = [CLIENT_PYTHON, script, BINARY, "mcp", "--source", fuzzmend.project("ledger")]
    seen = json.loads(subprocess.check_output(command, cwd=fuzzmend.folder, env=fuzzmend.env, timeout=200))
    assert {"fuzz", "write_harness", "propose_patch"} <= set(seen["tools"])
    assert "propose_patch" in seen["prompt"]
    assert "src/ledger.c:7" in seen["result"]
