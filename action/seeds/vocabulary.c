#include "seeds/vocabulary.h"

#include <string.h>

#include "seeds/literals.h"

#define KEYWORD_LIMIT 32
#define CALL_DEPTH_LIMIT 16

/* Why a token is thought to matter, the best reason first. */
typedef enum {
    RANK_COMPARED_TEXT,
    RANK_COMPARED_NUMBER,
    RANK_STORED_TEXT, /* in a named constant or a table */
    RANK_STORED_BYTES,
    RANK_NAMED_NUMBER,
    RANK_COMPARED_CHARACTER,
    RANK_OTHER_TEXT,
    RANK_COUNT,
} Rank;

/* Each token more makes all the others rarer, so the weaker reasons get few places. */
static const guint places[RANK_COUNT] = {
    [RANK_COMPARED_TEXT] = 400, [RANK_COMPARED_NUMBER] = 160, [RANK_STORED_TEXT] = 250,
    [RANK_STORED_BYTES] = 30,   [RANK_NAMED_NUMBER] = 60,     [RANK_COMPARED_CHARACTER] = 40,
    [RANK_OTHER_TEXT] = 60,
};

typedef enum {
    CALL_OTHER,
    CALL_COMPARES,
    CALL_TELLS, /* its strings are for people */
} Call;

struct FmVocabulary {
    FmConstants *constants;
    GPtrArray *tokens;
};

typedef struct {
    const FmConstants *constants;
    GPtrArray *ranks[RANK_COUNT];
    Call calls[CALL_DEPTH_LIMIT]; /* for each parenthesis that is open */
    int depth;
} Reader;

static void add_integer(GPtrArray *tokens, guint64 value, gsize width)
{
    guint64 little = GUINT64_TO_LE(value);
    guint64 big = GUINT64_TO_BE(value);
    g_ptr_array_add(tokens, g_bytes_new(&little, width));
    if (width > 1)
        g_ptr_array_add(tokens, g_bytes_new((char *)&big + sizeof big - width, width));
}

static gsize width_of(guint64 value)
{
    guint64 magnitude = (gint64)value < 0 ? ~value << 1 : value;
    if (magnitude <= G_MAXUINT8)
        return 1;
    if (magnitude <= G_MAXUINT16)
        return 2;
    return magnitude <= G_MAXUINT32 ? 4 : 8;
}

/* Single bits and masks are flags and sizes more often than marks, and the engines try them. */
static bool is_telling(guint64 value)
{
    return width_of(value) > 1 && (value & (value - 1)) != 0 && (value & (value + 1)) != 0;
}

static bool mentions(const FmLexeme *name, const char *const *words)
{
    char text[64] = "";
    for (gsize i = 0; i < MIN(name->length, sizeof text - 1); i++)
        text[i] = g_ascii_tolower(name->text[i]);
    for (; *words; words++)
        if (strstr(text, *words))
            return true;
    return false;
}

static Call call_of(const FmLexeme *name, Call outer)
{
    static const char *const telling[] = {"assert", "err",   "warn",  "log",    "print",  "puts",
                                          "debug",  "trace", "fail",  "fatal",  "getenv", "fopen",
                                          "msg",    "throw", "panic", "except", NULL};
    static const char *const comparing[] = {"cmp",    "compare", "equal",  "streq",  "match",
                                            "starts", "prefix",  "strstr", "memmem", "find",
                                            "expect", "accept",  "scanf",  NULL};
    if (name->kind != FM_LEXEME_NAME)
        return outer;
    if (mentions(name, comparing))
        return CALL_COMPARES;
    return mentions(name, telling) ? CALL_TELLS : outer;
}

static Call current_call(const Reader *reader)
{
    return reader->calls[MIN(reader->depth, CALL_DEPTH_LIMIT - 1)];
}

/* The token without the NUL that ends a keyword spelled as a list of characters. */
static GBytes *trim_keyword(GBytes *bytes, bool *printable)
{
    gsize size = 0;
    const char *text = g_bytes_get_data(bytes, &size);
    gsize length = 0;
    while (length < size && (g_ascii_isprint(text[length]) || g_ascii_isspace(text[length])))
        length++;
    *printable = length == size || (length > 1 && length + 1 == size && text[length] == '\0');
    return g_bytes_new(text, *printable ? length : size);
}

static bool is_equality(const FmLexeme *lexeme)
{
    return fm_lexeme_is(lexeme, "==") || fm_lexeme_is(lexeme, "!=") || fm_lexeme_is(lexeme, "case");
}

static void note_bytes(Reader *reader, GBytes *bytes, const FmLexeme *before, const FmLexeme *after)
{
    bool printable = false;
    g_autoptr(GBytes) token = trim_keyword(bytes, &printable);
    gsize size = 0;
    const char *text = g_bytes_get_data(token, &size);
    Rank rank = RANK_COMPARED_TEXT;
    if (current_call(reader) != CALL_COMPARES && !is_equality(before) && !is_equality(after)) {
        if (current_call(reader) == CALL_TELLS || fm_lexeme_is(before, "<<") || size < 2 ||
            size > KEYWORD_LIMIT || (size > 4 && memchr(text + 1, ' ', size - 2)) ||
            (printable && memchr(text, '%', size)))
            return;
        if (reader->depth > 0 || fm_lexeme_is(before, "return"))
            rank = RANK_OTHER_TEXT;
        else
            rank = printable ? RANK_STORED_TEXT : RANK_STORED_BYTES;
    }
    g_ptr_array_add(reader->ranks[rank], g_steal_pointer(&token));
}

static void note_compared(Reader *reader, const FmLexeme *at)
{
    guint64 value = 0;
    if (!fm_constants_number(reader->constants, &at, &value))
        return;
    if (is_telling(value))
        add_integer(reader->ranks[RANK_COMPARED_NUMBER], value, width_of(value));
    else if (at[-1].kind == FM_LEXEME_CHARACTER && value < 0x80 && g_ascii_ispunct(value))
        add_integer(reader->ranks[RANK_COMPARED_CHARACTER], value, 1);
}

/* A tag spelled out for a macro, as in TAG('f', 'm', 't', ' '), or NULL. */
static GBytes *read_spelled(const FmLexeme *opening)
{
    const FmLexeme *at = opening;
    char tag[8];
    gsize size = 0;
    guint64 value = 0;
    while (size < sizeof tag && (at == opening || fm_lexeme_is(at, ",")) &&
           at[1].kind == FM_LEXEME_CHARACTER && fm_lexeme_value(at + 1, &value)) {
        tag[size++] = (char)value;
        at += 2;
    }
    return size >= 2 && fm_lexeme_is(at, ")") ? g_bytes_new(tag, size) : NULL;
}

static void follow_punctuation(Reader *reader, const FmLexeme *before, const FmLexeme *at)
{
    if (fm_lexeme_is(at, "(")) {
        Call call = call_of(before, current_call(reader));
        if (++reader->depth < CALL_DEPTH_LIMIT)
            reader->calls[reader->depth] = call;
        GBytes *tag = read_spelled(at);
        if (tag)
            g_ptr_array_add(reader->ranks[RANK_COMPARED_TEXT], tag);
    } else if (fm_lexeme_is(at, ")")) {
        reader->depth = MAX(reader->depth - 1, 0);
    } else if (fm_lexeme_is(at, ";") || at->kind == FM_LEXEME_DEFINE_END) {
        reader->depth = 0; /* the branches of an #if can leave parentheses open */
    }
}

static void read_source(Reader *reader, const FmLexeme *lexemes)
{
    const FmLexeme *at = lexemes;
    while (at->kind != FM_LEXEME_END) {
        const FmLexeme *before = at > lexemes ? at - 1 : at;
        bool may_be_bytes = at->kind == FM_LEXEME_STRING ||
                            (at->kind == FM_LEXEME_NAME && current_call(reader) == CALL_COMPARES) ||
                            (fm_lexeme_is(at, "{") && fm_lexeme_is(before, "="));
        g_autoptr(GBytes) bytes = may_be_bytes ? fm_constants_bytes(reader->constants, &at) : NULL;
        if (bytes) {
            note_bytes(reader, bytes, before, at);
            continue;
        }
        if (is_equality(at)) {
            note_compared(reader, at + 1);
            note_compared(reader, before);
        }
        follow_punctuation(reader, before, at++);
    }
}

static GPtrArray *choose_tokens(const Reader *reader)
{
    GPtrArray *tokens = fm_inputs_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(g_bytes_hash, g_bytes_equal);
    for (Rank rank = 0; rank < RANK_COUNT; rank++) {
        guint last = tokens->len + places[rank];
        FM_EACH(GBytes, token, reader->ranks[rank]) {
            if (tokens->len < last && g_hash_table_add(seen, token))
                g_ptr_array_add(tokens, g_bytes_ref(token));
        }
    }
    return tokens;
}

FmVocabulary *fm_vocabulary_new(const GPtrArray *sources)
{
    FmVocabulary *vocabulary = g_atomic_rc_box_new0(FmVocabulary);
    vocabulary->constants = fm_constants_new();
    Reader reader = {.constants = vocabulary->constants};
    for (Rank rank = 0; rank < RANK_COUNT; rank++)
        reader.ranks[rank] = fm_inputs_new();

    FM_EACH(GBytes, source, sources) {
        g_autofree FmLexeme *lexemes =
            fm_lexemes_read(g_bytes_get_data(source, NULL), g_bytes_get_size(source));
        fm_constants_learn(vocabulary->constants, lexemes);
        read_source(&reader, lexemes);
    }
    const GArray *numbers = fm_constants_numbers(vocabulary->constants);
    for (guint i = 0; i < numbers->len; i++) {
        guint64 value = g_array_index(numbers, guint64, i);
        if (is_telling(value))
            add_integer(reader.ranks[RANK_NAMED_NUMBER], value, width_of(value));
    }

    vocabulary->tokens = choose_tokens(&reader);
    for (Rank rank = 0; rank < RANK_COUNT; rank++)
        g_ptr_array_unref(reader.ranks[rank]);
    return vocabulary;
}

FmVocabulary *fm_vocabulary_ref(FmVocabulary *vocabulary)
{
    return g_atomic_rc_box_acquire(vocabulary);
}

static void vocabulary_clear(void *data)
{
    FmVocabulary *vocabulary = data;
    fm_constants_free(vocabulary->constants);
    g_ptr_array_unref(vocabulary->tokens);
}

void fm_vocabulary_unref(FmVocabulary *vocabulary)
{
    g_atomic_rc_box_release_full(vocabulary, vocabulary_clear);
}

const GPtrArray *fm_vocabulary_tokens(const FmVocabulary *vocabulary)
{
    return vocabulary->tokens;
}

/* Reads one constant at `*at`, if there is one. `spelled` gathers the characters of the guard. */
static bool take_guard_constant(const FmConstants *constants, const FmLexeme **at,
                                GPtrArray *tokens, GString *spelled)
{
    g_autoptr(GBytes) bytes = fm_constants_bytes(constants, at);
    guint64 value = 0;
    bool printable = false;
    if (bytes) {
        g_ptr_array_add(tokens, trim_keyword(bytes, &printable));
    } else if (!fm_constants_number(constants, at, &value)) {
        return false;
    } else if (width_of(value) > 1) {
        add_integer(tokens, value, width_of(value));
        if (width_of(value) == 2)
            add_integer(tokens, value, 4);
    } else if ((*at)[-1].kind == FM_LEXEME_CHARACTER) {
        g_string_append_c(spelled, (char)value);
    }
    return true;
}

GPtrArray *fm_vocabulary_guard_tokens(const FmVocabulary *vocabulary, const char *guard)
{
    GPtrArray *tokens = fm_inputs_new();
    g_autoptr(GString) spelled = g_string_new(NULL);
    g_autofree FmLexeme *lexemes = fm_lexemes_read(guard, strlen(guard));
    for (const FmLexeme *at = lexemes; at->kind != FM_LEXEME_END;)
        if (!take_guard_constant(vocabulary->constants, &at, tokens, spelled))
            at++;
    if (spelled->len > 0)
        g_ptr_array_add(tokens, g_bytes_new(spelled->str, spelled->len));
    return tokens;
}
