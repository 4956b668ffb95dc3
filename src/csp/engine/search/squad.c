#include "csp/engine/search/squad.h"

#include <string.h>

enum {
    SPARE_PARTS = 1,           /* so that no thread has to wait for its next */
    MOST_INBOX_WORDS = 1 << 18 /* of learned clauses; a thread that seldom learns misses some */
};

typedef struct sd_part {
    struct sd_part *next;
    size_t count;
    sd_literal decisions[];
} sd_part;

static sd_kernel *kernel_of(const sd_membership *self) { return &self->tree->program.kernel; }
static void lock(const sd_membership *self) { pthread_mutex_lock(&self->pool->lock); }
static void unlock(const sd_membership *self) { pthread_mutex_unlock(&self->pool->lock); }

sd_status sd_squad_init(sd_pool *pool, sd_squad **squad) {
    SD_TRY(SD_ALLOC(pool->run, *squad, 1));
    (*squad)->bound = (*squad)->climb.aim = -SD_CSP_HUGE;
    return SD_OK;
}

static sd_status add_clauses(sd_run *run, sd_clause_list *to, const sd_clause_list *from) {
    if (from->count == 0) return SD_OK;
    SD_TRY(SD_RESERVE(run, *to, to->count + from->count));
    memcpy(to->items + to->count, from->items, from->count * sizeof *from->items);
    to->count += from->count;
    return SD_OK;
}

/* Under the lock. Returns false if the run has halted, as nogoods may then have been lost. */
static bool send(const sd_membership *self) {
    sd_run *run = kernel_of(self)->run;
    for (unsigned thread = 0; thread < self->pool->threads; thread++) {
        sd_clause_list *inbox = &self->squad->inboxes[thread];
        if (thread == self->thread || (self->tree->shared_glue && inbox->count > MOST_INBOX_WORDS))
            continue;
        if (add_clauses(self->pool->run, inbox, &self->tree->outbox) != SD_OK)
            sd_run_stop(run, SD_STOP_MEMORY);
    }
    self->tree->outbox.count = 0;
    return !run->halted;
}

sd_tree_result sd_squad_exchange(sd_membership *self) {
    sd_tree *tree = self->tree;
    sd_kernel *kernel = kernel_of(self);
    sd_clause_list *inbox = &self->squad->inboxes[self->thread];
    lock(self);
    bool has_mail = send(self) && add_clauses(kernel->run, &tree->outbox, inbox) == SD_OK;
    inbox->count = 0;
    unlock(self);
    if (!has_mail) return SD_HALTED;
    tree->has_failed = !sd_clauses_import(kernel, &tree->outbox);
    tree->outbox.count = 0;
    sd_tree_require(tree, at_least(tree->program.cost, self->squad->bound));
    return sd_tree_settle(tree);
}

/* Under the lock. */
static void abandon(sd_squad *squad) {
    squad->is_abandoned = true;
    for (sd_part *part; (part = squad->waiting); squad->part_count--) {
        squad->waiting = part->next;
        sd_block_free(part);
    }
}

static void leave(sd_membership *self, bool is_exhausted) {
    sd_squad *squad = self->squad;
    sd_tree_restart(self->tree);
    self->holds_part = false;
    lock(self);
    bool has_sent = send(self);
    if (!is_exhausted) abandon(squad);
    bool is_won = has_sent && squad->part_count == 1 && !squad->is_abandoned;
    bool is_proved = is_won && squad->limit == SD_CSP_HUGE;
    if (is_won && !is_proved) squad->bound = squad->limit + 1;
    if (has_sent && !is_proved) squad->part_count--;
    unlock(self);
    if (is_proved) sd_pool_exhaust(self->pool);
}

void sd_squad_abandon(sd_membership *self) { leave(self, false); }

sd_tree_result sd_squad_finish(sd_membership *self) {
    if (self->tree->base == 0) return SD_EXHAUSTED;
    sd_tree_close_base(self->tree);
    leave(self, true);
    return SD_PAUSED;
}

/* Makes a decision of the part, unless it holds. If the part is empty, leaves it. */
static sd_tree_result decide(sd_membership *self, sd_literal decision) {
    sd_kernel *kernel = kernel_of(self);
    if (is_false(kernel, decision)) leave(self, true);
    if (!self->holds_part || is_true(kernel, decision)) return SD_PAUSED;
    sd_tree_decide(self->tree, decision);
    self->tree->base = self->tree->floor = kernel->level;
    return sd_tree_settle(self->tree);
}

sd_tree_result sd_squad_enter(sd_membership *self, bool climbs, bool *is_idle) {
    sd_squad *squad = self->squad;
    lock(self);
    sd_part *part = squad->waiting;
    bool begins = squad->part_count == 0;
    if (part) squad->waiting = part->next;
    if (begins) squad->is_abandoned = false;
    squad->part_count += begins;
    unlock(self);
    self->holds_part = part || begins;
    *is_idle = !self->holds_part;
    sd_tree_result outcome = sd_squad_exchange(self);
    if (outcome != SD_PAUSED) return outcome;
    if (begins) {
        squad->limit = climbs ? sd_tree_next_aim(self->tree, &squad->climb) : SD_CSP_HUGE;
        outcome = decide(self, at_most(self->tree->program.cost, squad->limit));
    }
    for (size_t i = 0; part && i < part->count && outcome == SD_PAUSED && self->holds_part; i++)
        outcome = decide(self, part->decisions[i]);
    lock(self);
    sd_block_free(part);
    unlock(self);
    return outcome;
}

/* Under the lock: the choices down to the tree's first own decision, and its other branch. */
static sd_part *make_part(const sd_membership *self) {
    const sd_kernel *kernel = kernel_of(self);
    size_t end = kernel->levels.items[self->tree->base].events, count = 1;
    for (size_t time = kernel->levels.items[0].events; time < end; time++)
        count += kernel->trail.items[time].reason.kind == SD_BY_CHOICE;
    sd_part *part = NULL;
    if (sd_resize(self->pool->run, &part, 1, sizeof *part + count * sizeof(sd_literal)) != SD_OK) {
        sd_run_stop(kernel->run, SD_STOP_MEMORY);
        return NULL;
    }
    for (size_t time = kernel->levels.items[0].events; time < end; time++)
        if (kernel->trail.items[time].reason.kind == SD_BY_CHOICE)
            part->decisions[part->count++] = literal_at(kernel, time);
    part->decisions[part->count++] = negation(literal_at(kernel, end));
    return part;
}

/* Solutions that differ only in the compiler's variables are one, so those are not split on. */
static bool may_split(const sd_membership *self) {
    const sd_kernel *kernel = kernel_of(self);
    const sd_tree *tree = self->tree;
    return kernel->level > tree->base &&
           (!wants_many(self->pool) ||
            variable_behind(&tree->program, decision_of(kernel, tree->base + 1).side) != SD_NO_ID);
}

void sd_squad_share(sd_membership *self) {
    sd_squad *squad = self->squad;
    sd_tree *tree = self->tree;
    while (squad->part_count < self->pool->threads + SPARE_PARTS && may_split(self)) {
        lock(self);
        sd_part *part = !squad->is_abandoned && send(self) ? make_part(self) : NULL;
        if (part) {
            part->next = squad->waiting;
            squad->waiting = part;
            squad->part_count++;
        }
        unlock(self);
        if (!part) return;
        tree->base++;
        tree->floor = SD_MAX(tree->floor, tree->base);
    }
}
