#include "csp/local/search.h"

enum {
    SAMPLES = 64,
    FEW_VALUES = 16,
    LONGEST_SEGMENT = 3,
    LONGEST_CLIMB = 4,
};

static uint32_t below(sd_local_search *search, uint64_t bound) {
    return (uint32_t)sd_random_below(&search->random, bound);
}

static sd_local_order *order_of(const sd_local_search *search, uint32_t variable,
                                uint32_t *position) {
    sd_local_seat seat = search->orders.seats[variable];
    if (seat.order == SD_NO_ID) return NULL;
    sd_local_order *order = &search->orders.list.items[seat.order];
    *position = order->is_tour ? order->positions[seat.index] : seat.index;
    return order;
}

/* Whether an operand helps to break its node; for most nodes, any might. */
static bool is_culprit(const sd_local_state *state, uint32_t id, uint32_t index) {
    const sd_local_node *own = &state->nodes[id];
    uint32_t operand = state->model->nodes[id].operands[index];
    int64_t value = state->values[operand].integer;
    bool helps = own->tally && own->total
                     ? own->tally->counts[sd_local_tally_place(own->tally, index, value)] > 1
                     : own->op != SD_CSP_AND || !own->gap || !value;
    return helps && state->nodes[operand].op != SD_CSP_CONSTANT;
}

uint32_t sd_local_blame(sd_local_search *search, uint32_t id) {
    const sd_local_state *state = &search->state;
    while (id >= state->model->variable_count) {
        const sd_csp_node *node = &state->model->nodes[id];
        if (node->count == 0) return SD_NO_ID;
        uint32_t index = below(search, node->count), skipped = 0;
        if (node->op == SD_CSP_ELEMENT)
            index = below(search, 2) ? 0 : 1 + (uint32_t)state->values[node->operands[0]].integer;
        for (; skipped < node->count && !is_culprit(state, id, index); skipped++)
            index = index + 1 < node->count ? index + 1 : 0;
        search->run->fuel -= skipped;
        id = node->operands[index];
    }
    return id;
}

/* Another variable of some sum or global that this one is in, or SD_NO_ID. In one as long as the
 * list of variables, any will do, and is far quicker to draw. */
static uint32_t find_relative(sd_local_search *search, uint32_t id) {
    const sd_local_state *state = &search->state;
    for (int climbed = 0; climbed < LONGEST_CLIMB; climbed++) {
        uint32_t first = state->nodes[id].first_edge,
                 count = state->nodes[id + 1].first_edge - first;
        if (count == 0) break;
        id = state->edges[first + below(search, count)].parent;
        if (state->model->nodes[id].count > 2) break;
    }
    if (state->model->nodes[id].count >= state->model->variable_count)
        return sd_local_any_variable(search);
    return sd_local_blame(search, id);
}

static bool can_exchange(const sd_local_search *search, uint32_t a, uint32_t b) {
    const sd_csp_domain *domains = search->state.problem->domains;
    const sd_csp_value *values = search->state.values;
    return b != SD_NO_ID && search->orders.seats[b].order == SD_NO_ID && domains[b].size &&
           values[a].integer != values[b].integer &&
           sd_csp_domain_has(&domains[a], values[b].integer) &&
           sd_csp_domain_has(&domains[b], values[a].integer);
}

static sd_csp_value nearby_value(sd_local_search *search, uint32_t variable) {
    const sd_csp_domain *domain = &search->state.problem->domains[variable];
    sd_csp_value now = search->state.values[variable];
    if (domain->size == 0) {
        /* Around the value, in a window that also shrinks towards it, for precision. */
        sd_gene range = sd_local_real_range(domain);
        double reach = fmax(range.high / 2 - range.low / 2, fabs(now.real) / 2) *
                       (below(search, 2) ? 2 : 1e-4);
        range = (sd_gene){fmax(domain->min.real, now.real - reach),
                          fmin(domain->max.real, now.real + reach)};
        double value = sd_gene_mutate(&range, now.real, &search->random);
        return isfinite(value) ? (sd_csp_value){.real = value} : now;
    }
    uint64_t rank = sd_csp_domain_rank(domain, now.integer), last = domain->size - 1;
    if (last > 0 && (last < FEW_VALUES || sd_local_is_nominal(&search->state, variable))) {
        uint64_t other = sd_random_below(&search->random, last);
        return (sd_csp_value){sd_csp_domain_at(domain, other + (other >= rank))};
    }
    /* As an offset from the present rank, which a double holds exactly where it matters. */
    sd_gene offsets = {-(double)rank, (double)(last - rank), true};
    int64_t offset =
        (int64_t)fmax(-0x1p62, fmin(0x1p62, sd_gene_mutate(&offsets, 0, &search->random)));
    uint64_t chosen =
        offset < 0 ? rank - SD_MIN(rank, -(uint64_t)offset) : SD_MIN(last, rank + (uint64_t)offset);
    if (chosen == rank) chosen = rank < last ? rank + 1 : 0;
    return (sd_csp_value){sd_csp_domain_at(domain, chosen)};
}

/* Moves `length` items, starting at `from`, to just after the position `to`. */
static sd_local_move insertion(sd_local_order *order, uint32_t from, uint32_t length, uint32_t to) {
    uint32_t last = SD_MIN(from + length, order->size) - 1;
    if (to > last) return (sd_local_move){SD_MOVE_ROTATE, from, to, last + 1 - from, order};
    if (to + 1 < from) return (sd_local_move){SD_MOVE_ROTATE, to + 1, last, from - to - 1, order};
    return (sd_local_move){SD_MOVE_REVERSE, from, last, .order = order};
}

/* Brings the item at `position` next to one of its nearest. */
static sd_local_move shortcut(sd_local_search *search, sd_local_order *order, uint32_t position) {
    size_t choice =
        (size_t)order->items[position] * order->nearest_count + below(search, order->nearest_count);
    uint32_t other = order->positions[order->nearest[choice]], side = below(search, 2);
    if (order->is_symmetric && below(search, 2))
        return (sd_local_move){SD_MOVE_REVERSE, SD_MIN(position, other) + side,
                               SD_MAX(position, other) + side - 1, .order = order};
    uint32_t extra = below(search, order->is_symmetric ? LONGEST_SEGMENT : order->size / 4 + 1);
    if (side) return insertion(order, position, extra + 1, other);
    extra = SD_MIN(extra, position);
    return insertion(order, position - extra, extra + 1, (other ? other : order->size) - 1);
}

/* Without a cost or a tour, who is next to whom rarely matters, and swaps are the cheapest. */
static bool only_swaps(const sd_local_search *search, const sd_local_order *order) {
    return !order->is_tour && !search->state.problem->optimises;
}

static sd_local_move rearrangement(sd_local_order *order, uint32_t position, uint32_t other,
                                   uint64_t way) {
    if (way == 0) return (sd_local_move){SD_MOVE_SWAP, position, other, .order = order};
    if (way == 1) return insertion(order, position, 1, other);
    return (sd_local_move){SD_MOVE_REVERSE, SD_MIN(position, other), SD_MAX(position, other),
                           .order = order};
}

sd_local_move sd_local_random_move(sd_local_search *search, uint32_t variable) {
    uint32_t position;
    sd_local_order *order = order_of(search, variable, &position);
    if (!order) {
        bool exchanges = search->state.problem->domains[variable].size && below(search, 3) == 0;
        uint32_t other = exchanges ? find_relative(search, variable) : SD_NO_ID;
        if (can_exchange(search, variable, other))
            return (sd_local_move){SD_MOVE_EXCHANGE, variable, other};
        return (sd_local_move){SD_MOVE_SET, variable, .value = nearby_value(search, variable)};
    }
    if (order->arcs && below(search, 8)) return shortcut(search, order, position);
    uint32_t way = only_swaps(search, order) || below(search, 2) ? 0 : 1 + below(search, 2);
    /* A long move costs more to evaluate, so its length is drawn evenly on a log scale. */
    uint32_t reach = order->size - 1;
    if (way && !order->arcs)
        reach = SD_MIN(reach, 2U << below(search, 32 - (uint32_t)__builtin_clz(reach)));
    uint32_t step = 1 + below(search, reach);
    uint32_t other =
        (below(search, 2) ? position + step : position + order->size - step) % order->size;
    return rearrangement(order, position, other, way);
}

uint64_t sd_local_move_count(const sd_local_search *search, uint32_t variable) {
    uint32_t position;
    const sd_local_order *order = order_of(search, variable, &position);
    if (order) return (uint64_t)order->size * (only_swaps(search, order) ? 1 : 3);
    uint64_t size = search->state.problem->domains[variable].size;
    return size && size <= SD_LOCAL_MOST_LISTED ? size : SAMPLES;
}

sd_local_move sd_local_move_at(sd_local_search *search, uint32_t variable, uint64_t index) {
    uint32_t position;
    sd_local_order *order = order_of(search, variable, &position);
    if (order)
        return rearrangement(order, position, (uint32_t)(index % order->size), index / order->size);
    const sd_csp_domain *domain = &search->state.problem->domains[variable];
    bool is_listed = domain->size && domain->size <= SD_LOCAL_MOST_LISTED;
    return (sd_local_move){SD_MOVE_SET, variable,
                           .value = is_listed ? (sd_csp_value){sd_csp_domain_at(domain, index)}
                                              : nearby_value(search, variable)};
}

static inline double arc(const sd_local_order *order, uint32_t from, uint32_t to) {
    return order->arcs[(size_t)order->items[from] * order->size + order->items[to]];
}

bool sd_local_is_hopeless(const sd_local_search *search, const sd_local_move *move, double slack) {
    const sd_local_order *order = move->order;
    if (!order || !order->arcs || search->state.conflicts) return false;
    uint32_t a = SD_MIN(move->a, move->b), b = SD_MAX(move->a, move->b);
    if (b - a + 1 == order->size) return false;
    uint32_t before = (a ? a : order->size) - 1, after = b + 1 < order->size ? b + 1 : 0;
    double change = -arc(order, before, a) - arc(order, b, after);
    if (move->kind == SD_MOVE_ROTATE) {
        uint32_t middle = a + move->shift;
        change += arc(order, before, middle) + arc(order, b, a) + arc(order, middle - 1, after) -
                  arc(order, middle - 1, middle);
        return change > slack;
    }
    change += arc(order, before, b) + arc(order, a, after);
    if (move->kind == SD_MOVE_SWAP && b - a > 1)
        change += arc(order, b, a + 1) + arc(order, b - 1, a) - arc(order, a, a + 1) -
                  arc(order, b - 1, b);
    else if (!order->is_symmetric)
        for (uint32_t i = a; i < b; i++) change += arc(order, i + 1, i) - arc(order, i, i + 1);
    return change > slack;
}

static void reverse(sd_local_order *order, uint32_t low, uint32_t high) {
    for (; low < high; low++, high--) sd_local_order_swap(order, low, high);
}

static void rearrange(const sd_local_move *move, uint32_t shift) {
    if (move->kind == SD_MOVE_SWAP) {
        sd_local_order_swap(move->order, move->a, move->b);
        return;
    }
    if (move->kind == SD_MOVE_ROTATE) {
        reverse(move->order, move->a, move->a + shift - 1);
        reverse(move->order, move->a + shift, move->b);
    }
    reverse(move->order, move->a, move->b);
}

/* Sets the variables that the positions from `low` to `high` bear on. */
static sd_status follow(sd_local_state *state, const sd_local_order *order, uint32_t low,
                        uint32_t high) {
    for (int64_t position = (int64_t)low - order->is_tour; position <= high; position++) {
        sd_csp_value value;
        uint32_t variable = sd_local_order_reads(
            order, position < 0 ? order->size - 1 : (uint32_t)position, &value);
        if (variable != SD_NO_ID && state->values[variable].integer != value.integer)
            SD_TRY(sd_local_set(state, variable, value));
    }
    return sd_tick(state->run, (high - low) / 4);
}

sd_status sd_local_try(sd_local_search *search, const sd_local_move *move) {
    sd_local_state *state = &search->state;
    if (move->order) rearrange(move, move->shift);
    switch (move->kind) {
    case SD_MOVE_SET: SD_TRY(sd_local_set(state, move->a, move->value)); break;
    case SD_MOVE_EXCHANGE: {
        sd_csp_value first = state->values[move->a];
        SD_TRY(sd_local_set(state, move->a, state->values[move->b]));
        SD_TRY(sd_local_set(state, move->b, first));
        break;
    }
    case SD_MOVE_SWAP:
        SD_TRY(follow(state, move->order, move->a, move->a));
        SD_TRY(follow(state, move->order, move->b, move->b));
        break;
    default: SD_TRY(follow(state, move->order, move->a, move->b));
    }
    return sd_local_settle(state);
}

void sd_local_retract(sd_local_search *search, const sd_local_move *move) {
    sd_local_undo(&search->state);
    if (move->order) rearrange(move, move->b + 1 - move->a - move->shift);
}
