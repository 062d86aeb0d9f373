/*
 * Adds a call to a draft, after all that it needs. Each argument is what the caller that is
 * followed passes, where that is known; else what other callers pass; else what its type and its
 * uses suggest. An object that the caller made is made in the same way, and gets the same settings.
 */
#pragma once

#include "learn/draft.h"

/* Leaves the draft as it was, with a problem, where it cannot. */
bool fm_calls_add(FmDraft *draft, FmRequest *request);

/* Repeats one site of a usage: a call, a setjmp or an assignment to a field. */
bool fm_calls_repeat(FmDraft *draft, FmRequest *request);

/* The object for the parameter at `position`, or the one that a method is called on for -1; or 0.
 */
int fm_calls_object(FmDraft *draft, FmRequest *request, int position);

/* Whether a site runs whenever `main` does. */
bool fm_calls_is_on_path(const FmCallSite *site, const FmCallSite *main);
