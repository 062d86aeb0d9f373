#include "storage/seal.h"

#include <sodium.h>
#include <string.h>

#define MAGIC "fuzzmend sealed 1\n"

/* Fixed by the format, since libsodium's own recommendations may change. */
#define ARGON_PASSES 2
#define ARGON_BYTES ((size_t)64 << 20)

typedef struct {
    char magic[sizeof MAGIC - 1];
    guchar salt[crypto_pwhash_SALTBYTES];
    guchar nonce[crypto_secretbox_NONCEBYTES];
} Header;

static bool derive_key(guchar key[crypto_secretbox_KEYBYTES], const char *secret,
                       const Header *header)
{
    return crypto_pwhash(key, crypto_secretbox_KEYBYTES, secret, strlen(secret), header->salt,
                         ARGON_PASSES, ARGON_BYTES, crypto_pwhash_ALG_ARGON2ID13) == 0;
}

GBytes *fm_seal(GBytes *plain, const char *secret, GError **error)
{
    if (sodium_init() < 0) {
        fm_fail(error, FM_ERROR_FAILED, "libsodium did not start");
        return NULL;
    }
    Header header;
    memcpy(header.magic, MAGIC, sizeof header.magic);
    randombytes_buf(header.salt, sizeof header.salt);
    randombytes_buf(header.nonce, sizeof header.nonce);
    guchar key[crypto_secretbox_KEYBYTES];
    if (!derive_key(key, secret, &header)) {
        fm_fail(error, FM_ERROR_FAILED, "there is too little memory to derive the state's key");
        return NULL;
    }
    gsize size;
    const guchar *data = g_bytes_get_data(plain, &size);
    gsize total = sizeof header + crypto_secretbox_MACBYTES + size;
    guchar *sealed = g_malloc(total);
    memcpy(sealed, &header, sizeof header);
    crypto_secretbox_easy(sealed + sizeof header, data, size, header.nonce, key);
    sodium_memzero(key, sizeof key);
    return g_bytes_new_take(sealed, total);
}

GBytes *fm_unseal(GBytes *sealed, const char *secret)
{
    gsize total;
    const guchar *data = g_bytes_get_data(sealed, &total);
    const Header *header = (const Header *)data;
    guchar key[crypto_secretbox_KEYBYTES];
    if (total < sizeof *header + crypto_secretbox_MACBYTES ||
        memcmp(header->magic, MAGIC, sizeof header->magic) != 0 || sodium_init() < 0 ||
        !derive_key(key, secret, header))
        return NULL;
    gsize size = total - sizeof *header - crypto_secretbox_MACBYTES;
    g_autofree guchar *plain = g_malloc(size + 1);
    bool opened = crypto_secretbox_open_easy(plain, data + sizeof *header, total - sizeof *header,
                                             header->nonce, key) == 0;
    sodium_memzero(key, sizeof key);
    return opened ? g_bytes_new_take(g_steal_pointer(&plain), size) : NULL;
}
