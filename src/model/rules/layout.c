#include "model/rules/layout.h"

#include "expr/term/store.h"

#include <float.h>

enum { WORDS_TRIED = 8, MAX_CODE_TABLE = 4096 };

static uint64_t width_of(sd_range range) { return (uint64_t)range.high - (uint64_t)range.low; }

static uint64_t last_code(const sd_variable *variable) {
    if (variable->sort == SD_SORT_REAL) return UINT64_MAX;
    return variable->values ? variable->value_count - 1 : width_of(variable->range);
}

static sd_status choose_codes(sd_run *run, const sd_variable *variable, sd_placement *packing) {
    uint64_t last = last_code(variable), width = width_of(variable->range);
    packing->variable = variable;
    packing->mask = last ? UINT64_MAX >> __builtin_clzll(last) : 0;
    packing->bits = (uint32_t)__builtin_popcountll(packing->mask);
    if (!variable->values || last == width) return SD_OK;
    sd_value *values, *codes;
    sd_list *list;
    SD_TRY(sd_list_make(run, variable->value_count, &list, &values));
    packing->values = list;
    for (uint32_t i = 0; i < variable->value_count; i++)
        values[i] = sd_value_known(variable->sort, variable->values[variable->by_value[i]]);
    if (width >= MAX_CODE_TABLE) return SD_OK;
    SD_TRY(sd_list_make(run, width + 1, &list, &codes));
    packing->codes = list;
    for (uint64_t i = 0; i <= width; i++) codes[i] = sd_value_int(-1);
    for (uint32_t i = 0; i < variable->value_count; i++)
        codes[values[i].integer - variable->range.low] = sd_value_int(i);
    return SD_OK;
}

uint32_t sd_placement_words(const sd_placement *packing) {
    return (SD_MAX(packing->variable->cell_count, 1) - 1) / packing->cells_per_word + 1;
}

/* Whole rows to a word where that takes no more words, so that a known row is a known word. */
static void choose_cells_per_word(sd_placement *packing) {
    const sd_variable *variable = packing->variable;
    packing->cells_per_word = packing->bits ? 64 / packing->bits : SD_MAX(variable->cell_count, 1);
    uint32_t row = variable->rank > 1 ? variable->shape[variable->rank - 1] : 0;
    if (row == 0 || row > packing->cells_per_word) return;
    sd_placement by_rows = *packing;
    by_rows.cells_per_word -= by_rows.cells_per_word % row;
    if (sd_placement_words(&by_rows) == sd_placement_words(packing)) *packing = by_rows;
}

static uint32_t word_of(const sd_placement *packing, uint32_t offset) {
    return packing->word + offset / packing->cells_per_word;
}

static uint32_t shift_of(const sd_placement *packing, uint32_t offset) {
    return packing->shift + offset % packing->cells_per_word * packing->bits;
}

/* In the first of the latest words that has room, or else in new ones. */
static void place(sd_placement *packing, uint64_t *used, uint64_t *starts, uint32_t *words) {
    uint64_t bits = (uint64_t)packing->bits * packing->variable->cell_count;
    if (bits == 0) return;
    packing->word = sd_placement_words(packing) > 1 ? *words : *words - SD_MIN(*words, WORDS_TRIED);
    while (packing->word < *words && (uint64_t)__builtin_clzll(used[packing->word]) < bits)
        packing->word++;
    packing->shift = (uint32_t)__builtin_popcountll(used[packing->word]);
    for (uint32_t i = 0; i < packing->variable->cell_count; i++) {
        used[word_of(packing, i)] |= packing->mask << shift_of(packing, i);
        starts[word_of(packing, i)] |= UINT64_C(1) << shift_of(packing, i);
    }
    *words = SD_MAX(*words, packing->word + sd_placement_words(packing));
}

sd_status sd_layout_make(sd_run *run, const sd_scope *scope, sd_layout *layout) {
    sd_placement *packings;
    uint64_t *used, *starts;
    size_t count = scope->variables.count, most_words = 1;
    SD_TRY(SD_ALLOC(run, packings, count));
    for (size_t i = 0; i < count; i++) {
        SD_TRY(choose_codes(run, scope->variables.items[i], &packings[i]));
        choose_cells_per_word(&packings[i]);
        most_words += sd_placement_words(&packings[i]);
    }
    SD_TRY(SD_ALLOC(run, used, most_words));
    SD_TRY(SD_ALLOC(run, starts, most_words));
    uint32_t words = 0;
    for (int wants_small = 0; wants_small < 2; wants_small++)
        for (size_t i = 0; i < count; i++) {
            SD_TRY(sd_tick(run, packings[i].variable->cell_count));
            if ((sd_placement_words(&packings[i]) == 1) == wants_small)
                place(&packings[i], used, starts, &words);
        }
    *layout = (sd_layout){scope, SD_MAX(words, 1), packings, used, starts};
    return SD_OK;
}

static uint64_t code_of(const sd_placement *packing, int64_t cell) {
    if (packing->variable->sort == SD_SORT_REAL) return (uint64_t)cell;
    if (!packing->values) return (uint64_t)cell - (uint64_t)packing->variable->range.low;
    uint32_t low = 0, high = packing->values->count - 1;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (packing->values->items[middle].integer < cell) low = middle + 1;
        else high = middle;
    }
    return low;
}

void sd_layout_pack_cell(const sd_placement *packing, uint32_t offset, int64_t cell,
                         sd_word *state) {
    sd_word *word = &state[word_of(packing, offset)];
    uint32_t shift = shift_of(packing, offset);
    *word = (*word & ~(packing->mask << shift)) | code_of(packing, cell) << shift;
}

int64_t sd_layout_unpack_cell(const sd_placement *packing, uint32_t offset, const sd_word *state) {
    uint64_t code = state[word_of(packing, offset)] >> shift_of(packing, offset) & packing->mask;
    if (packing->values) return packing->values->items[code].integer;
    if (packing->variable->sort == SD_SORT_REAL) return (int64_t)code;
    return (int64_t)(code + (uint64_t)packing->variable->range.low);
}

void sd_layout_pack(const sd_layout *layout, const int64_t *cells, sd_word *state) {
    memset(state, 0, layout->words * sizeof *state);
    for (size_t v = 0; v < layout->scope->variables.count; v++)
        for (uint32_t i = 0; i < layout->packings[v].variable->cell_count; i++)
            sd_layout_pack_cell(&layout->packings[v], i, *cells++, state);
}

void sd_layout_unpack(const sd_layout *layout, const sd_word *state, int64_t *cells) {
    for (size_t v = 0; v < layout->scope->variables.count; v++)
        for (uint32_t i = 0; i < layout->packings[v].variable->cell_count; i++)
            *cells++ = sd_layout_unpack_cell(&layout->packings[v], i, state);
}

sd_cell_place sd_layout_place_cell(sd_terms *terms, const sd_placement *packing, sd_term offset,
                                   sd_range reach) {
    int64_t per_word = packing->cells_per_word, last = (int64_t)sd_placement_words(packing) - 1;
    int64_t low = SD_MIN(SD_MAX(reach.low, 0) / per_word, last),
            high = SD_MIN(reach.high / per_word, last);
    sd_term word =
        low >= high ? sd_term_int(terms, low) : sd_term_with(terms, SD_OP_DIV, offset, per_word);
    sd_term place = low >= high ? sd_term_with(terms, SD_OP_SUB, offset, low * per_word)
                                : sd_term_with(terms, SD_OP_MOD, offset, per_word);
    sd_term shift = sd_term_with(terms, SD_OP_MUL, place, packing->bits);
    return (sd_cell_place){word, sd_term_with(terms, SD_OP_ADD, shift, packing->shift)};
}

sd_term sd_layout_word_term(sd_terms *terms, const sd_layout *layout, uint32_t base,
                            uint32_t word) {
    int64_t used = (int64_t)layout->used[word];
    if (used == 0) return SD_FALSE;
    return sd_term_cell(terms, base + word, 1, SD_FALSE,
                        used < 0 ? SD_ANY_RANGE : (sd_range){0, used}, false);
}

sd_term sd_layout_code_term(sd_eval *eval, const sd_layout *layout, uint32_t base,
                            const sd_placement *packing, sd_value offset) {
    sd_terms *terms = eval->terms;
    const sd_variable *variable = packing->variable;
    sd_term index = sd_value_term(terms, offset);
    if (variable->cell_count == 0)
        return variable->sort == SD_SORT_REAL ? sd_term_real(terms, 0) : SD_FALSE;
    if (variable->sort == SD_SORT_REAL) {
        sd_range range =
            sd_real_range(fmax(variable->real_low, -DBL_MAX), fmin(variable->real_high, DBL_MAX));
        return sd_term_cell(terms, base + packing->word, variable->cell_count, index, range, true);
    }
    sd_range reach = sd_eval_known_range(eval, offset), anywhere = sd_term_range(terms, index);
    sd_cell_place place = sd_layout_place_cell(terms, packing, index, reach);
    sd_term word =
        sd_term_is_constant(terms, place.word)
            ? sd_layout_word_term(terms, layout, base,
                                  packing->word + (uint32_t)sd_term_at(terms, place.word)->low)
            : sd_term_cell(terms, base + packing->word, sd_placement_words(packing), place.word,
                           SD_ANY_RANGE, false);
    sd_term code =
        sd_term_with(terms, SD_OP_BIT_AND, sd_term_op(terms, SD_OP_SHIFT_RIGHT, word, place.shift),
                     (int64_t)packing->mask);
    /* An offset that can stray, where its value does not matter, may read other bits. */
    bool is_cell = anywhere.low >= 0 && anywhere.high < variable->cell_count &&
                   anywhere.low == reach.low && anywhere.high == reach.high;
    return is_cell && packing->bits < 64
               ? sd_term_narrow(terms, code, (sd_range){0, (int64_t)last_code(variable)})
               : code;
}

sd_status sd_layout_decode(sd_eval *eval, const sd_placement *packing, sd_term code,
                           sd_value *value) {
    const sd_variable *variable = packing->variable;
    /* In this branch the offset has been checked, so the bits are a cell's. */
    if (packing->bits < 64 && sd_term_range(eval->terms, code).high > (int64_t)last_code(variable))
        SD_TRY(sd_eval_learn(
            eval, sd_term_with(eval->terms, SD_OP_LE, code, (int64_t)last_code(variable)), true));
    if (packing->values) return sd_eval_pick(eval, NULL, packing->values, code, value);
    if (variable->sort != SD_SORT_REAL)
        code = sd_term_with(eval->terms, SD_OP_ADD, code, variable->range.low);
    /* Stray bits must not pass for a symbol that does not exist. */
    if (variable->sort == SD_SORT_SYMBOL || variable->sort == SD_SORT_LABEL)
        code = sd_term_with(eval->terms, SD_OP_MIN, code, variable->range.high);
    *value = sd_value_of(eval->terms, variable->sort, code);
    return SD_OK;
}

static sd_value is_between(sd_eval *eval, sd_op at_most, sd_value low, sd_value value,
                           sd_value high) {
    return sd_calc(eval, SD_OP_AND, sd_calc(eval, at_most, low, value),
                   sd_calc(eval, at_most, value, high));
}

sd_status sd_layout_encode(sd_eval *eval, const sd_placement *packing, sd_value value,
                           sd_term *code, sd_value *holds) {
    const sd_variable *variable = packing->variable;
    sd_terms *terms = eval->terms;
    bool is_real = variable->sort == SD_SORT_REAL;
    if (!value.is_term) {
        *holds = sd_value_bool(sd_variable_holds(variable, value.integer));
        *code = is_real ? sd_value_term(terms, value)
                        : sd_term_int(terms, (int64_t)code_of(packing, value.integer));
        return SD_OK;
    }
    if (is_real) {
        *holds = is_between(eval, SD_OP_REAL_LE, sd_value_real(fmax(variable->real_low, -DBL_MAX)),
                            value, sd_value_real(fmin(variable->real_high, DBL_MAX)));
        *code = value.term;
        return SD_OK;
    }
    *holds = is_between(eval, SD_OP_LE, sd_value_int(variable->range.low), value,
                        sd_value_int(variable->range.high));
    *code = sd_term_with(terms, SD_OP_SUB, value.term, variable->range.low);
    if (!packing->values) return SD_OK;
    sd_value found = sd_value_int(-1);
    if (packing->codes) SD_TRY(sd_eval_pick(eval, NULL, packing->codes, *code, &found));
    for (uint32_t i = 0; !packing->codes && i < packing->values->count; i++) {
        SD_TRY(sd_tick(eval->run, 4));
        sd_value is_it = sd_calc(eval, SD_OP_EQ, value, packing->values->items[i]);
        SD_TRY(sd_eval_select(eval, NULL, is_it, sd_value_int(i), found, &found));
    }
    *code = sd_value_term(terms, found);
    *holds = sd_calc(eval, SD_OP_AND, *holds, sd_calc(eval, SD_OP_LE, sd_value_int(0), found));
    return SD_OK;
}
