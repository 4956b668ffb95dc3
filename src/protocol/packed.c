#include "protocol/packed.h"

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

typedef struct sd_unpacker {
    json_t *row; /* one array serves for every row */
    column_type columns[MOST_COLUMNS];
    size_t column_count, row_bytes, used, decoded;
    unsigned char block[BLOCK_ROWS * MOST_COLUMNS * sizeof(double)];
} sd_unpacker;

const sd_type sd_packed_type = {
    SD_FORM_STRING,
    "packed",
    "Rows of numbers, packed for speed: `packed:`, the columns' types with commas between (`bool`, "
    "`u8`, `i32`, `i64`, `f32`, `f64`), a colon, and the rows end to end, little-endian, in "
    "base64.",
};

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
        self->columns[self->column_count++] = type;
        self->row_bytes += column_types[type].bytes;
    } while (*at++ == ',');
    rows->rest = sd_text_between(at, end);
    sd_text row = sd_text_between(zeros, stpcpy(zeros_end, "]"));
    return sd_parse(rows->reader->run, &rows->reader->arena, row, &row, 1, &self->row);
}

static sd_status decode_block(sd_rows *rows, sd_unpacker *self) {
    sd_run *run = rows->reader->run;
    size_t length = SD_MIN(rows->rest.length, BLOCK_ROWS / 3 * 4 * self->row_bytes);
    const char *text = rows->rest.bytes;
    size_t padding = 0;
    while (length == rows->rest.length && padding < SD_MIN(length, 2) &&
           text[length - 1 - padding] == '=')
        padding++;
    /* The decoder reads any = as zeros, and passes over space at the ends. */
    if (length % 4 || memchr(text, '=', length - padding) ||
        EVP_DecodeBlock(self->block, (const unsigned char *)text, (int)length) !=
            (int)length / 4 * 3)
        return sd_invalid(run, rows->at.up, "the packed rows must be padded base64, on one line");
    self->decoded = length / 4 * 3 - padding;
    if (self->decoded % self->row_bytes)
        return sd_invalid(run, rows->at.up, "the packed data is no whole number of %zu-byte rows",
                          self->row_bytes);
    rows->rest = (sd_text){rows->rest.bytes + length, rows->rest.length - length};
    self->used = 0;
    return SD_OK;
}

/* False for a real that is not finite. */
static bool unpack_cell(sd_unpacker *self, size_t column) {
    union {
        uint32_t narrow;
        uint64_t wide;
        float single;
        double real;
    } cell;
    const unsigned char *bytes = self->block + self->used;
    column_type type = self->columns[column];
    self->used += column_types[type].bytes;
    if (type == BOOL) return json_array_set_new(self->row, column, json_boolean(*bytes)) == 0;
    json_t *json = json_array_get(self->row, column);
    if (type == U8) return json_integer_set(json, *bytes) == 0;
    if (type == I32 || type == F32) {
        memcpy(&cell.narrow, bytes, sizeof cell.narrow);
        cell.narrow = le32toh(cell.narrow);
        return (type == I32 ? json_integer_set(json, (int32_t)cell.narrow)
                            : json_real_set(json, cell.single)) == 0;
    }
    memcpy(&cell.wide, bytes, sizeof cell.wide);
    cell.wide = le64toh(cell.wide);
    return (type == I64 ? json_integer_set(json, (int64_t)cell.wide)
                        : json_real_set(json, cell.real)) == 0;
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
    for (size_t column = 0; column < self->column_count; column++)
        if (!unpack_cell(self, column))
            return sd_invalid(reader->run, SD_INDEX(&rows->at, column), "numbers must be finite");
    rows->item = self->row;
    return sd_check(reader, self->row, rows->type->items, &rows->at);
}
