#include "server/gzip.h"

enum { GZIP_WINDOW = 16 + MAX_WBITS, MEMORY_LEVEL = 7, PIECE = 64 << 10 };

/* zlib counts its input in 32 bits. */
static void feed(z_stream *stream, const sd_writer *text) {
    size_t left = text->length - (size_t)((char *)stream->next_in - text->text);
    stream->avail_in = (uInt)SD_MIN(left, UINT32_MAX);
}

static void replace(sd_writer *text, sd_writer *with) {
    sd_writer_release(text);
    *text = *with;
}

sd_status sd_gzip_inflate(sd_writer *text, size_t limit, sd_error *error) {
    sd_writer plain = {text->budget};
    z_stream stream = {.next_in = (Bytef *)text->text};
    int code = inflateInit2(&stream, GZIP_WINDOW);
    while (code == Z_OK && !plain.failed && plain.length <= limit) {
        Bytef piece[PIECE];
        feed(&stream, text);
        stream.next_out = piece;
        stream.avail_out = sizeof piece;
        code = inflate(&stream, Z_NO_FLUSH);
        sd_write_bytes(&plain, (char *)piece, sizeof piece - stream.avail_out);
        if (code == Z_STREAM_END && stream.avail_in) code = inflateReset(&stream);
    }
    inflateEnd(&stream);
    replace(text, &plain);
    if (text->length > limit)
        return sd_fail(error, SD_TOO_LARGE, NULL,
                       "the body inflates to more than the limit of %zu MB", limit / SD_MEGABYTE);
    if (text->failed || code == Z_MEM_ERROR)
        return sd_fail(error, SD_UNAVAILABLE, NULL, "no memory is free to inflate the body");
    if (code != Z_STREAM_END)
        return sd_fail(error, SD_MALFORMED, NULL, "the body is not whole, valid gzip");
    return SD_OK;
}

bool sd_gzip_deflate(sd_deflater *deflater, sd_writer *text, bool is_last) {
    z_stream *stream = &deflater->stream;
    if (!deflater->is_open && deflateInit2(stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW,
                                           MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        return false;
    deflater->is_open = true;
    sd_writer packed = {text->budget};
    stream->next_in = (Bytef *)text->text;
    for (bool is_whole = false; !is_whole && !packed.failed;) {
        Bytef piece[PIECE];
        feed(stream, text);
        bool has_all = stream->avail_in < UINT32_MAX;
        stream->next_out = piece;
        stream->avail_out = sizeof piece;
        deflate(stream, !has_all ? Z_NO_FLUSH : is_last ? Z_FINISH : Z_SYNC_FLUSH);
        sd_write_bytes(&packed, (char *)piece, sizeof piece - stream->avail_out);
        is_whole = has_all && stream->avail_out > 0;
    }
    bool is_packed = !packed.failed;
    if (is_packed) replace(text, &packed);
    else sd_writer_release(&packed);
    if (is_last) sd_deflater_release(deflater);
    return is_packed;
}

void sd_deflater_release(sd_deflater *deflater) {
    if (deflater->is_open) deflateEnd(&deflater->stream);
    deflater->is_open = false;
}
