/* A gridworld solved by hand, for bench/mdp.py:
 *
 *     baseline-mdp ALGORITHM DISCOUNT STEPS WIDTH HEIGHT START < CELLS
 *
 * CELLS has a character for each cell, by rows: '#' is a wall, and '+' and '-' are exits that pay 1
 * and -1. START counts cells the same way. Prints the start's value, the backups and the time. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define NOISE 0.2
#define LIVING_REWARD (-0.04)
#define TOLERANCE 1e-6

static int width, area, steps, start;
static double discount;
static long backups;
static char *cells;
static int (*neighbours)[4];
static double *memo; /* by steps left and cell; 0 until known */

static double greater(double a, double b) { return a > b ? a : b; }
static double best_of(const double q[4]) {
    return greater(greater(q[0], q[1]), greater(q[2], q[3]));
}
static double payment(int cell) { return cells[cell] == '+' ? 1 : -1; }

static void link_cells(void) {
    neighbours = malloc((size_t)area * sizeof *neighbours);
    for (int cell = 0; cell < area; cell++) {
        int x = cell % width;
        int next[4] = {cell - width, cell + width, cell + (x + 1 < width), cell - (x > 0)};
        for (int way = 0; way < 4; way++) {
            int is_open = next[way] >= 0 && next[way] < area && cells[next[way]] != '#';
            neighbours[cell][way] = is_open ? next[way] : cell;
        }
    }
}

/* The value of each move, given those of the four neighbours. */
static void appraise(const double around[4], double q[4]) {
    for (int way = 0; way < 4; way++) {
        double sides = around[~way & 2] + around[(~way & 2) + 1];
        q[way] = LIVING_REWARD + discount * ((1 - NOISE) * around[way] + NOISE / 2 * sides);
    }
}

/* Sweeps to the tolerance, or `steps` times. `q` and `policy` are filled if they are given. */
static inline double iterate(double (*q)[4], char *policy) {
    double *values = calloc((size_t)area, sizeof *values), *next = calloc((size_t)area, 8);
    double moved = INFINITY;
    for (int sweep = 0; policy ? sweep < steps : moved > TOLERANCE * (1 - discount); sweep++) {
        moved = 0;
        for (int cell = 0; cell < area; cell++) {
            if (cells[cell] == '#') continue;
            double around[4], own[4], *moves = q ? q[cell] : own;
            for (int way = 0; way < 4; way++) around[way] = values[neighbours[cell][way]];
            appraise(around, moves);
            double best = best_of(moves);
            if (policy)
                for (policy[cell] = 0; moves[(int)policy[cell]] < best;) policy[cell]++;
            next[cell] = cells[cell] == ' ' ? best : payment(cell);
            moved = greater(moved, fabs(next[cell] - values[cell]));
            backups++;
        }
        double *old = values;
        values = next;
        next = old;
    }
    double value = values[start];
    free(values);
    free(next);
    return value;
}

static double expectimax(int cell, int left) {
    if (left == 0) return 0;
    double *known = &memo[(long)left * area + cell], around[4], q[4];
    if (*known != 0) return *known;
    backups++;
    if (cells[cell] != ' ') return *known = payment(cell);
    for (int way = 0; way < 4; way++) around[way] = expectimax(neighbours[cell][way], left - 1);
    appraise(around, q);
    return *known = best_of(q);
}

static double solve(const char *algorithm) {
    link_cells();
    if (strcmp(algorithm, "expectimax") == 0) {
        memo = calloc((size_t)(steps + 1) * (size_t)area, sizeof *memo);
        return expectimax(start, steps);
    }
    if (strcmp(algorithm, "value_iteration") == 0 && !steps) return iterate(NULL, NULL);
    void *room = malloc((size_t)area * sizeof(double[4]));
    double value = steps ? iterate(NULL, room) : iterate(room, NULL);
    free(room);
    return value;
}

static double milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static int whole(const char *text) { return (int)strtol(text, NULL, 10); }

int main(int count, char **arguments) {
    if (count != 7) return 2;
    discount = strtod(arguments[2], NULL);
    steps = whole(arguments[3]);
    width = whole(arguments[4]);
    area = width * whole(arguments[5]);
    start = whole(arguments[6]);
    cells = malloc((size_t)area);
    if (fread(cells, (size_t)area, 1, stdin) != 1) return 2;
    double began = milliseconds(), value = solve(arguments[1]);
    printf("{\"value\": %.17g, \"backups\": %ld, \"ms\": %g}\n", value, backups,
           milliseconds() - began);
    return 0;
}
