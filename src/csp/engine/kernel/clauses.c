#include "csp/engine/kernel/clauses.h"

#include <string.h>

enum {
    KEPT_GLUE = 2, /* clauses this tight are kept for good */
    GLUE_CLASSES = 256,
};

uint32_t sd_clauses_append(sd_run *run, sd_clause_list *list, const sd_literal *literals,
                           uint32_t count, uint32_t glue) {
    size_t place = list->count, end = place + clause_words(count);
    if (end > INT32_MAX) sd_run_stop(run, SD_STOP_MEMORY);
    if (end > INT32_MAX || SD_RESERVE(run, *list, end) != SD_OK) return SD_NO_ID;
    list->count = end;
    sd_clause *clause = (sd_clause *)(list->items + place);
    *clause = (sd_clause){.count = count, .resume = 2, .glue = glue & 0xfffffff, .credit = 1};
    memcpy(clause->literals, literals, count * sizeof *literals);
    return (uint32_t)place;
}

/* Lists are many and short, so outgrown ones are left to the arena: at most as much again. */
static bool grow_watches(sd_kernel *kernel, sd_side_lists *lists) {
    sd_watch *grown;
    uint32_t capacity = SD_MAX(2 * lists->watch_capacity, 2);
    if (SD_ALLOC(kernel->run, grown, capacity) != SD_OK) return false;
    if (lists->watch_count) memcpy(grown, lists->watches, lists->watch_count * sizeof *grown);
    lists->watches = grown;
    lists->watch_capacity = capacity;
    return true;
}

SD_INLINE void watch(sd_kernel *kernel, sd_literal literal, sd_literal blocker, uint32_t place,
                     bool is_binary) {
    sd_side_lists *lists = &kernel->lists[literal.side ^ 1];
    if (SD_UNLIKELY(lists->watch_count == lists->watch_capacity) && !grow_watches(kernel, lists))
        return;
    lists->watches[lists->watch_count++] =
        (sd_watch){1 - literal.bound, blocker, 2 * place + is_binary};
}

void sd_clauses_watch(sd_kernel *kernel, uint32_t place) {
    const sd_clause *clause = clause_at(kernel, place);
    watch(kernel, clause->literals[0], clause->literals[1], place, clause->count == 2);
    watch(kernel, clause->literals[1], clause->literals[0], place, clause->count == 2);
}

void sd_clauses_watch_all(sd_kernel *kernel) {
    for (sd_side side = 0; side < kernel->side_count; side++) kernel->lists[side].watch_count = 0;
    SD_EACH_CLAUSE(place, kernel) {
        if (sd_tick(kernel->run, 2) != SD_OK) return;
        sd_clauses_watch(kernel, place);
    }
}

/* A literal past the watched ones that is not false, or 0. Resumes where it last ended. */
SD_INLINE uint32_t find_watch(const sd_kernel *kernel, sd_clause *clause) {
    for (uint32_t i = clause->resume; i < clause->count; i++)
        if (!is_false(kernel, clause->literals[i])) return clause->resume = i;
    for (uint32_t i = 2; i < clause->resume; i++)
        if (!is_false(kernel, clause->literals[i])) return clause->resume = i;
    return 0;
}

bool sd_clauses_propagate(sd_kernel *kernel, sd_side side, int64_t old, int64_t bound) {
    sd_side_lists *lists = &kernel->lists[side];
    sd_watch *next = lists->watches, *kept = next, *end = next + lists->watch_count;
    uint64_t visits = 0, rise = (uint64_t)bound - (uint64_t)old;
    bool holds = true;
    while (next < end && holds) {
        sd_watch *current = kept++;
        *current = *next++;
        if ((uint64_t)bound - (uint64_t)current->trigger >= rise) continue;
        if (is_true(kernel, current->blocker)) continue;
        uint32_t place = current->clause / 2;
        if (!is_pair(current)) {
            sd_clause *clause = clause_at(kernel, place);
            sd_literal *literals = clause->literals;
            bool is_first = literals[0].side == (side ^ 1);
            sd_literal other = current->blocker = literals[is_first];
            visits++;
            if (is_true(kernel, other)) continue;
            uint32_t found = find_watch(kernel, clause);
            if (found) {
                sd_literal fresh = literals[found];
                literals[found] = literals[!is_first];
                literals[!is_first] = fresh;
                watch(kernel, fresh, other, place, false);
                kept--;
                continue;
            }
        }
        holds = infer(kernel, current->blocker, because(SD_BY_CLAUSE, 0, place));
    }
    kernel->work += lists->watch_count / 2 + 4 * visits;
    while (next < end) *kept++ = *next++;
    lists->watch_count = (uint32_t)(kept - lists->watches);
    return holds;
}

/* Closes the gaps of dropped clauses. `resume` carries a clause's new place to its event. */
static void compact(sd_kernel *kernel) {
    uint32_t end = 0;
    SD_EACH_CLAUSE(place, kernel) {
        sd_clause *clause = clause_at(kernel, place);
        clause->resume = end;
        if (!clause->is_dropped) end += (uint32_t)clause_words(clause->count);
    }
    for (size_t time = 1; time < kernel->trail.count; time++) {
        sd_reason *reason = &kernel->trail.items[time].reason;
        if (reason->kind == SD_BY_CLAUSE) reason->data = clause_at(kernel, reason->data)->resume;
    }
    for (size_t place = 0, words; place < kernel->clauses.count; place += words) {
        sd_clause *clause = clause_at(kernel, place), *moved = clause_at(kernel, clause->resume);
        words = clause_words(clause->count);
        if (clause->is_dropped) continue;
        clause->resume = 2;
        clause->is_locked = false;
        memmove(moved, clause, words * sizeof(uint32_t));
    }
    kernel->clauses.count = end;
    kernel->work += end / 4 + kernel->side_count;
    sd_clauses_watch_all(kernel);
}

static bool may_drop(const sd_clause *clause) {
    return clause->glue > KEPT_GLUE && clause->credit == 0 && !clause->is_locked;
}

static uint32_t glue_class(const sd_clause *clause) {
    uint32_t looseness = clause->glue + clause->count / 8;
    return SD_MIN(looseness, GLUE_CLASSES - 1);
}

void sd_clauses_reduce(sd_kernel *kernel) {
    for (size_t time = 1; time < kernel->trail.count; time++) {
        sd_reason reason = kernel->trail.items[time].reason;
        if (reason.kind == SD_BY_CLAUSE) clause_at(kernel, reason.data)->is_locked = true;
    }
    uint32_t quota[GLUE_CLASSES] = {0}, candidates = 0;
    SD_EACH_CLAUSE(place, kernel) {
        const sd_clause *clause = clause_at(kernel, place);
        if (may_drop(clause)) quota[glue_class(clause)]++, candidates++;
    }
    for (uint32_t class = GLUE_CLASSES, left = candidates - candidates / 4; class -- > 0;) {
        quota[class] = SD_MIN(quota[class], left);
        left -= quota[class];
    }
    SD_EACH_CLAUSE(place, kernel) {
        sd_clause *clause = clause_at(kernel, place);
        if (may_drop(clause) && quota[glue_class(clause)] > 0) {
            quota[glue_class(clause)]--;
            clause->is_dropped = true;
        }
        if (clause->credit > 0) clause->credit--;
    }
    compact(kernel);
}

static void unwatch_from(sd_side_lists *lists, size_t place) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < lists->watch_count; i++)
        if (lists->watches[i].clause / 2 < place) lists->watches[kept++] = lists->watches[i];
    lists->watch_count = kept;
}

void sd_clauses_truncate(sd_kernel *kernel, size_t place) {
    for (size_t at = place; at < kernel->clauses.count;) {
        const sd_clause *clause = clause_at(kernel, at);
        unwatch_from(&kernel->lists[clause->literals[0].side ^ 1], place);
        unwatch_from(&kernel->lists[clause->literals[1].side ^ 1], place);
        at += clause_words(clause->count);
    }
    kernel->clauses.count = place;
}

/* Takes the false literals out. Returns false, leaving the rest unfit for use, if one is true. */
static bool shorten(const sd_kernel *kernel, sd_clause *clause) {
    uint32_t open = 0;
    for (uint32_t i = 0; i < clause->count; i++) {
        if (is_true(kernel, clause->literals[i])) return false;
        if (!is_false(kernel, clause->literals[i])) clause->literals[open++] = clause->literals[i];
    }
    clause->count = open;
    clause->resume = 2;
    return true;
}

bool sd_clauses_import(sd_kernel *kernel, const sd_clause_list *list) {
    kernel->work += list->count;
    for (size_t at = 0; at < list->count;) {
        const sd_clause *given = (const sd_clause *)(list->items + at);
        at += clause_words(given->count);
        uint32_t place = sd_clauses_append(kernel->run, &kernel->clauses, given->literals,
                                           given->count, given->glue);
        if (place == SD_NO_ID) return false;
        sd_clause *clause = clause_at(kernel, place);
        kernel->clauses.count = place;
        if (!shorten(kernel, clause)) continue;
        if (clause->count > 1) {
            kernel->clauses.count += clause_words(clause->count);
            sd_clauses_watch(kernel, place);
        } else if (!infer(kernel, clause->count ? clause->literals[0] : SD_FALSE,
                          because(SD_BY_FACT, 0, 0))) {
            return false;
        }
    }
    return true;
}

void sd_clauses_simplify(sd_kernel *kernel) {
    size_t end = 0;
    for (size_t place = 0, words; place < kernel->clauses.count; place += words) {
        sd_clause *clause = clause_at(kernel, place);
        words = clause_words(clause->count);
        /* A learned clause may be left with one literal unnoticed; it is not needed. */
        if (!shorten(kernel, clause) || clause->count < 2) continue;
        size_t kept = clause_words(clause->count);
        memmove(clause_at(kernel, end), clause, kept * sizeof(uint32_t));
        end += kept;
    }
    kernel->clauses.count = end;
    sd_clauses_watch_all(kernel);
}
