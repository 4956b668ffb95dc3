/* cli/address.h: the flags that say where a daemon listens, for commands whose settings are an
 * sd_config. */
#pragma once
#include "cli/command.h"
#include "server/config.h"

#define SD_HOST_FLAG                                                                               \
    {                                                                                              \
        "host", "ADDRESS", offsetof(sd_config, host), "The server's address.", SD_FLAG_TEXT,       \
            "127.0.0.1"                                                                            \
    }
#define SD_PORT_FLAG                                                                               \
    {                                                                                              \
        "port", "N", offsetof(sd_config, port), "Its port; 0 takes any free one.", SD_FLAG_NUMBER, \
            "8080", .max = UINT16_MAX                                                              \
    }
