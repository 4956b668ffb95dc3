/* csp/engine/search/squad.h: how the searches of one strategy, on several threads, share one proof.
 *
 * They send each other clauses: the tightest that they learn, and the nogoods of the branches that
 * they have finished. Those that do not learn, or that enumerate, also split their tree. A part of
 * it is a list of decisions. Whenever few parts are waiting, a holder gives away the other branch
 * of its first decision, so parts never overlap. A round begins with the whole tree as one part,
 * and is over when no part is left. If a holder restarts, all do: the round is abandoned, and the
 * nogoods keep the next one out of what it finished. So no solution is counted twice.
 *
 * A squad is guarded by the pool's lock, and lives in the memory of the pool's run. */
#pragma once
#include "csp/engine/search/pool.h"
#include "csp/engine/search/tree.h"

typedef struct sd_squad {
    struct sd_part *waiting;
    atomic_uint part_count; /* held or waiting */
    atomic_bool is_abandoned;
    sd_clause_list inboxes[SD_MAX_THREADS];

    /* For whoever begins a round. */
    sd_aim climb;
    int64_t limit;         /* of the cost, in this round */
    _Atomic int64_t bound; /* on the cost, by earlier rounds */
} sd_squad;

/* One search's place in a squad. */
typedef struct sd_membership {
    sd_squad *squad; /* NULL if it works alone */
    sd_pool *pool;
    sd_tree *tree;
    unsigned thread;
    bool holds_part;
} sd_membership;

sd_status sd_squad_init(sd_pool *pool, sd_squad **squad);

/* At a fixed point of level 0, sends the tree's outbox, takes in what has come, and settles. */
sd_tree_result sd_squad_exchange(sd_membership *self);

/* Likewise, and then enters a part if there is one, or else begins a round if none is under way:
 * with `climbs`, a round of the costs just above the bound. Failing both, it `is_idle`. */
sd_tree_result sd_squad_enter(sd_membership *self, bool climbs, bool *is_idle);
/* Gives some of its part away, if the squad is short of parts. */
void sd_squad_share(sd_membership *self);
/* Each leaves the part, and restarts the tree. The second is for a search that is exhausted, and
 * returns the outcome for the whole tree. If a round of all costs is over, so is the pool. */
void sd_squad_abandon(sd_membership *self);
sd_tree_result sd_squad_finish(sd_membership *self);
