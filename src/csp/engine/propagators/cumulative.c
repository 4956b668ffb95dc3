/* Timetabling (Schutt, Feydy, Stuckey and Wallace, "Explaining the cumulative propagator", 2011).
 * From its latest start to its earliest end a task surely runs. Those parts add up to a profile,
 * and no task may overlap a step on which it would not fit. O(n^2) a run at worst. */
#include "csp/engine/kernel/sort.h"
#include "csp/engine/propagators/propagators.h"

/* A task as it stood when the profile was made. */
typedef struct shape {
    int64_t earliest, latest, duration, demand;
} shape;

typedef struct step {
    int64_t from, to;
    sd_wide height;
} step;

typedef struct cumulative {
    sd_propagator base;
    const sd_activity *tasks;
    uint32_t count, step_count, sure_count;
    sd_view capacity;
    shape *shapes;
    uint32_t *sure;    /* the tasks with a sure part, the most demanding first */
    uint32_t *order;   /* all tasks, likewise */
    sd_keyed *changes; /* times; the id is twice the task, plus 1 at a start */
    step *steps;
    const step *listed_step;        /* the last one explained */
    uint32_t *listed, listed_count; /* the sure tasks that cover it */
} cumulative;

static bool covers(const shape *task, int64_t time) {
    return task->latest <= time && time < task->earliest + task->duration;
}

/* Returns the highest step, or NULL. */
static const step *make_profile(sd_kernel *kernel, cumulative *self) {
    uint32_t changes = 0;
    self->sure_count = self->step_count = 0;
    self->listed_step = NULL;
    for (uint32_t i = 0; i < self->count; i++) {
        uint32_t id = self->order[i];
        const sd_activity *task = &self->tasks[id];
        shape *own = &self->shapes[id];
        *own = (shape){lower(kernel, task->start), upper(kernel, task->start),
                       lower(kernel, task->duration), lower(kernel, task->demand)};
        if (own->demand == 0 || !covers(own, own->latest)) continue;
        self->sure[self->sure_count++] = id;
        self->changes[changes++] = (sd_keyed){own->latest, 2 * id + 1};
        self->changes[changes++] = (sd_keyed){own->earliest + own->duration, 2 * id};
    }
    if (sd_sort_keyed(kernel->run, self->changes, changes) != SD_OK) return NULL;
    kernel->work += 2 * self->count + 4 * changes;
    const step *highest = NULL;
    sd_wide height = 0;
    for (uint32_t i = 0; i + 1 < changes; i++) {
        sd_keyed change = self->changes[i];
        int64_t demand = self->shapes[change.id / 2].demand;
        height += change.id & 1 ? demand : -demand;
        if (height == 0 || change.key == self->changes[i + 1].key) continue;
        step *added = &self->steps[self->step_count++];
        *added = (step){change.key, self->changes[i + 1].key, height};
        if (!highest || height > highest->height) highest = added;
    }
    return highest;
}

static void premise_size(sd_kernel *kernel, const cumulative *self, uint32_t id) {
    premise(kernel, at_least(self->tasks[id].duration, self->shapes[id].duration));
    premise(kernel, at_least(self->tasks[id].demand, self->shapes[id].demand));
}

/* Tasks that run from `first` to `last`, within a step, and together demand at least `needed`. */
static void premise_load(sd_kernel *kernel, cumulative *self, const step *at, int64_t first,
                         int64_t last, sd_wide needed) {
    if (self->listed_step != at) {
        self->listed_step = at;
        self->listed_count = 0;
        for (uint32_t i = 0; i < self->sure_count; i++)
            if (covers(&self->shapes[self->sure[i]], first))
                self->listed[self->listed_count++] = self->sure[i];
        kernel->work += self->sure_count;
    }
    for (uint32_t i = 0; i < self->listed_count && needed > 0; i++) {
        uint32_t id = self->listed[i];
        const shape *own = &self->shapes[id];
        premise(kernel, at_most(self->tasks[id].start, first));
        premise(kernel, at_least(self->tasks[id].start, (sd_wide)last + 1 - own->duration));
        premise_size(kernel, self, id);
        needed -= own->demand;
        kernel->work += 4;
    }
}

/* Why a task cannot run at any time from `first` to `last`. */
static void premise_blocked(sd_kernel *kernel, cumulative *self, uint32_t id, const step *at,
                            int64_t first, int64_t last) {
    premise_size(kernel, self, id);
    premise_lower(kernel, negated(self->capacity));
    premise_load(kernel, self, at, first, last,
                 (sd_wide)upper(kernel, self->capacity) - self->shapes[id].demand + 1);
}

/* The first step that ends after `time`. */
static uint32_t step_after(const cumulative *self, int64_t time) {
    uint32_t low = 0, high = self->step_count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (self->steps[middle].to <= time) low = middle + 1;
        else high = middle;
    }
    return low;
}

static bool delay(sd_kernel *kernel, cumulative *self, uint32_t id, int64_t room) {
    const shape *own = &self->shapes[id];
    sd_view start = self->tasks[id].start;
    int64_t earliest = own->earliest;
    for (uint32_t i = step_after(self, earliest); i < self->step_count; i++) {
        const step *at = &self->steps[i];
        if (at->from >= earliest + own->duration) break;
        if (at->height <= room || covers(own, at->from)) continue;
        int64_t first = SD_MIN(at->to, earliest + own->duration) - 1;
        premise_blocked(kernel, self, id, at, first, at->to - 1);
        premise(kernel, at_least(start, (sd_wide)first + 1 - own->duration));
        if (!conclude(kernel, at_least(start, at->to))) return false;
        earliest = at->to;
    }
    return true;
}

static bool advance(sd_kernel *kernel, cumulative *self, uint32_t id, int64_t room) {
    const shape *own = &self->shapes[id];
    sd_view start = self->tasks[id].start;
    int64_t latest = own->latest;
    uint32_t end = step_after(self, latest + own->duration - 1) + 1;
    for (uint32_t i = SD_MIN(end, self->step_count); i-- > 0 && self->steps[i].to > latest;) {
        const step *at = &self->steps[i];
        if (at->from >= latest + own->duration) continue;
        if (at->height <= room || covers(own, at->from)) continue;
        int64_t last = SD_MAX(at->from, latest);
        premise_blocked(kernel, self, id, at, at->from, last);
        premise(kernel, at_most(start, last));
        if (!conclude(kernel, at_most(start, (sd_wide)at->from - own->duration))) return false;
        latest = at->from - own->duration;
    }
    return true;
}

static bool propagate(sd_kernel *kernel, sd_propagator *base) {
    cumulative *self = (cumulative *)base;
    const step *highest = make_profile(kernel, self);
    if (!highest) return true;
    int64_t capacity = upper(kernel, self->capacity);
    if (highest->height > lower(kernel, self->capacity)) {
        sd_wide needed = SD_MIN(highest->height, (sd_wide)capacity + 1);
        int64_t middle = highest->from + (highest->to - 1 - highest->from) / 2;
        premise_load(kernel, self, highest, middle, middle, needed);
        if (!conclude(kernel, at_least(self->capacity, needed))) return false;
    }
    for (uint32_t id = 0; id < self->count; id++) {
        const shape *own = &self->shapes[id];
        int64_t room = capacity - own->demand;
        if (own->earliest == own->latest || own->duration == 0 || highest->height <= room) continue;
        kernel->work += 8;
        if (!delay(kernel, self, id, room) || !advance(kernel, self, id, room) ||
            !sd_kernel_tick(kernel))
            return false;
    }
    return true;
}

void sd_post_cumulative(sd_kernel *kernel, const sd_activity *tasks, uint32_t count,
                        sd_view capacity) {
    static const sd_propagator_type type = {propagate, NULL, SD_CHEAP};
    cumulative *self = sd_kernel_propagator(kernel, &type, sizeof *self);
    if (!self) return;
    *self = (cumulative){self->base, tasks, count, .capacity = capacity};
    if (!SD_NEW(kernel, self->shapes, count) || !SD_NEW(kernel, self->sure, count) ||
        !SD_NEW(kernel, self->order, count) || !SD_NEW(kernel, self->listed, count) ||
        !SD_NEW(kernel, self->changes, 2 * (size_t)count) ||
        !SD_NEW(kernel, self->steps, 2 * (size_t)count))
        return;
    sd_kernel_subscribe(kernel, &self->base, capacity.side ^ 1, SD_ON_BOUND);
    for (uint32_t id = 0; id < count; id++) {
        self->changes[id] = (sd_keyed){-lower(kernel, tasks[id].demand), id};
        subscribe_bounds(kernel, &self->base, tasks[id].start);
        sd_kernel_subscribe(kernel, &self->base, tasks[id].duration.side, SD_ON_BOUND);
        sd_kernel_subscribe(kernel, &self->base, tasks[id].demand.side, SD_ON_BOUND);
    }
    sd_sort_keyed(kernel->run, self->changes, count);
    for (uint32_t i = 0; i < count; i++) self->order[i] = self->changes[i].id;
}
