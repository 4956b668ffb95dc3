/* What the conditions around a branch say of the ranges of terms, and so of later tests. */
#include "expr/eval/machinery.h"

enum { FACTS_CONSULTED = 32, DEPTH_CONSULTED = 5 };

static sd_range narrowed(const sd_eval *eval, sd_term term) {
    const sd_machinery *inner = eval->inner;
    sd_range range = sd_term_range(eval->terms, term);
    if (range.low == range.high) return range;
    size_t oldest = inner->facts.count - SD_MIN(inner->facts.count, FACTS_CONSULTED);
    for (size_t i = SD_MAX(oldest, inner->hidden_facts); i < inner->facts.count; i++) {
        const sd_fact *fact = &inner->facts.items[i];
        if (fact->term != term || fact->range.low > range.high || fact->range.high < range.low)
            continue;
        range =
            (sd_range){SD_MAX(range.low, fact->range.low), SD_MIN(range.high, fact->range.high)};
    }
    return range;
}

sd_range sd_eval_known_range(const sd_eval *eval, sd_value integer) {
    if (!integer.is_term) return (sd_range){integer.integer, integer.integer};
    const sd_term_node *node = sd_term_at(eval->terms, integer.term);
    sd_range range = narrowed(eval, integer.term), inside;
    if (node->op > SD_OP_MAX) return range;
    sd_range_of(node->op, narrowed(eval, node->a), narrowed(eval, node->b), &inside);
    inside = (sd_range){SD_MAX(range.low, inside.low), SD_MIN(range.high, inside.high)};
    return inside.low <= inside.high ? inside : range;
}

static sd_range known_range(const sd_eval *eval, sd_term term) {
    return sd_eval_known_range(eval, (sd_value){SD_SORT_INT, true, term});
}

static sd_term decide(const sd_eval *eval, sd_term test, int depth) {
    sd_term_node node = *sd_term_at(eval->terms, test);
    sd_range range = narrowed(eval, test);
    if (range.low != range.high && sd_op_compares_integers(node.op))
        sd_range_of(node.op, known_range(eval, node.a), known_range(eval, node.b), &range);
    if (range.low == range.high) return range.low ? SD_TRUE : SD_FALSE;
    if (depth == 0 || node.op < SD_OP_NOT || node.op > SD_OP_OR) return test;
    sd_term a = decide(eval, node.a, depth - 1), b = decide(eval, node.b, depth - 1);
    return a == node.a && b == node.b ? test : sd_term_op(eval->terms, node.op, a, b);
}

sd_term sd_eval_decide_by_facts(const sd_eval *eval, sd_term test) {
    return decide(eval, test, DEPTH_CONSULTED);
}

static sd_status note(sd_eval *eval, sd_term term, int64_t low, int64_t high) {
    if (sd_term_is_constant(eval->terms, term) || low > high) return SD_OK;
    return SD_PUSH(eval->run, eval->inner->facts, (sd_fact){term, {low, high}});
}

/* Learns from an integer comparison that holds. */
static sd_status learn_comparison(sd_eval *eval, sd_term test) {
    sd_term_node node = *sd_term_at(eval->terms, test);
    if (!sd_op_compares_integers(node.op)) return SD_OK;
    sd_range a = narrowed(eval, node.a), b = narrowed(eval, node.b);
    if (node.op == SD_OP_EQ) return note(eval, node.a, b.low, b.high);
    if (node.op == SD_OP_NE && b.low == b.high && a.low < a.high &&
        (b.low == a.low || b.low == a.high))
        return note(eval, node.a, a.low + (b.low == a.low), a.high - (b.low == a.high));
    if (node.op == SD_OP_NE || (a.low != a.high && b.low != b.high)) {
        SD_TRY(note(eval, test, 1, 1));
        SD_TRY(note(eval, sd_term_not(eval->terms, test), 0, 0));
    }
    if (node.op == SD_OP_NE || b.high == INT64_MIN || a.low == INT64_MAX) return SD_OK;
    int64_t gap = node.op == SD_OP_LT;
    SD_TRY(note(eval, node.a, a.low, b.high - gap));
    return note(eval, node.b, a.low + gap, b.high);
}

static sd_status learn(sd_eval *eval, sd_term test, bool truth, int depth) {
    sd_term_node node = *sd_term_at(eval->terms, test);
    if (node.op == SD_OP_NOT) return learn(eval, node.a, !truth, depth);
    if (sd_op_compares_integers(node.op))
        return learn_comparison(eval, truth ? test : sd_term_not(eval->terms, test));
    if (depth > 0 && node.op == (truth ? SD_OP_AND : SD_OP_OR)) {
        SD_TRY(learn(eval, node.a, truth, depth - 1));
        SD_TRY(learn(eval, node.b, truth, depth - 1));
    }
    return note(eval, test, truth, truth);
}

sd_status sd_eval_learn(sd_eval *eval, sd_term test, bool truth) {
    return learn(eval, test, truth, DEPTH_CONSULTED);
}
