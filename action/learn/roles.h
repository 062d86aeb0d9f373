/* What each parameter of a function is for, by its type, its body and its callers. */
#pragma once

#include "record/api.h"

typedef enum {
    FM_ARG_UNKNOWN,
    FM_ARG_FORBIDDEN, /* a format string, a command or a host */

    /* What can carry the input, the most direct first. */
    FM_ARG_BYTES, /* its partner is an FM_ARG_LENGTH or FM_ARG_END */
    FM_ARG_READER,
    FM_ARG_FILE,
    FM_ARG_ISTREAM,
    FM_ARG_PATH,
    FM_ARG_DESCRIPTOR,
    FM_ARG_STRING, /* a C++ string, view or vector */
    FM_ARG_TEXT,   /* a C string */
    FM_ARG_FRAME,  /* of a size that the call does not state */

    FM_ARG_LENGTH,
    FM_ARG_END,
    FM_ARG_START, /* a further pointer into the bytes */
    FM_ARG_UNIT,  /* the element size of a call like fread */
    FM_ARG_FINAL, /* says that no more input follows */

    FM_ARG_BUFFER, /* for output; its partner is an FM_ARG_CAPACITY */
    FM_ARG_CAPACITY,
    FM_ARG_SPACE, /* for output, of a size that we can only exceed */
    FM_ARG_COUNT, /* how much to put there */
    FM_ARG_ROWS,
    FM_ARG_SINK, /* a FILE or stream to write to */
    FM_ARG_VALUE_OUT,
    FM_ARG_OBJECT_OUT,

    FM_ARG_OBJECT,
    FM_ARG_CALLBACK,
    FM_ARG_USER_DATA,
    FM_ARG_NUMBER,
} FmArgKind;

typedef struct {
    FmArgKind kind;
    int partner;    /* the position of the parameter that goes with it, or -1 */
    bool is_unsure; /* only its place says so */
} FmArg;

/* One FmArg for each parameter. `lengths` has a bit for each that callers give a length for. */
FmArg *fm_roles_classify(const FmApiFunction *function, guint lengths);

/* The position of the parameter that carries input best, or -1. */
int fm_roles_find_input(const FmApiFunction *function, const FmArg *args);

bool fm_roles_is_input(FmArgKind kind);

/* Whether the library, or its callers, show that NULL is a fit argument. */
bool fm_roles_accepts_null(const FmApiFunction *function, const FmParameter *parameter);

/* Whether the project's callers mostly pass NULL. */
bool fm_roles_usually_null(const FmParameter *parameter);

/* The position in a callback's signature of the buffer that it is to fill or take, or -1. */
int fm_roles_callback_buffer(const FmType *callback);

/* Whether it is a callback that fills a buffer. */
bool fm_roles_is_reader(const FmType *callback);

bool fm_roles_is_bytes(const FmType *type);
bool fm_roles_is_number(const FmType *type);
