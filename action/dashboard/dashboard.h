/* Serves a report's pages and a read-only JSON API on the loopback address. */
#pragma once

#include "record/report.h"

typedef struct FmDashboard FmDashboard;

typedef struct {
    int port;         /* 0 for any that is free */
    const char *root; /* a copy of the repository, for source; it may be NULL */
    bool live;        /* a run is under way, so that it has neither passed nor failed yet */
    /*
     * Returns how things stand now. It is called on the dashboard's thread, only to answer a
     * request and at most once a second. The slower it is, the less often it is called.
     */
    FmReport *(*report)(void *data, GError **error);
    void *data;
} FmDashboardOptions;

/* Starts the thread. A busy port is FM_ERROR_FAILED, with a message that can serve as a warning. */
FmDashboard *fm_dashboard_start(const FmDashboardOptions *options, GError **error);

/* Waits for the thread, after which the callback is not called again. */
void fm_dashboard_stop(FmDashboard *dashboard);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmDashboard, fm_dashboard_stop)

/* "http://127.0.0.1:8765/" */
const char *fm_dashboard_address(const FmDashboard *dashboard);
