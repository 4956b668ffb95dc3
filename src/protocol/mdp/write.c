/* The result, the trace and the progress of an `mdp` request. */
#include "core/progress.h"
#include "core/trace.h"
#include "protocol/mdp/listing.h"
#include "protocol/mdp/task.h"

static void write_choices(sd_writer *out, const sd_mdp_task *task, const uint32_t *policy) {
    sd_begin_array(out);
    for (uint32_t state = 0; state < task->mdp.sparse.states; state++)
        sd_write_action(out, task->world, task->mdp.sparse.action[policy[state]]);
    sd_end_array(out);
}

static sd_listing listing_of(const sd_mdp_task *task, const double *values, const double *q) {
    const sd_mdp *mdp = &task->mdp;
    return (sd_listing){.world = task->world,
                        .count = mdp->sparse.states,
                        .states = mdp->listed.states.items,
                        .values = values,
                        .first_choice = mdp->sparse.first_choice,
                        .action = mdp->sparse.action,
                        .q = q};
}

static void trace_step(const sd_mdp_task *task, sd_run *run, const sd_mdp_step *step) {
    if (run->trace && task->mdp.sparse.states > SD_TRACE_MAX_BYTES / 8)
        run->trace->truncated = true;
    sd_writer *out = sd_trace_begin(run, "sweep");
    if (!out) return;
    sd_listing listing = listing_of(task, step->values, step->q);
    sd_write_values(sd_key(out, "values"), &listing);
    if (step->policy) write_choices(sd_key(out, "policy"), task, step->policy);
    if (step->q) sd_write_q_values(sd_key(out, "q_values"), &listing);
    sd_write_real(sd_key(out, "residual"), step->residual);
    sd_trace_end(run);
}

void sd_mdp_task_watch(void *context, sd_run *run, const sd_mdp_step *reached) {
    const sd_mdp_task *task = context;
    sd_mdp_step step = *reached;
    if (task->engine.job == SD_MDP_JOB_EVALUATE)
        step.policy = NULL; /* its choices are the chain's */
    trace_step(task, run, &step);
    sd_writer *out = sd_progress_begin(run, false);
    if (!out) return;
    sd_write_int(sd_key(out, "states"), task->mdp.sparse.states);
    sd_write_real(sd_key(out, "residual"), step.residual);
    if (isfinite(step.error_bound)) sd_write_real(sd_key(out, "error_bound"), step.error_bound);
    if (!task->start) return;
    uint32_t start = sd_mdp_find(&task->mdp, task->start);
    sd_action action = step.policy ? task->mdp.sparse.action[step.policy[start]] : SD_NO_ACTION;
    sd_write_real(sd_key(out, "value"), step.values[start]);
    if (action != SD_NO_ACTION) sd_write_action(sd_key(out, "action"), task->world, action);
}

void sd_mdp_task_write_stats(sd_call *call, sd_writer *out) {
    const sd_mdp_task *task = call->task;
    if (task->lookahead.depth > 0) {
        sd_write_int(sd_key(out, "backups"), (int64_t)call->run->nodes);
        sd_write_int(sd_key(out, "depth"), (int64_t)task->lookahead.depth);
        return;
    }
    sd_write_int(sd_key(out, "states"), task->mdp.sparse.states);
    sd_write_int(sd_key(out, "transitions"), task->mdp.sparse.entries);
    sd_write_int(sd_key(out, "backups"), (int64_t)task->answer.backups);
    if (task->has_horizon) sd_write_int(sd_key(out, "depth"), (int64_t)task->horizon.steps_done);
}

/* `start` is the start's index in `listing`. */
static void write_listing(sd_call *call, const sd_listing *listing, uint32_t start, double bound) {
    if (start != SD_NO_ID && sd_result(call, "value"))
        sd_write_real(call->out, listing->values[start]);
    if (start != SD_NO_ID && listing->policy[start] != SD_NO_ACTION && sd_result(call, "action"))
        sd_write_action(call->out, listing->world, listing->policy[start]);
    if (isfinite(bound) && sd_result(call, "error_bound")) sd_write_real(call->out, bound);
    sd_listing_write(call, listing);
}

static void write_lookahead(sd_call *call) {
    const sd_mdp_task *task = call->task;
    const sd_lookahead *found = &task->lookahead;
    const double no_q = 0;
    sd_listing listing = {.world = task->world,
                          .count = 1,
                          .states = task->start,
                          .values = &found->value,
                          .policy = &found->action,
                          .first_choice = (uint32_t[]){0, (uint32_t)found->actions.count},
                          .action = found->actions.items,
                          .q = found->q.count ? found->q.items : &no_q};
    write_listing(call, &listing, 0, found->error_bound);
}

void sd_mdp_task_write(sd_call *call) {
    sd_mdp_task *task = call->task;
    if (task->lookahead.depth > 0) {
        write_lookahead(call);
        return;
    }
    const sd_sparse *sparse = &task->mdp.sparse;
    sd_action *actions = task->answer.policy; /* the choices are not needed again */
    for (uint32_t state = 0; state < sparse->states; state++)
        actions[state] = task->horizon.steps ? sparse->action[actions[state]] : SD_NO_ACTION;
    sd_listing listing = listing_of(task, task->answer.values, task->q);
    listing.policy = actions;
    write_listing(call, &listing, task->start ? sd_mdp_find(&task->mdp, task->start) : SD_NO_ID,
                  task->answer.error_bound);

    if (!task->horizon.keeps_policies || !sd_result(call, "policies")) return;
    sd_begin_array(call->out);
    for (size_t i = 0; i < task->horizon.policies.count; i += sparse->states)
        write_choices(call->out, task, task->horizon.policies.items + i);
    sd_end_array(call->out);
}
