#include "expr/eval/machinery.h"

#include <stdarg.h>
#include <stdio.h>

enum { FIRST_CHUNK = 2048, FACTS_CONSULTED = 32, DEPTH_CONSULTED = 5 };

sd_status sd_eval_prepare(sd_eval *eval, const sd_scope *scope) {
    if (!eval->inner) {
        SD_TRY(SD_ALLOC(eval->run, eval->inner, 1));
        eval->inner->derived_index.words = 2;
        sd_eval_reset(eval);
    }
    sd_machinery *inner = eval->inner;
    if (!scope) return SD_OK;
    eval->scope = scope;
    SD_TRY(SD_RESERVE(eval->run, inner->slots, scope->slot_count));
    while (inner->slots.count < scope->slot_count)
        inner->slots.items[inner->slots.count++] = (sd_slot){0};
    return SD_OK;
}

void sd_eval_reset(sd_eval *eval) {
    sd_machinery *inner = eval->inner;
    eval->fails = SD_FALSE;
    if (!inner) return;
    inner->epochs[0]++;
    inner->epochs[1]++;
    inner->top = inner->pinned = 0;
    inner->conditions.count = inner->hidden_conditions = 0;
    inner->facts.count = inner->hidden_facts = 0;
    inner->is_next = inner->is_guessing = inner->is_dead_end = false;
}

void sd_eval_forget(sd_eval *eval, const sd_definition *let) {
    if (eval->inner && let->slot < eval->inner->slots.count)
        eval->inner->slots.items[let->slot].epoch = 0;
}

void sd_eval_forget_next(sd_eval *eval) {
    if (eval->inner) eval->inner->epochs[1]++;
}

sd_term sd_eval_take_fails(sd_eval *eval) {
    sd_term fails = eval->fails;
    eval->fails = SD_FALSE;
    if (eval->inner) eval->inner->facts.count = eval->inner->hidden_facts;
    return fails;
}

sd_status sd_eval_scratch(sd_eval *eval, void *slot, size_t bytes) {
    sd_machinery *inner = eval->inner;
    size_t chunk = inner->top >> SD_CHUNK_BITS;
    size_t used = inner->top & ((UINT64_C(1) << SD_CHUNK_BITS) - 1);
    bytes = (bytes + 7) & ~(size_t)7;
    for (; chunk < inner->chunks.count && used + bytes > inner->chunks.items[chunk].size; chunk++)
        used = 0;
    if (chunk == inner->chunks.count) {
        sd_chunk added = {.size = SD_MAX(bytes, (size_t)FIRST_CHUNK << SD_MIN(chunk, 12))};
        SD_TRY(SD_ALLOC(eval->run, added.bytes, added.size));
        SD_TRY(SD_PUSH(eval->run, inner->chunks, added));
    }
    char *start = inner->chunks.items[chunk].bytes + used;
    memcpy(slot, &start, sizeof start);
    inner->top = (uint64_t)chunk << SD_CHUNK_BITS | (used + bytes);
    return SD_OK;
}

sd_branch sd_eval_enter(const sd_eval *eval) {
    const sd_machinery *inner = eval->inner;
    return (sd_branch){inner->conditions.count, inner->facts.count, inner->hidden_conditions,
                       inner->hidden_facts,     inner->is_guessing, eval->fails};
}

sd_status sd_eval_leave(sd_eval *eval, const sd_branch *branch, sd_status status, bool *is_alive) {
    sd_machinery *inner = eval->inner;
    inner->conditions.count = branch->conditions;
    inner->facts.count = SD_MIN(inner->facts.count, branch->facts);
    inner->hidden_conditions = branch->hidden_conditions;
    inner->hidden_facts = branch->hidden_facts;
    inner->is_guessing = branch->is_guessing;
    if (is_alive) *is_alive = !inner->is_dead_end;
    if (inner->is_dead_end) status = SD_OK;
    inner->is_dead_end = false;
    return eval->terms && eval->terms->failed ? SD_STOPPED : status;
}

void sd_eval_isolate(sd_eval *eval, bool hides_facts) {
    eval->inner->hidden_conditions = eval->inner->conditions.count;
    if (hides_facts) eval->inner->hidden_facts = eval->inner->facts.count;
    eval->fails = SD_FALSE;
}

sd_term sd_eval_rejoin(sd_eval *eval, const sd_branch *branch) {
    sd_term own = eval->fails;
    eval->fails = branch->fails;
    return own;
}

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
    if (range.low != range.high && node.op >= SD_OP_EQ && node.op <= SD_OP_LE)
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
    if (node.op < SD_OP_EQ || node.op > SD_OP_LE) return SD_OK;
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
    if (node.op >= SD_OP_EQ && node.op <= SD_OP_LE)
        return learn_comparison(eval, truth ? test : sd_term_not(eval->terms, test));
    if (depth > 0 && node.op == (truth ? SD_OP_AND : SD_OP_OR)) {
        SD_TRY(learn(eval, node.a, truth, depth - 1));
        SD_TRY(learn(eval, node.b, truth, depth - 1));
    }
    return note(eval, test, truth, truth);
}

sd_status sd_eval_assume(sd_eval *eval, sd_term condition) {
    if (condition == SD_TRUE) return SD_OK;
    SD_TRY(SD_PUSH(eval->run, eval->inner->conditions, condition));
    return learn(eval, condition, true, DEPTH_CONSULTED);
}

/* `is_bad` comes first in the term, as it is usually the cheaper and is seldom true. */
static sd_status add_failure(sd_eval *eval, sd_term is_bad) {
    const sd_machinery *inner = eval->inner;
    for (size_t i = inner->hidden_conditions; i < inner->conditions.count; i++)
        is_bad = sd_term_op(eval->terms, SD_OP_AND, is_bad, inner->conditions.items[i]);
    eval->fails = sd_term_op(eval->terms, SD_OP_OR, eval->fails, is_bad);
    return sd_tick(eval->run, 1 + (int64_t)inner->conditions.count);
}

sd_status sd_eval_dead_end(sd_eval *eval) {
    SD_TRY(add_failure(eval, SD_TRUE));
    eval->inner->is_dead_end = true;
    return SD_INVALID;
}

sd_status sd_eval_fail_when(sd_eval *eval, sd_term is_bad) {
    if (is_bad == SD_FALSE) return SD_OK;
    is_bad = sd_eval_decide(eval, is_bad);
    if (is_bad == SD_FALSE) return SD_OK;
    if (is_bad == SD_TRUE) return sd_eval_dead_end(eval);
    SD_TRY(add_failure(eval, is_bad));
    return learn(eval, is_bad, false, DEPTH_CONSULTED);
}

SD_PRINTF(3, 0)
static sd_status describe(sd_eval *eval, const sd_node *node, const char *format, va_list list) {
    if (eval->terms && eval->terms->failed) return SD_STOPPED;
    sd_error *error = eval->run->error;
    char detail[sizeof error->detail];
    vsnprintf(detail, sizeof detail, format, list);
    sd_error_set(error, SD_INVALID, node->at, "%s", detail);
    error->column = node->column;
    return SD_INVALID;
}

sd_status sd_eval_refuse(sd_eval *eval, const sd_node *node, const char *format, ...) {
    if (eval->inner && eval->inner->is_guessing) return sd_eval_dead_end(eval);
    va_list list;
    va_start(list, format);
    sd_status status = describe(eval, node, format, list);
    va_end(list);
    return status;
}

sd_status sd_eval_error(sd_eval *eval, const sd_node *node, bool varies, const char *format, ...) {
    if (eval->terms && (varies || !eval->is_strict || eval->inner->is_guessing))
        return sd_eval_dead_end(eval);
    va_list list;
    va_start(list, format);
    sd_status status = describe(eval, node, format, list);
    va_end(list);
    return status;
}

sd_status sd_eval_defer_when(sd_eval *eval, sd_term is_beyond) {
    eval->has_deferred |= is_beyond != SD_FALSE;
    return sd_eval_fail_when(eval, is_beyond);
}

sd_status sd_eval_unsupported(sd_eval *eval, const sd_node *node, const char *what) {
    eval->has_deferred = true;
    if (!eval->is_strict) return sd_eval_dead_end(eval);
    eval->inner->is_guessing = false;
    return sd_eval_refuse(eval, node, "%s cannot depend on the variables", what);
}

const char *sd_sort_name(sd_sort sort) {
    static const char *const names[] = {"a boolean", "an integer", "a real number",
                                        "a string",  "a number",   "a string or an integer",
                                        "a list",    "an object",  "a range",
                                        "an array",  "a list"};
    return names[sort];
}
