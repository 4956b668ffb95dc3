#include "search/grid/grid_search.h"
#include "search/metric.h"

/* With more goals than this, one of them is near, and A* finds it sooner than an index. */
enum { MOST_INDEXED_GOALS = 256 };

static bool default_start(sd_world *world, sd_word *start) {
    *start = sd_grid_of(world)->start;
    return *start != 0;
}

static bool default_goal(sd_world *world, sd_word *goal) {
    *goal = sd_grid_of(world)->goal;
    return *goal != 0;
}

static sd_status admit(sd_world *world, const sd_word *state, const sd_path *at) {
    if (sd_grid_of(world)->terrain[*state] != SD_WALL) return SD_OK;
    return sd_invalid(world->run, at, "the cell %s is a wall; a cell is [x, y], from the top left",
                      sd_state_show(world, state).text);
}

static sd_status make_heuristic(const sd_problem *problem, sd_heuristic_name name,
                                const sd_path *at, sd_heuristic *heuristic) {
    const sd_grid *grid = sd_grid_of(problem->world);
    double scale = 1;
    if (name == SD_HEURISTIC_MISPLACED)
        return sd_invalid(problem->world->run, at,
                          "\"misplaced\" is a heuristic for tiles, not for a grid");
    if (name == SD_HEURISTIC_BEST) {
        name = grid->has_diagonals ? SD_HEURISTIC_OCTILE : SD_HEURISTIC_MANHATTAN;
        scale = grid->least_cost;
    }
    double needed = grid->has_diagonals && name == SD_HEURISTIC_MANHATTAN ? M_SQRT2 * scale : scale;
    heuristic->trust = grid->least_cost >= needed ? SD_TRUST_ADMISSIBLE : SD_TRUST_DOUBTED;
    return sd_metric_make(problem, name, scale, &heuristic->formula);
}

static sd_status solve(const sd_problem *problem, sd_answer *answer) {
    const sd_grid *grid = sd_grid_of(problem->world);
    sd_grid_index index = grid->index ? *grid->index : (sd_grid_index){0};
    if (index.subgoals && problem->goals.count <= MOST_INDEXED_GOALS) {
        SD_TRY(sd_grid_search_subgoals(problem, answer));
        if (sd_answer_survives_avoiding(problem, answer)) return SD_OK;
    }
    if (sd_grid_suits_jumps(grid) && problem->goals.count == 1 && !problem->avoid.count)
        return sd_grid_search_jumps(problem, answer);
    return sd_grid_search_astar(problem, answer);
}

static sd_topology topology(const sd_world *world) {
    return sd_grid_of(world)->has_diagonals ? SD_TOPOLOGY_GRID_8 : SD_TOPOLOGY_GRID_4;
}

const sd_search_domain sd_grid_domain = {
    .topology = topology,
    .default_start = default_start,
    .default_goal = default_goal,
    .admit = admit,
    .heuristic = make_heuristic,
    .solve = solve,
    .nearest = sd_grid_find_nearest,
};
