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
    char *id;      /* the fingerprint, which is the id of its finding */
    char *type;    /* "heap-buffer-overflow", "format-string", "memory-leak", "timeout", ... */
    char *message; /* the sanitizer's or the assertion's own line */
    FmAccess access;
    gint64 access_size;
    gint64 region_size;    /* of the buffer that was missed, or 0 */
    gint64 region_offset;  /* of the access from that buffer's start */
    char *variable;        /* that buffer's name, for a stack or global one */
    GPtrArray *stack;      /* FmFrame, innermost first */
    GPtrArray *allocation; /* FmFrame */
    GPtrArray *release;    /* FmFrame */
    char *report;          /* symbolised, for people, with no path of the machine */
} FmCrash;
FM_DECLARE_RECORD(FmCrash, fm_crash)
