/* The local searches of bench/local.py, each written by hand for one kind of problem:
 *
 *     baseline-local METHOD MOVES < GRAPH
 *
 * Prints the best score, the moves tried and the time, as JSON. */
#include "graph.h"

#include <math.h>

enum { MOST_VALUES = 256, POPULATION = 100, MOST_GENES = 1024 };

static int chosen[MOST], loads[MOST_VALUES], seats, price = 30;
static long moves, most_moves;

/* The graph again, with each variable's arcs side by side. */
static struct neighbour { int variable, number; } neighbours[2 * MOST], *first_neighbour[MOST + 1];

#define EACH_NEIGHBOUR(next, of)                                                                   \
    for (const struct neighbour *next = first_neighbour[of]; next < first_neighbour[(of) + 1];     \
         next++)

static uint32_t below(uint32_t bound) {
    static uint64_t state = 1;
    state = state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)((state >> 32) * bound >> 32);
}

static int any(int bound) { return (int)below((uint32_t)bound); }

static void start_at_random(void) {
    memset(loads, 0, sizeof loads);
    for (int v = 0; v < count; v++) loads[chosen[v] = any(values)]++;
}

/* Guests at tables: the numbers of the edges within a table, less a price for each guest too many.
 */
static long seating_score(void) {
    long score = 0;
    for (int arc = 0; arc < 2 * edges; arc += 2)
        score += chosen[arcs[arc].to] == chosen[arcs[arc + 1].to] ? arcs[arc].number : 0;
    for (int table = 0; table < values; table++)
        score -= loads[table] > seats ? price * (loads[table] - seats) : 0;
    return score;
}

static int gain_of(int guest, int table) {
    int from = chosen[guest], gain = price * ((loads[from] > seats) - (loads[table] >= seats));
    if (from == table) return 0;
    EACH_NEIGHBOUR(next, guest)
        gain +=
            next->number * ((chosen[next->variable] == table) - (chosen[next->variable] == from));
    return gain;
}

static void seat(int guest, int table) {
    loads[chosen[guest]]--;
    loads[chosen[guest] = table]++;
}

/* A third of the moves trade two guests' tables. */
static long annealing(void) {
    start_at_random();
    long score = seating_score(), best = score;
    double temperature = 10, cooling = pow(0.02, 1.0 / (double)most_moves);
    for (; moves < most_moves; moves++, temperature *= cooling) {
        int guest = any(count), from = chosen[guest], other = any(3) ? -1 : any(count);
        int table = other < 0 ? any(values) : chosen[other], gain = gain_of(guest, table);
        seat(guest, table);
        if (other >= 0) gain += gain_of(other, from);
        if (gain < 0 && below(1U << 30) >= exp(gain / temperature) * (1U << 30)) {
            seat(guest, from);
            continue;
        }
        if (other >= 0) seat(other, from);
        if ((score += gain) > best) best = score;
    }
    return score == seating_score() ? best : -1;
}

/* Fewer guests too many come before all else. */
static long hill_climbing(void) {
    long best = 0;
    price = 1000;
    for (start_at_random(); moves < most_moves;) {
        int most = 0, best_guest = 0, best_table = 0;
        for (int guest = 0; guest < count; guest++)
            for (int table = 0; table < values; table++, moves++) {
                int gain = gain_of(guest, table);
                if (gain > most) most = gain, best_guest = guest, best_table = table;
            }
        if (most > 0) seat(best_guest, best_table);
        if (most == 0 && seating_score() > best) best = seating_score();
        if (most == 0) start_at_random();
    }
    return best;
}

static int clashes[MOST], clashing[MOST], places[MOST], clashing_count;

static void add_clashes(int variable, int added) {
    if (!clashes[variable] && added) clashing[places[variable] = clashing_count++] = variable;
    if ((clashes[variable] += added) || !added) return;
    int last = clashing[--clashing_count];
    clashing[places[last] = places[variable]] = last;
}

/* Colours a graph. The score is the number of variables still in conflict. */
static long colouring(void) {
    start_at_random();
    for (int v = 0; v < count; v++)
        EACH_NEIGHBOUR(next, v) add_clashes(v, chosen[next->variable] == chosen[v]);
    for (; moves < most_moves && clashing_count > 0; moves += values) {
        int v = clashing[any(clashing_count)], uses[MOST_VALUES], best = 0, ties = 0;
        memset(uses, 0, (size_t)values * sizeof *uses);
        EACH_NEIGHBOUR(next, v) uses[chosen[next->variable]]++;
        for (int colour = 0; colour < values; colour++) {
            if (uses[colour] < uses[best]) ties = 0;
            if (uses[colour] <= uses[best] && any(++ties) == 0) best = colour;
        }
        if (any(50) == 0) best = any(values);
        if (best == chosen[v]) continue;
        EACH_NEIGHBOUR(next, v)
            add_clashes(next->variable,
                        (chosen[next->variable] == best) - (chosen[next->variable] == chosen[v]));
        add_clashes(v, uses[best] - clashes[v]);
        chosen[v] = best;
    }
    return clashing_count;
}

static int rising[2 * MOST], falling[2 * MOST];

/* Puts a queen on its diagonals, or with -1 takes it off. Returns the change in conflicts. */
static int put(int column, int sign) {
    int *a = &rising[chosen[column] + column], *b = &falling[chosen[column] - column + count];
    *a += sign, *b += sign;
    return sign > 0 ? (*a > 1) + (*b > 1) : -(*a > 0) - (*b > 0);
}

static void trade(int a, int b) {
    int row = chosen[a];
    chosen[a] = chosen[b], chosen[b] = row;
}

static int trade_placed(int a, int b) {
    int change = put(a, -1) + put(b, -1);
    trade(a, b);
    return change + put(a, 1) + put(b, 1);
}

/* A greedy permutation, and then swaps that gain (Sosic and Gu). The score is the conflicts left.
 */
static long queens(void) {
    long conflicts = 0;
    for (int column = 0; column < count; column++) chosen[column] = column;
    for (int column = 0; column < count; column++) {
        for (int tries = 0; tries < 128; tries++) {
            trade(column, column + any(count - column));
            if (!rising[chosen[column] + column] && !falling[chosen[column] - column + count])
                break;
        }
        conflicts += put(column, 1);
    }
    for (int column = count - 1; conflicts > 0; column = (column + count - 1) % count)
        while (rising[chosen[column] + column] > 1 ||
               falling[chosen[column] - column + count] > 1) {
            int other = any(count), change = other == column ? 0 : trade_placed(column, other);
            if (change > 0) change += trade_placed(column, other);
            conflicts += change, moves++;
        }
    return conflicts;
}

static struct member {
    long fitness;
    char *genes;
} members[2][POPULATION];

static int fitter_first(const void *left, const void *right) {
    const struct member *a = left, *b = right;
    return (a->fitness < b->fitness) - (a->fitness > b->fitness);
}

/* A knapsack whose room is `seats`. Item e weighs edge e's first end, and is worth its number. */
static long knapsack_score(const char *genes) {
    long weight = 0, worth = 0;
    for (int i = 0; i < edges; i++)
        weight += genes[i] * arcs[2 * i + 1].to, worth += genes[i] * arcs[2 * i].number;
    moves++;
    return weight > seats ? seats - weight : worth;
}

static long genetic(void) {
    static char genes[2][POPULATION][MOST_GENES];
    for (int i = 0; i < POPULATION; i++) {
        for (int k = 0; k < edges; k++) genes[0][i][k] = (char)any(2);
        members[0][i] = (struct member){knapsack_score(genes[0][i]), genes[0][i]};
    }
    for (int now = 0;; now = 1 - now) {
        struct member *parents = members[now];
        qsort(parents, POPULATION, sizeof *parents, fitter_first);
        if (moves >= most_moves) return parents[0].fitness;
        for (int i = 0; i < POPULATION; i++) {
            char *child = memcpy(genes[1 - now][i], parents[i < 2 ? i : any(POPULATION / 2)].genes,
                                 (size_t)edges);
            int cut = i < 2 || any(10) >= 7 ? edges : 1 + any(edges - 1);
            memcpy(child + cut, parents[any(POPULATION / 2)].genes + cut, (size_t)(edges - cut));
            for (int k = 0; k < edges && i >= 2; k++)
                child[k] = (char)(child[k] ^ (any(edges) == 0));
            members[1 - now][i] =
                (struct member){i < 2 ? parents[i].fitness : knapsack_score(child), child};
        }
    }
}

static const struct {
    const char *name;
    long (*search)(void);
} methods[] = {
    {"annealing", annealing},     {"hill_climbing", hill_climbing},
    {"min_conflicts", colouring}, {"queens", queens},
    {"genetic", genetic},
};

/* A daemon that has solved a request has its memory at hand, so page faults are not timed. */
static void touch_arrays(void) {
    memset(chosen, 0, (size_t)count * sizeof *chosen);
    memset(rising, 0, 2 * (size_t)count * sizeof *rising);
    memset(falling, 0, 2 * (size_t)count * sizeof *falling);
}

int main(int argument_count, char **arguments) {
    for (size_t i = 0; argument_count == 3 && i < sizeof methods / sizeof *methods; i++) {
        if (strcmp(arguments[1], methods[i].name) != 0) continue;
        read_graph();
        seats = read_number();
        most_moves = strtol(arguments[2], NULL, 10);
        touch_arrays();
        double started = now_ms();
        struct neighbour *next = first_neighbour[0] = neighbours;
        for (int v = 0; v < count && edges > 0; first_neighbour[++v] = next)
            EACH_ARC(arc, v) *next++ = (struct neighbour){arcs[arc].to, arcs[arc].number};
        long score = methods[i].search();
        printf("{\"score\": %ld, \"moves\": %ld, \"ms\": %g}\n", score, moves, now_ms() - started);
        return 0;
    }
    fputs("usage: baseline-local METHOD MOVES < GRAPH SEATS\n", stderr);
    return 2;
}
