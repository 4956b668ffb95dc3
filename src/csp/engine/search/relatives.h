/* csp/engine/search/relatives.h: ways to pick variables of the model that may improve together. */
#pragma once
#include "core/random.h"
#include "csp/engine/compile/program.h"

typedef enum sd_kinship {
    SD_KIN_RANDOM,
    SD_KIN_CONNECTED,   /* through constraints */
    SD_KIN_CONSTRAINTS, /* all of a few constraints, such as some nurses' weeks */
    SD_KIN_CONSECUTIVE, /* the same, of constraints that follow each other, such as some days */
    SD_KIN_SAME_VALUE,  /* such as the items of a few bins */
    SD_KIN_NEAR_VALUE,  /* such as the tasks of a span of time */
    SD_KIN_STRETCHES,   /* of a tour, near each other */
    SD_KINSHIPS,
} sd_kinship;

/* Lists of numbers, one after another. */
typedef struct sd_lists {
    SD_VEC(uint32_t) items, starts;
} sd_lists;

typedef struct sd_relatives {
    sd_csp_program *program;
    sd_random random;
    SD_VEC(uint32_t) keys; /* the variables that shape a solution; the others follow from them */
    sd_lists scopes;       /* the keys of each constraint */
    sd_lists uses;         /* the constraints of each variable */

    bool *is_key, *is_free; /* by variable */
    SD_VEC(uint32_t) freed;
    size_t wanted;
    struct sd_keyed *sorted;
    const int64_t *solution;
    const struct sd_standing *standings;
} sd_relatives;

sd_status sd_relatives_init(sd_relatives *self, sd_csp_program *program, const sd_csp_model *model,
                            const struct sd_standing *standings, sd_random random);
bool sd_relatives_has(const sd_relatives *self, sd_kinship kinship);
/* Sets `is_free` for about `wanted` keys. `solution` is by variable of the kernel. */
void sd_relatives_pick(sd_relatives *self, sd_kinship kinship, size_t wanted,
                       const int64_t *solution);
