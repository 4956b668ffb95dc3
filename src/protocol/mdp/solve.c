/* Runs a prepared `mdp` request. */
#include "mdp/chain.h"
#include "protocol/mdp/task.h"

#include <inttypes.h>
#include <string.h>

enum {
    MOST_POLICY_ENTRIES = 50000000,
    LAST_LOOK_NODES = 20000, /* about ten milliseconds */
};

static sd_status choose_actions(sd_call *call, const uint32_t **chosen) {
    sd_mdp_task *task = call->task;
    const sd_sparse *sparse = &task->mdp.sparse;
    uint32_t *policy;
    SD_TRY(SD_ALLOC(call->run, policy, sparse->states));
    for (uint32_t state = 0; state < sparse->states; state++) {
        uint32_t first = sparse->first_choice[state],
                 count = sparse->first_choice[state + 1] - first;
        sd_word room;
        if (!sd_sparse_is_terminal(sparse, state))
            SD_TRY(sd_policy_choose(&task->policy, task->world,
                                    sd_mdp_state(&task->mdp, state, &room), sparse->action + first,
                                    count, &policy[state]));
        policy[state] += first;
        SD_TRY(sd_tick(call->run, 2 + count));
    }
    *chosen = policy;
    return SD_OK;
}

/* A state that the values leave out is worth what it pays, if all it can do is end play. */
static sd_status given_value(sd_mdp_task *task, uint32_t index, double *value) {
    const sd_sparse *sparse = &task->mdp.sparse;
    const uint32_t *range = sparse->first_choice + index;
    sd_word room;
    const sd_word *state = sd_mdp_state(&task->mdp, index, &room);
    uint32_t listed = task->valued.count ? sd_state_table_find(&task->valued, state) : index;
    if (listed < task->values.count && !isnan(task->values.items[listed]))
        *value = task->values.items[listed];
    else if (task->values_formula && !sd_sparse_is_terminal(sparse, index))
        return task->values_formula->number(task->values_formula, task->world, state, NULL, value);
    else if (range[1] - range[0] == 1 &&
             sparse->first_entry[range[0]] == sparse->first_entry[range[1]])
        *value = sparse->reward[range[0]];
    else if (task->goal.method == SD_MDP_EXTRACTION)
        return sd_invalid(task->world->run, SD_KEY(NULL, "values"),
                          "there is no value for state %s", sd_state_show(task->world, state).text);
    return SD_OK;
}

static sd_status gather_values(sd_call *call) {
    sd_mdp_task *task = call->task;
    double *values;
    SD_TRY(SD_ALLOC(call->run, values, task->mdp.sparse.states));
    for (uint32_t state = 0; state < task->mdp.sparse.states; state++) {
        SD_TRY(given_value(task, state, &values[state]));
        SD_TRY(sd_tick(call->run, 4));
    }
    task->goal.values = values;
    return SD_OK;
}

static sd_status plan(sd_call *call) {
    sd_mdp_task *task = call->task;
    const sd_sparse *sparse = &task->mdp.sparse;
    sd_horizon *horizon = &task->horizon;
    if (task->engine.job == SD_MDP_JOB_EVALUATE) {
        sd_sparse_builder chain = {.run = call->run};
        SD_TRY(sd_chain_select(&chain, &(sd_bellman){*sparse}, task->goal.policy));
        sd_status status =
            sd_horizon_solve(call->run, &chain.sparse, task->goal, horizon, &task->answer);
        if (task->answer.values)
            memcpy(task->answer.policy, task->goal.policy, sparse->states * sizeof(uint32_t));
        return status;
    }
    horizon->keeps_policies = sd_wants(call, "policies");
    if (horizon->keeps_policies && horizon->steps > MOST_POLICY_ENTRIES / sparse->states)
        return sd_invalid(call->run, SD_KEY(NULL, "horizon"),
                          "%" PRIu64
                          " policies of %u states each are more than %d actions to list; "
                          "put \"policies\" in \"omit\"",
                          horizon->steps, sparse->states, MOST_POLICY_ENTRIES);
    return sd_horizon_solve(call->run, sparse, task->goal, horizon, &task->answer);
}

static sd_status run_engine(sd_call *call) {
    sd_mdp_task *task = call->task;
    const sd_sparse *sparse = &task->mdp.sparse;
    if (task->has_horizon) return plan(call);
    if (task->engine.job == SD_MDP_JOB_EVALUATE)
        return sd_mdp_evaluate(call->run, sparse, task->goal.policy, task->goal, &task->answer);
    return sd_mdp_solve(call->run, sparse, task->goal, &task->answer);
}

static sd_status solve_listed(sd_call *call) {
    sd_mdp_task *task = call->task;
    const sd_sparse *sparse = &task->mdp.sparse;
    sd_mdp_answer *answer = &task->answer;
    answer->culprit = SD_NO_ID;
    if (task->has_policy) SD_TRY(choose_actions(call, &task->goal.policy));
    if (task->has_values) SD_TRY(gather_values(call));
    if (sd_wants(call, "q_values")) SD_TRY(SD_ALLOC(call->run, task->q, sparse->choices));
    sd_status status = run_engine(call);
    if (status == SD_INVALID && task->engine.job == SD_MDP_JOB_EVALUATE)
        sd_error_append(call->run->error, " under this policy");
    if (status == SD_INVALID) return sd_mdp_blame(&task->mdp, answer->culprit);
    if (!answer->values || (status != SD_OK && status != SD_STOPPED)) return status;

    const double *later = task->has_horizon ? task->horizon.later : answer->values;
    for (uint32_t choice = 0; task->q && choice < sparse->choices; choice++)
        task->q[choice] =
            task->horizon.steps ? sd_mdp_q(sparse, choice, task->goal.discount, later) : 0;
    call->verdict = answer->is_settled ? SD_OPTIMAL : SD_APPROXIMATE;
    if (!call->ran) call->ran = answer->method;
    return SD_OK;
}

static sd_status search(sd_call *call) {
    sd_mdp_task *task = call->task;
    sd_lookahead *found = &task->lookahead;
    sd_status status =
        sd_expectimax(task->world, task->start, task->goal, task->horizon.steps, found);
    if (found->depth == 0 || (status != SD_OK && status != SD_STOPPED)) return status;
    call->verdict = found->is_settled ? SD_OPTIMAL : SD_APPROXIMATE;
    call->ran = "expectimax";
    return SD_OK;
}

/* With too many states to list, a short search still gives an action for the start. */
static sd_status search_briefly(sd_call *call) {
    sd_run *run = call->run;
    sd_run_wrap_up(run);
    run->node_limit = run->nodes + LAST_LOOK_NODES;
    run->deadline = sd_clock_now() + 10 * SD_MILLISECOND;
    return search(call);
}

sd_status sd_mdp_task_solve(sd_call *call) {
    sd_mdp_task *task = call->task;
    if (task->engine.job == SD_MDP_JOB_SEARCH) return search(call);
    sd_status status = sd_mdp_compile(task->world, task->start, 1, &task->mdp);
    if (status == SD_OK) return solve_listed(call);
    bool may_search = call->algorithm == call->kind->algorithms && task->start &&
                      !task->has_policy && !task->has_values && task->horizon.steps > 0 &&
                      !call->run->trace;
    return status == SD_STOPPED && may_search ? search_briefly(call) : status;
}
