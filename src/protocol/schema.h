/* protocol/schema.h: the declarations as JSON Schema 2020-12. */
#pragma once
#include "protocol/registry.h"

/* Writes one object of every named schema, which refer to each other as `<prefix><name>`:
 * `<kind>_request` and `<kind>_result` for each kind, `<type>_model` for each model type, `model`,
 * `problem`, `algorithms`, and each named sd_type that those or `more` (NULL-ended, or NULL)
 * contain. */
void sd_schema_write_definitions(sd_writer *out, const char *prefix, const sd_type *const *more);
/* Writes the schema of one type: a reference, if it has a name. */
void sd_schema_write(sd_writer *out, const char *prefix, const sd_type *type);
/* Writes an object of each field's schema, with its default and no references. */
void sd_schema_write_fields(sd_writer *out, const sd_field *fields);
/* Writes an object of self-contained documents: each kind's request and result, `model`, `problem`
 * and `algorithms`. */
void sd_schema_write_documents(sd_writer *out);
