#include "model/rules/odometer.h"

#include "expr/eval/collection.h"
#include "expr/program.h"

#define MAX_TURNS (INT64_C(1) << 24)

sd_value sd_odometer_add_wheel(sd_eval *eval, void *odometer, uint32_t clause, sd_value length) {
    sd_odometer *self = odometer;
    int64_t count = SD_MAX(sd_eval_known_range(eval, length).high, 1);
    uint64_t mask = UINT64_MAX >> __builtin_clzll((uint64_t)(count - 1) | 1);
    uint32_t shift = self->end_bit, bits = (uint32_t)__builtin_popcountll(mask);
    self->is_unfit |= self->wheels == SD_MAX_WHEELS || shift + bits > 64 ||
                      count > MAX_TURNS / (int64_t)self->turns;
    if (self->is_unfit) return sd_value_int(0);
    self->is_unbounded |= length.is_term && count > SD_MAX_UNROLLED;
    self->counts[self->wheels] = (uint32_t)count;
    self->shifts[self->wheels++] = (uint8_t)shift;
    self->end_bit += bits;
    self->turns *= (uint64_t)count;
    sd_terms *terms = eval->terms;
    sd_term position = sd_term_cell(terms, SD_ARGUMENT_CELL, 1, SD_FALSE, SD_ANY_RANGE, false);
    position = sd_term_with(terms, SD_OP_BIT_AND,
                            sd_term_with(terms, SD_OP_SHIFT_RIGHT, position, shift), (int64_t)mask);
    return sd_value_of(terms, SD_SORT_INT, sd_term_with(terms, SD_OP_MIN, position, count - 1));
}
