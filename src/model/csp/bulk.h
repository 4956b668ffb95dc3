/* model/csp/bulk.h: a requirement that is `all_different` or `circuit` of a long, regular list
 * (lanes.h), grounded with no terms and checked with no list of values. Call these within a binding
 * that has no condition. Any other requirement is left to the evaluator. */
#pragma once
#include "expr/eval.h"
#include "model/csp/builder.h"

/* Sets `*node` to the requirement's, or to SD_NO_ID. */
sd_status sd_csp_ground_in_bulk(sd_eval *eval, const sd_expr *requirement, sd_csp_builder *builder,
                                uint32_t *node);
/* Sets `*holds` only if it finds that the requirement holds for the evaluator's cells. */
sd_status sd_csp_confirm_in_bulk(sd_eval *eval, const sd_expr *requirement, bool *holds);
