/* Gives a crash its id, and knows a bug again after its code was edited. */
#pragma once

#include "triage/code.h"

/*
 * Sets `site`, `statement` and `id` of a crash that has its frames, and its type where it is a
 * format-string bug. The id comes from the family of the fault, the site's function and the text of
 * its statement: from no line number, path, caller or address.
 */
void fm_fingerprint(FmCrash *crash, FmCode *code, GBytes *input);

/*
 * Whether two crashes of one build are at one place: in one file, with one id. Samples and cycles
 * differ more than ids allow.
 */
bool fm_fingerprint_matches(const FmCrash *crash, const FmCrash *other);

/*
 * Whether one input, which gave `before` in older sources and gives `now` in those of `code`, met
 * the same bug both times, though its function may have been edited, moved or renamed.
 */
bool fm_fingerprint_continues(const FmCrash *before, const FmCrash *now, FmCode *code);

/*
 * The id for a new finding of this crash: that of its cause where several places share one. Of
 * equal statements in equal functions, the first of `paths` has the crash's id, and each other file
 * its own.
 */
char *fm_fingerprint_finding_id(const FmCrash *crash, const GPtrArray *paths, FmCode *code);

/* Whether the file of an earlier crash still has its function and statement. */
bool fm_fingerprint_survives(const FmCrash *before, FmCode *code);

/* A new id in the same form, made from any text. */
char *fm_fingerprint_id(const char *text);
