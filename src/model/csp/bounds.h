/* model/csp/bounds.h: interval arithmetic on the nodes of a ground model. */
#pragma once
#include "model/csp/model.h"

typedef struct sd_csp_interval {
    sd_csp_value min, max;
} sd_csp_interval;

/* Bounds on a node that is no variable, from `bounds`, which is indexed by node. They lie within
 * the node's own, are sound for every operation (reals too), and need not be tight, even when every
 * operand is fixed. Takes O(n) for n operands. */
sd_csp_interval sd_csp_bounds(const sd_csp_node *node, const sd_csp_interval *bounds);

/* The same for a comparison, from the bounds of its sides. */
SD_INLINE sd_csp_interval sd_csp_bounds_of_comparison(sd_csp_op op, bool of_reals,
                                                      sd_csp_interval a, sd_csp_interval b) {
#define BELOW(x, y) (of_reals ? (x).real < (y).real : (x).integer < (y).integer)
    bool may_be_less = BELOW(a.min, b.max), may_be_more = BELOW(b.min, a.max);
    bool is_less = BELOW(a.max, b.min), is_more = BELOW(b.max, a.min);
#undef BELOW
    switch (op) {
    case SD_CSP_EQUAL:
        return (sd_csp_interval){{!may_be_less && !may_be_more}, {!is_less && !is_more}};
    case SD_CSP_NOT_EQUAL:
        return (sd_csp_interval){{is_less || is_more}, {may_be_less || may_be_more}};
    case SD_CSP_LESS: return (sd_csp_interval){{is_less}, {may_be_less}};
    default: return (sd_csp_interval){{!may_be_more}, {!is_more}};
    }
}
