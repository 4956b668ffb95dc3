/* A costly term that depends on only a few bits of the state becomes a table, indexed by them. */
#include "expr/term/bits.h"
#include "expr/vm/coder.h"

enum { MAX_BITS = 10, MAX_RUNS = 3, MAX_STEPS = 1 << 16, MAX_CONE = 1024 };

static sd_term_notes dependence(const sd_coder *coder, sd_term term) {
    const sd_term_node *node = sd_term_at(coder->terms, term);
    sd_field_bits field;
    if (sd_term_is_field(coder->terms, term, &field))
        return (sd_term_notes){.word = field.word, .bits = field.mask << field.shift};
    if (node->op == SD_OP_CELL) {
        bool is_small = !node->is_real && node->low >= 0;
        return (sd_term_notes){.word = term,
                               .bits = UINT64_MAX >>
                                       (is_small ? __builtin_clzll((uint64_t)node->high | 1) : 0)};
    }
    sd_term_notes notes = {.word = node->op == SD_OP_CELL_AT ? SD_SEVERAL_WORDS : SD_NO_WORD};
    for (uint32_t i = 0; i < sd_term_operand_count(node); i++) {
        const sd_term_notes *operand = &coder->notes.items[sd_term_operand(coder->terms, node, i)];
        if (operand->word == SD_NO_WORD) continue;
        notes.word = notes.word == SD_NO_WORD || notes.word == operand->word ? operand->word
                                                                             : SD_SEVERAL_WORDS;
        notes.bits |= operand->bits;
    }
    return notes;
}

bool sd_coder_take_notes(sd_coder *coder) {
    size_t count = coder->terms->nodes.count;
    if (coder->notes.count == count) return sd_coder_check(coder, SD_OK);
    sd_coder_check(coder, SD_RESERVE(coder->run, coder->notes, count));
    for (; coder->notes.count < count && sd_coder_check(coder, sd_tick(coder->run, 1));
         coder->notes.count++)
        coder->notes.items[coder->notes.count] = dependence(coder, (sd_term)coder->notes.count);
    return !coder->failed;
}

/* Lists the terms that `term` needs, each after its operands. False if they are too many. */
static bool list_cone(sd_coder *coder, sd_term term, size_t limit, size_t depth) {
    const sd_term_node *node = sd_term_at(coder->terms, term);
    if (coder->notes.items[term].visit == coder->visit || node->op == SD_OP_CELL) return true;
    coder->notes.items[term].visit = coder->visit;
    if (node->op == SD_OP_CONSTANT) {
        coder->values.items[term] = node->low;
        return true;
    }
    for (uint32_t i = 0; i < sd_term_operand_count(node); i++)
        if (depth >= limit ||
            !list_cone(coder, sd_term_operand(coder->terms, node, i), limit, depth + 1))
            return false;
    coder->tabulating_left--;
    if (coder->cone.count >= limit) return false;
    coder->cone.items[coder->cone.count++] = term;
    return true;
}

/* The bits of a word under `bits`, side by side. */
static sd_term gather_bits(sd_terms *terms, sd_term word, uint64_t bits) {
    sd_term index = SD_FALSE;
    for (int taken = 0; bits;) {
        int start = __builtin_ctzll(bits), length = __builtin_ctzll(~(bits >> start));
        int64_t run = ((INT64_C(1) << length) - 1) << taken;
        sd_term moved = sd_term_with(terms, SD_OP_SHIFT_RIGHT, word, start - taken);
        index =
            sd_term_op(terms, SD_OP_BIT_OR, index, sd_term_with(terms, SD_OP_BIT_AND, moved, run));
        bits &= ~((uint64_t)run << (start - taken));
        taken += length;
    }
    return index;
}

static sd_term make_table(sd_coder *coder, sd_term term, sd_term_notes notes) {
    sd_terms *terms = coder->terms;
    int64_t entries[1 << MAX_BITS], *values = coder->values.items;
    uint32_t count = 0;
    uint64_t subset = 0;
    values[SD_FALSE] = 0;
    do {
        values[notes.word] = (int64_t)subset;
        for (size_t i = 0; i < coder->cone.count; i++)
            values[coder->cone.items[i]] =
                sd_term_compute(terms, coder->cone.items[i], values, NULL);
        entries[count++] = values[term];
        subset = (subset - notes.bits) & notes.bits;
    } while (subset);
    int64_t steps = (int64_t)(count * coder->cone.count);
    coder->tabulating_left -= steps;
    sd_coder_check(coder, sd_tick(coder->run, steps / 4));
    sd_lookup table = sd_lookup_make(terms, entries, count, sd_term_at(terms, term)->is_real);
    return sd_term_table(terms, table, gather_bits(terms, notes.word, notes.bits));
}

sd_term sd_coder_tabulate(sd_coder *coder, sd_term term) {
    sd_term_notes notes = coder->notes.items[term];
    if (notes.word <= SD_SEVERAL_WORDS || coder->tabulating_left <= 0) return term;
    int bits = __builtin_popcountll(notes.bits),
        runs = __builtin_popcountll(notes.bits & ~(notes.bits << 1));
    int worth = 3 + 3 * runs;
    if (bits > MAX_BITS || runs > MAX_RUNS || sd_coder_added_cost(coder, term, worth) < worth)
        return term;
    coder->notes.items[term].replacement = term;
    if (!sd_coder_check(coder, SD_RESERVE(coder->run, coder->values, coder->notes.count)) ||
        !sd_coder_check(coder, SD_RESERVE(coder->run, coder->cone, MAX_CONE)))
        return term;
    coder->visit++;
    coder->cone.count = 0;
    if (!list_cone(coder, term, SD_MIN((size_t)MAX_STEPS >> bits, MAX_CONE), 0)) return term;
    return make_table(coder, term, notes);
}
