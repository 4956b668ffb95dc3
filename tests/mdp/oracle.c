#include "oracle.h"

#include "support/request.h"

#include <string.h>

typedef long double matrix[MOST_STATES][MOST_STATES + 1];

static int below(sd_random *random, int bound) {
    return (int)sd_random_below(random, (uint64_t)bound);
}

void toy_make(toy *model, int states, sd_random *random) {
    int paying = below(random, 5), lowest = -below(random, 4), spread = 1 + below(random, 4);
    int branching = 1 + below(random, MOST_OUTCOMES), ending = below(random, 3);
    *model = (toy){states};
    for (int s = 0; s < states; s++) {
        model->actions[s] =
            s > 0 && below(random, 8) < ending ? 0 : 1 + below(random, MOST_ACTIONS);
        model->state_reward[s] = model->actions[s] ? 0 : below(random, 7) - 3;
        for (int a = 0; a < model->actions[s]; a++) {
            for (int k = below(random, branching); k >= 0; k--) {
                bool done = below(random, 12) < ending;
                int reward = below(random, 4) < paying ? lowest + below(random, spread) : 0;
                model->outcomes[s][a][k] = (outcome){below(random, states), 1 + below(random, 3),
                                                     done ? below(random, 7) - 3 : reward, done};
            }
        }
    }
}

static long double chance(const outcome *outcomes, int k) {
    int total = 0;
    for (int i = 0; i < MOST_OUTCOMES; i++) total += outcomes[i].weight;
    return (long double)outcomes[k].weight / total;
}

json_t *toy_request(const toy *model, double discount, const char *algorithm, sd_random *random) {
    json_t *request = parse("{`model`:{`type`:`table`,`transitions`:[],`terminal`:[],"
                            "`state_rewards`:[]},`discount`:%.17g,`algorithm`:`%s`,`start`:0}",
                            discount, algorithm);
    json_t *rows = find(request, "/model/transitions");
    bool shuffles = below(random, 2);
    for (int s = 0; s < model->states; s++) {
        if (!model->actions[s])
            json_array_append_new(find(request, "/model/terminal"), json_integer(s));
        json_array_append_new(find(request, "/model/state_rewards"),
                              json_pack("[ii]", s, model->state_reward[s]));
    }
    /* An action's first row keeps its place in the order. */
    for (int k = 0; k < (shuffles ? MOST_OUTCOMES : 1); k++)
        for (int i = 0; i < model->states * MOST_ACTIONS; i++) {
            int s = shuffles ? model->states - 1 - i % model->states : i / MOST_ACTIONS;
            int a = shuffles ? i / model->states : i % MOST_ACTIONS;
            const outcome *outcomes = model->outcomes[s][a];
            for (int j = k; j < (shuffles ? k + 1 : MOST_OUTCOMES) && outcomes[j].weight; j++)
                json_array_append_new(rows, json_pack("[iiifib]", s, a, outcomes[j].target,
                                                      (double)chance(outcomes, j),
                                                      outcomes[j].reward, outcomes[j].done));
        }
    return request;
}

long double toy_q(const toy *model, int state, int action, double discount,
                  const long double *values) {
    const outcome *outcomes = model->outcomes[state][action];
    long double q = model->state_reward[state];
    for (int k = 0; k < MOST_OUTCOMES && outcomes[k].weight; k++) {
        long double later = outcomes[k].done ? 0 : discount * values[outcomes[k].target];
        q += chance(outcomes, k) * (outcomes[k].reward + later);
    }
    return q;
}

/* Solves a x = the last column. */
static void eliminate(matrix a, int n, long double *x) {
    for (int column = 0; column < n; column++) {
        int pivot = column;
        for (int row = column; row < n; row++)
            if (fabsl(a[row][column]) > fabsl(a[pivot][column])) pivot = row;
        for (int j = 0; j <= n; j++) {
            long double held = a[pivot][j];
            a[pivot][j] = a[column][j];
            a[column][j] = held;
        }
        for (int row = 0; row < n; row++) {
            long double factor = row == column ? 0 : a[row][column] / a[column][column];
            for (int j = column; factor != 0 && j <= n; j++) a[row][j] -= factor * a[column][j];
        }
    }
    for (int row = 0; row < n; row++) x[row] = a[row][n] / a[row][row];
}

typedef struct chain {
    int n;
    matrix step; /* the last column is the mean reward */
    bool ends[MOST_STATES], reaches[MOST_STATES][MOST_STATES];
} chain;

static void follow(const toy *model, const int *policy, chain *c) {
    static const long double zeros[MOST_STATES];
    int n = c->n = model->states;
    for (int s = 0; s < n; s++) {
        const outcome *outcomes = model->outcomes[s][policy[s]];
        memset(c->step[s], 0, (size_t)n * sizeof(long double));
        memset(c->reaches[s], 0, (size_t)n);
        c->step[s][n] = toy_q(model, s, policy[s], 0, zeros);
        c->ends[s] = !model->actions[s];
        c->reaches[s][s] = true;
        for (int k = 0; k < MOST_OUTCOMES && outcomes[k].weight; k++) {
            c->ends[s] |= outcomes[k].done;
            if (outcomes[k].done) continue;
            c->step[s][outcomes[k].target] += chance(outcomes, k);
            c->reaches[s][outcomes[k].target] = true;
        }
    }
    for (int via = 0; via < n; via++)
        for (int s = 0; s < n; s++)
            for (int t = 0; c->reaches[s][via] && t < n; t++)
                c->reaches[s][t] |= c->reaches[via][t];
}

/* The expected total up to the first visit to a state that is `held` at 0. */
static void total_until(const chain *c, const bool *held, double discount, long double *values) {
    static matrix a;
    for (int s = 0; s < c->n; s++) {
        for (int t = 0; t < c->n; t++)
            a[s][t] = (s == t) - (held[s] ? 0 : discount * c->step[s][t]);
        a[s][c->n] = held[s] ? 0 : c->step[s][c->n];
    }
    eliminate(a, c->n, values);
}

/* The expected total of one round trip from a recurrent state. */
static long double round_trip(const chain *c, int state) {
    bool held[MOST_STATES];
    long double values[MOST_STATES], total = c->step[state][c->n];
    for (int t = 0; t < c->n; t++) held[t] = t == state || !c->reaches[state][t];
    total_until(c, held, 1, values);
    for (int t = 0; t < c->n; t++) total += c->step[state][t] * values[t];
    return total;
}

void toy_evaluate(const toy *model, const int *policy, double discount, long double *values) {
    static chain c;
    bool is_recurrent[MOST_STATES];
    follow(model, policy, &c);
    for (int s = 0; s < c.n; s++) {
        is_recurrent[s] = discount == 1;
        for (int t = 0; t < c.n; t++)
            if (c.reaches[s][t] && (c.ends[t] || !c.reaches[t][s])) is_recurrent[s] = false;
    }
    total_until(&c, is_recurrent, discount, values);
    for (int t = 0; t < c.n; t++) {
        if (!is_recurrent[t] || fabsl(c.step[t][c.n]) < 1e-12) continue;
        long double value = round_trip(&c, t) > 1e-12 ? INFINITY : -INFINITY;
        for (int s = 0; s < c.n; s++)
            if (c.reaches[s][t] && values[s] != INFINITY) values[s] = value;
    }
}

static void try_every_policy(const toy *model, long double *best) {
    int policy[MOST_STATES] = {0};
    long double values[MOST_STATES];
    for (int s = 0; s < model->states; s++) best[s] = -INFINITY;
    for (int digit = 0; digit < model->states;) {
        toy_evaluate(model, policy, 1, values);
        for (int s = 0; s < model->states; s++) best[s] = fmaxl(best[s], values[s]);
        for (digit = 0; digit < model->states && ++policy[digit] >= model->actions[digit]; digit++)
            policy[digit] = 0;
    }
}

void toy_solve(const toy *model, double discount, long double *values) {
    int policy[MOST_STATES] = {0};
    if (discount == 1) try_every_policy(model, values);
    for (bool improved = discount < 1; improved;) {
        toy_evaluate(model, policy, discount, values);
        improved = false;
        for (int s = 0; s < model->states; s++)
            for (int a = 0; a < model->actions[s]; a++) {
                long double held = toy_q(model, s, policy[s], discount, values);
                if (toy_q(model, s, a, discount, values) <= held + 1e-13) continue;
                policy[s] = a;
                improved = true;
            }
    }
}
