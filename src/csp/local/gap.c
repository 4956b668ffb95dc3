/* A broken constraint counts for more the further it is from holding, which gives a search a slope
 * to follow where counting broken constraints would give it a plateau. */
#include "csp/local/state.h"

#include "model/csp/pairs.h"

#include <math.h>
#include <string.h>

#define GAPS_IN_A_REAL 0x1p10 /* a unit between reals counts as this many conflicts */

static int64_t operand(const sd_local_state *state, const sd_csp_node *node, uint32_t index) {
    return state->values[node->operands[index]].integer;
}

/* The area by which the tasks' load passes the capacity. */
static double overload(sd_local_state *state, const sd_csp_node *node) {
    bool is_unary = node->op == SD_CSP_NO_OVERLAP;
    uint32_t tasks = node->count / (is_unary ? 2 : 3);
    sd_csp_pair *events = (sd_csp_pair *)state->scratch; /* times, and changes of load */
    for (uint32_t i = 0; i < tasks; i++) {
        int64_t start = operand(state, node, i);
        int64_t demand = is_unary ? 1 : operand(state, node, 2 * tasks + i);
        events[2 * i] = (sd_csp_pair){start, demand};
        events[2 * i + 1] = (sd_csp_pair){start + operand(state, node, tasks + i), -demand};
    }
    if (sd_csp_sort_pairs(state->run, events, 2 * (size_t)tasks) != SD_OK) return 1;
    double excess = is_unary ? -1 : -(double)operand(state, node, 3 * tasks), area = 0;
    for (uint32_t i = 0; i + 1 < 2 * tasks; i++) {
        excess += (double)events[i].value;
        if (excess > 0) area += excess * ((double)events[i + 1].key - (double)events[i].key);
    }
    return area;
}

static double repeats(sd_local_state *state, const sd_csp_node *node) {
    sd_csp_pair *pairs = (sd_csp_pair *)state->scratch;
    uint32_t count = 0;
    for (uint32_t i = 0; i < node->count; i++)
        pairs[i] = (sd_csp_pair){sd_csp_viewed(node->views, i, operand(state, node, i))};
    if (sd_csp_sort_pairs(state->run, pairs, node->count) != SD_OK) return 1;
    for (uint32_t i = 1; i < node->count; i++) count += pairs[i].key == pairs[i - 1].key;
    return count;
}

/* How many places the walk from 0 leaves out. */
static double unvisited(sd_local_state *state, const sd_csp_node *node) {
    bool *is_met = memset(state->scratch, false, node->count);
    uint32_t left = node->count;
    for (int64_t at = 0; at >= 0 && at < node->count && !is_met[at]; left--) {
        if (sd_tick(state->run, 1) != SD_OK) break;
        is_met[at] = true;
        at = operand(state, node, (uint32_t)at);
    }
    return left;
}

static double distance(const sd_local_state *state, const sd_csp_node *node) {
    double apart =
        fabs(sd_local_number(state, node->operands[0]) - sd_local_number(state, node->operands[1]));
    if (state->model->nodes[node->operands[0]].is_real) return ceil(apart * GAPS_IN_A_REAL);
    return apart + (node->op == SD_CSP_LESS);
}

static double combined(const sd_local_state *state, const sd_csp_node *node) {
    int64_t sum = 0, least = INT64_MAX;
    for (uint32_t i = 0; i < node->count; i++) {
        int64_t gap = state->nodes[node->operands[i]].gap;
        sum += gap;
        least = SD_MIN(least, gap);
    }
    return (double)(node->op == SD_CSP_AND ? sum : least);
}

int64_t sd_local_gap(sd_local_state *state, uint32_t id) {
    const sd_csp_node *node = &state->model->nodes[id];
    const sd_local_node *own = &state->nodes[id];
    double gap = 1;
    switch (node->op) {
    case SD_CSP_EQUAL:
    case SD_CSP_LESS:
    case SD_CSP_LESS_EQUAL: gap = distance(state, node); break;
    case SD_CSP_AND:
    case SD_CSP_OR: gap = combined(state, node); break;
    case SD_CSP_ALL_DIFFERENT: gap = own->tally ? (double)own->total : repeats(state, node); break;
    case SD_CSP_NO_OVERLAP:
    case SD_CSP_CUMULATIVE: gap = overload(state, node); break;
    case SD_CSP_CIRCUIT: gap = unvisited(state, node); break;
    default: break;
    }
    return gap < 1 ? 1 : (int64_t)SD_MIN(gap, SD_LOCAL_WIDEST_GAP);
}
