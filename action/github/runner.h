/* What a step tells the Actions runner: annotations, its summary and its outputs. */
#pragma once

#include "base/error.h"

/* GitHub shows this many annotations of each level from one step. */
#define FM_RUNNER_ANNOTATIONS 10

/* GitHub drops a step's summary that is longer, in bytes. */
#define FM_RUNNER_SUMMARY_LIMIT ((gsize)1 << 20)

typedef struct {
    const char *level; /* "error", "warning" or "notice" */
    const char *title;
    const char *text;
    const char *path; /* NULL where it is about no file */
    int line;
} FmAnnotation;

/* The workflow command, as one line in which no part of the annotation can start another. */
char *fm_runner_annotation(const FmAnnotation *annotation);

/* Each of these does nothing outside a workflow, and warns where the runner's file is unwritable.
 */
void fm_runner_annotate(const FmAnnotation *annotation);
void fm_runner_add_summary(const char *markdown);

/* `value` is one line. */
void fm_runner_set_output(const char *name, const char *value);

/* Repeats as annotations the warnings that were logged, so that the run's page shows them. */
void fm_runner_annotate_warnings(void);
