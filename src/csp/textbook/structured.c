/* `tree`, `cutset` and `tree_decomposition`: one dynamic program (bags.h), on three orderings.
 * For each assignment of the conditioned variables, messages go up, and solutions are then read off
 * from the roots down. */
#include "core/trace.h"
#include "csp/textbook/bags.h"
#include "csp/textbook/textbook.h"

#include <math.h>

/* Solutions are read off one cost at a time, the least first, until so many are held. */
enum { MOST_IN_ORDER = 256 };

typedef struct program {
    sd_csp_layout layout;
    sd_run *run;
    sd_csp_network *network;
    const sd_csp_problem *problem;
    sd_csp_answer *answer;
    uint32_t *ranks; /* of each variable's value */
    uint64_t *key;
    sd_count product;
    /* For reading off: every owned level in order, and the bag that each is the first of. */
    sd_csp_level *owned;
    sd_csp_bag **opened;
    uint32_t owned_count;
} program;

/* A depth-first walk over the consistent assignments of some levels. */
typedef struct walk {
    sd_csp_level *levels;
    uint32_t count, depth;
    int64_t base; /* the cost before the first level */
    bool is_started, is_traced;
    /* When reading off, a cost includes the best completion of each bag not yet begun, and is
     * limited at the end of each bag. */
    sd_csp_bag *const *opened;
    int64_t limit, least_beyond;
} walk;

static size_t dense_index(const program *p, const sd_csp_bag *bag) {
    size_t index = 0;
    for (uint32_t i = 0; i < bag->shared; i++) {
        uint32_t v = bag->levels[i].variable;
        index = index * p->network->variables[v].size + p->ranks[v];
    }
    return index;
}

static const uint64_t *key_of(const program *p, const sd_csp_bag *bag) {
    for (uint32_t i = 0; i < bag->shared; i++) {
        uint64_t rank = p->ranks[bag->levels[i].variable];
        p->key[i / 2] = i % 2 ? p->key[i / 2] << 32 | rank : rank;
    }
    return p->key;
}

/* The cost that a bag's message gives to its separator's current values. */
static int64_t consult(const program *p, sd_csp_bag *bag) {
    size_t index =
        bag->space ? dense_index(p, bag) : sd_state_table_find(&bag->keys, key_of(p, bag));
    if (index >= bag->message.count) return SD_CSP_BROKEN;
    bag->current = &bag->message.items[index];
    return bag->current->cost;
}

static int64_t cost_of_factors(const program *p, const sd_csp_factors *link) {
    int64_t total = 0;
    for (; link; link = link->next) {
        int64_t cost = sd_csp_factor_cost(p->network, link->factor);
        if (cost == SD_CSP_BROKEN) return cost;
        total += cost;
    }
    return total;
}

/* Gives the level's variable a value, and returns what that adds, or SD_CSP_BROKEN. */
static int64_t try_value(const program *p, const sd_csp_level *level, uint32_t rank) {
    uint32_t v = level->variable;
    const sd_csp_outcome *marginal = p->layout.marginals[v].outcomes;
    int64_t total = marginal ? marginal[rank].cost : 0;
    if (total == SD_CSP_BROKEN) return total;
    p->ranks[v] = rank;
    p->network->values[v] = sd_csp_value_at(&p->network->variables[v], rank);
    int64_t cost = cost_of_factors(p, level->factors);
    for (sd_csp_bag *child = level->children; child && cost != SD_CSP_BROKEN;
         child = child->sibling) {
        total += cost;
        cost = consult(p, child);
    }
    if (cost == SD_CSP_BROKEN) return cost;
    return level->only_filters ? 0 : total + cost;
}

static int64_t cost_so_far(const walk *w) {
    return w->depth ? w->levels[w->depth - 1].cost : w->base;
}

static sd_status next_value(program *p, walk *w, bool *found) {
    sd_csp_level *level = &w->levels[w->depth];
    int64_t before = cost_so_far(w);
    bool is_limited = w->opened && (w->depth + 1 == w->count || w->opened[w->depth + 1]);
    if (w->opened && w->opened[w->depth]) before -= consult(p, w->opened[w->depth]);
    for (*found = false; !*found && level->next < p->network->variables[level->variable].size;) {
        SD_TRY(sd_tick(p->run, 1));
        int64_t cost = try_value(p, level, level->next++);
        if (cost == SD_CSP_BROKEN) continue;
        level->cost = before + cost;
        *found = !is_limited || level->cost <= SD_MIN(w->limit, p->answer->cutoff.integer - 1);
        if (!*found) w->least_beyond = SD_MIN(w->least_beyond, level->cost);
    }
    return SD_OK;
}

/* Goes on to the next whole assignment, changing a level before `depth`. */
static sd_status next_assignment(program *p, walk *w, bool *found) {
    bool descends = !w->is_started;
    for (w->is_started = true;;) {
        *found = descends && w->depth == w->count;
        if (*found || (!descends && w->depth == 0)) return SD_OK;
        sd_csp_level *level = &w->levels[descends ? w->depth : --w->depth];
        if (descends) level->next = 0;
        else if (w->is_traced) sd_csp_trace_step(p->network, "undo", level->variable);
        SD_TRY(next_value(p, w, &descends));
        if (!descends) continue;
        SD_TRY(sd_count_node(p->run));
        if (w->is_traced) sd_csp_trace_step(p->network, "assign", level->variable);
        w->depth++;
    }
}

/* Copies nothing while at most one factor is more than 1. */
static sd_status include(program *p, const sd_count **ways, const sd_count *factor) {
    if (sd_count_is_one(*ways)) *ways = factor;
    else if (!sd_count_is_one(factor)) {
        if (*ways != &p->product) SD_TRY(sd_count_set(p->run, &p->product, *ways));
        *ways = &p->product;
        return sd_count_multiply(p->run, &p->product, factor);
    }
    return SD_OK;
}

static sd_status multiply_ways(program *p, const sd_csp_bag *bag, const sd_count **ways) {
    static const sd_count one = {1};
    *ways = &one;
    for (const sd_csp_level *level = bag->levels + bag->shared; level < bag->levels + bag->count;
         level++) {
        const sd_csp_outcome *marginal = p->layout.marginals[level->variable].outcomes;
        SD_TRY(include(p, ways, &marginal[p->ranks[level->variable]].ways));
        for (const sd_csp_bag *child = level->children; child; child = child->sibling)
            SD_TRY(include(p, ways, &child->current->ways));
    }
    return SD_OK;
}

static sd_status record(program *p, sd_csp_bag *bag, int64_t cost) {
    uint32_t index;
    if (bag->space) index = (uint32_t)dense_index(p, bag);
    else SD_TRY(sd_state_table_add(p->run, &bag->keys, key_of(p, bag), &index));
    if (index == bag->message.count) SD_TRY(SD_PUSH(p->run, bag->message, (sd_csp_outcome){cost}));
    sd_csp_outcome *outcome = &bag->message.items[index];
    outcome->cost = SD_MIN(outcome->cost, cost);
    if (!p->problem->counts) return SD_OK;
    const sd_count *ways;
    SD_TRY(multiply_ways(p, bag, &ways));
    return sd_count_add(p->run, &outcome->ways, ways);
}

static void forget_ways(const program *p, sd_csp_outcome *outcomes, size_t count) {
    for (size_t i = 0; i < count && p->problem->counts; i++) sd_count_clear(&outcomes[i].ways);
}

static sd_status clear_message(program *p, sd_csp_bag *bag) {
    SD_TRY(sd_tick(p->run, 1 + (int64_t)SD_MAX(bag->space, bag->message.count) / 4));
    forget_ways(p, bag->message.items, bag->message.count);
    sd_state_table_release(&bag->keys);
    if (!bag->message.items && bag->space) SD_TRY(SD_ALLOC(p->run, bag->message.items, bag->space));
    bag->message.count = bag->space;
    for (size_t i = 0; i < bag->space; i++) bag->message.items[i].cost = SD_CSP_BROKEN;
    return SD_OK;
}

static void trace_bag(const program *p, const sd_csp_bag *bag) {
    sd_writer *step = p->layout.ordering->is_forest ? NULL : sd_trace_begin(p->run, "bag");
    if (!step) return;
    const char *const keys[] = {"variables", "separator"};
    for (int k = 0; k < 2; k++) {
        sd_begin_array(sd_key(step, keys[k]));
        for (uint32_t i = 0; i < (k ? bag->shared : bag->count); i++)
            sd_csp_write_variable(step, p->network->model, bag->levels[i].variable);
        sd_end_array(step);
    }
    int64_t allowed = 0;
    for (size_t i = 0; i < bag->message.count; i++)
        allowed += bag->message.items[i].cost != SD_CSP_BROKEN;
    sd_write_int(sd_key(step, "allowed"), allowed);
    sd_trace_end(p->run);
}

/* Takes a message on one variable into its marginal: a revision of the arc from parent to child. */
static sd_status absorb(program *p, sd_csp_bag *bag) {
    uint32_t parent = bag->levels[0].variable, child = bag->levels[1].variable;
    sd_writer *step = sd_csp_trace_arc(p->network, parent, &child, 1);
    sd_csp_outcome *marginal = p->layout.marginals[parent].outcomes;
    for (uint32_t rank = 0; rank < bag->space; rank++) {
        int64_t cost = bag->message.items[rank].cost;
        if (marginal[rank].cost == SD_CSP_BROKEN) continue;
        marginal[rank].cost = cost == SD_CSP_BROKEN ? cost : marginal[rank].cost + cost;
        if (step && cost == SD_CSP_BROKEN)
            sd_csp_write_value(step, p->network->model, parent,
                               sd_csp_value_at(&p->network->variables[parent], rank));
    }
    if (step) {
        sd_end_array(step);
        sd_trace_end(p->run);
    }
    for (uint32_t rank = 0; rank < bag->space && p->problem->counts; rank++)
        SD_TRY(sd_count_multiply(p->run, &marginal[rank].ways, &bag->message.items[rank].ways));
    forget_ways(p, bag->message.items, bag->space);
    return SD_OK;
}

static sd_status send_message(program *p, sd_csp_bag *bag, bool *is_solvable) {
    walk w = {bag->levels, bag->count};
    SD_TRY(clear_message(p, bag));
    p->answer->stats.propagations++;
    for (*is_solvable = false;; *is_solvable = true) {
        bool found;
        SD_TRY(next_assignment(p, &w, &found));
        if (!found) break;
        SD_TRY(record(p, bag, cost_so_far(&w)));
        if (!p->problem->counts && !p->problem->optimises) w.depth = bag->shared;
    }
    for (const sd_csp_level *level = bag->levels + bag->shared; level < bag->levels + bag->count;
         level++) {
        forget_ways(p, p->layout.marginals[level->variable].outcomes,
                    p->network->variables[level->variable].size);
        for (sd_csp_bag *child = level->children; child; child = child->sibling)
            forget_ways(p, child->message.items, child->message.count);
    }
    trace_bag(p, bag);
    return bag->shared == 1 ? absorb(p, bag) : SD_OK;
}

/* Node consistency, given the conditioned variables. */
static sd_status start_marginal(program *p, uint32_t v) {
    const sd_csp_variable *variable = &p->network->variables[v];
    sd_csp_marginal *marginal = &p->layout.marginals[v];
    bool is_narrowed = false;
    forget_ways(p, marginal->outcomes, variable->size);
    for (uint32_t rank = 0; rank < variable->size; rank++) {
        SD_TRY(sd_tick(p->run, 1));
        p->network->values[v] = sd_csp_value_at(variable, rank);
        marginal->outcomes[rank] = (sd_csp_outcome){cost_of_factors(p, marginal->factors), {1}};
        is_narrowed |= marginal->outcomes[rank].cost == SD_CSP_BROKEN;
    }
    sd_writer *step = is_narrowed ? sd_csp_trace_arc(p->network, v, NULL, 0) : NULL;
    if (!step) return SD_OK;
    for (uint32_t rank = 0; rank < variable->size; rank++)
        if (marginal->outcomes[rank].cost == SD_CSP_BROKEN)
            sd_csp_write_value(step, p->network->model, v, sd_csp_value_at(variable, rank));
    sd_end_array(step);
    sd_trace_end(p->run);
    return SD_OK;
}

/* Adds the roots' outcomes to `total`, whose cost is SD_CSP_BROKEN if there is no solution. */
static sd_status pass_up(program *p, sd_csp_outcome *total) {
    for (uint32_t i = 0; i < p->owned_count; i++) SD_TRY(start_marginal(p, p->owned[i].variable));
    for (uint32_t i = p->layout.bag_count; i-- > 0;) {
        sd_csp_bag *bag = &p->layout.bags[i];
        bool is_solvable;
        SD_TRY(send_message(p, bag, &is_solvable));
        if (!is_solvable) total->cost = SD_CSP_BROKEN;
        if (!is_solvable) break;
        if (bag->shared > 0) continue;
        total->cost += bag->message.items[0].cost;
        if (p->problem->counts)
            SD_TRY(sd_count_multiply(p->run, &total->ways, &bag->message.items[0].ways));
    }
    return SD_OK;
}

static walk reading(const program *p, int64_t least, int64_t limit) {
    return (walk){p->owned,
                  p->owned_count,
                  .base = least,
                  .is_traced = true,
                  .opened = p->opened,
                  .limit = limit,
                  .least_beyond = SD_CSP_BROKEN};
}

static sd_status read_off(program *p, int64_t least) {
    for (int64_t floor = least; floor < p->answer->cutoff.integer;) {
        if (p->layout.ordering->conditioned == p->layout.ordering->fixed && floor == least)
            sd_csp_raise_bound(p->run, p->answer, (sd_csp_value){least});
        walk w = reading(p, least, p->answer->held < MOST_IN_ORDER ? floor : SD_CSP_BROKEN);
        for (bool found = true; found;) {
            if (sd_csp_has_enough(p->answer) || floor >= p->answer->cutoff.integer) return SD_OK;
            SD_TRY(next_assignment(p, &w, &found));
            if (found && cost_so_far(&w) >= floor)
                SD_TRY(sd_csp_report_values(p->network, p->answer, cost_so_far(&w)));
        }
        floor = w.least_beyond;
    }
    return SD_OK;
}

static sd_status tally(program *p, const sd_count *ways) {
    if (!p->answer->held) {
        walk w = reading(p, 0, 0);
        bool found;
        SD_TRY(next_assignment(p, &w, &found));
        SD_TRY(sd_csp_report_example(p->run, p->answer, p->network->values));
    }
    return sd_csp_tally(p->run, p->answer, ways);
}

static sd_status list_owned(program *p) {
    uint32_t count = p->network->model->variable_count;
    SD_TRY(SD_ALLOC(p->run, p->ranks, count));
    SD_TRY(SD_ALLOC(p->run, p->key, p->layout.ordering->width));
    SD_TRY(SD_ALLOC(p->run, p->owned, count));
    SD_TRY(SD_ALLOC(p->run, p->opened, count));
    for (sd_csp_bag *bag = p->layout.bags; bag < p->layout.bags + p->layout.bag_count; bag++) {
        p->opened[p->owned_count] = bag;
        for (uint32_t i = bag->shared; i < bag->count; i++)
            p->owned[p->owned_count++] = bag->levels[i];
    }
    return SD_OK;
}

sd_status sd_csp_solve_along(sd_run *run, const sd_csp_problem *problem, sd_csp_answer *answer) {
    const sd_csp_ordering *ordering = problem->params;
    program p = {.run = run, .problem = problem, .answer = answer};
    p.network = &p.layout.network;
    SD_TRY(sd_csp_layout_init(run, problem, ordering, &p.layout));
    SD_TRY(list_owned(&p));
    walk w = {p.layout.conditioned, ordering->conditioned, .is_traced = true};
    if (problem->optimises) w.base = sd_csp_cost_offset(problem->model) + p.network->constant_cost;
    while (p.network->constant_cost != SD_CSP_BROKEN) {
        bool found;
        SD_TRY(next_assignment(&p, &w, &found));
        if (!found) break;
        sd_csp_outcome total = {cost_so_far(&w), {1}};
        SD_TRY(pass_up(&p, &total));
        if (total.cost == SD_CSP_BROKEN) answer->stats.backtracks += w.count > ordering->fixed;
        else SD_TRY(problem->counts ? tally(&p, &total.ways) : read_off(&p, total.cost));
        sd_count_clear(&total.ways);
        if (sd_csp_has_enough(answer)) return SD_OK;
    }
    answer->is_exhausted = true;
    return SD_OK;
}

static sd_status solve(sd_run *run, const sd_csp_problem *problem, const sd_csp_ordering *ordering,
                       sd_csp_answer *answer) {
    sd_csp_problem ordered = *problem;
    ordered.params = ordering;
    return sd_csp_solve_along(run, &ordered, answer);
}

sd_status sd_csp_tree(sd_run *run, const sd_csp_problem *problem, sd_csp_answer *answer) {
    sd_csp_ordering ordering;
    SD_TRY(sd_csp_order_forest(run, problem, &ordering));
    return solve(run, problem, &ordering, answer);
}

sd_status sd_csp_cutset(sd_run *run, const sd_csp_problem *problem, sd_csp_answer *answer) {
    sd_csp_ordering ordering;
    SD_TRY(sd_csp_order_by_cutset(run, problem, &ordering));
    sd_writer *step = ordering.conditioned > ordering.fixed ? sd_trace_begin(run, "cutset") : NULL;
    if (step) {
        sd_csp_write_variables(sd_key(step, "variables"), problem->model,
                               ordering.order + ordering.fixed,
                               ordering.conditioned - ordering.fixed);
        sd_trace_end(run);
    }
    return solve(run, problem, &ordering, answer);
}

sd_status sd_csp_tree_decomposition(sd_run *run, const sd_csp_problem *problem,
                                    sd_csp_answer *answer) {
    sd_csp_ordering ordering;
    SD_TRY(sd_csp_order_by_elimination(run, problem, INFINITY, &ordering));
    return solve(run, problem, &ordering, answer);
}
