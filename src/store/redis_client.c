#include "store/redis_client.h"

#include "core/number.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

enum { DEFAULT_PORT = 6379, MAX_WORDS = 16, CONNECT_TIMEOUT_MS = 1000 };

static const int timeout_ms[] = {
    [SD_REDIS_PATIENT] = 5000, [SD_REDIS_HASTY] = 40, [SD_REDIS_PROBE] = 2000};

/* Copies part of a URL, decoding %XX. False if it does not fit. */
static bool copy_decoded(char *to, size_t room, const char *from, const char *end) {
    for (; from < end && room > 1; room--) {
        bool is_escape = *from == '%' && end - from > 2 && isxdigit(from[1]) && isxdigit(from[2]);
        *to++ = is_escape ? (char)strtol((char[]){from[1], from[2], 0}, NULL, 16) : *from;
        from += is_escape ? 3 : 1;
    }
    *to = '\0';
    return from == end;
}

static bool read_url(sd_redis *redis, const char *url) {
    if (strncmp(url, "redis://", strlen("redis://")) != 0) return false;
    const char *start = url + strlen("redis://"), *at = strrchr(start, '@');
    if (at) {
        const char *colon = memchr(start, ':', (size_t)(at - start));
        if (!copy_decoded(redis->user, sizeof redis->user, start, colon ? colon : start) ||
            !copy_decoded(redis->password, sizeof redis->password, colon ? colon + 1 : start, at))
            return false;
        start = at + 1;
    }
    bool is_bracketed = *start == '[';
    start += is_bracketed;
    char *rest = (char *)start + strcspn(start, is_bracketed ? "]" : ":/");
    if (rest == start || !copy_decoded(redis->host, sizeof redis->host, start, rest)) return false;
    rest += *rest == ']';
    long port = *rest == ':' ? strtol(rest + 1, &rest, 10) : DEFAULT_PORT;
    long database = *rest == '/' ? strtol(rest + 1, &rest, 10) : 0;
    redis->port = (int)port;
    redis->database = (int)database;
    return !*rest && port > 0 && port <= UINT16_MAX && database >= 0 && database <= UINT16_MAX;
}

sd_status sd_redis_init(sd_redis *redis, const char *url, sd_error *error) {
    *redis = (sd_redis){.idle = {PTHREAD_MUTEX_INITIALIZER}};
    if (read_url(redis, url)) return SD_OK;
    return sd_fail(error, SD_INVALID, NULL,
                   "a Redis address is redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE]");
}

void sd_redis_release(sd_redis *redis) {
    for (redisContext *link; (link = sd_shelf_take(&redis->idle));) redisFree(link);
}

static struct timeval interval(int ms) { return (struct timeval){ms / 1000, ms % 1000 * 1000}; }

/* Keeps a reply that is no error. */
static sd_status judge(redisContext *link, redisReply *reply, redisReply **kept, sd_error *error) {
    if (!reply)
        return sd_fail(error, SD_UNAVAILABLE, NULL, "Redis is away: %s",
                       link ? link->errstr : "no memory is free");
    sd_status status = SD_OK;
    if (reply->type == REDIS_REPLY_ERROR)
        status = sd_fail(error, SD_UNAVAILABLE, NULL, "Redis refused: %s", reply->str);
    if (status == SD_OK && kept) *kept = reply;
    else freeReplyObject(reply);
    return status;
}

static sd_status dial(const sd_redis *redis, int timeout, redisContext **link, sd_error *error) {
    struct timeval limit = interval(SD_MIN(timeout, CONNECT_TIMEOUT_MS));
    redisContext *fresh = redisConnectWithTimeout(redis->host, redis->port, limit);
    sd_status status = SD_OK;
    if (!fresh || fresh->err || redisSetTimeout(fresh, limit) != REDIS_OK)
        status = judge(fresh, NULL, NULL, error);
    if (status == SD_OK && *redis->password) {
        redisReply *reply = *redis->user
                                ? redisCommand(fresh, "AUTH %s %s", redis->user, redis->password)
                                : redisCommand(fresh, "AUTH %s", redis->password);
        status = judge(fresh, reply, NULL, error);
    }
    if (status == SD_OK && redis->database)
        status = judge(fresh, redisCommand(fresh, "SELECT %d", redis->database), NULL, error);
    if (status == SD_OK) *link = fresh;
    else redisFree(fresh);
    return status;
}

/* An idle connection that the server has not closed meanwhile, or NULL. */
static redisContext *take_idle(sd_redis *redis) {
    for (redisContext *link; (link = sd_shelf_take(&redis->idle)); redisFree(link)) {
        char byte;
        if (recv(link->fd, &byte, 1, MSG_PEEK | MSG_DONTWAIT) < 0 && errno == EAGAIN) return link;
    }
    return NULL;
}

typedef struct command {
    const char *words[MAX_WORDS];
    size_t lengths[MAX_WORDS];
    char digits[MAX_WORDS][SD_NUMBER_BYTES];
    int count;
    size_t bytes;
} command;

static void add_word(command *eval, const char *word, size_t length) {
    eval->words[eval->count] = length ? word : "";
    eval->lengths[eval->count++] = length;
    eval->bytes += length;
}

static void add_string(command *eval, const char *word) {
    add_word(eval, word, word ? strlen(word) : 0);
}

static void compose(command *eval, const char *script, const char *types, va_list arguments) {
    add_string(eval, "EVAL");
    add_string(eval, script);
    add_string(eval, "0");
    for (; *types; types++) {
        char *digits = eval->digits[eval->count];
        if (*types == 's') {
            add_string(eval, va_arg(arguments, const char *));
        } else if (*types == 'i') {
            add_word(eval, digits, sd_format_int(digits, va_arg(arguments, int64_t)));
        } else {
            sd_text text = va_arg(arguments, sd_text);
            add_word(eval, text.bytes, text.length);
        }
    }
}

sd_status sd_redis_run(sd_redis *redis, sd_patience patience, redisReply **reply, sd_error *error,
                       const char *script, const char *types, va_list arguments) {
    if (redis->is_away && patience != SD_REDIS_PROBE)
        return sd_fail(error, SD_UNAVAILABLE, NULL, "Redis is away");
    command eval = {0};
    compose(&eval, script, types, arguments);
    /* hiredis formats the command, and then copies it to its buffer. */
    size_t copies = eval.bytes > SD_MEGABYTE ? 2 * eval.bytes : 0;
    if (!sd_budget_charge(&sd_process_budget, copies))
        return sd_fail(error, SD_UNAVAILABLE, NULL, "no memory is free to send this to Redis");
    redisContext *link = take_idle(redis);
    sd_status status = link ? SD_OK : dial(redis, timeout_ms[patience], &link, error);
    if (status == SD_OK) {
        redisSetTimeout(link, interval(timeout_ms[patience]));
        status =
            judge(link, redisCommandArgv(link, eval.count, eval.words, eval.lengths), reply, error);
    }
    sd_budget_refund(&sd_process_budget, copies);
    bool is_broken = !link || link->err;
    if (patience == SD_REDIS_PROBE || (is_broken && patience == SD_REDIS_PATIENT))
        redis->is_away = is_broken;
    if (is_broken || !sd_shelf_put(&redis->idle, link)) redisFree(link);
    if (is_broken && patience != SD_REDIS_HASTY) sd_redis_release(redis);
    return status;
}
