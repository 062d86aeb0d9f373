/* Runs a program of the user's own, such as age, gh or git, with their environment and terminal. */
#pragma once

#include <glib.h>

/*
 * What the NULL-terminated `argv` wrote to stdout, as text. A failure is an error with its last
 * words. Nothing of the project under test may run this way: that goes through sandbox/command.h.
 */
char *fm_tool_run(const char *const *argv, GError **error);
