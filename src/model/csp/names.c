#include "model/csp/names.h"

#include "core/trace.h"
#include "model/csp/source.h"

#include <stdio.h>

static uint32_t cell_of(const sd_csp_model *model, uint32_t variable) {
    return model->originals ? model->originals[variable] : variable;
}

static const sd_variable *declaration_of(const sd_csp_model *model, uint32_t variable) {
    if (!model->source) return NULL;
    return sd_scope_variable_of(&model->source->scope, cell_of(model, variable));
}

sd_shown sd_csp_variable_name(const sd_csp_model *model, uint32_t variable) {
    const sd_variable *declared = declaration_of(model, variable);
    uint32_t cell = cell_of(model, variable);
    if (declared) return sd_variable_cell_name(declared, cell - declared->first_cell);
    sd_shown shown;
    snprintf(shown.text, sizeof shown.text, "x[%u]", cell);
    return shown;
}

void sd_csp_write_variable(sd_writer *out, const sd_csp_model *model, uint32_t variable) {
    sd_write_string(out, sd_csp_variable_name(model, variable).text);
}

void sd_csp_write_variables(sd_writer *out, const sd_csp_model *model, const uint32_t *variables,
                            size_t count) {
    sd_begin_array(out);
    for (size_t i = 0; i < count; i++) sd_csp_write_variable(out, model, variables[i]);
    sd_end_array(out);
}

void sd_csp_trace_variables(sd_run *run, const char *event, const sd_csp_model *model,
                            const uint32_t *variables, size_t count) {
    sd_writer *step = sd_trace_begin(run, event);
    if (!step) return;
    sd_begin_array(sd_key(step, "variables"));
    for (size_t i = 0; i < count; i++) {
        run->trace->truncated |= sd_tick(run, 4) != SD_OK;
        if (!sd_trace_has_room(run)) return;
        sd_csp_write_variable(step, model, variables[i]);
    }
    sd_end_array(step);
    sd_trace_end(run);
}

void sd_csp_write_value(sd_writer *out, const sd_csp_model *model, uint32_t variable,
                        sd_csp_value value) {
    const sd_variable *declared = declaration_of(model, variable);
    if (!declared) sd_write_int(out, value.integer);
    else sd_write_value(out, &model->source->scope, sd_value_known(declared->sort, value.integer));
}

void sd_csp_write_assignment(sd_writer *out, const sd_csp_model *model,
                             const sd_csp_value *values) {
    const sd_scope *scope = &model->source->scope;
    sd_begin_object(out);
    for (size_t i = 0; i < scope->variables.count; i++) {
        const sd_variable *declared = scope->variables.items[i];
        sd_write_variable(sd_key(out, declared->name), scope, declared,
                          &values[declared->first_cell].integer);
    }
    sd_end_object(out);
}

const int64_t *sd_csp_listed_values(const sd_csp_model *model, uint32_t variable) {
    const sd_variable *declared = declaration_of(model, variable);
    return declared ? declared->values : NULL;
}

void sd_csp_write_cost(sd_writer *out, const sd_csp_model *model, sd_csp_value cost) {
    if (model->nodes[model->cost].is_real) sd_write_real(out, cost.real / model->cost_scale);
    else if (fabs(model->cost_scale) == 1)
        sd_write_int(out, cost.integer * (int64_t)model->cost_scale);
    else sd_write_real(out, (double)cost.integer / model->cost_scale);
}
