/* Tests of many cells become operations on whole words, as on a bitboard.
 *
 * A test of one cell is lifted to a word that has its truth in one bit, and in other bits the truth
 * of the same test of the other cells. Like tests of different cells so lift to one term, which is
 * computed once. A long `or`, `and` or sum of them then takes a mask for each such word. */
#include "expr/term/bits.h"
#include "expr/vm/coder.h"

#include <stdlib.h>

enum {
    FEW_TESTS = 6, /* fewer are not worth trying */
    MAX_OPERANDS = 4096,
    MAX_DEPTH = 12,
    MAX_WIDTH = 16, /* of a cell */
    MAX_SUMMED_WIDTH = 3,
    WORDS_PER_TEST = 8, /* before a long `or` may end early */
    EVERY_BIT = -1,
};

/* A truth value: one bit of a word. What cannot be lifted fills every bit. */
typedef struct lane {
    sd_term word;
    int bit;
} lane;

/* Lanes of one word that a chain treats alike: `scale` is their weight in a sum, or how far they
 * move in a BIT_OR. */
typedef struct sd_lane_group {
    sd_term word;
    int64_t scale;
    uint64_t bits;
} group;

typedef struct lifter {
    sd_coder *coder;
    sd_terms *terms;
    sd_op op;          /* of the chain */
    bool uses_one_bit; /* every lane moves to bit 0, which suits the tests around one cell */
} lifter;

static lane opposite(sd_terms *terms, lane it) {
    sd_term inner;
    int64_t flipped;
    if (sd_term_splits(terms, it.word, SD_OP_BIT_XOR, &inner, &flipped) && flipped == -1)
        return (lane){inner, it.bit};
    return (lane){sd_term_with(terms, SD_OP_BIT_XOR, it.word, -1), it.bit};
}

static lane everywhere(sd_terms *terms, sd_term truth) {
    return (lane){sd_term_with(terms, SD_OP_MUL, truth, -1), EVERY_BIT};
}

static lane moved(sd_terms *terms, lane it, int bit) {
    return it.bit == EVERY_BIT ? it : (lane){sd_term_shift(terms, it.word, bit - it.bit), bit};
}

/* In the lane of `a`, if that has one. */
static lane join(sd_terms *terms, sd_op op, lane a, lane b) {
    int bit = a.bit == EVERY_BIT ? b.bit : a.bit;
    return (lane){sd_term_op(terms, op, a.word, moved(terms, b, bit).word), bit};
}

static lane lift_mask_test(sd_terms *terms, sd_mask_test test) {
    lane all = {0};
    for (uint64_t left = test.mask; left; left &= left - 1) {
        lane one = {test.word, __builtin_ctzll(left)};
        if (!(test.value >> one.bit & 1)) one = opposite(terms, one);
        all = left == test.mask ? one : join(terms, SD_OP_BIT_AND, all, one);
    }
    return test.is_negated ? opposite(terms, all) : all;
}

/* A cell that is compared with something else: `field + offset == other`. */
typedef struct equality {
    sd_field_bits field;
    int width;
    int64_t offset;
    sd_term other;
} equality;

static equality equality_of(const sd_terms *terms, sd_term cell, sd_term other) {
    equality it = {.other = other};
    sd_term_splits(terms, cell, SD_OP_ADD, &cell, &it.offset);
    bool is_cell = sd_term_is_field(terms, cell, &it.field) && it.field.mask >> MAX_WIDTH == 0 &&
                   (it.field.mask & (it.field.mask + 1)) == 0;
    it.width = is_cell ? __builtin_popcountll(it.field.mask) : 0;
    return it;
}

/* Of two cells, the narrower is likelier to be the one that others are compared with. */
static bool is_equality(const sd_terms *terms, const sd_term_node *node, equality *it) {
    if (node->op != SD_OP_EQ && node->op != SD_OP_NE) return false;
    equality left = equality_of(terms, node->a, node->b),
             right = equality_of(terms, node->b, node->a);
    *it = right.width > left.width ? right : left;
    return it->width > 0;
}

/* A copy of `other` is taken from each cell. Adding ones to a cell's lower bits then carries into
 * its top bit, and no further, unless they are 0 (Warren, Hacker's Delight, 6-1). */
static lane lift_equality(sd_terms *terms, equality it) {
    uint64_t starts = 0, mask = it.field.mask;
    for (int bit = (int)it.field.shift % it.width; bit + it.width <= 64; bit += it.width)
        starts |= UINT64_C(1) << bit;
    sd_term value = sd_term_with(terms, SD_OP_SUB, it.other, it.offset);
    sd_range range = sd_term_range(terms, value);
    bool fits = range.low >= 0 && range.high <= (int64_t)mask;
    sd_term code = fits ? value : sd_term_with(terms, SD_OP_BIT_AND, value, (int64_t)mask);
    sd_term difference = sd_term_op(terms, SD_OP_BIT_XOR, it.field.word,
                                    sd_term_with(terms, SD_OP_MUL, code, (int64_t)starts));
    int64_t lower = (int64_t)(starts * (mask >> 1));
    sd_term carries =
        it.width == 2 ? sd_term_shift(terms, difference, 1)
                      : sd_term_with(terms, SD_OP_ADD,
                                     sd_term_with(terms, SD_OP_BIT_AND, difference, lower), lower);
    lane same = opposite(terms, (lane){sd_term_op(terms, SD_OP_BIT_OR, difference, carries),
                                       (int)it.field.shift + it.width - 1});
    if (fits) return same;
    return join(terms, SD_OP_BIT_AND, same,
                everywhere(terms, sd_term_op(terms, SD_OP_EQ, code, value)));
}

static bool is_short_test(const sd_terms *terms, sd_term term, sd_mask_test *test) {
    return sd_term_is_mask_test(terms, term, test) && test->mask &&
           __builtin_popcountll(test->mask) <= MAX_WIDTH;
}

/* How many tests of cells a truth value is made of. */
static int count_tests(const lifter *self, sd_term truth, int depth) {
    const sd_term_node *node = sd_term_at(self->terms, truth);
    if (self->coder->lifting_left-- <= 0) return 0;
    if (is_short_test(self->terms, truth, &(sd_mask_test){0}) ||
        is_equality(self->terms, node, &(equality){0}))
        return 1;
    if (depth == 0 || node->op < SD_OP_NOT || node->op > SD_OP_OR) return 0;
    return count_tests(self, node->a, depth - 1) + count_tests(self, node->b, depth - 1);
}

static lane lift(const lifter *self, sd_term truth, int depth) {
    sd_terms *terms = self->terms;
    sd_term_node node = sd_term_get(terms, truth);
    sd_mask_test test;
    equality compared;
    lane lifted;
    if (is_short_test(terms, truth, &test)) {
        lifted = lift_mask_test(terms, test);
    } else if (is_equality(terms, &node, &compared)) {
        lifted = lift_equality(terms, compared);
        if (node.op == SD_OP_NE) lifted = opposite(terms, lifted);
    } else if (count_tests(self, truth, depth) == 0) {
        return self->uses_one_bit ? (lane){truth} : everywhere(terms, truth);
    } else if (node.op == SD_OP_NOT) {
        return opposite(terms, lift(self, node.a, depth - 1));
    } else {
        lane first = lift(self, node.a, depth - 1);
        return join(terms, node.op == SD_OP_OR ? SD_OP_BIT_OR : SD_OP_BIT_AND, first,
                    lift(self, node.b, depth - 1));
    }
    return self->uses_one_bit ? moved(terms, lifted, 0) : lifted;
}

/* What an operand of the chain is `scale` times; or in a BIT_OR, what it shifts that far. */
static sd_term unscaled(const lifter *self, sd_term operand, int64_t *scale) {
    const sd_term_node *node = sd_term_at(self->terms, operand);
    *scale = self->op == SD_OP_ADD;
    if (self->op == SD_OP_BIT_OR) {
        sd_term_splits(self->terms, operand, SD_OP_SHIFT_LEFT, &operand, scale);
        *scale &= 63;
    } else if (self->op == SD_OP_ADD && node->op == SD_OP_IF && node->c == SD_FALSE &&
               sd_term_is_constant(self->terms, node->b)) {
        *scale = sd_term_at(self->terms, node->b)->low;
        return node->a;
    } else if (self->op == SD_OP_ADD) {
        sd_term_splits(self->terms, operand, SD_OP_MUL, &operand, scale);
    }
    return operand;
}

/* A narrow cell that is added up counts as a test of each of its bits. */
static bool is_summed_cell(const lifter *self, sd_term addend, sd_field_bits *cell) {
    return self->op == SD_OP_ADD && sd_term_is_field(self->terms, addend, cell) &&
           cell->mask >> MAX_SUMMED_WIDTH == 0;
}

static int count_tests_in(const lifter *self, sd_term operand) {
    operand = unscaled(self, operand, &(int64_t){0});
    if (is_summed_cell(self, operand, &(sd_field_bits){0})) return 1;
    return sd_node_is_truth(sd_term_at(self->terms, operand))
               ? count_tests(self, operand, MAX_DEPTH)
               : 0;
}

/* Writes a group for each lane of an operand, and returns their end. An `and` is grouped by where
 * it fails. */
static group *add_lanes(const lifter *self, sd_term operand, group *groups) {
    int64_t scale;
    sd_field_bits cell;
    operand = unscaled(self, operand, &scale);
    if (is_summed_cell(self, operand, &cell)) {
        for (int bit = 0; bit < MAX_SUMMED_WIDTH; bit++)
            *groups++ = (group){cell.word, sd_op_apply(SD_OP_SHIFT_LEFT, scale, bit),
                                (cell.mask & UINT64_C(1) << bit) << cell.shift};
        return groups;
    }
    lane it = lift(self, operand, MAX_DEPTH);
    int bit = SD_MAX(it.bit, 0);
    if (self->op == SD_OP_AND) it = opposite(self->terms, it);
    *groups = (group){it.word, self->op == SD_OP_BIT_OR ? scale - bit : scale, UINT64_C(1) << bit};
    return groups + 1;
}

static int compare_groups(const void *left, const void *right) {
    const group *a = left, *b = right;
    if (a->word != b->word) return a->word < b->word ? -1 : 1;
    if (a->scale != b->scale) return a->scale < b->scale ? -1 : 1;
    return (a->bits > b->bits) - (a->bits < b->bits);
}

/* Returns how many groups there are. */
static size_t make_groups(const lifter *self, const sd_term *operands, size_t count,
                          group *groups) {
    group *end = groups;
    for (size_t i = 0; i < count; i++) {
        end = add_lanes(self, operands[i], end);
        sd_coder_check(self->coder, sd_tick(self->coder->run, 16));
    }
    count = (size_t)(end - groups);
    qsort(groups, count, sizeof *groups, compare_groups);
    size_t last = 0;
    for (size_t i = 1; i < count; i++) {
        bool merges = groups[i].word == groups[last].word &&
                      groups[i].scale == groups[last].scale &&
                      !(groups[i].bits & groups[last].bits);
        if (merges) groups[last].bits |= groups[i].bits;
        else groups[++last] = groups[i];
    }
    return last + 1;
}

static sd_term masked(sd_terms *terms, group it) {
    return sd_term_with(terms, SD_OP_BIT_AND, it.word, (int64_t)it.bits);
}

static sd_term any_lane(sd_terms *terms, const group *groups, size_t count) {
    sd_term any = SD_FALSE, found = SD_FALSE;
    for (size_t i = 0, words = 0; i < count; i++) {
        group it = groups[i];
        while (i + 1 < count && groups[i + 1].bits == it.bits)
            it.word = sd_term_op(terms, SD_OP_BIT_OR, it.word, groups[++i].word);
        found = sd_term_op(terms, SD_OP_BIT_OR, found, masked(terms, it));
        if (++words % WORDS_PER_TEST != 0 && i + 1 < count) continue;
        any = sd_term_op(terms, SD_OP_OR, any, sd_term_with(terms, SD_OP_NE, found, 0));
        found = SD_FALSE;
    }
    return any;
}

static sd_term combine(const lifter *self, const group *groups, size_t count) {
    sd_terms *terms = self->terms;
    if (self->op == SD_OP_OR) return any_lane(terms, groups, count);
    if (self->op == SD_OP_AND) return sd_term_not(terms, any_lane(terms, groups, count));
    sd_term total = SD_FALSE;
    for (const group *it = groups; it < groups + count; it++) {
        sd_term bits = masked(terms, *it);
        sd_term part = self->op == SD_OP_BIT_OR
                           ? sd_term_shift(terms, bits, (int)it->scale)
                           : sd_term_with(terms, SD_OP_MUL,
                                          sd_term_op(terms, SD_OP_COUNT_BITS, bits, 0), it->scale);
        total = sd_term_op(terms, self->op, total, part);
    }
    return total;
}

/* Lists a chain's operands, last first, in `cone`. */
static size_t list_operands(sd_coder *coder, sd_op op, sd_term chain) {
    sd_term *operands = coder->cone.items, *end = operands + MAX_OPERANDS, *waiting = end;
    size_t count = 0;
    for (*--waiting = chain; waiting < end;) {
        sd_term next = *waiting++;
        sd_term_node node = sd_term_get(coder->terms, next);
        bool subtracts = op == SD_OP_ADD && node.op == SD_OP_SUB &&
                         sd_node_is_truth(sd_term_at(coder->terms, node.b));
        if ((node.op != op && !subtracts) || !sd_coder_take_notes(coder) ||
            coder->notes.items[next].location || waiting - 2 < operands + count ||
            coder->lifting_left-- <= 0) {
            operands[count++] = next;
            continue;
        }
        coder->notes.items[next].was_lifted = true;
        *--waiting = node.a;
        *--waiting = subtracts ? sd_term_with(coder->terms, SD_OP_MUL, node.b, -1) : node.b;
    }
    return count;
}

/* The cheaper way to lift the operands, if it saves enough to make up for the lost short cuts. */
static sd_term lift_operands(lifter *self, const sd_term *operands, size_t count, int tests) {
    sd_coder *coder = self->coder;
    int limit = SD_MIN(tests, 4 * MAX_OPERANDS) * 8;
    int least = (sd_coder_joint_cost(coder, operands, count, limit) + (int)count) * 7 / 8;
    sd_term best = SD_NO_TERM;
    for (int way = 0; way < (self->op == SD_OP_AND || self->op == SD_OP_OR ? 2 : 1); way++) {
        self->uses_one_bit = way == 1;
        size_t groups = make_groups(self, operands, count, coder->groups.items);
        sd_term made = combine(self, coder->groups.items, groups);
        int cost = sd_coder_added_cost(coder, made, least);
        if (cost < least) best = made, least = cost;
    }
    return best;
}

sd_term sd_coder_lift(sd_coder *coder, sd_term chain) {
    lifter self = {coder, coder->terms, sd_term_at(coder->terms, chain)->op};
    bool is_chain = self.op == SD_OP_AND || self.op == SD_OP_OR || self.op == SD_OP_ADD ||
                    self.op == SD_OP_BIT_OR;
    if (!is_chain || coder->notes.items[chain].was_lifted || coder->lifting_left <= 0 ||
        !sd_coder_check(coder, SD_RESERVE(coder->run, coder->cone, MAX_OPERANDS)))
        return chain;
    sd_term *operands = coder->cone.items;
    size_t count = list_operands(coder, self.op, chain), lifted = 0;
    int tests = 0;
    for (size_t i = 0; i < count; i++) { /* those that can be lifted move to the front */
        sd_term operand = operands[i];
        int own = count_tests_in(&self, operand);
        if (own == 0) continue;
        tests += own;
        operands[i] = operands[lifted];
        operands[lifted++] = operand;
    }
    if (tests < FEW_TESTS ||
        !sd_coder_check(coder, SD_RESERVE(coder->run, coder->groups, MAX_SUMMED_WIDTH * lifted)))
        return chain;
    /* A junction of other things too may owe its speed to the order of its short cuts. */
    bool is_junction = self.op == SD_OP_AND || self.op == SD_OP_OR;
    if (is_junction &&
        sd_coder_joint_cost(coder, operands + lifted, count - lifted, 2 * tests) >= 2 * tests)
        return chain;
    sd_term result = lift_operands(&self, operands, lifted, tests);
    if (result == SD_NO_TERM) return chain;
    while (count > lifted) result = sd_term_op(coder->terms, self.op, operands[--count], result);
    return result;
}
