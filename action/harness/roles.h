/* What each parameter of a function is for, judged by its type, its name and what is done with it.
 */
#pragma once

#include "record/api.h"

typedef enum {
    FM_PART_UNKNOWN,
    FM_PART_FORBIDDEN, /* a format string, a command, a host, a list of the library's codes */

    /* The ways in, the most direct first. */
    FM_PART_BYTES, /* its partner is an FM_PART_LENGTH or FM_PART_END */
    FM_PART_READER,
    FM_PART_FILE,
    FM_PART_ISTREAM,
    FM_PART_PATH,
    FM_PART_DESCRIPTOR,
    FM_PART_STRING, /* a C++ string or vector */
    FM_PART_TEXT,   /* a C string */

    FM_PART_LENGTH,
    FM_PART_END,
    FM_PART_START, /* a further pointer into the bytes */
    FM_PART_UNIT,  /* the element size of a call like fread */
    FM_PART_FINAL, /* says that no more input follows */

    FM_PART_BUFFER, /* for output; its partner is an FM_PART_CAPACITY */
    FM_PART_CAPACITY,
    FM_PART_SPACE, /* for output, of a size that we can only exceed */
    FM_PART_COUNT, /* how much to put there */
    FM_PART_SINK,  /* a FILE or stream to write to */
    FM_PART_VALUE_OUT,
    FM_PART_OBJECT_OUT,

    FM_PART_OBJECT,
    FM_PART_CALLBACK,
    FM_PART_USER_DATA,

    FM_PART_ENUM,
    FM_PART_FLAGS,
    FM_PART_SWITCH,
    FM_PART_INDEX,
    FM_PART_LIMIT,
    FM_PART_NUMBER,
} FmPartKind;

typedef struct {
    FmPartKind kind;
    int partner; /* the position of the parameter that goes with it, or -1 */
} FmPart;

/* One FmPart for each parameter. */
FmPart *fm_roles_classify(const FmApiFunction *function);

/* The position of the parameter that is the best way in, or -1. */
int fm_roles_find_input(const FmApiFunction *function, const FmPart *parts);

/* Whether the library, or its callers, show that NULL is a fit argument. */
bool fm_roles_accepts_null(const FmApiFunction *function, const FmParameter *parameter);

/* Whether the project's callers mostly pass NULL. */
bool fm_roles_usually_null(const FmParameter *parameter);

/* The position in a callback's signature of the buffer that it is to fill or take, or -1. */
int fm_roles_callback_buffer(const FmType *callback);

bool fm_type_is_bytes(const FmType *type);
bool fm_type_is_number(const FmType *type);
