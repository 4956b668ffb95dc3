#include "model/csp/lower.h"

#include "model/csp/scaling.h"

/* A term that is used once, by another of its family, has no node: it is part of its user's. */
enum { UNUSED, ABSORBED, WANTED };

typedef struct sd_csp_pending {
    sd_term term;
    int64_t weight;
} pending;

static const sd_csp_op OPS[] = {
    [SD_OP_MUL] = SD_CSP_PRODUCT,     [SD_OP_DIV] = SD_CSP_QUOTIENT,
    [SD_OP_MOD] = SD_CSP_MODULO,      [SD_OP_POW] = SD_CSP_POWER,
    [SD_OP_MIN] = SD_CSP_MIN,         [SD_OP_MAX] = SD_CSP_MAX,
    [SD_OP_ABS] = SD_CSP_ABS,         [SD_OP_EQ] = SD_CSP_EQUAL,
    [SD_OP_NE] = SD_CSP_NOT_EQUAL,    [SD_OP_LT] = SD_CSP_LESS,
    [SD_OP_LE] = SD_CSP_LESS_EQUAL,   [SD_OP_AND] = SD_CSP_AND,
    [SD_OP_OR] = SD_CSP_OR,           [SD_OP_REAL_EQ] = SD_CSP_EQUAL,
    [SD_OP_REAL_LT] = SD_CSP_LESS,    [SD_OP_REAL_LE] = SD_CSP_LESS_EQUAL,
    [SD_OP_TO_REAL] = SD_CSP_TO_REAL, [SD_OP_REAL_MUL] = SD_CSP_PRODUCT,
    [SD_OP_REAL_DIV] = SD_CSP_DIVIDE, [SD_OP_REAL_FLOOR_DIV] = SD_CSP_QUOTIENT,
    [SD_OP_REAL_MOD] = SD_CSP_MODULO, [SD_OP_REAL_POW] = SD_CSP_POWER,
    [SD_OP_REAL_MIN] = SD_CSP_MIN,    [SD_OP_REAL_MAX] = SD_CSP_MAX,
    [SD_OP_REAL_ABS] = SD_CSP_ABS,    [SD_OP_ROUND_TO] = SD_CSP_ROUND_TO,
    [SD_OP_SQRT] = SD_CSP_SQRT,       [SD_OP_EXP] = SD_CSP_EXP,
    [SD_OP_LOG] = SD_CSP_LOG,         [SD_OP_SIN] = SD_CSP_SIN,
    [SD_OP_COS] = SD_CSP_COS,
};

static const uint8_t FAMILIES[SD_OP_CUSTOM + 1] = {
    [SD_OP_ADD] = SD_CSP_LINEAR,   [SD_OP_SUB] = SD_CSP_LINEAR,   [SD_OP_MUL] = SD_CSP_LINEAR,
    [SD_OP_REAL_ADD] = SD_CSP_SUM, [SD_OP_REAL_SUB] = SD_CSP_SUM, [SD_OP_MIN] = SD_CSP_MIN,
    [SD_OP_MAX] = SD_CSP_MAX,      [SD_OP_REAL_MIN] = SD_CSP_MIN, [SD_OP_REAL_MAX] = SD_CSP_MAX,
    [SD_OP_AND] = SD_CSP_AND,      [SD_OP_OR] = SD_CSP_OR,
};

/* The kind of chain that a term is a link of, or SD_CSP_VARIABLE. */
SD_INLINE sd_csp_op family_of(const sd_terms *terms, const sd_term_node *term) {
    if (term->op == SD_OP_MUL && !sd_term_is_constant(terms, term->b)) return SD_CSP_VARIABLE;
    return FAMILIES[term->op];
}

/* Whether a sum is checked for overflow depends on how its batch uses it (use_operands), so what
 * may be such a check is lowered anew in each batch. */
static bool may_be_check(const sd_term_node *term) {
    return term->op == SD_OP_IS_FINITE || term->op == SD_OP_NOT || term->op == SD_OP_AND ||
           term->op == SD_OP_OR || (term->op == SD_OP_IF && !term->is_real);
}

sd_status sd_csp_begin_batch(sd_csp_lowering *l, sd_term kept) {
    size_t count = l->terms->nodes.count;
    SD_TRY(SD_RESERVE(l->builder.scratch, l->uses, count));
    SD_TRY(SD_RESERVE(l->builder.scratch, l->nodes, count));
    memset(l->uses.items, UNUSED, count);
    memset(l->nodes.items + kept, 0, (count - kept) * sizeof *l->nodes.items);
    for (sd_term id = 0; id < kept; id++)
        if (may_be_check(sd_term_at(l->terms, id))) l->nodes.items[id] = 0;
    return sd_tick(l->builder.scratch, kept / 4);
}

void sd_csp_want(sd_csp_lowering *l, sd_term root) { l->uses.items[root] = WANTED; }

SD_INLINE void use(const sd_terms *terms, uint8_t *uses, sd_term operand, sd_csp_op family) {
    bool joins = uses[operand] == UNUSED && family_of(terms, sd_term_at(terms, operand)) == family;
    uses[operand] = joins ? ABSORBED : WANTED;
}

static void use_operands(const sd_terms *terms, uint8_t *uses, const sd_term_node *term) {
    sd_csp_op family = family_of(terms, term);
    if (family != SD_CSP_VARIABLE) {
        use(terms, uses, term->a, family);
        if (family == SD_CSP_SUM) uses[term->b] = WANTED;
        else use(terms, uses, term->b, family);
        return;
    }
    /* A partial sum is finite if the whole sum is, and that is checked. */
    if (term->op == SD_OP_IS_FINITE && family_of(terms, sd_term_at(terms, term->a)) == SD_CSP_SUM)
        return;
    uint32_t count = sd_term_operand_count(term);
    for (uint32_t i = 0; i < count; i++) uses[sd_term_operand(terms, term, i)] = WANTED;
}

/* Whether a term has yet to be made into a node. */
SD_INLINE bool is_due(const sd_csp_lowering *l, sd_term id) {
    uint8_t op = sd_term_at(l->terms, id)->op;
    return l->uses.items[id] == WANTED && !l->nodes.items[id] && op != SD_OP_CONSTANT &&
           op != SD_OP_CELL;
}

sd_status sd_csp_plan(sd_csp_lowering *l) {
    for (sd_term id = (sd_term)l->terms->nodes.count; id-- > 0;) {
        const sd_term_node *term = sd_term_at(l->terms, id);
        if (l->uses.items[id] != ABSORBED && !is_due(l, id)) continue;
        SD_TRY(sd_tick(l->builder.scratch, 1));
        use_operands(l->terms, l->uses.items, term);
    }
    return SD_OK;
}

uint32_t sd_csp_node_of(sd_csp_lowering *l, sd_term id) {
    const sd_term_node *term = sd_term_at(l->terms, id);
    if (term->op == SD_OP_CELL) return term->b;
    if (term->op != SD_OP_CONSTANT || l->nodes.items[id]) return l->nodes.items[id];
    double real = sd_real_of_bits(term->low);
    l->nodes.items[id] = term->is_real ? sd_csp_make_real(&l->builder, isfinite(real) ? real : 0)
                                       : sd_csp_make_int(&l->builder, term->low);
    return l->nodes.items[id];
}

/* The evaluator may know a range better than the builder does. */
uint32_t sd_csp_truth_of(sd_csp_lowering *l, sd_term term) {
    return sd_csp_make_clamp(&l->builder, sd_csp_node_of(l, term), 0, 1);
}

SD_INLINE void push(sd_csp_lowering *l, sd_term term, int64_t weight) {
    sd_csp_builder_ok(&l->builder, SD_PUSH(l->builder.scratch, l->stack, (pending){term, weight}));
}

static void add_operand(sd_csp_lowering *l, uint32_t node) {
    sd_csp_builder_ok(&l->builder, SD_PUSH(l->builder.scratch, l->operands, node));
}

SD_INLINE void add_to_sum(sd_csp_lowering *l, sd_csp_sum *sum, sd_term id, __int128 weight) {
    const sd_term_node *term = sd_term_at(l->terms, id);
    if (weight >= SD_CSP_HUGE || weight <= -SD_CSP_HUGE) sd_csp_refuse_range(&l->builder);
    else if (l->uses.items[id] == ABSORBED) push(l, id, (int64_t)weight);
    else if (term->op == SD_OP_CONSTANT)
        sd_csp_sum_add_constant(&l->builder, sum, weight * term->low);
    else sd_csp_sum_add(&l->builder, sum, sd_csp_node_of(l, id), weight);
}

static uint32_t lower_linear(sd_csp_lowering *l, sd_term root) {
    sd_csp_sum sum = sd_csp_sum_begin(&l->builder);
    for (push(l, root, 1); l->stack.count > 0;) {
        pending top = l->stack.items[--l->stack.count];
        const sd_term_node *term = sd_term_at(l->terms, top.term);
        if (term->op == SD_OP_MUL) {
            add_to_sum(l, &sum, term->a, (__int128)top.weight * sd_term_at(l->terms, term->b)->low);
            continue;
        }
        add_to_sum(l, &sum, term->b, term->op == SD_OP_SUB ? -top.weight : top.weight);
        add_to_sum(l, &sum, term->a, top.weight);
    }
    return sd_csp_sum_end(&l->builder, &sum);
}

static uint32_t lower_chain(sd_csp_lowering *l, sd_term root, sd_csp_op op) {
    bool is_logic = op == SD_CSP_AND || op == SD_CSP_OR;
    l->operands.count = 0;
    for (push(l, root, 0); l->stack.count > 0;) {
        const sd_term_node *term = sd_term_at(l->terms, l->stack.items[--l->stack.count].term);
        for (int i = 0; i < 2; i++) {
            sd_term side = i ? term->a : term->b;
            if (l->uses.items[side] == ABSORBED) push(l, side, 0);
            else add_operand(l, is_logic ? sd_csp_truth_of(l, side) : sd_csp_node_of(l, side));
        }
    }
    if (op == SD_CSP_OR && l->builder.status == SD_OK)
        sd_csp_builder_ok(&l->builder, sd_csp_merge_tests(l));
    if (l->builder.status != SD_OK) return l->builder.zero;
    return sd_csp_make_chain(&l->builder, op, l->operands.items, l->operands.count);
}

static uint32_t negate(sd_csp_builder *builder, uint32_t real) {
    return sd_csp_make_binary(builder, SD_CSP_PRODUCT, real, sd_csp_make_real(builder, -1));
}

/* Keeps the order of the additions, and so their rounding. */
static uint32_t lower_real_sum(sd_csp_lowering *l, sd_term id) {
    l->operands.count = 0;
    do {
        const sd_term_node *term = sd_term_at(l->terms, id);
        uint32_t added = sd_csp_node_of(l, term->b);
        add_operand(l, term->op == SD_OP_REAL_SUB ? negate(&l->builder, added) : added);
        id = term->a;
    } while (l->uses.items[id] == ABSORBED);
    add_operand(l, sd_csp_node_of(l, id));
    uint32_t *operands = l->operands.items, count = (uint32_t)l->operands.count;
    for (uint32_t i = 0; i < count / 2; i++) {
        uint32_t swapped = operands[i];
        operands[i] = operands[count - 1 - i];
        operands[count - 1 - i] = swapped;
    }
    return sd_csp_make(&l->builder, (sd_csp_node){SD_CSP_SUM, true, .count = count, operands});
}

static uint32_t lower_finiteness(sd_csp_lowering *l, sd_term real) {
    const sd_term_node *term = sd_term_at(l->terms, real);
    sd_csp_builder *builder = &l->builder;
    if (l->uses.items[real] != WANTED) return builder->one;
    sd_csp_node node = *sd_csp_node_at(builder, sd_csp_node_of(l, real));
    uint32_t sides[2];
    if (node.op == SD_CSP_CONSTANT && term->op < SD_COUNT(OPS) && OPS[term->op]) {
        /* Its operands turned out to be constants, and it may have been folded to a false 0. */
        node = (sd_csp_node){(uint8_t)OPS[term->op], .count = sd_term_operand_count(term), sides};
        for (uint32_t i = 0; i < node.count; i++)
            sides[i] = sd_csp_node_of(l, sd_term_operand(l->terms, term, i));
    }
    bool can_fail = node.op >= SD_CSP_SUM ? node.op != SD_CSP_ROUND_TO
                                          : node.op >= SD_CSP_PRODUCT && node.op <= SD_CSP_POWER;
    if (!can_fail) return builder->one;
    return sd_csp_make(builder, (sd_csp_node){SD_CSP_DEFINED, .count = node.count, node.operands,
                                              .checked = node.op});
}

static uint32_t make_whole(sd_csp_builder *builder, sd_op op, uint32_t real) {
    if (op != SD_OP_CEIL)
        return sd_csp_make_unary(builder, op == SD_OP_ROUND ? SD_CSP_ROUND : SD_CSP_FLOOR, real);
    return sd_csp_make_affine(builder, make_whole(builder, SD_OP_FLOOR, negate(builder, real)), -1,
                              0);
}

static uint32_t lower_truncation(sd_csp_builder *builder, uint32_t real) {
    const sd_csp_node *node = sd_csp_node_at(builder, real);
    if (node->op == SD_CSP_TO_REAL) {
        const sd_csp_node *integer = sd_csp_node_at(builder, node->operands[0]);
        if (integer->op == SD_CSP_FLOOR || integer->op == SD_CSP_ROUND ||
            SD_MAX(-integer->min.integer, integer->max.integer) <= INT64_C(1) << 53)
            return node->operands[0];
    }
    uint32_t is_negative =
        sd_csp_make_binary(builder, SD_CSP_LESS, real, sd_csp_make_real(builder, 0));
    uint32_t up = make_whole(builder, SD_OP_CEIL, real);
    return sd_csp_make_if(builder, is_negative, up, make_whole(builder, SD_OP_FLOOR, real));
}

static uint32_t lower_global(sd_csp_lowering *l, const sd_term_node *term) {
    sd_csp_node node = {(uint8_t)(term->a % SD_CSP_TABLE_TAG), .count = term->c};
    uint32_t first_size = node.op == SD_CSP_NO_OVERLAP   ? node.count / 2
                          : node.op == SD_CSP_CUMULATIVE ? node.count / 3
                                                         : node.count;
    l->operands.count = 0;
    for (uint32_t i = 0; i < node.count; i++) {
        uint32_t operand = sd_csp_node_of(l, sd_term_operand(l->terms, term, i));
        add_operand(l, i < first_size ? operand
                                      : sd_csp_make_clamp(&l->builder, operand, 0, SD_CSP_HUGE));
    }
    if (node.op == SD_CSP_TABLE) node.table = l->tables->list.items[term->a / SD_CSP_TABLE_TAG];
    node.operands = l->operands.items;
    return sd_csp_make(&l->builder, node);
}

static uint32_t lower_operation(sd_csp_lowering *l, const sd_term_node *term) {
    sd_csp_builder *builder = &l->builder;
    uint32_t a = sd_csp_node_of(l, term->a);
    switch (term->op) {
    case SD_OP_TRUNCATE: return lower_truncation(builder, a);
    case SD_OP_FLOOR:
    case SD_OP_CEIL:
    case SD_OP_ROUND:
        return sd_csp_make_unary(builder, SD_CSP_TO_REAL, make_whole(builder, term->op, a));
    default: break;
    }
    if (sd_op_is_unary(term->op)) return sd_csp_make_unary(builder, OPS[term->op], a);
    uint32_t b = sd_csp_node_of(l, term->b);
    if (term->op == SD_OP_ROUND_TO) b = sd_csp_make_unary(builder, SD_CSP_TO_REAL, b);
    if (term->op == SD_OP_POW) b = sd_csp_make_clamp(builder, b, 0, SD_CSP_HUGE);
    if (term->op >= SD_OP_REAL_EQ && term->op <= SD_OP_REAL_LE)
        return sd_csp_compare_reals(builder, OPS[term->op], a, b);
    return sd_csp_make_binary(builder, OPS[term->op], a, b);
}

static uint32_t lower_term(sd_csp_lowering *l, sd_term id) {
    const sd_term_node *term = sd_term_at(l->terms, id);
    sd_csp_op family = family_of(l->terms, term);
    if (family == SD_CSP_LINEAR) return lower_linear(l, id);
    if (family == SD_CSP_SUM) return lower_real_sum(l, id);
    if (family != SD_CSP_VARIABLE) return lower_chain(l, id, family);
    switch (term->op) {
    case SD_OP_IS_FINITE: return lower_finiteness(l, term->a);
    case SD_OP_NOT: return sd_csp_make_not(&l->builder, sd_csp_truth_of(l, term->a));
    case SD_OP_IF: {
        uint32_t test = sd_csp_truth_of(l, term->a), then = sd_csp_node_of(l, term->b);
        return sd_csp_make_if(&l->builder, test, then, sd_csp_node_of(l, term->c));
    }
    case SD_OP_TABLE: return sd_csp_lower_lookup(l, term);
    case SD_OP_CELL_AT:
    case SD_OP_ELEMENT: return sd_csp_lower_element(l, term);
    case SD_OP_CUSTOM: return lower_global(l, term);
    default: return lower_operation(l, term);
    }
}

sd_status sd_csp_lower(sd_csp_lowering *l, sd_term first, sd_term end) {
    for (sd_term id = first; id < end && l->builder.status == SD_OK; id++) {
        if (is_due(l, id)) l->nodes.items[id] = lower_term(l, id);
    }
    return l->builder.status;
}
