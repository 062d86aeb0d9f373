/* Finds by trial the command lines under which a program reads its input, and explains its crashes.
 */
#pragma once

#include "build/build.h"
#include "record/finding.h"
#include "state/store/store.h"

/*
 * Runs a few `seeds` under each line and each option, and then all under the best. The inputs that
 * reach new code go to the corpus. Returns at once where an earlier run did this for the same
 * lines.
 */
void fm_program_try(FmBuild *build, FmStore *store, const FmHarness *harness,
                    const GPtrArray *seeds, FmDeadline deadline);

/* Gives the harness another command line, and notes that for later runs. */
bool fm_program_add_line(FmBuild *build, FmStore *store, FmHarness *harness, const char *arguments,
                         GError **error);

/* Gives it those that were noted. */
void fm_program_restore_lines(FmBuild *build, FmStore *store, FmHarness *harness);

/*
 * Records the shortest command line that gives a finding's crash, and whether that alone causes it.
 * `seeds` stand for ordinary inputs.
 */
void fm_program_review(FmBuild *build, const GPtrArray *seeds, FmFinding *finding,
                       FmDeadline deadline);
