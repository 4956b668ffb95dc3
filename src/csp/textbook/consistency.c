/* Beyond arcs: for each variable, every consistent assignment of fewer than k of its neighbours
 * must leave it a value. One that does not is recorded as a nogood, which makes its variables
 * neighbours, until nothing changes. A nogood of one variable is a value removed. */
#include "core/trace.h"
#include "csp/textbook/filter.h"
#include "csp/textbook/textbook.h"
#include "model/csp/evaluate.h"

#include <string.h>

enum { MOST_COMBINATIONS = 1 << 16 };

typedef struct enforcer {
    sd_csp_filter filter;
    sd_csp_network *network;
    sd_run *run;
    uint32_t k;
    sd_csp_graph graph;
    sd_state_table nogoods; /* of k - 1 words: sorted choices, then zeros */
    bool has_changed;
    uint32_t target;
    sd_csp_ids neighbours; /* of the target, ascending */
    uint64_t choices[SD_CSP_MAX_K];
    sd_csp_ids supports[SD_CSP_MAX_K]; /* the target's ranks that so many choices leave */
} enforcer;

/* Never 0. */
static uint64_t choice_of(uint32_t variable, uint32_t rank) {
    return ((uint64_t)variable + 1) << 32 | rank;
}

static uint32_t variable_of(uint64_t choice) { return (uint32_t)(choice >> 32) - 1; }

static bool completes_nogood(const enforcer *e, uint32_t count, uint64_t added) {
    for (uint32_t subset = 1; subset < 1U << count && e->nogoods.count > 0; subset++) {
        if ((uint32_t)__builtin_popcount(subset) + 1 >= e->k) continue;
        uint64_t key[SD_CSP_MAX_K] = {0};
        uint32_t length = 0;
        for (uint32_t i = 0; i < count; i++)
            if (subset >> i & 1) key[length++] = e->choices[i];
        for (; length > 0 && key[length - 1] > added; length--) key[length] = key[length - 1];
        key[length] = added;
        if (sd_state_table_find(&e->nogoods, key) != SD_NO_ID) return true;
    }
    return false;
}

/* Whether a value goes with the first `count` choices, whose variables are marked assigned. */
static bool goes_with(enforcer *e, uint32_t count, uint32_t v, uint32_t rank) {
    const sd_csp_variable *variables = e->network->variables, *variable = &variables[v];
    if (variable->is_removed[rank]) return false;
    e->network->values[v] = sd_csp_value_at(variable, rank);
    e->run->fuel -= variable->degree + (1 << count);
    for (uint32_t f = 0; f < variable->degree; f++) {
        const sd_csp_factor *factor = variable->factors[f];
        bool is_whole = factor->arity <= count + 1;
        for (uint32_t i = 0; i < factor->arity && is_whole; i++)
            is_whole = factor->scope[i] == v || variables[factor->scope[i]].is_assigned;
        if (is_whole && !sd_csp_factor_holds(e->network, factor)) return false;
    }
    return !completes_nogood(e, count, choice_of(v, rank));
}

static void trace_nogood(const enforcer *e, const uint32_t *variables, uint32_t count) {
    const sd_csp_model *model = e->network->model;
    sd_writer *step = sd_trace_begin(e->run, "nogood");
    if (!step) return;
    sd_csp_write_variables(sd_key(step, "variables"), model, variables, count);
    sd_begin_array(sd_key(step, "values"));
    for (uint32_t i = 0; i < count; i++)
        sd_csp_write_value(step, model, variables[i], e->network->values[variables[i]]);
    sd_end_array(step);
    sd_csp_write_variable(sd_key(step, "variable"), model, e->target);
    sd_trace_end(e->run);
}

static sd_status forbid(enforcer *e, uint32_t count) {
    uint32_t variables[SD_CSP_MAX_K], id;
    uint64_t key[SD_CSP_MAX_K] = {0};
    for (uint32_t i = 0; i < count; i++) variables[i] = variable_of(e->choices[i]);
    e->has_changed = true;
    if (count == 1) {
        SD_TRY(sd_csp_remove(&e->filter, variables[0], (uint32_t)e->choices[0]));
        sd_csp_trace_revision(&e->filter, e->filter.trail.count - 1, &e->target, 1);
        return SD_OK;
    }
    memcpy(key, e->choices, count * sizeof *key);
    e->filter.stats->learned++;
    trace_nogood(e, variables, count);
    SD_TRY(sd_state_table_add(e->run, &e->nogoods, key, &id));
    return sd_csp_graph_join(e->run, &e->graph, variables, count);
}

static sd_status narrow_supports(enforcer *e, uint32_t count) {
    const sd_csp_ids *before = &e->supports[count - 1];
    sd_csp_ids *after = &e->supports[count];
    bool is_last = count + 1 == e->k;
    after->count = 0;
    for (size_t i = 0; i < before->count && !(is_last && after->count); i++) {
        SD_TRY(sd_tick(e->run, 1));
        if (goes_with(e, count, e->target, before->items[i]))
            SD_TRY(SD_PUSH(e->run, *after, before->items[i]));
    }
    return SD_OK;
}

/* Adds to `count` choices one for a neighbour from the `first` on, in every way. */
static sd_status extend(enforcer *e, uint32_t count, size_t first) {
    for (size_t i = first; i < e->neighbours.count; i++) {
        uint32_t v = e->neighbours.items[i];
        sd_csp_variable *variable = &e->network->variables[v];
        for (uint32_t rank = 0; rank < variable->size && !e->filter.is_wiped_out; rank++) {
            SD_TRY(sd_tick(e->run, 1));
            if (!goes_with(e, count, v, rank)) continue;
            SD_TRY(sd_count_node(e->run));
            e->choices[count] = choice_of(v, rank);
            variable->is_assigned = true;
            SD_TRY(narrow_supports(e, count + 1));
            if (e->supports[count + 1].count == 0) SD_TRY(forbid(e, count + 1));
            else if (count + 2 < e->k) SD_TRY(extend(e, count + 1, i + 1));
            variable->is_assigned = false;
        }
    }
    return SD_OK;
}

static sd_status serve_target(enforcer *e) {
    const sd_csp_variable *target = &e->network->variables[e->target];
    const sd_csp_ids *neighbours = &e->graph.neighbours[e->target];
    e->neighbours.count = e->supports[0].count = 0;
    SD_TRY(sd_tick(e->run, target->size + (int64_t)neighbours->count));
    for (size_t i = 0; i < neighbours->count; i++)
        SD_TRY(SD_PUSH(e->run, e->neighbours, neighbours->items[i]));
    sd_csp_sort_ids(e->neighbours.items, e->neighbours.count);
    for (uint32_t rank = 0; rank < target->size; rank++)
        if (!target->is_removed[rank]) SD_TRY(SD_PUSH(e->run, e->supports[0], rank));
    return extend(e, 0, 0);
}

static sd_status enforce(enforcer *e) {
    uint32_t count = e->network->model->variable_count;
    SD_TRY(sd_csp_filter_nodes(&e->filter));
    if (e->k >= 2) SD_TRY(sd_csp_filter_arcs(&e->filter, SD_NO_ID));
    if (e->k <= 2) return SD_OK;
    SD_TRY(sd_csp_graph_init(e->run, count, &e->graph));
    for (size_t f = 0; f < e->network->factors.count; f++) {
        const sd_csp_factor *factor = &e->network->factors.items[f];
        if (factor->arity <= e->k)
            SD_TRY(sd_csp_graph_join(e->run, &e->graph, factor->scope, factor->arity));
    }
    do {
        size_t removed = e->filter.trail.count;
        e->has_changed = false;
        for (e->target = 0; e->target < count && !e->filter.is_wiped_out; e->target++)
            SD_TRY(serve_target(e));
        if (e->filter.trail.count > removed) SD_TRY(sd_csp_filter_arcs(&e->filter, SD_NO_ID));
    } while (e->has_changed && !e->filter.is_wiped_out);
    return SD_OK;
}

static sd_status list_remaining(const sd_csp_network *network, const sd_csp_remaining **domains) {
    sd_csp_remaining *all;
    SD_TRY(SD_ALLOC(network->run, all, network->model->variable_count));
    for (uint32_t v = 0; v < network->model->variable_count; v++) {
        const sd_csp_variable *variable = &network->variables[v];
        int64_t *values;
        SD_TRY(sd_tick(network->run, variable->size));
        SD_TRY(SD_ALLOC(network->run, values, variable->left));
        all[v].values = values;
        for (uint32_t rank = 0; rank < variable->size; rank++)
            if (!variable->is_removed[rank])
                values[all[v].count++] = sd_csp_value_at(variable, rank).integer;
    }
    *domains = all;
    return SD_OK;
}

/* With one value in each domain, there is one assignment left to judge. */
static sd_status judge(sd_csp_network *network, const sd_csp_remaining *domains,
                       sd_csp_answer *answer) {
    const sd_csp_model *model = network->model;
    for (uint32_t v = 0; v < model->variable_count; v++) {
        if (domains[v].count != 1) return SD_OK;
        network->values[v].integer = domains[v].values[0];
    }
    SD_TRY(sd_csp_evaluate_all(network->run, model, network->values, network->scratch));
    if (sd_csp_holds(model, network->values))
        SD_TRY(sd_csp_report_values(
            network, answer,
            network->problem->optimises ? network->values[model->cost].integer : 0));
    answer->is_exhausted = true;
    return SD_OK;
}

sd_status sd_csp_consistency(sd_run *run, const sd_csp_problem *problem, uint32_t k,
                             sd_csp_answer *answer, const sd_csp_remaining **domains) {
    enforcer e = {.run = run, .k = k, .nogoods = {.words = k - 1}};
    e.network = &e.filter.network;
    SD_TRY(sd_csp_filter_init(run, problem, &answer->stats, &e.filter));
    e.filter.most_combinations = MOST_COMBINATIONS;
    if (enforce(&e) == SD_STOPPED) sd_run_wrap_up(run);
    answer->is_exhausted = e.filter.is_wiped_out;
    SD_TRY(list_remaining(e.network, domains));
    return answer->is_exhausted ? SD_OK : judge(e.network, *domains, answer);
}
