#include "model/cell_formula.h"

#include "model/expr_formula.h"

enum { CELLS_ON_STACK = 512 };

typedef struct cell_formula {
    sd_expr_formula base;
    sd_scope inputs;
    sd_cells_fn *fill;
} cell_formula;

static sd_status evaluate_in(const cell_formula *self, sd_world *world, const sd_word *state,
                             int64_t *cells, sd_value *value) {
    const sd_compiled *compiled = &self->base.compiled;
    self->fill(world, state, cells);
    if (sd_compiled_run(world->run, compiled, (const uint64_t *)cells, value)) return SD_OK;
    sd_run scratch;
    sd_run_fork(world->run, &scratch);
    sd_status status = compiled->evaluate(&(sd_eval){&scratch, cells}, compiled->expr, value);
    return sd_blame_state(world, state, sd_run_join(&scratch, status));
}

static sd_status evaluate(const sd_formula *formula, sd_world *world, const sd_word *state,
                          sd_value *value) {
    const cell_formula *self = (const cell_formula *)formula;
    int64_t few[CELLS_ON_STACK], *many = NULL;
    if (self->inputs.cell_count > CELLS_ON_STACK)
        SD_TRY(SD_RESIZE(world->run, many, self->inputs.cell_count));
    sd_status status = evaluate_in(self, world, state, many ? many : few, value);
    if (many) sd_block_free(many);
    return status == SD_OK ? sd_tick(world->run, self->inputs.cell_count / 16) : status;
}

static sd_status number(const sd_formula *self, sd_world *world, const sd_word *state,
                        const sd_word *next, double *result) {
    sd_value value;
    SD_TRY(evaluate(self, world, state, &value));
    *result = sd_number_of(value);
    return SD_OK;
}

static sd_status label(const sd_formula *self, sd_world *world, const sd_word *state,
                       sd_label *result) {
    sd_value value;
    SD_TRY(evaluate(self, world, state, &value));
    *result = sd_expr_formula_label((const sd_expr_formula *)self, value);
    return SD_OK;
}

sd_status sd_cell_formula_compile(sd_world *world, const sd_cell_input *inputs, size_t count,
                                  sd_cells_fn *fill, const char *source, sd_formula_use use,
                                  const sd_path *at, const sd_formula **formula) {
    sd_run *run = world->run;
    cell_formula *made;
    SD_TRY(SD_ALLOC(run, made, 1));
    *made = (cell_formula){.base = {{number, label}}, .fill = fill};
    sd_scope_init(&made->inputs, NULL);
    for (const sd_cell_input *input = inputs; input < inputs + count; input++) {
        sd_variable *variable;
        SD_TRY(sd_scope_add_variable(run, &made->inputs, input->name, at, &variable));
        variable->sort = SD_SORT_INT;
        variable->range = (sd_range){input->min, input->max};
        variable->rank = input->shape[1] ? 2 : input->shape[0] > 0;
        memcpy(variable->shape, input->shape, sizeof input->shape);
        SD_TRY(sd_scope_place_variable(run, &made->inputs, variable));
    }
    *formula = &made->base.base;
    return sd_expr_formula_compile(run, &made->inputs, source, use, at, NULL, NULL, &made->base);
}
