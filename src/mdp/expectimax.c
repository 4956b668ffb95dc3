#include "mdp/expectimax.h"

#include "core/progress.h"
#include "core/trace.h"
#include "mdp/horizon.h"
#include "mdp/loops.h"

/* A deeper search starts from a base, if it can. */
enum { DEEP = 4096 };

typedef struct appraisal {
    double value;
    bool is_cut; /* play goes on beyond the depth on some path */
} appraisal;

typedef struct searcher {
    sd_run *run;
    sd_world *world;
    double discount;
    sd_state_table met;
    SD_VEC(bool) is_expanded; /* by state met */
    size_t expanded;
    sd_state_table memo; /* of a state's index and the steps left, in one word */
    SD_VEC(appraisal) appraisals;
    /* Once every state has been met, the tree is cut where `base` steps are left. */
    uint64_t base;
    appraisal *at_base, *above_base; /* by state met */
    /* Stacks, with a part for each state on the path. */
    sd_actions path, actions;
    sd_steps steps;
    SD_VEC(double) q;
    /* The greatest so far. */
    double largest_reward, largest_value;
    size_t most_outcomes;
} searcher;

static sd_status meet(searcher *self, const sd_word *state, uint32_t *index) {
    SD_TRY(sd_state_table_add(self->run, &self->met, state, index));
    return *index < self->is_expanded.count ? SD_OK : SD_PUSH(self->run, self->is_expanded, false);
}

static void trace_visit(searcher *self, uint32_t index, uint64_t left, double value) {
    sd_writer *out = sd_trace_begin(self->run, "visit");
    if (!out) return;
    sd_world *world = self->world;
    sd_begin_array(sd_key(out, "path"));
    for (size_t i = 0; i < self->path.count; i++)
        sd_write_label(out, world->ops->action_label(world, self->path.items[i]));
    sd_end_array(out);
    world->ops->write_state(world, sd_state_table_get(&self->met, index), sd_key(out, "state"));
    sd_write_int(sd_key(out, "steps_left"), (int64_t)left);
    sd_write_real(sd_key(out, "value"), value);
    sd_trace_end(self->run);
}

static sd_status appraise_state(searcher *self, uint32_t index, uint64_t left, appraisal *found);

static sd_status appraise_action(searcher *self, uint32_t index, sd_action action, uint64_t left,
                                 appraisal *found) {
    sd_world *world = self->world;
    size_t first = self->steps.list.count;
    SD_TRY(
        world->ops->outcomes(world, sd_state_table_get(&self->met, index), action, &self->steps));
    SD_TRY(SD_PUSH(self->run, self->path, action));
    size_t end = self->steps.list.count;
    sd_mean reward = {0};
    double future = 0;
    for (size_t i = first; i < end; i++) {
        sd_step step = self->steps.list.items[i];
        appraisal later = {0};
        uint32_t next;
        SD_TRY(sd_tick(self->run, 2));
        if (!step.done) {
            SD_TRY(meet(self, self->steps.states.items + i * world->words, &next));
            SD_TRY(appraise_state(self, next, left - 1, &later));
        }
        sd_mean_add(&reward, step.probability, step.reward);
        future += step.probability * later.value;
        found->is_cut |= later.is_cut;
    }
    self->path.count--;
    sd_steps_cut(world, &self->steps, first);
    self->most_outcomes = SD_MAX(self->most_outcomes, end - first);
    self->largest_reward = SD_MAX(self->largest_reward, fabs(reward.sum));
    found->value = sd_mean_value(reward) + self->discount * future;
    return SD_OK;
}

/* Leaves the state's actions and their values on top of the stacks. */
static sd_status expand(searcher *self, uint32_t index, uint64_t left, appraisal *found) {
    sd_world *world = self->world;
    size_t first = self->actions.count;
    SD_TRY(sd_check_stack(self->run));
    SD_TRY(sd_count_node(self->run));
    SD_TRY(world->ops->actions(world, sd_state_table_get(&self->met, index), &self->actions));
    size_t end = self->actions.count;
    *found = (appraisal){-INFINITY};
    if (first == end) {
        found->value = sd_terminal_value(world, sd_state_table_get(&self->met, index));
        self->largest_reward = SD_MAX(self->largest_reward, fabs(found->value));
    }
    for (size_t i = first; i < end; i++) {
        appraisal choice = {0};
        SD_TRY(appraise_action(self, index, self->actions.items[i], left, &choice));
        SD_TRY(SD_PUSH(self->run, self->q, choice.value));
        found->value = SD_MAX(found->value, choice.value);
        found->is_cut |= choice.is_cut;
    }
    SD_TRY(sd_refuse_overflow(self->run, &found->value, 1, &(uint32_t){0}));
    self->largest_value = SD_MAX(self->largest_value, fabs(found->value));
    self->expanded += !self->is_expanded.items[index];
    self->is_expanded.items[index] = true;
    trace_visit(self, index, left, found->value);
    return SD_OK;
}

static sd_status appraise_state(searcher *self, uint32_t index, uint64_t left, appraisal *found) {
    *found = (appraisal){.is_cut = true};
    if (left == self->base) {
        if (left > 0) *found = self->at_base[index];
        return SD_OK;
    }
    uint32_t entry;
    SD_TRY(sd_state_table_add(self->run, &self->memo, &(sd_word){left << 32 | index}, &entry));
    if (entry == self->appraisals.count) {
        size_t actions = self->actions.count, values = self->q.count;
        SD_TRY(SD_PUSH(self->run, self->appraisals, *found));
        SD_TRY(expand(self, index, left, found));
        self->actions.count = actions;
        self->q.count = values;
        self->appraisals.items[entry] = *found;
    }
    *found = self->appraisals.items[entry];
    return SD_OK;
}

/* Appraises the bottom of the tree a level at a time, which takes no stack and no memo. */
static sd_status raise_base(searcher *self, uint64_t base) {
    if (!self->at_base) {
        sd_state_table_release(&self->memo);
        SD_VEC_FREE(self->appraisals);
        SD_TRY(SD_ALLOC(self->run, self->at_base, self->met.count));
        SD_TRY(SD_ALLOC(self->run, self->above_base, self->met.count));
    }
    for (; self->base < base; self->base++) {
        appraisal *level = self->above_base;
        for (uint32_t index = 0; index < self->met.count; index++) {
            SD_TRY(expand(self, index, self->base + 1, &level[index]));
            self->actions.count = self->q.count = 0;
        }
        self->above_base = self->at_base;
        self->at_base = level;
    }
    return SD_OK;
}

/* No depth shows that a value grows for ever, but the loops of a finite world do. */
static sd_status refuse_unbounded(searcher *self) {
    sd_mdp mdp;
    SD_TRY(sd_mdp_compile(self->world, sd_state_table_get(&self->met, 0), 1, &mdp));
    sd_bellman problem = sd_bellman_of(&mdp.sparse, 1);
    uint32_t culprit = SD_NO_ID;
    sd_status status = sd_loops_merge(self->run, &problem, true, &(sd_loops){0}, &culprit);
    return status == SD_INVALID ? sd_mdp_blame(&mdp, culprit) : status;
}

/* Takes the root's actions from the stacks. Ties go to the first or, with `keeps_pick`, to the last
 * depth's pick: where putting a reward off costs nothing, that is the one that collects it. */
static sd_status record(searcher *self, double rounding, bool keeps_pick, sd_lookahead *result) {
    size_t count = self->actions.count;
    SD_TRY(SD_RESERVE(self->run, result->actions, count));
    SD_TRY(SD_RESERVE(self->run, result->q, count));
    double best = -INFINITY;
    for (size_t i = 0; i < count; i++) best = SD_MAX(best, self->q.items[i]);
    sd_action held = keeps_pick ? result->action : SD_NO_ACTION;
    result->action = SD_NO_ACTION;
    for (size_t i = 0; i < count; i++) {
        result->actions.items[i] = self->actions.items[i];
        result->q.items[i] = self->q.items[i];
        bool is_wanted = result->action == SD_NO_ACTION || self->actions.items[i] == held;
        if (is_wanted && self->q.items[i] >= best - 2 * rounding)
            result->action = self->actions.items[i];
    }
    result->actions.count = result->q.count = count;
    self->actions.count = self->q.count = 0;
    return SD_OK;
}

/* A bound on what the steps beyond `depth` can add, once every state has shown its rewards. */
static double beyond(const searcher *self, uint64_t depth, uint64_t horizon) {
    double discount = self->discount;
    if (self->expanded < self->met.count) return INFINITY;
    double steps = horizon == SD_NO_HORIZON ? INFINITY : (double)(horizon - depth);
    double weight = pow(discount, (double)depth) * sd_discounted_steps(discount, steps);
    return self->largest_reward == 0 ? 0 : isnan(weight) ? INFINITY : weight * self->largest_reward;
}

static void report(searcher *self, const sd_lookahead *result) {
    sd_writer *out = sd_progress_begin(self->run, true);
    if (!out) return;
    sd_write_int(sd_key(out, "depth"), (int64_t)result->depth);
    sd_write_real(sd_key(out, "value"), result->value);
    if (result->action != SD_NO_ACTION)
        sd_write_label(sd_key(out, "action"),
                       self->world->ops->action_label(self->world, result->action));
    if (isfinite(result->error_bound))
        sd_write_real(sd_key(out, "error_bound"), result->error_bound);
}

static sd_status deepen(searcher *self, double tolerance, uint64_t horizon, sd_lookahead *result) {
    bool is_endless = horizon == SD_NO_HORIZON && self->discount == 1;
    /* A trace shows one search where it can. */
    uint64_t depth = self->run->trace && horizon != SD_NO_HORIZON ? horizon : 1;
    for (;; depth = SD_MIN(depth + 1 + depth / 2, horizon)) {
        appraisal root;
        bool has_base = depth > DEEP && self->expanded == self->met.count;
        if (has_base && is_endless && self->base == 0) SD_TRY(refuse_unbounded(self));
        if (has_base) SD_TRY(raise_base(self, depth - 1));
        else if (depth > UINT32_MAX) return sd_run_stop(self->run, SD_STOP_MEMORY);
        SD_TRY(expand(self, 0, depth, &root));
        double rounding = ((double)self->most_outcomes + 4) * DBL_EPSILON * self->largest_value *
                          SD_MAX(self->discount, 1) *
                          sd_discounted_steps(self->discount, (double)depth);
        bool is_whole = !root.is_cut || depth == horizon || self->discount == 0;
        double unseen = is_whole ? 0 : beyond(self, depth, horizon);
        bool is_still = is_endless && self->expanded == self->met.count &&
                        depth > self->met.count &&
                        fabs(root.value - result->value) <= SD_MAX(tolerance / 4, rounding);
        SD_TRY(record(self, rounding, is_endless && root.is_cut, result));
        result->depth = depth;
        result->value = root.value;
        result->error_bound = unseen + rounding;
        result->is_settled =
            is_whole || (horizon == SD_NO_HORIZON && unseen <= SD_MAX(tolerance / 2, rounding));
        report(self, result);
        if (result->is_settled || is_still) return SD_OK;
    }
}

sd_status sd_expectimax(sd_world *world, const sd_word *start, sd_mdp_goal goal, uint64_t horizon,
                        sd_lookahead *result) {
    searcher self = {world->run, world, goal.discount, .met = {world->words}, .memo = {1}};
    uint32_t root;
    *result = (sd_lookahead){.action = SD_NO_ACTION, .error_bound = INFINITY};
    SD_TRY(meet(&self, start, &root));
    sd_status status = deepen(&self, goal.tolerance, horizon, result);
    sd_state_table_release(&self.met);
    sd_state_table_release(&self.memo);
    SD_VEC_FREE(self.appraisals);
    return status;
}
