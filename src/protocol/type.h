/* protocol/type.h: the declaration of a JSON value. One declaration drives validation (check.h),
 * defaults and binding (value.h), `/v1/algorithms`, the schemas and the reference (schema.h).
 * The macros are for file scope, where their literals are static. Lists end with a zero item. */
#pragma once
#include <math.h>
#include <stdbool.h>
#include <stddef.h>

typedef enum sd_form {
    SD_FORM_ANY,
    SD_FORM_NULL,
    SD_FORM_BOOLEAN,
    SD_FORM_INTEGER, /* 1000.0 is one */
    SD_FORM_NUMBER,
    SD_FORM_STRING,
    SD_FORM_CHOICE, /* one of some strings */
    SD_FORM_ARRAY,
    SD_FORM_MAP,    /* an object with keys of the user's choosing */
    SD_FORM_OBJECT, /* an object with declared fields; null is an absent field */
    SD_FORM_ROW,    /* fields as an array, in order, or as an object */
    SD_FORM_EITHER, /* the first option that fits; a row claims every array and object */
} sd_form;

typedef struct sd_type {
    sd_form form;
    const char *name; /* names it in the schemas; a type that contains itself needs one */
    const char *help;
    bool bounded; /* `min` and `max` hold, inclusive: of a number, or of an array's length */
    double min, max;
    /* An array that may be huge. As a field of the request or its model, or as an item of such an
     * array, it is parsed a few rows at a time, and must be read with sd_rows (reader.h). */
    bool bulk;
    const char *const *choices;
    const struct sd_type *items; /* of an array or a map */
    const struct sd_field *fields;
    const struct sd_type *const *options;
} sd_type;

typedef struct sd_field {
    const char *name;
    const sd_type *type;
    const char *help;     /* one or two sentences, for the reference and the playground */
    const char *fallback; /* the default, as JSON */
    bool required;
    size_t offset, size; /* see SD_INTO */
} sd_field;

/* Lets sd_bind fill a member: a bool, an int64_t, a double, an enum (the index of a choice) or a
 * `const char *`, by the field's form. */
#define SD_INTO(type, member) .offset = offsetof(type, member), .size = sizeof(((type *)0)->member)

#define SD_TYPE(...) (&(const sd_type){__VA_ARGS__})
#define SD_FIELDS(...) ((const sd_field[]){__VA_ARGS__, {0}})
#define SD_NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define SD_OPTIONS(...) ((const sd_type *const[]){__VA_ARGS__, NULL})
#define SD_BOUNDS(low, high) .bounded = true, .min = (low), .max = (high)

#define SD_INTEGER(low, high) SD_TYPE(SD_FORM_INTEGER, SD_BOUNDS(low, high))
#define SD_NUMBER(low, high) SD_TYPE(SD_FORM_NUMBER, SD_BOUNDS(low, high))
#define SD_CHOICE(...) SD_TYPE(SD_FORM_CHOICE, .choices = SD_NAMES(__VA_ARGS__))
#define SD_ARRAY(item) SD_TYPE(SD_FORM_ARRAY, .items = (item))
#define SD_SIZED(item, low, high) SD_TYPE(SD_FORM_ARRAY, .items = (item), SD_BOUNDS(low, high))
#define SD_BULK(item) SD_TYPE(SD_FORM_ARRAY, .items = (item), .bulk = true)
#define SD_PACKABLE(row) SD_EITHER(SD_BULK(row), &sd_packed_type)
#define SD_MAP(item) SD_TYPE(SD_FORM_MAP, .items = (item))
#define SD_OBJECT(...) SD_TYPE(SD_FORM_OBJECT, .fields = SD_FIELDS(__VA_ARGS__))
#define SD_ROW(...) SD_TYPE(SD_FORM_ROW, .fields = SD_FIELDS(__VA_ARGS__))
#define SD_EITHER(...) SD_TYPE(SD_FORM_EITHER, .options = SD_OPTIONS(__VA_ARGS__))

extern const sd_type sd_any, sd_null, sd_boolean, sd_integer, sd_number, sd_string;
extern const sd_type sd_packed_type;     /* see packed.h */
extern const sd_type sd_label_type;      /* a string or an integer */
extern const sd_type sd_expression_type; /* a string, a number or a boolean */
extern const sd_type sd_state_type;      /* its form is the model's to check */

/* A per-state map (states.h): `[state, value]` pairs or values alone, an object, or an expression.
 */
#define SD_STATE_PAIR(value) SD_ROW({"state", &sd_state_type, .required = true}, {"value", value})
#define SD_STATE_MAP(value)                                                                        \
    SD_EITHER(SD_BULK(SD_EITHER(SD_STATE_PAIR(value), value, &sd_null)),                           \
              SD_MAP(SD_EITHER(value, &sd_null)), &sd_expression_type)

/* The bulk array type that `type` is or offers, or NULL. */
const sd_type *sd_type_as_bulk(const sd_type *type);
/* NULL if there is no such field, or `fields` is NULL. */
const sd_field *sd_field_find(const sd_field *fields, const char *name);
