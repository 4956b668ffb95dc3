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
