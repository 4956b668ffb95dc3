/* Every complete method against brute force. */
#include "../support/suite.h"
#include "brute_force.h"
#include "csp/auto.h"
#include "csp/engine/engine.h"
#include "csp/textbook/textbook.h"

SEEDED_TEST(complete_methods_agree_with_brute_force, 1000) {
    random_problem *problem = random_problem_new(random, ANY_SHAPE);
    unsigned turn = (unsigned)seed;
    sd_csp_backtracking_params params = {turn % 3, turn / 3 % 2, turn / 6 % 2};
    sd_csp_solver *const solvers[] = {sd_csp_backtracking, sd_csp_cutset, sd_csp_tree_decomposition,
                                      sd_csp_learning, sd_csp_auto};
    for (int i = 0; i < (int)SD_COUNT(solvers); i++) {
        if ((seed / 12 + i) % 2) expect_agreement_apart(problem, solvers[i], i ? NULL : &params);
        else expect_solver_agrees(problem, solvers[i], i ? NULL : &params);
    }
    random_problem_free(problem);
}

SEEDED_TEST(the_tree_method_agrees_with_brute_force, 200) {
    random_problem *problem = random_problem_new(random, FOREST);
    if (seed % 2) expect_agreement_apart(problem, sd_csp_tree, NULL);
    else expect_solver_agrees(problem, sd_csp_tree, NULL);
    random_problem_free(problem);
}
