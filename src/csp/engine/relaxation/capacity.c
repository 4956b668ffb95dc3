/* Rounded capacity cuts (Laporte and Nobert, 1983), for a load that grows along a tour.
 *
 * The load is recognised by its edges: for a set of customers, each arc from i to j that is taken
 * makes load[j] >= load[i] + demand[j]. Arcs from elsewhere start a trip. A run of customers then
 * holds at most the capacity, so a set of them needs so many runs. */
#include "csp/engine/relaxation/cuts.h"

#include <math.h>

#define LEAST_VIOLATION 0.05
enum { MOST_PLACES = 256 };

typedef struct survey {
    sd_kernel *kernel;
    const sd_tour *tour;
    sd_side *loads; /* by place; 0 if it has none */
    int64_t *demands;
} survey;

/* The first edge that an arc sets off which adds to the load of `to`, if that is known. */
static const sd_hook *growth_along(const survey *self, uint32_t from, uint32_t to) {
    const sd_kernel *kernel = self->kernel;
    const uint32_t *hooks =
        &kernel->lists[choice_flag(self->tour->successors[from], to)].hooks[SD_ON_GUARD];
    for (const sd_hook *hook = kernel->hooks + hooks[0]; hook < kernel->hooks + hooks[1]; hook++)
        if (hook->weight > 0 && !((hook->target | hook->other) & 1) &&
            (!self->loads[to] || hook->target == self->loads[to]))
            return hook;
    return NULL;
}

static bool is_possible(const survey *self, uint32_t from, uint32_t to) {
    return !is_false(self->kernel, raised(choice_flag(self->tour->successors[from], to)));
}

/* What the arc adds to the load, if both ends are customers and it is sure to; else 0. */
static int64_t added_by(const survey *self, uint32_t from, uint32_t to) {
    const sd_hook *hook = growth_along(self, from, to);
    return hook && hook->other == self->loads[from] ? hook->weight : 0;
}

static void find_customers(survey *self) {
    uint32_t count = self->tour->count;
    for (uint32_t to = 0; to < count && sd_tick(self->kernel->run, count) == SD_OK; to++)
        for (uint32_t from = 0; from < count && !self->loads[to]; from++)
            if (growth_along(self, from, to))
                self->loads[to] = growth_along(self, from, to)->target;
    for (uint32_t to = 0; to < count && sd_tick(self->kernel->run, count) == SD_OK; to++) {
        int64_t least = SD_LINEAR_LARGEST;
        for (uint32_t from = 0; from < count && self->loads[to]; from++)
            if (self->loads[from] && is_possible(self, from, to))
                least = SD_MIN(least, added_by(self, from, to));
        if (least == 0 || least == SD_LINEAR_LARGEST) self->loads[to] = 0;
        self->demands[to] = self->loads[to] ? least : 0;
    }
}

/* The least load at `to` that the arc's own edges and clauses call for. */
static int64_t load_after(const survey *self, uint32_t from, uint32_t to) {
    const sd_kernel *kernel = self->kernel;
    const sd_side_lists *lists = &kernel->lists[choice_flag(self->tour->successors[from], to)];
    sd_side load = self->loads[to];
    int64_t least = kernel->lower[load];
    for (const sd_watch *at = lists->watches; at < lists->watches + lists->watch_count; at++)
        if (is_pair(at) && at->blocker.side == load) least = SD_MAX(least, at->blocker.bound);
    for (uint32_t at = lists->hooks[SD_ON_GUARD]; at < lists->hooks[SD_ON_GUARD + 1]; at++) {
        const sd_hook *hook = &kernel->hooks[at];
        if (hook->target == load) least = SD_MAX(least, kernel->lower[hook->other] + hook->weight);
    }
    return least;
}

sd_status sd_cuts_find_load(sd_kernel *kernel, const sd_tour *tour, sd_load *load) {
    survey self = {kernel, tour};
    *load = (sd_load){tour};
    SD_TRY(SD_ALLOC(kernel->run, self.loads, tour->count));
    SD_TRY(SD_ALLOC(kernel->run, self.demands, tour->count));
    find_customers(&self);
    int64_t empty = SD_CSP_HUGE, full = -SD_CSP_HUGE;
    for (uint32_t to = 0; to < tour->count; to++) {
        SD_TRY(sd_tick(kernel->run, tour->count));
        if (!self.loads[to]) continue;
        full = SD_MAX(full, -kernel->lower[self.loads[to] ^ 1]);
        for (uint32_t from = 0; from < tour->count; from++) {
            if (!self.loads[from] && is_possible(&self, from, to))
                empty = SD_MIN(empty, load_after(&self, from, to) - self.demands[to]);
        }
    }
    if (full > empty && (sd_wide)full - empty < SD_LINEAR_LARGEST)
        *load = (sd_load){tour, self.demands, full - empty};
    return sd_run_poll(kernel->run);
}

/* Grows a set from one customer, always by the one most tied to it. Returns the size at which the
 * cut is most broken, or 0. */
static uint32_t grow_set(const sd_load *load, const double *flow, uint32_t seed,
                         uint32_t *members) {
    uint32_t count = load->tour->count, best_size = 0;
    double ties[MOST_PLACES] = {0}, inside = 0, worst = LEAST_VIOLATION;
    int64_t demand = 0;
    for (uint32_t place = 0; place < count; place++)
        ties[place] = load->demands[place] ? 0 : -INFINITY;
    for (uint32_t next = seed, size = 1; ties[next] >= 0; size++) {
        uint32_t added = members[size - 1] = next;
        inside += ties[added];
        demand += load->demands[added];
        ties[added] = -INFINITY;
        int64_t most_inside = size - (demand + load->capacity - 1) / load->capacity;
        if (inside - (double)most_inside > worst)
            worst = inside - (double)most_inside, best_size = size;
        for (uint32_t place = 0; place < count; place++)
            if ((ties[place] += flow[added * count + place]) > ties[next]) next = place;
    }
    return best_size;
}

uint64_t sd_cuts_capacity(sd_linear *linear, const double *flow, const sd_load *load) {
    uint32_t count = load->tour->count, members[MOST_PLACES];
    bool is_covered[MOST_PLACES] = {0};
    uint64_t work = 0;
    for (uint32_t seed = 0; load->demands && count <= MOST_PLACES && seed < count; seed++) {
        if (is_covered[seed] || sd_tick(linear->kernel->run, count * count / 8) != SD_OK) continue;
        uint32_t size = grow_set(load, flow, seed, members);
        int64_t demand = 0;
        work += count * count / 2 + 4 * size * size;
        for (uint32_t i = 0; i < size; i++) {
            is_covered[members[i]] = true;
            demand += load->demands[members[i]];
            for (uint32_t j = 0; j < size; j++)
                sd_linear_add(linear, 1,
                              choice_flag(load->tour->successors[members[i]], members[j]));
        }
        if (size > 0)
            sd_linear_keep(linear, -SD_UNBOUNDED,
                           size - (demand + load->capacity - 1) / load->capacity);
    }
    return work;
}
