/* The plain words and figures that every format shares. None of it is escaped. */
#pragma once

#include "record/report.h"

/*
 * Valid UTF-8 with no character that controls a terminal or the direction of text. Bytes that are
 * no UTF-8 are read as Latin-1, and NULL as empty. Tabs and line feeds stay.
 */
char *fm_phrase_clean(const char *text);

/* The same on one line, of at most `limit` bytes. */
char *fm_phrase_line(const char *text, gsize limit);

/*
 * One line of at most 200 bytes: "heap-buffer-overflow (write) in parse_name (src/name.c)". It
 * has no line number, so it outlives edits. Without `disclose`, a withheld finding gives its id.
 */
char *fm_phrase_title(const FmFinding *finding, bool disclose);

/* Where to look for the details of a withheld finding. */
extern const char fm_phrase_withheld[];

/* "heap-buffer-overflow (write of 5 bytes)" */
char *fm_phrase_fault(const FmFinding *finding);

/* A sentence on what a verdict means. */
const char *fm_phrase_verdict(FmVerdict verdict);

/* "6 of 8 checks passed, 1 failed, 1 not run" */
char *fm_phrase_checks(const FmPatch *patch);

/* "2 new, 1 fixed", or "none". */
char *fm_phrase_tally(const GPtrArray *findings);

/* "71.2% of lines (712 of 1,000), 60.0% of branches (60 of 100)", or "not measured". */
char *fm_phrase_coverage(const FmTotals *totals);

/* "71.2%", or "-" where nothing was counted. */
char *fm_phrase_percent(FmCount count);

/* "1,234,567" */
char *fm_phrase_number(gint64 number);

/* "1 byte", "1,024 bytes". The plural of `noun` ends in s. */
char *fm_phrase_count(gint64 number, const char *noun);

/* "42 s", "3 min 5 s", "1 h 30 min" */
char *fm_phrase_seconds(double seconds);

/* The first `limit` bytes as rows of offset, hex and text. */
char *fm_phrase_hex_dump(GBytes *bytes, gsize limit);
