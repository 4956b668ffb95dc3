#include "csp/local/search.h"

#include "model/csp/evaluate.h"

enum { GREEDY_TRIES = 128 };
#define UNBOUNDED_REACH 100.0

sd_gene sd_local_real_range(const sd_csp_domain *domain) {
    double low = domain->min.real, high = domain->max.real;
    if (isinf(low)) low = fmin(high, 0) - UNBOUNDED_REACH;
    if (isinf(high)) high = fmax(domain->min.real, 0) + UNBOUNDED_REACH;
    return (sd_gene){low, high};
}

static sd_csp_value random_value(const sd_csp_domain *domain, sd_random *random) {
    if (domain->size)
        return (sd_csp_value){sd_csp_domain_at(domain, sd_random_below(random, domain->size))};
    sd_gene range = sd_local_real_range(domain);
    return (sd_csp_value){.real = sd_gene_random(&range, random)};
}

/* Follows the hint as far as it agrees with the order. */
static void arrange_as_hinted(const sd_csp_problem *problem, sd_local_order *order) {
    if (order->is_tour) sd_local_order_swap(order, 0, order->positions[0]);
    for (uint32_t position = 0; position + order->is_tour < order->count; position++) {
        uint32_t variable = order->variables[order->is_tour ? order->items[position] : position];
        int64_t value = problem->hint[variable].integer;
        if (!problem->is_hinted[variable] || !sd_csp_domain_has(&order->pool, value)) continue;
        uint32_t from = order->positions[sd_csp_domain_rank(&order->pool, value)];
        if (!order->is_tour || from > position)
            sd_local_order_swap(order, position + order->is_tour, from);
    }
}

sd_status sd_local_load_orders(sd_local_search *search) {
    for (size_t i = 0; i < search->orders.list.count; i++) {
        const sd_local_order *order = &search->orders.list.items[i];
        for (uint32_t position = 0; position < order->count; position++) {
            sd_csp_value value;
            uint32_t variable = sd_local_order_reads(order, position, &value);
            search->state.values[variable] = value;
        }
    }
    return sd_local_load(&search->state);
}

sd_status sd_local_start_random(sd_local_search *search, bool takes_hint) {
    const sd_csp_problem *problem = search->state.problem;
    takes_hint = takes_hint && problem->hint;
    for (uint32_t variable = 0; variable < problem->model->variable_count; variable++) {
        SD_TRY(sd_tick(search->run, 1));
        search->state.values[variable] =
            takes_hint && problem->is_hinted[variable]
                ? problem->hint[variable]
                : random_value(&problem->domains[variable], &search->random);
    }
    for (size_t i = 0; i < search->orders.list.count; i++) {
        sd_local_order *order = &search->orders.list.items[i];
        for (uint32_t position = 1; position < order->size; position++) {
            SD_TRY(sd_tick(search->run, 1));
            sd_local_order_swap(order, position,
                                (uint32_t)sd_random_below(&search->random, position + 1));
        }
        if (takes_hint) arrange_as_hinted(problem, order);
    }
    return sd_local_load_orders(search);
}

/* Lists, for each variable, the nodes whose last variable it is: itself first, operands before
 * their parents, and ending with 0. Globals are left out, as their operands are judged one by one.
 */
static sd_status chain_by_last_variable(sd_local_state *state, uint32_t *next) {
    const sd_csp_model *model = state->model;
    uint32_t *last = NULL; /* 1 + the variable, or 0 for a constant */
    SD_TRY(SD_RESIZE(state->run, last, model->node_count));
    for (uint32_t id = 0; id < model->node_count; id++) {
        const sd_csp_node *node = &model->nodes[id];
        SD_TRY(sd_tick(state->run, 1 + node->count));
        if (id < model->variable_count) last[id] = id + 1;
        for (uint32_t i = 0; i < node->count; i++)
            last[id] = SD_MAX(last[id], last[node->operands[i]]);
    }
    for (uint32_t id = model->node_count; id-- > model->variable_count;) {
        if (!last[id] || sd_csp_is_global(model->nodes[id].op)) continue;
        next[id] = next[last[id] - 1];
        next[last[id] - 1] = id;
    }
    sd_block_free(last);
    return SD_OK;
}

/* The conflicts between a variable and those placed before it. `placing` counts it in. Until
 * the state is next loaded, `counts` hold one bit for each value, so that they stay in the cache.
 */
static sd_status weigh(sd_local_state *state, const uint32_t *next, uint32_t variable, bool placing,
                       int64_t *conflicts) {
    *conflicts = 0;
    uint32_t id = variable;
    do {
        const sd_csp_node *node = &state->model->nodes[id];
        const sd_local_node *own = &state->nodes[id];
        SD_TRY(sd_tick(state->run, 1 + node->count + own[1].first_edge - own->first_edge));
        if (id != variable)
            state->values[id] = sd_csp_evaluate(node, state->values, state->scratch);
        int64_t value = state->values[id].integer;
        *conflicts += own->is_required && !value;
        for (uint32_t edge = own->first_edge; edge < own[1].first_edge; edge++) {
            sd_local_node *parent = &state->nodes[state->edges[edge].parent];
            if (!parent->counts || !parent->is_required) continue;
            uint64_t place = (uint64_t)(value - parent->least), *taken = (uint64_t *)parent->counts;
            *conflicts += (int64_t)(taken[place / 64] >> place % 64 & 1);
            if (placing) taken[place / 64] |= UINT64_C(1) << place % 64;
        }
    } while ((id = next[id]));
    return SD_OK;
}

static sd_status place(sd_local_search *search, const uint32_t *next, uint32_t variable) {
    sd_local_state *state = &search->state;
    sd_local_seat seat = search->orders.seats[variable];
    sd_local_order *order = seat.order == SD_NO_ID ? NULL : &search->orders.list.items[seat.order];
    const sd_csp_domain *domain = &state->problem->domains[variable];
    /* In a permutation it may take the item of any later position, if those are still unplaced. */
    bool is_free = !order || (!order->is_tour && order->ascends);
    uint64_t choices = !is_free ? 0 : order ? order->size - seat.index : domain->size;
    uint64_t first = choices ? sd_random_below(&search->random, choices) : 0;
    sd_csp_value best = state->values[variable];
    int64_t fewest = INT64_MAX, conflicts;
    for (uint64_t tried = 0; tried < SD_MIN(choices, GREEDY_TRIES) && fewest > 0; tried++) {
        uint64_t choice = choices > GREEDY_TRIES ? sd_random_below(&search->random, choices)
                                                 : (first + tried) % choices;
        state->values[variable].integer =
            order ? sd_csp_domain_at(&order->pool, order->items[seat.index + choice])
                  : sd_csp_domain_at(domain, choice);
        SD_TRY(weigh(state, next, variable, false, &conflicts));
        if (conflicts < fewest) fewest = conflicts, best = state->values[variable];
    }
    state->values[variable] = best;
    if (order && is_free)
        sd_local_order_swap(order, seat.index,
                            order->positions[sd_csp_domain_rank(&order->pool, best.integer)]);
    return weigh(state, next, variable, true, &conflicts);
}

sd_status sd_local_start_greedy(sd_local_search *search) {
    sd_local_state *state = &search->state;
    uint32_t *next = NULL;
    SD_TRY(SD_RESIZE(search->run, next, state->model->node_count));
    SD_TRY(chain_by_last_variable(state, next));
    for (uint32_t id = 0; id < state->model->node_count; id++)
        if (state->nodes[id].counts) sd_local_clear_counts(state, id);
    for (uint32_t variable = 0; variable < state->model->variable_count; variable++)
        SD_TRY(place(search, next, variable));
    sd_block_free(next);
    return sd_local_load_orders(search);
}
