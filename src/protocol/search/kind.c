/* The `search` kind: its algorithms and fields. */
#include "protocol/search/search.h"
#include "protocol/value.h"

typedef struct recipe {
    sd_engine *engine;
    sd_search_strategy strategy;
} recipe;

#define RECIPE(engine, ...) (&(const recipe){engine, {.mode = SD_GRAPH_MODE, __VA_ARGS__}})

#define MODE_PARAM                                                                                 \
    {                                                                                              \
        "mode", SD_CHOICE("graph", "tree"),                                                        \
            "Graph search recognises states that it has met. Tree search does not, and may "       \
            "follow a cycle until it reaches a limit.",                                            \
            "\"graph\"", SD_INTO(sd_search_strategy, mode)                                         \
    }

static const sd_field mode_params[] = {MODE_PARAM, {0}};

static const sd_field astar_params[] = {
    MODE_PARAM,
    {"weight", SD_NUMBER(0, 1e9),
     "Multiplies the heuristic. Above 1 the search is faster, and with an admissible heuristic "
     "the route costs at most this many times the least.",
     "1", SD_INTO(sd_search_strategy, weight)},
    {"reopen", &sd_boolean, "Whether to expand a state again on finding a cheaper way to it.",
     "true", SD_INTO(sd_search_strategy, reopens)},
    {0},
};

static const sd_algorithm algorithms[] = {
    {"auto", "The model's index or its fastest exact search; on rules, A*.",
     "The cheapest route, or a proof that there is none. On rules, a heuristic must be "
     "admissible."},
    {"dfs", "Depth-first search: follows the first successor for as long as it can.",
     "In graph mode, a route if there is one.", .params = mode_params,
     .engine = RECIPE(sd_search_depth_first)},
    {"bfs", "Breadth-first search: expands the shallowest state.",
     "The fewest steps, which is the cheapest route if all steps cost the same.",
     .params = mode_params, .engine = RECIPE(sd_search_breadth_first)},
    {"iterative_deepening", "Depth-first search to a depth of 0, then 1, then 2, and so on.",
     "The fewest steps, which is the cheapest route if all steps cost the same.",
     .params = mode_params, .engine = RECIPE(sd_search_depth_first, .bound = SD_BOUND_DEPTH)},
    {"ucs", "Uniform-cost search (Dijkstra's algorithm): expands the state of least cost so far.",
     "The cheapest route.", .params = mode_params, .engine = RECIPE(sd_search_best_first)},
    {"greedy", "Greedy best-first search: expands the state of least heuristic.",
     "In graph mode, a route if there is one.", .params = mode_params,
     .engine = RECIPE(sd_search_best_first, .ignores_cost = true, .weight = 1)},
    {"astar", "A*: expands the state of least cost so far plus heuristic.",
     "The cheapest route, if the heuristic is admissible and the weight is at most 1.",
     .params = astar_params, .engine = RECIPE(sd_search_best_first)},
    {"idastar", "IDA*: depth-first search within a rising bound on cost so far plus heuristic.",
     "The cheapest route, if the heuristic is admissible.", .params = mode_params,
     .engine = RECIPE(sd_search_depth_first, .bound = SD_BOUND_COST, .weight = 1)},
    {0},
};

static const sd_field request[] = {
    {"start", &sd_state_type,
     "The first state. On rules, values for some or all variables; on a grid, by default its one "
     "S."},
    {"goal", &sd_state_type,
     "The state to reach; on rules, an expression. By default a grid's one G, or the tiles in "
     "order."},
    {"goals", SD_BULK(&sd_state_type), "In place of `goal`: reaching any of these will do."},
    {"avoid", SD_EITHER(SD_BULK(&sd_state_type), &sd_string),
     "States never to enter, in the form of `goals`."},
    {"heuristic", SD_STATE_MAP(SD_NUMBER(-SD_MAX_COST, SD_MAX_COST)),
     "An estimate of the cost that remains: zero, manhattan, euclidean, octile, misplaced, or a "
     "per-state map, which is 0 where it is silent. By default, the model's best admissible one."},
    {"admissible", &sd_boolean,
     "Vouches that the heuristic never overestimates, where the server cannot check it.", "false"},
    {0},
};

static const sd_field route[] = {
    {"cost", &sd_number, "The sum of the costs of the route's steps."},
    {"actions", SD_ARRAY(&sd_label_type), "The route's actions, in order."},
    {"states", SD_ARRAY(&sd_state_type), "Every state of the route, from the start to its end."},
    {0},
};

static const sd_type finding = {SD_FORM_EITHER, .options = SD_OPTIONS(&sd_boolean, &sd_null)};

static const sd_type counterexample = {
    SD_FORM_OBJECT,
    .fields = SD_FIELDS(
        {"state", &sd_state_type, "A state whose estimate is too high.", .required = true},
        {"h", &sd_number, "Its estimate.", .required = true},
        {"cost", &sd_number, "The cost of `action`; without one, of a route from there to a goal.",
         .required = true},
        {"action", &sd_label_type, "A step over which the estimate falls by more than its cost."},
        {"next", &sd_state_type, "The state that it enters."},
        {"next_h", &sd_number, "That state's estimate."}),
};

static const sd_field extras[] = {
    {"heuristic_check",
     SD_OBJECT({"admissible", &finding, "It never overestimates; null if a limit came first."},
               {"consistent", &finding, "It is 0 at goals, and falls by at most a step's cost."},
               {"counterexample", SD_EITHER(&counterexample, &sd_null), "Where it fails."}),
     "Checks the heuristic on every state of a graph or a grid, or on every reachable state."},
    {"state_count", &sd_integer,
     "How many states the start reaches. Absent if a limit came first."},
    {"nearest", SD_TYPE(SD_FORM_OBJECT, .fields = route),
     "On a grid with no route: the cheapest route to the reachable cell closest to a goal."},
    {0},
};

static const sd_field stats[] = {
    {"expanded", &sd_integer, "States whose successors were generated, or index nodes visited."},
    {"generated", &sd_integer, "Successors generated."},
    {"reopened", &sd_integer, "Expanded states to which a cheaper way was found."},
    {"iterations", &sd_integer, "Rounds of a deepening search, if more than one."},
    {0},
};

static sd_status prepare(sd_call *call) {
    sd_search *search = call->task;
    const recipe *chosen = call->algorithm->engine;
    search->domain = call->model->type->domain;
    if (chosen) {
        search->engine = chosen->engine;
        search->strategy = chosen->strategy;
        sd_bind(call->params, call->algorithm->params, &search->strategy);
    }
    if (sd_get(call->request, "include")) {
        search->wants_check = sd_wants(call, "heuristic_check");
        search->wants_count = sd_wants(call, "state_count");
        search->wants_nearest = sd_wants(call, "nearest");
    }
    if (search->wants_nearest && !search->domain->nearest)
        return sd_invalid(call->run, SD_KEY(NULL, "include"), "\"nearest\" needs a grid model");
    return sd_search_read(call, search);
}

static sd_status solve(sd_call *call) {
    sd_search *search = call->task;
    sd_status status = sd_search_solve(search);
    call->verdict = search->answer.verdict;
    call->ran = search->answer.method;
    if (status != SD_STOPPED) return status;
    sd_run_wrap_up(call->run);
    return SD_OK;
}

const sd_kind sd_search_kind = {
    .name = "search",
    .help = "Finds a route: the actions that lead from a start to a goal, at the least cost.",
    .algorithms = algorithms,
    .request = request,
    .result = route,
    .extras = extras,
    .stats = stats,
    .task_size = sizeof(sd_search),
    .prepare = prepare,
    .solve = solve,
    .write_stats = sd_search_write_stats,
    .write = sd_search_write,
};
