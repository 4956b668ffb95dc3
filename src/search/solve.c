#include "search/solve.h"

#include "core/trace.h"

/* In a larger world, a heuristic that is vouched for or doubted is not worth a full check. */
enum { MOST_STATES_CHECKED_UNASKED = 1 << 21 };

static sd_status need_heuristic(sd_search *search) {
    if (search->has_heuristic || !search->domain->heuristic) return SD_OK;
    search->has_heuristic = true;
    return search->domain->heuristic(&search->problem, SD_HEURISTIC_BEST, NULL,
                                     &search->problem.heuristic);
}

static sd_status run_engine(sd_search *search) {
    if (search->strategy.weight > 0) SD_TRY(need_heuristic(search));
    return search->engine(&search->problem, &search->strategy, &search->answer);
}

static sd_status run_auto(sd_search *search) {
    const sd_problem *problem = &search->problem;
    sd_answer *answer = &search->answer;
    bool is_traced = problem->world->run->trace, is_there;
    if (search->domain->solve && !is_traced) {
        SD_TRY(sd_is_goal(problem, problem->start, &is_there));
        if (!is_there) SD_TRY(search->domain->solve(problem, answer));
        if (answer->method) return SD_OK;
    }
    SD_TRY(need_heuristic(search));
    bool is_blind = !problem->heuristic.formula,
         is_level = is_blind && problem->world->step_cost > 0;
    answer->method = is_level ? "bfs" : is_blind ? "ucs" : "astar";
    search->engine = is_level ? sd_search_breadth_first : sd_search_best_first;
    search->strategy = (sd_search_strategy){.weight = 1, .reopens = true, .is_hasty = !is_traced};
    return run_engine(search);
}

static sd_status find_route(sd_search *search) {
    bool is_hopeless = false;
    if (search->domain->is_hopeless && !search->problem.world->run->trace)
        SD_TRY(search->domain->is_hopeless(&search->problem, &is_hopeless));
    if (!is_hopeless) return search->engine ? run_engine(search) : run_auto(search);
    search->answer.verdict = SD_INFEASIBLE;
    return SD_OK;
}

static bool is_in_question(const sd_search *search) {
    const sd_heuristic *heuristic = &search->problem.heuristic;
    return search->answer.verdict == SD_OPTIMAL && search->answer.rests_on_heuristic &&
           heuristic->formula && heuristic->trust != SD_TRUST_ADMISSIBLE;
}

static sd_status examine_heuristic(sd_search *search) {
    const sd_problem *problem = &search->problem;
    bool wants_check = search->wants_check;
    if (is_in_question(search)) {
        SD_TRY(sd_check_heuristic_along(problem, &search->answer.route, &search->report));
        bool has_fallback = search->is_vouched || problem->heuristic.trust == SD_TRUST_DOUBTED;
        wants_check |=
            problem->topology != SD_TOPOLOGY_NONE &&
            !(has_fallback && problem->world->dense_states > MOST_STATES_CHECKED_UNASKED);
    }
    if (!wants_check || search->report.admissible == SD_FAILS) return SD_OK;
    SD_TRY(need_heuristic(search));
    return sd_check_heuristic(problem, &search->report);
}

static void settle_verdict(sd_search *search) {
    sd_answer *answer = &search->answer;
    if (is_in_question(search) && search->report.admissible != SD_HOLDS &&
        (search->report.admissible == SD_FAILS || !search->is_vouched ||
         search->problem.heuristic.trust == SD_TRUST_DOUBTED))
        answer->verdict = SD_FEASIBLE;
    if (answer->verdict == SD_FEASIBLE && answer->route.cost == 0) answer->verdict = SD_OPTIMAL;
}

static void trace_goal(const sd_search *search) {
    sd_world *world = search->problem.world;
    const sd_route *route = &search->answer.route;
    sd_writer *step = route->states ? sd_trace_begin(world->run, "goal") : NULL;
    if (!step) return;
    world->ops->write_state(world, route->states + route->length * world->words,
                            sd_key(step, "state"));
    sd_write_real(sd_key(step, "g"), route->cost);
    sd_trace_end(world->run);
}

static sd_status add_extras(sd_search *search) {
    if (search->wants_nearest && search->answer.verdict == SD_INFEASIBLE) {
        sd_route nearest;
        SD_TRY(search->domain->nearest(&search->problem, &nearest));
        search->nearest = nearest;
    }
    if (search->wants_count) {
        uint64_t count;
        SD_TRY(sd_count_states(&search->problem, &count));
        search->state_count = count;
    }
    return SD_OK;
}

sd_status sd_search_solve(sd_search *search) {
    sd_status status = find_route(search);
    if (status == SD_OK) {
        trace_goal(search);
        status = examine_heuristic(search);
    }
    settle_verdict(search);
    return status == SD_OK ? add_extras(search) : status;
}
