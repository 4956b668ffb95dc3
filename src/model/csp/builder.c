/* The store of nodes. What is made of each operation is in simplify.c. */
#include "model/csp/builder.h"

#include "model/csp/source.h"

#include <string.h>

enum { CHUNK = 1024, NEAR_SLOTS = 2, FIRST_SLOTS = 256 };

typedef struct sd_csp_near {
    uint64_t slots[NEAR_SLOTS];
} near_slots;

bool sd_csp_builder_ok(sd_csp_builder *builder, sd_status status) {
    if (builder->status == SD_OK) builder->status = status;
    return builder->status == SD_OK;
}

uint32_t sd_csp_refuse_range(sd_csp_builder *builder) {
    if (builder->status == SD_OK)
        builder->status = sd_invalid(builder->run, builder->at,
                                     "a value here may overflow: in a csp every integer must stay "
                                     "below 2^62 in magnitude, so narrow the variables' ranges");
    return builder->zero;
}

static uint64_t detail_of(const sd_csp_node *node) {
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

static uint32_t hash_of(const sd_csp_node *node) {
    uint64_t hash = sd_hash_word(detail_of(node)) + 2U * node->op + node->is_real;
    for (uint32_t i = 0; i < node->count; i++) {
        uint64_t weight = node->op == SD_CSP_LINEAR ? (uint64_t)node->weights[i] : 0;
        hash = sd_hash_word(hash + node->operands[i] + (weight << 32 | weight >> 32));
    }
    return (uint32_t)sd_hash_word(hash);
}

static bool are_equal(const sd_csp_node *a, const sd_csp_node *b) {
    if (a->op != b->op || a->is_real != b->is_real || a->count != b->count ||
        detail_of(a) != detail_of(b))
        return false;
    for (uint32_t i = 0; i < a->count; i++)
        if (a->operands[i] != b->operands[i] ||
            (a->op == SD_CSP_LINEAR && a->weights[i] != b->weights[i]))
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
        while (slots[place]) place = (place + 1) & (size - 1);
        slots[place] = builder->slots[i];
    }
    sd_block_free(builder->slots);
    builder->slots = slots;
    builder->mask = size - 1;
    return SD_OK;
}

static sd_status copy_operands(sd_csp_builder *builder, sd_csp_node *node) {
    size_t count = node->count;
    if (builder->operand_room < count) {
        builder->operand_room = SD_MAX(count, CHUNK);
        SD_TRY(SD_ALLOC(builder->run, builder->spare_operands, builder->operand_room));
    }
    node->operands = memcpy(builder->spare_operands, node->operands, count * sizeof(uint32_t));
    builder->spare_operands += count;
    builder->operand_room -= count;
    if (node->op != SD_CSP_LINEAR) return SD_OK;
    if (builder->weight_room < count) {
        builder->weight_room = SD_MAX(count, CHUNK);
        SD_TRY(SD_ALLOC(builder->run, builder->spare_weights, builder->weight_room));
    }
    node->weights = memcpy(builder->spare_weights, node->weights, count * sizeof(int64_t));
    builder->spare_weights += count;
    builder->weight_room -= count;
    return SD_OK;
}

static sd_status append(sd_csp_builder *builder, sd_csp_node node, uint64_t *slot, uint32_t hash) {
    builder->operand_count += node.count;
    if (builder->operand_count > SD_CSP_MAX_OPERANDS)
        return sd_invalid(builder->run, builder->at,
                          "the model is too big to ground: its expressions have %zu operands by "
                          "here, and the limit is %d",
                          builder->operand_count, SD_CSP_MAX_OPERANDS);
    if (node.count > 0) SD_TRY(copy_operands(builder, &node));
    SD_TRY(SD_PUSH(builder->run, builder->nodes, node));
    *slot = (uint64_t)hash << 32 | builder->nodes.count;
    SD_TRY(SD_PUSH(builder->scratch, builder->near, (near_slots){0}));
    bool is_crowded = builder->slots_used > builder->mask / 4 * 3;
    return is_crowded ? resize_index(builder, 4 * (builder->mask + 1)) : SD_OK;
}

static bool is_place_of(const sd_csp_builder *builder, uint64_t slot, const sd_csp_node *node,
                        uint32_t hash) {
    return !slot ||
           (slot >> 32 == hash && are_equal(&builder->nodes.items[(uint32_t)slot - 1], node));
}

/* The slot that holds the node, or else the empty one that is now meant for it. */
static uint64_t *find_slot(sd_csp_builder *builder, const sd_csp_node *node, uint32_t hash) {
    for (int i = 0; i < NEAR_SLOTS && node->count > 0; i++) {
        uint32_t latest = SD_MAX(node->operands[0], node->operands[node->count - 1]);
        uint64_t *slot = &builder->near.items[latest].slots[i];
        if (is_place_of(builder, *slot, node, hash)) return slot;
    }
    size_t place = hash & builder->mask;
    while (!is_place_of(builder, builder->slots[place], node, hash))
        place = (place + 1) & builder->mask;
    builder->slots_used += !builder->slots[place];
    return &builder->slots[place];
}

uint32_t sd_csp_intern(sd_csp_builder *builder, const sd_csp_node *node) {
    if (!sd_csp_builder_ok(builder, sd_tick(builder->scratch, 2 + (int64_t)node->count)))
        return builder->zero;
    if (!node->is_real && (node->min.integer <= -SD_CSP_HUGE || node->max.integer >= SD_CSP_HUGE))
        return sd_csp_refuse_range(builder);
    uint32_t hash = hash_of(node);
    uint64_t *slot = find_slot(builder, node, hash);
    if (*slot) return (uint32_t)*slot - 1;
    if (!sd_csp_builder_ok(builder, append(builder, *node, slot, hash))) return builder->zero;
    return (uint32_t)builder->nodes.count - 1;
}

uint32_t sd_csp_make_int(sd_csp_builder *builder, int64_t value) {
    return sd_csp_intern(builder, &(sd_csp_node){SD_CSP_CONSTANT, .min = {value}, .max = {value}});
}

uint32_t sd_csp_make_real(sd_csp_builder *builder, double value) {
    sd_csp_value real = {.real = value};
    return sd_csp_intern(builder, &(sd_csp_node){SD_CSP_CONSTANT, true, .min = real, .max = real});
}

sd_status sd_csp_builder_init(sd_csp_builder *builder, const sd_csp_domain *domains, uint32_t count,
                              size_t expected) {
    SD_TRY(SD_RESERVE(builder->run, builder->nodes, count + expected + 8));
    SD_TRY(SD_RESERVE(builder->scratch, builder->near, count + expected + 8));
    SD_TRY(resize_index(builder, FIRST_SLOTS));
    for (uint32_t v = 0; v < count; v++) {
        SD_TRY(sd_tick(builder->scratch, 1));
        builder->near.items[v] = (near_slots){0};
        builder->nodes.items[v] = (sd_csp_node){SD_CSP_VARIABLE, domains[v].size == 0,
                                                .min = domains[v].min, .max = domains[v].max};
    }
    builder->domains = domains;
    builder->nodes.count = builder->near.count = builder->variable_count = count;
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
