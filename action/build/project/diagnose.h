/* Reads from a failed build's log what it lacks, or else its first error. */
#pragma once

#include "record/record.h"

typedef enum {
    FM_NEED_HEADER,
    FM_NEED_LIBRARY, /* as -l names it */
    FM_NEED_MODULE,  /* of pkg-config, CMake or Meson */
    FM_NEED_TOOL,
    FM_NEED_MACRO, /* of autoconf */
    FM_NEED_SYMBOL,
    FM_NEED_WORD, /* of a complaint in a project's own words */
} FmNeedKind;

typedef struct {
    FmNeedKind kind;
    char *name;
} FmNeed;
FM_DECLARE_RECORD(FmNeed, fm_need)

/* The surest first, since logs also mention what is optional. */
GPtrArray *fm_diagnose_needs(const char *log);

/* The rest of a sentence, such as "failed: ...", and the remedy. */
char *fm_diagnose_error(const char *log);
