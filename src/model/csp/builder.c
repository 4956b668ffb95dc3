/* The store of nodes. What is made of each operation is in simplify.c. */
#include "model/csp/builder.h"

#include "model/csp/source.h"

#include <string.h>

/* Nodes that differ only by a step in their first operand, or in their value, have neighbouring
 * slots. A probe steps over such a run. */
enum { FIRST_SLOTS = 256, RUN = 64, PROBE_STEP = RUN + 1 };
enum { CHUNK = 1024, FIRST_USERS = 2 };
#define ODD UINT64_C(0x9e3779b97f4a7c15)

typedef struct sd_csp_users {
    uint32_t nodes[FIRST_USERS];
} users;

uint32_t sd_csp_refuse_range(sd_csp_builder *builder) {
    if (builder->status == SD_OK)
        builder->status = sd_invalid(builder->run, builder->at,
                                     "a value here may overflow: in a csp every integer must stay "
                                     "below 2^62 in magnitude, so narrow the variables' ranges");
    return builder->zero;
}

SD_INLINE uint64_t detail_of(const sd_csp_node *node) {
    switch (node->op) {
    case SD_CSP_CONSTANT: return (uint64_t)node->min.integer;
    case SD_CSP_LINEAR: return (uint64_t)node->offset;
    case SD_CSP_LOOKUP:
    case SD_CSP_TABLE: return (uintptr_t)node->table;
    case SD_CSP_MEMBER: return (uintptr_t)node->set;
    case SD_CSP_DEFINED: return node->checked;
    default: return 0;
    }
}

SD_INLINE uint32_t hash_of(const sd_csp_node *node) {
    uint32_t step = (node->count ? node->operands[0] : (uint32_t)detail_of(node)) % RUN;
    uint64_t hash =
        (detail_of(node) - (node->count ? 0 : step)) * ODD + 2U * node->op + node->is_real;
    for (uint32_t i = 0; i < node->count; i++) {
        uint64_t weight = node->op == SD_CSP_LINEAR ? (uint64_t)node->weights[i] : 0;
        hash = (hash ^ hash >> 32) * ODD + node->operands[i] - (i ? 0 : step) +
               (weight << 32 | weight >> 32);
    }
    return (uint32_t)sd_hash_word(hash) + step;
}

SD_INLINE bool are_equal(const sd_csp_node *a, const sd_csp_node *b) {
    if ((a->count ^ b->count) | (uint32_t)((a->op ^ b->op) | (a->is_real ^ b->is_real)) ||
        detail_of(a) != detail_of(b))
        return false;
    for (uint32_t i = 0; i < b->count; i++)
        if (a->operands[i] != b->operands[i] ||
            (b->op == SD_CSP_LINEAR && a->weights[i] != b->weights[i]))
            return false;
    return true;
}

static sd_status resize_index(sd_csp_builder *builder, size_t size) {
    uint64_t *slots = NULL;
    SD_TRY(SD_RESIZE(builder->scratch, slots, size));
    for (size_t i = 0; builder->slots && i <= builder->mask; i++) {
        if (!builder->slots[i]) continue;
        SD_TRY(sd_tick(builder->scratch, 1));
        size_t place = builder->slots[i] >> 32 & (size - 1);
        while (slots[place]) place = (place + PROBE_STEP) & (size - 1);
        slots[place] = builder->slots[i];
    }
    sd_block_free(builder->slots);
    builder->slots = slots;
    builder->mask = size - 1;
    return SD_OK;
}

static sd_status add_room(sd_csp_builder *builder, size_t operands, size_t weights) {
    if (builder->operand_count > SD_CSP_MAX_OPERANDS)
        return sd_invalid(builder->run, builder->at,
                          "the model is too big to ground: its expressions have %zu operands by "
                          "here, and the limit is %d",
                          builder->operand_count, SD_CSP_MAX_OPERANDS);
    if (builder->operand_room < operands) {
        builder->operand_room = SD_MAX(operands, CHUNK);
        SD_TRY(SD_ALLOC(builder->run, builder->spare_operands, builder->operand_room));
    }
    if (builder->weight_room < weights) {
        builder->weight_room = SD_MAX(weights, CHUNK);
        SD_TRY(SD_ALLOC(builder->run, builder->spare_weights, builder->weight_room));
    }
    return SD_OK;
}

/* It copies by members, which keeps a node that is being made out of memory. */
SD_INLINE sd_status append(sd_csp_builder *builder, const sd_csp_node *node) {
    size_t count = node->count, weights = node->op == SD_CSP_LINEAR ? count : 0;
    builder->operand_count += count;
    if (builder->operand_room < count || builder->weight_room < weights)
        SD_TRY(add_room(builder, count, weights));
    SD_TRY(SD_PUSH(builder->scratch, builder->first_users, (users){0}));
    SD_TRY(SD_RESERVE(builder->run, builder->nodes, builder->nodes.count + 1));
    sd_csp_node *added = &builder->nodes.items[builder->nodes.count++];
    added->op = node->op, added->is_real = node->is_real,
    added->compares_reals = node->compares_reals;
    added->count = node->count, added->operands = builder->spare_operands;
    added->min = node->min, added->max = node->max, added->offset = node->offset;
    added->weights = weights ? builder->spare_weights : node->weights;
    for (size_t i = 0; i < count; i++) *builder->spare_operands++ = node->operands[i];
    for (size_t i = 0; i < weights; i++) *builder->spare_weights++ = node->weights[i];
    builder->operand_room -= count;
    builder->weight_room -= weights;
    return SD_OK;
}

SD_INLINE sd_status find_or_add(sd_csp_builder *builder, const sd_csp_node *node, uint32_t *id) {
    SD_TRY(sd_tick(builder->scratch, 2 + (int64_t)node->count));
    uint32_t next = (uint32_t)builder->nodes.count;
    for (size_t i = 0; i < FIRST_USERS && node->count > 0; i++) {
        uint32_t latest = SD_MAX(node->operands[0], node->operands[node->count - 1]);
        uint32_t *user = &builder->first_users.items[latest].nodes[i];
        *id = *user = *user ? *user : next;
        if (*id == next) return append(builder, node);
        if (are_equal(sd_csp_node_at(builder, *id), node)) return SD_OK;
    }
    uint32_t hash = hash_of(node);
    size_t place = hash & builder->mask;
    for (; builder->slots[place]; place = (place + PROBE_STEP) & builder->mask) {
        *id = (uint32_t)builder->slots[place] - 1;
        if (builder->slots[place] >> 32 == hash && are_equal(sd_csp_node_at(builder, *id), node))
            return SD_OK;
    }
    *id = next;
    SD_TRY(append(builder, node));
    builder->slots[place] = (uint64_t)hash << 32 | (next + 1);
    bool is_crowded = ++builder->slots_used > builder->mask / 2;
    return is_crowded ? resize_index(builder, 4 * (builder->mask + 1)) : SD_OK;
}

SD_INLINE uint32_t intern(sd_csp_builder *builder, const sd_csp_node *node) {
    uint32_t id = 0;
    if (builder->status != SD_OK) return builder->zero;
    if (!node->is_real && (node->min.integer <= -SD_CSP_HUGE || node->max.integer >= SD_CSP_HUGE))
        return sd_csp_refuse_range(builder);
    return sd_csp_builder_ok(builder, find_or_add(builder, node, &id)) ? id : builder->zero;
}

uint32_t sd_csp_intern(sd_csp_builder *builder, const sd_csp_node *node) {
    return intern(builder, node);
}

uint32_t sd_csp_intern_test(sd_csp_builder *builder, sd_csp_op op, uint32_t a, uint32_t b) {
    if (op < SD_CSP_EQUAL || op > SD_CSP_LESS_EQUAL) __builtin_unreachable();
    return intern(builder, &(sd_csp_node){(uint8_t)op, .count = 2, (uint32_t[]){a, b}, .max = {1}});
}

uint32_t sd_csp_make_int(sd_csp_builder *builder, int64_t value) {
    return intern(builder, &(sd_csp_node){SD_CSP_CONSTANT, .min = {value}, .max = {value}});
}

uint32_t sd_csp_make_view(sd_csp_builder *builder, uint32_t variable, int64_t weight,
                          int64_t offset) {
    if (weight == 1 && offset == 0) return variable;
    const sd_csp_node *node = sd_csp_node_at(builder, variable);
    int64_t first = weight * node->min.integer + offset, last = weight * node->max.integer + offset;
    if (first == last) return sd_csp_make_int(builder, first);
    return intern(builder,
                  &(sd_csp_node){SD_CSP_LINEAR, .count = 1, &variable, .min = {SD_MIN(first, last)},
                                 .max = {SD_MAX(first, last)}, offset, .weights = &weight});
}

uint32_t sd_csp_make_real(sd_csp_builder *builder, double value) {
    sd_csp_value real = {.real = value};
    return sd_csp_intern(builder, &(sd_csp_node){SD_CSP_CONSTANT, true, .min = real, .max = real});
}

sd_status sd_csp_builder_init(sd_csp_builder *builder, const sd_csp_domain *domains, uint32_t count,
                              size_t expected) {
    SD_TRY(SD_RESERVE(builder->run, builder->nodes, count + expected));
    SD_TRY(SD_RESERVE(builder->scratch, builder->first_users, count + expected));
    SD_TRY(resize_index(builder, FIRST_SLOTS));
    for (uint32_t v = 0; v < count; v++) {
        SD_TRY(sd_tick(builder->scratch, 1));
        builder->first_users.items[v] = (users){0};
        builder->nodes.items[v] = (sd_csp_node){SD_CSP_VARIABLE, domains[v].size == 0,
                                                .min = domains[v].min, .max = domains[v].max};
    }
    builder->domains = domains;
    builder->nodes.count = builder->first_users.count = builder->variable_count = count;
    builder->zero = sd_csp_make_int(builder, 0);
    builder->one = sd_csp_make_int(builder, 1);
    return builder->status;
}

sd_status sd_csp_builder_finish(sd_csp_builder *builder, sd_csp_constraint *constraints,
                                sd_csp_model *model) {
    SD_TRY(builder->status);
    sd_csp_node *nodes = builder->nodes.items;
    uint32_t count = (uint32_t)builder->nodes.count, kept = builder->variable_count;
    uint32_t *numbers; /* at first, whether each is needed */
    SD_TRY(SD_ALLOC(builder->scratch, numbers, count));
    for (uint32_t i = 0; i < model->constraint_count; i++) numbers[constraints[i].node] = true;
    if (model->cost != SD_NO_ID) numbers[model->cost] = true;
    for (uint32_t id = count; id-- > kept;) {
        SD_TRY(sd_tick(builder->scratch, 1 + (int64_t)nodes[id].count / 4));
        for (uint32_t i = 0; i < nodes[id].count && numbers[id]; i++)
            numbers[nodes[id].operands[i]] = true;
    }
    for (uint32_t v = 0; v < kept; v++) numbers[v] = v;
    for (uint32_t id = kept; id < count; id++) {
        if (!numbers[id]) continue;
        SD_TRY(sd_tick(builder->scratch, 1 + (int64_t)nodes[id].count / 4));
        uint32_t *operands = (uint32_t *)nodes[id].operands;
        for (uint32_t i = 0; i < nodes[id].count; i++) operands[i] = numbers[operands[i]];
        numbers[id] = kept;
        nodes[kept++] = nodes[id];
    }
    for (uint32_t i = 0; i < model->constraint_count; i++)
        constraints[i].node = numbers[constraints[i].node];
    if (model->cost != SD_NO_ID) model->cost = numbers[model->cost];
    SD_TRY(SD_RESIZE(builder->run, builder->nodes.items, kept));
    model->nodes = builder->nodes.items;
    model->node_count = kept;
    model->constraints = constraints;
    return SD_OK;
}
