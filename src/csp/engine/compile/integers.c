/* Gives each integer node a view, and the constraints that tie it to its operands. */
#include "csp/engine/compile/compiler.h"

static sd_view fresh_view(sd_compiler *compiler, const sd_csp_node *node) {
    return side_view(sd_kernel_variable(compiler->kernel, node->min.integer, node->max.integer));
}

sd_view *sd_compile_operands(sd_compiler *compiler, const sd_csp_node *node) {
    sd_view *views;
    if (!SD_NEW(compiler->kernel, views, node->count)) return NULL;
    for (uint32_t i = 0; i < node->count; i++)
        views[i] = sd_compile_view(compiler, node->operands[i]);
    return may_go_on(compiler) ? views : NULL;
}

static sd_view *negated_views(sd_kernel *kernel, const sd_view *views, uint32_t count) {
    sd_view *negations;
    if (!SD_NEW(kernel, negations, count)) return NULL;
    for (uint32_t i = 0; i < count; i++) negations[i] = negated(views[i]);
    return negations;
}

static void post_minimum(sd_kernel *kernel, sd_view result, const sd_view *views, uint32_t count) {
    if (!views) return;
    for (uint32_t i = 0; i < count; i++)
        sd_kernel_precedence(kernel, SD_FLAG_TRUE, result, 0, views[i]);
    sd_post_hull(kernel, result, views, NULL, count);
}

/* The result is the option whose flag is raised; exactly one is. */
static void post_selection(sd_compiler *compiler, sd_view result, const sd_view *options,
                           const sd_flag *flags, uint32_t count) {
    sd_kernel *kernel = compiler->kernel;
    const sd_view *negations = negated_views(kernel, options, count);
    if (!negations) return;
    for (uint32_t i = 0; i < count && may_go_on(compiler); i++)
        sd_compile_relation(compiler, flags[i], result, SD_EQUALS, options[i]);
    sd_post_hull(kernel, result, options, flags, count);
    sd_post_hull(kernel, negated(result), negations, flags, count);
}

static void post_conditional(sd_compiler *compiler, sd_view result, sd_view condition,
                             sd_view if_true, sd_view if_false) {
    sd_view *options;
    sd_flag *flags;
    if (!SD_NEW(compiler->kernel, options, 2) || !SD_NEW(compiler->kernel, flags, 2)) return;
    options[0] = if_true;
    options[1] = if_false;
    flags[0] = sd_compile_flag(compiler, at_least(condition, 1));
    flags[1] = flags[0] ^ 1;
    post_selection(compiler, result, options, flags, 2);
}

/* Sets a flag for each value of an index from 0 up to `count`. */
static sd_flag *index_flags(sd_compiler *compiler, sd_view index, uint32_t count) {
    sd_flag *flags;
    sd_choice choice;
    if (!SD_NEW(compiler->kernel, flags, count) || !sd_compile_choice(compiler, index, &choice))
        return NULL;
    for (uint32_t i = 0; i < count; i++) flags[i] = choice_flag(choice, i);
    return flags;
}

static void post_element(sd_compiler *compiler, sd_view result, const sd_view *operands,
                         uint32_t count) {
    const sd_flag *flags = index_flags(compiler, operands[0], count);
    if (flags) post_selection(compiler, result, operands + 1, flags, count);
}

static bool is_boolean(const sd_kernel *kernel, sd_view view) {
    return lower(kernel, view) >= 0 && upper(kernel, view) <= 1;
}

static void post_product(sd_compiler *compiler, sd_view result, sd_view left, sd_view right) {
    sd_kernel *kernel = compiler->kernel;
    if (is_boolean(kernel, left) && is_boolean(kernel, right)) {
        SD_CLAUSE(kernel, at_most(result, 0), at_least(left, 1));
        SD_CLAUSE(kernel, at_most(result, 0), at_least(right, 1));
        SD_CLAUSE(kernel, at_least(result, 1), at_most(left, 0), at_most(right, 0));
        sd_kernel_require(kernel, at_least(result, 0));
        sd_kernel_require(kernel, at_most(result, 1));
    } else if (is_boolean(kernel, left)) {
        post_conditional(compiler, result, left, right, constant_view(0));
    } else if (is_boolean(kernel, right)) {
        post_conditional(compiler, result, right, left, constant_view(0));
    } else {
        sd_post_product(kernel, result, left, right);
    }
}

/* dividend == quotient * divisor + remainder. Returns false unless the divisor is positive. */
static bool post_division(sd_compiler *compiler, sd_view result, bool is_quotient, sd_view dividend,
                          sd_view divisor) {
    sd_kernel *kernel = compiler->kernel;
    int64_t least = lower(kernel, dividend), most = upper(kernel, dividend);
    int64_t largest = upper(kernel, divisor);
    if (lower(kernel, divisor) <= 0 || least - largest <= -SD_CSP_HUGE) return false;
    sd_view other =
        side_view(is_quotient ? sd_kernel_variable(kernel, 0, largest - 1)
                              : sd_kernel_variable(kernel, SD_MIN(least, 0), SD_MAX(most, 0)));
    sd_view quotient = is_quotient ? result : other, remainder = is_quotient ? other : result;
    sd_kernel_require(kernel, at_least(remainder, 0));
    sd_kernel_precedence(kernel, SD_FLAG_TRUE, remainder, 1, divisor);
    sd_sum sum = begin_sum(compiler);
    if (is_fixed(kernel, divisor.side)) {
        sd_sum_add_view(compiler, &sum, largest, quotient);
    } else {
        sd_view multiple = side_view(sd_kernel_variable(kernel, least - largest, most));
        sd_post_product(kernel, multiple, quotient, divisor);
        sd_sum_add_view(compiler, &sum, 1, multiple);
    }
    sd_sum_add_view(compiler, &sum, 1, remainder);
    sd_sum_add_view(compiler, &sum, -1, dividend);
    sd_sum_post(compiler, SD_FLAG_TRUE, sum, SD_EQUALS);
    return true;
}

static void post_absolute(sd_kernel *kernel, sd_view result, sd_view view) {
    sd_view *both;
    if (!SD_NEW(kernel, both, 2)) return;
    both[0] = view;
    both[1] = negated(view);
    post_minimum(kernel, negated(result), both, 2);
}

/* The cell that the views select; values that the node's indices never take read the nearest. */
static int64_t cell_at(const sd_csp_table *table, const int64_t *indices) {
    size_t place = 0;
    for (uint32_t axis = 0; axis < table->dimensions; axis++) {
        int64_t last = table->extents[axis] - 1;
        place = place * table->extents[axis] + (size_t)SD_MAX(0, SD_MIN(indices[axis], last));
    }
    return table->cells[place].integer;
}

static void post_matrix(sd_compiler *compiler, sd_view result, const sd_csp_table *table,
                        sd_choice row, sd_choice column) {
    int64_t *cells;
    size_t length = column.domain->count;
    if (!SD_NEW(compiler->kernel, cells, row.domain->count * length)) return;
    for (uint32_t i = 0; i < row.domain->count; i++) {
        if (sd_tick(compiler->kernel->run, (int64_t)length) != SD_OK) return;
        for (uint32_t j = 0; j < length; j++)
            cells[i * length + j] =
                cell_at(table, (int64_t[]){choice_value(row, i), choice_value(column, j)});
    }
    sd_post_matrix(compiler->kernel, result, row.domain, column.domain, cells);
}

static sd_view compile_lookup(sd_compiler *compiler, const sd_csp_node *node,
                              const sd_view *indices) {
    const sd_csp_table *table = node->table;
    sd_choice row, column;
    if (table->dimensions == 2 && (indices[0].side ^ indices[1].side) > 1) {
        sd_view result = fresh_view(compiler, node);
        if (sd_compile_choice(compiler, indices[0], &row) &&
            sd_compile_choice(compiler, indices[1], &column))
            post_matrix(compiler, result, table, row, column);
        return result;
    }
    sd_sum sum = begin_sum(compiler);
    int64_t size = 1, *cells;
    for (uint32_t axis = table->dimensions; axis-- > 0; size *= table->extents[axis])
        sd_sum_add_view(compiler, &sum, size, indices[axis]);
    if (!sd_compile_choice(compiler, sd_sum_view(compiler, sum, 0, size - 1, true), &row) ||
        !SD_NEW(compiler->kernel, cells, row.domain->count))
        return constant_view(0);
    for (uint32_t rank = 0; rank < row.domain->count; rank++)
        cells[rank] = table->cells[SD_MAX(0, SD_MIN(choice_value(row, rank), size - 1))].integer;
    return sd_tabulate_view(compiler, row.domain, cells);
}

typedef struct formula_parts {
    SD_VEC(sd_input) inputs;
    SD_VEC(uint32_t) steps;
} formula_parts;

/* Reals have no views, so they are steps, down to the integers that they are made of. */
static void gather(sd_compiler *compiler, formula_parts *parts, uint32_t node, bool is_root) {
    sd_run *run = compiler->kernel->run;
    const sd_csp_node *own = &compiler->nodes[node];
    if (compiler->compiled[node].visit == compiler->visit || !may_go_on(compiler)) return;
    compiler->compiled[node].visit = compiler->visit;
    if (!is_root && !own->is_real) {
        (void)SD_PUSH(run, parts->inputs, (sd_input){node});
        return;
    }
    for (uint32_t i = 0; i < own->count; i++) gather(compiler, parts, own->operands[i], false);
    (void)SD_PUSH(run, parts->steps, node);
}

void sd_compile_formula(sd_compiler *compiler, sd_flag guard, uint32_t node, sd_view result) {
    formula_parts parts = {0};
    compiler->visit++;
    gather(compiler, &parts, node, true);
    for (size_t i = 0; i < parts.inputs.count; i++)
        parts.inputs.items[i].view = sd_compile_view(compiler, parts.inputs.items[i].node);
    sd_post_formula(compiler->kernel, &compiler->evaluation, guard, result, parts.inputs.items,
                    (uint32_t)parts.inputs.count, parts.steps.items, (uint32_t)parts.steps.count);
}

/* Returns false if there is no propagator for it. */
static bool post_operation(sd_compiler *compiler, const sd_csp_node *node, sd_view result,
                           const sd_view *views) {
    sd_kernel *kernel = compiler->kernel;
    switch (node->op) {
    case SD_CSP_PRODUCT: post_product(compiler, result, views[0], views[1]); return true;
    case SD_CSP_ABS: post_absolute(kernel, result, views[0]); return true;
    case SD_CSP_MIN: post_minimum(kernel, result, views, node->count); return true;
    case SD_CSP_MAX:
        post_minimum(kernel, negated(result), negated_views(kernel, views, node->count),
                     node->count);
        return true;
    case SD_CSP_IF: post_conditional(compiler, result, views[0], views[1], views[2]); return true;
    case SD_CSP_ELEMENT: post_element(compiler, result, views, node->count - 1); return true;
    case SD_CSP_QUOTIENT:
    case SD_CSP_MODULO:
        return post_division(compiler, result, node->op == SD_CSP_QUOTIENT, views[0], views[1]);
    case SD_CSP_POWER:
        if (lower(kernel, views[1]) != 2 || upper(kernel, views[1]) != 2) return false;
        post_product(compiler, result, views[0], views[0]);
        return true;
    default: return false;
    }
}

static sd_view compile_operation(sd_compiler *compiler, uint32_t node) {
    const sd_csp_node *own = &compiler->nodes[node];
    const sd_view *views = own->op < SD_CSP_TO_REAL ? sd_compile_operands(compiler, own) : NULL;
    if (views && own->op == SD_CSP_LOOKUP) return compile_lookup(compiler, own, views);
    sd_view result = fresh_view(compiler, own);
    if (!views || !post_operation(compiler, own, result, views))
        sd_compile_formula(compiler, SD_FLAG_TRUE, node, result);
    return result;
}

static sd_view compile(sd_compiler *compiler, uint32_t node) {
    const sd_csp_node *own = &compiler->nodes[node];
    if (own->op == SD_CSP_LINEAR) {
        sd_sum sum = begin_sum(compiler);
        sd_sum_add_node(compiler, &sum, 1, node);
        return sd_sum_view(compiler, sum, own->min.integer, own->max.integer, true);
    }
    if (is_logical(own))
        return flag_view(sd_compile_flag(compiler, sd_compile_literal(compiler, node)));
    if (sole_variable(compiler, node) == SD_NO_ID || !sd_tabulate_fits(compiler, node))
        return compile_operation(compiler, node);
    sd_domain *domains[2];
    const int64_t *cells = sd_tabulate(compiler, node, domains);
    return cells ? sd_tabulate_view(compiler, domains[0], cells) : constant_view(0);
}

sd_view sd_compile_view(sd_compiler *compiler, uint32_t node) {
    sd_node_form *own = &compiler->compiled[node];
    if (is_constant(compiler, node))
        return constant_view(compiler->evaluation.values[node].integer);
    if (compiler->nodes[node].op == SD_CSP_VARIABLE) return side_view(variable_side(node));
    if (own->has_view || !may_go_on(compiler)) return own->view;
    own->view = compile(compiler, node);
    own->has_view = true;
    sd_kernel_require(compiler->kernel, at_least(own->view, compiler->nodes[node].min.integer));
    sd_kernel_require(compiler->kernel, at_most(own->view, compiler->nodes[node].max.integer));
    return own->view;
}
