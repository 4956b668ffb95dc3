/* protocol/schema.h: the declarations as JSON Schema 2020-12, and as `/v1/algorithms`. */
#pragma once
#include "protocol/registry.h"

/* Writes one object of every named schema, which refer to each other as `<prefix><name>`:
 * `<kind>_request` and `<kind>_result` for each kind, `<type>_model` for each model type, `model`,
 * `problem`, `algorithms`, and each named sd_type that those or `more` (NULL-ended, or NULL)
 * contain. */
void sd_schema_write_definitions(sd_writer *out, const char *prefix, const sd_type *const *more);
/* Writes the schema of one type: a reference, if it has a name. */
void sd_schema_write(sd_writer *out, const char *prefix, const sd_type *type);
/* Writes a whole document for one of those names, with only the definitions that it needs. */
void sd_schema_write_document(sd_writer *out, const char *name);

/* Writes `{"algorithms": [...], "kinds": [...]}`. */
void sd_catalog_write(sd_writer *out);
