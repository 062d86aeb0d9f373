"""Runs each provider against a real Ollama server, in a network namespace of its own.

A model this small shows that the formats work and that nonsense does no harm, and nothing more.
"""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from driver import DEMO, Driver  # noqa: E402

ADDRESS = ("127.0.0.1", 11434)
# The second name makes the openai provider use Responses.
MODELS = ("small", "gpt-6-small")
CASES = [
    ("ollama", "small"),
    ("openai-compat", "small"),
    ("openai", "small"),
    ("openai", "gpt-6-small"),
    ("claude", "small"),
]


def wait_for_server() -> None:
    for _ in range(300):
        with socket.socket() as probe:
            if probe.connect_ex(ADDRESS) == 0:
                return
        time.sleep(0.1)
    sys.exit("Ollama did not start")


def try_provider(folder: Path, provider: str, model: str) -> bool:
    driver = Driver(folder)
    words = [
        "--llm-provider",
        provider,
        "--llm-model",
        model,
        "--llm-endpoint",
        "http://{}:{}".format(*ADDRESS),
    ]
    keys = {"ANTHROPIC_API_KEY": "not-a-real-key", "OPENAI_API_KEY": "not-a-real-key"}
    words += ["--llm-context", "4096", "--no-patch", "--entry-point", "contact_parse", "--time", "90"]
    report = driver.triage(DEMO, [b"name: " + b"A" * 60], *words, env=keys)
    lines = (driver.out / "transcript.jsonl").read_text().splitlines()
    calls = [entry["from"] for entry in map(json.loads, lines) if entry["from"] not in ("model", "fuzzmend")]
    usage, warnings = report["usage"], report["run"]["warnings"]
    print(
        f"{provider} {model}: {usage['requests']} replies, {usage['output_tokens']} tokens out, calls {calls}"
    )
    for warning in warnings:
        print(f"  {warning}")
    # The second reply shows that the server took the call's result.
    spoke_the_format = calls and usage["requests"] > 1 and not any("provider" in text for text in warnings)
    return bool(spoke_the_format) and any(
        finding["verdict"] == "vulnerability" for finding in report["findings"]
    )


def main() -> int:
    folder = Path(sys.argv[1]).resolve()
    ollama = folder / "ollama" / "bin" / "ollama"
    env = {"PATH": os.environ["PATH"], "HOME": str(folder), "OLLAMA_NO_CLOUD": "1"}
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    with (
        (folder / "server.log").open("w") as log,
        subprocess.Popen([ollama, "serve"], env=env, stdout=log, stderr=log) as server,
        tempfile.TemporaryDirectory() as scratch,
    ):
        try:
            wait_for_server()
            for model in MODELS:
                subprocess.run(
                    [ollama, "create", model], cwd=folder, env=env, stdout=log, stderr=log, check=True
                )
            results = [try_provider(Path(scratch, str(index)), *case) for index, case in enumerate(CASES)]
        finally:
            server.terminate()
    print(f"{results.count(True)} passed, {results.count(False)} failed")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
