#include "base/lexer.h"

#include <string.h>

#define RAW_DELIMITER_LIMIT 16

typedef struct {
    const char *at;
    const char *end;
} Cursor;

static bool looks_at(const Cursor *cursor, const char *text)
{
    gsize length = strlen(text);
    return (gsize)(cursor->end - cursor->at) >= length && memcmp(cursor->at, text, length) == 0;
}

static bool take(Cursor *cursor, const char *text)
{
    if (!looks_at(cursor, text))
        return false;
    cursor->at += strlen(text);
    return true;
}

static bool take_continuation(Cursor *cursor)
{
    return *cursor->at == '\\' && (take(cursor, "\\\n") || take(cursor, "\\\r\n"));
}

static void skip_past(Cursor *cursor, const char *text, gsize length)
{
    const char *found = memmem(cursor->at, cursor->end - cursor->at, text, length);
    cursor->at = found ? found + length : cursor->end;
}

const char *fm_lexeme_skip_comment(const char *at, const char *end)
{
    Cursor cursor = {at, end};
    if (*at == '/' && take(&cursor, "/*")) {
        skip_past(&cursor, "*/", 2);
    } else if (*at == '/' && take(&cursor, "//")) {
        while (cursor.at < end && *cursor.at != '\n')
            if (!take_continuation(&cursor))
                cursor.at++;
    }
    return cursor.at;
}

/* Skips blanks and comments, but not the end of a line. */
static void skip_blanks(Cursor *cursor)
{
    while (cursor->at < cursor->end && *cursor->at != '\n') {
        const char *next = fm_lexeme_skip_comment(cursor->at, cursor->end);
        if ((guchar)*cursor->at <= ' ' || (guchar)*cursor->at >= 0x7f)
            cursor->at++;
        else if (next > cursor->at)
            cursor->at = next;
        else if (!take_continuation(cursor))
            return;
    }
}

static bool is_name_part(char byte)
{
    return g_ascii_isalnum(byte) || byte == '_' || byte == '$';
}

/* A literal that is not closed ends with its line, so that prose under "#if 0" spoils no more. */
static void skip_quoted(Cursor *cursor)
{
    char quote = *cursor->at++;
    while (cursor->at < cursor->end && *cursor->at != '\n') {
        if (take_continuation(cursor))
            continue;
        char byte = *cursor->at++;
        if (byte == quote)
            return;
        if (byte == '\\' && cursor->at < cursor->end)
            cursor->at++;
    }
}

const char *fm_lexeme_skip_quoted(const char *at, const char *end)
{
    Cursor cursor = {at, end};
    skip_quoted(&cursor);
    return cursor.at;
}

/* The "(" that ends the delimiter of the raw string whose quote is at `quote`, or NULL. */
static const char *raw_opening(const char *quote, const char *end)
{
    return memchr(quote, '(', MIN(end - quote, RAW_DELIMITER_LIMIT + 2));
}

static void skip_raw(Cursor *cursor)
{
    const char *opening = raw_opening(cursor->at, cursor->end);
    if (!opening) {
        skip_quoted(cursor);
        return;
    }
    char closing[RAW_DELIMITER_LIMIT + 2] = ")";
    gsize length = opening - cursor->at;
    memcpy(closing + 1, cursor->at + 1, length - 1);
    closing[length] = '"';
    cursor->at = opening;
    skip_past(cursor, closing, length + 1);
}

static bool is_literal_prefix(const char *name, gsize length)
{
    static const char *const prefixes[] = {"L", "u", "U", "u8", "R", "LR", "uR", "UR", "u8R"};
    for (gsize i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (strlen(prefixes[i]) == length && memcmp(prefixes[i], name, length) == 0)
            return true;
    return false;
}

static bool looks_at_quote(const Cursor *cursor)
{
    return cursor->at < cursor->end && (*cursor->at == '"' || *cursor->at == '\'');
}

static FmLexemeKind skip_lexeme(Cursor *cursor)
{
    const char *start = cursor->at;
    if (g_ascii_isdigit(*start)) {
        while (cursor->at < cursor->end &&
               (is_name_part(*cursor->at) || *cursor->at == '.' || *cursor->at == '\''))
            cursor->at++;
        return FM_LEXEME_NUMBER;
    }
    while (cursor->at < cursor->end && is_name_part(*cursor->at))
        cursor->at++;
    gsize prefix = cursor->at - start;
    if (looks_at_quote(cursor) && (prefix == 0 || is_literal_prefix(start, prefix))) {
        bool string = *cursor->at == '"';
        if (string && prefix > 0 && cursor->at[-1] == 'R')
            skip_raw(cursor);
        else
            skip_quoted(cursor);
        return string ? FM_LEXEME_STRING : FM_LEXEME_CHARACTER;
    }
    if (prefix > 0)
        return FM_LEXEME_NAME;
    cursor->at++;
    if (cursor->at < cursor->end && strchr("<>=!&|", *start) &&
        (*cursor->at == '=' || (*cursor->at == *start && *start != '!')))
        cursor->at++;
    return FM_LEXEME_PUNCTUATION;
}

FmLexeme *fm_lexemes_read(const char *source, gsize size)
{
    GArray *lexemes = g_array_sized_new(FALSE, FALSE, sizeof(FmLexeme), size / 6 + 1);
    Cursor cursor = {source, source + size};
    enum {
        LINE_START,
        CODE,
        DEFINE,
        OTHER_DIRECTIVE
    } place = LINE_START;
    for (skip_blanks(&cursor); cursor.at < cursor.end; skip_blanks(&cursor)) {
        FmLexeme lexeme = {.text = cursor.at};
        bool keep = false;
        if (*cursor.at == '\n') {
            cursor.at++;
            lexeme.kind = FM_LEXEME_DEFINE_END;
            keep = place == DEFINE;
            place = LINE_START;
        } else if (place == LINE_START && take(&cursor, "#")) {
            skip_blanks(&cursor);
            lexeme.kind = FM_LEXEME_DEFINE;
            keep = take(&cursor, "define");
            place = keep ? DEFINE : OTHER_DIRECTIVE;
        } else {
            lexeme.kind = skip_lexeme(&cursor);
            keep = place != OTHER_DIRECTIVE;
            place = place == LINE_START ? CODE : place;
        }
        lexeme.length = cursor.at - lexeme.text;
        if (keep)
            g_array_append_val(lexemes, lexeme);
    }
    FmLexeme end = {.text = "", .kind = FM_LEXEME_END};
    g_array_append_val(lexemes, end);
    return (FmLexeme *)(void *)g_array_free(lexemes, FALSE);
}

bool fm_lexeme_is(const FmLexeme *lexeme, const char *text)
{
    return lexeme->text[0] == text[0] && lexeme->length == strlen(text) &&
           memcmp(lexeme->text, text, lexeme->length) == 0;
}

static guint64 take_digits(Cursor *cursor, int base, int most)
{
    guint64 value = 0;
    for (; most > 0 && cursor->at < cursor->end; most--, cursor->at++) {
        int digit = g_ascii_xdigit_value(*cursor->at);
        if (digit < 0 || digit >= base)
            break;
        value = value * base + digit;
    }
    return value;
}

static void append_character(GString *bytes, guint64 code, bool unicode)
{
    if (unicode || code > 0xff)
        g_string_append_unichar(bytes, MIN(code, 0x10ffff));
    else
        g_string_append_c(bytes, (char)code);
}

static void decode_escape(Cursor *cursor, GString *bytes)
{
    static const char letters[] = "abefnrtv";
    static const char meanings[] = "\a\b\033\f\n\r\t\v";
    if (*cursor->at >= '0' && *cursor->at <= '7') {
        append_character(bytes, take_digits(cursor, 8, 3) & 0xff, false);
    } else if (take(cursor, "x")) {
        append_character(bytes, take_digits(cursor, 16, 8), false);
    } else if (take(cursor, "u")) {
        append_character(bytes, take_digits(cursor, 16, 4), true);
    } else if (take(cursor, "U")) {
        append_character(bytes, take_digits(cursor, 16, 8), true);
    } else {
        const char *letter = memchr(letters, *cursor->at, sizeof letters - 1);
        g_string_append_c(bytes, letter ? meanings[letter - letters] : *cursor->at);
        cursor->at++;
    }
}

/* Compilers read CRLF in a raw string as one line feed. */
static void decode_raw(Cursor *cursor, const char *opening, GString *bytes)
{
    gsize closing = opening - cursor->at + 1;
    cursor->at = opening + 1;
    if ((gsize)(cursor->end - cursor->at) < closing)
        return;
    for (cursor->end -= closing; cursor->at < cursor->end; cursor->at++)
        if (!looks_at(cursor, "\r\n"))
            g_string_append_c(bytes, *cursor->at);
}

void fm_lexeme_decode(const FmLexeme *lexeme, GString *bytes)
{
    Cursor cursor = {lexeme->text, lexeme->text + lexeme->length};
    while (!looks_at_quote(&cursor))
        cursor.at++;
    bool raw = cursor.at > lexeme->text && cursor.at[-1] == 'R' && *cursor.at == '"';
    const char *opening = raw ? raw_opening(cursor.at, cursor.end) : NULL;
    if (opening) {
        decode_raw(&cursor, opening, bytes);
        return;
    }
    char quote = *cursor.at++;
    while (cursor.at < cursor.end && *cursor.at != quote) {
        if (take_continuation(&cursor))
            continue;
        char byte = *cursor.at++;
        if (byte == '\\' && cursor.at < cursor.end)
            decode_escape(&cursor, bytes);
        else
            g_string_append_c(bytes, byte);
    }
}

static bool read_integer(const FmLexeme *lexeme, guint64 *value)
{
    Cursor cursor = {lexeme->text, lexeme->text + lexeme->length};
    int base = *cursor.at == '0' ? 8 : 10;
    if (take(&cursor, "0x") || take(&cursor, "0X"))
        base = 16;
    else if (take(&cursor, "0b") || take(&cursor, "0B"))
        base = 2;
    for (*value = 0; cursor.at < cursor.end; cursor.at++) {
        int digit = g_ascii_xdigit_value(*cursor.at);
        if (digit >= 0 && digit < base)
            *value = *value * base + digit;
        else if (!strchr("'uUlLzZ", *cursor.at))
            return false;
    }
    return true;
}

bool fm_lexeme_value(const FmLexeme *lexeme, guint64 *value)
{
    if (lexeme->kind == FM_LEXEME_NUMBER)
        return read_integer(lexeme, value);
    if (lexeme->kind != FM_LEXEME_CHARACTER)
        return false;
    g_autoptr(GString) bytes = g_string_new(NULL);
    fm_lexeme_decode(lexeme, bytes);
    *value = 0;
    for (gsize i = 0; i < bytes->len; i++)
        *value = *value << 8 | (guchar)bytes->str[i];
    return bytes->len > 0 && bytes->len <= sizeof *value;
}
