/* Plain backtracking, where the engine is not linked in. */
#include "csp/engine/engine.h"
#include "csp/textbook/textbook.h"

__attribute__((weak)) sd_status sd_csp_learning(sd_run *run, const sd_csp_problem *problem,
                                                sd_csp_answer *answer) {
    sd_csp_problem given = *problem;
    given.params = &(sd_csp_backtracking_params){SD_CSP_FORWARD_CHECKING, SD_CSP_FEWEST_VALUES};
    return sd_csp_backtracking(run, &given, answer);
}

__attribute__((weak)) sd_status sd_csp_engine_auto(sd_run *run, const sd_csp_problem *problem,
                                                   sd_csp_answer *answer) {
    return sd_csp_learning(run, problem, answer);
}
