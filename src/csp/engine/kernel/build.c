#include "csp/engine/kernel/build.h"

#include "csp/engine/kernel/clauses.h"
#include "csp/engine/kernel/sort.h"

#include <string.h>

enum { MOST_SIDES = 1 << 28, SHORT_SUM = 8 };

#define HAS_LESS_SIDE(a, b) ((a).side < (b).side)
SD_DEFINE_SORT(sort_literals, sd_literal, HAS_LESS_SIDE)
SD_DEFINE_SORT(sort_terms, sd_term, HAS_LESS_SIDE)

static bool reserve_sides(sd_kernel *kernel, size_t more) {
    size_t wanted = kernel->side_count + more;
    if (wanted <= kernel->side_capacity) return true;
    sd_run *run = kernel->run;
    if (wanted > MOST_SIDES) return sd_run_stop(run, SD_STOP_MEMORY) == SD_OK;
    size_t capacity = SD_MAX(wanted, 2 * (size_t)kernel->side_capacity + 256);
    if (SD_RESIZE(run, kernel->lower, capacity) != SD_OK ||
        SD_RESIZE(run, kernel->root, capacity) != SD_OK ||
        SD_RESIZE(run, kernel->lists, capacity) != SD_OK)
        return false;
    kernel->side_capacity = (uint32_t)capacity;
    return true;
}

sd_status sd_kernel_init(sd_kernel *kernel, sd_run *run) {
    *kernel = (sd_kernel){.run = run, .head = 1, .round = 1};
    SD_TRY(SD_PUSH(run, kernel->trail, (sd_event){.old = INT64_MIN}));
    sd_kernel_variable(kernel, 0, 0);
    return run->halted ? SD_STOPPED : SD_OK;
}

sd_side sd_kernel_variable(sd_kernel *kernel, int64_t min, int64_t max) {
    if (min > max) kernel->is_infeasible = true;
    if (min > max || !reserve_sides(kernel, 2)) return 0;
    sd_side side = kernel->side_count;
    kernel->side_count += 2;
    kernel->lower[side] = kernel->root[side] = min;
    kernel->lower[side ^ 1] = kernel->root[side ^ 1] = -max;
    kernel->lists[side] = kernel->lists[side ^ 1] = (sd_side_lists){.rank = SD_NO_ID};
    return side;
}

static sd_csp_domain within(const sd_csp_domain *values, int64_t min, int64_t max) {
    if (!values || !values->values) return sd_csp_range(min, max);
    uint64_t first = sd_csp_domain_rank(values, min), end = sd_csp_domain_rank(values, max + 1);
    if (first == end) return (sd_csp_domain){0};
    const int64_t *kept = values->values + first;
    return (sd_csp_domain){{kept[0]}, {kept[end - first - 1]}, kept, end - first};
}

sd_domain *sd_kernel_domain(sd_kernel *kernel, sd_side side, const sd_csp_domain *values) {
    side &= ~1U;
    if (domain_of(kernel, side)) return domain_of(kernel, side);
    sd_csp_domain kept = within(values, kernel->lower[side], -kernel->lower[side ^ 1]);
    sd_domain *domain;
    if (kept.size == 0) kernel->is_infeasible = true;
    if (kernel->is_infeasible || is_halted(kernel) || !reserve_sides(kernel, 2 * kept.size + 2) ||
        !SD_NEW(kernel, domain, 1) || !SD_NEW(kernel, domain->alive, words_for(kept.size)) ||
        SD_PUSH(kernel->run, kernel->domains, domain) != SD_OK)
        return NULL;
    if (kernel->lists[side].domain) { /* a flag of another domain cannot have one; a copy can */
        sd_side copy = sd_kernel_flag(kernel);
        SD_CLAUSE(kernel, lowered(side), raised(copy));
        SD_CLAUSE(kernel, raised(side), lowered(copy));
        side = copy;
    }
    uint32_t count = (uint32_t)kept.size;
    *domain = (sd_domain){domain->alive, count, count, side, kernel->side_count, true, 0, kept};
    for (uint32_t rank = 0; rank < count; rank++) {
        if (sd_tick(kernel->run, 1) != SD_OK) return NULL;
        sd_flag flag = sd_kernel_variable(kernel, count == 1, 1);
        kernel->lists[flag] = kernel->lists[flag ^ 1] =
            (sd_side_lists){.rank = rank, .domain = domain};
        domain->alive[rank / 64] |= bit(rank);
    }
    kernel->lists[side].domain = kernel->lists[side ^ 1].domain = domain;
    sd_kernel_require(kernel, at_least(side_view(side), kept.min.integer));
    sd_kernel_require(kernel, at_most(side_view(side), kept.max.integer));
    return domain;
}

void sd_kernel_require(sd_kernel *kernel, sd_literal literal) {
    if (is_false(kernel, literal)) kernel->is_infeasible = true;
    else if (!is_true(kernel, literal)) kernel->lower[literal.side] = literal.bound;
}

void sd_kernel_clause(sd_kernel *kernel, sd_literal *literals, size_t count) {
    (void)sd_tick(kernel->run, (int64_t)count);
    sort_literals(kernel->run, literals, count);
    uint32_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        sd_literal literal = literals[i];
        if (is_true(kernel, literal)) return;
        if (is_false(kernel, literal)) continue;
        if (kept == 0 || literals[kept - 1].side != literal.side) literals[kept++] = literal;
        else if (literal.bound < literals[kept - 1].bound) literals[kept - 1] = literal;
    }
    for (uint32_t i = 1; i < kept; i++)
        if (literals[i].side == (literals[i - 1].side ^ 1) &&
            literals[i].bound <= negation(literals[i - 1]).bound)
            return;
    if (kept > 1) sd_clauses_append(kernel->run, &kernel->clauses, literals, kept, 0);
    else sd_kernel_require(kernel, kept ? literals[0] : SD_FALSE);
}

void sd_kernel_group(sd_kernel *kernel, sd_flag *flags, size_t count, bool is_exact) {
    (void)sd_tick(kernel->run, (int64_t)count);
    sd_sort_ids(kernel->run, flags, count);
    uint32_t kept = 0;
    sd_flag chosen = SD_FLAG_FALSE;
    for (size_t i = 0; i < count; i++) {
        if (i + 1 < count && flags[i] == flags[i + 1]) sd_kernel_require(kernel, lowered(flags[i]));
        if (chosen == SD_FLAG_FALSE && is_true(kernel, raised(flags[i]))) chosen = flags[i];
        else if (!is_false(kernel, raised(flags[i]))) flags[kept++] = flags[i];
    }
    sd_group group = {NULL, kept, is_exact};
    if (chosen != SD_FLAG_FALSE) {
        for (uint32_t i = 0; i < kept; i++) sd_kernel_require(kernel, lowered(flags[i]));
    } else if (kept > 1 && SD_NEW(kernel, group.flags, kept)) {
        memcpy(group.flags, flags, kept * sizeof *flags);
        (void)SD_PUSH(kernel->run, kernel->groups, group);
    }
}

void sd_kernel_clash(sd_kernel *kernel, const sd_domain *domain, const sd_domain *other,
                     int64_t offset) {
    if (SD_RESERVE(kernel->run, kernel->clashes, kernel->clashes.count + 2) != SD_OK) return;
    kernel->clashes.items[kernel->clashes.count++] = (sd_clash){offset, domain->side, other->side};
    kernel->clashes.items[kernel->clashes.count++] = (sd_clash){-offset, other->side, domain->side};
}

size_t sd_kernel_merge_terms(const sd_kernel *kernel, sd_term *terms, size_t count,
                             sd_wide *limit) {
    sort_terms(kernel->run, terms, count);
    size_t kept = 0;
    for (size_t i = 0; i < count;) {
        sd_side side = terms[i].side & ~1U;
        sd_wide weight = 0;
        for (; i < count && (terms[i].side & ~1U) == side; i++)
            weight += terms[i].side & 1 ? -terms[i].weight : terms[i].weight;
        if (weight < 0) weight = -weight, side ^= 1;
        if (is_fixed(kernel, side)) *limit -= weight * kernel->lower[side];
        else
            for (; weight > 0; weight -= terms[kept++].weight) /* twice only if it is huge */
                terms[kept] = (sd_term){(int64_t)SD_MIN(weight, INT64_MAX), side};
    }
    return kept;
}

static int64_t common_divisor(const sd_term *terms, size_t count) {
    int64_t divisor = 0;
    for (size_t i = 0; i < count && divisor != 1; i++)
        for (int64_t other = terms[i].weight; other != 0;) {
            int64_t rest = divisor % other;
            divisor = other;
            other = rest;
        }
    return divisor;
}

static void add_edge(sd_kernel *kernel, sd_flag guard, sd_side from, int64_t weight, sd_side to) {
    if (SD_RESERVE(kernel->run, kernel->edges, kernel->edges.count + 2) != SD_OK) return;
    kernel->edges.items[kernel->edges.count++] = (sd_kernel_edge){weight, from, to, guard};
    kernel->edges.items[kernel->edges.count++] = (sd_kernel_edge){weight, to ^ 1, from ^ 1, guard};
}

/* The sum is too large only if every term is at its largest. */
static void add_as_clause(sd_kernel *kernel, sd_flag guard, const sd_term *terms, size_t count) {
    sd_literal *literals = NULL;
    if (SD_RESIZE(kernel->run, literals, count + 1) != SD_OK) return;
    for (size_t i = 0; i < count; i++)
        literals[i] = (sd_literal){kernel->lower[terms[i].side ^ 1] + 1, terms[i].side ^ 1};
    literals[count] = lowered(guard);
    sd_kernel_clause(kernel, literals, count + 1);
    sd_block_free(literals);
}

static void add_as_group(sd_kernel *kernel, const sd_term *terms, size_t count) {
    sd_flag *flags = NULL;
    if (SD_RESIZE(kernel->run, flags, count) != SD_OK) return;
    for (size_t i = 0; i < count; i++) flags[i] = terms[i].side;
    sd_kernel_group(kernel, flags, count, false);
    sd_block_free(flags);
}

static void add_row(sd_kernel *kernel, sd_flag guard, const sd_term *terms, size_t count,
                    sd_wide limit) {
    sd_row row = {.limit = limit, .count = (uint32_t)count, .guard = guard};
    if (!SD_NEW(kernel, row.terms, count)) return;
    memcpy(row.terms, terms, count * sizeof *terms);
    (void)SD_PUSH(kernel->run, kernel->rows, row);
}

static void add_merged(sd_kernel *kernel, sd_flag guard, sd_term *terms, size_t count,
                       sd_wide limit) {
    int64_t divisor = count ? common_divisor(terms, count) : 1, lightest = INT64_MAX, heaviest = 0;
    limit = floor_divide(limit, divisor);
    sd_wide slack = limit, excess = -limit;
    bool has_only_flags = true;
    for (size_t i = 0; i < count; i++) {
        int64_t weight = terms[i].weight /= divisor;
        slack -= (sd_wide)weight * kernel->lower[terms[i].side];
        excess -= (sd_wide)weight * kernel->lower[terms[i].side ^ 1];
        lightest = SD_MIN(lightest, weight);
        heaviest = SD_MAX(heaviest, weight);
        has_only_flags &= is_flag(kernel, terms[i].side);
    }
    if (excess <= 0) return;
    if (slack < 0) {
        sd_kernel_require(kernel, lowered(guard));
    } else if (count == 1) {
        SD_CLAUSE(kernel, lowered(guard), at_most(side_view(terms[0].side), limit));
    } else if (has_only_flags && excess <= lightest) {
        add_as_clause(kernel, guard, terms, count);
    } else if (slack == 0 && (has_only_flags || guard == SD_FLAG_TRUE)) {
        for (size_t i = 0; i < count; i++)
            SD_CLAUSE(kernel, lowered(guard), {-kernel->lower[terms[i].side], terms[i].side ^ 1});
    } else if (has_only_flags && guard == SD_FLAG_TRUE && slack == 1 && heaviest == 1) {
        add_as_group(kernel, terms, count);
    } else if (count == 2 && heaviest == 1 && limit > -SD_CSP_HUGE && limit < SD_CSP_HUGE) {
        add_edge(kernel, guard, terms[0].side, (int64_t)-limit, terms[1].side ^ 1);
    } else {
        add_row(kernel, guard, terms, count, limit);
    }
}

void sd_kernel_linear(sd_kernel *kernel, sd_flag guard, const sd_term *terms, size_t count,
                      sd_wide limit) {
    if (is_false(kernel, raised(guard)) || sd_tick(kernel->run, (int64_t)count) != SD_OK) return;
    if (is_true(kernel, raised(guard))) guard = SD_FLAG_TRUE;
    sd_term few[SHORT_SUM], *many = NULL;
    if (count > SHORT_SUM && SD_RESIZE(kernel->run, many, count) != SD_OK) return;
    sd_term *copy = many ? many : few;
    for (size_t i = 0; i < count; i++) copy[i] = terms[i];
    count = sd_kernel_merge_terms(kernel, copy, count, &limit);
    add_merged(kernel, guard, copy, count, limit);
    sd_block_free(many);
}

void sd_kernel_precedence(sd_kernel *kernel, sd_flag guard, sd_view before, int64_t gap,
                          sd_view after) {
    sd_term terms[] = {{1, before.side}, {-1, after.side}};
    sd_kernel_linear(kernel, guard, terms, 2, (sd_wide)after.offset - before.offset - gap);
}

void *sd_kernel_propagator(sd_kernel *kernel, const sd_propagator_type *type, size_t size) {
    sd_propagator *propagator;
    if (sd_alloc(kernel->run, &propagator, 1, size) != SD_OK) return NULL;
    *propagator = (sd_propagator){.type = type, .id = (uint32_t)kernel->propagators.count};
    return SD_PUSH(kernel->run, kernel->propagators, propagator) == SD_OK ? propagator : NULL;
}

void sd_kernel_subscribe(sd_kernel *kernel, const sd_propagator *propagator, sd_side side,
                         uint32_t kind) {
    sd_subscription subscription = {side, kind & 15, propagator->id & 0xfffffff};
    (void)SD_PUSH(kernel->run, kernel->subscriptions, subscription);
}
