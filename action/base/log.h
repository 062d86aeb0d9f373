/* Messages for people, on stderr, safe for a terminal and a workflow log. Any thread may call. */
#pragma once

#include <glib.h>
#include <stdbool.h>

void fm_log_info(const char *format, ...) G_GNUC_PRINTF(1, 2);
void fm_log_error(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Shown once per text, and remembered for the report. */
void fm_log_warn(const char *format, ...) G_GNUC_PRINTF(1, 2);
GPtrArray *fm_log_warnings(void);

/* Shown only with --verbose, behind the seconds since the start. */
void fm_log_debug(const char *format, ...) G_GNUC_PRINTF(1, 2);
void fm_log_set_verbose(bool verbose);

/* A live line on a terminal; elsewhere a plain line, at most every ten seconds. */
void fm_log_progress(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* A command's result, on stdout, made safe in the same way. Ends the line. */
void fm_log_print(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* From now on `secret` is replaced by "[redacted]" in all of the above and by fm_log_redact. */
void fm_log_add_secret(const char *secret);
char *fm_log_redact(const char *text);

/* Once aliases are in use, `id` is shown as `alias` in all messages but results. */
void fm_log_add_alias(const char *id, const char *alias);
void fm_log_use_aliases(void);
