/* Grounding: the evaluator turns each binding of each entry into terms, which are then lowered. */
#include "model/csp/lower.h"
#include "model/csp/scaling.h"
#include "model/csp/source.h"

typedef struct requirement {
    sd_term term;
    uint32_t origin;
} requirement;

typedef struct penalty {
    sd_term is_broken, amount;
} penalty;

typedef struct grounder {
    sd_run *run, *scratch;
    sd_csp_source *source;
    const sd_csp_entry *entry;
    uint32_t origin; /* the next */
    sd_terms terms;
    sd_csp_tables tables;
    sd_term *ends; /* how many terms there were after each entry, and after the objective */
    SD_VEC(requirement) requirements;
    SD_VEC(penalty) penalties;
    sd_term objective;
    sd_csp_lowering lowering;
    SD_VEC(sd_csp_constraint) constraints;
    sd_csp_ids stack;
    sd_state_table split; /* (origin, conjunction) */
} grounder;

static sd_status domain_of(sd_run *run, const sd_variable *variable, sd_csp_domain *domain) {
    if (variable->sort == SD_SORT_REAL) {
        *domain = (sd_csp_domain){{.real = variable->real_low}, {.real = variable->real_high}};
        return SD_OK;
    }
    if (variable->range.low <= -SD_CSP_HUGE || variable->range.high >= SD_CSP_HUGE)
        return sd_invalid(run, variable->at,
                          "in a csp every integer must stay below 2^62 in magnitude");
    *domain = sd_csp_range(variable->range.low, variable->range.high);
    if (!variable->values || variable->value_count == domain->size) return SD_OK;
    int64_t *values;
    SD_TRY(SD_ALLOC(run, values, variable->value_count));
    for (uint32_t i = 0; i < variable->value_count; i++)
        values[i] = variable->values[variable->by_value[i]];
    domain->values = values;
    domain->size = variable->value_count;
    return SD_OK;
}

sd_status sd_csp_declare(sd_run *run, const sd_csp_source *source, sd_csp_model *model) {
    const sd_scope *scope = &source->scope;
    sd_csp_domain *domains;
    *model = (sd_csp_model){.cost = SD_NO_ID, .cost_scale = 1, .source = source};
    if (scope->cell_count > SD_CSP_MAX_VARIABLES)
        return sd_invalid(
            run, SD_KEY(source->at, "variables"),
            "the model is too big to ground: it has %u variables, and the limit is %d",
            scope->cell_count, SD_CSP_MAX_VARIABLES);
    SD_TRY(SD_ALLOC(run, domains, scope->cell_count));
    for (size_t i = 0; i < scope->variables.count; i++) {
        const sd_variable *variable = scope->variables.items[i];
        sd_csp_domain domain;
        SD_TRY(domain_of(run, variable, &domain));
        for (uint32_t k = 0; k < variable->cell_count; k++) {
            SD_TRY(sd_tick(run, 1));
            domains[variable->first_cell + k] = domain;
        }
        model->is_continuous |= variable->sort == SD_SORT_REAL;
    }
    model->domains = domains;
    model->variable_count = scope->cell_count;
    return SD_OK;
}

static sd_status require(grounder *g, sd_term term, uint32_t origin) {
    if (g->terms.failed) return SD_STOPPED;
    return term == SD_TRUE ? SD_OK
                           : SD_PUSH(g->scratch, g->requirements, (requirement){term, origin});
}

static sd_status rule_out_failure(grounder *g, sd_eval *eval, uint32_t origin) {
    return require(g, sd_term_not(&g->terms, sd_eval_take_fails(eval)), origin);
}

/* Python takes a list or a string as true, which would hide a mistake. */
static sd_status ground_test(sd_eval *eval, const sd_expr *expr, sd_term *holds) {
    sd_value value;
    SD_TRY(sd_eval_value(eval, expr, &value));
    if (!sd_value_is_integer(value))
        return sd_invalid(
            eval->run, expr->at, "a constraint must be true or false, but this is %s%s",
            sd_sort_name(value.sort), sd_value_is_scalar(value) ? "" : "; did you mean all(...)?");
    if (value.sort != SD_SORT_BOOL) SD_TRY(sd_eval_test(eval, expr, &value));
    *holds = sd_value_term(eval->terms, value);
    return SD_OK;
}

static sd_status ground_binding(sd_eval *eval, sd_term when, void *context) {
    grounder *g = context;
    sd_terms *terms = &g->terms;
    uint32_t origin = g->origin++;
    sd_term holds;
    if (origin == 2 * SD_CSP_MAX_TURNS) /* the estimate was far out */
        return sd_invalid(
            eval->run, g->entry->at,
            "the model is too big to ground: it has over %u bindings, and the limit is %d", origin,
            SD_CSP_MAX_TURNS);
    SD_TRY(ground_test(eval, g->entry->require, &holds));
    if (when != SD_TRUE) holds = sd_term_op(terms, SD_OP_OR, sd_term_not(terms, when), holds);
    if (g->entry->penalty) {
        sd_value amount;
        SD_TRY(sd_eval_number(eval, g->entry->penalty, &amount));
        SD_TRY(SD_PUSH(g->scratch, g->penalties,
                       (penalty){sd_term_not(terms, holds), sd_value_term(terms, amount)}));
    }
    SD_TRY(rule_out_failure(g, eval, origin));
    return require(g, g->entry->penalty ? SD_TRUE : holds, origin);
}

static sd_status make_terms(grounder *g) {
    sd_csp_source *source = g->source;
    size_t count = source->entries.count;
    sd_eval eval = {g->scratch, .terms = &g->terms, .context = &g->tables, .is_strict = true};
    SD_TRY(sd_terms_init(g->scratch, &g->terms));
    SD_TRY(SD_ALLOC(g->scratch, g->ends, count + 1));
    SD_TRY(SD_ALLOC(g->run, source->first_origins, count + 1));
    for (size_t i = 0; i < count; i++) {
        g->entry = &source->entries.items[i];
        source->first_origins[i] = g->origin;
        SD_TRY(sd_eval_bindings(&eval, &g->entry->loops, ground_binding, g));
        /* What the clauses themselves may fail on, after their last binding. */
        g->origin += g->origin == source->first_origins[i];
        SD_TRY(rule_out_failure(g, &eval, g->origin - 1));
        g->ends[i] = (sd_term)g->terms.nodes.count;
    }
    source->first_origins[count] = g->origin;
    if (source->objective) {
        sd_value objective;
        SD_TRY(sd_eval_number(&eval, source->objective, &objective));
        g->objective = sd_value_term(&g->terms, objective);
        SD_TRY(rule_out_failure(g, &eval, g->origin));
    }
    g->ends[count] = (sd_term)g->terms.nodes.count;
    sd_terms_freeze(&g->terms);
    return SD_OK;
}

static sd_status make_nodes(grounder *g, const sd_csp_model *model) {
    const sd_csp_source *source = g->source;
    sd_csp_lowering *l = &g->lowering;
    *l = (sd_csp_lowering){{g->run, g->scratch}, &g->terms, &g->tables};
    SD_TRY(sd_csp_lowering_init(l));
    sd_csp_want(l, g->objective);
    for (size_t i = 0; i < g->requirements.count; i++)
        sd_csp_want(l, g->requirements.items[i].term);
    for (size_t i = 0; i < g->penalties.count; i++) {
        sd_csp_want(l, g->penalties.items[i].is_broken);
        sd_csp_want(l, g->penalties.items[i].amount);
    }
    SD_TRY(sd_csp_plan(l, model->domains, model->variable_count));
    for (size_t i = 0; i <= source->entries.count; i++) {
        if (i < source->entries.count) l->builder.at = source->entries.items[i].require->at;
        else l->builder.at = source->objective ? source->objective->at : source->at;
        SD_TRY(sd_csp_lower(l, i ? g->ends[i - 1] : 0, g->ends[i]));
    }
    return SD_OK;
}

/* Pushes the parts of a conjunction, unless the origin has had them already. */
static sd_status push_parts(grounder *g, uint32_t origin, uint32_t id, bool *is_conjunction) {
    sd_csp_builder *builder = &g->lowering.builder;
    sd_csp_node node = *sd_csp_node_at(builder, id);
    bool is_negated = node.op == SD_CSP_NOT;
    if (is_negated) node = *sd_csp_node_at(builder, node.operands[0]);
    *is_conjunction = node.op == (is_negated ? SD_CSP_OR : SD_CSP_AND);
    if (!*is_conjunction) return SD_OK;
    uint32_t known = g->split.count, number;
    SD_TRY(sd_state_table_add(g->scratch, &g->split, &(uint64_t){(uint64_t)origin << 32 | id},
                              &number));
    for (uint32_t i = node.count; i-- > 0 && number == known;)
        SD_TRY(SD_PUSH(g->scratch, g->stack,
                       is_negated ? sd_csp_make_not(builder, node.operands[i]) : node.operands[i]));
    return builder->status;
}

static sd_status add_constraints(grounder *g, requirement required) {
    SD_TRY(SD_PUSH(g->scratch, g->stack, sd_csp_truth_of(&g->lowering, required.term)));
    while (g->stack.count > 0) {
        uint32_t id = g->stack.items[--g->stack.count];
        bool is_conjunction;
        SD_TRY(sd_tick(g->scratch, 2));
        SD_TRY(push_parts(g, required.origin, id, &is_conjunction));
        if (!is_conjunction && id != g->lowering.builder.one)
            SD_TRY(SD_PUSH(g->run, g->constraints, (sd_csp_constraint){id, required.origin}));
    }
    return SD_OK;
}

/* Sets `stack` to the summands of the cost: the objective's, and then each penalty's. */
static sd_status list_summands(grounder *g, bool *is_real) {
    sd_csp_lowering *l = &g->lowering;
    sd_csp_builder *builder = &l->builder;
    uint32_t objective = sd_csp_node_of(l, g->objective);
    *is_real = sd_csp_node_at(builder, objective)->is_real;
    if (g->source->maximizes)
        objective = sd_csp_make_binary(builder, SD_CSP_PRODUCT, objective,
                                       *is_real ? sd_csp_make_real(builder, -1)
                                                : sd_csp_make_int(builder, -1));
    if (g->source->objective) SD_TRY(SD_PUSH(g->scratch, g->stack, objective));
    for (const penalty *p = g->penalties.items; p < g->penalties.items + g->penalties.count; p++) {
        uint32_t is_broken = sd_csp_truth_of(l, p->is_broken),
                 amount = sd_csp_node_of(l, p->amount);
        bool is_fraction = sd_csp_node_at(builder, amount)->is_real;
        uint32_t none = is_fraction ? sd_csp_make_real(builder, 0) : builder->zero;
        *is_real |= is_fraction;
        SD_TRY(SD_PUSH(g->scratch, g->stack, sd_csp_make_if(builder, is_broken, amount, none)));
    }
    return builder->status;
}

static uint32_t sum_reals(sd_csp_builder *builder, uint32_t *summands, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (!sd_csp_node_at(builder, summands[i])->is_real)
            summands[i] = sd_csp_make_unary(builder, SD_CSP_TO_REAL, summands[i]);
    if (count == 1) return summands[0];
    return sd_csp_make(builder, (sd_csp_node){SD_CSP_SUM, true, .count = count, summands});
}

static sd_status make_cost(grounder *g, sd_csp_model *model) {
    sd_csp_builder *builder = &g->lowering.builder;
    bool is_real;
    SD_TRY(list_summands(g, &is_real));
    if (is_real) {
        model->cost = sum_reals(builder, g->stack.items, (uint32_t)g->stack.count);
        if (!model->is_continuous)
            model->cost = sd_csp_scale_cost(builder, model->cost, &model->cost_scale);
        model->is_continuous |= sd_csp_node_at(builder, model->cost)->is_real;
    } else {
        sd_csp_sum sum = sd_csp_sum_begin(builder);
        for (size_t i = 0; i < g->stack.count; i++)
            sd_csp_sum_add(builder, &sum, g->stack.items[i], 1);
        model->cost = sd_csp_sum_end(builder, &sum);
    }
    if (g->source->maximizes) model->cost_scale = -model->cost_scale;
    return builder->status;
}

bool sd_csp_has_cost(const sd_csp_source *source) {
    for (size_t i = 0; i < source->entries.count; i++)
        if (source->entries.items[i].penalty) return true;
    return source->objective;
}

static sd_status ground(grounder *g, sd_csp_model *model) {
    SD_TRY(make_terms(g));
    SD_TRY(make_nodes(g, model));
    for (size_t i = 0; i < g->requirements.count; i++)
        SD_TRY(add_constraints(g, g->requirements.items[i]));
    if (sd_csp_has_cost(g->source)) SD_TRY(make_cost(g, model));
    model->constraint_count = (uint32_t)g->constraints.count;
    return sd_csp_builder_finish(&g->lowering.builder, g->constraints.items, model);
}

sd_status sd_csp_ground(sd_run *run, sd_csp_source *source, sd_csp_model *model) {
    sd_run scratch;
    grounder g = {run, &scratch, source, .tables = {run, .sources = {.words = 2}},
                  .split = {.words = 1}};
    SD_TRY(sd_csp_check_size(run, source));
    sd_run_fork(run, &scratch);
    return sd_run_join(&scratch, ground(&g, model));
}
