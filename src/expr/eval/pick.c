/* Choices that depend on the variables. A choice among scalars is a term. A choice among
 * collections waits, as a PICK, until it is indexed; rows of a constant are then laid end to end,
 * so that `wall[y][x]` becomes one look-up in one table. */
#include "expr/eval/collection.h"

enum { MAX_CASES = 1 << 16 };

/* Keys of what is derived from a constant list; from 0 up, a key is a column. */
enum { AS_TABLE = -1, LENGTHS = -2, FLATTENED = -3, TABLE_CASES = -4, RANGE_CASES = -8 };

static sd_status find_derived(sd_eval *eval, uint64_t source, int64_t what, sd_derived **found) {
    sd_machinery *inner = eval->inner;
    uint32_t id;
    SD_TRY(SD_RESERVE(eval->run, inner->derived, inner->derived.count + 1));
    SD_TRY(sd_state_table_add(eval->run, &inner->derived_index,
                              (uint64_t[]){source, (uint64_t)what}, &id));
    if (id == inner->derived.count) inner->derived.items[inner->derived.count++] = (sd_derived){0};
    *found = &inner->derived.items[id];
    return SD_OK;
}

/* The sort that holds both, or PICK if no scalar does. */
static sd_sort common_sort(sd_sort a, sd_sort b) {
    sd_sort low = SD_MIN(a, b), high = SD_MAX(a, b);
    if (high >= SD_SORT_LIST) return SD_SORT_PICK;
    if (low == high || high == SD_SORT_INT) return high;
    bool has_text = high == SD_SORT_SYMBOL || high == SD_SORT_LABEL || low == SD_SORT_SYMBOL;
    bool has_real = high == SD_SORT_REAL || high == SD_SORT_NUMBER || low == SD_SORT_REAL ||
                    low == SD_SORT_NUMBER;
    return has_text ? (has_real ? SD_SORT_PICK : SD_SORT_LABEL) : SD_SORT_NUMBER;
}

/* Whether a scalar keeps its meaning in a wider sort. */
static bool fits(const sd_eval *eval, sd_value value, sd_sort sort) {
    if (!sd_value_is_integer(value) || sort <= SD_SORT_INT) return true;
    sd_range range = value.is_term ? sd_term_range(eval->terms, value.term)
                                   : (sd_range){value.integer, value.integer};
    if (sort == SD_SORT_LABEL) return range.high < SD_FIRST_SYMBOL;
    return eval->is_strict || (range.low > -(INT64_C(1) << 53) && range.high < INT64_C(1) << 53);
}

/* In a csp, a string that is used as a number rules out the choice of it. That suits an "n/a" among
 * prices, but would hide the slip of a "900". */
static sd_status refuse_numeral(sd_eval *eval, const sd_node *node, sd_value item) {
    if (item.sort != SD_SORT_SYMBOL || item.is_term) return SD_OK;
    sd_label text = sd_scope_symbol_text(eval->scope, item.integer);
    if (!strpbrk(text.text, "0123456789") || text.text[strspn(text.text, "0123456789+-., ")])
        return SD_OK;
    eval->inner->is_guessing = false;
    return sd_eval_refuse(eval, node,
                          "among these numbers is the string %s; write it without quotes",
                          sd_label_show(text).text);
}

/* The one sort of a list's items, which is PICK if all are collections. */
static sd_status sort_of_items(sd_eval *eval, const sd_node *node, const sd_list *list,
                               sd_sort *sort) {
    SD_TRY(sd_tick(eval->run, list->count));
    *sort = list->items[0].sort;
    bool has_number = false;
    for (uint32_t i = 0; i < list->count; i++) {
        *sort = common_sort(*sort, list->items[i].sort);
        has_number |= list->items[i].sort <= SD_SORT_REAL;
    }
    for (uint32_t i = 0; eval->is_strict && has_number && i < list->count; i++)
        SD_TRY(refuse_numeral(eval, node, list->items[i]));
    for (uint32_t i = 0; i < list->count; i++) {
        sd_value item = list->items[i];
        if (*sort == SD_SORT_PICK ? sd_value_is_scalar(item) : !fits(eval, item, *sort))
            return sd_eval_unsupported(eval, node, "a choice between such different values");
    }
    return SD_OK;
}

static sd_value converted(sd_eval *eval, sd_value value, sd_sort sort) {
    return sort == SD_SORT_NUMBER ? sd_eval_to_real(eval, value) : value;
}

static sd_status make_table(sd_eval *eval, const sd_list *list, sd_derived *made) {
    int64_t *numbers = NULL;
    SD_TRY(SD_RESIZE(eval->run, numbers, list->count));
    sd_status status = SD_OK;
    for (uint32_t i = 0; i < list->count && (status = sd_tick(eval->run, 1)) == SD_OK; i++)
        numbers[i] = converted(eval, list->items[i], made->sort).integer;
    bool is_real = made->sort == SD_SORT_REAL || made->sort == SD_SORT_NUMBER;
    if (status == SD_OK) made->table = sd_lookup_make(eval->terms, numbers, list->count, is_real);
    sd_block_free(numbers);
    return status;
}

static sd_status make_element(sd_eval *eval, const sd_list *list, sd_sort sort, sd_term index,
                              sd_value *result) {
    sd_term *items;
    SD_TRY(SD_SCRATCH(eval, items, list->count));
    for (uint32_t i = 0; i < list->count; i++) {
        SD_TRY(sd_tick(eval->run, 1));
        items[i] = sd_value_term(eval->terms, converted(eval, list->items[i], sort));
    }
    *result =
        sd_value_of(eval->terms, sort, sd_term_element(eval->terms, items, list->count, index));
    return SD_OK;
}

static bool has_terms(const sd_list *list) {
    for (uint32_t i = 0; !list->is_constant && i < list->count; i++)
        if (list->items[i].is_term) return true;
    return false;
}

sd_status sd_eval_pick(sd_eval *eval, const sd_node *node, const sd_list *list, sd_term index,
                       sd_value *result) {
    sd_derived passing = {0}, *made = &passing;
    if (list->is_constant) SD_TRY(find_derived(eval, (uintptr_t)list, AS_TABLE, &made));
    if (!made->is_ready) {
        SD_TRY(sort_of_items(eval, node, list, &made->sort));
        if (made->sort != SD_SORT_PICK && has_terms(list))
            return make_element(eval, list, made->sort, index, result);
        if (made->sort != SD_SORT_PICK) SD_TRY(make_table(eval, list, made));
        made->is_ready = true;
    }
    if (made->sort == SD_SORT_PICK) *result = (sd_value){SD_SORT_PICK, true, index, .list = list};
    else
        *result =
            sd_value_of(eval->terms, made->sort, sd_term_table(eval->terms, made->table, index));
    return SD_OK;
}

sd_status sd_eval_select(sd_eval *eval, const sd_node *node, sd_value test, sd_value then,
                         sd_value otherwise, sd_value *result) {
    if (!test.is_term) {
        *result = test.integer ? then : otherwise;
        return SD_OK;
    }
    sd_sort sort;
    SD_TRY(sort_of_items(eval, node, &(sd_list){2, false, (sd_value[]){otherwise, then}}, &sort));
    if (sort == SD_SORT_PICK) {
        sd_collector both = {0};
        SD_TRY(sd_eval_collect(eval, &both, otherwise, SD_TRUE));
        SD_TRY(sd_eval_collect(eval, &both, then, SD_TRUE));
        SD_TRY(sd_eval_collected(eval, &both, result));
        return sd_eval_pick(eval, node, result->list, test.term, result);
    }
    sd_terms *terms = eval->terms;
    sd_term yes = sd_value_term(terms, converted(eval, then, sort));
    sd_term no = sd_value_term(terms, converted(eval, otherwise, sort));
    *result = sd_value_of(terms, sort, sd_term_if(terms, test.term, yes, no));
    return SD_OK;
}

static sd_status new_constant(sd_eval *eval, uint64_t count, sd_derived *made, sd_value **items) {
    sd_list *list;
    SD_TRY(sd_list_make(eval->run, count, &list, items));
    *made = (sd_derived){true, list};
    return SD_OK;
}

sd_status sd_eval_cases(sd_eval *eval, const sd_node *node, sd_value scalar, sd_value *pick) {
    *pick = scalar;
    if (scalar.sort == SD_SORT_PICK) return SD_OK;
    sd_terms *terms = eval->terms;
    sd_term_node term = *sd_term_at(terms, scalar.term);
    bool is_table = term.op == SD_OP_TABLE;
    uint64_t width = (uint64_t)term.high - (uint64_t)term.low;
    if (term.is_real || (!is_table && width >= MAX_CASES))
        return sd_eval_unsupported(eval, node, "a choice among so many values");
    uint32_t count = is_table ? term.c : (uint32_t)width + 1;
    sd_derived *made;
    int64_t kind = (is_table ? TABLE_CASES : RANGE_CASES) - (scalar.sort & 3);
    SD_TRY(find_derived(eval, is_table ? term.b : (uint64_t)term.low, kind - ((int64_t)count << 8),
                        &made));
    if (!made->is_ready) {
        sd_value *items;
        SD_TRY(new_constant(eval, count, made, &items));
        for (uint32_t i = 0; i < count; i++)
            items[i] = sd_value_known(scalar.sort,
                                      is_table ? terms->numbers.items[term.b + i] : term.low + i);
    }
    sd_term index = is_table ? term.a : sd_term_with(terms, SD_OP_SUB, scalar.term, term.low);
    *pick = (sd_value){SD_SORT_PICK, true, index, .list = made->list};
    return SD_OK;
}

sd_status sd_eval_by_cases(sd_eval *eval, const sd_node *node, sd_value choice, sd_case_fn *apply,
                           sd_value argument, sd_value *result) {
    SD_TRY(sd_check_stack(eval->run));
    SD_TRY(sd_eval_cases(eval, node, choice, &choice));
    sd_value index = {SD_SORT_INT, true, choice.term}, *results;
    sd_range reach = sd_eval_known_range(eval, index);
    int64_t first = SD_MAX(reach.low, 0),
            last = SD_MIN(reach.high, (int64_t)choice.list->count - 1);
    if (first > last) return sd_eval_dead_end(eval);
    sd_list *list;
    SD_TRY(SD_SCRATCH(eval, list, 1));
    SD_TRY(SD_SCRATCH(eval, results, last - first + 1));
    *list = (sd_list){.items = results};
    for (int64_t k = first; k <= last; k++) {
        SD_TRY(sd_tick(eval->run, 4));
        sd_branch branch = sd_eval_enter(eval);
        SD_TRY(sd_eval_assume(eval, sd_condition_of(sd_calc_with(eval, SD_OP_EQ, index, k))));
        eval->inner->is_guessing = true;
        sd_value found = {0};
        bool is_alive;
        sd_status status = apply(eval, node, choice.list->items[k], argument, &found);
        SD_TRY(sd_eval_leave(eval, &branch, status, &is_alive));
        /* A case that fails borrows a neighbour's value, which is of a fitting sort. */
        if (!is_alive && list->count > 0) found = results[list->count - 1];
        while ((is_alive || list->count > 0) && list->count <= k - first)
            results[list->count++] = found;
    }
    if (list->count == 0) return sd_eval_dead_end(eval);
    return sd_eval_pick(eval, node, list, sd_term_with(eval->terms, SD_OP_SUB, choice.term, first),
                        result);
}

/* The items of a constant's row, or NULL if it is not a list or a string. */
static const sd_list *row_of(const sd_eval *eval, sd_value row) {
    if (row.sort == SD_SORT_SYMBOL) return sd_scope_letters(eval->scope, row.integer);
    return row.sort == SD_SORT_LIST ? row.list : NULL;
}

/* The lengths of a constant's rows, or NULL if it is not a constant made of rows. */
static sd_status lengths_of(sd_eval *eval, const sd_list *rows, const sd_list **lengths) {
    *lengths = NULL;
    if (!rows->is_constant) return SD_OK;
    sd_derived *made;
    SD_TRY(find_derived(eval, (uintptr_t)rows, LENGTHS, &made));
    if (!made->is_ready) {
        sd_value *items;
        SD_TRY(new_constant(eval, rows->count, made, &items));
        for (uint32_t i = 0; i < rows->count; i++) {
            const sd_list *row = row_of(eval, rows->items[i]);
            if (row) items[i] = sd_value_int(row->count);
            else made->list = NULL;
        }
    }
    *lengths = made->list;
    return SD_OK;
}

/* One column of the rows, or with FLATTENED all of them in turn, padded to `width`. */
static sd_status columns_of(sd_eval *eval, const sd_list *rows, int64_t which, uint32_t width,
                            const sd_list **columns) {
    sd_derived *made;
    SD_TRY(find_derived(eval, (uintptr_t)rows, which, &made));
    if (!made->is_ready) {
        uint32_t first = (uint32_t)SD_MAX(which, 0);
        sd_value *items, padding = {0};
        SD_TRY(new_constant(eval, (uint64_t)rows->count * width, made, &items));
        for (uint32_t i = 0; i < rows->count; i++)
            if (row_of(eval, rows->items[i])->count > first)
                padding = row_of(eval, rows->items[i])->items[first];
        for (uint32_t i = 0; i < rows->count; i++) {
            const sd_list *row = row_of(eval, rows->items[i]);
            SD_TRY(sd_tick(eval->run, width));
            for (uint32_t k = first; k < first + width; k++)
                *items++ = k < row->count ? row->items[k] : padding;
        }
    }
    *columns = made->list;
    return SD_OK;
}

static sd_status length_of_case(sd_eval *eval, const sd_node *node, sd_value choice,
                                sd_value unused, sd_value *length) {
    return sd_eval_length(eval, node, choice, length);
}

sd_status sd_eval_pick_length(sd_eval *eval, const sd_node *node, sd_value choice,
                              sd_value *length) {
    const sd_list *lengths;
    SD_TRY(sd_eval_cases(eval, node, choice, &choice));
    SD_TRY(lengths_of(eval, choice.list, &lengths));
    if (lengths) return sd_eval_pick(eval, node, lengths, choice.term, length);
    return sd_eval_by_cases(eval, node, choice, length_of_case, choice, length);
}

sd_status sd_eval_pick_index(sd_eval *eval, const sd_node *node, sd_value choice, sd_value index,
                             sd_value *item) {
    const sd_list *lengths, *columns;
    SD_TRY(sd_eval_cases(eval, node, choice, &choice));
    SD_TRY(lengths_of(eval, choice.list, &lengths));
    if (!lengths) return sd_eval_by_cases(eval, node, choice, sd_eval_index, index, item);
    sd_value length, place = {SD_SORT_INT, true, choice.term};
    SD_TRY(sd_eval_as_integer(eval, node, &index));
    SD_TRY(sd_eval_pick(eval, node, lengths, choice.term, &length));
    SD_TRY(sd_eval_require_index(eval, node, index, length));
    if (index.is_term) {
        uint32_t width = 1;
        SD_TRY(sd_tick(eval->run, lengths->count / 8));
        for (uint32_t i = 0; i < lengths->count; i++)
            width = SD_MAX(width, (uint32_t)lengths->items[i].integer);
        SD_TRY(columns_of(eval, choice.list, FLATTENED, width, &columns));
        place = sd_calc(eval, SD_OP_ADD, sd_calc_with(eval, SD_OP_MUL, place, width), index);
    } else {
        SD_TRY(columns_of(eval, choice.list, index.integer, 1, &columns));
    }
    return sd_eval_pick(eval, node, columns, sd_value_term(eval->terms, place), item);
}
