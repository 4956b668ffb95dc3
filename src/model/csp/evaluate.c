#include "model/csp/evaluate.h"

#include "expr/op.h"
#include "model/csp/pairs.h"

#include <math.h>
#include <stdlib.h>

enum { CUT_EVERY = 256, TICK_EVERY = 4096 };

#define OPERAND(i) (values[node->operands[i]].integer)

/* Ticks for a loop whose turns are too short to tick in each. */
SD_INLINE sd_status pace(sd_run *run, int64_t turn) {
    return turn % TICK_EVERY == TICK_EVERY - 1 ? sd_csp_tick_any(run, TICK_EVERY) : SD_OK;
}

static sd_status are_distinct(sd_run *run, int64_t *list, uint32_t count, bool *holds) {
    int64_t low = SD_CSP_HUGE, high = -SD_CSP_HUGE;
    *holds = false;
    for (uint32_t i = 0; i < count; i++) {
        low = SD_MIN(low, list[i]);
        high = SD_MAX(high, list[i]);
    }
    if (count > 0 && (high - low) / 64 < count) {
        uint64_t *seen = (uint64_t *)list + count;
        for (int64_t word = 0; word <= (high - low) / 64; word++) {
            SD_TRY(pace(run, word));
            seen[word] = 0;
        }
        for (uint32_t i = 0; i < count; i++) {
            SD_TRY(pace(run, i));
            uint64_t rank = (uint64_t)(list[i] - low), bit = UINT64_C(1) << rank % 64;
            if (seen[rank / 64] & bit) return SD_OK;
            seen[rank / 64] |= bit;
        }
    } else {
        sd_csp_pair *pairs = (sd_csp_pair *)list;
        for (uint32_t i = count; i-- > 0;) {
            SD_TRY(pace(run, i));
            pairs[i] = (sd_csp_pair){list[i]};
        }
        SD_TRY(sd_csp_sort_pairs(run, pairs, count));
        for (uint32_t i = 1; i < count; i++)
            if (pairs[i - 1].key == pairs[i].key) return SD_OK;
    }
    *holds = true;
    return SD_OK;
}

static bool is_row(const sd_csp_node *node, const sd_csp_value *values) {
    size_t low = 0, high = node->table->extents[0];
    while (low < high) {
        size_t middle = (low + high) / 2;
        const sd_csp_value *row = node->table->cells + middle * node->count;
        uint32_t i = 0;
        while (i < node->count && row[i].integer == OPERAND(i)) i++;
        if (i == node->count) return true;
        if (row[i].integer < OPERAND(i)) low = middle + 1;
        else high = middle;
    }
    return false;
}

/* Sweeps over (time, change of load), with ends before starts. Serves no_overlap too. */
static sd_status fits_capacity(sd_run *run, const sd_csp_node *node, const sd_csp_value *values,
                               sd_csp_pair *events, bool *holds) {
    bool is_unary = node->op == SD_CSP_NO_OVERLAP;
    uint32_t tasks = node->count / (is_unary ? 2 : 3);
    int64_t capacity = is_unary ? 1 : OPERAND(3 * tasks), load = 0;
    size_t used = 0;
    for (uint32_t i = 0; i < tasks; i++) {
        int64_t duration = OPERAND(tasks + i), demand = is_unary ? 1 : OPERAND(2 * tasks + i);
        SD_TRY(sd_csp_tick_any(run, 1));
        if (duration == 0 || demand == 0) continue;
        events[used++] = (sd_csp_pair){OPERAND(i), demand};
        events[used++] = (sd_csp_pair){OPERAND(i) + duration, -demand};
    }
    SD_TRY(sd_csp_sort_pairs(run, events, used));
    for (size_t i = 0; i < used && load <= capacity; i++) load += events[i].value;
    *holds = load <= capacity;
    return SD_OK;
}

/* The walk from 0 first returns after n steps only if it meets every place. It is cut at every so
 * many places, and the stretches are walked side by side, so that their cache misses overlap. */
static sd_status is_circuit(sd_run *run, int64_t *list, uint32_t count, bool *holds) {
    uint32_t cuts = (count + CUT_EVERY - 1) / CUT_EVERY, steps = 0;
    int64_t *walkers = list + count; /* the cuts whose entries do not yet lead to a cut */
    *holds = false;
    for (uint32_t i = 0; i < cuts; i++) walkers[i] = (int64_t)i * CUT_EVERY;
    for (uint32_t walking = cuts, kept; walking > 0; walking = kept) {
        SD_TRY(sd_csp_tick_any(run, walking));
        if ((steps += walking) > count) return SD_OK;
        kept = 0;
        for (uint32_t i = 0; i < walking; i++) {
            int64_t place = list[walkers[i]];
            if (place < 0 || place >= count) return SD_OK;
            if (place % CUT_EVERY == 0) continue;
            list[walkers[i]] = list[place];
            walkers[kept++] = walkers[i];
        }
    }
    int64_t place = 0;
    for (uint32_t met = 1; met <= cuts; met++) {
        place = list[place];
        if ((place == 0) != (met == cuts)) return SD_OK;
    }
    *holds = steps == count;
    return SD_OK;
}

sd_status sd_csp_test_list(sd_run *run, sd_csp_op op, int64_t *list, uint32_t count, bool *holds) {
    return op == SD_CSP_CIRCUIT ? is_circuit(run, list, count, holds)
                                : are_distinct(run, list, count, holds);
}

sd_status sd_csp_test_global(sd_run *run, const sd_csp_node *node, const sd_csp_value *values,
                             int64_t *scratch, bool *holds) {
    if (node->op == SD_CSP_NO_OVERLAP || node->op == SD_CSP_CUMULATIVE)
        return fits_capacity(run, node, values, (sd_csp_pair *)scratch, holds);
    if (node->op == SD_CSP_TABLE) {
        *holds = is_row(node, values);
        return SD_OK;
    }
    for (uint32_t i = 0; i < node->count; i++) {
        SD_TRY(sd_csp_tick_any(run, 1));
        scratch[i] = sd_csp_viewed(node->views, i, OPERAND(i));
    }
    return sd_csp_test_list(run, node->op, scratch, node->count, holds);
}

static bool global_holds(const sd_csp_node *node, const sd_csp_value *values, int64_t *scratch) {
    bool holds = false;
    return sd_csp_test_global(NULL, node, values, scratch, &holds) == SD_OK && holds;
}

double sd_csp_evaluate_real(sd_csp_op op, const sd_csp_node *node, const sd_csp_value *values) {
    double a = values[node->operands[0]].real;
    double b = node->count > 1 ? values[node->operands[1]].real : 0;
    switch (op) {
    case SD_CSP_SUM:
        for (uint32_t i = 1; i < node->count; i++) a += values[node->operands[i]].real;
        return a;
    case SD_CSP_MIN:
        for (uint32_t i = 1; i < node->count; i++) a = fmin(a, values[node->operands[i]].real);
        return a;
    case SD_CSP_MAX:
        for (uint32_t i = 1; i < node->count; i++) a = fmax(a, values[node->operands[i]].real);
        return a;
    case SD_CSP_PRODUCT: return a * b;
    case SD_CSP_DIVIDE: return a / b;
    case SD_CSP_QUOTIENT: return sd_real_floor_divide(a, b);
    case SD_CSP_MODULO: return sd_real_floor_modulo(a, b);
    case SD_CSP_POWER: return b == 2 ? a * a : pow(a, b);
    case SD_CSP_ROUND_TO: return sd_round_to(a, (int64_t)b);
    case SD_CSP_ABS: return fabs(a);
    case SD_CSP_SQRT: return sqrt(a);
    case SD_CSP_EXP: return exp(a);
    case SD_CSP_LOG: return log(a);
    case SD_CSP_SIN: return sin(a);
    case SD_CSP_COS: return cos(a);
    default: return (double)OPERAND(0);
    }
}

static bool compare(const sd_csp_node *node, const sd_csp_value *values) {
    sd_csp_value a = values[node->operands[0]], b = values[node->operands[1]];
    int order = node->compares_reals ? (a.real > b.real) - (a.real < b.real)
                                     : (a.integer > b.integer) - (a.integer < b.integer);
    switch (node->op) {
    case SD_CSP_EQUAL: return order == 0;
    case SD_CSP_NOT_EQUAL: return order != 0;
    case SD_CSP_LESS: return order < 0;
    default: return order <= 0;
    }
}

static int64_t to_integer(const sd_csp_node *node, const sd_csp_value *values) {
    double real = values[node->operands[0]].real;
    real = node->op == SD_CSP_FLOOR ? floor(real) : nearbyint(real);
    int64_t whole = (int64_t)fmax(fmin(real, 0x1p62), -0x1p62);
    return SD_MAX(node->min.integer, SD_MIN(whole, node->max.integer));
}

static int64_t evaluate_integer(const sd_csp_node *node, const sd_csp_value *values,
                                int64_t *scratch) {
    int64_t result = 0;
    switch ((sd_csp_op)node->op) {
    case SD_CSP_LINEAR:
        for (uint32_t i = 0; i < node->count; i++) result += node->weights[i] * OPERAND(i);
        return result + node->offset;
    case SD_CSP_PRODUCT: return OPERAND(0) * OPERAND(1);
    case SD_CSP_QUOTIENT: return sd_floor_divide(OPERAND(0), OPERAND(1));
    case SD_CSP_MODULO: return sd_floor_modulo(OPERAND(0), OPERAND(1));
    case SD_CSP_POWER: return sd_power(OPERAND(0), OPERAND(1)).value;
    case SD_CSP_ABS: return llabs(OPERAND(0));
    case SD_CSP_MIN:
    case SD_CSP_AND:
        result = OPERAND(0);
        for (uint32_t i = 1; i < node->count; i++) result = SD_MIN(result, OPERAND(i));
        return result;
    case SD_CSP_MAX:
    case SD_CSP_OR:
        result = OPERAND(0);
        for (uint32_t i = 1; i < node->count; i++) result = SD_MAX(result, OPERAND(i));
        return result;
    case SD_CSP_EQUAL:
    case SD_CSP_NOT_EQUAL:
    case SD_CSP_LESS:
    case SD_CSP_LESS_EQUAL: return compare(node, values);
    case SD_CSP_MEMBER: return sd_csp_domain_has(node->set, OPERAND(0));
    case SD_CSP_NOT: return !OPERAND(0);
    case SD_CSP_TABLE: return is_row(node, values);
    case SD_CSP_ALL_DIFFERENT:
    case SD_CSP_NO_OVERLAP:
    case SD_CSP_CUMULATIVE:
    case SD_CSP_CIRCUIT: return global_holds(node, values, scratch);
    case SD_CSP_DEFINED: return isfinite(sd_csp_evaluate_real(node->checked, node, values)) != 0;
    default: return to_integer(node, values);
    }
}

sd_csp_value sd_csp_evaluate(const sd_csp_node *node, const sd_csp_value *values,
                             int64_t *scratch) {
    size_t cell = 0;
    switch (node->op) {
    case SD_CSP_CONSTANT: return node->min;
    case SD_CSP_IF: return values[node->operands[OPERAND(0) ? 1 : 2]];
    case SD_CSP_ELEMENT: return values[node->operands[1 + OPERAND(0)]];
    case SD_CSP_LOOKUP:
        for (uint32_t i = 0; i < node->count; i++)
            cell = cell * node->table->extents[i] + (size_t)OPERAND(i);
        return node->table->cells[cell];
    default: break;
    }
    if (!node->is_real) return (sd_csp_value){evaluate_integer(node, values, scratch)};
    double real = sd_csp_evaluate_real(node->op, node, values);
    return (sd_csp_value){.real = isfinite(real) ? real : 0};
}

sd_status sd_csp_scratch(sd_run *run, const sd_csp_model *model, int64_t **scratch) {
    size_t widest = 1;
    for (uint32_t i = model->variable_count; i < model->node_count; i++) {
        SD_TRY(sd_tick(run, 1));
        if (sd_csp_is_global(model->nodes[i].op)) widest = SD_MAX(widest, model->nodes[i].count);
    }
    return SD_ALLOC(run, *scratch, 2 * widest);
}

sd_status sd_csp_evaluate_all(sd_run *run, const sd_csp_model *model, sd_csp_value *values,
                              int64_t *scratch) {
    for (uint32_t i = model->variable_count; i < model->node_count; i++)
        SD_TRY(sd_csp_evaluate_in(run, &model->nodes[i], values, scratch, &values[i]));
    return SD_OK;
}

bool sd_csp_holds(const sd_csp_model *model, const sd_csp_value *values) {
    for (uint32_t i = 0; i < model->constraint_count; i++)
        if (!values[model->constraints[i].node].integer) return false;
    return true;
}
