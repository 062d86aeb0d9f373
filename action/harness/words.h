/* Identifiers as words, so that rules can read names in any style. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* "ns::XMLParser_new2" gives " xml parser new 2 ": lower case, between spaces, without scopes. */
char *fm_words_split(const char *identifier);

/* The part of a C++ name after its scopes. */
const char *fm_name_unqualified(const char *name);

/* Whether a word is in `vocabulary`: words between spaces, with `*` for any start or end. */
bool fm_words_any(const char *words, const char *vocabulary);

/* The same for an identifier that is not split yet. */
bool fm_name_has(const char *identifier, const char *vocabulary);

/* How many words of `left` are in `right`. */
int fm_words_shared(const char *left, const char *right);

/* Whether C source mentions `identifier` other than as a member. */
bool fm_source_mentions(const char *source, const char *identifier);

/* Vocabularies that several rules share. */
extern const char fm_words_create[];
extern const char fm_words_release[];
extern const char fm_words_parse[];
extern const char fm_words_print[];
extern const char fm_words_length[];
