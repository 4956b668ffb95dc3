#include "protocol/check.h"

#include "core/number.h"
#include "core/suggest.h"
#include "protocol/value.h"

#include <string.h>

static void append_number(sd_error *error, const char *before, double value) {
    char digits[SD_NUMBER_BYTES];
    sd_format_real(digits, value);
    sd_error_append(error, "%s%s", before, digits);
}

static void append_bounds(sd_error *error, const sd_type *type) {
    if (type->min == type->max) {
        append_number(error, " ", type->min);
    } else if (isinf(type->min)) {
        append_number(error, " at most ", type->max);
    } else if (isinf(type->max)) {
        append_number(error, " at least ", type->min);
    } else {
        append_number(error, " from ", type->min);
        append_number(error, " to ", type->max);
    }
}

static void append_names(sd_error *error, const sd_field *fields, const char *before) {
    for (const sd_field *field = fields; field && field->name; field++, before = ", ")
        sd_error_append(error, "%s%s", before, field->name);
}

static void append_type(sd_error *error, const sd_type *type) {
    static const char *const nouns[] = {
        [SD_FORM_ANY] = "a value",
        [SD_FORM_NULL] = "null",
        [SD_FORM_BOOLEAN] = "true or false",
        [SD_FORM_INTEGER] = "an integer",
        [SD_FORM_NUMBER] = "a number",
        [SD_FORM_STRING] = "a string",
        [SD_FORM_CHOICE] = "",
        [SD_FORM_ARRAY] = "an array",
        [SD_FORM_MAP] = "an object",
        [SD_FORM_OBJECT] = "an object",
        [SD_FORM_ROW] = "a row",
        [SD_FORM_EITHER] = "",
    };
    sd_error_append(error, "%s", type == &sd_packed_type ? "packed rows" : nouns[type->form]);
    for (size_t i = 0; type->choices && type->choices[i]; i++)
        sd_error_append(error, "%s\"%s\"",
                        !i                     ? ""
                        : type->choices[i + 1] ? ", "
                                               : " or ",
                        type->choices[i]);
    bool has_object = false;
    for (size_t i = 0; type->options && type->options[i]; i++) {
        bool is_object =
            type->options[i]->form == SD_FORM_MAP || type->options[i]->form == SD_FORM_OBJECT;
        if (is_object && has_object) continue;
        has_object |= is_object;
        bool follows_list = i && (type->options[i - 1]->choices || type->options[i - 1]->options);
        sd_error_append(error, "%s",
                        !i                     ? ""
                        : type->options[i + 1] ? ", "
                        : follows_list         ? ", or else "
                                               : " or ");
        append_type(error, type->options[i]);
    }
    if (type->form == SD_FORM_ROW) {
        append_names(error, type->fields, " [");
        sd_error_append(error, "]");
    }
    if (!type->bounded) return;
    if (type->form == SD_FORM_ARRAY) sd_error_append(error, " of length");
    else if (isinf(type->min) || isinf(type->max)) sd_error_append(error, " that is");
    append_bounds(error, type);
}

static sd_status append_found(sd_error *error, const json_t *json) {
    if (json_is_string(json) || json_is_integer(json))
        sd_error_append(error, ", got %s%s", json_is_string(json) ? "the string " : "",
                        sd_label_show(sd_label_of(json)).text);
    else if (json_is_real(json)) append_number(error, ", got ", json_real_value(json));
    else if (json_array_size(json))
        sd_error_append(error, ", got an array of length %zu", json_array_size(json));
    else
        sd_error_append(error, ", got %s",
                        json_is_array(json)    ? "an empty array"
                        : json_is_object(json) ? "an object"
                        : json_is_true(json)   ? "true"
                        : json_is_false(json)  ? "false"
                                               : "null");
    return SD_INVALID;
}

sd_status sd_expected(sd_run *run, const json_t *json, const char *expected, const sd_path *at) {
    sd_error_set(run->error, SD_INVALID, at, "expected %s", expected);
    return append_found(run->error, json);
}

static void offer_choices(sd_suggestion *suggestion, const sd_type *type) {
    for (size_t i = 0; type->choices && type->choices[i]; i++)
        sd_suggest_offer(suggestion, type->choices[i]);
    for (size_t i = 0; type->options && type->options[i]; i++)
        offer_choices(suggestion, type->options[i]);
}

static sd_status refuse(sd_run *run, const json_t *json, const sd_type *type, const sd_path *at) {
    sd_error_set(run->error, SD_INVALID, at, "expected ");
    append_type(run->error, type);
    append_found(run->error, json);
    if (json_is_string(json)) {
        sd_suggestion suggestion = {.typed = json_string_value(json)};
        offer_choices(&suggestion, type);
        sd_suggest_append(&suggestion, run->error);
    }
    return SD_INVALID;
}

static sd_status refuse_field(sd_run *run, const char *name, const sd_field *const lists[2],
                              const sd_path *at) {
    sd_error_set(run->error, SD_INVALID, SD_KEY(at, name), "unknown field \"%.80s\"", name);
    sd_suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < 2; i++) {
        for (const sd_field *field = lists[i]; field && field->name; field++) {
            sd_suggest_offer(&suggestion, field->name);
            if (field->type->form != SD_FORM_OBJECT || !sd_field_find(field->type->fields, name))
                continue;
            sd_error_append(run->error, "; it belongs in \"%s\"", field->name);
            return SD_INVALID;
        }
    }
    sd_suggest_append(&suggestion, run->error);
    if (suggestion.best) return SD_INVALID;
    append_names(run->error, lists[0], "; the fields here are ");
    append_names(run->error, lists[1], lists[0] ? ", " : "; the fields here are ");
    return SD_INVALID;
}

sd_status sd_check_fields(sd_reader *reader, const json_t *json, const sd_field *fields,
                          const sd_field *more, const sd_path *at) {
    const sd_field *const lists[] = {fields, more};
    if (!json_is_object(json)) return sd_expected(reader->run, json, "an object", at);
    const char *name;
    json_t *value;
    json_object_foreach((json_t *)json, name, value) {
        if (json_is_null(value)) continue;
        const sd_field *field = sd_field_find(fields, name);
        if (!field) field = sd_field_find(more, name);
        if (!field) return refuse_field(reader->run, name, lists, at);
        SD_TRY(sd_check(reader, value, field->type, SD_KEY(at, name)));
    }
    for (size_t i = 0; i < SD_COUNT(lists); i++)
        for (const sd_field *field = lists[i]; field && field->name; field++)
            if (field->required && !sd_get(json, field->name))
                return sd_invalid(reader->run, SD_KEY(at, field->name), "\"%s\" is required",
                                  field->name);
    return SD_OK;
}

static bool within(const sd_type *type, double value) {
    return !type->bounded || (value >= type->min && value <= type->max);
}

/* Whether `json` is right for a type that is no choice of options, leaving aside its contents. */
SD_INLINE bool fits_form(const json_t *json, const sd_type *type) {
    switch (type->form) {
    case SD_FORM_ANY: return true;
    case SD_FORM_NULL: return json_is_null(json);
    case SD_FORM_BOOLEAN: return json_is_boolean(json);
    case SD_FORM_INTEGER:
        return sd_is_int(json) && (!type->bounded || within(type, json_number_value(json)));
    case SD_FORM_NUMBER:
        return json_is_number(json) && (!type->bounded || within(type, json_number_value(json)));
    case SD_FORM_STRING: return json_is_string(json);
    case SD_FORM_CHOICE:
        for (size_t i = 0; json_is_string(json) && type->choices[i]; i++)
            if (strcmp(type->choices[i], json_string_value(json)) == 0) return true;
        return false;
    case SD_FORM_ARRAY: return json_is_array(json) && within(type, (double)json_array_size(json));
    case SD_FORM_MAP:
    case SD_FORM_OBJECT: return json_is_object(json);
    case SD_FORM_ROW: return json_is_array(json) || json_is_object(json);
    default: return false;
    }
}

static bool fits(const json_t *json, const sd_type *type) {
    if (!type->options) return fits_form(json, type);
    for (const sd_type *const *option = type->options; *option; option++)
        if ((*option)->options ? fits(json, *option) : fits_form(json, *option)) return true;
    return false;
}

/* Bulk rows are mostly numbers, which need no more than this. */
SD_INLINE sd_status check_item(sd_reader *reader, const json_t *json, const sd_type *type,
                               const sd_path *up, size_t index) {
    if (json_is_number(json) && fits(json, type)) return SD_OK;
    return sd_check(reader, json, type, SD_INDEX(up, index));
}

static sd_status check_cells(sd_reader *reader, const json_t *row, const sd_type *type,
                             const sd_path *at) {
    size_t column = 0, count = json_array_size(row);
    for (; type->fields[column].name; column++) {
        const sd_field *field = &type->fields[column];
        if (column >= count && field->required) return refuse(reader->run, row, type, at);
        const json_t *cell = column < count ? json_array_get(row, column) : NULL;
        if (cell && (field->required || !json_is_null(cell)))
            SD_TRY(check_item(reader, cell, field->type, at, column));
    }
    return count > column ? refuse(reader->run, row, type, at) : SD_OK;
}

/* If every option that fits has a fault, reports the one that got furthest. */
static sd_status check_options(sd_reader *reader, const json_t *json, const sd_type *const *options,
                               const sd_path *at) {
    while (!fits(json, *options)) options++;
    sd_status status = sd_check(reader, json, *options, at);
    if (status != SD_INVALID || (*options)->form == SD_FORM_ROW) return status;
    do options++;
    while (*options && !fits(json, *options));
    if (!*options) return status;

    sd_error first = *reader->run->error, *error = reader->run->error;
    status = check_options(reader, json, options, at);
    if (status == SD_INVALID && strlen(error->pointer) <= strlen(first.pointer)) *error = first;
    return status;
}

static sd_status check_contents(sd_reader *reader, const json_t *json, const sd_type *type,
                                const sd_path *at) {
    bool is_deferred;
    SD_TRY(sd_check_stack(reader->run));
    SD_TRY(sd_reader_resolve(reader, json, type, &is_deferred));
    if (is_deferred) return SD_OK;
    if (!fits(json, type)) return refuse(reader->run, json, type, at);

    const char *key;
    json_t *item;
    switch (type->form) {
    case SD_FORM_ARRAY:
        for (size_t i = 0; (item = json_array_get(json, i)); i++) {
            SD_TRY(sd_tick(reader->run, 1));
            SD_TRY(check_item(reader, item, type->items, at, i));
        }
        return SD_OK;
    case SD_FORM_MAP:
        json_object_foreach((json_t *)json, key, item) {
            SD_TRY(sd_check(reader, item, type->items, SD_KEY(at, key)));
        }
        return SD_OK;
    case SD_FORM_ROW:
    case SD_FORM_OBJECT:
        return json_is_array(json) ? check_cells(reader, json, type, at)
                                   : sd_check_fields(reader, json, type->fields, NULL, at);
    case SD_FORM_EITHER: return check_options(reader, json, type->options, at);
    default: return SD_OK;
    }
}

sd_status sd_check(sd_reader *reader, const json_t *json, const sd_type *type, const sd_path *at) {
    SD_TRY(sd_tick(reader->run, 1));
    if (json_is_array(json) || json_is_object(json)) return check_contents(reader, json, type, at);
    bool is_deferred;
    if (json_is_string(json)) SD_TRY(sd_reader_resolve(reader, json, type, &is_deferred));
    return fits(json, type) ? SD_OK : refuse(reader->run, json, type, at);
}
