/* store/redis_client.h: runs Lua scripts on one Redis server, from many threads.
 * Once a connection fails the server is taken to be away, and calls fail at once until a probe gets
 * through: only the prober ever waits for a server that is down. */
#pragma once
#include "store/backend.h"

#include <hiredis/hiredis.h>

typedef struct sd_redis {
    char host[256], user[128], password[512];
    int port, database;
    sd_shelf idle;
    atomic_bool is_away;
} sd_redis;

typedef enum sd_patience {
    SD_REDIS_PATIENT,
    SD_REDIS_HASTY, /* gives up after milliseconds, and draws no conclusion from that */
    SD_REDIS_PROBE,
} sd_patience;

/* Reads `redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE]`. Does not connect. */
sd_status sd_redis_init(sd_redis *redis, const char *url, sd_error *error);
void sd_redis_release(sd_redis *redis);

/* `types` has a letter for each of the script's arguments: `s` a string (NULL is ""), `t` an
 * sd_text, `i` an int64_t. The reply is the caller's to free. */
sd_status sd_redis_run(sd_redis *redis, sd_patience patience, redisReply **reply, sd_error *error,
                       const char *script, const char *types, va_list arguments);
