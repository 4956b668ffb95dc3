/* Runs a `csp` request's method, checks its answer, and works out the extras. */
#include "csp/blame.h"
#include "csp/components.h"
#include "csp/conflict.h"
#include "protocol/csp/task.h"

#include <string.h>

#define HINT_GRACE (40 * SD_MILLISECOND)

static sd_status keep_text(sd_run *run, sd_writer *out, sd_status status, sd_text *text) {
    if (status == SD_OK && out->failed) status = sd_run_stop(run, SD_STOP_MEMORY);
    if (status == SD_OK)
        status = sd_copy_text(run, out->length ? out->text : "", out->length, &text->bytes);
    if (status == SD_OK) text->length = out->length;
    sd_writer_release(out);
    return status;
}

/* Comes first, with a part of the time, as the search may use all the rest. */
static sd_status find_structure(sd_call *call) {
    sd_csp_task *task = call->task;
    sd_writer out = {.budget = &call->run->budget};
    sd_run slice;
    sd_run_fork(call->run, &slice);
    slice.deadline -= (slice.deadline - sd_clock_now()) / 2;
    sd_status status = sd_csp_write_structure(&slice, &task->problem, &out);
    return sd_run_join_slice(&slice, keep_text(call->run, &out, status, &task->structure));
}

static sd_status check_listed(sd_run *run, void *problem, const sd_csp_value *values,
                              sd_csp_value cost) {
    return sd_csp_check(run, problem, values, &(sd_csp_checked){0});
}

static sd_status run_method(sd_run *run, sd_csp_task *task, sd_csp_answer *answer) {
    const sd_csp_method *method = task->method;
    if (method->style == SD_CSP_BY_CONSISTENCY) {
        const sd_csp_consistency_params *params = task->problem.params;
        return sd_csp_consistency(run, &task->problem, (uint32_t)params->k, answer, &task->domains);
    }
    if (method->style != SD_CSP_BY_LOCAL_SEARCH)
        return sd_csp_solve_apart(run, method->solver, answer);
    answer->is_exhausted = sd_csp_find_absurdity(task->problem.model);
    return sd_csp_run_solver(run, method->solver, answer);
}

static sd_status count_too(sd_run *run, sd_csp_task *task) {
    task->counting = task->problem;
    task->counting.optimises = false;
    task->counting.counts = true;
    task->counting.wanted = SD_CSP_ALL;
    SD_TRY(sd_csp_answer_init(run, &task->counting, &task->counted));
    sd_status status = run_method(run, task, &task->counted);
    sd_csp_stats_add(&task->answer.stats, &task->counted.stats);
    return status;
}

static sd_status search(sd_call *call) {
    sd_csp_task *task = call->task;
    sd_csp_answer *answer = &task->answer;
    sd_run *run = call->run;
    SD_TRY(sd_run_poll(run));
    /* The last check goes over the model as grounding did, though faster. */
    run->deadline -= SD_MIN(task->data->grounding_time, run->deadline - sd_clock_now()) / 2;
    SD_TRY(sd_csp_answer_init(run, &task->problem, answer));
    sd_csp_answer_publish(answer);
    if (task->problem.wanted > 1 && !task->counts)
        sd_csp_answer_watch(answer, check_listed, &task->problem);
    SD_TRY(sd_csp_report_hint(run, answer));
    if (sd_wants(call, "structure")) SD_TRY(find_structure(call));
    SD_TRY(run_method(run, task, answer));
    return task->counts && task->problem.optimises && answer->held ? count_too(run, task) : SD_OK;
}

static sd_status explain(sd_run *run, sd_csp_task *task) {
    sd_csp_conflict conflict = {0};
    sd_writer out = {.budget = &run->budget};
    sd_status status = sd_csp_find_conflict(run, &task->problem, &conflict);
    if (status != SD_OK && status != SD_STOPPED) return status;
    sd_run_wrap_up(run);
    if (conflict.origins.count == 0) return SD_OK;
    task->is_conflict_minimal = conflict.is_minimal;
    status = sd_csp_write_origins(run, &task->data->source, conflict.origins.items,
                                  conflict.origins.count, &out);
    status = keep_text(run, &out, status, &task->conflict);
    return status == SD_STOPPED ? SD_OK : status;
}

static sd_status accept(sd_run *run, sd_csp_task *task, const sd_csp_value *values) {
    size_t bytes = task->problem.model->variable_count * sizeof *values;
    if (task->assignment && memcmp(task->assignment, values, bytes) == 0) return SD_OK;
    sd_writer out = {.budget = &run->budget};
    sd_csp_checked checked = {.violated = &out};
    sd_status status = sd_csp_check(run, &task->problem, values, &checked);
    SD_TRY(keep_text(run, &out, status, &task->violated));
    task->assignment = values;
    task->objective = checked.objective;
    return SD_OK;
}

sd_status sd_csp_accept_hint(sd_run *run, sd_csp_task *task) {
    const sd_csp_problem *problem = &task->problem;
    if (!problem->hint || task->is_hint_judged) return SD_OK;
    for (uint32_t v = 0; v < problem->model->variable_count; v++)
        if (!problem->is_hinted[v]) return SD_OK;
    int64_t deadline = run->deadline;
    run->deadline = SD_MIN(task->deadline, SD_NEVER - HINT_GRACE) + HINT_GRACE;
    sd_status status = accept(run, task, problem->hint);
    run->deadline = deadline;
    task->is_hint_judged = status != SD_STOPPED;
    return status == SD_INTERNAL ? SD_OK : status;
}

/* What was optimised must be what the model says, or `optimal` would mean nothing. */
static sd_status check_cost(sd_run *run, const sd_csp_task *task) {
    const sd_csp_model *model = task->problem.model;
    bool is_exact = sd_value_is_integer(task->objective) && fabs(model->cost_scale) == 1 &&
                    !model->nodes[model->cost].is_real;
    if (!is_exact ||
        task->answer.best_cost.integer * (int64_t)model->cost_scale == task->objective.integer)
        return SD_OK;
    return sd_fail(run->error, SD_INTERNAL, NULL,
                   "an answer's objective failed its check; please report this");
}

sd_status sd_csp_solve(sd_call *call) {
    sd_csp_task *task = call->task;
    sd_csp_answer *answer = &task->answer;
    sd_run *run = call->run;
    sd_status status = search(call);
    if (status != SD_OK && status != SD_STOPPED) return status;
    if (task->choice.name) call->ran = task->choice.name;
    if (answer->is_exhausted && !answer->held) {
        call->verdict = SD_INFEASIBLE;
        task->assignment = NULL;
        return sd_wants(call, "conflict") ? explain(run, task) : SD_OK;
    }
    sd_run_wrap_up(run);
    if (answer->held) {
        sd_csp_answer_sort(answer);
        SD_TRY(accept(run, task, answer->best));
        if (task->problem.optimises) SD_TRY(check_cost(run, task));
    } else {
        SD_TRY(sd_csp_accept_hint(run, task));
    }
    bool is_optimal = answer->held && task->problem.optimises && sd_csp_is_settled(answer);
    call->verdict = is_optimal ? SD_OPTIMAL : task->assignment ? SD_FEASIBLE : SD_UNKNOWN;
    return SD_OK;
}
