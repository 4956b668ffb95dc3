/* model/csp/scaling.h: real expressions over integer variables, as integers. Prices, means and
 * distances then propagate as well as any sum does. */
#pragma once
#include "model/csp/builder.h"

/* An integer node that is `*scale` times a real one: exactly, if its constants are fractions with
 * a small common denominator, and otherwise with each summand right to 1e-6 or better. Returns the
 * real node, and a scale of 1, if its range is too wide for that. */
uint32_t sd_csp_scale_cost(sd_csp_builder *builder, uint32_t real, double *scale);

/* A node equal to the comparison of two reals. Where both can be scaled exactly, the integers
 * decide all but a tie, which rounding may break. */
uint32_t sd_csp_compare_reals(sd_csp_builder *builder, sd_csp_op op, uint32_t a, uint32_t b);
