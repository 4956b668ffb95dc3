/* model/csp/builder.h: makes the nodes of a ground model. Making a node folds constants, works out
 * its bounds and finds an equal one if there is any.
 *
 * After a fault or a stop, `status` keeps it and each new node is the constant 0, so callers need
 * not check each one. */
#pragma once
#include "model/csp/bounds.h"
#include "model/csp/pairs.h"
#include "model/csp/part.h"

typedef struct sd_csp_builder {
    sd_run *run;     /* for what the model keeps */
    sd_run *scratch; /* a child of it, for the rest; only this one ticks */
    sd_status status;
    const sd_path *at; /* blamed for a range that is too wide */
    const sd_csp_domain *domains;
    uint32_t variable_count, zero, one;
    SD_VEC(sd_csp_node) nodes;
    size_t operand_count;

    /* Equal nodes are found by their latest operand, if they are among its first users, which
     * spares a big model most of its cache misses; and else in a slot, as the hash above the number
     * plus 1. */
    SD_VEC(struct sd_csp_users) first_users;
    uint64_t *slots;
    size_t mask, slots_used;
    uint32_t *spare_operands; /* the unused ends of chunks */
    int64_t *spare_weights;
    size_t operand_room, weight_room;
    SD_VEC(sd_csp_pair) terms; /* of the sums being made: nodes, and their weights */
    sd_csp_ids ids, identity;
    SD_VEC(int64_t) numbers;
    SD_VEC(sd_csp_interval) intervals;
} sd_csp_builder;

/* Makes the variables. Set the two runs first. `expected` is a guess at the number of other nodes.
 */
sd_status sd_csp_builder_init(sd_csp_builder *builder, const sd_csp_domain *domains, uint32_t count,
                              size_t expected);
/* Keeps the first failure. Returns whether all is well. */
static inline bool sd_csp_builder_ok(sd_csp_builder *builder, sd_status status) {
    if (SD_UNLIKELY(status != SD_OK) && builder->status == SD_OK) builder->status = status;
    return builder->status == SD_OK;
}

/* Valid until the next node is made. */
static inline const sd_csp_node *sd_csp_node_at(const sd_csp_builder *builder, uint32_t id) {
    return &builder->nodes.items[id];
}

static inline bool sd_csp_is_constant(const sd_csp_builder *builder, uint32_t id) {
    return builder->nodes.items[id].op == SD_CSP_CONSTANT;
}

uint32_t sd_csp_make_int(sd_csp_builder *builder, int64_t value);
uint32_t sd_csp_make_real(sd_csp_builder *builder, double value);

/* Any node but a variable, a constant or a sum of integers. Set `op`, the operands (which are
 * copied), `is_real`, and what the operation needs; a lookup also needs its bounds. */
uint32_t sd_csp_make(sd_csp_builder *builder, sd_csp_node node);
/* Of one operand or two; real if they are and the operation is arithmetic. */
uint32_t sd_csp_make_unary(sd_csp_builder *builder, sd_csp_op op, uint32_t a);
uint32_t sd_csp_make_binary(sd_csp_builder *builder, sd_csp_op op, uint32_t a, uint32_t b);
uint32_t sd_csp_make_if(sd_csp_builder *builder, uint32_t test, uint32_t then, uint32_t otherwise);
uint32_t sd_csp_make_not(sd_csp_builder *builder, uint32_t a);
/* AND, OR, MIN or MAX of one or more. Reorders and overwrites `operands`. */
uint32_t sd_csp_make_chain(sd_csp_builder *builder, sd_csp_op op, uint32_t *operands, size_t count);
/* The integer `a`, held within a range. */
uint32_t sd_csp_make_clamp(sd_csp_builder *builder, uint32_t a, int64_t min, int64_t max);
/* A cell of a table, whose indices must lie within it. `bounds` are those of the cells. */
uint32_t sd_csp_make_lookup(sd_csp_builder *builder, const sd_csp_table *table, bool is_real,
                            sd_csp_interval bounds, const uint32_t *indices);
sd_csp_interval sd_csp_bounds_of_cells(const sd_csp_value *cells, size_t count, bool is_real);

/* A sum of integers. Others may be begun and ended while one is open. */
typedef struct sd_csp_sum {
    size_t first_term;
    __int128 offset;
} sd_csp_sum;

sd_csp_sum sd_csp_sum_begin(const sd_csp_builder *builder);
void sd_csp_sum_add(sd_csp_builder *builder, sd_csp_sum *sum, uint32_t node, __int128 weight);
void sd_csp_sum_add_constant(sd_csp_builder *builder, sd_csp_sum *sum, __int128 value);
uint32_t sd_csp_sum_end(sd_csp_builder *builder, const sd_csp_sum *sum);
/* `weight * a + offset`. */
uint32_t sd_csp_make_affine(sd_csp_builder *builder, uint32_t a, int64_t weight, int64_t offset);
/* The same, and quicker, for a variable. It and the two numbers must fit 32 bits. */
uint32_t sd_csp_make_view(sd_csp_builder *builder, uint32_t variable, int64_t weight,
                          int64_t offset);

/* Refuses the model for a value past SD_CSP_HUGE, and returns the constant 0. */
uint32_t sd_csp_refuse_range(sd_csp_builder *builder);

/* Drops the nodes that nothing needs, and hands the rest to `model`, whose `cost` and constraints
 * it renumbers. */
sd_status sd_csp_builder_finish(sd_csp_builder *builder, sd_csp_constraint *constraints,
                                sd_csp_model *model);

/* Behind the functions above: the one node equal to this, whose bounds are set. */
uint32_t sd_csp_intern(sd_csp_builder *builder, const sd_csp_node *node);
/* The same for a comparison of integers that may be true and may be false. */
uint32_t sd_csp_intern_test(sd_csp_builder *builder, sd_csp_op op, uint32_t a, uint32_t b);
