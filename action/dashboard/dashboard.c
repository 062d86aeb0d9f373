#include "dashboard/dashboard.h"

#include <errno.h>
#include <microhttpd.h>
#include <netinet/in.h>
#include <unistd.h>

#include "dashboard/api.h"

#define MOST_CONNECTIONS 64U
#define IDLE_SECONDS 15U

struct FmDashboard {
    struct MHD_Daemon *daemon;
    FmDashboardApi *api;
    char *address;
};

static const char *const headers[][2] = {
    {"Allow", "GET, HEAD"},
    {"Cache-Control", "no-store"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"X-Content-Type-Options", "nosniff"},
    {"X-Frame-Options", "DENY"},
};

/*
 * A site whose name is made to resolve to 127.0.0.1 could otherwise read the findings. Any port
 * will do, so that a tunnel works.
 */
static bool is_local_host(const char *host)
{
    return host && g_regex_match_simple("\\A(127\\.0\\.0\\.1|localhost|\\[::1\\])(:[0-9]+)?\\z",
                                        host, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static FmDashboardReply route(FmDashboard *dashboard, struct MHD_Connection *connection,
                              const char *method, const char *address)
{
    if (!is_local_host(MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Host")))
        return fm_dashboard_api_refuse(MHD_HTTP_FORBIDDEN,
                                       "The host must be 127.0.0.1 or localhost.");
    if (!g_str_equal(method, "GET") && !g_str_equal(method, "HEAD"))
        return fm_dashboard_api_refuse(MHD_HTTP_METHOD_NOT_ALLOWED, "The dashboard is read-only.");
    const char *file = MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, "path");
    return fm_dashboard_api_get(dashboard->api, address, file);
}

static enum MHD_Result answer(void *dashboard, struct MHD_Connection *connection,
                              const char *address, const char *method,
                              G_GNUC_UNUSED const char *version, G_GNUC_UNUSED const char *upload,
                              G_GNUC_UNUSED size_t *upload_size, G_GNUC_UNUSED void **request)
{
    FmDashboardReply reply = route(dashboard, connection, method, address);
    struct MHD_Response *response =
        MHD_create_response_from_buffer_with_free_callback(strlen(reply.body), reply.body, g_free);
    MHD_add_response_header(response, "Content-Type", reply.type);
    for (gsize index = 0; index < G_N_ELEMENTS(headers); index++)
        MHD_add_response_header(response, headers[index][0], headers[index][1]);
    enum MHD_Result result = MHD_queue_response(connection, reply.status, response);
    MHD_destroy_response(response);
    return result;
}

/* The library could do this itself, but would not say why it failed. Sets `port` where it is 0. */
static int listen_on(int *port, GError **error)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(*port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener >= 0 &&
        setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(listener, (struct sockaddr *)&address, size) == 0 &&
        listen(listener, SOMAXCONN) == 0 &&
        getsockname(listener, (struct sockaddr *)&address, &size) == 0) {
        *port = ntohs(address.sin_port);
        return listener;
    }
    fm_fail(error, FM_ERROR_FAILED,
            "the dashboard cannot listen on 127.0.0.1:%d: %s. Choose another --port, or 0 for a "
            "free one.",
            *port, g_strerror(errno));
    if (listener >= 0)
        close(listener);
    return -1;
}

FmDashboard *fm_dashboard_start(const FmDashboardOptions *options, GError **error)
{
    int port = options->port;
    int listener = listen_on(&port, error);
    if (listener < 0)
        return NULL;
    g_autoptr(FmDashboard) dashboard = g_new0(FmDashboard, 1);
    dashboard->api = fm_dashboard_api_new(options);
    dashboard->address = g_strdup_printf("http://127.0.0.1:%d/", port);
    dashboard->daemon = MHD_start_daemon(
        MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, answer, dashboard,
        MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_CONNECTION_LIMIT, MOST_CONNECTIONS,
        MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, MHD_OPTION_END);
    if (!dashboard->daemon) {
        fm_fail_errno(error, "the dashboard's thread cannot start");
        return NULL;
    }
    return g_steal_pointer(&dashboard);
}

void fm_dashboard_stop(FmDashboard *dashboard)
{
    if (!dashboard)
        return;
    g_clear_pointer(&dashboard->daemon, MHD_stop_daemon);
    fm_dashboard_api_free(dashboard->api);
    g_free(dashboard->address);
    g_free(dashboard);
}

const char *fm_dashboard_address(const FmDashboard *dashboard)
{
    return dashboard->address;
}
