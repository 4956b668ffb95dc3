/* protocol/mdp/listing.h: the parallel arrays of a result: `states`, `values`, `policy` and the
 * extra `q_values`. */
#pragma once
#include "model/sparse.h"
#include "protocol/registry.h"

/* The types of those fields. */
extern const sd_type sd_listed_states_type, sd_listed_values_type, sd_listed_policy_type,
    sd_listed_q_values_type;

/* A field whose array is NULL is left out. */
typedef struct sd_listing {
    sd_world *world; /* only its `words`, `write_state` and `action_label` are used */
    size_t count;
    const sd_word *states; /* end to end; NULL if state i is the one word i */
    const double *values;
    const sd_action *policy; /* SD_NO_ACTION is written as null */
    /* State i has the pairs first_choice[i] to first_choice[i + 1] - 1 of `action` and `q`. Those
     * of SD_NO_ACTION are skipped. */
    const uint32_t *first_choice;
    const sd_action *action;
    const double *q;
} sd_listing;

/* Writes the fields that the request wants. */
void sd_listing_write(sd_call *call, const sd_listing *listing);
/* Each writes the array of one field. */
void sd_write_values(sd_writer *out, const sd_listing *listing);
void sd_write_q_values(sd_writer *out, const sd_listing *listing);
/* Writes a label, or null for SD_NO_ACTION. */
void sd_write_action(sd_writer *out, sd_world *world, sd_action action);
