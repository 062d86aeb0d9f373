/* Reads the cause of a failed build from its log, and knows the packages that builds often miss. */
#pragma once

#include <glib.h>

/* One or two sentences: what was missing and how to install it, or else the first error. */
char *fm_diagnose_log(const char *log);

/* Adds the flags that link the libraries whose headers `code` includes. */
void fm_diagnose_add_libraries(GPtrArray *link_flags, const char *code);
