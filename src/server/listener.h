/* server/listener.h: the listening socket. */
#pragma once
#include "core/status.h"

#include <stdbool.h>

typedef struct sd_address {
    char url[96]; /* with the real port, where 0 asked for any */
    int port;
    bool is_loopback;
} sd_address;

sd_status sd_listen(const char *host, int port, int *listener, sd_address *address,
                    sd_error *error);
