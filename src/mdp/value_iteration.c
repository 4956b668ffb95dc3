#include "mdp/methods.h"
#include "mdp/sweep.h"

#include <string.h>

/* `*values` is whichever array holds the latest. */
static sd_status iterate(sd_run *run, sd_sweep sweep, uint32_t most_idle, sd_estimate *estimate,
                         double **values) {
    const sd_bellman *problem = sweep.problem;
    sd_finish finish = {estimate->target, .patience = 4096};
    for (uint32_t idle = 0; !estimate->is_settled && (!most_idle || idle < most_idle);) {
        sd_change change;
        SD_TRY(sd_sweep_run(run, &sweep, &change));
        sd_sweep_accept(&sweep, values);
        sd_watch(run, problem, (sd_mdp_step){*values, .q = sweep.q}, change);
        idle = sd_residual(problem, change) < 0.999999 * finish.least ? 0 : idle + 1;
        estimate->is_settled = sd_is_finished(&finish, problem, change);
    }
    return SD_OK;
}

sd_status sd_value_iterate(sd_run *run, const sd_bellman *problem, bool keeps_q, uint32_t most_idle,
                           sd_estimate *estimate) {
    sd_run scratch;
    sd_run_fork(run, &scratch);
    sd_sweep sweep = {problem, estimate->values};
    double *values = estimate->values;
    sd_status status = SD_ALLOC(&scratch, sweep.next, problem->sparse.states);
    if (status == SD_OK && keeps_q) status = SD_ALLOC(&scratch, sweep.q, problem->sparse.choices);
    if (status == SD_OK) status = iterate(&scratch, sweep, most_idle, estimate, &values);
    memmove(estimate->values, values, problem->sparse.states * sizeof *values);
    return sd_run_join(&scratch, status);
}
