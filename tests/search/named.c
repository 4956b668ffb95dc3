/* The named algorithms and the checks of heuristics, against the oracle and a textbook frontier. */
#include "oracle.h"

#include <string.h>

static plain_problem problem;
static const char *const algorithms[] = {"dfs",   "bfs",    "iterative_deepening", "ucs", "greedy",
                                         "astar", "idastar"};

static bool is(const char *name, const char *other) { return strcmp(name, other) == 0; }

static json_t *solve_by(json_t *request, const char *algorithm, const char *mode) {
    json_object_set_new(request, "algorithm", json_string(algorithm));
    json_object_set_new(request, "params", json_pack("{ss}", "mode", mode));
    json_object_set_new(request, "limits",
                        json_pack("{si}", "nodes", is(mode, "tree") ? 500 : 1000000));
    return solve_json("search", request);
}

static void check_guarantee(json_t *request, const char *algorithm, const char *mode) {
    json_t *reply = solve_by(request, algorithm, mode);
    bool is_proved = check_reply(&problem, request, reply);
    bool has_finished = is(string_at(reply, "/stopped"), "finished");
    double steps[MOST_NODES];
    costs_to_goals(&problem, true, steps);
    EXPECT(has_finished || is(mode, "tree"), "%s did not end", algorithm);
    if (has_finished && (is(algorithm, "ucs") || strstr(algorithm, "astar")))
        EXPECT(is_proved, "%s proved nothing", algorithm);
    if (has_finished && find(reply, "/cost") &&
        (is(algorithm, "bfs") || strstr(algorithm, "deepening")))
        EXPECT((double)json_array_size(find(reply, "/actions")) == steps[problem.start],
               "%s took needless steps", algorithm);
    json_decref(reply);
}

SEEDED_TEST(each_algorithm_keeps_its_guarantee, 500) {
    if (seed % 2) make_graph(&problem, random, 16);
    else make_grid(&problem, random, 7);
    json_t *request = pose(&problem, random, NULL);
    for (size_t i = 0; i < SD_COUNT(algorithms); i++) {
        check_guarantee(request, algorithms[i], "graph");
        check_guarantee(request, algorithms[i], "tree");
    }
    json_decref(request);
    json_decref(problem.model);
}

/* Whole estimates: by `style`, admissible but seldom consistent, or anything, or exact. */
static void give_heuristic(json_t *request, sd_random *random, int style, double *h) {
    json_t *pairs = json_array();
    costs_to_goals(&problem, false, h);
    for (int node = 0; node < problem.node_count; node++) {
        h[node] = fmin(h[node], 1e6);
        if (style == 0) h[node] = floor(h[node] * sd_random_unit(random));
        if (style == 1) h[node] = problem.is_goal[node] && roll(random, 9) ? 0 : roll(random, 6);
        json_array_append_new(pairs, json_pack("[of]", state_json(&problem, node), h[node]));
    }
    json_object_set_new(request, "heuristic", pairs);
}

typedef struct entry {
    int node;
    double g;
} entry;

/* The frontier is a list in order of generation, which may hold a node many times. */
static size_t take_next(const char *algorithm, const entry *frontier, size_t count,
                        const double *h) {
    if (is(algorithm, "dfs")) return count - 1;
    double of_g = is(algorithm, "ucs") || is(algorithm, "astar");
    double of_h = is(algorithm, "greedy") || is(algorithm, "astar");
    size_t best = 0;
    for (size_t i = 1; i < count; i++)
        if (of_g * frontier[i].g + of_h * h[frontier[i].node] <
            of_g * frontier[best].g + of_h * h[frontier[best].node])
            best = i;
    return best;
}

static void check_order(const char *algorithm, bool is_tree, const double *h, const json_t *trace) {
    enum { MOST_STEPS = 60 };
    static entry frontier[MOST_STEPS * 64];
    double closed_at[MOST_NODES];
    size_t count = 1, step = 0;
    frontier[0] = (entry){problem.start, 0};
    for (int node = 0; node < problem.node_count; node++) closed_at[node] = INFINITY;
    while (count && step < MOST_STEPS) {
        size_t taken = take_next(algorithm, frontier, count, h);
        entry next = frontier[taken];
        memmove(frontier + taken, frontier + taken + 1, (--count - taken) * sizeof next);
        if (!is_tree && closed_at[next.node] <= (is(algorithm, "astar") ? next.g : 1e18)) continue;
        closed_at[next.node] = next.g;
        const json_t *event = json_array_get(trace, step++);
        EXPECT(event && node_of(&problem, find(event, "/state")) == next.node &&
                   number_at(event, "/g") == next.g,
               "%s differs at step %zu", algorithm, step);
        EXPECT(is(string_at(event, "/event"), problem.is_goal[next.node] ? "goal" : "expand"),
               "wrong event");
        if (problem.is_goal[next.node]) break;
        for (int i = 0; i < problem.arc_count; i++) {
            plain_arc arc = problem.arcs[is(algorithm, "dfs") ? problem.arc_count - 1 - i : i];
            if (arc.from == next.node && !problem.is_avoided[arc.to])
                frontier[count++] = (entry){arc.to, next.g + arc.cost};
        }
    }
    EXPECT(step == MOST_STEPS || step == json_array_size(trace), "%s went on", algorithm);
}

static bool has_whole_costs(void) {
    for (int i = 0; i < problem.arc_count; i++)
        if (problem.arcs[i].cost != floor(problem.arcs[i].cost)) return false;
    return true;
}

SEEDED_TEST(states_are_expanded_in_the_textbook_order, 300) {
    static const char *const ordered[] = {"dfs", "bfs", "ucs", "greedy", "astar"};
    double h[MOST_NODES];
    make_graph(&problem, random, 16);
    json_t *request = pose(&problem, random, NULL);
    give_heuristic(request, random, seed % 2, h);
    json_object_set_new(request, "include", json_pack("[s]", "trace"));
    for (size_t i = 0; i < 2 * SD_COUNT(ordered) && has_whole_costs(); i++) {
        json_t *reply = solve_by(request, ordered[i / 2], i % 2 ? "tree" : "graph");
        check_order(ordered[i / 2], i % 2, h, find(reply, "/trace"));
        json_decref(reply);
    }
    json_decref(request);
    json_decref(problem.model);
}

static void judge_heuristic(const double *h, bool *is_admissible, bool *is_consistent) {
    double costs[MOST_NODES];
    costs_to_goals(&problem, false, costs);
    *is_admissible = *is_consistent = true;
    for (int node = 0; node < problem.node_count; node++) {
        if (problem.is_avoided[node] && node != problem.start) continue;
        *is_admissible &= h[node] <= costs[node] * (1 + 1e-12);
        for (const plain_arc *arc = problem.arcs; arc < problem.arcs + problem.arc_count; arc++)
            if (arc->from == node && !problem.is_avoided[arc->to])
                *is_consistent &= h[node] <= (arc->cost + h[arc->to]) * (1 + 1e-12);
    }
    *is_consistent &= *is_admissible;
}

SEEDED_TEST(a_heuristic_is_checked_whatever_the_caller_says, 900) {
    double h[MOST_NODES], costs[MOST_NODES];
    bool is_admissible, is_consistent;
    if (seed % 4) make_graph(&problem, random, 10);
    else make_grid(&problem, random, 5);
    json_t *request = pose(&problem, random, NULL);
    give_heuristic(request, random, seed % 3, h);
    judge_heuristic(h, &is_admissible, &is_consistent);
    json_object_set_new(request, "admissible", json_boolean(roll(random, 2)));
    json_t *reply = solve_by(request, roll(random, 2) ? "astar" : "idastar", "graph");
    bool is_trivial = !find(reply, "/cost") || number_at(reply, "/cost") == 0;
    EXPECT(check_reply(&problem, request, reply) == (is_admissible || is_trivial), "seed %d", seed);
    json_decref(reply);

    json_object_set_new(request, "include", json_pack("[ss]", "heuristic_check", "state_count"));
    reply = solve_by(request, "bfs", "graph");
    EXPECT(json_is_true(find(reply, "/heuristic_check/admissible")) == is_admissible, "seed %d",
           seed);
    EXPECT(json_is_true(find(reply, "/heuristic_check/consistent")) == is_consistent, "seed %d",
           seed);
    EXPECT(json_is_null(find(reply, "/heuristic_check/counterexample")) == is_consistent, "seed %d",
           seed);
    int reached = 0;
    costs_from_start(&problem, costs);
    for (int node = 0; node < problem.node_count; node++) reached += costs[node] < INFINITY;
    EXPECT(number_at(reply, "/state_count") == reached, "seed %d", seed);
    json_decref(reply);
    json_decref(request);
    json_decref(problem.model);
}

SEEDED_TEST(no_setting_or_limit_makes_a_false_claim, 1500) {
    static const char *const names[] = {"zero", "manhattan", "euclidean", "octile"};
    if (seed % 2) make_graph(&problem, random, 20);
    else make_grid(&problem, random, 9);
    json_t *request = pose(&problem, random, NULL);
    if (problem.width || find(problem.model, "/coordinates"))
        json_object_set_new(request, "heuristic", json_string(names[roll(random, 4)]));
    json_object_set_new(request, "admissible", json_true());
    json_object_set_new(request, "limits", json_pack("{si}", "nodes", 1 + roll(random, 30)));
    if (seed % 3) {
        json_object_set_new(request, "algorithm", json_string("astar"));
        json_object_set_new(
            request, "params",
            json_pack("{sfsb}", "weight", 0.5 * roll(random, 5), "reopen", roll(random, 2)));
    }
    json_t *reply = solve_json("search", request);
    check_reply(&problem, request, reply);
    json_decref(reply);
    json_decref(request);
    json_decref(problem.model);
}
