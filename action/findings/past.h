/* A build of an earlier commit, and whether a finding's bug was in it. */
#pragma once

#include "findings/compare.h"

typedef struct FmPast FmPast;

typedef enum {
    FM_PAST_UNKNOWN,
    FM_PAST_PRESENT,
    FM_PAST_ABSENT,
} FmPastAnswer;

/* Builds `commit` in the folder `name` below the head's work folder. Borrows `options`. */
FmPast *fm_past_open(const FmCompareOptions *options, const char *commit, const char *name,
                     FmDeadline deadline, GError **error);
void fm_past_free(FmPast *past);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmPast, fm_past_free)

/* Builds the finding's harness ahead of fm_past_ask, which otherwise does. */
void fm_past_prepare(FmPast *past, const FmFinding *finding, FmDeadline deadline);

FmPastAnswer fm_past_ask(FmPast *past, const FmFinding *finding, FmDeadline deadline);
