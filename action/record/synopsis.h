/* How a program is run. Kept in the FmHarness.plan of a program. */
#pragma once

#include "record/record.h"

/* In a command line, these stand for the input's file and for a file to write. */
#define FM_SYNOPSIS_INPUT "@@"
#define FM_SYNOPSIS_OUTPUT "@OUT"

typedef struct {
    GPtrArray *words; /* the input is on stdin too */
    int options_at;   /* how many of them come before further options */
} FmCommandLine;
FM_DECLARE_RECORD(FmCommandLine, fm_command_line)

typedef struct {
    char *flag;        /* with its "=", where the value is joined to it */
    GPtrArray *values; /* empty where it takes none */
} FmProgramOption;
FM_DECLARE_RECORD(FmProgramOption, fm_program_option)

/*
 * The first option byte of an input's trailer picks the line. Each of its calls picks an option,
 * and the first argument of that picks the value.
 */
typedef struct {
    GPtrArray *lines;   /* FmCommandLine; the first is for an input with no trailer */
    GPtrArray *options; /* FmProgramOption */
    char *input_name;   /* of the input's file, with the ending that the tests give it */
} FmSynopsis;
FM_DECLARE_RECORD(FmSynopsis, fm_synopsis)

enum {
    FM_SYNOPSIS_MOST_OPTIONS = 4 /* in one run */
};
