/* The calls around the one that takes the input: setting up, finishing, and using the result. */
#pragma once

#include "harness/call.h"

/* Sets a new context's handlers and options; for one that reads a socket, its timeouts alone. */
void fm_follow_configure(FmDraft *draft, const FmObject *context, bool on_socket);

/* The function that tells a context that its input has ended, or NULL. */
FmCallable *fm_follow_finisher(FmDraft *draft, const FmObject *context, const FmCallable *feeder);

/* Whether a function works through input that an object has been given before. */
bool fm_follow_is_driver(const FmCallable *callable, const char *type);

/* Calls a driver, in a loop where it gives a piece at a time, and uses what it gives. */
bool fm_follow_drive(FmDraft *draft, const FmObject *object, FmCallable *driver);

/* Walks, prints and, with `edits`, changes an object. */
void fm_follow_use(FmDraft *draft, const FmObject *object, bool edits);

/* A function of the same object that fills the buffer which `callable` takes, or NULL. */
const FmCallable *fm_follow_filler(const FmCatalog *catalog, const FmCallable *callable);

/* The other way round: the function that takes what `driver` has received for an object. */
FmCallable *fm_follow_answer(const FmCatalog *catalog, const FmCallable *driver, const char *type);
