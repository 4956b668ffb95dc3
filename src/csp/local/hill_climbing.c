#include "core/trace.h"
#include "csp/local/search.h"

/* In a neighbourhood larger than this, a step takes the best of this many moves, if one gains. */
enum { MOVES_ALWAYS_TRIED = 4096, PATIENCE = 1000000, PATIENCE_FACTOR = 5 };

static sd_status climb(sd_local_search *search) {
    sd_run *run = search->run;
    for (size_t next = 0; !sd_csp_has_enough(search->answer);) {
        sd_local_score now = sd_local_score_now(search);
        sd_local_choice best = {now};
        uint64_t began = run->nodes;
        for (size_t i = 0; i < search->movable.count; i++) {
            if (run->nodes - began >= MOVES_ALWAYS_TRIED && sd_local_better(best.score, now)) break;
            SD_TRY(
                sd_local_best_move(search, search->movable.items[next], MOVES_ALWAYS_TRIED, &best));
            next = (next + 1) % search->movable.count;
        }
        if (!sd_local_better(best.score, now)) break;
        SD_TRY(sd_local_make(search, &best.move));
        sd_writer *event = sd_trace_begin(run, "move");
        if (event) sd_local_end_event(search, event);
    }
    return sd_local_offer(search, true);
}

static sd_status climb_and_restart(sd_local_search *search) {
    int64_t restarts = search->params.restarts;
    for (;; search->answer->stats.restarts++) {
        sd_writer *event = sd_trace_begin(search->run, "start");
        if (event) sd_local_end_event(search, event);
        SD_TRY(climb(search));
        if (sd_local_is_done(search, restarts < 0 ? PATIENCE : UINT64_MAX, PATIENCE_FACTOR) ||
            search->answer->stats.restarts == (uint64_t)restarts)
            return SD_OK;
        SD_TRY(sd_local_start_random(search));
    }
}

sd_status sd_local_hill_climbing(sd_run *run, const sd_csp_problem *problem,
                                 sd_csp_answer *answer) {
    return sd_local_solve(run, problem, answer, sd_local_start_random, climb_and_restart);
}
