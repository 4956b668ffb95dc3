#include "generator.h"

#include "model/csp/builder.h"
#include "model/csp/evaluate.h"

enum { MOST_CONSTRAINTS = 80, MOST_OPERANDS = 40, MOST_ASSIGNMENTS = 30000 };
typedef enum theme { MIXED, FAR_OUT, LINEAR, TASKS, TOUR, COLOURS, THEMES } theme;

typedef struct generator {
    sd_csp_builder builder;
    sd_random *random;
    theme theme;
    bool has_loads;
    uint32_t wording; /* of the limits on bins */
    uint32_t count;   /* of variables */
    sd_csp_domain *domains;
    sd_csp_constraint *constraints;
    uint32_t constraint_count;
    SD_VEC(sd_csp_value) planted; /* by node: under an assignment that is meant to be a solution */
} generator;

static int64_t between(generator *self, int64_t min, int64_t max) {
    return min + (int64_t)sd_random_below(self->random, (uint64_t)(max - min + 1));
}

static uint32_t below(generator *self, uint32_t bound) {
    return (uint32_t)between(self, 0, bound - 1);
}
static bool one_in(generator *self, uint32_t odds) { return below(self, odds) == 0; }
static uint32_t variable(generator *self) { return below(self, self->count); }
static uint32_t number(generator *self, int64_t value) {
    return sd_csp_make_int(&self->builder, value);
}

static void *allocate(generator *self, size_t count, size_t size) {
    return sd_arena_alloc(&self->builder.run->arena, count, size);
}

static uint32_t binary(generator *self, sd_csp_op op, uint32_t a, uint32_t b) {
    return sd_csp_make_binary(&self->builder, op, a, b);
}

static uint32_t plus(generator *self, uint32_t node, int64_t offset) {
    return sd_csp_make_affine(&self->builder, node, 1, offset);
}

static uint32_t make(generator *self, sd_csp_op op, const uint32_t *operands, uint32_t count) {
    return sd_csp_make(&self->builder,
                       (sd_csp_node){(uint8_t)op, .count = count, .operands = operands});
}

static int64_t planted_value(generator *self, uint32_t node) {
    int64_t scratch[2 * MOST_OPERANDS];
    while (self->planted.count <= node) {
        const sd_csp_node *next = sd_csp_node_at(&self->builder, (uint32_t)self->planted.count);
        sd_csp_value value = sd_csp_evaluate(next, self->planted.items, scratch);
        (void)SD_PUSH(self->builder.run, self->planted, value);
    }
    return self->planted.items[node].integer;
}

/* Mostly keeps the constraint only if the planted assignment satisfies it. */
static void require(generator *self, uint32_t node) {
    if (self->constraint_count < MOST_CONSTRAINTS && (planted_value(self, node) || one_in(self, 8)))
        self->constraints[self->constraint_count++] = (sd_csp_constraint){node};
}

static sd_csp_domain random_set(generator *self, int64_t from, uint32_t size) {
    int64_t *values = allocate(self, size, sizeof *values), step = one_in(self, 4) ? 300 : 3;
    for (uint32_t i = 0; i < size; i++)
        values[i] = i ? values[i - 1] + between(self, 1, step) : from;
    return (sd_csp_domain){{from}, {values[size - 1]}, values, size};
}

static uint32_t integer(generator *self, int depth);
static uint32_t boolean(generator *self, int depth);

static uint32_t weighted_sum(generator *self, uint32_t count, int depth, int64_t least,
                             int64_t most) {
    sd_csp_sum sum = sd_csp_sum_begin(&self->builder);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t term = integer(self, depth);
        sd_csp_sum_add(&self->builder, &sum, term, between(self, least, most));
    }
    return sd_csp_sum_end(&self->builder, &sum);
}

static uint32_t lookup(generator *self, const uint32_t *operands, uint32_t dimensions,
                       uint32_t extent) {
    sd_csp_table *table = allocate(self, 1, sizeof *table);
    uint32_t *extents = allocate(self, dimensions, sizeof *extents), indices[3];
    size_t size = 1;
    for (uint32_t i = 0; i < dimensions; size *= extents[i++] = extent)
        indices[i] = sd_csp_make_clamp(&self->builder, operands[i], 0, extent - 1);
    sd_csp_value *cells = allocate(self, size, sizeof *cells);
    int64_t most = one_in(self, 4) && self->theme != TOUR ? -1 : 20;
    for (size_t i = 0; i < size; i++) cells[i].integer = between(self, -2, most);
    *table = (sd_csp_table){dimensions, extents, cells};
    return sd_csp_make_lookup(&self->builder, table, false,
                              sd_csp_bounds_of_cells(cells, size, false), indices);
}

static uint32_t element(generator *self, uint32_t index, int depth) {
    uint32_t operands[5] = {sd_csp_make_clamp(&self->builder, index, 0, 3)};
    for (int i = 1; i < 5; i++) operands[i] = integer(self, depth);
    return make(self, SD_CSP_ELEMENT, operands, 5);
}

static uint32_t integer(generator *self, int depth) {
    static const sd_csp_op operations[] = {SD_CSP_PRODUCT, SD_CSP_QUOTIENT, SD_CSP_MODULO,
                                           SD_CSP_MIN, SD_CSP_MAX};
    sd_csp_builder *builder = &self->builder;
    if (depth <= 0 || one_in(self, 4))
        return one_in(self, 8) ? number(self, between(self, -3, 5)) : variable(self);
    uint32_t parts[] = {integer(self, depth - 1), integer(self, depth - 1), variable(self)};
    switch (below(self, 12)) {
    case 0: return weighted_sum(self, 2 + below(self, 3), depth - 1, -3, 3);
    case 1:
        return sd_csp_make_affine(builder, parts[0], one_in(self, 2) ? -1 : 1,
                                  between(self, -2, 2));
    case 2: return sd_csp_make_unary(builder, SD_CSP_ABS, weighted_sum(self, 2, depth - 1, -1, 1));
    case 3: return sd_csp_make_if(builder, boolean(self, depth - 1), parts[0], parts[1]);
    case 4: return lookup(self, parts, 1 + below(self, 3), 4);
    case 5: return element(self, parts[0], depth - 1);
    case 6: return boolean(self, depth - 1);
    case 7: return binary(self, SD_CSP_POWER, parts[0], sd_csp_make_clamp(builder, parts[1], 0, 3));
    case 8: {
        uint32_t real = sd_csp_make_unary(builder, SD_CSP_TO_REAL, parts[0]);
        real = binary(self, SD_CSP_PRODUCT, real, sd_csp_make_real(builder, 0.7));
        return sd_csp_make_unary(builder, SD_CSP_FLOOR, real);
    }
    default: return binary(self, operations[below(self, SD_COUNT(operations))], parts[0], parts[1]);
    }
}

/* Rows that ascend, each a little way from the planted one. */
static uint32_t table(generator *self, const uint32_t *operands, uint32_t count) {
    enum { SPREAD = 5 };
    uint32_t *extents = allocate(self, 2, sizeof *extents), total = 1, odds = 2 + below(self, 6);
    for (uint32_t i = 0; i < count; i++) total *= SPREAD;
    sd_csp_value *cells = allocate(self, (size_t)total * count, sizeof *cells);
    for (uint32_t row = 0; row < total; row++) {
        if (row != total / 2 && !one_in(self, odds)) continue;
        for (uint32_t i = count, rest = row; i-- > 0; rest /= SPREAD)
            cells[extents[0] * count + i].integer =
                planted_value(self, operands[i]) + rest % SPREAD - SPREAD / 2;
        extents[0]++;
    }
    extents[1] = count;
    sd_csp_table *rows = allocate(self, 1, sizeof *rows);
    *rows = (sd_csp_table){2, extents, cells};
    return sd_csp_make(&self->builder, (sd_csp_node){SD_CSP_TABLE, .count = count,
                                                     .operands = operands, .table = rows});
}

static uint32_t small_amount(generator *self) {
    if (one_in(self, 8)) return sd_csp_make_clamp(&self->builder, variable(self), 0, 3);
    return number(self, between(self, !one_in(self, 8), 3));
}

static uint32_t global(generator *self, sd_csp_op op, int depth) {
    uint32_t operands[MOST_OPERANDS], count = 2 + below(self, op == SD_CSP_TABLE ? 3 : 5);
    uint32_t first = variable(self), filled = 0;
    for (; filled < count; filled++)
        operands[filled] = one_in(self, 5) ? integer(self, depth) : (first + filled) % self->count;
    if (op == SD_CSP_TABLE) return table(self, operands, count);
    uint32_t total = op == SD_CSP_CUMULATIVE   ? 3 * count
                     : op == SD_CSP_NO_OVERLAP ? 2 * count
                                               : count;
    while (filled < total) operands[filled++] = small_amount(self);
    if (op == SD_CSP_CUMULATIVE)
        operands[filled++] = plus(self, small_amount(self), below(self, 4));
    return make(self, op, operands, filled);
}

static uint32_t comparison(generator *self, uint32_t left, uint32_t right) {
    return binary(self, SD_CSP_EQUAL + below(self, 4), left, right);
}

static uint32_t near_planted(generator *self, uint32_t node) {
    return comparison(self, node, number(self, planted_value(self, node) + between(self, 0, 2)));
}

static uint32_t boolean(generator *self, int depth) {
    uint32_t left = integer(self, depth), parts[3];
    switch (below(self, depth > 0 ? 10 : 4)) {
    case 0: return near_planted(self, left);
    case 1: {
        sd_csp_domain *set = allocate(self, 1, sizeof *set);
        *set = random_set(self, planted_value(self, left) - below(self, 3), 1 + below(self, 6));
        return sd_csp_make(&self->builder,
                           (sd_csp_node){SD_CSP_MEMBER, .count = 1, .operands = &left, .set = set});
    }
    case 4: return sd_csp_make_not(&self->builder, boolean(self, depth - 1));
    case 5:
    case 6:
    case 7:
        for (int i = 0; i < 3; i++) parts[i] = boolean(self, depth - 1);
        return sd_csp_make_chain(&self->builder, one_in(self, 3) ? SD_CSP_AND : SD_CSP_OR, parts,
                                 2 + below(self, 2));
    case 8:
    case 9: return global(self, SD_CSP_ALL_DIFFERENT + below(self, 5), depth - 1);
    default: return comparison(self, left, integer(self, depth));
    }
}

static uint32_t largest(generator *self, int64_t most_added) {
    uint32_t ends[MOST_VARIABLES];
    for (uint32_t i = 0; i < self->count; i++)
        ends[i] = plus(self, i, between(self, 0, most_added));
    return sd_csp_make_chain(&self->builder, SD_CSP_MAX, ends, self->count);
}

/* Places from 2 on are customers, and the variables past the places are their loads. */
static void add_loads(generator *self, uint32_t count) {
    uint32_t loads[MOST_VARIABLES + 1], demands[MOST_VARIABLES + 1];
    for (uint32_t place = 0; place < count; place++) {
        loads[1 + place] = place < 2 ? number(self, below(self, 2)) : count + place - 2;
        demands[1 + place] = number(self, between(self, !one_in(self, 10), 3));
    }
    for (uint32_t place = 0; place < count; place++) {
        loads[0] = demands[0] = place;
        uint32_t demand = make(self, SD_CSP_ELEMENT, demands, count + 1);
        sd_csp_sum sum = sd_csp_sum_begin(&self->builder);
        sd_csp_sum_add(&self->builder, &sum, make(self, SD_CSP_ELEMENT, loads, count + 1), 1);
        sd_csp_sum_add(&self->builder, &sum, demand, -1);
        uint32_t grows = binary(self, one_in(self, 2) ? SD_CSP_EQUAL : SD_CSP_LESS_EQUAL,
                                loads[1 + place], sd_csp_sum_end(&self->builder, &sum));
        if (one_in(self, 20)) continue;
        self->constraints[self->constraint_count++].node =
            binary(self, SD_CSP_OR, binary(self, SD_CSP_LESS, place, number(self, 2)), grows);
    }
}

/* Each of these posts the constraints of a theme, and returns its cost. */

static uint32_t mixed(generator *self) {
    for (uint32_t tries = 2 + below(self, 12); tries > 0; tries--)
        require(self, boolean(self, (int)below(self, 3)));
    if (one_in(self, 3)) require(self, global(self, SD_CSP_TABLE, 1));
    return one_in(self, 2) ? integer(self, 2) : weighted_sum(self, 5, 1, -5, 5);
}

static uint32_t linear(generator *self) {
    for (uint32_t tries = 2 + below(self, 8); tries > 0; tries--) {
        int64_t most = one_in(self, 3) ? 1 : 20;
        require(self, near_planted(self, weighted_sum(self, 3 + below(self, 8), one_in(self, 4),
                                                      one_in(self, 2) ? 1 : -most, most)));
    }
    if (one_in(self, 3)) { /* a capacity that is there only if the first variable is positive */
        sd_csp_sum sum = sd_csp_sum_begin(&self->builder);
        for (uint32_t i = 1; i < self->count; i++) {
            if (self->domains[i].min.integer != 0 || self->domains[i].size != 2) continue;
            sd_csp_sum_add(&self->builder, &sum, i, between(self, 1, 9));
            if (!one_in(self, 10))
                self->constraints[self->constraint_count++].node =
                    binary(self, SD_CSP_LESS_EQUAL, i, 0);
        }
        uint32_t load = sd_csp_sum_end(&self->builder, &sum);
        require(self, binary(self, SD_CSP_LESS_EQUAL, load, number(self, between(self, 5, 25))));
    }
    return weighted_sum(self, 12, one_in(self, 3), -30, 10);
}

static uint32_t tasks(generator *self) {
    for (uint32_t i = 0; i < self->count && one_in(self, 2); i++)
        require(self, binary(self, SD_CSP_LESS, plus(self, variable(self), below(self, 2)),
                             variable(self)));
    for (int tries = 0; tries < 8; tries++)
        require(self, global(self, SD_CSP_NO_OVERLAP + below(self, 2), 0));
    for (uint32_t i = 0, spelled_out = below(self, self->count + 1); i < spelled_out; i++)
        for (uint32_t j = 0; j < i; j++) {
            uint32_t ahead = binary(self, SD_CSP_LESS_EQUAL, plus(self, i, between(self, 0, 3)), j);
            uint32_t behind = binary(self, SD_CSP_LESS, plus(self, j, between(self, -1, 1)), i);
            require(self, binary(self, SD_CSP_OR, ahead, behind));
        }
    return one_in(self, 2) ? largest(self, 3) : weighted_sum(self, 5, 0, -1, 4);
}

static uint32_t tour(generator *self) {
    uint32_t places[MOST_VARIABLES], count = (uint32_t)self->domains[0].size;
    sd_csp_sum sum = sd_csp_sum_begin(&self->builder);
    bool is_circuit = !one_in(self, 3);
    for (uint32_t i = 0; i < count; i++) {
        places[i] = i;
        uint32_t leg = lookup(self, (uint32_t[]){i, (i + 1) % count}, is_circuit ? 1 : 2, count);
        sd_csp_sum_add(&self->builder, &sum, leg, 1);
    }
    uint32_t cost = sd_csp_sum_end(&self->builder, &sum);
    self->constraints[self->constraint_count++].node =
        make(self, is_circuit ? SD_CSP_CIRCUIT : SD_CSP_ALL_DIFFERENT, places, count);
    if (self->has_loads) add_loads(self, count);
    for (uint32_t i = 0; i < count && !self->has_loads && !one_in(self, 3); i++) {
        uint32_t follows = comparison(self, element(self, i, 0), plus(self, variable(self), 1));
        require(self, one_in(self, 2) ? follows
                                      : binary(self, SD_CSP_OR, follows, near_planted(self, i)));
    }
    return cost;
}

/* One of the ways to say that a load is within a room. */
static uint32_t within_room(generator *self, uint32_t load, int64_t room) {
    sd_csp_builder *builder = &self->builder;
    switch (self->wording) {
    case 0: return binary(self, SD_CSP_LESS, plus(self, load, 2), number(self, room + 3));
    case 1:
        return binary(self, SD_CSP_LESS_EQUAL, number(self, 0),
                      sd_csp_make_affine(builder, load, -1, room));
    case 2: return binary(self, SD_CSP_EQUAL, load, plus(self, variable(self), room - 2));
    case 3:
        return binary(self, SD_CSP_LESS_EQUAL, load,
                      sd_csp_make_affine(builder, variable(self), -1, room + 1));
    default: return binary(self, SD_CSP_LESS_EQUAL, load, number(self, room));
    }
}

/* Gives each variable a size, and each colour a room. Returns about how many colours are used,
 * or the largest load. */
static uint32_t add_bins(generator *self) {
    int64_t sizes[MOST_VARIABLES], total = 0, count = (int64_t)self->domains[0].size;
    for (uint32_t i = 0; i < self->count; i++) total += sizes[i] = between(self, 1, 6);
    int64_t room = total / count + between(self, 0, one_in(self, 3) ? total / 2 : 4);
    self->wording = below(self, 12);
    uint32_t loads[MOST_VARIABLES];
    sd_csp_sum used = sd_csp_sum_begin(&self->builder);
    for (int64_t colour = 0; colour < count; colour++) {
        sd_csp_sum sum = sd_csp_sum_begin(&self->builder);
        for (uint32_t i = 0; i < self->count; i++)
            sd_csp_sum_add(&self->builder, &sum,
                           binary(self, SD_CSP_EQUAL, i, number(self, colour)),
                           sizes[i] - (one_in(self, 200) ? 2 : 0));
        uint32_t load = loads[colour] = sd_csp_sum_end(&self->builder, &sum);
        self->constraints[self->constraint_count++].node =
            within_room(self, load, room - one_in(self, 12));
        sd_csp_sum_add(&self->builder, &used, binary(self, SD_CSP_LESS, number(self, 0), load),
                       1 + one_in(self, 12));
    }
    uint32_t rent = sd_csp_sum_end(&self->builder, &used);
    return one_in(self, 3) ? make(self, SD_CSP_MAX, loads, (uint32_t)count) : rent;
}

/* The colours are alike, unless one of a few details sets them apart. */
static uint32_t colours(generator *self) {
    uint32_t odds = one_in(self, 4) ? UINT32_MAX : 1 + below(self, 4), used = number(self, 0);
    for (uint32_t i = 0; i < self->count; i++)
        for (uint32_t j = 0; j < i; j++)
            if (one_in(self, odds)) require(self, binary(self, SD_CSP_NOT_EQUAL, i, j));
    if (!one_in(self, 3)) used = add_bins(self);
    if (one_in(self, 6)) used = add_bins(self);
    if (one_in(self, 8)) require(self, boolean(self, 0));
    while (one_in(self, 4))
        require(self, binary(self, one_in(self, 2) ? SD_CSP_EQUAL : SD_CSP_NOT_EQUAL,
                             variable(self), number(self, below(self, 3))));
    return one_in(self, 2) ? used
                           : sd_csp_make_affine(&self->builder, largest(self, one_in(self, 6)),
                                                one_in(self, 6) ? -1 : 1, 1);
}

/* The last variable is the cost, and holds the colours down; now and then, not quite all. */
static uint32_t capped_colours(generator *self) {
    uint32_t cap = --self->count;
    colours(self);
    for (uint32_t i = one_in(self, 6); i < cap; i++)
        self->constraints[self->constraint_count++].node = binary(self, SD_CSP_LESS_EQUAL, i, cap);
    self->count++;
    return sd_csp_make_affine(&self->builder, cap, one_in(self, 6) ? -1 : 2, 0);
}

static sd_csp_domain random_domain(generator *self, int64_t shared_size) {
    int64_t far = INT64_C(1) << between(self, 20, 60), from = between(self, -3, 2);
    uint32_t size = one_in(self, 3) ? 2 : 1 + below(self, 7);
    if (self->theme == TOUR || self->theme == COLOURS) return sd_csp_range(0, shared_size - 1);
    if (self->theme == TASKS) return sd_csp_range(from, from + between(self, 3, 8));
    if (self->theme == FAR_OUT && one_in(self, 2)) from += one_in(self, 2) ? far : -far;
    if (one_in(self, 3) || (self->theme == LINEAR && !one_in(self, 5))) return sd_csp_range(0, 1);
    return one_in(self, 4) ? random_set(self, from, size) : sd_csp_range(from, from + size - 1);
}

static void add_variables(generator *self) {
    int64_t shared_size = self->theme == TOUR ? between(self, 3, 6) : between(self, 2, 4);
    self->has_loads = self->theme == TOUR && shared_size < 6 && one_in(self, 2);
    int64_t needed = self->has_loads ? 2 * shared_size - 2 : shared_size;
    self->domains = allocate(self, MOST_VARIABLES, sizeof *self->domains);
    for (uint64_t product = 1; self->count < MOST_VARIABLES; self->count++) {
        sd_csp_domain domain = self->domains[self->count] = random_domain(self, shared_size);
        bool is_needed = self->theme == TOUR && self->count < needed;
        if ((product *= domain.size) > MOST_ASSIGNMENTS && !is_needed) break;
        uint64_t rank = self->theme == TOUR ? (self->count + 1) % domain.size
                                            : below(self, (uint32_t)domain.size);
        (void)SD_PUSH(self->builder.run, self->planted,
                      (sd_csp_value){sd_csp_domain_at(&domain, rank)});
    }
}

bool generate_model(sd_run *run, sd_random *random, sd_csp_model *model) {
    static uint32_t (*const themes[THEMES])(generator *) = {mixed, mixed, linear,
                                                            tasks, tour,  colours};
    generator self = {{.run = run, .scratch = run}, random};
    self.theme = one_in(&self, 4) ? MIXED : below(&self, THEMES);
    add_variables(&self);
    self.constraints = allocate(&self, (size_t)2 * MOST_CONSTRAINTS, sizeof *self.constraints);
    if (sd_csp_builder_init(&self.builder, self.domains, self.count, 64) != SD_OK) return false;
    bool is_capped = self.theme == COLOURS && one_in(&self, 5);
    uint32_t cost = is_capped ? capped_colours(&self) : themes[self.theme](&self);
    *model = (sd_csp_model){self.count, .constraint_count = self.constraint_count,
                            .domains = self.domains, .cost = cost, .cost_scale = 1};
    return sd_csp_builder_finish(&self.builder, self.constraints, model) == SD_OK;
}
