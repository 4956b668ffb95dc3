/* Where constraints bound the rows and the columns of a grid, both add up to the same. Clauses
 * about the cells take exponentially long to show that. So each line's total becomes a variable,
 * one equation ties those together, and the cost is charged to them where it can be. */
#include "csp/engine/compile/compiler.h"

/* What a node is to the grids. As node 0 is no sum, it stands for no line. */
typedef struct role {
    uint32_t lines[2]; /* of a cell: its row and its column */
    uint32_t equals;   /* of a line: the constant node that it must equal, if `is_given` */
    uint8_t axis;      /* of a line: 0 for a row, 1 for a column */
    bool holds, is_bounded, is_given, is_line, is_reached;
} role;

static bool is_plain_sum(const sd_compiler *compiler, uint32_t node) {
    const sd_csp_node *own = &compiler->nodes[node];
    if (is_single(compiler, node) || is_constant(compiler, node)) return false;
    for (uint32_t i = 0; i < own->count; i++)
        if (own->weights[i] != 1) return false;
    return true;
}

/* Marks the nodes that a constraint bounds by a constant. */
static void find_bounded(sd_compiler *compiler, role *roles) {
    const sd_csp_model *model = compiler->problem->model;
    for (uint32_t i = 0; i < model->constraint_count && may_go_on(compiler); i++)
        roles[model->constraints[i].node].holds = true;
    for (uint32_t node = model->node_count; node-- > 0 && may_go_on(compiler);) {
        const sd_csp_node *own = &compiler->nodes[node];
        if (!roles[node].holds) continue;
        for (uint32_t i = 0; own->op == SD_CSP_AND && i < own->count; i++)
            roles[own->operands[i]].holds = true;
        if (!sd_compile_is_comparison(compiler, node) || own->op == SD_CSP_NOT_EQUAL) continue;
        for (int i = 0; i < 2; i++) {
            role *bounded = &roles[own->operands[i]];
            if (!is_constant(compiler, own->operands[!i])) continue;
            bounded->is_bounded = true;
            if (own->op != SD_CSP_EQUAL) continue;
            bounded->is_given = true;
            bounded->equals = own->operands[!i];
        }
    }
}

/* Makes a sum a row if it shares no cell with another row; else likewise a column. */
static void lay_line(const sd_compiler *compiler, role *roles, uint32_t node) {
    const sd_csp_node *own = &compiler->nodes[node];
    for (uint8_t axis = 0; axis < 2 && !roles[node].is_line; axis++) {
        uint32_t vacant = 0;
        while (vacant < own->count && !roles[own->operands[vacant]].lines[axis]) vacant++;
        if (vacant < own->count) continue;
        for (uint32_t i = 0; i < own->count; i++) roles[own->operands[i]].lines[axis] = node;
        roles[node].is_line = true;
        roles[node].axis = axis;
    }
}

/* Appends the lines that are linked to `start` to the totals. Returns whether they form a grid:
 * each of their cells is in a row and in a column. */
static bool gather_grid(sd_compiler *compiler, role *roles, uint32_t start) {
    sd_run *run = compiler->kernel->run;
    size_t next = compiler->totals.count;
    bool is_grid = true;
    roles[start].is_reached = true;
    (void)SD_PUSH(run, compiler->totals, start);
    while (next < compiler->totals.count) {
        uint32_t line = compiler->totals.items[next++];
        const sd_csp_node *own = &compiler->nodes[line];
        if (sd_tick(run, own->count) != SD_OK) return false;
        for (uint32_t i = 0; i < own->count; i++) {
            uint32_t crossing = roles[own->operands[i]].lines[!roles[line].axis];
            is_grid &= crossing != 0;
            if (!crossing || roles[crossing].is_reached) continue;
            roles[crossing].is_reached = true;
            (void)SD_PUSH(run, compiler->totals, crossing);
        }
    }
    return is_grid && may_go_on(compiler);
}

/* Equates the rows and columns among the totals from `first` on, and keeps those that vary. */
static void post_balance(sd_compiler *compiler, const role *roles, size_t first) {
    sd_sum sum = begin_sum(compiler);
    size_t kept = first;
    for (size_t i = first; i < compiler->totals.count; i++) {
        uint32_t line = compiler->totals.items[i];
        const role *own = &roles[line];
        int64_t sign = own->axis ? -1 : 1;
        sd_sum_add_view(compiler, &sum, sign,
                        sd_compile_view(compiler, own->is_given ? own->equals : line));
        sum.constant -= (sd_wide)sign * compiler->nodes[line].offset;
        if (own->is_given) continue;
        compiler->compiled[line].is_total = true;
        compiler->totals.items[kept++] = line;
    }
    compiler->totals.count = kept;
    sd_sum_post_bounds(compiler, SD_FLAG_TRUE, sum);
}

void sd_presolve_totals(sd_compiler *compiler) {
    sd_run *run = compiler->kernel->run;
    uint32_t count = compiler->problem->model->node_count;
    role *roles = NULL;
    if (SD_RESIZE(run, roles, count) != SD_OK) return;
    find_bounded(compiler, roles);
    for (uint32_t node = 0; node < count && may_go_on(compiler); node++)
        if (roles[node].is_bounded && sd_tick(run, compiler->nodes[node].count) == SD_OK &&
            is_plain_sum(compiler, node))
            lay_line(compiler, roles, node);
    for (uint32_t node = 0; node < count && may_go_on(compiler); node++) {
        if (!roles[node].is_line || roles[node].is_reached) continue;
        size_t first = compiler->totals.count;
        if (gather_grid(compiler, roles, node)) post_balance(compiler, roles, first);
        else compiler->totals.count = first;
    }
    sd_block_free(roles);
}

/* The weight that all cells of a line have at least, in one direction. `weights` is by node. */
static int64_t shared_weight(const sd_csp_node *line, const int64_t *weights) {
    int64_t least = INT64_MAX, most = INT64_MIN;
    for (uint32_t i = 0; i < line->count; i++) {
        least = SD_MIN(least, weights[line->operands[i]]);
        most = SD_MAX(most, weights[line->operands[i]]);
    }
    return least > 0 ? least : SD_MIN(most, 0);
}

void sd_sum_add_by_totals(sd_compiler *compiler, sd_sum *sum, uint32_t node) {
    sd_kernel *kernel = compiler->kernel;
    const sd_csp_node *own = &compiler->nodes[node];
    if (compiler->totals.count == 0 || is_single(compiler, node)) {
        sd_sum_add_node(compiler, sum, 1, node);
        return;
    }
    int64_t *weights, *rest;
    if (!SD_NEW(kernel, weights, compiler->problem->model->node_count) ||
        !SD_NEW(kernel, rest, own->count))
        return;
    for (uint32_t i = 0; i < own->count; i++) weights[own->operands[i]] = own->weights[i];
    for (size_t i = 0; i < compiler->totals.count; i++) {
        const sd_csp_node *line = &compiler->nodes[compiler->totals.items[i]];
        if (sd_tick(kernel->run, line->count) != SD_OK) return;
        int64_t weight = shared_weight(line, weights);
        for (uint32_t j = 0; j < line->count; j++) weights[line->operands[j]] -= weight;
        sd_sum_add_view(compiler, sum, weight,
                        sd_compile_view(compiler, compiler->totals.items[i]));
        sum->constant -= (sd_wide)weight * line->offset;
    }
    for (uint32_t i = 0; i < own->count; i++) rest[i] = weights[own->operands[i]];
    sd_csp_node remainder = *own;
    remainder.weights = rest;
    sd_sum_add_linear(compiler, sum, 1, &remainder);
}
