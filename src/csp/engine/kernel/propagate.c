/* The propagation loop and its undoing. Events are followed up in order, through the built-in
 * constraints; only when none is left does a row, or else a propagator, get its turn. */
#include "csp/engine/kernel/clauses.h"
#include "csp/engine/kernel/domain.h"

enum {
    EVENT_WORK = 4,
    IDLE_RUNS_PER_REST = 8, /* a redundant propagator skips one more turn for each so many */
    LONGEST_REST = 64,
};

/* Without a branch, for when a processor could not predict one. */
SD_INLINE void enqueue_if(sd_kernel_queue *queue, uint32_t item, bool is_due) {
    bool is_held = queue->holds[item];
    uint32_t tail = queue->tail;
    queue->items[tail & queue->mask] = item;
    queue->holds[item] = is_held | is_due;
    queue->tail = tail + (is_due > is_held);
}

SD_INLINE void enqueue(sd_kernel_queue *queue, uint32_t item) {
    if (!queue->holds[item]) enqueue_if(queue, item, true);
}

SD_INLINE bool is_empty(const sd_kernel_queue *queue) { return queue->head == queue->tail; }

SD_INLINE uint32_t dequeue(sd_kernel_queue *queue) {
    uint32_t item = queue->items[queue->head++ & queue->mask];
    queue->holds[item] = false;
    return item;
}

void sd_kernel_wake(sd_kernel *kernel, const sd_propagator *propagator) {
    enqueue(&kernel->queues[propagator->type->priority], propagator->id);
}

bool sd_kernel_tick(sd_kernel *kernel) {
    int64_t work = (int64_t)(kernel->work - kernel->ticked);
    kernel->ticked = kernel->work;
    return sd_tick(kernel->run, work / 4 + 1) == SD_OK;
}

#define EACH_HOOK(hook, kernel, lists, kind)                                                       \
    for (const sd_hook *hook = (kernel)->hooks + (lists)->hooks[kind],                             \
                       *end_ = (kernel)->hooks + (lists)->hooks[(kind) + 1];                       \
         hook < end_; hook++)

SD_INLINE void wake_subscribers(sd_kernel *kernel, const sd_side_lists *lists, int kind) {
    EACH_HOOK(hook, kernel, lists, kind) { enqueue(&kernel->queues[hook->other], hook->target); }
}

SD_INLINE void charge_rows(sd_kernel *kernel, const sd_side_lists *lists, int64_t rise) {
    EACH_HOOK(hook, kernel, lists, SD_ON_ROW) {
        sd_row *row = &kernel->rows.items[hook->target];
        row->slack -= (sd_wide)hook->weight * rise;
        enqueue_if(&kernel->row_queue, hook->target, row->slack < row->span);
    }
}

SD_INLINE bool clear_groups(sd_kernel *kernel, const sd_side_lists *lists, sd_flag flag) {
    sd_reason reason = because(SD_BY_FLAG, 0, flag);
    sd_sieve sieve;
    sieve.count = 0;
    EACH_HOOK(hook, kernel, lists, SD_ON_GROUP) {
        sd_group group = kernel->groups.items[hook->target];
        kernel->work += group.count / 2;
        for (uint32_t i = 0; i < group.count; i++)
            if (!sift(kernel, &sieve, group.flags[i], group.flags[i] != flag, reason)) return false;
    }
    return lower_sifted(kernel, &sieve, reason);
}

SD_INLINE bool cap_in_triple(sd_kernel *kernel, const sd_hook *hook, sd_side side, int64_t slack) {
    if (SD_LIKELY(width(kernel, side) <= slack)) return true;
    uint32_t id = kernel->hook_sources[hook - kernel->hooks];
    const sd_term *terms = kernel->rows.items[id].terms;
    uint32_t index = (uint32_t)(terms[1].side == side) + 2 * (uint32_t)(terms[2].side == side);
    return infer(kernel, (sd_literal){-kernel->lower[side] - slack, side ^ 1},
                 because(SD_BY_ROW, id, index));
}

SD_INLINE bool follow_triples(sd_kernel *kernel, const sd_side_lists *lists, int64_t bound) {
    EACH_HOOK(hook, kernel, lists, SD_ON_TRIPLE) {
        sd_side second = hook->target, third = hook->other;
        int64_t slack = hook->weight - bound - kernel->lower[second] - kernel->lower[third];
        if (!cap_in_triple(kernel, hook, second, slack) ||
            !cap_in_triple(kernel, hook, third, slack))
            return false;
    }
    return true;
}

SD_INLINE bool follow_edges(sd_kernel *kernel, const sd_side_lists *lists, int64_t bound) {
    uint32_t at = lists->hooks[SD_ON_EDGE], guards = lists->hooks[SD_ON_GUARD];
    if (at == lists->hooks[SD_ON_GUARD + 1]) return true;
    const int64_t *lower = kernel->lower;
    for (const sd_hook *hook = kernel->hooks + at; at < guards; at++, hook++) {
        sd_literal reach = {bound + hook->weight, hook->target};
        /* Most edges do nothing, for reasons that a processor cannot predict: so, one branch. */
        int64_t least = lower[hook->other], most = -lower[hook->other ^ 1];
        bool holds = least >= raised(hook->other).bound;
        if (!((holds & (reach.bound > lower[reach.side])) |
              ((least < most) & (reach.bound > -lower[reach.side ^ 1]))))
            continue;
        if (!(holds ? infer(kernel, reach, because(SD_BY_EDGE, 0, at))
                    : infer(kernel, lowered(hook->other), because(SD_BY_GAP, 0, at))))
            return false;
    }
    for (; at < lists->hooks[SD_ON_GUARD + 1]; at++) {
        const sd_hook *hook = &kernel->hooks[at];
        sd_literal reach = {kernel->lower[hook->other] + hook->weight, hook->target};
        if (!infer(kernel, reach, because(SD_BY_EDGE, 0, at))) return false;
    }
    return true;
}

SD_INLINE bool follow_domain(sd_kernel *kernel, const sd_side_lists *lists, sd_side side) {
    sd_domain *domain = lists->domain;
    if (lists->rank == SD_NO_ID)
        return (domain->size == 1 && is_fixed(kernel, side) &&
                kernel->lower[domain->side] == value_of(domain, next_alive(domain, 0))) ||
               sd_domain_on_bound(kernel, domain, side);
    if (!(side & 1)) return sd_domain_on_choice(kernel, domain, lists->rank);
    domain->alive[lists->rank / 64] &= ~bit(lists->rank);
    domain->size--;
    if (domain->woke_in != kernel->round)
        wake_subscribers(kernel, &kernel->lists[domain->side], SD_ON_VALUE);
    domain->woke_in = kernel->round;
    return sd_domain_on_removal(kernel, domain, lists->rank);
}

/* What backtracking undoes (slacks, living values) comes before anything that can fail. */
SD_INLINE bool follow_event(sd_kernel *kernel) {
    const sd_event *event = &kernel->trail.items[kernel->head++];
    sd_side side = event->side;
    int64_t old = event->old, bound = event->bound;
    const sd_side_lists *lists = &kernel->lists[side];
    uint32_t hook_count = lists->hooks[SD_ON_VALUE] - lists->hooks[0];
    kernel->work += EVENT_WORK + hook_count;
    charge_rows(kernel, lists, bound - old);
    if (lists->domain && !follow_domain(kernel, lists, side)) return false;
    if (lists->watch_count && !sd_clauses_propagate(kernel, side, old, bound)) return false;
    if (hook_count == 0 || bound < kernel->lower[side]) return true;
    wake_subscribers(kernel, lists, SD_ON_BOUND);
    return clear_groups(kernel, lists, side) && follow_edges(kernel, lists, bound) &&
           follow_triples(kernel, lists, bound);
}

static bool propagate_row(sd_kernel *kernel, uint32_t id) {
    const sd_row *row = &kernel->rows.items[id];
    sd_wide slack = row->slack;
    kernel->propagations++;
    kernel->work += 2;
    if (slack < 0) return infer(kernel, lowered(row->guard), because(SD_BY_ROW, id, row->count));
    if (!is_true(kernel, raised(row->guard))) return true;
    const sd_term *terms = row->terms;
    uint32_t i = 0;
    for (uint32_t count = row->count; i < count; i++) {
        const sd_term *term = &terms[i];
        if ((sd_wide)term->weight * term->range <= slack) break;
        if ((sd_wide)term->weight * width(kernel, term->side) <= slack) continue;
        int64_t most = kernel->lower[term->side] + (int64_t)floor_divide(slack, term->weight);
        if (!infer(kernel, (sd_literal){-most, term->side ^ 1}, because(SD_BY_ROW, id, i)))
            return false;
    }
    kernel->work += i / 2;
    return true;
}

static void plan_rest(sd_propagator *self, bool has_failed, bool has_pruned) {
    bool is_lenient = self->type->duty == SD_WHILE_IT_PRUNES;
    if (has_failed)
        self->idleness = is_lenient ? self->idleness / 4 : SD_MAX(self->idleness, 2) - 2;
    else if (has_pruned && is_lenient) self->idleness -= (self->idleness + 7) / 8;
    else if (self->idleness < IDLE_RUNS_PER_REST * LONGEST_REST) self->idleness++;
    self->rest = self->idleness / IDLE_RUNS_PER_REST;
}

static bool run_propagator(sd_kernel *kernel, sd_propagator *self) {
    if (self->rest > 0 && kernel->level > kernel->eager_level) {
        self->rest--;
        return true;
    }
    kernel->propagations++;
    kernel->work += 4;
    size_t events = kernel->trail.count;
    bool holds = self->type->propagate(kernel, self);
    if (self->type->duty != SD_NEEDED) plan_rest(self, !holds, kernel->trail.count > events);
    return holds;
}

/* What holds at level 0 needs no history. */
static void settle_root(sd_kernel *kernel) {
    for (size_t time = 1; time < kernel->trail.count; time++) {
        sd_side side = kernel->trail.items[time].side;
        kernel->root[side] = kernel->lower[side];
        kernel->last[side] = 0;
        kernel->root_changes += is_fixed(kernel, side);
    }
    kernel->trail.count = kernel->head = 1;
    kernel->premises.count = kernel->sealed = 0;
}

/* Gives the next row or propagator its turn, unless `*is_done`. */
SD_INLINE bool run_next(sd_kernel *kernel, bool *is_done) {
    if (!is_empty(&kernel->row_queue)) return propagate_row(kernel, dequeue(&kernel->row_queue));
    for (sd_kernel_queue *queue = kernel->queues; queue < kernel->queues + SD_PRIORITIES; queue++) {
        if (is_empty(queue)) continue;
        if (kernel->level == 0 && queue > kernel->queues) settle_root(kernel);
        kernel->round++;
        return run_propagator(kernel, kernel->propagators.items[dequeue(queue)]);
    }
    *is_done = true;
    return true;
}

bool sd_kernel_propagate(sd_kernel *kernel) {
    size_t patience = kernel->side_count + 256, left = patience;
    for (bool is_done = false; !is_done;) {
        if (!is_in_time(kernel)) return false;
        if (kernel->head == kernel->trail.count) {
            if (kernel->level == 0 && kernel->head > 4 * patience) settle_root(kernel);
            if (!run_next(kernel, &is_done)) return false;
            continue;
        }
        if (!follow_event(kernel)) return false;
        if (SD_LIKELY(--left > 0)) continue;
        if (!sd_kernel_check_for_cycle(kernel)) return false;
        left = patience;
    }
    if (kernel->level == 0) settle_root(kernel);
    return !is_halted(kernel);
}

void sd_kernel_descend(sd_kernel *kernel) {
    sd_level level = {(uint32_t)kernel->trail.count, kernel->sealed, (uint32_t)kernel->saved.count};
    if (SD_PUSH(kernel->run, kernel->levels, level) == SD_OK) kernel->level++;
}

SD_INLINE void undo_effects(sd_kernel *kernel, const sd_event *event) {
    const sd_side_lists *lists = &kernel->lists[event->side];
    int64_t rise = event->bound - event->old;
    EACH_HOOK(hook, kernel, lists, SD_ON_ROW) {
        kernel->rows.items[hook->target].slack += (sd_wide)hook->weight * rise;
    }
    if (lists->rank != SD_NO_ID && (event->side & 1)) {
        lists->domain->alive[lists->rank / 64] |= bit(lists->rank);
        lists->domain->size++;
    }
}

void sd_kernel_backtrack(sd_kernel *kernel, uint32_t level) {
    if (level >= kernel->level) return;
    sd_level start = kernel->levels.items[level];
    for (size_t time = kernel->trail.count; time-- > start.events;) {
        const sd_event *event = &kernel->trail.items[time];
        kernel->lower[event->side] = event->old;
        kernel->last[event->side] = event->previous;
        if (time < kernel->head) undo_effects(kernel, event);
    }
    while (kernel->saved.count > start.saved) {
        sd_saved saved = kernel->saved.items[--kernel->saved.count];
        *saved.cell = saved.value;
    }
    kernel->trail.count = start.events;
    kernel->head = SD_MIN(kernel->head, start.events);
    kernel->premises.count = kernel->sealed = start.premises;
    kernel->levels.count = kernel->level = level;
    kernel->round++;
    while (!is_empty(&kernel->row_queue)) dequeue(&kernel->row_queue);
    for (int priority = 0; priority < SD_PRIORITIES; priority++)
        while (!is_empty(&kernel->queues[priority])) dequeue(&kernel->queues[priority]);
}
