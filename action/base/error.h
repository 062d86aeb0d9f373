/* The one error domain, whose codes decide the exit status. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    FM_ERROR_USAGE,   /* wrong usage, configuration or input, or input past a limit: exit 2 */
    FM_ERROR_FAILED,  /* could not do the job: exit 3, as are the codes below */
    FM_ERROR_BUILD,   /* the compiler or build system said no; the message has its words */
    FM_ERROR_TIMEOUT, /* the deadline passed first */
} FmError;

#define FM_ERROR fm_error_quark()
GQuark fm_error_quark(void);

/* Sets `error` and returns false. A message names what failed, why, and what to do. */
bool fm_fail(GError **error, FmError code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* The same, as FM_ERROR_FAILED, with ": " and the text of errno appended. */
bool fm_fail_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
