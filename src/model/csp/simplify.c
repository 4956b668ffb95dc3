/* The form in which each operation becomes a node (builder.h). */
#include "model/csp/builder.h"

#include "model/csp/evaluate.h"

#include <math.h>
#include <stdlib.h>

typedef __int128 wide;

static bool is_huge(wide value) { return value >= SD_CSP_HUGE || value <= -SD_CSP_HUGE; }

static uint32_t make_constant(sd_csp_builder *builder, sd_csp_value value, bool is_real) {
    return is_real ? sd_csp_make_real(builder, value.real)
                   : sd_csp_make_int(builder, value.integer);
}

static sd_csp_interval bounds_of(const sd_csp_builder *builder, uint32_t id) {
    return (sd_csp_interval){sd_csp_node_at(builder, id)->min, sd_csp_node_at(builder, id)->max};
}

/* Lays out the operands' bounds, for a copy of the node whose operands count from 0. */
static sd_status gather(sd_csp_builder *builder, const sd_csp_node *node, bool *are_constants) {
    SD_TRY(SD_RESERVE(builder->scratch, builder->intervals, node->count));
    SD_TRY(SD_RESERVE(builder->scratch, builder->numbers, 3 * (size_t)node->count + 1));
    while (builder->identity.count < node->count)
        SD_TRY(SD_PUSH(builder->scratch, builder->identity, (uint32_t)builder->identity.count));
    *are_constants = true;
    for (uint32_t i = 0; i < node->count; i++) {
        const sd_csp_node *operand = sd_csp_node_at(builder, node->operands[i]);
        builder->intervals.items[i] = bounds_of(builder, node->operands[i]);
        builder->numbers.items[i] = operand->min.integer;
        *are_constants &= operand->op == SD_CSP_CONSTANT;
    }
    return SD_OK;
}

/* An integer other than 0 is at least 1 in magnitude, which intervals of reals cannot tell. */
static void set_real_bounds(const sd_csp_builder *builder, sd_csp_node *node) {
    const sd_csp_node *first = sd_csp_node_at(builder, node->operands[0]);
    bool is_whole = sd_csp_node_at(builder, node->operands[node->count - 1])->op == SD_CSP_TO_REAL;
    node->max.real =
        node->op == SD_CSP_DIVIDE && is_whole ? fmax(-first->min.real, first->max.real) : INFINITY;
    node->min.real = node->op == SD_CSP_LOG && is_whole ? 0 : -node->max.real;
}

static void set_widest_bounds(const sd_csp_builder *builder, sd_csp_node *node) {
    bool is_rounded = node->op == SD_CSP_FLOOR || node->op == SD_CSP_ROUND;
    if (node->is_real) {
        set_real_bounds(builder, node);
    } else {
        node->max.integer = sd_csp_is_global(node->op) ? 1 : SD_CSP_HUGE - is_rounded;
        node->min.integer = sd_csp_is_global(node->op) ? 0 : -node->max.integer;
    }
    if (node->op == SD_CSP_PRODUCT && node->operands[0] == node->operands[1])
        node->min = (sd_csp_value){0}; /* as an integer or as a real */
}

/* The operands' bounds tell nothing of a global's, unless all are constants. */
static bool is_open_global(const sd_csp_builder *builder, const sd_csp_node *node) {
    for (uint32_t i = 0; sd_csp_is_global(node->op) && i < node->count; i++)
        if (!sd_csp_is_constant(builder, node->operands[i])) return true;
    return false;
}

uint32_t sd_csp_make(sd_csp_builder *builder, sd_csp_node node) {
    bool are_constants = false;
    if (is_open_global(builder, &node)) {
        set_widest_bounds(builder, &node);
        return sd_csp_intern(builder, &node);
    }
    if (builder->status != SD_OK ||
        !sd_csp_builder_ok(builder, gather(builder, &node, &are_constants)))
        return builder->zero;
    if (node.op != SD_CSP_LOOKUP) set_widest_bounds(builder, &node);
    sd_csp_node copy = node;
    copy.operands = builder->identity.items;
    sd_csp_interval bounds = sd_csp_bounds(&copy, builder->intervals.items);
    node.min = copy.min = bounds.min;
    node.max = copy.max = bounds.max;
    if (!node.is_real && (is_huge(node.min.integer) || is_huge(node.max.integer)))
        return sd_csp_refuse_range(builder);
    if (are_constants) {
        const sd_csp_value *values = (const sd_csp_value *)builder->numbers.items;
        return make_constant(builder,
                             sd_csp_evaluate(&copy, values, builder->numbers.items + node.count),
                             node.is_real);
    }
    if (!node.is_real && node.min.integer == node.max.integer)
        return sd_csp_make_int(builder, node.min.integer);
    return sd_csp_intern(builder, &node);
}

uint32_t sd_csp_make_unary(sd_csp_builder *builder, sd_csp_op op, uint32_t a) {
    bool is_real = op == SD_CSP_ABS ? sd_csp_node_at(builder, a)->is_real
                                    : op >= SD_CSP_TO_REAL && op <= SD_CSP_COS;
    return sd_csp_make(builder, (sd_csp_node){(uint8_t)op, is_real, .count = 1, .operands = &a});
}

/* A test of a variable for a value that its domain lacks. */
static bool misses(const sd_csp_builder *builder, uint32_t a, uint32_t b) {
    return a < builder->variable_count && sd_csp_is_constant(builder, b) &&
           !sd_csp_domain_has(&builder->domains[a], sd_csp_node_at(builder, b)->min.integer);
}

static uint32_t make_comparison(sd_csp_builder *builder, sd_csp_op op, uint32_t a, uint32_t b) {
    bool is_real = sd_csp_node_at(builder, a)->is_real;
    bool is_symmetric = op == SD_CSP_EQUAL || op == SD_CSP_NOT_EQUAL;
    if (a == b) return op == SD_CSP_EQUAL || op == SD_CSP_LESS_EQUAL ? builder->one : builder->zero;
    bool swaps = is_symmetric && !sd_csp_is_constant(builder, b) &&
                 (a > b || sd_csp_is_constant(builder, a));
    uint32_t sides[] = {swaps ? b : a, swaps ? a : b};
    if (is_symmetric && !is_real && misses(builder, sides[0], sides[1]))
        return op == SD_CSP_EQUAL ? builder->zero : builder->one;
    if (is_real) return sd_csp_make(builder, (sd_csp_node){(uint8_t)op, false, true, 2, sides});
    sd_csp_interval truth =
        sd_csp_bounds_of_comparison(op, false, bounds_of(builder, a), bounds_of(builder, b));
    if (truth.min.integer == truth.max.integer)
        return truth.min.integer ? builder->one : builder->zero;
    return sd_csp_intern_test(builder, op, sides[0], sides[1]);
}

uint32_t sd_csp_make_binary(sd_csp_builder *builder, sd_csp_op op, uint32_t a, uint32_t b) {
    bool is_real = sd_csp_node_at(builder, a)->is_real;
    uint32_t operands[] = {a, b};
    if (op >= SD_CSP_EQUAL && op <= SD_CSP_LESS_EQUAL) return make_comparison(builder, op, a, b);
    if (op == SD_CSP_AND || op == SD_CSP_OR || op == SD_CSP_MIN || op == SD_CSP_MAX)
        return sd_csp_make_chain(builder, op, operands, 2);
    for (int i = 0; i < 2 && op == SD_CSP_PRODUCT && !is_real; i++)
        if (sd_csp_is_constant(builder, operands[i]))
            return sd_csp_make_affine(builder, operands[1 - i],
                                      sd_csp_node_at(builder, operands[i])->min.integer, 0);
    if (op == SD_CSP_POWER && !is_real && sd_csp_is_constant(builder, b) &&
        sd_csp_node_at(builder, b)->min.integer == 2)
        return sd_csp_make_binary(builder, SD_CSP_PRODUCT, a, a);
    return sd_csp_make(builder,
                       (sd_csp_node){(uint8_t)op, is_real, .count = 2, .operands = operands});
}

uint32_t sd_csp_make_if(sd_csp_builder *builder, uint32_t test, uint32_t then, uint32_t otherwise) {
    if (test == builder->one || then == otherwise) return then;
    if (test == builder->zero) return otherwise;
    sd_csp_node yes = *sd_csp_node_at(builder, then), no = *sd_csp_node_at(builder, otherwise);
    if (!yes.is_real && yes.op == SD_CSP_CONSTANT && no.op == SD_CSP_CONSTANT &&
        !is_huge(4 * (wide)yes.min.integer) && !is_huge(4 * (wide)no.min.integer))
        return sd_csp_make_affine(builder, test, yes.min.integer - no.min.integer, no.min.integer);
    return sd_csp_make(builder, (sd_csp_node){SD_CSP_IF, yes.is_real, .count = 3,
                                              .operands = (uint32_t[]){test, then, otherwise}});
}

uint32_t sd_csp_make_not(sd_csp_builder *builder, uint32_t a) {
    const sd_csp_node *node = sd_csp_node_at(builder, a);
    const uint32_t *of = node->operands;
    switch (node->op) {
    case SD_CSP_NOT: return of[0];
    case SD_CSP_EQUAL: return make_comparison(builder, SD_CSP_NOT_EQUAL, of[0], of[1]);
    case SD_CSP_NOT_EQUAL: return make_comparison(builder, SD_CSP_EQUAL, of[0], of[1]);
    case SD_CSP_LESS: return make_comparison(builder, SD_CSP_LESS_EQUAL, of[1], of[0]);
    case SD_CSP_LESS_EQUAL: return make_comparison(builder, SD_CSP_LESS, of[1], of[0]);
    default: return sd_csp_make_unary(builder, SD_CSP_NOT, a);
    }
}

uint32_t sd_csp_make_chain(sd_csp_builder *builder, sd_csp_op op, uint32_t *operands,
                           size_t count) {
    uint32_t neutral = op == SD_CSP_AND ? builder->one : op == SD_CSP_OR ? builder->zero : SD_NO_ID;
    uint32_t kept = 0;
    sd_csp_sort_ids(operands, count);
    for (size_t i = 0; i < count; i++)
        if (operands[i] != neutral && (kept == 0 || operands[kept - 1] != operands[i]))
            operands[kept++] = operands[i];
    if (kept <= 1) return kept ? operands[0] : neutral;
    bool is_real = sd_csp_node_at(builder, operands[0])->is_real;
    return sd_csp_make(builder,
                       (sd_csp_node){(uint8_t)op, is_real, .count = kept, .operands = operands});
}

uint32_t sd_csp_make_clamp(sd_csp_builder *builder, uint32_t a, int64_t min, int64_t max) {
    if (sd_csp_node_at(builder, a)->min.integer < min)
        a = sd_csp_make_binary(builder, SD_CSP_MAX, a, sd_csp_make_int(builder, min));
    if (sd_csp_node_at(builder, a)->max.integer > max)
        a = sd_csp_make_binary(builder, SD_CSP_MIN, a, sd_csp_make_int(builder, max));
    return a;
}

sd_csp_interval sd_csp_bounds_of_cells(const sd_csp_value *cells, size_t count, bool is_real) {
    sd_csp_interval bounds = {cells[0], cells[0]};
    for (const sd_csp_value *cell = cells + 1; cell < cells + count; cell++) {
        if (is_real ? cell->real < bounds.min.real : cell->integer < bounds.min.integer)
            bounds.min = *cell;
        if (is_real ? cell->real > bounds.max.real : cell->integer > bounds.max.integer)
            bounds.max = *cell;
    }
    return bounds;
}

uint32_t sd_csp_make_lookup(sd_csp_builder *builder, const sd_csp_table *table, bool is_real,
                            sd_csp_interval bounds, const uint32_t *indices) {
    return sd_csp_make(builder, (sd_csp_node){SD_CSP_LOOKUP, is_real, .count = table->dimensions,
                                              indices, bounds.min, bounds.max, .table = table});
}

sd_csp_sum sd_csp_sum_begin(const sd_csp_builder *builder) {
    return (sd_csp_sum){builder->terms.count, 0};
}

void sd_csp_sum_add_constant(sd_csp_builder *builder, sd_csp_sum *sum, wide value) {
    if (is_huge(value)) sd_csp_refuse_range(builder);
    else sum->offset += value;
}

static void add_term(sd_csp_builder *builder, uint32_t node, wide weight) {
    if (is_huge(weight)) sd_csp_refuse_range(builder);
    else if (sd_csp_builder_ok(builder, sd_tick(builder->scratch, 1)))
        builder->status =
            SD_PUSH(builder->scratch, builder->terms, (sd_csp_pair){node, (int64_t)weight});
}

void sd_csp_sum_add(sd_csp_builder *builder, sd_csp_sum *sum, uint32_t node, wide weight) {
    const sd_csp_node *added = sd_csp_node_at(builder, node);
    if (is_huge(weight)) {
        sd_csp_refuse_range(builder);
    } else if (added->op == SD_CSP_CONSTANT) {
        sd_csp_sum_add_constant(builder, sum, weight * added->min.integer);
    } else if (added->op == SD_CSP_LINEAR) {
        sd_csp_sum_add_constant(builder, sum, weight * added->offset);
        for (uint32_t i = 0; i < added->count; i++)
            add_term(builder, added->operands[i], weight * added->weights[i]);
    } else {
        add_term(builder, node, weight);
    }
}

/* Most sums come in order, or in reverse. */
static sd_status sort_terms(sd_run *run, sd_csp_pair *terms, size_t count) {
    size_t rising = 1, falling = 1;
    while (rising < count && terms[rising - 1].key <= terms[rising].key) rising++;
    while (falling < count && terms[falling - 1].key >= terms[falling].key) falling++;
    if (rising >= count) return SD_OK;
    if (falling < count) return sd_csp_sort_pairs(run, terms, count);
    for (size_t i = 0; i < count / 2; i++) {
        sd_csp_pair swapped = terms[i];
        terms[i] = terms[count - 1 - i];
        terms[count - 1 - i] = swapped;
    }
    return SD_OK;
}

/* Adds up the weights of each operand, into `ids` and `numbers`. Returns false on overflow, or at a
 * limit. */
static bool merge_terms(sd_csp_builder *builder, sd_csp_pair *terms, size_t count,
                        sd_csp_node *node) {
    wide reach = llabs(node->offset);
    if (!sd_csp_builder_ok(builder, sort_terms(builder->scratch, terms, count))) return false;
    for (size_t i = 0; i < count;) {
        uint32_t id = (uint32_t)terms[i].key;
        const sd_csp_node *operand = sd_csp_node_at(builder, id);
        wide weight = 0;
        while (i < count && terms[i].key == id) weight += terms[i++].value;
        if (weight == 0) continue;
        if (is_huge(weight) || !sd_csp_builder_ok(builder, sd_tick(builder->scratch, 1)))
            return false;
        int64_t min = operand->min.integer, max = operand->max.integer;
        reach += (weight < 0 ? -weight : weight) * SD_MAX(-min, max);
        if (is_huge(reach)) return false;
        node->min.integer += (int64_t)weight * (weight > 0 ? min : max);
        node->max.integer += (int64_t)weight * (weight > 0 ? max : min);
        builder->ids.items[node->count] = id;
        builder->numbers.items[node->count++] = (int64_t)weight;
    }
    return true;
}

uint32_t sd_csp_sum_end(sd_csp_builder *builder, const sd_csp_sum *sum) {
    size_t count = builder->terms.count - sum->first_term;
    builder->terms.count = sum->first_term;
    if (!sd_csp_builder_ok(builder, SD_RESERVE(builder->scratch, builder->ids, count)) ||
        !sd_csp_builder_ok(builder, SD_RESERVE(builder->scratch, builder->numbers, count)))
        return builder->zero;
    int64_t offset = (int64_t)sum->offset;
    sd_csp_node node = {SD_CSP_LINEAR,    .operands = builder->ids.items,
                        .min = {offset},  .max = {offset},
                        .offset = offset, .weights = builder->numbers.items};
    if (is_huge(sum->offset) ||
        (count > 0 && !merge_terms(builder, builder->terms.items + sum->first_term, count, &node)))
        return sd_csp_refuse_range(builder);
    if (node.min.integer == node.max.integer) return sd_csp_make_int(builder, node.min.integer);
    if (node.count == 1 && node.weights[0] == 1 && offset == 0) return node.operands[0];
    return sd_csp_intern(builder, &node);
}

uint32_t sd_csp_make_affine(sd_csp_builder *builder, uint32_t a, int64_t weight, int64_t offset) {
    sd_csp_sum sum = sd_csp_sum_begin(builder);
    sd_csp_sum_add(builder, &sum, a, weight);
    sd_csp_sum_add_constant(builder, &sum, offset);
    return sd_csp_sum_end(builder, &sum);
}
