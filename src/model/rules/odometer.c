#include "model/rules/odometer.h"

#include "expr/eval/collection.h"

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
