#include "protocol/rules/scope_reader.h"

#include "core/suggest.h"
#include "expr/eval.h"
#include "protocol/check.h"
#include "protocol/value.h"

#include <stdlib.h>

const sd_type sd_constants_type = {
    SD_FORM_MAP, .name = "constants", .items = &sd_any,
    .help = "Named numbers, strings, nested arrays, and objects indexed by a string."};
const sd_type sd_define_type = {
    SD_FORM_MAP, .name = "define", .items = &sd_expression_type,
    .help = "Named expressions and functions, such as `total` or `free(x, y)`, in any order."};
const sd_type sd_for_type = {SD_FORM_ARRAY, .name = "for", .items = &sd_string,
                             .help =
                                 "Python `for` clauses, such as `j in range(i) if d[i][j] > 0`."};

static const sd_type bound_type = {SD_FORM_EITHER, .options = SD_OPTIONS(&sd_number, &sd_string)};
static const sd_type length_type = {SD_FORM_EITHER, .options = SD_OPTIONS(&sd_integer, &sd_string)};

// clang-format off
#define VARIABLE_FIELDS \
    {"min", &bound_type, "The least value: a number or a constant expression."}, \
    {"max", &bound_type, "The greatest value: a number or a constant expression."}, \
    {"values", SD_SIZED(&sd_label_type, 1, INT32_MAX), "The strings or integers that it may be."}, \
    {"type", SD_CHOICE("int", "bool", "real"), "`int` takes `min` and `max`, and `real` may."}, \
    {"shape", SD_EITHER(&sd_integer, &sd_string, SD_SIZED(&length_type, 0, SD_MAX_RANK)), \
     "Makes it an array: a length, or one for each index. Each may be a constant expression."}
// clang-format on

const sd_type sd_variable_type = {SD_FORM_OBJECT, .name = "variable",
                                  .fields = SD_FIELDS(VARIABLE_FIELDS)};
const sd_type sd_state_variable_type = {
    SD_FORM_OBJECT, .name = "state_variable",
    .fields =
        SD_FIELDS(VARIABLE_FIELDS, {"init", &sd_any,
                                    "Its value at the start; one value fills an array. It may be "
                                    "a constant expression, which must begin with `[` if the "
                                    "variable holds strings. For `rl`, "
                                    "`{\"uniform\": [low, high]}` draws it for each episode."})};

static int compare_positions(const void *a, const void *b, void *numbers) {
    int64_t x = ((int64_t *)numbers)[*(const uint32_t *)a],
            y = ((int64_t *)numbers)[*(const uint32_t *)b];
    return (x > y) - (x < y);
}

/* The positions of `numbers` in order of value. */
static sd_status order_of(sd_run *run, int64_t *numbers, uint32_t count, const uint32_t **order) {
    uint32_t *positions;
    bool is_sorted = true;
    SD_TRY(SD_ALLOC(run, positions, count));
    for (uint32_t i = 0; i < count; i++) {
        positions[i] = i;
        is_sorted &= i == 0 || numbers[i - 1] <= numbers[i];
    }
    if (!is_sorted) qsort_r(positions, count, sizeof *positions, compare_positions, numbers);
    *order = positions;
    return sd_tick(run, count);
}

static sd_status read_constant(sd_run *run, sd_scope *scope, const json_t *json, const sd_path *at,
                               sd_value *value);

static sd_status read_collection(sd_run *run, sd_scope *scope, const json_t *json,
                                 const sd_path *at, sd_value *value) {
    size_t count = json_array_size(json) + json_object_size(json);
    sd_list *list;
    sd_value *items;
    SD_TRY(sd_check_stack(run));
    SD_TRY(sd_list_make(run, count, &list, &items));
    *value = (sd_value){json_is_array(json) ? SD_SORT_LIST : SD_SORT_OBJECT, .list = list};
    for (list->count = 0; list->count < json_array_size(json); list->count++)
        SD_TRY(read_constant(run, scope, json_array_get(json, list->count),
                             SD_INDEX(at, list->count), &items[list->count]));
    if (json_is_array(json)) return SD_OK;
    int64_t *keys;
    SD_TRY(SD_ALLOC(run, keys, count));
    list->keys = keys;
    const char *key;
    json_t *member;
    json_object_foreach((json_t *)json, key, member) {
        if (json_is_null(member)) continue;
        SD_TRY(sd_scope_add_symbol(run, scope, (sd_label){key, (int64_t)strlen(key)},
                                   &keys[list->count]));
        SD_TRY(read_constant(run, scope, member, SD_KEY(at, key), &items[list->count++]));
    }
    return order_of(run, keys, list->count, &list->by_key);
}

static sd_status read_constant(sd_run *run, sd_scope *scope, const json_t *json, const sd_path *at,
                               sd_value *value) {
    SD_TRY(sd_tick(run, 1));
    if (json_is_array(json) || json_is_object(json))
        return read_collection(run, scope, json, at, value);
    if (json_is_null(json))
        return sd_expected(run, json, "a number, a string, an array or an object", at);
    if (json_is_string(json)) {
        *value = sd_value_symbol(0);
        return sd_scope_add_symbol(run, scope, sd_label_of(json), &value->integer);
    }
    /* 1e18 is whole only because a double holds no fraction there. */
    bool is_whole =
        json_is_integer(json) || (sd_is_int(json) && fabs(json_real_value(json)) < 0x1p53);
    if (json_is_boolean(json)) *value = sd_value_bool(json_is_true(json));
    else *value = is_whole ? sd_value_int(sd_int(json)) : sd_value_real(json_real_value(json));
    return SD_OK;
}

static const sd_path overrides_at = {NULL, "constants", 0};

static sd_status refuse_override(sd_run *run, const json_t *constants, const char *typed) {
    sd_suggestion suggestion = {.typed = typed};
    const char *name;
    json_t *json;
    json_object_foreach((json_t *)constants, name, json) sd_suggest_offer(&suggestion, name);
    sd_status status =
        sd_invalid(run, SD_KEY(&overrides_at, typed), "the model has no constant \"%.60s\"", typed);
    sd_suggest_append(&suggestion, run->error);
    return status;
}

static sd_status read_constants(sd_reader *reader, const json_t *constants, const sd_path *at,
                                sd_scope *scope) {
    const char *name;
    json_t *json;
    json_object_foreach((json_t *)reader->constants, name, json) {
        if (!json_is_null(json) && !json_object_get(constants, name))
            return refuse_override(reader->run, constants, name);
    }
    json_object_foreach((json_t *)constants, name, json) {
        const json_t *newer = sd_get(reader->constants, name);
        if (!newer && json_is_null(json)) continue;
        sd_value value;
        SD_TRY(read_constant(reader->run, scope, newer ? newer : json,
                             SD_KEY(newer ? &overrides_at : at, name), &value));
        SD_TRY(sd_scope_add_constant(reader->run, scope, name, value, SD_KEY(at, name)));
    }
    return SD_OK;
}

sd_status sd_read_expr(sd_run *run, sd_scope *scope, const json_t *json, unsigned may_read,
                       const sd_path *at, const sd_expr **expr) {
    *expr = NULL;
    if (!json) return SD_OK;
    const char *source = json_string_value(json);
    if (!source) SD_TRY(sd_expression_source(run, json, &source));
    return sd_parse_source(run, scope, source, may_read, at, expr);
}

sd_status sd_read_for(sd_run *run, sd_scope *scope, const json_t *json, const sd_path *at,
                      sd_loops *loops) {
    for (size_t i = 0; i < json_array_size(json); i++)
        SD_TRY(sd_parse_for(run, scope, json_string_value(json_array_get(json, i)), SD_INDEX(at, i),
                            loops));
    return SD_OK;
}

static sd_status read_values(sd_run *run, sd_scope *scope, const json_t *json, const sd_path *at,
                             sd_variable *variable) {
    uint32_t count = (uint32_t)json_array_size(json), strings = 0;
    int64_t *values;
    SD_TRY(SD_ALLOC(run, values, count));
    for (uint32_t i = 0; i < count; i++) {
        sd_label label = sd_label_of(json_array_get(json, i));
        values[i] = label.number;
        if (label.text) SD_TRY(sd_scope_add_symbol(run, scope, label, &values[i]));
        strings += label.text != NULL;
    }
    SD_TRY(order_of(run, values, count, &variable->by_value));
    const uint32_t *order = variable->by_value;
    for (uint32_t i = 0; i < count; i++) {
        if (strings && values[i] >= SD_FIRST_SYMBOL && !json_is_string(json_array_get(json, i)))
            return sd_invalid(run, SD_INDEX(at, i), "an integer among strings must be below 2^30");
        if (i > 0 && values[order[i - 1]] == values[order[i]])
            return sd_invalid(run, SD_INDEX(at, SD_MAX(order[i - 1], order[i])),
                              "this value is listed twice");
    }
    variable->sort = strings == 0 ? SD_SORT_INT : strings == count ? SD_SORT_SYMBOL : SD_SORT_LABEL;
    variable->values = values;
    variable->value_count = count;
    variable->range = (sd_range){values[order[0]], values[order[count - 1]]};
    return SD_OK;
}

/* Declares a variable with its sort and its listed values, which expressions are checked against.
 */
static sd_status declare_variable(sd_run *run, sd_scope *scope, const char *name,
                                  const json_t *json, const sd_path *at) {
    sd_variable *variable;
    SD_TRY(sd_scope_add_variable(run, scope, name, at, &variable));
    const json_t *shape = sd_get(json, "shape"), *values = sd_get(json, "values");
    const char *type = json_string_value(sd_get(json, "type"));
    variable->rank = json_is_array(shape) ? (uint32_t)json_array_size(shape) : shape != NULL;
    variable->sort = !type || type[0] == 'i' ? SD_SORT_INT
                     : type[0] == 'b'        ? SD_SORT_BOOL
                                             : SD_SORT_REAL;
    variable->range = (sd_range){0, 1};
    const char *bound = sd_get(json, "min") ? "min" : sd_get(json, "max") ? "max" : NULL;
    if (values && variable->sort != SD_SORT_INT)
        return sd_invalid(run, SD_KEY(at, "values"), "a %s variable takes no \"values\"", type);
    if (bound && (values || variable->sort == SD_SORT_BOOL))
        return sd_invalid(run, SD_KEY(at, bound), "a variable with %s takes no \"%s\"",
                          values ? "\"values\"" : "the type bool", bound);
    if (values) return read_values(run, scope, values, SD_KEY(at, "values"), variable);
    if (variable->sort == SD_SORT_INT && !(sd_get(json, "min") && sd_get(json, "max")))
        return sd_invalid(
            run, at,
            "a variable needs \"min\" and \"max\", or \"values\", or a \"type\" of bool or real");
    return SD_OK;
}

static sd_status read_number(sd_eval *eval, sd_scope *scope, const json_t *json, const sd_path *at,
                             sd_value *number) {
    if (json_is_number(json)) return read_constant(eval->run, scope, json, at, number);
    const sd_expr *expr;
    SD_TRY(sd_read_expr(eval->run, scope, json, 0, at, &expr));
    return sd_eval_number(eval, expr, number);
}

static sd_status read_integer(sd_eval *eval, sd_scope *scope, const json_t *json, const sd_path *at,
                              int64_t *integer) {
    sd_value number;
    SD_TRY(read_number(eval, scope, json, at, &number));
    *integer = number.integer;
    if (number.sort != SD_SORT_REAL) return SD_OK;
    if (number.real != floor(number.real) || fabs(number.real) >= 0x1p63)
        return sd_invalid(eval->run, at, "expected an integer, got %g", number.real);
    *integer = (int64_t)number.real;
    return SD_OK;
}

static sd_status read_real(sd_eval *eval, sd_scope *scope, const json_t *json, const sd_path *at,
                           double *real) {
    if (!json) return SD_OK;
    sd_value number;
    SD_TRY(read_number(eval, scope, json, at, &number));
    *real = sd_number_of(number);
    return SD_OK;
}

static sd_status read_bounds(sd_eval *eval, sd_scope *scope, const json_t *json,
                             sd_variable *variable) {
    const json_t *min = sd_get(json, "min"), *max = sd_get(json, "max");
    const sd_path *min_at = SD_KEY(variable->at, "min"), *max_at = SD_KEY(variable->at, "max");
    variable->real_low = -INFINITY;
    variable->real_high = INFINITY;
    if (variable->sort == SD_SORT_REAL) {
        SD_TRY(read_real(eval, scope, min, min_at, &variable->real_low));
        SD_TRY(read_real(eval, scope, max, max_at, &variable->real_high));
    } else if (min) {
        SD_TRY(read_integer(eval, scope, min, min_at, &variable->range.low));
        SD_TRY(read_integer(eval, scope, max, max_at, &variable->range.high));
    }
    return SD_OK;
}

static sd_status size_variable(sd_eval *eval, sd_scope *scope, const json_t *json,
                               sd_variable *variable) {
    const json_t *shape = sd_get(json, "shape");
    const sd_path *shape_at = SD_KEY(variable->at, "shape");
    for (uint32_t i = 0; i < variable->rank; i++) {
        const sd_path *at = json_is_array(shape) ? SD_INDEX(shape_at, i) : shape_at;
        int64_t length;
        SD_TRY(read_integer(eval, scope, json_is_array(shape) ? json_array_get(shape, i) : shape,
                            at, &length));
        if (length < 0 || length > SD_MAX_CELLS)
            return sd_invalid(eval->run, at, "a length must be from 0 to %u, not %lld",
                              SD_MAX_CELLS, (long long)length);
        variable->shape[i] = (uint32_t)length;
    }
    SD_TRY(read_bounds(eval, scope, json, variable));
    SD_TRY(sd_scope_place_variable(eval->run, scope, variable));
    bool is_empty =
        variable->range.low > variable->range.high || variable->real_low > variable->real_high;
    if (is_empty && variable->cell_count > 0)
        return sd_invalid(eval->run, SD_KEY(variable->at, "max"), "\"max\" is below \"min\"");
    if (is_empty) variable->range.high = variable->range.low;
    return SD_OK;
}

static sd_status declare_defines(sd_run *run, sd_scope *scope, const json_t *defines,
                                 const sd_path *at) {
    const char *signature, *source;
    json_t *json;
    json_object_foreach((json_t *)defines, signature, json) {
        sd_definition *definition;
        if (json_is_null(json)) continue;
        SD_TRY(sd_expression_source(run, json, &source));
        SD_TRY(
            sd_declare_define(run, scope, signature, source, SD_KEY(at, signature), &definition));
    }
    return SD_OK;
}

sd_status sd_read_scope(sd_reader *reader, const json_t *model, const char *variables,
                        const sd_path *at, sd_scope *scope) {
    sd_run *run = reader->run;
    const json_t *map = sd_get(model, variables);
    const char *name;
    json_t *json;
    SD_TRY(read_constants(reader, sd_get(model, "constants"), SD_KEY(at, "constants"), scope));
    json_object_foreach((json_t *)map, name, json) {
        if (!json_is_null(json))
            SD_TRY(declare_variable(run, scope, name, json, SD_KEY(SD_KEY(at, variables), name)));
    }
    scope->declared_symbols = scope->first_symbol + (int64_t)scope->symbols.list.count;
    SD_TRY(declare_defines(run, scope, sd_get(model, "define"), SD_KEY(at, "define")));
    for (size_t i = 0; i < scope->names.count; i++)
        if (scope->names.items[i].meaning == SD_MEANS_DEFINITION)
            SD_TRY(sd_parse_definition(run, scope, scope->names.items[i].definition));
    sd_eval eval = {run};
    for (size_t i = 0; i < scope->variables.count; i++) {
        sd_variable *variable = scope->variables.items[i];
        SD_TRY(size_variable(&eval, scope, sd_get(map, variable->name), variable));
    }
    return SD_OK;
}
