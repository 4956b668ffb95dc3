#include "csp/check.h"

#include "csp/blame.h"
#include "model/csp/bulk.h"

typedef struct checker {
    sd_csp_blame blame;
    sd_value *objective;
} checker;

static double real_of(sd_value value) {
    return sd_value_is_real(value) ? value.real : (double)value.integer;
}

static void add_to(sd_value *total, sd_value amount, int sign) {
    if (sd_value_is_real(*total) || sd_value_is_real(amount))
        *total = sd_value_real(real_of(*total) + sign * real_of(amount));
    else *total = sd_value_int(total->integer + sign * amount.integer);
}

static sd_status check_binding(sd_eval *eval, sd_term when, void *context) {
    checker *c = context;
    const sd_csp_entry *entry = c->blame.entry;
    sd_value holds = sd_value_bool(true), amount;
    bool is_confirmed = false;
    SD_TRY(sd_csp_confirm_in_bulk(eval, entry->require, &is_confirmed));
    if (!is_confirmed) SD_TRY(sd_eval_test(eval, entry->require, &holds));
    if (entry->penalty) SD_TRY(sd_eval_number(eval, entry->penalty, &amount));
    if (holds.integer) return SD_OK;
    if (!entry->penalty) return sd_invalid(eval->run, entry->at, "this constraint is broken");
    add_to(c->objective, amount, c->blame.source->maximizes ? -1 : 1);
    return c->blame.out ? sd_csp_blame_binding(&c->blame, eval) : SD_OK;
}

static sd_status check_domains(sd_run *run, const sd_csp_problem *problem,
                               const sd_csp_value *values) {
    for (uint32_t v = 0; v < problem->model->variable_count; v++) {
        if (!sd_csp_domain_holds(&problem->domains[v], values[v]))
            return sd_invalid(run, NULL, "%s is outside its domain",
                              sd_csp_variable_name(problem->model, v).text);
    }
    return sd_tick(run, problem->model->variable_count);
}

static sd_status check(sd_run *run, const sd_csp_problem *problem, const sd_csp_value *values,
                       sd_csp_checked *checked) {
    const sd_csp_source *source = problem->model->source;
    sd_eval eval = {run, &values->integer};
    SD_TRY(check_domains(run, problem, values));
    checked->objective = sd_value_int(0);
    if (source->objective) SD_TRY(sd_eval_number(&eval, source->objective, &checked->objective));
    if (checked->objective.sort == SD_SORT_BOOL) checked->objective.sort = SD_SORT_INT;
    for (size_t i = 0; i < source->entries.count; i++) {
        checker c = {{checked->violated, source, &source->entries.items[i]}, &checked->objective};
        SD_TRY(sd_eval_bindings(&eval, &c.blame.entry->loops, check_binding, &c));
        sd_csp_blame_end(&c.blame);
    }
    return SD_OK;
}

sd_status sd_csp_check(sd_run *run, const sd_csp_problem *problem, const sd_csp_value *values,
                       sd_csp_checked *checked) {
    sd_run scratch;
    sd_run_fork(run, &scratch);
    sd_status status = sd_run_join(&scratch, check(&scratch, problem, values, checked));
    if (status != SD_INVALID) return status;
    run->error->status = SD_INTERNAL;
    sd_error_append(run->error, ", in an answer that failed its check; please report this");
    return SD_INTERNAL;
}
