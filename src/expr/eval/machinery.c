#include "expr/eval/machinery.h"

#include <stdarg.h>
#include <stdio.h>

enum { FIRST_CHUNK = 2048 };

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

sd_status sd_eval_assume(sd_eval *eval, sd_term condition) {
    if (condition == SD_TRUE) return SD_OK;
    SD_TRY(SD_PUSH(eval->run, eval->inner->conditions, condition));
    return sd_eval_learn(eval, condition, true);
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
    return sd_eval_learn(eval, is_bad, false);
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
