/* Small operations on text and on lists of it. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Loops over a GPtrArray: FM_EACH(const FmFrame, frame, stack) { ... }. Items are not NULL. */
// NOLINTBEGIN(bugprone-macro-parentheses): a type and a name cannot stand in parentheses
#define FM_EACH(Type, item, list)                                         \
    for (Type * item, **item##_at = (Type **)(list)->pdata;               \
         item##_at && item##_at < (Type **)(list)->pdata + (list)->len && \
         ((item = *item##_at), true);                                     \
         item##_at++)
// NOLINTEND(bugprone-macro-parentheses)

/* Replaces the owned string `*slot` by a copy of `text`, which may be NULL. */
void fm_text_set(char **slot, const char *text);

/* Valid UTF-8 of at most `limit` bytes, ending in "…" where it was cut. */
char *fm_text_clip(const char *text, gsize limit);

/* The lines of a file that a person saved: no byte-order mark, no CR before the line feed. */
GStrv fm_text_lines(const char *text);

/* The one of the NULL-terminated `choices` that takes the fewest edits to reach from `word`. */
const char *fm_text_nearest(const char *word, const char *const *choices);

/* Replaces each {{NAME}} of `template`, in one pass. Takes NAME, value pairs up to a NULL. */
char *fm_text_fill(const char *template, ...) G_GNUC_NULL_TERMINATED;

/* The time now, in UTC, as ISO 8601. */
char *fm_text_now(void);

/* A GPtrArray that owns its strings. */
GPtrArray *fm_strings_new(void);
bool fm_strings_contain(const GPtrArray *strings, const char *text);

/* Appends a copy of `text` unless it is there already. Returns whether it did. */
bool fm_strings_add_once(GPtrArray *strings, const char *text);

/* Appends copies of the words up to a NULL, or of all of `more`. */
void fm_strings_add(GPtrArray *strings, ...) G_GNUC_NULL_TERMINATED;
void fm_strings_add_all(GPtrArray *strings, const GPtrArray *more);
void fm_strings_sort(GPtrArray *strings);
char *fm_strings_join(const GPtrArray *strings, const char *separator);

/* A GPtrArray that owns references to GBytes. */
GPtrArray *fm_inputs_new(void);

/* Appends a reference to each of `more`. */
void fm_inputs_add_all(GPtrArray *inputs, const GPtrArray *more);
