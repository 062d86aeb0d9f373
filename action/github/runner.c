#include "github/runner.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/environment.h"
#include "base/log.h"
#include "base/text.h"

#define TEXT_LIMIT 4000
#define PROPERTY_LIMIT 1000

static void append_escaped(GString *line, const char *text, gsize limit, const char *reserved)
{
    g_autofree char *redacted = fm_log_redact(text);
    g_autofree char *clipped = fm_text_clip(redacted, limit);
    for (const char *at = clipped; *at; at++) {
        if (strchr(reserved, *at))
            g_string_append_printf(line, "%%%02X", *at);
        else if (*at == '[' && g_str_has_suffix(line->str, "##"))
            g_string_append(line, " ["); /* the older form of a command, valid anywhere in a line */
        else
            g_string_append_c(line, g_ascii_iscntrl(*at) ? ' ' : *at);
    }
}

char *fm_runner_annotation(const FmAnnotation *annotation)
{
    GString *line = g_string_new(NULL);
    g_string_printf(line, "::%s ", annotation->level);
    if (annotation->path) {
        g_string_append(line, "file=");
        append_escaped(line, annotation->path, PROPERTY_LIMIT, "%\r\n:,");
        g_string_append_printf(line, ",line=%d,", MAX(annotation->line, 1));
    }
    g_string_append(line, "title=");
    append_escaped(line, annotation->title, PROPERTY_LIMIT, "%\r\n:,");
    g_string_append(line, "::");
    append_escaped(line, annotation->text, TEXT_LIMIT, "%\r\n");
    return g_string_free(line, FALSE);
}

void fm_runner_annotate(const FmAnnotation *annotation)
{
    if (!fm_environment("GITHUB_REPOSITORY"))
        return;
    /* Not through the log, whose job is to keep commands from the runner. */
    g_autofree char *line = fm_runner_annotation(annotation);
    puts(line);
    fflush(stdout);
}

void fm_runner_annotate_warnings(void)
{
    g_autoptr(GPtrArray) warnings = fm_log_warnings();
    FM_EACH(const char, warning, warnings)
        fm_runner_annotate(&(FmAnnotation){"warning", "fuzzmend", warning});
}

static void append_line(const char *variable, const char *text)
{
    const char *path = fm_environment(variable);
    if (!path)
        return;
    FILE *file = fopen(path, "ae");
    bool written = file && fprintf(file, "%s\n", text) >= 0;
    if ((file && fclose(file) != 0) || !written)
        fm_log_warn("could not write to %s: %s", variable, g_strerror(errno));
}

void fm_runner_add_summary(const char *markdown)
{
    g_autofree char *redacted = fm_log_redact(markdown);
    g_autofree char *clipped = fm_text_clip(redacted, FM_RUNNER_SUMMARY_LIMIT - 1);
    append_line("GITHUB_STEP_SUMMARY", clipped);
}

void fm_runner_set_output(const char *name, const char *value)
{
    g_autofree char *line = g_strdelimit(g_strconcat(name, "=", value, NULL), "\r\n", ' ');
    append_line("GITHUB_OUTPUT", line);
}
