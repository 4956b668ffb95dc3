/* server/gzip.h: gzip for request bodies and replies. */
#pragma once
#include "core/status.h"
#include "core/writer.h"

#include <zlib.h>

/* Replaces `text` with what it inflates to. Fails with SD_MALFORMED, or SD_TOO_LARGE past `limit`
 * bytes, or SD_UNAVAILABLE if the budget refuses. */
sd_status sd_gzip_inflate(sd_writer *text, size_t limit, sd_error *error);

/* One gzip stream, written in parts. Zeroed, it is ready. */
typedef struct sd_deflater {
    z_stream stream;
    bool is_open;
} sd_deflater;

/* Replaces `text` with the stream's next part, which a reader can inflate whole at once. Returns
 * false, leaving `text` as it was, if there is no memory. */
bool sd_gzip_deflate(sd_deflater *deflater, sd_writer *text, bool is_last);
void sd_deflater_release(sd_deflater *deflater);
