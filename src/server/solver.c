#include "server/solver.h"

#include "protocol/problem.h"

/* A job whose check takes longer is accepted, and fails when it runs if it is at fault. */
enum { VALIDATION_TIME_MS = 5000 };

typedef struct surroundings {
    sd_solver *solver;
    sd_task *task;
    const sd_work_order *order;
    bool lacked_store;
} surroundings;

static sd_status borrow_model(void *context, sd_run *run, const char *id, const sd_path *at,
                              const sd_model **model) {
    surroundings *self = context;
    sd_status status = sd_cache_borrow(self->solver->cache, run, (sd_ref){self->order->owner, id},
                                       self->order->asked, at, model);
    self->lacked_store = status == SD_UNAVAILABLE;
    return status;
}

static void return_model(void *context, const sd_model *model) {
    sd_cache_return(((surroundings *)context)->solver->cache, model);
}

static unsigned grant_threads(void *context, unsigned wanted) {
    return sd_task_widen(((surroundings *)context)->task, wanted);
}

int64_t sd_solver_deadline(const sd_solver *solver, sd_text request, int64_t started) {
    int64_t time_ms = sd_request_time_ms(request);
    return started + SD_MIN(time_ms, solver->max_time_ms) * SD_MILLISECOND;
}

size_t sd_kind_index(const sd_kind *kind) {
    size_t index = 0;
    while (sd_kind_at(index) != kind) index++;
    return index;
}

sd_summary sd_solver_run(sd_solver *solver, sd_task *task, const sd_work_order *order,
                         sd_writer *reply) {
    surroundings around = {solver, task, order};
    sd_host host = {
        .started = order->started,
        .max_time_ms = solver->max_time_ms,
        .default_memory = solver->default_memory,
        .max_memory = solver->max_memory,
        .cancel = &task->cancel,
        .pacer = sd_task_pacer(task),
        .listener = order->listener,
        .validate_only = order->validate_only,
        .context = &around,
        .borrow_model = borrow_model,
        .return_model = return_model,
        .grant_threads = grant_threads,
    };
    if (!task->deadline)
        task->deadline = sd_solver_deadline(solver, order->request, order->started);
    if (order->validate_only) {
        host.max_time_ms = SD_MIN(host.max_time_ms, VALIDATION_TIME_MS);
        task->deadline = SD_MIN(task->deadline, order->started + host.max_time_ms * SD_MILLISECOND);
    }
    sd_outcome outcome;
    sd_status status = sd_solve(order->kind, order->request, &host, reply, &outcome);
    sd_summary summary = {status, around.lacked_store};
    if (status != SD_OK) {
        sd_problem_write(reply, sd_http_status(status), &outcome.error, &outcome.id);
    } else if (!order->validate_only) {
        summary = (sd_summary){status, false, outcome.algorithm, outcome.verdict, outcome.stopped};
        solver->results[sd_kind_index(order->kind)][outcome.verdict][outcome.stopped]++;
    }
    sd_writer_release(&outcome.id);
    return summary;
}
