/* csp/textbook/walk.h: what the two passes of the dynamic program (bags.h) share: its state, and a
 * walk over the consistent assignments of some levels. A level's ranks are judged a word at a time.
 */
#pragma once
#include "csp/textbook/bags.h"

typedef struct program {
    sd_csp_layout layout;
    sd_run *run;
    sd_csp_network *network;
    const sd_csp_problem *problem;
    sd_csp_answer *answer;
    uint64_t *key;
    sd_count product;
    bool has_long_counts; /* one in a message may pass 64 bits */
    /* For reading off: every owned level in order, and the bag that each is the first of. */
    sd_csp_level *owned;
    sd_csp_bag **opened;
    uint32_t owned_count;
} program;

/* Depth first. */
typedef struct walk {
    sd_csp_level *levels;
    uint32_t count, depth;
    uint32_t unchanged; /* lowered to each level that is given another value */
    int64_t base;       /* the cost before the first level */
    bool is_started, is_traced;
    /* When reading off, a cost includes the best completion of each bag not yet begun, and is
     * limited at the end of each bag. */
    sd_csp_bag *const *opened;
    int64_t limit, least_beyond;
} walk;

SD_INLINE size_t dense_index(const program *p, const sd_csp_bag *bag) {
    size_t index = 0;
    for (uint32_t i = 0; i < bag->shared; i++) {
        const sd_csp_variable *variable = &p->network->variables[bag->levels[i].variable];
        index = index * variable->size + variable->rank;
    }
    return index;
}

static inline const uint64_t *key_of(const program *p, const sd_csp_bag *bag) {
    for (uint32_t i = 0; i < bag->shared; i++) {
        uint64_t rank = p->network->variables[bag->levels[i].variable].rank;
        p->key[i / 2] = i % 2 ? p->key[i / 2] << 32 | rank : rank;
    }
    return p->key;
}

/* The entry of a bag's message for its separator's current values, or SD_NO_ID. */
static inline size_t entry_of(const program *p, const sd_csp_bag *bag) {
    return bag->space ? dense_index(p, bag) : sd_state_table_find(&bag->keys, key_of(p, bag));
}

typedef uint64_t cost_block
    __attribute__((vector_size(8 * SD_CSP_COST_BLOCK), aligned(8), may_alias));

/* The costs of ranks that are not allowed are added too, and mean nothing, so sums wrap. */
SD_INLINE void add_costs(int64_t *sums, const int64_t *costs, uint32_t count) {
    for (uint32_t i = 0; i < count; i += SD_CSP_COST_BLOCK)
        *(cost_block *)(sums + i) += *(const cost_block *)(costs + i);
}

SD_INLINE void copy_costs(int64_t *copy, const int64_t *costs, uint32_t count) {
    for (uint32_t i = 0; i < count; i += SD_CSP_COST_BLOCK)
        *(cost_block *)(copy + i) = *(const cost_block *)(costs + i);
}

/* Each of the next three takes one word of a variable's ranks, leaves those that are allowed, and
 * adds their costs to `sums`, unless that is NULL. */
SD_INLINE sd_status apply_arcs(const program *p, const sd_csp_arcs *link, uint32_t word,
                               uint32_t count, uint64_t *ranks, int64_t *sums) {
    for (; link && *ranks; link = link->next) {
        const sd_csp_slice *slice;
        SD_TRY(sd_csp_slice_of(p->network, link->arc, word, *ranks, &slice));
        p->run->fuel--;
        *ranks &= slice->allowed;
        if (sums && link->arc.factor->has_costs) add_costs(sums, slice->costs, count);
    }
    return SD_OK;
}

SD_INLINE void apply_entries(const sd_csp_bag *bag, size_t first, uint32_t count, uint64_t *ranks,
                             int64_t *sums) {
    const int64_t *costs = bag->costs.items + first;
    SD_EACH_BIT(bit, bag->has_gaps ? *ranks : 0)
        *ranks ^= (uint64_t)(costs[bit] == SD_CSP_BROKEN) << bit;
    if (sums) add_costs(sums, costs, count);
}

/* The variable is the last of the child's separator, so its dense entries are adjacent. `first` is
 * that of rank 0, or NULL if it is not known. */
SD_INLINE void apply_child(const program *p, const sd_csp_bag *child, const uint32_t *first,
                           sd_csp_variable *variable, uint32_t word, uint32_t count,
                           uint64_t *ranks, int64_t *sums) {
    variable->rank = 0;
    p->run->fuel -= child->shared;
    if (child->space) {
        apply_entries(child, (first ? *first : dense_index(p, child)) + 64 * word, count, ranks,
                      sums);
        return;
    }
    SD_EACH_BIT(bit, *ranks) {
        variable->rank = 64 * word + bit;
        p->run->fuel--;
        size_t entry = entry_of(p, child);
        if (entry == SD_NO_ID) *ranks &= ~(UINT64_C(1) << bit);
        else if (sums) sums[bit] += child->costs.items[entry];
    }
}

/* Judges the next word of the level's ranks, and sets any `sums` to what each adds to the cost.
 * `size` is the variable's, which may be rounded up to a block. `entries` are the tracked ones, or
 * NULL. */
SD_INLINE sd_status open_word(const program *p, sd_csp_level *level, uint32_t size,
                              const uint32_t *entries, int64_t *sums) {
    sd_csp_variable *variable = &p->network->variables[level->variable];
    uint32_t word = level->next_word++, count = SD_MIN(64, size - 64 * word);
    uint64_t ranks = variable->present[word];
    if (sums) copy_costs(sums, p->layout.marginals[level->variable].costs + 64 * word, count);
    SD_TRY(apply_arcs(p, level->arcs, word, count, &ranks, sums));
    int i = entries ? SD_CHILD_ENTRIES : SD_TRACKED_ENTRIES;
    for (const sd_csp_bag *child = level->children; child; child = child->sibling, i++)
        apply_child(p, child, i < SD_TRACKED_ENTRIES ? &entries[i] : NULL, variable, word, count,
                    &ranks, sums);
    level->untried = ranks;
    return sd_tick(p->run, 1 + count / 8);
}

static inline int64_t cost_so_far(const walk *w) {
    return w->depth ? w->levels[w->depth - 1].cost : w->base;
}

static inline const uint32_t *entries_so_far(const walk *w) {
    static const uint32_t none[SD_TRACKED_ENTRIES];
    return w->depth ? w->levels[w->depth - 1].entries : none;
}

SD_INLINE sd_status next_value(program *p, walk *w, bool *found) {
    sd_csp_level *level = &w->levels[w->depth];
    int64_t before = cost_so_far(w);
    bool is_limited = w->opened && (w->depth + 1 == w->count || w->opened[w->depth + 1]);
    int64_t *added = level->only_filters ? NULL : p->layout.marginals[level->variable].added;
    const sd_csp_bag *opened = w->opened ? w->opened[w->depth] : NULL;
    if (opened) before -= opened->costs.items[entry_of(p, opened)];
    for (*found = false; !*found;) {
        if (!level->untried) {
            uint32_t size = p->network->variables[level->variable].size;
            if (64 * level->next_word >= size) return SD_OK;
            SD_TRY(open_word(p, level, size, NULL, added));
            continue;
        }
        uint32_t bit = (uint32_t)__builtin_ctzll(level->untried),
                 rank = 64 * (level->next_word - 1) + bit;
        for (int i = 0; i < SD_TRACKED_ENTRIES; i++)
            level->entries[i] = entries_so_far(w)[i] + level->strides[i] * rank;
        level->untried &= level->untried - 1;
        sd_csp_set_rank(p->network, level->variable, rank);
        level->cost = before + (added ? added[bit] : 0);
        *found = !is_limited || level->cost <= SD_MIN(w->limit, p->answer->cutoff.integer - 1);
        if (!*found) w->least_beyond = SD_MIN(w->least_beyond, level->cost);
    }
    return SD_OK;
}

/* Goes on to the next whole assignment, changing a level before `depth`. */
SD_INLINE sd_status next_assignment(program *p, walk *w, bool *found) {
    bool descends = !w->is_started;
    for (w->is_started = true;;) {
        *found = descends && w->depth == w->count;
        if (*found || (!descends && w->depth == 0)) return SD_OK;
        sd_csp_level *level = &w->levels[descends ? w->depth : --w->depth];
        if (descends) level->untried = level->next_word = 0;
        else if (w->is_traced) sd_csp_trace_step(p->network, "undo", level->variable);
        SD_TRY(next_value(p, w, &descends));
        if (!descends) continue;
        SD_TRY(sd_count_node(p->run));
        if (w->is_traced) sd_csp_trace_step(p->network, "assign", level->variable);
        w->unchanged = SD_MIN(w->unchanged, w->depth);
        w->depth++;
    }
}

typedef struct outcome {
    int64_t cost;
    sd_count ways;
} outcome;

/* messages.c: brings each bag's message up to date with the conditioned variables, of which the
 * first `unchanged` are as in the last pass. Adds the roots' outcomes to `total`, whose cost is
 * SD_CSP_BROKEN if there is no solution. */
sd_status sd_csp_pass_up(program *p, uint32_t unchanged, outcome *total);
