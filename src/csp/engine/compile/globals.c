/* `all_different`, `table` and `circuit`. */
#include "csp/engine/compile/compiler.h"
#include "csp/engine/kernel/sort.h"

#include <string.h>

enum {
    MOST_FLAGS = 1 << 21,  /* for the values of one `all_different` */
    VALUES_PER_MEMBER = 8, /* with many more, removing a value seldom matters */
    MOST_GUARDED_PAIRS = 1 << 12,
    MOST_GUARDED_CELLS = 1 << 14,
};

/* Sorts the flags of the choices by value: by counting, unless the values are far apart. */
static bool sort_flags(sd_kernel *kernel, const sd_choice *choices, uint32_t count, sd_keyed *flags,
                       size_t total) {
    int64_t least = SD_CSP_HUGE, most = -SD_CSP_HUGE;
    for (uint32_t i = 0; i < count; i++) {
        int64_t ends[] = {choice_value(choices[i], 0),
                          choice_value(choices[i], choices[i].domain->count - 1)};
        least = SD_MIN(least, SD_MIN(ends[0], ends[1]));
        most = SD_MAX(most, SD_MAX(ends[0], ends[1]));
    }
    bool is_dense = (uint64_t)(most - least) < 4 * total;
    uint32_t *places = NULL, next = 0;
    if (is_dense && SD_RESIZE(kernel->run, places, (size_t)(most - least) + 2) != SD_OK)
        return false;
    for (uint32_t i = 0; is_dense && i < count; i++)
        for (uint32_t rank = 0; rank < choices[i].domain->count; rank++)
            places[choice_value(choices[i], rank) - least + 1]++;
    for (int64_t i = 0; is_dense && i < most - least; i++) places[i + 1] += places[i];
    for (uint32_t i = 0; i < count && sd_tick(kernel->run, choices[i].domain->count) == SD_OK; i++)
        for (uint32_t rank = 0; rank < choices[i].domain->count; rank++) {
            sd_keyed flag = {choice_value(choices[i], rank), flag_of(choices[i].domain, rank)};
            flags[is_dense ? places[flag.key - least]++ : next++] = flag;
        }
    sd_block_free(places);
    if (!is_dense && !is_halted(kernel)) sd_sort_keyed(kernel->run, flags, total);
    return !is_halted(kernel);
}

/* Each value is taken at most once; and at least once, if there are no more values than takers. */
static void post_groups(sd_kernel *kernel, const sd_keyed *flags, size_t total, uint32_t count) {
    size_t values = 1;
    for (size_t i = 1; i < total; i++) values += flags[i].key != flags[i - 1].key;
    if (values < count) sd_kernel_require(kernel, SD_FALSE);
    sd_flag *group;
    sd_literal *clause;
    if (!SD_NEW(kernel, group, count) || !SD_NEW(kernel, clause, count)) return;
    for (size_t next = 0; next < total && !is_halted(kernel);) {
        size_t size = 0;
        for (int64_t value = flags[next].key; next < total && flags[next].key == value; size++)
            clause[size] = raised(group[size] = flags[next++].id);
        sd_kernel_group(kernel, group, size, values == count);
        if (values == count) sd_kernel_clause(kernel, clause, size);
    }
}

/* Returns the choices, or NULL. */
static sd_choice *post_distinct_values(sd_compiler *compiler, const sd_view *views,
                                       uint32_t count) {
    sd_kernel *kernel = compiler->kernel;
    sd_choice *choices;
    size_t total = 0;
    if (!SD_NEW(kernel, choices, count)) return NULL;
    for (uint32_t i = 0; i < count; i++) {
        if (!sd_compile_choice(compiler, views[i], &choices[i])) return NULL;
        total += choices[i].domain->count;
    }
    sd_keyed *flags = NULL;
    if (SD_RESIZE(kernel->run, flags, total) != SD_OK) return NULL;
    if (sort_flags(kernel, choices, count, flags, total)) post_groups(kernel, flags, total, count);
    sd_block_free(flags);
    if (count > 2) sd_post_matching(kernel, choices, count);
    return choices;
}

void sd_compile_all_different(sd_compiler *compiler, const uint32_t *nodes, uint32_t count) {
    sd_kernel *kernel = compiler->kernel;
    sd_view *views =
        sd_compile_operands(compiler, &(sd_csp_node){.count = count, .operands = nodes});
    if (!views || count < 2) return;
    int64_t limit = SD_MIN(SD_FEW_VALUES + VALUES_PER_MEMBER * (int64_t)count, MOST_FLAGS / count);
    int64_t least = SD_CSP_HUGE, most = -SD_CSP_HUGE;
    bool is_listable = true, is_numeric = false, are_variables = true;
    uint32_t amounts = 0; /* that nothing so far has needed the values of */
    for (uint32_t i = 0; i < count; i++) {
        bool is_amount = compiler->compiled[nodes[i]].is_numeric || !is_single(compiler, nodes[i]);
        is_listable &= sd_compile_is_listable(compiler, views[i], limit);
        is_numeric |= is_amount;
        amounts += is_amount && !domain_of(kernel, views[i].side);
        are_variables &= compiler->nodes[nodes[i]].op == SD_CSP_VARIABLE;
        least = SD_MIN(least, lower(kernel, views[i]));
        most = SD_MAX(most, upper(kernel, views[i]));
    }
    bool by_values = is_listable && amounts < count - count / 4;
    bool by_bounds = !by_values && most - least < MOST_FLAGS;
    if (by_values) post_distinct_values(compiler, views, count);
    if (by_bounds) sd_post_distinct(kernel, views, count, least, most);
    if (!by_values || is_numeric) sd_post_hall(kernel, views, count, by_values || by_bounds);
    if (are_variables && count > compiler->clique.count &&
        SD_RESERVE(kernel->run, compiler->clique, count) == SD_OK) {
        memcpy(compiler->clique.items, nodes, count * sizeof *nodes);
        compiler->clique.count = count;
    }
}

static void compile_circuit(sd_compiler *compiler, const sd_csp_node *node) {
    sd_kernel *kernel = compiler->kernel;
    const sd_view *views = sd_compile_operands(compiler, node);
    if (!views || node->count == 0) return;
    for (uint32_t i = 0; i < node->count; i++) {
        sd_kernel_require(kernel, at_least(views[i], 0));
        sd_kernel_require(kernel, at_most(views[i], node->count - 1));
    }
    sd_tour tour = {post_distinct_values(compiler, views, node->count), node->count};
    if (!tour.successors) return;
    sd_post_circuit(kernel, tour.successors, tour.count);
    (void)SD_PUSH(kernel->run, compiler->program->tours, tour);
}

SD_DEFINE_SORT(sort_values, int64_t, SD_IS_LESS)

/* A wide view is tied to a new variable that has only the column's values. */
static bool column_choice(sd_compiler *compiler, sd_view view, const sd_csp_table *table,
                          uint32_t column, sd_choice *choice) {
    sd_kernel *kernel = compiler->kernel;
    if (sd_compile_is_listable(compiler, view, SD_FEW_VALUES))
        return sd_compile_choice(compiler, view, choice);
    int64_t *values;
    size_t rows = table->extents[0], count = 0;
    if (!SD_NEW(kernel, values, rows) || sd_tick(kernel->run, 8 * (int64_t)rows) != SD_OK)
        return false;
    for (size_t row = 0; row < rows; row++)
        values[row] = table->cells[row * table->extents[1] + column].integer;
    if (sort_values(kernel->run, values, rows) != SD_OK) return false;
    for (size_t row = 0; row < rows; row++)
        if (count == 0 || values[count - 1] != values[row]) values[count++] = values[row];
    sd_csp_domain set = {{values[0]}, {values[count - 1]}, values, count};
    sd_view copy = side_view(sd_kernel_variable(kernel, values[0], values[count - 1]));
    if (!may_go_on(compiler)) return false;
    *choice = (sd_choice){sd_kernel_domain(kernel, copy.side, &set), copy};
    sd_compile_relation(compiler, SD_FLAG_TRUE, copy, SD_EQUALS, view);
    return choice->domain != NULL;
}

static void compile_table(sd_compiler *compiler, const sd_csp_node *node) {
    sd_kernel *kernel = compiler->kernel;
    const sd_view *views = sd_compile_operands(compiler, node);
    size_t row_count = node->table->extents[0], kept = 0;
    if (row_count == 0) sd_kernel_require(kernel, SD_FALSE);
    sd_choice *choices;
    sd_domain **domains;
    uint32_t *ranks = NULL, count = node->count;
    if (!views || row_count == 0 || !SD_NEW(kernel, choices, count) ||
        !SD_NEW(kernel, domains, count))
        return;
    for (uint32_t i = 0; i < count; i++) {
        if (!column_choice(compiler, views[i], node->table, i, &choices[i])) return;
        domains[i] = choices[i].domain;
    }
    if (SD_RESIZE(kernel->run, ranks, row_count * count) != SD_OK) return;
    for (size_t row = 0; row < row_count && sd_tick(kernel->run, count) == SD_OK; row++) {
        const sd_csp_value *cells = node->table->cells + row * count;
        uint32_t i = 0;
        while (i < count &&
               (ranks[kept * count + i] = choice_rank(choices[i], cells[i].integer)) != SD_NO_ID)
            i++;
        kept += i == count;
    }
    sd_post_table(kernel, domains, count, ranks, kept);
    sd_block_free(ranks);
}

void sd_compile_global(sd_compiler *compiler, uint32_t node) {
    const sd_csp_node *own = &compiler->nodes[node];
    switch (own->op) {
    case SD_CSP_ALL_DIFFERENT: sd_compile_all_different(compiler, own->operands, own->count); break;
    case SD_CSP_TABLE: compile_table(compiler, own); break;
    case SD_CSP_CIRCUIT: compile_circuit(compiler, own); break;
    case SD_CSP_NO_OVERLAP: sd_compile_no_overlap(compiler, SD_FLAG_TRUE, own); break;
    default: sd_compile_cumulative(compiler, own); break;
    }
}

/* If `guard`, one of the rows is taken. */
static void post_rows(sd_compiler *compiler, sd_flag guard, const sd_csp_node *node,
                      const sd_view *views) {
    sd_kernel *kernel = compiler->kernel;
    size_t row_count = node->table->extents[0];
    sd_literal *taken;
    if (row_count * node->count > MOST_GUARDED_CELLS || !SD_NEW(kernel, taken, row_count + 1))
        return;
    for (size_t row = 0; row < row_count; row++) {
        taken[row] = raised(sd_kernel_flag(kernel));
        for (uint32_t i = 0; i < node->count; i++) {
            int64_t value = node->table->cells[row * node->count + i].integer;
            SD_CLAUSE(kernel, negation(taken[row]), sd_compile_equals(compiler, views[i], value));
        }
    }
    taken[row_count] = lowered(guard);
    sd_kernel_clause(kernel, taken, row_count + 1);
}

void sd_compile_guarded_global(sd_compiler *compiler, sd_flag guard, uint32_t node) {
    const sd_csp_node *own = &compiler->nodes[node];
    const sd_view *views = sd_compile_operands(compiler, own);
    if (!views || own->op == SD_CSP_CUMULATIVE) return;
    if (own->op == SD_CSP_TABLE) {
        post_rows(compiler, guard, own, views);
    } else if ((uint64_t)own->count * own->count / 2 > MOST_GUARDED_PAIRS) {
    } else if (own->op == SD_CSP_NO_OVERLAP) {
        sd_compile_no_overlap(compiler, guard, own);
    } else {
        for (uint32_t i = 0; i < own->count; i++)
            for (uint32_t j = 0; j < i; j++)
                sd_compile_relation(compiler, guard, views[i], SD_DIFFERS, views[j]);
    }
}
