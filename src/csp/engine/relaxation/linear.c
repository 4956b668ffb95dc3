#include "csp/engine/relaxation/linear.h"

#include "csp/engine/kernel/clauses.h"

enum { MOST_ENTRIES = 1 << 21, MOST_EXPANDED_VALUES = 256 };

static sd_wide magnitude(sd_wide value) { return value < 0 ? -value : value; }

void sd_linear_add_column(sd_linear *linear, sd_wide weight, sd_side side) {
    if (side & 1) weight = -weight, side ^= 1;
    const sd_kernel *kernel = linear->kernel;
    uint32_t *column = &linear->column_of[side / 2];
    if (kernel->root[side] == -kernel->root[side ^ 1]) {
        linear->constant += weight * kernel->root[side];
        return;
    }
    linear->is_too_large |= SD_MIN(kernel->root[side], kernel->root[side ^ 1]) < -SD_LINEAR_LARGEST;
    linear->is_too_large |= *column == 0 && linear->is_closed;
    if (linear->is_too_large || weight == 0) return;
    if (*column == 0) {
        if (SD_PUSH(kernel->run, linear->weights, 0) != SD_OK ||
            SD_PUSH(kernel->run, linear->columns, side) != SD_OK)
            return;
        *column = (uint32_t)linear->columns.count;
    }
    if (SD_PUSH(kernel->run, linear->used, *column - 1) == SD_OK)
        linear->weights.items[*column - 1] += weight;
}

void sd_linear_add(sd_linear *linear, sd_wide weight, sd_side side) {
    if (side & 1) weight = -weight, side ^= 1;
    const sd_tabulated *definition = linear->definitions[side / 2];
    const sd_domain *domain = definition ? definition->domain : domain_of(linear->kernel, side);
    linear->is_too_large |= magnitude(weight) > SD_LINEAR_LARGEST;
    if (linear->is_too_large) return;
    if (!domain || (!definition && domain->count > MOST_EXPANDED_VALUES)) {
        sd_linear_add_column(linear, weight, side);
        return;
    }
    for (uint32_t rank = 0; rank < domain->count; rank++)
        sd_linear_add_column(
            linear, weight * (definition ? definition->cells[rank] : value_of(domain, rank)),
            flag_of(domain, rank));
}

/* Moves the sum under way, less its constant, into an inequality that its columns' bounds imply. */
static bool take_sum(sd_linear *linear, sd_inequality *taken) {
    const sd_kernel *kernel = linear->kernel;
    sd_wide least = 0, most = 0, largest = 1;
    *taken = (sd_inequality){0};
    bool fits = sd_tick(kernel->run, (int64_t)linear->used.count) == SD_OK &&
                SD_RESIZE(kernel->run, taken->entries, linear->used.count) == SD_OK &&
                !linear->is_too_large;
    for (size_t i = 0; i < linear->used.count; i++) {
        uint32_t column = linear->used.items[i];
        sd_wide weight = linear->weights.items[column];
        linear->weights.items[column] = 0;
        largest = SD_MAX(largest, magnitude(weight));
        if (!fits || weight == 0 || largest > SD_LINEAR_LARGEST) continue;
        sd_side rising = linear->columns.items[column] ^ (weight < 0);
        least += magnitude(weight) * kernel->root[rising];
        most -= magnitude(weight) * kernel->root[rising ^ 1];
        taken->entries[taken->count++] = (sd_coefficient){(double)weight, column};
    }
    linear->used.count = 0;
    linear->constant = 0;
    linear->is_too_large = false;
    if (!fits || SD_MAX(largest, SD_MAX(most, -least) >> 10) > SD_LINEAR_LARGEST) return false;
    taken->min = (int64_t)least;
    taken->max = (int64_t)most;
    taken->scale = 1.0 / (double)(UINT64_C(1) << (63 - __builtin_clzll((uint64_t)largest)));
    for (uint32_t i = 0; i < taken->count; i++) taken->entries[i].value *= taken->scale;
    return true;
}

bool sd_linear_keep(sd_linear *linear, sd_wide min, sd_wide max) {
    sd_inequality kept;
    min -= linear->constant;
    max -= linear->constant;
    if (take_sum(linear, &kept) && (min > kept.min || max < kept.max) && min <= kept.max &&
        max >= kept.min) {
        kept.min = (int64_t)SD_MAX(min, kept.min);
        kept.max = (int64_t)SD_MIN(max, kept.max);
        linear->size += kept.count;
        return SD_PUSH(linear->kernel->run, linear->inequalities, kept) == SD_OK;
    }
    sd_block_free(kept.entries);
    return false;
}

/* Adds a multiple of 1 or 0, for whether a flag is raised. */
static void add_flag(sd_linear *linear, sd_wide weight, sd_flag flag) {
    sd_linear_add(linear, weight, flag);
    linear->constant += flag & 1 ? weight : 0;
}

/* A guard that is down gives the sum as much room as it can use. */
static void keep_guarded(sd_linear *linear, sd_flag guard, const sd_term *terms, uint32_t count,
                         sd_wide limit) {
    sd_wide excess = -limit;
    for (uint32_t i = 0; i < count; i++) {
        sd_linear_add(linear, terms[i].weight, terms[i].side);
        excess -= (sd_wide)terms[i].weight * linear->kernel->root[terms[i].side ^ 1];
    }
    if (guard != SD_FLAG_TRUE && excess > 0) add_flag(linear, -excess, guard ^ 1);
    sd_linear_keep(linear, -SD_UNBOUNDED, limit);
}

static bool is_objective_row(const sd_csp_program *program, const sd_row *row) {
    for (uint32_t i = 0; program->owns_cost && i < row->count; i++)
        if (row->terms[i].side == (program->cost.side ^ 1)) return true;
    return false;
}

static bool has_room(const sd_linear *linear) {
    return linear->size < MOST_ENTRIES && !is_halted(linear->kernel);
}

/* A flag that every term of a row implies by a clause, as a customer does an open warehouse; else
 * SD_FLAG_TRUE. `tallies` is by side, and holds `stamp` plus how many terms have implied it. */
static sd_flag common_consequence(const sd_kernel *kernel, const sd_row *row, uint64_t *tallies,
                                  uint64_t stamp) {
    for (uint32_t i = 0; i < row->count; i++) {
        sd_side side = row->terms[i].side;
        const sd_side_lists *lists = &kernel->lists[side];
        bool goes_on = false;
        if ((side & 1) || !is_flag(kernel, side)) break;
        for (const sd_watch *at = lists->watches; at < lists->watches + lists->watch_count; at++) {
            sd_flag flag = at->blocker.side;
            if (!is_pair(at) || !is_flag(kernel, flag) || (i > 0 && tallies[flag] != stamp + i))
                continue;
            if (i + 1 == row->count) return flag;
            tallies[flag] = stamp + i + 1;
            goes_on = true;
        }
        if (!goes_on) break;
    }
    return SD_FLAG_TRUE;
}

static void read_rows(sd_linear *linear) {
    const sd_kernel *kernel = linear->kernel;
    uint64_t *tallies;
    if (SD_ALLOC(kernel->run, tallies, kernel->side_count) != SD_OK) return;
    for (size_t i = 0; i < kernel->rows.count && has_room(linear); i++) {
        const sd_row *row = &kernel->rows.items[i];
        if (is_objective_row(linear->program, row)) continue;
        sd_flag is_used = common_consequence(kernel, row, tallies, (uint64_t)(i + 1) << 32);
        if (is_used == SD_FLAG_TRUE || row->guard != SD_FLAG_TRUE) {
            keep_guarded(linear, row->guard, row->terms, row->count, row->limit);
            continue;
        }
        for (uint32_t j = 0; j < row->count; j++)
            sd_linear_add(linear, row->terms[j].weight, row->terms[j].side);
        add_flag(linear, -row->limit, is_used);
        sd_linear_keep(linear, -SD_UNBOUNDED, 0);
    }
    for (size_t i = 0; i < kernel->groups.count && has_room(linear); i++) {
        const sd_group *group = &kernel->groups.items[i];
        for (uint32_t j = 0; j < group->count; j++) add_flag(linear, 1, group->flags[j]);
        sd_linear_keep(linear, -SD_UNBOUNDED, 1);
    }
}

/* Edges that order tasks, or that hang on the arcs of a tour, relax to almost nothing. */
static sd_status read_edges(sd_linear *linear) {
    const sd_csp_program *program = linear->program;
    const sd_kernel *kernel = linear->kernel;
    bool *is_weak;
    SD_TRY(SD_ALLOC(kernel->run, is_weak, kernel->side_count / 2));
    for (size_t i = 0; i < program->orderings.count; i++)
        is_weak[program->orderings.items[i].flag / 2] = true;
    for (size_t i = 0; i < program->tours.count; i++)
        for (uint32_t j = 0; j < program->tours.items[i].count; j++)
            is_weak[program->tours.items[i].successors[j].domain->side / 2] = true;
    for (size_t i = 0; i < kernel->edges.count && has_room(linear); i++) {
        const sd_kernel_edge *edge = &kernel->edges.items[i];
        sd_term terms[] = {{1, edge->from}, {1, edge->to ^ 1}};
        if (edge->from / 2 < edge->to / 2 && !is_weak[owner_of(kernel, edge->guard) / 2])
            keep_guarded(linear, edge->guard, terms, 2, -edge->weight);
    }
    return SD_OK;
}

/* Adds something that is at least 1 if the literal holds, and is never negative. */
static void add_literal(sd_linear *linear, sd_literal literal) {
    const sd_kernel *kernel = linear->kernel;
    const sd_domain *domain = domain_of(kernel, literal.side);
    if (domain && domain->count <= MOST_EXPANDED_VALUES) {
        for (uint32_t rank = 0; rank < domain->count; rank++)
            if ((literal.side & 1 ? -1 : 1) * value_of(domain, rank) >= literal.bound)
                add_flag(linear, 1, flag_of(domain, rank));
    } else {
        linear->is_too_large |= literal.bound > kernel->root[literal.side] + 1;
        sd_linear_add(linear, 1, literal.side);
        linear->constant -= kernel->root[literal.side];
    }
}

/* `a or x >= k` is x >= k * (1 - a), whatever the range of x. */
static bool keep_implication(sd_linear *linear, sd_literal flag, sd_literal bound) {
    const sd_kernel *kernel = linear->kernel;
    if (!is_flag(kernel, flag.side) || is_flag(kernel, bound.side) || domain_of(kernel, bound.side))
        return false;
    keep_guarded(linear, flag.side ^ 1, &(sd_term){1, bound.side ^ 1}, 1, -bound.bound);
    return true;
}

static void read_clauses(sd_linear *linear) {
    SD_EACH_CLAUSE(place, linear->kernel) {
        const sd_clause *clause = clause_at(linear->kernel, place);
        const sd_literal *literals = clause->literals;
        if (!has_room(linear)) return;
        if (clause->count == 2 && (keep_implication(linear, literals[0], literals[1]) ||
                                   keep_implication(linear, literals[1], literals[0])))
            continue;
        for (uint32_t i = 0; i < clause->count; i++) add_literal(linear, literals[i]);
        sd_linear_keep(linear, 1, SD_UNBOUNDED);
    }
}

static void read_domains(sd_linear *linear) {
    for (size_t i = 0; i < linear->kernel->domains.count && has_room(linear); i++) {
        const sd_domain *domain = linear->kernel->domains.items[i];
        for (uint32_t rank = 0; rank < domain->count; rank++)
            add_flag(linear, 1, flag_of(domain, rank));
        sd_linear_keep(linear, 1, 1);
    }
}

sd_status sd_linear_init(sd_linear *linear, const sd_csp_program *program) {
    const sd_kernel *kernel = &program->kernel;
    *linear = (sd_linear){program, kernel};
    SD_TRY(SD_ALLOC(kernel->run, linear->column_of, kernel->side_count / 2));
    SD_TRY(SD_ALLOC(kernel->run, linear->definitions, kernel->side_count / 2));
    for (size_t i = 0; i < program->definitions.count; i++)
        linear->definitions[program->definitions.items[i].side / 2] =
            &program->definitions.items[i];
    for (size_t i = 0; i < program->objective.count; i++)
        sd_linear_add(linear, program->objective.items[i].weight, program->objective.items[i].side);
    linear->objective_offset = program->objective_offset + linear->constant;
    if (!take_sum(linear, &linear->objective)) linear->objective.count = 0;
    if (linear->objective.count == 0 && program->objective.count > 0)
        return sd_run_poll(kernel->run);
    read_domains(linear);
    linear->domain_count = linear->inequalities.count;
    linear->is_whole = has_room(linear);
    read_rows(linear);
    SD_TRY(read_edges(linear));
    read_clauses(linear);
    linear->model_count = linear->inequalities.count;
    return sd_run_poll(kernel->run);
}
