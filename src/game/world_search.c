/* Alpha-beta bound to any world: extra turns, several opponents who act as one, and chance. */
#include "game/deepening.h"

#include <float.h>

enum { HISTORY_SLOTS = 1024, PATH_SLOTS = 4096, CYCLE_REACH = 256, FEW_MISSES = 256 };

/* Lists that belong to one ply, so that deeper plies never move them. */
typedef struct frame {
    sd_actions actions;
    sd_steps steps;
    SD_VEC(uint64_t) ranks; /* a move's promise above its choice; 0 once taken */
    SD_VEC(sd_word) key;    /* where the table is layered */
    struct frame *deeper;
} frame;

typedef double score;

typedef struct searcher {
    sd_run *run;
    sd_memo_table *table;
    sd_status status;
    const sd_game *game;
    double low, high; /* of any value, evaluations included */
    bool saw_cycle, is_layered;
    uint64_t hits, misses; /* in the table, by the current search */
    frame root;
    uint32_t history[2][HISTORY_SLOTS]; /* the work that each side's action has cut short */
    uint16_t on_path[PATH_SLOTS];       /* how many positions above, by hash */
} searcher;

typedef struct position {
    const sd_word *state;
    uint64_t hash;
    int sign; /* 1 if player 0 is to move, else -1 */
    uint32_t best;
    frame *lists;
    const struct position *parent;
    const sd_word *key; /* in the table, */
    uint64_t key_hash;  /* with its hash */
} position;

typedef struct move_list {
    uint64_t *ranks;
    uint32_t count, taken;
} move_list;

#define SEARCH static
#include "game/alphabeta.h"

#define NO_MOVE UINT32_MAX

static window for_side(int sign, double low, double high) {
    return sign > 0 ? (window){low, high} : (window){-high, -low};
}

static uint32_t *history_of(searcher *self, const position *at, uint32_t choice) {
    return &self->history[at->sign < 0][at->lists->actions.items[choice] % HISTORY_SLOTS];
}

/* A memo from a deeper search is usually the better guess, and a proof holds at any depth. But a
 * caller who fixes the depth wants the value at that depth; and where play can go round in circles,
 * only a proof that fits within the depth makes headway towards the win. */
static bool recall(const searcher *self, const sd_memo *memo, int depth, rating *known) {
    bool is_fixed = self->game->depth != SD_NO_DEPTH;
    *known = (rating){memo->value, memo->is_proved};
    if (memo->depth <= depth) return memo->depth == depth || memo->is_proved;
    known->is_proved &= !self->saw_cycle;
    return !is_fixed && !(self->saw_cycle && memo->is_proved);
}

/* At a fixed depth, a position that lines of several lengths reach has a value for each. So a key
 * is the state and a layer: 0 for the deepest memo, and for any other its depth. */
static bool needs_layers(const sd_game *game) { return game->depth != SD_NO_DEPTH && !game->mnk; }

static void find_in_layer(const searcher *self, position *at, int layer, sd_memo *memo) {
    uint32_t words = self->game->world->words;
    sd_word *key = at->lists->key.items;
    for (uint32_t i = 0; i < words; i++) key[i] = at->state[i];
    key[words] = (sd_word)layer;
    at->key = key;
    at->key_hash = sd_hash_words(key, words + 1);
    sd_memo_find(self->table, key, at->key_hash, memo);
}

/* Also sets the key under which the position is to be remembered. */
SD_INLINE sd_status find_memo(const searcher *self, position *at, int depth, sd_memo *memo) {
    if (!self->is_layered) {
        sd_memo_find(self->table, at->key, at->key_hash, memo);
        return SD_OK;
    }
    SD_TRY(SD_RESERVE(self->run, at->lists->key, self->table->key_words));
    find_in_layer(self, at, 0, memo);
    if (depth == 0 || memo->depth <= depth) return SD_OK;
    sd_memo deepest = *memo;
    find_in_layer(self, at, depth, memo);
    if (!memo->bound) *memo = deepest; /* for its move */
    return SD_OK;
}

static sd_status rank_moves(searcher *self, const position *at, uint32_t hint, move_list *moves) {
    frame *lists = at->lists;
    *moves = (move_list){.count = (uint32_t)lists->actions.count};
    SD_TRY(SD_RESERVE(self->run, lists->ranks, moves->count));
    moves->ranks = lists->ranks.items;
    for (uint32_t i = 0; i < moves->count; i++)
        moves->ranks[i] = (uint64_t)(i == hint ? UINT32_MAX : *history_of(self, at, i)) << 32 | ~i;
    return lists->deeper ? SD_OK : SD_ALLOC(self->run, lists->deeper, 1);
}

static void watch_for_cycle(searcher *self, const position *at) {
    const position *earlier = self->on_path[at->hash % PATH_SLOTS] ? at->parent : NULL;
    for (int i = 0; earlier && i < CYCLE_REACH && !self->saw_cycle; i++, earlier = earlier->parent)
        self->saw_cycle = earlier->hash == at->hash;
}

OPERATION bool settle(searcher *self, position *at, int depth, window bounds, move_list *moves,
                      rating *best) {
    const sd_game *game = self->game;
    window possible = for_side(at->sign, self->low, self->high);
    if (possible.beta <= bounds.alpha || possible.alpha >= bounds.beta) {
        *best = (rating){possible.beta <= bounds.alpha ? possible.beta : possible.alpha, true};
        return true;
    }
    sd_memo memo;
    if (!succeeds(self, find_memo(self, at, depth, &memo))) return true;
    self->hits += memo.bound != SD_NO_BOUND;
    self->misses += memo.bound == SD_NO_BOUND;
    if (memo.bound) watch_for_cycle(self, at);
    if (answers(&memo, bounds) && recall(self, &memo, depth, best)) {
        at->best = memo.move;
        return true;
    }
    bool is_over;
    if (!succeeds(self, sd_game_look(game, at->state, depth, &at->lists->actions, &is_over)))
        return true;
    if (is_over || depth == 0) {
        double value = 0;
        succeeds(self, is_over ? sd_game_utility(game, at->state, &value)
                               : sd_game_evaluate(game, at->state, &value));
        *best = (rating){at->sign * value, is_over};
        return true;
    }
    *best = (rating){-INFINITY, true};
    return !succeeds(self, sd_check_stack(self->run)) ||
           !succeeds(self, rank_moves(self, at, memo.bound ? memo.move : NO_MOVE, moves));
}

OPERATION bool next_move(move_list *moves, uint32_t *move) {
    enum { SORTED_MOVES = 32 }; /* past these, order is not worth a scan for each */
    if (moves->taken == moves->count) return false;
    uint64_t *rest = moves->ranks + moves->taken, *top = rest;
    for (uint64_t *rank = rest; moves->taken < SORTED_MOVES && rank < moves->ranks + moves->count;
         rank++)
        if (*rank > *top) top = rank;
    *move = ~(uint32_t)*top;
    *top = *rest;
    moves->taken++;
    return true;
}

OPERATION uint32_t oriented(const searcher *self, const position *at, uint32_t move) {
    return move;
}

/* A model need not say whose turn it is once the game is over. */
static sd_status find_side(const searcher *self, position *at) {
    sd_mover mover = {.sign = 1};
    sd_status status = sd_game_mover(self->game, at->state, &mover);
    at->sign = mover.sign;
    if (status != SD_INVALID) return status;
    SD_TRY(sd_game_actions(self->game, at->state, &at->lists->actions));
    return at->lists->actions.count ? SD_INVALID : SD_OK;
}

static sd_status enter(const searcher *self, const sd_word *state, const position *parent,
                       frame *lists, position *at) {
    uint32_t words = self->game->world->words;
    uint64_t hash = sd_hash_words(state, words);
    *at = (position){state, hash, 1, NO_MOVE, lists, parent, state, hash};
    SD_TRY(sd_tick(self->run, words));
    return find_side(self, at);
}

/* Searches one outcome of the last move, for the player who made it. */
static rating try_outcome(searcher *self, const position *at, size_t outcome, int depth,
                          window bounds) {
    position child;
    const sd_word *state = sd_game_entered(self->game, &at->lists->steps, outcome);
    if (!succeeds(self, enter(self, state, at, at->lists->deeper, &child))) return (rating){0};
    int turn = at->sign * child.sign;
    self->on_path[at->hash % PATH_SLOTS]++;
    rating found = search(self, &child, depth - 1, for_side(turn, bounds.alpha, bounds.beta));
    self->on_path[at->hash % PATH_SLOTS]--;
    found.value *= turn;
    return found;
}

/* Averages the outcomes, and stops once those that are left cannot bring the average into the
 * window. An outcome's own window is a little wide, so that rounding never cuts wrongly. */
static rating try_outcomes(searcher *self, const position *at, int depth, window bounds) {
    const sd_steps *steps = &at->lists->steps;
    window possible = for_side(at->sign, self->low, self->high);
    bool is_bounded = isfinite(possible.beta - possible.alpha);
    double slack = 1e-9 * (possible.beta - possible.alpha), rest = 1;
    rating total = {0, true};
    for (size_t i = 0; i < steps->list.count && self->status == SD_OK; i++) {
        double chance = steps->list.items[i].probability;
        rest = i + 1 < steps->list.count ? rest - chance : 0;
        window needed = {-INFINITY, INFINITY};
        if (is_bounded)
            needed = (window){(bounds.alpha - slack - total.value - rest * possible.beta) / chance,
                              (bounds.beta + slack - total.value - rest * possible.alpha) / chance};
        rating found = try_outcome(self, at, i, depth, needed);
        total = (rating){total.value + chance * found.value, total.is_proved && found.is_proved};
        if (found.value > needed.alpha && found.value < needed.beta) continue;
        total.value += rest * (found.value <= needed.alpha ? possible.beta : possible.alpha);
        break;
    }
    return total;
}

OPERATION rating try_move(searcher *self, position *at, const move_list *moves, uint32_t move,
                          int depth, window bounds) {
    frame *lists = at->lists;
    sd_action action = lists->actions.items[move];
    if (!succeeds(self, sd_game_outcomes(self->game, at->state, action, &lists->steps)))
        return (rating){0};
    return lists->steps.list.count == 1 ? try_outcome(self, at, 0, depth, bounds)
                                        : try_outcomes(self, at, depth, bounds);
}

OPERATION score null_beta(const searcher *self, window bounds) {
    double above = bounds.alpha + (fabs(bounds.alpha) * DBL_EPSILON + DBL_MIN);
    return self->game->world->has_chance || !(above < bounds.beta) ? bounds.beta : above;
}

OPERATION bool is_unbeatable(const searcher *self, const position *at, rating found) {
    const sd_game *game = self->game;
    window possible = game->depth == SD_NO_DEPTH ? for_side(at->sign, game->low, game->high)
                                                 : for_side(at->sign, self->low, self->high);
    return found.is_proved && found.value >= possible.beta;
}

OPERATION void remember(searcher *self, const position *at, int depth, rating found,
                        sd_memo_bound bound, unsigned work) {
    if (bound != SD_UPPER_BOUND) {
        uint32_t *history = history_of(self, at, at->best);
        *history = SD_MIN(*history + work * work, UINT32_MAX / 2);
    }
    window possible = for_side(at->sign, self->low, self->high);
    if (bound == SD_LOWER_BOUND ? found.value >= possible.beta : found.value <= possible.alpha)
        bound = SD_EXACT;
    sd_memo memo = {found.value,    at->best,  (int16_t)depth,
                    (uint8_t)bound, work & 31, found.is_proved};
    succeeds(self, sd_memo_store(self->table, at->key, at->key_hash, memo));
}

static sd_status rate(void *context, const sd_word *state, int depth, sd_rating *result) {
    searcher *self = context;
    position at;
    self->hits = self->misses = 0;
    SD_TRY(enter(self, state, NULL, &self->root, &at));
    rating found = search(self, &at, depth, (window){-INFINITY, INFINITY});
    *result = (sd_rating){at.sign * found.value, at.best,         at.best != NO_MOVE,
                          found.is_proved,       found.is_proved, self->saw_cycle};
    result->staleness = (double)self->hits / (double)(self->misses + FEW_MISSES);
    return self->status;
}

static sd_status open_searcher(const sd_game *game, sd_memo_table *table, void **context) {
    searcher *self;
    SD_TRY(SD_ALLOC(game->world->run, self, 1));
    self->run = game->world->run;
    self->table = table;
    self->game = game;
    self->is_layered = needs_layers(game);
    self->low = fmin(game->low, game->evaluation_low);
    self->high = fmax(game->high, game->evaluation_high);
    *context = self;
    return SD_OK;
}

static sd_status make_table(const sd_game *game, sd_memo_table *table) {
    return sd_memo_table_init(game->world->run, game->world->words + needs_layers(game), table);
}

const sd_rater sd_world_rater = {make_table, open_searcher, rate};
