/* Alpha-beta bound to an m-n-k board of any size: exact, as an sd_prover, and selective, as an
 * sd_rater. A value is an evaluation, or beyond WON a score. */
#include "game/deepening.h"
#include "game/prover.h"
#include "model/mnk_board.h"

#include <stdlib.h>

enum {
    WON = 1 << 28,
    BEYOND = 2 * WON,
    CELL_BITS = 11,
    CENTRE_BITS = 3,
    MOST_URGENT = (1 << (32 - CELL_BITS - CENTRE_BITS)) - 1,
    /* A selective search tries this many moves, and past its depth so many more threats. */
    BREADTH = 7,
    WIDE_BREADTH = 12, /* at the root, or under gravity */
    THREAT_PLIES = 8,
};

typedef int score;

typedef struct searcher {
    sd_run *run;
    sd_memo_table *table;
    sd_status status;
    bool is_exact;
    sd_mnk_board board;
    uint8_t *closeness; /* of each cell to the centre, to break ties */
} searcher;

typedef struct position {
    uint64_t hash;
    int symmetry;
    bool is_root;
    bool is_forced, must_defend; /* the opponent has a threat, or can make two */
    uint32_t best;               /* a cell */
    int played[2];               /* the last move and the one before, if the search made them */
} position;

typedef struct move_list {
    uint32_t count, allowed;
    uint32_t ranks[SD_MNK_MAX_CELLS]; /* a move's promise above its cell */
} move_list;

#define SEARCH static
#include "game/alphabeta.h"

static score from_score(int exact) { return exact > 0 ? WON + exact : exact < 0 ? exact - WON : 0; }

static int to_score(score value) {
    return value > WON ? value - WON : value < -WON ? value + WON : 0;
}

/* The value of a win `plies` from now. */
static score win_in(const sd_mnk_board *board, int plies) {
    return from_score(sd_mnk_win_score(board->mnk->cells, board->stones + plies));
}

static bool conclude(position *at, int cell, score value, rating *best) {
    at->best = (uint32_t)cell;
    best->value = value;
    return true;
}

/* Wins and losses that are one or two moves away. Leaves the one move of a forced position. */
static bool settle_by_threats(const searcher *self, position *at, rating *best) {
    const sd_mnk_board *board = &self->board;
    int mover = board->stones & 1, cell = SD_MNK_NO_CELL;
    if (board->stones == board->mnk->cells) return conclude(at, cell, 0, best);
    if (sd_mnk_board_threats(board, mover, &cell))
        return conclude(at, cell, win_in(board, 1), best);
    int dangers = sd_mnk_board_threats(board, 1 - mover, &cell);
    if (dangers > 1) return conclude(at, cell, -win_in(board, 2), best);
    at->is_forced = dangers == 1;
    at->best = (uint32_t)cell;
    if (at->is_forced) return false;
    cell = sd_mnk_board_fork(board, mover);
    return cell != SD_MNK_NO_CELL && conclude(at, cell, win_in(board, 3), best);
}

static bool settle_by_bounds(const searcher *self, const position *at, window bounds,
                             rating *best) {
    const sd_mnk_board *board = &self->board;
    int mover = board->stones & 1;
    bool is_free = !board->mnk->gravity;
    score ceiling = from_score(sd_mnk_board_ceiling(board, mover));
    best->value = SD_MIN(ceiling, win_in(board, is_free && !at->is_forced ? 5 : 3));
    if (best->value <= bounds.alpha) return true;
    if (at->is_root) return false; /* a floor does not say which move earns it */
    ceiling = from_score(sd_mnk_board_ceiling(board, 1 - mover));
    best->value = -SD_MIN(ceiling, win_in(board, is_free ? 4 : 2));
    return best->value >= bounds.beta;
}

static void add_move(const searcher *self, int cell, int hint, move_list *moves) {
    int32_t urgency = SD_MIN(sd_mnk_board_urgency(&self->board, cell), MOST_URGENT - 1);
    uint32_t promise = (uint32_t)(cell == hint ? MOST_URGENT : urgency) << CENTRE_BITS;
    moves->ranks[moves->count++] = (promise | self->closeness[cell]) << CELL_BITS | (uint32_t)cell;
}

static bool share_a_line(const sd_mnk *mnk, int first, int second) {
    int across = abs(first / mnk->stride - second / mnk->stride);
    int up = abs(first % mnk->stride - second % mnk->stride);
    return (across == 0 || up == 0 || across == up) && SD_MAX(across, up) < mnk->k;
}

/* Past the depth, only threats are tried: after the first, those that build on the one before. */
static void list_threats(const searcher *self, const position *at, bool is_first,
                         move_list *moves) {
    const sd_mnk_board *board = &self->board;
    const sd_mnk_side *side = &board->sides[board->stones & 1];
    if (side->open[SD_MAX(board->mnk->k - 2, 0)] == 0) return;
    for (int cell = 0; cell < board->mnk->span; cell++)
        if (side->prospects[cell].forces && board->is_playable[cell] &&
            (is_first || share_a_line(board->mnk, cell, at->played[1])))
            add_move(self, cell, SD_MNK_NO_CELL, moves);
}

/* Facing a fork, a move that neither threatens nor enters one of the opponent's nearly full lines
 * loses as fast as any move can, so it is left out. So is a cell on no open line. */
static void list_moves(const searcher *self, bool must_defend, int hint, move_list *moves) {
    const sd_mnk_board *board = &self->board;
    const sd_mnk_prospect *first = board->sides[0].prospects, *second = board->sides[1].prospects;
    int spare = SD_MNK_NO_CELL;
    for (int cell = 0; cell < board->mnk->span; cell++) {
        if (!board->is_playable[cell]) continue;
        spare = cell;
        if (must_defend ? first[cell].forces + second[cell].forces > 0
                        : board->mnk->gravity || sd_mnk_board_urgency(board, cell) > 0)
            add_move(self, cell, hint, moves);
    }
    if (moves->count == 0) add_move(self, spare, hint, moves);
}

static bool settle_by_table(searcher *self, position *at, int depth, window bounds, int *hint,
                            rating *best) {
    const sd_mnk_board *board = &self->board;
    at->symmetry = sd_mnk_board_canonical(board);
    at->hash = sd_hash_words(board->images[at->symmetry], 2 * board->mnk->plane);
    sd_memo memo;
    sd_memo_find(self->table, board->images[at->symmetry], at->hash, &memo);
    if (!memo.bound) return false;
    *hint = sd_mnk_board_source(board, at->symmetry, (int)memo.move);
    return memo.depth >= depth && answers(&memo, bounds) &&
           conclude(at, *hint, (score)memo.value, best);
}

OPERATION bool settle(searcher *self, position *at, int depth, window bounds, move_list *moves,
                      rating *best) {
    const sd_mnk_board *board = &self->board;
    const sd_mnk *mnk = board->mnk;
    int hint = SD_MNK_NO_CELL;
    if (!succeeds(self, sd_tick(self->run, mnk->span / 8 + mnk->k * mnk->k / 4))) return true;
    if (settle_by_threats(self, at, best) || settle_by_bounds(self, at, bounds, best)) return true;
    at->must_defend = !at->is_forced && depth > 0 &&
                      sd_mnk_board_fork(board, ~board->stones & 1) != SD_MNK_NO_CELL;
    bool may_rest = depth <= 0 && !at->is_forced;
    best->value = may_rest ? sd_mnk_board_evaluate(board) : -BEYOND;
    if (may_rest && (best->value >= bounds.beta || mnk->gravity || depth <= -THREAT_PLIES))
        return true;
    if (depth > 0 && settle_by_table(self, at, depth, bounds, &hint, best)) return true;
    moves->count = 0;
    moves->allowed = at->is_root || mnk->gravity ? WIDE_BREADTH : BREADTH;
    if (self->is_exact || at->must_defend) moves->allowed = UINT32_MAX;
    if (at->is_forced) add_move(self, (int)at->best, hint, moves);
    else if (may_rest) list_threats(self, at, depth == 0, moves);
    else list_moves(self, at->must_defend, hint, moves);
    return !succeeds(self, sd_check_stack(self->run));
}

OPERATION bool next_move(move_list *moves, uint32_t *move) {
    if (moves->count == 0 || moves->allowed-- == 0) return false;
    uint32_t top = 0, place = 0;
    for (uint32_t i = 0; i < moves->count; i++) top = SD_MAX(top, moves->ranks[i]);
    while (moves->ranks[place] != top) place++;
    moves->ranks[place] = moves->ranks[--moves->count];
    *move = top & ((1 << CELL_BITS) - 1);
    return true;
}

OPERATION rating try_move(searcher *self, position *at, const move_list *moves, uint32_t move,
                          int depth, window bounds) {
    /* A move that only parries uses no depth, so a run of threats is seen twice as far. */
    bool threatens = self->board.sides[self->board.stones & 1].prospects[move].forces;
    bool parries = at->is_forced || (at->must_defend && !threatens);
    int rest = self->is_exact || parries ? depth : depth - 1;
    sd_mnk_board_play(&self->board, (int)move);
    rating found = search(self, &(position){.played = {(int)move, at->played[0]}}, rest,
                          (window){-bounds.beta, -bounds.alpha});
    sd_mnk_board_take_back(&self->board, (int)move);
    return (rating){-found.value};
}

OPERATION score null_beta(const searcher *self, window bounds) { return bounds.alpha + 1; }

OPERATION bool is_unbeatable(const searcher *self, const position *at, rating found) {
    return false;
}

OPERATION uint32_t oriented(const searcher *self, const position *at, uint32_t move) {
    return self->board.image_of[move * SD_MNK_SYMMETRIES + (uint32_t)at->symmetry];
}

OPERATION void remember(searcher *self, const position *at, int depth, rating found,
                        sd_memo_bound bound, unsigned work) {
    const sd_mnk_board *board = &self->board;
    if (depth <= 0) return;
    uint32_t move = oriented(self, at, at->best);
    sd_memo memo = {found.value, move, (int16_t)depth, (uint8_t)bound, work & 31};
    succeeds(self, sd_memo_store(self->table, board->images[at->symmetry], at->hash, memo));
}

static sd_status open_searcher(sd_run *run, const sd_mnk *mnk, sd_memo_table *table, bool is_exact,
                               void **context) {
    searcher *self;
    SD_TRY(SD_ALLOC(run, self, 1));
    *self = (searcher){run, table, .is_exact = is_exact};
    SD_TRY(sd_mnk_board_init(run, mnk, &self->board));
    SD_TRY(SD_ALLOC(run, self->closeness, (size_t)mnk->span));
    int nearest = (1 << CENTRE_BITS) - 1;
    for (int x = 0; x < mnk->width; x++) {
        for (int y = 0; y < mnk->height; y++) {
            int distance = (abs(2 * x + 1 - mnk->width) + abs(2 * y + 1 - mnk->height)) / 2;
            self->closeness[sd_mnk_cell(mnk, x, y)] = (uint8_t)SD_MAX(nearest - distance, 0);
        }
    }
    *context = self;
    return SD_OK;
}

static bool fits(const sd_mnk *mnk) { return true; }

static sd_status make_table(sd_run *run, const sd_mnk *mnk, sd_memo_table *table) {
    return sd_memo_table_init(run, 2 * mnk->plane, table);
}

static sd_status open_prover(sd_run *run, const sd_mnk *mnk, sd_memo_table *table, void **context) {
    return open_searcher(run, mnk, table, true, context);
}

static sd_status test_goal(void *context, const sd_word *state, int goal, int *bound,
                           sd_action *action) {
    searcher *self = context;
    position at = {.is_root = true};
    sd_mnk_board_load(&self->board, state);
    *bound = to_score(search(self, &at, 1, (window){from_score(goal) - 1, from_score(goal)}).value);
    *action = sd_mnk_action(self->board.mnk, (int)at.best);
    return self->status;
}

const sd_prover sd_board_prover = {fits, make_table, open_prover, test_goal};

static sd_status make_rater_table(const sd_game *game, sd_memo_table *table) {
    return make_table(game->world->run, game->mnk, table);
}

static sd_status open_rater(const sd_game *game, sd_memo_table *table, void **context) {
    return open_searcher(game->world->run, game->mnk, table, false, context);
}

static sd_status rate(void *context, const sd_word *state, int depth, sd_rating *result) {
    searcher *self = context;
    const sd_mnk *mnk = self->board.mnk;
    int stones = sd_mnk_stones(mnk, state), sign = stones & 1 ? -1 : 1;
    *result = (sd_rating){.value = -sign * sd_mnk_is_won(mnk, state), .is_final = true};
    if (sd_mnk_is_over(mnk, state)) return SD_OK;
    position at = {.is_root = true};
    sd_mnk_board_load(&self->board, state);
    score value = search(self, &at, depth, (window){-BEYOND, BEYOND}).value;
    SD_TRY(self->status);
    bool is_decided = to_score(value) != 0;
    result->value = sign * (is_decided ? copysign(1, value) : sd_mnk_squeeze(mnk, value));
    result->is_final = is_decided || stones + depth >= mnk->cells;
    result->has_choice = depth > 0;
    if (depth > 0) result->choice = sd_mnk_choice(mnk, state, sd_mnk_action(mnk, (int)at.best));
    return SD_OK;
}

const sd_rater sd_board_rater = {make_rater_table, open_rater, rate};
