/* Terms to instructions. */
#include "expr/vm/coder.h"

/* Where a branch is needed anyway, fewer instructions are worth computing in vain. */
enum { WORTH_ANOTHER_BRANCH = 6 };

static int cost_of(sd_op op) {
    switch (op) {
    case SD_OP_CONSTANT: return 0;
    case SD_OP_EQ:
    case SD_OP_NE:
    case SD_OP_IF: return 2;
    case SD_OP_REAL_DIV:
    case SD_OP_SQRT: return 4;
    case SD_OP_DIV:
    case SD_OP_MOD:
    case SD_OP_POW:
    case SD_OP_POW_OVERFLOWS:
    case SD_OP_REAL_FLOOR_DIV:
    case SD_OP_REAL_MOD:
    case SD_OP_REAL_POW:
    case SD_OP_ROUND_TO: return SD_WORTH_A_BRANCH;
    default: return op >= SD_OP_FLOOR && op <= SD_OP_COS ? SD_WORTH_A_BRANCH : 1;
    }
}

static void add_cost(sd_coder *coder, sd_term term, int *left) {
    sd_term_notes *notes = &coder->notes.items[term];
    if (notes->location || notes->visit == coder->visit) return;
    notes->visit = coder->visit;
    if (notes->replacement && notes->replacement != term) {
        add_cost(coder, notes->replacement, left);
        return;
    }
    const sd_term_node *node = sd_term_at(coder->terms, term);
    *left -= cost_of(node->op) + (node->op == SD_OP_ELEMENT ? (int)SD_MIN(node->c, 1000) : 0);
    for (uint32_t i = 0; *left > 0 && i < sd_term_operand_count(node); i++)
        add_cost(coder, sd_term_operand(coder->terms, node, i), left);
}

int sd_coder_joint_cost(sd_coder *coder, const sd_term *terms, size_t count, int limit) {
    int left = limit;
    if (!sd_coder_take_notes(coder)) return limit;
    coder->visit++;
    for (size_t i = 0; i < count && left > 0; i++) add_cost(coder, terms[i], &left);
    return limit - SD_MAX(left, 0);
}

sd_term sd_coder_improve(sd_coder *coder, sd_term term) {
    if (!sd_coder_take_notes(coder) || coder->notes.items[term].location) return term;
    if (coder->notes.items[term].replacement) return coder->notes.items[term].replacement;
    size_t older = coder->notes.count;
    sd_term better = sd_coder_tabulate(coder, term);
    if (better == term) better = sd_coder_lift(coder, term);
    if (!sd_coder_take_notes(coder) || better == term) return term;
    for (size_t made = older; made < coder->notes.count; made++)
        coder->notes.items[made].replacement = (sd_term)made;
    if (!sd_term_is_constant(coder->terms, better)) coder->notes.items[better].replacement = better;
    return coder->notes.items[term].replacement = better;
}

static bool is_worth_skipping(sd_coder *coder, sd_term term, int cost) {
    return coder->code.count < coder->branching_ends &&
           sd_coder_added_cost(coder, term, cost) >= cost &&
           sd_coder_added_cost(coder, sd_coder_improve(coder, term), cost) >= cost;
}

static uint32_t in_register(sd_coder *coder, sd_operand operand) {
    if (!operand.is_immediate) return (uint32_t)operand.value;
    return sd_coder_emit(coder, sd_instruction_of(SD_CODE_MOVE, SD_NO_REGISTER, operand), true);
}

uint32_t sd_coder_lower_to_register(sd_coder *coder, sd_term term) {
    return in_register(coder, sd_coder_lower(coder, term));
}

uint32_t sd_coder_lower_index(sd_coder *coder, sd_term index, uint32_t count) {
    sd_range range = sd_term_range(coder->terms, index);
    uint32_t place = sd_coder_lower_to_register(coder, index);
    if (range.low >= 0 && range.high < count) return place;
    return sd_coder_emit(
        coder, sd_instruction_of(SD_CODE_CONFINE, place, (sd_operand){true, count}), true);
}

static sd_instruction lower_operands(sd_coder *coder, unsigned code, sd_term a, sd_term b) {
    sd_operand left = sd_coder_lower(coder, a), right = sd_coder_lower(coder, b);
    return sd_instruction_of(code, in_register(coder, left), right);
}

static sd_instruction lower_comparison(sd_coder *coder, sd_code code, sd_term_node test) {
    static const uint8_t relations[] = {SD_IF_EQUAL, SD_IF_LESS | SD_IF_GREATER, SD_IF_LESS,
                                        SD_IF_LESS | SD_IF_EQUAL};
    bool swaps = sd_term_is_constant(coder->terms, test.a);
    sd_instruction made =
        lower_operands(coder, code, swaps ? test.b : test.a, swaps ? test.a : test.b);
    made.detail = relations[test.op - SD_OP_EQ];
    if (swaps && test.op >= SD_OP_LT) made.detail ^= SD_IF_LESS | SD_IF_GREATER;
    return made;
}

static void lower_jump(sd_coder *coder, uint32_t label) {
    sd_coder_emit_jump(coder, sd_instruction_of(SD_CODE_JUMP, SD_NO_REGISTER, SD_NO_OPERAND),
                       label);
}

static bool can_descend(sd_coder *coder) {
    return sd_coder_take_notes(coder) && sd_coder_check(coder, sd_check_stack(coder->run));
}

void sd_coder_lower_branch(sd_coder *coder, sd_term test, bool sense, uint32_t label,
                           bool is_predictable) {
    if (!can_descend(coder)) return;
    test = sd_coder_improve(coder, test);
    sd_term_node node = *sd_term_at(coder->terms, test);
    bool is_ready = !sd_coder_take_notes(coder) || coder->notes.items[test].location;
    if (node.op == SD_OP_CONSTANT) {
        if ((node.low != 0) == sense) lower_jump(coder, label);
    } else if (!is_ready && node.op == SD_OP_NOT) {
        sd_coder_lower_branch(coder, node.a, !sense, label, is_predictable);
    } else if (!is_ready && (node.op == SD_OP_AND || node.op == SD_OP_OR) &&
               is_worth_skipping(coder, node.b, is_predictable ? 1 : WORTH_ANOTHER_BRANCH)) {
        bool decisive = node.op == SD_OP_OR;
        uint32_t early = decisive == sense ? label : sd_coder_new_label(coder);
        sd_coder_lower_branch(coder, node.a, decisive, early, is_predictable);
        sd_coder_lower_branch(coder, node.b, sense, label, is_predictable);
        if (early != label) sd_coder_place_label(coder, early);
    } else {
        if (is_ready || !sd_op_compares_integers(node.op))
            node = (sd_term_node){SD_OP_NE, false, test, SD_FALSE};
        sd_instruction branch = lower_comparison(coder, SD_CODE_BRANCH, node);
        if (!sense) branch.detail ^= SD_IF_ANY;
        sd_coder_emit_jump(coder, branch, label);
    }
}

static uint32_t lower_arm(sd_coder *coder, sd_term value, uint32_t result) {
    sd_instruction move =
        sd_instruction_of(SD_CODE_MOVE, SD_NO_REGISTER, sd_coder_lower(coder, value));
    move.to = result;
    return sd_coder_emit(coder, move, result == SD_NO_REGISTER);
}

static uint32_t lower_branches(sd_coder *coder, sd_term test, sd_term then, sd_term otherwise) {
    uint32_t other = sd_coder_new_label(coder), end = sd_coder_new_label(coder);
    sd_coder_lower_branch(coder, test, false, other, false);
    uint32_t result = lower_arm(coder, then, SD_NO_REGISTER);
    lower_jump(coder, end);
    sd_coder_place_label(coder, other);
    lower_arm(coder, otherwise, result);
    sd_coder_place_label(coder, end);
    return result;
}

static uint32_t lower_if(sd_coder *coder, sd_term_node node) {
    if (is_worth_skipping(coder, node.b, SD_WORTH_A_BRANCH) ||
        is_worth_skipping(coder, node.c, SD_WORTH_A_BRANCH))
        return lower_branches(coder, node.a, node.b, node.c);
    sd_operand otherwise = sd_coder_lower(coder, node.c);
    sd_instruction select = lower_operands(coder, SD_CODE_SELECT, node.a, node.b);
    select.c = in_register(coder, otherwise);
    return sd_coder_emit(coder, select, true);
}

/* The items from `first` to `last` of an element, as a binary search. */
static sd_term search_items(sd_terms *terms, sd_term_node element, uint32_t first, uint32_t last) {
    if (first == last || terms->failed) return terms->lists.items[element.b + first];
    uint32_t middle = first + (last - first) / 2;
    sd_term is_low = sd_term_with(terms, SD_OP_LE, element.a, middle);
    sd_term low = search_items(terms, element, first, middle);
    return sd_term_if(terms, is_low, low, search_items(terms, element, middle + 1, last));
}

static uint32_t lower_load(sd_coder *coder, sd_code code, uint32_t index, uint32_t place) {
    sd_instruction load = sd_instruction_of(code, index, SD_NO_OPERAND);
    load.place = place;
    return sd_coder_emit(coder, load, true);
}

static uint32_t lower_node(sd_coder *coder, sd_term_node node) {
    switch (node.op) {
    case SD_OP_CELL:
        return lower_load(coder, node.b == SD_ARGUMENT_CELL ? SD_CODE_ARGUMENT : SD_CODE_CELL,
                          SD_NO_REGISTER, node.b);
    case SD_OP_CELL_AT:
    case SD_OP_TABLE:
        return lower_load(coder, node.op == SD_OP_TABLE ? SD_CODE_TABLE : SD_CODE_CELL_AT,
                          sd_coder_lower_index(coder, node.a, node.c), node.b);
    case SD_OP_ELEMENT:
        return sd_coder_lower_to_register(coder, search_items(coder->terms, node, 0, node.c - 1));
    case SD_OP_IF: return lower_if(coder, node);
    case SD_OP_AND:
    case SD_OP_OR:
        if (!is_worth_skipping(coder, node.b, SD_WORTH_A_BRANCH)) break;
        if (node.op == SD_OP_AND) return lower_branches(coder, node.a, node.b, SD_FALSE);
        return lower_branches(coder, node.a, SD_TRUE, node.b);
    default: break;
    }
    if (sd_op_compares_integers(node.op))
        return sd_coder_emit(coder, lower_comparison(coder, SD_CODE_COMPARE, node), true);
    return sd_coder_emit(coder, lower_operands(coder, node.op, node.a, node.b), true);
}

sd_operand sd_coder_lower(sd_coder *coder, sd_term term) {
    if (!can_descend(coder)) return SD_NO_OPERAND;
    sd_term_node node = *sd_term_at(coder->terms, term);
    if (node.op == SD_OP_CONSTANT) return (sd_operand){true, node.low};
    sd_term_notes *notes = &coder->notes.items[term];
    if (notes->location) {
        notes->was_reused |= notes->location <= coder->statement_starts;
        return (sd_operand){false, notes->location - 1};
    }
    sd_term faster = sd_coder_improve(coder, term);
    if (faster != term) return sd_coder_lower(coder, faster);
    uint32_t location = lower_node(coder, node);
    if (sd_coder_check(coder, SD_PUSH(coder->run, coder->computed,
                                      (sd_computed){term, (uint32_t)coder->code.count})))
        coder->notes.items[term].location = location + 1;
    return (sd_operand){false, location};
}
