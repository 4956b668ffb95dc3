#include "model/csp/lanes.h"

#include "expr/eval/node.h"
#include "model/csp/source.h"

#include <string.h>

enum { SHORTEST = 16, SMALL = 1 << 30 };

typedef struct walk {
    const sd_csp_long_list *list;
    sd_csp_lanes *lanes;
    int64_t first; /* the item of the range in the first lane */
} walk;

#define EACH_LANE for (uint32_t lane = 0; lane < count; lane++)

static bool is_small(sd_value value) {
    return sd_value_is_integer(value) && !value.is_term && value.integer >= -SMALL &&
           value.integer < SMALL;
}

static bool are_small(const int64_t *numbers, uint32_t count) {
    uint64_t bits = 0;
    EACH_LANE bits |= (uint64_t)(numbers[lane] + SMALL);
    return bits < 2 * (uint64_t)SMALL;
}

/* What a node is in every lane, or NULL unless that is at hand. */
static const sd_value *value_of_leaf(const walk *w, const sd_node *node) {
    if (node->kind == SD_NODE_LITERAL) return &node->value;
    if (node->kind != SD_NODE_LOCAL || node->slot == w->list->generator->clauses->pattern.slot)
        return NULL;
    return &w->list->eval->inner->slots.items[node->slot].value;
}

/* Sets `out` to the node's offsets, and adds its terms to the lanes. */
static bool evaluate(const walk *w, const sd_node *node, int64_t *restrict out);

static bool evaluate_known(const walk *w, const sd_node *node, int64_t *out) {
    uint32_t term_count = w->lanes->term_count;
    return evaluate(w, node, out) && w->lanes->term_count == term_count;
}

/* `out` holds offsets among the variable's cells. */
static bool read_cells(const walk *w, const sd_variable *variable, int64_t *restrict out) {
    sd_csp_lanes *lanes = w->lanes;
    const int64_t *cells = w->list->eval->cells;
    uint32_t count = lanes->count, first = variable->first_cell;
    if (variable->sort > SD_SORT_INT || variable->range.low < -SMALL ||
        variable->range.high >= SMALL || lanes->term_count == SD_CSP_LANE_TERMS)
        return false;
    if (cells) {
        EACH_LANE out[lane] = cells[first + out[lane]];
        return true;
    }
    EACH_LANE {
        lanes->terms[lanes->term_count].cells[lane] = first + out[lane];
        lanes->terms[lanes->term_count].weights[lane] = 1;
        out[lane] = 0;
    }
    lanes->term_count++;
    return true;
}

/* `indices` are the `depth` nodes that follow a view, the last first. */
static bool index_view(const walk *w, sd_array_view view, const sd_node *const *indices,
                       uint32_t depth, int64_t *restrict out) {
    uint32_t count = w->lanes->count;
    if (view.offset.is_term || view.depth + depth != view.variable->rank) return false;
    EACH_LANE out[lane] = view.offset.integer;
    while (depth-- > 0) {
        int64_t index[SD_CSP_LANES], length = view.variable->shape[view.depth++], outside = 0;
        if (!evaluate_known(w, indices[depth], index)) return false;
        EACH_LANE outside |= index[lane] | (length - 1 - index[lane]);
        if (outside < 0) return false;
        EACH_LANE out[lane] = out[lane] * length + index[lane];
    }
    return read_cells(w, view.variable, out);
}

static bool index_list(const walk *w, const sd_value *whole, const sd_node *const *indices,
                       uint32_t depth, int64_t *restrict out) {
    uint32_t count = w->lanes->count;
    const sd_value *parts[SD_CSP_LANES];
    EACH_LANE parts[lane] = whole;
    while (depth-- > 0) {
        if (!evaluate_known(w, indices[depth], out)) return false;
        EACH_LANE {
            const sd_value *part = parts[lane];
            if (part->sort != SD_SORT_LIST || part->list->present ||
                (uint64_t)out[lane] >= part->list->count)
                return false;
            parts[lane] = &part->list->items[out[lane]];
        }
    }
    EACH_LANE {
        if (!is_small(*parts[lane])) return false;
        out[lane] = parts[lane]->integer;
    }
    return true;
}

/* A name, with any indices. */
static bool evaluate_reference(const walk *w, const sd_node *node, int64_t *out) {
    const sd_node *indices[SD_MAX_RANK];
    uint32_t depth = 0;
    for (; node->kind == SD_NODE_INDEX && depth < SD_MAX_RANK; node = node->children[0])
        indices[depth++] = node->children[1];
    if (node->kind == SD_NODE_VARIABLE)
        return index_view(w, (sd_array_view){node->variable}, indices, depth, out);
    const sd_value *whole = value_of_leaf(w, node);
    if (whole && whole->sort == SD_SORT_ARRAY)
        return index_view(w, *whole->view, indices, depth, out);
    return whole && index_list(w, whole, indices, depth, out);
}

/* Multiplies the weights of the terms from `first` on. */
static bool scale_terms(sd_csp_lanes *lanes, uint32_t first, const int64_t *restrict factors) {
    uint32_t count = lanes->count;
    for (uint32_t term = first; term < lanes->term_count; term++) {
        EACH_LANE lanes->terms[term].weights[lane] *= factors[lane];
        if (!are_small(lanes->terms[term].weights, count)) return false;
    }
    return true;
}

static bool evaluate_arithmetic(const walk *w, const sd_node *node, int64_t *restrict out) {
    sd_csp_lanes *lanes = w->lanes;
    int64_t right[SD_CSP_LANES];
    uint32_t count = lanes->count, left_terms = lanes->term_count;
    if (node->count == 1) memset(out, 0, count * sizeof *out);
    else if (!evaluate(w, node->children[0], out)) return false;
    uint32_t right_terms = lanes->term_count;
    if (!evaluate(w, node->children[node->count - 1], right)) return false;
    switch (node->operation) {
    case SD_PLUS: EACH_LANE out[lane] += right[lane]; break;
    case SD_MINUS:
        EACH_LANE out[lane] -= right[lane];
        for (uint32_t term = right_terms; term < lanes->term_count; term++)
            EACH_LANE lanes->terms[term].weights[lane] *= -1;
        break;
    case SD_TIMES:
        if (left_terms < right_terms && right_terms < lanes->term_count) return false;
        if (!scale_terms(lanes, left_terms, left_terms < right_terms ? right : out)) return false;
        EACH_LANE out[lane] *= right[lane];
        break;
    case SD_FLOOR_DIVIDE:
    case SD_MODULO:
        if (left_terms < lanes->term_count) return false;
        EACH_LANE {
            if (right[lane] == 0) return false;
            out[lane] = node->operation == SD_MODULO ? sd_floor_modulo(out[lane], right[lane])
                                                     : sd_floor_divide(out[lane], right[lane]);
        }
        break;
    default: return false;
    }
    return are_small(out, count);
}

static bool evaluate(const walk *w, const sd_node *node, int64_t *restrict out) {
    uint32_t count = w->lanes->count;
    const sd_value *leaf = value_of_leaf(w, node);
    if (sd_check_stack(w->list->eval->run) != SD_OK ||
        sd_tick(w->list->eval->run, count / 4) != SD_OK || (leaf && !is_small(*leaf)))
        return false;
    if (node->kind == SD_NODE_ARITHMETIC) return evaluate_arithmetic(w, node, out);
    if (!leaf && node->kind != SD_NODE_LOCAL) return evaluate_reference(w, node, out);
    int64_t next = leaf ? leaf->integer : w->first, step = leaf ? 0 : w->list->step;
    EACH_LANE out[lane] = next, next += step;
    return true;
}

bool sd_csp_read_lanes(const sd_csp_long_list *list, uint32_t first, sd_csp_lanes *lanes) {
    walk w = {list, lanes, list->first + first * list->step};
    uint32_t count = lanes->count = SD_MIN(SD_CSP_LANES, list->count - first);
    lanes->term_count = 0;
    if (list->generator) return evaluate(&w, list->generator->children[0], lanes->offsets);
    EACH_LANE lanes->offsets[lane] = w.first + lane;
    return sd_tick(list->eval->run, count) == SD_OK &&
           read_cells(&w, list->variable, lanes->offsets);
}

/* One that must fail gives a truth value. */
static sd_status evaluate_part(sd_eval *eval, const sd_node *node, sd_value *value) {
    return sd_eval_value(eval, &(sd_expr){node, eval->scope, node->at}, value);
}

static sd_status open_generator(sd_eval *eval, const sd_node *node, sd_csp_long_list *list) {
    const sd_loop_clause *clause = node->clauses;
    if (clause->next || clause->pattern.parts || clause->source->kind != SD_NODE_BUILTIN ||
        strcmp(clause->source->builtin->name, "range") != 0)
        return SD_OK;
    sd_value range;
    SD_TRY(evaluate_part(eval, clause->source, &range));
    if (range.sort != SD_SORT_RANGE) return SD_OK;
    sd_span span = *range.span;
    if (is_small(span.start) && is_small(span.step) && is_small(span.length) &&
        is_small(sd_value_int(span.start.integer + span.step.integer * span.length.integer)))
        *list = (sd_csp_long_list){eval, (uint32_t)span.length.integer, span.start.integer,
                                   span.step.integer, node};
    return SD_OK;
}

static sd_status open_row(sd_eval *eval, const sd_node *node, sd_csp_long_list *list) {
    sd_value row;
    SD_TRY(evaluate_part(eval, node, &row));
    if (row.sort != SD_SORT_ARRAY) return SD_OK;
    sd_array_view view = *row.view;
    uint32_t count = view.variable->shape[view.depth];
    if (!view.offset.is_term && view.depth + 1 == view.variable->rank)
        *list =
            (sd_csp_long_list){eval, count, view.offset.integer * count, 1, NULL, view.variable};
    return SD_OK;
}

sd_status sd_csp_open_long_list(sd_eval *eval, const sd_expr *requirement, sd_csp_long_list *list) {
    const sd_node *call = requirement->root;
    *list = (sd_csp_long_list){0};
    if (call->kind != SD_NODE_HOST || call->count != 1) return SD_OK;
    const sd_node *node = call->children[0];
    if (node->kind == SD_NODE_GENERATOR || node->kind == SD_NODE_COMPREHENSION)
        SD_TRY(open_generator(eval, node, list));
    else if (node->kind == SD_NODE_VARIABLE || node->kind == SD_NODE_LOCAL ||
             node->kind == SD_NODE_INDEX)
        SD_TRY(open_row(eval, node, list));
    if (list->count < SHORTEST || list->count > SD_CSP_MAX_TURNS) list->count = 0;
    return SD_OK;
}
