/* The identities that are applied as each term is made. All hold for arithmetic that wraps. */
#include "expr/term/bits.h"

enum { SHORT_TABLE = 64 };

static bool cannot_overflow(const sd_terms *terms, sd_op op, sd_term a, sd_term b) {
    sd_range range;
    return sd_range_of(op, sd_term_range(terms, a), sd_term_range(terms, b), &range);
}

/* Sums and differences, with the constant moved to the outside. */
SD_INLINE sd_term simplify_sum(sd_terms *terms, sd_op op, sd_term a, sd_term b) {
    sd_term_node left = sd_term_get(terms, a), right = sd_term_get(terms, b);
    sd_term x = a, y = b;
    int64_t p = 0, q = 0;
    bool has_offset = sd_term_splits(terms, a, SD_OP_ADD, &x, &p);
    if (right.op == SD_OP_CONSTANT) {
        if (right.low == 0) return a;
        if (op == SD_OP_SUB || has_offset)
            return sd_term_with(terms, SD_OP_ADD, x, sd_op_apply(op, p, right.low));
        if (left.op == SD_OP_SUB && sd_term_is_constant(terms, left.a))
            return sd_term_op(terms, SD_OP_SUB, sd_term_op(terms, op, left.a, b), left.b);
        return SD_NO_TERM;
    }
    if (op == SD_OP_SUB && a == b) return SD_FALSE;
    if (op == SD_OP_SUB && a == SD_FALSE) return sd_term_with(terms, SD_OP_MUL, b, -1);
    has_offset |= sd_term_splits(terms, b, SD_OP_ADD, &y, &q);
    if (has_offset && cannot_overflow(terms, op, x, y))
        return sd_term_with(terms, SD_OP_ADD, sd_term_op(terms, op, x, y), sd_op_apply(op, p, q));
    if (op == SD_OP_SUB && left.op == SD_OP_ADD && (left.a == b || left.b == b))
        return left.a == b ? left.b : left.a;
    return SD_NO_TERM;
}

static sd_term simplify_product(sd_terms *terms, sd_term a, sd_term b) {
    if (b == SD_TRUE) return a;
    if (sd_node_is_truth(sd_term_at(terms, a)) && sd_node_is_truth(sd_term_at(terms, b)))
        return sd_term_op(terms, SD_OP_AND, a, b);
    if (!sd_term_is_constant(terms, b)) return SD_NO_TERM;
    int64_t factor = sd_term_at(terms, b)->low, inner;
    sd_term x;
    if (sd_term_splits(terms, a, SD_OP_MUL, &x, &inner))
        return sd_term_with(terms, SD_OP_MUL, x, sd_op_apply(SD_OP_MUL, inner, factor));
    if (sd_term_splits(terms, a, SD_OP_ADD, &x, &inner) && cannot_overflow(terms, SD_OP_MUL, x, b))
        return sd_term_with(terms, SD_OP_ADD, sd_term_op(terms, SD_OP_MUL, x, b),
                            sd_op_apply(SD_OP_MUL, inner, factor));
    return SD_NO_TERM;
}

static bool is_modest(sd_range range) {
    return range.low > INT64_MIN / 4 && range.high < INT64_MAX / 4;
}

/* `table[i] == k`, where few items of a short table are `k`. */
static sd_term table_equals(sd_terms *terms, sd_term_node table, int64_t constant) {
    sd_range index = sd_term_range(terms, table.a);
    if (table.c > SHORT_TABLE || index.low < 0 || index.high >= table.c) return SD_NO_TERM;
    int64_t matches = 0, match = 0;
    for (int64_t i = index.low; i <= index.high; i++)
        if (terms->numbers.items[table.b + i] == constant) matches++, match = i;
    if (matches > 1) return SD_NO_TERM;
    return matches ? sd_term_with(terms, SD_OP_EQ, table.a, match) : SD_FALSE;
}

/* `a == k`, solved for what lies inside `a`. */
static sd_term solve_equality(sd_terms *terms, sd_term a, int64_t k) {
    sd_term_node node = sd_term_get(terms, a);
    sd_term x;
    int64_t inner;
    if (sd_node_is_truth(&node)) return k ? a : sd_term_not(terms, a);
    if (sd_term_splits(terms, a, SD_OP_ADD, &x, &inner))
        return sd_term_with(terms, SD_OP_EQ, x, sd_op_apply(SD_OP_SUB, k, inner));
    if (node.op == SD_OP_SUB && sd_term_is_constant(terms, node.a))
        return sd_term_op(terms, SD_OP_EQ, node.b, sd_term_with(terms, SD_OP_SUB, node.a, k));
    if (sd_term_splits(terms, a, SD_OP_MUL, &x, &inner) && is_modest(sd_term_range(terms, a)))
        return k % inner ? SD_FALSE : sd_term_with(terms, SD_OP_EQ, x, k / inner);
    return node.op == SD_OP_TABLE ? table_equals(terms, node, k) : SD_NO_TERM;
}

/* An order with a constant becomes `x <= k` or `k <= x`. The ranges have left it undecided. */
static sd_term simplify_order(sd_terms *terms, sd_op op, sd_term a, sd_term b) {
    bool is_upper = sd_term_is_constant(terms, b);
    if (!is_upper && !sd_term_is_constant(terms, a)) return SD_NO_TERM;
    sd_term variable = is_upper ? a : b, inside;
    int64_t bound = sd_term_at(terms, is_upper ? b : a)->low, offset;
    if (sd_node_is_truth(sd_term_at(terms, variable)))
        return is_upper ? sd_term_not(terms, variable) : variable;
    if (op == SD_OP_LT) {
        bound += is_upper ? -1 : 1;
    } else if (sd_term_splits(terms, variable, SD_OP_ADD, &inside, &offset) &&
               cannot_overflow(terms, SD_OP_ADD, inside, sd_term_at(terms, variable)->b)) {
        variable = inside;
        bound -= offset;
    } else {
        return SD_NO_TERM;
    }
    sd_term limit = sd_term_int(terms, bound);
    return sd_term_op(terms, SD_OP_LE, is_upper ? variable : limit, is_upper ? limit : variable);
}

static sd_term simplify_not(sd_terms *terms, sd_term a) {
    sd_term_node node = sd_term_get(terms, a);
    switch (node.op) {
    case SD_OP_NOT: return node.a;
    case SD_OP_EQ: return sd_term_plain(terms, SD_OP_NE, node.a, node.b, 0, 1);
    case SD_OP_NE: return sd_term_plain(terms, SD_OP_EQ, node.a, node.b, 0, 1);
    case SD_OP_LT: return sd_term_op(terms, SD_OP_LE, node.b, node.a);
    case SD_OP_LE: return sd_term_op(terms, SD_OP_LT, node.b, node.a);
    default: return SD_NO_TERM;
    }
}

static bool are_opposite(const sd_terms *terms, sd_term a, sd_term b) {
    const sd_term_node *x = sd_term_at(terms, a), *y = sd_term_at(terms, b);
    if ((x->op == SD_OP_NOT && x->a == b) || (y->op == SD_OP_NOT && y->a == a)) return true;
    bool are_tests =
        (x->op == SD_OP_EQ && y->op == SD_OP_NE) || (x->op == SD_OP_NE && y->op == SD_OP_EQ);
    return are_tests && x->a == y->a && x->b == y->b;
}

SD_INLINE sd_term simplify_junction(sd_terms *terms, sd_op op, sd_term a, sd_term b) {
    sd_term decisive = op == SD_OP_OR ? SD_TRUE : SD_FALSE;
    if (sd_term_is_constant(terms, b)) return b == decisive ? b : a;
    const sd_term_node *left = sd_term_at(terms, a);
    if (a == b || (left->op == op && (left->a == b || left->b == b))) return a;
    return are_opposite(terms, a, b) ? decisive : SD_NO_TERM;
}

SD_INLINE sd_term simplify(sd_terms *terms, sd_op op, sd_term a, sd_term b) {
    sd_term_node left = sd_term_get(terms, a), right = sd_term_get(terms, b);
    bool has_constant = right.op == SD_OP_CONSTANT;
    switch (op) {
    case SD_OP_ADD:
    case SD_OP_SUB: return simplify_sum(terms, op, a, b);
    case SD_OP_MUL: return simplify_product(terms, a, b);
    case SD_OP_DIV: return b == SD_TRUE ? a : SD_NO_TERM;
    case SD_OP_MOD: return left.low >= 0 && left.high < right.low ? a : SD_NO_TERM;
    case SD_OP_POW: return b == SD_TRUE ? a : b == SD_FALSE ? SD_TRUE : SD_NO_TERM;
    case SD_OP_MIN:
        return a == b || left.high <= right.low ? a : right.high <= left.low ? b : SD_NO_TERM;
    case SD_OP_MAX:
        return a == b || left.low >= right.high ? a : right.low >= left.high ? b : SD_NO_TERM;
    case SD_OP_ABS: return left.low >= 0 ? a : SD_NO_TERM;
    case SD_OP_EQ:
    case SD_OP_NE: {
        sd_term equality = a == b         ? SD_TRUE
                           : has_constant ? solve_equality(terms, a, right.low)
                                          : SD_NO_TERM;
        if (equality == SD_NO_TERM && op == SD_OP_NE && terms->for_machine)
            equality = sd_simplify_bits(terms, SD_OP_EQ, a, b);
        return equality == SD_NO_TERM || op == SD_OP_EQ ? equality : sd_term_not(terms, equality);
    }
    case SD_OP_LT: return a == b ? SD_FALSE : simplify_order(terms, op, a, b);
    case SD_OP_LE: return a == b ? SD_TRUE : simplify_order(terms, op, a, b);
    case SD_OP_NOT: return simplify_not(terms, a);
    case SD_OP_AND:
    case SD_OP_OR: return simplify_junction(terms, op, a, b);
    case SD_OP_REAL_POW:
        return has_constant && sd_real_of_bits(right.low) == 2
                   ? sd_term_op(terms, SD_OP_REAL_MUL, a, a)
                   : SD_NO_TERM;
    default: return SD_NO_TERM;
    }
}

SD_INLINE bool commutes(sd_op op) {
    return op == SD_OP_ADD || op == SD_OP_MUL || op == SD_OP_MIN || op == SD_OP_MAX ||
           op == SD_OP_EQ || op == SD_OP_NE || op == SD_OP_AND || op == SD_OP_OR ||
           op == SD_OP_BIT_AND || op == SD_OP_BIT_OR || op == SD_OP_BIT_XOR;
}

SD_INLINE sd_term operate(sd_terms *terms, sd_op op, sd_term a, sd_term b) {
    if (terms->failed) return SD_FALSE;
    if (sd_op_is_unary(op)) b = SD_FALSE;
    if (sd_term_is_constant(terms, a) && commutes(op) && !sd_term_is_constant(terms, b)) {
        sd_term constant = a;
        a = b;
        b = constant;
    }
    sd_term_node left = sd_term_get(terms, a);
    sd_range right = sd_term_range(terms, b), range;
    bool has_constant = sd_term_is_constant(terms, b);
    if (left.op == SD_OP_CONSTANT && has_constant) {
        int64_t bits = sd_op_apply(op, left.low, right.low);
        return sd_op_gives_real(op) ? sd_term_real(terms, sd_real_of_bits(bits))
                                    : sd_term_int(terms, bits);
    }
    sd_range_of(op, (sd_range){left.low, left.high}, right, &range);
    if (op == SD_OP_REAL_MUL && a == b && isfinite(sd_real_of_bits(range.high)))
        range.low = sd_bits_of_real(fmax(sd_real_of_bits(range.low), 0));
    if (range.low == range.high && !sd_op_gives_real(op)) return sd_term_int(terms, range.low);
    if (left.op == SD_OP_IF && has_constant && sd_term_is_constant(terms, left.b) &&
        sd_term_is_constant(terms, left.c))
        return sd_term_if(terms, left.a, sd_term_op(terms, op, left.b, b),
                          sd_term_op(terms, op, left.c, b));
    sd_term simpler = simplify(terms, op, a, b);
    if (simpler == SD_NO_TERM && terms->for_machine) simpler = sd_simplify_bits(terms, op, a, b);
    return simpler != SD_NO_TERM ? simpler : sd_term_plain(terms, op, a, b, range.low, range.high);
}

/* The commonest operations each get an instance of their own. */
sd_term sd_term_op(sd_terms *terms, sd_op op, sd_term a, sd_term b) {
    switch (op) {
    case SD_OP_ADD: return operate(terms, SD_OP_ADD, a, b);
    case SD_OP_MUL: return operate(terms, SD_OP_MUL, a, b);
    case SD_OP_EQ: return operate(terms, SD_OP_EQ, a, b);
    case SD_OP_NE: return operate(terms, SD_OP_NE, a, b);
    case SD_OP_AND: return operate(terms, SD_OP_AND, a, b);
    case SD_OP_OR: return operate(terms, SD_OP_OR, a, b);
    default: return operate(terms, op, a, b);
    }
}

sd_term sd_term_if(sd_terms *terms, sd_term test, sd_term then, sd_term otherwise) {
    if (sd_term_is_constant(terms, test) || then == otherwise) return test ? then : otherwise;
    sd_term_node yes = sd_term_get(terms, then), no = sd_term_get(terms, otherwise);
    if (sd_term_at(terms, test)->op == SD_OP_NOT)
        return sd_term_if(terms, sd_term_at(terms, test)->a, otherwise, then);
    if (sd_node_is_truth(&yes) && sd_node_is_truth(&no)) {
        if (otherwise == SD_FALSE) return sd_term_op(terms, SD_OP_AND, test, then);
        if (then == SD_TRUE) return sd_term_op(terms, SD_OP_OR, test, otherwise);
        if (then == SD_FALSE)
            return sd_term_op(terms, SD_OP_AND, sd_term_not(terms, test), otherwise);
        if (otherwise == SD_TRUE)
            return sd_term_op(terms, SD_OP_OR, sd_term_not(terms, test), then);
    }
    sd_range range =
        sd_range_join((sd_range){yes.low, yes.high}, (sd_range){no.low, no.high}, yes.is_real);
    return sd_term_intern(
        terms, (sd_term_node){SD_OP_IF, yes.is_real, test, then, otherwise, range.low, range.high});
}
