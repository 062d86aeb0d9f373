/* Tokens for the engines: from files, from known formats and from the project's source. */
#pragma once

#include "record/coverage.h"

/* An ordered set of tokens. Not for several threads at once. */
typedef struct FmDictionary FmDictionary;

FmDictionary *fm_dictionary_new(void);
FmDictionary *fm_dictionary_copy(const FmDictionary *dictionary);
void fm_dictionary_free(FmDictionary *dictionary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmDictionary, fm_dictionary_free)

/* Returns whether the token is new and of a usable length. */
bool fm_dictionary_add(FmDictionary *dictionary, const void *token, gsize size);
guint fm_dictionary_size(const FmDictionary *dictionary);

/* Borrowed. Tokens keep the order in which they were added. */
GBytes *fm_dictionary_token(const FmDictionary *dictionary, guint index);

/* Adds the tokens of text in AFL++'s format. A bad line is FM_ERROR_USAGE, naming `name` and it. */
bool fm_dictionary_parse(FmDictionary *dictionary, const char *text, const char *name,
                         GError **error);

/* Text that both engines read. */
char *fm_dictionary_print(const FmDictionary *dictionary);

/* Adds the library's string literals and the constants of its #define, case and enum. */
void fm_dictionary_add_source(FmDictionary *dictionary, const FmProject *project);

/* Adds what the guards of `gaps` (FmGap) compare with. Returns how many tokens were new. */
guint fm_dictionary_add_guards(FmDictionary *dictionary, const FmProject *project,
                               const GPtrArray *gaps);

/* Adds the literals and constants of the lines in `changed` (FmLines), up to a bound. */
void fm_dictionary_add_lines(FmDictionary *dictionary, const FmProject *project,
                             const GPtrArray *changed);

/* Adds the tokens that we ship for a format that fm_seeds_recognise named. */
void fm_dictionary_add_format(FmDictionary *dictionary, const char *format);
