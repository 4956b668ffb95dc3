/* model/csp/lanes.h: a long list such as `x[i] + d * i for i in range(n)`, evaluated many items at
 * a time. Each item is a lane, and the tree is walked once for all of them.
 *
 * This covers the rows of variables, and generators over one range whose items are small integers
 * and linear in a few variables. It reports no fault: it gives up at whatever else it meets, and
 * the caller then asks the evaluator. */
#pragma once
#include "expr/eval.h"

enum { SD_CSP_LANES = 128, SD_CSP_LANE_TERMS = 3 };

/* Each item is its offset, plus in each term a cell times a weight. The magnitudes of all three are
 * at most 2^30. An evaluator that has `cells` gives no terms. */
typedef struct sd_csp_lanes {
    uint32_t count, term_count;
    int64_t offsets[SD_CSP_LANES];
    struct {
        int64_t cells[SD_CSP_LANES], weights[SD_CSP_LANES];
    } terms[SD_CSP_LANE_TERMS];
} sd_csp_lanes;

typedef struct sd_csp_long_list {
    const sd_eval *eval;
    uint32_t count;
    int64_t first, step;         /* of the range, or of the row's cells */
    const sd_node *generator;    /* or else NULL, and it is a row */
    const sd_variable *variable; /* of this */
} sd_csp_long_list;

/* Opens the list of a requirement that is one call of a global on one list, within a binding.
 * `count` is 0 if it is any other, or if the list is short. */
sd_status sd_csp_open_long_list(sd_eval *eval, const sd_expr *requirement, sd_csp_long_list *list);
/* Evaluates the items from `first` on, as many as fit. Returns false if it gives up. */
bool sd_csp_read_lanes(const sd_csp_long_list *list, uint32_t first, sd_csp_lanes *lanes);
