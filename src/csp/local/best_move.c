#include "csp/local/search.h"

/* Whether a move of this score is to replace the best. */
SD_INLINE bool wins(sd_local_search *search, sd_local_score score, sd_local_choice *best) {
    if (sd_local_better(best->score, score)) return false;
    if (sd_local_better(score, best->score)) best->ties = 0;
    best->score = score;
    return sd_random_below(&search->random, ++best->ties) == 0;
}

static sd_status foresee_values(sd_local_search *search, uint32_t variable, sd_local_choice *best) {
    const sd_csp_domain *domain = &search->state.problem->domains[variable];
    sd_local_change changes[SD_LOCAL_MOST_LISTED];
    sd_local_forecast_all(&search->forecaster, &search->state, variable, changes);
    for (uint64_t rank = 0; rank < domain->size; rank++) {
        SD_TRY(sd_count_node(search->run));
        if (wins(search, sd_local_score_after(search, changes[rank]), best))
            best->move =
                (sd_local_move){SD_MOVE_SET, variable, .value = {sd_csp_domain_at(domain, rank)}};
    }
    return SD_OK;
}

sd_status sd_local_best_move(sd_local_search *search, uint32_t variable, uint64_t patience,
                             sd_local_choice *best) {
    if (sd_local_can_forecast(&search->forecaster, variable) &&
        search->orders.seats[variable].order == SD_NO_ID)
        return foresee_values(search, variable, best);
    sd_local_score now = sd_local_score_now(search);
    uint64_t count = sd_local_move_count(search, variable);
    uint64_t index = sd_random_below(&search->random, count);
    for (uint64_t i = 0; i < count; i++, index = index + 1 < count ? index + 1 : 0) {
        if (i >= patience && sd_local_better(best->score, now)) break;
        SD_TRY(sd_count_node(search->run));
        sd_local_move move = sd_local_move_at(search, variable, index);
        if (sd_local_is_hopeless(search, &move, best->score.cost - now.cost)) continue;
        SD_TRY(sd_local_try(search, &move));
        if (wins(search, sd_local_score_now(search), best)) best->move = move;
        sd_local_retract(search, &move);
    }
    return SD_OK;
}

sd_status sd_local_make(sd_local_search *search, const sd_local_move *move) {
    SD_TRY(sd_local_try(search, move));
    sd_local_keep(search);
    return sd_local_offer(search, false);
}
