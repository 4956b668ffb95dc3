#include "csp/engine/search/opening.h"

#include "csp/engine/engine.h"
#include "csp/engine/search/packer.h"
#include "model/csp/evaluate.h"

#include <string.h>

enum {
    WORK_PER_NODE = 500,   /* about what compiling and a first solution would take */
    SLICE_PER_NODE = 16,   /* between two checks of a packing on the whole model */
    NODES_PER_VARIABLE = 4 /* of the search for the variables that are no items */
};

/* The cost where sd_rising_node has a value, or the nearest that it can have. */
static sd_csp_value cost_at(const sd_csp_model *model, int64_t value) {
    const sd_csp_node *node = &model->nodes[sd_rising_node(model)],
                      *cost = &model->nodes[model->cost];
    value = SD_MAX(node->min.integer, SD_MIN(value, node->max.integer));
    return (sd_csp_value){node == cost ? value : cost->weights[0] * value + cost->offset};
}

/* For a cost that grows with the capacities, or with a `max` that takes in every item. */
static sd_status bound_cost(sd_run *run, const sd_csp_model *model, const sd_packing *packing,
                            int64_t last_bin, sd_csp_answer *answer) {
    uint32_t node = sd_rising_maximum(model);
    bool *is_taken_in;
    if (packing->is_levelled) {
        int64_t most = model->nodes[sd_rising_node(model)].max.integer;
        sd_csp_raise_bound(run, answer, cost_at(model, most - sd_packing_most_cut(packing)));
    }
    if (node == SD_NO_ID) return SD_OK;
    SD_TRY(SD_ALLOC(run, is_taken_in, model->node_count));
    for (uint32_t i = 0; i < model->nodes[node].count; i++)
        is_taken_in[model->nodes[node].operands[i]] = true;
    for (uint32_t i = 0; i < packing->item_count; i++)
        if (!is_taken_in[packing->variables[i]]) return SD_OK;
    sd_csp_raise_bound(run, answer, cost_at(model, last_bin));
    return SD_OK;
}

/* Searches briefly for the other variables, such as which bins are used. With the items fixed,
 * little is left to compile. Sets `*cost` if it finds them. */
static sd_status complete(sd_run *run, const sd_csp_problem *problem, const sd_packing *packing,
                          sd_csp_value *values, int64_t *cost) {
    size_t count = problem->model->variable_count;
    sd_csp_domain *domains;
    SD_TRY(SD_ALLOC(run, domains, count));
    memcpy(domains, problem->domains, count * sizeof *domains);
    for (uint32_t i = 0; i < packing->item_count; i++) {
        int64_t value = values[packing->variables[i]].integer;
        domains[packing->variables[i]] = sd_csp_range(value, value);
    }
    sd_csp_problem rest = {problem->model, domains, .wanted = 1, .optimises = problem->optimises};
    sd_csp_answer answer;
    SD_TRY(sd_csp_answer_init(run, &rest, &answer));
    run->node_limit = SD_MIN(run->node_limit, NODES_PER_VARIABLE * (count - packing->item_count));
    sd_status status = sd_csp_learning(run, &rest, &answer);
    if (answer.held == 0) return status;
    memcpy(values, answer.best, count * sizeof *values);
    *cost = answer.best_cost.integer;
    return status;
}

/* Sets the cost of the solution that the items' values lead to: 0 if that does not matter, and
 * SD_CSP_HUGE if there seems to be none. `values` is by node. */
static sd_status appraise(sd_run *run, const sd_csp_problem *problem, const sd_packing *packing,
                          sd_csp_value *values, int64_t *cost) {
    const sd_csp_model *model = problem->model;
    uint32_t open = 0;
    for (uint32_t variable = 0; variable < model->variable_count; variable++)
        open += problem->domains[variable].size > 1;
    *cost = SD_CSP_HUGE;
    if (open > packing->item_count) return complete(run, problem, packing, values, cost);
    int64_t *scratch;
    SD_TRY(sd_csp_scratch(run, model, &scratch));
    SD_TRY(sd_csp_evaluate_all(run, model, values, scratch));
    if (sd_csp_holds(model, values)) *cost = problem->optimises ? values[model->cost].integer : 0;
    return SD_OK;
}

/* Reports the packer's solutions for as long as each is better than the last. */
static sd_status follow(sd_run *run, const sd_csp_problem *problem, const sd_packing *packing,
                        sd_packer *packer, sd_csp_answer *answer) {
    uint64_t size = problem->model->node_count, work = 0;
    sd_csp_value *values;
    SD_TRY(SD_ALLOC(run, values, size));
    for (uint32_t variable = 0; variable < problem->model->variable_count; variable++)
        values[variable] = problem->domains[variable].min;
    for (int64_t last = SD_CSP_HUGE, cost; work < WORK_PER_NODE * size;) {
        if (sd_packer_is_spent(packer) || sd_csp_has_enough(answer)) break;
        SD_TRY(sd_run_poll(run));
        if (!sd_packer_run(packer, &work, work + SLICE_PER_NODE * size, values)) continue;
        sd_run slice;
        sd_run_fork(run, &slice);
        SD_TRY(sd_run_join_slice(&slice, appraise(&slice, problem, packing, values, &cost)));
        if (cost >= last) break;
        SD_TRY(sd_csp_report(run, answer, values, (sd_csp_value){last = cost}));
    }
    return SD_OK;
}

static sd_status pack(sd_run *run, const sd_csp_problem *problem, sd_csp_answer *answer) {
    sd_packings packings;
    sd_packer *packer;
    SD_TRY(sd_bins_find(run, problem, &packings));
    SD_TRY(sd_packer_init(run, problem, &packings, 0, &packer));
    if (!packer) return SD_OK;
    if (problem->optimises)
        SD_TRY(bound_cost(run, problem->model, &packings.items[0], sd_packer_least_last_bin(packer),
                          answer));
    return follow(run, problem, &packings.items[0], packer, answer);
}

sd_status sd_opening_pack(sd_run *run, const sd_csp_problem *problem, sd_csp_answer *answer) {
    sd_run scratch;
    sd_run_fork(run, &scratch);
    return sd_run_join(&scratch, pack(&scratch, problem, answer));
}
