/* Reads a unified diff or search-and-replace edits, as people and models really write them. */
#pragma once

#include "base/error.h"

typedef struct {
    char *path;        /* as written; NULL where the text names none */
    bool prefixed;     /* `path` starts with git's "a/" or "b/" */
    bool creates;      /* its file is new */
    bool is_search;    /* from a SEARCH block, which may name a part of a line */
    bool unterminated; /* its last added line has no line ending */
    int line;          /* where it claims to start, or -1 */
    int new_line;      /* likewise, in the new file */
    GPtrArray *lines;  /* char *: ' ', '-' or '+', then the text without its line ending */
} FmHunk;

/* The FmHunk of `text`, at least one. Anything else is FM_ERROR_USAGE. */
GPtrArray *fm_hunks_parse(const char *text, GError **error);
