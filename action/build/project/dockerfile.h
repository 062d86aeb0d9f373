/* Reads what a fuzzing script expects from the Dockerfile that stands beside it. */
#pragma once

#include "record/record.h"

/* Paths are absolute, as in the image, where $SRC is /src. */
typedef struct {
    char *checkout;         /* where the repository goes; NULL if the file does not say */
    char *directory;        /* where the script starts */
    GPtrArray *copies;      /* pairs: a pattern in the repository, and where it goes */
    GPtrArray *environment; /* pairs: a name and its value */
    GPtrArray *packages;    /* those that it installs */
    GPtrArray *skipped;     /* the steps that we cannot follow */
} FmDockerfile;
FM_DECLARE_RECORD(FmDockerfile, fm_dockerfile)

FmDockerfile *fm_dockerfile_parse(const char *text);
