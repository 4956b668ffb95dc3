#include "model/rules/code.h"

#include "expr/term/bits.h"
#include "model/rules/next_state.h"

/* Without an index, a list reserves room for every ground action. */
#define MAX_RESERVED_WORDS (UINT64_C(1) << 22)

enum {
    COST_OF_CALL = 40, /* in instructions, as it cannot be predicted */
    FEW_ACTIONS = 12,  /* which are as quickly listed as tried */
    PATIENCE = 2,      /* tries may take this many times as long as a list */
    MAX_DENSE_KEYS = 1 << 16,
    MAX_ROLLED_TRIES = 128, /* as a loop may be far shorter than its bound */
};

typedef struct generator {
    const sd_rules *rules;
    sd_run *lasting; /* owns what outlives the compilation */
    sd_grounding ground;
    sd_terms *terms;
    sd_coder *coder;
    sd_state_builder builder;
    sd_list_kind listing;               /* of the list being written */
    double cost_of_whole, cost_of_each; /* usual ones, of the latest list of each form */
} generator;

typedef enum purpose { FOR_SEARCH, FOR_OUTCOMES, FOR_SAMPLE, FOR_WEIGHT } purpose;

static void store_real(generator *self, size_t offset, sd_term real) {
    sd_code_store(self->coder, 0, offset, sizeof(double), real);
}

static sd_status code_step(generator *self, const sd_ground_action *action,
                           const sd_ground_outcome *outcome, purpose use, sd_term probability) {
    sd_coder *coder = self->coder;
    sd_ground_part amount = use == FOR_SEARCH ? outcome->cost : outcome->reward;
    sd_code_give_up_if(coder, outcome->fails);
    if (outcome->fails == SD_TRUE) return SD_OK;
    sd_code_give_up_if(coder, amount.fails);
    const sd_write *writes =
        outcome->write_count ? &self->ground.writes.items[outcome->first_write] : NULL;
    SD_TRY(sd_code_next_state(&self->builder, writes, outcome->write_count));
    sd_code_store(coder, 0, offsetof(sd_step, action), sizeof(sd_action), action->key);
    sd_code_store(coder, 0, offsetof(sd_step, done), sizeof(uint32_t), SD_FALSE);
    store_real(self, offsetof(sd_step, cost), use == FOR_SEARCH ? amount.value : SD_FALSE);
    store_real(self, offsetof(sd_step, probability), probability);
    store_real(self, offsetof(sd_step, reward), use == FOR_SEARCH ? SD_FALSE : amount.value);
    sd_code_advance(coder, 0, sd_term_int(self->terms, sizeof(sd_step)));
    sd_code_advance(coder, 1,
                    sd_term_int(self->terms, self->rules->layout.words * (int64_t)sizeof(sd_word)));
    return SD_OK;
}

/* A sample is the first outcome at which the probabilities so far pass the argument. */
static sd_status code_outcomes(generator *self, const sd_ground_action *action, purpose use) {
    sd_terms *terms = self->terms;
    sd_term zero = sd_term_real(terms, 0), sum = zero;
    sd_term draw =
        sd_term_cell(terms, SD_ARGUMENT_CELL, 1, SD_FALSE, sd_real_range(0, nextafter(1, 0)), true);
    sd_code_give_up_if(self->coder, action->total.fails);
    for (uint32_t i = 0; i < action->outcome_count && action->total.fails != SD_TRUE; i++) {
        const sd_ground_outcome *outcome = &self->ground.outcomes.items[action->first_outcome + i];
        sd_term probability =
            sd_term_op(terms, SD_OP_REAL_DIV, outcome->probability, action->total.value);
        sd_term when = outcome->when;
        if (use == FOR_SAMPLE) {
            sum =
                sd_term_op(terms, SD_OP_REAL_ADD, sum, sd_term_if(terms, when, probability, zero));
            when = sd_term_op(terms, SD_OP_REAL_LT, draw, sum);
        }
        sd_code_block block = sd_code_if(self->coder, when);
        SD_TRY(code_step(self, action, outcome, use, probability));
        if (use == FOR_SAMPLE) sd_code_return_if(self->coder, SD_TRUE);
        sd_code_end_if(self->coder, block);
    }
    if (use == FOR_SAMPLE) sd_code_give_up_if(self->coder, SD_TRUE);
    return SD_OK;
}

/* The routine of a label, which first finds out which of its ground actions is legal. */
static sd_status code_label(generator *self, uint32_t first, purpose use, sd_routine *routine) {
    *routine = sd_code_begin(self->coder);
    if (self->ground.may_miss_actions) sd_code_give_up_if(self->coder, self->ground.guards_fail);
    for (uint32_t i = first; i != SD_NO_ID; i = self->ground.actions.items[i].next_with_label) {
        const sd_ground_action *action = &self->ground.actions.items[i];
        sd_code_give_up_if(self->coder, action->guard_fails);
        bool is_last = action->next_with_label == SD_NO_ID;
        sd_code_block block = sd_code_if(self->coder, is_last ? SD_TRUE : action->guard);
        if (use == FOR_WEIGHT) {
            sd_code_give_up_if(self->coder, action->weight.fails);
            store_real(self, 0, action->weight.value);
        } else {
            SD_TRY(code_outcomes(self, action, use));
        }
        if (!is_last) sd_code_return_if(self->coder, SD_TRUE);
        sd_code_end_if(self->coder, block);
    }
    sd_code_end(self->coder);
    return sd_tick(self->terms->run, 1);
}

static sd_rolled_loops code_loops(generator *self, const sd_odometer *odometer) {
    sd_rolled_loops loops = {*odometer};
    for (uint32_t wheel = 0; wheel < odometer->wheels; wheel++)
        loops.have_varying_lengths |= !sd_term_is_constant(self->terms, odometer->lengths[wheel]);
    if (!loops.have_varying_lengths) return loops;
    loops.lengths = sd_code_begin(self->coder);
    for (uint32_t wheel = 0; wheel < odometer->wheels; wheel++)
        sd_code_store(self->coder, 0, wheel * sizeof(uint32_t), sizeof(uint32_t),
                      odometer->lengths[wheel]);
    sd_code_end(self->coder);
    return loops;
}

/* An outcome that is NULL gives a piece that only checks what the action's outcomes have in common.
 */
static sd_status code_piece(generator *self, const sd_ground_action *action,
                            const sd_ground_outcome *outcome, bool is_shared,
                            sd_action_code *code) {
    sd_coder *coder = self->coder;
    sd_piece piece = {0};
    if (outcome && outcome->odometer) piece.loops = code_loops(self, outcome->odometer);
    piece.routine = sd_code_begin(coder);
    if (!outcome && self->ground.may_miss_actions)
        sd_code_give_up_if(coder, self->ground.guards_fail);
    if (!outcome) sd_code_give_up_if(coder, action->guard_fails);
    if (is_shared) sd_code_return_if(coder, sd_term_not(self->terms, action->guard));
    sd_code_give_up_if(coder, outcome ? outcome->when_fails : action->total.fails);
    if (outcome) {
        sd_code_return_if(coder, sd_term_not(self->terms, outcome->when));
        SD_TRY(code_step(self, action, outcome, FOR_OUTCOMES, outcome->probability));
    }
    sd_code_end(coder);
    return SD_PUSH(self->lasting, code->pieces, piece);
}

/* The routines of the ground actions that share a label, from `first` on; or of a rolled one. */
static sd_status code_action(generator *self, uint32_t first, sd_action_code *code) {
    const sd_ground_action *actions = self->ground.actions.items;
    bool is_rolled = false, is_shared = actions[first].next_with_label != SD_NO_ID;
    for (uint32_t i = first; i != SD_NO_ID; i = actions[i].next_with_label) {
        code->most_outcomes = SD_MAX(code->most_outcomes, actions[i].outcome_count);
        code->is_random |= actions[i].rule->outcomes.count > 0;
        is_rolled |= actions[i].has_rolled_outcomes;
    }
    if (self->rules->has_weights) SD_TRY(code_label(self, first, FOR_WEIGHT, &code->weight));
    for (uint32_t i = first; is_rolled && i != SD_NO_ID; i = actions[i].next_with_label) {
        SD_TRY(code_piece(self, &actions[i], NULL, is_shared, code));
        for (uint32_t k = 0; k < actions[i].outcome_count; k++)
            SD_TRY(code_piece(self, &actions[i],
                              &self->ground.outcomes.items[actions[i].first_outcome + k], is_shared,
                              code));
    }
    if (is_rolled) return SD_OK;
    SD_TRY(code_label(self, first, FOR_OUTCOMES, &code->outcomes));
    code->sample = code->outcomes;
    code->has_sample = !code->is_random || !actions[first].odometer; /* it has one argument */
    return code->is_random && code->has_sample ? code_label(self, first, FOR_SAMPLE, &code->sample)
                                               : SD_OK;
}

static sd_status code_actions(generator *self, sd_rules_code *code) {
    const sd_grounding *ground = &self->ground;
    SD_TRY(SD_ALLOC(self->lasting, code->by_label, ground->labels.list.count));
    for (size_t label = 0; label < ground->labels.list.count; label++) {
        SD_TRY(sd_labels_add(self->lasting, &code->labels, ground->labels.list.items[label],
                             &(uint32_t){0}));
        SD_TRY(code_action(self, ground->first_with_label.items[label], &code->by_label[label]));
    }
    if (!ground->has_rolled_actions) return SD_OK;
    SD_TRY(SD_ALLOC(self->lasting, code->rolled, code->ground_actions));
    for (uint32_t i = 0; i < code->ground_actions; i++) {
        const sd_ground_action *action = &ground->actions.items[i];
        if (!action->odometer) continue;
        sd_rolled_code *rolled;
        SD_TRY(SD_ALLOC(self->lasting, rolled, 1));
        *rolled = (sd_rolled_code){action->rule, i, SD_NO_ID, action->has_moving_labels,
                                   code_loops(self, action->odometer)};
        if (code->dense_keys + action->keys <= MAX_DENSE_KEYS) {
            rolled->first_key = code->dense_keys;
            code->dense_keys += (uint32_t)action->keys;
        }
        code->rolled[i] = rolled;
        SD_TRY(code_action(self, i, &rolled->code));
    }
    return SD_OK;
}

/* A cheap guard needs no branch: the action is written anyway, and kept only if it is legal. */
static sd_status code_listed(void *context, uint32_t ground, sd_term guard) {
    generator *self = context;
    const sd_ground_action *action = &self->ground.actions.items[ground];
    sd_code_give_up_if(self->coder, action->guard_fails);
    bool branches = self->listing == SD_LIST_SUCCESSORS || !sd_code_is_cheap(self->coder, guard);
    sd_code_block block = sd_code_if(self->coder, branches ? guard : SD_TRUE);
    if (self->listing == SD_LIST_SUCCESSORS) {
        SD_TRY(code_outcomes(self, action, FOR_SEARCH));
    } else {
        sd_code_store(self->coder, 0, 0, sizeof(sd_action), action->key);
        sd_code_advance(
            self->coder, 0,
            sd_term_with(self->terms, SD_OP_MUL, branches ? SD_TRUE : guard, sizeof(sd_action)));
    }
    sd_code_end_if(self->coder, block);
    return sd_tick(self->terms->run, 1);
}

static sd_routine code_opening(generator *self) {
    sd_routine routine = sd_code_begin(self->coder);
    sd_code_give_up_if(self->coder, self->ground.terminal.fails);
    sd_code_return_if(self->coder, self->ground.terminal.value);
    sd_code_give_up_if(self->coder, self->ground.guards_fail);
    return routine;
}

static sd_status code_whole_list(generator *self, sd_list_kind listing, sd_rules_code *code) {
    sd_term *guards;
    SD_TRY(SD_ALLOC(self->terms->run, guards, code->ground_actions));
    for (uint32_t i = 0; i < code->ground_actions; i++)
        guards[i] = self->ground.actions.items[i].guard;
    self->listing = listing;
    code->whole[listing] = code_opening(self);
    SD_TRY(sd_code_guarded(self->coder, guards, code->ground_actions, code_listed, self));
    sd_code_end(self->coder);
    self->cost_of_whole = sd_code_usual_cost(self->coder);
    return SD_OK;
}

static sd_status code_each_listed(generator *self, sd_list_kind listing, sd_rules_code *code) {
    self->listing = listing;
    self->cost_of_each = 0;
    for (uint32_t i = 0; i < code->ground_actions; i++) {
        sd_routine routine = sd_code_begin(self->coder);
        if (i == 0) code->each[listing] = routine;
        SD_TRY(code_listed(self, i, self->ground.actions.items[i].guard));
        sd_code_end(self->coder);
        self->cost_of_each += sd_code_usual_cost(self->coder) / code->ground_actions;
    }
    return SD_OK;
}

static sd_screen screen_of(const sd_terms *terms, const sd_ground_action *action) {
    sd_term first = action->guard;
    while (sd_term_at(terms, first)->op == SD_OP_AND) first = sd_term_at(terms, first)->a;
    sd_mask_test test;
    if (action->odometer || !sd_term_is_mask_test(terms, first, &test))
        return (sd_screen){.action = SD_NO_ID};
    return (sd_screen){test.mask, test.value, sd_term_at(terms, test.word)->b, test.is_negated,
                       first == action->guard ? (sd_action)sd_term_at(terms, action->key)->low
                                              : SD_NO_ID};
}

/* Tries pay where so many actions are legal that one is found in less time than a list takes. */
static sd_status plan_tries(generator *self, sd_rules_code *code) {
    const sd_ground_action *actions = self->ground.actions.items;
    uint64_t bindings = 0;
    SD_TRY(SD_ALLOC(self->lasting, code->screens, code->ground_actions));
    SD_TRY(SD_ALLOC(self->lasting, code->bindings_to, code->ground_actions));
    for (uint32_t i = 0; i < code->ground_actions; i++) {
        SD_TRY(sd_tick(self->terms->run, 4));
        code->screens[i] = screen_of(self->terms, &actions[i]);
        code->bindings_to[i] = bindings += actions[i].odometer ? actions[i].odometer->turns : 1;
    }
    if (self->ground.has_rolled_actions) {
        code->tries = (uint32_t)SD_MIN(bindings / 2, MAX_ROLLED_TRIES);
    } else {
        double per_list = self->cost_of_whole / (COST_OF_CALL + self->cost_of_each);
        code->tries = (uint32_t)fmin(PATIENCE * per_list, code->ground_actions);
        code->least_for_tries = (uint32_t)(code->ground_actions / fmax(per_list, 1));
    }
    return SD_OK;
}

static sd_status code_any(generator *self, sd_rules_code *code) {
    code->any = code_opening(self);
    sd_term is_open = SD_FALSE;
    for (uint32_t i = 0; i < code->ground_actions; i++)
        is_open = sd_term_op(self->terms, SD_OP_OR, is_open, self->ground.actions.items[i].guard);
    sd_code_advance(self->coder, 0, is_open);
    sd_code_end(self->coder);
    code->has_any = true;
    return SD_OK;
}

static sd_status code_lists(generator *self, sd_rules_code *code) {
    const sd_world *world = &self->rules->world;
    bool is_game = self->rules->utilities.count > 0;
    /* A game is seldom searched, so its successors do not get a second copy of every action. */
    code->lists_successors = !world->has_chance && !(is_game && world->step_cost != 0);
    if (code->lists_successors)
        SD_TRY((code->index ? code_each_listed : code_whole_list)(self, SD_LIST_SUCCESSORS, code));
    if (!code->index) SD_TRY(code_whole_list(self, SD_LIST_ACTIONS, code));
    bool tries = is_game && (code->index ? self->ground.has_rolled_actions
                                         : code->ground_actions > FEW_ACTIONS);
    if (!code->index && !tries) return is_game ? code_any(self, code) : SD_OK;
    code->opening = code_opening(self);
    sd_code_advance(self->coder, 0, SD_TRUE);
    sd_code_end(self->coder);
    SD_TRY(code_each_listed(self, SD_LIST_ACTIONS, code));
    return tries ? plan_tries(self, code) : SD_OK;
}

/* What must last goes to `run`, and the rest to `slice`. */
static sd_status generate(sd_run *run, sd_run *slice, const sd_rules *rules, bool unrolls,
                          sd_rules_code *code) {
    generator self = {rules, run, .terms = &self.ground.terms};
    SD_TRY(sd_rules_ground(slice, rules, unrolls, &self.ground));
    code->ground_actions = (uint32_t)self.ground.actions.count;
    code->shares_labels = self.ground.labels.list.count < code->ground_actions;
    bool needs_index = self.ground.has_rolled_actions ||
                       (uint64_t)code->ground_actions * rules->layout.words > MAX_RESERVED_WORDS;
    SD_TRY(sd_guard_index_make(run, &self.ground, rules, needs_index, &code->index));
    sd_eval eval = {slice, .terms = self.terms};
    SD_TRY(sd_eval_prepare(&eval, NULL));
    SD_TRY(sd_coder_open(self.terms, &self.coder));
    self.builder = (sd_state_builder){&eval, self.coder, &rules->layout};
    SD_TRY(code_lists(&self, code));
    SD_TRY(code_actions(&self, code));
    return sd_coder_finish(self.coder, run, &code->program);
}

sd_status sd_rules_code_make(sd_run *run, const sd_rules *rules, bool unrolls,
                             const sd_rules_code **code) {
    sd_rules_code *made;
    SD_TRY(SD_ALLOC(run, made, 1));
    sd_run slice;
    sd_compile_fork(run, &slice);
    sd_status status = sd_run_join_slice(&slice, generate(run, &slice, rules, unrolls, made));
    *code = made->program ? made : NULL;
    return status;
}
