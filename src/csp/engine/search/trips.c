#include "csp/engine/search/trips.h"

#include "csp/engine/kernel/sort.h"
#include "csp/engine/relaxation/cuts.h"

#include <string.h>

enum {
    FEWEST_PLACES = 5,
    MOST_PLACES = 2048,
    LONGEST_STRETCH = 10,
    MOST_STRETCHES = 3,
    BLINK_ODDS = 64, /* of overlooking a place to insert at */
    FIRST_ROUND_PER_PLACE = 20,
};
#define HOT 0.5 /* times the mean cost of a short arc */
#define COLD 0.02

typedef struct stop {
    uint32_t next, previous; /* SD_NO_ID while it is torn out */
    uint32_t depot;          /* where its trip began */
    int64_t load;            /* at a depot: of that trip */
} stop;

typedef struct plan {
    stop *stops;
    double cost; /* with penalties */
} plan;

struct sd_trips {
    sd_kernel *kernel;
    sd_random random;
    sd_load load;
    uint32_t count;
    float *costs, *costs_into; /* by origin, then destination; and the other way round */
    double penalty;            /* for a forbidden arc, or a unit of overload */
    double scale;
    uint32_t *nearest; /* for each place, all of them */
    plan trial, current, best;
    sd_keyed *torn;
    uint32_t torn_count;
    uint64_t step, round_length;
};

static uint32_t below(sd_trips *self, uint32_t bound) {
    return (uint32_t)sd_random_below(&self->random, bound);
}

static float cost_of(const sd_trips *self, uint32_t from, uint32_t to) {
    return self->costs[(size_t)from * self->count + to];
}

static int64_t demand_of(const sd_trips *self, uint32_t place) {
    return self->load.demands ? self->load.demands[place] : 0;
}

static bool is_depot(const sd_trips *self, uint32_t place) {
    return self->load.demands ? self->load.demands[place] == 0 : place == 0;
}

static double overload_cost(const sd_trips *self, int64_t load) {
    return load > self->load.capacity ? self->penalty * (double)(load - self->load.capacity) : 0;
}

static void copy_plan(const sd_trips *self, plan *to, const plan *from) {
    memcpy(to->stops, from->stops, self->count * sizeof *to->stops);
    to->cost = from->cost;
}

static void tear_out(sd_trips *self, uint32_t place) {
    stop *stops = self->trial.stops, *own = &stops[place];
    stops[own->previous].next = own->next;
    stops[own->next].previous = own->previous;
    stops[own->depot].load -= demand_of(self, place);
    own->next = SD_NO_ID;
    self->torn[self->torn_count++].id = place;
}

static void ruin(sd_trips *self) {
    const stop *stops = self->trial.stops;
    const uint32_t *nearest = self->nearest + (size_t)below(self, self->count) * self->count;
    uint32_t wanted = 1 + below(self, MOST_STRETCHES), last_depot = SD_NO_ID;
    for (uint32_t i = 0; i < self->count && wanted > 0; i++) {
        uint32_t place = nearest[i], length = 1 + below(self, LONGEST_STRETCH);
        if (is_depot(self, place) || stops[place].next == SD_NO_ID ||
            (self->load.demands && stops[place].depot == last_depot))
            continue;
        last_depot = stops[place].depot;
        for (uint32_t back = below(self, length);
             back > 0 && !is_depot(self, stops[place].previous); back--)
            place = stops[place].previous;
        for (uint32_t next; length > 0 && !is_depot(self, place); length--, place = next) {
            next = stops[place].next;
            tear_out(self, place);
        }
        wanted--;
    }
}

static void put_back(sd_trips *self, uint32_t place) {
    stop *stops = self->trial.stops;
    const float *out = self->costs + (size_t)place * self->count;
    const float *in = self->costs_into + (size_t)place * self->count;
    int64_t demand = demand_of(self, place);
    uint32_t best = SD_NO_ID;
    double least = INFINITY;
    for (uint32_t before = 0; before < self->count; before++) {
        uint32_t after = stops[before].next;
        if (after == SD_NO_ID) continue;
        double rise = (double)in[before] + out[after] - cost_of(self, before, after);
        if (rise >= least) continue;
        int64_t load = stops[stops[before].depot].load;
        rise += overload_cost(self, load + demand) - overload_cost(self, load);
        if (best == SD_NO_ID || (rise < least && below(self, BLINK_ODDS)))
            least = rise, best = before;
    }
    stops[place] = (stop){stops[best].next, best, stops[best].depot};
    stops[stops[best].next].previous = place;
    stops[best].next = place;
    stops[stops[best].depot].load += demand;
    self->kernel->work += self->count / 2 + 8;
}

/* In random order, or the most demanding first. */
static void recreate(sd_trips *self) {
    bool is_by_demand = below(self, 2);
    for (sd_keyed *own = self->torn; own < self->torn + self->torn_count; own++)
        own->key = below(self, 1024) - (is_by_demand ? 1024 * demand_of(self, own->id) : 0);
    sd_sort_keyed(NULL, self->torn, self->torn_count);
    for (uint32_t i = 0; i < self->torn_count && sd_kernel_tick(self->kernel); i++)
        put_back(self, self->torn[i].id);
    self->torn_count = 0;
    self->trial.cost = 0;
    for (uint32_t place = 0; place < self->count && !is_halted(self->kernel); place++)
        self->trial.cost += cost_of(self, place, self->trial.stops[place].next) +
                            overload_cost(self, self->trial.stops[place].load);
}

static bool breaks_nothing(const sd_trips *self, const plan *own) {
    for (uint32_t place = 0; place < self->count; place++) {
        sd_flag arc = choice_flag(self->load.tour->successors[place], own->stops[place].next);
        if (is_false(self->kernel, raised(arc)) || own->stops[place].load > self->load.capacity)
            return false;
    }
    return true;
}

static void write_guide(const sd_trips *self, int64_t *guide) {
    for (uint32_t place = 0; place < self->count; place++) {
        sd_choice successor = self->load.tour->successors[place];
        guide_to(guide, successor.domain, choice_rank(successor, self->best.stops[place].next));
    }
}

/* Each round cools down from the best plan, and is half as long again as the last. */
bool sd_trips_run(sd_trips *trips, uint64_t work_limit, int64_t *guide) {
    double record = trips->best.cost;
    while (trips->kernel->work < work_limit) {
        if (++trips->step == trips->round_length) {
            trips->step = 0;
            trips->round_length += trips->round_length / 2;
            copy_plan(trips, &trips->current, &trips->best);
        }
        copy_plan(trips, &trips->trial, &trips->current);
        ruin(trips);
        recreate(trips);
        if (!sd_kernel_tick(trips->kernel)) return false;
        trips->kernel->work += trips->count + 32;
        double heat =
            trips->scale * HOT * pow(COLD / HOT, (double)trips->step / (double)trips->round_length);
        if (trips->trial.cost >
            trips->current.cost - heat * log(1 - sd_random_unit(&trips->random)))
            continue;
        copy_plan(trips, &trips->current, &trips->trial);
        if (trips->trial.cost < trips->best.cost) copy_plan(trips, &trips->best, &trips->trial);
    }
    if (trips->best.cost >= record || !breaks_nothing(trips, &trips->best)) return false;
    write_guide(trips, guide);
    return true;
}

static sd_status read_costs(sd_trips *self, const sd_standing *standings) {
    size_t count = self->count;
    const sd_choice *successors = self->load.tour->successors;
    for (size_t from = 0; from < count; from++)
        for (size_t to = 0; to < count; to++) {
            self->costs[from * count + to] = standings[choice_flag(successors[from], to) / 2].pull;
            self->penalty = fmax(self->penalty, 1 + 4 * fabsf(self->costs[from * count + to]));
        }
    for (uint32_t from = 0; from < count; from++) {
        SD_TRY(sd_tick(self->kernel->run, 16 * (int64_t)count));
        for (uint32_t to = 0; to < count; to++) {
            float *cost = &self->costs[from * count + to];
            if (is_false(self->kernel, raised(choice_flag(successors[from], to))))
                *cost = (float)self->penalty;
            self->costs_into[to * count + from] = *cost;
            self->torn[to] =
                (sd_keyed){to == from ? INT64_MIN : (int64_t)(*cost / self->penalty * 1e12), to};
        }
        sd_sort_keyed(NULL, self->torn, count);
        for (size_t i = 0; i < count; i++) self->nearest[from * count + i] = self->torn[i].id;
        uint32_t near = self->torn[FEWEST_PLACES - 2].id;
        self->scale += fabs(fmin(cost_of(self, from, near), self->penalty / 4)) / (double)count;
    }
    return SD_OK;
}

/* The depots form a ring, and every other place is put in. */
static void make_first_plan(sd_trips *self) {
    stop *stops = self->trial.stops;
    uint32_t first = SD_NO_ID, last = 0;
    for (uint32_t place = 0; place < self->count; place++) {
        stops[place].next = SD_NO_ID;
        if (!is_depot(self, place)) {
            self->torn[self->torn_count++].id = place;
            continue;
        }
        if (first == SD_NO_ID) first = last = place;
        stops[place] = (stop){first, last, place};
        stops[last].next = stops[first].previous = place;
        stops[place].next = first;
        last = place;
    }
    recreate(self);
    copy_plan(self, &self->current, &self->trial);
    copy_plan(self, &self->best, &self->trial);
    self->best.cost = INFINITY;
}

sd_status sd_trips_init(sd_order *order, sd_trips **trips) {
    sd_run *run = order->kernel->run;
    const sd_tour *tour = &order->program->tours.items[0];
    size_t count = tour->count;
    if (count < FEWEST_PLACES || count > MOST_PLACES) return SD_OK;
    sd_trips *self;
    SD_TRY(SD_ALLOC(run, self, 1));
    *self = (sd_trips){order->kernel, order->random, .count = tour->count,
                       .round_length = FIRST_ROUND_PER_PLACE * count};
    SD_TRY(sd_cuts_find_load(order->kernel, tour, &self->load));
    SD_TRY(SD_ALLOC(run, self->costs, count * count));
    SD_TRY(SD_ALLOC(run, self->costs_into, count * count));
    SD_TRY(SD_ALLOC(run, self->nearest, count * count));
    SD_TRY(SD_ALLOC(run, self->torn, count));
    SD_TRY(SD_ALLOC(run, self->trial.stops, 3 * count));
    self->current.stops = self->trial.stops + count;
    self->best.stops = self->current.stops + count;
    SD_TRY(read_costs(self, order->standings));
    make_first_plan(self);
    *trips = self;
    return sd_run_poll(run);
}
