/* Appends to Markdown from a format whose arguments are escaped as they go in. */
#pragma once

#include <glib.h>

/*
 * `format` is trusted. In it %t takes a string as fm_markdown_text does, %c as fm_markdown_code
 * does and %s as it is; in upper case they also free the string. %d takes an int.
 */
void fm_compose(GString *markdown, const char *format, ...);

/* A heading of `level`, or a bold line for 0 and for levels that Markdown lacks. Frees `title`. */
void fm_compose_heading(GString *markdown, int level, char *title);
