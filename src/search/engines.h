/* search/engines.h: three engines over any world; each named algorithm is a strategy for one.
 *
 * Successors are taken in the world's order and ties go to the earlier generated. A state is tested
 * for being a goal when its turn comes, and a goal is not expanded. In graph mode each engine ends
 * on a finite world, and then proves that there is no route if it found none. Tree mode remembers
 * nothing, so on a cycle it may run to a limit. Costs must not be negative.
 * On a graph or a grid each reads steps in place (fan.h), which changes only its speed.
 * See Russell and Norvig, "Artificial Intelligence: A Modern Approach", chapter 3. */
#pragma once
#include "search/problem.h"

typedef enum sd_search_mode { SD_GRAPH_MODE, SD_TREE_MODE } sd_search_mode;

/* The bound of each round of a depth-first search. */
typedef enum sd_bound { SD_BOUND_NONE, SD_BOUND_DEPTH, SD_BOUND_COST } sd_bound;

typedef struct sd_search_strategy {
    sd_search_mode mode;
    bool ignores_cost; /* best-first: the order is by h alone */
    double weight;     /* of h; 0 leaves the heuristic unread */
    bool reopens;
    sd_bound bound;
    /* Gives up the textbook's order for speed: breadth-first tests a state as it is generated, and
     * best-first gives ties to the later generated. */
    bool is_hasty;
} sd_search_strategy;

typedef sd_status sd_engine(const sd_problem *problem, const sd_search_strategy *strategy,
                            sd_answer *answer);

/* Finds the fewest steps, in time and memory linear in the states generated. The route is optimal
 * if each of its steps costs the least that was seen. */
sd_engine sd_search_breadth_first;

/* Expands in order of g + weight * h: uniform-cost search, greedy search and A* (Hart, Nilsson and
 * Raphael, 1968). Optimal if it counts cost, `weight` is at most 1, h is admissible and no state
 * that needed reopening was left closed. O(n log n) in the states generated if h is consistent. */
sd_engine sd_search_best_first;

/* Depth-first search, iterative deepening and IDA* (Korf, 1985). Tree mode holds only the current
 * path. Graph mode also remembers the best depth or cost of as many states as memory allows. */
sd_engine sd_search_depth_first;

/* Behind sd_count_expansion. */
sd_status sd_announce_expansion(const sd_problem *problem, const sd_word *state, double g,
                                double bound, const sd_answer *answer);

/* Counts one expansion, and tells the trace and the listener. `bound` is the least cost that a
 * route may still have, if the heuristic is admissible; or NaN. */
SD_INLINE sd_status sd_count_expansion(const sd_problem *problem, const sd_word *state, double g,
                                       double bound, sd_answer *answer) {
    sd_run *run = problem->world->run;
    SD_TRY(sd_count_node(run));
    answer->expanded++;
    if (SD_LIKELY(!run->trace && !run->progress)) return SD_OK;
    return sd_announce_expansion(problem, state, g, bound, answer);
}
