/* server/keys.h: API keys and their owners. Only the I/O thread uses them, but for owners' names,
 * which never change. Secrets are kept as hashes, and compared in constant time. */
#pragma once
#include "server/config.h"
#include "store/store.h"

typedef enum sd_right { SD_ANYONE, SD_SOLVE_KEY, SD_FULL_KEY } sd_right;

/* Work for a worker that a caller waits for. Each lane has its own bounds, so that jobs can still
 * be made while the solves' queue is full. */
typedef enum sd_lane { SD_SOLVING, SD_CHECKING, SD_LANES } sd_lane;

typedef struct sd_owner {
    char name[SD_OWNER_BYTES];
    int64_t admitted[SD_LANES]; /* under way on this node */
    int64_t paid_until;         /* see sd_owner_spend */
    struct sd_owner *next;
} sd_owner;

typedef struct sd_key_entry {
    unsigned char hash[32];
    sd_owner *owner;
    sd_right right;
    struct sd_key_entry *next;
} sd_key_entry;

/* Empty when zeroed. With no keys, every caller has a full key of the owner "default". */
typedef struct sd_keyring {
    sd_key_entry *keys;
    sd_owner *owners;
} sd_keyring;

/* Replaces the keys with those of the settings, or changes nothing. If there are none and one
 * `is_needed`, uses the one in the data folder, which it makes and prints the first time. */
sd_status sd_keyring_load(sd_keyring *ring, const sd_config *config, bool is_needed,
                          sd_error *error);
void sd_keyring_release(sd_keyring *ring);

/* What an Authorization header, which may be NULL, proves. For a key, sets `*owner`. */
sd_right sd_keyring_check(const sd_keyring *ring, const char *authorization, sd_owner **owner);

/* Accounts for one request, unless that passes `rate` a second with a burst of a second's worth. */
bool sd_owner_spend(sd_owner *owner, int64_t rate, int64_t now);
