/* csp/engine/kernel/kernel.h: the state of one search: bounds, their history, and constraints.
 *
 * Six kinds of constraint are built in: clauses, edges (a difference of two sides), rows (a sum),
 * groups (at most one flag), domains (a flag for each value of a variable) and clashes (two
 * variables differ). The rest are propagators. Each inference names a reason, which is spelled out
 * only if analysis asks.
 *
 * A kernel is built (build.h), started, and then searched. Running out of time or memory halts its
 * run and looks like a conflict, so a caller must check `halted` before it concludes anything. */
#pragma once
#include "csp/engine/kernel/literal.h"
#include "model/csp/model.h"

typedef struct sd_kernel sd_kernel;

typedef enum sd_reason_kind {
    SD_BY_CHOICE,     /* a decision, or the other branch of one */
    SD_BY_FACT,       /* holds throughout the search */
    SD_BY_FLAG,       /* `data` */
    SD_BY_CLAUSE,     /* at `data` */
    SD_BY_EDGE,       /* of the hook `data` */
    SD_BY_GAP,        /* that edge cannot hold, so its guard falls */
    SD_BY_ROW,        /* `id`, on its term `data`, or on its guard if that is the count of terms */
    SD_BY_BOUND,      /* a bound of side `data` passed the value */
    SD_BY_HOLES,      /* the values from rank `data` on are gone */
    SD_BY_LAST_VALUE, /* all other values are gone */
    SD_BY_PREMISES,   /* `id` of them, from `data` on */
    SD_BY_PROPAGATOR, /* `id`, which gets `data` back */
} sd_reason_kind;

/* Not bit fields: gcc stores those a byte at a time and reads them back, which stalls. */
typedef struct sd_reason {
    uint32_t kind, id, data;
} sd_reason;

/* One rise of a lower bound. Its place on the trail is its time; place 0 stands for the root. */
typedef struct sd_event {
    int64_t old, bound;
    sd_side side;
    uint32_t previous; /* the side's last event before this */
    sd_reason reason;
    uint32_t level;
} sd_event;

typedef struct sd_clause {
    uint32_t count;
    uint32_t resume;     /* where the last search for a watch ended */
    uint32_t glue : 28;  /* how many levels it spans; 0 in a clause of the model */
    uint32_t credit : 2; /* reductions that it outlives unused */
    uint32_t is_locked : 1, is_dropped : 1;
    sd_literal literals[]; /* on distinct sides; the first two are watched */
} sd_clause;

/* sd_clause after sd_clause. */
typedef SD_VEC(uint32_t) sd_clause_list;

typedef struct sd_watch {
    int64_t trigger;    /* the bound that makes the watched literal false */
    sd_literal blocker; /* another literal of the clause */
    uint32_t clause;    /* twice its place, plus 1 if it has two literals */
} sd_watch;

static inline bool is_pair(const sd_watch *watch) { return watch->clause % 2; }

/* If `guard`, then to >= from + weight. Edge 2k + 1 is edge 2k seen from the other sides. */
typedef struct sd_kernel_edge {
    int64_t weight;
    sd_side from, to;
    sd_flag guard;
} sd_kernel_edge;

typedef struct sd_term {
    int64_t weight; /* positive, once in a row */
    sd_side side;
    int64_t range; /* in a row: at least the width of the side's bounds */
} sd_term;

/* If `guard`, then the sum of the terms, which come widest first, is at most `limit`. */
typedef struct sd_row {
    sd_wide slack; /* the limit less the least sum */
    sd_wide span;  /* with this much slack, nothing follows */
    sd_wide limit;
    sd_term *terms;
    uint32_t count;
    sd_flag guard;
} sd_row;

typedef struct sd_group {
    sd_flag *flags;
    uint32_t count;
    bool is_exact; /* a clause says that one is raised */
} sd_group;

/* The values of a variable. `alive` and `size` follow the flags whenever a propagator starts. */
typedef struct sd_domain {
    uint64_t *alive; /* by rank */
    uint32_t size, count;
    sd_side side;
    sd_flag first;      /* of rank 0; the other flags follow */
    bool tracks_bounds; /* else nothing reads the bounds, and they move only when it is fixed */
    uint64_t woke_in;   /* the `round` in which a loss last woke its subscribers */
    sd_csp_domain values;
} sd_domain;

/* other != side + offset, for even sides that have domains. Each comes with its converse. */
typedef struct sd_clash {
    int64_t offset;
    sd_side side, other;
} sd_clash;

typedef struct sd_propagator sd_propagator;

typedef enum sd_priority { SD_CHEAP, SD_COSTLY, SD_LAST, SD_PRIORITIES } sd_priority;

/* If others enforce its constraint, a propagator may skip turns while they come to nothing. */
typedef enum sd_duty {
    SD_NEEDED,
    SD_WHILE_IT_PRUNES,
    SD_WHILE_IT_FAILS, /* often; for one whose prunings the others would soon find too */
} sd_duty;

typedef struct sd_propagator_type {
    /* Returns false on a conflict. It runs again if it changes what it subscribes to. */
    bool (*propagate)(sd_kernel *kernel, sd_propagator *self);
    /* Adds premises, true before `time`, that imply `literal`: one that it inferred by `later`, or
     * a weaker one on the same side. */
    void (*explain)(sd_kernel *kernel, sd_propagator *self, sd_literal literal, uint32_t data,
                    uint32_t time);
    sd_priority priority;
    sd_duty duty;
} sd_propagator_type;

/* The first member of every propagator. */
struct sd_propagator {
    const sd_propagator_type *type;
    uint32_t id;
    uint32_t idleness, rest;
};

/* What a side sets off. */
enum {
    SD_ON_ROW, /* when its bound rises */
    SD_ON_TRIPLE,
    SD_ON_GROUP,
    SD_ON_EDGE,
    SD_ON_GUARD,
    SD_ON_BOUND,
    SD_ON_VALUE, /* when its domain loses a value */
    SD_ON_CLASH, /* when its value is chosen */
    SD_HOOK_KINDS,
};

/* What its members hold depends on its kind:
 *
 *                   weight          target          other
 *     row           the term's      the row
 *     triple        the limit       a second term   the third
 *     group                         the group
 *     edge          the edge's      where it leads  its guard
 *     guard         the edge's      where it leads  its source
 *     bound, value                  the propagator  its priority
 *     clash         see start.c */
typedef struct sd_hook {
    int64_t weight;
    uint32_t target, other;
} sd_hook;

typedef struct sd_subscription {
    sd_side side;
    uint32_t kind : 4, propagator : 28;
} sd_subscription;

typedef struct sd_side_lists {
    sd_watch *watches;
    uint32_t watch_count, watch_capacity;
    uint32_t hooks[SD_HOOK_KINDS + 1]; /* where each kind starts */
    uint32_t rank;                     /* of the value that a flag stands for, else SD_NO_ID */
    sd_domain *domain;                 /* that the variable has or is a flag of, else NULL */
} sd_side_lists;

/* Holds each number at most once. */
typedef struct sd_kernel_queue {
    uint32_t *items;
    bool *holds;
    uint32_t head, tail, mask;
} sd_kernel_queue;

typedef struct sd_saved {
    uint64_t *cell, value;
} sd_saved;

/* The heights of the stacks when a level began. */
typedef struct sd_level {
    uint32_t events, premises, saved;
} sd_level;

struct sd_kernel {
    sd_run *run;
    uint32_t side_count, side_capacity;
    int64_t *lower, *root; /* by side: the lower bound now, and at level 0 */
    uint32_t *last;        /* by side: its latest event */
    sd_side_lists *lists;

    SD_VEC(sd_event) trail;
    uint32_t head; /* events before this have been propagated */
    uint32_t level;
    uint32_t eager_level; /* up to this one, no propagator skips a turn */
    SD_VEC(sd_level) levels;
    SD_VEC(sd_saved) saved;
    SD_VEC(sd_literal) premises;
    uint32_t sealed; /* premises before this belong to earlier inferences */

    sd_clause_list clauses;
    SD_VEC(sd_kernel_edge) edges;
    SD_VEC(sd_row) rows;
    SD_VEC(sd_group) groups;
    SD_VEC(sd_domain *) domains;
    SD_VEC(sd_clash) clashes;
    SD_VEC(sd_propagator *) propagators;
    SD_VEC(sd_subscription) subscriptions;
    sd_hook *hooks;
    uint32_t *hook_sources; /* by hook: the edge or the triple that it comes of */
    sd_kernel_queue row_queue, queues[SD_PRIORITIES];
    uint64_t round; /* from 1; changes whenever a propagator leaves its queue */

    bool is_infeasible; /* found so while it was built */
    sd_literal failed;  /* the last conflict: this was inferred, and is false */
    sd_reason failed_reason;
    uint64_t work, ticked; /* a repeatable measure of time, and how much of it the run knows of */
    uint64_t propagations;
    uint64_t root_changes; /* since the constraints were last simplified */
};

/* Reading bounds. */

SD_INLINE bool is_true(const sd_kernel *kernel, sd_literal literal) {
    return kernel->lower[literal.side] >= literal.bound;
}

SD_INLINE bool is_false(const sd_kernel *kernel, sd_literal literal) {
    return -kernel->lower[literal.side ^ 1] < literal.bound;
}

SD_INLINE bool is_open(const sd_kernel *kernel, sd_literal literal) {
    return !is_true(kernel, literal) && !is_false(kernel, literal);
}

SD_INLINE int64_t width(const sd_kernel *kernel, sd_side side) {
    return -kernel->lower[side ^ 1] - kernel->lower[side];
}

SD_INLINE bool is_fixed(const sd_kernel *kernel, sd_side side) { return width(kernel, side) == 0; }

/* Whether the variable is open at level 0, between 0 and 1. */
static inline bool is_flag(const sd_kernel *kernel, sd_side side) {
    return kernel->root[side & ~1U] == 0 && kernel->root[side | 1] == -1;
}

SD_INLINE int64_t lower(const sd_kernel *kernel, sd_view view) {
    return kernel->lower[view.side] + view.offset;
}

SD_INLINE int64_t upper(const sd_kernel *kernel, sd_view view) {
    return view.offset - kernel->lower[view.side ^ 1];
}

/* The lower bound just before `time`. */
static inline int64_t lower_at(const sd_kernel *kernel, sd_view view, uint32_t time) {
    int64_t bound = kernel->lower[view.side];
    for (uint32_t at = kernel->last[view.side]; at >= time; at = kernel->trail.items[at].previous)
        bound = kernel->trail.items[at].old;
    return bound + view.offset;
}

static inline bool was_true(const sd_kernel *kernel, sd_literal literal, uint32_t time) {
    return is_true(kernel, literal) &&
           lower_at(kernel, side_view(literal.side), time) >= literal.bound;
}

static inline sd_literal literal_at(const sd_kernel *kernel, size_t time) {
    return (sd_literal){kernel->trail.items[time].bound, kernel->trail.items[time].side};
}

/* The first literal of a level. */
static inline sd_literal decision_of(const sd_kernel *kernel, uint32_t level) {
    return literal_at(kernel, kernel->levels.items[level - 1].events);
}

/* When a true literal became so. */
static inline uint32_t time_of(const sd_kernel *kernel, sd_literal literal) {
    uint32_t at = kernel->last[literal.side];
    while (kernel->trail.items[at].old >= literal.bound) at = kernel->trail.items[at].previous;
    return at;
}

static inline bool is_halted(const sd_kernel *kernel) { return kernel->run->halted; }

static inline sd_clause *clause_at(const sd_kernel *kernel, size_t place) {
    return (sd_clause *)(kernel->clauses.items + place);
}

static inline size_t clause_words(size_t count) {
    return (sizeof(sd_clause) + count * sizeof(sd_literal)) / sizeof(uint32_t);
}

/* Tells the run of the work done. Returns false once halted. */
bool sd_kernel_tick(sd_kernel *kernel);

/* The same, if much has been done since the last time. */
SD_INLINE bool is_in_time(sd_kernel *kernel) {
    enum { WORK_PER_TICK = 2048 };
    return SD_LIKELY(kernel->work - kernel->ticked <= WORK_PER_TICK) || sd_kernel_tick(kernel);
}

/* Inferring. */

/* Makes `literal` true. Returns false, recording the conflict, if it is false. */
SD_INLINE bool infer(sd_kernel *kernel, sd_literal literal, sd_reason reason) {
    sd_side side = literal.side;
    if (is_true(kernel, literal)) return true;
    if (is_false(kernel, literal)) {
        kernel->failed = literal;
        kernel->failed_reason = reason;
        return false;
    }
    if (SD_RESERVE(kernel->run, kernel->trail, kernel->trail.count + 1) != SD_OK) return false;
    kernel->trail.items[kernel->trail.count] = (sd_event){
        kernel->lower[side], literal.bound, side, kernel->last[side], reason, kernel->level};
    kernel->last[side] = (uint32_t)kernel->trail.count++;
    kernel->lower[side] = literal.bound;
    return true;
}

/* Flags to be lowered. Most are down already, in no pattern that a processor could predict, so
 * they are sifted without a branch. */
typedef struct sd_sieve {
    uint32_t count;
    sd_flag flags[64];
} sd_sieve;

SD_INLINE bool lower_sifted(sd_kernel *kernel, sd_sieve *sieve, sd_reason reason) {
    uint32_t count = sieve->count;
    sieve->count = 0;
    for (uint32_t i = 0; i < count; i++)
        if (!infer(kernel, lowered(sieve->flags[i]), reason)) return false;
    return true;
}

SD_INLINE bool sift(sd_kernel *kernel, sd_sieve *sieve, sd_flag flag, bool is_due,
                    sd_reason reason) {
    sieve->flags[sieve->count] = flag;
    sieve->count += is_due & !is_true(kernel, lowered(flag));
    return SD_LIKELY(sieve->count < SD_COUNT(sieve->flags)) || lower_sifted(kernel, sieve, reason);
}

static inline sd_reason because(sd_reason_kind kind, uint32_t id, uint32_t data) {
    return (sd_reason){kind, id, data};
}

/* The reason of a propagator that will explain itself when asked. */
static inline sd_reason later(const sd_propagator *self, uint32_t data) {
    return because(SD_BY_PROPAGATOR, self->id, data);
}

/* Adds a true literal to the explanation under way. */
static inline void premise(sd_kernel *kernel, sd_literal literal) {
    if (kernel->root[literal.side] < literal.bound)
        (void)SD_PUSH(kernel->run, kernel->premises, literal);
}

static inline void premise_lower(sd_kernel *kernel, sd_view view) {
    premise(kernel, (sd_literal){kernel->lower[view.side], view.side});
}

static inline void premise_bounds(sd_kernel *kernel, sd_view view) {
    premise_lower(kernel, view);
    premise_lower(kernel, negated(view));
}

/* Makes a reason of the premises added since the last one. It lasts as long as the level. */
static inline sd_reason seal(sd_kernel *kernel) {
    uint32_t first = kernel->sealed;
    kernel->sealed = (uint32_t)kernel->premises.count;
    return because(SD_BY_PREMISES, kernel->sealed - first, first);
}

/* Also false once halted: one propagator may find many long reasons in a row. */
static inline bool conclude(sd_kernel *kernel, sd_literal literal) {
    return infer(kernel, literal, seal(kernel)) && is_in_time(kernel);
}

/* Has backtracking restore a cell that is about to change. */
static inline void save(sd_kernel *kernel, uint64_t *cell) {
    if (kernel->level > 0) (void)SD_PUSH(kernel->run, kernel->saved, (sd_saved){cell, *cell});
}

/* Searching. */

/* Opens a level. */
void sd_kernel_descend(sd_kernel *kernel);
/* Undoes every level above `level`, and forgets pending work. */
void sd_kernel_backtrack(sd_kernel *kernel, uint32_t level);
/* Runs to a fixed point. Returns false on a conflict. */
bool sd_kernel_propagate(sd_kernel *kernel);
/* Returns false, as a conflict, if the latest event comes of a cycle that could never settle. */
bool sd_kernel_check_for_cycle(sd_kernel *kernel);
/* Has a propagator run, though nothing changed. */
void sd_kernel_wake(sd_kernel *kernel, const sd_propagator *propagator);

/* Adds premises that imply `literal`, which was inferred (or one stronger) at `time`. */
void sd_kernel_explain(sd_kernel *kernel, sd_literal literal, sd_reason reason, uint32_t time);
/* Adds premises that cannot all hold, for the last conflict. */
void sd_kernel_explain_conflict(sd_kernel *kernel);
/* Adds premises, as weak as it can, under which the terms (but that at `skipped`) exceed `limit`.
 * They must do so just before `time`. */
void sd_kernel_explain_sum(sd_kernel *kernel, const sd_term *terms, uint32_t count,
                           uint32_t skipped, sd_wide limit, uint32_t time);
