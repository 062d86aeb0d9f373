/* Gets the stack of a crash from gdb, where no sanitizer printed one. */
#pragma once

#include "sandbox/target.h"

typedef struct FmDebugger FmDebugger;

/* Borrows `target`. Any thread may call. */
FmDebugger *fm_debugger_new(const FmTarget *target);
void fm_debugger_free(FmDebugger *debugger);

/*
 * Addresses (as in fault.h), innermost first. Empty where the input does not crash under gdb.
 * `sign` is all that is known of the crash without it. gdb is slow, so a sign that has only ever
 * led to one stack is looked into less and less often.
 */
GPtrArray *fm_debugger_stack(FmDebugger *debugger, GBytes *input, const char *sign,
                             FmDeadline deadline);

/* The same from what assets/stack.gdb printed. */
GPtrArray *fm_debugger_parse(const char *text);
