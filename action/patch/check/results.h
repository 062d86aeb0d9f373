/* Compares what clean inputs give with and without a patch: output, exit status, return values. */
#pragma once

#include "patch/check/trial.h"

typedef struct {
    bool visible;     /* whether any result could be seen */
    GPtrArray *valid; /* GBytes: the samples that the project takes for more than junk */
    guint differences;
    guint refusals;  /* those of them that the project took, and now treats as it treats junk */
    char *complaint; /* how the first sample that matters changed, or NULL */
} FmResults;

void fm_results_clear(FmResults *results);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FmResults, fm_results_clear)

/* For a trial that is built, and whose baseline has its clean inputs. */
bool fm_results_compare(FmTrial *trial, FmResults *results, FmDeadline deadline, GError **error);
