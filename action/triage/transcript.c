#include "triage/transcript.h"

enum {
    FRAMES_SHOWN = 24,
    REPORT_BYTES = 16 * 1024,
};

static void add_place(GString *text, const FmFrame *frame)
{
    g_string_append(text, frame->function);
    if (frame->path)
        g_string_append_printf(text, " %s:%d", frame->path, frame->line);
    if (frame->path && frame->column)
        g_string_append_printf(text, ":%d", frame->column);
}

/* Appends frames of a stack of which `*shown` came before. That is -1 once the stack has ended. */
static void add_frames(GString *text, const GPtrArray *frames, int *shown)
{
    FM_EACH(const FmFrame, frame, frames) {
        if (*shown == FRAMES_SHOWN)
            g_string_append(text, "    ...\n");
        if (*shown < 0 || *shown == FRAMES_SHOWN) {
            *shown = -1;
            return;
        }
        g_string_append_printf(text, "    #%d ", *shown);
        add_place(text, frame);
        g_string_append_c(text, '\n');
        *shown = fm_symbols_is_entry(frame) ? -1 : *shown + 1;
    }
}

/* Without the "==123==" of the process. */
static const char *without_prefix(const char *line)
{
    const char *end = g_str_has_prefix(line, "==") ? strstr(line + 2, "==") : NULL;
    return end ? end + 2 : line;
}

void fm_transcript_hide_paths(char **text, const FmTarget *target)
{
    if (!strchr(*text, '/'))
        return;
    g_autofree char *harness_folder = g_path_get_dirname(target->harness_file);
    g_autofree char *program_folder = g_path_get_dirname(target->program);
    const char *folders[] = {target->sandbox_root, harness_folder, program_folder};
    GString *hidden = g_string_new(*text);
    for (gsize i = 0; i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *prefix = g_strconcat(folders[i], "/", NULL);
        g_string_replace(hidden, prefix, "", 0);
    }
    g_free(*text);
    *text = g_string_free(hidden, false);
}

char *fm_transcript(const FmFault *fault, const FmSymbols *symbols, const FmTarget *target)
{
    const FmCrash *crash = fault->crash;
    GString *text = g_string_new(NULL);
    int shown = 0;
    if (fault->lines->len == 0 || !strstr(fault->lines->pdata[0], crash->message))
        g_string_append_printf(text, "%s\n", crash->message);
    if (fault->lines->len == 0)
        add_frames(text, crash->stack, &shown);
    FM_EACH(const char, line, fault->lines) {
        g_autofree char *address = fm_fault_line_address(line);
        if (address) {
            add_frames(text, fm_symbols_frames(symbols, address), &shown);
        } else if (!strstr(line, "HINT: ") && !strstr(line, "*are* supported") &&
                   !strstr(line, "can not provide additional info")) {
            g_string_append_printf(text, "%s\n", without_prefix(line));
            shown = 0;
        }
    }
    while (g_str_has_suffix(text->str, "\n\n"))
        g_string_truncate(text, text->len - 1);
    g_string_append_printf(text, "\nSUMMARY: %s", crash->type);
    if (fm_crash_site(crash)) {
        g_string_append(text, " in ");
        add_place(text, fm_crash_site(crash));
    }
    g_string_append_c(text, '\n');
    g_autofree char *whole = g_string_free(text, false);
    fm_transcript_hide_paths(&whole, target);
    return fm_text_clip(whole, REPORT_BYTES);
}
