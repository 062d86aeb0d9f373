"""A program loops in one process only where that gives what a fresh process would."""

import pytest
from small import failing, functions
from test_campaign import TWO_ROUNDS

PROGRAM = r"""
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int runs;
static char *kept;

static void spill(const char *line) { free(strcpy(malloc(4), line)); }

int main(int argc, char **argv)
{
    FILE *file = fopen(argv[argc - 1], "r");
    char line[64] = "";
    if (runs++ || kept)
        abort();
    kept = malloc(1 << 16);
    if (!file || !fgets(line, sizeof line, file))
        exit(1);
    %s
    if (line[0] == '!')
        spill(line);
    if (line[0] == 'q')
        exit(2);
    return line[0] == 'r' ? puts("r") : 0;
}
"""
# State that lives in the C library, where nothing restores it.
REMEMBERS = 'if (getenv("SEEN")) abort();\nsetenv("SEEN", "1", 1);'


def fuzz(fuzzmend, more):
    project = fuzzmend.project({"tool.c": PROGRAM % more})
    seeds = fuzzmend.project({"crash": "!far too long", "quit": "q", "print": "r"}, "seeds")
    words = ["--seeds", seeds, "--sanitizers", "address", "--jobs", 1, "--no-patch", "--verbose"]
    log = fuzzmend("run", project, *words, *TWO_ROUNDS, status=1).stderr
    return fuzzmend.report(), log


@pytest.mark.parametrize(
    ("more", "way"), [("", "loops in one process"), (REMEMBERS, "needs a process for each input")]
)
def test_what_an_earlier_input_left_raises_no_alarm(fuzzmend, more, way):
    report, log = fuzz(fuzzmend, more)
    assert f"tool: {way}" in log
    assert report["run"]["executions"] > 0
    assert functions(report["findings"]) == functions(failing(report)) == ["spill"]
