/* csp/solver.h: how any solver is given a problem, and tells what it finds.
 *
 * A solver satisfies every constraint of its model. (To solve one component, or a subset of the
 * constraints, the caller makes a smaller model: model/csp/part.h.) It passes each solution to
 * sd_csp_report, never the same one twice, until sd_csp_has_enough. At a limit it just returns
 * SD_STOPPED: the answer already holds the best so far, and the caller wraps up. Its run is a
 * child, whose memory is freed when it returns. */
#pragma once
#include "csp/count.h"
#include "model/csp/names.h"

#define SD_CSP_ALL UINT64_MAX

typedef struct sd_csp_problem {
    const sd_csp_model *model;
    const sd_csp_domain *domains; /* of each variable: the model's, narrowed by `fix` */
    /* A warm start, or NULL: a value within its domain for each variable that `is_hinted`. It may
     * break constraints. If it is a whole solution it has been reported; a repeat is ignored. */
    const sd_csp_value *hint;
    const bool *is_hinted;

    uint64_t wanted; /* solutions: 1 or more, or SD_CSP_ALL */
    /* The `wanted` of least cost are sought. If false, the model's cost is to be ignored. */
    bool optimises;
    /* Only the first solution is kept, and sd_csp_tally may stand for others. Then `wanted` is
     * SD_CSP_ALL and `optimises` is false. */
    bool counts;
    const void *params; /* the solver's own; NULL for its defaults */
} sd_csp_problem;

/* Solvers add to those that apply. `stats.nodes` is the run's count (sd_count_node). */
typedef struct sd_csp_stats {
    uint64_t backtracks;   /* dead ends */
    uint64_t propagations; /* revisions of an arc, or runs of a propagator */
    uint64_t learned;      /* clauses */
    uint64_t restarts;
    uint64_t generations;
} sd_csp_stats;

typedef struct sd_csp_answer {
    /* When optimising, only solutions of a cost below this are still wanted. It starts at
     * SD_CSP_HUGE (infinity if the cost is real), and falls once `wanted` are held. */
    sd_csp_value cutoff;
    /* The solver sets this on proving that no solution is wanted but those it reported: none at
     * all, or when optimising none below the cutoff. */
    bool is_exhausted;
    sd_csp_stats stats;

    /* The rest is for solvers to read only. */
    const sd_csp_problem *problem;
    sd_count count;         /* of solutions reported and tallied */
    size_t held;            /* how many are kept */
    sd_csp_value *best;     /* if any is held: the first of least cost, by variable */
    sd_csp_value best_cost; /* its cost, when optimising */
    sd_csp_value bound;     /* no solution costs less */
    struct sd_csp_store *store;
} sd_csp_answer;

typedef sd_status sd_csp_solver(sd_run *run, const sd_csp_problem *problem, sd_csp_answer *answer);

/* Starts an empty answer, which lives in `run`. */
sd_status sd_csp_answer_init(sd_run *run, const sd_csp_problem *problem, sd_csp_answer *answer);

/* Takes a solution: a value for each variable, and when optimising the value of the cost node. One
 * that is not below the cutoff is ignored. Copies the values, and reports progress. Threads must
 * hold one lock around any use of the answer, and each passes its own run. */
sd_status sd_csp_report(sd_run *run, sd_csp_answer *answer, const sd_csp_value *values,
                        sd_csp_value cost);
/* Counts solutions that are not reported. At least one must be reported if there is any. */
sd_status sd_csp_tally(sd_run *run, sd_csp_answer *answer, const sd_count *solutions);
/* Takes a proof that no solution below the cutoff costs less than `bound`. */
void sd_csp_raise_bound(sd_run *run, sd_csp_answer *answer, sd_csp_value bound);
/* Refreshes the counters that a listener sees. Cheap: call it now and then in a long search. */
void sd_csp_show_progress(sd_run *run, const sd_csp_answer *answer);

/* Whether the solver should return now: `wanted` are held, and if it optimises, the bound has
 * reached the cutoff. */
bool sd_csp_has_enough(const sd_csp_answer *answer);
