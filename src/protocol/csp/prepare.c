/* From a `csp` request to a problem and a method. */
#include "protocol/csp/task.h"
#include "protocol/rules/scope_reader.h"

#include <string.h>

#define AT(key) SD_KEY(NULL, key)

static sd_status read_values(sd_call *call, const char *key, bool any_value, sd_csp_value **values,
                             bool **is_given) {
    const sd_scope *scope = &((sd_csp_task *)call->task)->data->source.scope;
    SD_TRY(SD_ALLOC(call->run, *values, scope->cell_count));
    SD_TRY(SD_ALLOC(call->run, *is_given, scope->cell_count));
    return sd_read_assignment(call->run, scope, sd_get(call->request, key), AT(key), any_value,
                              &(*values)->integer, *is_given);
}

static sd_status read_fix(sd_call *call, sd_csp_problem *problem) {
    const sd_csp_model *model = problem->model;
    sd_csp_domain *domains;
    sd_csp_value *values;
    bool *is_given;
    SD_TRY(read_values(call, "fix", false, &values, &is_given));
    SD_TRY(SD_ALLOC(call->run, domains, model->variable_count));
    for (uint32_t v = 0; v < model->variable_count; v++) {
        domains[v] = model->domains[v];
        if (is_given[v])
            domains[v] = (sd_csp_domain){values[v], values[v], NULL, domains[v].size > 0};
    }
    problem->domains = domains;
    return SD_OK;
}

/* A hint is often an earlier answer to a problem that has changed, so what no longer fits is
 * dropped. What is fixed needs no hint. */
static sd_status read_hint(sd_call *call, sd_csp_problem *problem) {
    sd_csp_value *values;
    bool *is_given;
    SD_TRY(read_values(call, "hint", true, &values, &is_given));
    for (uint32_t v = 0; v < problem->model->variable_count; v++) {
        const sd_csp_domain *domain = &problem->domains[v];
        bool is_fixed = domain->min.integer == domain->max.integer;
        is_given[v] = is_fixed || (is_given[v] && sd_csp_domain_holds(domain, values[v]));
        if (is_fixed || !is_given[v]) values[v] = domain->min;
    }
    problem->hint = values;
    problem->is_hinted = is_given;
    return SD_OK;
}

static void read_goal(const json_t *solutions, sd_csp_task *task) {
    sd_csp_problem *problem = &task->problem;
    task->counts = json_is_string(solutions) && strcmp(json_string_value(solutions), "count") == 0;
    task->wanted = !solutions                  ? 1
                   : json_is_string(solutions) ? SD_CSP_ALL
                                               : (uint64_t)sd_int(solutions);
    problem->optimises = sd_csp_has_cost(&task->data->source);
    problem->counts = task->counts && !problem->optimises;
    problem->wanted = task->counts && problem->optimises ? 1 : task->wanted;
    problem->wanted += problem->wanted > 1 && problem->wanted != SD_CSP_ALL;
}

static sd_status refuse_continuous(sd_call *call, const sd_csp_data *data) {
    const sd_scope *scope = &data->source.scope;
    const char *name = call->algorithm->name;
    for (size_t i = 0; i < scope->variables.count; i++)
        if (scope->variables.items[i]->sort == SD_SORT_REAL)
            return sd_invalid(call->run, AT("algorithm"),
                              "\"%s\" takes no real variable, such as %s; use local search", name,
                              scope->variables.items[i]->name);
    return sd_invalid(call->run, AT("algorithm"),
                      "\"%s\" cannot order the values of this real objective, whose range is too "
                      "wide; round it to an integer, or use local search",
                      name);
}

static sd_status check_listed_values(sd_call *call, const sd_csp_problem *problem) {
    double values = 0;
    for (uint32_t v = 0; v < problem->model->variable_count; v++)
        values += (double)problem->domains[v].size;
    if (values <= SD_CSP_MAX_LISTED_VALUES) return SD_OK;
    return sd_invalid(
        call->run, AT("algorithm"),
        "\"%s\" lists every value, and these domains have %.0f, past the limit of %d; "
        "use \"auto\"",
        call->algorithm->name, values, SD_CSP_MAX_LISTED_VALUES);
}

static sd_status check_method(sd_call *call, const sd_algorithm *algorithm) {
    const sd_csp_task *task = call->task;
    const sd_csp_method *method = algorithm->engine;
    bool is_local = method->style == SD_CSP_BY_LOCAL_SEARCH;
    bool only_prunes = method->style == SD_CSP_BY_CONSISTENCY;
    if (task->data->model.is_continuous && !is_local) return refuse_continuous(call, task->data);
    if (task->wanted > 1 && (is_local || only_prunes))
        return sd_invalid(call->run, AT("solutions"), "%s cannot list or count solutions",
                          is_local ? "local search" : "\"consistency\"");
    if (only_prunes && task->problem.hint)
        return sd_invalid(call->run, AT("hint"),
                          "\"consistency\" does not search, so it takes no hint; see \"fix\"");
    if (only_prunes || method->style == SD_CSP_BY_TEXTBOOK)
        return check_listed_values(call, &task->problem);
    return SD_OK;
}

static sd_status bind_params(sd_call *call, const sd_algorithm *algorithm, const json_t *json,
                             const void **bound) {
    const sd_csp_task *task = call->task;
    const sd_csp_method *method = algorithm->engine;
    void *params = NULL;
    if (method->params_size > 0) {
        SD_TRY(sd_alloc(call->run, &params, 1, method->params_size));
        memcpy(params, method->unset, method->params_size);
        sd_bind(json, algorithm->params, params);
    }
    *bound = params;
    return method->prepare ? method->prepare(call->run, json, &task->problem, params) : SD_OK;
}

static sd_status bind_defaults(sd_call *call, const char *name, const sd_local_params **params) {
    const void *bound;
    SD_TRY(bind_params(call, sd_csp_algorithm_named(name), NULL, &bound));
    *params = bound;
    return SD_OK;
}

static sd_status adopt(sd_call *call, const sd_algorithm *algorithm) {
    sd_csp_task *task = call->task;
    sd_csp_auto_params *own = &task->auto_params;
    task->method = algorithm->engine;
    call->ran = algorithm->name;
    SD_TRY(check_method(call, algorithm));
    if (task->method->style != SD_CSP_BY_CHOICE)
        return bind_params(call, algorithm, call->params, &task->problem.params);
    task->problem.params = own;
    own->choice = &task->choice;
    SD_TRY(bind_defaults(call, "min_conflicts", &own->min_conflicts));
    return bind_defaults(call, "annealing", &own->annealing);
}

static const sd_algorithm *stand_in_for(const sd_call *call, const sd_csp_model *model) {
    const sd_csp_method *method = call->algorithm->engine;
    if (method->when_continuous && model->is_continuous)
        return sd_csp_algorithm_named(method->when_continuous);
    if (method->when_traced && call->run->trace) return sd_csp_algorithm_named(method->when_traced);
    return call->algorithm;
}

/* Judging the hint comes first: were grounding to use up the time, it would make the reply late. */
static sd_status ground(sd_call *call, sd_csp_data *data) {
    if (((sd_csp_task *)call->task)->problem.hint)
        SD_TRY(sd_csp_check_size(call->run, &data->source));
    SD_TRY(sd_csp_accept_hint(call->run, call->task));
    return sd_csp_data_ground(call->run, data);
}

sd_status sd_csp_prepare(sd_call *call) {
    sd_csp_task *task = call->task;
    sd_csp_data *data = call->model->data;
    task->data = data;
    task->deadline = call->run->deadline;
    task->problem = (sd_csp_problem){&data->model, data->model.domains};
    if (sd_get(call->request, "fix")) SD_TRY(read_fix(call, &task->problem));
    if (sd_get(call->request, "hint")) SD_TRY(read_hint(call, &task->problem));
    read_goal(sd_get(call->request, "solutions"), task);
    if (json_is_object(sd_get(call->request, "model"))) data->source.checks_spelling = true;
    sd_status status = data->is_ground ? SD_OK : ground(call, data);
    if (status == SD_OK) status = adopt(call, stand_in_for(call, &data->model));
    return status == SD_STOPPED && task->problem.hint ? SD_OK : status;
}
