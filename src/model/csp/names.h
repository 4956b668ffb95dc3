/* model/csp/names.h: variables and values as the user wrote them. A part of a model will do. */
#pragma once
#include "core/labels.h"
#include "model/csp/model.h"

/* As "q[3]". */
sd_shown sd_csp_variable_name(const sd_csp_model *model, uint32_t variable);
void sd_csp_write_variable(sd_writer *out, const sd_csp_model *model, uint32_t variable);
void sd_csp_write_variables(sd_writer *out, const sd_csp_model *model, const uint32_t *variables,
                            size_t count);
/* Traces an event whose only field is `variables`. */
void sd_csp_trace_variables(sd_run *run, const char *event, const sd_csp_model *model,
                            const uint32_t *variables, size_t count);
void sd_csp_write_value(sd_writer *out, const sd_csp_model *model, uint32_t variable,
                        sd_csp_value value);
/* Writes `{name: value}`, for a whole model. */
void sd_csp_write_assignment(sd_writer *out, const sd_csp_model *model, const sd_csp_value *values);

/* The whole domain in the order that the user listed it, or NULL if it was not listed. */
const int64_t *sd_csp_listed_values(const sd_csp_model *model, uint32_t variable);
/* What a value of the cost node is as an objective. */
void sd_csp_write_cost(sd_writer *out, const sd_csp_model *model, sd_csp_value cost);
