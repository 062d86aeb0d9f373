"""The repair rules fix planted bugs in the file's own style, and offer nothing where none fits."""

import subprocess

import pytest
from driver import PROJECTS, commit, git

PLANTED = PROJECTS / "planted"

# The source, an input that shows its bug, and the lines that the patch must add.
CASES = {
    "format_wrapper.c": (b"!%s%s%s%s%n%s%s%s", ['        warn("%s", text + 1);']),
    "strcpy_member.c": (
        b"x" * 40,
        ["\tif (strlen(login) >= sizeof(user->login))", "\t{", "\t\treturn STATUS_TOO_LONG;", "\t}"],
    ),
    "strcat_path.c": (
        b"x" * 40,
        [f"    if (strlen(path) + strlen({more}) >= sizeof(path))" for more in ("text", '".log"')],
    ),
    "sprintf_label.c": (b"x" * 40, ['    snprintf(label, sizeof(label), "%zu:%s", size, text);']),
    "copy_length.c": (b"\x28" + b"x" * 40, ["    if (length >= 32)", "        goto done;"]),
    "copy_overread.c": (b"H\x40ab", ["    if (claimed > size - 2)", "        return -1;"]),
    "table_index.c": (b"k7", ["    if ((size_t)kind >= KINDS) {", "        return -1;", "    }"]),
    "word_loop.c": (b"x" * 20, ["        if (length + 1 >= sizeof(word))", "            return -1;"]),
    "limit_by_one.c": (b"s+x", ["    for (size_t at = 0; at < count; at++)"]),
    "allocation_by_one.c": (b"$home", ["    char *copy = malloc(strlen(text) + 1);"]),
    "null_separator.c": (
        b"@key",
        ["    if (separator == NULL) {", "        free(line);", "        return -1;", "    }"],
    ),
    "zero_divisor.c": (b"9/0", ["    if (parts == 0)", "        return -1;"]),
    "double_free.c": (b"a#b", ["        message->body = NULL;"]),
    "leak_on_error.c": (b"12x", ["            free(digits);", "            free(digits);"]),
    "stack_push.cc": (
        b"(" * 20,
        ["        if ((size_t)depth >= sizeof(items))", "            return false;"],
    ),
    "missing_terminator.c": (b"<a", ["    while (*at != '>' && *at != '\\0')"]),
    "skipped_terminator.c": (b"a\\", ["        if (text[at] == '\\\\' && text[at + 1] != '\\0')"]),
    "member_cursor.c": (b"7a", ["    if (reader->next >= reader->end)", "        return -1;"]),
    "scan_width.c": (b" 7 " + b"x" * 40, ['    if (sscanf(text, "%*[ ]%d %15s", &code, path) != 2)']),
    "unterminated_copy.c": (b"x" * 20, ["    key[sizeof(key) - 1] = '\\0';"]),
    "trim_loop.c": (b"  ", ["    while (length > 0 && text[length - 1] == ' ')"]),
    "escape_pair.c": (b"%", ["            if (at + 2 >= size)"]),
    "sibling_size.c": (b"7", ["    if ((size_t)index >= table->nb_words)"]),
    "wrapped_size.c": (b"Gxx", ["    if ((unsigned long long)width * height > INT_MAX)"]),
    "deep_nesting.c": (b"[" * 300000, ["    if (depth_now >= 1000)", "        return -1;"]),
    "stale_pointer.c": (b"moved", ["    first = buffer + first_offset;"]),
    "early_count.c": (b"\x40", ["    if ((size_t)count > SLOTS)", "        return -1;"]),
    "two_copies.c": (
        b"a very long port:",
        [
            "        if ((size_t)(end - text) >= sizeof(host))",
            "            return -1;",
            "    if ((size_t)(end - text) >= sizeof(port))",
            "        return -1;",
        ],
    ),
    "table_state.c": (b"7x", ["        decoder.step = sizeof(steps) / sizeof(steps[0]) - 1;"]),
    "gives_up.c": (b"m9", ['        complain("invalid input in mark\\n");']),
    "late_bound.c": (b"#ab", ["        while (length < size && word[length] != ' ')"]),
    "asserted_count.c": (b"n9", ["    if (!(count >= 0 && count <= 7))", "        return -1;"]),
    "look_back.c": (b"l0", ["    if (level > 0 && widths[level - 1] > widest)"]),
    "printed_input.c": (
        b"?ab",
        [
            "    return snprintf(message, sizeof(message), "
            """"%d%% of '%.*s'", (int)length, (int)length, word);"""
        ],
    ),
    "error_family.c": (b"k" * 9, ["        free(copy);", "        return NOTE_BAD_STRING;"]),
    "passed_length.c": (
        b"n\x40",
        ["    if (entry.name_size > sizeof(entry.name))", "        return -1;"],
    ),
    "record_loop.c": (
        b"t\x40",
        [
            "        if (length > sizeof(record) - 2)",
            "            return 0;\n         copy = malloc(length);",
        ],
    ),
    "stale_member.c": (b"moved", None),
}


def planted(fuzzmend, name, convert=lambda source: source):
    files = {one: (PLANTED / one).read_bytes() for one in ("parse.h", "fuzz_parse.c")}
    project = fuzzmend.project(files | {name: convert((PLANTED / name).read_bytes())})
    commit(project)
    return project


def run_regression_test(fuzzmend, project, finding, *more_flags):
    sources = [path for path in project.glob("*.c*") if path.name != "fuzz_parse.c"]
    program = fuzzmend.folder / "regression_test"
    test = fuzzmend.out / finding["regression_test"]
    flags = ["-g", "-fsanitize=address,undefined", "-I", project, *more_flags]
    subprocess.run([clang(), *flags, test, *sources, "-lstdc++", "-o", program], check=True)
    # Sanitizers before LLVM 18 cannot start under wide address randomisation.
    return subprocess.run(
        ["setarch", "-R", program], env={"ASAN_OPTIONS": "symbolize=0"}, capture_output=True
    ).returncode


def clang():
    home = subprocess.run(
        [PROJECTS.parents[1] / "action" / "setup.sh", "--llvm-home"], capture_output=True, text=True
    )
    return f"{home.stdout.strip()}/bin/clang"


def mend(fuzzmend, project, crash):
    (finding,) = fuzzmend.triage(project, [crash], "--generate", "never")["findings"]
    return finding


@pytest.mark.parametrize("name", CASES)
def test_planted_bug(fuzzmend, name):
    crash, lines = CASES[name]
    project = planted(fuzzmend, name)
    finding = mend(fuzzmend, project, crash)
    assert run_regression_test(fuzzmend, project, finding) != 0
    if lines is None:
        assert finding["patch"] is None
        return
    patch = finding["patch"]
    assert all(f"+{line}\n" in patch["diff"] for line in lines), patch["diff"]
    assert (patch["author"], patch["review_required"]) == ("rule", True)
    assert {check for check, result in patch["checks"].items() if result != "passed"} == {"tests"}
    git(project, "apply", fuzzmend.out / patch["path"])
    assert run_regression_test(fuzzmend, project, finding) == 0


def test_crlf_and_latin_1_survive(fuzzmend):
    def convert(source):
        return source.replace(b"parts;", b"parts; /* moiti\xe9 */").replace(b"\n", b"\r\n")

    project = planted(fuzzmend, "zero_divisor.c", convert)
    git(project, "apply", fuzzmend.out / mend(fuzzmend, project, b"9/0")["patch"]["path"])
    fixed = (project / "zero_divisor.c").read_bytes()
    assert (
        b"    if (parts == 0)\r\n        return -1;\r\n    return total / parts; /* moiti\xe9 */\r\n" in fixed
    )


def test_a_program_gets_a_patch_and_a_regression_test(fuzzmend):
    project = fuzzmend.project({"greeter.c": (PLANTED / "greeter.c").read_text()})
    finding = mend(fuzzmend, project, b"name=" + b"x" * 40)
    assert "16-byte variable `name`" in finding["analysis"]["root_cause"]
    assert run_regression_test(fuzzmend, project, finding, "-Wl,--wrap=main") != 0
    git(project, "apply", fuzzmend.out / finding["patch"]["path"])
    assert run_regression_test(fuzzmend, project, finding, "-Wl,--wrap=main") == 0
