/* What an address such as https://HOST/PATH tells. */
#pragma once

#include <stdbool.h>

/* NULL where it has none. An address may hold a password or a key, so messages name this alone. */
char *fm_address_host(const char *url);

/* Whether it names this machine, to which no proxy leads. */
bool fm_address_is_loopback(const char *url);
