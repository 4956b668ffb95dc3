/* search/solve.h: one request's worth of searching: the algorithm, the grounds for its verdict, and
 * the extras, in that order and within the same limits. */
#pragma once
#include "search/domain.h"
#include "search/engines.h"
#include "search/survey.h"

typedef struct sd_search {
    sd_problem problem;
    const sd_search_domain *domain;
    sd_engine *engine; /* NULL for `auto` */
    sd_search_strategy strategy;
    bool has_heuristic; /* if not, the model's best is made when first needed */
    bool is_vouched;    /* the caller says that the heuristic is admissible */
    bool wants_check, wants_count, wants_nearest;

    sd_answer answer;
    sd_heuristic_report report;
    uint64_t state_count; /* 0 if unknown */
    sd_route nearest;     /* without states if there is none */
} sd_search;

/* After SD_STOPPED, what has been filled in still holds. */
sd_status sd_search_solve(sd_search *search);
