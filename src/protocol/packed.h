/* protocol/packed.h: rows of numbers as one string, "packed:i32,i32,f64:BASE64", which is read
 * several times as fast as the same rows in JSON. Each row comes out as a JSON array, so a field
 * needs only to be declared SD_PACKABLE and read with sd_rows. The numbers that a column takes must
 * form one interval. */
#pragma once
#include "protocol/reader.h"

#define SD_PACKED_PREFIX "packed:"

/* For sd_rows_next, with `rows->rest` the string's text: sets `rows->item`, to NULL at the end. */
sd_status sd_packed_next(sd_rows *rows);
