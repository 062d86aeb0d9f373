/* Ends a run: gathers what it could not do, lets the gate decide, and writes the reports. */
#pragma once

#include "pipeline/session.h"

/*
 * Adds to `broken` a sentence for each harness of the project's own whose FmProgress has a refusal,
 * unless it is among `excused`.
 */
void fm_conclude_list_broken(const GPtrArray *harnesses, const GPtrArray *excused,
                             GPtrArray *broken);

/*
 * The names of those that want a header which is not installed, and that no run of this state has
 * fuzzed. They are optional parts, unless the base builds them.
 */
GPtrArray *fm_conclude_find_optional(const GPtrArray *harnesses, const FmSession *session);

/* Writes --out for a run that `cause` ended before it had any result. `workspace` may be NULL. */
void fm_conclude_aborted(const FmWorkspace *workspace, const FmOptions *options,
                         const GError *cause);

/* Notes how many files the corpora have. With `warns`, says so where many have gone since then. */
void fm_conclude_count_corpus(FmStore *store, bool warns);
