#include "rl/linear/policy_search.h"

#include <string.h>

enum { REMATCH_FACTOR = 4 };
/* The noise's size, as a share of the champion's, is spread evenly in its logarithm. */
#define LEAST_NOISE 0.02
#define MOST_NOISE 3.0

typedef struct contest {
    sd_linear_learner *learner;
    size_t size;       /* of a candidate */
    size_t candidates; /* how many play in a round */
    size_t trials;
    double *reach;    /* by weight: what moves a Q-value by up to about 1 */
    sd_agent *agents; /* the champion, then the candidates */
    double *scores;   /* by agent */
    sd_trial *results;
    sd_trial_team *team;
} contest;

static void set_reach(const contest *self, const sd_feature *feature, double scale, size_t start) {
    for (uint32_t i = 0; i < feature->size; i++)
        self->reach[start + feature->first + i] = scale > 0 ? 1 / scale : 1;
}

static sd_status open_contest(contest *self, sd_linear_learner *learner) {
    const sd_training *training = learner->training;
    const sd_features *features = learner->features;
    sd_run *run = training->run;
    *self = (contest){learner, learner->weights.count, (size_t)training->settings.population,
                      (size_t)training->settings.trials};
    SD_TRY(SD_ALLOC(run, self->team, 1));
    self->team->actor = &learner->actor;
    SD_TRY(SD_ALLOC(run, self->reach, self->size));
    SD_TRY(SD_ALLOC(run, self->agents, self->candidates + 1));
    SD_TRY(SD_ALLOC(run, self->scores, self->candidates + 1));
    SD_TRY(SD_ALLOC(run, self->results,
                    SD_MAX(self->candidates + 1, 2 * REMATCH_FACTOR) * self->trials));
    for (size_t i = 0; i <= self->candidates; i++) self->agents[i] = sd_linear_agent(learner);
    for (size_t i = 0; i < features->list.count; i++) {
        const sd_feature *feature = &features->list.items[i];
        if (feature->is_shared) set_reach(self, feature, learner->scales[i], 0);
        for (size_t row = 0; !feature->is_shared && row < learner->rows; row++) {
            SD_TRY(sd_tick(run, feature->size));
            set_reach(self, feature, learner->scales[i], sd_row_start(features, row));
        }
    }
    return SD_OK;
}

/* Fills the mean return of each agent. Plays fewer episodes each where the plan has no room for
 * `episodes`, which must have room for one. */
static sd_status play(const contest *self, const sd_agent *agents, size_t count, size_t episodes,
                      double *scores) {
    sd_training *training = self->learner->training;
    episodes = SD_MIN(episodes, (training->planned_episodes - training->episodes) / count);
    sd_trials trials = {.agents = agents,
                        .agent_count = count,
                        .episodes = episodes,
                        .first_stream = training->earlier_episodes + training->episodes,
                        .counts_nodes = true,
                        .results = self->results};
    sd_status status = sd_trials_play(self->team, &trials);
    memset(scores, 0, count * sizeof *scores);
    for (size_t i = 0; i < count * episodes && self->results[i].is_whole; i++) {
        const sd_trial *trial = &self->results[i];
        scores[i / episodes] += trial->earned / (double)episodes;
        training->steps += trial->steps;
        if (sd_training_record(training, trial->earned, trial->optimum) != SD_OK)
            status = status == SD_OK ? SD_STOPPED : status;
    }
    return status;
}

/* Scores the candidates, and crowns the best if it deserves it. */
static sd_status play_round(const contest *self) {
    sd_linear_learner *learner = self->learner;
    const sd_training *training = learner->training;
    size_t count = SD_MIN(self->candidates + 1, training->planned_episodes - training->episodes);
    SD_TRY(play(self, self->agents, count, self->trials, self->scores));
    size_t best = 0;
    for (size_t i = 1; i < count; i++)
        if (self->scores[i] > self->scores[best]) best = i;
    if (best == 0) return SD_OK;
    if (self->trials > 1 && training->planned_episodes - training->episodes >= 2) {
        sd_agent rivals[] = {self->agents[0], self->agents[best]};
        double scores[2];
        SD_TRY(play(self, rivals, 2, REMATCH_FACTOR * self->trials, scores));
        if (scores[1] < scores[0]) return SD_OK;
    }
    memcpy(learner->weights.items, self->agents[best].weights, self->size * sizeof(double));
    return sd_linear_trace(learner, NULL, "return", self->scores[best]);
}

/* The root mean square of the weights, each in units of its reach. */
static double size_of(const contest *self, const double *weights) {
    double sum = 0;
    for (size_t i = 0; i < self->size; i++) {
        double share = weights[i] / self->reach[i];
        sum += share * share;
    }
    return sum > 0 ? sqrt(sum / (double)self->size) : 0;
}

static sd_status perturb(const contest *self, sd_random *random, double *candidate) {
    const double *champion = self->learner->weights.items;
    double size = size_of(self, champion);
    if (size == 0) size = 1;
    double noise = size * LEAST_NOISE * pow(MOST_NOISE / LEAST_NOISE, sd_random_unit(random));
    for (size_t i = 0; i < self->size; i++) {
        SD_TRY(sd_tick(self->learner->training->run, 2));
        candidate[i] = champion[i] + noise * self->reach[i] * sd_random_normal(random);
    }
    /* A factor does not change the policy, and this one keeps the weights from growing. */
    double factor = size / size_of(self, candidate);
    for (size_t i = 0; i < self->size; i++) candidate[i] *= factor;
    return SD_OK;
}

static sd_random round_random(const sd_training *training) {
    return sd_random_seed(training->run->seed,
                          SD_STREAM_SEARCH + training->earlier_episodes + training->episodes);
}

sd_status sd_policy_search_climb(sd_linear_learner *learner) {
    sd_training *training = learner->training;
    contest self;
    double *candidates;
    SD_TRY(open_contest(&self, learner));
    SD_TRY(SD_ALLOC(training->run, candidates, self.candidates * self.size));
    while (sd_training_goes_on(training)) {
        sd_random random = round_random(training);
        for (size_t i = 0; i < self.candidates; i++) {
            SD_TRY(perturb(&self, &random, candidates + i * self.size));
            self.agents[i + 1].weights = candidates + i * self.size;
        }
        SD_TRY(play_round(&self));
    }
    return SD_OK;
}

/* Makes a genome of the first `count` weights, shrunk if need be to fit the genes' bounds. */
static void plant(const contest *self, const double *weights, size_t count, double *genome) {
    double excess = 1;
    for (size_t i = 0; i < count; i++) excess = fmax(excess, fabs(weights[i]) / self->reach[i]);
    for (size_t i = 0; i < self->size; i++) genome[i] = i < count ? weights[i] / excess : 0;
}

static sd_status start_population(const contest *self, sd_genetic *genetic) {
    const sd_linear_learner *learner = self->learner;
    const sd_rl_settings *given = &learner->training->settings;
    sd_run *run = learner->training->run;
    sd_gene *genes;
    SD_TRY(SD_ALLOC(run, genes, self->size));
    for (size_t i = 0; i < self->size; i++) genes[i] = (sd_gene){-self->reach[i], self->reach[i]};
    sd_genetic_settings settings = {given->population, given->selection, given->elite,
                                    given->crossover, given->mutation};
    SD_TRY(sd_genetic_start(run, &settings, &(sd_genome_shape){genes, self->size}, genetic));
    genetic->random = round_random(learner->training);
    size_t kept = learner->genome_size ? learner->population.count / learner->genome_size : 0;
    for (size_t i = 0; i < SD_MIN(kept, genetic->size); i++)
        plant(self, learner->population.items + i * learner->genome_size, learner->genome_size,
              sd_genetic_genome(genetic, i));
    if (kept == 0 && size_of(self, learner->weights.items) > 0)
        plant(self, learner->weights.items, self->size, sd_genetic_genome(genetic, 0));
    return SD_OK;
}

static sd_status keep_population(sd_linear_learner *learner, const sd_genetic *genetic) {
    size_t count = genetic->size * genetic->shape.length;
    SD_TRY(SD_RESERVE(learner->training->run, learner->population, count));
    memcpy(learner->population.items, genetic->genomes, count * sizeof *genetic->genomes);
    learner->population.count = count;
    learner->genome_size = genetic->shape.length;
    return SD_OK;
}

sd_status sd_policy_search_breed(sd_linear_learner *learner) {
    sd_training *training = learner->training;
    if (learner->weights.count == 0) return sd_policy_search_climb(learner); /* nothing to breed */
    contest self;
    sd_genetic genetic;
    SD_TRY(open_contest(&self, learner));
    SD_TRY(start_population(&self, &genetic));
    while (sd_training_goes_on(training)) {
        SD_TRY(keep_population(learner, &genetic));
        /* The elite play again too: a fitness from other episodes would not compare. */
        for (size_t i = 0; i < genetic.size; i++)
            self.agents[i + 1].weights = sd_genetic_genome(&genetic, i);
        SD_TRY(play_round(&self));
        for (size_t i = 0; i < genetic.size; i++)
            genetic.fitness[i] = isfinite(self.scores[i + 1]) ? self.scores[i + 1] : -INFINITY;
        SD_TRY(sd_genetic_breed(training->run, &genetic));
    }
    return SD_OK;
}
