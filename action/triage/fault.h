/* Reads what sanitizers printed, unsymbolised, into facts and lists of addresses. */
#pragma once

#include "record/crash.h"
#include "sandbox/replay.h"

/* Starts a harness's line of type, function, path, line and message, with tabs between them. */
#define FM_FAULT_DIFFERS "Results differ: "

/* An address is the text "MODULE+0xOFFSET", or empty where it lies in no module. */
typedef struct {
    FmCrash *crash;   /* its facts, as yet without frames, id and report */
    GPtrArray *stack; /* addresses, innermost first, as are the next two */
    GPtrArray *allocation;
    GPtrArray *release;
    GPtrArray *samples; /* for a limit that was passed: stacks from earlier moments */
    GPtrArray *lines;   /* of the report */
} FmFault;

/*
 * An FmFault for each thing that went wrong in a replay: first what ended it, if anything did, then
 * undefined behaviour and leaks as they were met. None where only the sanitizer itself failed.
 */
GPtrArray *fm_faults_parse(const FmReplay *replay);

/* The address in a line of a stack, or NULL for any other line. */
char *fm_fault_line_address(const char *line);
