#include "csp/local/search.h"

#include "core/trace.h"
#include "csp/answer.h"

enum { COPIES_A_MOVE = 256, MOST_VARIABLES_TRACED = 64 };
#define LEAST_REAL_GAIN 1e-9

static sd_status prepare(sd_local_search *search, const sd_csp_problem *problem) {
    sd_local_state *state = &search->state;
    SD_TRY(sd_local_state_init(search->run, problem, state));
    SD_TRY(sd_local_find_orders(state, &search->orders));
    /* With many orders, no one of them is the whole cost. */
    if (search->orders.list.count == 1) SD_TRY(sd_local_find_arcs(state, &search->orders, 0));
    for (uint32_t variable = 0; variable < problem->model->variable_count; variable++) {
        SD_TRY(sd_tick(search->run, 1));
        if (sd_local_can_move(search, variable))
            SD_TRY(SD_PUSH(search->run, search->movable, variable));
    }
    SD_TRY(sd_local_link(state));
    return sd_local_forecaster_init(state, &search->forecaster);
}

sd_status sd_local_solve(sd_run *run, const sd_csp_problem *problem, sd_csp_answer *answer,
                         sd_local_method *start, sd_local_method *method) {
    const sd_csp_model *model = problem->model;
    sd_local_search search = {
        .run = run,
        .answer = answer,
        .params = *(const sd_local_params *)problem->params,
        .random = sd_random_seed(run->seed, 0),
    };
    if (sd_csp_is_settled(answer)) return SD_OK;
    if (problem->optimises) sd_csp_raise_bound(run, answer, model->nodes[model->cost].min);
    SD_TRY(prepare(&search, problem));
    SD_TRY(problem->hint ? sd_local_start_hinted(&search) : start(&search));
    SD_TRY(sd_local_offer(&search, true));
    answer->is_exhausted = search.movable.count == 0;
    return sd_csp_is_settled(answer) ? SD_OK : method(&search);
}

sd_status sd_local_offer(sd_local_search *search, bool at_once) {
    const sd_local_state *state = &search->state;
    const sd_csp_model *model = state->model;
    sd_run *run = search->run;
    if (state->conflicts) return SD_OK;
    sd_csp_value cost = {0}, cutoff = search->answer->cutoff;
    if (state->problem->optimises) {
        cost = state->values[model->cost];
        if (model->nodes[model->cost].is_real ? cost.real >= cutoff.real
                                              : cost.integer >= cutoff.integer)
            return SD_OK;
        bool is_due = (run->nodes - search->improved_at) * COPIES_A_MOVE >= model->variable_count;
        if (!at_once && !is_due && search->answer->held) return SD_OK;
    }
    /* A real cost can creep towards its least for ever. */
    bool creeps = state->problem->optimises && model->nodes[model->cost].is_real &&
                  cutoff.real - cost.real < LEAST_REAL_GAIN * fmax(fabs(cost.real), 1e-3);
    if (!creeps) search->improved_at = run->nodes;
    return sd_csp_report(run, search->answer, state->values, cost);
}

bool sd_local_is_done(const sd_local_search *search, uint64_t patience, uint64_t factor) {
    uint64_t waited = search->run->nodes - search->improved_at;
    sd_csp_show_progress(search->run, search->answer);
    return sd_csp_has_enough(search->answer) ||
           ((search->answer->held || search->params.may_give_up) && waited > patience &&
            waited > factor * search->improved_at);
}

void sd_local_end_event(sd_local_search *search, sd_writer *event) {
    const sd_local_state *state = &search->state;
    const sd_csp_model *model = state->model;
    sd_write_int(sd_key(event, "conflicts"), state->conflicts);
    if (state->problem->optimises)
        sd_write_real(sd_key(event, "objective"), sd_local_cost(state) / model->cost_scale);
    if (model->variable_count <= MOST_VARIABLES_TRACED) {
        sd_begin_array(sd_key(event, "values"));
        for (uint32_t variable = 0; variable < model->variable_count; variable++)
            sd_csp_write_value(event, model, variable, state->values[variable]);
        sd_end_array(event);
    }
    sd_trace_end(search->run);
}
