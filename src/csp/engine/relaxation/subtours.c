/* Finds sets of places that the relaxed tour enters less than once. Places joined by a whole arc
 * are merged first; the rest is Stoer and Wagner's minimum cut, O(n^3) in what is left. */
#include "csp/engine/relaxation/cuts.h"

#define LEAST_VIOLATION 0.02

typedef struct network {
    sd_linear *linear;
    const sd_tour *tour;
    uint32_t count;
    double *flow;     /* between merged places, both ways together */
    double *pull;     /* in a phase: the flow from the places taken so far */
    uint32_t *leader; /* of each place */
    uint32_t *leaders, leader_count;
    uint64_t work;
} network;

static double *flow_from(const network *self, uint32_t place) {
    return self->flow + (size_t)place * self->count;
}

static void read_flow(network *self, const sd_simplex *lp) {
    for (uint32_t from = 0; from < self->count; from++) {
        sd_choice successor = self->tour->successors[from];
        self->leader[from] = self->leaders[from] = from;
        SD_EACH_ALIVE(rank, successor.domain) {
            uint32_t column = self->linear->column_of[flag_of(successor.domain, rank) / 2];
            double flow = column ? lp->unknowns[column - 1].value : 1;
            uint32_t to = (uint32_t)choice_value(successor, rank);
            flow_from(self, from)[to] += flow;
            flow_from(self, to)[from] += flow;
        }
    }
}

/* The arcs within the smaller side number less than its places. */
static void add_cut(network *self, uint32_t leader) {
    uint32_t size = 0;
    for (uint32_t place = 0; place < self->count; place++) size += self->leader[place] == leader;
    bool is_inside = 2 * size <= self->count;
    if (!is_inside) size = self->count - size;
    for (uint32_t from = 0; from < self->count; from++) {
        if ((self->leader[from] == leader) != is_inside) continue;
        for (uint32_t to = 0; to < self->count; to++)
            if ((self->leader[to] == leader) == is_inside)
                sd_linear_add(self->linear, 1, choice_flag(self->tour->successors[from], to));
    }
    self->work += (uint64_t)size * self->count;
    sd_linear_keep(self->linear, -SD_UNBOUNDED, size - 1);
}

/* Merges the leader at `index` into another, and cuts that off if too little leaves it. */
static bool merge(network *self, uint32_t into, uint32_t index) {
    uint32_t gone = self->leaders[index];
    self->leaders[index] = self->leaders[--self->leader_count];
    for (uint32_t place = 0; place < self->count; place++)
        if (self->leader[place] == gone) self->leader[place] = into;
    double degree = 0;
    for (uint32_t i = 0; i < self->leader_count; i++) {
        uint32_t other = self->leaders[i];
        if (other == into) continue;
        degree += flow_from(self, other)[into] = flow_from(self, into)[other] +=
            flow_from(self, gone)[other];
    }
    self->work += self->count;
    if (self->leader_count == 1 || degree > 2 - LEAST_VIOLATION) return false;
    add_cut(self, into);
    return true;
}

static bool merge_whole_arcs(network *self) {
    bool has_cut = false;
    for (uint32_t i = 0; i < self->leader_count; i++)
        for (uint32_t j = i + 1; j < self->leader_count; j++)
            if (flow_from(self, self->leaders[i])[self->leaders[j]] > 1 - 1e-6) {
                has_cut |= merge(self, self->leaders[i], j);
                j = i;
            }
    return has_cut;
}

/* Orders the leaders by how tightly each is tied to those before it, and merges the last two. */
static void run_phase(network *self) {
    uint32_t *leaders = self->leaders, count = self->leader_count;
    for (uint32_t i = 0; i < count; i++) self->pull[leaders[i]] = 0;
    for (uint32_t taken = 1; taken < count; taken++) {
        const double *flow = flow_from(self, leaders[taken - 1]);
        uint32_t best = taken;
        for (uint32_t i = taken; i < count; i++)
            if ((self->pull[leaders[i]] += flow[leaders[i]]) > self->pull[leaders[best]]) best = i;
        uint32_t next = leaders[best];
        leaders[best] = leaders[taken];
        leaders[taken] = next;
    }
    self->work += (uint64_t)count * count / 2;
    merge(self, leaders[count - 2], count - 1);
}

uint64_t sd_cuts_tour(sd_linear *linear, const sd_simplex *lp, const sd_load *load) {
    const sd_tour *tour = load->tour;
    sd_run *run = linear->kernel->run;
    size_t count = tour->count;
    network self = {linear, tour, tour->count, .leader_count = tour->count,
                    .work = count * count / 2};
    if (SD_RESIZE(run, self.flow, count * count + count) == SD_OK &&
        SD_RESIZE(run, self.leader, 2 * count) == SD_OK) {
        self.pull = self.flow + count * count;
        self.leaders = self.leader + count;
        read_flow(&self, lp);
        self.work += sd_cuts_capacity(linear, self.flow, load);
        if (!merge_whole_arcs(&self))
            while (self.leader_count > 2 && sd_tick(run, (int64_t)(count * count / 8)) == SD_OK)
                run_phase(&self);
    }
    sd_block_free(self.flow);
    sd_block_free(self.leader);
    return self.work;
}
