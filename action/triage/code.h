/* Reads C and C++ files as lists of statements, free of layout and comments, without a compiler. */
#pragma once

#include "record/crash.h"

/*
 * A simple statement, a brace, a label, or the head of a function or of an `if`, `for` and the
 * like. Its text has spaces only between words, and no punctuation or small letters in literals.
 */
typedef struct {
    char *text;
    int line;
    int column;
} FmStatement;

/* A function from its head to its closing brace; or one statement, where that was not found. */
typedef struct {
    const FmStatement *statements;
    guint count;
    guint at; /* the index of the frame's own */
} FmBody;

typedef struct FmCode FmCode;

/* Reads files below `root` when they are first asked for. For one thread at a time. */
FmCode *fm_code_new(const char *root);
void fm_code_free(FmCode *code);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmCode, fm_code_free)

/* A GArray of FmStatement. */
GArray *fm_code_split(const char *text);

/* The statements of a file, which live as long as `code`. One that cannot be read has none. */
const FmStatement *fm_code_statements(FmCode *code, const char *path, guint *count);

/* The function of a frame, which lives as long as `code`. False where its source is not there. */
bool fm_code_body(FmCode *code, const FmFrame *frame, FmBody *body);

/* The name that starts at a frame's column, with the bracketed arguments after it; or NULL. */
char *fm_code_call_at(FmCode *code, const FmFrame *frame);

/*
 * What a macro of the project expands to, as the text of statements; NULL where `name` is none. The
 * file at `path` is searched first, and then every header.
 */
const char *fm_code_macro(FmCode *code, const char *path, const char *name);

/* How many statements of a file call, declare or define `function`. */
guint fm_code_mentions(FmCode *code, const char *path, const char *function);

/* A short hash of the statements of a function. */
char *fm_code_body_digest(const FmStatement *statements, guint count);

/* Whether a file has a function with that digest. */
bool fm_code_has_digest(FmCode *code, const char *path, const char *digest);

/* Finds the first definition of `function` in a file. Its `at` is 0. */
bool fm_code_find_function(FmCode *code, const char *path, const char *function, FmBody *body);

/* Whether a file holds these statements in a row, though what they call may be renamed. */
bool fm_code_holds(FmCode *code, const char *path, const FmStatement *statements, guint count);

/* Whether it is a brace, a label or the head of an `if`, a loop or a `switch`. */
bool fm_code_statement_steers(const char *text);

/* Where `word` stands in `text` as a whole word, directly followed by `next`; or NULL. */
const char *fm_code_statement_find(const char *text, const char *word, char next);

/* The arguments of the first call of `function` in `text`, or NULL. */
GPtrArray *fm_code_statement_arguments(const char *text, const char *function);
