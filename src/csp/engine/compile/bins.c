#include "csp/engine/compile/bins.h"

#include "csp/engine/kernel/literal.h"
#include "csp/engine/kernel/sort.h"

/* What the limits of one packing say of a variable. */
typedef struct tally {
    int64_t least, most; /* of its sizes */
    uint32_t bins;       /* of its values, how many are limited */
    uint32_t last_bin;   /* from 1 */
} tally;

/* A constraint as `sign * (load - other) <= 0`. */
typedef struct limit {
    const sd_csp_node *load, *other;
    int64_t sign;
    bool is_strict;
} limit;

/* Whether a term of the load is a size times `variable == value`. */
static bool is_item(const sd_csp_model *model, limit row, uint32_t term, uint32_t *variable,
                    int64_t *value) {
    const sd_csp_node *test = &model->nodes[row.load->operands[term]];
    int64_t size = row.sign * row.load->weights[term];
    if (test->op != SD_CSP_EQUAL || size < 0 || size > SD_LARGEST_SIZE) return false;
    const sd_csp_node *constant = &model->nodes[test->operands[1]];
    *variable = test->operands[0];
    *value = constant->min.integer;
    return *variable < model->variable_count && constant->op == SD_CSP_CONSTANT;
}

/* Whether it is of one value, which it sets. */
static bool has_items(const sd_csp_model *model, limit row, int64_t *value) {
    uint32_t variable;
    if (row.load->op != SD_CSP_LINEAR || row.load->count < 2) return false;
    /* Other terms, such as variables, tend to be first. */
    return is_item(model, row, row.load->count - 1, &variable, value) ||
           is_item(model, row, 0, &variable, value);
}

/* Reads a constraint, or past those an operand of the cost's `max`, as the limit of a value.
 * Returns false if it is none. */
static bool read_limit(const sd_csp_model *model, uint32_t id, limit *row, int64_t *value) {
    if (id >= model->constraint_count) {
        const sd_csp_node *most = &model->nodes[sd_rising_maximum(model)];
        *row = (limit){&model->nodes[most->operands[id - model->constraint_count]], most, 1};
        return has_items(model, *row, value);
    }
    const sd_csp_node *own = &model->nodes[model->constraints[id].node];
    if (own->op != SD_CSP_LESS_EQUAL && own->op != SD_CSP_LESS && own->op != SD_CSP_EQUAL)
        return false;
    for (int side = 0; side < 2; side++) {
        *row = (limit){&model->nodes[own->operands[side]], &model->nodes[own->operands[!side]],
                       side && own->op != SD_CSP_EQUAL ? -1 : 1, own->op == SD_CSP_LESS};
        if (has_items(model, *row, value)) return true;
    }
    return false;
}

static sd_wide least_multiple(int64_t weight, const sd_csp_node *node) {
    return (sd_wide)weight * (weight > 0 ? node->min.integer : node->max.integer);
}

/* Whether the bin has one more of room for each one more of the cost's node. */
static bool follows_cost(const sd_csp_model *model, limit row) {
    uint32_t node = sd_rising_node(model);
    if (node == SD_NO_ID) return false;
    sd_wide weight = row.other == &model->nodes[node] ? -row.sign : 0;
    for (uint32_t i = 0; i < row.load->count; i++)
        if (row.load->operands[i] == node) weight += row.sign * row.load->weights[i];
    return weight == -1;
}

/* Tallies the items of a bin, and returns its capacity. Other terms count as their least. */
static sd_wide read_bin(const sd_csp_problem *problem, limit row, uint32_t bin, int64_t bin_value,
                        tally *tallies) {
    const sd_csp_model *model = problem->model;
    sd_wide used = row.sign * row.load->offset + least_multiple(-row.sign, row.other);
    for (uint32_t i = 0; i < row.load->count; i++) {
        uint32_t variable;
        int64_t value, size = row.sign * row.load->weights[i];
        if (!is_item(model, row, i, &variable, &value) || value != bin_value) {
            used += least_multiple(size, &model->nodes[row.load->operands[i]]);
            continue;
        }
        const sd_csp_domain *domain = &problem->domains[variable];
        tally *own = &tallies[variable];
        if (!sd_csp_domain_has(domain, value) || own->last_bin == bin + 1) continue;
        if (domain->size == 1) used += size;
        else
            *own = (tally){own->bins ? SD_MIN(own->least, size) : size, SD_MAX(own->most, size),
                           own->bins + 1, bin + 1};
    }
    return -used - row.is_strict;
}

static sd_status list_items(sd_run *run, const sd_csp_problem *problem, const tally *tallies,
                            sd_packing *packing) {
    sd_keyed *items = NULL;
    uint32_t count = 0;
    SD_TRY(SD_RESIZE(run, items, problem->model->variable_count));
    for (uint32_t variable = 0; variable < problem->model->variable_count; variable++) {
        if (tallies[variable].bins != problem->domains[variable].size) continue;
        items[count++] = (sd_keyed){-tallies[variable].least, variable};
        packing->has_set_sizes &= tallies[variable].least == tallies[variable].most;
    }
    SD_TRY(sd_tick(run, problem->model->variable_count + 8 * (int64_t)count));
    SD_TRY(sd_sort_keyed(run, items, count));
    SD_TRY(SD_ALLOC(run, packing->variables, count));
    SD_TRY(SD_ALLOC(run, packing->sizes, count));
    for (uint32_t i = 0; i < count; i++) {
        packing->variables[i] = items[i].id;
        packing->sizes[i] = -items[i].key;
    }
    packing->item_count = count;
    sd_block_free(items);
    return SD_OK;
}

/* `limits` has those of each value, by value. Takes the one at `place` of each. */
static sd_status read_packing(sd_run *run, const sd_csp_problem *problem, const sd_keyed *limits,
                              size_t count, size_t place, sd_packing *packing) {
    tally *tallies = NULL;
    bool is_modest = true;
    *packing = (sd_packing){.largest = 1, .has_set_sizes = true, .is_levelled = problem->optimises};
    SD_TRY(SD_RESIZE(run, tallies, problem->model->variable_count));
    SD_TRY(SD_ALLOC(run, packing->values, count));
    SD_TRY(SD_ALLOC(run, packing->capacities, count));
    for (size_t i = 0, first = 0; i < count; i++) {
        limit row;
        uint32_t bin = packing->bin_count;
        if (limits[i].key != limits[first].key) first = i;
        if (i - first != place ||
            !read_limit(problem->model, limits[i].id, &row, &packing->values[bin]))
            continue;
        SD_TRY(sd_tick(run, row.load->count));
        sd_wide capacity = read_bin(problem, row, bin, packing->values[bin], tallies);
        packing->is_levelled &= follows_cost(problem->model, row);
        is_modest &= capacity >= 0 && capacity <= SD_LARGEST_SIZE;
        packing->capacities[packing->bin_count++] = clamp_bound(capacity);
        packing->largest = SD_MAX(packing->largest, clamp_bound(capacity));
    }
    if (is_modest && packing->bin_count > 1) SD_TRY(list_items(run, problem, tallies, packing));
    sd_block_free(tallies);
    return SD_OK;
}

sd_status sd_bins_find(sd_run *run, const sd_csp_problem *problem, sd_packings *found) {
    const sd_csp_model *model = problem->model;
    SD_VEC(sd_keyed) limits = {0};
    found->count = 0;
    uint32_t most = problem->optimises ? sd_rising_maximum(model) : SD_NO_ID;
    uint32_t count = model->constraint_count + (most == SD_NO_ID ? 0 : model->nodes[most].count);
    for (uint32_t i = 0; i < count; i++) {
        limit row;
        sd_keyed own = {.id = i};
        SD_TRY(sd_tick(run, 1));
        if (read_limit(model, own.id, &row, &own.key)) SD_TRY(SD_PUSH(run, limits, own));
    }
    SD_TRY(sd_sort_keyed(run, limits.items, limits.count));
    for (size_t place = 0; place < SD_MOST_PACKINGS && limits.count > 1; place++) {
        sd_packing *own = &found->items[found->count];
        SD_TRY(read_packing(run, problem, limits.items, limits.count, place, own));
        if (own->bin_count < 2) break;
        if (own->item_count <= own->bin_count) continue;
        sd_packing first = found->items[0];
        found->count++;
        if (has_equal_sizes(own) || !(has_equal_sizes(&first) || own->is_levelled)) continue;
        found->items[0] = *own;
        *own = first;
    }
    if (found->count > 0 && has_equal_sizes(&found->items[0])) found->count = 0;
    SD_VEC_FREE(limits);
    return SD_OK;
}

int64_t sd_packing_most_cut(const sd_packing *packing) {
    int64_t room = 0;
    for (uint32_t i = 0; i < packing->item_count; i++) room -= packing->sizes[i];
    for (uint32_t i = 0; i < packing->bin_count; i++) room += packing->capacities[i];
    return SD_MIN((int64_t)floor_divide(room, packing->bin_count),
                  packing->largest - packing->sizes[0]);
}
