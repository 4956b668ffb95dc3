/* The compiler's passes, in order. */
#include "csp/engine/compile/compiler.h"
#include "model/csp/bounds.h"
#include "model/csp/evaluate.h"

enum { UNARY_TABULATION = 1 << 26, BINARY_TABULATION = 1 << 22 };

static void widen_scope(uint32_t scope[2], uint32_t variable) {
    if (variable == SD_NO_ID || variable == scope[0] || variable == scope[1]) return;
    if (scope[1] != SD_NO_ID || variable == SD_MANY) {
        scope[0] = scope[1] = SD_MANY;
        return;
    }
    scope[1] = SD_MAX(scope[0], variable);
    scope[0] = SD_MIN(scope[0], variable);
}

static bool is_simple_operation(sd_csp_op op) {
    return op == SD_CSP_LINEAR || (op >= SD_CSP_EQUAL && op <= SD_CSP_OR);
}

static void survey_node(sd_compiler *compiler, uint32_t node) {
    const sd_csp_node *own = &compiler->nodes[node];
    sd_node_form *compiled = &compiler->compiled[node];
    *compiled = (sd_node_form){{SD_NO_ID, SD_NO_ID}, .is_simple = is_simple_operation(own->op)};
    for (uint32_t i = 0; i < own->count; i++) {
        const sd_node_form *operand = &compiler->compiled[own->operands[i]];
        widen_scope(compiled->scope, operand->scope[0]);
        widen_scope(compiled->scope, operand->scope[1]);
        compiled->is_simple &= operand->is_simple;
    }
    bool is_arithmetic =
        own->op == SD_CSP_LINEAR || own->op == SD_CSP_LESS || own->op == SD_CSP_LESS_EQUAL;
    for (uint32_t i = 0; is_arithmetic && compiled->scope[1] != SD_NO_ID && i < own->count; i++)
        compiler->compiled[own->operands[i]].is_numeric = true;
    if ((own->op == SD_CSP_EQUAL || own->op == SD_CSP_NOT_EQUAL) &&
        is_constant(compiler, own->operands[1]))
        compiler->compiled[own->operands[0]].tests++;
    if (!is_constant(compiler, node)) return;
    sd_csp_value *values = compiler->evaluation.values;
    values[node] = sd_csp_evaluate(own, values, compiler->evaluation.scratch);
    compiled->is_simple = true;
}

static void add_variable(sd_compiler *compiler, uint32_t variable) {
    const sd_csp_domain *domain = &compiler->problem->domains[variable];
    sd_kernel_variable(compiler->kernel, domain->min.integer, domain->max.integer);
    compiler->compiled[variable] =
        (sd_node_form){{domain->size > 1 ? variable : SD_NO_ID, SD_NO_ID}, .is_simple = true};
    compiler->evaluation.values[variable] = domain->min;
}

static void add_holes(sd_compiler *compiler, uint32_t variable) {
    const sd_csp_domain *domain = &compiler->problem->domains[variable];
    if (domain->size > (uint64_t)(domain->max.integer - domain->min.integer)) return;
    sd_kernel_domain(compiler->kernel, variable_side(variable), domain);
}

static sd_status survey(sd_compiler *compiler) {
    sd_run *run = compiler->kernel->run;
    const sd_csp_model *model = compiler->problem->model;
    SD_TRY(SD_RESIZE(run, compiler->compiled, model->node_count));
    SD_TRY(SD_ALLOC(run, compiler->evaluation.values, model->node_count));
    SD_TRY(SD_ALLOC(run, compiler->evaluation.bounds, model->node_count));
    SD_TRY(sd_csp_scratch(run, model, &compiler->evaluation.scratch));
    SD_TRY(SD_RESERVE(run, compiler->terms, 16));
    for (uint32_t node = 0; node < model->node_count; node++) {
        SD_TRY(sd_tick(run, 1 + model->nodes[node].count));
        if (node < model->variable_count) add_variable(compiler, node);
        else survey_node(compiler, node);
    }
    for (uint32_t variable = 0; variable < model->variable_count; variable++) {
        SD_TRY(sd_tick(run, 1));
        add_holes(compiler, variable);
    }
    return sd_run_poll(run);
}

/* Posts the constraint if it is of the kind that the pass is for, and tells whether it was. */
typedef bool constraint_pass(sd_compiler *compiler, uint32_t node);

static bool post_any(sd_compiler *compiler, uint32_t node) {
    sd_compile_post(compiler, SD_FLAG_TRUE, node, true);
    return true;
}

/* These come first, as they narrow what later passes must list. */
static bool post_unary(sd_compiler *compiler, uint32_t node) {
    return compiler->compiled[node].scope[1] == SD_NO_ID && post_any(compiler, node);
}

/* These come early, as they give variables the domains that others can then use. */
static bool post_global(sd_compiler *compiler, uint32_t node) {
    return sd_csp_is_global(compiler->nodes[node].op) && post_any(compiler, node);
}

static void run_pass(sd_compiler *compiler, constraint_pass *pass) {
    const sd_csp_model *model = compiler->problem->model;
    for (uint32_t i = 0; i < model->constraint_count && may_go_on(compiler); i++) {
        uint32_t node = model->constraints[i].node;
        if (!compiler->compiled[node].is_posted && pass(compiler, node))
            compiler->compiled[node].is_posted = true;
    }
}

/* The `max` of several sums that the cost is, give or take a constant; else SD_NO_ID. */
static uint32_t largest_sum(const sd_compiler *compiler) {
    const sd_csp_model *model = compiler->problem->model;
    uint32_t node = sd_rising_maximum(model);
    if (node == SD_NO_ID || (node != model->cost && model->nodes[model->cost].weights[0] != 1))
        return SD_NO_ID;
    for (uint32_t i = 0; i < model->nodes[node].count; i++) {
        const sd_csp_node *operand = &model->nodes[model->nodes[node].operands[i]];
        if (operand->op == SD_CSP_LINEAR && operand->count > 2) return node;
    }
    return SD_NO_ID;
}

/* As the cost, it need only be at least each operand. The sums then need no variables of their own,
 * which local search could not move. */
static void compile_as_cap(sd_compiler *compiler, uint32_t node) {
    const sd_csp_node *own = &compiler->nodes[node];
    sd_view cap =
        side_view(sd_kernel_variable(compiler->kernel, own->min.integer, own->max.integer));
    for (uint32_t i = 0; i < own->count && may_go_on(compiler); i++) {
        sd_sum sum = begin_sum(compiler);
        sd_sum_add_node(compiler, &sum, 1, own->operands[i]);
        sd_sum_add_view(compiler, &sum, -1, cap);
        sd_sum_post(compiler, SD_FLAG_TRUE, sum, SD_AT_MOST);
    }
    compiler->compiled[node].view = cap;
    compiler->compiled[node].has_view = true;
}

static void compile_cost(sd_compiler *compiler) {
    sd_csp_program *program = compiler->program;
    uint32_t node = compiler->problem->model->cost, most = largest_sum(compiler);
    if (most != SD_NO_ID && !compiler->compiled[most].has_view) compile_as_cap(compiler, most);
    sd_sum sum = begin_sum(compiler);
    sd_sum_add_by_totals(compiler, &sum, node);
    sd_sum_merge(compiler, &sum);
    program->objective_offset = sum.constant;
    for (size_t i = sum.first; i < compiler->terms.count; i++)
        (void)SD_PUSH(compiler->kernel->run, program->objective, compiler->terms.items[i]);
    sd_side first_new = compiler->kernel->side_count;
    program->cost = sd_sum_view(compiler, sum, compiler->nodes[node].min.integer,
                                compiler->nodes[node].max.integer, false);
    program->owns_cost = program->cost.side >= first_new;
}

static void compile_constraints(sd_compiler *compiler) {
    const sd_csp_problem *problem = compiler->problem;
    bool presolves = !compiler->options->skips_presolve;
    run_pass(compiler, post_unary);
    if (presolves) {
        sd_presolve_givens(compiler);
        run_pass(compiler, sd_compile_disjunction);
        sd_presolve_resources(compiler, compiler->program->orderings.count);
    }
    run_pass(compiler, post_global);
    if (presolves) {
        sd_presolve_differences(compiler);
        run_pass(compiler, sd_tabulate_cases);
    }
    /* In a portfolio the relaxation sees as much, and local search could not move the totals. */
    if (presolves && compiler->options->strategies == 1 << SD_STRATEGY_LEARNING)
        sd_presolve_totals(compiler);
    run_pass(compiler, post_any);
    sd_packings *packings = &compiler->program->packings;
    if (presolves && sd_bins_find(compiler->kernel->run, problem, packings) == SD_OK)
        for (uint32_t i = 0; i < packings->count; i++)
            sd_compile_packing(compiler, &packings->items[i]);
    if (problem->optimises) compile_cost(compiler);
    if (presolves && is_free_to_choose(problem, compiler->options) && may_go_on(compiler))
        sd_presolve_symmetry(compiler);
}

sd_status sd_csp_program_compile(sd_run *run, const sd_csp_problem *problem,
                                 const sd_engine_options *options, sd_csp_program *program) {
    *program = (sd_csp_program){.variable_count = problem->model->variable_count};
    SD_TRY(sd_kernel_init(&program->kernel, run));
    sd_compiler compiler = {
        .program = program,
        .kernel = &program->kernel,
        .problem = problem,
        .nodes = problem->model->nodes,
        .options = options,
        .evaluation.model = problem->model,
        .tabulation_left = {UNARY_TABULATION, BINARY_TABULATION},
        .memo.words = SD_MEMO_WORDS,
    };
    SD_TRY(survey(&compiler));
    compile_constraints(&compiler);
    program->kernel.work += 16 * ((uint64_t)problem->model->node_count +
                                  program->kernel.side_count + program->kernel.edges.count);
    sd_block_free(compiler.compiled);
    sd_state_table_release(&compiler.memo);
    return run->halted ? SD_STOPPED : SD_OK;
}
