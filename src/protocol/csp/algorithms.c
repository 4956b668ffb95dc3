/* The declarations of the `csp` algorithms. */
#include "csp/engine/engine.h"
#include "protocol/csp/task.h"

#include <string.h>

#define METHOD(...)                                                                                \
    .engine = &(const sd_csp_method) { __VA_ARGS__ }
#define COMPLETE "Complete: it proves optima, counts and infeasibility."

static const sd_field backtracking_params[] = {
    {"filter", SD_CHOICE("none", "forward_checking", "ac3"),
     "What is inferred after each assignment: nothing, the values that its neighbours lose, or arc "
     "consistency.",
     "\"forward_checking\"", SD_INTO(sd_csp_backtracking_params, filter)},
    {"variable", SD_CHOICE("static", "mrv"),
     "Which variable is next: the first declared, or the one with the fewest legal values.",
     "\"mrv\"", SD_INTO(sd_csp_backtracking_params, variable)},
    {"value", SD_CHOICE("static", "lcv"),
     "Which value is tried first: the first listed, or the one that rules out the fewest others.",
     "\"static\"", SD_INTO(sd_csp_backtracking_params, value)},
    {0},
};

static const sd_field consistency_params[] = {
    {"k", SD_INTEGER(1, SD_CSP_MAX_K),
     "1 is node consistency, 2 arc consistency, 3 path consistency.", "2",
     SD_INTO(sd_csp_consistency_params, k)},
    {0},
};

static sd_status require_forest(sd_run *run, const json_t *json, const sd_csp_problem *problem,
                                void *params) {
    uint32_t loop[2];
    sd_run scratch;
    sd_run_fork(run, &scratch);
    SD_TRY(sd_run_join(&scratch, sd_csp_find_loop(&scratch, problem, loop)));
    if (loop[0] == SD_NO_ID) return SD_OK;
    return sd_invalid(run, SD_KEY(NULL, "algorithm"),
                      "\"tree\" needs a constraint graph that is a forest, but %s and %s lie on a "
                      "cycle; use \"cutset\" or \"tree_decomposition\"",
                      sd_csp_variable_name(problem->model, loop[0]).text,
                      sd_csp_variable_name(problem->model, loop[1]).text);
}

const sd_algorithm sd_csp_algorithms[] = {
    {"auto",
     "Chooses for each component by its structure: dynamic programming where it is narrow, and "
     "otherwise the portfolio. With real variables, local search.",
     "Complete, unless there are real variables.", METHOD(SD_CSP_BY_CHOICE, sd_csp_auto)},
    {"backtracking", "Depth-first search over one variable at a time, with branch and bound.",
     COMPLETE, .params = backtracking_params,
     METHOD(SD_CSP_BY_TEXTBOOK, sd_csp_backtracking, sizeof(sd_csp_backtracking_params))},
    {"consistency",
     "Enforces strong k-consistency, with no search, and returns the `domains` left.",
     "No value of any solution is removed. An empty domain proves infeasibility.",
     .params = consistency_params,
     METHOD(SD_CSP_BY_CONSISTENCY, NULL, sizeof(sd_csp_consistency_params))},
    {"tree",
     "For a constraint graph that is a forest: arc consistency from the leaves up, then assignment "
     "from the root down.",
     "Complete, in O(n d^2) time.", METHOD(SD_CSP_BY_TEXTBOOK, sd_csp_tree, 0, require_forest)},
    {"cutset", "Tries each assignment of a cycle cutset, and solves the forest that is left.",
     "Complete, in O(d^c n d^2) time for a cutset of c variables.",
     METHOD(SD_CSP_BY_TEXTBOOK, sd_csp_cutset)},
    {"tree_decomposition",
     "Groups the variables into a tree of overlapping bags, solves each, and joins the solutions.",
     "Complete, in O(n d^(w+1)) time for a width of w.",
     METHOD(SD_CSP_BY_TEXTBOOK, sd_csp_tree_decomposition)},
    {"learning", "Propagation that learns a clause from each conflict (lazy clause generation).",
     COMPLETE, METHOD(SD_CSP_BY_ENGINE, sd_csp_learning)},
    {"portfolio",
     "Propagation, with a mix of searches chosen to suit the model; with `threads`, side by side. "
     "A trace is that of `learning`.",
     COMPLETE, METHOD(SD_CSP_BY_ENGINE, sd_csp_engine_auto)},
    {0},
};

const sd_algorithm *sd_csp_algorithm_named(const char *name) {
    for (const sd_algorithm *algorithm = sd_csp_algorithms; algorithm->name; algorithm++)
        if (strcmp(algorithm->name, name) == 0) return algorithm;
    return NULL;
}
