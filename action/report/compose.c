#include "report/compose.h"

#include "report/markdown.h"

#define DEEPEST_HEADING 6

static void append_string(GString *markdown, char kind, char *text)
{
    char lower = g_ascii_tolower(kind);
    g_autofree char *escaped = lower == 't'   ? fm_markdown_text(text)
                               : lower == 'c' ? fm_markdown_code(text)
                                              : g_strdup(text);
    g_string_append(markdown, escaped);
    if (kind != lower)
        g_free(text);
}

void fm_compose(GString *markdown, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    for (const char *at = format; *at; at++) {
        if (*at != '%')
            g_string_append_c(markdown, *at);
        else if (*++at == 'd')
            g_string_append_printf(markdown, "%d", va_arg(arguments, int));
        else
            append_string(markdown, *at, va_arg(arguments, char *));
    }
    va_end(arguments);
}

void fm_compose_heading(GString *markdown, int level, char *title)
{
    if (level > 0 && level <= DEEPEST_HEADING)
        fm_compose(markdown, "%S %T\n\n", g_strnfill(level, '#'), title);
    else
        fm_compose(markdown, "**%T**\n\n", title);
}
