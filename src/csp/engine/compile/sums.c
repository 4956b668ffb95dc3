/* Linear expressions, and the three ways to compare one with zero. */
#include "csp/engine/compile/compiler.h"
#include "csp/engine/kernel/sort.h"

#include <stdlib.h>

enum { FEW_EQUAL_VALUES = 32 }; /* an equation of two such variables is posted value by value */

void sd_sum_add_view(sd_compiler *compiler, sd_sum *sum, int64_t weight, sd_view view) {
    sum->constant += (sd_wide)weight * view.offset;
    (void)SD_PUSH(compiler->kernel->run, compiler->terms, (sd_term){weight, view.side});
}

/* Several terms that depend on one variable become a single lookup, whose bounds are tighter: of
 * `3 * (x == 0) + 5 * (x == 1)`, one must be paid. */
static void add_as_lookup(sd_compiler *compiler, sd_sum *sum, int64_t sign, const sd_csp_node *node,
                          const sd_keyed *operands, size_t count) {
    sd_domain *domains[2];
    int64_t *total = NULL;
    for (size_t i = 0; i < count; i++) {
        int64_t *cells = sd_tabulate(compiler, node->operands[operands[i].id], domains);
        if (!cells) return;
        for (uint32_t rank = 0; rank < domains[0]->count; rank++) {
            cells[rank] *= node->weights[operands[i].id];
            if (total) total[rank] += cells[rank];
        }
        if (!total) total = cells;
    }
    sd_sum_add_view(compiler, sum, sign, sd_tabulate_view(compiler, domains[0], total));
}

static bool may_merge(sd_compiler *compiler, const sd_csp_node *node, const sd_keyed *operands,
                      size_t count) {
    if (count < 2 || operands[0].key == SD_NO_ID || compiler->options->skips_presolve) return false;
    sd_wide magnitude = 0;
    for (size_t i = 0; i < count; i++) {
        const sd_csp_node *operand = &compiler->nodes[node->operands[operands[i].id]];
        if (!sd_tabulate_fits(compiler, node->operands[operands[i].id])) return false;
        magnitude += (sd_wide)llabs(node->weights[operands[i].id]) *
                     SD_MAX(operand->max.integer, -operand->min.integer);
    }
    return magnitude < SD_CSP_HUGE;
}

void sd_sum_add_linear(sd_compiler *compiler, sd_sum *sum, int64_t sign, const sd_csp_node *node) {
    sd_keyed *operands = NULL; /* by their sole variable */
    if (SD_RESIZE(compiler->kernel->run, operands, node->count) != SD_OK) return;
    for (uint32_t i = 0; i < node->count; i++)
        operands[i] = (sd_keyed){sole_variable(compiler, node->operands[i]), i};
    sd_sort_keyed(compiler->kernel->run, operands, node->count);
    sum->constant += (sd_wide)sign * node->offset;
    for (uint32_t first = 0, end = 0; first < node->count && may_go_on(compiler); first = end) {
        while (end < node->count && operands[end].key == operands[first].key) end++;
        if (may_merge(compiler, node, operands + first, end - first)) {
            add_as_lookup(compiler, sum, sign, node, operands + first, end - first);
            continue;
        }
        for (const sd_keyed *operand = operands + first; operand < operands + end; operand++)
            sd_sum_add_view(compiler, sum, sign * node->weights[operand->id],
                            sd_compile_view(compiler, node->operands[operand->id]));
    }
    sd_block_free(operands);
}

void sd_sum_add_node(sd_compiler *compiler, sd_sum *sum, int64_t sign, uint32_t node) {
    const sd_csp_node *own = &compiler->nodes[node];
    if (own->op != SD_CSP_LINEAR || is_constant(compiler, node) ||
        compiler->compiled[node].is_total) {
        sd_sum_add_view(compiler, sum, sign, sd_compile_view(compiler, node));
    } else if (own->count > 1) {
        sd_sum_add_linear(compiler, sum, sign, own);
    } else {
        sum->constant += (sd_wide)sign * own->offset;
        sd_sum_add_view(compiler, sum, sign * own->weights[0],
                        sd_compile_view(compiler, own->operands[0]));
    }
}

void sd_sum_negate(sd_compiler *compiler, sd_sum *sum) {
    sum->constant = -sum->constant;
    for (size_t i = sum->first; i < compiler->terms.count; i++) compiler->terms.items[i].side ^= 1;
}

size_t sd_sum_merge(sd_compiler *compiler, sd_sum *sum) {
    sd_wide limit = -sum->constant;
    size_t count = sd_kernel_merge_terms(compiler->kernel, compiler->terms.items + sum->first,
                                         compiler->terms.count - sum->first, &limit);
    sum->constant = -limit;
    compiler->terms.count = sum->first + count;
    return count;
}

static void post_at_most(sd_compiler *compiler, sd_flag guard, sd_sum sum) {
    sd_kernel_linear(compiler->kernel, guard, compiler->terms.items + sum.first,
                     compiler->terms.count - sum.first, -sum.constant);
}

/* The sum is at most `-gap` if `below`, and at least `gap` if `above`. */
static void post_both_ways(sd_compiler *compiler, sd_sum sum, sd_flag below, sd_flag above,
                           int gap) {
    post_at_most(compiler, below, (sd_sum){sum.first, sum.constant + gap});
    sd_sum_negate(compiler, &sum);
    post_at_most(compiler, above, (sd_sum){sum.first, sum.constant + gap});
}

static bool is_modest(sd_wide constant) {
    return constant > -SD_CSP_HUGE / 2 && constant < SD_CSP_HUGE / 2;
}

sd_view sd_sum_view(sd_compiler *compiler, sd_sum sum, int64_t min, int64_t max, bool is_exact) {
    sd_kernel *kernel = compiler->kernel;
    size_t count = sd_sum_merge(compiler, &sum);
    const sd_term *terms = compiler->terms.items + sum.first;
    sd_view view = constant_view(clamp_bound(sum.constant));
    if (count == 1 && terms[0].weight == 1 && is_modest(sum.constant)) {
        view.side = terms[0].side;
    } else if (count > 0) {
        sd_wide least = sum.constant, most = sum.constant;
        for (size_t i = 0; i < count; i++) {
            least += (sd_wide)terms[i].weight * kernel->lower[terms[i].side];
            most -= (sd_wide)terms[i].weight * kernel->lower[terms[i].side ^ 1];
        }
        view = side_view(sd_kernel_variable(kernel, SD_MAX(min, clamp_bound(least)),
                                            SD_MIN(max, clamp_bound(most))));
        sd_sum_add_view(compiler, &sum, -1, view);
        post_both_ways(compiler, sum, SD_FLAG_TRUE, is_exact ? SD_FLAG_TRUE : SD_FLAG_FALSE, 0);
    }
    compiler->terms.count = sum.first;
    return view;
}

sd_literal sd_sum_literal(sd_compiler *compiler, sd_sum sum, sd_view_relation relation) {
    sd_term term =
        compiler->terms.count > sum.first ? compiler->terms.items[sum.first] : (sd_term){1, 0};
    compiler->terms.count = sum.first;
    sd_wide value = floor_divide(-sum.constant, term.weight);
    if (relation == SD_AT_MOST) return at_most(side_view(term.side), value);
    sd_literal equal = value * term.weight == -sum.constant
                           ? sd_compile_equals(compiler, side_view(term.side), value)
                           : SD_FALSE;
    return relation == SD_EQUALS ? equal : negation(equal);
}

/* For each value of `left`, says what `right` must then be, or must not. */
static void post_by_value(sd_compiler *compiler, sd_flag guard, sd_view left,
                          sd_view_relation relation, sd_view right) {
    sd_kernel *kernel = compiler->kernel;
    sd_choice listed = {domain_of(kernel, left.side), left};
    int64_t least = lower(kernel, left);
    int64_t count = listed.domain ? listed.domain->count : width(kernel, left.side) + 1;
    for (uint32_t rank = 0; rank < count; rank++) {
        int64_t value = listed.domain ? choice_value(listed, rank) : least + rank;
        sd_literal cause = sd_compile_equals(compiler, left, value);
        sd_literal effect = sd_compile_equals(compiler, right, value);
        SD_CLAUSE(kernel, lowered(guard), negation(cause),
                  relation == SD_EQUALS ? effect : negation(effect));
    }
}

/* Posts a relation of two small variables by their values. Returns false for any other. */
static bool post_pair(sd_compiler *compiler, sd_flag guard, sd_sum sum, sd_view_relation relation) {
    const sd_term *terms = compiler->terms.items + sum.first;
    if (compiler->terms.count != sum.first + 2 || terms[0].weight != 1 || terms[1].weight != 1 ||
        !is_modest(sum.constant))
        return false;
    sd_view left = {(int64_t)sum.constant, terms[0].side}, right = {0, terms[1].side ^ 1};
    if (left.side & 1) left = negated(left), right = negated(right);
    bool is_clash = relation == SD_DIFFERS && guard == SD_FLAG_TRUE && !(right.side & 1) &&
                    !is_flag(compiler->kernel, left.side) && !is_flag(compiler->kernel, right.side);
    int64_t limit = relation == SD_EQUALS ? FEW_EQUAL_VALUES : SD_FEW_VALUES * (is_clash ? 8 : 1);
    if (!sd_compile_is_listable(compiler, left, limit) ||
        !sd_compile_is_listable(compiler, right, limit))
        return false;
    sd_choice one, other;
    if (!is_clash) {
        post_by_value(compiler, guard, left, relation, right);
        if (relation == SD_EQUALS) post_by_value(compiler, guard, right, relation, left);
    } else if (sd_compile_choice(compiler, left, &one) &&
               sd_compile_choice(compiler, right, &other)) {
        sd_kernel_clash(compiler->kernel, one.domain, other.domain, left.offset);
    }
    return true;
}

void sd_sum_post(sd_compiler *compiler, sd_flag guard, sd_sum sum, sd_view_relation relation) {
    sd_kernel *kernel = compiler->kernel;
    if (sd_sum_merge(compiler, &sum) <= 1 && (relation != SD_EQUALS || guard != SD_FLAG_TRUE)) {
        SD_CLAUSE(kernel, lowered(guard), sd_sum_literal(compiler, sum, relation));
    } else if (relation == SD_AT_MOST) {
        post_at_most(compiler, guard, sum);
    } else if (post_pair(compiler, guard, sum, relation)) {
    } else if (relation == SD_EQUALS) {
        post_both_ways(compiler, sum, guard, guard, 0);
    } else {
        sd_flag below = sd_kernel_flag(kernel);
        sd_flag above = guard == SD_FLAG_TRUE ? below ^ 1 : sd_kernel_flag(kernel);
        SD_CLAUSE(kernel, lowered(guard), raised(below), raised(above));
        post_both_ways(compiler, sum, below, above, 1);
    }
    compiler->terms.count = sum.first;
}

void sd_sum_post_bounds(sd_compiler *compiler, sd_flag guard, sd_sum sum) {
    post_both_ways(compiler, sum, guard, guard, 0);
    compiler->terms.count = sum.first;
}

void sd_compile_relation(sd_compiler *compiler, sd_flag guard, sd_view left,
                         sd_view_relation relation, sd_view right) {
    sd_sum sum = begin_sum(compiler);
    sd_sum_add_view(compiler, &sum, 1, left);
    sd_sum_add_view(compiler, &sum, -1, right);
    sd_sum_post(compiler, guard, sum, relation);
}
