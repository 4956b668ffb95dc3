/* csp/textbook/filter.h: removing values that cannot be part of a solution, and putting them back.
 * An arc is a factor seen from one of its variables. */
#pragma once
#include "csp/textbook/network.h"

typedef struct sd_csp_removal {
    uint32_t variable, rank;
} sd_csp_removal;

typedef struct sd_csp_arc {
    const sd_csp_factor *factor;
    uint32_t position;
} sd_csp_arc;

typedef struct sd_csp_filter {
    sd_csp_network network;
    sd_csp_stats *stats;
    /* Where several other variables have more combinations than this, a value is judged by their
     * bounds, and so may be kept with no support. */
    uint64_t most_combinations;
    bool is_silent;    /* nothing is traced, and an empty domain ends nothing */
    bool is_wiped_out; /* a domain has emptied */
    SD_VEC(sd_csp_removal) trail;

    sd_csp_arc *queue; /* a ring */
    size_t head, waiting;
    bool *is_waiting;
    uint32_t *open, *ranks; /* the variables being combined, and their values */
} sd_csp_filter;

sd_status sd_csp_filter_init(sd_run *run, const sd_csp_problem *problem, sd_csp_stats *stats,
                             sd_csp_filter *filter);

sd_status sd_csp_remove(sd_csp_filter *filter, uint32_t variable, uint32_t rank);
/* Puts back what was removed since the trail was `length` long. */
void sd_csp_restore(sd_csp_filter *filter, size_t length);
/* Traces what was removed since then, all of one variable's, as a `revise` against `others`. */
void sd_csp_trace_revision(const sd_csp_filter *filter, size_t length, const uint32_t *others,
                           uint32_t count);

/* Node consistency: applies each factor of one variable. */
sd_status sd_csp_filter_nodes(sd_csp_filter *filter);
/* Applies each factor of a variable just assigned that has one variable left unassigned. */
sd_status sd_csp_forward_check(sd_csp_filter *filter, uint32_t variable);
/* AC-3 (Mackworth, 1977), from the arcs into `changed`, or from all if that is SD_NO_ID. */
sd_status sd_csp_filter_arcs(sd_csp_filter *filter, uint32_t changed);
