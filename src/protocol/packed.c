#include "protocol/packed.h"

#include "expr/op.h"
#include "protocol/check.h"
#include "protocol/parse.h"

#include <endian.h>
#include <openssl/evp.h>
#include <string.h>

enum { MOST_COLUMNS = 8, BLOCK_ROWS = 3 * 64 }; /* a block is a whole number of base64 groups */

typedef enum column_type { BOOL, U8, I32, I64, F32, F64, COLUMN_TYPES } column_type;

static const struct {
    const char *name, *zero;
    size_t bytes;
} column_types[] = {
    [BOOL] = {"bool", "false", 1}, [U8] = {"u8", "0", 1},     [I32] = {"i32", "0", 4},
    [I64] = {"i64", "0", 8},       [F32] = {"f32", "0.0", 4}, [F64] = {"f64", "0.0", 8},
};

typedef struct column {
    column_type type;
    json_t *cell;
    /* What has passed the check so far. Whatever lies between needs none. */
    double least, most;
    bool takes_fractions;
} column;

typedef struct sd_unpacker {
    json_t *row; /* one array serves for every row */
    column columns[MOST_COLUMNS];
    size_t column_count, row_bytes, used, decoded;
    unsigned char block[BLOCK_ROWS * MOST_COLUMNS * sizeof(double)];
} sd_unpacker;

const sd_type sd_packed_type = {
    SD_FORM_STRING,
    "packed",
    "Numbers packed for speed. Rows are `packed:`, the columns' types with commas between (`bool`, "
    "`u8`, `i32`, `i64`, `f32`, `f64`), a colon, and the rows end to end, little-endian, in "
    "base64. A dense array has one type, `f32` or `f64`, and then its shape: "
    "`packed:f64:2x9x9:BASE64`.",
};

/* Decodes a stretch of base64, of which only the last may be padded. */
static sd_status decode(sd_run *run, const sd_path *at, sd_text text, bool is_last,
                        unsigned char *bytes, size_t *count) {
    size_t length = text.length, padding = 0;
    while (is_last && padding < SD_MIN(length, 2) && text.bytes[length - 1 - padding] == '=')
        padding++;
    /* The decoder reads any = as zeros, and passes over space at the ends. */
    if (length % 4 || memchr(text.bytes, '=', length - padding) ||
        EVP_DecodeBlock(bytes, (const unsigned char *)text.bytes, (int)length) !=
            (int)length / 4 * 3)
        return sd_invalid(run, at, "the packed data must be padded base64, on one line");
    *count = length / 4 * 3 - padding;
    return SD_OK;
}

SD_INLINE uint32_t load_narrow(const unsigned char *bytes) {
    uint32_t bits;
    memcpy(&bits, bytes, sizeof bits);
    return le32toh(bits);
}

SD_INLINE uint64_t load_wide(const unsigned char *bytes) {
    uint64_t bits;
    memcpy(&bits, bytes, sizeof bits);
    return le64toh(bits);
}

SD_INLINE double load_real(const unsigned char *bytes, bool is_single) {
    if (!is_single) return sd_real_of_bits((int64_t)load_wide(bytes));
    uint32_t bits = load_narrow(bytes);
    float real;
    memcpy(&real, &bits, sizeof real);
    return real;
}

static sd_status refuse_header(const sd_rows *rows) {
    return sd_invalid(rows->reader->run, rows->at.up,
                      "expected an array of rows, or a string like \"packed:i32,i32,f64:BASE64\" "
                      "whose types are bool, u8, i32, i64, f32 or f64");
}

static sd_status read_header(sd_rows *rows, sd_unpacker *self) {
    const char *at = rows->rest.bytes, *end = at + rows->rest.length;
    if (!sd_text_starts(rows->rest, SD_PACKED_PREFIX)) return refuse_header(rows);
    at += strlen(SD_PACKED_PREFIX);
    char zeros[MOST_COLUMNS * sizeof "false," + 2], *zeros_end = zeros;
    do {
        const char *name = at;
        while (at < end && *at != ',' && *at != ':') at++;
        column_type type = 0;
        while (type < COLUMN_TYPES &&
               !sd_text_is(sd_text_between(name, at), column_types[type].name))
            type++;
        if (at == end || type == COLUMN_TYPES || self->column_count == MOST_COLUMNS)
            return refuse_header(rows);
        zeros_end =
            stpcpy(stpcpy(zeros_end, self->column_count ? "," : "["), column_types[type].zero);
        self->columns[self->column_count++] = (column){type, .least = INFINITY, .most = -INFINITY};
        self->row_bytes += column_types[type].bytes;
    } while (*at++ == ',');
    rows->rest = sd_text_between(at, end);
    sd_text row = sd_text_between(zeros, stpcpy(zeros_end, "]"));
    SD_TRY(sd_parse(rows->reader->run, &rows->reader->arena, row, &row, 1, &self->row));
    for (size_t i = 0; i < self->column_count; i++)
        self->columns[i].cell = json_array_get(self->row, i);
    return SD_OK;
}

static sd_status decode_block(sd_rows *rows, sd_unpacker *self) {
    sd_run *run = rows->reader->run;
    size_t length = SD_MIN(rows->rest.length, BLOCK_ROWS / 3 * 4 * self->row_bytes);
    SD_TRY(decode(run, rows->at.up, (sd_text){rows->rest.bytes, length},
                  length == rows->rest.length, self->block, &self->decoded));
    if (self->decoded % self->row_bytes)
        return sd_invalid(run, rows->at.up, "the packed data is no whole number of %zu-byte rows",
                          self->row_bytes);
    rows->rest = (sd_text){rows->rest.bytes + length, rows->rest.length - length};
    self->used = 0;
    return SD_OK;
}

/* Puts the next cell in the row, unless it is not finite, and returns it. */
static double unpack_cell(sd_unpacker *self, size_t index) {
    const unsigned char *bytes = self->block + self->used;
    column_type type = self->columns[index].type;
    self->used += column_types[type].bytes;
    if (type == BOOL) {
        json_array_set_new(self->row, index, json_boolean(*bytes));
        return *bytes != 0;
    }
    if (type == F32 || type == F64) {
        double real = load_real(bytes, type == F32);
        json_real_set(self->columns[index].cell, real);
        return real;
    }
    int64_t integer = type == U8    ? *bytes
                      : type == I32 ? (int32_t)load_narrow(bytes)
                                    : (int64_t)load_wide(bytes);
    json_integer_set(self->columns[index].cell, integer);
    return (double)integer;
}

/* Whether the value is unlike all before it. If so and its check fails, reading ends. */
static bool is_novel(column *self, double value) {
    bool is_first_fraction = self->type >= F32 && !self->takes_fractions && value != floor(value);
    if (value >= self->least && value <= self->most && !is_first_fraction) return false;
    self->least = SD_MIN(self->least, value);
    self->most = SD_MAX(self->most, value);
    self->takes_fractions |= is_first_fraction;
    return true;
}

sd_status sd_packed_next(sd_rows *rows) {
    sd_reader *reader = rows->reader;
    if (!rows->unpacker) {
        rows->unpacker = sd_arena_alloc(&reader->arena, 1, sizeof *rows->unpacker);
        if (!rows->unpacker) return sd_run_stop(reader->run, SD_STOP_MEMORY);
        SD_TRY(read_header(rows, rows->unpacker));
    }
    sd_unpacker *self = rows->unpacker;
    rows->item = NULL;
    if (self->used == self->decoded && rows->rest.length == 0) return SD_OK;
    if (self->used == self->decoded) SD_TRY(decode_block(rows, self));
    rows->at.index++;
    bool needs_check = false;
    for (size_t i = 0; i < self->column_count; i++) {
        double value = unpack_cell(self, i);
        if (!isfinite(value))
            return sd_invalid(reader->run, SD_INDEX(&rows->at, i), "numbers must be finite");
        needs_check |= is_novel(&self->columns[i], value);
    }
    rows->item = self->row;
    return needs_check ? sd_check(reader, self->row, rows->type->items, &rows->at) : SD_OK;
}

/* Takes a length, and the character that must follow it, off the text. */
static bool take_length(sd_text *text, char follower, size_t *length) {
    enum { MOST_DIGITS = 9 };
    size_t digits = 0;
    for (*length = 0; digits < SD_MIN(text->length, MOST_DIGITS); digits++) {
        if (text->bytes[digits] < '0' || text->bytes[digits] > '9') break;
        *length = *length * 10 + (size_t)(text->bytes[digits] - '0');
    }
    if (*length == 0 || digits == text->length || text->bytes[digits] != follower) return false;
    *text = (sd_text){text->bytes + digits + 1, text->length - digits - 1};
    return true;
}

sd_status sd_packed_cube_open(sd_reader *reader, const json_t *json, const sd_path *at,
                              sd_packed_cube *cube) {
    sd_text text = sd_rows_of(reader, json, at).rest;
    bool is_single = sd_text_starts(text, SD_PACKED_PREFIX "f32:");
    bool is_sound = is_single || sd_text_starts(text, SD_PACKED_PREFIX "f64:");
    size_t skipped = is_sound ? strlen(SD_PACKED_PREFIX "f64:") : 0;
    *cube = (sd_packed_cube){.at = at,
                             .text = {text.bytes + skipped, text.length - skipped},
                             .width = is_single ? sizeof(float) : sizeof(double)};
    double wanted = (double)cube->width;
    for (size_t i = 0; is_sound && i < 3; i++) {
        is_sound = take_length(&cube->text, "xx:"[i], &cube -> shape[i]);
        wanted *= (double)cube->shape[i];
    }
    if (!is_sound)
        return sd_invalid(reader->run, at,
                          "expected nested arrays, or a string like \"packed:f64:2x9x9:BASE64\" "
                          "with the type (f32 or f64) and the shape");
    unsigned char tail[3];
    size_t length = cube->text.length, last = SD_MIN(length, 4 + length % 4), bytes;
    SD_TRY(decode(reader->run, at, (sd_text){cube->text.bytes + length - last, last}, true, tail,
                  &bytes));
    bytes += (length - last) / 4 * 3;
    if ((double)bytes == wanted) return SD_OK;
    return sd_invalid(reader->run, at, "this type and shape take %.0f bytes, but the data has %zu",
                      wanted, bytes);
}

sd_status sd_packed_cube_read(sd_run *run, const sd_packed_cube *cube, size_t row, double *values) {
    enum { MOST_AT_ONCE = 512 };
    unsigned char block[MOST_AT_ONCE * sizeof(double) + 6];
    size_t width = cube->width, from = row * cube->shape[2] * width, decoded;
    for (size_t left = cube->shape[2], count; (count = SD_MIN(left, MOST_AT_ONCE)) > 0;
         left -= count, values += count, from += count * width) {
        size_t begin = from / 3 * 4, end = (from + count * width + 2) / 3 * 4;
        SD_TRY(decode(run, cube->at, (sd_text){cube->text.bytes + begin, end - begin},
                      end == cube->text.length, block, &decoded));
        for (size_t i = 0; i < count; i++)
            values[i] = load_real(block + from % 3 + i * width, width == sizeof(float));
    }
    return sd_tick(run, (int64_t)cube->shape[2]);
}
