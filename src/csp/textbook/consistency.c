/* Beyond arcs: for each variable, every consistent assignment of fewer than k of its neighbours
 * must leave it a value. One that does not is recorded as a nogood, which makes its variables
 * neighbours, until nothing changes. A nogood of one variable is a value removed. */
#include "core/trace.h"
#include "csp/textbook/filter.h"
#include "csp/textbook/textbook.h"
#include "model/csp/evaluate.h"

#include <string.h>

enum { MOST_COMBINATIONS = 1 << 16 };

typedef SD_VEC(uint64_t) rank_sets;

typedef struct enforcer {
    sd_csp_filter filter;
    sd_csp_network *network;
    sd_run *run;
    uint32_t k;
    sd_csp_graph graph;
    /* Each nogood is filed once for each of its choices. A key of k - 1 words holds that choice's
     * variable and word, then the other choices in order, then zeros. */
    sd_state_table nogoods;
    rank_sets forbidden; /* by key: a word of ranks */
    bool has_changed;
    uint32_t target;
    sd_csp_ids neighbours; /* of the target, ascending */
    uint64_t choices[SD_CSP_MAX_K];
    /* Sets of the target's ranks: what each value of each neighbour leaves by itself, in order, and
     * what so many choices leave. */
    rank_sets singles, supports;
    bool is_binary; /* nothing rules out a rank of the target but one choice by itself */
} enforcer;

/* Never 0. */
static uint64_t choice_of(uint32_t variable, uint32_t rank) {
    return ((uint64_t)variable + 1) << 32 | rank;
}

static uint32_t variable_of(uint64_t choice) { return (uint32_t)(choice >> 32) - 1; }

/* The key under which some of the first `count` choices forbid ranks of a variable. */
static void make_key(const enforcer *e, uint32_t subset, uint32_t v, uint32_t word, uint64_t *key) {
    memset(key, 0, SD_CSP_MAX_K * sizeof *key);
    *key++ = choice_of(v, word);
    SD_EACH_BIT(i, subset) *key++ = e->choices[i];
}

/* Leaves in one word of a variable's ranks those that go with the first `count` choices, whose
 * variables are marked assigned. */
static sd_status keep_fitting(enforcer *e, uint32_t count, uint32_t v, uint32_t word,
                              uint64_t *ranks) {
    const sd_csp_variable *variables = e->network->variables, *variable = &variables[v];
    for (const sd_csp_arc *arc = variable->arcs; arc < variable->arcs + variable->degree; arc++)
        if (arc->other != SD_NO_ID ? variables[arc->other].is_assigned
                                   : arc->factor->arity <= count + 1 &&
                                         sd_csp_count_open(e->network, arc->factor) == 1)
            SD_TRY(sd_csp_keep_allowed(e->network, *arc, word, ranks));
    for (uint32_t subset = 1; subset < 1U << count && e->nogoods.count > 0; subset++) {
        uint64_t key[SD_CSP_MAX_K];
        if (sd_csp_count_bits(subset) + 1 >= e->k) continue;
        make_key(e, subset, v, word, key);
        uint32_t id = sd_state_table_find(&e->nogoods, key);
        if (id != SD_NO_ID) *ranks &= ~e->forbidden.items[id];
    }
    return sd_tick(e->run, variable->degree + (1 << count));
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
    uint32_t variables[SD_CSP_MAX_K];
    e->has_changed = true;
    if (count == 1) {
        uint32_t rank = (uint32_t)e->choices[0];
        SD_TRY(sd_csp_remove(&e->filter, variable_of(e->choices[0]), rank / 64,
                             UINT64_C(1) << rank % 64));
        sd_csp_trace_revision(&e->filter, e->filter.trail.count - 1, &e->target, 1);
        return SD_OK;
    }
    for (uint32_t i = 0; i < count; i++) {
        uint32_t rank = (uint32_t)e->choices[i], id;
        uint64_t key[SD_CSP_MAX_K], bit = UINT64_C(1) << rank % 64;
        variables[i] = variable_of(e->choices[i]);
        make_key(e, ((1U << count) - 1) ^ 1U << i, variables[i], rank / 64, key);
        SD_TRY(sd_state_table_add(e->run, &e->nogoods, key, &id));
        if (id == e->forbidden.count) SD_TRY(SD_PUSH(e->run, e->forbidden, 0));
        e->forbidden.items[id] |= bit;
    }
    e->filter.stats->learned++;
    trace_nogood(e, variables, count);
    return sd_csp_graph_join(e->run, &e->graph, variables, count);
}

/* Works out what `count` choices leave the target, from what the last of them does by itself. */
static sd_status narrow_supports(enforcer *e, uint32_t count, const uint64_t *single,
                                 bool *is_any) {
    uint32_t words = e->network->variables[e->target].words;
    uint64_t *after = e->supports.items + (size_t)count * words;
    const uint64_t *before = after - words;
    *is_any = false;
    for (uint32_t word = 0; word < words; word++) {
        after[word] = before[word] & single[word];
        if (!e->is_binary && count > 1)
            SD_TRY(keep_fitting(e, count, e->target, word, &after[word]));
        *is_any |= after[word] != 0;
    }
    return sd_tick(e->run, words / 8);
}

static void choose(enforcer *e, uint32_t place, uint32_t v, uint32_t rank) {
    e->choices[place] = choice_of(v, rank);
    sd_csp_set_rank(e->network, v, rank);
    e->network->variables[v].is_assigned = true;
}

/* Adds to `count` choices one for a neighbour from the `first` on, in every way. `singles` are that
 * neighbour's. */
static sd_status extend(enforcer *e, uint32_t count, size_t first, const uint64_t *singles) {
    size_t words = e->network->variables[e->target].words;
    for (size_t i = first; i < e->neighbours.count; i++) {
        uint32_t v = e->neighbours.items[i];
        sd_csp_variable *variable = &e->network->variables[v];
        const uint64_t *later = singles + variable->size * words;
        for (uint32_t word = 0; word < variable->words; word++) {
            uint64_t ranks = variable->present[word];
            SD_TRY(keep_fitting(e, count, v, word, &ranks));
            SD_EACH_BIT(bit, ranks) {
                bool is_supported;
                if (e->filter.is_wiped_out) return SD_OK;
                SD_TRY(sd_count_node(e->run));
                choose(e, count, v, 64 * word + bit);
                SD_TRY(
                    narrow_supports(e, count + 1, singles + variable->rank * words, &is_supported));
                if (!is_supported) SD_TRY(forbid(e, count + 1));
                else if (count + 2 < e->k) SD_TRY(extend(e, count + 1, i + 1, later));
                variable->is_assigned = false;
            }
        }
        singles = later;
    }
    return SD_OK;
}

static sd_status add_singles(enforcer *e, uint32_t v) {
    const sd_csp_variable *target = &e->network->variables[e->target];
    for (uint32_t rank = 0; rank < e->network->variables[v].size; rank++) {
        choose(e, 0, v, rank);
        for (uint32_t word = 0; word < target->words; word++) {
            uint64_t ranks = target->present[word];
            SD_TRY(keep_fitting(e, 1, e->target, word, &ranks));
            SD_TRY(SD_PUSH(e->run, e->singles, ranks));
        }
    }
    e->network->variables[v].is_assigned = false;
    return SD_OK;
}

static sd_status serve_target(enforcer *e) {
    const sd_csp_variable *target = &e->network->variables[e->target];
    const sd_csp_ids *neighbours = &e->graph.neighbours[e->target];
    e->neighbours.count = e->singles.count = 0;
    SD_TRY(sd_tick(e->run, target->words + target->degree + (int64_t)neighbours->count));
    for (size_t i = 0; i < neighbours->count; i++)
        SD_TRY(SD_PUSH(e->run, e->neighbours, neighbours->items[i]));
    sd_csp_sort_ids(e->neighbours.items, e->neighbours.count);
    for (size_t i = 0; i < neighbours->count; i++) SD_TRY(add_singles(e, e->neighbours.items[i]));
    SD_TRY(SD_RESERVE(e->run, e->supports, (size_t)e->k * target->words));
    memcpy(e->supports.items, target->present, target->words * sizeof *target->present);
    e->is_binary = e->k == 3;
    for (uint32_t f = 0; f < target->degree; f++)
        e->is_binary &= target->arcs[f].factor->arity != 3;
    return extend(e, 0, 0, e->singles.items);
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

/* With one value in each domain, there is one assignment left to judge. */
static sd_status judge(sd_csp_network *network, sd_csp_answer *answer) {
    const sd_csp_model *model = network->model;
    for (uint32_t v = 0; v < model->variable_count; v++) {
        const sd_csp_variable *variable = &network->variables[v];
        if (variable->left != 1) return SD_OK;
        SD_TRY(sd_tick(network->run, variable->words));
        sd_csp_set_rank(network, v, sd_csp_next_present(variable, 0));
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
    *domains = e.network->variables;
    return answer->is_exhausted ? SD_OK : judge(e.network, answer);
}
