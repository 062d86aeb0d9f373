#include "seeds/literals.h"

#include <string.h>

#include "base/limits.h"
#include "base/text.h"

#define TOTAL_LIMIT (8 * FM_MIB)

GPtrArray *fm_literals_read(FmConstants *constants, const char *source, gsize size)
{
    g_autofree FmLexeme *lexemes = fm_lexemes_read(source, size);
    fm_constants_learn(constants, lexemes);

    GPtrArray *literals = fm_inputs_new();
    gsize total = 0;
    bool in_enum_head = false;
    const FmLexeme *at = lexemes;
    while (at->kind != FM_LEXEME_END && total < TOTAL_LIMIT) {
        GBytes *literal = in_enum_head ? NULL : fm_constants_bytes(constants, &at);
        if (literal) {
            total += g_bytes_get_size(literal);
            g_ptr_array_add(literals, literal);
        } else {
            in_enum_head = fm_lexeme_is(at, "enum") || (in_enum_head && at->kind == FM_LEXEME_NAME);
            at += at->kind == FM_LEXEME_DEFINE && at[1].kind == FM_LEXEME_NAME ? 2 : 1;
        }
    }
    return literals;
}

bool fm_literal_is_message(GBytes *literal)
{
    gsize size = 0;
    const char *text = g_bytes_get_data(literal, &size);
    gsize gaps = 0;
    gsize marks = 0;
    for (gsize i = 0; i < size; i++) {
        bool after_word = i > 0 && (g_ascii_isalpha(text[i - 1]) || text[i - 1] == ':');
        if (text[i] == '%' && i + 1 < size && text[i + 1] && strchr("sdu", text[i + 1]) &&
            memchr(text, ' ', size))
            return true;
        if (text[i] == ' ' && after_word)
            gaps++;
        else if (!g_ascii_isalnum(text[i]) && !(text[i] && strchr(" _.,:'!()-\n", text[i])))
            marks++;
    }
    bool one_line = size > 0 && !memchr(text, '\n', size - 1);
    return one_line && gaps >= 2 && marks == 0;
}
