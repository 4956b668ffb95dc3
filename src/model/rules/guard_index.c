#include "model/rules/guard_index.h"

#include "expr/term/bits.h"

#include <stdlib.h>

enum { MIN_ACTIONS = 100, MAX_TESTS = 4, MAX_CONJUNCTS = 64 };
/* Where testing a guard in line costs 1. */
enum { COST_OF_FORK = 2, COST_OF_CANDIDATE = 6 };

typedef struct test {
    uint32_t word;
    uint64_t mask, value; /* the mask covers one cell; 0 ends a list */
} test;

typedef struct entry {
    test tests[MAX_TESTS + 1];
    uint32_t action;
} entry;

/* Where the tests so far have held: some actions have no more, and the rest are sorted by cell. */
typedef struct node {
    uint64_t value; /* of the cell that leads here */
    uint32_t first_action, action_count;
    uint32_t first_fork, fork_count;
} node;

typedef struct fork_of_cell {
    uint32_t word;
    uint32_t first_node, node_count; /* in order of value */
    uint64_t mask;
} fork_of_cell;

struct sd_guard_index {
    uint32_t *actions;
    SD_VEC(node) nodes;
    SD_VEC(fork_of_cell) forks;
};

static bool is_flag_clear(test it) { return it.value == 0 && (it.mask & (it.mask - 1)) == 0; }

/* Most flags are clear, so such tests rule out the least, and come last. */
static int compare_cells(test a, test b) {
    if (!a.mask || !b.mask) return !!a.mask - !!b.mask;
    if (is_flag_clear(a) != is_flag_clear(b)) return is_flag_clear(a) - is_flag_clear(b);
    if (a.word != b.word) return a.word < b.word ? -1 : 1;
    return (a.mask > b.mask) - (a.mask < b.mask);
}

static int compare_entries(const void *left, const void *right) {
    const entry *a = left, *b = right;
    for (int i = 0; i < MAX_TESTS; i++) {
        int order = compare_cells(a->tests[i], b->tests[i]);
        if (order) return order;
        if (a->tests[i].value != b->tests[i].value)
            return a->tests[i].value < b->tests[i].value ? -1 : 1;
    }
    return 0;
}

/* Keeps the first few, in order. */
static void add_test(entry *into, test added) {
    int i = 0;
    while (i < MAX_TESTS && into->tests[i].mask && compare_cells(into->tests[i], added) < 0) i++;
    if (i == MAX_TESTS || compare_cells(into->tests[i], added) == 0) return;
    memmove(&into->tests[i + 1], &into->tests[i], (size_t)(MAX_TESTS - 1 - i) * sizeof added);
    into->tests[i] = added;
}

static void find_tests(const sd_terms *terms, const sd_layout *layout, sd_term guard, int *left,
                       entry *into) {
    const sd_term_node *term = sd_term_at(terms, guard);
    sd_mask_test found;
    if (--*left < 0) return;
    if (term->op == SD_OP_AND) {
        find_tests(terms, layout, term->b, left, into);
        find_tests(terms, layout, term->a, left, into);
    } else if (sd_term_is_mask_test(terms, guard, &found) && !found.is_negated) {
        uint32_t word = sd_term_at(terms, found.word)->b;
        for (uint64_t starts = layout->starts[word]; starts; starts &= starts - 1) {
            uint64_t later = starts & (starts - 1);
            uint64_t cell = ((later & -later) - (starts & -starts)) & layout->used[word];
            if ((found.mask & cell) == cell) add_test(into, (test){word, cell, found.value & cell});
        }
    }
}

/* The end of the run of entries, from `first` on, whose test at `depth` is like that of `first`. */
static uint32_t end_of_run(const entry *entries, uint32_t first, uint32_t end, int depth,
                           bool by_value) {
    test like = entries[first].tests[depth];
    while (first < end && compare_cells(entries[first].tests[depth], like) == 0 &&
           (!by_value || entries[first].tests[depth].value == like.value))
        first++;
    return first;
}

static sd_status build(sd_run *run, sd_guard_index *index, const entry *entries, uint32_t first,
                       uint32_t end, int depth, size_t place) {
    uint32_t rest =
        entries[first].tests[depth].mask ? first : end_of_run(entries, first, end, depth, false);
    uint32_t first_fork = (uint32_t)index->forks.count, first_node = (uint32_t)index->nodes.count;
    SD_TRY(sd_tick(run, end - first));
    for (uint32_t i = rest; i < end; i = end_of_run(entries, i, end, depth, true)) {
        test it = entries[i].tests[depth];
        if (i == rest || compare_cells(entries[i - 1].tests[depth], it) != 0)
            SD_TRY(SD_PUSH(run, index->forks,
                           (fork_of_cell){it.word, (uint32_t)index->nodes.count, 0, it.mask}));
        index->forks.items[index->forks.count - 1].node_count++;
        SD_TRY(SD_PUSH(run, index->nodes, (node){it.value}));
    }
    node *here = &index->nodes.items[place];
    *here = (node){here->value, first, rest - first, first_fork,
                   (uint32_t)index->forks.count - first_fork};
    for (uint32_t i = rest, next; i < end; i = next) {
        next = end_of_run(entries, i, end, depth, true);
        SD_TRY(build(run, index, entries, i, next, depth + 1, first_node++));
    }
    return SD_OK;
}

/* The node of a fork whose value the state has, or NULL. */
static const node *follow(const sd_guard_index *index, const fork_of_cell *way,
                          const sd_word *state) {
    const node *next = &index->nodes.items[way->first_node];
    uint64_t value = state[way->word] & way->mask;
    for (uint32_t left = way->node_count; left > 1; left -= left / 2)
        next += next[left / 2].value <= value ? left / 2 : 0;
    return next->value == value ? next : NULL;
}

static uint64_t cost_of_look_up(const sd_guard_index *index, const node *here,
                                const sd_word *state) {
    uint64_t cost = (uint64_t)here->action_count * COST_OF_CANDIDATE +
                    (uint64_t)here->fork_count * COST_OF_FORK;
    for (uint32_t i = 0; i < here->fork_count; i++) {
        const node *next = follow(index, &index->forks.items[here->first_fork + i], state);
        if (next) cost += cost_of_look_up(index, next, state);
    }
    return cost;
}

sd_status sd_guard_index_make(sd_run *run, sd_grounding *grounding, const sd_rules *rules,
                              bool is_needed, const sd_guard_index **index) {
    uint32_t count = (uint32_t)grounding->actions.count;
    *index = NULL;
    if (count < MIN_ACTIONS && !is_needed) return SD_OK;
    entry *entries;
    SD_TRY(SD_ALLOC(grounding->terms.run, entries, count));
    for (uint32_t i = 0; i < count; i++) {
        SD_TRY(sd_tick(run, 16));
        entries[i].action = i;
        if (grounding->actions.items[i].odometer) continue;
        find_tests(&grounding->terms, &rules->layout, grounding->actions.items[i].guard,
                   &(int){MAX_CONJUNCTS}, &entries[i]);
    }
    qsort(entries, count, sizeof *entries, compare_entries);
    sd_guard_index *made;
    SD_TRY(SD_ALLOC(run, made, 1));
    SD_TRY(SD_ALLOC(run, made->actions, count));
    for (uint32_t i = 0; i < count; i++) made->actions[i] = entries[i].action;
    SD_TRY(SD_PUSH(run, made->nodes, (node){0}));
    SD_TRY(build(run, made, entries, 0, count, 0, 0));
    if (is_needed || cost_of_look_up(made, made->nodes.items, rules->start) < count) *index = made;
    return SD_OK;
}

static uint32_t mark(const sd_guard_index *index, const node *here, const sd_word *state,
                     sd_candidates candidates) {
    uint32_t count = here->action_count;
    for (uint32_t i = 0; i < here->action_count; i++) {
        uint32_t action = index->actions[here->first_action + i];
        candidates.bits[action / 64] |= UINT64_C(1) << action % 64;
        candidates.summary[action / 4096] |= UINT64_C(1) << action / 64 % 64;
    }
    for (uint32_t i = 0; i < here->fork_count; i++) {
        const node *next = follow(index, &index->forks.items[here->first_fork + i], state);
        if (next) count += mark(index, next, state, candidates);
    }
    return count;
}

uint32_t sd_guard_index_mark(const sd_guard_index *index, const sd_word *state,
                             sd_candidates candidates) {
    return mark(index, index->nodes.items, state, candidates);
}
