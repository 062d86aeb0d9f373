#include "dashboard/api.h"

#include <microhttpd.h>

#include "base/deadline.h"
#include "report/html.h"
#include "report/page.h"
#include "report/schema.h"

#define SHORTEST_REST_SECONDS 1.0

/* Resting this many times as long as a refresh took keeps it to a small share of one core. */
#define REST_FACTOR 30

struct FmDashboardApi {
    FmDashboardOptions options;
    char *root;
    FmDeadline stale;
    FmReport *report; /* NULL while there is a `failure` */
    GError *failure;
    char *document; /* these two are rendered when they are first asked for */
    char *page;
};

FmDashboardApi *fm_dashboard_api_new(const FmDashboardOptions *options)
{
    FmDashboardApi *api = g_new0(FmDashboardApi, 1);
    api->options = *options;
    api->root = g_strdup(options->root);
    return api;
}

static void forget(FmDashboardApi *api)
{
    g_clear_pointer(&api->report, fm_report_free);
    g_clear_error(&api->failure);
    g_clear_pointer(&api->document, g_free);
    g_clear_pointer(&api->page, g_free);
}

void fm_dashboard_api_free(FmDashboardApi *api)
{
    forget(api);
    g_free(api->root);
    g_free(api);
}

/* Puts the next refresh off in proportion to the work that began at `start`. */
static void rest_for(FmDashboardApi *api, FmDeadline start)
{
    double seconds = MAX(SHORTEST_REST_SECONDS, REST_FACTOR * fm_seconds_since(start));
    api->stale = MAX(api->stale, fm_deadline_in(seconds));
}

static void refresh(FmDashboardApi *api)
{
    FmDeadline start = fm_deadline_in(0);
    if (start < api->stale)
        return;
    forget(api);
    api->report = api->options.report(api->options.data, &api->failure);
    rest_for(api, start);
}

static char *render_document(FmDashboardApi *api, G_GNUC_UNUSED const char *file)
{
    if (!api->document) {
        FmDeadline start = fm_deadline_in(0);
        g_autoptr(cJSON) document = fm_schema_write(api->report);
        api->document = fm_json_print(document, true);
        rest_for(api, start);
    }
    return g_strdup(api->document);
}

static char *render_page(FmDashboardApi *api, G_GNUC_UNUSED const char *file)
{
    if (!api->page) {
        FmDeadline start = fm_deadline_in(0);
        g_autoptr(FmSources) sources = fm_sources_new(api->root);
        g_autoptr(cJSON) page = fm_page_describe(api->report, sources);
        cJSON_AddBoolToObject(page, "live", api->options.live);
        api->page = fm_json_print(page, false);
        rest_for(api, start);
    }
    return g_strdup(api->page);
}

static char *render_source(FmDashboardApi *api, const char *file)
{
    g_autoptr(FmSources) sources = fm_sources_new(api->root);
    g_autoptr(cJSON) source = fm_page_source(api->report, sources, file);
    return source ? fm_json_print(source, false) : NULL;
}

static const struct {
    const char *address;
    char *(*render)(FmDashboardApi *api, const char *file);
} routes[] = {
    {"/api/report", render_document},
    {"/api/page", render_page},
    {"/api/source", render_source},
};

FmDashboardReply fm_dashboard_api_refuse(unsigned status, const char *message)
{
    g_autoptr(cJSON) json = cJSON_CreateObject();
    fm_json_add_string(json, "error", message);
    return (FmDashboardReply){status, "application/json", fm_json_print(json, false)};
}

FmDashboardReply fm_dashboard_api_get(FmDashboardApi *api, const char *address, const char *file)
{
    if (g_str_equal(address, "/"))
        return (FmDashboardReply){MHD_HTTP_OK, "text/html; charset=utf-8", fm_html_render_served()};
    for (gsize index = 0; index < G_N_ELEMENTS(routes); index++) {
        if (!g_str_equal(address, routes[index].address))
            continue;
        refresh(api);
        if (!api->report)
            return fm_dashboard_api_refuse(MHD_HTTP_SERVICE_UNAVAILABLE, api->failure->message);
        char *body = routes[index].render(api, file);
        if (body)
            return (FmDashboardReply){MHD_HTTP_OK, "application/json", body};
        return fm_dashboard_api_refuse(
            MHD_HTTP_NOT_FOUND, "That is no file that coverage counts, or it cannot be read.");
    }
    return fm_dashboard_api_refuse(MHD_HTTP_NOT_FOUND, "Nothing is here. Try / or /api/report.");
}
