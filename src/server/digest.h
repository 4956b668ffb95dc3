/* server/digest.h: names made from content. */
#pragma once
#include "store/store.h"

#include <sodium.h>
#include <string.h>

/* BLAKE2b-256 of `prefix` and then `text`, in hexadecimal. */
static inline void sd_digest(char digest[SD_ID_BYTES], const char *prefix, sd_text text) {
    unsigned char hash[SD_ID_BYTES / 2];
    crypto_generichash_state state;
    crypto_generichash_init(&state, NULL, 0, sizeof hash);
    crypto_generichash_update(&state, (const unsigned char *)prefix, strlen(prefix));
    crypto_generichash_update(&state, (const unsigned char *)text.bytes, text.length);
    crypto_generichash_final(&state, hash, sizeof hash);
    sodium_bin2hex(digest, SD_ID_BYTES, hash, sizeof hash);
}
