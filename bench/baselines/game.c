/* The searches of bench/game.py, each written by hand for its one game:
 *
 *     baseline-game ALGORITHM WIDTH HEIGHT K GRAVITY DEPTH     minimax, alphabeta or expectimax
 *     baseline-game nim HEAP HEAP HEAP                         maxn, for three players
 *     baseline-game pig GOAL DEPTH                             minimax with chance
 *
 * Each visits children in the order of the model. Prints the value, the nodes and the time. */
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static uint64_t nodes;

/* k in a row, on bitboards by column. A slot is what one move may fill: a column, or a cell. */

static int width, height, k, slot_count, line_count;
static uint64_t slots[64], lines[256];
static bool prunes, is_random;

static void prepare_board(bool gravity) {
    int stride = height + 1;
    slot_count = gravity ? width : width * height;
    for (int i = 0; i < width * height; i++) {
        int x = i % width, row = height - 1 - i / width;
        slots[gravity ? x : i] |= UINT64_C(1) << (x * stride + row);
        for (int way = 0; way < 4; way++) {
            int right = way < 3, up = way < 3 ? way - 1 : 1, top = row + (k - 1) * up;
            if (x + (k - 1) * right >= width || top < 0 || top >= height) continue;
            for (int j = 0; j < k; j++)
                lines[line_count] |= UINT64_C(1) << ((x + j * right) * stride + row + j * up);
            line_count++;
        }
    }
}

static bool has_line(uint64_t stones) {
    uint64_t up = stones, across = stones, rising = stones, falling = stones;
    for (int i = 1; i < k; i++) {
        up &= up >> 1;
        across &= across >> (height + 1);
        rising &= rising >> (height + 2);
        falling &= falling >> height;
    }
    return up | across | rising | falling;
}

#ifdef __x86_64__
__attribute__((target("popcnt")))
#endif
static double
evaluate(uint64_t own, uint64_t other) {
    static const int worth[] = {0, 1, 4, 16, 64};
    int balance = 0;
    for (int i = 0; i < line_count; i++) {
        int ours = __builtin_popcountll(own & lines[i]),
            theirs = __builtin_popcountll(other & lines[i]);
        balance += (theirs ? 0 : worth[ours]) - (ours ? 0 : worth[theirs]);
    }
    return balance / (abs(balance) + 2.0 * worth[k - 1]);
}

/* For the player to move. A sooner win is a hair better, unless the opponent is random. */
static double negamax(uint64_t own, uint64_t other, int empty, int depth, double alpha,
                      double beta) {
    nodes++;
    if (has_line(other)) return is_random ? -1 : -1 - 1e-12 * empty;
    if (empty == 0) return 0;
    if (depth == 0) return evaluate(own, other);
    double best = -INFINITY, sum = 0, count = 0;
    for (int i = 0; i < slot_count; i++) {
        uint64_t room = slots[i] & ~(own | other);
        if (!room) continue;
        double value = -negamax(other, own | (room & -room), empty - 1, depth - 1, -beta, -alpha);
        sum += value;
        count++;
        if (value > best) best = value;
        if (value > alpha) alpha = value;
        if (prunes && alpha >= beta) break;
    }
    return is_random && (width * height - empty) % 2 ? sum / count : best;
}

/* Nim for three. Whoever takes the last stone gets 2, and the next to move gets 1. */

typedef struct payoffs {
    int of[3];
} payoffs;

static payoffs maxn(int *heaps, int turn) {
    payoffs best = {{-1, -1, -1}};
    nodes++;
    for (int h = 0; h < 3; h++) {
        int size = heaps[h];
        while (heaps[h] > 0) {
            heaps[h]--;
            payoffs found = maxn(heaps, (turn + 1) % 3);
            if (found.of[turn] > best.of[turn]) best = found;
        }
        heaps[h] = size;
    }
    if (best.of[0] < 0)
        for (int player = 0; player < 3; player++) best.of[player] = (player + 4 - turn) % 3;
    return best;
}

/* Pig: roll a die to add to the turn's stake, which a 1 loses, or hold to bank it. */

static int goal;

static double pig(int own, int other, int stake, int depth) {
    nodes++;
    if (other >= goal) return -1;
    if (depth == 0) return (double)(own + stake - other) / (2 * goal);
    double hold = stake ? -pig(other, own + stake, 0, depth - 1) : -INFINITY;
    if (own + stake >= goal) return hold;
    double roll = -pig(other, own, 0, depth - 1);
    for (int face = 2; face <= 6; face++) roll += pig(own, other, stake + face, depth - 1);
    return roll / 6 > hold ? roll / 6 : hold;
}

static double solve(const char *name, int *numbers) {
    if (strcmp(name, "nim") == 0) return maxn(numbers, 0).of[0];
    if (strcmp(name, "pig") == 0) {
        goal = numbers[0];
        return pig(0, 0, 0, numbers[1]);
    }
    width = numbers[0], height = numbers[1], k = numbers[2];
    prunes = strcmp(name, "alphabeta") == 0;
    is_random = strcmp(name, "expectimax") == 0;
    prepare_board(numbers[3]);
    return negamax(0, 0, width * height, numbers[4], -INFINITY, INFINITY);
}

int main(int count, char **arguments) {
    int numbers[5] = {0};
    if (count < 4 || count > 7) return fputs("usage: baseline-game NAME NUMBER...\n", stderr), 2;
    for (int i = 2; i < count; i++) numbers[i - 2] = (int)strtol(arguments[i], NULL, 10);
    clock_t started = clock();
    double value = solve(arguments[1], numbers);
    printf("{\"value\": %.17g, \"nodes\": %llu, \"ms\": %g}\n", value, (unsigned long long)nodes,
           (double)(clock() - started) * 1000 / CLOCKS_PER_SEC);
    return 0;
}
