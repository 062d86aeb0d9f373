/* What the dashboard answers at each address, from a report that it refreshes sparingly. */
#pragma once

#include "dashboard/dashboard.h"

typedef struct FmDashboardApi FmDashboardApi;

FmDashboardApi *fm_dashboard_api_new(const FmDashboardOptions *options);
void fm_dashboard_api_free(FmDashboardApi *api);

typedef struct {
    unsigned status;
    const char *type;
    char *body;
} FmDashboardReply;

/* `file` is the query's "path", or NULL. For one thread at a time. */
FmDashboardReply fm_dashboard_api_get(FmDashboardApi *api, const char *address, const char *file);

/* {"error": message} */
FmDashboardReply fm_dashboard_api_refuse(unsigned status, const char *message);
