#include "core/trace.h"
#include "csp/local/search.h"

enum { VALUES_ALWAYS_TRIED = 256, BLAME_TRIES = 8, PATIENCE = 200000, PATIENCE_FACTOR = 10 };

/* With no conflict left, the terms of the cost stand in for broken constraints. */
static uint32_t conflicted_variable(sd_local_search *search) {
    const sd_local_state *state = &search->state;
    for (int tries = 0; tries < BLAME_TRIES && (state->conflicts || state->problem->optimises);
         tries++) {
        uint32_t node =
            state->conflicts
                ? state->broken.items[sd_random_below(&search->random, state->broken.count)]
                : state->model->cost;
        uint32_t variable = sd_local_blame(search, node);
        if (sd_local_can_move(search, variable)) return variable;
    }
    return sd_local_any_variable(search);
}

static sd_status step(sd_local_search *search) {
    uint32_t variable = conflicted_variable(search);
    sd_local_choice best = {sd_local_score_now(search)};
    if (sd_random_unit(&search->random) < search->params.noise) {
        SD_TRY(sd_count_node(search->run));
        best.move = sd_local_random_move(search, variable);
    } else {
        SD_TRY(sd_local_best_move(search, variable, VALUES_ALWAYS_TRIED, &best));
        if (!best.ties) return SD_OK;
    }
    SD_TRY(sd_local_make(search, &best.move));

    sd_writer *event = sd_trace_begin(search->run, "assign");
    if (event) {
        const sd_csp_model *model = search->state.model;
        sd_csp_write_variable(sd_key(event, "variable"), model, variable);
        sd_csp_write_value(sd_key(event, "value"), model, variable, search->state.values[variable]);
        sd_local_end_event(search, event);
    }
    return SD_OK;
}

static void trace_start(sd_local_search *search) {
    sd_writer *event = sd_trace_begin(search->run, "start");
    if (event) sd_local_end_event(search, event);
}

/* It is traced here, as it may leave nothing to repair. */
static sd_status start(sd_local_search *search) {
    SD_TRY(sd_local_start_greedy(search));
    trace_start(search);
    return SD_OK;
}

static sd_status repair(sd_local_search *search) {
    if (search->state.problem->hint) trace_start(search);
    while (!sd_local_is_done(search, PATIENCE, PATIENCE_FACTOR)) SD_TRY(step(search));
    return sd_local_offer(search, true);
}

sd_status sd_local_min_conflicts(sd_run *run, const sd_csp_problem *problem,
                                 sd_csp_answer *answer) {
    return sd_local_solve(run, problem, answer, start, repair);
}
