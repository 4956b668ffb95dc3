#include "model/csp/globals.h"

#include "model/csp/evaluate.h"
#include "model/csp/relation.h"
#include "model/csp/spelling.h"

typedef struct call {
    sd_eval *eval;
    const sd_function *function;
    const sd_node *node;
    sd_run scratch;
    SD_VEC(sd_value) operands; /* as the global's node has them */
    bool is_known;
    const sd_term *present; /* of the first list */
    uint32_t count;         /* of the first list */
} call;

static sd_status refuse(const call *c, const char *reason) {
    return sd_eval_refuse(c->eval, c->node, "%s %s", c->function->name, reason);
}

static sd_status check_sort(const call *c, sd_value value) {
    bool takes_symbols =
        c->function->tag == SD_CSP_ALL_DIFFERENT || c->function->tag == SD_CSP_TABLE;
    if (sd_value_is_integer(value) ||
        (takes_symbols && (value.sort == SD_SORT_SYMBOL || value.sort == SD_SORT_LABEL)))
        return SD_OK;
    return sd_eval_refuse(c->eval, c->node, "%s takes %s, but got %s%s", c->function->name,
                          takes_symbols ? "integers or strings" : "integers",
                          sd_sort_name(value.sort),
                          sd_value_is_scalar(value) ? "" : "; flatten it with a generator");
}

static sd_status add_operand(call *c, sd_value value) {
    SD_TRY(sd_tick(&c->scratch, 1));
    SD_TRY(check_sort(c, value));
    if (!value.is_term && (value.integer >= SD_CSP_HUGE || value.integer <= -SD_CSP_HUGE))
        return refuse(c, "takes integers below 2^62 in magnitude");
    c->is_known &= !value.is_term;
    return SD_PUSH(&c->scratch, c->operands, value);
}

static sd_status add_list(call *c, sd_value collection, bool is_first) {
    sd_list list;
    SD_TRY(sd_eval_items(c->eval, c->node, collection, &list));
    if (is_first) {
        c->present = list.present;
        c->count = list.count;
        c->is_known = !list.present;
    } else if (list.count != c->count) {
        return sd_eval_refuse(c->eval, c->node, "%s needs lists of one length, but got %u and %u",
                              c->function->name, c->count, list.count);
    }
    SD_TRY(SD_RESERVE(&c->scratch, c->operands, c->operands.count + list.count));
    for (uint32_t i = 0; i < list.count; i++) {
        if ((list.present ? list.present[i] : SD_TRUE) != (c->present ? c->present[i] : SD_TRUE))
            return refuse(c, "needs the same `if` on each list, where the `if` reads variables");
        SD_TRY(add_operand(c, list.items[i]));
    }
    return SD_OK;
}

static sd_status evaluate_known(call *c, size_t first_size, sd_value *result) {
    uint32_t count = (uint32_t)c->operands.count, *identity;
    sd_csp_value *values;
    int64_t *scratch;
    SD_TRY(SD_ALLOC(&c->scratch, identity, count));
    SD_TRY(SD_ALLOC(&c->scratch, values, count));
    SD_TRY(SD_ALLOC(&c->scratch, scratch, 2 * (size_t)count));
    *result = sd_value_bool(false);
    for (uint32_t i = 0; i < count; i++) {
        SD_TRY(sd_tick(&c->scratch, 1));
        identity[i] = i;
        values[i].integer = c->operands.items[i].integer;
        if (i >= first_size && values[i].integer < 0) return SD_OK;
    }
    sd_csp_node node = {(uint8_t)c->function->tag, .count = count, identity};
    bool holds = false;
    SD_TRY(sd_csp_test_global(&c->scratch, &node, values, scratch, &holds));
    *result = sd_value_bool(holds);
    return SD_OK;
}

static sd_status operand_terms(call *c, sd_term **items) {
    SD_TRY(SD_ALLOC(&c->scratch, *items, c->operands.count));
    for (size_t i = 0; i < c->operands.count; i++) {
        SD_TRY(sd_tick(&c->scratch, 1));
        (*items)[i] = sd_value_term(c->eval->terms, c->operands.items[i]);
    }
    return SD_OK;
}

/* An item that is filtered out takes a value of its own, below all the others. */
static sd_status set_absent_apart(call *c, sd_term *items) {
    sd_terms *terms = c->eval->terms;
    int64_t below = 0;
    for (uint32_t i = 0; i < c->count; i++)
        below = SD_MIN(below, SD_MAX(sd_term_range(terms, items[i]).low, -SD_CSP_HUGE));
    for (uint32_t i = 0; i < c->count; i++) {
        SD_TRY(sd_tick(&c->scratch, 1));
        items[i] = sd_term_if(terms, c->present[i], items[i], sd_term_int(terms, below - 1 - i));
    }
    return SD_OK;
}

static sd_status make_term(call *c, sd_value *result) {
    sd_terms *terms = c->eval->terms;
    sd_term *items, holds = SD_TRUE;
    uint32_t count = (uint32_t)c->operands.count;
    SD_TRY(operand_terms(c, &items));
    if (c->present && c->function->tag == SD_CSP_ALL_DIFFERENT) SD_TRY(set_absent_apart(c, items));
    for (uint32_t i = c->count; i < count; i++) {
        if (sd_term_range(terms, items[i]).high < 0 && sd_term_is_constant(terms, items[i]) &&
            !c->present)
            return refuse(c, "takes no negative duration, demand or capacity");
        SD_TRY(sd_tick(&c->scratch, 2));
        bool is_capacity = i == 3 * c->count;
        if (c->present && !is_capacity)
            items[i] = sd_term_if(terms, c->present[i % c->count], items[i], SD_FALSE);
        holds =
            sd_term_op(terms, SD_OP_AND, holds, sd_term_op(terms, SD_OP_LE, SD_FALSE, items[i]));
    }
    sd_term global = sd_term_custom(terms, (uint32_t)c->function->tag, items, count);
    *result = sd_value_of(terms, SD_SORT_BOOL, sd_term_op(terms, SD_OP_AND, holds, global));
    return SD_OK;
}

SD_INLINE sd_status read_row(const call *c, sd_value collection, sd_list *row) {
    if (collection.sort == SD_SORT_LIST) *row = *collection.list;
    else SD_TRY(sd_eval_items(c->eval, c->node, collection, row));
    SD_TRY(sd_tick(c->eval->run, 1 + (int64_t)row->count));
    if (row->count != c->count)
        return sd_eval_refuse(c->eval, c->node, "table has %u expressions, but a row of %u values",
                              c->count, row->count);
    for (uint32_t i = 0; i < row->count; i++) {
        if (!sd_value_is_integer(row->items[i])) SD_TRY(check_sort(c, row->items[i]));
        if (row->items[i].is_term || row->present) return refuse(c, "needs rows of constants");
    }
    return SD_OK;
}

static sd_status find_row(const call *c, const sd_list *rows, sd_value *result) {
    *result = sd_value_bool(false);
    for (uint32_t r = 0; r < rows->count && !result->integer; r++) {
        sd_list row;
        uint32_t same = 0;
        SD_TRY(read_row(c, rows->items[r], &row));
        while (same < c->count && row.items[same].integer == c->operands.items[same].integer)
            same++;
        *result = sd_value_bool(same == c->count);
    }
    return SD_OK;
}

static sd_status check_spelling(const call *c, const sd_list *rows) {
    for (uint32_t i = 0; i < c->count; i++) {
        sd_value operand = c->operands.items[i];
        if (!operand.is_term || sd_value_is_integer(operand)) continue;
        const sd_term_node *term = sd_term_at(c->eval->terms, operand.term);
        if (term->op == SD_OP_CELL)
            SD_TRY(sd_csp_check_spelling(c->eval, c->node,
                                         sd_scope_variable_of(c->eval->scope, term->b), rows, i));
    }
    return SD_OK;
}

static sd_status number_by_content(call *c, const sd_list *rows, uint32_t *number) {
    sd_csp_tables *tables = c->eval->context;
    size_t size = (size_t)rows->count * c->count;
    int64_t *cells;
    SD_TRY(SD_ALLOC(&c->scratch, cells, size + 1));
    cells[size] = c->count;
    for (uint32_t r = 0; r < rows->count; r++) {
        sd_list row;
        SD_TRY(read_row(c, rows->items[r], &row));
        for (uint32_t i = 0; i < c->count; i++)
            cells[(size_t)r * c->count + i] =
                SD_MAX(-SD_CSP_HUGE, SD_MIN(row.items[i].integer, SD_CSP_HUGE));
    }
    sd_label key = {(const char *)cells, (int64_t)((size + 1) * sizeof *cells)};
    SD_TRY(sd_labels_add(c->eval->run, &tables->contents, key, number));
    if (*number < tables->list.count) return SD_OK;
    const sd_csp_table *table;
    if (tables->checks_spelling) SD_TRY(check_spelling(c, rows));
    SD_TRY(sd_csp_make_relation(tables->run, &c->scratch, cells, rows->count, c->count, &table));
    return SD_PUSH(c->eval->run, tables->list, table);
}

/* A constant's rows are read only once, however many constraints use them. */
static sd_status number_table(call *c, const sd_list *rows, uint32_t *number) {
    sd_csp_tables *tables = c->eval->context;
    uint64_t key[] = {(uintptr_t)rows->items, (uint64_t)rows->count << 32 | c->count};
    uint32_t id = rows->is_constant ? sd_state_table_find(&tables->sources, key) : SD_NO_ID;
    if (id != SD_NO_ID) {
        *number = tables->of_source.items[id];
        return SD_OK;
    }
    SD_TRY(number_by_content(c, rows, number));
    if (!rows->is_constant) return SD_OK;
    SD_TRY(sd_state_table_add(c->eval->run, &tables->sources, key, &id));
    return SD_PUSH(c->eval->run, tables->of_source, *number);
}

static sd_status apply_table(call *c, sd_value collection, sd_value *result) {
    sd_list rows;
    sd_term *items;
    uint32_t number;
    SD_TRY(sd_eval_items(c->eval, c->node, collection, &rows));
    if (rows.present) return refuse(c, "needs rows of constants");
    if (c->is_known || rows.count == 0) return find_row(c, &rows, result);
    SD_TRY(number_table(c, &rows, &number));
    SD_TRY(operand_terms(c, &items));
    sd_term term =
        sd_term_custom(c->eval->terms, SD_CSP_TABLE + SD_CSP_TABLE_TAG * number, items, c->count);
    *result = sd_value_of(c->eval->terms, SD_SORT_BOOL, term);
    return SD_OK;
}

static sd_status apply(call *c, const sd_value *arguments, sd_value *result) {
    int op = c->function->tag;
    SD_TRY(add_list(c, arguments[0], true));
    if (c->present && (op == SD_CSP_TABLE || op == SD_CSP_CIRCUIT))
        return refuse(c, "needs a list whose length does not depend on the variables");
    if (op == SD_CSP_TABLE) return apply_table(c, arguments[1], result);
    for (uint32_t i = 1; i < c->function->arguments; i++)
        SD_TRY(i < 3 ? add_list(c, arguments[i], false) : add_operand(c, arguments[i]));
    return c->is_known ? evaluate_known(c, c->count, result) : make_term(c, result);
}

static sd_status call_global(sd_eval *eval, const sd_function *self, const sd_node *node,
                             const sd_value *arguments, sd_value *result) {
    call c = {eval, self, node};
    sd_run_fork(eval->run, &c.scratch);
    sd_status status = apply(&c, arguments, result);
    if (status == SD_STOPPED && !c.scratch.halted) sd_run_stop(&c.scratch, SD_STOP_MEMORY);
    return sd_run_join(&c.scratch, status);
}

const sd_function sd_csp_globals[] = {
    {"all_different", 1, call_global, SD_CSP_ALL_DIFFERENT},
    {"table", 2, call_global, SD_CSP_TABLE},
    {"no_overlap", 2, call_global, SD_CSP_NO_OVERLAP},
    {"cumulative", 4, call_global, SD_CSP_CUMULATIVE},
    {"circuit", 1, call_global, SD_CSP_CIRCUIT},
    {0},
};

sd_status sd_csp_evaluator_init(sd_run *run, sd_run *keeper, sd_csp_evaluator *evaluator) {
    evaluator->eval = (sd_eval){run, .terms = &evaluator->terms, .context = &evaluator->tables,
                                .is_strict = true};
    evaluator->tables = (sd_csp_tables){keeper, .sources = {.words = 2}};
    return sd_terms_init(run, &evaluator->terms);
}
