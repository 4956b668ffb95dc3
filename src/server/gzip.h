/* server/gzip.h: gzip for request bodies and replies. */
#pragma once
#include "core/run.h"
#include "core/writer.h"

#include <zlib.h>

/* A body being inflated. Set `packed`, `plain.budget` and `limit`, and zero the rest. */
typedef struct sd_inflater {
    const sd_writer *packed;
    sd_writer plain; /* the caller's to release */
    size_t limit;
    z_stream stream;
    bool is_open, has_ended;
} sd_inflater;

/* Inflates until `plain` has `wanted` bytes or more, or the body ends. Fails with SD_MALFORMED, or
 * SD_TOO_LARGE past `limit` bytes, or SD_UNAVAILABLE if the budget refuses. */
sd_status sd_gzip_inflate(sd_run *run, sd_inflater *inflater, size_t wanted);
void sd_inflater_release(sd_inflater *inflater);

/* One gzip stream, written in parts. Zeroed, it is ready. */
typedef struct sd_deflater {
    z_stream stream;
    bool is_open;
} sd_deflater;

/* Replaces `text` with the stream's next part, which a reader can inflate whole at once. Returns
 * false, leaving `text` as it was, if there is no memory. */
bool sd_gzip_deflate(sd_deflater *deflater, sd_writer *text, bool is_last);
void sd_deflater_release(sd_deflater *deflater);
