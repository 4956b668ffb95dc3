#include "server/headers.h"

#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>

static const char *next_item(const char *list, size_t *length) {
    list += strspn(list, ", \t");
    *length = strcspn(list, ",");
    return list;
}

const char *sd_header_item(const char *list, const char *name) {
    size_t name_length = strlen(name);
    for (size_t length; list && *(list = next_item(list, &length)); list += length) {
        if (strncasecmp(list, name, name_length) != 0 || !strchr(",;= \t", list[name_length]))
            continue;
        const char *weight = memmem(list, length, "q=", 2);
        return weight && strtod(weight + 2, NULL) == 0 ? NULL : list + name_length;
    }
    return NULL;
}

bool sd_is_loopback_host(const char *authority) {
    char name[256];
    size_t length = *authority == '[' ? strcspn(authority, "]") : strcspn(authority, ":");
    length += authority[length] == ']';
    const char *port = authority + length;
    if (length >= sizeof name ||
        (*port && (*port != ':' || port[1 + strspn(port + 1, "0123456789")])))
        return false;
    memcpy(name, authority, length);
    name[length] = '\0';

    const char *last_dot = strrchr(name, '.');
    struct in_addr address;
    if (inet_pton(AF_INET, name, &address) == 1)
        return ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET;
    return strcasecmp(last_dot ? last_dot + 1 : name, "localhost") == 0 ||
           strcmp(name, "[::1]") == 0;
}

/* The length of a listed origin, which people often end with a slash. */
static size_t origin_length(const char *item) {
    size_t length = strcspn(item, ", \t");
    return length - (item[length - 1] == '/');
}

bool sd_origin_may_call(const char *origin, const char *host, const char *allowed) {
    const char *authority = strncmp(origin, "http://", 7) == 0    ? origin + 7
                            : strncmp(origin, "https://", 8) == 0 ? origin + 8
                                                                  : NULL;
    if (authority && (sd_is_loopback_host(authority) || (host && strcasecmp(authority, host) == 0)))
        return true;
    for (size_t length; allowed && *(allowed = next_item(allowed, &length)); allowed += length)
        if (*allowed == '*' || (origin_length(allowed) == strlen(origin) &&
                                strncasecmp(allowed, origin, strlen(origin)) == 0))
            return true;
    return false;
}

sd_status sd_check_origins(const char *allowed, sd_error *error) {
    for (size_t length; allowed && *(allowed = next_item(allowed, &length)); allowed += length) {
        const char *end = allowed + origin_length(allowed);
        if (strncmp(allowed, "*", (size_t)(end - allowed)) == 0 && end > allowed) continue;
        if (end - allowed == 4 && strncmp(allowed, "null", 4) == 0) continue;
        const char *mark = memmem(allowed, (size_t)(end - allowed), "://", 3);
        if (!mark || memchr(allowed, '*', length) || mark + 3 + strcspn(mark + 3, "/, \t") != end)
            return sd_fail(error, SD_INVALID, NULL,
                           "\"%.*s\" is no origin: write SCHEME://HOST[:PORT], such as "
                           "https://app.example.com, or * for all",
                           (int)length, allowed);
    }
    return SD_OK;
}
