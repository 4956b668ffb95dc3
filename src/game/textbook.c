#include "game/textbook.h"

#include "core/trace.h"

#include <stdlib.h>
#include <string.h>

enum { PATH_BUCKETS = 1024 };

typedef struct window {
    double alpha, beta;
} window;

static const window whole = {-INFINITY, INFINITY};

typedef struct ranked {
    double key;
    uint32_t choice;
} ranked;

typedef SD_VEC(uint32_t) choices;

/* One state on the path. A frame's lists stay put while deeper frames are used. */
typedef struct frame {
    struct frame *parent, *deeper;
    const sd_word *state;
    sd_mover mover;
    sd_actions actions;
    SD_VEC(ranked) order;
    SD_VEC(double) odds;
    sd_steps steps;
    uint32_t choice;      /* the action being searched, */
    size_t outcome;       /* and which of its steps */
    double *mean, *found; /* room for the values of an action, and of one outcome */
    choices *line;        /* from the last move back */
    uint32_t ply;
    uint64_t hash;
    struct frame *same_bucket;
    uint32_t chances; /* how many random events lie on the path above */
} frame;

typedef struct walk {
    const sd_game *game;
    sd_run *run;
    uint32_t utilities;
    sd_textbook settings;
    sd_game_answer *answer;
    bool is_quiet; /* a side search, which is neither counted nor traced */
    bool has_guessed, has_repeated;
    sd_random random;
    frame **on_path; /* by hash; NULL if positions cannot repeat, or the depth is limited */
} walk;

/* What the compiler is told about an instance of the walk. */
typedef struct shape {
    bool is_plain;  /* in the model's order, counted and not traced, and not of a tree */
    bool is_single; /* there is one utility, so values can stay in registers */
} shape;

static const shape any_shape = {false, false};

typedef sd_status expand_fn(walk *self, frame *at, int depth, double alpha, double beta,
                            double *values);
static expand_fn expand_any, expand_plain, expand_single;

SD_INLINE uint32_t width_of(const walk *self, shape known) {
    return known.is_single ? 1 : self->utilities;
}

static sd_status make_frame(walk *self, frame *parent, frame **made) {
    SD_TRY(SD_ALLOC(self->run, *made, 1));
    frame *at = *made;
    at->parent = parent;
    at->ply = parent ? parent->ply + 1 : 0;
    SD_TRY(SD_ALLOC(self->run, at->mean, 2 * self->utilities));
    at->found = at->mean + self->utilities;
    return SD_ALLOC(self->run, at->line, 1);
}

static void write_path(const walk *self, const frame *at, sd_writer *out) {
    const frame *step = at;
    while (step->parent) step = step->parent;
    for (; step != at; step = step->deeper) {
        sd_game_write_action(self->game, step->actions.items[step->choice], out);
        if (step->steps.list.count > 1) sd_write_int(out, (int64_t)step->outcome);
    }
}

/* Begins an event at a state, or with `action` at its child. */
static sd_writer *begin_event(const walk *self, const char *name, const frame *at,
                              const sd_action *action) {
    sd_writer *event = self->is_quiet ? NULL : sd_trace_begin(self->run, name);
    if (!event) return NULL;
    sd_begin_array(sd_key(event, "path"));
    write_path(self, at, event);
    if (action) sd_game_write_action(self->game, *action, event);
    sd_end_array(event);
    return event;
}

static void trace_window(const walk *self, const char *name, const frame *at,
                         const sd_action *action, window bounds) {
    sd_writer *event = begin_event(self, name, at, action);
    if (!event) return;
    sd_write_real(sd_key(event, "alpha"), sd_game_plain(self->game, bounds.alpha));
    sd_write_real(sd_key(event, "beta"), sd_game_plain(self->game, bounds.beta));
    sd_trace_end(self->run);
}

static void trace_value(const walk *self, const frame *at, const double *values) {
    sd_writer *event = begin_event(self, "value", at, NULL);
    if (!event) return;
    sd_write_real(sd_key(event, "value"), sd_game_plain(self->game, values[0]));
    if (self->utilities > 1) sd_game_write_values(self->game, values, sd_key(event, "values"));
    sd_trace_end(self->run);
}

SD_INLINE sd_status visit(walk *self, frame *at, int depth, window bounds, double *values,
                          shape known) {
    const sd_game *game = self->game;
    bool is_quiet = !known.is_plain && self->is_quiet, is_tree = !known.is_plain && game->tree;
    SD_TRY(is_quiet ? sd_tick(self->run, 4) : sd_count_node(self->run));
    if (!known.is_plain && self->run->trace) trace_window(self, "visit", at, NULL, bounds);
    at->line->count = 0;
    bool is_over;
    SD_TRY(sd_game_look(game, at->state, depth, &at->actions, &is_over));
    /* Only in a tree can the horizon depend on the mover. */
    if (!is_over && (depth > 0 || is_tree)) SD_TRY(sd_game_mover(game, at->state, &at->mover));
    if (is_over) {
        self->answer->leaves += !is_quiet;
        SD_TRY(sd_game_utility(game, at->state, values));
    } else if (is_tree ? sd_game_is_horizon(game, at->state, at->mover, depth) : depth <= 0) {
        self->answer->leaves += !is_quiet;
        self->has_guessed = true;
        SD_TRY(known.is_single ? sd_game_evaluate_one(game, at->state, 0, values)
                               : sd_game_evaluate(game, at->state, values));
    } else {
        expand_fn *expand = known.is_single  ? expand_single
                            : known.is_plain ? expand_plain
                                             : expand_any;
        SD_TRY(expand(self, at, depth, bounds.alpha, bounds.beta, values));
    }
    if (!known.is_plain && self->run->trace) trace_value(self, at, values);
    return SD_OK;
}

/* Adds a share of `values` to `sum`, which starts from 0 if this is the first term. */
SD_INLINE void add_term(uint32_t width, size_t term, double share, const double *values,
                        double *sum) {
    for (uint32_t i = 0; i < width; i++) sum[i] = (term ? sum[i] : 0) + share * values[i];
}

/* Sets `mean` to the average over an action's outcomes. */
SD_INLINE sd_status try_action(walk *self, frame *at, uint32_t choice, int depth, window bounds,
                               double *mean, shape known) {
    const sd_game *game = self->game;
    at->choice = choice;
    SD_TRY(sd_game_outcomes(game, at->state, at->actions.items[choice], &at->steps));
    frame *child = at->deeper;
    size_t count = at->steps.list.count;
    double one, *found = known.is_single ? &one : at->found;
    depth = sd_game_deeper(known.is_plain ? (sd_mover){0} : at->mover, depth);
    child->chances = at->chances + (count > 1 || !at->mover.sign);
    child->state = at->steps.states.items;
    if (count == 1) {
        SD_TRY(visit(self, child, depth, bounds, known.is_single ? found : mean, known));
        if (known.is_single) *mean = *found;
        return SD_OK;
    }
    for (size_t i = 0; i < count; i++, child->state += game->world->words) {
        at->outcome = i;
        SD_TRY(visit(self, child, depth, whole, found, known));
        add_term(width_of(self, known), i, at->steps.list.items[i].probability, found, mean);
    }
    child->line->count = 0;
    return SD_OK;
}

/* The same into the frame's `mean`, exactly, and without a trace or a count. */
static sd_status peek_action(const walk *self, frame *at, uint32_t choice, int depth,
                             bool *has_guessed) {
    walk quiet = *self;
    quiet.is_quiet = true;
    quiet.settings.order = SD_ORDER_MODEL;
    SD_TRY(try_action(&quiet, at, choice, depth, whole, at->mean, any_shape));
    *has_guessed = quiet.has_guessed;
    return SD_OK;
}

static int by_key(const void *first, const void *second) {
    const ranked *a = first, *b = second;
    if (a->key != b->key) return a->key < b->key ? -1 : 1;
    return a->choice < b->choice ? -1 : 1;
}

static sd_status order_actions(walk *self, frame *at, int depth) {
    sd_child_order order = self->settings.order;
    SD_TRY(SD_RESERVE(self->run, at->order, at->actions.count));
    for (uint32_t choice = 0; choice < at->actions.count; choice++) {
        double key = -(double)choice;
        if (order == SD_ORDER_RANDOM) key = sd_random_unit(&self->random);
        if (order == SD_ORDER_BEST || order == SD_ORDER_WORST || order == SD_ORDER_EVALUATION) {
            bool has_guessed;
            SD_TRY(peek_action(self, at, choice, order == SD_ORDER_EVALUATION ? 1 : depth,
                               &has_guessed));
            key = (order == SD_ORDER_WORST ? 1 : -1) * at->mover.sign * at->mean[at->mover.utility];
        }
        at->order.items[choice] = (ranked){key, choice};
    }
    qsort(at->order.items, at->actions.count, sizeof(ranked), by_key);
    return SD_OK;
}

/* The choice that is searched in this place. */
SD_INLINE uint32_t choice_at(const walk *self, const frame *at, size_t place) {
    return self->settings.order == SD_ORDER_MODEL ? (uint32_t)place : at->order.items[place].choice;
}

/* Makes the state's line that of the action last searched. */
SD_INLINE sd_status adopt_line(walk *self, frame *at) {
    if (at->ply >= (self->game->wants_line ? SD_MAX_LINE : 1)) return SD_OK;
    choices *line = at->deeper->line;
    at->deeper->line = at->line;
    at->line = line;
    return SD_PUSH(self->run, *line, at->choice);
}

static sd_status publish(const walk *self, const frame *root, const double *values) {
    sd_game_answer *answer = self->answer;
    const choices *line = root->line;
    memcpy(answer->values, values, self->utilities * sizeof *values);
    answer->line_length = (uint32_t)line->count;
    for (size_t i = 0; i < line->count; i++) answer->line[i] = line->items[line->count - 1 - i];
    return sd_game_report(self->game, answer);
}

static void prune(walk *self, const frame *at, size_t first, window bounds) {
    if (self->is_quiet) return;
    self->answer->pruned += at->actions.count - first;
    for (size_t i = first; self->run->trace && i < at->actions.count; i++)
        trace_window(self, "prune", at, &at->actions.items[choice_at(self, at, i)], bounds);
}

/* The root is never searched by a plain instance. */
SD_INLINE sd_status choose(walk *self, frame *at, int depth, window bounds, double *values,
                           shape known) {
    const bool is_root = !known.is_plain && !at->parent, prunes = self->settings.prunes;
    double sign = at->mover.sign, one = 0, best = 0;
    if (!known.is_plain && self->settings.order != SD_ORDER_MODEL)
        SD_TRY(order_actions(self, at, depth));
    for (uint32_t i = 0; i < at->actions.count; i++) {
        double *mean = known.is_single ? &one : i == 0 ? values : at->mean;
        SD_TRY(try_action(self, at, known.is_plain ? i : choice_at(self, at, i), depth, bounds,
                          mean, known));
        double value = mean[known.is_single ? 0 : at->mover.utility];
        if (is_root && value > bounds.alpha && value < bounds.beta)
            self->answer->action_values[at->choice] = mean[0];
        if (i > 0 && sign * value <= best) continue;
        best = sign * value;
        if (mean != values) memcpy(values, mean, width_of(self, known) * sizeof *values);
        SD_TRY(adopt_line(self, at));
        if (is_root) SD_TRY(publish(self, at, values));
        if (!prunes) continue;
        if (sign > 0) bounds.alpha = SD_MAX(bounds.alpha, value);
        else bounds.beta = SD_MIN(bounds.beta, value);
        if (bounds.alpha < bounds.beta) continue;
        prune(self, at, i + 1, bounds);
        break;
    }
    return SD_OK;
}

SD_INLINE sd_status average(walk *self, frame *at, int depth, double *values, shape known) {
    double one = 0, *mean = known.is_single ? &one : at->mean;
    SD_TRY(SD_RESERVE(self->run, at->odds, at->actions.count));
    SD_TRY(sd_game_odds(self->game, at->state, &at->actions, at->odds.items));
    for (uint32_t choice = 0; choice < at->actions.count; choice++) {
        SD_TRY(try_action(self, at, choice, depth, whole, mean, known));
        add_term(width_of(self, known), choice, at->odds.items[choice], mean, values);
        if (!at->parent) self->answer->action_values[choice] = mean[0];
    }
    return SD_OK;
}

/* Whether the state is on the path above, and so worth 0. If not, adds it to the path. */
SD_INLINE bool is_repeated(walk *self, frame *at) {
    const sd_world *world = self->game->world;
    at->hash = sd_hash_words(at->state, world->words);
    frame **bucket = &self->on_path[at->hash % PATH_BUCKETS];
    for (const frame *earlier = *bucket; earlier; earlier = earlier->same_bucket) {
        if (earlier->hash != at->hash ||
            memcmp(earlier->state, at->state, world->words * sizeof(sd_word)) != 0)
            continue;
        self->has_repeated = true;
        self->has_guessed |=
            earlier->chances != at->chances || (world->utilities > 1 && !self->game->is_paranoid);
        return true;
    }
    at->same_bucket = *bucket;
    *bucket = at;
    return false;
}

SD_INLINE sd_status expand(walk *self, frame *at, int depth, window bounds, double *values,
                           shape known) {
    SD_TRY(sd_check_stack(self->run));
    if (SD_UNLIKELY(!at->deeper)) SD_TRY(make_frame(self, at, &at->deeper));
    if (self->on_path && is_repeated(self, at)) {
        memset(values, 0, self->utilities * sizeof *values);
        return SD_OK;
    }
    SD_TRY(at->mover.sign ? choose(self, at, depth, bounds, values, known)
                          : average(self, at, depth, values, known));
    if (self->on_path) self->on_path[at->hash % PATH_BUCKETS] = at->same_bucket;
    return SD_OK;
}

static sd_status expand_single(walk *self, frame *at, int depth, double alpha, double beta,
                               double *values) {
    return expand(self, at, depth, (window){alpha, beta}, values, (shape){true, true});
}

static sd_status expand_plain(walk *self, frame *at, int depth, double alpha, double beta,
                              double *values) {
    return expand(self, at, depth, (window){alpha, beta}, values, (shape){true, false});
}

static sd_status expand_any(walk *self, frame *at, int depth, double alpha, double beta,
                            double *values) {
    if (at->parent && !self->game->tree && !self->is_quiet && !self->run->trace &&
        self->settings.order == SD_ORDER_MODEL)
        return (self->utilities == 1 ? expand_single : expand_plain)(self, at, depth, alpha, beta,
                                                                     values);
    return expand(self, at, depth, (window){alpha, beta}, values, any_shape);
}

/* Pruning leaves only bounds on some actions. And an action that leads back to the start is worth
 * what the start is, rather than the 0 of a repetition. */
static sd_status value_actions(walk *self, frame *root) {
    double *values = self->answer->action_values;
    for (uint32_t choice = 0; self->has_repeated && choice < root->actions.count; choice++)
        values[choice] = NAN;
    for (uint32_t choice = 0; choice < root->actions.count; choice++) {
        if (!isnan(values[choice])) continue;
        SD_TRY(peek_action(self, root, choice, self->game->depth, &self->has_guessed));
        values[choice] = root->mean[0];
    }
    return SD_OK;
}

sd_status sd_game_textbook(const sd_game *game, sd_memo_table *table, const void *settings,
                           sd_game_answer *answer) {
    sd_run *run = game->world->run;
    walk self = {game, run, game->world->utilities, *(const sd_textbook *)settings, answer};
    self.random = sd_random_seed(run->seed, 0);
    if (!game->tree && !game->mnk && game->depth == SD_NO_DEPTH)
        SD_TRY(SD_ALLOC(run, self.on_path, PATH_BUCKETS));
    frame *root;
    double *values;
    SD_TRY(SD_ALLOC(run, values, self.utilities));
    SD_TRY(make_frame(&self, NULL, &root));
    SD_TRY(make_frame(&self, root, &root->deeper));
    root->state = game->start;
    SD_TRY(visit(&self, root, game->depth, whole, values, any_shape));
    SD_TRY(publish(&self, root, values));
    if (game->depth != SD_NO_DEPTH) answer->depth = game->depth;
    if (game->wants_action_values) SD_TRY(value_actions(&self, root));
    answer->is_proved = !self.has_guessed;
    return SD_OK;
}
