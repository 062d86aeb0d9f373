#include "patch/check/checks.h"

enum {
    EVIDENCE_LIMIT = 600,
};

bool fm_check_conclude(FmCheck *check, FmCheckResult result, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_free(check->evidence);
    check->evidence = fm_text_clip(g_strdelimit(text, "\r\n\t", ' '), EVIDENCE_LIMIT);
    check->result = result;
    check->pending = false;
    return true;
}
