/* The named search algorithms in graph mode, in plain C that is compiled for each world:
 *
 *     baseline-search WORLD ALGORITHM < task
 *
 * The task is the world, the number of queries, and each one's start and goal.
 *   graph   nodes, arcs; each arc's tail, head and cost, by tail; each node's x and y
 *   grid    width, height; the rows, within a border. It has diagonals, which cut no corners.
 *   puzzle  nothing. A state is a 15-puzzle, four bits a square, and the goal is in order.
 * Prints each query's cost and expansions, and the best pass's mean time, as JSON. */
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define INLINE static inline __attribute__((always_inline))
#define CHEAPER(cost, than) ((cost) < (than) * (1 - 0x1p-44))

typedef enum world { GRAPH, GRID, PUZZLE } world;
typedef enum algorithm { BFS, UCS, GREEDY, ASTAR, DFS, DEEPENING, IDASTAR } algorithm;
enum { PASSES = 3, MOST_STEPS = 8, MOST_STATES = 1 << 22 };

typedef struct step {
    uint64_t to;
    double cost;
} step;

static size_t size, width, expanded;
static uint64_t start, goal;
static uint32_t first_arc[MOST_STATES];
static step arcs[MOST_STATES];
static double points[MOST_STATES][2], cost_per_length = INFINITY;
static char cells[MOST_STATES];
static uint8_t pair_distances[8][256];

static const int step_x[] = {0, 0, 1, -1, 1, -1, 1, -1}, step_y[] = {-1, 1, 0, 0, -1, -1, 1, 1};

/* Points `*steps` at the steps out of a state, which may be written to `room`. */
INLINE size_t successors(world in, uint64_t state, step *room, const step **steps) {
    size_t count = 0;
    *steps = in == GRAPH ? arcs + first_arc[state] : room;
    if (in == GRAPH) return first_arc[state + 1] - first_arc[state];
    for (int way = 0; in == GRID && way < 8; way++) {
        uint64_t across = state + (uint64_t)step_x[way], down = (uint64_t)step_y[way] * width;
        if (cells[across + down] == '.' && cells[across] == '.' && cells[state + down] == '.')
            room[count++] = (step){across + down, way < 4 ? 1 : M_SQRT2};
    }
    if (in == GRID) return count;
    uint64_t filled = state | state >> 1 | state >> 2 | state >> 3;
    int blank = __builtin_ctzll(~filled & UINT64_C(0x1111111111111111)) / 4;
    for (int way = 0; way < 4; way++) {
        int x = blank % 4 + step_x[way], y = blank / 4 + step_y[way], from = 4 * y + x;
        if (x < 0 || x > 3 || y < 0 || y > 3) continue;
        uint64_t tile = state >> 4 * from & 15;
        room[count++] = (step){state ^ tile << 4 * from ^ tile << 4 * blank, 1};
    }
    return count;
}

static double distance(uint64_t from, uint64_t to) {
    double dx = points[from][0] - points[to][0], dy = points[from][1] - points[to][1];
    return sqrt(dx * dx + dy * dy);
}

INLINE double estimate(world in, uint64_t state) {
    if (in == GRAPH) return cost_per_length * distance(state, goal);
    if (in == GRID) {
        int dx = abs((int)(state % width - goal % width)),
            dy = abs((int)(state / width - goal / width));
        return (dx > dy ? dx : dy) + (M_SQRT2 - 1) * (dx > dy ? dy : dx);
    }
    int sum = 0;
    for (int pair = 0; pair < 8; pair++) sum += pair_distances[pair][state >> 8 * pair & 255];
    return sum;
}

/* What a search knows of a state. */
typedef struct record {
    double g;
    uint32_t parent;
    uint16_t round; /* 0 until it is reached */
    bool is_closed;
} record;

static record records[MOST_STATES];
static uint64_t boards[MOST_STATES];

/* A puzzle's records are hashed, in a table of just the right size. */
INLINE uint32_t slot_of(world in, uint64_t state) {
    if (in != PUZZLE) return (uint32_t)state;
    size_t slot = state * UINT64_C(0x9e3779b97f4a7c15) >> (64 - __builtin_ctzll(size));
    while (boards[slot] && boards[slot] != state) slot = (slot + 1) & (size - 1);
    boards[slot] = state;
    return (uint32_t)slot;
}

static uint32_t queue[MOST_STATES];
static volatile uint32_t route[MOST_STATES]; /* written as a caller would need it, but never read */

static double follow(world in, uint32_t slot) {
    size_t length = 0;
    for (uint32_t at = slot, first = slot_of(in, start); at != first; at = records[at].parent)
        route[length++] = at;
    return records[slot].g;
}

INLINE double breadth_first(world in) {
    step room[MOST_STEPS];
    const step *steps;
    records[queue[0] = slot_of(in, start)].round = 1;
    for (size_t head = 0, tail = 1; head < tail; head++, expanded++) {
        uint32_t from = queue[head];
        uint64_t state = in == PUZZLE ? boards[from] : from;
        if (state == goal) return follow(in, from);
        for (size_t i = 0, count = successors(in, state, room, &steps); i < count; i++) {
            uint32_t to = slot_of(in, steps[i].to);
            if (records[to].round) continue;
            records[queue[tail++] = to] = (record){records[from].g + steps[i].cost, from, 1};
        }
    }
    return -1;
}

typedef struct entry {
    double key;
    uint32_t arrival, slot;
} entry;

static entry heap[MOST_STATES];

INLINE bool is_before(entry a, entry b) {
    return a.key < b.key || (a.key == b.key && a.arrival < b.arrival);
}

INLINE void push(size_t count, entry added) {
    for (; count && is_before(added, heap[(count - 1) / 2]); count = (count - 1) / 2)
        heap[count] = heap[(count - 1) / 2];
    heap[count] = added;
}

INLINE uint32_t pop(size_t left) {
    uint32_t least = heap[0].slot;
    size_t hole = 0;
    for (size_t child; (child = 2 * hole + 1) < left; hole = child) {
        child += is_before(heap[child + 1], heap[child]);
        if (!is_before(heap[child], heap[left])) break;
        heap[hole] = heap[child];
    }
    heap[hole] = heap[left];
    return least;
}

INLINE double best_first(world in, algorithm by) {
    step room[MOST_STEPS];
    const step *steps;
    uint32_t arrivals = 0;
    heap[0] = (entry){.slot = slot_of(in, start)};
    records[heap[0].slot].round = 1;
    for (size_t open = 1; open;) {
        uint32_t from = pop(--open);
        uint64_t state = in == PUZZLE ? boards[from] : from;
        if (records[from].is_closed) continue;
        if (state == goal) return follow(in, from);
        records[from].is_closed = true;
        expanded++;
        for (size_t i = 0, count = successors(in, state, room, &steps); i < count; i++) {
            uint32_t to = slot_of(in, steps[i].to);
            double g = records[from].g + steps[i].cost;
            record known = records[to];
            if (known.round &&
                (by == GREEDY || g >= known.g || (known.is_closed && !CHEAPER(g, known.g))))
                continue;
            records[to] = (record){g, from, 1};
            double h = by == UCS ? 0 : estimate(in, steps[i].to);
            push(open++, (entry){by == GREEDY ? h : g + h, arrivals++, to});
        }
    }
    return -1;
}

typedef struct frame {
    const step *next, *end;
    double g;
    step room[MOST_STEPS];
} frame;

static frame path[MOST_STATES / 4];

/* One round. A record's g is the best measure, depth or cost, that any round has reached it by. */
INLINE double descend(world in, algorithm by, uint16_t round, double bound, double *next_bound) {
    step first = {start, 0};
    path[0] = (frame){&first, &first + 1, 0};
    for (frame *top = path; top >= path;) {
        if (top->next == top->end) {
            top--;
            continue;
        }
        step taken = *top->next++;
        double g = top->g + taken.cost, measure = by == IDASTAR ? g : (double)(top - path);
        record *known = &records[slot_of(in, taken.to)];
        if (known->round == round ? by == DFS || !CHEAPER(measure, known->g)
                                  : known->round && CHEAPER(known->g, measure))
            continue;
        *known = (record){measure, .round = round};
        double reach = by == IDASTAR ? g + estimate(in, taken.to) : measure + 1;
        bool is_cut = by != DFS && CHEAPER(bound, reach);
        if (taken.to == goal && !(is_cut && by == IDASTAR)) return g;
        if (is_cut) {
            if (reach < *next_bound) *next_bound = reach;
            continue;
        }
        expanded++;
        (++top)->g = g;
        size_t count = successors(in, taken.to, top->room, &top->next);
        top->end = top->next + count;
    }
    return -1;
}

INLINE double depth_first(world in, algorithm by) {
    double cost = -1, bound = by == IDASTAR ? estimate(in, start) : 0;
    for (uint16_t round = 1; cost < 0 && bound < INFINITY; round++) {
        double next_bound = INFINITY;
        cost = descend(in, by, round, bound, &next_bound);
        bound = next_bound;
    }
    return cost;
}

INLINE double solve(world in, algorithm by) {
    memset(records, 0, size * sizeof *records);
    if (in == PUZZLE) memset(boards, 0, size * sizeof *boards);
    expanded = 0;
    switch (by) {
    case BFS: return breadth_first(in);
    case UCS: return best_first(in, UCS);
    case GREEDY: return best_first(in, GREEDY);
    case ASTAR: return best_first(in, ASTAR);
    case DFS: return depth_first(in, DFS);
    case DEEPENING: return depth_first(in, DEEPENING);
    default: return depth_first(in, IDASTAR);
    }
}

static const char *read_word(void) {
    static char word[4096];
    if (scanf("%4095s", word) != 1) exit(2);
    return word;
}

static uint64_t read_whole(void) { return strtoull(read_word(), NULL, 10); }

static void read_graph(void) {
    size = read_whole();
    for (uint32_t i = 0, count = (uint32_t)read_whole(); i < count; i++) {
        first_arc[read_whole() + 1]++;
        arcs[i].to = read_whole();
        arcs[i].cost = strtod(read_word(), NULL);
    }
    for (size_t i = 0; i < 2 * size; i++) points[i / 2][i % 2] = strtod(read_word(), NULL);
    for (size_t node = 0; node < size; node++) {
        first_arc[node + 1] += first_arc[node];
        for (size_t i = first_arc[node]; i < first_arc[node + 1]; i++)
            cost_per_length = fmin(cost_per_length, arcs[i].cost / distance(node, arcs[i].to));
    }
}

static void read_grid(void) {
    width = read_whole();
    size = width * read_whole();
    for (size_t cell = 0; cell < size; cell += width) memcpy(cells + cell, read_word(), width);
}

static void prepare_puzzle(void) {
    for (int square = 0; square < 16; square++) {
        for (int pair = 0; pair < 256; pair++) {
            int tile = pair >> square % 2 * 4 & 15;
            int apart = abs(tile % 4 - square % 4) + abs(tile / 4 - square / 4);
            if (tile) pair_distances[square / 2][pair] += (uint8_t)apart;
        }
    }
}

/* Tries a puzzle in the largest table, and then halves that while it stays at most half full. */
static void fit_table(algorithm by) {
    size_t used = 0;
    size = MOST_STATES;
    solve(PUZZLE, by);
    for (size_t slot = 0; slot < size; slot++) used += boards[slot] != 0;
    while (size >= 4 * used) size /= 2;
}

static double now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static unsigned find(const char *name, const char *const *names) {
    for (unsigned i = 0; name && names[i]; i++)
        if (strcmp(name, names[i]) == 0) return i;
    fputs("usage: baseline-search WORLD ALGORITHM < task\n", stderr);
    exit(2);
}

int main(int count, char **arguments) {
    world in = find(arguments[1], (const char *[]){"graph", "grid", "puzzle", NULL});
    algorithm by = find(arguments[2], (const char *[]){"bfs", "ucs", "greedy", "astar", "dfs",
                                                       "iterative_deepening", "idastar", NULL});
    (in == GRAPH ? read_graph : in == GRID ? read_grid : prepare_puzzle)();
    static uint64_t queries[1000][3];
    size_t query_count = read_whole();
    for (size_t i = 0; i < query_count; i++) {
        start = queries[i][0] = read_whole();
        goal = queries[i][1] = read_whole();
        if (in == PUZZLE) fit_table(by);
        queries[i][2] = size;
    }
    double best = INFINITY;
    printf("{\"answers\": [");
    for (int pass = 0; pass < PASSES; pass++) {
        double began = now_ms();
        for (size_t i = 0; i < query_count; i++) {
            start = queries[i][0], goal = queries[i][1], size = queries[i][2];
            double cost = in == GRAPH  ? solve(GRAPH, by)
                          : in == GRID ? solve(GRID, by)
                                       : solve(PUZZLE, by);
            if (pass == 0) printf("%s[%.17g, %zu]", i ? ", " : "", cost, expanded);
        }
        best = fmin(best, (now_ms() - began) / (double)query_count);
    }
    printf("], \"ms\": %g}\n", best);
    return 0;
}
