/* The values of constant expressions in C and C++ source, and of the names that stand for them. */
#pragma once

#include "base/lexer.h"

typedef struct FmConstants FmConstants;

FmConstants *fm_constants_new(void);
void fm_constants_free(FmConstants *constants);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmConstants, fm_constants_free)

/* Remembers what #define, enum and const give a value. A later value replaces an earlier one. */
void fm_constants_learn(FmConstants *constants, const FmLexeme *lexemes);

/* Each of the following moves `*at` past what it read, and leaves it alone where it fails. */

/* An integer expression of literals, known names, casts and arithmetic. */
bool fm_constants_number(const FmConstants *constants, const FmLexeme **at, guint64 *value);

/* Adjacent string literals and names of strings, joined, or a list of bytes in braces. */
GBytes *fm_constants_bytes(const FmConstants *constants, const FmLexeme **at);

/* The numbers that have a name, as guint64, in the order in which they were learned. */
const GArray *fm_constants_numbers(const FmConstants *constants);
