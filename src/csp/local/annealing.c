/* Energy is the cost plus a price for each conflict; the price rises while the search stays away
 * from solutions. Each round cools geometrically, is three times as long as the last, and, unless
 * the temperatures were given, spans only those at which the last one was neither boiling nor
 * frozen. Rounds are counted in moves, so a seed repeats its answer; with a cost, a round that has
 * to be the last before the deadline is paced by the clock. */
#include "core/trace.h"
#include "csp/local/search.h"

enum {
    STAGES = 100, /* temperatures in a round */
    GROWTH = 3,
    FIRST_MOVES_A_VARIABLE = 200,
    MOVES_A_CLOCK_READ = 64,
    SAMPLES = 256,
    PATIENCE = 1000000,
    PATIENCE_FACTOR = 20, /* about three rounds */
};
#define BOILING 0.25 /* the share of uphill moves taken */

typedef struct schedule {
    double hot, cold, price;
} schedule;

typedef struct tally {
    uint64_t moves, at_solutions, uphill_taken, refused;
} tally;

static double energy(sd_local_score score, double price) {
    return score.cost + price * (double)score.conflicts;
}

/* True with chance e^-rise for `luck` in [0, 1). Two bounds on the logarithm mostly spare it. */
static bool is_taken(double rise, double luck) {
    return !(rise > luck) || (rise * (1 - luck) <= luck && rise <= -log(1 - luck));
}

static sd_status step(sd_local_search *search, double temperature, double price, tally *seen) {
    sd_local_state *state = &search->state;
    SD_TRY(sd_count_node(search->run));
    uint64_t pick = sd_random_below(&search->random, 2 * state->broken.count + 1);
    uint32_t variable =
        pick < state->broken.count ? sd_local_blame(search, state->broken.items[pick]) : SD_NO_ID;
    if (!sd_local_can_move(search, variable)) variable = sd_local_any_variable(search);
    sd_local_move move = sd_local_random_move(search, variable);
    /* Drawn first, so that a hopeless move need not be evaluated. */
    double luck = sd_random_unit(&search->random);
    seen->moves++;
    seen->at_solutions += state->conflicts == 0;
    if (move.order && move.order->arcs &&
        sd_local_is_hopeless(search, &move, -temperature * log(1 - luck))) {
        seen->refused++;
        return SD_OK;
    }
    sd_local_score before = sd_local_score_now(search), after;
    bool is_foreseen = sd_local_foresee(search, &move, &after);
    if (!is_foreseen) {
        SD_TRY(sd_local_try(search, &move));
        after = sd_local_score_now(search);
    }
    double rise = energy(after, price) - energy(before, price);
    if (!is_taken(rise / temperature, luck)) {
        seen->refused++;
        if (!is_foreseen) sd_local_retract(search, &move);
        return SD_OK;
    }
    if (is_foreseen) SD_TRY(sd_local_try(search, &move));
    seen->uphill_taken += rise > 0;
    sd_local_keep(search);
    return sd_local_offer(search, false);
}

/* From the size of random moves. */
static sd_status first_schedule(sd_local_search *search, schedule *plan) {
    sd_local_score now = sd_local_score_now(search);
    double costs = 0, conflicts = 0;
    for (int i = 0; i < SAMPLES; i++) {
        SD_TRY(sd_count_node(search->run));
        sd_local_move move = sd_local_random_move(search, sd_local_any_variable(search));
        SD_TRY(sd_local_try(search, &move));
        costs += fabs(sd_local_cost(&search->state) - now.cost) / SAMPLES;
        conflicts += fabs((double)(search->state.conflicts - now.conflicts)) / SAMPLES;
        sd_local_retract(search, &move);
    }
    plan->price = isnormal(costs) ? costs / fmax(conflicts, 1) : 1;
    plan->hot = fmax(costs, plan->price * fmax(conflicts, 1));
    plan->cold = search->state.model->is_continuous ? plan->hot * 1e-12 : fmin(plan->hot, 1) / 100;
    double hot = search->params.hot, cold = search->params.cold;
    if (hot > 0 || cold > 0)
        *plan = (schedule){hot > 0 ? hot : fmax(plan->hot, cold),
                           cold > 0 ? cold : fmin(plan->cold, hot), plan->price};
    return SD_OK;
}

/* Makes `moves` moves or, if `until` is set, moves until then. */
static sd_status hold(sd_local_search *search, double temperature, double price, uint64_t moves,
                      int64_t until, tally *seen) {
    while (seen->moves < moves) {
        if (until && seen->moves % MOVES_A_CLOCK_READ == 0 && sd_clock_now() >= until) break;
        uint64_t improved_at = search->improved_at;
        SD_TRY(step(search, temperature, price, seen));
        if (search->improved_at != improved_at && sd_csp_has_enough(search->answer)) break;
    }
    sd_writer *event = sd_trace_begin(search->run, "cool");
    if (event) {
        sd_write_real(sd_key(event, "temperature"), temperature);
        sd_local_end_event(search, event);
    }
    sd_csp_show_progress(search->run, search->answer);
    return sd_local_offer(search, true);
}

static double adjust_price(double price, double temperature, const tally *seen, int stage) {
    if (seen->at_solutions * 2 > seen->moves) return fmax(price / 1.05, temperature);
    /* Early on, a search is meant to roam. */
    bool is_lost = seen->at_solutions * 20 <= seen->moves && stage > STAGES / 4;
    return is_lost ? fmin(price * 1.08, temperature * 1e9) : price;
}

static sd_status cool(sd_local_search *search, schedule *plan, uint64_t moves, int64_t stage_time) {
    double factor = pow(plan->cold / plan->hot, 1.0 / (STAGES - 1)), temperature = plan->hot;
    double boiled_at = 0, stirred_at = plan->hot, price = plan->price, first_good_price = 0;
    int64_t began = sd_clock_now();
    for (int stage = 0; stage < STAGES && !sd_csp_has_enough(search->answer); stage++) {
        tally seen = {0};
        SD_TRY(hold(search, temperature, price, stage_time ? UINT64_MAX : SD_MAX(moves / STAGES, 1),
                    stage_time ? began + (stage + 1) * stage_time : 0, &seen));
        if ((double)seen.uphill_taken > BOILING * (double)(seen.uphill_taken + seen.refused))
            boiled_at = temperature;
        if (seen.uphill_taken * 2000 > seen.moves) stirred_at = temperature;
        if (seen.at_solutions && first_good_price == 0) first_good_price = price;
        if (search->state.problem->optimises)
            price = adjust_price(price, temperature, &seen, stage);
        temperature *= factor;
    }
    plan->price = first_good_price > 0 ? first_good_price : fmin(price, 4 * plan->price);
    if (search->params.hot == 0) plan->hot = boiled_at > 0 ? boiled_at : 1.5 * plan->hot;
    if (search->params.cold == 0)
        plan->cold = fmax(fmin(stirred_at / 1.5, plan->hot / 4), plan->hot * 1e-15);
    return SD_OK;
}

static sd_status anneal(sd_local_search *search) {
    sd_run *run = search->run;
    schedule plan = {0};
    int64_t began = sd_clock_now();
    uint64_t nodes_before = run->nodes,
             moves = FIRST_MOVES_A_VARIABLE * (search->movable.count + 10);
    SD_TRY(first_schedule(search, &plan));
    for (;; moves *= GROWTH, search->answer->stats.restarts++) {
        int64_t now = sd_clock_now(), time_left = run->deadline - now;
        uint64_t nodes_left = run->node_limit - run->nodes;
        double pace = (double)(now - began) / (double)(run->nodes - nodes_before);
        if (moves * (1 + GROWTH) > nodes_left) moves = nodes_left;
        bool is_last = search->state.problem->optimises &&
                       pace * (double)moves * (1 + GROWTH) > (double)time_left;
        began = now;
        nodes_before = run->nodes;
        SD_TRY(cool(search, &plan, moves, is_last ? SD_MAX(time_left / STAGES, 1) : 0));
        if (is_last) return sd_run_stop(run, SD_STOP_TIME);
        if (sd_local_is_done(search, PATIENCE, PATIENCE_FACTOR)) return SD_OK;
    }
}

sd_status sd_local_annealing(sd_run *run, const sd_csp_problem *problem, sd_csp_answer *answer) {
    return sd_local_solve(run, problem, answer, sd_local_start_random, anneal);
}
