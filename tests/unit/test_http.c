/* Deadlines of requests, and which addresses are this machine's. */
#include <netinet/in.h>
#include <unistd.h>

#include "base/address.h"
#include "http/http.h"

static void test_silent_server(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    g_assert_cmpint(bind(listener, (struct sockaddr *)&address, size), ==, 0);
    g_assert_cmpint(listen(listener, 1), ==, 0);
    g_assert_cmpint(getsockname(listener, (struct sockaddr *)&address, &size), ==, 0);

    g_autofree char *url =
        g_strdup_printf("http://user:secret@127.0.0.1:%d/", ntohs(address.sin_port));
    g_autoptr(GError) error = NULL;
    g_assert_null(fm_http_send(&(FmHttpRequest){"GET", url}, fm_deadline_in(0.2), &error));
    g_assert_error(error, FM_ERROR, FM_ERROR_TIMEOUT);
    g_assert_null(strstr(error->message, "secret"));
    close(listener);
}

static void test_loopback(void)
{
    const char *const ours[] = {"http://localhost",   "http://LOCALHOST.:1/a",
                                "http://a.localhost", "http://127.8.0.1:80",
                                "http://127.1",       "http://u:p@[::1]:8/"};
    const char *const others[] = {"http://127.0.0.1.example.invalid", "http://localhost@a.invalid",
                                  "http://notlocalhost", "http://[1::1]", "/a/folder"};
    for (gsize i = 0; i < G_N_ELEMENTS(ours); i++)
        g_assert_true(fm_address_is_loopback(ours[i]));
    for (gsize i = 0; i < G_N_ELEMENTS(others); i++)
        g_assert_false(fm_address_is_loopback(others[i]));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/http/silent-server", test_silent_server);
    g_test_add_func("/http/loopback", test_loopback);
    return g_test_run();
}
