#include "csp/local/state.h"

#include "model/csp/evaluate.h"
#include "model/csp/views.h"

#include <string.h>

sd_status sd_local_state_init(sd_run *run, const sd_csp_problem *problem, sd_local_state *state) {
    const sd_csp_model *model;
    SD_TRY(sd_csp_fold_views(run, problem->model, &model));
    *state = (sd_local_state){.run = run, .problem = problem, .model = model};
    SD_TRY(SD_ALLOC(run, state->values, model->node_count));
    SD_TRY(SD_ALLOC(run, state->nodes, model->node_count + 1));
    SD_TRY(SD_ALLOC(run, state->broken_place, model->node_count));
    SD_TRY(SD_RESERVE(run, state->broken, model->constraint_count + model->variable_count));
    return sd_csp_scratch(run, model, &state->scratch);
}

static sd_status add_tally(sd_local_state *state, const sd_csp_node *node, sd_local_node *own) {
    int64_t least = SD_CSP_HUGE, most = -SD_CSP_HUGE;
    for (uint32_t i = 0; i < node->count; i++) {
        SD_TRY(sd_tick(state->run, 1));
        const sd_csp_node *operand = &state->model->nodes[node->operands[i]];
        int64_t first = sd_csp_viewed(node->views, i, operand->min.integer),
                last = sd_csp_viewed(node->views, i, operand->max.integer);
        least = SD_MIN(least, SD_MIN(first, last));
        most = SD_MAX(most, SD_MAX(first, last));
    }
    if (least > most || most - least > 4096 + 64 * (int64_t)node->count) return SD_OK;
    size_t size = (size_t)(most - least + 1);
    SD_TRY(sd_alloc(state->run, &own->tally, 1, sizeof *own->tally + size * sizeof(int64_t)));
    *own->tally = (sd_local_tally){node->views, least, size};
    return SD_OK;
}

static sd_status mark_graded(sd_local_state *state) {
    const sd_csp_model *model = state->model;
    for (uint32_t i = 0; i < model->constraint_count; i++)
        sd_local_require(state, model->constraints[i].node);
    for (uint32_t id = model->node_count; id-- > model->variable_count;) {
        const sd_csp_node *node = &model->nodes[id];
        SD_TRY(sd_tick(state->run, 1 + node->count));
        if (!state->nodes[id].is_graded || (node->op != SD_CSP_AND && node->op != SD_CSP_OR))
            continue;
        for (uint32_t i = 0; i < node->count; i++) state->nodes[node->operands[i]].is_graded = true;
    }
    return SD_OK;
}

/* The gap of an equality is a distance, so one that has a gap does more than test. */
static bool only_tests(const sd_local_state *state, uint32_t id) {
    const sd_csp_node *node = &state->model->nodes[id];
    return !node->compares_reals && (node->op == SD_CSP_NOT_EQUAL ||
                                     (node->op == SD_CSP_EQUAL && !state->nodes[id].is_graded));
}

/* Fills each node's edges from their end: with those to tests, or with the others. */
static sd_status add_edges(sd_local_state *state, bool to_tests) {
    for (uint32_t id = state->model->variable_count; id < state->model->node_count; id++) {
        const sd_csp_node *node = &state->model->nodes[id];
        SD_TRY(sd_tick(state->run, 1));
        if (state->nodes[id].is_kept || only_tests(state, id) != to_tests) continue;
        for (uint32_t i = 0; i < node->count; i++) {
            SD_TRY(sd_tick(state->run, 1));
            sd_local_node *operand = &state->nodes[node->operands[i]];
            state->edges[--operand->first_edge] =
                (sd_local_edge){id, to_tests ? node->operands[1 - i] : i};
            operand->first_test -= to_tests;
        }
    }
    return SD_OK;
}

sd_status sd_local_link(sd_local_state *state) {
    const sd_csp_model *model = state->model;
    sd_local_node *nodes = state->nodes;
    sd_run *run = state->run;
    SD_TRY(mark_graded(state));
    uint32_t top = 0;
    for (uint32_t id = model->variable_count; id < model->node_count; id++) {
        const sd_csp_node *node = &model->nodes[id];
        nodes[id].op = node->op;
        if (nodes[id].is_kept) continue;
        SD_TRY(sd_tick(run, 1));
        for (uint32_t i = 0; i < node->count; i++) {
            SD_TRY(sd_tick(run, 1));
            nodes[node->operands[i]].first_edge++;
            nodes[id].level = SD_MAX(nodes[id].level, nodes[node->operands[i]].level + 1);
        }
        top = SD_MAX(top, nodes[id].level);
        if (node->op == SD_CSP_ALL_DIFFERENT) SD_TRY(add_tally(state, node, &nodes[id]));
    }
    for (uint32_t id = 0, end = 0; id <= model->node_count; id++) {
        SD_TRY(sd_tick(run, 1));
        nodes[id].first_test = nodes[id].first_edge = end += nodes[id].first_edge;
    }
    SD_TRY(SD_ALLOC(run, state->edges, nodes[model->node_count].first_edge));
    SD_TRY(SD_ALLOC(run, state->queues, top + 1));
    SD_TRY(add_edges(state, true));
    return add_edges(state, false);
}

static int64_t gap_of(sd_local_state *state, uint32_t id) {
    int64_t value = state->values[id].integer;
    if (id < state->model->variable_count && state->model->nodes[id].max.integer > 1)
        return !sd_csp_domain_has(&state->problem->domains[id], value);
    return value ? 0 : sd_local_gap(state, id);
}

static void note_if_broken(sd_local_state *state, uint32_t id) {
    uint32_t *place = state->broken_place; /* from 1 */
    if (state->nodes[id].gap && !place[id]) {
        state->broken.items[state->broken.count++] = id;
        place[id] = (uint32_t)state->broken.count;
    } else if (!state->nodes[id].gap && place[id]) {
        uint32_t last = state->broken.items[--state->broken.count];
        state->broken.items[place[id] - 1] = last;
        place[last] = place[id];
        place[id] = 0;
    }
}

static sd_status count_repeats(sd_local_state *state, const sd_csp_node *node, sd_local_node *own) {
    sd_local_tally *tally = own->tally;
    int64_t repeats = 0;
    memset(tally->counts, 0, tally->size * sizeof *tally->counts);
    for (uint32_t i = 0; i < node->count; i++) {
        SD_TRY(sd_tick(state->run, 1));
        int64_t value = state->values[node->operands[i]].integer;
        repeats += tally->counts[sd_local_tally_place(tally, i, value)]++ > 0;
    }
    own->total = repeats;
    return sd_tick(state->run, (int64_t)tally->size / 64);
}

SD_INLINE sd_status load_value(sd_local_state *state, uint32_t id) {
    const sd_csp_node *node = &state->model->nodes[id];
    sd_local_node *own = &state->nodes[id];
    sd_csp_value *value = &state->values[id];
    if (own->is_kept || own->tally) {
        if (own->tally) SD_TRY(count_repeats(state, node, own));
        value->integer = own->total == 0;
    } else {
        SD_TRY(sd_csp_evaluate_in(state->run, node, state->values, state->scratch, value));
        own->total = value->integer;
    }
    return SD_OK;
}

sd_status sd_local_load(sd_local_state *state) {
    state->conflicts = 0;
    for (uint32_t id = 0; id < state->model->node_count; id++) {
        sd_local_node *own = &state->nodes[id];
        SD_TRY(id < state->model->variable_count ? sd_tick(state->run, 1) : load_value(state, id));
        if (own->is_graded) own->gap = gap_of(state, id);
        if (!own->is_required) continue;
        state->conflicts += own->gap;
        note_if_broken(state, id);
    }
    return SD_OK;
}

/* The trail has room. */
static inline void assign(sd_local_state *state, int64_t *place, int64_t value) {
    state->trail.items[state->trail.count++] = (sd_local_saved){place, *place};
    *place = value;
}

SD_INLINE void update_parent(sd_local_state *state, sd_local_edge edge, int64_t old, int64_t new) {
    sd_local_node *own = &state->nodes[edge.parent];
    if (own->op == SD_CSP_LINEAR) {
        /* Midway through a move the total may pass 64 bits; it wraps, and comes back. */
        uint64_t weight = (uint64_t)state->model->nodes[edge.parent].weights[edge.operand];
        assign(state, &own->total,
               (int64_t)((uint64_t)own->total + weight * ((uint64_t) new - (uint64_t)old)));
    } else if (own->tally) {
        int64_t *left = &own->tally->counts[sd_local_tally_place(own->tally, edge.operand, old)],
                *joined = &own->tally->counts[sd_local_tally_place(own->tally, edge.operand, new)];
        assign(state, left, *left - 1);
        assign(state, &own->total, own->total - (*left > 0) + (*joined > 0));
        assign(state, joined, *joined + 1);
    }
    if (own->is_queued) return;
    own->is_queued = true;
    own->next_queued = state->queues[own->level];
    state->queues[own->level] = edge.parent;
    state->queued++;
}

SD_INLINE sd_status regrade(sd_local_state *state, uint32_t id, int64_t gap) {
    sd_local_node *own = &state->nodes[id];
    if (own->is_required) {
        assign(state, &state->conflicts, state->conflicts + gap - own->gap);
        SD_TRY(SD_PUSH(state->run, state->regraded, id));
    }
    assign(state, &own->gap, gap);
    return SD_OK;
}

SD_INLINE sd_status make_room(sd_local_state *state, uint32_t edges) {
    state->run->fuel -= 1 + edges;
    return SD_RESERVE(state->run, state->trail, state->trail.count + 3 * ((size_t)edges + 1));
}

/* Reverses a test of equality at once, which may happen more than once in a move. Its parents all
 * wait their turn, even those that are tests. */
static sd_status flip(sd_local_state *state, uint32_t id) {
    const sd_local_node *own = &state->nodes[id];
    const sd_local_edge *edge = state->edges + own->first_edge,
                        *end = state->edges + own[1].first_edge;
    int64_t old = state->values[id].integer;
    SD_TRY(make_room(state, (uint32_t)(end - edge)));
    assign(state, &state->values[id].integer, !old);
    if (own->is_graded) SD_TRY(regrade(state, id, old));
    for (; edge < end; edge++) update_parent(state, *edge, old, !old);
    return SD_OK;
}

/* Gives a node its new value and gap. If either differs, its parents are queued, but for tests of
 * equality: few of those are affected. */
SD_INLINE sd_status change(sd_local_state *state, uint32_t id, int64_t value) {
    const sd_local_node *own = &state->nodes[id];
    const sd_csp_value *values = state->values;
    int64_t old = values[id].integer;
    if (value == old && (!own->is_graded || value)) return SD_OK;
    const sd_local_edge *edge = state->edges + own->first_edge,
                        *tests = state->edges + own->first_test,
                        *end = state->edges + own[1].first_edge;
    SD_TRY(make_room(state, (uint32_t)(tests - edge)));
    assign(state, &state->values[id].integer, value);
    if (own->is_graded) {
        int64_t gap = gap_of(state, id);
        if (gap == own->gap && value == old) return SD_OK;
        SD_TRY(regrade(state, id, gap));
    }
    for (; edge < tests; edge++) update_parent(state, *edge, old, value);
    for (; edge < end; edge++) {
        int64_t other = values[edge->operand].integer;
        if (SD_LIKELY((other == old) == (other == value))) continue;
        bool holds = (other == value) == (state->nodes[edge->parent].op == SD_CSP_EQUAL);
        if (holds != values[edge->parent].integer) SD_TRY(flip(state, edge->parent));
    }
    return sd_tick(state->run, (end - tests) / 4);
}

sd_status sd_local_set(sd_local_state *state, uint32_t variable, sd_csp_value value) {
    return change(state, variable, value.integer);
}

sd_status sd_local_settle(sd_local_state *state) {
    uint32_t level = 1;
    for (; state->queued > 0; state->queued--) {
        while (state->queues[level] == 0) level++; /* node 0 is a variable, and never queued */
        uint32_t id = state->queues[level];
        const sd_csp_node *node = &state->model->nodes[id];
        sd_local_node *own = &state->nodes[id];
        state->queues[level] = own->next_queued;
        own->is_queued = false;
        sd_csp_value value = {own->tally ? own->total == 0 : own->total};
        if (own->op != SD_CSP_LINEAR && !own->tally)
            SD_TRY(sd_csp_evaluate_in(state->run, node, state->values, state->scratch, &value));
        SD_TRY(change(state, id, value.integer));
    }
    return sd_tick(state->run, level / 16);
}

void sd_local_commit(sd_local_state *state) {
    for (size_t i = 0; i < state->regraded.count; i++)
        note_if_broken(state, state->regraded.items[i]);
    state->regraded.count = state->trail.count = 0;
}
