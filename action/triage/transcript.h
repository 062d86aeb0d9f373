/* Writes a sanitizer's report out again for people: symbolised, and free of this machine's paths.
 */
#pragma once

#include "triage/fault.h"
#include "triage/symbols.h"

/* For a fault whose crash has its frames and its fingerprint. */
char *fm_transcript(const FmFault *fault, const FmSymbols *symbols, const FmTarget *target);

/* Takes the folders of the build out of `*text`. */
void fm_transcript_hide_paths(char **text, const FmTarget *target);
