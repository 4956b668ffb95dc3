#include "csp/local/forecast.h"

enum { MOST_ENTRIES = 1 << 21 };

typedef struct limits {
    bool is_plain;
    int64_t low, high;
} limits;

typedef struct ranked_share {
    uint32_t rank;
    sd_local_share share;
} ranked_share;

typedef struct pairing {
    uint32_t other; /* a variable or a constant */
    sd_local_match match;
} pairing;

typedef struct analyst {
    sd_local_state *state;
    sd_run *scratch;
    sd_state_table sums; /* numbers `limits` */
    SD_VEC(limits) limits;
    size_t entries;
    SD_VEC(pairing) pairings;
    /* Of the variable at hand. */
    uint32_t variable;
    const sd_csp_domain *domain;
    bool is_plain;
    SD_VEC(ranked_share) shares;
} analyst;

#define EACH_EDGE(edge, state, id)                                                                 \
    for (const sd_local_edge *edge = (state)->edges + (state)->nodes[id].first_edge;               \
         edge < (state)->edges + (state)->nodes[(id) + 1].first_edge; edge++)

static bool has_parents(const sd_local_state *state, uint32_t id) {
    return state->nodes[id].first_edge < state->nodes[id + 1].first_edge;
}

/* Takes in one parent of a sum, if it is a required comparison with a constant, and the first on
 * its side. */
static bool add_limit(const sd_local_state *state, sd_local_edge edge, limits *found) {
    const sd_csp_node *node = &state->model->nodes[edge.parent];
    if (node->op != SD_CSP_EQUAL && node->op != SD_CSP_LESS && node->op != SD_CSP_LESS_EQUAL)
        return false;
    if (!state->nodes[edge.parent].is_required || has_parents(state, edge.parent) ||
        edge.parent == state->model->cost)
        return false;
    const sd_csp_node *other = &state->model->nodes[node->operands[1 - edge.operand]];
    bool caps = node->op == SD_CSP_EQUAL || edge.operand == 0,
         floors = node->op == SD_CSP_EQUAL || edge.operand == 1;
    if (other->op != SD_CSP_CONSTANT || (caps && found->high < SD_CSP_HUGE) ||
        (floors && found->low > -SD_CSP_HUGE))
        return false;
    if (caps) found->high = other->min.integer - (node->op == SD_CSP_LESS);
    if (floors) found->low = other->min.integer + (node->op == SD_CSP_LESS);
    return true;
}

/* Sets `*found` to NULL unless the node is a sum that only limits and the cost read. */
static sd_status find_limits(analyst *a, uint32_t id, const limits **found) {
    const sd_local_state *state = a->state;
    uint32_t number;
    *found = NULL;
    if (state->nodes[id].op != SD_CSP_LINEAR || state->nodes[id].is_graded) return SD_OK;
    SD_TRY(sd_state_table_add(a->scratch, &a->sums, &(uint64_t){id}, &number));
    if (number == a->limits.count) {
        limits added = {true, -SD_CSP_HUGE, SD_CSP_HUGE};
        EACH_EDGE(edge, state, id)
            added.is_plain = added.is_plain && add_limit(state, *edge, &added);
        SD_TRY(SD_PUSH(a->scratch, a->limits, added));
    }
    if (a->limits.items[number].is_plain) *found = &a->limits.items[number];
    return SD_OK;
}

/* Notes that at one rank of the variable, the operand at the end of an edge is `value` more. */
static sd_status add_share(analyst *a, sd_local_edge edge, uint64_t rank, int64_t value) {
    const limits *found;
    SD_TRY(sd_tick(a->scratch, 4));
    SD_TRY(find_limits(a, edge.parent, &found));
    a->is_plain &= found && ++a->entries < MOST_ENTRIES;
    if (!a->is_plain || value == 0) return SD_OK;
    int64_t amount = a->state->model->nodes[edge.parent].weights[edge.operand] * value;
    return SD_PUSH(
        a->scratch, a->shares,
        (ranked_share){(uint32_t)rank,
                       {&a->state->nodes[edge.parent].total, amount, found->low, found->high}});
}

static sd_status add_test(analyst *a, sd_local_edge test) {
    const sd_local_state *state = a->state;
    const sd_csp_node *other = &state->model->nodes[test.operand];
    int sign = state->nodes[test.parent].op == SD_CSP_EQUAL ? 1 : -1;
    sd_local_match match = {a->variable, state->nodes[test.parent].is_required};
    a->is_plain &= other->op == SD_CSP_CONSTANT || other->op == SD_CSP_VARIABLE;
    EACH_EDGE(edge, state, test.parent) {
        const sd_csp_node *sum = &state->model->nodes[edge->parent];
        if (other->op == SD_CSP_CONSTANT) {
            bool can_match = sd_csp_domain_has(a->domain, other->min.integer);
            SD_TRY(add_share(a, *edge, sd_csp_domain_rank(a->domain, other->min.integer),
                             can_match ? sign : 0));
        } else if (edge->parent == state->model->cost && sum->op == SD_CSP_LINEAR &&
                   !has_parents(state, edge->parent) && !state->nodes[edge->parent].is_graded) {
            match.cost = sign * sum->weights[edge->operand];
        } else {
            a->is_plain = false;
        }
        if (!a->is_plain) break;
    }
    return match.conflicts || match.cost
               ? SD_PUSH(a->scratch, a->pairings, (pairing){test.operand, match})
               : SD_OK;
}

/* The variable is itself in a sum, or indexes a list of constants whose item is. */
static sd_status add_amounts(analyst *a, sd_local_edge own) {
    const sd_csp_node *parent = &a->state->model->nodes[own.parent];
    bool is_lookup = parent->op == SD_CSP_LOOKUP && parent->count == 1 && !parent->is_real &&
                     !a->state->nodes[own.parent].is_graded;
    for (uint64_t rank = 0; rank < a->domain->size && a->is_plain; rank++) {
        int64_t value = sd_csp_domain_at(a->domain, rank);
        if (!is_lookup) SD_TRY(add_share(a, own, rank, value));
        else
            EACH_EDGE(edge, a->state, own.parent)
                SD_TRY(add_share(a, *edge, rank, parent->table->cells[value].integer));
    }
    return SD_OK;
}

static sd_status analyse(analyst *a, uint32_t variable) {
    const sd_local_state *state = a->state;
    uint32_t cost = state->problem->optimises ? state->model->cost : SD_NO_ID;
    a->domain = &state->problem->domains[variable];
    a->variable = variable;
    a->shares.count = 0;
    a->is_plain = variable != cost && !state->nodes[variable].is_graded &&
                  a->entries + a->domain->size < MOST_ENTRIES;
    EACH_EDGE(edge, state, variable) {
        a->is_plain &= edge->parent != cost || state->nodes[cost].op == SD_CSP_LINEAR;
        if (!a->is_plain) break;
        SD_TRY(sd_tick(a->scratch, 2));
        bool is_test = edge >= state->edges + state->nodes[variable].first_test;
        SD_TRY(is_test ? add_test(a, *edge) : add_amounts(a, *edge));
    }
    return SD_OK;
}

static sd_status keep(analyst *a, sd_local_forecaster *forecaster, sd_local_outlook *outlook) {
    sd_run *run = a->state->run;
    SD_TRY(SD_ALLOC(run, outlook->prospects, a->domain->size + 1));
    SD_TRY(SD_RESERVE(run, forecaster->shares, forecaster->shares.count + a->shares.count));
    sd_local_prospect *own = outlook->prospects;
    for (size_t i = 0; i < a->shares.count; i++) own[a->shares.items[i].rank].first_share++;
    for (uint64_t rank = 0; rank <= a->domain->size; rank++)
        own[rank].first_share = (uint32_t)(forecaster->shares.count += own[rank].first_share);
    for (const ranked_share *next = a->shares.items; next < a->shares.items + a->shares.count;
         next++)
        forecaster->shares.items[--own[next->rank].first_share] = next->share;
    a->entries += a->domain->size;
    return sd_tick(a->scratch, (int64_t)a->domain->size / 4);
}

/* Of a value in the domain. */
SD_INLINE uint64_t rank_in(const sd_csp_domain *domain, int64_t value) {
    return domain->values ? sd_csp_domain_rank(domain, value)
                          : (uint64_t)(value - domain->min.integer);
}

/* Adds a match, `sign` times, to its follower's prospect of a value. */
SD_INLINE void count_match(const sd_local_forecaster *forecaster, const sd_local_state *state,
                           sd_local_match match, int64_t value, int sign) {
    const sd_csp_domain *domain = &state->problem->domains[match.follower];
    if (!sd_csp_domain_has(domain, value)) return;
    sd_local_prospect *prospect =
        &forecaster->outlooks[match.follower].prospects[rank_in(domain, value)];
    prospect->conflicts += sign * match.conflicts;
    prospect->cost += sign * match.cost;
}

/* Files each match with the variable that is followed. One with a constant is counted for good. */
static sd_status file_matches(analyst *a, sd_local_forecaster *forecaster) {
    const sd_csp_model *model = a->state->model;
    sd_local_outlook *outlooks = forecaster->outlooks;
    const pairing *first = a->pairings.items, *end = first + a->pairings.count;
    uint32_t total = 0;
    for (const pairing *p = first; p < end; p++) {
        SD_TRY(sd_tick(a->scratch, 1));
        if (p->other < model->variable_count) outlooks[p->other].match_count++;
        else count_match(forecaster, a->state, p->match, model->nodes[p->other].min.integer, 1);
    }
    for (uint32_t variable = 0; variable < model->variable_count; variable++) {
        SD_TRY(sd_tick(a->scratch, 1));
        outlooks[variable].first_match = total += outlooks[variable].match_count;
        outlooks[variable].followed = SD_CSP_HUGE; /* in no domain */
    }
    SD_TRY(SD_ALLOC(a->state->run, forecaster->matches, total));
    while (end-- > first) {
        SD_TRY(sd_tick(a->scratch, 1));
        if (end->other < model->variable_count)
            forecaster->matches[--outlooks[end->other].first_match] = end->match;
    }
    return SD_OK;
}

static sd_status analyse_all(analyst *a, sd_local_forecaster *forecaster) {
    for (uint32_t variable = 0; variable < a->state->model->variable_count; variable++) {
        SD_TRY(sd_tick(a->scratch, 1));
        uint64_t size = a->state->problem->domains[variable].size;
        if (size == 0 || size > SD_LOCAL_MOST_LISTED) continue;
        size_t paired = a->pairings.count;
        SD_TRY(analyse(a, variable));
        if (a->is_plain) SD_TRY(keep(a, forecaster, &forecaster->outlooks[variable]));
        else a->pairings.count = paired;
    }
    return a->pairings.count ? file_matches(a, forecaster) : SD_OK;
}

sd_status sd_local_forecaster_init(sd_local_state *state, sd_local_forecaster *forecaster) {
    sd_run scratch;
    SD_TRY(SD_ALLOC(state->run, forecaster->outlooks, state->model->variable_count));
    sd_run_fork(state->run, &scratch);
    return sd_run_join(&scratch,
                       analyse_all(&(analyst){state, &scratch, {.words = 1}}, forecaster));
}

static void follow(sd_local_forecaster *forecaster, const sd_local_state *state, size_t variable) {
    sd_local_outlook *outlook = &forecaster->outlooks[variable];
    const sd_local_match *matches = forecaster->matches + outlook->first_match;
    int64_t old = outlook->followed, value = outlook->followed = state->values[variable].integer;
    for (uint32_t i = 0; i < outlook->match_count; i++) {
        count_match(forecaster, state, matches[i], old, -1);
        count_match(forecaster, state, matches[i], value, 1);
    }
    state->run->fuel -= outlook->match_count;
}

sd_status sd_local_follow_all(sd_local_forecaster *forecaster, const sd_local_state *state) {
    for (uint32_t v = 0; forecaster->matches && v < state->model->variable_count; v++) {
        SD_TRY(sd_tick(state->run, 1));
        follow(forecaster, state, v);
    }
    return SD_OK;
}

void sd_local_follow_trail(sd_local_forecaster *forecaster, const sd_local_state *state) {
    for (size_t i = 0; forecaster->matches && i < state->trail.count; i++) {
        size_t node = ((uintptr_t)state->trail.items[i].place - (uintptr_t)state->values) /
                      sizeof *state->values;
        if (node < state->model->variable_count) follow(forecaster, state, node);
    }
}

SD_INLINE int64_t gap_of(const sd_local_share *share, int64_t total) {
    return SD_MIN(SD_MAX(SD_MAX(share->low - total, total - share->high), 0), SD_LOCAL_WIDEST_GAP);
}

/* Adds a value's shares to their sums, `sign` times. Returns the change in conflicts. */
SD_INLINE int64_t shift(const sd_local_forecaster *forecaster, const sd_local_prospect *prospect,
                        int sign) {
    int64_t conflicts = 0;
    for (uint32_t i = prospect->first_share; i < prospect[1].first_share; i++) {
        const sd_local_share *share = &forecaster->shares.items[i];
        conflicts -= gap_of(share, *share->total);
        conflicts += gap_of(share, *share->total += sign * share->amount);
    }
    return conflicts;
}

SD_INLINE const sd_local_prospect *prospect_of(const sd_local_forecaster *forecaster,
                                               const sd_local_state *state, uint32_t variable,
                                               int64_t value) {
    const sd_local_prospect *prospect =
        &forecaster->outlooks[variable]
             .prospects[rank_in(&state->problem->domains[variable], value)];
    state->run->fuel -= prospect[1].first_share - prospect->first_share;
    return prospect;
}

/* Moves a variable's shares from one value to another, and adds to `change` all but what they
 * cost. */
SD_INLINE void pretend(const sd_local_forecaster *forecaster, const sd_local_prospect *from,
                       const sd_local_prospect *to, sd_local_change *change) {
    change->conflicts += to->conflicts - from->conflicts + shift(forecaster, from, -1);
    change->conflicts += shift(forecaster, to, 1);
    change->cost += to->cost - from->cost;
}

SD_INLINE void take_back(const sd_local_forecaster *forecaster, const sd_local_prospect *from,
                         const sd_local_prospect *to) {
    shift(forecaster, to, -1);
    shift(forecaster, from, 1);
}

/* What shares have added to the cost. */
static int64_t shifted_cost(const sd_local_state *state) {
    uint32_t cost = state->model->cost;
    if (!state->problem->optimises || state->nodes[cost].op != SD_CSP_LINEAR) return 0;
    return state->nodes[cost].total - state->values[cost].integer;
}

sd_local_change sd_local_forecast_set(const sd_local_forecaster *forecaster, sd_local_state *state,
                                      uint32_t variable, int64_t value) {
    const sd_local_prospect *from = prospect_of(forecaster, state, variable,
                                                state->values[variable].integer),
                            *to = prospect_of(forecaster, state, variable, value);
    sd_local_change change = {0};
    pretend(forecaster, from, to, &change);
    change.cost += shifted_cost(state);
    take_back(forecaster, from, to);
    return change;
}

void sd_local_forecast_all(const sd_local_forecaster *forecaster, sd_local_state *state,
                           uint32_t variable, sd_local_change *changes) {
    const sd_local_prospect *all = forecaster->outlooks[variable].prospects,
                            *old = prospect_of(forecaster, state, variable,
                                               state->values[variable].integer);
    uint64_t size = state->problem->domains[variable].size;
    int64_t conflicts = shift(forecaster, old, -1) - old->conflicts;
    for (uint64_t rank = 0; rank < size; rank++) {
        changes[rank].conflicts =
            conflicts + all[rank].conflicts + shift(forecaster, &all[rank], 1);
        changes[rank].cost = all[rank].cost - old->cost + shifted_cost(state);
        shift(forecaster, &all[rank], -1);
    }
    shift(forecaster, old, 1);
    state->run->fuel -= all[size].first_share - all->first_share;
}

/* What it would bring if two variables that have forecasts were equal. */
static sd_local_change match_of(const sd_local_forecaster *forecaster, uint32_t a, uint32_t b) {
    const sd_local_outlook *outlook = &forecaster->outlooks[a];
    sd_local_change both = {0};
    uint32_t place = outlook->first_match, end = place + outlook->match_count;
    for (uint32_t count = outlook->match_count; count > 1; count -= count / 2)
        place += forecaster->matches[place + count / 2 - 1].follower < b ? count / 2 : 0;
    for (; place < end && forecaster->matches[place].follower == b; place++) {
        both.conflicts += forecaster->matches[place].conflicts;
        both.cost += forecaster->matches[place].cost;
    }
    return both;
}

sd_local_change sd_local_forecast_exchange(const sd_local_forecaster *forecaster,
                                           sd_local_state *state, uint32_t a, uint32_t b) {
    int64_t first = state->values[a].integer, second = state->values[b].integer;
    const sd_local_prospect *a_from = prospect_of(forecaster, state, a, first),
                            *a_to = prospect_of(forecaster, state, a, second),
                            *b_from = prospect_of(forecaster, state, b, second),
                            *b_to = prospect_of(forecaster, state, b, first);
    /* Each one's prospect has it join the other, which in truth has left. */
    sd_local_change both = match_of(forecaster, a, b),
                    change = {-2 * both.conflicts, -2 * both.cost};
    pretend(forecaster, a_from, a_to, &change);
    pretend(forecaster, b_from, b_to, &change);
    change.cost += shifted_cost(state);
    take_back(forecaster, b_from, b_to);
    take_back(forecaster, a_from, a_to);
    return change;
}
