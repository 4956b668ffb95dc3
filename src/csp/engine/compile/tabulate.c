/* An expression of one or two small variables is a table, however it was written. Tabulating it
 * gives domain consistency where its operations would give weak bounds. */
#include "csp/engine/compile/compiler.h"

#include "model/csp/evaluate.h"

enum {
    MOST_UNARY_VALUES = 256,
    MOST_BINARY_VALUES = 64,
    FEW_CONFLICTS = 3, /* are forbidden one by one; with more, the supports are listed */
    MOST_CASE_OPERANDS = 4,
};

/* Appends the nodes that a node needs, and then itself. */
static void list_steps(sd_compiler *compiler, uint32_t node) {
    const sd_csp_node *own = &compiler->nodes[node];
    if (compiler->compiled[node].visit == compiler->visit || is_constant(compiler, node) ||
        own->op == SD_CSP_VARIABLE || !may_go_on(compiler))
        return;
    compiler->compiled[node].visit = compiler->visit;
    for (uint32_t i = 0; i < own->count; i++) list_steps(compiler, own->operands[i]);
    (void)SD_PUSH(compiler->kernel->run, compiler->steps, node);
}

bool sd_tabulate_fits(sd_compiler *compiler, uint32_t node) {
    const uint32_t *scope = compiler->compiled[node].scope;
    if (scope[0] >= SD_MANY || compiler->options->avoids_domains) return false;
    if (scope[1] == SD_NO_ID)
        return compiler->tabulation_left[0] > 0 &&
               sd_compile_is_listable(compiler, side_view(variable_side(scope[0])),
                                      MOST_UNARY_VALUES);
    for (int i = 0; i < 2; i++) {
        const sd_domain *domain = domain_of(compiler->kernel, variable_side(scope[i]));
        int64_t size =
            domain ? domain->count : width(compiler->kernel, variable_side(scope[i])) + 1;
        if (size > MOST_BINARY_VALUES) return false;
    }
    return compiler->tabulation_left[1] > 0 && !compiler->options->skips_presolve;
}

/* Evaluates the steps, and returns how much work that was. */
static int64_t take_steps(sd_compiler *compiler) {
    sd_csp_value *values = compiler->evaluation.values;
    int64_t work = 1;
    for (size_t i = 0; i < compiler->steps.count; i++) {
        const sd_csp_node *step = &compiler->nodes[compiler->steps.items[i]];
        values[compiler->steps.items[i]] =
            sd_csp_evaluate(step, values, compiler->evaluation.scratch);
        work += step->count;
    }
    return work;
}

int64_t *sd_tabulate(sd_compiler *compiler, uint32_t node, sd_domain *domains[2]) {
    sd_kernel *kernel = compiler->kernel;
    const uint32_t *scope = compiler->compiled[node].scope;
    bool is_binary = scope[1] != SD_NO_ID;
    domains[0] = sd_kernel_domain(kernel, variable_side(scope[0]), NULL);
    domains[1] = is_binary ? sd_kernel_domain(kernel, variable_side(scope[1]), NULL) : domains[0];
    if (!domains[0] || !domains[1]) return NULL;
    uint32_t length = is_binary ? domains[1]->count : 1;
    int64_t *cells;
    if (!SD_NEW(kernel, cells, (size_t)domains[0]->count * length)) return NULL;
    compiler->visit++;
    compiler->steps.count = 0;
    list_steps(compiler, node);
    if (!may_go_on(compiler)) return NULL;
    sd_csp_value *values = compiler->evaluation.values;
    for (uint32_t cell = 0; cell < domains[0]->count * length; cell++) {
        values[scope[0]].integer = value_of(domains[0], cell / length);
        if (is_binary) values[scope[1]].integer = value_of(domains[1], cell % length);
        int64_t work = take_steps(compiler);
        compiler->tabulation_left[is_binary] -= work;
        if (sd_tick(kernel->run, work) != SD_OK) return NULL;
        cells[cell] = values[node].integer;
    }
    return cells;
}

/* A flag that is raised exactly if the cell is `value`, which `matches` of them are. */
static sd_flag flag_for(sd_compiler *compiler, sd_domain *domain, const int64_t *cells,
                        int64_t value, uint32_t matches) {
    sd_kernel *kernel = compiler->kernel;
    for (uint32_t rank = 0; rank < domain->count; rank++) {
        if (matches == 1 && cells[rank] == value) return flag_of(domain, rank);
        if (matches == domain->count - 1 && cells[rank] != value) return flag_of(domain, rank) ^ 1;
    }
    sd_literal *clause;
    int64_t *truths;
    if (!SD_NEW(kernel, clause, domain->count + 1) || !SD_NEW(kernel, truths, domain->count))
        return SD_FLAG_FALSE;
    sd_flag flag = sd_kernel_flag(kernel);
    for (sd_flag truth = 0; truth < 2; truth++) {
        sd_flag said = flag ^ !truth;
        uint32_t count = 0;
        clause[count++] = lowered(said);
        for (uint32_t rank = 0; rank < domain->count; rank++) {
            if ((cells[rank] == value) != truth) continue;
            truths[rank] = truth;
            clause[count++] = raised(flag_of(domain, rank));
            SD_CLAUSE(kernel, lowered(flag_of(domain, rank)), raised(said));
        }
        sd_kernel_clause(kernel, clause, count);
    }
    (void)SD_PUSH(kernel->run, compiler->program->definitions,
                  (sd_tabulated){flag, domain, truths});
    return flag;
}

sd_view sd_tabulate_view(sd_compiler *compiler, sd_domain *domain, const int64_t *cells) {
    sd_kernel *kernel = compiler->kernel;
    int64_t least = cells[0], most = cells[0];
    for (uint32_t rank = 0; rank < domain->count; rank++) {
        least = SD_MIN(least, cells[rank]);
        most = SD_MAX(most, cells[rank]);
    }
    if (least == most) return constant_view(least);
    if (most - least == 1) {
        uint32_t matches = 0;
        for (uint32_t rank = 0; rank < domain->count; rank++) matches += cells[rank] == most;
        return shifted(flag_view(flag_for(compiler, domain, cells, most, matches)), least);
    }
    sd_side side = sd_kernel_variable(kernel, least, most);
    sd_post_lookup(kernel, side_view(side), domain, cells);
    (void)SD_PUSH(kernel->run, compiler->program->definitions, (sd_tabulated){side, domain, cells});
    return side_view(side);
}

/* For one value of one variable of a relation, says which values of the other go with it. */
static void post_line(sd_kernel *kernel, sd_flag guard, sd_flag cause, const sd_domain *other,
                      const int64_t *cells, size_t stride, bool truth) {
    sd_literal clause[MOST_BINARY_VALUES + 2] = {lowered(guard), lowered(cause)};
    uint32_t supports = 0;
    for (uint32_t rank = 0; rank < other->count; rank++)
        if (cells[rank * stride] == truth) clause[2 + supports++] = raised(flag_of(other, rank));
    if (other->count - supports > FEW_CONFLICTS || supports <= 1) {
        sd_kernel_clause(kernel, clause, 2 + supports);
        return;
    }
    for (uint32_t rank = 0; rank < other->count; rank++)
        if (cells[rank * stride] != truth)
            SD_CLAUSE(kernel, lowered(guard), lowered(cause), lowered(flag_of(other, rank)));
}

void sd_tabulate_post(sd_compiler *compiler, sd_flag guard, uint32_t node, bool truth) {
    sd_kernel *kernel = compiler->kernel;
    sd_domain *domains[2];
    const int64_t *cells = sd_tabulate(compiler, node, domains);
    if (!cells) return;
    const sd_domain *rows = domains[0], *columns = domains[1];
    if (rows == columns) {
        for (uint32_t rank = 0; rank < rows->count; rank++)
            if (cells[rank] != truth)
                SD_CLAUSE(kernel, lowered(guard), lowered(flag_of(rows, rank)));
        return;
    }
    for (uint32_t rank = 0; rank < rows->count; rank++)
        post_line(kernel, guard, flag_of(rows, rank), columns,
                  cells + (size_t)rank * columns->count, 1, truth);
    for (uint32_t rank = 0; rank < columns->count; rank++)
        post_line(kernel, guard, flag_of(columns, rank), rows, cells + rank, columns->count, truth);
}

/* A comparison, or a disjunction of one with statements about the variable that indexes it. */
typedef struct cases {
    uint32_t variable, comparison;
    uint32_t operands[MOST_CASE_OPERANDS], count;
    int64_t weights[MOST_CASE_OPERANDS];
    sd_wide constant;
    /* By rank: an operand's value, or its index, if that depends on the variable alone. */
    const int64_t *cells[MOST_CASE_OPERANDS];
} cases;

static bool add_operands(const sd_compiler *compiler, cases *self, int64_t sign, uint32_t node) {
    const sd_csp_node *own = &compiler->nodes[node];
    bool is_linear = own->op == SD_CSP_LINEAR;
    if (is_linear) self->constant += (sd_wide)sign * own->offset;
    for (uint32_t i = 0; i < (is_linear ? own->count : 1); i++) {
        if (self->count == MOST_CASE_OPERANDS) return false;
        self->weights[self->count] = is_linear ? sign * own->weights[i] : sign;
        uint32_t operand = self->operands[self->count++] = is_linear ? own->operands[i] : node;
        if (compiler->nodes[operand].op == SD_CSP_ELEMENT && self->variable == SD_NO_ID)
            self->variable = sole_variable(compiler, compiler->nodes[operand].operands[0]);
    }
    return true;
}

static bool find_cases(sd_compiler *compiler, uint32_t node, cases *self) {
    const sd_csp_node *own = &compiler->nodes[node];
    *self = (cases){SD_NO_ID, node};
    for (uint32_t i = 0; own->op == SD_CSP_OR && i < own->count; i++)
        if (sole_variable(compiler, own->operands[i]) == SD_NO_ID)
            self->comparison = own->operands[i];
    if (!sd_compile_is_comparison(compiler, self->comparison)) return false;
    const uint32_t *sides = compiler->nodes[self->comparison].operands;
    if (!add_operands(compiler, self, 1, sides[0]) || !add_operands(compiler, self, -1, sides[1]) ||
        self->variable == SD_NO_ID)
        return false;
    for (uint32_t i = 0; own->op == SD_CSP_OR && i < own->count; i++)
        if (own->operands[i] != self->comparison &&
            sole_variable(compiler, own->operands[i]) != self->variable)
            return false;
    return sd_compile_is_listable(compiler, side_view(variable_side(self->variable)),
                                  SD_MOST_VALUES);
}

static void post_case(sd_compiler *compiler, const cases *self, sd_flag guard, uint32_t rank) {
    sd_sum sum = {compiler->terms.count, self->constant};
    bool is_ranged = true; /* the arrays hold amounts, which are not to be given domains */
    for (uint32_t i = 0; i < self->count; i++) {
        uint32_t operand = self->operands[i];
        bool is_known = sole_variable(compiler, operand) == self->variable;
        if (!is_known && self->cells[i])
            operand = compiler->nodes[operand].operands[1 + self->cells[i][rank]];
        sd_view view =
            is_known ? constant_view(self->cells[i][rank]) : sd_compile_view(compiler, operand);
        sd_sum_add_view(compiler, &sum, self->weights[i], view);
        is_ranged &=
            is_fixed(compiler->kernel, view.side) || !domain_of(compiler->kernel, view.side);
    }
    sd_csp_op op = compiler->nodes[self->comparison].op;
    sd_view_relation relation = sd_compile_orient(compiler, &sum, op, true);
    if (relation == SD_EQUALS && is_ranged) sd_sum_post_bounds(compiler, guard, sum);
    else sd_sum_post(compiler, guard, sum, relation);
}

bool sd_tabulate_cases(sd_compiler *compiler, uint32_t node) {
    cases self;
    if (!find_cases(compiler, node, &self)) return false;
    sd_domain *domains[2];
    bool is_excused[SD_MOST_VALUES] = {0};
    for (uint32_t i = 0; i < self.count; i++) {
        uint32_t source = self.operands[i];
        if (sole_variable(compiler, source) != self.variable &&
            compiler->nodes[source].op == SD_CSP_ELEMENT)
            source = compiler->nodes[source].operands[0];
        if (sole_variable(compiler, source) != self.variable) continue;
        if (!(self.cells[i] = sd_tabulate(compiler, source, domains))) return true;
    }
    if (domains[0]->count > SD_MOST_VALUES) return false;
    const sd_csp_node *own = &compiler->nodes[node];
    for (uint32_t i = 0; own->op == SD_CSP_OR && i < own->count; i++) {
        if (own->operands[i] == self.comparison) continue;
        const int64_t *truths = sd_tabulate(compiler, own->operands[i], domains);
        if (!truths) return true;
        for (uint32_t rank = 0; rank < domains[0]->count; rank++) is_excused[rank] |= truths[rank];
    }
    for (uint32_t rank = 0; rank < domains[0]->count && may_go_on(compiler); rank++)
        if (!is_excused[rank]) post_case(compiler, &self, flag_of(domains[0], rank), rank);
    return true;
}
