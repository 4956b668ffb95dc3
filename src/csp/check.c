#include "csp/check.h"

#include "model/csp/lower.h"

#include <string.h>

/* Writes one entry and some of its bindings, or nothing if there are none. */
typedef struct blame {
    sd_writer *out;
    const sd_csp_source *source;
    const sd_csp_entry *entry;
    bool is_open;
} blame;

static void open_blame(blame *b) {
    if (b->is_open) return;
    sd_error place;
    sd_error_set(&place, SD_INVALID, b->entry->at, "%s", "");
    b->is_open = true;
    sd_begin_object(b->out);
    sd_write_string(sd_key(b->out, "pointer"), place.pointer);
    if (b->entry->name) sd_write_string(sd_key(b->out, "name"), b->entry->name);
    sd_begin_array(sd_key(b->out, "for"));
}

static void close_blame(const blame *b) {
    if (!b->is_open) return;
    sd_end_array(b->out);
    sd_end_object(b->out);
}

/* What is bound to a variable shows as its name, and other unknowns as null. */
static sd_status write_bound(const blame *b, sd_eval *eval, sd_value value) {
    const sd_scope *scope = &b->source->scope;
    SD_TRY(sd_check_stack(eval->run));
    if (value.is_term) {
        const sd_term_node *term = sd_term_at(eval->terms, value.term);
        const sd_variable *of =
            term->op == SD_OP_CELL ? sd_scope_variable_of(scope, term->b) : NULL;
        if (of) sd_write_string(b->out, sd_variable_cell_name(of, term->b - of->first_cell).text);
        else sd_write_null(b->out);
    } else if (sd_value_is_scalar(value) ||
               (value.sort == SD_SORT_OBJECT && value.list->is_constant)) {
        sd_write_value(b->out, scope, value);
    } else {
        sd_list list;
        SD_TRY(sd_eval_items(eval, b->entry->require->root, value, &list));
        sd_begin_array(b->out);
        for (uint32_t i = 0; i < list.count; i++) SD_TRY(write_bound(b, eval, list.items[i]));
        sd_end_array(b->out);
    }
    return sd_tick(eval->run, 4);
}

static sd_status blame_binding(blame *b, sd_eval *eval) {
    const sd_loops *loops = &b->entry->loops;
    open_blame(b);
    if (loops->names.count == 0) return SD_OK;
    sd_begin_object(b->out);
    for (size_t i = 0; i < loops->names.count; i++) {
        sd_binder name = loops->names.items[i];
        bool is_hidden = false;
        for (size_t later = i + 1; later < loops->names.count; later++)
            is_hidden |= strcmp(loops->names.items[later].name, name.name) == 0;
        if (is_hidden) continue;
        sd_key(b->out, name.name);
        SD_TRY(write_bound(b, eval, sd_eval_bound(eval, name)));
    }
    sd_end_object(b->out);
    return SD_OK;
}

typedef struct checker {
    blame blame;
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
    sd_value holds, amount;
    SD_TRY(sd_eval_test(eval, entry->require, &holds));
    if (entry->penalty) SD_TRY(sd_eval_number(eval, entry->penalty, &amount));
    if (holds.integer) return SD_OK;
    if (!entry->penalty) return sd_invalid(eval->run, entry->at, "this constraint is broken");
    add_to(c->objective, amount, c->blame.source->maximizes ? -1 : 1);
    return c->blame.out ? blame_binding(&c->blame, eval) : SD_OK;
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
        close_blame(&c.blame);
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

typedef struct replay {
    blame blame;
    const uint32_t *next, *end;
    uint32_t origin;
} replay;

static sd_status replay_binding(sd_eval *eval, sd_term when, void *context) {
    replay *r = context;
    if (r->next == r->end || *r->next != r->origin++) return SD_OK;
    r->next++;
    return blame_binding(&r->blame, eval);
}

/* Visits the bindings as grounding did, to number them alike. */
static sd_status write_origins(sd_run *run, const sd_csp_source *source, replay *r) {
    sd_terms terms;
    sd_csp_tables tables = {run, .sources = {.words = 2}};
    sd_eval eval = {run, .terms = &terms, .context = &tables, .is_strict = true};
    SD_TRY(sd_terms_init(run, &terms));
    while (r->next < r->end) {
        uint32_t index = sd_csp_entry_of(source, *r->next);
        sd_csp_entry objective = {.at = source->objective ? source->objective->at : NULL};
        r->blame.entry = index < source->entries.count ? &source->entries.items[index] : &objective;
        r->blame.is_open = false;
        r->origin = source->first_origins[index];
        open_blame(&r->blame);
        SD_TRY(sd_eval_bindings(&eval, &r->blame.entry->loops, replay_binding, r));
        close_blame(&r->blame);
        sd_eval_take_fails(&eval);
        while (r->next < r->end && sd_csp_entry_of(source, *r->next) == index) r->next++;
    }
    return SD_OK;
}

sd_status sd_csp_write_origins(sd_run *run, const sd_csp_source *source, const uint32_t *origins,
                               size_t count, sd_writer *out) {
    sd_run scratch;
    replay r = {{out, source}, origins, origins + count};
    sd_run_fork(run, &scratch);
    return sd_run_join(&scratch, write_origins(&scratch, source, &r));
}
