#ifndef LEDGER_H
#define LEDGER_H

#include <stddef.h>
#include <stdint.h>

/* Adds up pairs of (account, amount) and returns the first account's balance. */
int ledger_total(const uint8_t *entries, size_t size);

#endif
