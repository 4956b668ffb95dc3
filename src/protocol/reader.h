/* protocol/reader.h: JSON text to jansson values, within a run's limits.
 * Values belong to the reader: never change or decref them, and copy what must outlive the request
 * (all that a model keeps). Big bulk arrays stay as text until sd_rows walks them. */
#pragma once
#include "core/memory.h"
#include "protocol/skim.h"
#include "protocol/type.h"

#include <jansson.h>

/* A big array, or packed rows, still as text. The tree holds an empty value in its place. */
typedef struct sd_deferred {
    json_t *stand_in;
    sd_text text;
    const sd_type *type; /* set by sd_check */
} sd_deferred;

typedef struct sd_reader {
    sd_run *run;
    /* The request's new values for its model's constants, at /constants; or NULL. */
    const json_t *constants;
    sd_text text;
    sd_arena arena; /* holds the values */
    SD_VEC(sd_deferred) deferred;
    struct sd_batch_memory *batches;
    int64_t rows_time; /* spent parsing and checking deferred rows */
} sd_reader;

/* Parses `text`, which must outlive the reader. Release the reader whatever this returns. */
sd_status sd_reader_open(sd_reader *reader, sd_run *run, sd_text text, const json_t **root);
void sd_reader_release(sd_reader *reader);

/* For sd_check. If `json` is bulk or packed and is to stay text, notes its type and sets
 * `*is_deferred`. If it stands in for what `type` needs whole, parses that into its place. */
sd_status sd_reader_resolve(sd_reader *reader, const json_t *json, const sd_type *type,
                            bool *is_deferred);

/* Walks any checked array, bulk or not:
 *
 *     sd_rows rows = sd_rows_of(reader, array, at);
 *     while (sd_rows_next(&rows)) SD_TRY(use(rows.item, &rows.at));
 *     SD_TRY(rows.status);
 *
 * Each item has passed its check, and lives until the next call. Leaving early is fine. */
typedef struct sd_rows {
    const json_t *item;
    sd_path at; /* the item's place; `at.index` counts from 0 */
    sd_status status;

    sd_reader *reader;
    const json_t *batch;
    size_t next_in_batch;
    const sd_type *type; /* NULL unless deferred */
    sd_text rest;
    struct sd_batch_memory *memory;
    bool is_packed;
    struct sd_unpacker *unpacker;
} sd_rows;

/* An absent (NULL) array has no rows. */
sd_rows sd_rows_of(sd_reader *reader, const json_t *array, const sd_path *at);
bool sd_rows_next(sd_rows *rows);
