#include "csp/engine/search/opening.h"

#include "csp/engine/search/packer.h"
#include "model/csp/evaluate.h"

enum { WORK_PER_NODE = 500 }; /* about what compiling and a first solution would take */

/* The least cost, if it grows with a `max` that takes in every item; else -SD_CSP_HUGE. */
static sd_status bound_cost(sd_run *run, const sd_csp_model *model, const sd_packing *packing,
                            int64_t last_bin, int64_t *bound) {
    uint32_t node = sd_rising_maximum(model);
    const sd_csp_node *cost = &model->nodes[model->cost];
    bool *is_taken_in;
    *bound = -SD_CSP_HUGE;
    if (node == SD_NO_ID) return SD_OK;
    SD_TRY(SD_ALLOC(run, is_taken_in, model->node_count));
    for (uint32_t i = 0; i < model->nodes[node].count; i++)
        is_taken_in[model->nodes[node].operands[i]] = true;
    for (uint32_t i = 0; i < packing->item_count; i++)
        if (!is_taken_in[packing->variables[i]]) return SD_OK;
    last_bin =
        SD_MAX(model->nodes[node].min.integer, SD_MIN(last_bin, model->nodes[node].max.integer));
    *bound = node == model->cost ? last_bin : cost->weights[0] * last_bin + cost->offset;
    return SD_OK;
}

static sd_status pack(sd_run *run, const sd_csp_problem *problem, sd_csp_answer *answer) {
    const sd_csp_model *model = problem->model;
    sd_packings packings;
    sd_packer *packer;
    SD_TRY(sd_bins_find(run, problem, &packings));
    SD_TRY(sd_packer_init(run, problem, &packings, 0, &packer));
    if (!packer) return SD_OK;
    sd_csp_value *values, bound;
    int64_t *scratch;
    SD_TRY(SD_ALLOC(run, values, model->node_count));
    SD_TRY(sd_csp_scratch(run, model, &scratch));
    if (problem->optimises) {
        SD_TRY(bound_cost(run, model, &packings.items[0], sd_packer_least_last_bin(packer),
                          &bound.integer));
        sd_csp_raise_bound(run, answer, bound);
    }
    for (uint32_t variable = 0; variable < model->variable_count; variable++)
        values[variable] = problem->domains[variable].min;
    /* Each solution is checked on the whole model, so the slices are not short. */
    uint64_t work = 0, slice = 16 * (uint64_t)model->node_count;
    while (work < WORK_PER_NODE * (uint64_t)model->node_count && !sd_packer_is_spent(packer)) {
        SD_TRY(sd_run_poll(run));
        if (!sd_packer_run(packer, &work, work + slice, values)) continue;
        SD_TRY(sd_csp_evaluate_all(run, model, values, scratch));
        if (!sd_csp_holds(model, values)) break;
        SD_TRY(sd_csp_report(run, answer, values,
                             problem->optimises ? values[model->cost] : (sd_csp_value){0}));
    }
    return SD_OK;
}

sd_status sd_opening_pack(sd_run *run, const sd_csp_problem *problem, sd_csp_answer *answer) {
    sd_run scratch;
    sd_run_fork(run, &scratch);
    return sd_run_join(&scratch, pack(&scratch, problem, answer));
}
