#include "base/error.h"

#include <errno.h>

G_DEFINE_QUARK(fuzzmend, fm_error)

bool fm_fail(GError **error, FmError code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(FM_ERROR, code, format, arguments));
    va_end(arguments);
    return false;
}

bool fm_fail_errno(GError **error, const char *format, ...)
{
    int number = errno;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *what = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    const char *remedy = number == ENOSPC || number == EDQUOT ? ". Free some disk space" : "";
    return fm_fail(error, FM_ERROR_FAILED, "%s: %s%s", what, g_strerror(number), remedy);
}
