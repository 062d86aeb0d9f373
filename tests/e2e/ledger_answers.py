"""What a good model would answer about tests/projects/ledger."""

RECIPE = "echo '#define LEDGER_ACCOUNTS 8' >include/version.h && $CC -Iinclude -c src/ledger.c"
CRASH = b"a1i1"

HARNESS = {
    "name": "total",
    "entry_points": ["ledger_total"],
    "source": """#include "ledger.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    ledger_total(data, size);
    return 0;
}
""",
}

ANALYSIS = {
    "verdict": "vulnerability",
    "cwe": "CWE-129",
    "severity": "critical",
    "confidence": "high",
    "path": "src/ledger.c",
    "line": 18,
    "function": "ledger_total",
    "root_cause": "The check at ledger.c:18 lets 26 accounts through, and there are 8.",
    "reachability": "`ledger_total` is public.",
    "exploitability": "The input chooses the offset and the amount.",
    "attack_scenario": "Whoever writes a ledger corrupts the reader's heap.",
}


def bound(limit):
    """A patch that lets accounts through up to a limit."""
    before = "        if (entries[at] < 'a' || entries[at] > 'z')"
    after = f"        if (entries[at] < 'a' || entries[at] - 'a' {limit})"
    return f"src/ledger.c\n<<<<<<< SEARCH\n{before}\n=======\n{after}\n>>>>>>> REPLACE\n"


GOOD_PATCH = bound(">= LEDGER_ACCOUNTS")
BAD_PATCH = bound("> LEDGER_ACCOUNTS")
