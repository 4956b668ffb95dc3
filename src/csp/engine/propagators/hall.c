/* Bounds consistency for `all_different`, in O(n log n) (López-Ortiz, Quimper, Tromp and van Beek,
 * IJCAI 2003). The bounds cut the integers into buckets. In order of upper bound, each variable
 * takes a place in the first bucket that has one left; full buckets that end at its upper bound are
 * a Hall interval, which later variables must skip. Negated views serve for upper bounds. */
#include "csp/engine/kernel/sort.h"
#include "csp/engine/propagators/propagators.h"

typedef struct bucket {
    int64_t start, room;
    uint32_t next_free; /* a bucket from this one on, up to the first that is not full */
    uint32_t first;     /* if it is not full: the first of the full buckets just before it */
    uint32_t past_hall; /* likewise, up to the first that is in no Hall interval */
    uint32_t hall;      /* if it is in none: where the Hall interval just before it starts */
} bucket;

typedef struct span {
    uint32_t first, end; /* buckets */
} span;

typedef struct hall {
    sd_propagator base;
    const sd_view *views;
    uint32_t count;
    sd_keyed *by_lower[2]; /* of the views, and of their negations */
    span *spans;
    bucket *buckets;
} hall;

static sd_view view_of(const hall *self, int is_negated, uint32_t id) {
    return is_negated ? negated(self->views[id]) : self->views[id];
}

static bool sort_bounds(const sd_kernel *kernel, hall *self, int is_negated) {
    sd_keyed *items = self->by_lower[is_negated];
    for (uint32_t i = 0; i < self->count; i++)
        items[i].key = lower(kernel, view_of(self, is_negated, items[i].id));
    return sd_sort_keyed(kernel->run, items, self->count) == SD_OK;
}

static void make_buckets(hall *self, int is_negated) {
    const sd_keyed *starts = self->by_lower[is_negated], *ends = self->by_lower[!is_negated];
    uint32_t count = 0;
    for (uint32_t started = 0, open = self->count; open > 0;) {
        int64_t end = 1 - ends[open - 1].key;
        bool is_start = started < self->count && starts[started].key < end;
        int64_t point = is_start ? starts[started].key : end;
        if (count == 0 || self->buckets[count - 1].start != point) {
            if (count > 0) self->buckets[count - 1].room = point - self->buckets[count - 1].start;
            self->buckets[count] = (bucket){point, INT64_MAX, count, count, count, count};
            count++;
        }
        if (is_start) self->spans[starts[started++].id].first = count - 1;
        else self->spans[ends[--open].id].end = count - 1;
    }
}

static uint32_t first_free(bucket *buckets, uint32_t at) {
    while (buckets[at].next_free != at)
        at = buckets[at].next_free = buckets[buckets[at].next_free].next_free;
    return at;
}

static uint32_t first_past_hall(bucket *buckets, uint32_t at) {
    while (buckets[at].past_hall != at)
        at = buckets[at].past_hall = buckets[buckets[at].past_hall].past_hall;
    return at;
}

/* The variables that fill the buckets from `first` up to `end`, and that `id` starts there. */
static void premise_interval(sd_kernel *kernel, const hall *self, int is_negated, uint32_t id,
                             uint32_t first, uint32_t end) {
    int64_t least = self->buckets[first].start, most = self->buckets[end].start - 1;
    premise(kernel, at_least(view_of(self, is_negated, id), least));
    for (uint32_t other = 0; other < self->count; other++) {
        if (other == id || self->spans[other].first < first || self->spans[other].end > end)
            continue;
        premise(kernel, at_least(view_of(self, is_negated, other), least));
        premise(kernel, at_most(view_of(self, is_negated, other), most));
    }
    kernel->work += self->count;
}

static bool raise_bounds(sd_kernel *kernel, hall *self, int is_negated) {
    bucket *buckets = self->buckets;
    make_buckets(self, is_negated);
    for (uint32_t i = self->count; i-- > 0;) {
        uint32_t id = self->by_lower[!is_negated][i].id;
        span own = self->spans[id];
        uint32_t past = first_past_hall(buckets, own.first);
        if (past != own.first) {
            premise_interval(kernel, self, is_negated, id, buckets[past].hall, past);
            if (!conclude(kernel, at_least(view_of(self, is_negated, id), buckets[past].start)))
                return false;
        }
        uint32_t taken = first_free(buckets, own.first);
        if (--buckets[taken].room > 0) continue;
        buckets[taken].next_free = taken + 1;
        uint32_t next = first_free(buckets, taken), first = buckets[taken].first;
        buckets[next].first = first;
        if (next != own.end) continue;
        for (uint32_t at = first_past_hall(buckets, first); at < next;
             at = first_past_hall(buckets, at))
            buckets[at].past_hall = next;
        buckets[next].hall = first;
    }
    return true;
}

static bool propagate(sd_kernel *kernel, sd_propagator *base) {
    hall *self = (hall *)base;
    kernel->work += 24 * (uint64_t)self->count;
    return sort_bounds(kernel, self, false) && sort_bounds(kernel, self, true) &&
           raise_bounds(kernel, self, false) && raise_bounds(kernel, self, true);
}

void sd_post_hall(sd_kernel *kernel, const sd_view *views, uint32_t count, bool is_redundant) {
    static const sd_propagator_type types[] = {{propagate, NULL, SD_COSTLY, SD_NEEDED},
                                               {propagate, NULL, SD_COSTLY, SD_WHILE_IT_FAILS}};
    hall *self = sd_kernel_propagator(kernel, &types[is_redundant], sizeof *self);
    if (!self || !SD_NEW(kernel, self->by_lower[0], count) ||
        !SD_NEW(kernel, self->by_lower[1], count) || !SD_NEW(kernel, self->spans, count) ||
        !SD_NEW(kernel, self->buckets, 2 * (size_t)count))
        return;
    self->views = views;
    self->count = count;
    for (uint32_t id = 0; id < count; id++) {
        self->by_lower[0][id].id = self->by_lower[1][id].id = id;
        subscribe_bounds(kernel, &self->base, views[id]);
    }
}
