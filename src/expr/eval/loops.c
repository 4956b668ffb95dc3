/* Iteration. While grounding, a loop whose length is a term is unrolled to its greatest length,
 * and each turn is a branch under the condition that it happens. */
#include "expr/eval/loops.h"

/* How far a longer loop is unrolled. Any longer run of it is left to the interpreter. */
enum { UNROLLED_START = 128, MAX_STRICTLY_UNROLLED = 1 << 20 };

typedef struct sequence {
    sd_value collection, length;
    int64_t count; /* the most items that there can be */
    /* A range whose items are counted from the least that they may be, so that each is known. */
    bool is_aligned;
    int64_t first, step; /* of a range whose items are known; otherwise the step is 0 */
} sequence;

static void align(sd_eval *eval, sequence *self) {
    const sd_span *span = self->collection.span;
    if (!span->start.is_term || span->step.is_term || span->step.integer != 1) return;
    sd_range start = sd_eval_known_range(eval, span->start);
    sd_range end = sd_eval_known_range(eval, sd_calc(eval, SD_OP_ADD, span->start, span->length));
    __int128 count = SD_MIN((__int128)end.high, (__int128)start.high + self->count) - start.low;
    if (count > 2 * (__int128)self->count || count > SD_MAX_UNROLLED || start.high > INT32_MAX)
        return;
    *self = (sequence){self->collection, self->length, (int64_t)count, true, start.low, 1};
}

static sd_status open_sequence(sd_eval *eval, const sd_node *node, sd_value collection,
                               sequence *self) {
    *self = (sequence){collection};
    if (collection.sort == SD_SORT_LIST) {
        self->count = collection.list->count;
        return SD_OK;
    }
    SD_TRY(sd_eval_length(eval, node, collection, &self->length));
    self->count = sd_eval_known_range(eval, self->length).high;
    if (collection.sort == SD_SORT_RANGE && !collection.span->start.is_term &&
        !collection.span->step.is_term) {
        self->first = collection.span->start.integer;
        self->step = collection.span->step.integer;
    }
    if (!self->length.is_term) return SD_OK;
    if (eval->is_strict && self->count > MAX_STRICTLY_UNROLLED)
        return sd_eval_unsupported(eval, node, "the length of so long a loop");
    if (!eval->is_strict && self->count > SD_MAX_UNROLLED) {
        self->count = UNROLLED_START;
        sd_value is_longer = sd_calc(eval, SD_OP_LT, sd_value_int(self->count), self->length);
        return sd_eval_defer_when(eval, sd_condition_of(is_longer));
    }
    if (collection.sort == SD_SORT_RANGE) align(eval, self);
    return SD_OK;
}

static sd_term presence(sd_eval *eval, const sequence *self, int64_t k) {
    if (self->collection.sort == SD_SORT_LIST)
        return self->collection.list->present ? self->collection.list->present[k] : SD_TRUE;
    if (!self->length.is_term) return SD_TRUE;
    if (!self->is_aligned)
        return sd_condition_of(sd_calc(eval, SD_OP_LT, sd_value_int(k), self->length));
    sd_value place =
        sd_calc(eval, SD_OP_SUB, sd_value_int(self->first + k), self->collection.span->start);
    return sd_condition_of(sd_calc(eval, SD_OP_AND, sd_calc(eval, SD_OP_LE, sd_value_int(0), place),
                                   sd_calc(eval, SD_OP_LT, place, self->length)));
}

static sd_status item_at(sd_eval *eval, const sd_node *node, sd_value collection, sd_value k,
                         sd_value *item) {
    switch (collection.sort) {
    case SD_SORT_OBJECT:
        if (k.is_term) return sd_eval_unsupported(eval, node, "which key this is");
        if (k.integer >= collection.list->count) return sd_eval_dead_end(eval);
        *item = sd_value_symbol(collection.list->keys[k.integer]);
        return SD_OK;
    case SD_SORT_PICK:
        if (collection.list->items[0].sort == SD_SORT_OBJECT)
            return sd_eval_by_cases(eval, node, collection, item_at, k, item);
        return sd_eval_index(eval, node, collection, k, item);
    default: return sd_eval_index(eval, node, collection, k, item);
    }
}

SD_INLINE sd_status take_turn(sd_eval *eval, const sd_node *node, const sequence *self, int64_t k,
                              sd_term when, sd_consumer *consumer) {
    sd_value collection = self->collection, item;
    if (collection.sort == SD_SORT_LIST) item = collection.list->items[k];
    else if (self->step)
        item = sd_value_int(
            sd_op_apply(SD_OP_ADD, self->first, sd_op_apply(SD_OP_MUL, k, self->step)));
    else if (collection.sort != SD_SORT_RANGE)
        SD_TRY(item_at(eval, node, collection, sd_value_int(k), &item));
    else
        item = sd_calc(eval, SD_OP_ADD, collection.span->start,
                       sd_calc_with(eval, SD_OP_MUL, collection.span->step, k));
    return consumer->take(eval, consumer, item, when);
}

sd_status sd_eval_consume_value(sd_eval *eval, const sd_node *node, sd_value collection,
                                sd_consumer *consumer) {
    sequence self;
    SD_TRY(open_sequence(eval, node, collection, &self));
    for (int64_t k = 0; k < self.count && !consumer->is_done; k++) {
        SD_TRY(sd_tick(eval->run, 1));
        uint64_t mark = eval->inner->top;
        sd_term when = presence(eval, &self, k);
        if (when == SD_TRUE) {
            SD_TRY(take_turn(eval, node, &self, k, when, consumer));
        } else if (when != SD_FALSE) {
            sd_branch branch = sd_eval_enter(eval);
            SD_TRY(sd_eval_assume(eval, when));
            eval->inner->is_guessing = true;
            SD_TRY(sd_eval_leave(eval, &branch, take_turn(eval, node, &self, k, when, consumer),
                                 NULL));
        }
        if (!consumer->keeps_items) sd_eval_scratch_free(eval, mark);
    }
    return SD_OK;
}

static sd_status unpack(sd_eval *eval, const sd_node *node, const sd_pattern *pattern,
                        sd_value value);

SD_INLINE sd_status bind(sd_eval *eval, const sd_node *node, const sd_pattern *pattern,
                         sd_value value) {
    if (pattern->parts) return unpack(eval, node, pattern, value);
    eval->inner->slots.items[pattern->slot].value = value;
    return SD_OK;
}

static sd_status unpack(sd_eval *eval, const sd_node *node, const sd_pattern *pattern,
                        sd_value value) {
    sd_value length, part;
    if (value.sort == SD_SORT_LIST && !value.list->present && value.list->count == pattern->count) {
        for (uint32_t i = 0; i < pattern->count; i++)
            SD_TRY(bind(eval, node, &pattern->parts[i], value.list->items[i]));
        return SD_OK;
    }
    SD_TRY(sd_eval_length(eval, node, value, &length));
    sd_value ok = sd_calc_with(eval, SD_OP_EQ, length, pattern->count);
    SD_TRY(SD_REQUIRE(eval, node, ok, length.is_term, "cannot unpack %lld values into %u names",
                      (long long)length.integer, pattern->count));
    for (uint32_t i = 0; i < pattern->count; i++) {
        SD_TRY(item_at(eval, node, value, sd_value_int(i), &part));
        SD_TRY(bind(eval, node, &pattern->parts[i], part));
    }
    return SD_OK;
}

/* One `for` clause at work. The innermost passes `body`, or with none any value, to `sink`. */
typedef struct level {
    sd_consumer base;
    const sd_loop_clause *clause;
    sd_term when;
    const sd_node *body;
    sd_consumer *sink;
} level;

static sd_term both(sd_eval *eval, sd_term a, sd_term b) {
    return b == SD_TRUE ? a : sd_term_op(eval->terms, SD_OP_AND, a, b);
}

static sd_status take_binding(sd_eval *eval, sd_consumer *base, sd_value item, sd_term when);
static sd_status run_under(sd_eval *eval, const level *outer, const sd_loop_clause *clause,
                           sd_term when, sd_term test);

/* Runs the clauses from `clause` on, for the body and the sink of `outer`. */
SD_INLINE sd_status run_clauses(sd_eval *eval, const level *outer, const sd_loop_clause *clause,
                                sd_term when) {
    for (sd_value test; clause && clause->is_filter; clause = clause->next) {
        SD_TRY(sd_eval_node_truth(eval, clause->source, &test));
        if (test.is_term) return run_under(eval, outer, clause->next, when, test.term);
        if (!test.integer) return SD_OK;
    }
    if (!clause) {
        sd_value value = {0};
        if (outer->body) SD_TRY(sd_eval_node(eval, outer->body, &value));
        return outer->sink->take(eval, outer->sink, value, when);
    }
    level inner = {
        {take_binding, outer->sink->keeps_items}, clause, when, outer->body, outer->sink};
    SD_TRY(sd_check_stack(eval->run));
    return sd_eval_consume(eval, clause->source, &inner.base);
}

static sd_status run_under(sd_eval *eval, const level *outer, const sd_loop_clause *clause,
                           sd_term when, sd_term test) {
    sd_branch branch = sd_eval_enter(eval);
    SD_TRY(sd_check_stack(eval->run));
    SD_TRY(sd_eval_assume(eval, test));
    return sd_eval_leave(eval, &branch, run_clauses(eval, outer, clause, both(eval, when, test)),
                         NULL);
}

static sd_status take_binding(sd_eval *eval, sd_consumer *base, sd_value item, sd_term when) {
    const level *self = (level *)base;
    SD_TRY(bind(eval, self->clause->source, &self->clause->pattern, item));
    sd_status status = run_clauses(eval, self, self->clause->next, both(eval, self->when, when));
    base->is_done = self->sink->is_done;
    return status;
}

static sd_status run_loops(sd_eval *eval, const sd_loop_clause *clauses, const sd_node *body,
                           sd_consumer *sink) {
    return run_clauses(eval, &(level){.body = body, .sink = sink}, clauses, SD_TRUE);
}

sd_status sd_eval_consume(sd_eval *eval, const sd_node *node, sd_consumer *consumer) {
    if (node->kind == SD_NODE_GENERATOR)
        return run_loops(eval, node->clauses, node->children[0], consumer);
    sd_value collection;
    SD_TRY(sd_eval_node(eval, node, &collection));
    return sd_eval_consume_value(eval, node, collection, consumer);
}

typedef struct visitor {
    sd_consumer base;
    sd_binding_fn *visit;
    void *context;
} visitor;

static sd_status take_visit(sd_eval *eval, sd_consumer *base, sd_value unused, sd_term when) {
    return ((visitor *)base)->visit(eval, when, ((visitor *)base)->context);
}

sd_status sd_eval_bindings(sd_eval *eval, const sd_loops *loops, sd_binding_fn *visit,
                           void *context) {
    SD_TRY(sd_eval_prepare(eval, loops->scope));
    visitor self = {{take_visit}, visit, context};
    uint64_t mark = eval->inner->top;
    sd_branch branch = sd_eval_enter(eval);
    sd_status status = run_loops(eval, loops->first, NULL, &self.base);
    sd_eval_scratch_free(eval, mark);
    return sd_eval_leave(eval, &branch, status, NULL);
}

static sd_status bind_at(sd_eval *eval, const sd_loop_clause *clause, sd_position_fn *position,
                         void *positions, sd_term *when) {
    for (uint32_t count = 0; clause && *when != SD_FALSE; clause = clause->next) {
        sd_value source, length, index, test, item;
        if (clause->is_filter) {
            SD_TRY(sd_eval_node_truth(eval, clause->source, &test));
        } else {
            SD_TRY(sd_eval_node(eval, clause->source, &source));
            SD_TRY(sd_eval_length(eval, clause->source, source, &length));
            index = position(eval, positions, count++, length);
            test = sd_calc(eval, SD_OP_LT, index, length);
        }
        *when = sd_condition_of(sd_calc(eval, SD_OP_AND, sd_truth_of(*when), test));
        if (test.is_term) SD_TRY(sd_eval_assume(eval, test.term));
        if (clause->is_filter || *when == SD_FALSE) continue;
        SD_TRY(item_at(eval, clause->source, source, index, &item));
        SD_TRY(bind(eval, clause->source, &clause->pattern, item));
    }
    return SD_OK;
}

sd_status sd_eval_binding_at(sd_eval *eval, const sd_loops *loops, sd_position_fn *position,
                             void *positions, sd_binding_fn *visit, void *context) {
    SD_TRY(sd_eval_prepare(eval, loops->scope));
    sd_term when = SD_TRUE;
    sd_branch branch = sd_eval_enter(eval);
    sd_status status = bind_at(eval, loops->first, position, positions, &when);
    if (status == SD_OK && when != SD_FALSE) status = visit(eval, when, context);
    return sd_eval_leave(eval, &branch, status, NULL);
}

sd_value sd_eval_bound(const sd_eval *eval, sd_binder name) {
    return eval->inner->slots.items[name.slot].value;
}
