/* fuzzmend serve: shows a stored state in the dashboard. */
#include "base/deadline.h"
#include "base/log.h"
#include "cmd/command.h"
#include "dashboard/dashboard.h"
#include "state/store/store.h"

/* Opens the state anew each time, so that the page follows later runs and never holds one up. */
static FmReport *read_report(void *state, GError **error)
{
    g_autoptr(FmStore) store = fm_store_open(state, FM_STORE_READ, error);
    return store ? fm_store_report(store, error) : NULL;
}

static FmExit serve(FmOptions *options, GError **error)
{
    g_autoptr(FmReport) readable = read_report(options->state, error);
    if (!readable)
        return FM_EXIT_FAILED;
    FmDashboardOptions settings = {
        .port = options->port,
        .root = options->source,
        .report = read_report,
        .data = options->state,
    };
    g_autoptr(FmDashboard) dashboard = fm_dashboard_start(&settings, error);
    if (!dashboard)
        return FM_EXIT_FAILED;
    fm_log_print("Serving at %s until you press Ctrl-C", fm_dashboard_address(dashboard));
    while (!fm_stop_requested())
        fm_deadline_sleep(FM_NEVER, 60);
    return FM_EXIT_PASSED;
}

const FmSubcommand fm_cmd_serve = {
    .name = "serve",
    .arguments = "",
    .summary = "Show the state in a dashboard on 127.0.0.1",
    .scope = FM_FOR_SERVE,
    .run = serve,
};
