#include "csp/local/order.h"

#include <string.h>

enum { SMALLEST_TOUR = 3, MOST_VALUES_A_VARIABLE = 4 };

static bool same_domain(const sd_csp_domain *a, const sd_csp_domain *b) {
    if (a->size != b->size || a->min.integer != b->min.integer || a->max.integer != b->max.integer)
        return false;
    return a->values == b->values ||
           (a->values && b->values &&
            memcmp(a->values, b->values, a->size * sizeof *a->values) == 0);
}

static void unseat(sd_local_orders *orders, const sd_csp_node *node, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) orders->seats[node->operands[i]].order = SD_NO_ID;
}

/* Seats the operands in the next order, if they are distinct free variables of one domain. */
static bool seat(sd_local_state *state, sd_local_orders *orders, const sd_csp_node *node) {
    const sd_csp_model *model = state->model;
    for (uint32_t i = 0; i < node->count; i++) {
        uint32_t id = node->operands[i];
        if (sd_tick(state->run, 1) != SD_OK || id >= model->variable_count ||
            orders->seats[id].order != SD_NO_ID ||
            !same_domain(&model->domains[id], &model->domains[node->operands[0]])) {
            unseat(orders, node, i);
            return false;
        }
        orders->seats[id].order = (uint32_t)orders->list.count;
    }
    return true;
}

/* Takes the values of pinned variables out of the pool. `*is_sound` is false if two share one. */
static sd_status remove_pinned(sd_local_state *state, const sd_csp_node *node, sd_csp_domain *pool,
                               bool *is_sound) {
    bool *is_taken;
    int64_t *values;
    SD_TRY(SD_ALLOC(state->run, is_taken, pool->size));
    SD_TRY(SD_ALLOC(state->run, values, pool->size));
    for (uint32_t i = 0; i < node->count; i++) {
        const sd_csp_domain *domain = &state->problem->domains[node->operands[i]];
        if (domain->size > 1) continue;
        uint64_t rank = sd_csp_domain_rank(pool, domain->min.integer);
        *is_sound &= !is_taken[rank];
        is_taken[rank] = true;
    }
    uint64_t size = 0;
    for (uint64_t rank = 0; rank < pool->size; rank++) {
        SD_TRY(sd_tick(state->run, 1));
        if (!is_taken[rank]) values[size++] = sd_csp_domain_at(pool, rank);
    }
    *pool = (sd_csp_domain){{values[0]}, {values[size ? size - 1 : 0]}, values, size};
    return SD_OK;
}

static sd_status add_order(sd_local_state *state, sd_local_orders *orders, uint32_t id) {
    const sd_csp_node *node = &state->model->nodes[id];
    const sd_csp_domain *domains = state->problem->domains;
    sd_run *run = state->run;
    sd_local_order order = {.is_tour = node->op == SD_CSP_CIRCUIT,
                            .pool = state->model->domains[node->operands[0]]};
    bool has_pins = false, fits = order.pool.size >= node->count &&
                                  order.pool.size <= (uint64_t)node->count * MOST_VALUES_A_VARIABLE;
    if (order.is_tour) {
        fits = node->count >= SMALLEST_TOUR &&
               sd_csp_domain_rank(&order.pool, node->count) - sd_csp_domain_rank(&order.pool, 0) ==
                   node->count;
        order.pool = sd_csp_range(0, node->count - 1);
    }
    for (uint32_t i = 0; i < node->count; i++) has_pins |= domains[node->operands[i]].size == 1;
    if (fits && has_pins && !order.is_tour) SD_TRY(remove_pinned(state, node, &order.pool, &fits));
    if (!fits || order.pool.size < 2) {
        unseat(orders, node, node->count);
        return SD_OK;
    }

    order.size = (uint32_t)order.pool.size;
    SD_TRY(SD_ALLOC(run, order.variables, node->count));
    SD_TRY(SD_ALLOC(run, order.items, order.size));
    SD_TRY(SD_ALLOC(run, order.positions, order.size));
    for (uint32_t i = 0; i < order.size; i++) {
        SD_TRY(sd_tick(run, 1));
        order.items[i] = order.positions[i] = i;
    }
    for (uint32_t i = 0; i < node->count; i++) {
        SD_TRY(sd_tick(run, 1));
        uint32_t variable = node->operands[i];
        if (!order.is_tour && domains[variable].size == 1) {
            orders->seats[variable].order = SD_NO_ID;
            continue;
        }
        if (domains[variable].size < state->model->domains[variable].size)
            sd_local_require(state, variable);
        order.ascends =
            !order.count || (order.ascends && order.variables[order.count - 1] < variable);
        orders->seats[variable].index = order.count;
        order.variables[order.count++] = variable;
    }
    state->nodes[id].is_kept = true;
    return SD_PUSH(run, orders->list, order);
}

sd_status sd_local_find_orders(sd_local_state *state, sd_local_orders *orders) {
    const sd_csp_model *model = state->model;
    const sd_csp_op by_preference[] = {SD_CSP_CIRCUIT, SD_CSP_ALL_DIFFERENT};
    SD_TRY(SD_ALLOC(state->run, orders->seats, model->variable_count));
    for (uint32_t i = 0; i < model->variable_count; i++) {
        SD_TRY(sd_tick(state->run, 1));
        orders->seats[i].order = SD_NO_ID;
    }
    for (size_t pass = 0; pass < SD_COUNT(by_preference); pass++) {
        for (uint32_t i = 0; i < model->constraint_count; i++) {
            const sd_csp_node *node = &model->nodes[model->constraints[i].node];
            SD_TRY(sd_tick(state->run, 1 + node->count));
            if (node->op == by_preference[pass] && node->count > 1 && !node->views &&
                seat(state, orders, node))
                SD_TRY(add_order(state, orders, model->constraints[i].node));
        }
    }
    return SD_OK;
}
