#include "model/rules/odometer.h"

#include "expr/eval/loops.h"

#define MAX_TURNS (INT64_C(1) << 24)

static sd_term positions_in_state(sd_eval *eval, sd_value length, int64_t count) {
    sd_terms *terms = eval->terms;
    const sd_machinery *inner = eval->inner;
    sd_term is_reached = SD_TRUE, positions = sd_value_term(terms, length);
    for (size_t i = inner->hidden_conditions; i < inner->conditions.count; i++)
        is_reached = sd_term_op(terms, SD_OP_AND, is_reached, inner->conditions.items[i]);
    positions = sd_term_with(terms, SD_OP_MAX, sd_term_with(terms, SD_OP_MIN, positions, count), 1);
    return sd_term_if(terms, is_reached, positions, SD_TRUE);
}

sd_value sd_odometer_add_wheel(sd_eval *eval, void *odometer, uint32_t clause, sd_value length) {
    sd_odometer *self = odometer;
    int64_t count = SD_MAX(sd_eval_known_range(eval, length).high, 1);
    uint64_t mask = UINT64_MAX >> __builtin_clzll((uint64_t)(count - 1) | 1);
    uint32_t shift = self->end_bit, bits = (uint32_t)__builtin_popcountll(mask);
    self->is_unfit |= self->wheels == SD_MAX_WHEELS || shift + bits > 64 ||
                      count > MAX_TURNS / (int64_t)self->turns;
    if (self->is_unfit) return sd_value_int(0);
    self->is_unbounded |= length.is_term && count > SD_MAX_UNROLLED;
    self->lengths[self->wheels] = positions_in_state(eval, length, count);
    self->counts[self->wheels] = (uint32_t)count;
    self->shifts[self->wheels++] = (uint8_t)shift;
    self->end_bit += bits;
    self->turns *= (uint64_t)count;
    sd_terms *terms = eval->terms;
    sd_term position = sd_odometer_setting(terms);
    position = sd_term_with(terms, SD_OP_BIT_AND,
                            sd_term_with(terms, SD_OP_SHIFT_RIGHT, position, shift), (int64_t)mask);
    return sd_value_of(terms, SD_SORT_INT, sd_term_with(terms, SD_OP_MIN, position, count - 1));
}

/* Whether a term surely reads nothing of the state. */
static bool is_stateless(const sd_terms *terms, sd_term term, int *steps_left) {
    const sd_term_node *node = sd_term_at(terms, term);
    if (--*steps_left < 0 || node->op == SD_OP_CELL_AT) return false;
    for (uint32_t i = 0; i < sd_term_operand_count(node); i++)
        if (!is_stateless(terms, sd_term_operand(terms, node, i), steps_left)) return false;
    return node->op != SD_OP_CELL || node->b == SD_ARGUMENT_CELL;
}

sd_status sd_rolled_names_read(sd_eval *eval, sd_term when, void *context) {
    sd_rolled_names *self = context;
    sd_terms *terms = eval->terms;
    bool are_plain = true;
    *self = (sd_rolled_names){self->loops, true, .cases = 1};
    for (size_t i = 0; i < self->loops->names.count; i++) {
        sd_value value = sd_eval_bound(eval, self->loops->names.items[i]);
        bool is_list = value.sort == SD_SORT_LIST || value.sort == SD_SORT_OBJECT ||
                       value.sort == SD_SORT_PICK;
        are_plain &= is_list ? value.list->is_constant : sd_value_is_scalar(value);
        if (!value.is_term) continue;
        self->are_moving |= !is_stateless(terms, value.term, &(int){256});
        sd_range range = sd_term_range(terms, value.term);
        uint64_t width = SD_MIN((uint64_t)range.high - (uint64_t)range.low, UINT32_MAX) + 1;
        if (sd_value_is_real(value)) width = UINT32_MAX;
        self->key =
            sd_term_op(terms, SD_OP_ADD, sd_term_with(terms, SD_OP_MUL, self->key, (int64_t)width),
                       sd_term_with(terms, SD_OP_SUB, value.term, range.low));
        self->cases = SD_MIN(self->cases * width, UINT32_MAX);
    }
    self->have_key = are_plain && (!self->are_moving || self->cases < UINT32_MAX);
    return SD_OK;
}

sd_status sd_odometer_try(sd_eval *eval, sd_rolled_names *found, sd_odometer *odometer) {
    bool had_deferred = eval->has_deferred;
    sd_branch branch = sd_eval_enter(eval);
    sd_eval_isolate(eval, false);
    eval->inner->is_guessing = true;
    eval->has_deferred = false;
    sd_status status = sd_eval_binding_at(eval, found->loops, sd_odometer_add_wheel, odometer,
                                          sd_rolled_names_read, found);
    sd_eval_rejoin(eval, &branch);
    odometer->is_unfit |= eval->has_deferred || !found->is_reached;
    eval->has_deferred |= had_deferred;
    return sd_eval_leave(eval, &branch, status, NULL);
}
