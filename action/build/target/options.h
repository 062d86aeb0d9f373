/* Learns a program's subcommands, options and their values from its code, and from lines that run
 * it. */
#pragma once

#include "record/synopsis.h"

typedef struct {
    GPtrArray *options; /* FmProgramOption */
    GPtrArray *valued;  /* the flags of those that take a value */
    GPtrArray *subcommands;
    GPtrArray *words;   /* that the code compares with, or has in tables: values for any option */
    GPtrArray *endings; /* of the files that it is run on, with repeats */
} FmOptionsSeen;

FmOptionsSeen *fm_options_seen_new(void);
void fm_options_seen_free(FmOptionsSeen *seen);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmOptionsSeen, fm_options_seen_free)

/* Reads getopt strings, tables of long options, and comparisons with arguments. */
void fm_options_seen_in_code(FmOptionsSeen *seen, const char *code);

/* Reads the command lines for `program` in a script, a build file or a manual. Call it after the
 * code. */
void fm_options_seen_in_text(FmOptionsSeen *seen, const char *program, const char *text,
                             bool is_its_manual);

/* Gives each option that takes a value some to try. */
void fm_options_seen_complete(FmOptionsSeen *seen);
