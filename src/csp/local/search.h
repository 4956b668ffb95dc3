/* csp/local/search.h: what the local methods share: starts, moves, and the record of the best. */
#pragma once
#include "core/random.h"
#include "csp/local/forecast.h"
#include "csp/local/local.h"
#include "csp/local/order.h"

typedef struct sd_local_search {
    sd_run *run;
    sd_csp_answer *answer;
    sd_local_params params;
    sd_local_state state;
    sd_local_orders orders;
    sd_local_forecaster forecaster;
    sd_random random;
    SD_VEC(uint32_t) movable; /* the variables that have a choice */
    uint64_t improved_at;     /* the node count when the answer last got better */
} sd_local_search;

/* Fewer conflicts are better, and then a lower cost. */
typedef struct sd_local_score {
    int64_t conflicts;
    double cost;
} sd_local_score;

static inline sd_local_score sd_local_score_now(const sd_local_search *search) {
    return (sd_local_score){search->state.conflicts, sd_local_cost(&search->state)};
}

static inline sd_local_score sd_local_score_after(const sd_local_search *search,
                                                  sd_local_change change) {
    sd_local_score now = sd_local_score_now(search);
    return (sd_local_score){now.conflicts + change.conflicts,
                            search->state.problem->optimises ? now.cost + (double)change.cost : 0};
}

static inline bool sd_local_better(sd_local_score a, sd_local_score b) {
    return a.conflicts < b.conflicts || (a.conflicts == b.conflicts && a.cost < b.cost);
}

typedef sd_status sd_local_method(sd_local_search *search);
/* Runs `method`, on a loaded state with at least one movable variable. That state is the hint's if
 * there is one, and otherwise what `start` makes. */
sd_status sd_local_solve(sd_run *run, const sd_csp_problem *problem, sd_csp_answer *answer,
                         sd_local_method *start, sd_local_method *method);

/* Reports the state if it is a solution that is wanted. Unless `at_once`, a big model's better
 * solutions are reported only now and then, as each is copied. */
sd_status sd_local_offer(sd_local_search *search, bool at_once);
/* Whether to stop: there is enough, or there is a solution and no better one came in the last
 * `patience` nodes, nor in `factor` times the nodes that it took to find. */
bool sd_local_is_done(const sd_local_search *search, uint64_t patience, uint64_t factor);
/* Adds `conflicts`, any `objective`, and a small model's `values`, and ends the event. */
void sd_local_end_event(sd_local_search *search, sd_writer *event);

/* start.c. A start replaces the whole assignment, and loads the state. */
sd_status sd_local_start_random(sd_local_search *search);
/* What the hint leaves open is random. */
sd_status sd_local_start_hinted(sd_local_search *search);
sd_status sd_local_shuffle(sd_local_search *search, sd_local_order *order);
sd_csp_value sd_local_random_value(sd_local_search *search, uint32_t variable);
/* Loads the state, taking the variables of orders from the orders' items. It leaves the forecasts
 * as they were. */
sd_status sd_local_load_orders(sd_local_search *search);
/* Where a real variable is looked for: its bounds, or a stretch near them if it lacks one. */
sd_gene sd_local_real_range(const sd_csp_domain *domain);

/* greedy.c: a start that places the variables in turn, each where it least conflicts with those
 * before it. It must be the search's first. */
sd_status sd_local_start_greedy(sd_local_search *search);

/* moves.c */
typedef enum sd_local_move_kind {
    SD_MOVE_SET,      /* variable `a` takes `value` */
    SD_MOVE_EXCHANGE, /* variables `a` and `b` trade values */
    SD_MOVE_SWAP,     /* in an order: the items at `a` and `b` trade places */
    SD_MOVE_REVERSE,  /* those from `a` to `b` are reversed */
    SD_MOVE_ROTATE,   /* the first `shift` of those from `a` to `b` go behind the rest */
} sd_local_move_kind;

typedef struct sd_local_move {
    sd_local_move_kind kind;
    uint32_t a, b, shift;
    sd_local_order *order;
    sd_csp_value value;
} sd_local_move;

sd_local_move sd_local_random_move(sd_local_search *search, uint32_t variable);
/* A variable's moves, by number. Some change nothing; for a huge or real domain they are samples.
 */
uint64_t sd_local_move_count(const sd_local_search *search, uint32_t variable);
sd_local_move sd_local_move_at(sd_local_search *search, uint32_t variable, uint64_t index);
/* Whether it is plain, without trying it, that the move worsens a solution by more than `slack`. */
bool sd_local_is_hopeless(const sd_local_search *search, const sd_local_move *move, double slack);
/* Sets `*score` to what it would be after the move, if that can be told without trying it. */
static inline bool sd_local_foresee(sd_local_search *search, const sd_local_move *move,
                                    sd_local_score *score) {
    const sd_local_forecaster *forecaster = &search->forecaster;
    bool exchanges = move->kind == SD_MOVE_EXCHANGE;
    if (move->order || !sd_local_can_forecast(forecaster, move->a) ||
        (exchanges && !sd_local_can_forecast(forecaster, move->b)))
        return false;
    sd_local_change change =
        exchanges ? sd_local_forecast_exchange(forecaster, &search->state, move->a, move->b)
                  : sd_local_forecast_set(forecaster, &search->state, move->a, move->value.integer);
    *score = sd_local_score_after(search, change);
    return true;
}
/* Makes the move; then call sd_local_keep or sd_local_retract. */
sd_status sd_local_try(sd_local_search *search, const sd_local_move *move);
static inline void sd_local_keep(sd_local_search *search) {
    sd_local_follow_trail(&search->forecaster, &search->state);
    sd_local_commit(&search->state);
}
void sd_local_retract(sd_local_search *search, const sd_local_move *move);
/* A random variable that a node depends on; for a broken constraint, one that is to blame. It may
 * have no choice, or be SD_NO_ID. */
uint32_t sd_local_blame(sd_local_search *search, uint32_t id);

/* best_move.c */
typedef struct sd_local_choice {
    sd_local_score score; /* start it at the present score, with no ties */
    uint64_t ties;        /* 0 while there is no move */
    sd_local_move move;
} sd_local_choice;

/* Improves `best` with the variable's moves, breaking ties at random. After `patience` moves it
 * settles for any gain. */
sd_status sd_local_best_move(sd_local_search *search, uint32_t variable, uint64_t patience,
                             sd_local_choice *best);
/* Makes a move for good, and offers the result. */
sd_status sd_local_make(sd_local_search *search, const sd_local_move *move);

static inline bool sd_local_can_move(const sd_local_search *search, uint32_t variable) {
    return variable != SD_NO_ID && (search->state.problem->domains[variable].size != 1 ||
                                    search->orders.seats[variable].order != SD_NO_ID);
}

static inline uint32_t sd_local_any_variable(sd_local_search *search) {
    return search->movable.items[sd_random_below(&search->random, search->movable.count)];
}
