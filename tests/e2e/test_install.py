"""make install, and the manual's links and flags."""

import re
import subprocess

import pytest
from driver import DEMO, ROOT, write_files

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
# Flags of other programs that the manual names.
FOREIGN_FLAGS = {"--die-with-parent", "--privileged"}


def output_of(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


@pytest.fixture(scope="module")
def prefix(module_fuzzmend):
    stage = module_fuzzmend.folder / "the stage"
    output_of("make", "-C", ROOT, "install", f"DESTDIR={stage}", "PREFIX=/opt/tools")
    return stage / "opt" / "tools"


def commands_of(program):
    return re.findall(r"^  ([a-z-]+)  ", output_of(program, "--help"), re.MULTILINE)


def test_installed_copy_finds_its_helpers(prefix, fuzzmend):
    write_files(fuzzmend.folder, {"crashes/long": b"name: " + b"A" * 60})
    words = [prefix / "bin" / "fuzzmend", "run", DEMO, "--no-fuzz", "--crashes", "crashes", "--no-patch"]
    output = output_of(*words, "--fail-on", "never", cwd=fuzzmend.folder, env=fuzzmend.env)
    assert "heap-buffer-overflow" in output and "parse_name" in output


def test_manual_page_has_every_command(prefix):
    page = (prefix / "share" / "man" / "man1" / "fuzzmend.1").read_text().replace("\\-", "-")
    commands = commands_of(prefix / "bin" / "fuzzmend")
    assert "run" in commands and all(f".SS fuzzmend {command}" in page for command in commands)


@pytest.mark.parametrize(
    ("line", "offer"), [("fuzzmend ver", "verify-patch"), ("fuzzmend run --sh", "--shard")]
)
def test_completion(prefix, line, offer):
    script = """source "$1"; read -ra COMP_WORDS <<<"$2"; COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        read -ra spec < <(complete -p fuzzmend | sed 's/.*-F //')
        "${spec[0]}" fuzzmend "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[*]}" """
    completion = prefix / "share" / "bash-completion" / "completions" / "fuzzmend"
    path = {"PATH": f"{prefix}/bin:/usr/bin:/bin"}
    assert output_of("bash", "-c", script, "bash", completion, line, env=path).split() == [offer]


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors_of(target), f"{path}#{anchor}"


def test_flags_in_the_manual_exist(prefix):
    program = prefix / "bin" / "fuzzmend"
    helps = "".join(output_of(program, command, "--help") for command in commands_of(program))
    known = set(re.findall(r"--[a-z-]+", helps)) | {"--help", "--version"} | FOREIGN_FLAGS
    for page in PAGES:
        calls = re.findall(
            r"`(?:fuzzmend |(?=--))[^`\n]*`|^(?:build/)?fuzzmend .*", page.read_text(), re.MULTILINE
        )
        unknown = set(re.findall(r"--[a-z][a-z-]+", " ".join(calls))) - known
        assert not unknown, page.name
