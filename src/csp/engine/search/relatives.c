#include "csp/engine/search/relatives.h"

#include "csp/engine/kernel/sort.h"
#include "csp/engine/search/order.h"

enum { MOST_SCOPE_WORK = 1 << 23, LONGEST_STRETCH = 10 };

static size_t list_count(const sd_lists *lists) { return lists->starts.count - 1; }

static size_t list_size(const sd_lists *lists, size_t list) {
    return lists->starts.items[list + 1] - lists->starts.items[list];
}

static const uint32_t *list_items(const sd_lists *lists, size_t list) {
    return lists->items.items + lists->starts.items[list];
}

/* The keys are the successors of the tours, if there are any. Otherwise they are the choices and
 * the starts; failing those too, all variables. */
static sd_status find_keys(sd_relatives *self) {
    const sd_csp_program *program = self->program;
    const sd_kernel *kernel = &program->kernel;
    for (size_t i = 0; i < program->tours.count; i++)
        for (uint32_t j = 0; j < program->tours.items[i].count; j++) {
            uint32_t variable =
                variable_behind(program, program->tours.items[i].successors[j].view.side);
            if (variable != SD_NO_ID) self->is_key[variable] = true;
        }
    for (int stage = 0; stage < 3 && self->keys.count == 0; stage++)
        for (uint32_t variable = 0; variable < program->variable_count; variable++) {
            sd_side side = variable_side(variable);
            bool shapes = domain_of(kernel, side) || is_flag(kernel, side) ||
                          self->standings[side / 2].is_start;
            self->is_key[variable] |= stage == 2 || (stage == 1 && shapes);
            self->is_key[variable] &= !is_fixed(kernel, side) && side / 2 != program->cost.side / 2;
            if (self->is_key[variable]) SD_TRY(SD_PUSH(kernel->run, self->keys, variable));
        }
    return SD_OK;
}

/* Lists the keys beneath each constraint, for as many constraints as can be afforded. */
static sd_status find_scopes(sd_relatives *self, const sd_csp_model *model) {
    sd_run *run = self->program->kernel.run;
    uint32_t *visits = NULL, *stack = NULL;
    sd_lists *scopes = &self->scopes;
    SD_TRY(SD_RESIZE(run, visits, model->node_count));
    SD_TRY(SD_RESIZE(run, stack, model->node_count));
    SD_TRY(SD_PUSH(run, scopes->starts, 0));
    for (uint32_t visit = 1, work = 0; visit <= model->constraint_count && work < MOST_SCOPE_WORK;
         visit++) {
        size_t height = 0, first = scopes->items.count;
        for (stack[height++] = model->constraints[visit - 1].node; height > 0;) {
            uint32_t node = stack[--height];
            const sd_csp_node *own = &model->nodes[node];
            SD_TRY(sd_tick(run, 1 + own->count));
            work += own->count;
            if (node < model->variable_count && self->is_key[node])
                SD_TRY(SD_PUSH(run, scopes->items, node));
            for (uint32_t i = 0; i < own->count; i++) {
                if (visits[own->operands[i]] != visit) stack[height++] = own->operands[i];
                visits[own->operands[i]] = visit;
            }
        }
        if (scopes->items.count - first < 2) scopes->items.count = first;
        else SD_TRY(SD_PUSH(run, scopes->starts, (uint32_t)scopes->items.count));
    }
    sd_block_free(visits);
    sd_block_free(stack);
    return SD_OK;
}

static sd_status find_uses(sd_relatives *self) {
    sd_run *run = self->program->kernel.run;
    const sd_lists *scopes = &self->scopes;
    uint32_t count = self->program->variable_count;
    SD_TRY(SD_ALLOC(run, self->uses.starts.items, (size_t)count + 2));
    SD_TRY(SD_ALLOC(run, self->uses.items.items, scopes->items.count));
    uint32_t *starts = self->uses.starts.items;
    for (size_t i = 0; i < scopes->items.count; i++) starts[scopes->items.items[i] + 2]++;
    for (uint32_t variable = 0; variable < count; variable++)
        starts[variable + 2] += starts[variable + 1];
    for (uint32_t scope = 0; scope < list_count(scopes); scope++)
        for (size_t i = 0; i < list_size(scopes, scope); i++)
            self->uses.items.items[starts[list_items(scopes, scope)[i] + 1]++] = scope;
    return SD_OK;
}

sd_status sd_relatives_init(sd_relatives *self, sd_csp_program *program, const sd_csp_model *model,
                            const sd_standing *standings, sd_random random) {
    sd_run *run = program->kernel.run;
    *self = (sd_relatives){program, random, .standings = standings};
    SD_TRY(SD_ALLOC(run, self->is_key, program->variable_count));
    SD_TRY(SD_ALLOC(run, self->is_free, program->variable_count));
    SD_TRY(SD_ALLOC(run, self->sorted, program->variable_count));
    SD_TRY(SD_RESERVE(run, self->freed, program->variable_count));
    SD_TRY(find_keys(self));
    SD_TRY(find_scopes(self, model));
    return find_uses(self);
}

bool sd_relatives_has(const sd_relatives *self, sd_kinship kinship) {
    const sd_csp_program *program = self->program;
    bool has_tours = program->tours.count > 0, has_tasks = program->starts.count > 0;
    if (kinship == SD_KIN_RANDOM || self->keys.count == 0) return kinship == SD_KIN_RANDOM;
    switch (kinship) {
    case SD_KIN_STRETCHES: return has_tours;
    case SD_KIN_SAME_VALUE:
    case SD_KIN_NEAR_VALUE:
        return !has_tours && !is_flag(&program->kernel, variable_side(self->keys.items[0])) &&
               (kinship == SD_KIN_NEAR_VALUE || !has_tasks);
    default: return !has_tours && list_count(&self->scopes) > 1;
    }
}

static size_t below(sd_relatives *self, size_t bound) {
    return sd_random_below(&self->random, bound);
}
static uint32_t random_key(sd_relatives *self) {
    return self->keys.items[below(self, self->keys.count)];
}
static bool wants_more(const sd_relatives *self) { return self->freed.count < self->wanted; }

static int64_t value_in_solution(const sd_relatives *self, uint32_t variable) {
    return self->solution[variable_side(variable) / 2];
}

static void free_variable(sd_relatives *self, uint32_t variable) {
    if (variable == SD_NO_ID || !self->is_key[variable] || self->is_free[variable]) return;
    self->is_free[variable] = true;
    self->freed.items[self->freed.count++] = variable;
}

/* Frees up to `most` of a scope, from a random place on. */
static void free_scope(sd_relatives *self, size_t scope, size_t most) {
    size_t size = list_size(&self->scopes, scope), first = below(self, size);
    for (size_t i = 0; i < SD_MIN(size, most) && wants_more(self); i++)
        free_variable(self, list_items(&self->scopes, scope)[(first + i) % size]);
}

static void free_connected(sd_relatives *self) {
    uint32_t variable =
        self->freed.count ? self->freed.items[below(self, self->freed.count)] : random_key(self);
    size_t uses = list_size(&self->uses, variable);
    free_variable(self, variable);
    if (uses > 0)
        free_scope(self, list_items(&self->uses, variable)[below(self, uses)],
                   2 + self->wanted / 4);
}

/* A scope, with chances in proportion to its size. */
static size_t random_scope(sd_relatives *self) {
    uint32_t variable = self->scopes.items.items[below(self, self->scopes.items.count)];
    return list_items(&self->uses, variable)[below(self, list_size(&self->uses, variable))];
}

/* Frees scopes of one size, as those tend to be of one kind. */
static void free_scopes(sd_relatives *self, bool are_consecutive) {
    size_t scope = random_scope(self), size = list_size(&self->scopes, scope);
    size_t count = list_count(&self->scopes);
    for (size_t tries = 0; tries < 4 * count && wants_more(self); tries++) {
        if (list_size(&self->scopes, scope) == size) free_scope(self, scope, size);
        scope = are_consecutive ? (scope + 1) % count : below(self, count);
    }
}

static void free_same_value(sd_relatives *self) {
    int64_t value = value_in_solution(self, random_key(self));
    size_t first = below(self, self->keys.count), most = self->freed.count + 1 + self->wanted / 2;
    for (size_t i = 0; i < self->keys.count && self->freed.count < most; i++) {
        uint32_t variable = self->keys.items[(first + i) % self->keys.count];
        if (value_in_solution(self, variable) == value) free_variable(self, variable);
    }
    self->program->kernel.work += self->keys.count / 2;
}

static void free_near_values(sd_relatives *self) {
    size_t count = self->keys.count;
    for (size_t i = 0; i < count; i++)
        self->sorted[i] =
            (sd_keyed){value_in_solution(self, self->keys.items[i]), self->keys.items[i]};
    sd_sort_keyed(NULL, self->sorted, count);
    size_t middle = below(self, count), first = middle - SD_MIN(middle, self->wanted / 2);
    for (size_t i = SD_MIN(first, count - self->wanted); wants_more(self); i++)
        free_variable(self, self->sorted[i].id);
    self->program->kernel.work += 8 * count;
}

static uint32_t successor_in_solution(const sd_relatives *self, const sd_tour *tour,
                                      uint32_t place) {
    sd_view view = tour->successors[place].view;
    int64_t value = self->solution[view.side / 2];
    return (uint32_t)(view.offset + (view.side & 1 ? -value : value));
}

/* Frees a short stretch around each of the places that are the cheapest to reach from one
 * (Christiaens and Vanden Berghe, "Slack induction by string removals", 2020). */
static void free_stretches(sd_relatives *self) {
    const sd_tour *tour = &self->program->tours.items[below(self, self->program->tours.count)];
    sd_keyed *nearest = NULL;
    uint32_t *previous = NULL;
    sd_run *run = self->program->kernel.run;
    if (SD_RESIZE(run, nearest, tour->count) != SD_OK ||
        SD_RESIZE(run, previous, tour->count) != SD_OK)
        return;
    uint32_t seed = (uint32_t)below(self, tour->count);
    for (uint32_t place = 0; place < tour->count; place++) {
        float pull = self->standings[choice_flag(tour->successors[seed], place) / 2].pull;
        double noisy = pull * (1 + sd_random_unit(&self->random) / 4) * 16;
        nearest[place] =
            (sd_keyed){place == seed ? INT64_MIN : (int64_t)fmax(fmin(noisy, 1e18), -1e18), place};
        previous[successor_in_solution(self, tour, place)] = place;
    }
    sd_sort_keyed(NULL, nearest, tour->count);
    for (uint32_t i = 0; i < tour->count && wants_more(self); i++) {
        uint32_t place = nearest[i].id,
                 variable = variable_behind(self->program, tour->successors[place].view.side);
        if (variable != SD_NO_ID && self->is_free[variable]) continue;
        size_t length = 2 + below(self, SD_MIN(LONGEST_STRETCH, 1 + self->wanted / 2));
        for (size_t back = 1 + below(self, length - 1); back > 0; back--) place = previous[place];
        for (; length > 0; length--, place = successor_in_solution(self, tour, place))
            free_variable(self, variable_behind(self->program, tour->successors[place].view.side));
    }
    self->program->kernel.work += 16 * (uint64_t)tour->count;
    sd_block_free(nearest);
    sd_block_free(previous);
}

void sd_relatives_pick(sd_relatives *self, sd_kinship kinship, size_t wanted,
                       const int64_t *solution) {
    while (self->freed.count > 0) self->is_free[self->freed.items[--self->freed.count]] = false;
    self->wanted = SD_MIN(wanted, self->keys.count);
    self->solution = solution;
    if (kinship == SD_KIN_NEAR_VALUE) free_near_values(self);
    if (kinship == SD_KIN_STRETCHES) free_stretches(self);
    if (kinship == SD_KIN_CONSTRAINTS || kinship == SD_KIN_CONSECUTIVE)
        free_scopes(self, kinship == SD_KIN_CONSECUTIVE);
    for (size_t tries = 0; tries < self->wanted && wants_more(self); tries++) {
        if (kinship == SD_KIN_CONNECTED) free_connected(self);
        if (kinship == SD_KIN_SAME_VALUE) free_same_value(self);
    }
    while (wants_more(self)) free_variable(self, random_key(self));
}
