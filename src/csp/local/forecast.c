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

typedef struct analyst {
    sd_local_state *state;
    sd_run *scratch;
    sd_state_table sums; /* numbers `limits` */
    SD_VEC(limits) limits;
    size_t entries;
    /* Of the variable at hand. */
    const sd_csp_domain *domain;
    bool is_plain;
    SD_VEC(sd_local_match) matches;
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
    sd_local_match match = {test.operand, state->nodes[test.parent].is_required};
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
    return match.conflicts || match.cost ? SD_PUSH(a->scratch, a->matches, match) : SD_OK;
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
    a->matches.count = a->shares.count = 0;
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
    sd_local_match *matches;
    uint32_t *firsts;
    SD_TRY(SD_ALLOC(run, matches, a->matches.count));
    SD_TRY(SD_ALLOC(run, firsts, a->domain->size + 1));
    SD_TRY(SD_RESERVE(run, forecaster->shares, forecaster->shares.count + a->shares.count));
    for (size_t i = 0; i < a->matches.count; i++) matches[i] = a->matches.items[i];
    for (size_t i = 0; i < a->shares.count; i++) firsts[a->shares.items[i].rank]++;
    for (uint64_t rank = 0; rank <= a->domain->size; rank++)
        firsts[rank] = (uint32_t)(forecaster->shares.count += firsts[rank]);
    for (size_t i = 0; i < a->shares.count; i++)
        forecaster->shares.items[--firsts[a->shares.items[i].rank]] = a->shares.items[i].share;
    *outlook = (sd_local_outlook){matches, (uint32_t)a->matches.count, firsts};
    a->entries += a->domain->size;
    return sd_tick(a->scratch, (int64_t)a->domain->size / 4);
}

static sd_status analyse_all(analyst *a, sd_local_forecaster *forecaster) {
    for (uint32_t variable = 0; variable < a->state->model->variable_count; variable++) {
        SD_TRY(sd_tick(a->scratch, 1));
        uint64_t size = a->state->problem->domains[variable].size;
        if (size == 0 || size > SD_LOCAL_MOST_LISTED) continue;
        SD_TRY(analyse(a, variable));
        if (a->is_plain) SD_TRY(keep(a, forecaster, &forecaster->outlooks[variable]));
    }
    return SD_OK;
}

sd_status sd_local_forecaster_init(sd_local_state *state, sd_local_forecaster *forecaster) {
    sd_run scratch;
    SD_TRY(SD_ALLOC(state->run, forecaster->outlooks, state->model->variable_count));
    sd_run_fork(state->run, &scratch);
    return sd_run_join(&scratch,
                       analyse_all(&(analyst){state, &scratch, {.words = 1}}, forecaster));
}

SD_INLINE int64_t gap_of(const sd_local_share *share, int64_t total) {
    return SD_MIN(SD_MAX(SD_MAX(share->low - total, total - share->high), 0), SD_LOCAL_WIDEST_GAP);
}

/* Adds a rank's shares to their sums, `sign` times. Returns the change in conflicts. */
SD_INLINE int64_t shift(const sd_local_forecaster *forecaster, const sd_local_state *state,
                        uint32_t variable, uint64_t rank, int sign) {
    const uint32_t *first = forecaster->outlooks[variable].first_shares + rank;
    int64_t conflicts = 0;
    state->run->fuel -= first[1] - first[0];
    for (uint32_t i = first[0]; i < first[1]; i++) {
        const sd_local_share *share = &forecaster->shares.items[i];
        conflicts -= gap_of(share, *share->total);
        conflicts += gap_of(share, *share->total += sign * share->amount);
    }
    return conflicts;
}

/* Of a value in the domain. */
SD_INLINE uint64_t rank_in(const sd_csp_domain *domain, int64_t value) {
    return domain->values ? sd_csp_domain_rank(domain, value)
                          : (uint64_t)(value - domain->min.integer);
}

/* Sets the variable and the totals of its sums, and no other node. */
SD_INLINE int64_t move_shares(const sd_local_forecaster *forecaster, sd_local_state *state,
                              uint32_t variable, int64_t value) {
    const sd_csp_domain *domain = &state->problem->domains[variable];
    int64_t conflicts =
        shift(forecaster, state, variable, rank_in(domain, state->values[variable].integer), -1);
    state->values[variable].integer = value;
    return conflicts + shift(forecaster, state, variable, rank_in(domain, value), 1);
}

SD_INLINE void pretend(const sd_local_forecaster *forecaster, sd_local_state *state,
                       uint32_t variable, int64_t value, sd_local_change *change) {
    const sd_local_outlook *outlook = &forecaster->outlooks[variable];
    int64_t old = state->values[variable].integer;
    for (uint32_t i = 0; i < outlook->match_count; i++) {
        const sd_local_match *match = &outlook->matches[i];
        int64_t other = state->values[match->other].integer,
                sign = (other == value) - (other == old);
        change->conflicts += sign * match->conflicts;
        change->cost += sign * match->cost;
    }
    change->conflicts += move_shares(forecaster, state, variable, value);
    state->run->fuel -= outlook->match_count / 8;
}

/* What shares have added to the cost. */
static int64_t shifted_cost(const sd_local_state *state) {
    uint32_t cost = state->model->cost;
    if (!state->problem->optimises || state->nodes[cost].op != SD_CSP_LINEAR) return 0;
    return state->nodes[cost].total - state->values[cost].integer;
}

sd_local_change sd_local_forecast_set(const sd_local_forecaster *forecaster, sd_local_state *state,
                                      uint32_t variable, int64_t value) {
    sd_local_change change = {0};
    int64_t old = state->values[variable].integer;
    pretend(forecaster, state, variable, value, &change);
    change.cost += shifted_cost(state);
    move_shares(forecaster, state, variable, old);
    return change;
}

void sd_local_forecast_all(const sd_local_forecaster *forecaster, sd_local_state *state,
                           uint32_t variable, sd_local_change *changes) {
    const sd_local_outlook *outlook = &forecaster->outlooks[variable];
    const sd_csp_domain *domain = &state->problem->domains[variable];
    uint64_t old = rank_in(domain, state->values[variable].integer);
    shift(forecaster, state, variable, old, -1);
    for (uint64_t rank = 0; rank < domain->size; rank++) {
        int64_t conflicts = shift(forecaster, state, variable, rank, 1);
        changes[rank] = (sd_local_change){conflicts, shifted_cost(state)};
        shift(forecaster, state, variable, rank, -1);
    }
    shift(forecaster, state, variable, old, 1);
    for (const sd_local_match *match = outlook->matches;
         match < outlook->matches + outlook->match_count; match++) {
        int64_t other = state->values[match->other].integer;
        if (!sd_csp_domain_has(domain, other)) continue;
        changes[rank_in(domain, other)].conflicts += match->conflicts;
        changes[rank_in(domain, other)].cost += match->cost;
    }
    sd_local_change staying = changes[old];
    for (uint64_t rank = 0; rank < domain->size; rank++)
        changes[rank] = (sd_local_change){changes[rank].conflicts - staying.conflicts,
                                          changes[rank].cost - staying.cost};
    state->run->fuel -= outlook->match_count / 4;
}

sd_local_change sd_local_forecast_exchange(const sd_local_forecaster *forecaster,
                                           sd_local_state *state, uint32_t a, uint32_t b) {
    sd_local_change change = {0};
    int64_t first = state->values[a].integer, second = state->values[b].integer;
    pretend(forecaster, state, a, second, &change);
    pretend(forecaster, state, b, first, &change);
    change.cost += shifted_cost(state);
    move_shares(forecaster, state, a, first);
    move_shares(forecaster, state, b, second);
    return change;
}
