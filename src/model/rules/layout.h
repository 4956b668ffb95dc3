/* model/rules/layout.h: how variables are packed into the words of a state.
 * A cell takes just the bits that its domain needs, and holds a code: its value's rank in the
 * domain, or the bits of a real. No cell straddles two words. */
#pragma once
#include "expr/eval/collection.h"
#include "model/world.h"

/* Where one variable's cells lie. */
typedef struct sd_placement {
    const sd_variable *variable;
    uint32_t word, shift; /* of its first cell; the shift is 0 if it has several words */
    uint32_t bits, cells_per_word;
    uint64_t mask;
    /* For a domain with gaps: its values in order, and if they lie close together, the code or -1
     * of each integer from the least on. */
    const sd_list *values, *codes;
} sd_placement;

typedef struct sd_layout {
    const sd_scope *scope;
    uint32_t words;
    const sd_placement *packings; /* one for each variable */
    const uint64_t *used;         /* the bits in use in each word, */
    const uint64_t *starts;       /* and those at which a cell starts */
} sd_layout;

sd_status sd_layout_make(sd_run *run, const sd_scope *scope, sd_layout *layout);

/* Cells must be in their domains. */
void sd_layout_pack_cell(const sd_placement *packing, uint32_t offset, int64_t cell,
                         sd_word *state);
int64_t sd_layout_unpack_cell(const sd_placement *packing, uint32_t offset, const sd_word *state);
void sd_layout_pack(const sd_layout *layout, const int64_t *cells, sd_word *state);
void sd_layout_unpack(const sd_layout *layout, const sd_word *state, int64_t *cells);

/* The rest is for grounding. `base` is the number of the state's first word among the cells. */

/* A cell's word, counted from its variable's first, and its shift in it. */
typedef struct sd_cell_place {
    sd_term word, shift;
} sd_cell_place;

/* `reach` bounds the offset, wherever the result matters. */
sd_cell_place sd_layout_place_cell(sd_terms *terms, const sd_placement *packing, sd_term offset,
                                   sd_range reach);
/* How many words a variable has a part in. */
uint32_t sd_placement_words(const sd_placement *packing);
sd_term sd_layout_word_term(sd_terms *terms, const sd_layout *layout, uint32_t base, uint32_t word);
sd_term sd_layout_code_term(sd_eval *eval, const sd_layout *layout, uint32_t base,
                            const sd_placement *packing, sd_value offset);
sd_status sd_layout_decode(sd_eval *eval, const sd_placement *packing, sd_term code,
                           sd_value *value);
/* The code of a value of the variable's sort, and whether the value is in the domain. */
sd_status sd_layout_encode(sd_eval *eval, const sd_placement *packing, sd_value value,
                           sd_term *code, sd_value *holds);
