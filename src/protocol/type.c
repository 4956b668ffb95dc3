#include "protocol/type.h"

#include <string.h>

const sd_type sd_any = {SD_FORM_ANY};
const sd_type sd_null = {SD_FORM_NULL};
const sd_type sd_boolean = {SD_FORM_BOOLEAN};
const sd_type sd_integer = {SD_FORM_INTEGER};
const sd_type sd_number = {SD_FORM_NUMBER};
const sd_type sd_string = {SD_FORM_STRING};

const sd_type sd_label_type = {
    SD_FORM_EITHER,
    "label",
    "A name for a node, state or action. It comes back as it was sent, and `1` is not `\"1\"`.",
    .options = SD_OPTIONS(&sd_string, &sd_integer),
};

const sd_type sd_expression_type = {
    SD_FORM_EITHER,
    "expression",
    "An expression in a subset of Python, or a plain number or boolean.",
    .options = SD_OPTIONS(&sd_string, &sd_number, &sd_boolean),
};

const sd_type sd_state_type = {
    SD_FORM_ANY,
    "state",
    "A state in its model's form: a label, `[x, y]`, tiles by rows, or `{variable: value}`.",
};

const sd_type *sd_type_as_bulk(const sd_type *type) {
    if (type->form != SD_FORM_EITHER) return type->bulk ? type : NULL;
    for (const sd_type *const *option = type->options; *option; option++) {
        const sd_type *bulk = sd_type_as_bulk(*option);
        if (bulk) return bulk;
    }
    return NULL;
}

const sd_field *sd_field_find(const sd_field *fields, const char *name) {
    for (const sd_field *field = fields; field && field->name; field++)
        if (field->name[0] == name[0] && strcmp(field->name, name) == 0) return field;
    return NULL;
}
