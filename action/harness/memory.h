/* Arguments that are memory: the input in each of its forms, and room for output. */
#pragma once

#include "harness/call.h"

/* Each fills in `argument` for the parameter at `position`, or says why not. */
bool fm_memory_fill_input(FmDraft *draft, FmCall *call, guint position, FmArgument *argument);
bool fm_memory_fill_output(FmDraft *draft, FmCall *call, guint position, FmArgument *argument);

/* The fields through which a struct takes bytes, and gives them where it is a stream. */
typedef struct {
    const FmParameter *in;
    const FmParameter *in_size;
    const FmParameter *out;
    const FmParameter *out_size;
} FmWindow;

/* All NULL where the struct has no such fields. */
FmWindow fm_memory_window(const FmDefinition *definition);

/* Appends the lines that point an object's window at the input. */
void fm_memory_attach(const FmWindow *window, const FmObject *object, GPtrArray *lines);

/* `name`, which is a uint8_t *, as a pointer of another type. */
char *fm_memory_cast(const FmType *type, const char *name);
