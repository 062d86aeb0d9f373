/* Splits C and C++ source into lexemes, without preprocessing and whatever its encoding. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    FM_LEXEME_END,
    FM_LEXEME_NAME,
    FM_LEXEME_NUMBER,
    FM_LEXEME_STRING,
    FM_LEXEME_CHARACTER,
    FM_LEXEME_PUNCTUATION,
    FM_LEXEME_DEFINE, /* "#define"; other directives leave no lexeme */
    FM_LEXEME_DEFINE_END,
} FmLexemeKind;

typedef struct {
    const char *text; /* points into the source */
    guint length;
    FmLexemeKind kind;
} FmLexeme;

/* The lexemes of `size` bytes of source, the last of them FM_LEXEME_END. Free with g_free. */
FmLexeme *fm_lexemes_read(const char *source, gsize size);

/* The end of the comment that starts at `at`, or `at` itself where none does. */
const char *fm_lexeme_skip_comment(const char *at, const char *end);

/* The end of the literal whose quote is at `at`. One that is not closed ends with its line. */
const char *fm_lexeme_skip_quoted(const char *at, const char *end);

bool fm_lexeme_is(const FmLexeme *lexeme, const char *text);

/* Appends the bytes that a string or character literal stands for. Wide ones come as UTF-8. */
void fm_lexeme_decode(const FmLexeme *lexeme, GString *bytes);

/* The value of an integer or character literal. 'ab' counts as compilers have it. */
bool fm_lexeme_value(const FmLexeme *lexeme, guint64 *value);
