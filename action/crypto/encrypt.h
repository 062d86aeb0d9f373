/* Authenticated encryption under a secret that a person chose, through libsodium. */
#pragma once

#include "base/error.h"

GBytes *fm_encrypt(GBytes *plain, const char *secret, GError **error);

/* NULL where the secret is another, or `encrypted` was changed or is something else. */
GBytes *fm_encrypt_open(GBytes *encrypted, const char *secret);

/* The public key that belongs to a secret, in hex. With it, a run that lacks the secret can seal.
 */
char *fm_encrypt_public_key(const char *secret);

GBytes *fm_encrypt_to(GBytes *plain, const char *public_key, GError **error);

/* Whether fm_encrypt or fm_encrypt_to made it. fm_encrypt_open opens both. */
bool fm_encrypt_is_applied(GBytes *content);

/* A new random secret, as text. */
char *fm_encrypt_new_secret(void);

/* A bare encrypted box of libsodium, as GitHub takes secrets. The key and the result are in base64.
 */
char *fm_encrypt_box(const char *text, const char *public_key, GError **error);
