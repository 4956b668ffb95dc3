/* No path of chosen arcs may close before it takes in every place (Caseau and Laburthe, "Solving
 * small TSPs with constraints", 1997). O(n) a run. */
#include "csp/engine/propagators/propagators.h"

#include <string.h>

typedef struct circuit {
    sd_propagator base;
    const sd_choice *successors;
    uint32_t count;
    uint32_t *next; /* scratch: the chosen successor, or SD_NO_ID */
    uint8_t *marks;
} circuit;

enum { IS_ENTERED = 1, IS_VISITED = 2 };

/* Forbids the arc back to `start` from the end of its path, or from the last place of its cycle. */
static bool keep_open(sd_kernel *kernel, circuit *self, uint32_t start) {
    uint32_t end = start, length = 1;
    for (; self->next[end] != SD_NO_ID && self->next[end] != start; length++) {
        end = self->next[end];
        self->marks[end] |= IS_VISITED;
    }
    return length == self->count ||
           infer(kernel, lowered(choice_flag(self->successors[end], start)),
                 later(&self->base, start));
}

static bool propagate(sd_kernel *kernel, sd_propagator *base) {
    circuit *self = (circuit *)base;
    kernel->work += 3 * (uint64_t)self->count;
    memset(self->marks, 0, self->count);
    for (uint32_t place = 0; place < self->count; place++) {
        sd_choice successor = self->successors[place];
        self->next[place] = SD_NO_ID;
        if (successor.domain->size > 1) continue;
        self->next[place] = (uint32_t)lower(kernel, successor.view);
        self->marks[self->next[place]] = IS_ENTERED;
    }
    for (uint32_t place = 0; place < self->count; place++)
        if (!self->marks[place] && self->next[place] != SD_NO_ID && !keep_open(kernel, self, place))
            return false;
    for (uint32_t place = 0; place < self->count; place++)
        if (self->marks[place] == IS_ENTERED && !keep_open(kernel, self, place)) return false;
    return true;
}

static void explain(sd_kernel *kernel, sd_propagator *base, sd_literal literal, uint32_t start,
                    uint32_t time) {
    const circuit *self = (circuit *)base;
    for (uint32_t place = start;;) {
        sd_choice successor = self->successors[place];
        uint32_t rank = chosen_at(kernel, successor.domain, time);
        if (rank == SD_NO_ID) return;
        place = (uint32_t)choice_value(successor, rank);
        if (place == start) return;
        premise(kernel, raised(flag_of(successor.domain, rank)));
    }
}

void sd_post_circuit(sd_kernel *kernel, const sd_choice *successors, uint32_t count) {
    static const sd_propagator_type type = {propagate, explain, SD_CHEAP};
    circuit *self = sd_kernel_propagator(kernel, &type, sizeof *self);
    if (!self || !SD_NEW(kernel, self->next, count) || !SD_NEW(kernel, self->marks, count)) return;
    self->successors = successors;
    self->count = count;
    for (uint32_t place = 0; place < count; place++) {
        const sd_domain *domain = successors[place].domain;
        if (count > 1) sd_kernel_require(kernel, lowered(choice_flag(successors[place], place)));
        for (uint32_t rank = 0; rank < domain->count; rank++)
            sd_kernel_subscribe(kernel, &self->base, flag_of(domain, rank), SD_ON_BOUND);
    }
}
