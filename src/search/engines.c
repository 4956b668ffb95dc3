#include "search/engines.h"

#include "core/progress.h"
#include "core/trace.h"

sd_status sd_announce_expansion(const sd_problem *problem, const sd_word *state, double g,
                                double bound, const sd_answer *answer) {
    sd_world *world = problem->world;
    sd_run *run = world->run;
    sd_writer *report = sd_progress_begin(run, false);
    if (report) {
        sd_write_int(sd_key(report, "expanded"), (int64_t)answer->expanded);
        if (isfinite(bound)) sd_write_real(sd_key(report, "bound"), bound);
    }
    if (!run->trace || run->trace->truncated) return SD_OK;
    double h;
    SD_TRY(sd_estimate(problem, state, &h));
    sd_writer *step = sd_trace_begin(run, "expand");
    if (step) {
        world->ops->write_state(world, state, sd_key(step, "state"));
        sd_write_real(sd_key(step, "g"), g);
        sd_write_real(sd_key(step, "h"), h);
        sd_trace_end(run);
    }
    return SD_OK;
}
