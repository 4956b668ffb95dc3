#include "protocol/catalog.h"

#include "protocol/schema.h"

#define ALWAYS .required = true

static const sd_type algorithm_entry = {
    SD_FORM_OBJECT,
    .fields = SD_FIELDS({"name", &sd_string, ALWAYS}, {"kind", &sd_string, ALWAYS},
                        {"description", &sd_string, ALWAYS},
                        {"guarantee", &sd_string, "What its answer promises.", ALWAYS},
                        {"models", SD_ARRAY(&sd_string), "The model types that it takes.", ALWAYS},
                        {"params", SD_MAP(SD_MAP(&sd_any)),
                         "The JSON Schema of each param, with its `description` and any `default`.",
                         ALWAYS}),
};

static const sd_type kind_entry = {
    SD_FORM_OBJECT,
    .fields = SD_FIELDS({"name", &sd_string, ALWAYS}, {"description", &sd_string, ALWAYS},
                        {"models", SD_ARRAY(&sd_string), ALWAYS},
                        {"extras", SD_ARRAY(&sd_string), "What `include` may name.", ALWAYS}),
};

const sd_type sd_catalog_type = {
    SD_FORM_OBJECT,
    "algorithms",
    "Every algorithm and every kind of problem.",
    .fields = SD_FIELDS({"algorithms", SD_ARRAY(&algorithm_entry), ALWAYS},
                        {"kinds", SD_ARRAY(&kind_entry), ALWAYS}),
};

/* With no algorithm, all of the kind's. */
static void write_models(sd_writer *out, const sd_kind *kind, const sd_algorithm *algorithm) {
    sd_begin_array(sd_key(out, "models"));
    const sd_model_type *type;
    for (size_t i = 0; (type = sd_model_type_at(i)); i++)
        if (sd_kind_takes(kind, type) && (!algorithm || sd_algorithm_takes(algorithm, type)))
            sd_write_string(out, type->name);
    sd_end_array(out);
}

static void write_algorithm(sd_writer *out, const sd_kind *kind, const sd_algorithm *algorithm) {
    sd_begin_object(out);
    sd_write_string(sd_key(out, "name"), algorithm->name);
    sd_write_string(sd_key(out, "kind"), kind->name);
    sd_write_string(sd_key(out, "description"), algorithm->help);
    sd_write_string(sd_key(out, "guarantee"), algorithm->guarantee);
    write_models(out, kind, algorithm);
    sd_schema_write_fields(sd_key(out, "params"), algorithm->params);
    sd_end_object(out);
}

static void write_kind(sd_writer *out, const sd_kind *kind) {
    sd_begin_object(out);
    sd_write_string(sd_key(out, "name"), kind->name);
    sd_write_string(sd_key(out, "description"), kind->help);
    write_models(out, kind, NULL);
    sd_begin_array(sd_key(out, "extras"));
    for (const sd_field *extra = kind->extras; extra && extra->name; extra++)
        sd_write_string(out, extra->name);
    sd_write_string(out, "trace");
    sd_end_array(out);
    sd_end_object(out);
}

void sd_catalog_write(sd_writer *out) {
    const sd_kind *kind;
    sd_begin_object(out);
    sd_begin_array(sd_key(out, "algorithms"));
    for (size_t i = 0; (kind = sd_kind_at(i)); i++)
        for (const sd_algorithm *algorithm = kind->algorithms; algorithm->name; algorithm++)
            write_algorithm(out, kind, algorithm);
    sd_end_array(out);
    sd_begin_array(sd_key(out, "kinds"));
    for (size_t i = 0; (kind = sd_kind_at(i)); i++) write_kind(out, kind);
    sd_end_array(out);
    sd_end_object(out);
}
