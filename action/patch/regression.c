#include "patch/regression.h"

#include <string.h>

#include "base/asset.h"
#include "base/limits.h"

#define FLAGS "-g -fsanitize=address,undefined"

enum {
    LITERAL_WIDTH = 90,
};

/* Octal escapes end after three digits, where hexadecimal ones would swallow the next letter. */
static char *string_literal(GBytes *input)
{
    gsize size = 0;
    const guint8 *data = g_bytes_get_data(input, &size);
    GString *text = g_string_new("\n    \"");
    for (gsize at = 0, line_start = 0; at < size; at++) {
        if (text->len - line_start > LITERAL_WIDTH) {
            line_start = text->len;
            g_string_append(text, "\"\n    \"");
        }
        if (data[at] == '\n')
            g_string_append(text, "\\n");
        else if (!g_ascii_isprint(data[at]))
            g_string_append_printf(text, "\\%03o", data[at]);
        else
            g_string_append_printf(text, strchr("\"\\?", data[at]) ? "\\%c" : "%c", data[at]);
    }
    return g_string_free(g_string_append_c(text, '"'), FALSE);
}

static char *as_comment(const char *program)
{
    GString *text = g_string_new(program ? " *\n * This is what the bug takes:\n *\n" : "");
    g_auto(GStrv) lines = fm_text_lines(program ?: "");
    for (char **line = lines; *line; line++)
        if (**line && !strstr(*line, "*/") && !strstr(*line, "/*"))
            g_string_append_printf(text, " *     %s\n", *line);
    return g_string_free(text, FALSE);
}

char *fm_regression_test(const FmFinding *finding)
{
    const FmCrash *crash = &finding->crash;
    g_autofree char *input = string_literal(finding->input);
    g_auto(GStrv) lines = fm_text_lines(finding->harness.source);
    g_autofree char *harness = g_strjoinv("\n", lines);
    g_autofree char *type = g_strcanon(g_strdup(crash->type), G_CSET_a_2_z G_CSET_DIGITS, '-');
    g_autofree char *calls = as_comment(finding->evidence.program);
    /* Another bug on the same input must not keep this test failing. */
    bool is_leak = g_str_equal(type, "memory-leak");
    bool is_program = finding->harness.origin == FM_ORIGIN_PROGRAM;
    return fm_text_fill(
        fm_asset("patch/regression.c"), "FLAGS", is_program ? FLAGS " -Wl,--wrap=main" : FLAGS,
        "CALLS", calls, "PROGRAM", is_program ? fm_asset("patch/regression_program.c") : "", "MAIN",
        is_program ? "__wrap_main" : "main", "ID", finding->id, "TYPE", type, "HARNESS", harness,
        "INPUT", input, "LEAKS", is_leak ? "1" : "0", "HALT",
        crash->recovered && !is_leak ? "1" : "0", "MEGABYTES", G_STRINGIFY(FM_LIMIT_TARGET_MB),
        "SECONDS", G_STRINGIFY(FM_LIMIT_INPUT_SECONDS), NULL);
}
