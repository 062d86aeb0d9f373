/* Tells which finding a crash belongs to, and keeps the other ways in which a finding was seen. */
#pragma once

#include "record/finding.h"
#include "triage/code.h"

/* The one of `findings` that a crash in the sources of `code` belongs to, or NULL. */
FmFinding *fm_match_finding(const GPtrArray *findings, const FmCrash *crash, FmCode *code);

/* Whether a crash is at one of the finding's places, or shares its cause. */
bool fm_match_belongs(const FmFinding *finding, const FmCrash *crash);

/* Whether the finding was seen by this route (see fm_crash_route). */
bool fm_match_has_route(const FmFinding *finding, const char *route);

/* Records a crash by a new route as an occurrence. Returns whether it did. */
bool fm_match_add_occurrence(FmFinding *finding, const FmCrash *crash, const FmHarness *harness,
                             GBytes *input);

/* Forgets the occurrence with this route, if there is one. */
void fm_match_remove_occurrence(FmFinding *finding, const char *route);
