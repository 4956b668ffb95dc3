/* Overload checking on any resource, and edge finding on one that holds a task at a time (Nuijten's
 * O(n^2) form; explained as in Vilím, "Computing explanations for the unary resource constraint").
 * The tasks that must lie within a window need their energy there. If one more would not fit, it
 * ends after them all. Deadlines are the release times of the mirrored tasks. */
#include "csp/engine/kernel/sort.h"
#include "csp/engine/propagators/propagators.h"

#define LARGEST (INT64_C(1) << 24) /* of a capacity or demand; times may be 2^10 times that */
enum {
    MOST_TASKS = 400, /* with more, only the last deadline is checked */
    MOST_CHECKED_TASKS = 1 << 20,
};

typedef struct job {
    sd_view start[2]; /* as it is, and with time mirrored */
    int64_t duration, energy;
} job;

typedef struct window {
    int64_t release, deadline, energy;
    int64_t later_energy; /* of the tasks from this one on that meet the deadline at hand */
    uint32_t id;
} window;

typedef struct energy {
    sd_propagator base;
    job *jobs;
    uint32_t count;
    int64_t capacity;
    sd_keyed *by_release[2];
    window *windows; /* by release */
    int direction;
} energy;

/* The tasks from place `first` on that meet `deadline` lie within `from` and `to`. */
static void premise_within(sd_kernel *kernel, const energy *self, uint32_t first, int64_t deadline,
                           int64_t from, int64_t to) {
    for (uint32_t i = first; i < self->count; i++) {
        if (self->windows[i].deadline > deadline) continue;
        const job *own = &self->jobs[self->windows[i].id];
        premise(kernel, at_least(own->start[self->direction], from));
        premise(kernel, at_most(own->start[self->direction], to - own->duration));
    }
}

/* The task at `place`, and those from `first` on that meet the deadline, cannot all meet it. So it
 * starts after those from `tail` on, which take the longest to finish. */
static bool put_last(sd_kernel *kernel, const energy *self, uint32_t place, uint32_t first,
                     uint32_t tail, int64_t deadline) {
    const window *own = &self->windows[place], *rest = &self->windows[tail];
    sd_view start = self->jobs[own->id].start[self->direction];
    sd_literal after = at_least(start, rest->release + rest->later_energy);
    if (is_true(kernel, after)) return true;
    int64_t from = self->windows[first].release;
    int64_t to = from + self->windows[first].later_energy + own->energy - 1;
    premise(kernel, at_least(start, from));
    premise_within(kernel, self, first, deadline, from, to);
    if (rest->release > from) premise_within(kernel, self, tail, deadline, rest->release, to);
    return conclude(kernel, after);
}

static int64_t finish(const window *at) { return at->release + at->later_energy; }

static uint32_t longest_tail(const energy *self, uint32_t first, int64_t deadline) {
    uint32_t tail = SD_NO_ID;
    for (uint32_t i = first; i < self->count; i++)
        if (self->windows[i].deadline <= deadline &&
            (tail == SD_NO_ID || finish(&self->windows[i]) >= finish(&self->windows[tail])))
            tail = i;
    return tail;
}

/* `end` is the earliest time by which all tasks that meet the deadline can be done. */
static bool find_edges(sd_kernel *kernel, const energy *self, int64_t deadline, int64_t end) {
    uint32_t tightest = SD_NO_ID;
    for (uint32_t i = 0; i < self->count && self->windows[i].release < end; i++) {
        const window *own = &self->windows[i];
        if (own->deadline <= deadline) {
            if (tightest == SD_NO_ID || finish(own) >= finish(&self->windows[tightest]))
                tightest = i;
            continue;
        }
        uint32_t first = SD_NO_ID;
        if (tightest != SD_NO_ID && finish(&self->windows[tightest]) + own->energy > deadline)
            first = tightest;
        else if (own->later_energy > 0 && finish(own) + own->energy > deadline) first = i;
        if (first != SD_NO_ID &&
            !put_last(kernel, self, i, first, longest_tail(self, first, deadline), deadline))
            return false;
    }
    return true;
}

static bool check_deadline(sd_kernel *kernel, energy *self, int64_t deadline) {
    int64_t total = 0, end = INT64_MIN, longest_other = 0;
    for (uint32_t i = self->count; i-- > 0;) {
        window *own = &self->windows[i];
        bool is_within = own->deadline <= deadline;
        own->later_energy = total += is_within ? own->energy : 0;
        if (!is_within) {
            if (own->release < deadline) longest_other = SD_MAX(longest_other, own->energy);
            continue;
        }
        end = SD_MAX(end, finish(own));
        if (total <= self->capacity * (deadline - own->release)) continue;
        int64_t to = own->release + (total - 1) / self->capacity;
        premise_within(kernel, self, i, deadline, own->release, to);
        return conclude(kernel, SD_FALSE);
    }
    return self->capacity > 1 || longest_other == 0 || find_edges(kernel, self, deadline, end);
}

static bool sweep(sd_kernel *kernel, energy *self, int direction) {
    self->direction = direction;
    for (uint32_t i = 0; i < self->count; i++) {
        sd_keyed entry = self->by_release[direction][i];
        const job *own = &self->jobs[entry.id];
        self->windows[i] = (window){entry.key, upper(kernel, own->start[direction]) + own->duration,
                                    own->energy, 0, entry.id};
    }
    if (self->count > MOST_TASKS) {
        int64_t latest = INT64_MIN;
        for (uint32_t i = 0; i < self->count; i++)
            latest = SD_MAX(latest, self->windows[i].deadline);
        kernel->work += 16 * (uint64_t)self->count;
        return check_deadline(kernel, self, latest);
    }
    kernel->work += (uint64_t)self->count * self->count;
    for (uint32_t i = 0; i < self->count; i++)
        if (!check_deadline(kernel, self, self->windows[i].deadline)) return false;
    return true;
}

static bool propagate(sd_kernel *kernel, sd_propagator *base) {
    energy *self = (energy *)base;
    for (int direction = 0; direction < (self->capacity == 1 ? 2 : 1); direction++) {
        sd_keyed *items = self->by_release[direction];
        for (uint32_t i = 0; i < self->count; i++)
            items[i].key = lower(kernel, self->jobs[items[i].id].start[direction]);
        if (sd_sort_keyed(kernel->run, items, self->count) != SD_OK ||
            !sweep(kernel, self, direction))
            return false;
    }
    return true;
}

static bool is_modest(const sd_kernel *kernel, const sd_activity *task) {
    return lower(kernel, task->start) > -(LARGEST << 10) &&
           upper(kernel, task->start) < LARGEST << 10 &&
           (sd_wide)lower(kernel, task->duration) * lower(kernel, task->demand) < LARGEST << 10;
}

void sd_post_energy(sd_kernel *kernel, const sd_activity *tasks, uint32_t count, int64_t capacity) {
    static const sd_propagator_type type = {propagate, NULL, SD_COSTLY, SD_WHILE_IT_PRUNES};
    if (count > MOST_CHECKED_TASKS || capacity < 1 || capacity > LARGEST) return;
    energy *self = sd_kernel_propagator(kernel, &type, sizeof *self);
    if (!self || !SD_NEW(kernel, self->jobs, count) || !SD_NEW(kernel, self->windows, count) ||
        !SD_NEW(kernel, self->by_release[0], count) || !SD_NEW(kernel, self->by_release[1], count))
        return;
    self->capacity = capacity;
    for (const sd_activity *task = tasks; task < tasks + count; task++) {
        int64_t duration = lower(kernel, task->duration), demand = lower(kernel, task->demand);
        if (duration == 0 || demand == 0 || demand > capacity || !is_modest(kernel, task)) continue;
        uint32_t id = self->count++;
        sd_view mirrored = negated(shifted(task->start, duration));
        self->jobs[id] = (job){{task->start, mirrored}, duration, duration * demand};
        self->by_release[0][id].id = self->by_release[1][id].id = id;
        subscribe_bounds(kernel, &self->base, task->start);
    }
}
