/* A sum over a large array, as one part for each word of the state. A move changes few words, so a
 * caller that keeps the parts computes few of them again. Integers wrap, so the order is free. */
#include "expr/vm/coder.h"

enum {
    FEW_PARTS = 6,
    LEAST_COST_OF_PART = 16, /* in instructions; a cheaper one is computed as fast as kept */
    LONGEST_WHOLE = 1 << 18, /* a second copy of any more might not fit in the program */
};

static bool reads_several(const sd_coder *coder, sd_term term) {
    return coder->notes.items[term].word == SD_SEVERAL_WORDS;
}

static bool is_linear(const sd_terms *terms, const sd_term_node *node) {
    return node->op == SD_OP_ADD || node->op == SD_OP_SUB ||
           (node->op == SD_OP_MUL && sd_term_is_constant(terms, node->b));
}

/* Goes in through whatever is done to a single sum, as in `max(0, (sum(...) + 1) // 2)`. */
static sd_term find_sum(const sd_coder *coder, sd_term term) {
    for (;;) {
        const sd_term_node *node = sd_term_at(coder->terms, term);
        sd_term inner = term;
        uint32_t wide = 0;
        for (uint32_t i = 0; i < sd_term_operand_count(node); i++) {
            sd_term operand = sd_term_operand(coder->terms, node, i);
            if (reads_several(coder, operand)) wide++, inner = operand;
        }
        bool adds_terms =
            is_linear(coder->terms, node) && !sd_term_is_constant(coder->terms, node->b);
        if (wide != 1 || adds_terms) return term;
        term = inner;
    }
}

typedef struct share {
    uint64_t weight; /* of a term in the sum */
    sd_term total;   /* of the addends that read just this term, which is then a word */
} share;

/* Sorts the addends by the word that they read. Those that read several go under SD_SEVERAL_WORDS,
 * and constants under SD_NO_WORD. */
static sd_status share_out(sd_coder *coder, sd_term sum, share *shares) {
    sd_terms *terms = coder->terms;
    shares[sum].weight = 1;
    for (sd_term term = sum; term > SD_FALSE; term--) {
        SD_TRY(sd_tick(coder->run, 4));
        uint64_t weight = shares[term].weight;
        sd_term_node node = *sd_term_at(terms, term);
        if (weight == 0) continue;
        if (!reads_several(coder, term) || !is_linear(terms, &node)) {
            sd_term *total = &shares[coder->notes.items[term].word].total;
            *total = sd_term_op(terms, SD_OP_ADD, *total,
                                sd_term_with(terms, SD_OP_MUL, term, (int64_t)weight));
        } else if (node.op == SD_OP_MUL) {
            shares[node.a].weight += weight * (uint64_t)sd_term_at(terms, node.b)->low;
        } else {
            shares[node.a].weight += weight;
            shares[node.b].weight += node.op == SD_OP_ADD ? weight : -weight;
        }
    }
    return SD_OK;
}

static sd_routine code_value(sd_coder *coder, sd_term term) {
    sd_routine routine = sd_code_begin(coder);
    sd_code_store(coder, 0, 0, sizeof(int64_t), term);
    sd_code_end(coder);
    return routine;
}

static sd_status code_parts(sd_coder *coder, const share *shares, sd_term sum, sd_parts *parts) {
    sd_term *totals;
    SD_TRY(SD_ALLOC(coder->run, totals, parts->count));
    for (sd_term word = SD_SEVERAL_WORDS + 1; word < sum; word++)
        if (shares[word].total)
            totals[sd_term_at(coder->terms, word)->b - parts->first_cell] = shares[word].total;
    for (uint32_t i = 0; i < parts->count; i++) code_value(coder, totals[i]);
    return SD_OK;
}

sd_status sd_code_in_parts(sd_coder *coder, sd_term term, sd_parts *parts) {
    sd_terms *terms = coder->terms;
    double whole = coder->usual_cost;
    if (whole < FEW_PARTS * LEAST_COST_OF_PART || coder->code.count > LONGEST_WHOLE ||
        !sd_coder_take_notes(coder))
        return SD_OK;
    sd_term sum = find_sum(coder, term);
    share *shares;
    SD_TRY(SD_ALLOC(coder->run, shares, sum + 1));
    SD_TRY(share_out(coder, sum, shares));
    uint32_t first = UINT32_MAX, last = 0;
    for (sd_term word = SD_SEVERAL_WORDS + 1; word < sum; word++) {
        if (!shares[word].total) continue;
        first = SD_MIN(first, sd_term_at(terms, word)->b);
        last = SD_MAX(last, sd_term_at(terms, word)->b);
    }
    if (first > last || last - first + 1 < FEW_PARTS) return SD_OK;
    sd_term rest =
        sd_term_op(terms, SD_OP_ADD, shares[SD_SEVERAL_WORDS].total, shares[SD_NO_WORD].total);
    sd_term kept = sd_term_cell(terms, SD_ARGUMENT_CELL, 1, SD_FALSE, SD_ANY_RANGE, false);
    coder->notes.items[sum].replacement = sd_term_op(terms, SD_OP_ADD, rest, kept);
    sd_parts made = {first, last - first + 1, code_value(coder, term)};
    if (whole - coder->usual_cost < (double)made.count * LEAST_COST_OF_PART) return SD_OK;
    *parts = made;
    return code_parts(coder, shares, sum, parts);
}
