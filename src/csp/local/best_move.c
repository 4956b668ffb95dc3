#include "csp/local/search.h"

sd_status sd_local_best_move(sd_local_search *search, uint32_t variable, uint64_t patience,
                             sd_local_choice *best) {
    sd_local_score now = sd_local_score_now(search);
    uint64_t count = sd_local_move_count(search, variable);
    uint64_t first = sd_random_below(&search->random, count);
    for (uint64_t i = 0; i < count; i++) {
        if (i >= patience && sd_local_better(best->score, now)) break;
        SD_TRY(sd_count_node(search->run));
        sd_local_move move = sd_local_move_at(search, variable, (first + i) % count);
        if (sd_local_is_hopeless(search, &move, best->score.cost - now.cost)) continue;
        SD_TRY(sd_local_try(search, &move));
        sd_local_score score = sd_local_score_now(search);
        sd_local_retract(search, &move);
        if (sd_local_better(best->score, score)) continue;
        if (sd_local_better(score, best->score)) best->ties = 0;
        if (sd_random_below(&search->random, ++best->ties) == 0) best->move = move;
        best->score = score;
    }
    return SD_OK;
}

sd_status sd_local_make(sd_local_search *search, const sd_local_move *move) {
    SD_TRY(sd_local_try(search, move));
    sd_local_commit(&search->state);
    return sd_local_offer(search, false);
}
