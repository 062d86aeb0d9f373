/* Encryption to people's SSH keys, by the program age. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Whether age can encrypt to a public key: an Ed25519 or RSA one of SSH, or one of its own. */
bool fm_age_accepts(const char *key);

/* `keys` are such keys (char *). */
GBytes *fm_age_encrypt(GBytes *plain, const GPtrArray *keys, GError **error);

bool fm_age_is_encrypted(GBytes *content);

/* With the private key in the file `identity`, or for NULL with the user's usual SSH keys. */
GBytes *fm_age_decrypt(GBytes *content, const char *identity, GError **error);
