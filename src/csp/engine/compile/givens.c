/* A puzzle's givens rule out most values of the cells that must differ from them. Those values are
 * left out before any gets a flag. */
#include "csp/engine/compile/compiler.h"

/* By bit, from its least value on: the values of a variable that a constant beside it takes. */
static void note_taken_values(sd_compiler *compiler, const sd_csp_node *node, uint64_t *taken) {
    sd_kernel *kernel = compiler->kernel;
    uint64_t constants = 0;
    int64_t least = SD_CSP_HUGE;
    for (uint32_t i = 0; i < node->count; i++)
        least = SD_MIN(least, compiler->nodes[node->operands[i]].min.integer);
    for (const uint32_t *at = node->operands; at < node->operands + node->count; at++)
        if (is_constant(compiler, *at) && compiler->evaluation.values[*at].integer - least < 64)
            constants |= bit((uint32_t)(compiler->evaluation.values[*at].integer - least));
    for (const uint32_t *at = node->operands; at < node->operands + node->count; at++) {
        if (compiler->nodes[*at].op != SD_CSP_VARIABLE || is_constant(compiler, *at)) continue;
        int64_t shift = kernel->lower[variable_side(*at)] - least;
        if (shift < 64) taken[*at] |= constants >> shift;
    }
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
