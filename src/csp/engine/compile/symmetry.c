/* Interchangeable values: colours, bins, rooms that are all alike.
 *
 * The variables that share one domain are taken together, with those of their values that no
 * constraint or given names by itself. A permutation of the values is a
 * symmetry if it maps each node of the model to a node, each constraint to a constraint, and the
 * cost to itself. A swap and a rotation generate every permutation, so those two are tried. Then
 * some best solution meets the values in any set order (Law and Lee, CP 2004). If that ascends, the
 * cost may also grow with the largest value used, or one cap may hold them all down, as such a
 * solution keeps the largest least. */
#include "csp/engine/compile/compiler.h"
#include "csp/engine/kernel/sort.h"

#include <stdlib.h>
#include <string.h>

enum { ORDERED_PER_VALUE = 4 }; /* the order is enforced on so many variables for each value */

typedef struct symmetry {
    sd_compiler *compiler;
    const sd_csp_model *model;
    sd_csp_domain values;
    uint32_t largest; /* the node that is the largest value used, if the cost is made of it */
    uint32_t cap;     /* a constraint that holds a member below another node; all have its like */
    bool *is_member;  /* by node */
    bool *is_required;
    uint32_t *image;
    sd_state_table shapes; /* hashes of nodes, each with its node in `owners` */
    SD_VEC(uint32_t) owners;
    sd_keyed *parts[2];
} symmetry;

static bool tells_apart(const sd_csp_node *node) {
    return node->op == SD_CSP_EQUAL || node->op == SD_CSP_NOT_EQUAL ||
           node->op == SD_CSP_ALL_DIFFERENT;
}

/* If the node compares a member with a constant, sets the member, and the constant's rank. */
static bool is_indicator(const symmetry *self, uint32_t node, uint32_t *member, int64_t *rank) {
    const sd_csp_node *own = &self->model->nodes[node];
    if (own->op != SD_CSP_EQUAL && own->op != SD_CSP_NOT_EQUAL) return false;
    bool is_swapped = self->is_member[own->operands[1]];
    const sd_csp_node *other = &self->model->nodes[own->operands[!is_swapped]];
    *member = own->operands[is_swapped];
    if (!self->is_member[*member] || other->op != SD_CSP_CONSTANT ||
        !sd_csp_domain_has(&self->values, other->min.integer))
        return false;
    *rank = (int64_t)sd_csp_domain_rank(&self->values, other->min.integer);
    return true;
}

static bool is_cap(const symmetry *self, uint32_t node) {
    const sd_csp_node *own = &self->model->nodes[node];
    return (own->op == SD_CSP_LESS || own->op == SD_CSP_LESS_EQUAL) && self->is_required[node] &&
           self->is_member[own->operands[0]] && !self->is_member[own->operands[1]];
}

/* Whether every member has the same cap, or none has any. Equal nodes are one, so none has two. */
static bool find_cap(symmetry *self, uint32_t member_count) {
    const sd_csp_node *nodes = self->model->nodes;
    uint32_t count = 0;
    for (uint32_t node = 0; node < self->model->node_count; node++) {
        if (!is_cap(self, node)) continue;
        if (count++ == 0) self->cap = node;
        if (nodes[node].op != nodes[self->cap].op ||
            nodes[node].operands[1] != nodes[self->cap].operands[1])
            return false;
    }
    return count == 0 || count == member_count;
}

/* Whether the members are only ever told apart: from each other, or from what is fixed. */
static bool are_only_compared(const symmetry *self) {
    for (uint32_t node = 0; node < self->model->node_count; node++) {
        const sd_csp_node *own = &self->model->nodes[node];
        uint32_t members = 0, givens = 0;
        for (uint32_t i = 0; i < own->count; i++) {
            members += self->is_member[own->operands[i]];
            givens += is_constant(self->compiler, own->operands[i]);
            if (own->operands[i] == self->largest && node != self->model->cost) return false;
        }
        bool compares = tells_apart(own) || node == self->largest;
        if (self->is_required[node] && (self->is_member[node] || node == self->largest))
            return false;
        if (members > 0 && !is_cap(self, node) && !(compares && members + givens == own->count))
            return false;
    }
    return self->model->cost == SD_NO_ID || !self->is_member[self->model->cost];
}

/* Leaves out each fixed value that a member is told apart from, unless by an indicator that is only
 * part of a constraint or of the cost. Returns whether there are any of those. */
static bool drop_named_values(symmetry *self, int64_t *kept) {
    bool is_named[SD_MOST_ALIKE] = {0}, has_indicators = false;
    for (uint32_t node = 0, member; node < self->model->node_count; node++) {
        const sd_csp_node *own = &self->model->nodes[node];
        int64_t rank;
        bool has_member = false;
        if (!tells_apart(own)) continue;
        if (!self->is_required[node] && is_indicator(self, node, &member, &rank)) {
            has_indicators = true;
            continue;
        }
        for (uint32_t i = 0; i < own->count; i++) has_member |= self->is_member[own->operands[i]];
        for (uint32_t i = 0; has_member && i < own->count; i++) {
            if (self->is_member[own->operands[i]]) continue;
            int64_t value = self->compiler->evaluation.values[own->operands[i]].integer;
            if (sd_csp_domain_has(&self->values, value))
                is_named[sd_csp_domain_rank(&self->values, value)] = true;
        }
    }
    uint64_t count = 0;
    for (uint32_t rank = 0; rank < self->values.size; rank++)
        if (!is_named[rank]) kept[count++] = sd_csp_domain_at(&self->values, rank);
    self->values = (sd_csp_domain){{kept[0]}, {kept[SD_MAX(count, 1) - 1]}, kept, count};
    return has_indicators;
}

static bool is_commutative(const sd_csp_node *node) {
    switch (node->op) {
    case SD_CSP_LINEAR:
    case SD_CSP_PRODUCT:
    case SD_CSP_MIN:
    case SD_CSP_MAX:
    case SD_CSP_EQUAL:
    case SD_CSP_NOT_EQUAL:
    case SD_CSP_AND:
    case SD_CSP_OR:
    case SD_CSP_ALL_DIFFERENT: return true;
    default: return false;
    }
}

typedef enum permutation { IDENTITY, SWAP, ROTATION } permutation;

/* Lists the parts of a node's image in a standard order, and returns a hash of them. */
static uint64_t describe(const symmetry *self, uint32_t node, permutation kind, sd_keyed *parts) {
    const sd_csp_node *own = &self->model->nodes[node];
    uint32_t member;
    int64_t rank;
    if (is_indicator(self, node, &member, &rank)) {
        if (kind == ROTATION) rank = (rank + 1) % (int64_t)self->values.size;
        parts[0] = (sd_keyed){kind == SWAP && rank < 2 ? 1 - rank : rank, member};
        parts[1] = (sd_keyed){0, SD_NO_ID};
    } else {
        for (uint32_t i = 0; i < own->count; i++)
            parts[i] =
                (sd_keyed){own->op == SD_CSP_LINEAR ? own->weights[i] : 0,
                           kind == IDENTITY ? own->operands[i] : self->image[own->operands[i]]};
        if (is_commutative(own)) sd_sort_keyed(self->compiler->kernel->run, parts, own->count);
    }
    uint64_t hash = sd_hash_word(own->op + ((uint64_t)own->offset << 8));
    for (uint32_t i = 0; i < own->count; i++)
        hash = sd_hash_word(sd_hash_word(hash + (uint64_t)parts[i].key) + parts[i].id);
    return hash;
}

static bool has_same_details(const sd_csp_node *one, const sd_csp_node *other) {
    if (one->op != other->op || one->count != other->count || one->offset != other->offset)
        return false;
    if (one->op == SD_CSP_LOOKUP || one->op == SD_CSP_TABLE) return one->table == other->table;
    return one->op != SD_CSP_MEMBER && one->op < SD_CSP_TO_REAL;
}

static uint32_t find_image(symmetry *self, uint32_t node, permutation kind) {
    const sd_csp_node *own = &self->model->nodes[node];
    uint32_t member;
    int64_t rank;
    bool moves = is_indicator(self, node, &member, &rank);
    for (uint32_t i = 0; i < own->count; i++)
        moves |= self->image[own->operands[i]] != own->operands[i];
    if (!moves) return node;
    uint64_t hash = describe(self, node, kind, self->parts[0]);
    uint32_t id = sd_state_table_find(&self->shapes, &hash);
    if (id == SD_NO_ID) return SD_NO_ID;
    uint32_t image = self->owners.items[id];
    if (!has_same_details(own, &self->model->nodes[image])) return SD_NO_ID;
    describe(self, image, IDENTITY, self->parts[1]);
    for (uint32_t i = 0; i < own->count; i++)
        if (self->parts[0][i].key != self->parts[1][i].key ||
            self->parts[0][i].id != self->parts[1][i].id)
            return SD_NO_ID;
    return image;
}

static bool is_symmetry(symmetry *self, permutation kind) {
    for (uint32_t node = 0; node < self->model->node_count; node++) {
        if (sd_tick(self->compiler->kernel->run, self->model->nodes[node].count) != SD_OK)
            return false;
        uint32_t image = self->image[node] = find_image(self, node, kind);
        if (image == SD_NO_ID || (self->is_required[node] && !self->is_required[image]))
            return false;
    }
    return self->model->cost == SD_NO_ID || self->image[self->model->cost] == self->model->cost;
}

static bool index_nodes(symmetry *self) {
    sd_kernel *kernel = self->compiler->kernel;
    uint32_t widest = 2;
    for (uint32_t node = 0; node < self->model->node_count; node++)
        widest = SD_MAX(widest, self->model->nodes[node].count);
    if (!SD_NEW(kernel, self->image, self->model->node_count) ||
        !SD_NEW(kernel, self->parts[0], widest) || !SD_NEW(kernel, self->parts[1], widest))
        return false;
    for (uint32_t node = 0; node < self->model->node_count; node++) {
        uint64_t hash = describe(self, node, IDENTITY, self->parts[0]);
        uint32_t id;
        if (sd_tick(kernel->run, self->model->nodes[node].count) != SD_OK ||
            sd_state_table_add(kernel->run, &self->shapes, &hash, &id) != SD_OK ||
            (id == self->owners.count && SD_PUSH(kernel->run, self->owners, node) != SD_OK))
            return false;
    }
    return true;
}

static bool is_same_domain(const sd_csp_domain *one, const sd_csp_domain *other) {
    if (one->size != other->size || one->min.integer != other->min.integer ||
        one->max.integer != other->max.integer)
        return false;
    for (uint64_t rank = 0; one->values != other->values && rank < one->size; rank++)
        if (sd_csp_domain_at(one, rank) != sd_csp_domain_at(other, rank)) return false;
    return true;
}

/* The cost's `max`, if it is of all the members and the cost grows with it. */
static uint32_t find_largest(const symmetry *self, uint32_t member_count) {
    uint32_t node = sd_rising_maximum(self->model), count = 0;
    if (node == SD_NO_ID) return SD_NO_ID;
    const sd_csp_node *own = &self->model->nodes[node];
    sd_compiler *compiler = self->compiler;
    compiler->visit++;
    for (uint32_t i = 0; i < own->count; i++) {
        sd_node_form *operand = &compiler->compiled[own->operands[i]];
        count += self->is_member[own->operands[i]] && operand->visit != compiler->visit;
        operand->visit = compiler->visit;
    }
    return count == member_count ? node : SD_NO_ID;
}

/* Puts the largest clique first, and then the members that weigh most in the constraints. */
static sd_keyed *order_members(const symmetry *self) {
    const sd_csp_model *model = self->model;
    sd_keyed *order;
    if (!SD_NEW(self->compiler->kernel, order, model->variable_count)) return NULL;
    for (uint32_t node = model->variable_count; node < model->node_count; node++) {
        const sd_csp_node *own = &model->nodes[node];
        for (uint32_t i = 0; i < own->count; i++) {
            uint32_t member = own->operands[i];
            int64_t rank, weight = own->op == SD_CSP_LINEAR ? llabs(own->weights[i]) : 1;
            if (self->is_member[member] || is_indicator(self, own->operands[i], &member, &rank))
                order[member].key -= SD_MIN(weight, INT32_MAX);
        }
    }
    for (size_t i = 0; i < self->compiler->clique.count; i++)
        order[self->compiler->clique.items[i]].key = INT64_MIN;
    for (uint32_t variable = 0; variable < model->variable_count; variable++)
        order[variable] = (sd_keyed){self->is_member[variable] ? order[variable].key : 1, variable};
    return sd_sort_keyed(self->compiler->kernel->run, order, model->variable_count) == SD_OK ? order
                                                                                             : NULL;
}

/* With `follows_hint`, as they first appear there, so that it need not be renamed. Others ascend.
 */
static bool order_values(sd_compiler *compiler, sd_alike *alike, bool follows_hint) {
    const sd_csp_problem *problem = compiler->problem;
    bool is_placed[SD_MOST_ALIKE] = {0};
    uint32_t placed = 0;
    if (!SD_NEW(compiler->kernel, alike->order, alike->values.size)) return false;
    for (uint32_t i = 0; follows_hint && i < alike->count; i++) {
        if (!problem->is_hinted[alike->variables[i]]) continue;
        int64_t value = problem->hint[alike->variables[i]].integer;
        if (!sd_csp_domain_has(&alike->values, value)) continue;
        bool *own = &is_placed[sd_csp_domain_rank(&alike->values, value)];
        if (!*own) alike->order[placed++] = value;
        *own = true;
    }
    for (uint32_t rank = 0; rank < alike->values.size; rank++)
        if (!is_placed[rank]) alike->order[placed++] = sd_csp_domain_at(&alike->values, rank);
    return true;
}

/* A member may take a value only if an earlier one took the value before it. */
static void post_precedence(sd_compiler *compiler, const sd_alike *alike) {
    sd_kernel *kernel = compiler->kernel;
    uint32_t size = (uint32_t)alike->values.size;
    uint32_t count = SD_MIN(alike->count, ORDERED_PER_VALUE * size);
    sd_literal is_met[SD_MOST_ALIKE];
    for (uint32_t rank = 0; rank < size; rank++) is_met[rank] = SD_FALSE;
    for (uint32_t i = 0; i < count && may_go_on(compiler); i++) {
        sd_view member = side_view(variable_side(alike->variables[i]));
        for (uint32_t rank = size; rank-- > 0;) {
            sd_literal takes = sd_compile_equals(compiler, member, alike->order[rank]);
            if (rank > 0) SD_CLAUSE(kernel, negation(takes), is_met[rank - 1]);
            if (is_false(kernel, takes)) continue;
            sd_literal was_met = is_met[rank];
            is_met[rank] = raised(sd_kernel_flag(kernel));
            SD_CLAUSE(kernel, negation(is_met[rank]), was_met, takes);
            SD_CLAUSE(kernel, is_met[rank], negation(was_met));
            SD_CLAUSE(kernel, is_met[rank], negation(takes));
        }
    }
}

/* Takes the domain of the first variable that could be one of several. Returns their count.
 * They are no amounts, though they look so if the cost is a variable that caps them. */
static uint32_t find_members(symmetry *self) {
    const sd_csp_domain *domains = self->compiler->problem->domains;
    uint32_t count = 0, cost = sd_rising_node(self->model);
    for (uint32_t variable = 0; variable < self->model->variable_count; variable++) {
        const sd_csp_domain *own = &domains[variable];
        if (count == 0 && own->size > 1 && own->size <= SD_MOST_ALIKE &&
            (!self->compiler->compiled[variable].is_numeric || cost < self->model->variable_count))
            self->values = *own;
        count += self->is_member[variable] = variable != cost && is_same_domain(own, &self->values);
    }
    return count;
}

void sd_presolve_symmetry(sd_compiler *compiler) {
    const sd_csp_model *model = compiler->problem->model;
    symmetry self = {compiler, model, .cap = SD_NO_ID, .shapes.words = 1};
    int64_t *values;
    if (!SD_NEW(compiler->kernel, self.is_member, model->node_count) ||
        !SD_NEW(compiler->kernel, self.is_required, model->node_count))
        return;
    for (uint32_t i = 0; i < model->constraint_count; i++)
        self.is_required[model->constraints[i].node] = true;
    uint32_t count = find_members(&self);
    self.largest = find_largest(&self, count);
    if (count < 2 || !find_cap(&self, count) || !are_only_compared(&self) ||
        !SD_NEW(compiler->kernel, values, self.values.size))
        return;
    bool has_indicators = drop_named_values(&self, values);
    if (self.values.size < 2) return;
    if (has_indicators &&
        !(index_nodes(&self) && is_symmetry(&self, SWAP) && is_symmetry(&self, ROTATION)))
        return;
    const sd_keyed *order = order_members(&self);
    sd_alike *alike = &compiler->program->alike;
    if (!order || !SD_NEW(compiler->kernel, alike->variables, count)) return;
    for (uint32_t i = 0; i < count; i++) alike->variables[i] = order[i].id;
    *alike = (sd_alike){alike->variables, count, self.values};
    bool follows_hint = compiler->problem->hint && self.largest == SD_NO_ID && self.cap == SD_NO_ID;
    if (order_values(compiler, alike, follows_hint)) post_precedence(compiler, alike);
    else alike->count = 0;
}
