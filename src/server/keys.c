#include "server/keys.h"

#include "core/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DEFAULT_OWNER "default"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._@-"
#define SEPARATORS ", \t\r\n"
#define SOLVE_SUFFIX ":solve"

typedef struct loading {
    sd_keyring *ring;
    sd_key_entry *keys;
    size_t count;
    sd_error *error;
} loading;

static void hash_secret(unsigned char hash[32], const char *secret, size_t length) {
    crypto_generichash(hash, 32, (const unsigned char *)secret, length, NULL, 0);
}

static sd_owner *find_owner(sd_keyring *ring, sd_text name) {
    sd_owner **place = &ring->owners;
    while (*place && !sd_text_is(name, (*place)->name)) place = &(*place)->next;
    if (!*place && (*place = calloc(1, sizeof **place)))
        memcpy((*place)->name, name.bytes, name.length);
    return *place;
}

static void free_keys(sd_key_entry *keys) {
    for (sd_key_entry *next; keys; keys = next) {
        next = keys->next;
        free(keys);
    }
}

/* Messages name a key by its position, never by its text. */
static sd_status add_key(loading *self, const char *text, size_t length) {
    sd_text name = {text, strspn(text, NAME_CHARACTERS)};
    const char *secret = text + name.length + 1, *end = text + length;
    self->count++;
    if (!name.length || name.length >= SD_OWNER_BYTES || secret >= end || secret[-1] != ':')
        return sd_fail(self->error, SD_INVALID, NULL,
                       "API key %zu is not OWNER:SECRET, with an owner of up to 64 letters, digits "
                       "and ._@-",
                       self->count);
    const char *colon = memchr(secret, ':', (size_t)(end - secret));
    if (colon && (colon == secret || !sd_text_is(sd_text_between(colon, end), SOLVE_SUFFIX)))
        return sd_fail(self->error, SD_INVALID, NULL,
                       "API key %zu has a colon in its secret; only \":solve\" may follow one",
                       self->count);

    sd_key_entry key = {.right = colon ? SD_SOLVE_KEY : SD_FULL_KEY, .next = self->keys};
    hash_secret(key.hash, secret, (size_t)((colon ? colon : end) - secret));
    key.owner = find_owner(self->ring, name);
    for (const sd_key_entry *other = self->keys; other; other = other->next)
        if (memcmp(other->hash, key.hash, sizeof key.hash) == 0 &&
            (other->owner != key.owner || other->right != key.right))
            return sd_fail(self->error, SD_INVALID, NULL, "API key %zu repeats another's secret",
                           self->count);
    sd_key_entry *kept = key.owner ? malloc(sizeof key) : NULL;
    if (!kept) return sd_fail(self->error, SD_UNAVAILABLE, NULL, "no memory is free");
    *kept = key;
    self->keys = kept;
    return SD_OK;
}

/* A word that starts with # begins a comment. */
static sd_status add_keys(loading *self, const char *text) {
    for (size_t length; *(text += strspn(text, SEPARATORS)) && *text != '#'; text += length) {
        length = strcspn(text, SEPARATORS);
        SD_TRY(add_key(self, text, length));
    }
    return SD_OK;
}

static sd_status add_file(loading *self, const char *path) {
    FILE *file = fopen(path, "re");
    if (!file)
        return sd_fail(self->error, SD_INVALID, NULL, "cannot read %s: %s", path, strerror(errno));
    sd_status status = SD_OK;
    size_t before = self->count, room = 0;
    char *line = NULL;
    while (status == SD_OK && getline(&line, &room, file) > 0)
        status = add_keys(self, sd_skim_mark((sd_text){line, strlen(line)}).bytes);
    free(line);
    fclose(file);
    if (status == SD_OK && self->count == before)
        return sd_fail(self->error, SD_INVALID, NULL, "%s holds no API key", path);
    return status;
}

static sd_status make_key_file(const char *path, sd_error *error) {
    unsigned char random[24];
    char secret[2 * sizeof random + 1];
    randombytes_buf(random, sizeof random);
    sodium_bin2hex(secret, sizeof secret, random, sizeof random);
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    bool is_saved = file >= 0 && dprintf(file, DEFAULT_OWNER ":%s\n", secret) > 0 && !fsync(file);
    if (!is_saved)
        sd_error_set(error, SD_UNAVAILABLE, NULL, "cannot write %s: %s", path, strerror(errno));
    if (file >= 0) close(file);
    if (file >= 0 && !is_saved) unlink(path);
    if (!is_saved) return SD_UNAVAILABLE;
    printf("solverd made an API key, and keeps it in %s. It is shown only this once.\n"
           "Authorization: Bearer %s\n",
           path, secret);
    fflush(stdout);
    return SD_OK;
}

static sd_status gather(loading *self, const sd_config *config, bool is_needed) {
    if (!find_owner(self->ring, (sd_text){DEFAULT_OWNER, strlen(DEFAULT_OWNER)}))
        return sd_fail(self->error, SD_UNAVAILABLE, NULL, "no memory is free");
    if (config->api_key) SD_TRY(add_keys(self, config->api_key));
    if (config->api_key && !self->keys)
        return sd_fail(self->error, SD_INVALID, NULL, "--api-key holds no key");
    if (config->api_key_file) SD_TRY(add_file(self, config->api_key_file));
    if (self->keys || !is_needed) return SD_OK;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/api-key", config->data);
    if (access(path, F_OK) != 0) SD_TRY(make_key_file(path, self->error));
    return add_file(self, path);
}

sd_status sd_keyring_load(sd_keyring *ring, const sd_config *config, bool is_needed,
                          sd_error *error) {
    loading self = {.ring = ring, .error = error};
    sd_status status = gather(&self, config, is_needed);
    free_keys(status == SD_OK ? ring->keys : self.keys);
    if (status == SD_OK) ring->keys = self.keys;
    return status;
}

void sd_keyring_release(sd_keyring *ring) {
    free_keys(ring->keys);
    for (sd_owner *owner = ring->owners, *next; owner; owner = next) {
        next = owner->next;
        free(owner);
    }
    *ring = (sd_keyring){0};
}

sd_right sd_keyring_check(const sd_keyring *ring, const char *authorization, sd_owner **owner) {
    if (!ring->keys) {
        *owner = ring->owners;
        return SD_FULL_KEY;
    }
    if (!authorization || strncasecmp(authorization, "Bearer ", strlen("Bearer ")) != 0)
        return SD_ANYONE;
    const char *secret = authorization + strlen("Bearer ");
    secret += strspn(secret, " ");
    unsigned char hash[32];
    hash_secret(hash, secret, strcspn(secret, " \t"));
    const sd_key_entry *match = NULL;
    for (const sd_key_entry *key = ring->keys; key; key = key->next)
        if (crypto_verify_32(hash, key->hash) == 0) match = key;
    if (match) *owner = match->owner;
    return match ? match->right : SD_ANYONE;
}

bool sd_owner_spend(sd_owner *owner, int64_t rate, int64_t now) {
    int64_t paid_until = SD_MAX(owner->paid_until, now) + SD_SECOND / rate;
    if (paid_until - now > SD_SECOND) return false;
    owner->paid_until = paid_until;
    return true;
}
