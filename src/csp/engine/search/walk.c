#include "csp/engine/search/walk.h"

#include "core/random.h"
#include "csp/engine/kernel/sort.h"
#include "csp/engine/relaxation/linear.h"

#include <math.h>

enum {
    MOST_SAMPLES = 100,
    FEWEST_SAMPLES = 8, /* if one of them is a gain */
    SWAP_PERCENT = 70,
    TABU_STEPS = 2,
    WEIGHINGS_PER_FADE = 5000,
    WIDEST_VARIABLE = 64, /* as a move is one step */
    FEW_PROPAGATORS = 4,
};

typedef struct rule {
    int64_t activity, min, max;
    float weight, unit; /* the latter makes a typical entry count as 1 */
    uint32_t place;     /* among the broken ones, from 1; else 0 */
} rule;

typedef struct use {
    int64_t weight;
    uint32_t rule;
} use;

typedef struct column {
    int64_t value, min, max;
    use *uses;
    uint32_t use_count;
    uint32_t chosen;         /* in a domain's first column: that of its raised flag */
    const sd_domain *domain; /* if it is a flag of one */
    uint32_t leader;         /* then that first column */
    uint64_t moved_at;
} column;

/* Adds steps to up to four columns. */
typedef struct move {
    uint32_t columns[4], count;
    int64_t steps[4];
} move;

struct sd_walk {
    sd_kernel *kernel;
    sd_linear linear;
    sd_random random;
    column *columns;
    rule *rules; /* the inequalities, then the objective */
    uint32_t rule_count;
    uint32_t *broken, broken_count;
    uint64_t time, weighings;
    SD_VEC(sd_keyed) log; /* of the columns' steps since the best point */
    bool is_logging;
};

bool sd_walk_applies(const sd_csp_program *program) {
    const sd_kernel *kernel = &program->kernel;
    uint32_t wide = 0;
    for (uint32_t variable = 0; variable < program->variable_count; variable++) {
        sd_side side = variable_side(variable);
        wide += !domain_of(kernel, side) && width(kernel, side) > WIDEST_VARIABLE &&
                side / 2 != program->cost.side / 2;
    }
    /* Flags of the compiler's that nothing defines would have to be moved one at a time. */
    size_t defined = program->variable_count + program->definitions.count + FEW_PROPAGATORS;
    for (size_t i = 0; i < kernel->domains.count; i++) defined += kernel->domains.items[i]->count;
    if (kernel->side_count / 2 > defined + program->variable_count) return false;
    bool has_only_lookups =
        kernel->propagators.count <= program->definitions.count + FEW_PROPAGATORS;
    return has_only_lookups && kernel->clashes.count == 0 &&
           kernel->rows.count > program->owns_cost && wide == 0;
}

static uint32_t below(sd_walk *self, uint32_t bound) {
    return (uint32_t)sd_random_below(&self->random, bound);
}

static const sd_inequality *inequality_of(const sd_walk *self, uint32_t id) {
    return id + 1 < self->rule_count ? &self->linear.inequalities.items[id]
                                     : &self->linear.objective;
}

static int64_t excess(const rule *own) {
    int64_t over = own->activity - own->max, under = own->min - own->activity;
    return SD_MAX(SD_MAX(over, under), 0);
}

static void file_rule(sd_walk *self, uint32_t id) {
    rule *own = &self->rules[id];
    if ((excess(own) > 0) == (own->place > 0)) return;
    if (own->place == 0) {
        self->broken[self->broken_count++] = id;
        own->place = self->broken_count;
        return;
    }
    uint32_t last = self->broken[own->place - 1] = self->broken[--self->broken_count];
    self->rules[last].place = own->place;
    own->place = 0;
}

static void shift(sd_walk *self, uint32_t id, int64_t step) {
    column *own = &self->columns[id];
    own->value += step;
    own->moved_at = self->time;
    if (self->is_logging) (void)SD_PUSH(self->kernel->run, self->log, (sd_keyed){step, id});
    if (own->domain && step > 0) self->columns[own->leader].chosen = id;
    for (const use *at = own->uses; at < own->uses + own->use_count; at++) {
        self->rules[at->rule].activity += at->weight * step;
        file_rule(self, at->rule);
    }
    self->kernel->work += own->use_count;
}

/* How much the weighted excess would rise. */
static float price(sd_walk *self, const move *tried) {
    float rise = 0;
    for (uint32_t i = 0; i < tried->count; i++) {
        const column *own = &self->columns[tried->columns[i]];
        for (const use *at = own->uses; at < own->uses + own->use_count; at++) {
            rule *hit = &self->rules[at->rule];
            int64_t before = excess(hit);
            hit->activity += at->weight * tried->steps[i];
            rise += (float)(excess(hit) - before) * hit->weight;
        }
        self->kernel->work += 2 + own->use_count;
    }
    for (uint32_t i = 0; i < tried->count; i++) {
        const column *own = &self->columns[tried->columns[i]];
        for (const use *at = own->uses; at < own->uses + own->use_count; at++)
            self->rules[at->rule].activity -= at->weight * tried->steps[i];
    }
    return rise;
}

static uint32_t chosen_in(const sd_walk *self, uint32_t id) {
    return self->columns[self->columns[id].leader].chosen;
}

/* The column of a flag, or SD_NO_ID if it is fixed. */
static uint32_t column_for(const sd_walk *self, sd_flag flag) {
    return self->linear.column_of[flag / 2] - 1;
}

static void add_change(move *made, uint32_t from, uint32_t to) {
    made->columns[made->count] = from;
    made->steps[made->count++] = -1;
    made->columns[made->count] = to;
    made->steps[made->count++] = 1;
}

static uint32_t same_value_in(const sd_walk *self, uint32_t id, const sd_domain *domain) {
    const sd_side_lists *lists = &self->kernel->lists[self->linear.columns.items[id]];
    return column_for(
        self, choice_flag((sd_choice){(sd_domain *)domain}, value_of(lists->domain, lists->rank)));
}

/* Some column that shares a rule with this one. */
static uint32_t neighbour_of(sd_walk *self, uint32_t id) {
    const column *own = &self->columns[id];
    if (own->use_count == 0) return id;
    uint32_t rule_id = own->uses[below(self, own->use_count)].rule;
    for (uint32_t i = 0, first = below(self, own->use_count); i < own->use_count && own->domain;
         i++) {
        uint32_t other = own->uses[(first + i) % own->use_count].rule;
        if (self->rules[other].min != self->rules[other].max) continue;
        rule_id = other;
        break;
    }
    const sd_inequality *shared = inequality_of(self, rule_id);
    return shared->entries[below(self, shared->count)].index;
}

/* Has the variable of a flag swap values with a neighbour. */
static bool propose_swap(sd_walk *self, uint32_t id, move *made) {
    uint32_t held = chosen_in(self, id), other = neighbour_of(self, id);
    const sd_domain *own = self->columns[id].domain, *theirs = self->columns[other].domain;
    if (!theirs || theirs == own) return false;
    other = chosen_in(self, other);
    uint32_t taken = same_value_in(self, other, own), given = same_value_in(self, held, theirs);
    if (taken == SD_NO_ID || given == SD_NO_ID || taken == held) return false;
    add_change(made, held, taken);
    add_change(made, other, given);
    return true;
}

/* A move that takes a column one step in a direction. */
static bool propose(sd_walk *self, uint32_t id, bool rises, move *made) {
    const column *own = &self->columns[id];
    made->count = 0;
    if (own->domain && !rises && own->value == 0) id = chosen_in(self, id);
    else if (own->value == (rises ? own->max : own->min)) return false;
    bool swaps = below(self, 100) < SWAP_PERCENT;
    if (!own->domain) {
        uint32_t other = swaps ? neighbour_of(self, id) : id;
        const column *partner = &self->columns[other];
        *made = (move){{id, other}, 1, {rises ? 1 : -1, rises ? -1 : 1}};
        made->count += other != id && !partner->domain &&
                       partner->value != (rises ? partner->min : partner->max);
        return true;
    }
    if (swaps) return propose_swap(self, id, made);
    uint32_t to =
        rises ? id : column_for(self, flag_of(own->domain, below(self, own->domain->count)));
    if (to == SD_NO_ID || to == chosen_in(self, id)) return false;
    add_change(made, chosen_in(self, id), to);
    return true;
}

static void add_weight(sd_walk *self) {
    for (uint32_t i = 0; i < self->broken_count; i++) {
        rule *own = &self->rules[self->broken[i]];
        own->weight += own->unit;
    }
    self->kernel->work += self->broken_count;
    if (++self->weighings % WEIGHINGS_PER_FADE) return;
    for (rule *own = self->rules; own < self->rules + self->rule_count; own++)
        own->weight = (own->weight + own->unit) / 2;
    self->kernel->work += self->rule_count;
}

static bool is_tabu(const sd_walk *self, const move *tried) {
    for (uint32_t i = 0; i < tried->count; i++)
        if (self->columns[tried->columns[i]].moved_at + TABU_STEPS > self->time) return true;
    return false;
}

/* Samples moves that would mend a broken rule, and makes the best unless it makes things worse. */
static void step(sd_walk *self) {
    uint32_t id = self->broken[below(self, self->broken_count)];
    const sd_inequality *source = inequality_of(self, id);
    bool is_low = self->rules[id].activity < self->rules[id].min;
    move best = {0}, tried;
    float least = INFINITY;
    self->time++;
    for (int sample = 0; sample < MOST_SAMPLES && source->count > 0; sample++) {
        sd_coefficient entry = source->entries[below(self, source->count)];
        self->kernel->work += 8;
        if (!propose(self, entry.index, (entry.value > 0) == is_low, &tried) ||
            is_tabu(self, &tried))
            continue;
        float rise = price(self, &tried);
        if (rise < least) least = rise, best = tried;
        if (least < 0 && sample >= FEWEST_SAMPLES) break;
    }
    for (uint32_t i = 0; i < best.count && least <= 0; i++)
        shift(self, best.columns[i], best.steps[i]);
    if (least >= 0) add_weight(self);
    self->kernel->work += 4;
}

/* Writes the point from which the logged steps began. */
static void write_guide(sd_walk *self, int64_t *guide) {
    const sd_side *sides = self->linear.columns.items;
    for (size_t id = 0; id < self->linear.columns.count; id++)
        guide[sides[id] / 2] = self->columns[id].value;
    for (size_t i = 0; i < self->log.count; i++)
        guide[sides[self->log.items[i].id] / 2] -= self->log.items[i].key;
    for (size_t id = 0; id < self->linear.columns.count; id++) {
        const sd_domain *domain = self->columns[id].domain;
        if (domain && guide[sides[id] / 2])
            guide[domain->side / 2] = value_of(domain, self->kernel->lists[sides[id]].rank);
    }
    self->kernel->work += self->linear.columns.count;
    self->is_logging = false;
}

/* Better points come in quick succession, so one is written out only once it has stood a while. */
bool sd_walk_run(sd_walk *walk, int64_t ceiling, uint64_t work_limit, int64_t *guide) {
    rule *objective = &walk->rules[walk->rule_count - 1];
    bool has_found = false;
    objective->max = clamp_bound(ceiling - walk->linear.objective_offset);
    file_rule(walk, walk->rule_count - 1);
    while (walk->kernel->work < work_limit && sd_kernel_tick(walk->kernel)) {
        if (walk->broken_count > 0) {
            step(walk);
            if (walk->is_logging && walk->log.count > walk->linear.columns.count)
                write_guide(walk, guide);
            continue;
        }
        has_found = walk->is_logging = true;
        walk->log.count = 0;
        if (objective->activity <= objective->min) break;
        objective->max = objective->activity - 1;
        file_rule(walk, walk->rule_count - 1);
    }
    if (walk->is_logging) write_guide(walk, guide);
    return has_found;
}

void sd_walk_load(sd_walk *walk, const int64_t *solution) {
    for (uint32_t id = 0; id < walk->linear.columns.count; id++) {
        int64_t step = solution[walk->linear.columns.items[id] / 2] - walk->columns[id].value;
        if (step != 0) shift(walk, id, step);
    }
}

/* That a variable has one value is kept by the moves themselves. */
static bool is_kept_by_moves(const sd_walk *self, uint32_t id) {
    return id < self->linear.domain_count;
}

static sd_status index_rules(sd_walk *self) {
    sd_run *run = self->kernel->run;
    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t id = 0; id < self->rule_count; id++) {
            const sd_inequality *source = inequality_of(self, id);
            SD_TRY(sd_tick(run, source->count));
            for (uint32_t i = 0; i < source->count && !is_kept_by_moves(self, id); i++) {
                column *own = &self->columns[source->entries[i].index];
                if (own->uses) own->uses[own->use_count] = (use){whole_weight(source, i), id};
                own->use_count++;
            }
        }
        for (column *own = self->columns;
             pass == 0 && own < self->columns + self->linear.columns.count; own++) {
            SD_TRY(SD_ALLOC(run, own->uses, own->use_count));
            own->use_count = 0;
        }
    }
    return SD_OK;
}

static int64_t cost_of(const sd_walk *self, uint32_t id) {
    const column *own = &self->columns[id];
    const use *last = own->use_count ? &own->uses[own->use_count - 1] : NULL;
    return last && last->rule + 1 == self->rule_count ? last->weight : 0;
}

/* Of equally cheap values, a random one. */
static uint32_t cheapest_column(sd_walk *self, const sd_domain *domain) {
    uint32_t best = SD_NO_ID, ties = 0;
    SD_EACH_ALIVE(rank, domain) {
        uint32_t id = column_for(self, flag_of(domain, rank));
        if (best != SD_NO_ID && cost_of(self, id) > cost_of(self, best)) continue;
        ties = best != SD_NO_ID && cost_of(self, id) == cost_of(self, best) ? ties + 1 : 1;
        if (below(self, ties) == 0) best = id;
    }
    return best;
}

/* Each variable starts at its cheapest value; a lone one, at its least. */
static void place_columns(sd_walk *self) {
    for (uint32_t id = 0; id < self->linear.columns.count; id++) {
        column *own = &self->columns[id];
        sd_side side = self->linear.columns.items[id];
        const sd_domain *domain = self->kernel->lists[side].domain;
        own->min = self->kernel->lower[side];
        own->max = -self->kernel->lower[side ^ 1];
        shift(self, id, own->min);
        if (self->kernel->lists[side].rank == SD_NO_ID) continue;
        own->domain = domain;
        own->leader = column_for(self, flag_of(domain, next_alive(domain, 0)));
    }
    for (size_t i = 0; i < self->kernel->domains.count; i++) {
        const sd_domain *domain = self->kernel->domains.items[i];
        if (domain->size > 1) shift(self, cheapest_column(self, domain), 1);
    }
}

sd_status sd_walk_init(sd_csp_program *program, uint64_t seed, sd_walk **walk) {
    sd_run *run = program->kernel.run;
    sd_walk *self;
    SD_TRY(SD_ALLOC(run, self, 1));
    *self = (sd_walk){&program->kernel, .random = sd_random_seed(run->seed, seed), .time = 16};
    SD_TRY(sd_linear_init(&self->linear, program));
    if (!self->linear.is_whole) return SD_OK;
    self->rule_count = (uint32_t)self->linear.inequalities.count + 1;
    SD_TRY(SD_ALLOC(run, self->columns, self->linear.columns.count));
    SD_TRY(SD_ALLOC(run, self->rules, self->rule_count));
    SD_TRY(SD_ALLOC(run, self->broken, self->rule_count));
    SD_TRY(index_rules(self));
    for (uint32_t id = (uint32_t)self->linear.domain_count; id < self->rule_count; id++) {
        const sd_inequality *source = inequality_of(self, id);
        self->rules[id] =
            (rule){0, source->min, source->max, (float)source->scale, (float)source->scale};
        file_rule(self, id);
    }
    place_columns(self);
    *walk = self;
    return SD_OK;
}
