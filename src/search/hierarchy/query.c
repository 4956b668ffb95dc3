#include "search/hierarchy/climb.h"

#include <math.h>
#include <string.h>

typedef struct side {
    sd_climb climb;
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

typedef SD_VEC(uint32_t) places;

static sd_hubs label_of(const query *self, const side *of, size_t place) {
    return sd_climb_label(self->hierarchy, &of->climb, place);
}

static void meet_on_the_climb(query *self) {
    side *forward = &self->sides[SD_FORWARD], *backward = &self->sides[SD_BACKWARD];
    for (size_t i = 0; i < backward->climb.places.count; i++) {
        sd_end end = backward->climb.places.items[i];
        uint32_t place = sd_climb_find(&forward->climb, end.node);
        if (place == SD_NO_ID) continue;
        double distance = forward->climb.places.items[place].distance + end.distance;
        if (distance >= self->path->distance) continue;
        self->path->distance = distance;
        forward->place = place;
        backward->place = i;
    }
}

static void prefetch(sd_hubs of) {
    for (const sd_hub *hub = of.begin; hub < of.end; hub += 64 / sizeof *hub)
        __builtin_prefetch(hub);
}

static size_t most_promising(const side *of) {
    size_t best = 0;
    for (size_t i = 1; i < of->climb.places.count; i++)
        best = of->climb.places.items[i].bound < of->climb.places.items[best].bound ? i : best;
    return best;
}

/* For the most promising place of each side: a merge of two sorted lists. */
static void join_two_labels(query *self) {
    side *forward = &self->sides[SD_FORWARD], *backward = &self->sides[SD_BACKWARD];
    forward->place = most_promising(forward);
    backward->place = most_promising(backward);
    sd_hubs a = label_of(self, forward, forward->place),
            b = label_of(self, backward, backward->place);
    double ends = forward->climb.places.items[forward->place].distance +
                  backward->climb.places.items[backward->place].distance;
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
    SD_TRY(SD_ALLOC(self->run, list->items, of->climb.places.count));
    for (uint32_t i = 0; i < of->climb.places.count; i++) {
        list->items[list->count] = i;
        list->count += of->climb.places.items[i].bound < self->path->distance;
    }
    for (size_t i = 0; i < list->count; i++) prefetch(label_of(self, of, list->items[i]));
    return SD_OK;
}

/* Finds the forward entry that gave the best hub its distance. */
static void find_forward_hub(query *self, const uint32_t *place, uint16_t rank,
                             sd_nearness nearness) {
    side *forward = &self->sides[SD_FORWARD];
    for (;; place++) {
        sd_hubs of = label_of(self, forward, *place);
        while (of.begin < of.end && of.begin->rank < rank) of.begin++;
        forward->place = *place;
        forward->hub = of.begin;
        if (of.begin < of.end && of.begin->rank == rank &&
            sd_nearness_of(forward->climb.places.items[*place].distance + of.begin->distance) ==
                nearness)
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
    for (size_t i = 0; i < sources.count; i++)
        SD_TRY(
            sd_climb_spread(self->run, self->hierarchy, &forward->climb, sources.items[i], table));
    double best = self->path->distance;
    for (size_t i = 0; i < targets.count; i++) {
        sd_hubs of = label_of(self, backward, targets.items[i]);
        double start = backward->climb.places.items[targets.items[i]].distance;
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
static void copy_tags(const sd_hierarchy *hierarchy, sd_index_range span, uint32_t *to) {
    while (span.count > SD_LONGEST_SPAN) {
        sd_index_range left = hierarchy->spans[hierarchy->tags[span.first]],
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
    bool is_backward = down->climb.side == SD_BACKWARD;
    sd_hubs of = label_of(self, down, down->place);
    const sd_hub *hub = down->hub;
    size_t place = down->place, length = 0;
    for (;;) {
        uint32_t link;
        if (hub && hub + 1 < of.end) {
            link = hub->link;
            hub = of.begin + hub->parent;
        } else if (down->climb.trails.count && down->climb.trails.items[place].below != SD_NO_ID) {
            link = down->climb.trails.items[place].link;
            place = down->climb.trails.items[place].below;
        } else {
            *end = down->climb.places.items[place].node;
            return length;
        }
        sd_index_range span = hierarchy->spans[is_backward ? link ^ hierarchy->reversal : link];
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
    query self = {run, hierarchy, {{{SD_FORWARD, sources}}, {{SD_BACKWARD, targets}}}, path};
    side *forward = &self.sides[SD_FORWARD], *backward = &self.sides[SD_BACKWARD];
    *path = (sd_tagged_path){.distance = INFINITY};
    if (sources.count == 0 || targets.count == 0) return SD_OK;
    if (!sd_hierarchy_is_labelled(hierarchy)) {
        SD_TRY(sd_climb_up(run, hierarchy, &forward->climb));
        SD_TRY(sd_climb_up(run, hierarchy, &backward->climb));
        meet_on_the_climb(&self);
    } else {
        join_two_labels(&self);
    }
    path->visited = forward->climb.places.count + backward->climb.places.count;
    if (path->visited > 2 || forward->climb.trails.count) SD_TRY(join_many_labels(&self));
    return path->distance < INFINITY ? spell_path(&self) : SD_OK;
}
