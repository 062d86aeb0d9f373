/* Gets the stack of a crash from gdb, where no sanitizer printed one. */
#pragma once

#include "sandbox/target.h"

/* Addresses (as in fault.h), innermost first. Empty where the input does not crash under gdb. */
GPtrArray *fm_debugger_stack(const FmTarget *target, GBytes *input, FmDeadline deadline);

/* The same from what assets/stack.gdb printed. */
GPtrArray *fm_debugger_parse(const char *text);
