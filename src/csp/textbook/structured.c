/* `tree`, `cutset` and `tree_decomposition`: one dynamic program (bags.h), on three orderings.
 * For each assignment of the conditioned variables, messages go up, and solutions are then read off
 * from the roots down. */
#include "csp/textbook/textbook.h"
#include "csp/textbook/walk.h"

#include <math.h>

/* Solutions are read off one cost at a time, the least first, until so many are held. */
enum { MOST_IN_ORDER = 256 };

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
    SD_TRY(SD_ALLOC(p->run, p->key, p->layout.ordering->width));
    SD_TRY(SD_ALLOC(p->run, p->owned, count));
    SD_TRY(SD_ALLOC(p->run, p->opened, count));
    for (sd_csp_bag *bag = p->layout.bags; bag < p->layout.bags + p->layout.bag_count; bag++) {
        SD_TRY(sd_tick(p->run, bag->count));
        p->opened[p->owned_count] = bag;
        for (uint32_t i = bag->shared; i < bag->count; i++)
            p->owned[p->owned_count++] = bag->levels[i];
    }
    return SD_OK;
}

/* Whether the owned variables have 2^63 assignments or more. */
static bool are_many(const program *p) {
    double ways = 1;
    for (uint32_t i = 0; i < p->owned_count && ways < 0x1p63; i++)
        ways *= p->network->variables[p->owned[i].variable].size;
    return ways >= 0x1p63;
}

sd_status sd_csp_solve_along(sd_run *run, const sd_csp_problem *problem, sd_csp_answer *answer) {
    const sd_csp_ordering *ordering = problem->params;
    program p = {.run = run, .problem = problem, .answer = answer};
    p.network = &p.layout.network;
    SD_TRY(sd_csp_layout_init(run, problem, ordering, &p.layout));
    SD_TRY(list_owned(&p));
    p.has_long_counts = problem->counts && are_many(&p);
    walk w = {p.layout.conditioned, ordering->conditioned, .is_traced = true};
    if (problem->optimises) w.base = sd_csp_cost_offset(problem->model) + p.network->constant_cost;
    while (p.network->constant_cost != SD_CSP_BROKEN) {
        bool found;
        SD_TRY(next_assignment(&p, &w, &found));
        if (!found) break;
        outcome total = {cost_so_far(&w), {1}};
        SD_TRY(sd_csp_pass_up(&p, w.unchanged, &total));
        w.unchanged = w.count;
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
    if (ordering.conditioned > ordering.fixed)
        sd_csp_trace_variables(run, "cutset", problem->model, ordering.order + ordering.fixed,
                               ordering.conditioned - ordering.fixed);
    return solve(run, problem, &ordering, answer);
}

sd_status sd_csp_tree_decomposition(sd_run *run, const sd_csp_problem *problem,
                                    sd_csp_answer *answer) {
    sd_csp_ordering ordering;
    SD_TRY(sd_csp_order_by_elimination(run, problem, INFINITY, &ordering));
    return solve(run, problem, &ordering, answer);
}
