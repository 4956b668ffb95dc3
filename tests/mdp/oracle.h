/* Small random MDPs as dense arrays, and their exact values by Gaussian elimination. */
#pragma once
#include "core/random.h"

#include <jansson.h>
#include <stdbool.h>

enum { MOST_STATES = 48, MOST_ACTIONS = 3, MOST_OUTCOMES = 3 };

typedef struct outcome {
    int target, weight, reward;
    bool done;
} outcome;

typedef struct toy {
    int states;
    int actions[MOST_STATES]; /* 0 if the state is terminal */
    int state_reward[MOST_STATES];
    outcome outcomes[MOST_STATES][MOST_ACTIONS][MOST_OUTCOMES]; /* weight 0 is none */
} toy;

/* Rich in ties, in loops that pay nothing, and in loops whose rewards cancel. */
void toy_make(toy *model, int states, sd_random *random);
/* A request whose rows come in a random order. */
json_t *toy_request(const toy *model, double discount, const char *algorithm, sd_random *random);

long double toy_q(const toy *model, int state, int action, double discount,
                  const long double *values);
/* The values of a policy. At discount 1, a state that can reach a loop on which anything is paid
 * gets INFINITY if such a loop gains on average, and otherwise -INFINITY. */
void toy_evaluate(const toy *model, const int *policy, double discount, long double *values);
/* The best of all policies: by trying each at discount 1, else by improving one until it is stable.
 */
void toy_solve(const toy *model, double discount, long double *values);
