/* The values of variables: which they may take, and how they are shown. */
#include "core/suggest.h"
#include "expr/scope.h"

#include <stdio.h>

uint32_t sd_find_ordered(const int64_t *numbers, const uint32_t *order, uint32_t count,
                         int64_t wanted) {
    uint32_t low = 0, high = count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (numbers[order[middle]] < wanted) low = middle + 1;
        else high = middle;
    }
    return low < count && numbers[order[low]] == wanted ? order[low] : SD_NO_ID;
}

uint32_t sd_variable_position(const sd_variable *variable, int64_t cell) {
    return sd_find_ordered(variable->values, variable->by_value, variable->value_count, cell);
}

bool sd_variable_holds(const sd_variable *variable, int64_t cell) {
    if (variable->values) return sd_variable_position(variable, cell) != SD_NO_ID;
    if (variable->sort != SD_SORT_REAL)
        return cell >= variable->range.low && cell <= variable->range.high;
    double real = sd_real_of_bits(cell);
    return isfinite(real) && real >= variable->real_low && real <= variable->real_high;
}

sd_shown sd_variable_cell_name(const sd_variable *variable, uint32_t offset) {
    sd_shown shown;
    size_t length = (size_t)snprintf(shown.text, sizeof shown.text, "%.40s", variable->name);
    uint32_t stride = variable->cell_count;
    for (uint32_t i = 0; i < variable->rank && stride > 0 && length < sizeof shown.text; i++) {
        stride /= variable->shape[i];
        length += (size_t)snprintf(shown.text + length, sizeof shown.text - length, "[%u]",
                                   offset / stride % variable->shape[i]);
    }
    return shown;
}

void sd_explain_string(sd_error *error, const sd_scope *scope, const sd_variable *variable,
                       const char *text) {
    enum { MOST_TRIED = 10000 };
    sd_suggestion suggestion = {.typed = text};
    for (uint32_t i = 0;
         variable->sort != SD_SORT_INT && i < SD_MIN(variable->value_count, MOST_TRIED); i++)
        if (variable->values[i] >= SD_FIRST_SYMBOL)
            sd_suggest_offer(&suggestion, sd_scope_symbol_text(scope, variable->values[i]).text);
    sd_error_append(error, "'%.60s': that is not among its values", text);
    sd_suggest_append(&suggestion, error);
}

void sd_explain_cell(sd_error *error, const sd_scope *scope, const sd_variable *variable,
                     int64_t cell) {
    if (sd_value_known(variable->sort, cell).sort == SD_SORT_SYMBOL)
        sd_explain_string(error, scope, variable, sd_scope_symbol_text(scope, cell).text);
    else if (variable->values)
        sd_error_append(error, "%lld: that is not among its values", (long long)cell);
    else if (variable->sort == SD_SORT_REAL)
        sd_error_append(error, "%.15g: its bounds are %.15g and %.15g", sd_real_of_bits(cell),
                        variable->real_low, variable->real_high);
    else
        sd_error_append(error, "%lld: its bounds are %lld and %lld", (long long)cell,
                        (long long)variable->range.low, (long long)variable->range.high);
}

void sd_write_value(sd_writer *out, const sd_scope *scope, sd_value value) {
    switch (value.is_term ? SD_SORT_PICK : value.sort) {
    case SD_SORT_BOOL: sd_write_bool(out, value.integer); return;
    case SD_SORT_INT: sd_write_int(out, value.integer); return;
    case SD_SORT_REAL: sd_write_real(out, value.real); return;
    case SD_SORT_SYMBOL: sd_write_label(out, sd_scope_symbol_text(scope, value.integer)); return;
    case SD_SORT_LIST: sd_begin_array(out); break;
    case SD_SORT_OBJECT: sd_begin_object(out); break;
    default: sd_write_null(out); return;
    }
    const sd_list *list = value.list;
    for (uint32_t i = 0; i < list->count && !out->failed; i++) {
        if (list->keys) sd_key(out, sd_scope_symbol_text(scope, list->keys[i]).text);
        sd_write_value(out, scope, list->items[i]);
    }
    if (value.sort == SD_SORT_OBJECT) sd_end_object(out);
    else sd_end_array(out);
}

/* Returns the cells that follow. */
static const int64_t *write_part(sd_writer *out, const sd_scope *scope, const sd_variable *variable,
                                 uint32_t depth, const int64_t *cells) {
    if (depth == variable->rank) {
        sd_write_value(out, scope, sd_value_known(variable->sort, *cells));
        return cells + 1;
    }
    sd_begin_array(out);
    for (uint32_t i = 0; i < variable->shape[depth] && !out->failed; i++)
        cells = write_part(out, scope, variable, depth + 1, cells);
    sd_end_array(out);
    return cells;
}

void sd_write_variable(sd_writer *out, const sd_scope *scope, const sd_variable *variable,
                       const int64_t *cells) {
    write_part(out, scope, variable, 0, cells);
}
