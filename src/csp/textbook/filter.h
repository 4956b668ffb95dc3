/* csp/textbook/filter.h: removing values that cannot be part of a solution, and putting them back.
 */
#pragma once
#include "csp/textbook/slice.h"

/* Some ranks of one word of a variable's set. */
typedef struct sd_csp_removal {
    uint32_t variable, word;
    uint64_t ranks;
    uint32_t left; /* before it */
} sd_csp_removal;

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
    uint32_t *open; /* the variables whose values are being combined */
} sd_csp_filter;

sd_status sd_csp_filter_init(sd_run *run, const sd_csp_problem *problem, sd_csp_stats *stats,
                             sd_csp_filter *filter);

/* The ranks must be present. */
SD_INLINE sd_status sd_csp_remove(sd_csp_filter *filter, uint32_t variable, uint32_t word,
                                  uint64_t ranks) {
    sd_csp_variable *target = &filter->network.variables[variable];
    SD_TRY(SD_PUSH(filter->network.run, filter->trail,
                   (sd_csp_removal){variable, word, ranks, target->left}));
    target->present[word] &= ~ranks;
    target->left -= sd_csp_count_bits(ranks);
    filter->is_wiped_out |= target->left == 0 && !filter->is_silent;
    return SD_OK;
}

/* Puts back what was removed since the trail was `length` long. */
static inline void sd_csp_restore(sd_csp_filter *filter, size_t length) {
    for (size_t i = filter->trail.count; i-- > length;) {
        const sd_csp_removal *removal = &filter->trail.items[i];
        sd_csp_variable *variable = &filter->network.variables[removal->variable];
        variable->present[removal->word] |= removal->ranks;
        variable->left = removal->left;
    }
    filter->trail.count = length;
    filter->is_wiped_out = false;
}

/* Traces what was removed since then, all of one variable's, as a `revise` against `others`. */
void sd_csp_trace_revision(const sd_csp_filter *filter, size_t length, const uint32_t *others,
                           uint32_t count);

/* Node consistency: applies each factor of one variable. */
sd_status sd_csp_filter_nodes(sd_csp_filter *filter);
/* Applies each factor of a variable just assigned that has one variable left unassigned. */
sd_status sd_csp_forward_check(sd_csp_filter *filter, uint32_t variable);
/* AC-3 (Mackworth, 1977), from the arcs into `changed`, or from all if that is SD_NO_ID. */
sd_status sd_csp_filter_arcs(sd_csp_filter *filter, uint32_t changed);
