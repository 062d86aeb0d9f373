/* Authenticated encryption under a secret that a person chose, through libsodium. */
#pragma once

#include "base/error.h"

GBytes *fm_seal(GBytes *plain, const char *secret, GError **error);

/* NULL where the secret is another, or `sealed` was changed or is something else. */
GBytes *fm_unseal(GBytes *sealed, const char *secret);

/* The public key that belongs to a secret, in hex. With it, a run that lacks the secret can seal.
 */
char *fm_seal_public_key(const char *secret);

GBytes *fm_seal_to(GBytes *plain, const char *public_key, GError **error);

/* Whether fm_seal or fm_seal_to made it. fm_unseal opens both. */
bool fm_is_sealed(GBytes *content);

/* A new random secret, as text. */
char *fm_seal_new_secret(void);

/* A bare sealed box of libsodium, as GitHub takes secrets. The key and the result are in base64. */
char *fm_seal_box(const char *text, const char *public_key, GError **error);
