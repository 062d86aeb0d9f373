/* Joins the calls that the wrapper recorded into what was compiled and what that went into. */
#pragma once

#include "build/project/invocation.h"

typedef struct {
    FmUnit *unit;
    FmCallEnd end;
} FmCompilation;

typedef struct {
    char *file;
    bool is_library;
    GPtrArray *members;   /* FmCompilation, which the trace owns */
    GPtrArray *foreign;   /* objects that no recorded call made */
    GPtrArray *libraries; /* as in FmInvocation */
} FmProduct;

typedef struct {
    GPtrArray *compilations;
    GPtrArray *products;
} FmTrace;

/* Skips lines that make no sense. A later call for the same output replaces the earlier. */
FmTrace *fm_trace_parse(const char *text);
void fm_trace_free(FmTrace *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmTrace, fm_trace_free)

/* Takes `unit`. */
FmCompilation *fm_trace_add(FmTrace *trace, FmUnit *unit);

/* Whether any link names that library. */
bool fm_trace_links(const FmTrace *trace, const FmProduct *library);

/* Whether a library of that file's name, or that -l flag, was made. */
bool fm_trace_makes(const FmTrace *trace, const char *library);

/* Moves every path at or below the folder `from` to `to`. */
void fm_trace_rename(FmTrace *trace, const char *from, const char *to);
