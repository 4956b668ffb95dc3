/* expr/vm/coder.h: what the parts of the code generator share.
 *
 * A term is computed when it is first needed, and its register is used again for as long as every
 * path has passed through that point. As terms are total, a branch is only ever a way to save work,
 * and cheap alternatives are both computed. */
#pragma once
#include "expr/vm/bytecode.h"

#define SD_NO_WORD SD_FALSE
#define SD_SEVERAL_WORDS SD_TRUE

typedef struct sd_term_notes {
    uint32_t location;   /* its register plus 1, or 0 */
    uint32_t visit;      /* the last walk that reached it */
    sd_term replacement; /* 0 until one has been sought */
    bool was_lifted;     /* or that was tried, alone or as part of a longer chain */
    bool was_reused;     /* by a later statement, lately */
    /* The one cell that it depends on (or SD_NO_WORD or SD_SEVERAL_WORDS), and which bits. */
    sd_term word;
    uint64_t bits;
} sd_term_notes;

typedef struct sd_computed {
    sd_term term;
    uint32_t time; /* the count of instructions when it was ready */
} sd_computed;

typedef struct sd_code_label {
    uint32_t first_use, place;
    double chance; /* of a jump to it */
} sd_code_label;

struct sd_coder {
    sd_run *run;
    sd_terms *terms;
    bool failed;
    SD_VEC(sd_instruction) code;
    SD_VEC(sd_entry) entries;
    SD_VEC(sd_term_notes) notes;
    uint32_t visit;

    /* Of the routine being written. */
    SD_VEC(sd_computed) computed;
    SD_VEC(sd_code_label) labels;
    uint32_t registers, statement_starts; /* the count now, and when the statement began */
    /* Guesses, for which a branch is taken half of the time, unless it is one to give up. */
    double chance, usual_cost; /* of reaching this point, and of all the code up to it */
    size_t branching_ends; /* past this many instructions, the statement computes everything once */

    SD_VEC(sd_term) cone;
    SD_VEC(int64_t) values;
    SD_VEC(struct sd_lane_group) groups;
    int64_t tabulating_left, lifting_left;
};

/* A mispredicted branch costs about as much as this many instructions. */
enum { SD_WORTH_A_BRANCH = 20 };

/* A register, or else an immediate. */
typedef struct sd_operand {
    bool is_immediate;
    int64_t value;
} sd_operand;

/* coder.c */
bool sd_coder_check(sd_coder *coder, sd_status status);
/* Appends an instruction. With `gives_value`, returns the new register that it writes. */
uint32_t sd_coder_emit(sd_coder *coder, sd_instruction instruction, bool gives_value);
/* An instruction that names no register but these. */
static inline sd_instruction sd_instruction_of(unsigned code, uint32_t a, sd_operand b) {
    return (sd_instruction){(uint8_t)code,  0, b.is_immediate, SD_NO_REGISTER, a,
                            SD_NO_REGISTER, 0, b.value};
}
#define SD_NO_OPERAND ((sd_operand){true, 0})
uint32_t sd_coder_new_label(sd_coder *coder);
void sd_coder_emit_jump(sd_coder *coder, sd_instruction jump, uint32_t label);
void sd_coder_place_label(sd_coder *coder, uint32_t label);

/* lower.c */
sd_operand sd_coder_lower(sd_coder *coder, sd_term term);
uint32_t sd_coder_lower_to_register(sd_coder *coder, sd_term term);
/* An index that is sure to be below `count`. */
uint32_t sd_coder_lower_index(sd_coder *coder, sd_term index, uint32_t count);
/* Goes to `label` if the truth of `test` is `sense`. `is_predictable` favours branches. */
void sd_coder_lower_branch(sd_coder *coder, sd_term test, bool sense, uint32_t label,
                           bool is_predictable);
/* Roughly how many instructions a term would add here, counting no further than `limit`. */
int sd_coder_joint_cost(sd_coder *coder, const sd_term *terms, size_t count, int limit);
static inline int sd_coder_added_cost(sd_coder *coder, sd_term term, int limit) {
    return sd_coder_joint_cost(coder, &term, 1, limit);
}
/* The cheapest known form of a term: itself, a table, or its tests in lanes. */
sd_term sd_coder_improve(sd_coder *coder, sd_term term);

/* lanes.c: a chain of tests of cells as fewer operations on words, or the chain itself. */
sd_term sd_coder_lift(sd_coder *coder, sd_term chain);

/* tabulate.c: brings `notes` up to date with the terms. */
bool sd_coder_take_notes(sd_coder *coder);
/* A look-up that does a costly term's work, or the term itself. */
sd_term sd_coder_tabulate(sd_coder *coder, sd_term term);
