/* Finds the globals that a model spells out pair by pair, by covering a graph with cliques. */
#include "csp/engine/compile/compiler.h"
#include "csp/engine/kernel/sort.h"

#include <string.h>

enum {
    MOST_VERTICES = 4096,
    SIZE_PER_VERTEX = 4, /* the cliques that are posted have at most so many members in all */
    TRIES_PER_VERTEX = 6,
};

typedef struct graph {
    sd_compiler *compiler;
    uint32_t *vertex_of;       /* by label; from 1 */
    SD_VEC(sd_keyed) vertices; /* labels, with their negated degrees; the busiest first */
    uint32_t words;
    uint64_t *adjacent, *covered, *candidates;
    uint32_t *members; /* the labels of the latest clique */
} graph;

typedef struct pair {
    uint32_t labels[2];
} pair;

/* Posts a clique if it is worth it, and tells whether it was. */
typedef bool clique_poster(graph *self, uint32_t size, void *context);

static uint64_t *row_of(const graph *self, uint64_t *matrix, uint32_t vertex) {
    return matrix + (size_t)vertex * self->words;
}

static bool build(graph *self, const pair *pairs, size_t count, size_t label_count) {
    sd_kernel *kernel = self->compiler->kernel;
    if (count < 3 || !SD_NEW(kernel, self->vertex_of, label_count)) return false;
    for (size_t i = 0; i < 2 * count; i++) {
        uint32_t label = pairs[i / 2].labels[i & 1];
        if (!self->vertex_of[label]) {
            if (self->vertices.count == MOST_VERTICES ||
                SD_PUSH(kernel->run, self->vertices, (sd_keyed){0, label}) != SD_OK)
                return false;
            self->vertex_of[label] = (uint32_t)self->vertices.count;
        }
        self->vertices.items[self->vertex_of[label] - 1].key--;
    }
    size_t size = self->vertices.count;
    sd_sort_keyed(NULL, self->vertices.items, size);
    for (uint32_t i = 0; i < size; i++) self->vertex_of[self->vertices.items[i].id] = i;
    self->words = words_for(size);
    if (!SD_NEW(kernel, self->adjacent, size * self->words) ||
        !SD_NEW(kernel, self->covered, size * self->words) ||
        !SD_NEW(kernel, self->candidates, self->words) || !SD_NEW(kernel, self->members, size))
        return false;
    for (size_t i = 0; i < 2 * count; i++) {
        uint32_t from = self->vertex_of[pairs[i / 2].labels[i & 1]];
        uint32_t to = self->vertex_of[pairs[i / 2].labels[~i & 1]];
        if (from != to) row_of(self, self->adjacent, from)[to / 64] |= bit(to);
    }
    return true;
}

/* The first candidate outside the set `avoided`, which may be NULL; or SD_NO_ID. */
static uint32_t first_candidate(const graph *self, const uint64_t *avoided) {
    for (uint32_t word = 0; word < self->words; word++) {
        uint64_t rest = self->candidates[word] & ~(avoided ? avoided[word] : 0);
        if (rest) return 64 * word + lowest_bit(rest);
    }
    return SD_NO_ID;
}

/* Grows a clique from a vertex, by its edges outside `tried` first. Returns its size. */
static uint32_t grow(graph *self, uint32_t seed, uint64_t *tried) {
    uint32_t size = 0;
    memset(self->candidates, 0xff, self->words * sizeof *self->candidates);
    for (uint32_t next = seed; next != SD_NO_ID;) {
        self->members[size++] = self->vertices.items[next].id;
        tried[next / 64] |= bit(next);
        for (uint32_t word = 0; word < self->words; word++)
            self->candidates[word] &= row_of(self, self->adjacent, next)[word];
        next = first_candidate(self, tried);
        if (next == SD_NO_ID && size > 1) next = first_candidate(self, NULL);
    }
    return size;
}

static void mark_covered(graph *self, uint32_t size) {
    for (uint32_t i = 0; i < size; i++) {
        uint64_t *covered = row_of(self, self->covered, self->vertex_of[self->members[i]]);
        for (uint32_t j = 0; j < size; j++)
            covered[self->vertex_of[self->members[j]] / 64] |=
                bit(self->vertex_of[self->members[j]]);
    }
}

static void cover(graph *self, clique_poster *post, void *context) {
    size_t room = SIZE_PER_VERTEX * self->vertices.count;
    uint64_t tried[MOST_VERTICES / 64];
    for (uint32_t seed = 0; seed < self->vertices.count; seed++) {
        memcpy(tried, row_of(self, self->covered, seed), self->words * sizeof *tried);
        for (int tries = 0; tries < TRIES_PER_VERTEX && may_go_on(self->compiler); tries++) {
            uint32_t size = grow(self, seed, tried);
            (void)sd_tick(self->compiler->kernel->run, (int64_t)size * self->words);
            if (size == 1) break;
            if (size == 2 || !post(self, size, context)) continue;
            mark_covered(self, size);
            if (size >= room) return;
            room -= size;
        }
    }
}

static bool is_covered(const graph *self, pair edge) {
    return edge.labels[0] != edge.labels[1] &&
           has_bit(row_of(self, self->covered, self->vertex_of[edge.labels[0]]),
                   self->vertex_of[edge.labels[1]]);
}

/* A clique says more than its pairs only if it leaves few values to spare. */
static bool post_all_different(graph *self, uint32_t size, void *context) {
    sd_compiler *compiler = self->compiler;
    const sd_csp_node *first = &compiler->nodes[self->members[0]];
    bool is_tight = first->max.integer - first->min.integer < size + size / 4;
    if (!is_tight && size <= compiler->clique.count) return false;
    sd_compile_all_different(compiler, self->members, size);
    return true;
}

static bool is_inequality(const sd_compiler *compiler, uint32_t node) {
    const sd_csp_node *own = &compiler->nodes[node];
    return own->op == SD_CSP_NOT_EQUAL && sd_compile_is_comparison(compiler, node) &&
           compiler->compiled[node].is_simple && !is_constant(compiler, own->operands[0]) &&
           !is_constant(compiler, own->operands[1]);
}

static pair operands_of(const sd_compiler *compiler, uint32_t node) {
    return (pair){{compiler->nodes[node].operands[0], compiler->nodes[node].operands[1]}};
}

void sd_presolve_differences(sd_compiler *compiler) {
    const sd_csp_model *model = compiler->problem->model;
    SD_VEC(pair) pairs = {0};
    for (uint32_t i = 0; i < model->constraint_count; i++) {
        uint32_t node = model->constraints[i].node;
        if (is_inequality(compiler, node))
            (void)SD_PUSH(compiler->kernel->run, pairs, operands_of(compiler, node));
    }
    graph self = {compiler};
    bool is_built =
        may_go_on(compiler) && build(&self, pairs.items, pairs.count, model->node_count);
    SD_VEC_FREE(pairs);
    if (!is_built) return;
    cover(&self, post_all_different, NULL);
    for (uint32_t i = 0; i < model->constraint_count; i++) {
        uint32_t node = model->constraints[i].node;
        if (is_inequality(compiler, node) && is_covered(&self, operands_of(compiler, node)))
            compiler->compiled[node].is_posted = true;
    }
}

typedef struct resource_search {
    const sd_disjunction *orderings;
    size_t count;
    uint32_t *place; /* by variable: from 1 in the clique at hand, else 0 */
} resource_search;

/* A task lasts as long as the least gap that any other task of the clique must leave after it. */
static bool post_resource(graph *self, uint32_t size, void *context) {
    const resource_search *search = context;
    sd_kernel *kernel = self->compiler->kernel;
    sd_activity *tasks;
    if (!SD_NEW(kernel, tasks, size) || sd_tick(kernel->run, (int64_t)search->count) != SD_OK)
        return false;
    for (uint32_t i = 0; i < size; i++) {
        tasks[i] = (sd_activity){side_view(self->members[i]), constant_view(SD_CSP_HUGE - 1),
                                 constant_view(1)};
        search->place[self->members[i]] = i + 1;
    }
    for (const sd_disjunction *at = search->orderings; at < search->orderings + search->count;
         at++) {
        uint32_t places[] = {search->place[at->first], search->place[at->second]};
        for (int i = 0; i < 2 && places[0] && places[1]; i++) {
            int64_t *duration = &tasks[places[i] - 1].duration.offset;
            *duration = SD_MAX(0, SD_MIN(*duration, at->gaps[i]));
        }
    }
    for (uint32_t i = 0; i < size; i++) search->place[self->members[i]] = 0;
    sd_post_energy(kernel, tasks, size, 1);
    return true;
}

void sd_presolve_resources(sd_compiler *compiler, size_t count) {
    sd_kernel *kernel = compiler->kernel;
    resource_search search = {compiler->program->orderings.items, count};
    pair *pairs;
    if (count == 0 || !SD_NEW(kernel, pairs, count) ||
        !SD_NEW(kernel, search.place, kernel->side_count))
        return;
    for (size_t i = 0; i < count; i++)
        pairs[i] = (pair){{search.orderings[i].first, search.orderings[i].second}};
    graph self = {compiler};
    if (build(&self, pairs, count, kernel->side_count)) cover(&self, post_resource, &search);
}
