/* Authenticated encryption under a secret that a person chose, through libsodium. */
#pragma once

#include "base/error.h"

GBytes *fm_seal(GBytes *plain, const char *secret, GError **error);

/* NULL where the secret is another, or `sealed` was changed or is something else. */
GBytes *fm_unseal(GBytes *sealed, const char *secret);
