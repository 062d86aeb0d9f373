/*
 * Records the values that an input makes the project compare. The sanitized objects call these
 * hooks for libFuzzer's sake, so a replay needs no build of its own for that.
 */
#pragma once

#include <inttypes.h>
#include <stdio.h>

#include "common.h"

enum {
    COMPARISON_SLOTS = 2048,
    COMPARISON_PROBES = 8
};

/* One side of one comparison in the code. */
typedef struct {
    uintptr_t key; /* twice its address, and 1 for the right side */
    uint64_t least, most;
} Operand;

/* Shared with the supervisor, since the worker may die. NULL unless they are wanted. */
static struct {
    unsigned count;
    uint16_t order[COMPARISON_SLOTS];
    Operand slots[COMPARISON_SLOTS];
} * comparisons;

static void note_operand(uintptr_t key, uint64_t value)
{
    for (uintptr_t probe = 0; comparisons && probe < COMPARISON_PROBES; probe++) {
        uint16_t at = (uint16_t)((key * 0x9e3779b1U >> 12) + probe) % COMPARISON_SLOTS;
        Operand *operand = &comparisons->slots[at];
        if (!operand->key) {
            *operand = (Operand){key, value, value};
            comparisons->order[comparisons->count++ % COMPARISON_SLOTS] = at;
        }
        if (operand->key == key) {
            operand->least = value < operand->least ? value : operand->least;
            operand->most = value > operand->most ? value : operand->most;
            return;
        }
    }
}

#define HERE (2 * (uintptr_t)__builtin_return_address(0))
#define DEFINE_HOOKS(bytes, Type)                                           \
    void __sanitizer_cov_trace_cmp##bytes(Type left, Type right);           \
    void __sanitizer_cov_trace_const_cmp##bytes(Type constant, Type value); \
    void __sanitizer_cov_trace_cmp##bytes(Type left, Type right)            \
    {                                                                       \
        note_operand(HERE, left);                                           \
        note_operand(HERE + 1, right);                                      \
    }                                                                       \
    void __sanitizer_cov_trace_const_cmp##bytes(Type constant, Type value)  \
    {                                                                       \
        (void)constant;                                                     \
        note_operand(HERE + 1, value);                                      \
    }
DEFINE_HOOKS(1, uint8_t)
DEFINE_HOOKS(2, uint16_t)
DEFINE_HOOKS(4, uint32_t)
DEFINE_HOOKS(8, uint64_t)

/* Writes "KEY LEAST MOST" in hexadecimal for each, in the order first met, and forgets them. */
static void take_comparisons(int file)
{
    uintptr_t bias = load_bias();
    for (unsigned i = 0; i < comparisons->count && i < COMPARISON_SLOTS; i++) {
        const Operand *operand = &comparisons->slots[comparisons->order[i] % COMPARISON_SLOTS];
        dprintf(file, "%" PRIxPTR " %" PRIx64 " %" PRIx64 "\n", operand->key - 2 * bias,
                operand->least, operand->most);
    }
    memset(comparisons, 0, sizeof *comparisons);
}
