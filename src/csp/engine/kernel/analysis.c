#include "csp/engine/kernel/analysis.h"

#include "csp/engine/kernel/clauses.h"
#include "csp/engine/kernel/sort.h"

#include <assert.h>

enum { UNSEEN, SEEN, IMPLIED, NOT_IMPLIED };
enum { DEEPEST_MINIMISATION = 24 };

static bool make_room(sd_kernel *kernel, sd_analysis *self) {
    sd_run *run = kernel->run;
    size_t events = kernel->trail.count, levels = kernel->level + 1;
    if (!self->strongest && SD_ALLOC(run, self->strongest, kernel->side_count) != SD_OK)
        return false;
    if (SD_RESERVE(run, self->marks, events) != SD_OK ||
        SD_RESERVE(run, self->marked, events) != SD_OK ||
        SD_RESERVE(run, self->kept, events) != SD_OK ||
        SD_RESERVE(run, self->clause, events) != SD_OK ||
        SD_RESERVE(run, self->involved, events) != SD_OK ||
        SD_RESERVE(run, self->has_level, levels) != SD_OK)
        return false;
    while (self->marks.count < events) self->marks.items[self->marks.count++].state = UNSEEN;
    while (self->has_level.count < levels) self->has_level.items[self->has_level.count++] = false;
    return true;
}

static void set_mark(sd_analysis *self, uint32_t time, int64_t needed, uint8_t state) {
    if (self->marks.items[time].state == UNSEEN) self->marked.items[self->marked.count++] = time;
    self->marks.items[time] = (sd_mark){needed, state};
}

static sd_literal needed_at(const sd_kernel *kernel, const sd_analysis *self, uint32_t time) {
    return (sd_literal){self->marks.items[time].needed, kernel->trail.items[time].side};
}

/* Moves the unsealed premises, all true before `before`, into the conflict. */
static void take_premises(sd_kernel *kernel, sd_analysis *self, uint32_t before) {
    for (size_t i = kernel->sealed; i < kernel->premises.count; i++) {
        sd_literal literal = kernel->premises.items[i];
        uint32_t time = time_of(kernel, literal), level = kernel->trail.items[time].level;
        assert(is_true(kernel, literal) && time < before);
        sd_mark *mark = &self->marks.items[time];
        if (level <= self->given) continue;
        if (mark->state == SEEN) {
            mark->needed = SD_MAX(mark->needed, literal.bound);
            continue;
        }
        set_mark(self, time, literal.bound, SEEN);
        self->involved.items[self->involved.count++] = literal;
        if (level == self->top) self->open++;
        else self->kept.items[self->kept.count++] = time;
    }
    kernel->work += 4 + 2 * (kernel->premises.count - kernel->sealed);
    kernel->premises.count = kernel->sealed;
}

/* Returns the time of the one literal that is left at the conflict's level. */
static uint32_t resolve(sd_kernel *kernel, sd_analysis *self) {
    uint32_t time = (uint32_t)kernel->trail.count;
    for (take_premises(kernel, self, time);; take_premises(kernel, self, time)) {
        do time--;
        while (self->marks.items[time].state != SEEN);
        if (--self->open == 0 || !sd_kernel_tick(kernel)) return time;
        sd_kernel_explain(kernel, needed_at(kernel, self, time), kernel->trail.items[time].reason,
                          time);
    }
}

static bool has_implied_premises(sd_kernel *kernel, sd_analysis *self, sd_literal literal,
                                 uint32_t time, uint32_t before, int depth);

/* Whether the clause's literals from before the time `before` imply a literal. */
static bool is_implied(sd_kernel *kernel, sd_analysis *self, sd_literal literal, uint32_t before,
                       int depth) {
    uint32_t rival = self->strongest[literal.side];
    if (rival && rival < before && self->marks.items[rival].needed >= literal.bound) return true;
    uint32_t time = time_of(kernel, literal), level = kernel->trail.items[time].level;
    if (level <= self->given) return true;
    sd_mark mark = self->marks.items[time];
    if (mark.state == IMPLIED && mark.needed >= literal.bound) return true;
    if (mark.state == NOT_IMPLIED || time == rival) return false;
    if (!self->has_level.items[level] || depth > DEEPEST_MINIMISATION) return false;
    bool implied = has_implied_premises(kernel, self, literal, time, before, depth + 1);
    set_mark(self, time, literal.bound, implied ? IMPLIED : NOT_IMPLIED);
    return implied;
}

static bool has_implied_premises(sd_kernel *kernel, sd_analysis *self, sd_literal literal,
                                 uint32_t time, uint32_t before, int depth) {
    sd_reason reason = kernel->trail.items[time].reason;
    if (reason.kind == SD_BY_CHOICE || (depth == 0 && !sd_kernel_tick(kernel))) return false;
    size_t first = kernel->premises.count;
    sd_kernel_explain(kernel, literal, reason, time);
    size_t end = kernel->premises.count, i = first;
    while (i < end && is_implied(kernel, self, kernel->premises.items[i], before, depth)) i++;
    kernel->work += 4 + end - first;
    kernel->premises.count = first;
    return i == end;
}

/* Keeps the latest literal of each side, in order of time. `last` is the implication point. */
static void keep_strongest(const sd_kernel *kernel, sd_analysis *self, uint32_t last) {
    const sd_event *trail = kernel->trail.items;
    uint32_t *times = self->kept.items, count = 0;
    self->strongest[trail[last].side] = last;
    for (size_t i = 0; i < self->kept.count; i++) {
        uint32_t *strongest = &self->strongest[trail[times[i]].side];
        *strongest = SD_MAX(*strongest, times[i]);
    }
    for (size_t i = 0; i < self->kept.count; i++)
        if (self->strongest[trail[times[i]].side] == times[i]) times[count++] = times[i];
    self->kept.count = count;
    sd_sort_ids(NULL, times, count);
}

/* A literal is dropped only for earlier ones, so no two can be dropped for each other. */
static void build_clause(sd_kernel *kernel, sd_analysis *self, uint32_t last) {
    const sd_event *trail = kernel->trail.items;
    sd_literal *clause = self->clause.items;
    for (size_t i = 0; i < self->kept.count; i++)
        self->has_level.items[trail[self->kept.items[i]].level] = true;
    uint32_t count = 1;
    clause[0] = negation(needed_at(kernel, self, last));
    self->level = self->given;
    self->glue = 1;
    for (size_t i = 0; i < self->kept.count; i++) {
        uint32_t time = self->kept.items[i];
        sd_literal literal = needed_at(kernel, self, time);
        if (has_implied_premises(kernel, self, literal, time, time, 0)) continue;
        self->glue += trail[time].level != self->level;
        self->level = trail[time].level;
        clause[count++] = negation(literal);
    }
    for (uint32_t low = 1, high = count - 1; low < high; low++, high--) {
        sd_literal earlier = clause[low];
        clause[low] = clause[high];
        clause[high] = earlier;
    }
    self->clause.count = count;
}

static void clear_marks(const sd_kernel *kernel, sd_analysis *self) {
    for (size_t i = 0; i < self->marked.count; i++) {
        const sd_event *event = &kernel->trail.items[self->marked.items[i]];
        self->marks.items[self->marked.items[i]].state = UNSEEN;
        self->strongest[event->side] = 0;
        self->has_level.items[event->level] = false;
    }
}

bool sd_analyse(sd_kernel *kernel, sd_analysis *analysis, uint32_t given, uint32_t floor) {
    if (kernel->level <= floor || !make_room(kernel, analysis)) return false;
    analysis->given = given;
    analysis->top = analysis->open = 0;
    analysis->marked.count = analysis->kept.count = analysis->involved.count = 0;
    sd_kernel_explain_conflict(kernel);
    for (size_t i = kernel->sealed; i < kernel->premises.count; i++) {
        uint32_t level = kernel->trail.items[time_of(kernel, kernel->premises.items[i])].level;
        analysis->top = SD_MAX(analysis->top, level);
    }
    if (analysis->top <= floor) {
        kernel->premises.count = kernel->sealed;
        return false;
    }
    uint32_t last = resolve(kernel, analysis);
    keep_strongest(kernel, analysis, last);
    build_clause(kernel, analysis, last);
    clear_marks(kernel, analysis);
    return !is_halted(kernel);
}

bool sd_analysis_assert(sd_kernel *kernel, const sd_analysis *analysis) {
    const sd_literal *literals = analysis->clause.items;
    uint32_t count = (uint32_t)analysis->clause.count;
    if (count == 1) return infer(kernel, literals[0], because(SD_BY_FACT, 0, 0));
    uint32_t place =
        sd_clauses_append(kernel->run, &kernel->clauses, literals, count, analysis->glue);
    if (place == SD_NO_ID) return false;
    sd_clauses_watch(kernel, place);
    return infer(kernel, literals[0], because(SD_BY_CLAUSE, 0, place));
}
