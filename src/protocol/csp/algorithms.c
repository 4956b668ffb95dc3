/* The declarations of the `csp` algorithms: one entry of the table for each. */
#include "csp/engine/engine.h"
#include "csp/local/local.h"
#include "protocol/csp/task.h"

#include <string.h>

#define METHOD(...)                                                                                \
    .engine = &(const sd_csp_method) { __VA_ARGS__ }
#define COMPLETE "Complete: it proves optima, counts and infeasibility."
#define INCOMPLETE "A valid assignment if it finds one, with no proof that it is the best."
/* The solver's params, and what stands for those that are absent and have no default. */
#define PARAMS(type, ...)                                                                          \
    sizeof(type), &(const type) { __VA_ARGS__ }

static const sd_type temperatures = {
    SD_FORM_OBJECT,
    .fields =
        SD_FIELDS({"from", SD_NUMBER(1e-100, 1e100), "At the start of a round.",
                   SD_INTO(sd_local_params, hot)},
                  {"to", SD_NUMBER(1e-100, 1e100), "At its end.", SD_INTO(sd_local_params, cold)}),
};

static sd_status read_temperatures(sd_run *run, const json_t *json, const sd_csp_problem *problem,
                                   void *params) {
    sd_local_params *local = params;
    sd_bind(sd_get(json, "temperature"), temperatures.fields, local);
    if (local->hot > 0 && local->hot < local->cold)
        return sd_invalid(run, SD_KEY(SD_KEY(NULL, "params"), "temperature"),
                          "the temperature falls, so \"to\" cannot be above \"from\"");
    double scale = problem->optimises ? fabs(problem->model->cost_scale) : 1;
    local->hot *= scale;
    local->cold *= scale;
    return SD_OK;
}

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
     "Complete, unless there are real variables.",
     METHOD(SD_CSP_BY_CHOICE, sd_csp_auto, .when_continuous = "annealing")},
    {"backtracking", "Depth-first search over one variable at a time, with branch and bound.",
     COMPLETE,
     .params = SD_FIELDS(
         {"filter", SD_CHOICE("none", "forward_checking", "ac3"),
          "What is inferred after each assignment: nothing, the values that its neighbours lose, "
          "or arc consistency.",
          "\"forward_checking\"", SD_INTO(sd_csp_backtracking_params, filter)},
         {"variable", SD_CHOICE("static", "mrv"),
          "Which variable is next: the first declared, or the one with the fewest legal values.",
          "\"mrv\"", SD_INTO(sd_csp_backtracking_params, variable)},
         {"value", SD_CHOICE("static", "lcv"),
          "Which value is tried first: the first listed, or the one that rules out the fewest "
          "others.",
          "\"static\"", SD_INTO(sd_csp_backtracking_params, value)}),
     METHOD(SD_CSP_BY_TEXTBOOK, sd_csp_backtracking, PARAMS(sd_csp_backtracking_params, 0))},
    {"consistency",
     "Enforces strong k-consistency, with no search, and returns the `domains` left.",
     "No value of any solution is removed. An empty domain proves infeasibility.",
     .params = SD_FIELDS({"k", SD_INTEGER(1, SD_CSP_MAX_K),
                          "1 is node consistency, 2 arc consistency, 3 path consistency.", "2",
                          SD_INTO(sd_csp_consistency_params, k)}),
     METHOD(SD_CSP_BY_CONSISTENCY, NULL, PARAMS(sd_csp_consistency_params, 0))},
    {"tree",
     "For a constraint graph that is a forest: arc consistency from the leaves up, then assignment "
     "from the root down.",
     "Complete, in O(n d^2) time.",
     METHOD(SD_CSP_BY_TEXTBOOK, sd_csp_tree, .prepare = require_forest)},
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
     "Propagation, with a mix of searches chosen to suit the model; `threads` share the work. "
     "A trace is that of `learning`.",
     COMPLETE, METHOD(SD_CSP_BY_ENGINE, sd_csp_engine_auto, .when_traced = "learning")},
    {"min_conflicts",
     "From a greedy start, gives a conflicted variable its least conflicting value.", INCOMPLETE,
     .params = SD_FIELDS({"noise", SD_NUMBER(0, 1),
                          "The chance of a random value instead, to leave a local minimum.", "0.02",
                          SD_INTO(sd_local_params, noise)}),
     METHOD(SD_CSP_BY_LOCAL_SEARCH, sd_local_min_conflicts, PARAMS(sd_local_params, 0))},
    {"hill_climbing", "Takes the best neighbouring assignment until none is better, then restarts.",
     INCOMPLETE,
     .params = SD_FIELDS(
         {"restarts", SD_INTEGER(0, INFINITY),
          "How often to climb again from a random start. By default, for as long as that pays.",
          SD_INTO(sd_local_params, restarts)}),
     METHOD(SD_CSP_BY_LOCAL_SEARCH, sd_local_hill_climbing,
            PARAMS(sd_local_params, .restarts = -1))},
    {"annealing", "Simulated annealing: takes random moves, and worse ones ever more rarely.",
     INCOMPLETE,
     .params = SD_FIELDS(
         {"temperature", &temperatures,
          "In units of the objective, or without one of conflicts. By default it is fitted to the "
          "model."}),
     METHOD(SD_CSP_BY_LOCAL_SEARCH, sd_local_annealing, PARAMS(sd_local_params, 0),
            .prepare = read_temperatures)},
    {"genetic", "Breeds a population of assignments by selection, crossover and mutation.",
     INCOMPLETE,
     .params = SD_FIELDS(
         {"population", SD_INTEGER(2, 100000), "Assignments in a generation.", "100",
          SD_INTO(sd_local_params, genetic.population)},
         {"selection", SD_CHOICE("best", "roulette"),
          "Parents come evenly from the fitter half, or in proportion to fitness above the worst.",
          "\"best\"", SD_INTO(sd_local_params, genetic.selection)},
         {"elite", SD_INTEGER(0, INFINITY), "How many of the fittest pass on unchanged.", "2",
          SD_INTO(sd_local_params, genetic.elite)},
         {"crossover", SD_NUMBER(0, 1), "The chance that a child has two parents.", "0.7",
          SD_INTO(sd_local_params, genetic.crossover)},
         {"mutation", SD_NUMBER(0, 1),
          "The chance that a variable mutates. By default, one in each child does.",
          SD_INTO(sd_local_params, genetic.mutation)}),
     METHOD(SD_CSP_BY_LOCAL_SEARCH, sd_local_genetic,
            PARAMS(sd_local_params, .genetic.mutation = -1))},
    {0},
};

const sd_algorithm *sd_csp_algorithm_named(const char *name) {
    for (const sd_algorithm *algorithm = sd_csp_algorithms; algorithm->name; algorithm++)
        if (strcmp(algorithm->name, name) == 0) return algorithm;
    return NULL;
}
