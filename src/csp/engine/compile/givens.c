/* A puzzle's givens rule out most values of the cells that must differ from them. Those values are
 * left out before any gets a flag. */
#include "csp/engine/compile/compiler.h"

/* The value of a constant, or of a variable that its own constraints have fixed. */
static bool is_given(const sd_compiler *compiler, uint32_t node, int64_t *value) {
    if (compiler->nodes[node].op == SD_CSP_VARIABLE) {
        *value = compiler->kernel->lower[variable_side(node)];
        return is_fixed(compiler->kernel, variable_side(node));
    }
    *value = compiler->evaluation.values[node].integer;
    return is_constant(compiler, node);
}

/* Notes for each open variable, by bit from its least value on, the givens beside it. */
static void note_taken_values(sd_compiler *compiler, const sd_csp_node *node, uint64_t *taken) {
    const uint32_t *end = node->operands + node->count;
    uint64_t givens = 0;
    int64_t least = SD_CSP_HUGE, value;
    for (const uint32_t *at = node->operands; at < end; at++)
        least = SD_MIN(least, compiler->nodes[*at].min.integer);
    for (const uint32_t *at = node->operands; at < end; at++)
        if (is_given(compiler, *at, &value) && value - least < 64)
            givens |= bit((uint32_t)(value - least));
    for (const uint32_t *at = node->operands; at < end; at++)
        if (compiler->nodes[*at].op == SD_CSP_VARIABLE && !is_given(compiler, *at, &value) &&
            value - least < 64)
            taken[*at] |= givens >> (value - least);
}

static void list_free_values(sd_compiler *compiler, uint32_t variable, uint64_t taken) {
    sd_kernel *kernel = compiler->kernel;
    sd_side side = variable_side(variable);
    int64_t *values, range = width(kernel, side);
    if (domain_of(kernel, side) || compiler->compiled[variable].is_numeric || range < 2 ||
        range >= 64 || !SD_NEW(kernel, values, (size_t)range + 1))
        return;
    size_t count = 0;
    for (uint32_t i = 0; i <= range; i++)
        if (!(taken & bit(i))) values[count++] = kernel->lower[side] + i;
    if (count == 0) sd_kernel_require(kernel, SD_FALSE);
    else
        sd_kernel_domain(kernel, side,
                         &(sd_csp_domain){{values[0]}, {values[count - 1]}, values, count});
}

void sd_presolve_givens(sd_compiler *compiler) {
    const sd_csp_model *model = compiler->problem->model;
    sd_run *run = compiler->kernel->run;
    uint64_t *taken = NULL;
    if (compiler->options->avoids_domains || SD_RESIZE(run, taken, model->variable_count) != SD_OK)
        return;
    for (uint32_t i = 0; i < model->constraint_count; i++) {
        const sd_csp_node *node = &compiler->nodes[model->constraints[i].node];
        if (node->op == SD_CSP_ALL_DIFFERENT && sd_tick(run, node->count) == SD_OK)
            note_taken_values(compiler, node, taken);
    }
    for (uint32_t variable = 0; variable < model->variable_count; variable++)
        if (taken[variable] && may_go_on(compiler))
            list_free_values(compiler, variable, taken[variable]);
    sd_block_free(taken);
}
