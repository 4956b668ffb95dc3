#include "mdp/expectimax.h"

#include "core/progress.h"
#include "core/trace.h"
#include "mdp/horizon.h"
#include "mdp/lister.h"
#include "mdp/loops.h"

enum {
    DEEP = 4096, /* a deeper search starts from a base, if it can */
    PAGE = 32,   /* states that share an entry of the memo */
};

typedef struct appraisal {
    double value;
    bool is_cut; /* play goes on beyond the depth on some path */
} appraisal;

/* The appraisals of neighbouring states, for one number of steps left. */
typedef struct page {
    uint32_t known, cut; /* a bit for each */
    double values[PAGE];
} page;

/* A state that another can enter, and the first action that can enter it. */
typedef struct child {
    uint32_t state;
    sd_action action;
} child;

/* The world is asked for a state's outcomes only once. They are kept as a row of `lister`, in which
 * an entry's target is its place among the state's children. */
typedef struct node {
    uint32_t row; /* SD_NO_ID until then */
    uint32_t first_child, children;
    uint32_t mention; /* 1 + its latest index in the searcher's `children`, or 0 */
} node;

typedef struct searcher {
    sd_run *run;
    sd_world *world;
    double discount;
    sd_state_table met;
    SD_VEC(node) nodes; /* by state met */
    SD_VEC(child) children;
    sd_lister lister;
    size_t unopened;     /* states that play can enter, and that have no row yet */
    sd_state_table memo; /* of the steps left and a page's number, in one word */
    SD_VEC(page) pages;
    /* Once every state has been met, the tree is cut where `base` steps are left. */
    uint64_t base;
    appraisal *at_base, *above_base; /* by state met */
    /* Stacks, with a part for each state on the path. */
    sd_actions path;      /* kept only for a trace */
    SD_VEC(double) later; /* the children's values */
    /* The greatest so far. */
    double largest_reward, largest_value;
    uint32_t longest_row;
} searcher;

static sd_status adopt_children(searcher *self, node *parent, uint32_t choice) {
    sd_sparse *rows = &self->lister.builder.sparse;
    for (uint32_t i = rows->first_entry[choice]; i < rows->first_entry[choice + 1]; i++) {
        node *entered = &self->nodes.items[rows->target[i]];
        self->unopened += entered->mention == 0 && entered->row == SD_NO_ID;
        if (entered->mention <= parent->first_child) {
            SD_TRY(
                SD_PUSH(self->run, self->children, (child){rows->target[i], rows->action[choice]}));
            entered->mention = parent->first_child + ++parent->children;
        }
        rows->target[i] = entered->mention - 1 - parent->first_child;
    }
    self->longest_row = SD_MAX(self->longest_row, sd_sparse_length(rows, choice));
    self->largest_reward = SD_MAX(self->largest_reward, fabs(rows->reward[choice]));
    return sd_tick(self->run, 1 + sd_sparse_length(rows, choice));
}

static sd_status open_node(searcher *self, uint32_t index) {
    const sd_sparse *rows = &self->lister.builder.sparse;
    SD_TRY(sd_lister_queue(&self->lister, sd_state_table_get(&self->met, index)));
    SD_TRY(sd_lister_write(&self->lister));
    while (self->nodes.count < self->met.count)
        SD_TRY(SD_PUSH(self->run, self->nodes, (node){SD_NO_ID}));
    node *opened = &self->nodes.items[index];
    opened->row = rows->states - 1;
    opened->first_child = (uint32_t)self->children.count;
    self->unopened--;
    for (uint32_t choice = rows->first_choice[opened->row]; choice < rows->choices; choice++)
        SD_TRY(adopt_children(self, opened, choice));
    return SD_OK;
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

static sd_status expand(searcher *self, uint32_t index, uint64_t left, appraisal *found);

SD_INLINE sd_status appraise(searcher *self, child next, uint64_t left, appraisal *found) {
    if (left == self->base) {
        *found = left > 0 ? self->at_base[next.state] : (appraisal){.is_cut = true};
        return SD_OK;
    }
    uint32_t number, place = next.state % PAGE;
    sd_word key = left << 32 | next.state / PAGE;
    SD_TRY(sd_state_table_add(self->run, &self->memo, &key, &number));
    if (number == self->pages.count) SD_TRY(SD_PUSH(self->run, self->pages, (page){0}));
    page *memo = &self->pages.items[number];
    if (memo->known >> place & 1) {
        *found = (appraisal){memo->values[place], memo->cut >> place & 1};
        return SD_OK;
    }
    if (self->run->trace) SD_TRY(SD_PUSH(self->run, self->path, next.action));
    SD_TRY(expand(self, next.state, left, found));
    if (self->run->trace) self->path.count--;
    memo = &self->pages.items[number];
    memo->values[place] = found->value;
    memo->known |= 1U << place;
    memo->cut |= (uint32_t)found->is_cut << place;
    return SD_OK;
}

/* Leaves the children's values just above the top of their stack. */
static sd_status expand(searcher *self, uint32_t index, uint64_t left, appraisal *found) {
    SD_TRY(sd_check_stack(self->run));
    SD_TRY(sd_count_node(self->run));
    if (self->nodes.items[index].row == SD_NO_ID) SD_TRY(open_node(self, index));
    node parent = self->nodes.items[index];
    size_t top = self->later.count;
    bool is_cut = false;
    SD_TRY(SD_RESERVE(self->run, self->later, top + parent.children + 1));
    self->later.count += parent.children;
    for (uint32_t i = 0; i < parent.children; i++) {
        appraisal below;
        SD_TRY(appraise(self, self->children.items[parent.first_child + i], left - 1, &below));
        self->later.items[top + i] = below.value;
        is_cut |= below.is_cut;
    }
    self->later.count = top;

    const sd_sparse *rows = &self->lister.builder.sparse;
    uint32_t first = rows->first_choice[parent.row], end = rows->first_choice[parent.row + 1];
    double best = -INFINITY;
    for (uint32_t choice = first; choice < end; choice++) {
        double q = sd_mdp_q(rows, choice, self->discount, self->later.items + top);
        best = SD_MAX(best, q);
    }
    if (!(fabs(best) <= self->largest_value)) {
        SD_TRY(sd_refuse_overflow(self->run, &best, 1, &(uint32_t){0}));
        self->largest_value = fabs(best);
    }
    *found = (appraisal){best, is_cut};
    if (self->run->trace) trace_visit(self, index, left, best);
    return sd_tick(self->run, rows->first_entry[end] - rows->first_entry[first]);
}

/* Appraises the bottom of the tree a level at a time, which takes no stack and no memo. */
static sd_status raise_base(searcher *self, uint64_t base) {
    if (!self->at_base) {
        sd_state_table_release(&self->memo);
        SD_VEC_FREE(self->pages);
        SD_TRY(SD_ALLOC(self->run, self->at_base, self->met.count));
        SD_TRY(SD_ALLOC(self->run, self->above_base, self->met.count));
    }
    for (; self->base < base; self->base++) {
        appraisal *level = self->above_base;
        for (uint32_t index = 0; index < self->met.count; index++)
            if (self->nodes.items[index].row != SD_NO_ID)
                SD_TRY(expand(self, index, self->base + 1, &level[index]));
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
    sd_status status =
        sd_free_loops_merge(self->run, &problem, true, &(sd_free_loops){0}, &culprit);
    return status == SD_INVALID ? sd_mdp_blame(&mdp, culprit) : status;
}

/* Follows the root's expansion. Ties go to the first action or, with `keeps_pick`, to the last
 * depth's pick: where putting a reward off costs nothing, that is the one that collects it. */
static sd_status record(searcher *self, double least, bool keeps_pick, sd_lookahead *result) {
    const sd_sparse *rows = &self->lister.builder.sparse;
    uint32_t count = sd_sparse_is_terminal(rows, 0) ? 0 : rows->first_choice[1];
    SD_TRY(SD_RESERVE(self->run, result->actions, count));
    SD_TRY(SD_RESERVE(self->run, result->q, count));
    sd_action held = keeps_pick ? result->action : SD_NO_ACTION;
    result->action = SD_NO_ACTION;
    for (uint32_t i = 0; i < count; i++) {
        result->actions.items[i] = rows->action[i];
        result->q.items[i] = sd_mdp_q(rows, i, self->discount, self->later.items);
        bool is_wanted = result->action == SD_NO_ACTION || rows->action[i] == held;
        if (is_wanted && result->q.items[i] >= least) result->action = rows->action[i];
    }
    result->actions.count = result->q.count = count;
    return SD_OK;
}

/* A bound on what the steps beyond `depth` can add, once every state has shown its rewards. */
static double beyond(const searcher *self, uint64_t depth, uint64_t horizon) {
    double discount = self->discount;
    if (self->unopened > 0) return INFINITY;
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
        bool has_base = depth > DEEP && self->unopened == 0;
        if (has_base && is_endless && self->base == 0) SD_TRY(refuse_unbounded(self));
        if (has_base) SD_TRY(raise_base(self, depth - 1));
        else if (depth > UINT32_MAX) return sd_run_stop(self->run, SD_STOP_MEMORY);
        SD_TRY(expand(self, 0, depth, &root));
        double rounding = ((double)self->longest_row + 4) * DBL_EPSILON * self->largest_value *
                          SD_MAX(self->discount, 1) *
                          sd_discounted_steps(self->discount, (double)depth);
        bool is_whole = !root.is_cut || depth == horizon || self->discount == 0;
        double unseen = is_whole ? 0 : beyond(self, depth, horizon);
        bool is_still = is_endless && self->unopened == 0 &&
                        depth > self->lister.builder.sparse.states &&
                        fabs(root.value - result->value) <= SD_MAX(tolerance / 4, rounding);
        SD_TRY(record(self, root.value - 2 * rounding, is_endless && root.is_cut, result));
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
    sd_run *run = world->run;
    searcher self = {run, world, goal.discount, .met = {world->words}, .unopened = 1, .memo = {1}};
    self.lister = (sd_lister){world, &self.met, {run}};
    *result = (sd_lookahead){.action = SD_NO_ACTION, .error_bound = INFINITY};
    SD_TRY(sd_state_table_add(run, &self.met, start, &(uint32_t){0}));
    SD_TRY(SD_PUSH(run, self.nodes, (node){SD_NO_ID}));
    sd_status status = deepen(&self, goal.tolerance, horizon, result);
    sd_sparse_release(&self.lister.builder.sparse);
    sd_state_table_release(&self.met);
    sd_state_table_release(&self.memo);
    SD_VEC_FREE(self.nodes);
    SD_VEC_FREE(self.children);
    SD_VEC_FREE(self.pages);
    return status;
}
