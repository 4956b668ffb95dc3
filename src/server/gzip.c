#include "server/gzip.h"

enum { GZIP_WINDOW = 16 + MAX_WBITS, MEMORY_LEVEL = 7, PIECE = 64 << 10 };

/* zlib counts its input in 32 bits. */
static void feed(z_stream *stream, const sd_writer *text) {
    size_t left = text->length - (size_t)((char *)stream->next_in - text->text);
    stream->avail_in = (uInt)SD_MIN(left, UINT32_MAX);
}

static sd_status refuse_memory(sd_run *run) {
    return sd_fail(run->error, SD_UNAVAILABLE, NULL, "no memory is free to inflate the body");
}

static sd_status inflate_piece(sd_run *run, sd_inflater *self) {
    z_stream *stream = &self->stream;
    Bytef piece[PIECE];
    feed(stream, self->packed);
    stream->avail_in = SD_MIN(stream->avail_in, PIECE);
    stream->next_out = piece;
    stream->avail_out = sizeof piece;
    int code = inflate(stream, Z_NO_FLUSH);
    sd_write_bytes(&self->plain, (char *)piece, sizeof piece - stream->avail_out);
    feed(stream, self->packed);
    if (code == Z_STREAM_END && stream->avail_in) code = inflateReset(stream);
    self->has_ended = code == Z_STREAM_END;
    if (self->plain.length > self->limit)
        return sd_fail(run->error, SD_TOO_LARGE, NULL,
                       "the body inflates to more than the limit of %zu MB",
                       self->limit / SD_MEGABYTE);
    if (self->plain.failed || code == Z_MEM_ERROR) return refuse_memory(run);
    if (code != Z_OK && code != Z_STREAM_END)
        return sd_fail(run->error, SD_MALFORMED, NULL, "the body is not whole, valid gzip");
    return SD_OK;
}

sd_status sd_gzip_inflate(sd_run *run, sd_inflater *inflater, size_t wanted) {
    if (!inflater->is_open) {
        inflater->stream.next_in = (Bytef *)inflater->packed->text;
        if (inflateInit2(&inflater->stream, GZIP_WINDOW) != Z_OK) return refuse_memory(run);
        inflater->is_open = true;
    }
    while (!inflater->has_ended && inflater->plain.length < wanted) {
        SD_TRY(inflate_piece(run, inflater));
        if (!inflater->has_ended) SD_TRY(sd_run_poll(run));
    }
    return SD_OK;
}

void sd_inflater_release(sd_inflater *inflater) {
    if (inflater->is_open) inflateEnd(&inflater->stream);
    inflater->is_open = false;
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
    sd_writer_release(is_packed ? text : &packed);
    if (is_packed) *text = packed;
    if (is_last) sd_deflater_release(deflater);
    return is_packed;
}

void sd_deflater_release(sd_deflater *deflater) {
    if (deflater->is_open) deflateEnd(&deflater->stream);
    deflater->is_open = false;
}
