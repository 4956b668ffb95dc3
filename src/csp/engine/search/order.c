#include "csp/engine/search/order.h"

#include <math.h>

enum {
    NARROW = 4,      /* a wider range is halved, not tried value by value */
    SHORT_SCAN = 64, /* how many open variables are compared, in a model of more than... */
    MANY_VARIABLES = 4096,
};
#define ACTIVITY_DECAY 0.97
#define WEIGHT_DECAY 0.999F
#define BURDEN_WEIGHT 100 /* the largest item of a sum counts as so many constraints */

static void add_pull(sd_order *order, sd_side side, double weight) {
    order->standings[side / 2].pull += (float)(side & 1 ? -weight : weight);
}

static void find_pulls(sd_order *order) {
    const sd_csp_program *program = order->program;
    for (size_t i = 0; i < program->objective.count; i++)
        add_pull(order, program->objective.items[i].side,
                 (double)program->objective.items[i].weight);
    for (size_t i = program->definitions.count; i-- > 0;) {
        sd_tabulated definition = program->definitions.items[i];
        double pull = order->standings[definition.side / 2].pull;
        for (uint32_t rank = 0; pull != 0 && rank < definition.domain->count; rank++)
            add_pull(order, flag_of(definition.domain, rank),
                     pull * (double)definition.cells[rank]);
    }
}

static float degree_of(const sd_kernel *kernel, sd_side side) {
    const sd_side_lists *lists = &kernel->lists[side];
    float degree = (float)(lists[1].hooks[SD_HOOK_KINDS] - lists[0].hooks[0]), burden = 0;
    const uint32_t *hooks = kernel->lists[lists->domain ? lists->domain->first : side].hooks;
    for (uint32_t at = hooks[SD_ON_ROW]; at < hooks[SD_ON_ROW + 1]; at++) {
        const sd_hook *hook = &kernel->hooks[at];
        burden += (float)hook->weight / (float)(kernel->rows.items[hook->target].span + 1);
    }
    return degree + BURDEN_WEIGHT * burden;
}

sd_status sd_order_init(sd_order *order, sd_csp_program *program, bool model_first, uint64_t seed) {
    sd_kernel *kernel = &program->kernel;
    uint32_t count = kernel->side_count / 2;
    *order = (sd_order){program,
                        kernel,
                        .increment = 1,
                        .decay = ACTIVITY_DECAY,
                        .weight_increment = 1,
                        .random = sd_random_seed(kernel->run->seed, seed)};
    SD_TRY(SD_ALLOC(kernel->run, order->standings, count));
    SD_TRY(SD_ALLOC(kernel->run, order->heap, count + 1));
    SD_TRY(SD_ALLOC(kernel->run, order->weights, program->variable_count));
    SD_TRY(SD_ALLOC(kernel->run, order->open, program->variable_count));
    for (uint32_t variable = 0; variable < count; variable++) {
        sd_standing *own = &order->standings[variable];
        SD_TRY(sd_tick(kernel->run, 1));
        own->phase = SD_NO_PHASE;
        own->is_eligible = !model_first || variable_behind(program, 2 * variable) != SD_NO_ID;
    }
    order->standings[program->cost.side / 2].is_eligible = false;
    for (size_t i = 0; i < program->starts.count; i++) {
        sd_standing *own = &order->standings[program->starts.items[i] / 2];
        own->is_start = true;
        own->is_eligible &= model_first || (program->has_cumulative &&
                                            2 * program->orderings.count < program->starts.count);
    }
    for (uint32_t variable = 0; variable < program->variable_count; variable++) {
        order->open[variable] = variable;
        float noise =
            kernel->run->seed || seed >= SD_STRATEGIES ? (float)sd_random_unit(&order->random) : 0;
        order->weights[variable] = 1 + noise + degree_of(kernel, variable_side(variable));
    }
    find_pulls(order);
    return SD_OK;
}

static void guide_to_value(int64_t *guide, const sd_kernel *kernel, sd_side side, int64_t value) {
    const sd_domain *domain = domain_of(kernel, side);
    guide[side / 2] = value;
    if (domain && sd_csp_domain_has(&domain->values, value))
        guide_to(guide, domain, rank_of(domain, value));
}

/* Renames interchangeable values, so that they first appear in their set order. */
static void guide_to_mirror_image(int64_t *guide, const sd_csp_program *program) {
    const sd_alike *alike = &program->alike;
    uint32_t names[SD_MOST_ALIKE] = {0}, named = 0; /* by rank: the place in that order, from 1 */
    for (uint32_t i = 0; i < alike->count; i++) {
        sd_side side = variable_side(alike->variables[i]);
        if (!sd_csp_domain_has(&alike->values, guide[side / 2])) continue;
        uint32_t *name = &names[sd_csp_domain_rank(&alike->values, guide[side / 2])];
        if (*name == 0) *name = ++named;
        guide_to_value(guide, &program->kernel, side, alike->order[*name - 1]);
    }
}

void sd_guide_to_values(int64_t *guide, const sd_csp_program *program, const sd_csp_value *values,
                        const bool *wanted) {
    clear_guide(guide, &program->kernel);
    for (uint32_t variable = 0; variable < program->variable_count; variable++)
        if (!wanted || wanted[variable])
            guide_to_value(guide, &program->kernel, variable_side(variable),
                           values[variable].integer);
    guide_to_mirror_image(guide, program);
}

static void put(sd_order *order, uint32_t place, uint32_t variable) {
    order->heap[place] = variable;
    order->standings[variable].place = place;
}

static double activity_at(const sd_order *order, uint32_t place) {
    return order->standings[order->heap[place]].activity;
}

/* Puts a variable in the heap if need be, and moves it up to where it belongs. */
static void promote(sd_order *order, uint32_t variable) {
    const sd_standing *own = &order->standings[variable];
    uint32_t place = own->place ? own->place : ++order->heap_size;
    for (; place > 1 && activity_at(order, place / 2) < own->activity; place /= 2)
        put(order, place, order->heap[place / 2]);
    put(order, place, variable);
}

static void pop(sd_order *order) {
    uint32_t top = order->heap[1], last = order->heap[order->heap_size--], place = 1;
    for (uint32_t child; (child = 2 * place) <= order->heap_size; place = child) {
        child +=
            child < order->heap_size && activity_at(order, child + 1) > activity_at(order, child);
        if (activity_at(order, child) <= order->standings[last].activity) break;
        put(order, place, order->heap[child]);
    }
    put(order, place, last);
    order->standings[top].place = 0;
    order->kernel->work += 6;
    if (order->kernel->level > 0)
        (void)SD_PUSH(order->kernel->run, order->popped, (sd_popped){top, order->kernel->level});
}

void sd_order_bump(sd_order *order, const sd_literal *literals, size_t count) {
    order->has_met_conflict = true;
    for (size_t i = 0; i < count; i++) {
        sd_literal literal = literals[i].side & 1 ? negation(literals[i]) : literals[i];
        sd_standing *own = &order->standings[literal.side / 2];
        if (!own->is_eligible) continue;
        own->activity += order->increment;
        own->pivot = literal.bound;
        promote(order, literal.side / 2);
    }
    if ((order->increment /= order->decay) < 1e100) return;
    for (uint32_t variable = 0; variable < order->kernel->side_count / 2; variable++)
        order->standings[variable].activity /= order->increment;
    order->increment = 1;
}

void sd_order_weigh(sd_order *order, const sd_literal *literals, size_t count) {
    uint32_t previous = SD_NO_ID;
    order->has_met_conflict = true;
    for (size_t i = 0; i < count; i++) {
        uint32_t variable = variable_behind(order->program, literals[i].side);
        if (variable != SD_NO_ID && variable != previous)
            order->weights[variable] += order->weight_increment;
        previous = variable;
    }
    if ((order->weight_increment /= WEIGHT_DECAY) < 1e20F) return;
    for (uint32_t variable = 0; variable < order->program->variable_count; variable++)
        order->weights[variable] = order->weights[variable] / order->weight_increment + 1e-6F;
    order->weight_increment = 1;
}

void sd_order_prefer_orderings(sd_order *order) {
    for (size_t i = 0; i < order->program->orderings.count; i++) {
        uint32_t variable = order->program->orderings.items[i].flag / 2;
        order->standings[variable].pivot = 1;
        if (order->standings[variable].is_eligible) promote(order, variable);
    }
}

void sd_order_backtrack(sd_order *order, uint32_t level, bool saves_phases) {
    const sd_kernel *kernel = order->kernel;
    if (level >= kernel->level) return;
    while (order->popped.count > 0 && order->popped.items[order->popped.count - 1].level > level)
        promote(order, order->popped.items[--order->popped.count].variable);
    for (size_t time = kernel->levels.items[level].events;
         saves_phases && time < kernel->trail.count; time++) {
        sd_side side = kernel->trail.items[time].side & ~1U;
        if (is_fixed(kernel, side)) order->standings[side / 2].phase = kernel->lower[side];
    }
}

static int64_t target_of(const sd_order *order, sd_side side) {
    int64_t guided = order->guide ? order->guide[side / 2] : SD_NO_PHASE;
    return guided != SD_NO_PHASE ? guided : order->standings[side / 2].phase;
}

static sd_literal choose_value(const sd_order *order, const sd_domain *domain) {
    int64_t target = target_of(order, domain->side);
    if (sd_csp_domain_has(&domain->values, target) && is_alive(domain, rank_of(domain, target)))
        return raised(flag_of(domain, rank_of(domain, target)));
    uint32_t best = next_alive(domain, 0);
    if (order->program->objective.count == 0) return raised(flag_of(domain, best));
    double pull = order->standings[domain->side / 2].pull, least = INFINITY;
    SD_EACH_ALIVE(rank, domain) {
        double cost = order->standings[flag_of(domain, rank) / 2].pull +
                      pull * (double)value_of(domain, rank);
        if (cost < least) least = cost, best = rank;
    }
    return raised(flag_of(domain, best));
}

static bool choose_active(sd_order *order, sd_literal *decision) {
    for (; order->heap_size > 0; pop(order)) {
        const sd_standing *own = &order->standings[order->heap[1]];
        sd_literal reaches = {own->pivot, 2 * order->heap[1]};
        if (!is_open(order->kernel, reaches)) continue;
        int64_t target = target_of(order, reaches.side);
        bool rises = target == SD_NO_PHASE ? own->pull < 0 : target >= reaches.bound;
        rises |= order->raises_flags && order->kernel->lists[reaches.side].rank != SD_NO_ID;
        *decision = rises ? reaches : negation(reaches);
        return true;
    }
    return false;
}

static sd_literal choose_for(const sd_order *order, sd_side side) {
    const sd_kernel *kernel = order->kernel;
    const sd_standing *own = &order->standings[side / 2];
    const sd_domain *domain = domain_of(kernel, side);
    bool is_cost = side / 2 == order->program->cost.side / 2;
    if (domain && !is_cost && !own->is_start) return choose_value(order, domain);
    int64_t target = is_cost || own->is_start ? SD_NO_PHASE : target_of(order, side);
    if (own->is_start && order->is_hinted) target = order->guide[side / 2];
    if (target != SD_NO_PHASE) {
        if (target <= kernel->lower[side]) return at_most(side_view(side), kernel->lower[side]);
        int64_t most = -kernel->lower[side ^ 1];
        return at_least(side_view(side), SD_MIN(target, most));
    }
    if (is_cost ? order->program->cost.side & 1 : own->pull < 0) side ^= 1;
    bool halves = order->has_met_conflict && !own->is_start && width(kernel, side) > NARROW;
    return at_most(side_view(side), kernel->lower[side] + (halves ? width(kernel, side) / 2 : 0));
}

typedef struct rating {
    int stage;
    float score;
} rating;

/* The lowest goes first: choices, then tasks by their earliest start, then other numbers. */
static rating rate(const sd_order *order, uint32_t variable) {
    const sd_kernel *kernel = order->kernel;
    sd_side side = variable_side(variable);
    const sd_domain *domain = kernel->lists[side].domain;
    if (order->standings[side / 2].is_start) return (rating){1, (float)kernel->lower[side]};
    if (domain) return (rating){0, (float)domain->size / order->weights[variable]};
    float size = (float)width(kernel, side) + 1;
    return (rating){is_flag(kernel, side) ? 0 : 2, size / order->weights[variable]};
}

static bool choose_from_model(sd_order *order, sd_literal *decision) {
    sd_kernel *kernel = order->kernel;
    uint32_t count = order->program->variable_count, best = SD_NO_ID;
    uint64_t fixed = order->fixed_count, i = fixed;
    uint64_t scan = count > MANY_VARIABLES ? SHORT_SCAN : count;
    rating lowest = {INT32_MAX};
    for (; i < count && i - fixed < scan; i++) {
        uint32_t variable = order->open[i];
        if (is_fixed(kernel, variable_side(variable))) {
            order->open[i] = order->open[fixed];
            order->open[fixed++] = variable;
            continue;
        }
        rating own = rate(order, variable);
        bool wins = own.score < lowest.score || (own.score == lowest.score && variable < best);
        if (own.stage < lowest.stage || (own.stage == lowest.stage && wins))
            lowest = own, best = variable;
    }
    kernel->work += i - order->fixed_count;
    if (fixed != order->fixed_count) save(kernel, &order->fixed_count);
    order->fixed_count = fixed;
    if (best != SD_NO_ID) *decision = choose_for(order, variable_side(best));
    return best != SD_NO_ID;
}

/* The cost comes last: by then its lower bound is exact. */
static bool choose_added(sd_order *order, sd_literal *decision) {
    sd_kernel *kernel = order->kernel;
    sd_side side = (sd_side)order->first_added, cost = order->program->cost.side;
    while (side < kernel->side_count && (is_fixed(kernel, side) || side / 2 == cost / 2)) side += 2;
    kernel->work += (side - order->first_added) / 8;
    save(kernel, &order->first_added);
    order->first_added = side;
    if (side < kernel->side_count) *decision = choose_for(order, side);
    else *decision = at_most(side_view(cost), kernel->lower[cost]);
    return !is_true(kernel, *decision);
}

bool sd_order_choose(sd_order *order, bool learns, sd_literal *decision) {
    return (learns && choose_active(order, decision)) || choose_from_model(order, decision) ||
           choose_added(order, decision);
}
