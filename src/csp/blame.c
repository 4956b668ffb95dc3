#include "csp/blame.h"

#include "model/csp/globals.h"

#include <string.h>

static void open_blame(sd_csp_blame *blame) {
    if (blame->is_open) return;
    sd_error place;
    sd_error_set(&place, SD_INVALID, blame->entry->at, "%s", "");
    blame->is_open = true;
    sd_begin_object(blame->out);
    sd_write_string(sd_key(blame->out, "pointer"), place.pointer);
    if (blame->entry->name) sd_write_string(sd_key(blame->out, "name"), blame->entry->name);
    sd_begin_array(sd_key(blame->out, "for"));
}

void sd_csp_blame_end(const sd_csp_blame *blame) {
    if (!blame->is_open) return;
    sd_end_array(blame->out);
    sd_end_object(blame->out);
}

/* What is bound to a variable shows as its name, and other unknowns as null. */
static sd_status write_bound(const sd_csp_blame *blame, sd_eval *eval, sd_value value) {
    const sd_scope *scope = &blame->source->scope;
    SD_TRY(sd_check_stack(eval->run));
    if (value.is_term) {
        const sd_term_node *term = sd_term_at(eval->terms, value.term);
        const sd_variable *of =
            term->op == SD_OP_CELL ? sd_scope_variable_of(scope, term->b) : NULL;
        if (of)
            sd_write_string(blame->out, sd_variable_cell_name(of, term->b - of->first_cell).text);
        else sd_write_null(blame->out);
    } else if (sd_value_is_scalar(value) ||
               (value.sort == SD_SORT_OBJECT && value.list->is_constant)) {
        sd_write_value(blame->out, scope, value);
    } else {
        sd_list list;
        SD_TRY(sd_eval_items(eval, blame->entry->require->root, value, &list));
        sd_begin_array(blame->out);
        for (uint32_t i = 0; i < list.count; i++) SD_TRY(write_bound(blame, eval, list.items[i]));
        sd_end_array(blame->out);
    }
    return sd_tick(eval->run, 4);
}

sd_status sd_csp_blame_binding(sd_csp_blame *blame, sd_eval *eval) {
    const sd_loops *loops = &blame->entry->loops;
    open_blame(blame);
    if (loops->names.count == 0) return SD_OK;
    sd_begin_object(blame->out);
    for (size_t i = 0; i < loops->names.count; i++) {
        sd_binder name = loops->names.items[i];
        bool is_hidden = false;
        for (size_t later = i + 1; later < loops->names.count; later++)
            is_hidden |= strcmp(loops->names.items[later].name, name.name) == 0;
        if (is_hidden) continue;
        sd_key(blame->out, name.name);
        SD_TRY(write_bound(blame, eval, sd_eval_bound(eval, name)));
    }
    sd_end_object(blame->out);
    return SD_OK;
}

typedef struct replay {
    sd_csp_blame blame;
    const uint32_t *next, *end;
    uint32_t origin;
} replay;

static sd_status replay_binding(sd_eval *eval, sd_term when, void *context) {
    replay *r = context;
    if (r->next == r->end || *r->next != r->origin++) return SD_OK;
    r->next++;
    return sd_csp_blame_binding(&r->blame, eval);
}

/* Visits the bindings as grounding did, to number them alike. */
static sd_status write_origins(sd_run *run, const sd_csp_source *source, replay *r) {
    sd_csp_evaluator evaluator;
    SD_TRY(sd_csp_evaluator_init(run, run, &evaluator));
    while (r->next < r->end) {
        uint32_t index = sd_csp_entry_of(source, *r->next);
        sd_csp_entry objective = {.at = source->objective ? source->objective->at : NULL};
        r->blame.entry = index < source->entries.count ? &source->entries.items[index] : &objective;
        r->blame.is_open = false;
        r->origin = source->first_origins[index];
        open_blame(&r->blame);
        SD_TRY(sd_eval_bindings(&evaluator.eval, &r->blame.entry->loops, replay_binding, r));
        sd_csp_blame_end(&r->blame);
        sd_eval_take_fails(&evaluator.eval);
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
