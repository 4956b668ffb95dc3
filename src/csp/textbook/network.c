#include "csp/textbook/network.h"

#include "core/trace.h"
#include "model/csp/evaluate.h"

#include <string.h>

typedef struct builder {
    sd_csp_network *network;
    sd_state_table scopes; /* by hash; numbered as the factors are */
    sd_csp_ids merged;     /* factors whose later tests need more nodes */
} builder;

static sd_status walk_tests(sd_csp_network *network, const sd_csp_test *tests) {
    sd_csp_walk_begin(&network->walk);
    for (const sd_csp_test *test = tests; test; test = test->next)
        for (uint32_t i = 0; i < sd_csp_test_size(test); i++)
            sd_csp_walk_add(&network->walk, test->nodes[i]);
    return sd_csp_walk_end(network->run, &network->walk);
}

static sd_status take_walk(sd_csp_network *network, sd_csp_factor *factor) {
    const sd_csp_walk *walk = &network->walk;
    if (walk->count > factor->length) SD_TRY(SD_ALLOC(network->run, factor->scope, walk->count));
    memcpy(factor->scope, walk->found, walk->count * sizeof *walk->found);
    factor->arity = walk->variable_count;
    factor->length = walk->count;
    factor->work = 1;
    for (uint32_t i = 0; i < walk->count; i++)
        factor->work += 1 + (int64_t)network->model->nodes[walk->found[i]].count;
    return SD_OK;
}

/* Finds or adds the factor on the variables just walked. */
static sd_status find_factor(builder *b, uint32_t *id) {
    sd_csp_network *network = b->network;
    const sd_csp_walk *walk = &network->walk;
    size_t bytes = walk->variable_count * sizeof *walk->found;
    for (uint64_t key = sd_hash_bytes(walk->found, bytes);; key++) {
        SD_TRY(sd_state_table_add(network->run, &b->scopes, &key, id));
        if (*id == network->factors.count) break;
        const sd_csp_factor *known = &network->factors.items[*id];
        if (known->arity != walk->variable_count || memcmp(known->scope, walk->found, bytes) != 0)
            continue;
        return known->tests->next ? SD_OK : SD_PUSH(network->run, b->merged, *id);
    }
    SD_TRY(SD_PUSH(network->run, network->factors, (sd_csp_factor){.is_pairs = true}));
    return take_walk(network, &network->factors.items[*id]);
}

static sd_status add_test(builder *b, sd_csp_test wanted) {
    sd_csp_test *test;
    uint32_t id = SD_NO_ID;
    SD_TRY(SD_ALLOC(b->network->run, test, 1));
    *test = wanted;
    SD_TRY(walk_tests(b->network, test));
    SD_TRY(find_factor(b, &id));
    sd_csp_factor *factor = &b->network->factors.items[id];
    test->next = factor->tests;
    factor->tests = test;
    factor->constrains |= test->kind != SD_TEST_COSTS;
    factor->has_costs |= test->kind == SD_TEST_COSTS;
    factor->is_pairs &= test->kind != SD_TEST_HOLDS;
    return SD_OK;
}

static sd_status add_constraint(builder *b, uint32_t id) {
    const sd_csp_node *node = &b->network->model->nodes[id];
    bool is_tasks = node->op == SD_CSP_NO_OVERLAP;
    bool is_pairs = is_tasks || node->op == SD_CSP_ALL_DIFFERENT;
    if (!is_pairs) SD_TRY(add_test(b, (sd_csp_test){SD_TEST_HOLDS, {id}}));
    if (!is_pairs && node->op != SD_CSP_CIRCUIT) return SD_OK;
    uint32_t count = is_tasks ? node->count / 2 : node->count;
    /* Spare the wait for what cannot fit. */
    if ((double)count * count * sizeof(sd_csp_test) / 2 > (double)sd_memory_left(b->network->run))
        return sd_run_stop(b->network->run, SD_STOP_MEMORY);
    const uint32_t *firsts = node->operands, *lasts = firsts + node->count - count;
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t j = i + 1; j < count; j++)
            SD_TRY(add_test(b, (sd_csp_test){is_tasks ? SD_TEST_APART : SD_TEST_DIFFER,
                                             {firsts[i], firsts[j], lasts[i], lasts[j]}}));
    return SD_OK;
}

static sd_status add_factors(sd_csp_network *network, bool has_costs) {
    const sd_csp_model *model = network->model;
    builder b = {.network = network, .scopes = {.words = 1}};
    for (uint32_t i = 0; i < model->constraint_count; i++)
        SD_TRY(add_constraint(&b, model->constraints[i].node));
    for (uint32_t i = 0; has_costs && i < sd_csp_term_count(model); i++) {
        sd_csp_term term = sd_csp_term_at(model, i);
        SD_TRY(add_test(&b, (sd_csp_test){SD_TEST_COSTS, {term.node}, term.weight}));
    }
    for (size_t i = 0; i < b.merged.count; i++) {
        sd_csp_factor *factor = &network->factors.items[b.merged.items[i]];
        SD_TRY(walk_tests(network, factor->tests));
        SD_TRY(take_walk(network, factor));
    }
    sd_state_table_release(&b.scopes);
    SD_VEC_FREE(b.merged);
    return SD_OK;
}

static sd_status add_variables(sd_csp_network *network) {
    for (uint32_t v = 0; v < network->model->variable_count; v++) {
        const sd_csp_domain *domain = &network->problem->domains[v];
        sd_csp_variable *variable = &network->variables[v];
        bool is_whole = domain->size == network->model->domains[v].size;
        const int64_t *listed = is_whole ? sd_csp_listed_values(network->model, v) : NULL;
        variable->size = variable->left = (uint32_t)domain->size;
        variable->listed = listed ? listed : domain->values;
        variable->min = domain->min.integer;
        SD_TRY(sd_tick(network->run, 4 + variable->size / 64));
        variable->words = (variable->size + 63) / 64;
        SD_TRY(SD_ALLOC(network->run, variable->present, variable->words));
        for (uint32_t word = 0; word < variable->words; word++)
            variable->present[word] = sd_csp_full_word(variable, word);
        SD_TRY(SD_ALLOC(network->run, variable->arcs, variable->degree));
        variable->degree = 0;
    }
    return SD_OK;
}

static sd_status link_factors(sd_csp_network *network) {
    sd_csp_factor *first = network->factors.items;
    for (size_t f = 0; f < network->factors.count; f++)
        for (uint32_t i = 0; i < first[f].arity; i++) {
            SD_TRY(sd_tick(network->run, 1));
            network->variables[first[f].scope[i]].degree++;
        }
    SD_TRY(add_variables(network));
    for (size_t f = 0; f < network->factors.count; f++) {
        sd_csp_factor *factor = &first[f];
        SD_TRY(sd_tick(network->run, 1));
        factor->first_arc = (uint32_t)network->arc_count;
        network->arc_count += factor->arity;
        if (factor->arity == 0) network->constant_cost = sd_csp_factor_cost(network, factor);
        for (uint32_t i = 0; i < factor->arity; i++) {
            sd_csp_variable *variable = &network->variables[factor->scope[i]];
            SD_TRY(sd_tick(network->run, 1));
            variable->arcs[variable->degree++] = sd_csp_arc_of(factor, i);
        }
    }
    return network->arc_count < UINT32_MAX ? SD_OK : sd_run_stop(network->run, SD_STOP_MEMORY);
}

sd_status sd_csp_network_init(sd_run *run, const sd_csp_problem *problem, bool has_costs,
                              sd_csp_network *network) {
    const sd_csp_model *model = problem->model;
    uint32_t widest = 0;
    for (uint32_t i = model->variable_count; i < model->node_count; i++) {
        SD_TRY(sd_tick(run, 1));
        if (model->nodes[i].op == SD_CSP_CUMULATIVE) widest = SD_MAX(widest, model->nodes[i].count);
    }
    *network = (sd_csp_network){.run = run, .problem = problem, .model = model};
    SD_TRY(SD_ALLOC(run, network->variables, model->variable_count));
    SD_TRY(SD_ALLOC(run, network->values, model->node_count));
    SD_TRY(SD_ALLOC(run, network->bounds, model->node_count));
    SD_TRY(SD_ALLOC(run, network->relaxed_values, widest));
    SD_TRY(SD_ALLOC(run, network->relaxed_operands, widest));
    for (uint32_t i = 0; i < widest; i++) network->relaxed_operands[i] = i;
    SD_TRY(sd_csp_scratch(run, model, &network->scratch));
    SD_TRY(sd_csp_walk_init(run, model, &network->walk));
    SD_TRY(add_factors(network, has_costs));
    return link_factors(network);
}

int64_t sd_csp_factor_cost(sd_csp_network *network, const sd_csp_factor *factor) {
    sd_csp_value *values = network->values;
    int64_t cost = 0;
    network->run->fuel -= factor->work;
    for (uint32_t i = factor->arity; i < factor->length; i++) {
        uint32_t id = factor->scope[i];
        values[id] = sd_csp_evaluate(&network->model->nodes[id], values, network->scratch);
    }
    for (const sd_csp_test *test = factor->tests; test; test = test->next) {
        int64_t first = values[test->nodes[0]].integer;
        bool holds = true;
        switch (test->kind) {
        case SD_TEST_HOLDS: holds = first; break;
        case SD_TEST_DIFFER: holds = first != values[test->nodes[1]].integer; break;
        case SD_TEST_APART:
            holds =
                sd_csp_are_apart(first, values[test->nodes[1]].integer,
                                 values[test->nodes[2]].integer, values[test->nodes[3]].integer);
            break;
        case SD_TEST_COSTS: cost += first * test->weight; break;
        }
        if (!holds) return SD_CSP_BROKEN;
    }
    return cost;
}

void sd_csp_write_step(const sd_csp_network *network, const char *event, uint32_t variable) {
    sd_writer *step = sd_trace_begin(network->run, event);
    if (!step) return;
    sd_csp_write_variable(sd_key(step, "variable"), network->model, variable);
    sd_csp_write_value(sd_key(step, "value"), network->model, variable, network->values[variable]);
    sd_trace_end(network->run);
}

sd_writer *sd_csp_trace_arc(const sd_csp_network *network, uint32_t variable,
                            const uint32_t *others, uint32_t count) {
    sd_writer *step = sd_trace_begin(network->run, "revise");
    if (!step) return NULL;
    sd_begin_array(sd_key(step, "arc"));
    sd_csp_write_variable(step, network->model, variable);
    for (uint32_t i = 0; i < count; i++)
        if (others[i] != variable) sd_csp_write_variable(step, network->model, others[i]);
    sd_end_array(step);
    sd_begin_array(sd_key(step, "removed"));
    return step;
}

void sd_csp_trace_removed(const sd_csp_network *network, sd_writer *step, uint32_t variable,
                          uint32_t word, uint64_t ranks) {
    SD_EACH_BIT(bit, sd_trace_has_room(network->run) ? ranks : 0)
        sd_csp_write_value(step, network->model, variable,
                           sd_csp_value_at(&network->variables[variable], 64 * word + bit));
}

void sd_csp_end_arc(const sd_csp_network *network, sd_writer *step) {
    if (!sd_trace_has_room(network->run)) return;
    sd_end_array(step);
    sd_trace_end(network->run);
}

sd_status sd_csp_report_values(const sd_csp_network *network, sd_csp_answer *answer, int64_t cost) {
    sd_writer *step = sd_trace_begin(network->run, "solution");
    if (step && network->problem->optimises)
        sd_csp_write_cost(sd_key(step, "objective"), network->model, (sd_csp_value){cost});
    if (step) sd_trace_end(network->run);
    return sd_csp_report(network->run, answer, network->values, (sd_csp_value){cost});
}
