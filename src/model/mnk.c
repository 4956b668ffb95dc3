#include "model/mnk.h"

#include "model/cell_formula.h"

#include <string.h>

enum { WORTH_GROWTH_BITS = 2, WORTH_STEPS = 5 };

typedef struct mnk_world {
    sd_world world;
    const sd_mnk *mnk;
} mnk_world;

static const sd_mnk *mnk_of(const sd_world *world) { return ((const mnk_world *)world)->mnk; }

static sd_status list_lines(sd_run *run, sd_mnk *mnk, int right, int up) {
    int reach = mnk->k - 1;
    for (int x = 0; x + reach * right < mnk->width; x++) {
        for (int row = 0; row < mnk->height; row++) {
            if (row + reach * up < 0 || row + reach * up >= mnk->height) continue;
            int first = x * mnk->stride + row, step = right * mnk->stride + up;
            SD_TRY(SD_PUSH(run, mnk->lines, (sd_mnk_line){(uint16_t)first, (uint16_t)step}));
        }
    }
    return SD_OK;
}

static sd_status list_slots(sd_run *run, sd_mnk *mnk) {
    if (mnk->plane > 1 || mnk->k / 2 * (mnk->stride + 1) >= 64) return SD_OK;
    SD_TRY(SD_ALLOC(run, mnk->slots, (size_t)sd_mnk_action_limit(mnk)));
    for (int cell = 0; cell < mnk->span; cell++)
        if (cell % mnk->stride < mnk->height)
            mnk->slots[sd_mnk_action(mnk, cell)] |= (uint64_t)1 << cell;
    return SD_OK;
}

sd_status sd_mnk_compile(sd_run *run, sd_mnk *mnk) {
    static const int ways[SD_MNK_DIRECTIONS][2] = {{0, 1}, {1, 0}, {1, 1}, {1, -1}};
    mnk->cells = mnk->width * mnk->height;
    mnk->stride = mnk->height + 1;
    mnk->span = mnk->width * mnk->stride;
    mnk->plane = (uint32_t)(mnk->span + 63) / 64;
    for (int i = 0; i < SD_MNK_DIRECTIONS; i++) {
        mnk->steps[i] = ways[i][0] * mnk->stride + ways[i][1];
        SD_TRY(list_lines(run, mnk, ways[i][0], ways[i][1]));
    }
    /* The last few stones of a line each multiply its worth; earlier ones only add to it. */
    int early = SD_MAX(mnk->k - WORTH_STEPS, 0);
    for (int stones = 1; stones <= mnk->k; stones++)
        mnk->worth[stones] =
            stones <= early ? stones : (early + 1) << WORTH_GROWTH_BITS * (stones - early - 1);
    return list_slots(run, mnk);
}

static bool is_taken(const sd_mnk *mnk, const sd_word *state, int cell) {
    return (state[cell / 64] | state[mnk->plane + (unsigned)cell / 64]) >> (cell & 63) & 1;
}

SD_INLINE uint64_t room_of(const sd_mnk *mnk, const sd_word *state, sd_action action) {
    return mnk->slots[action] & ~(state[0] | state[1]);
}

int sd_mnk_target(const sd_mnk *mnk, const sd_word *state, sd_action action) {
    if (mnk->slots) return __builtin_ffsll((long long)room_of(mnk, state, action)) - 1;
    if (!mnk->gravity) {
        int cell = sd_mnk_cell(mnk, (int)action % mnk->width, (int)action / mnk->width);
        return is_taken(mnk, state, cell) ? -1 : cell;
    }
    int bottom = (int)action * mnk->stride, cell = bottom;
    while (is_taken(mnk, state, cell)) cell++;
    return cell - bottom < mnk->height ? cell : -1;
}

sd_action sd_mnk_action(const sd_mnk *mnk, int cell) {
    int x = cell / mnk->stride, y = mnk->height - 1 - cell % mnk->stride;
    return (sd_action)(mnk->gravity ? x : y * mnk->width + x);
}

uint32_t sd_mnk_choice(const sd_mnk *mnk, const sd_word *state, sd_action action) {
    uint32_t choice = 0;
    for (sd_action other = 0; other < action; other++)
        choice += sd_mnk_target(mnk, state, other) >= 0;
    return choice;
}

static int run_from(const sd_mnk *mnk, const sd_word *state, int player, int cell, int step) {
    int length = 0;
    for (cell += step; cell >= 0 && cell < mnk->span && sd_mnk_owns(mnk, state, player, cell);
         cell += step)
        length++;
    return length;
}

/* `next` may be `state`. */
SD_INLINE void play_bits(const sd_mnk *mnk, const sd_word *state, sd_action action, sd_word *next) {
    uint64_t room = room_of(mnk, state, action), player = state[2] >> 1 & 1;
    uint64_t own = state[player] | (room & -room);
    bool wins = mnk->k == 3   ? sd_mnk_has_line(mnk, own, 3)
                : mnk->k == 4 ? sd_mnk_has_line(mnk, own, 4)
                              : sd_mnk_has_line(mnk, own, mnk->k);
    next[1 - player] = state[1 - player];
    next[player] = own;
    next[2] = state[2] + 2 + wins;
}

void sd_mnk_play(const sd_mnk *mnk, sd_word *state, sd_action action) {
    if (mnk->slots) {
        play_bits(mnk, state, action, state);
        return;
    }
    int cell = sd_mnk_target(mnk, state, action), player = sd_mnk_stones(mnk, state) & 1;
    state[(unsigned)player * mnk->plane + (unsigned)cell / 64] |= (sd_word)1 << (cell & 63);
    bool wins = false;
    for (int i = 0; i < SD_MNK_DIRECTIONS; i++) {
        int ahead = run_from(mnk, state, player, cell, mnk->steps[i]);
        wins |= 1 + ahead + run_from(mnk, state, player, cell, -mnk->steps[i]) >= mnk->k;
    }
    state[2 * mnk->plane] += 2u + wins;
}

double sd_mnk_squeeze(const sd_mnk *mnk, int64_t balance) {
    return (double)balance / (fabs((double)balance) + 2 * SD_MAX(mnk->worth[mnk->k - 1], 1));
}

static sd_status evaluate(const sd_formula *self, sd_world *world, const sd_word *state,
                          const sd_word *next, double *value) {
    const sd_mnk *mnk = mnk_of(world);
    uint16_t codes[64 * SD_MNK_MAX_PLANE]; /* a sum of them has each player's stones in a byte */
    for (int cell = 0; cell < mnk->span; cell++)
        codes[cell] =
            (uint16_t)(sd_mnk_owns(mnk, state, 0, cell) | sd_mnk_owns(mnk, state, 1, cell) << 8);
    int64_t balance = 0;
    for (size_t i = 0; i < mnk->lines.count; i++) {
        sd_mnk_line line = mnk->lines.items[i];
        int sum = 0;
        for (int j = 0; j < mnk->k; j++) sum += codes[line.first + j * line.step];
        int first = sum & 255, second = sum >> 8;
        if (!first || !second) balance += mnk->worth[first] - mnk->worth[second];
    }
    *value = sd_mnk_squeeze(mnk, balance);
    return sd_tick(world->run, (int64_t)mnk->lines.count);
}

const sd_formula sd_mnk_evaluation = {.number = evaluate};

static sd_status fork_world(const sd_world *world, sd_run *run, sd_world **forked) {
    return sd_mnk_open(run, mnk_of(world), forked);
}

static int stone_at(const sd_mnk *mnk, const sd_word *state, int x, int y) {
    int cell = sd_mnk_cell(mnk, x, y);
    return sd_mnk_owns(mnk, state, 0, cell) - sd_mnk_owns(mnk, state, 1, cell);
}

static void write_state(sd_world *world, const sd_word *state, sd_writer *out) {
    const sd_mnk *mnk = mnk_of(world);
    sd_begin_array(out);
    for (int y = 0; y < mnk->height; y++) {
        sd_begin_array(out);
        for (int x = 0; x < mnk->width; x++) sd_write_int(out, stone_at(mnk, state, x, y));
        sd_end_array(out);
    }
    sd_end_array(out);
}

static void fill_board(const sd_world *world, const sd_word *state, int64_t *cells) {
    const sd_mnk *mnk = mnk_of(world);
    for (int y = 0; y < mnk->height; y++)
        for (int x = 0; x < mnk->width; x++) *cells++ = stone_at(mnk, state, x, y);
}

static sd_status compile(sd_world *world, const char *source, sd_formula_use use, const sd_path *at,
                         const sd_formula **formula) {
    const sd_mnk *mnk = mnk_of(world);
    sd_cell_input board = {"board", -1, 1, {(uint32_t)mnk->height, (uint32_t)mnk->width}};
    return sd_cell_formula_compile(world, &board, 1, fill_board, source, use, at, formula);
}

static sd_label action_label(sd_world *world, sd_action action) { return (sd_label){NULL, action}; }

static sd_status initial(sd_world *world, sd_random *random, sd_word *state) {
    memset(state, 0, world->words * sizeof *state);
    return SD_OK;
}

static sd_status list_actions(sd_world *world, const sd_word *state, sd_actions *actions) {
    const sd_mnk *mnk = mnk_of(world);
    if (sd_mnk_is_over(mnk, state)) return SD_OK;
    sd_action limit = (sd_action)sd_mnk_action_limit(mnk);
    SD_TRY(SD_RESERVE(world->run, *actions, actions->count + limit));
    size_t count = actions->count;
    for (sd_action action = 0; action < limit; action++) {
        actions->items[count] = action;
        count +=
            mnk->slots ? room_of(mnk, state, action) != 0 : sd_mnk_target(mnk, state, action) >= 0;
    }
    actions->count = count;
    return sd_tick(world->run, limit / 4);
}

SD_INLINE void play_into(const sd_world *world, const sd_word *state, sd_action action,
                         sd_word *next) {
    const sd_mnk *mnk = mnk_of(world);
    if (mnk->slots) play_bits(mnk, state, action, next);
    else sd_mnk_play(mnk, memcpy(next, state, world->words * sizeof *state), action);
}

static sd_status sample(sd_world *world, const sd_word *state, sd_action action, sd_random *random,
                        sd_step *step, sd_word *next) {
    *step = (sd_step){.action = action, .probability = 1};
    play_into(world, state, action, next);
    return SD_OK;
}

static sd_status outcomes(sd_world *world, const sd_word *state, sd_action action,
                          sd_steps *steps) {
    sd_word *next;
    SD_TRY(sd_steps_add(world, steps, (sd_step){.action = action, .probability = 1}, &next));
    play_into(world, state, action, next);
    return SD_OK;
}

static sd_status player(sd_world *world, const sd_word *state, uint32_t *who) {
    *who = (uint32_t)sd_mnk_stones(mnk_of(world), state) & 1;
    return SD_OK;
}

static sd_status utility(sd_world *world, const sd_word *state, double *values) {
    const sd_mnk *mnk = mnk_of(world);
    *values = !sd_mnk_is_won(mnk, state) ? 0 : sd_mnk_stones(mnk, state) & 1 ? 1 : -1;
    return SD_OK;
}

static const sd_world_ops mnk_ops = {
    .fork = fork_world,
    .write_state = write_state,
    .action_label = action_label,
    .compile = compile,
    .initial = initial,
    .actions = list_actions,
    .outcomes = outcomes,
    .sample = sample,
    .player = player,
    .utility = utility,
};

sd_status sd_mnk_open(sd_run *run, const sd_mnk *mnk, sd_world **world) {
    mnk_world *self;
    SD_TRY(SD_ALLOC(run, self, 1));
    self->world =
        (sd_world){.ops = &mnk_ops, .run = run, .words = 2 * mnk->plane + 1, .utilities = 1};
    self->mnk = mnk;
    *world = &self->world;
    return SD_OK;
}
