/* An engine that reads a graph's or a grid's arrays must do just what it does on any other world.
 */
#include "oracle.h"
#include "protocol/stored.h"
#include "search/domain.h"
#include "search/engines.h"

#include <stdlib.h>

enum { MOST_NODES_EXPANDED = 400 };

static plain_problem plain;

static sd_word state_of(int node) {
    int x = plain.width ? node % plain.width : 0, y = plain.width ? node / plain.width : 0;
    return (sd_word)(plain.width ? (y + 1) * (plain.width + 2) + x + 1 : node);
}

static void pose_directly(sd_run *run, const sd_model *model, sd_problem *problem) {
    const sd_search_domain *domain = plain.width ? &sd_grid_domain : &sd_graph_domain;
    EXPECT(!model->type->open(run, model->data, &problem->world), "no world");
    problem->topology = domain->topology(problem->world);
    for (int node = 0; node < plain.node_count; node++) {
        sd_word state = state_of(node);
        if (plain.is_goal[node]) sd_state_set_add(problem->world, &problem->goals, &state);
        if (plain.is_avoided[node]) sd_state_set_add(problem->world, &problem->avoid, &state);
    }
    EXPECT(!domain->heuristic(problem, SD_HEURISTIC_BEST, NULL, &problem->heuristic), "stopped");
}

static sd_answer answer_by(sd_engine *engine, const sd_search_strategy *strategy,
                           sd_problem problem) {
    sd_answer answer = {0};
    sd_run *run = problem.world->run;
    sd_run_wrap_up(run);
    run->node_limit = run->nodes + MOST_NODES_EXPANDED;
    engine(&problem, strategy, &answer);
    return answer;
}

SEEDED_TEST(fans_change_neither_the_route_nor_the_counts, 300) {
    static const struct {
        sd_engine *engine;
        sd_search_strategy strategy;
    } recipes[] = {
        {sd_search_breadth_first},
        {sd_search_best_first},
        {sd_search_best_first, {.weight = 1, .ignores_cost = true}},
        {sd_search_best_first, {.weight = 1, .reopens = true}},
        {sd_search_best_first, {.weight = 3, .reopens = true}},
        {sd_search_depth_first},
        {sd_search_depth_first, {.bound = SD_BOUND_DEPTH}},
        {sd_search_depth_first, {.weight = 1, .bound = SD_BOUND_COST}},
        {sd_search_depth_first, {SD_TREE_MODE, .bound = SD_BOUND_DEPTH}},
    };
    if (seed % 2) make_graph(&plain, random, seed % 3 ? 30 : 1200);
    else make_grid(&plain, random, 30);
    json_decref(pose(&plain, random, NULL));
    sd_error error;
    sd_run run;
    sd_model *model;
    char *text = json_dumps(plain.model, JSON_COMPACT);
    sd_run_init(&run, &error);
    EXPECT(!sd_model_load(&run, (sd_text){text, strlen(text)}, 0, &model), "%s", error.detail);
    sd_problem fast = {.start = &(sd_word){state_of(plain.start)}};
    pose_directly(&run, model, &fast);
    sd_problem general = fast;
    general.topology = SD_TOPOLOGY_NONE;
    for (size_t i = 0; i < SD_COUNT(recipes); i++) {
        sd_answer one = answer_by(recipes[i].engine, &recipes[i].strategy, fast);
        sd_answer other = answer_by(recipes[i].engine, &recipes[i].strategy, general);
        /* A search that is stopped may return a route to any goal that it has met. */
        if (one.expanded == MOST_NODES_EXPANDED && fast.goals.count > 1) one.route = other.route;
        EXPECT(one.verdict == other.verdict && one.expanded == other.expanded &&
                   one.generated == other.generated && one.reopened == other.reopened &&
                   one.route.cost == other.route.cost && one.route.length == other.route.length,
               "seed %d, recipe %zu: another answer", seed, i);
        for (size_t step = 0; step < one.route.length; step++)
            EXPECT(one.route.actions[step] == other.route.actions[step], "another route");
    }
    sd_run_release(&run);
    sd_model_free(model);
    json_decref(plain.model);
    free(text);
}
