#include "ledger.h"

#include <stdlib.h>

#include "version.h"

static int *account_of(int *balances, uint8_t code)
{
    return balances + code - 'a';
}

int ledger_total(const uint8_t *entries, size_t size)
{
    int *balances = calloc(LEDGER_ACCOUNTS, sizeof *balances);
    if (balances == NULL)
        return -1;
    for (size_t at = 0; at + 1 < size; at += 2) {
        if (entries[at] < 'a' || entries[at] > 'z')
            break;
        *account_of(balances, entries[at]) += entries[at + 1];
    }
    int first = balances[0];
    free(balances);
    return first;
}
