/* What can be said of a factor while some of its variables have no value yet. */
#include "csp/textbook/network.h"

#include "model/csp/evaluate.h"

#define OF(i) (network->bounds[node->operands[i]])

static bool is_point(sd_csp_interval bounds) { return bounds.min.integer == bounds.max.integer; }

static sd_csp_interval bounds_left(sd_run *run, const sd_csp_variable *variable) {
    sd_csp_interval bounds = {{SD_CSP_HUGE}, {-SD_CSP_HUGE}};
    for (uint32_t word = 0; word < variable->words; word++) {
        uint64_t ranks = variable->present[word];
        if (ranks && !variable->listed) /* only the ends matter */
            ranks = (ranks & -ranks) | UINT64_C(1) << (63 - __builtin_clzll(ranks));
        SD_EACH_BIT(bit, ranks) {
            int64_t value = sd_csp_value_at(variable, 64 * word + bit).integer;
            bounds.min.integer = SD_MIN(bounds.min.integer, value);
            bounds.max.integer = SD_MAX(bounds.max.integer, value);
        }
    }
    run->fuel -= variable->size / 8;
    /* Any value will do for an empty domain. */
    if (variable->left == 0)
        bounds.min = bounds.max = sd_csp_value_at(variable, variable->size - 1);
    return bounds;
}

void sd_csp_load_bounds(sd_csp_network *network, const sd_csp_factor *factor) {
    for (uint32_t i = 0; i < factor->arity; i++) {
        uint32_t v = factor->scope[i];
        network->bounds[v] = network->variables[v].is_assigned
                                 ? (sd_csp_interval){network->values[v], network->values[v]}
                                 : bounds_left(network->run, &network->variables[v]);
    }
}

static bool some_row_fits(const sd_csp_network *network, const sd_csp_node *node) {
    network->run->fuel -= node->table->extents[0];
    for (size_t r = 0; r < node->table->extents[0]; r++) {
        const sd_csp_value *row = node->table->cells + r * node->count;
        uint32_t i = 0;
        while (i < node->count && row[i].integer >= OF(i).min.integer &&
               row[i].integer <= OF(i).max.integer)
            i++;
        if (i == node->count) return true;
    }
    return false;
}

/* Follows the known successors from each place that no earlier walk has met. */
static bool has_no_short_loop(const sd_csp_network *network, const sd_csp_node *node) {
    int64_t *walk_of = network->scratch;
    for (uint32_t i = 0; i < node->count; i++) walk_of[i] = -1;
    for (int64_t start = 0; start < node->count; start++) {
        int64_t place = start, steps = 0;
        for (; walk_of[place] < 0 && is_point(OF(place)); steps++) {
            walk_of[place] = start;
            place = OF(place).min.integer;
            if (place < 0 || place >= node->count) return false;
        }
        if (walk_of[place] == start && (place != start || steps < node->count)) return false;
    }
    return true;
}

/* Evaluates the constraint on the part of each task that runs wherever the task is put. At
 * a limit nothing is refuted. */
static bool sure_parts_fit(const sd_csp_network *network, const sd_csp_node *node) {
    sd_csp_value *relaxed = network->relaxed_values;
    uint32_t tasks = node->count / 3;
    for (uint32_t i = 0; i < tasks; i++) {
        int64_t slack = OF(i).max.integer - OF(i).min.integer;
        relaxed[i] = OF(i).max;
        relaxed[tasks + i].integer = SD_MAX(0, OF(tasks + i).min.integer - slack);
        relaxed[2 * tasks + i] = OF(2 * tasks + i).min;
    }
    relaxed[3 * tasks] = OF(3 * tasks).max;
    sd_csp_node copy = *node;
    copy.operands = network->relaxed_operands;
    bool fits = false;
    return sd_csp_test_global(network->run, &copy, relaxed, network->scratch, &fits) != SD_OK ||
           fits;
}

static bool is_refuted(const sd_csp_network *network, const sd_csp_node *node) {
    switch (node->op) {
    case SD_CSP_TABLE: return !some_row_fits(network, node);
    case SD_CSP_CIRCUIT: return !has_no_short_loop(network, node);
    case SD_CSP_CUMULATIVE: return !sure_parts_fit(network, node);
    default: return false;
    }
}

static sd_csp_interval bound_node(sd_csp_network *network, const sd_csp_node *node) {
    uint32_t known = 0;
    for (; known < node->count && is_point(OF(known)); known++)
        network->values[node->operands[known]] = OF(known).min;
    if (known == node->count) {
        sd_csp_value value = sd_csp_evaluate(node, network->values, network->scratch);
        return (sd_csp_interval){value, value};
    }
    if (is_refuted(network, node)) return (sd_csp_interval){{0}, {0}};
    return sd_csp_bounds(node, network->bounds);
}

static bool may_pass(const sd_csp_interval *bounds, const sd_csp_test *test) {
    sd_csp_interval a = bounds[test->nodes[0]], b = bounds[test->nodes[1]];
    if (test->kind == SD_TEST_COSTS) return true;
    if (test->kind == SD_TEST_HOLDS) return a.max.integer;
    if (test->kind == SD_TEST_DIFFER)
        return !is_point(a) || !is_point(b) || a.min.integer != b.min.integer;
    int64_t a_length = bounds[test->nodes[2]].min.integer;
    int64_t b_length = bounds[test->nodes[3]].min.integer;
    return a_length == 0 || b_length == 0 || a.min.integer + a_length <= b.max.integer ||
           b.min.integer + b_length <= a.max.integer;
}

bool sd_csp_factor_may_hold(sd_csp_network *network, const sd_csp_factor *factor) {
    network->run->fuel -= 2 * factor->work;
    for (uint32_t i = factor->arity; i < factor->length; i++) {
        uint32_t id = factor->scope[i];
        network->bounds[id] = bound_node(network, &network->model->nodes[id]);
    }
    for (const sd_csp_test *test = factor->tests; test; test = test->next)
        if (!may_pass(network->bounds, test)) return false;
    return true;
}
