/* rl/environment.h: a world as a learner meets it: episodes that begin somewhere, are sampled a
 * step at a time, and end or are cut off. The states are never listed.
 *
 * Worlds number their actions as they please, so what is learned is kept by an action's *name*:
 * the index of its label in a list that all threads, the logs and the checkpoint share. */
#pragma once
#include "mdp/mdp.h"

/* Streams of the seed, above those of the learning episodes. */
#define SD_STREAM_EVALUATION (UINT64_C(1) << 62)
#define SD_STREAM_SEARCH (UINT64_C(2) << 62)
#define SD_STREAM_PILOT (UINT64_C(3) << 62)

/* Where episodes begin. With none listed, the world's own first state. */
typedef struct sd_starts {
    SD_VEC(sd_word) states;
    /* Empty, or the bits of each state that come from a random first state of the world's. */
    SD_VEC(sd_word) drawn_bits;
    SD_VEC(double) cumulative; /* of the weights */
    bool is_uneven;
} sd_starts;

/* A policy that the caller gave: its pick among the `count` legal actions of `state`. */
typedef struct sd_given_policy {
    sd_status (*choose)(const void *context, sd_world *world, const sd_word *state,
                        const sd_action *legal, size_t count, uint32_t *index);
    const void *context;
} sd_given_policy;

typedef struct sd_environment {
    sd_world *world;
    bool has_dynamics; /* false if the world only describes the states of logs */
    bool has_chance;   /* some action that is sampled has several outcomes */
    sd_starts starts;
    double discount;
    uint64_t max_steps;
    sd_given_policy policy; /* uniformly random if `choose` is NULL */
    sd_labels names;
    sd_mdp solved;         /* for regret: the states, */
    const double *optimal; /* and their optimal values; or NULL */
} sd_environment;

/* Which of the listed starts an episode has. */
SD_INLINE size_t sd_starts_draw(const sd_starts *starts, sd_random *random) {
    size_t count = starts->cumulative.count, low = 0;
    if (!starts->is_uneven) return sd_random_below(random, count);
    double drawn = sd_random_unit(random) * starts->cumulative.items[count - 1];
    for (size_t half; (half = count / 2) > 0; count -= half)
        low += drawn >= starts->cumulative.items[low + half - 1] ? half : 0;
    return low;
}

/* `world` is the environment's, or a fork of it. */
sd_status sd_environment_start(const sd_environment *environment, sd_world *world,
                               sd_random *random, sd_word *state);

/* What an episode from `start` should earn at best; 0 if that is not known. */
static inline double sd_environment_optimum(const sd_environment *environment,
                                            const sd_word *start) {
    if (!environment->optimal) return 0;
    return environment->optimal[sd_mdp_find(&environment->solved, start)];
}

/* In a game, rewards are player 0's; unless each has a utility, all the others minimise them. */
static inline bool sd_is_game(const sd_world *world) { return world->ops->player; }

/* How many of a game's utilities a learner must have room for: 1 if it is no game. */
static inline uint32_t sd_payoff_count(const sd_world *world) {
    return SD_MAX(world->utilities, 1);
}
/* Fills sd_payoff_count values with what a state that has no actions is worth. */
sd_status sd_terminal_worth(sd_world *world, const sd_word *state, double *worth);

/* One thread's place in an episode. */
typedef struct sd_actor {
    const sd_environment *environment;
    sd_world *world;
    sd_random random;
    sd_word *state, *previous;
    sd_actions legal; /* none once the episode has ended */
    double *worth;    /* of the end, by player */
    uint64_t steps;
    double earned, weight; /* the discounted return so far, and the discount on the next reward */
    double optimum;
    SD_VEC(uint32_t) name_of; /* by action */
    void *scratch;            /* an agent's */
} sd_actor;

sd_status sd_actor_open(sd_actor *actor, const sd_environment *environment, sd_world *world);
sd_status sd_actor_begin(sd_actor *actor, sd_random random);

/* These two are behind sd_actor_step. */
sd_status sd_actor_end(sd_actor *actor, bool done);
SD_INLINE sd_status sd_actor_arrive(sd_actor *actor, bool done) {
    actor->legal.count = 0;
    if (!done) SD_TRY(actor->world->ops->actions(actor->world, actor->state, &actor->legal));
    return SD_LIKELY(actor->legal.count > 0) ? SD_OK : sd_actor_end(actor, done);
}

/* Takes the legal action with this index. */
SD_INLINE sd_status sd_actor_step(sd_actor *actor, uint32_t index, double *reward) {
    sd_world *world = actor->world;
    sd_word *next = actor->previous;
    sd_step step;
    SD_TRY(world->ops->sample(world, actor->state, actor->legal.items[index], &actor->random, &step,
                              next));
    actor->previous = actor->state;
    actor->state = next;
    actor->steps++;
    actor->earned += actor->weight * step.reward;
    actor->weight *= actor->environment->discount;
    *reward = step.reward;
    return sd_actor_arrive(actor, step.done);
}

static inline bool sd_actor_goes_on(const sd_actor *actor) {
    return actor->legal.count > 0 && actor->steps < actor->environment->max_steps;
}

/* The index of the action that the environment's policy takes now. */
SD_INLINE sd_status sd_actor_follow(sd_actor *actor, uint32_t *index) {
    const sd_given_policy *policy = &actor->environment->policy;
    if (policy->choose)
        return policy->choose(policy->context, actor->world, actor->state, actor->legal.items,
                              actor->legal.count, index);
    *index = (uint32_t)sd_random_below(&actor->random, actor->legal.count);
    return SD_OK;
}

sd_status sd_actor_look_up(sd_actor *actor, sd_action action, sd_labels *names, uint32_t *name);

/* The name of an action. A new one is added to `names`, which is the environment's list; or, if
 * that is NULL because other threads are reading it, comes back as SD_NO_ID. */
SD_INLINE sd_status sd_actor_name(sd_actor *actor, sd_action action, sd_labels *names,
                                  uint32_t *name) {
    *name = action < actor->name_of.count ? actor->name_of.items[action] : SD_NO_ID;
    return SD_LIKELY(*name != SD_NO_ID) ? SD_OK : sd_actor_look_up(actor, action, names, name);
}
