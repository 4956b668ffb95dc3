/* Small random constraint problems, solved by trying every assignment.
 *
 *     SEEDED_TEST(my_solver_agrees, 500) {
 *         random_problem *problem = random_problem_new(random, ANY_SHAPE);
 *         expect_solver_agrees(problem, my_solver, &my_params);
 *         random_problem_free(problem);
 *     }
 */
#pragma once
#include "csp/solver.h"
#include "formula.h"
#include "protocol/registry.h"

enum { MOST_ENTRIES = 9, MOST_ASSIGNMENTS = 600, OBJECTIVE_BIT = 63 };

typedef enum problem_shape {
    ANY_SHAPE,
    DENSE,  /* a few variables, with any expression and every global */
    SPARSE, /* more, and each constraint reads two or three */
    FOREST,
} problem_shape;

typedef struct candidate {
    int64_t values[MOST_VARIABLES]; /* as formulas see them */
    uint64_t broken;   /* a bit for each hard binding that is false, or any that fails */
    uint64_t violated; /* and for each soft one that is false */
    double objective;
} candidate;

typedef struct random_problem {
    char *model, *fix; /* as JSON */
    sd_model *loaded;
    sd_csp_domain domains[MOST_VARIABLES]; /* after `fix` */
    int variable_count, entry_count;
    int first_bits[MOST_ENTRIES]; /* of each entry's bindings */
    bool has_cost, maximizes;
    int candidate_count, solution_count;
    candidate candidates[MOST_ASSIGNMENTS]; /* the solutions first, from the best */
} random_problem;

random_problem *random_problem_new(sd_random *random, problem_shape shape);
void random_problem_free(random_problem *problem);

/* Fails the test if these are not the values of a solution. */
const candidate *expect_solution(const random_problem *problem, const int64_t *values);

/* Has the solver find one solution, a few, all, their number, the best and the best few. */
void expect_solver_agrees(const random_problem *problem, sd_csp_solver *solver, const void *params);
/* The same, one component at a time. */
void expect_agreement_apart(const random_problem *problem, sd_csp_solver *solver,
                            const void *params);
