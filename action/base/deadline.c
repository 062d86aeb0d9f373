#include "base/deadline.h"

#include <signal.h>
#include <stdatomic.h>

#define A_CENTURY (100 * 365 * 24 * 3600.0)

static atomic_bool stop_requested, is_signalled;

FmDeadline fm_deadline_in(double seconds)
{
    return g_get_monotonic_time() + (gint64)(MIN(seconds, A_CENTURY) * G_USEC_PER_SEC);
}

FmDeadline fm_deadline_share(FmDeadline deadline, double share)
{
    return fm_deadline_in(fm_deadline_left(deadline) * share);
}

double fm_deadline_left(FmDeadline deadline)
{
    return stop_requested ? 0 : MAX(0, -fm_seconds_since(deadline));
}

bool fm_deadline_passed(FmDeadline deadline)
{
    return fm_deadline_left(deadline) <= 0;
}

bool fm_deadline_sleep(FmDeadline deadline, double seconds)
{
    FmDeadline wake = fm_deadline_in(seconds);
    for (double left; (left = fm_deadline_left(MIN(wake, deadline))) > 0;)
        g_usleep((gulong)(MIN(left, 0.05) * G_USEC_PER_SEC));
    return wake <= deadline && !stop_requested;
}

double fm_seconds_since(FmDeadline start)
{
    return ((double)g_get_monotonic_time() - (double)start) / G_USEC_PER_SEC;
}

static void on_signal(int number G_GNUC_UNUSED)
{
    is_signalled = true;
    stop_requested = true;
}

void fm_stop_on_signals(void)
{
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGHUP, &action, NULL);
}

void fm_stop_request(void)
{
    stop_requested = true;
}

void fm_stop_withdraw(void)
{
    stop_requested = false;
    if (is_signalled)
        stop_requested = true;
}

bool fm_stop_was_signalled(void)
{
    return is_signalled;
}

bool fm_stop_requested(void)
{
    return stop_requested;
}
