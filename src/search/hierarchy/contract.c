/* Removes nodes from the least important up, adding a shortcut wherever a shortest path would be
 * lost. A node's lists freeze when it is removed, and are then exactly its upward links. */
#include "core/heap.h"
#include "search/hierarchy/parts.h"

#include <math.h>
#include <string.h>

enum {
    WITNESS_EFFORT = 1000,   /* arcs; a search that gives up only adds a needless shortcut */
    MOST_PAIRS = 1 << 20,    /* of neighbours; a node with more waits for them to go first */
    LEAST_WORK_PER_PAIR = 8, /* to foresee that the bound on work will be passed */
};

typedef struct list {
    uint32_t first, count, capacity;
} list;

typedef struct shortcut {
    sd_neighbour in, out;
} shortcut;

typedef struct contraction {
    sd_run *run;
    sd_hierarchy *hierarchy;
    sd_links *links;
    bool is_symmetric;
    list *lists[SD_SIDES];
    SD_VEC(sd_neighbour) pool;
    size_t entries; /* in the lists of the nodes that are left */
    uint32_t *levels;
    double *marks; /* by node: how far the current witness search has found it, or INFINITY */
    SD_VEC(uint32_t) queue; /* all that it has marked */
    sd_heap order;
    SD_VEC(double) detours; /* by target: the way through the node, or -1 once there is a witness */
    SD_VEC(shortcut) shortcuts;
} contraction;

static sd_neighbour *items_of(const contraction *self, list of) {
    return self->pool.items + of.first;
}

static sd_status spend(contraction *self, size_t work) {
    self->run->nodes += work;
    SD_TRY(sd_tick(self->run, (int64_t)work));
    return sd_count_node(self->run);
}

static sd_status append(contraction *self, list *to, sd_neighbour neighbour) {
    if (to->count == to->capacity) {
        size_t first = self->pool.count, capacity = to->count + SD_MAX(to->count / 2, 2);
        if (first + capacity > UINT32_MAX) return sd_run_stop(self->run, SD_STOP_MEMORY);
        SD_TRY(SD_RESERVE(self->run, self->pool, first + capacity));
        memcpy(self->pool.items + first, items_of(self, *to), to->count * sizeof neighbour);
        *to = (list){(uint32_t)first, to->count, (uint32_t)capacity};
        self->pool.count += capacity;
    }
    items_of(self, *to)[to->count++] = neighbour;
    self->entries++;
    return SD_OK;
}

/* Adds a neighbour to a list, or keeps the lighter of two ways to it. */
static sd_status offer(contraction *self, list *to, sd_neighbour neighbour) {
    sd_neighbour *items = items_of(self, *to);
    SD_TRY(spend(self, 4 + to->count / 2));
    for (uint32_t i = 0; i < to->count; i++) {
        if (items[i].node != neighbour.node) continue;
        if (neighbour.weight < items[i].weight) items[i] = neighbour;
        return SD_OK;
    }
    return append(self, to, neighbour);
}

static sd_status connect(contraction *self, uint32_t from, uint32_t to, double weight,
                         uint32_t link) {
    SD_TRY(offer(self, &self->lists[SD_FORWARD][from], (sd_neighbour){to, link, weight}));
    return offer(self, &self->lists[SD_BACKWARD][to],
                 (sd_neighbour){from, link ^ self->hierarchy->reversal, weight});
}

static void forget(const contraction *self, list *from, uint32_t node) {
    sd_neighbour *item = items_of(self, *from);
    while (item->node != node) item++;
    *item = items_of(self, *from)[--from->count];
}

/* Strikes off each detour that is matched by a marked node and one more arc. Returns the longest
 * left. */
static double strike_detours(contraction *self, const sd_neighbour *targets, size_t *work) {
    const double *marks = self->marks;
    double longest = -1;
    for (size_t j = 0; j < self->detours.count; j++) {
        double detour = self->detours.items[j];
        if (detour < 0) continue;
        bool is_matched = marks[targets[j].node] <= detour;
        if (!is_matched) {
            list in = self->lists[SD_BACKWARD][targets[j].node];
            const sd_neighbour *first = items_of(self, in), *arc = first;
            for (; arc < first + in.count && !is_matched; arc++)
                is_matched = marks[arc->node] + arc->weight <= detour;
            *work += (size_t)(arc - first);
        }
        self->detours.items[j] = is_matched ? -1 : detour;
        longest = SD_MAX(longest, self->detours.items[j]);
    }
    return longest;
}

/* Marks and queues the neighbours of a marked node to which it is a shorter way. */
SD_INLINE sd_status spread(contraction *self, uint32_t from, size_t *work) {
    double *marks = self->marks, here = marks[from];
    list out = self->lists[SD_FORWARD][from];
    SD_TRY(SD_RESERVE(self->run, self->queue, self->queue.count + out.count));
    uint32_t *next = self->queue.items + self->queue.count;
    *work += out.count + 4;
    for (const sd_neighbour *arc = items_of(self, out); out.count--; arc++) {
        double distance = here + arc->weight, known = marks[arc->node];
        marks[ *next = arc->node] = SD_MIN(distance, known);
        next += distance < known;
    }
    self->queue.count = (size_t)(next - self->queue.items);
    return SD_OK;
}

/* Looks for ways around `removed`: of up to two arcs, and then breadth first for `effort` arcs
 * more. Any way that is short enough is a witness, so no order of distance is needed. */
static sd_status seek_witnesses(contraction *self, uint32_t source, uint32_t removed,
                                const sd_neighbour *targets, size_t effort) {
    size_t work = self->detours.count;
    self->marks[source] = 0;
    self->marks[removed] = NAN; /* no way to it is shorter, and none from it short enough */
    self->queue.count = 0;
    SD_TRY(spread(self, source, &work));
    double radius = strike_detours(self, targets, &work);
    size_t next = 0;
    for (effort += work; radius >= 0 && next < self->queue.count && work < effort; next++)
        if (self->marks[self->queue.items[next]] <= radius)
            SD_TRY(spread(self, self->queue.items[next], &work));
    if (next) strike_detours(self, targets, &work);
    for (size_t i = 0; i < self->queue.count; i++) self->marks[self->queue.items[i]] = INFINITY;
    self->marks[source] = self->marks[removed] = INFINITY;
    return spend(self, work);
}

/* Lists the shortcuts that removing `node` needs; of a symmetric pair, only one. */
static sd_status plan(contraction *self, uint32_t node, size_t effort) {
    list ins = self->lists[SD_BACKWARD][node], outs = self->lists[SD_FORWARD][node];
    const sd_neighbour *out = items_of(self, outs);
    self->shortcuts.count = 0;
    SD_TRY(SD_RESERVE(self->run, self->detours, outs.count));
    for (uint32_t i = 0; i < ins.count; i++) {
        sd_neighbour in = items_of(self, ins)[i];
        in.link ^= self->hierarchy->reversal;
        self->detours.count = self->is_symmetric ? i : outs.count;
        for (uint32_t j = 0; j < self->detours.count; j++)
            self->detours.items[j] = out[j].node == in.node ? -1 : in.weight + out[j].weight;
        if (self->detours.count) SD_TRY(seek_witnesses(self, in.node, node, out, effort));
        for (uint32_t j = 0; j < self->detours.count; j++)
            if (self->detours.items[j] >= 0)
                SD_TRY(SD_PUSH(self->run, self->shortcuts, (shortcut){in, out[j]}));
    }
    return SD_OK;
}

/* A node's level, and the shortcuts that a quick plan adds for each arc that it takes away.
 * Rounding makes ties, which go in order of number, and so mostly in order of memory. */
static sd_status weigh(contraction *self, uint32_t node, double *importance) {
    double ins = self->lists[SD_BACKWARD][node].count, outs = self->lists[SD_FORWARD][node].count;
    *importance = ins * outs;
    if (*importance > MOST_PAIRS) return SD_OK;
    SD_TRY(plan(self, node, 0));
    double added = (double)self->shortcuts.count * (self->is_symmetric ? 2 : 1);
    *importance = floor(self->levels[node] + 6 * added / (ins + outs + 1));
    return SD_OK;
}

/* Whether the graph that is left has grown too dense to finish. */
static bool is_hopeless(const contraction *self, uint32_t left) {
    double degree = (double)self->entries / left / (self->is_symmetric ? 1 : 2);
    double work = (double)self->run->nodes + LEAST_WORK_PER_PAIR * degree * degree * left;
    return work > (double)self->run->node_limit;
}

static sd_status add_shortcut(contraction *self, shortcut over) {
    sd_links *links = self->links;
    if (links->count >= UINT32_MAX - 2) return sd_run_stop(self->run, SD_STOP_MEMORY);
    uint64_t both = (uint64_t)links->items[over.in.link].hops + links->items[over.out.link].hops;
    uint32_t link = (uint32_t)links->count, hops = (uint32_t)SD_MIN(both, UINT32_MAX);
    SD_TRY(SD_PUSH(self->run, *links, (sd_link){over.in.link, over.out.link, hops}));
    if (self->is_symmetric)
        SD_TRY(SD_PUSH(self->run, *links, (sd_link){over.out.link ^ 1, over.in.link ^ 1, hops}));
    return connect(self, over.in.node, over.out.node, over.in.weight + over.out.weight, link);
}

/* The node has just been weighed. */
static sd_status remove_node(contraction *self, uint32_t node) {
    if (self->shortcuts.count) SD_TRY(plan(self, node, WITNESS_EFFORT));
    for (int side = 0; side < (self->is_symmetric ? 1 : SD_SIDES); side++) {
        list of = self->lists[side][node];
        for (uint32_t i = 0; i < of.count; i++) {
            uint32_t other = items_of(self, of)[i].node;
            SD_TRY(spend(self, 4 + self->lists[!side][other].count / 2));
            forget(self, &self->lists[!side][other], node);
            self->entries -= 2;
            self->levels[other] = SD_MAX(self->levels[other], self->levels[node] + 1);
        }
    }
    for (size_t i = 0; i < self->shortcuts.count; i++)
        SD_TRY(add_shortcut(self, self->shortcuts.items[i]));
    return SD_OK;
}

/* Importance is brought up to date only when a node's turn seems to have come. */
static sd_status remove_all(contraction *self) {
    uint32_t left = self->hierarchy->node_count;
    if (left && is_hopeless(self, left)) return sd_run_stop(self->run, SD_STOP_NODES);
    for (uint32_t node = 0; node < left; node++) {
        sd_heap_entry entry = {.tie = node, .id = node};
        SD_TRY(weigh(self, node, &entry.key));
        SD_TRY(sd_heap_push(self->run, &self->order, entry));
    }
    while (left) {
        sd_heap_entry entry = sd_heap_pop(&self->order);
        SD_TRY(spend(self, 16));
        SD_TRY(weigh(self, entry.id, &entry.key));
        if (self->order.count && entry.key > self->order.items[0].key) {
            SD_TRY(sd_heap_push(self->run, &self->order, entry));
            continue;
        }
        if (entry.key > MOST_PAIRS || is_hopeless(self, left))
            return sd_run_stop(self->run, SD_STOP_NODES);
        SD_TRY(remove_node(self, entry.id));
        self->hierarchy->ranks[entry.id] = --left;
    }
    return SD_OK;
}

static sd_status load(contraction *self, const sd_tagged_graph *graph) {
    sd_run *run = self->run;
    SD_TRY(SD_RESIZE(run, self->lists[SD_FORWARD], graph->node_count));
    if (self->is_symmetric) self->lists[SD_BACKWARD] = self->lists[SD_FORWARD];
    else SD_TRY(SD_RESIZE(run, self->lists[SD_BACKWARD], graph->node_count));
    SD_TRY(SD_RESIZE(run, self->levels, graph->node_count));
    SD_TRY(SD_RESIZE(run, self->marks, graph->node_count));
    for (uint32_t node = 0; node < graph->node_count; node++) self->marks[node] = INFINITY;
    SD_TRY(SD_RESERVE(run, self->pool, 1 + 2 * graph->arcs.count));
    for (uint32_t link = 0; link < graph->arcs.count; link++) {
        sd_tagged_arc arc = graph->arcs.items[link];
        SD_TRY(SD_PUSH(run, *self->links, (sd_link){arc.tag, SD_NO_ID, 1}));
        SD_TRY(sd_tick(run, 1));
        if (arc.from != arc.to && !(link & self->hierarchy->reversal))
            SD_TRY(connect(self, arc.from, arc.to, arc.weight, link));
    }
    return SD_OK;
}

/* Packs the frozen lists. */
static sd_status keep_upward(const contraction *self) {
    sd_hierarchy *hierarchy = self->hierarchy;
    int sides = self->is_symmetric ? 1 : SD_SIDES;
    uint32_t total = 0;
    for (int side = 0; side < sides; side++)
        for (uint32_t node = 0; node < hierarchy->node_count; node++)
            total += self->lists[side][node].count;
    SD_TRY(SD_RESIZE(self->run, hierarchy->neighbours, total));
    total = 0;
    for (int side = 0; side < sides; side++) {
        SD_TRY(SD_RESIZE(self->run, hierarchy->upward[side], hierarchy->node_count));
        for (uint32_t node = 0; node < hierarchy->node_count; node++) {
            list of = self->lists[side][node];
            SD_TRY(sd_tick(self->run, 1 + of.count));
            memcpy(hierarchy->neighbours + total, items_of(self, of),
                   of.count * sizeof(sd_neighbour));
            hierarchy->upward[side][node] = (sd_index_range){total, of.count};
            total += of.count;
        }
    }
    if (self->is_symmetric) hierarchy->upward[SD_BACKWARD] = hierarchy->upward[SD_FORWARD];
    return SD_OK;
}

sd_status sd_hierarchy_contract(sd_run *run, const sd_tagged_graph *graph, sd_hierarchy *hierarchy,
                                sd_links *links) {
    contraction self = {run, hierarchy, links, graph->is_symmetric};
    SD_TRY(SD_RESIZE(run, hierarchy->ranks, graph->node_count));
    SD_TRY(load(&self, graph));
    SD_TRY(remove_all(&self));
    SD_TRY(keep_upward(&self));
    if (!self.is_symmetric) sd_block_free(self.lists[SD_BACKWARD]);
    sd_block_free(self.lists[SD_FORWARD]);
    sd_block_free(self.levels);
    sd_block_free(self.marks);
    SD_VEC_FREE(self.pool);
    SD_VEC_FREE(self.order);
    SD_VEC_FREE(self.shortcuts);
    return SD_OK;
}
