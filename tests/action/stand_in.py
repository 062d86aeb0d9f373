"""GitHub's checkout, cache and artifacts, with the rules that act's own versions do not keep."""

import fnmatch
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

STORE = Path(os.environ["STAND_IN_STORE"])
DEFAULT_REF = "refs/heads/main"


def given(name: str) -> str:
    return os.environ["WITH_" + name.upper().replace("-", "_")].strip()


def output(name: str, value: str) -> None:
    with open(os.environ["GITHUB_OUTPUT"], "a") as file:
        print(f"{name}={value}", file=file)


def checkout() -> None:
    """One commit with no history, which for a pull request is the merge commit."""
    commit = os.environ["GITHUB_SHA"]
    for words in (
        ["init", "-q", "-b", "main"],
        ["remote", "add", "origin", f"file://{STORE}/origin.git"],
        ["fetch", "-q", "--no-tags", "--depth=1", "origin", commit],
        ["checkout", "-q", "--detach", commit],
    ):
        subprocess.run(["git", *words], check=True)


def entries(ref: str) -> list[tuple[str, Path]]:
    """The keys and folders that were saved on a ref from the same path, the newest first."""
    found = [(json.loads(file.read_text()), file) for file in STORE.glob("cache/*/entry.json")]
    found.sort(key=lambda pair: -pair[1].stat().st_mtime_ns)
    return [
        (entry["key"], file.with_name("files"))
        for entry, file in found
        if (entry["ref"], entry["path"]) == (ref, given("path"))
    ]


def restore() -> None:
    for ref in (os.environ["GITHUB_REF"], DEFAULT_REF):
        for prefix in [given("key"), *given("restore-keys").split()]:
            for key, files in entries(ref):
                if key.startswith(prefix):
                    if given("lookup-only") != "true":
                        shutil.copytree(files, given("path"), symlinks=True, dirs_exist_ok=True)
                    output("cache-hit", str(key == given("key")).lower())
                    output("cache-matched-key", key)
                    return


def save() -> None:
    key, ref = given("key"), os.environ["GITHUB_REF"]
    assert 0 < len(key) <= 512 and "," not in key
    if os.environ["GITHUB_EVENT_NAME"] == "workflow_run" or key in dict(entries(ref)):
        print(f"::warning::the cache refused {key}")
        return
    entry = json.dumps({"key": key, "ref": ref, "path": given("path")})
    folder = STORE / "cache" / hashlib.sha1(entry.encode()).hexdigest()
    shutil.copytree(given("path"), folder / "files", symlinks=True)
    (folder / "entry.json").write_text(entry)


def upload() -> None:
    source = Path(given("path"))
    folder = STORE / "artifacts" / os.environ["GITHUB_RUN_ID"] / given("name")
    names = [given("name"), *(str(path.relative_to(source)) for path in source.rglob("*"))]
    assert "/" not in given("name") and not re.search(r'[":<>|*?\r\n]', "".join(names))
    if given("overwrite") == "true":
        shutil.rmtree(folder, ignore_errors=True)
    if source.is_dir():
        shutil.copytree(source, folder, ignore=shutil.ignore_patterns(".*"))
    else:
        folder.mkdir(parents=True)
        shutil.copy(source, folder)


def download() -> None:
    run = STORE / "artifacts" / (given("run-id") or os.environ["GITHUB_RUN_ID"])
    assert given("name") or given("merge-multiple") == "true"
    matches = fnmatch.filter(map(str, run.glob("*")), f"*/{given('pattern')}")
    for folder in [run / given("name")] if given("name") else matches:
        shutil.copytree(folder, given("path"), dirs_exist_ok=True)


if __name__ == "__main__":
    {work.__name__: work for work in (checkout, restore, save, upload, download)}[sys.argv[1]]()
