#include "rl/trials.h"

#include "core/parallel.h"

#include "core/crew.h"

#include <string.h>

enum {
    USUAL_EPISODES = 1000,
    USUAL_BATCH = 100,
    USUAL_STEPS = 100000, /* no further batch begins after this many */
    LARGEST_BATCH = 4096,
    SOLO_STEPS = 5000, /* fewer are over before threads would pay */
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

/* One thread of a team. */
typedef struct sd_trial_worker {
    sd_run run;
    sd_actor actor;
    sd_status status;
    sd_error error; /* also keeps neighbours off one cache line */
} worker;

static void release_run(void *run) { sd_run_release(run); }

static sd_status hire(sd_trial_team *team, unsigned index) {
    sd_world *world = team->actor->world;
    worker *self = &team->each[index];
    sd_member_fork(world->run, index, &self->error, &team->has_failed, &self->run);
    if (!sd_arena_defer(&world->run->arena, release_run, &self->run))
        return sd_run_stop(world->run, SD_STOP_MEMORY);
    self->run.trace = NULL;
    return SD_OK;
}

static sd_status open_crew(sd_trial_team *team) {
    sd_run *run = team->actor->world->run;
    SD_TRY(SD_ALLOC(run, team->each, run->threads));
    for (unsigned i = 0; i < run->threads; i++) SD_TRY(hire(team, i));
    return sd_crew_open(run, run->threads, &team->crew);
}

typedef struct batch {
    sd_trial_team *team;
    sd_trials trials;
    size_t first;    /* the trial of part 0 */
    worker *culprit; /* the first to fail */
} batch;

static sd_status play_on_thread(const batch *shared, worker *self, size_t number) {
    if (!self->actor.world) {
        const sd_environment *environment = shared->team->actor->environment;
        sd_world *world;
        self->run.stack_floor = sd_stack_floor();
        SD_TRY(environment->world->ops->fork(environment->world, &self->run, &world));
        SD_TRY(sd_actor_open(&self->actor, environment, world));
    }
    return play_trial(&self->actor, &shared->trials, number);
}

static int64_t play_part(void *context, unsigned member, size_t part) {
    batch *shared = context;
    worker *self = &shared->team->each[member];
    if (shared->team->has_failed) return 0;
    self->status = play_on_thread(shared, self, shared->first + part);
    if (self->status != SD_OK && !atomic_exchange(&shared->team->has_failed, true))
        shared->culprit = self;
    return 0;
}

static sd_status play_together(sd_trial_team *team, const sd_trials *trials, size_t first,
                               size_t end) {
    sd_run *run = team->actor->world->run;
    batch shared = {team, *trials, first};
    sd_status status = sd_crew_share(run, team->crew, end - first, play_part, &shared);
    for (worker *each = team->each; each < team->each + run->threads; each++) {
        run->nodes += each->run.nodes;
        each->run.nodes = 0;
    }
    if (!shared.culprit) return status;
    if (shared.culprit->status == SD_STOPPED) return sd_run_stop(run, shared.culprit->run.stopped);
    *run->error = shared.culprit->error;
    return shared.culprit->status;
}

sd_status sd_trials_play(sd_trial_team *team, const sd_trials *trials) {
    sd_run *run = team->actor->world->run;
    size_t count = trials->agent_count * trials->episodes, number = 0;
    memset(trials->results, 0, count * sizeof *trials->results);
    /* Threads would reach a node limit at a different trial each time. */
    bool is_solo = run->threads == 1 || (trials->counts_nodes && run->node_limit != UINT64_MAX);
    for (; number < count && (is_solo || team->steps < SOLO_STEPS); number++) {
        SD_TRY(play_trial(team->actor, trials, number));
        team->steps += trials->results[number].steps;
    }
    if (number == count) return SD_OK;
    if (!team->each) SD_TRY(open_crew(team));
    return play_together(team, trials, number, count);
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
    size_t most = wanted < 0 ? USUAL_BATCH : SD_MIN(episodes, LARGEST_BATCH);
    sd_actor actor;
    sd_trial_team team = {&actor};
    sd_trials trials = {.agents = agent, .agent_count = 1};
    SD_TRY(sd_actor_open(&actor, environment, environment->world));
    SD_TRY(SD_ALLOC(environment->world->run, trials.results, most));
    while (evaluation->episodes < episodes && steps < step_limit) {
        trials.episodes = SD_MIN(most, episodes - evaluation->episodes);
        trials.first_stream = SD_STREAM_EVALUATION + evaluation->episodes;
        sd_status status = sd_trials_play(&team, &trials);
        for (size_t i = 0; i < trials.episodes && trials.results[i].is_whole; i++) {
            add_return(evaluation, trials.results[i].earned);
            steps += trials.results[i].steps;
        }
        SD_TRY(status);
    }
    return SD_OK;
}
