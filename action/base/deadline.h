/* Points in time by which work must end, and the request to stop that brings them all forward. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Microseconds on the monotonic clock. MIN() gives the earlier of two. */
typedef gint64 FmDeadline;
#define FM_NEVER G_MAXINT64

FmDeadline fm_deadline_in(double seconds);

/* The deadline after `share` (0 to 1) of the time that is left until `deadline`. */
FmDeadline fm_deadline_share(FmDeadline deadline, double share);

/* Never negative. Zero for every deadline once a stop was requested. */
double fm_deadline_left(FmDeadline deadline);
bool fm_deadline_passed(FmDeadline deadline);

/* Sleeps for `seconds`, but not past `deadline`. Returns whether it slept in full. */
bool fm_deadline_sleep(FmDeadline deadline, double seconds);

/* Seconds since `start`, a reading of fm_deadline_in(0). */
double fm_seconds_since(FmDeadline start);

/* Makes SIGINT, SIGTERM and SIGHUP request a stop, so that work is saved on the way out. */
void fm_stop_on_signals(void);
void fm_stop_request(void);
bool fm_stop_requested(void);

/* Takes back a request, but not a signal. */
void fm_stop_withdraw(void);
bool fm_stop_was_signalled(void);
