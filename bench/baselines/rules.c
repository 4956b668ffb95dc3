/* The problems of bench/rules.py, written by hand for the same search engines:
 *
 *     baseline-rules PROBLEM ALGORITHM DATA...
 *
 * Each packs a state into a few words, lists successors in the order of its rules model, and works
 * from tables where they help. Prints the cost, the states expanded and the time, as JSON. */
#include "search/engines.h"

#include <stdio.h>
#include <stdlib.h>

#define BIT(n) (UINT64_C(1) << (n))

static const int step_x[] = {0, 0, 1, -1}, step_y[] = {-1, 1, 0, 0};

enum { MOST_WORDS = 33 };
static sd_word whole_start[MOST_WORDS];

typedef struct baseline {
    const char *name;
    /* Reads the data, and returns the first word of the start. */
    sd_word (*prepare)(char **data, sd_world *world);
    sd_status (*successors)(sd_world *world, const sd_word *state, sd_steps *steps);
    sd_formula is_goal, heuristic;
} baseline;

#define WIDE_FORMULA(name)                                                                         \
    static sd_status name(const sd_formula *self, sd_world *world, const sd_word *state,           \
                          const sd_word *next, double *value)

#define FORMULA(name)                                                                              \
    static double name##_of(sd_word state);                                                        \
    WIDE_FORMULA(name) {                                                                           \
        *value = name##_of(*state);                                                                \
        return SD_OK;                                                                              \
    }                                                                                              \
    static double name##_of(sd_word state)

SD_INLINE sd_status reserve(sd_world *world, sd_steps *steps, size_t count) {
    SD_TRY(SD_RESERVE(world->run, steps->list, steps->list.count + count));
    return SD_RESERVE(world->run, steps->states, steps->states.count + count * world->words);
}

SD_INLINE void add(sd_steps *steps, int action, int cost, sd_word next) {
    steps->list.items[steps->list.count++] = (sd_step){(sd_action)action, .cost = cost};
    steps->states.items[steps->states.count++] = next;
}

/* A step of cost 1, to a copy of `state` that the caller then changes. */
SD_INLINE void *add_copy(sd_steps *steps, int action, const sd_word *state, size_t words) {
    steps->list.items[steps->list.count++] = (sd_step){(sd_action)action, .cost = 1};
    steps->states.count += words;
    return memcpy(steps->states.items + steps->states.count - words, state, words * sizeof *state);
}

static int number(const char *text) { return (int)strtol(text, NULL, 10); }

/* The 15-puzzle: four bits for each square. The heuristic reads two squares at a time. */

static uint8_t pair_distances[8][256];

static sd_word prepare_puzzle(char **data, sd_world *world) {
    sd_word start = 0;
    for (int square = 0; square < 16; square++) {
        start |= (sd_word)number(data[square]) << 4 * square;
        for (int pair = 0; pair < 256; pair++) {
            int tile = pair >> square % 2 * 4 & 15;
            if (tile)
                pair_distances[square / 2][pair] +=
                    (uint8_t)(abs(tile % 4 - square % 4) + abs(tile / 4 - square / 4));
        }
    }
    return start;
}

static sd_status slide(sd_world *world, const sd_word *state, sd_steps *steps) {
    sd_word board = *state, filled = board | board >> 1 | board >> 2 | board >> 3;
    int blank = __builtin_ctzll(~filled & UINT64_C(0x1111111111111111)) / 4;
    SD_TRY(reserve(world, steps, 4));
    for (int way = 0; way < 4; way++) {
        int x = blank % 4 + step_x[way], y = blank / 4 + step_y[way], from = 4 * y + x;
        if (x < 0 || x > 3 || y < 0 || y > 3) continue;
        sd_word tile = board >> 4 * from & 15;
        add(steps, way, 1, board ^ tile << 4 * from ^ tile << 4 * blank);
    }
    return SD_OK;
}

FORMULA(is_sorted) { return state == UINT64_C(0xfedcba9876543210); }

FORMULA(manhattan) {
    int sum = 0;
    for (int i = 0; i < 8; i++) sum += pair_distances[i][state >> 8 * i & 255];
    return sum;
}

/* A map's floor, numbered by rows. */

enum { MAX_FLOOR = 256, WALL = 255 };
static struct {
    int count, x[MAX_FLOOR], y[MAX_FLOOR];
    char sign[MAX_FLOOR];
    uint8_t beside[MAX_FLOOR][4];
} floor_plan;

/* Returns where the player is. */
static sd_word read_map(char **rows) {
    sd_word player = 0;
    for (int y = 0; rows[y]; y++)
        for (int x = 0; rows[y][x]; x++) {
            if (rows[y][x] == '#') continue;
            if (rows[y][x] == '@') player = (sd_word)floor_plan.count;
            floor_plan.x[floor_plan.count] = x;
            floor_plan.y[floor_plan.count] = y;
            floor_plan.sign[floor_plan.count++] = rows[y][x];
        }
    memset(floor_plan.beside, WALL, sizeof floor_plan.beside);
    for (int a = 0; a < floor_plan.count; a++)
        for (int b = 0; b < floor_plan.count; b++)
            for (int way = 0; way < 4; way++)
                if (floor_plan.x[b] == floor_plan.x[a] + step_x[way] &&
                    floor_plan.y[b] == floor_plan.y[a] + step_y[way])
                    floor_plan.beside[a][way] = (uint8_t)b;
    return player;
}

/* Sokoban: the player in the low byte, and above it a bit for each square that has a box. */

static sd_word targets;

static sd_word prepare_sokoban(char **data, sd_world *world) {
    sd_word start = read_map(data);
    for (int i = 0; i < floor_plan.count; i++) {
        if (floor_plan.sign[i] == '$') start |= BIT(8 + i);
        if (floor_plan.sign[i] == '.') targets |= BIT(8 + i);
    }
    return start;
}

static sd_status walk_or_push(sd_world *world, const sd_word *state, sd_steps *steps) {
    sd_word boxes = *state & ~(sd_word)255;
    SD_TRY(reserve(world, steps, 4));
    for (int way = 0; way < 4; way++) {
        unsigned next = floor_plan.beside[*state & 255][way];
        if (next == WALL) continue;
        unsigned beyond = floor_plan.beside[next][way];
        if (!(boxes & BIT(8 + next))) add(steps, way, 1, boxes | next);
        else if (beyond != WALL && !(boxes & BIT(8 + beyond)))
            add(steps, way, 1, (boxes ^ BIT(8 + next) ^ BIT(8 + beyond)) | next);
    }
    return SD_OK;
}

FORMULA(is_stored) { return (state & targets) == targets; }

/* Pacman: his square in the low byte, and above it a bit for each dot that is left. */

static sd_word dot_at[MAX_FLOOR];
static uint8_t dot_distances[MAX_FLOOR][56];

static sd_word prepare_pacman(char **data, sd_world *world) {
    sd_word start = read_map(data);
    int dots = 0;
    for (int i = 0; i < floor_plan.count; i++) {
        if (floor_plan.sign[i] != '.') continue;
        for (int from = 0; from < floor_plan.count; from++)
            dot_distances[from][dots] = (uint8_t)(abs(floor_plan.x[from] - floor_plan.x[i]) +
                                                  abs(floor_plan.y[from] - floor_plan.y[i]));
        start |= dot_at[i] = BIT(8 + dots++);
    }
    world->dense_states = BIT(8 + dots);
    return start;
}

static sd_status eat(sd_world *world, const sd_word *state, sd_steps *steps) {
    SD_TRY(reserve(world, steps, 4));
    for (int way = 0; way < 4; way++) {
        unsigned next = floor_plan.beside[*state & 255][way];
        if (next != WALL) add(steps, way, 1, (*state & ~(dot_at[next] | 255)) | next);
    }
    return SD_OK;
}

FORMULA(is_cleared) { return state >> 8 == 0; }

FORMULA(farthest_dot) {
    int farthest = 0;
    for (sd_word dots = state >> 8; dots; dots &= dots - 1)
        farthest = SD_MAX(farthest, dot_distances[state & 255][__builtin_ctzll(dots)]);
    return farthest;
}

/* Blocks: four bits for what each one stands on, where `blocks` is the table. One tower must be
 * rebuilt in another order. */

static int blocks;
static sd_word wanted_tower;

static sd_word prepare_blocks(char **data, sd_world *world) {
    sd_word start = 0;
    blocks = number(data[0]);
    for (int i = 0; i < blocks; i++) {
        start |= (sd_word)(i + 1) << 4 * i;
        wanted_tower |= (sd_word)(i == 0 ? blocks - 1 : i == 1 ? blocks : i - 1) << 4 * i;
    }
    return start;
}

static sd_status restack(sd_world *world, const sd_word *state, sd_steps *steps) {
    unsigned covered = 0, table = 1U << blocks;
    for (int i = 0; i < blocks; i++) covered |= 1U << (*state >> 4 * i & 15);
    unsigned clear = (table - 1) & ~covered;
    SD_TRY(reserve(world, steps, (size_t)(blocks * blocks)));
    for (unsigned movers = clear; movers; movers &= movers - 1) {
        int block = __builtin_ctz(movers);
        sd_word under = *state >> 4 * block & 15, lifted = *state ^ under << 4 * block;
        for (unsigned places = (clear | table) & ~(1U << block | 1U << under); places;
             places &= places - 1)
            add(steps, 16 * block + __builtin_ctz(places), 1,
                lifted | (sd_word)__builtin_ctz(places) << 4 * block);
    }
    return SD_OK;
}

FORMULA(is_restacked) { return state == wanted_tower; }

/* Jugs: six bits for each. A move costs the water that it shifts. */

enum { JUGS = 4 };
static int capacities[JUGS];
static sd_word wanted_levels;

static sd_word prepare_jugs(char **data, sd_world *world) {
    for (int i = 0; i < JUGS; i++) {
        capacities[i] = number(data[i]);
        wanted_levels |= (sd_word)number(data[JUGS + i]) << 6 * i;
    }
    world->dense_states = BIT(6 * JUGS);
    world->step_cost = 0;
    return 0;
}

static sd_status pour(sd_world *world, const sd_word *state, sd_steps *steps) {
    int level[JUGS], room[JUGS];
    SD_TRY(reserve(world, steps, (size_t)JUGS * (JUGS + 1)));
    for (int i = 0; i < JUGS; i++) {
        level[i] = (int)(*state >> 6 * i & 63);
        room[i] = capacities[i] - level[i];
        if (room[i]) add(steps, i, room[i], *state + ((sd_word)room[i] << 6 * i));
    }
    for (int i = 0; i < JUGS; i++)
        if (level[i]) add(steps, JUGS + i, level[i], *state - ((sd_word)level[i] << 6 * i));
    for (int i = 0; i < JUGS; i++)
        for (int j = 0; j < JUGS; j++) {
            int amount = SD_MIN(level[i], room[j]);
            if (i != j && amount)
                add(steps, JUGS * (2 + i) + j, amount,
                    *state + (sd_word)amount * (BIT(6 * j) - BIT(6 * i)));
        }
    return SD_OK;
}

FORMULA(is_measured) { return state == wanted_levels; }

/* Pancakes, and sliding puzzles of up to 256 squares: a byte for each. */

enum { PANCAKES = 40 };
static int pieces;

static sd_word prepare_bytes(char **data, sd_world *world) {
    for (; data[pieces]; pieces++) ((uint8_t *)whole_start)[pieces] = (uint8_t)number(data[pieces]);
    world->words = (uint32_t)(pieces + 7) / 8;
    return *whole_start;
}

WIDE_FORMULA(is_in_order) {
    int i = 0;
    while (i < pieces && ((const uint8_t *)state)[i] == i) i++;
    *value = i == pieces;
    return SD_OK;
}

static sd_status flip(sd_world *world, const sd_word *state, sd_steps *steps) {
    SD_TRY(reserve(world, steps, PANCAKES));
    for (int count = 2; count <= PANCAKES; count++) {
        uint8_t *next = add_copy(steps, count, state, PANCAKES / 8);
        for (int i = 0; i < count; i++) next[i] = ((const uint8_t *)state)[count - 1 - i];
    }
    return SD_OK;
}

WIDE_FORMULA(gaps) {
    const uint8_t *stack = (const uint8_t *)state;
    int count = stack[PANCAKES - 1] != PANCAKES - 1;
    for (int i = 1; i < PANCAKES; i++) count += abs(stack[i] - stack[i - 1]) > 1;
    *value = count;
    return SD_OK;
}

/* A last word holds the blank's square, and above it the heuristic, which each move adjusts. */
static int side, near[256][4];
static uint8_t distances[256][256];

static sd_word prepare_wide(char **data, sd_world *world) {
    prepare_bytes(data, world);
    side = (int)sqrt(pieces);
    sd_word *last = &whole_start[world->words++];
    for (int square = 0; square < pieces; square++) {
        for (int tile = 1; tile < pieces; tile++)
            distances[square][tile] =
                (uint8_t)(abs(tile % side - square % side) + abs(tile / side - square / side));
        for (int way = 0; way < 4; way++) {
            int x = square % side + step_x[way], y = square / side + step_y[way];
            near[square][way] = x < 0 || x >= side || y < 0 || y >= side ? -1 : side * y + x;
        }
        int tile = ((uint8_t *)whole_start)[square];
        *last += (sd_word)(tile ? distances[square][tile] << 8 : square);
    }
    return *whole_start;
}

static sd_status slide_widely(sd_world *world, const sd_word *state, sd_steps *steps) {
    sd_word last = state[world->words - 1];
    int blank = last & 255;
    SD_TRY(reserve(world, steps, 4));
    for (int way = 0; way < 4; way++) {
        int from = near[blank][way];
        if (from < 0) continue;
        uint8_t *next = add_copy(steps, way, state, world->words);
        uint8_t tile = next[blank] = next[from];
        next[from] = 0;
        ((sd_word *)next)[world->words - 1] =
            ((last >> 8) + distances[blank][tile] - distances[from][tile]) << 8 | (sd_word)from;
    }
    return SD_OK;
}

WIDE_FORMULA(kept_manhattan) {
    *value = (double)(state[world->words - 1] >> 8);
    return SD_OK;
}

/* A courier: his town in the low bits, and above a bit for each of the first towns that is still to
 * be visited. Each town's roads end with a -1. */

enum { TOWN_BITS = 11, PARCELS = 9, MOST_ROADS = 8 };
static int roads[1 << TOWN_BITS][MOST_ROADS];

static sd_word prepare_courier(char **data, sd_world *world) {
    sd_word towns = 0;
    for (int road = 0; *data; data++)
        if ((roads[towns][road++] = number(*data)) < 0) towns++, road = 0;
    world->dense_states = BIT(TOWN_BITS + PARCELS);
    return (towns - 1) | (BIT(PARCELS) - 1) << TOWN_BITS;
}

static sd_status drive(sd_world *world, const sd_word *state, sd_steps *steps) {
    sd_word town = *state & (BIT(TOWN_BITS) - 1), left = *state ^ town;
    SD_TRY(reserve(world, steps, MOST_ROADS));
    for (const int *to = roads[town]; *to >= 0; to++)
        add(steps, *to, 1, (*to < PARCELS ? left & ~BIT(TOWN_BITS + *to) : left) | (sd_word)*to);
    return SD_OK;
}

FORMULA(is_delivered) { return state >> TOWN_BITS == 0; }

/* A drone: its place and velocity, as reals. It must come to rest beyond a round tower. */

typedef struct drone {
    double x, y, u, v;
} drone;

static sd_word prepare_drone(char **data, sd_world *world) {
    world->words = 4;
    return 0;
}

static sd_status fly(sd_world *world, const sd_word *state, sd_steps *steps) {
    drone now;
    memcpy(&now, state, sizeof now);
    SD_TRY(reserve(world, steps, 4));
    for (int way = 0; way < 4; way++) {
        drone next = {.u = now.u + 0.25 * step_x[way], .v = now.v + 0.25 * step_y[way]};
        next.x = now.x + 0.5 * next.u;
        next.y = now.y + 0.5 * next.v;
        double x = next.x - 5, y = next.y - 5;
        if (fabs(x) <= 5 && fabs(y) <= 5 && sqrt(x * x + y * y) > 3)
            memcpy(add_copy(steps, way, state, 4), &next, sizeof next);
    }
    return SD_OK;
}

WIDE_FORMULA(has_landed) {
    drone now;
    memcpy(&now, state, sizeof now);
    *value = now.x > 9 && now.y > 9 && now.u == 0 && now.v == 0;
    return SD_OK;
}

static const baseline baselines[] = {
    {"puzzle", prepare_puzzle, slide, {is_sorted}, {manhattan}},
    {"sokoban", prepare_sokoban, walk_or_push, {is_stored}},
    {"pacman", prepare_pacman, eat, {is_cleared}, {farthest_dot}},
    {"blocks", prepare_blocks, restack, {is_restacked}},
    {"jugs", prepare_jugs, pour, {is_measured}},
    {"pancakes", prepare_bytes, flip, {is_in_order}, {gaps}},
    {"wide", prepare_wide, slide_widely, {is_in_order}, {kept_manhattan}},
    {"courier", prepare_courier, drive, {is_delivered}},
    {"drone", prepare_drone, fly, {has_landed}},
};

static const struct {
    const char *name;
    sd_engine *engine;
    sd_search_strategy strategy;
} algorithms[] = {
    {"bfs", sd_search_breadth_first},
    {"ucs", sd_search_best_first},
    {"astar", sd_search_best_first, {.weight = 1, .reopens = true}},
    {"idastar", sd_search_depth_first, {SD_TREE_MODE, .weight = 1, .bound = SD_BOUND_COST}},
};

static sd_status solve(sd_run *run, const baseline *which, size_t algorithm, char **data,
                       sd_answer *answer) {
    sd_world world = {&(sd_world_ops){.successors = which->successors}, run, 1, .step_cost = 1};
    *whole_start = which->prepare(data, &world);
    sd_problem problem = {&world, whole_start};
    if (which->heuristic.number)
        problem.heuristic = (sd_heuristic){&which->heuristic, SD_TRUST_ADMISSIBLE};
    SD_TRY(SD_PUSH(run, problem.goals.tests, &which->is_goal));
    return algorithms[algorithm].engine(&problem, &algorithms[algorithm].strategy, answer);
}

int main(int count, char **arguments) {
    for (size_t i = 0; count > 2 && i < SD_COUNT(baselines); i++)
        for (size_t j = 0; j < SD_COUNT(algorithms); j++) {
            if (strcmp(arguments[1], baselines[i].name) != 0 ||
                strcmp(arguments[2], algorithms[j].name) != 0)
                continue;
            sd_error error;
            sd_run run;
            sd_answer answer = {0};
            sd_run_init(&run, &error);
            sd_status status = solve(&run, &baselines[i], j, arguments + 3, &answer);
            printf("{\"cost\": %g, \"expanded\": %llu, \"ms\": %g}\n", answer.route.cost,
                   (unsigned long long)answer.expanded, sd_clock_ms(sd_clock_now() - run.started));
            sd_run_release(&run);
            return status != SD_OK;
        }
    fputs("usage: baseline-rules PROBLEM ALGORITHM DATA...\n", stderr);
    return 2;
}
