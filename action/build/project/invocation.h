/* Reads the command line of a compiler or archiver. */
#pragma once

#include "record/project.h"

/* The wrapper appends its calls to the file that the first names, and obeys the second. */
#define FM_TRACE_VARIABLE "FUZZMEND_TRACE"
#define FM_DEFER_VARIABLE "FUZZMEND_DEFER"

#define FM_WRAP_FLAG "-Wl,--wrap="
#define FM_DEFAULT_CXX_STANDARD "-std=gnu++17"

typedef enum {
    FM_TOOL_CC,
    FM_TOOL_CXX,
    FM_TOOL_AR,
} FmTool;

typedef enum {
    FM_CALL_DONE,
    FM_CALL_FAILED,
    FM_CALL_DEFERRED, /* a test or example, whose compilation waits until the tests are run */
} FmCallEnd;

/* One line of the trace. */
typedef struct {
    FmTool tool;
    char *directory;
    GPtrArray *arguments;
    FmCallEnd end;
} FmCall;
FM_DECLARE_RECORD(FmCall, fm_call)

typedef enum {
    FM_MAKES_NOTHING, /* preprocesses, answers a question, or probes for a configure script */
    FM_MAKES_OBJECTS,
    FM_MAKES_LIBRARY,
    FM_MAKES_PROGRAM,
} FmMakes;

/* What a call means. Every path is absolute. */
typedef struct {
    FmMakes makes;
    bool is_probe;
    char *output;     /* NULL where the compiler chooses the name */
    GPtrArray *units; /* FmUnit, with only such flags as change what the code means */
    GPtrArray *objects;
    GPtrArray *libraries; /* -l, -L, library files and FM_WRAP_FLAG */
} FmInvocation;
FM_DECLARE_RECORD(FmInvocation, fm_invocation)

FmInvocation *fm_invocation_read(const FmCall *call);

/* The folder that a flag adds to the search for headers, or NULL. */
const char *fm_invocation_include_folder(const char *flag);

/* The header that a flag includes before the source, or NULL. */
const char *fm_invocation_included_header(const char *flag);
