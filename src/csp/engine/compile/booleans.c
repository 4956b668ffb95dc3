/* Turns logic into clauses. A part of a disjunction gets a flag that implies it, and no converse
 * unless something needs that too (Feydy, Somogyi and Stuckey, "Half reification", CP 2011). */
#include "csp/engine/compile/compiler.h"

enum { MOST_INLINED_VALUES = 4 }; /* `x in [a, b]` goes into a clause as `x == a or x == b` */

bool sd_compile_is_comparison(const sd_compiler *compiler, uint32_t node) {
    const sd_csp_node *own = &compiler->nodes[node];
    return own->op >= SD_CSP_EQUAL && own->op <= SD_CSP_LESS_EQUAL &&
           !compiler->nodes[own->operands[0]].is_real;
}

sd_view_relation sd_compile_orient(sd_compiler *compiler, sd_sum *sum, sd_csp_op op, bool truth) {
    if (op == SD_CSP_EQUAL || op == SD_CSP_NOT_EQUAL)
        return (op == SD_CSP_EQUAL) == truth ? SD_EQUALS : SD_DIFFERS;
    if (!truth) sd_sum_negate(compiler, sum);
    sum->constant += (op == SD_CSP_LESS) == truth;
    return SD_AT_MOST;
}

sd_view_relation sd_compile_comparison(sd_compiler *compiler, uint32_t node, bool truth,
                                       sd_sum *sum) {
    const sd_csp_node *own = &compiler->nodes[node];
    *sum = begin_sum(compiler);
    sd_sum_add_node(compiler, sum, 1, own->operands[0]);
    sd_sum_add_node(compiler, sum, -1, own->operands[1]);
    return sd_compile_orient(compiler, sum, own->op, truth);
}

static bool compares_with_constant(const sd_compiler *compiler, uint32_t node) {
    if (!sd_compile_is_comparison(compiler, node)) return false;
    uint32_t left = compiler->nodes[node].operands[0], right = compiler->nodes[node].operands[1];
    return (is_constant(compiler, left) && is_single(compiler, right)) ||
           (is_constant(compiler, right) && is_single(compiler, left));
}

/* Whether to compile a boolean by trying every value, as its parts would propagate less. */
static bool is_better_tabulated(sd_compiler *compiler, uint32_t node) {
    bool is_unary = sole_variable(compiler, node) != SD_NO_ID;
    if (compiler->compiled[node].is_simple &&
        (!is_unary || sd_compile_is_comparison(compiler, node)))
        return false;
    return is_logical(&compiler->nodes[node]) && sd_tabulate_fits(compiler, node);
}

/* Finds a literal that is equivalent to the node without a flag to tie to it, if there is one. */
static bool find_direct(sd_compiler *compiler, uint32_t node, sd_literal *literal) {
    sd_domain *domains[2];
    sd_sum sum;
    if (is_constant(compiler, node) || !is_logical(&compiler->nodes[node])) {
        *literal = at_least(sd_compile_view(compiler, node), 1);
    } else if (sole_variable(compiler, node) != SD_NO_ID && is_better_tabulated(compiler, node)) {
        const int64_t *cells = sd_tabulate(compiler, node, domains);
        *literal = cells ? at_least(sd_tabulate_view(compiler, domains[0], cells), 1) : SD_FALSE;
    } else if (compares_with_constant(compiler, node) && !is_better_tabulated(compiler, node)) {
        sd_view_relation relation = sd_compile_comparison(compiler, node, true, &sum);
        sd_sum_merge(compiler, &sum);
        *literal = sd_sum_literal(compiler, sum, relation);
    } else {
        return false;
    }
    return true;
}

/* A literal that implies that the node's truth is `truth`. */
static sd_literal implying(sd_compiler *compiler, uint32_t node, bool truth) {
    sd_node_form *own = &compiler->compiled[node];
    if (!may_go_on(compiler)) return SD_FALSE;
    if (compiler->nodes[node].op == SD_CSP_NOT)
        return implying(compiler, compiler->nodes[node].operands[0], !truth);
    if (!own->has_literal) {
        own->implies[false] = own->implies[true] = find_direct(compiler, node, &own->literal);
        if (!own->implies[true]) own->literal = raised(sd_kernel_flag(compiler->kernel));
        own->has_literal = true;
    }
    sd_literal literal = truth ? own->literal : negation(own->literal);
    if (!own->implies[truth]) {
        own->implies[truth] = true;
        sd_compile_post(compiler, literal.side, node, truth);
    }
    return literal;
}

sd_literal sd_compile_literal(sd_compiler *compiler, uint32_t node) {
    implying(compiler, node, false);
    return implying(compiler, node, true);
}

static void push_literal(sd_compiler *compiler, sd_literal literal) {
    (void)SD_PUSH(compiler->kernel->run, compiler->literals, literal);
}

static void push_disjuncts(sd_compiler *compiler, uint32_t node, bool truth, bool is_root) {
    const sd_csp_node *own = &compiler->nodes[node];
    bool is_disjunction = own->op == (truth ? SD_CSP_OR : SD_CSP_AND);
    if (!may_go_on(compiler)) return;
    if (own->op == SD_CSP_NOT) {
        push_disjuncts(compiler, own->operands[0], !truth, false);
    } else if (is_disjunction && (is_root || !compiler->compiled[node].is_inlined)) {
        compiler->compiled[node].is_inlined = true;
        for (uint32_t i = 0; i < own->count; i++)
            push_disjuncts(compiler, own->operands[i], truth, false);
    } else if (own->op == SD_CSP_MEMBER && truth && own->set->size <= MOST_INLINED_VALUES) {
        sd_view view = sd_compile_view(compiler, own->operands[0]);
        for (uint64_t rank = 0; rank < own->set->size; rank++) {
            sd_literal equal = sd_compile_equals(compiler, view, sd_csp_domain_at(own->set, rank));
            push_literal(compiler, equal);
        }
    } else {
        sd_literal literal = implying(compiler, node, truth);
        push_literal(compiler, literal);
    }
}

static void post_disjunction(sd_compiler *compiler, sd_flag guard, uint32_t node, bool truth) {
    size_t first = compiler->literals.count;
    push_literal(compiler, lowered(guard));
    push_disjuncts(compiler, node, truth, true);
    if (may_go_on(compiler))
        sd_kernel_clause(compiler->kernel, compiler->literals.items + first,
                         compiler->literals.count - first);
    compiler->literals.count = first;
}

/* abs(e) != k is e != k and e != -k, which can remove values. Returns false for anything else. */
static bool post_other_distance(sd_compiler *compiler, sd_flag guard, uint32_t node, bool truth) {
    const sd_csp_node *own = &compiler->nodes[node];
    if (own->op != (truth ? SD_CSP_NOT_EQUAL : SD_CSP_EQUAL)) return false;
    bool is_swapped = is_constant(compiler, own->operands[0]);
    const sd_csp_node *distance = &compiler->nodes[own->operands[is_swapped]];
    uint32_t other = own->operands[!is_swapped];
    if (distance->op != SD_CSP_ABS || distance->is_real || !is_constant(compiler, other))
        return false;
    int64_t value = compiler->evaluation.values[other].integer;
    for (int64_t sign = -1; sign <= 1 && value >= 0; sign += 2) {
        sd_sum sum = {compiler->terms.count, (sd_wide)sign * value};
        sd_sum_add_node(compiler, &sum, 1, distance->operands[0]);
        sd_sum_post(compiler, guard, sum, SD_DIFFERS);
    }
    return true;
}

static void post_atom(sd_compiler *compiler, sd_flag guard, uint32_t node, bool truth) {
    const sd_csp_node *own = &compiler->nodes[node];
    sd_sum sum;
    if (sd_compile_is_comparison(compiler, node)) {
        sd_view_relation relation = sd_compile_comparison(compiler, node, truth, &sum);
        sd_sum_post(compiler, guard, sum, relation);
    } else if (own->op == SD_CSP_MEMBER) {
        sd_view view = sd_compile_view(compiler, own->operands[0]);
        sd_compile_membership(compiler, guard, view, own->set, truth);
    } else if (sd_csp_is_global(own->op) && guard == SD_FLAG_TRUE && truth) {
        sd_compile_global(compiler, node);
    } else {
        sd_compile_formula(compiler, guard, node, constant_view(truth));
        if (sd_csp_is_global(own->op) && truth) sd_compile_guarded_global(compiler, guard, node);
    }
}

void sd_compile_post(sd_compiler *compiler, sd_flag guard, uint32_t node, bool truth) {
    const sd_csp_node *own = &compiler->nodes[node];
    if (!may_go_on(compiler) || is_false(compiler->kernel, raised(guard))) return;
    if (is_constant(compiler, node) || !is_logical(own)) {
        SD_CLAUSE(compiler->kernel, lowered(guard), implying(compiler, node, truth));
    } else if (own->op == SD_CSP_NOT) {
        sd_compile_post(compiler, guard, own->operands[0], !truth);
    } else if (own->op == (truth ? SD_CSP_AND : SD_CSP_OR)) {
        bool is_shared = compiler->compiled[node].is_inlined;
        compiler->compiled[node].is_inlined = true;
        for (uint32_t i = 0; i < own->count; i++)
            if (!is_shared) sd_compile_post(compiler, guard, own->operands[i], truth);
            else
                SD_CLAUSE(compiler->kernel, lowered(guard),
                          implying(compiler, own->operands[i], truth));
    } else if (post_other_distance(compiler, guard, node, truth)) {
    } else if (is_better_tabulated(compiler, node)) {
        sd_tabulate_post(compiler, guard, node, truth);
    } else if (own->op == SD_CSP_AND || own->op == SD_CSP_OR) {
        post_disjunction(compiler, guard, node, truth);
    } else {
        post_atom(compiler, guard, node, truth);
    }
}
