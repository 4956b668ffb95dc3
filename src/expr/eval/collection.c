/* Lengths and indices. */
#include "expr/eval/collection.h"

#include "core/suggest.h"

#include <inttypes.h>

sd_status sd_eval_require_index(sd_eval *eval, const sd_node *node, sd_value index,
                                sd_value length) {
    bool varies = index.is_term || length.is_term;
    if (!varies && index.integer >= 0 && index.integer < length.integer) return SD_OK;
    sd_value ok = sd_calc(eval, SD_OP_LE, sd_value_int(0), index);
    SD_TRY(SD_REQUIRE(eval, node, ok, varies,
                      "index %" PRId64 " is out of range: an index may not be negative",
                      index.integer));
    ok = sd_calc(eval, SD_OP_LT, index, length);
    return SD_REQUIRE(eval, node, ok, varies,
                      "index %" PRId64 " is out of range: the length is %" PRId64, index.integer,
                      length.integer);
}

sd_status sd_view_narrow(sd_eval *eval, const sd_node *node, sd_value index, sd_array_view *view) {
    if (view->depth == view->variable->rank)
        return sd_eval_refuse(eval, node, "too many indices: %.60s takes %u", view->variable->name,
                              view->variable->rank);
    uint32_t length = view->variable->shape[view->depth++];
    SD_TRY(sd_eval_as_integer(eval, node, &index));
    SD_TRY(sd_eval_require_index(eval, node, index, sd_value_int(length)));
    view->offset =
        sd_calc(eval, SD_OP_ADD, sd_calc_with(eval, SD_OP_MUL, view->offset, length), index);
    return SD_OK;
}

static sd_range domain_of(const sd_variable *variable) {
    return variable->sort == SD_SORT_REAL ? sd_real_range(variable->real_low, variable->real_high)
                                          : variable->range;
}

/* A term that ranges over no more cells than the offset can reach. */
static sd_term cell_term(sd_terms *terms, const sd_variable *variable, sd_term offset) {
    sd_range reach = sd_term_range(terms, offset);
    int64_t last = SD_MAX(0, SD_MIN(reach.high, (int64_t)variable->cell_count - 1));
    int64_t first = SD_MIN(SD_MAX(reach.low, 0), last);
    return sd_term_cell(terms, variable->first_cell + (uint32_t)first, (uint32_t)(last - first + 1),
                        sd_term_with(terms, SD_OP_SUB, offset, first), domain_of(variable),
                        variable->sort == SD_SORT_REAL);
}

sd_value sd_eval_cell(sd_eval *eval, const sd_variable *variable, uint32_t offset) {
    uint32_t cell = variable->first_cell + offset;
    if (eval->cells) return sd_value_known(variable->sort, eval->cells[cell]);
    return sd_value_of(
        eval->terms, variable->sort,
        sd_term_known_cell(eval->terms, cell, domain_of(variable), variable->sort == SD_SORT_REAL));
}

static sd_status read_cell(sd_eval *eval, const sd_node *node, sd_array_view view,
                           sd_value *value) {
    const sd_variable *variable = view.variable;
    if (eval->read) return eval->read(eval, variable, view.offset, view.is_next, value);
    if (!eval->cells && !eval->terms) return sd_eval_refuse(eval, node, "this must be constant");
    *value = view.offset.is_term ? sd_value_of(eval->terms, variable->sort,
                                               cell_term(eval->terms, variable, view.offset.term))
                                 : sd_eval_cell(eval, variable, (uint32_t)view.offset.integer);
    return SD_OK;
}

sd_status sd_view_value(sd_eval *eval, const sd_node *node, sd_array_view view, sd_value *value) {
    if (view.depth == view.variable->rank) return read_cell(eval, node, view, value);
    sd_array_view *kept;
    SD_TRY(SD_SCRATCH(eval, kept, 1));
    *kept = view;
    *value = (sd_value){SD_SORT_ARRAY, .view = kept};
    return SD_OK;
}

static sd_status count_present(sd_eval *eval, const sd_list *list, sd_value *length) {
    *length = sd_value_int(list->present ? 0 : list->count);
    for (uint32_t i = 0; list->present && i < list->count; i++) {
        SD_TRY(sd_tick(eval->run, 1));
        *length = sd_calc(eval, SD_OP_ADD, *length, sd_truth_of(list->present[i]));
    }
    return SD_OK;
}

static bool is_choice(sd_value value) {
    return value.sort == SD_SORT_PICK || value.sort == SD_SORT_LABEL ||
           (value.sort == SD_SORT_SYMBOL && value.is_term);
}

sd_status sd_eval_length(sd_eval *eval, const sd_node *node, sd_value collection,
                         sd_value *length) {
    if (is_choice(collection)) return sd_eval_pick_length(eval, node, collection, length);
    switch (collection.sort) {
    case SD_SORT_SYMBOL:
        return count_present(eval, sd_scope_letters(eval->scope, collection.integer), length);
    case SD_SORT_LIST:
    case SD_SORT_OBJECT: return count_present(eval, collection.list, length);
    case SD_SORT_RANGE: *length = collection.span->length; return SD_OK;
    case SD_SORT_ARRAY:
        *length = sd_value_int(collection.view->variable->shape[collection.view->depth]);
        return SD_OK;
    default:
        return sd_eval_refuse(eval, node, "expected a list, got %s", sd_sort_name(collection.sort));
    }
}

/* The item before which `index` others are present. */
static sd_status index_present(sd_eval *eval, const sd_node *node, const sd_list *list,
                               sd_value index, sd_value *item) {
    sd_value before = sd_value_int(0);
    *item = list->items[0];
    for (uint32_t i = 0; i < list->count; i++) {
        SD_TRY(sd_tick(eval->run, 4));
        sd_value is_there = sd_truth_of(list->present[i]);
        sd_value is_it = sd_calc(eval, SD_OP_AND, is_there, sd_calc(eval, SD_OP_EQ, before, index));
        SD_TRY(sd_eval_select(eval, node, is_it, list->items[i], *item, item));
        before = sd_calc(eval, SD_OP_ADD, before, is_there);
    }
    return SD_OK;
}

static sd_status index_list(sd_eval *eval, const sd_node *node, const sd_list *list, sd_value index,
                            sd_value *item) {
    sd_value length;
    SD_TRY(sd_eval_as_integer(eval, node, &index));
    SD_TRY(count_present(eval, list, &length));
    SD_TRY(sd_eval_require_index(eval, node, index, length));
    if (list->count == 0) return sd_eval_dead_end(eval);
    if (list->present) return index_present(eval, node, list, index, item);
    if (index.is_term) return sd_eval_pick(eval, node, list, index.term, item);
    *item = list->items[index.integer];
    return SD_OK;
}

static sd_status index_object(sd_eval *eval, const sd_node *node, sd_value object, sd_value key,
                              sd_value *item);

static sd_status use_key(sd_eval *eval, const sd_node *node, sd_value key, sd_value object,
                         sd_value *item) {
    return index_object(eval, node, object, key, item);
}

static sd_status index_object(sd_eval *eval, const sd_node *node, sd_value object, sd_value key,
                              sd_value *item) {
    if (key.sort != SD_SORT_SYMBOL && key.sort != SD_SORT_LABEL)
        return sd_eval_refuse(eval, node, "an object is indexed by a string, not by %s",
                              sd_sort_name(key.sort));
    if (key.is_term) return sd_eval_by_cases(eval, node, key, use_key, object, item);
    const sd_list *list = object.list;
    uint32_t place = sd_find_ordered(list->keys, list->by_key, list->count, key.integer);
    if (place != SD_NO_ID) {
        *item = list->items[place];
        return SD_OK;
    }
    sd_suggestion suggestion = {.typed = sd_scope_symbol_text(eval->scope, key.integer).text};
    sd_status status =
        sd_eval_error(eval, node, false, "there is no key '%.60s'", suggestion.typed);
    if (status != SD_INVALID || eval->inner->is_dead_end) return status;
    for (uint32_t i = 0; i < list->count && sd_tick(eval->run, 8) == SD_OK; i++)
        sd_suggest_offer(&suggestion, sd_scope_symbol_text(eval->scope, list->keys[i]).text);
    sd_suggest_append(&suggestion, eval->run->error);
    return status;
}

sd_status sd_eval_index(sd_eval *eval, const sd_node *node, sd_value collection, sd_value index,
                        sd_value *item) {
    if (is_choice(collection)) return sd_eval_pick_index(eval, node, collection, index, item);
    switch (collection.sort) {
    case SD_SORT_LIST: return index_list(eval, node, collection.list, index, item);
    case SD_SORT_SYMBOL:
        return index_list(eval, node, sd_scope_letters(eval->scope, collection.integer), index,
                          item);
    case SD_SORT_OBJECT: return index_object(eval, node, collection, index, item);
    case SD_SORT_ARRAY: {
        sd_array_view view = *collection.view;
        SD_TRY(sd_view_narrow(eval, node, index, &view));
        return sd_view_value(eval, node, view, item);
    }
    case SD_SORT_RANGE: {
        const sd_span *span = collection.span;
        SD_TRY(sd_eval_as_integer(eval, node, &index));
        SD_TRY(sd_eval_require_index(eval, node, index, span->length));
        *item = sd_calc(eval, SD_OP_ADD, span->start, sd_calc(eval, SD_OP_MUL, index, span->step));
        return SD_OK;
    }
    default:
        return sd_eval_refuse(eval, node, "%s cannot be indexed", sd_sort_name(collection.sort));
    }
}
