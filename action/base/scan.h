/* Looks for patterns in sources, scripts and logs, whatever their encoding. */
#pragma once

#include "base/text.h"

/* In every pattern, ^ and $ match at each line. */
bool fm_scan_has(const char *pattern, const char *text);

/* The first group of the first match, or NULL. */
char *fm_scan_first(const char *pattern, const char *text);

/* The distinct first groups of all matches, in order. */
GPtrArray *fm_scan_all(const char *pattern, const char *text);

/* Whether `word` stands in `text` by itself, and not as a member. */
bool fm_scan_mentions(const char *text, const char *word);

/* C or C++ with its comments and carriage returns blanked out. */
char *fm_scan_code(const char *source);

/* Where such code defines the function or variable `name`, or NULL. */
const char *fm_scan_definition(const char *code, const char *name);

/* A short digest of a list of words. */
char *fm_scan_digest(const GPtrArray *words);
