/* The learners of bench/rl.py, each written by hand for its one problem:
 *
 *     baseline-rl ALGORITHM EPISODES
 *
 * Those with a table learn an open gridworld, those with features a walk in a corridor or
 * MountainCar, and the searches CartPole. Prints the steps, the time, and a `score` by which to
 * check the answer: the start's value if the learner is passive, else the policy's mean return. */
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static uint64_t bits = 88172645463325252u, steps;
static int episodes;

static double unit(void) {
    bits ^= bits << 13;
    bits ^= bits >> 7;
    bits ^= bits << 17;
    return (double)(int64_t)(bits >> 11) * 0x1p-53;
}

static int below(int count) { return (int)(unit() * count); }

/* The greatest, with ties broken at random. */
static int argmax(const double *values, int count) {
    int best = 0, ties = 1;
    for (int i = 1; i < count; i++) {
        if (values[i] > values[best]) best = i, ties = 1;
        else if (values[i] == values[best] && below(++ties) == 0) best = i;
    }
    return best;
}

/* A square of cells. A move slips to either side one time in ten, and the last cell pays 1. */

enum { SIDE = 12, CELLS = SIDE * SIDE, GOAL = CELLS - 1, MOVES = 4, MAX_STEPS = 1000 };
static const double discount = 0.99, alpha = 0.1, epsilon = 0.2;
static int neighbour[CELLS][MOVES];
static double value[CELLS], visits[CELLS], q[CELLS][MOVES];
/* The learned model: how often each move has been tried, and has gone each way. */
static double tries[CELLS][MOVES], went[CELLS][MOVES][MOVES];

static int slip(int move) {
    double draw = unit();
    return (move + (draw < 0.1) + 3 * (draw > 0.9)) % MOVES;
}

static double look_ahead(int cell) {
    double best = 0;
    for (int move = 0; move < MOVES; move++) {
        double sum = 0;
        for (int way = 0; way < MOVES; way++)
            sum += went[cell][move][way] * value[neighbour[cell][way]];
        q[cell][move] = tries[cell][move] > 0 ? discount * sum / tries[cell][move] : 0;
        if (q[cell][move] > best) best = q[cell][move];
    }
    return best;
}

static int explore(int cell) { return unit() < epsilon ? below(MOVES) : argmax(q[cell], MOVES); }

/* Prioritised sweeping, with a binary heap in which a cell may appear again. */
static struct entry {
    double error;
    int cell;
} heap[1 << 16];
static int heap_size;
static double queued[CELLS];

static void review(int cell) {
    double error = cell == GOAL ? 0 : fabs(look_ahead(cell) - value[cell]);
    if (error < 1e-3 || error <= 2 * queued[cell] || heap_size + 1 == 1 << 16) return;
    int i = ++heap_size;
    for (; i > 1 && heap[i / 2].error < error; i /= 2) heap[i] = heap[i / 2];
    heap[i] = (struct entry){queued[cell] = error, cell};
}

static void sweep(int backups) {
    while (backups > 0 && heap_size > 0) {
        struct entry top = heap[1], last = heap[heap_size--];
        int i = 1;
        for (int child; (child = 2 * i) <= heap_size; heap[i] = heap[child], i = child) {
            child += child < heap_size && heap[child + 1].error > heap[child].error;
            if (heap[child].error <= last.error) break;
        }
        heap[i] = last;
        if (queued[top.cell] != top.error) continue;
        queued[top.cell] = 0;
        value[top.cell] = look_ahead(top.cell);
        for (int way = 0; way < MOVES; way++) review(neighbour[top.cell][way]);
        backups--;
    }
}

typedef enum method { DIRECT, TD, PASSIVE_ADP, ACTIVE_ADP, ACTIVE_TD, Q_LEARNING, SARSA } method;

static inline __attribute__((always_inline)) void play_grid(method how) {
    int path[MAX_STEPS], length = 0, cell = 0, move = explore(0);
    for (int next; cell != GOAL && length < MAX_STEPS; cell = next) {
        if (how == ACTIVE_TD) look_ahead(cell);
        if (how != SARSA) move = how <= PASSIVE_ADP ? below(MOVES) : explore(cell);
        int way = slip(move);
        next = neighbour[cell][way];
        path[length++] = cell;
        if (how >= PASSIVE_ADP && how <= ACTIVE_TD) tries[cell][move]++, went[cell][move][way]++;
        if (how == TD || how == ACTIVE_TD)
            value[cell] += alpha * (discount * value[next] - value[cell]);
        if (how == ACTIVE_ADP) review(cell), sweep(10);
        if (how < Q_LEARNING) continue;
        int onward = how == SARSA ? explore(next) : 0;
        for (int other = 1; how == Q_LEARNING && other < MOVES; other++)
            if (q[next][other] > q[next][onward]) onward = other;
        q[cell][move] += alpha * (discount * q[next][onward] - q[cell][move]);
        move = onward;
    }
    steps += (uint64_t)length;
    for (double to_go = value[cell]; how == DIRECT && length-- > 0;)
        value[path[length]] += ((to_go *= discount) - value[path[length]]) / ++visits[path[length]];
}

static inline __attribute__((always_inline)) double learn_grid(method how) {
    for (int cell = 0; cell < CELLS; cell++) {
        int x = cell % SIDE, y = cell / SIDE, *to = neighbour[cell];
        to[0] = cell - SIDE * (y > 0), to[1] = cell + (x < SIDE - 1);
        to[2] = cell + SIDE * (y < SIDE - 1), to[3] = cell - (x > 0);
    }
    value[GOAL] = q[GOAL][0] = q[GOAL][1] = q[GOAL][2] = q[GOAL][3] = 1;
    for (int episode = 0; episode < episodes; episode++) play_grid(how);
    for (int round = 0; (how == PASSIVE_ADP || how == ACTIVE_ADP) && round < 1000; round++)
        for (int cell = GOAL - 1; cell >= 0; cell--) {
            double best = look_ahead(cell), *own = q[cell];
            value[cell] = how == ACTIVE_ADP ? best : (own[0] + own[1] + own[2] + own[3]) / MOVES;
        }
    if (how <= PASSIVE_ADP) return value[0];
    double total = 0;
    for (int episode = 0; episode < 1000; episode++) {
        int cell = 0, length = 0;
        for (; cell != GOAL && length < MAX_STEPS; length++)
            cell = neighbour[cell][slip(argmax(q[cell], MOVES))];
        total += cell == GOAL ? pow(discount, length) : 0;
    }
    return total / 1000;
}

/* A random walk from the middle of a corridor, which pays 1 at the far end. The features are the
 * powers of the place, from the 0th to the 3rd. */

enum { LENGTH = 20, POWERS = 4 };

static void powers(int place, double *features) {
    features[0] = place > 0 && place < LENGTH;
    for (int i = 1; i < POWERS; i++) features[i] = features[i - 1] * place / LENGTH;
}

static double learn_walk(bool by_least_squares) {
    double weights[POWERS] = {0}, sums[POWERS][POWERS + 1] = {{0}}, from[POWERS], to[POWERS];
    for (int episode = 0; episode < episodes; episode++) {
        powers(LENGTH / 2, from);
        for (int place = LENGTH / 2; from[0] > 0; steps++, memcpy(from, to, sizeof to)) {
            powers(place += 2 * below(2) - 1, to);
            double reward = place == LENGTH, error = reward;
            for (int i = 0; by_least_squares && i < POWERS; i++) {
                for (int j = 0; j < POWERS; j++) sums[i][j] += from[i] * (from[j] - to[j]);
                sums[i][POWERS] += from[i] * reward;
            }
            for (int i = 0; !by_least_squares && i < POWERS; i++)
                error += weights[i] * (to[i] - from[i]);
            for (int i = 0; !by_least_squares && i < POWERS; i++)
                weights[i] += 0.002 * error * from[i];
        }
    }
    for (int pivot = 0; by_least_squares && pivot < POWERS; pivot++)
        for (int i = 0; i < POWERS; i++)
            for (int j = POWERS; i != pivot && j >= pivot; j--)
                sums[i][j] -= sums[pivot][j] * sums[i][pivot] / sums[pivot][pivot];
    double middle = 0;
    for (int i = 0; i < POWERS; i++)
        middle += (by_least_squares ? sums[i][POWERS] / sums[i][i] : weights[i]) / (1 << i);
    return middle;
}

/* MountainCar, by greedy Q-learning on a tile coding. */

enum { TILINGS = 16, BINS = 12, PUSHES = 3 };
static double tile_weights[TILINGS * (BINS + 1) * (BINS + 1)][PUSHES];

static void value_pushes(double position, double velocity, int *tiles, double *values) {
    int x = (int)((position + 1.2) / 1.8 * BINS * TILINGS),
        y = (int)((velocity + 0.07) / 0.14 * BINS * TILINGS);
    values[0] = values[1] = values[2] = 0;
    for (int t = 0; t < TILINGS; t++) {
        tiles[t] =
            (t * (BINS + 1) + (x + t) / TILINGS) * (BINS + 1) + (y + 3 * t % TILINGS) / TILINGS;
        for (int push = 0; push < PUSHES; push++) values[push] += tile_weights[tiles[t]][push];
    }
}

static int drive(double rate) {
    double position = -0.6 + 0.2 * unit(), velocity = 0, values[PUSHES];
    int tiles[2][TILINGS], length = 0;
    value_pushes(position, velocity, tiles[0], values);
    for (; position < 0.5 && length < 200; length++) {
        int push = argmax(values, PUSHES), *from = tiles[length % 2];
        velocity =
            fmin(fmax(velocity + (push - 1) * 0.001 - 0.0025 * cos(3 * position), -0.07), 0.07);
        position += velocity;
        if (position <= -1.2) position = -1.2, velocity = 0;
        double error = -1 - values[push];
        value_pushes(position, velocity, tiles[1 - length % 2], values);
        if (position < 0.5) error += values[argmax(values, PUSHES)];
        for (int t = 0; t < TILINGS; t++) tile_weights[from[t]][push] += rate * error;
    }
    return length;
}

static double learn_car(void) {
    for (int episode = 0; episode < episodes; episode++) steps += (uint64_t)drive(0.01);
    double total = 0;
    for (int episode = 0; episode < 100; episode++) total -= drive(0);
    return total / 100;
}

/* CartPole, by a linear policy: hill climbing, or a genetic algorithm. */

enum { GENES = 8, POPULATION = 32, TRIALS = 4 };

static double balance(const double *weights, int trials) {
    uint64_t before = steps;
    for (int trial = 0; trial < trials; trial++) {
        double s[4]; /* x, its rate, theta, its rate */
        for (int i = 0; i < 4; i++) s[i] = 0.1 * unit() - 0.05;
        for (int t = 0; t < 500 && fabs(s[0]) <= 2.4 && fabs(s[2]) <= 0.20943951; t++, steps++) {
            double left = 0, right = 0, sine = sin(s[2]), cosine = cos(s[2]);
            for (int i = 0; i < 4; i++) left += weights[i] * s[i], right += weights[4 + i] * s[i];
            double thrust = ((right > left ? 10 : -10) + 0.05 * s[3] * s[3] * sine) / 1.1;
            double turn =
                (9.8 * sine - cosine * thrust) / (0.5 * (4.0 / 3 - 0.1 * cosine * cosine / 1.1));
            s[0] += 0.02 * s[1], s[1] += 0.02 * (thrust - 0.05 * turn * cosine / 1.1);
            s[2] += 0.02 * s[3], s[3] += 0.02 * turn;
        }
    }
    return (double)(steps - before) / trials;
}

/* Each child has two parents that won a bout, or in hill climbing is the best with noise. */
static double learn_pole(bool breeds) {
    static double genomes[2][POPULATION][GENES];
    double fitness[POPULATION] = {0};
    int size = breeds ? POPULATION : 9, round = 0;
    for (; round < episodes / size / TRIALS; round++) {
        double(*old)[GENES] = genomes[round % 2], (*young)[GENES] = genomes[1 - round % 2];
        for (int i = 0, best = argmax(fitness, size); i < size; i++) {
            int parents[2] = {best, best};
            for (int j = 0; breeds && i > 0 && j < 2; j++) {
                int one = below(size), other = below(size);
                parents[j] = fitness[one] > fitness[other] ? one : other;
            }
            for (int gene = 0; gene < GENES; gene++) {
                bool mutates = i > 0 && (!breeds || round == 0 || below(GENES) == 0);
                young[i][gene] = old[parents[below(2)]][gene] + (mutates ? unit() - 0.5 : 0);
            }
        }
        for (int i = 0; i < size; i++) fitness[i] = balance(young[i], TRIALS);
    }
    uint64_t learned = steps;
    double mean = balance(genomes[round % 2][argmax(fitness, size)], 100);
    steps = learned;
    return mean;
}

static double learn(const char *name) {
    if (strcmp(name, "direct_evaluation") == 0) return learn_grid(DIRECT);
    if (strcmp(name, "td") == 0) return learn_grid(TD);
    if (strcmp(name, "passive_adp") == 0) return learn_grid(PASSIVE_ADP);
    if (strcmp(name, "active_adp") == 0) return learn_grid(ACTIVE_ADP);
    if (strcmp(name, "active_td") == 0) return learn_grid(ACTIVE_TD);
    if (strcmp(name, "q_learning") == 0) return learn_grid(Q_LEARNING);
    if (strcmp(name, "sarsa") == 0) return learn_grid(SARSA);
    if (strcmp(name, "approximate_td") == 0) return learn_walk(false);
    if (strcmp(name, "least_squares") == 0) return learn_walk(true);
    if (strcmp(name, "approximate_q") == 0) return learn_car();
    return learn_pole(strcmp(name, "genetic") == 0);
}

int main(int count, char **arguments) {
    if (count != 3) return fputs("usage: baseline-rl ALGORITHM EPISODES\n", stderr), 2;
    episodes = (int)strtol(arguments[2], NULL, 10);
    clock_t started = clock();
    double score = learn(arguments[1]);
    printf("{\"score\": %g, \"steps\": %llu, \"ms\": %g}\n", score, (unsigned long long)steps,
           (double)(clock() - started) * 1000 / CLOCKS_PER_SEC);
    return 0;
}
