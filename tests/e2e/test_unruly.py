"""Targets and builds that fork, flood, fill the disk, eat memory or never return."""

import subprocess

import pytest
from driver import BINARY, write_files
from processes import command_lines

LIBRARY = r"""
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char block[1 << 20];
char *volatile kept;

static void leave_daemons(void)
{
    for (int i = 0; i < 8; i++) {
        if (fork() == 0) {
            setsid();
            signal(SIGTERM, SIG_IGN);
            execlp("sleep", "sleep", "98765", NULL);
        }
    }
}

static void flood(void)
{
    memset(block, 'x', sizeof block);
    for (int i = 0; i < 100; i++)
        fwrite(block, 1, sizeof block, i % 2 ? stdout : stderr);
}

static void fill_disk(void)
{
    FILE *file = fopen("filler", "w");
    for (int i = 0; file && i < 1200 && fwrite(block, sizeof block, 1, file) == 1; i++)
        continue;
    if (file)
        fclose(file);
    remove("filler");
}

static void eat_memory(void)
{
    kept = malloc((size_t)6 << 30);
    free(kept);
}

static void wait_for_ever(void)
{
    for (;;)
        pause();
}

static void overflow(const char *data, size_t size)
{
    kept = malloc(2);
    memcpy(kept, data, size);
    free(kept);
}

void obey(const char *data, size_t size)
{
    /* A sum of products, so that no fuzzer comes upon an order by itself. */
    unsigned order = 0;
    for (size_t i = 0; i < size; i++)
        order = order * 2654435761U + (unsigned char)data[i];
@ORDERS@
}
"""
ORDERS = [
    "leave_daemons()",
    "flood()",
    "fill_disk()",
    "eat_memory()",
    "wait_for_ever()",
    "overflow(data, size)",
]
HARNESS = """#include <stddef.h>
void obey(const char *data, size_t size);
int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    obey(data, size);
    return 0;
}
"""


def number_of(order):
    number = 0
    for byte in order.encode():
        number = (number * 2654435761 + byte) % 2**32
    return number


@pytest.fixture(scope="module")
def unruly(module_fuzzmend):
    orders = "\n".join(f"    if (order == {number_of(order)}U)\n        {order};" for order in ORDERS)
    files = {"unruly.c": LIBRARY.replace("@ORDERS@", orders), "fuzz_orders.c": HARNESS}
    project = module_fuzzmend.project(files)
    report = module_fuzzmend.triage(project, ORDERS, "--generate", "never", "--no-patch", status=1)
    return module_fuzzmend, report


def test_each_fault_gets_its_verdict(unruly):
    _, report = unruly
    found = {(finding["location"]["function"], finding["verdict"]) for finding in report["findings"]}
    assert found == {("eat_memory", "oom"), ("wait_for_ever", "timeout"), ("overflow", "vulnerability")}


def test_nothing_is_left_behind(unruly):
    driver, _ = unruly
    assert ["sleep", "98765"] not in command_lines().values()
    assert not list(driver.folder.rglob("filler"))
    assert sum(path.stat().st_size for path in driver.state.rglob("*")) < 5_000_000


def test_build_is_ended_before_it_fills_the_disk(fuzzmend):
    """The work folder is on a small disk of the test's own."""
    project = write_files(fuzzmend.folder / "project", {"a.c": "int a;\n"})
    disk = fuzzmend.folder / "disk"
    disk.mkdir()
    small_disk = ["bwrap", "--unshare-user", "--dev-bind", "/", "/", "--size", "60000000", "--tmpfs", disk]
    filler = "head -c 45000000 /dev/zero >filler; sleep 1000"
    words = ["run", project, "--work", disk, "--no-sandbox", "--build-command", filler]
    result = subprocess.run(
        [*small_disk, BINARY, *words], cwd=fuzzmend.folder, env=fuzzmend.env, capture_output=True, text=True
    )
    assert result.returncode == 3 and "the disk was about to fill up" in result.stderr, result.stderr
