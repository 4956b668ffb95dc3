/* The learners of the `rl` kind, and their params. */
#include "protocol/rl/task.h"

#include <string.h>

#define RATE(high)                                                                                 \
    SD_OPTIONS(SD_NUMBER(0, high),                                                                 \
               SD_OBJECT({"from", SD_NUMBER(0, high), "In the first episode.", .required = true},  \
                         {"to", SD_NUMBER(0, high), "In the last episode.", .required = true}))
#define SETTING(member) SD_INTO(sd_rl_task, training.settings.member)

static const sd_type share = {SD_FORM_EITHER, .options = RATE(1)};
static const sd_type step = {SD_FORM_EITHER, .options = RATE(INFINITY)};

#define EVALUATION                                                                                 \
    {                                                                                              \
        "evaluation_episodes", SD_INTEGER(0, 1e12),                                                \
            "How many fresh episodes `evaluation` plays. By default 1000, or as few as 100 if "    \
            "they are long.",                                                                      \
            SD_INTO(sd_rl_task, evaluation_episodes)                                               \
    }
#define ALPHA                                                                                      \
    {                                                                                              \
        "alpha", &share,                                                                           \
            "The step size, or a straight line from one to another. By default it shrinks for "    \
            "each entry of the table as that entry is updated."                                    \
    }
#define LINEAR_ALPHA                                                                               \
    {                                                                                              \
        "alpha", &step,                                                                            \
            "The step size, or a straight line from one to another: each weight moves by alpha "   \
            "times the error times its feature. By default the step is fitted to the features' "   \
            "sizes."                                                                               \
    }
#define EPSILON                                                                                    \
    {                                                                                              \
        "epsilon", &share,                                                                         \
            "For `epsilon_greedy`: the chance of a random action, or a straight line from one "    \
            "chance to another. By default it falls as learning goes on."                          \
    }
#define PLAIN_RULES "epsilon_greedy", "random", "greedy"
#define PLAIN_EXPLORATION                                                                          \
    {"exploration", SD_CHOICE(PLAIN_RULES), "How the learner picks its actions.",                  \
     "\"epsilon_greedy\"", SETTING(exploration.rule)},                                             \
        EPSILON
#define EXPLORATION                                                                                \
    {"exploration", SD_CHOICE(PLAIN_RULES, "bonus", "optimistic", "ucb"),                          \
     "How the learner picks its actions. By default the rule whose settings are given, else "      \
     "`epsilon_greedy`; but `active_adp` is `optimistic` where outcomes are sure, and otherwise "  \
     "uses `bonus` with some random actions.",                                                     \
     SETTING(exploration.rule)},                                                                   \
        EPSILON,                                                                                   \
        {"k", SD_NUMBER(0, INFINITY),                                                              \
         "For `bonus`: an action tried n times counts as u + k/n. By default the largest size of " \
         "a reward.",                                                                              \
         SETTING(exploration.k)},                                                                  \
        {"r_plus", &sd_number,                                                                     \
         "For `optimistic`: what an action counts as until it has been tried `n_e` times. By "     \
         "default the most that the rewards could add up to.",                                     \
         SETTING(exploration.r_plus)},                                                             \
        {"n_e", SD_INTEGER(0, 1e15),                                                               \
         "For `optimistic`: how often to try each action. By default once where nothing is left "  \
         "to chance, and otherwise more often the more episodes there are.",                       \
         SETTING(exploration.n_e)},                                                                \
    {                                                                                              \
        "c", SD_NUMBER(0, INFINITY),                                                               \
            "For `ucb`: an action tried n times of N counts as u + c sqrt(ln N / n). By default "  \
            "the largest size of a reward.",                                                       \
            SETTING(exploration.c)                                                                 \
    }
#define KNOWN                                                                                      \
    {                                                                                              \
        "known_transitions", &sd_boolean,                                                          \
            "In each state that it visits, the learner is told the model's outcomes and their "    \
            "probabilities.",                                                                      \
            "false", SETTING(known_transitions)                                                    \
    }
#define LAMBDA                                                                                     \
    {                                                                                              \
        "lambda", SD_NUMBER(0, 1),                                                                 \
            "How far back an error is passed: 0 is one step, and 1 the whole return. By default "  \
            "0, and 0.7 in self-play.",                                                            \
            SETTING(lambda)                                                                        \
    }
#define SPAN                                                                                       \
    {                                                                                              \
        "all_actions", &sd_boolean,                                                                \
            "With `experience`: a maximum ranges over every action, and not only over those "      \
            "shown in that very state. It suits states that seldom recur.",                        \
            "false", SETTING(spans_all_actions)                                                    \
    }
#define TRIALS                                                                                     \
    {                                                                                              \
        "trials", SD_INTEGER(1, 1e6),                                                              \
            "The episodes that each candidate plays in a round. By default 4, or 1 where nothing " \
            "is left to chance.",                                                                  \
            SETTING(trials)                                                                        \
    }

#define TABULAR(method)                                                                            \
    &(const sd_rl_engine) { .tabular = (method) }
#define LINEAR(method)                                                                             \
    &(const sd_rl_engine) { .is_linear = true, .linear = (method) }

static const char *const with_expressions[] = {"gridworld", "rules", NULL};
static const char in_the_limit[] =
    "An estimate, which tends to the policy's true values as the episodes go on.";
static const char optimal_in_the_limit[] =
    "An estimate, which tends to an optimal policy if every action goes on being tried.";
static const char no_promise[] = "An estimate with no promise: `evaluation` says how good it is.";

const sd_algorithm sd_rl_algorithms[] = {
    {"auto",
     "Picks a learner by what the request holds: a checkpoint, a game, features, a policy or logs.",
     "An estimate, from the learner named in the result.", NULL,
     SD_FIELDS(LINEAR_ALPHA, EXPLORATION, KNOWN, EVALUATION)},
    {"direct_evaluation", "Averages the reward-to-go of every visit to a state, under `policy`.",
     in_the_limit, NULL, SD_FIELDS(EVALUATION), TABULAR(SD_DIRECT_EVALUATION)},
    {"td", "Temporal-difference learning of the values of `policy`.", in_the_limit, NULL,
     SD_FIELDS(ALPHA, EVALUATION), TABULAR(SD_PASSIVE_TD)},
    {"passive_adp", "Counts the transitions under `policy`, and solves that model for its values.",
     "The exact values of the policy in the learned model.", NULL, SD_FIELDS(KNOWN, EVALUATION),
     TABULAR(SD_PASSIVE_ADP)},
    {"active_adp",
     "Counts the transitions, and plans in that model by prioritised sweeping. It needs the fewest "
     "episodes.",
     "An optimal policy of the learned model; at discount 1, a quick one that trusts no lucky "
     "estimate.",
     NULL,
     SD_FIELDS(EXPLORATION, KNOWN,
               {"backups", SD_INTEGER(0, 1e9),
                "The most states whose values are brought up to date after each step; fewer where "
                "each has many ways in and, unless this is given, in a long run with chance.",
                "10", SETTING(backups)},
               EVALUATION),
     TABULAR(SD_ACTIVE_ADP)},
    {"active_td",
     "Learns values by temporal differences, and acts by looking one step ahead in a learned "
     "model.",
     no_promise, NULL, SD_FIELDS(ALPHA, EXPLORATION, EVALUATION), TABULAR(SD_ACTIVE_TD)},
    {"q_learning", "Learns the optimal Q-values, whatever actions it takes.", optimal_in_the_limit,
     NULL, SD_FIELDS(ALPHA, EXPLORATION, EVALUATION), TABULAR(SD_Q_LEARNING)},
    {"sarsa", "Learns the Q-values of the way it acts, exploration included.",
     "An estimate, which tends to an optimal policy if exploration fades slowly enough.", NULL,
     SD_FIELDS(ALPHA, EXPLORATION, EVALUATION), TABULAR(SD_SARSA)},
    {"approximate_td",
     "Learns V(s) as a weighted sum of `features`: for `policy`, or in a game by self-play.",
     no_promise, with_expressions, SD_FIELDS(LINEAR_ALPHA, LAMBDA, PLAIN_EXPLORATION, EVALUATION),
     LINEAR(SD_APPROXIMATE_TD)},
    {"approximate_q", "Q-learning with Q(s, a) as a weighted sum of `features`.", no_promise,
     with_expressions, SD_FIELDS(LINEAR_ALPHA, EXPLORATION, SPAN, EVALUATION),
     LINEAR(SD_APPROXIMATE_Q)},
    {"least_squares",
     "Solves for the weights of `features`, with no step size: those of V(s) for `policy` (LSTD), "
     "or of the best Q(s, a) (least-squares policy iteration).",
     "The weights at which the temporal differences seen so far balance.", with_expressions,
     SD_FIELDS({"learn", SD_CHOICE("values", "q_values"),
                "What the weights stand for. By default `values`, unless a feature reads `next` or "
                "the params say how to explore."},
               LAMBDA,
               {"ridge", SD_NUMBER(0, INFINITY),
                "Pulls the weights towards 0. By default 0, and 0.1 with a tile coding.",
                SETTING(ridge)},
               PLAIN_EXPLORATION, SPAN, EVALUATION),
     LINEAR(SD_LEAST_SQUARES_VALUES)},
    {"policy_search",
     "Climbs to weights whose greedy policy earns more, from 0 or from those of `initial`.",
     no_promise, with_expressions,
     SD_FIELDS({"population", SD_INTEGER(1, 1e5), "The neighbours tried in each round.", "8",
                SETTING(population)},
               TRIALS, EVALUATION),
     LINEAR(SD_POLICY_SEARCH)},
    {"genetic", "Breeds weights, with the return of their greedy policy as fitness.", no_promise,
     with_expressions,
     SD_FIELDS(
         {"population", SD_INTEGER(2, 1e5), "The size of a generation.", "32", SETTING(population)},
         {"selection", SD_CHOICE("best", "roulette"),
          "Parents come from the fitter half, or in proportion to fitness.", "\"best\"",
          SETTING(selection)},
         {"elite", SD_INTEGER(0, 1e5), "How many of the fittest pass on unchanged.", "2",
          SETTING(elite)},
         {"crossover", SD_NUMBER(0, 1), "The chance that a child has two parents.", "0.8",
          SETTING(crossover)},
         {"mutation", SD_NUMBER(0, 1),
          "The chance that a weight mutates. By default one weight of each child does.",
          SETTING(mutation)},
         TRIALS, EVALUATION),
     LINEAR(SD_GENETIC_SEARCH)},
    {0},
};

const sd_algorithm *sd_rl_algorithm_find(const char *name) {
    for (const sd_algorithm *algorithm = sd_rl_algorithms; algorithm->name; algorithm++)
        if (strcmp(algorithm->name, name) == 0) return algorithm;
    return NULL;
}
