/* The start of min_conflicts. A constraint is judged once its last variable is placed, and an
 * all_different as each operand is. Until the state is loaded, a tally's `counts` hold one bit for
 * each value, so that they stay in the cache. */
#include "csp/local/search.h"
#include "model/csp/evaluate.h"

enum { TRIES = 128 };

/* Where a tally sees a node: at the bit `weight * value + offset`. */
typedef struct mark {
    uint32_t node;
    uint64_t *taken;
    int64_t weight, offset;
} mark;

typedef struct placer {
    sd_local_search *search;
    sd_local_state *state;
    /* Chains the nodes whose last variable is the same: that first, operands before their parents,
     * and ending with 0. Globals are left out. */
    uint32_t *next;
    SD_VEC(mark) marks; /* of the variable at hand and its chain */
} placer;

/* Also evaluates the nodes that read no variable. */
static sd_status chain_by_last_variable(sd_local_state *state, uint32_t *next) {
    const sd_csp_model *model = state->model;
    uint32_t *last = NULL; /* 1 + the variable, or 0 for a constant */
    SD_TRY(SD_RESIZE(state->run, last, model->node_count));
    for (uint32_t variable = 0; variable < model->variable_count; variable++)
        last[variable] = variable + 1;
    for (uint32_t id = model->variable_count; id < model->node_count; id++) {
        const sd_csp_node *node = &model->nodes[id];
        SD_TRY(sd_tick(state->run, 1 + node->count));
        for (uint32_t i = 0; i < node->count; i++)
            last[id] = SD_MAX(last[id], last[node->operands[i]]);
        if (!last[id]) state->values[id] = sd_csp_evaluate(node, state->values, state->scratch);
    }
    for (uint32_t id = model->node_count; id-- > model->variable_count;) {
        SD_TRY(sd_tick(state->run, 1));
        if (!last[id] || sd_csp_is_global(model->nodes[id].op)) continue;
        next[id] = next[last[id] - 1];
        next[last[id] - 1] = id;
    }
    sd_block_free(last);
    return SD_OK;
}

static sd_status find_marks(placer *p, uint32_t id) {
    const sd_local_state *state = p->state;
    size_t count = 0;
    do {
        const sd_local_edge *edge = state->edges + state->nodes[id].first_edge,
                            *end = state->edges + state->nodes[id].first_test;
        SD_TRY(sd_tick(state->run, 4 + (end - edge)));
        SD_TRY(SD_RESERVE(state->run, p->marks, count + (size_t)(end - edge)));
        for (; edge < end; edge++) {
            sd_local_tally *tally = state->nodes[edge->parent].tally;
            if (!tally || !state->nodes[edge->parent].is_required) continue;
            sd_csp_view view = tally->views ? tally->views[edge->operand] : (sd_csp_view){1, 0};
            p->marks.items[count++] =
                (mark){id, (uint64_t *)tally->counts, view.weight, view.offset - tally->least};
        }
    } while ((id = p->next[id]));
    p->marks.count = count;
    return SD_OK;
}

SD_INLINE uint64_t bit_of(const mark *m, int64_t value) {
    return (uint64_t)(m->weight * value + m->offset);
}

/* Gives a variable a value, and counts its conflicts with those placed before it. Unless it
 * `has_chain`, only tallies can see any. */
SD_INLINE sd_status weigh(const placer *p, uint32_t variable, bool has_chain, int64_t value,
                          int64_t *conflicts) {
    sd_local_state *state = p->state;
    sd_csp_value *values = state->values;
    values[variable].integer = value;
    *conflicts = 0;
    for (uint32_t id = variable; has_chain;) {
        *conflicts += state->nodes[id].is_required && !values[id].integer;
        if (!(id = p->next[id])) break;
        SD_TRY(sd_csp_evaluate_in(state->run, &state->model->nodes[id], values, state->scratch,
                                  &values[id]));
    }
    for (const mark *m = p->marks.items; m < p->marks.items + p->marks.count; m++) {
        uint64_t bit = bit_of(m, has_chain ? values[m->node].integer : value);
        *conflicts += (int64_t)(m->taken[bit / 64] >> bit % 64 & 1);
    }
    return SD_OK;
}

static sd_status give(const placer *p, uint32_t variable, int64_t value) {
    return weigh(p, variable, true, value, &(int64_t){0});
}

/* Gives a variable the best of `count` values of a domain: those whose `ranks` are listed, or else
 * the first. `*best` is its place among them. */
SD_INLINE sd_status choose(const placer *p, uint32_t variable, bool has_chain, sd_csp_domain domain,
                           const uint32_t *ranks, uint64_t count, uint64_t *best) {
    sd_random random = p->search->random;
    uint64_t choice = 0, tried = 0;
    int64_t fewest = INT64_MAX, conflicts;
    do {
        choice = count > TRIES || !tried ? sd_random_below(&random, count) : (choice + 1) % count;
        SD_TRY(weigh(p, variable, has_chain,
                     sd_csp_domain_at(&domain, ranks ? ranks[choice] : choice), &conflicts));
        *best = conflicts < fewest ? choice : *best;
        fewest = SD_MIN(fewest, conflicts);
    } while (++tried < SD_MIN(count, TRIES) && conflicts > 0);
    p->search->random = random;
    p->state->run->fuel -= (int64_t)(tried * p->marks.count);
    return conflicts ? give(p, variable, sd_csp_domain_at(&domain, ranks ? ranks[*best] : *best))
                     : SD_OK;
}

/* In such an order a variable may take the item of any later position, as those are unplaced. */
static bool is_free(const sd_local_order *order) { return !order->is_tour && order->ascends; }

SD_INLINE sd_status place(const placer *p, uint32_t variable, bool has_chain) {
    sd_local_search *search = p->search;
    sd_local_seat seat = search->orders.seats[variable];
    uint64_t best = 0;
    if (seat.order == SD_NO_ID) {
        const sd_csp_domain *domain = &p->state->problem->domains[variable];
        return domain->size ? choose(p, variable, has_chain, *domain, NULL, domain->size, &best)
                            : give(p, variable, sd_local_random_value(search, variable).integer);
    }
    sd_local_order *order = &search->orders.list.items[seat.order];
    if (!is_free(order)) {
        sd_csp_value value;
        sd_local_order_reads(order, order->is_tour ? order->positions[seat.index] : seat.index,
                             &value);
        return give(p, variable, value.integer);
    }
    SD_TRY(choose(p, variable, has_chain, order->pool, order->items + seat.index,
                  order->size - seat.index, &best));
    sd_local_order_swap(order, seat.index, seat.index + (uint32_t)best);
    return SD_OK;
}

static sd_status place_all(placer *p) {
    const sd_local_state *state = p->state;
    for (uint32_t variable = 0; variable < state->model->variable_count; variable++) {
        SD_TRY(find_marks(p, variable));
        SD_TRY(p->next[variable] || state->nodes[variable].is_required ? place(p, variable, true)
                                                                       : place(p, variable, false));
        for (const mark *m = p->marks.items; m < p->marks.items + p->marks.count; m++) {
            uint64_t bit = bit_of(m, state->values[m->node].integer);
            m->taken[bit / 64] |= UINT64_C(1) << bit % 64;
        }
    }
    return SD_OK;
}

sd_status sd_local_start_greedy(sd_local_search *search) {
    placer p = {search, &search->state};
    const sd_csp_model *model = search->state.model;
    SD_TRY(SD_RESIZE(search->run, p.next, model->node_count));
    SD_TRY(chain_by_last_variable(p.state, p.next));
    for (size_t i = 0; i < search->orders.list.count; i++)
        if (!is_free(&search->orders.list.items[i]))
            SD_TRY(sd_local_shuffle(search, &search->orders.list.items[i]));
    SD_TRY(place_all(&p));
    sd_block_free(p.next);
    SD_VEC_FREE(p.marks);
    SD_TRY(sd_local_load_orders(search));
    return sd_local_follow_all(&search->forecaster, &search->state);
}
