/* protocol/packed.h: rows of numbers as one string, "packed:i32,i32,f64:BASE64", which is read
 * several times as fast as the same rows in JSON. Each row comes out as a JSON array, so a field
 * needs only to be declared SD_PACKABLE and read with sd_rows. The numbers that a column takes must
 * form one interval. */
#pragma once
#include "protocol/reader.h"

#define SD_PACKED_PREFIX "packed:"

/* For sd_rows_next, with `rows->rest` the string's text: sets `rows->item`, to NULL at the end. */
sd_status sd_packed_next(sd_rows *rows);

/* A packable field of three dimensions is read with these in place of sd_rows. Its string is
 * "packed:f64:2x9x9:BASE64", with the last index running fastest. */
typedef struct sd_packed_cube {
    size_t shape[3]; /* each above 0 */

    const sd_path *at;
    sd_text text;
    size_t width;
} sd_packed_cube;

/* Refuses data of another size than the shape's. `at` must outlive the cube. */
sd_status sd_packed_cube_open(sd_reader *reader, const json_t *json, const sd_path *at,
                              sd_packed_cube *cube);
/* Reads row [i][j], whose number is i * shape[1] + j, in any order. The values are unchecked, and
 * need not be finite. */
sd_status sd_packed_cube_read(sd_run *run, const sd_packed_cube *cube, size_t row, double *values);
