/* The walk of a tree. */
#include "expr/eval/loops.h"

/* Evaluates a node in a branch of its own, under a condition. */
static sd_status evaluate_under(sd_eval *eval, sd_value condition, const sd_node *node,
                                sd_value *value, bool *is_alive) {
    sd_branch branch = sd_eval_enter(eval);
    SD_TRY(sd_eval_assume(eval, sd_condition_of(condition)));
    return sd_eval_leave(eval, &branch, sd_eval_node(eval, node, value), is_alive);
}

static sd_status evaluate_if(sd_eval *eval, const sd_node *node, sd_value *value) {
    sd_value test, then, otherwise;
    SD_TRY(sd_eval_node_truth(eval, node->children[0], &test));
    if (!test.is_term) return sd_eval_node(eval, node->children[test.integer ? 1 : 2], value);
    bool has_then, has_otherwise;
    SD_TRY(evaluate_under(eval, test, node->children[1], &then, &has_then));
    SD_TRY(evaluate_under(eval, sd_not(eval, test), node->children[2], &otherwise, &has_otherwise));
    if (has_then && has_otherwise) return sd_eval_select(eval, node, test, then, otherwise, value);
    if (!has_then && !has_otherwise) return sd_eval_dead_end(eval);
    *value = has_then ? then : otherwise;
    return SD_OK;
}

/* Folds the truth of the operands into `*truth`, each under the condition that the earlier ones
 * have not decided. */
static sd_status join_truths(sd_eval *eval, const sd_node *node, sd_value *truth) {
    bool is_or = node->kind == SD_NODE_OR;
    for (uint32_t i = 0; i < node->count && sd_condition_of(*truth) != is_or; i++) {
        sd_value operand;
        SD_TRY(sd_eval_node_truth(eval, node->children[i], &operand));
        *truth =
            truth->is_term ? sd_calc(eval, is_or ? SD_OP_OR : SD_OP_AND, *truth, operand) : operand;
        if (operand.is_term && i + 1 < node->count)
            SD_TRY(sd_eval_assume(eval, (is_or ? sd_not(eval, operand) : operand).term));
    }
    return SD_OK;
}

static sd_status join_comparisons(sd_eval *eval, const sd_node *node, sd_value *truth) {
    sd_value left, right, holds;
    SD_TRY(sd_eval_node(eval, node->children[0], &left));
    for (uint32_t i = 1; i < node->count && sd_condition_of(*truth); i++, left = right) {
        SD_TRY(sd_eval_node(eval, node->children[i], &right));
        SD_TRY(sd_eval_compare(eval, node, node->relations[i - 1], left, right, &holds));
        *truth = i == 1 ? holds : sd_calc(eval, SD_OP_AND, *truth, holds);
        if (holds.is_term && i + 1 < node->count) SD_TRY(sd_eval_assume(eval, holds.term));
    }
    return SD_OK;
}

/* The truth of `and`, `or` or a chain of comparisons. Facts outlive it if it assumed nothing. */
static sd_status evaluate_chain(sd_eval *eval, const sd_node *node, sd_value *truth) {
    bool compares = node->kind == SD_NODE_COMPARISON;
    *truth = sd_value_bool(node->kind != SD_NODE_OR);
    if (!eval->terms) return (compares ? join_comparisons : join_truths)(eval, node, truth);
    sd_branch branch = sd_eval_enter(eval);
    sd_status status = (compares ? join_comparisons : join_truths)(eval, node, truth);
    if (eval->inner->conditions.count == branch.conditions) return status;
    return sd_eval_leave(eval, &branch, status, NULL);
}

/* One comparison assumes nothing, and so needs no branch. */
static sd_status evaluate_comparison(sd_eval *eval, const sd_node *node, sd_value *truth) {
    if (node->count > 2) return evaluate_chain(eval, node, truth);
    sd_value left, right;
    SD_TRY(sd_eval_node(eval, node->children[0], &left));
    SD_TRY(sd_eval_node(eval, node->children[1], &right));
    sd_relation relation = node->relations[0];
    bool are_plain =
        sd_value_is_integer(left)
            ? sd_value_is_integer(right) && relation < SD_IN
            : left.sort == SD_SORT_SYMBOL && right.sort == SD_SORT_SYMBOL && relation <= SD_UNEQUAL;
    if (!are_plain) return sd_eval_compare(eval, node, relation, left, right, truth);
    switch (relation) {
    case SD_EQUAL: *truth = sd_calc(eval, SD_OP_EQ, left, right); break;
    case SD_UNEQUAL: *truth = sd_calc(eval, SD_OP_NE, left, right); break;
    case SD_LESS: *truth = sd_calc(eval, SD_OP_LT, left, right); break;
    case SD_AT_MOST: *truth = sd_calc(eval, SD_OP_LE, left, right); break;
    case SD_GREATER: *truth = sd_calc(eval, SD_OP_LT, right, left); break;
    default: *truth = sd_calc(eval, SD_OP_LE, right, left);
    }
    return SD_OK;
}

/* Whether a node gives a BOOL, as far as its form shows. */
static bool is_test(const sd_node *node, int depth) {
    if (node->kind != SD_NODE_AND && node->kind != SD_NODE_OR)
        return node->kind == SD_NODE_COMPARISON || node->kind == SD_NODE_NOT;
    for (uint32_t i = 0; i < node->count; i++)
        if (depth == 0 || !is_test(node->children[i], depth - 1)) return false;
    return true;
}

/* The operand of `and` or `or`, from `first` on, that decides it. */
static sd_status evaluate_junction(sd_eval *eval, const sd_node *node, uint32_t first,
                                   sd_value *value) {
    bool is_or = node->kind == SD_NODE_OR, is_alive;
    sd_value goes_on, rest;
    SD_TRY(sd_check_stack(eval->run));
    do {
        SD_TRY(sd_eval_node(eval, node->children[first], value));
        if (++first == node->count) return SD_OK;
        SD_TRY(sd_eval_truth(eval, node, *value, &goes_on));
        if (is_or) goes_on = sd_not(eval, goes_on);
    } while (sd_condition_of(goes_on) == SD_TRUE);
    if (!goes_on.is_term) return SD_OK;
    sd_branch branch = sd_eval_enter(eval);
    SD_TRY(sd_eval_assume(eval, goes_on.term));
    SD_TRY(sd_eval_leave(eval, &branch, evaluate_junction(eval, node, first, &rest), &is_alive));
    if (value->sort == SD_SORT_BOOL || (value->sort == SD_SORT_INT && !is_or))
        *value = sd_value_known(value->sort, is_or);
    return is_alive ? sd_eval_select(eval, node, goes_on, rest, *value, value) : SD_OK;
}

sd_status sd_eval_node_truth(sd_eval *eval, const sd_node *node, sd_value *truth) {
    uint64_t mark = eval->inner->top;
    if (node->kind == SD_NODE_AND || node->kind == SD_NODE_OR) {
        SD_TRY(sd_check_stack(eval->run));
        return evaluate_chain(eval, node, truth);
    }
    SD_TRY(sd_eval_node(eval, node, truth));
    if (truth->sort != SD_SORT_BOOL || truth->is_term)
        SD_TRY(sd_eval_truth(eval, node, *truth, truth));
    sd_eval_scratch_free(eval, mark);
    return SD_OK;
}

static sd_status evaluate_sign(sd_eval *eval, const sd_node *node, sd_value *value) {
    SD_TRY(sd_eval_node(eval, node->children[0], value));
    SD_TRY(sd_eval_as_number(eval, node, value));
    return sd_eval_arithmetic(eval, node, SD_TIMES, *value,
                              sd_value_int(node->operation == SD_PLUS ? 1 : -1), value);
}

static sd_status evaluate_arithmetic(sd_eval *eval, const sd_node *node, sd_value *value) {
    if (node->count == 1) return evaluate_sign(eval, node, value);
    sd_value left, right;
    SD_TRY(sd_eval_node(eval, node->children[0], &left));
    SD_TRY(sd_eval_node(eval, node->children[1], &right));
    if (node->operation > SD_TIMES || !sd_is_small_integer(eval, left) ||
        !sd_is_small_integer(eval, right))
        return sd_eval_arithmetic(eval, node, node->operation, left, right, value);
    *value = node->operation == SD_PLUS    ? sd_calc(eval, SD_OP_ADD, left, right)
             : node->operation == SD_MINUS ? sd_calc(eval, SD_OP_SUB, left, right)
                                           : sd_calc(eval, SD_OP_MUL, left, right);
    return SD_OK;
}

static sd_status evaluate_children(sd_eval *eval, const sd_node *node, sd_value **values) {
    SD_TRY(SD_SCRATCH(eval, *values, node->count));
    for (uint32_t i = 0; i < node->count; i++)
        SD_TRY(sd_eval_node(eval, node->children[i], &(*values)[i]));
    return SD_OK;
}

/* The value may be used again anywhere, so it must owe nothing to the branch at hand. */
static sd_status remember(sd_eval *eval, const sd_definition *definition, uint32_t slot) {
    sd_machinery *inner = eval->inner;
    sd_value value = {0};
    bool is_alive;
    sd_branch branch = sd_eval_enter(eval);
    sd_eval_isolate(eval, true);
    sd_status status = sd_eval_node(eval, definition->body->root, &value);
    sd_term fails = sd_eval_rejoin(eval, &branch);
    SD_TRY(sd_eval_leave(eval, &branch, status, &is_alive));
    inner->slots.items[slot] =
        (sd_slot){value, is_alive ? fails : SD_TRUE, inner->epochs[inner->is_next]};
    if (!sd_value_is_scalar(value)) inner->pinned = inner->top;
    if (eval->terms) eval->remembered_terms = (sd_term)eval->terms->nodes.count;
    return SD_OK;
}

static sd_status evaluate_definition(sd_eval *eval, const sd_node *node, sd_value *value) {
    const sd_definition *definition = node->definition;
    sd_machinery *inner = eval->inner;
    if (node->count == 0 && !(definition->body->reads & SD_READS_NEXT)) {
        uint32_t slot = definition->slot + inner->is_next;
        if (inner->slots.items[slot].epoch != inner->epochs[inner->is_next])
            SD_TRY(remember(eval, definition, slot));
        *value = inner->slots.items[slot].value;
        return sd_eval_fail_when(eval, inner->slots.items[slot].fails);
    }
    sd_value *arguments;
    SD_TRY(evaluate_children(eval, node, &arguments));
    for (uint32_t i = 0; i < node->count; i++)
        inner->slots.items[definition->slot + i].value = arguments[i];
    return sd_eval_node(eval, definition->body->root, value);
}

/* The arguments of `next.f(x)` are read in the present state. */
static sd_status evaluate_next(sd_eval *eval, const sd_node *next, sd_value *value) {
    const sd_node *node = next->children[0];
    bool is_call = node->kind == SD_NODE_DEFINITION && node->count > 0;
    sd_value *arguments;
    if (is_call) SD_TRY(evaluate_children(eval, node, &arguments));
    for (uint32_t i = 0; is_call && i < node->count; i++)
        eval->inner->slots.items[node->definition->slot + i].value = arguments[i];
    eval->inner->is_next = true;
    sd_status status = sd_eval_node(eval, is_call ? node->definition->body->root : node, value);
    eval->inner->is_next = false;
    return status;
}

SD_INLINE sd_status find_place(sd_eval *eval, const sd_node *node, sd_array_view *place) {
    const sd_node *whole = node->kind == SD_NODE_INDEX ? node->children[0] : node;
    if (whole->kind == SD_NODE_VARIABLE)
        *place = (sd_array_view){whole->variable, 0, eval->inner->is_next, sd_value_int(0)};
    else SD_TRY(sd_eval_place(eval, whole, place));
    if (whole == node) return SD_OK;
    sd_value index;
    const sd_variable *variable = place->variable;
    SD_TRY(sd_eval_node(eval, node->children[1], &index));
    if (place->depth == variable->rank || place->offset.is_term ||
        !sd_is_known_index(index, variable->shape[place->depth]))
        return sd_view_narrow(eval, node, index, place);
    place->offset.integer = place->offset.integer * variable->shape[place->depth++] + index.integer;
    return SD_OK;
}

sd_status sd_eval_place(sd_eval *eval, const sd_node *node, sd_array_view *place) {
    SD_TRY(sd_check_stack(eval->run));
    return find_place(eval, node, place);
}

/* Whether a node is a variable with no more indices than its shape has. */
static bool is_place(const sd_node *node) {
    uint32_t depth = 0;
    for (; node->kind == SD_NODE_INDEX && depth <= SD_MAX_RANK; depth++) node = node->children[0];
    return node->kind == SD_NODE_VARIABLE && depth <= node->variable->rank;
}

static sd_status evaluate_place(sd_eval *eval, const sd_node *node, sd_value *value) {
    sd_array_view place;
    SD_TRY(find_place(eval, node, &place));
    if (place.depth < place.variable->rank || place.offset.is_term || eval->read ||
        (!eval->cells && !eval->terms))
        return sd_view_value(eval, node, place, value);
    *value = sd_eval_cell(eval, place.variable, (uint32_t)place.offset.integer);
    return SD_OK;
}

static sd_status evaluate_index(sd_eval *eval, const sd_node *node, sd_value *value) {
    if (is_place(node)) return evaluate_place(eval, node, value);
    sd_value collection, index;
    SD_TRY(sd_eval_node(eval, node->children[0], &collection));
    SD_TRY(sd_eval_node(eval, node->children[1], &index));
    if (collection.sort != SD_SORT_LIST || collection.list->present ||
        !sd_is_known_index(index, collection.list->count))
        return sd_eval_index(eval, node, collection, index, value);
    *value = collection.list->items[index.integer];
    return SD_OK;
}

static sd_status evaluate_list(sd_eval *eval, const sd_node *node, sd_value *value) {
    sd_value *items;
    SD_TRY(evaluate_children(eval, node, &items));
    return sd_eval_collected(eval, &(sd_collector){items, NULL, node->count}, value);
}

static sd_status evaluate_comprehension(sd_eval *eval, const sd_node *node, sd_value *value) {
    sd_node generator = *node;
    generator.kind = SD_NODE_GENERATOR;
    return sd_eval_gather(eval, &generator, value);
}

static sd_status evaluate_not(sd_eval *eval, const sd_node *node, sd_value *value) {
    SD_TRY(sd_eval_node_truth(eval, node->children[0], value));
    *value = sd_not(eval, *value);
    return SD_OK;
}

static sd_status evaluate_logic(sd_eval *eval, const sd_node *node, sd_value *value) {
    return is_test(node, 3) ? evaluate_chain(eval, node, value)
                            : evaluate_junction(eval, node, 0, value);
}

static sd_status call_builtin(sd_eval *eval, const sd_node *node, sd_value *value) {
    return node->builtin->call(eval, node, value);
}

static sd_status call_host(sd_eval *eval, const sd_node *node, sd_value *value) {
    sd_value *arguments;
    SD_TRY(evaluate_children(eval, node, &arguments));
    return node->function->call(eval, node->function, node, arguments, value);
}

static sd_status (*const EVALUATORS[])(sd_eval *, const sd_node *, sd_value *) = {
    [SD_NODE_VARIABLE] = evaluate_place,
    [SD_NODE_DEFINITION] = evaluate_definition,
    [SD_NODE_NEXT] = evaluate_next,
    [SD_NODE_LIST] = evaluate_list,
    [SD_NODE_COMPREHENSION] = evaluate_comprehension,
    [SD_NODE_GENERATOR] = evaluate_comprehension,
    [SD_NODE_INDEX] = evaluate_index,
    [SD_NODE_SLICE] = sd_eval_slice,
    [SD_NODE_NOT] = evaluate_not,
    [SD_NODE_ARITHMETIC] = evaluate_arithmetic,
    [SD_NODE_COMPARISON] = evaluate_comparison,
    [SD_NODE_AND] = evaluate_logic,
    [SD_NODE_OR] = evaluate_logic,
    [SD_NODE_IF] = evaluate_if,
    [SD_NODE_BUILTIN] = call_builtin,
    [SD_NODE_HOST] = call_host,
};

sd_status sd_eval_compound(sd_eval *eval, const sd_node *node, sd_value *value) {
    uint64_t mark = eval->inner->top;
    SD_TRY(sd_tick(eval->run, 1 + node->count));
    SD_TRY(sd_check_stack(eval->run));
    SD_TRY(EVALUATORS[node->kind](eval, node, value));
    if (eval->run->halted) return SD_STOPPED; /* terms made without memory mean nothing */
    if (eval->inner->top != mark && sd_value_is_scalar(*value)) sd_eval_scratch_free(eval, mark);
    return SD_OK;
}

sd_status sd_eval_node_number(sd_eval *eval, const sd_node *node, sd_value *number) {
    SD_TRY(sd_eval_node(eval, node, number));
    SD_TRY(sd_eval_as_number(eval, node, number));
    if (!sd_value_is_real(*number)) return SD_OK;
    *number = sd_eval_to_real(eval, *number);
    return sd_eval_require_finite(eval, node, *number,
                                  "overflow: the result is not a finite number");
}

static sd_status evaluate_label(sd_eval *eval, const sd_node *node, sd_value *label) {
    SD_TRY(sd_eval_node(eval, node, label));
    if (label->sort == SD_SORT_SYMBOL || label->sort == SD_SORT_LABEL) return SD_OK;
    if (sd_value_is_integer(*label) || label->sort == SD_SORT_NUMBER)
        return sd_eval_as_integer(eval, node, label);
    return sd_eval_refuse(eval, node, "expected a string or an integer, got %s",
                          sd_sort_name(label->sort));
}

/* An expression that must fail gives a value that means nothing. */
static sd_status evaluate_root(sd_eval *eval, const sd_expr *expr, sd_value *value,
                               sd_status evaluate(sd_eval *, const sd_node *, sd_value *)) {
    SD_TRY(sd_eval_prepare(eval, expr->scope));
    sd_status status = evaluate(eval, expr->root, value);
    if (eval->inner->is_dead_end) {
        eval->inner->is_dead_end = false;
        *value = sd_value_bool(false);
        status = SD_OK;
    }
    return eval->terms && eval->terms->failed ? SD_STOPPED : status;
}

sd_status sd_eval_value(sd_eval *eval, const sd_expr *expr, sd_value *value) {
    return evaluate_root(eval, expr, value, sd_eval_node);
}

sd_status sd_eval_test(sd_eval *eval, const sd_expr *expr, sd_value *truth) {
    return evaluate_root(eval, expr, truth, sd_eval_node_truth);
}

sd_status sd_eval_number(sd_eval *eval, const sd_expr *expr, sd_value *number) {
    return evaluate_root(eval, expr, number, sd_eval_node_number);
}

sd_status sd_eval_label(sd_eval *eval, const sd_expr *expr, sd_value *label) {
    return evaluate_root(eval, expr, label, evaluate_label);
}
