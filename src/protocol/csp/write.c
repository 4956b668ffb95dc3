/* The result of a `csp` request. */
#include "csp/components.h"
#include "protocol/csp/task.h"

static void write_if_any(sd_writer *out, const char *key, uint64_t count) {
    if (count > 0) sd_write_int(sd_key(out, key), (int64_t)count);
}

void sd_csp_write_stats(sd_call *call, sd_writer *out) {
    const sd_csp_task *task = call->task;
    const sd_csp_stats *stats = &task->answer.stats;
    sd_write_int(sd_key(out, "variables"), task->data->model.variable_count);
    sd_write_int(sd_key(out, "constraints"), task->data->model.constraint_count);
    sd_write_int(sd_key(out, "nodes"), (int64_t)call->run->nodes);
    sd_write_int(sd_key(out, "backtracks"), (int64_t)stats->backtracks);
    sd_write_int(sd_key(out, "propagations"), (int64_t)stats->propagations);
    write_if_any(out, "learned", stats->learned);
    write_if_any(out, "restarts", stats->restarts);
    write_if_any(out, "generations", stats->generations);
}

static void write_items(sd_writer *out, sd_text items) {
    if (!out) return;
    sd_begin_array(out);
    sd_write_written(out, items.bytes, items.length);
    sd_end_array(out);
}

static void write_objective(sd_call *call, const sd_csp_task *task) {
    const sd_csp_model *model = task->problem.model;
    const sd_csp_source *source = model->source;
    sd_writer *out;
    if (task->assignment && (out = sd_result(call, "objective")))
        sd_write_value(out, &source->scope, task->objective);
    if (!task->answer.problem || call->verdict == SD_INFEASIBLE) return;
    sd_csp_value bound = sd_csp_proved_bound(&task->answer);
    if (model->nodes[model->cost].is_real && !isfinite(bound.real)) return;
    if (!(out = sd_result(call, "bound"))) return;
    if (task->answer.held && bound.integer == task->answer.best_cost.integer)
        sd_write_value(out, &source->scope, task->objective);
    else sd_csp_write_cost(out, model, bound);
}

static bool has_soft_constraints(const sd_csp_source *source) {
    for (size_t i = 0; i < source->entries.count; i++)
        if (source->entries.items[i].penalty) return true;
    return false;
}

static void write_count(sd_call *call, const sd_count *count, bool is_complete) {
    sd_writer *out;
    if ((out = sd_result(call, "count"))) sd_write_count(out, count);
    if ((out = sd_result(call, "complete"))) sd_write_bool(out, is_complete);
}

static void write_counted(sd_call *call, const sd_csp_task *task) {
    bool is_second = task->problem.optimises && task->assignment;
    const sd_csp_answer *answer = is_second ? &task->counted : &task->answer;
    bool has_more = task->assignment && sd_count_is_zero(&answer->count);
    write_count(call, has_more ? SD_SMALL_COUNT(1) : &answer->count, answer->is_exhausted);
}

static void write_listed(sd_call *call, const sd_csp_task *task) {
    const sd_csp_answer *answer = &task->answer;
    const sd_csp_model *model = task->problem.model;
    size_t count = SD_MIN(SD_MAX(answer->held, task->assignment ? 1U : 0U), task->wanted);
    sd_writer *out;
    write_count(call, SD_SMALL_COUNT(count), answer->is_exhausted && answer->held == count);
    if ((out = sd_result(call, "assignments"))) {
        sd_begin_array(out);
        for (size_t i = 0; i < count; i++)
            sd_csp_write_assignment(out, model,
                                    i ? sd_csp_solution_at(answer, i) : task->assignment);
        sd_end_array(out);
    }
    if (!task->problem.optimises || !(out = sd_result(call, "objectives"))) return;
    sd_begin_array(out);
    if (count > 0) sd_write_value(out, &model->source->scope, task->objective);
    for (size_t i = 1; i < count; i++) sd_csp_write_cost(out, model, sd_csp_cost_at(answer, i));
    sd_end_array(out);
}

/* Writes the domains from `*next` on that lie along the variable's axes from `axis` on. */
static void write_domains_of(sd_writer *out, const sd_csp_task *task, const sd_variable *variable,
                             uint32_t axis, uint32_t *next) {
    sd_begin_array(out);
    if (axis < variable->rank) {
        for (uint32_t i = 0; i < variable->shape[axis]; i++)
            write_domains_of(out, task, variable, axis + 1, next);
    } else {
        const sd_csp_remaining *domain = &task->domains[(*next)++];
        for (uint32_t rank = sd_csp_next_present(domain, 0); rank < domain->size;
             rank = sd_csp_next_present(domain, rank + 1))
            sd_write_value(out, &task->data->source.scope,
                           sd_value_known(variable->sort, sd_csp_value_at(domain, rank).integer));
    }
    sd_end_array(out);
}

static void write_domains(sd_writer *out, const sd_csp_task *task) {
    const sd_scope *scope = &task->data->source.scope;
    uint32_t next = 0;
    sd_begin_object(out);
    for (size_t i = 0; i < scope->variables.count; i++) {
        const sd_variable *variable = scope->variables.items[i];
        write_domains_of(sd_key(out, variable->name), task, variable, 0, &next);
    }
    sd_end_object(out);
}

void sd_csp_write(sd_call *call) {
    const sd_csp_task *task = call->task;
    sd_writer *out;
    if (task->problem.optimises) write_objective(call, task);
    if (task->assignment && (out = sd_result(call, "assignment")))
        sd_csp_write_assignment(out, task->problem.model, task->assignment);
    if (task->assignment && has_soft_constraints(&task->data->source))
        write_items(sd_result(call, "violated"), task->violated);
    if (task->counts) write_counted(call, task);
    else if (task->wanted > 1) write_listed(call, task);
    if (task->domains && (out = sd_result(call, "domains"))) write_domains(out, task);
    if (task->conflict.bytes) {
        write_items(sd_result(call, "conflict"), task->conflict);
        if ((out = sd_result(call, "conflict_minimal")))
            sd_write_bool(out, task->is_conflict_minimal);
    }
    if (task->structure.bytes && (out = sd_result(call, "structure")))
        sd_write_written(out, task->structure.bytes, task->structure.length);
}

static sd_status write_components(sd_run *run, const sd_csp_problem *problem, sd_writer *out) {
    sd_csp_selection *components;
    uint32_t count;
    SD_TRY(sd_csp_split(run, problem, &components, &count));
    sd_begin_array(out);
    for (uint32_t i = 0; i < count; i++) {
        const sd_csp_ids *variables = &components[i].variables;
        sd_begin_array(out);
        for (size_t k = 0; k < variables->count; k++) {
            SD_TRY(sd_tick(run, 4));
            sd_csp_write_variable(out, problem->model, variables->items[k]);
        }
        sd_end_array(out);
    }
    for (uint32_t v = 0; v < problem->model->variable_count; v++) {
        SD_TRY(sd_tick(run, 4));
        if (sd_csp_is_fixed(problem, v)) sd_csp_write_variables(out, problem->model, &v, 1);
    }
    sd_end_array(out);
    return SD_OK;
}

sd_status sd_csp_write_structure(sd_run *run, const sd_csp_problem *problem, sd_writer *out) {
    sd_csp_ordering ordering;
    sd_begin_object(out);
    SD_TRY(write_components(run, problem, sd_key(out, "components")));
    SD_TRY(sd_csp_order_by_cutset(run, problem, &ordering));
    sd_csp_write_variables(sd_key(out, "cutset"), problem->model, ordering.order + ordering.fixed,
                           ordering.conditioned - ordering.fixed);
    SD_TRY(sd_csp_order_by_elimination(run, problem, INFINITY, &ordering));
    sd_write_int(sd_key(out, "width"), ordering.width);
    sd_end_object(out);
    return SD_OK;
}
