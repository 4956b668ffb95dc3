#include "model/csp/evaluate.h"

#include "expr/op.h"

#include <math.h>
#include <stdlib.h>

#define OPERAND(i) (values[node->operands[i]].integer)

static int compare_words(const void *a, const void *b) {
    int64_t x = *(const int64_t *)a, y = *(const int64_t *)b;
    return (x > y) - (x < y);
}

static int compare_pairs(const void *a, const void *b) {
    int first = compare_words(a, b);
    return first ? first : compare_words((const int64_t *)a + 1, (const int64_t *)b + 1);
}

/* Uses `spare`, which is as long as the list, and may reorder the list. */
static bool are_distinct(int64_t *list, uint32_t count, int64_t *spare) {
    int64_t low = SD_CSP_HUGE, high = -SD_CSP_HUGE;
    for (uint32_t i = 0; i < count; i++) {
        low = SD_MIN(low, list[i]);
        high = SD_MAX(high, list[i]);
    }
    if (count > 0 && (high - low) / 64 < count) {
        uint64_t *seen = (uint64_t *)spare;
        for (int64_t word = 0; word <= (high - low) / 64; word++) seen[word] = 0;
        for (uint32_t i = 0; i < count; i++) {
            uint64_t rank = (uint64_t)(list[i] - low), bit = UINT64_C(1) << rank % 64;
            if (seen[rank / 64] & bit) return false;
            seen[rank / 64] |= bit;
        }
        return true;
    }
    qsort(list, count, sizeof *list, compare_words);
    for (uint32_t i = 1; i < count; i++)
        if (list[i - 1] == list[i]) return false;
    return true;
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
static bool fits_capacity(const sd_csp_node *node, const sd_csp_value *values, int64_t *events) {
    bool is_unary = node->op == SD_CSP_NO_OVERLAP;
    uint32_t tasks = node->count / (is_unary ? 2 : 3);
    int64_t capacity = is_unary ? 1 : OPERAND(3 * tasks), load = 0;
    size_t used = 0;
    for (uint32_t i = 0; i < tasks; i++) {
        int64_t duration = OPERAND(tasks + i), demand = is_unary ? 1 : OPERAND(2 * tasks + i);
        if (duration == 0 || demand == 0) continue;
        events[used++] = OPERAND(i);
        events[used++] = demand;
        events[used++] = OPERAND(i) + duration;
        events[used++] = -demand;
    }
    qsort(events, used / 2, 2 * sizeof *events, compare_pairs);
    for (size_t i = 0; i < used && load <= capacity; i += 2) load += events[i + 1];
    return load <= capacity;
}

/* The walk from 0 first returns after n steps only if it meets every place. */
static bool is_circuit(const int64_t *list, uint32_t count) {
    int64_t place = 0;
    for (uint32_t steps = 1; steps <= count; steps++) {
        place = list[place];
        if (place < 0 || place >= count) return false;
        if (place == 0) return steps == count;
    }
    return count == 0;
}

bool sd_csp_list_holds(sd_csp_op op, int64_t *list, uint32_t count) {
    return op == SD_CSP_CIRCUIT ? is_circuit(list, count) : are_distinct(list, count, list + count);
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
    case SD_CSP_ALL_DIFFERENT:
    case SD_CSP_CIRCUIT:
        for (uint32_t i = 0; i < node->count; i++)
            scratch[i] = sd_csp_viewed(node->views, i, OPERAND(i));
        return sd_csp_list_holds(node->op, scratch, node->count);
    case SD_CSP_TABLE: return is_row(node, values);
    case SD_CSP_NO_OVERLAP:
    case SD_CSP_CUMULATIVE: return fits_capacity(node, values, scratch);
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
    for (uint32_t i = model->variable_count; i < model->node_count; i++)
        if (sd_csp_is_global(model->nodes[i].op)) widest = SD_MAX(widest, model->nodes[i].count);
    return SD_ALLOC(run, *scratch, 2 * widest);
}

sd_status sd_csp_evaluate_all(sd_run *run, const sd_csp_model *model, sd_csp_value *values,
                              int64_t *scratch) {
    for (uint32_t i = model->variable_count; i < model->node_count; i++) {
        SD_TRY(sd_tick(run, 1 + (int64_t)model->nodes[i].count));
        values[i] = sd_csp_evaluate(&model->nodes[i], values, scratch);
    }
    return SD_OK;
}

bool sd_csp_holds(const sd_csp_model *model, const sd_csp_value *values) {
    for (uint32_t i = 0; i < model->constraint_count; i++)
        if (!values[model->constraints[i].node].integer) return false;
    return true;
}
