/* csp/textbook/slice.h: what a factor makes of up to 64 values of one variable, given the current
 * values of its other variables. The 64 are evaluated together. A factor on one or two variables
 * keeps its slices while memory allows, and shares them with every factor of the same form. */
#pragma once
#include "csp/textbook/network.h"

/* Costs are added so many at a time, so an array of them has room for that many more. */
#define SD_CSP_COST_BLOCK 4

typedef struct sd_csp_slice {
    uint64_t allowed;
    int64_t costs[]; /* if the factor has any: of each rank that is allowed */
} sd_csp_slice;

/* Behind the functions below: where a slice is kept, or NULL; and the way to one that is not yet.
 */
SD_INLINE const sd_csp_slice **sd_csp_kept_slice(const sd_csp_network *network, sd_csp_arc arc,
                                                 uint32_t word) {
    if (SD_UNLIKELY(!arc.factor->slices[0])) return NULL;
    const sd_csp_slice **all = arc.factor->slices[arc.position];
    if (arc.other == SD_NO_ID) return all + word;
    return all + (size_t)word * network->variables[arc.other].size +
           network->variables[arc.other].rank;
}
sd_status sd_csp_make_slice(sd_csp_network *network, sd_csp_arc arc, uint32_t word, uint64_t wanted,
                            const sd_csp_slice **slice);

/* The slice for one word of the ranks of the arc's own variable, whose current value is lost. It is
 * right for the `wanted` ranks, and lasts until the next call. */
SD_INLINE sd_status sd_csp_slice_of(sd_csp_network *network, sd_csp_arc arc, uint32_t word,
                                    uint64_t wanted, const sd_csp_slice **slice) {
    const sd_csp_slice **kept = sd_csp_kept_slice(network, arc, word), *made;
    if (SD_LIKELY(kept && *kept)) made = *kept;
    else SD_TRY(sd_csp_make_slice(network, arc, word, wanted, &made));
    *slice = made;
    return SD_OK;
}

/* Leaves in `*ranks`, one word of a set, those that the factor allows. */
SD_INLINE sd_status sd_csp_keep_allowed(sd_csp_network *network, sd_csp_arc arc, uint32_t word,
                                        uint64_t *ranks) {
    const sd_csp_slice *slice;
    if (!*ranks) return SD_OK;
    SD_TRY(sd_csp_slice_of(network, arc, word, *ranks, &slice));
    *ranks &= slice->allowed;
    return SD_OK;
}
