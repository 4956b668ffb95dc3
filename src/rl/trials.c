#include "rl/trials.h"

#include "core/parallel.h"

#include <string.h>

enum {
    USUAL_EPISODES = 1000,
    USUAL_BATCH = 100,
    USUAL_STEPS = 100000, /* no further batch begins after this many */
    LARGEST_BATCH = 4096,
};

/* Rewards that are discounted this much no longer show in a return. */
#define NEGLIGIBLE_WEIGHT 0x1p-64

static sd_status follow(const sd_agent *agent, sd_actor *actor, uint32_t *index) {
    return sd_actor_follow(actor, index);
}

const sd_agent sd_following_agent = {.act = follow};

static sd_status play_opponent(sd_actor *actor, uint32_t *index) {
    sd_world *world = actor->world;
    double total = 0;
    *index = 0;
    for (uint32_t i = 0; i < actor->legal.count; i++) {
        double weight = 1;
        if (world->ops->weight)
            SD_TRY(world->ops->weight(world, actor->state, actor->legal.items[i], &weight));
        total += weight;
        if (sd_random_unit(&actor->random) * total < weight) *index = i;
    }
    return SD_OK;
}

static sd_status play_trial(sd_actor *actor, const sd_trials *trials, size_t number) {
    sd_world *world = actor->world;
    sd_run *run = world->run;
    const sd_agent *agent = &trials->agents[number / trials->episodes];
    sd_trial *trial = &trials->results[number];
    bool has_opponents = sd_is_game(world) && agent->act != follow;
    SD_TRY(sd_actor_begin(
        actor, sd_random_seed(run->seed, trials->first_stream + number % trials->episodes)));
    while (sd_actor_goes_on(actor) && actor->weight > NEGLIGIBLE_WEIGHT) {
        uint32_t player = 0, index;
        double reward;
        if (trials->counts_nodes) SD_TRY(sd_count_node(run));
        SD_TRY(sd_tick(run, (int64_t)actor->legal.count));
        if (has_opponents) SD_TRY(world->ops->player(world, actor->state, &player));
        SD_TRY(player == 0 ? agent->act(agent, actor, &index) : play_opponent(actor, &index));
        SD_TRY(sd_actor_step(actor, index, &reward));
    }
    *trial = (sd_trial){actor->earned, actor->optimum, actor->steps, true};
    return SD_OK;
}

typedef struct team {
    const sd_trials *trials;
    const sd_environment *environment;
    atomic_size_t taken;
} team;

static sd_status play_share(sd_actor *actor, team *shared) {
    size_t count = shared->trials->agent_count * shared->trials->episodes;
    for (size_t number; (number = atomic_fetch_add(&shared->taken, 1)) < count;)
        SD_TRY(play_trial(actor, shared->trials, number));
    return SD_OK;
}

static sd_status play_member(sd_run *run, unsigned member, void *context) {
    team *shared = context;
    sd_world *world = shared->environment->world;
    sd_actor actor;
    SD_TRY(world->ops->fork(world, run, &world));
    SD_TRY(sd_actor_open(&actor, shared->environment, world));
    return play_share(&actor, shared);
}

sd_status sd_trials_play(sd_actor *actor, const sd_trials *trials) {
    sd_run *run = actor->world->run;
    size_t count = trials->agent_count * trials->episodes;
    memset(trials->results, 0, count * sizeof *trials->results);
    team shared = {.trials = trials, .environment = actor->environment};
    /* Threads would reach a node limit at a different trial each time. */
    bool is_rationed = trials->counts_nodes && run->node_limit != UINT64_MAX;
    if (run->threads == 1 || count <= 1 || is_rationed) return play_share(actor, &shared);
    return sd_parallel(run, (unsigned)SD_MIN(run->threads, count), play_member, &shared);
}

/* Welford's update. */
static void add_return(sd_scorecard *evaluation, double earned) {
    double distance = earned - evaluation->mean;
    evaluation->mean += distance / (double)++evaluation->episodes;
    evaluation->squares += distance * (earned - evaluation->mean);
    evaluation->wins += earned > 0;
    evaluation->losses += earned < 0;
}

sd_status sd_trials_evaluate(const sd_environment *environment, const sd_agent *agent,
                             int64_t wanted, sd_scorecard *evaluation) {
    uint64_t episodes = wanted < 0 ? USUAL_EPISODES : (uint64_t)wanted;
    uint64_t step_limit = wanted < 0 ? USUAL_STEPS : UINT64_MAX, steps = 0;
    size_t batch = wanted < 0 ? USUAL_BATCH : SD_MIN(episodes, LARGEST_BATCH);
    sd_actor actor;
    sd_trials trials = {.agents = agent, .agent_count = 1};
    SD_TRY(sd_actor_open(&actor, environment, environment->world));
    SD_TRY(SD_ALLOC(environment->world->run, trials.results, batch));
    while (evaluation->episodes < episodes && steps < step_limit) {
        trials.episodes = SD_MIN(batch, episodes - evaluation->episodes);
        trials.first_stream = SD_STREAM_EVALUATION + evaluation->episodes;
        sd_status status = sd_trials_play(&actor, &trials);
        for (size_t i = 0; i < trials.episodes && trials.results[i].is_whole; i++) {
            add_return(evaluation, trials.results[i].earned);
            steps += trials.results[i].steps;
        }
        SD_TRY(status);
    }
    return SD_OK;
}
