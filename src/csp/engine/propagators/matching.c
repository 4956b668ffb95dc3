/* Domain consistency for `all_different` (Régin, AAAI 1994), with sets as machine words. A matching
 * gives each variable a value; a value leads to the others that its variable could take instead.
 * The values reached from one, if none is free, are a Hall set: other variables lose them. */
#include "csp/engine/propagators/propagators.h"

enum { MOST_VALUES = 64, NONE = 0xff };

typedef struct member {
    sd_domain *domain;
    uint8_t *values; /* by rank; NONE if it was gone from the start */
    uint64_t all;    /* the values that it had then */
    sd_flag flags[MOST_VALUES];
} member;

typedef struct hall_set {
    uint64_t members, values;
} hall_set;

typedef struct matching {
    sd_propagator base;
    member *members;
    uint32_t count;
    uint64_t options[MOST_VALUES];                      /* by member */
    uint8_t value_of[MOST_VALUES], holder[MOST_VALUES]; /* the matching, which is kept as a hint */
    uint64_t taken;
    SD_VEC(hall_set) sets;
    uint64_t set_count; /* how many of them are reasons now */
} matching;

#define EACH_BIT(index, set)                                                                       \
    for (uint64_t rest_ = (set), index; rest_ && (index = lowest_bit(rest_), true);                \
         rest_ &= rest_ - 1)

static bool augment(matching *self, uint64_t id, uint64_t *visited) {
    uint64_t free = self->options[id] & ~self->taken, value = NONE;
    if (free) value = lowest_bit(free);
    for (uint64_t rest; value == NONE && (rest = self->options[id] & ~*visited);) {
        *visited |= rest & -rest;
        if (augment(self, self->holder[lowest_bit(rest)], visited)) value = lowest_bit(rest);
    }
    if (value == NONE) return false;
    self->taken |= UINT64_C(1) << value;
    self->holder[value] = (uint8_t)id;
    self->value_of[id] = (uint8_t)value;
    return true;
}

static uint64_t holders(const matching *self, uint64_t values) {
    uint64_t members = 0;
    EACH_BIT(value, values) members |= UINT64_C(1) << self->holder[value];
    return members;
}

static bool remember(sd_kernel *kernel, matching *self, hall_set set, sd_reason *reason) {
    self->sets.count = self->set_count;
    if (SD_PUSH(kernel->run, self->sets, set) != SD_OK) return false;
    save(kernel, &self->set_count);
    *reason = later(&self->base, (uint32_t)self->set_count++);
    return true;
}

/* Returns the members that are not fixed; the groups have dealt with the others. */
static uint64_t read_options(sd_kernel *kernel, matching *self) {
    uint64_t open = 0;
    for (uint32_t id = 0; id < self->count; id++) {
        const member *own = &self->members[id];
        if (own->domain->size == 1) continue;
        uint64_t options = 0;
        SD_EACH_ALIVE(rank, own->domain) options |= bit(own->values[rank]);
        self->options[id] = options;
        open |= bit(id);
        kernel->work += 4 + own->domain->size;
    }
    return open;
}

static bool match(sd_kernel *kernel, matching *self, uint64_t open) {
    uint64_t unmatched = 0;
    self->taken = 0;
    EACH_BIT(id, open) {
        uint8_t value = self->value_of[id];
        if (self->options[id] & ~self->taken & bit(value)) {
            self->taken |= bit(value);
            self->holder[value] = (uint8_t)id;
        } else {
            unmatched |= UINT64_C(1) << id;
        }
    }
    EACH_BIT(id, unmatched) {
        uint64_t visited = 0;
        if (augment(self, id, &visited)) continue;
        sd_reason reason;
        hall_set crowded = {holders(self, visited) | UINT64_C(1) << id, visited};
        return remember(kernel, self, crowded, &reason) && infer(kernel, SD_FALSE, reason);
    }
    return true;
}

static uint64_t reached_from(const matching *self, uint64_t values) {
    for (uint64_t done = 0, next; (next = values & ~done);) {
        done |= next & -next;
        values |= self->options[self->holder[lowest_bit(next)]];
    }
    return values;
}

/* `targets`, and those of the values `among` that lead to them. */
static uint64_t leading_to(const matching *self, uint64_t targets, uint64_t among) {
    for (uint64_t before = 0; before != targets;) {
        before = targets;
        EACH_BIT(value, among & ~targets) {
            if (self->options[self->holder[value]] & targets) targets |= UINT64_C(1) << value;
        }
    }
    return targets;
}

/* Takes a Hall set's values from the other members. */
static bool isolate(sd_kernel *kernel, matching *self, uint64_t open, uint64_t values) {
    hall_set set = {holders(self, values), values};
    sd_reason reason = {0};
    EACH_BIT(id, open & ~set.members) {
        uint64_t lost = self->options[id] & values;
        if (lost && !reason.kind && !remember(kernel, self, set, &reason)) return false;
        for (; lost; lost &= lost - 1)
            if (!infer(kernel, lowered(self->members[id].flags[lowest_bit(lost)]), reason))
                return false;
        self->options[id] &= ~values;
    }
    return true;
}

static bool propagate(sd_kernel *kernel, sd_propagator *base) {
    matching *self = (matching *)base;
    uint64_t open = read_options(kernel, self);
    if (!match(kernel, self, open)) return false;
    for (uint64_t tight = ~leading_to(self, ~self->taken, self->taken); tight;) {
        uint64_t start = tight & -tight, reached = reached_from(self, start);
        uint64_t beyond = reached & ~leading_to(self, start, reached);
        while (beyond) { /* goes on to a component that leads to no other */
            start = beyond & -beyond;
            reached = reached_from(self, start);
            beyond = reached & ~leading_to(self, start, reached);
        }
        kernel->work += self->count;
        if (!isolate(kernel, self, open, reached)) return false;
        tight &= ~reached;
    }
    return true;
}

static void explain(sd_kernel *kernel, sd_propagator *base, sd_literal literal, uint32_t data,
                    uint32_t time) {
    const matching *self = (matching *)base;
    hall_set set = self->sets.items[data];
    EACH_BIT(id, set.members) {
        const member *own = &self->members[id];
        for (uint64_t gone = own->all & ~set.values; gone; gone &= gone - 1)
            premise(kernel, lowered(own->flags[lowest_bit(gone)]));
    }
}

/* Numbers the values as they are met. Returns false if there are too many. */
static bool enrol(sd_kernel *kernel, member *own, sd_choice choice, int64_t *values,
                  uint32_t *value_count) {
    own->domain = choice.domain;
    if (!SD_NEW(kernel, own->values, choice.domain->count)) return false;
    for (uint32_t rank = 0; rank < choice.domain->count; rank++) {
        own->values[rank] = NONE;
        if (is_false(kernel, raised(flag_of(choice.domain, rank)))) continue;
        uint32_t index = 0;
        while (index < *value_count && values[index] != choice_value(choice, rank)) index++;
        if (index == MOST_VALUES) return false;
        if (index == *value_count) values[(*value_count)++] = choice_value(choice, rank);
        own->values[rank] = (uint8_t)index;
        own->flags[index] = flag_of(choice.domain, rank);
        own->all |= bit(index);
    }
    return true;
}

void sd_post_matching(sd_kernel *kernel, const sd_choice *choices, uint32_t count) {
    static const sd_propagator_type type = {propagate, explain, SD_COSTLY, SD_WHILE_IT_PRUNES};
    member *members;
    int64_t values[MOST_VALUES];
    uint32_t value_count = 0;
    if (count > MOST_VALUES || !SD_NEW(kernel, members, count)) return;
    for (uint32_t id = 0; id < count; id++)
        if (!enrol(kernel, &members[id], choices[id], values, &value_count)) return;
    matching *self = sd_kernel_propagator(kernel, &type, sizeof *self);
    if (!self) return;
    self->members = members;
    self->count = count;
    for (uint32_t id = 0; id < count; id++)
        sd_kernel_subscribe(kernel, &self->base, members[id].domain->side, SD_ON_VALUE);
}
