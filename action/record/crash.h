/* What one replay of a failing input showed. */
#pragma once

#include "record/record.h"

typedef enum {
    FM_OWNER_SYSTEM,
    FM_OWNER_PROJECT,
    FM_OWNER_HARNESS,
} FmOwner;
extern const char *const fm_owner_names[];

typedef struct {
    char *function;
    char *path; /* relative to the repository in a frame of the project */
    int line;
    int column;
    int function_line; /* where the function starts, or 0 */
    FmOwner owner;
} FmFrame;
FM_DECLARE_RECORD(FmFrame, fm_frame)

typedef enum {
    FM_ACCESS_UNKNOWN,
    FM_ACCESS_READ,
    FM_ACCESS_WRITE,
} FmAccess;
extern const char *const fm_access_names[];

typedef struct {
    char *id;       /* the fingerprint; a finding keeps its first one as its id */
    char *type;     /* "heap-buffer-overflow", "format-string", "memory-leak", "timeout", ... */
    char *message;  /* the sanitizer's or the assertion's own line */
    bool recovered; /* the input ran on past it: undefined behaviour, or a leak */
    bool sampled;   /* the stack is what several looks at a long-running input had in common */
    FmAccess access;
    gint64 access_size;
    gint64 region_size;    /* of the buffer that was missed, or 0 */
    gint64 region_offset;  /* of the access from that buffer's start */
    char *variable;        /* that buffer's name, for a stack or global one */
    GPtrArray *stack;      /* FmFrame, innermost first */
    GPtrArray *allocation; /* FmFrame */
    GPtrArray *release;    /* FmFrame */
    char *report;          /* symbolised, for people, with no path of the machine */
    int site;              /* the index in `stack` of the frame that is held responsible */
    char *statement;       /* the source of that frame, without layout and comments */
    char *function_digest; /* of that frame's whole function, likewise */
    /* What tells whether two statements fail for one cause; triage/cause.h sets them. */
    char *cause;  /* shared by all that one edit cures, or NULL; its last line names any place */
    char *buffer; /* names the project's own object that was overrun, or NULL */
    GPtrArray *bounds; /* the indexes and lengths that led out of it */
    char *block;       /* the blocks of its function that the statement stands in */
} FmCrash;
FM_DECLARE_RECORD(FmCrash, fm_crash)

/* The frame that is held responsible, or NULL where the stack is empty. */
const FmFrame *fm_crash_site(const FmCrash *crash);

/* Names the place and the project's functions that lead to it, whatever their lines and order. */
char *fm_crash_route(const FmCrash *crash);

/* The type of a crash that an engine saw and no replay did. */
#define FM_CRASH_UNREPEATED "unrepeated-crash"

/* The index of the first frame from `start` on that is not the system's, or -1. */
int fm_stack_next_own(const GPtrArray *stack, int start);

/* The innermost frame of `owner`, or NULL. */
const FmFrame *fm_stack_first(const GPtrArray *stack, FmOwner owner);
