/* The plain words and figures that every format shares. None of it is escaped. */
#pragma once

#include "record/report.h"

/*
 * One line of at most 200 bytes: "heap-buffer-overflow (write) in parse_name (src/name.c)". It
 * has no line number, so it outlives edits. Without `disclose`, a withheld finding gives its id.
 */
char *fm_phrase_title(const FmFinding *finding, bool disclose);

/* Where to look for the details of a withheld finding. */
extern const char fm_phrase_withheld[];
