#include "crypto/encrypt.h"

#include <sodium.h>
#include <string.h>

#define MAGIC "fuzzmend sealed 1\n"

#define BOX_MAGIC "fuzzmend sealed box 1\n"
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

GBytes *fm_encrypt(GBytes *plain, const char *secret, GError **error)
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
    guchar *encrypted = g_malloc(total);
    memcpy(encrypted, &header, sizeof header);
    crypto_secretbox_easy(encrypted + sizeof header, data, size, header.nonce, key);
    sodium_memzero(key, sizeof key);
    return g_bytes_new_take(encrypted, total);
}

static bool derive_pair(guchar public_key[crypto_box_PUBLICKEYBYTES],
                        guchar secret_key[crypto_box_SECRETKEYBYTES], const char *secret)
{
    guchar seed[crypto_secretbox_KEYBYTES];
    bool ok = sodium_init() >= 0 && derive_key(seed, secret, &(Header){.salt = "fuzzmend box 1"}) &&
              crypto_box_seed_keypair(public_key, secret_key, seed) == 0;
    sodium_memzero(seed, sizeof seed);
    return ok;
}

char *fm_encrypt_public_key(const char *secret)
{
    guchar public_key[crypto_box_PUBLICKEYBYTES], secret_key[crypto_box_SECRETKEYBYTES];
    char text[2 * sizeof public_key + 1];
    bool ok = derive_pair(public_key, secret_key, secret);
    sodium_memzero(secret_key, sizeof secret_key);
    return ok ? g_strdup(sodium_bin2hex(text, sizeof text, public_key, sizeof public_key)) : NULL;
}

GBytes *fm_encrypt_to(GBytes *plain, const char *public_key, GError **error)
{
    guchar key[crypto_box_PUBLICKEYBYTES];
    gsize size, key_size = 0;
    const guchar *data = g_bytes_get_data(plain, &size);
    gsize total = strlen(BOX_MAGIC) + crypto_box_SEALBYTES + size;
    g_autofree guchar *encrypted = g_malloc(total);
    memcpy(encrypted, BOX_MAGIC, sizeof BOX_MAGIC - 1);
    if (sodium_init() < 0 ||
        sodium_hex2bin(key, sizeof key, public_key, strlen(public_key), NULL, &key_size, NULL) !=
            0 ||
        key_size != sizeof key ||
        crypto_box_seal(encrypted + strlen(BOX_MAGIC), data, size, key) != 0) {
        fm_fail(error, FM_ERROR_FAILED, "the state's public key is damaged");
        return NULL;
    }
    return g_bytes_new_take(g_steal_pointer(&encrypted), total);
}

static bool starts_with(GBytes *content, const char *magic)
{
    return g_bytes_get_size(content) >= strlen(magic) &&
           memcmp(g_bytes_get_data(content, NULL), magic, strlen(magic)) == 0;
}

bool fm_encrypt_is_applied(GBytes *content)
{
    return starts_with(content, MAGIC) || starts_with(content, BOX_MAGIC);
}

static GBytes *open_box(GBytes *encrypted, const char *secret)
{
    guchar public_key[crypto_box_PUBLICKEYBYTES], secret_key[crypto_box_SECRETKEYBYTES];
    gsize size = g_bytes_get_size(encrypted) - strlen(BOX_MAGIC);
    const guchar *box = (const guchar *)g_bytes_get_data(encrypted, NULL) + strlen(BOX_MAGIC);
    g_autofree guchar *plain = g_malloc(size + 1);
    bool opened = derive_pair(public_key, secret_key, secret) &&
                  crypto_box_seal_open(plain, box, size, public_key, secret_key) == 0;
    sodium_memzero(secret_key, sizeof secret_key);
    return opened ? g_bytes_new_take(g_steal_pointer(&plain), size - crypto_box_SEALBYTES) : NULL;
}

GBytes *fm_encrypt_open(GBytes *encrypted, const char *secret)
{
    if (starts_with(encrypted, BOX_MAGIC))
        return open_box(encrypted, secret);
    gsize total;
    const guchar *data = g_bytes_get_data(encrypted, &total);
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

char *fm_encrypt_new_secret(void)
{
    guchar bytes[32];
    randombytes_buf(bytes, sizeof bytes);
    return g_base64_encode(bytes, sizeof bytes);
}

char *fm_encrypt_box(const char *text, const char *public_key, GError **error)
{
    gsize key_size, size = strlen(text) + crypto_box_SEALBYTES;
    g_autofree guchar *key = g_base64_decode(public_key, &key_size), *box = g_malloc(size);
    if (sodium_init() >= 0 && key_size == crypto_box_PUBLICKEYBYTES &&
        crypto_box_seal(box, (const guchar *)text, strlen(text), key) == 0)
        return g_base64_encode(box, size);
    fm_fail(error, FM_ERROR_FAILED, "the public key is not valid");
    return NULL;
}
