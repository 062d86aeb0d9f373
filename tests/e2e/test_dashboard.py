"""The dashboard during a real campaign, `fuzzmend serve` afterwards, and that run's bundle."""

import http.client
import json
import re
import signal
import socket
import subprocess
from contextlib import contextmanager

import pytest
from driver import snapshot, write_files
from reports import run_bundle

PROJECT = {
    "src/parse.h": "#include <stddef.h>\nint parse(const char *text, size_t size);\n",
    "src/parse.c": """#include <stdlib.h>
#include <string.h>
#include "parse.h"
int parse(const char *text, size_t size)
{
    if (size != 9 || memcmp(text, "overflow!", 9) != 0)
        return 1;
    char *copy = malloc(4);
    memcpy(copy, text, size);
    free(copy);
    return 0;
}
""",
    "fuzz/target.c": '#include "parse.h"\n'
    "int LLVMFuzzerTestOneInput(const char *data, size_t size) { parse(data, size); return 0; }\n",
    "seeds/long": "overflow!",
    "notes.txt": "not counted by coverage",
}
QUICK = ("--generate", "never", "--no-patch", "--jobs", "1")


@contextmanager
def serving(driver, *words):
    """Yields the port that a command announces, and ends the command as Ctrl-C would."""
    with driver.start(*words, "--port", "0", stderr=subprocess.STDOUT) as process:
        try:
            seen = ""
            while not (found := re.search(r"http://127\.0\.0\.1:(\d+)/", seen)):
                line = process.stdout.readline()
                assert line, seen
                seen += line
            yield int(found[1])
            process.send_signal(signal.SIGINT)
            process.communicate(timeout=200)
        finally:
            process.kill()


def ask(port, address, method="GET", host="127.0.0.1"):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=100)
    connection.request(method, address, headers={"Host": host})
    with connection.getresponse() as response:
        return response.status, response.read().decode()


@pytest.fixture(scope="module")
def watched(module_fuzzmend, module_browser):
    """Watches a run that lasts until the page has shown all that is asked of it."""
    browser, seen = module_browser, {}
    project = module_fuzzmend.project(PROJECT)
    with serving(module_fuzzmend, "run", project, "--time", "10m", "--dashboard", "on", *QUICK) as port:
        seen["address"] = f"http://127.0.0.1:{port}/"
        browser.get(seen["address"])
        seen["state"] = browser.until(lambda: browser.text("h1"))
        counts = set()
        browser.until(lambda: counts.add(browser.text("#harnesses td.number")) or len(counts - {"", "0"}) > 1)
        browser.until(lambda: browser.text("#open-findings") == "1")
        browser.tab("findings")
        browser.one("#finding-search").send_keys("leak")
        seen["filtered"] = browser.text("main")
        browser.one('[data-action="clear"]').click()
        browser.follow("#findings tbody a")
        seen["finding"] = browser.text("main")
        seen["errors"], seen["requests"] = browser.errors(), browser.requests()
    seen["afterwards"] = browser.until(lambda: browser.text("header .note"))
    return seen


@pytest.fixture(scope="module")
def port(module_fuzzmend, watched):
    """The watched run may have been ended before it measured coverage, so another follows."""
    module_fuzzmend("run", "project", "--time", "10", *QUICK, status=1)
    with serving(module_fuzzmend, "serve", "--source", "project") as number:
        yield number


def test_a_campaign_is_shown_live(watched):
    assert watched["state"] == "Running"
    assert "Nothing matches" in watched["filtered"]
    assert "heap-buffer-overflow (write of 9 bytes) in parse" in watched["finding"]
    assert "memcpy(copy, text, size);" in watched["finding"]
    assert watched["errors"] == []
    assert {address.startswith(watched["address"]) for address in watched["requests"]} == {True}
    assert "The dashboard has stopped" in watched["afterwards"]


def test_serve_shows_the_stored_state(module_fuzzmend, browser, port):
    (finding,) = module_fuzzmend.report()["findings"]
    (served,) = json.loads(ask(port, "/api/report")[1])["findings"]
    assert (served["id"], served["location"]) == (finding["id"], finding["location"])
    browser.get(f"http://127.0.0.1:{port}/#/source/src%2Fparse.c/9")
    assert "memcpy(copy, text, size);" in browser.until(lambda: browser.text("#target"))
    assert browser.errors() == []


@pytest.mark.parametrize(
    ("address", "options", "status"),
    [
        ("/api/source?path=src/parse.c", {"host": "LocalHost:9000"}, 200),
        ("/api/report", {"host": "example.invalid"}, 403),
        ("/", {"host": "127.0.0.1.example.invalid"}, 403),
        ("/api/report", {"method": "DELETE"}, 405),
        ("/api/source?path=notes.txt", {}, 404),
        ("/api/source?path=../project/src/parse.c", {}, 404),
        ("/api/source", {}, 404),
        ("/../notes.txt", {}, 404),
    ],
)
def test_only_the_report_is_served_and_only_locally(port, address, options, status):
    code, body = ask(port, address, **options)
    assert code == status
    assert ("error" in json.loads(body)) == (status != 200)


def test_a_busy_port_stops_serve_but_not_a_run(module_fuzzmend, watched, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        busy = ("--port", listener.getsockname()[1])
        assert "Choose another --port" in module_fuzzmend("serve", *busy, status=3).stderr
        again = ("run", "project", "--no-fuzz", "--dashboard", "on", "--out", tmp_path, "--fail-on", "never")
        assert "Choose another --port" in module_fuzzmend(*again, *busy, *QUICK, status=0).stderr


def test_a_bundle_reproduces_with_clang_alone(module_fuzzmend, watched, tmp_path):
    (finding,) = module_fuzzmend.report()["findings"]

    def reproduce(files):
        checkout = write_files(tmp_path / "my checkout", files)
        before = snapshot(checkout)
        result = run_bundle(module_fuzzmend, finding, checkout, tmp_path / "empty folder")
        assert snapshot(checkout) == before
        return result

    crashed = reproduce(PROJECT)
    assert crashed.returncode == 1, crashed.stderr
    assert re.search(r"heap-buffer-overflow.* in parse \S*src/parse\.c:9", crashed.stderr, re.DOTALL)
    assert (
        reproduce({"src/parse.c": PROJECT["src/parse.c"].replace("malloc(4)", "malloc(size)")}).returncode
        == 0
    )
    assert reproduce({"src/parse.c": "not C"}).returncode == 3
