#include "core/heap.h"
#include "search/hierarchy/parts.h"
#include "search/nearness.h"

#include <math.h>
#include <string.h>

/* How a climb came to a node. */
typedef struct trail {
    uint32_t below, link; /* SD_NO_ID at an end */
} trail;

/* One side of a query. Its places are its ends, or after a climb all the nodes that it reached. */
typedef struct side {
    int direction;
    sd_ends places;
    sd_state_table numbers; /* of the places, by node */
    SD_VEC(sd_end) reached;
    SD_VEC(trail) trails;
    /* The best meeting: a place, and the entry of its label if it is by way of a hub. */
    size_t place;
    const sd_hub *hub;
} side;

typedef struct query {
    sd_run *run;
    const sd_hierarchy *hierarchy;
    side sides[SD_SIDES];
    sd_tagged_path *path;
} query;

typedef struct label {
    const sd_hub *begin, *end;
} label;

typedef SD_VEC(uint32_t) places;

static label label_of(const query *self, const side *of, size_t place) {
    sd_range range = self->hierarchy->nodes[of->places.items[place].node].label[of->direction];
    const sd_hub *begin = self->hierarchy->hubs + range.first;
    return (label){begin, begin + range.count};
}

static sd_status reach(query *self, side *up, sd_heap *pending, sd_end end, trail by) {
    const sd_hierarchy *hierarchy = self->hierarchy;
    uint32_t place;
    SD_TRY(sd_state_table_add(self->run, &up->numbers, &(uint64_t){end.node}, &place));
    if (place < up->reached.count) {
        if (end.distance >= up->reached.items[place].distance) return SD_OK;
        up->reached.items[place] = end;
        up->trails.items[place] = by;
        return SD_OK;
    }
    SD_TRY(SD_PUSH(self->run, up->reached, end));
    SD_TRY(SD_PUSH(self->run, up->trails, by));
    uint32_t rank = hierarchy->ranks[end.node];
    if (rank < hierarchy->labelled_count) return SD_OK;
    return sd_heap_push(self->run, pending, (sd_heap_entry){0, ~rank, place});
}

/* Upward links form no cycle, so in order of rank each node's distance is final when it is taken.
 */
static sd_status climb(query *self, side *up) {
    const sd_hierarchy *hierarchy = self->hierarchy;
    sd_heap pending = {0};
    up->numbers.words = 1;
    for (size_t i = 0; i < up->places.count; i++) {
        SD_TRY(sd_tick(self->run, 1));
        SD_TRY(reach(self, up, &pending, up->places.items[i], (trail){SD_NO_ID, SD_NO_ID}));
    }
    while (pending.count) {
        uint32_t place = sd_heap_pop(&pending).id;
        sd_end from = up->reached.items[place];
        sd_range upward = hierarchy->upward[up->direction][from.node];
        SD_TRY(sd_tick(self->run, 1 + upward.count));
        for (uint32_t i = 0; i < upward.count; i++) {
            sd_neighbour next = hierarchy->neighbours[upward.first + i];
            SD_TRY(reach(self, up, &pending, (sd_end){from.distance + next.weight, next.node},
                         (trail){place, next.link}));
        }
    }
    up->places = (sd_ends){up->reached.items, up->reached.count};
    return SD_OK;
}

static void meet_on_the_climb(query *self) {
    side *forward = &self->sides[SD_FORWARD], *backward = &self->sides[SD_BACKWARD];
    for (size_t i = 0; i < backward->places.count; i++) {
        sd_end end = backward->places.items[i];
        uint32_t place = sd_state_table_find(&forward->numbers, &(uint64_t){end.node});
        if (place == SD_NO_ID) continue;
        double distance = forward->places.items[place].distance + end.distance;
        if (distance >= self->path->distance) continue;
        self->path->distance = distance;
        forward->place = place;
        backward->place = i;
    }
}

static void prefetch(label of) {
    for (const sd_hub *hub = of.begin; hub < of.end; hub += 64 / sizeof *hub)
        __builtin_prefetch(hub);
}

static size_t most_promising(const side *of) {
    size_t best = 0;
    for (size_t i = 1; i < of->places.count; i++)
        best = of->places.items[i].bound < of->places.items[best].bound ? i : best;
    return best;
}

/* For the most promising place of each side: a merge of two sorted lists. */
static void join_two_labels(query *self) {
    side *forward = &self->sides[SD_FORWARD], *backward = &self->sides[SD_BACKWARD];
    forward->place = most_promising(forward);
    backward->place = most_promising(backward);
    label a = label_of(self, forward, forward->place),
          b = label_of(self, backward, backward->place);
    double ends = forward->places.items[forward->place].distance +
                  backward->places.items[backward->place].distance;
    prefetch(a);
    prefetch(b);
    while (a.begin < a.end && b.begin < b.end) {
        unsigned left = a.begin->rank, right = b.begin->rank;
        double distance = a.begin->distance + b.begin->distance + ends;
        if ((left == right) & (distance < self->path->distance)) {
            self->path->distance = distance;
            forward->hub = a.begin;
            backward->hub = b.begin;
        }
        a.begin += left <= right;
        b.begin += right <= left;
    }
}

/* Lists the places that might still give a shorter path, and starts fetching their labels. */
static sd_status shortlist(query *self, const side *of, places *list) {
    SD_TRY(SD_ALLOC(self->run, list->items, of->places.count));
    for (uint32_t i = 0; i < of->places.count; i++) {
        list->items[list->count] = i;
        list->count += of->places.items[i].bound < self->path->distance;
    }
    for (size_t i = 0; i < list->count; i++) prefetch(label_of(self, of, list->items[i]));
    return SD_OK;
}

/* Finds the forward entry that gave the best hub its distance. */
static void find_forward_hub(query *self, const uint32_t *place, uint16_t rank,
                             sd_nearness nearness) {
    side *forward = &self->sides[SD_FORWARD];
    for (;; place++) {
        label of = label_of(self, forward, *place);
        while (of.begin < of.end && of.begin->rank < rank) of.begin++;
        forward->place = *place;
        forward->hub = of.begin;
        if (of.begin < of.end && of.begin->rank == rank &&
            sd_nearness_of(forward->places.items[*place].distance + of.begin->distance) == nearness)
            return;
    }
}

/* For many places: the forward labels are spread over a table by rank, where the others look. */
static sd_status join_many_labels(query *self) {
    side *forward = &self->sides[SD_FORWARD], *backward = &self->sides[SD_BACKWARD];
    places sources = {0}, targets = {0};
    sd_nearness *table;
    SD_TRY(shortlist(self, forward, &sources));
    SD_TRY(shortlist(self, backward, &targets));
    if (sources.count == 0 || targets.count == 0) return SD_OK;
    SD_TRY(SD_ALLOC(self->run, table, self->hierarchy->labelled_count));
    for (size_t i = 0; i < sources.count; i++) {
        label of = label_of(self, forward, sources.items[i]);
        double start = forward->places.items[sources.items[i]].distance;
        SD_TRY(sd_tick(self->run, 1 + (of.end - of.begin) / 8));
        for (const sd_hub *hub = of.begin; hub < of.end; hub++)
            table[hub->rank] = SD_MAX(table[hub->rank], sd_nearness_of(start + hub->distance));
    }
    double best = self->path->distance;
    for (size_t i = 0; i < targets.count; i++) {
        label of = label_of(self, backward, targets.items[i]);
        double start = backward->places.items[targets.items[i]].distance;
        SD_TRY(sd_tick(self->run, 1 + (of.end - of.begin) / 8));
        for (const sd_hub *hub = of.begin; hub < of.end; hub++) {
            double distance = sd_distance_of(table[hub->rank]) + (start + hub->distance);
            if (SD_LIKELY(!(distance < best))) continue;
            best = distance;
            backward->place = targets.items[i];
            backward->hub = hub;
        }
    }
    if (best < self->path->distance)
        find_forward_hub(self, sources.items, backward->hub->rank, table[backward->hub->rank]);
    self->path->distance = best;
    return SD_OK;
}

/* It recurses only into the shorter half, so never deeply. */
static void copy_tags(const sd_hierarchy *hierarchy, sd_range span, uint32_t *to) {
    while (span.count > SD_LONGEST_SPAN) {
        sd_range left = hierarchy->spans[hierarchy->tags[span.first]],
                 right = hierarchy->spans[hierarchy->tags[span.first + 1]];
        if (left.count < right.count) {
            copy_tags(hierarchy, left, to);
            to += left.count;
            span = right;
        } else {
            copy_tags(hierarchy, right, to + left.count);
            span = left;
        }
    }
    memcpy(to, hierarchy->tags + span.first, span.count * sizeof *to);
}

/* Walks one side's links from the meeting down to its end, and returns how many tags they have.
 * With `meeting` given it also copies them, away from that point. */
static size_t descend(const query *self, const side *down, uint32_t *meeting, uint32_t *end) {
    const sd_hierarchy *hierarchy = self->hierarchy;
    bool is_backward = down->direction == SD_BACKWARD;
    label of = label_of(self, down, down->place);
    const sd_hub *hub = down->hub;
    size_t place = down->place, length = 0;
    for (;;) {
        uint32_t link;
        if (hub && hub + 1 < of.end) {
            link = hub->link;
            hub = of.begin + hub->parent;
        } else if (down->trails.count && down->trails.items[place].below != SD_NO_ID) {
            link = down->trails.items[place].link;
            place = down->trails.items[place].below;
        } else {
            *end = down->places.items[place].node;
            return length;
        }
        sd_range span = hierarchy->spans[is_backward ? link ^ hierarchy->reversal : link];
        if (meeting)
            copy_tags(hierarchy, span,
                      is_backward ? meeting + length : meeting - length - span.count);
        else __builtin_prefetch(hierarchy->tags + span.first);
        length += span.count;
    }
}

static sd_status spell_path(query *self) {
    sd_tagged_path *path = self->path;
    uint32_t target;
    size_t rise = descend(self, &self->sides[SD_FORWARD], NULL, &path->source);
    path->length = rise + descend(self, &self->sides[SD_BACKWARD], NULL, &target);
    SD_TRY(SD_ALLOC(self->run, path->tags, path->length));
    descend(self, &self->sides[SD_FORWARD], path->tags + rise, &path->source);
    descend(self, &self->sides[SD_BACKWARD], path->tags + rise, &target);
    return SD_OK;
}

sd_status sd_hierarchy_query(sd_run *run, const sd_hierarchy *hierarchy, sd_ends sources,
                             sd_ends targets, sd_tagged_path *path) {
    query self = {run, hierarchy, {{SD_FORWARD, sources}, {SD_BACKWARD, targets}}, path};
    side *forward = &self.sides[SD_FORWARD], *backward = &self.sides[SD_BACKWARD];
    *path = (sd_tagged_path){.distance = INFINITY};
    if (sources.count == 0 || targets.count == 0) return SD_OK;
    if (hierarchy->labelled_count < hierarchy->node_count) {
        SD_TRY(climb(&self, forward));
        SD_TRY(climb(&self, backward));
        meet_on_the_climb(&self);
    } else {
        join_two_labels(&self);
    }
    path->visited = forward->places.count + backward->places.count;
    if (path->visited > 2 || forward->trails.count) SD_TRY(join_many_labels(&self));
    return path->distance < INFINITY ? spell_path(&self) : SD_OK;
}
