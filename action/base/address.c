#include "base/address.h"

#include <glib.h>

char *fm_address_host(const char *url)
{
    char *host = NULL;
    g_uri_split_network(url, G_URI_FLAGS_PARSE_RELAXED, NULL, &host, NULL, NULL);
    return host;
}

bool fm_address_is_loopback(const char *url)
{
    g_autofree char *host = fm_address_host(url);
    return host && g_regex_match_simple(
                       "^((.+\\.)?localhost\\.?|(::ffff:)?127(\\.[0-9]+){1,3}|[0:]*:0*1)\\z", host,
                       G_REGEX_RAW | G_REGEX_CASELESS, 0);
}
