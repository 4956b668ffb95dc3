#include "protocol/value.h"

#include "core/number.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

static int choice_index(const sd_type *type, const char *text, size_t length) {
    int index = 0;
    while (!sd_text_is((sd_text){text, length}, type->choices[index])) index++;
    return index;
}

#define STORE(type, value)                                                                         \
    (assert(field->size == sizeof(type)),                                                          \
     memcpy((char *)target + field->offset, &(type){value}, sizeof(type)))

static void bind_field(const json_t *json, const sd_field *field, void *target) {
    const char *fallback = field->fallback;
    switch (field->type->form) {
    case SD_FORM_BOOLEAN: STORE(bool, json ? json_is_true(json) : *fallback == 't'); break;
    case SD_FORM_INTEGER:
        STORE(int64_t, json ? sd_int(json) : (int64_t)strtod(fallback, NULL));
        break;
    case SD_FORM_NUMBER:
        STORE(double, json ? json_number_value(json) : strtod(fallback, NULL));
        break;
    case SD_FORM_CHOICE:
        STORE(int,
              json ? choice_index(field->type, json_string_value(json), json_string_length(json))
                   : choice_index(field->type, fallback + 1, strlen(fallback) - 2));
        break;
    case SD_FORM_STRING:
        if (json) STORE(const char *, json_string_value(json));
        break;
    default: abort(); /* a fault in a declaration */
    }
}

void sd_bind(const json_t *object, const sd_field *fields, void *target) {
    for (const sd_field *field = fields; field && field->name; field++) {
        const json_t *json = object && field->size ? sd_get(object, field->name) : NULL;
        if (field->size && (json || field->fallback)) bind_field(json, field, target);
    }
}

sd_status sd_expression_source(sd_run *run, const json_t *json, const char **source) {
    if (json_is_string(json))
        return sd_copy_text(run, json_string_value(json), json_string_length(json), source);
    if (json_is_boolean(json)) {
        *source = json_is_true(json) ? "True" : "False";
        return SD_OK;
    }
    char digits[SD_NUMBER_BYTES];
    size_t length = sd_is_int(json) ? sd_format_int(digits, sd_int(json))
                                    : sd_format_real(digits, json_real_value(json));
    return sd_copy_text(run, digits, length, source);
}

void sd_write_json(sd_writer *out, const json_t *json) {
    const char *key;
    json_t *item;
    switch (json_typeof(json)) {
    case JSON_OBJECT:
        sd_begin_object(out);
        json_object_foreach((json_t *)json, key, item) sd_write_json(sd_key(out, key), item);
        sd_end_object(out);
        break;
    case JSON_ARRAY:
        sd_begin_array(out);
        for (size_t i = 0; (item = json_array_get(json, i)); i++) sd_write_json(out, item);
        sd_end_array(out);
        break;
    case JSON_STRING:
    case JSON_INTEGER: sd_write_label(out, sd_label_of(json)); break;
    case JSON_REAL: sd_write_real(out, json_real_value(json)); break;
    case JSON_TRUE:
    case JSON_FALSE: sd_write_bool(out, json_is_true(json)); break;
    case JSON_NULL: sd_write_null(out); break;
    }
}
