/* Each value is a lane. A node that does not depend on the variable is evaluated once. */
#include "csp/textbook/slice.h"

#include "core/labels.h"
#include "model/csp/evaluate.h"

#include <stdlib.h>

enum {
    LANES = 64,
    LANE_ROOM = 1 << 16, /* a longer factor has fewer lanes at a time */
    LONGEST_FORM = 256,
    MOST_SLICES = 1 << 14, /* of one variable of one form */
};
#define MOST_KEPT (16 * SD_MEGABYTE)

typedef struct form {
    const sd_csp_slice **slices[2];
} form;

typedef struct sd_csp_slicer {
    sd_csp_network *network;
    const int64_t **lanes_of; /* by node; NULL if it is the same in every lane */
    SD_VEC(int64_t) lanes;
    uint32_t lane_count;
    int64_t spread[4][LANES];
    sd_csp_slice *passing; /* the slice that is not kept */

    size_t room; /* bytes that may yet be kept */
    sd_labels form_keys;
    SD_VEC(form) forms;
    SD_VEC(int64_t) key;
} slicer;

#define EACH_LANE for (uint32_t lane = 0; lane < count; lane++)

/* A node's lanes, which if need be are made in one of four spare rows. */
static const int64_t *lanes_of(slicer *s, uint32_t node, int spare) {
    if (s->lanes_of[node]) return s->lanes_of[node];
    uint32_t count = s->lane_count;
    int64_t value = s->network->values[node].integer;
    EACH_LANE s->spread[spare][lane] = value;
    return s->spread[spare];
}

static void add_up(const slicer *s, const sd_csp_node *node, int64_t *restrict out) {
    uint32_t count = s->lane_count;
    int64_t shared = node->offset;
    for (uint32_t i = 0; i < node->count; i++)
        if (!s->lanes_of[node->operands[i]])
            shared += node->weights[i] * s->network->values[node->operands[i]].integer;
    EACH_LANE out[lane] = shared;
    for (uint32_t i = 0; i < node->count; i++) {
        const int64_t *in = s->lanes_of[node->operands[i]], weight = node->weights[i];
        if (in) EACH_LANE out[lane] += weight * in[lane];
    }
}

static sd_status evaluate_in_turn(const slicer *s, const sd_csp_node *node, int64_t *out) {
    sd_csp_network *network = s->network;
    for (uint32_t lane = 0; lane < s->lane_count; lane++) {
        sd_csp_value value;
        network->run->fuel -= node->count;
        for (uint32_t i = 0; i < node->count; i++)
            if (s->lanes_of[node->operands[i]])
                network->values[node->operands[i]].integer = s->lanes_of[node->operands[i]][lane];
        SD_TRY(sd_csp_evaluate_in(network->run, node, network->values, network->scratch, &value));
        out[lane] = value.integer;
    }
    return SD_OK;
}

static sd_status evaluate_lanes(slicer *s, const sd_csp_node *node, int64_t *restrict out) {
    uint32_t count = s->lane_count;
    if (node->op == SD_CSP_LINEAR) {
        add_up(s, node, out);
        return SD_OK;
    }
    if (node->is_real || node->compares_reals) return evaluate_in_turn(s, node, out);
    const int64_t *a = lanes_of(s, node->operands[0], 0),
                  *b = lanes_of(s, node->operands[node->count - 1], 1);
    switch (node->op) {
    case SD_CSP_PRODUCT: EACH_LANE out[lane] = a[lane] * b[lane]; break;
    case SD_CSP_ABS: EACH_LANE out[lane] = llabs(a[lane]); break;
    case SD_CSP_EQUAL: EACH_LANE out[lane] = a[lane] == b[lane]; break;
    case SD_CSP_NOT_EQUAL: EACH_LANE out[lane] = a[lane] != b[lane]; break;
    case SD_CSP_LESS: EACH_LANE out[lane] = a[lane] < b[lane]; break;
    case SD_CSP_LESS_EQUAL: EACH_LANE out[lane] = a[lane] <= b[lane]; break;
    default: return evaluate_in_turn(s, node, out);
    }
    return SD_OK;
}

static sd_status evaluate_nodes(slicer *s, const sd_csp_factor *factor) {
    sd_csp_network *network = s->network;
    int64_t *unused = s->lanes.items + s->lane_count;
    for (uint32_t i = factor->arity; i < factor->length; i++) {
        uint32_t id = factor->scope[i];
        const sd_csp_node *node = &network->model->nodes[id];
        bool varies = false;
        for (uint32_t k = 0; k < node->count && !varies; k++)
            varies = s->lanes_of[node->operands[k]];
        s->lanes_of[id] = varies ? unused : NULL;
        if (varies) SD_TRY(evaluate_lanes(s, node, unused));
        else network->values[id] = sd_csp_evaluate(node, network->values, network->scratch);
        unused += varies ? s->lane_count : 0;
    }
    return sd_tick(network->run, factor->work * (1 + s->lane_count / 16));
}

/* Returns the lanes that pass the test, or else adds to their costs. */
static uint64_t apply_test(slicer *s, const sd_csp_test *test, int64_t *restrict costs) {
    uint32_t count = s->lane_count;
    uint64_t passed = 0;
    const int64_t *of[4];
    for (uint32_t i = 0; i < sd_csp_test_size(test); i++)
        of[i] = lanes_of(s, test->nodes[i], (int)i);
    switch (test->kind) {
    case SD_TEST_HOLDS: EACH_LANE passed |= (uint64_t)of[0][lane] << lane; break;
    case SD_TEST_DIFFER: EACH_LANE passed |= (uint64_t)(of[0][lane] != of[1][lane]) << lane; break;
    case SD_TEST_APART:
        EACH_LANE passed |=
            (uint64_t)sd_csp_are_apart(of[0][lane], of[1][lane], of[2][lane], of[3][lane]) << lane;
        break;
    case SD_TEST_COSTS: EACH_LANE costs[lane] += test->weight * of[0][lane]; return UINT64_MAX;
    }
    return passed;
}

static sd_status evaluate(slicer *s, sd_csp_arc arc, uint32_t word, uint64_t wanted,
                          sd_csp_slice *slice) {
    const sd_csp_factor *factor = arc.factor;
    const sd_csp_variable *variable = &s->network->variables[factor->scope[arc.position]];
    uint32_t most = SD_MAX(1, SD_MIN(LANES, LANE_ROOM / factor->length));
    SD_TRY(SD_RESERVE(s->network->run, s->lanes, (size_t)most * factor->length));
    for (uint32_t i = 0; i < factor->arity; i++)
        s->lanes_of[factor->scope[i]] = i == arc.position ? s->lanes.items : NULL;
    for (slice->allowed = 0; wanted;) {
        uint32_t bits[LANES], count = 0;
        int64_t costs[LANES];
        uint64_t passed = UINT64_MAX;
        for (; wanted && count < most; wanted &= wanted - 1, count++) {
            bits[count] = (uint32_t)__builtin_ctzll(wanted);
            s->lanes.items[count] = sd_csp_value_at(variable, 64 * word + bits[count]).integer;
            costs[count] = 0;
        }
        s->lane_count = count;
        SD_TRY(evaluate_nodes(s, factor));
        for (const sd_csp_test *test = factor->tests; test; test = test->next)
            passed &= apply_test(s, test, costs);
        EACH_LANE slice->allowed |= (passed >> lane & 1) << bits[lane];
        if (factor->has_costs) EACH_LANE slice->costs[bits[lane]] = costs[lane];
    }
    return SD_OK;
}

/* Writes all that decides a factor's slices, with each node as its place in the scope. */
static sd_status describe(slicer *s, const sd_csp_factor *factor) {
    const sd_csp_network *network = s->network;
    uint32_t *places = network->walk.places;
    size_t tests = 0;
    for (const sd_csp_test *test = factor->tests; test; test = test->next) tests++;
    SD_TRY(SD_RESERVE(network->run, s->key, 6 * ((size_t)factor->work + tests)));
    int64_t *key = s->key.items;
    *key++ = (int64_t)factor->length << 32 | factor->arity;
    for (uint32_t i = 0; i < factor->length; i++) {
        const sd_csp_node *node = &network->model->nodes[factor->scope[i]];
        places[factor->scope[i]] = i;
        if (i < factor->arity) {
            const sd_csp_variable *variable = &network->variables[factor->scope[i]];
            *key++ = variable->size, *key++ = variable->min, *key++ = (intptr_t)variable->listed;
            continue;
        }
        bool is_linear = node->op == SD_CSP_LINEAR;
        *key++ =
            (int64_t)node->count << 16 | node->op << 2 | node->is_real << 1 | node->compares_reals;
        *key++ = node->min.integer, *key++ = node->max.integer;
        *key++ = is_linear                    ? node->offset
                 : node->op == SD_CSP_DEFINED ? node->checked
                                              : (intptr_t)node->table;
        for (uint32_t k = 0; k < node->count; k++) {
            *key++ = places[node->operands[k]];
            if (is_linear) *key++ = node->weights[k];
        }
    }
    for (const sd_csp_test *test = factor->tests; test; test = test->next) {
        *key++ = test->kind, *key++ = test->weight;
        for (uint32_t i = 0; i < sd_csp_test_size(test); i++) *key++ = places[test->nodes[i]];
    }
    s->key.count = (size_t)(key - s->key.items);
    return sd_tick(network->run, factor->work);
}

static bool take_room(slicer *s, size_t bytes) {
    if (bytes > s->room) return false;
    s->room -= bytes;
    return true;
}

/* Gives a factor the slices of its form, unless it is too big to keep any. */
static sd_status find_form(slicer *s, sd_csp_factor *factor) {
    sd_run *run = s->network->run;
    factor->is_formed = true;
    if (factor->arity > 2 || factor->work > LONGEST_FORM) return SD_OK;
    const sd_csp_variable *first = &s->network->variables[factor->scope[0]],
                          *last = &s->network->variables[factor->scope[factor->arity - 1]];
    size_t counts[] = {(size_t)first->words * (first == last ? 1 : last->size),
                       first == last ? 0 : (size_t)last->words * first->size};
    if (SD_MAX(counts[0], counts[1]) > MOST_SLICES) return SD_OK;
    SD_TRY(describe(s, factor));
    sd_label key = {(const char *)s->key.items, (int64_t)(s->key.count * sizeof *s->key.items)};
    uint32_t id = sd_labels_find(&s->form_keys, key);
    if (id == SD_NO_ID) {
        form added;
        if (!take_room(s, (size_t)key.number + (counts[0] + counts[1] + 8) * sizeof(void *)))
            return SD_OK;
        for (int i = 0; i < 2; i++) SD_TRY(SD_ALLOC(run, added.slices[i], counts[i]));
        SD_TRY(SD_PUSH(run, s->forms, added));
        SD_TRY(sd_labels_add(run, &s->form_keys, key, &id));
    }
    for (int i = 0; i < 2; i++) factor->slices[i] = s->forms.items[id].slices[i];
    return SD_OK;
}

static sd_status start(sd_csp_network *network) {
    slicer *s;
    SD_TRY(SD_ALLOC(network->run, s, 1));
    s->network = network;
    s->room = SD_MIN(MOST_KEPT, sd_memory_left(network->run) / 8);
    SD_TRY(SD_ALLOC(network->run, s->lanes_of, network->model->node_count));
    SD_TRY(sd_alloc(network->run, &s->passing, 1 + LANES, sizeof(int64_t)));
    network->slicer = s;
    return SD_OK;
}

sd_status sd_csp_make_slice(sd_csp_network *network, sd_csp_arc arc, uint32_t word, uint64_t wanted,
                            const sd_csp_slice **slice) {
    if (!network->slicer) SD_TRY(start(network));
    slicer *s = network->slicer;
    sd_csp_factor *factor = arc.factor;
    const sd_csp_variable *variable = &network->variables[factor->scope[arc.position]];
    if (!factor->is_formed) SD_TRY(find_form(s, factor));
    const sd_csp_slice **kept = sd_csp_kept_slice(network, arc, word);
    size_t cells =
        1 + (factor->has_costs ? sd_csp_word_size(variable, word) + SD_CSP_COST_BLOCK : 0);
    if (!kept || (!*kept && !take_room(s, (cells + 1) * sizeof(int64_t)))) {
        *slice = s->passing;
        return evaluate(s, arc, word, wanted, s->passing);
    }
    if (!*kept) {
        sd_csp_slice *made;
        SD_TRY(sd_alloc(network->run, &made, cells, sizeof(int64_t)));
        SD_TRY(evaluate(s, arc, word, sd_csp_full_word(variable, word), made));
        *kept = made;
    }
    *slice = *kept;
    return SD_OK;
}
