/* protocol/value.h: reads JSON that has passed its check. */
#pragma once
#include "core/labels.h"
#include "protocol/reader.h"

/* A member, or NULL if it is absent or null, or if `object` is. */
static inline const json_t *sd_get(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    return json_is_null(value) ? NULL : value;
}

/* Whether it is a number with a whole value that fits 64 bits, as 1000.0 has. */
static inline bool sd_is_int(const json_t *json) {
    if (!json_is_real(json)) return json_is_integer(json);
    double value = json_real_value(json);
    return fabs(value) < 0x1p63 && value == floor(value);
}

static inline int64_t sd_int(const json_t *json) {
    return json_is_integer(json) ? json_integer_value(json) : (int64_t)json_real_value(json);
}

/* The text belongs to `json`. */
static inline sd_label sd_label_of(const json_t *json) {
    if (!json_is_string(json)) return (sd_label){NULL, sd_int(json)};
    return (sd_label){json_string_value(json), (int64_t)json_string_length(json)};
}

/* A column of a row in either form, or NULL if it is absent or null. */
static inline const json_t *sd_cell(const json_t *row, const sd_type *type, size_t column) {
    if (!json_is_array(row)) return sd_get(row, type->fields[column].name);
    const json_t *value = json_array_get(row, column);
    return json_is_null(value) ? NULL : value;
}

#define SD_CELL(up, row, type, column)                                                             \
    (&(sd_path){(up), json_is_array(row) ? NULL : (type)->fields[column].name, (column)})

/* Fills each SD_INTO member of `target` from `object` (which may be NULL), or else from the field's
 * default. With neither, the member keeps its value. Strings belong to `object`. */
void sd_bind(const json_t *object, const sd_field *fields, void *target);

/* The source of an expression, copied into the run: a number or a boolean is spelt out. */
sd_status sd_expression_source(sd_run *run, const json_t *json, const char **source);
/* Copies a value to a reply. */
void sd_write_json(sd_writer *out, const json_t *json);
