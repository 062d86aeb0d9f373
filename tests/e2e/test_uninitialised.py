"""MemorySanitizer replays the corpus where it sees all code, and only there."""

import pytest
from driver import write_files
from small import failing, files

UNSET = """
    int width;
    if (n > 1 && in[1] == 'w')
        width = in[0];
    if (n > 0 && in[0] == 'Z' && width > 3)
        return rand();
"""
SHORT = """
    char head[4];
    FILE *file = n > 0 && in[0] == 'Z' ? fmemopen((void *)in, n, "r") : NULL;
    if (!file)
        return -1;
    fread(head, 1, 4, file);
    fclose(file);
    if (head[3] == 'x')
        return rand();
"""


def run(fuzzmend, project, *words, status):
    seeds = write_files(fuzzmend.folder / "seeds", {"one": b"Z"})
    words = ["--generate", "never", "--engines", "libfuzzer", "--seeds", seeds, "--stop-on-plateau", *words]
    return fuzzmend("run", project, "--time", "12", "--jobs", "1", *words, status=status)


@pytest.mark.parametrize(
    ("body", "repair"), [(UNSET, "+    int width = 0;"), (SHORT, "+    if (fread(head, 1, 4, file) != 4)")]
)
def test_a_read_of_an_unset_value_fails_the_run_and_is_repaired(fuzzmend, body, repair):
    project = fuzzmend.project(files(body))
    run(fuzzmend, project, "--no-patch", status=1)
    (finding,) = failing(fuzzmend.report())
    assert finding["type"] == "use-of-uninitialized-value"
    fuzzmend("reproduce", finding["id"], "--source", project, status=1)
    fuzzmend("run", project, "--no-fuzz", "--generate", "never", status=0)
    assert repair in fuzzmend.report()["findings"][0]["patch"]["diff"]


def test_code_that_it_cannot_follow_raises_no_alarm(fuzzmend):
    body = "char key[4];\ngetentropy(key, 4);\nif (n > 0 && in[0] == 'Z' && key[0])\n    return rand();"
    project = fuzzmend.project(files(body, "#include <unistd.h>"))
    assert "it calls getentropy" in run(fuzzmend, project, status=0).stderr
