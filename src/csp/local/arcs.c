/* Finds a cost that is the length of a round trip, however the trip was modelled. The table only
 * proposes moves and rejects hopeless ones early: every move that is made is evaluated in full. */
#include "csp/local/order.h"

#include "model/csp/evaluate.h"

enum { LARGEST = 3000, NEAREST = 8 };
#define MOST_WORK 4e7
#define NO_VARIABLE SD_NO_ID
#define MANY_VARIABLES (SD_NO_ID - 1)

static double weight(const sd_csp_node *sum, uint32_t term) {
    return sum->op == SD_CSP_LINEAR ? (double)sum->weights[term] : 1;
}

/* For each node, the one variable that it depends on. */
static sd_status find_sole_variables(sd_local_state *state, uint32_t *sole) {
    const sd_csp_model *model = state->model;
    for (uint32_t id = 0; id < model->node_count; id++) {
        SD_TRY(sd_tick(state->run, 1 + model->nodes[id].count));
        sole[id] = id < model->variable_count ? id : NO_VARIABLE;
        for (uint32_t i = 0; i < model->nodes[id].count; i++) {
            uint32_t other = sole[model->nodes[id].operands[i]];
            if (other != NO_VARIABLE && other != sole[id])
                sole[id] = sole[id] == NO_VARIABLE ? other : MANY_VARIABLES;
        }
    }
    return SD_OK;
}

/* A tour whose cost is a sum of terms in one variable each: try every successor. */
static sd_status probe_successors(sd_local_state *state, const sd_local_orders *orders,
                                  uint32_t index, const sd_csp_node *sum) {
    const sd_csp_model *model = state->model;
    sd_local_order *order = &orders->list.items[index];
    if ((double)order->size * model->node_count > MOST_WORK) return SD_OK;
    uint32_t *sole;
    SD_TRY(SD_ALLOC(state->run, sole, model->node_count));
    SD_TRY(find_sole_variables(state, sole));
    for (uint32_t term = 0; term < sum->count; term++)
        if (sole[sum->operands[term]] == MANY_VARIABLES) return SD_OK;

    SD_TRY(SD_ALLOC(state->run, order->arcs, (size_t)order->size * order->size));
    for (uint32_t to = 0; to < order->size; to++) {
        for (uint32_t i = 0; i < order->count; i++) state->values[order->variables[i]].integer = to;
        for (uint32_t id = model->variable_count; id < model->node_count; id++) {
            if (sole[id] == MANY_VARIABLES ||
                (sole[id] != NO_VARIABLE && orders->seats[sole[id]].order != index))
                continue;
            SD_TRY(sd_tick(state->run, 1 + model->nodes[id].count));
            state->values[id] = sd_csp_evaluate(&model->nodes[id], state->values, state->scratch);
        }
        for (uint32_t term = 0; term < sum->count; term++) {
            uint32_t variable = sole[sum->operands[term]];
            if (variable == NO_VARIABLE || orders->seats[variable].order != index) continue;
            order->arcs[(size_t)orders->seats[variable].index * order->size + to] +=
                weight(sum, term) * sd_local_number(state, sum->operands[term]);
        }
    }
    return SD_OK;
}

/* A permutation whose cost is one table, looked up at each two neighbouring positions. */
static sd_status read_table(sd_local_state *state, const sd_local_orders *orders, uint32_t index,
                            const sd_csp_node *sum) {
    const sd_csp_model *model = state->model;
    sd_local_order *order = &orders->list.items[index];
    if (sum->count != order->size || order->count != order->size) return SD_OK;
    const sd_csp_node *first = &model->nodes[sum->operands[0]];
    for (uint32_t term = 0; term < sum->count; term++) {
        const sd_csp_node *node = &model->nodes[sum->operands[term]];
        if (node->op != SD_CSP_LOOKUP || node->count != 2 || node->table != first->table ||
            weight(sum, term) != weight(sum, 0) ||
            SD_MAX(node->operands[0], node->operands[1]) >= model->variable_count)
            return SD_OK;
        sd_local_seat from = orders->seats[node->operands[0]],
                      to = orders->seats[node->operands[1]];
        if (from.order != index || to.order != index || to.index != (from.index + 1) % order->size)
            return SD_OK;
    }

    SD_TRY(SD_ALLOC(state->run, order->arcs, (size_t)order->size * order->size));
    for (size_t arc = 0; arc < (size_t)order->size * order->size; arc++) {
        SD_TRY(sd_tick(state->run, 1));
        state->values[first->operands[0]].integer =
            sd_csp_domain_at(&order->pool, arc / order->size);
        state->values[first->operands[1]].integer =
            sd_csp_domain_at(&order->pool, arc % order->size);
        state->values[sum->operands[0]] = sd_csp_evaluate(first, state->values, state->scratch);
        order->arcs[arc] = weight(sum, 0) * sd_local_number(state, sum->operands[0]);
    }
    return SD_OK;
}

static sd_status find_nearest(sd_run *run, sd_local_order *order) {
    size_t size = order->size, wanted = order->nearest_count = SD_MIN(NEAREST, order->size - 1);
    SD_TRY(SD_ALLOC(run, order->nearest, size * wanted));
    order->is_symmetric = true;
    for (size_t from = 0; from < size; from++) {
        SD_TRY(sd_tick(run, (int64_t)size));
        const double *row = order->arcs + from * size;
        uint32_t *nearest = order->nearest + from * wanted;
        for (size_t to = 0, held = 0; to < size; to++) {
            order->is_symmetric &= row[to] == order->arcs[to * size + from];
            if (to == from || (held == wanted && row[to] >= row[nearest[held - 1]])) continue;
            size_t place = held < wanted ? held++ : held - 1;
            for (; place > 0 && row[nearest[place - 1]] > row[to]; place--)
                nearest[place] = nearest[place - 1];
            nearest[place] = (uint32_t)to;
        }
    }
    return SD_OK;
}

sd_status sd_local_find_arcs(sd_local_state *state, const sd_local_orders *orders, uint32_t index) {
    sd_local_order *order = &orders->list.items[index];
    if (!state->problem->optimises || order->size > LARGEST) return SD_OK;
    const sd_csp_node *sum = &state->model->nodes[state->model->cost];
    if (sum->op != SD_CSP_LINEAR && sum->op != SD_CSP_SUM) return SD_OK;
    SD_TRY((order->is_tour ? probe_successors : read_table)(state, orders, index, sum));
    return order->arcs ? find_nearest(state->run, order) : SD_OK;
}
