/* Conveniences over libclang: parsing, owned strings, and a walk that knows each node's parents. */
#pragma once

#include <clang-c/Index.h>

#include "record/api.h"

typedef struct FmCursorNode {
    CXCursor cursor;
    enum CXCursorKind kind;
    const struct FmCursorNode *parent;
    int position; /* among its parent's children */
} FmCursorNode;

/* Returns whether to go on into the node's children. */
typedef bool (*FmVisit)(const FmCursorNode *node, void *data);

typedef struct {
    CXIndex index;
    CXTranslationUnit unit;
} FmParsed;

/* Parses `file`, or `text` under that name, past any errors. NULL where libclang gave up. */
FmParsed *fm_parsed_new(const char *file, const char *text, const GPtrArray *flags,
                        FmLanguage language);
void fm_parsed_free(FmParsed *parsed);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmParsed, fm_parsed_free)

void fm_cursor_walk(CXCursor root, FmVisit visit, void *data);

/* The null cursor where there is none. A negative position means the last. */
CXCursor fm_cursor_child(CXCursor cursor, int position);

/* Of CXCursor. */
GArray *fm_cursor_children(CXCursor cursor);

/* Whether a kind of expression only wraps another: parentheses and casts. */
bool fm_cursor_is_wrapper(enum CXCursorKind kind);
CXCursor fm_cursor_unwrap(CXCursor cursor);

bool fm_cursor_is_function(enum CXCursorKind kind);
bool fm_cursor_is_scope(enum CXCursorKind kind);
bool fm_cursor_is_system(CXCursor cursor);
bool fm_cursor_is_builtin(CXCursor function);
bool fm_cursor_is_in_main_file(CXCursor cursor);

/* Whether it is in a header of tests or examples. */
bool fm_cursor_is_beside_main_file(CXCursor cursor);
bool fm_cursor_is_pointer(CXCursor cursor);
bool fm_cursor_is_null_pointer(CXCursor expression);

/* The variable, parameter or field that an expression names, or the null cursor. */
CXCursor fm_cursor_variable(CXCursor expression);

char *fm_cursor_take_string(CXString string);
char *fm_cursor_name(CXCursor cursor);
char *fm_cursor_qualified_name(CXCursor cursor);
char *fm_cursor_file(CXCursor cursor, int *line);
int fm_cursor_end_line(CXCursor cursor);

/* The expression's source text; empty where it is long or spans files. */
char *fm_cursor_text(CXCursor expression);

/* The expression's source text where that is one identifier, such as a macro's name, or NULL. */
char *fm_cursor_identifier(CXCursor expression);

/* The name of the outermost macro that the cursor came from, or else its first word. */
char *fm_cursor_macro(CXCursor cursor);

/* A unary or binary operator's sign. Empty for a binary one inside a macro's body. */
char *fm_cursor_operator(CXCursor expression);

bool fm_cursor_integer(CXCursor expression, gint64 *value);

/* A constant number or short string as C source, or NULL. */
char *fm_cursor_literal(CXCursor expression);
