/* Grounding: the evaluator turns each binding of each entry into terms. These are lowered to nodes
 * a batch at a time and then forgotten, so that they stay in the cache however big the model is. */
#include "model/csp/bulk.h"
#include "model/csp/lower.h"
#include "model/csp/scaling.h"
#include "model/csp/source.h"

enum { BATCH_TERMS = 2048 };

typedef struct requirement {
    sd_term term;
    uint32_t origin;
    uint32_t node; /* if the term is SD_TRUE: what is required instead, which is ground already */
} requirement;

/* The terms from `first` on, which come from the expression `at`. */
typedef struct stretch {
    sd_term first;
    const sd_path *at;
} stretch;

/* Of terms, and once its batch is lowered, of nodes. */
typedef struct penalty {
    uint32_t is_broken, amount;
} penalty;

typedef struct grounder {
    sd_run *run, *scratch;
    sd_csp_source *source;
    const sd_csp_entry *entry;
    uint32_t origin; /* the next */
    sd_csp_evaluator evaluator;
    sd_term kept;                     /* from the batch before */
    SD_VEC(stretch) stretches;        /* of this batch, */
    SD_VEC(requirement) requirements; /* as these are */
    SD_VEC(penalty) penalties;
    size_t lowered_penalties;
    uint32_t objective; /* as in a penalty */
    sd_csp_lowering lowering;
    SD_VEC(sd_csp_constraint) constraints;
    sd_csp_ids stack;
    sd_state_table split; /* (origin, conjunction), for those within another */
} grounder;

/* Pushes the parts of a conjunction, unless the origin has had them already. */
static sd_status push_parts(grounder *g, uint32_t origin, uint32_t id, bool is_root,
                            bool *is_conjunction) {
    sd_csp_builder *builder = &g->lowering.builder;
    const sd_csp_node *node = sd_csp_node_at(builder, id);
    bool is_negated = node->op == SD_CSP_NOT;
    if (is_negated) node = sd_csp_node_at(builder, node->operands[0]);
    *is_conjunction = node->op == (is_negated ? SD_CSP_OR : SD_CSP_AND);
    if (!*is_conjunction) return SD_OK;
    const uint32_t *parts = node->operands;
    uint32_t known = g->split.count, number = known;
    if (!is_root)
        SD_TRY(sd_state_table_add(g->scratch, &g->split, &(uint64_t){(uint64_t)origin << 32 | id},
                                  &number));
    for (uint32_t i = node->count; i-- > 0 && number == known;)
        SD_TRY(SD_PUSH(g->scratch, g->stack,
                       is_negated ? sd_csp_make_not(builder, parts[i]) : parts[i]));
    return builder->status;
}

static sd_status add_constraints(grounder *g, requirement required) {
    uint32_t root =
        required.term == SD_TRUE ? required.node : sd_csp_truth_of(&g->lowering, required.term);
    for (uint32_t id = root;; id = g->stack.items[--g->stack.count]) {
        bool is_conjunction;
        SD_TRY(sd_tick(g->scratch, 2));
        SD_TRY(push_parts(g, required.origin, id, id == root, &is_conjunction));
        if (!is_conjunction && id != g->lowering.builder.one)
            SD_TRY(SD_PUSH(g->run, g->constraints, (sd_csp_constraint){id, required.origin}));
        if (g->stack.count == 0) return SD_OK;
    }
}

static sd_status lower_batch(grounder *g) {
    sd_csp_lowering *l = &g->lowering;
    SD_TRY(sd_csp_begin_batch(l, g->kept));
    sd_csp_want(l, g->objective);
    for (size_t i = 0; i < g->requirements.count; i++)
        sd_csp_want(l, g->requirements.items[i].term);
    for (size_t i = g->lowered_penalties; i < g->penalties.count; i++) {
        sd_csp_want(l, g->penalties.items[i].is_broken);
        sd_csp_want(l, g->penalties.items[i].amount);
    }
    SD_TRY(sd_csp_plan(l));
    for (size_t i = 0; i < g->stretches.count; i++) {
        const stretch *own = &g->stretches.items[i];
        l->builder.at = own->at;
        SD_TRY(sd_csp_lower(l, i ? own->first : 0,
                            i + 1 < g->stretches.count ? own[1].first
                                                       : (sd_term)g->evaluator.terms.nodes.count));
    }
    for (size_t i = 0; i < g->requirements.count; i++)
        SD_TRY(add_constraints(g, g->requirements.items[i]));
    g->requirements.count = 0;
    for (; g->lowered_penalties < g->penalties.count; g->lowered_penalties++) {
        penalty *p = &g->penalties.items[g->lowered_penalties];
        p->is_broken = sd_csp_truth_of(l, p->is_broken);
        p->amount = sd_csp_node_of(l, p->amount);
    }
    return l->builder.status;
}

/* Call it only where the evaluator holds no term but those of remembered definitions. The more of
 * those there are, the longer a batch is, as each batch passes over them. */
static sd_status forget_terms(grounder *g) {
    sd_term kept = SD_MAX(g->evaluator.eval.remembered_terms, SD_TRUE + 1);
    if (g->evaluator.terms.nodes.count < BATCH_TERMS + 2 * (size_t)kept) return SD_OK;
    SD_TRY(lower_batch(g));
    g->kept = kept;
    g->stretches.items[0] = g->stretches.items[g->stretches.count - 1];
    g->stretches.count = 1;
    return sd_terms_truncate(&g->evaluator.terms, kept);
}

static sd_status begin_stretch(grounder *g, const sd_path *at) {
    return SD_PUSH(g->scratch, g->stretches,
                   (stretch){(sd_term)g->evaluator.terms.nodes.count, at});
}

static sd_status require(grounder *g, sd_term term, uint32_t origin) {
    if (g->evaluator.terms.failed) return SD_STOPPED;
    return term == SD_TRUE ? SD_OK
                           : SD_PUSH(g->scratch, g->requirements, (requirement){term, origin});
}

static sd_status rule_out_failure(grounder *g, sd_eval *eval, uint32_t origin) {
    sd_term fails = sd_eval_take_fails(eval);
    return require(g, fails == SD_FALSE ? SD_TRUE : sd_term_not(&g->evaluator.terms, fails),
                   origin);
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
    sd_terms *terms = &g->evaluator.terms;
    uint32_t origin = g->origin++, node = SD_NO_ID;
    sd_term holds = SD_TRUE;
    if (origin == 2 * SD_CSP_MAX_TURNS) /* the estimate was far out */
        return sd_invalid(
            eval->run, g->entry->at,
            "the model is too big to ground: it has over %u bindings, and the limit is %d", origin,
            SD_CSP_MAX_TURNS);
    if (when == SD_TRUE && !g->entry->penalty)
        SD_TRY(sd_csp_ground_in_bulk(eval, g->entry->require, &g->lowering.builder, &node));
    if (node == SD_NO_ID) SD_TRY(ground_test(eval, g->entry->require, &holds));
    else SD_TRY(SD_PUSH(g->scratch, g->requirements, (requirement){SD_TRUE, origin, node}));
    if (when != SD_TRUE) holds = sd_term_op(terms, SD_OP_OR, sd_term_not(terms, when), holds);
    if (g->entry->penalty) {
        sd_value amount;
        SD_TRY(sd_eval_number(eval, g->entry->penalty, &amount));
        SD_TRY(SD_PUSH(g->scratch, g->penalties,
                       (penalty){sd_term_not(terms, holds), sd_value_term(terms, amount)}));
    }
    SD_TRY(rule_out_failure(g, eval, origin));
    SD_TRY(require(g, g->entry->penalty ? SD_TRUE : holds, origin));
    return g->entry->loops.reads ? SD_OK : forget_terms(g);
}

static sd_status ground_entry(grounder *g, const sd_csp_entry *entry) {
    uint32_t first_origin = g->origin;
    g->entry = entry;
    SD_TRY(begin_stretch(g, entry->require->at));
    SD_TRY(sd_eval_bindings(&g->evaluator.eval, &entry->loops, ground_binding, g));
    /* What the clauses themselves may fail on, after their last binding. */
    g->origin += g->origin == first_origin;
    SD_TRY(rule_out_failure(g, &g->evaluator.eval, g->origin - 1));
    return forget_terms(g);
}

/* Ends the last batch. With no objective, it is 0. */
static sd_status ground_objective(grounder *g) {
    const sd_expr *objective = g->source->objective;
    sd_value value = sd_value_int(0);
    SD_TRY(begin_stretch(g, objective ? objective->at : g->source->at));
    if (objective) SD_TRY(sd_eval_number(&g->evaluator.eval, objective, &value));
    g->objective = sd_value_term(&g->evaluator.terms, value);
    SD_TRY(rule_out_failure(g, &g->evaluator.eval, g->origin));
    SD_TRY(lower_batch(g));
    g->objective = sd_csp_node_of(&g->lowering, g->objective);
    return SD_OK;
}

/* Sets `stack` to the summands of the cost: the objective's, and then each penalty's. */
static sd_status list_summands(grounder *g, bool *is_real) {
    sd_csp_builder *builder = &g->lowering.builder;
    uint32_t objective = g->objective;
    *is_real = sd_csp_node_at(builder, objective)->is_real;
    if (g->source->maximizes)
        objective = sd_csp_make_binary(builder, SD_CSP_PRODUCT, objective,
                                       *is_real ? sd_csp_make_real(builder, -1)
                                                : sd_csp_make_int(builder, -1));
    if (g->source->objective) SD_TRY(SD_PUSH(g->scratch, g->stack, objective));
    for (const penalty *p = g->penalties.items; p < g->penalties.items + g->penalties.count; p++) {
        bool is_fraction = sd_csp_node_at(builder, p->amount)->is_real;
        uint32_t none = is_fraction ? sd_csp_make_real(builder, 0) : builder->zero;
        *is_real |= is_fraction;
        SD_TRY(
            SD_PUSH(g->scratch, g->stack, sd_csp_make_if(builder, p->is_broken, p->amount, none)));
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

static sd_status ground(grounder *g, sd_csp_model *model) {
    sd_csp_source *source = g->source;
    size_t count = source->entries.count;
    g->lowering =
        (sd_csp_lowering){{g->run, g->scratch}, &g->evaluator.terms, &g->evaluator.tables};
    SD_TRY(sd_csp_evaluator_init(g->scratch, g->run, &g->evaluator));
    g->evaluator.tables.checks_spelling = source->checks_spelling;
    SD_TRY(sd_csp_builder_init(&g->lowering.builder, model->domains, model->variable_count,
                               BATCH_TERMS / 8));
    SD_TRY(SD_ALLOC(g->run, source->first_origins, count + 1));
    for (size_t i = 0; i < count; i++) {
        source->first_origins[i] = g->origin;
        SD_TRY(ground_entry(g, &source->entries.items[i]));
    }
    source->first_origins[count] = g->origin;
    SD_TRY(ground_objective(g));
    if (sd_csp_has_cost(g->source)) SD_TRY(make_cost(g, model));
    model->constraint_count = (uint32_t)g->constraints.count;
    return sd_csp_builder_finish(&g->lowering.builder, g->constraints.items, model);
}

sd_status sd_csp_ground(sd_run *run, sd_csp_source *source, sd_csp_model *model) {
    sd_run scratch;
    grounder g = {run, &scratch, source, .split = {.words = 1}};
    SD_TRY(sd_csp_check_size(run, source));
    sd_run_fork(run, &scratch);
    return sd_run_join(&scratch, ground(&g, model));
}
