/* The engine against trying every assignment, with each of its techniques forced on. */
#include "../support/suite.h"
#include "csp/answer.h"
#include "csp/engine/engine.h"
#include "csp/engine/options.h"
#include "generator.h"
#include "model/csp/evaluate.h"

#include <stdlib.h>
#include <string.h>

#ifndef SEEDS
#define SEEDS 1000
#endif

typedef struct trial {
    sd_run run;
    sd_error error;
    int seed;
    sd_random *random;
    sd_csp_model model;
    sd_csp_domain domains[MOST_VARIABLES];
    sd_csp_value *values, hint[MOST_VARIABLES];
    bool is_hinted[MOST_VARIABLES];
    int64_t *scratch;
    uint32_t *depths;      /* by node: how many variables, from the first on, settle it */
    SD_VEC(int64_t) costs; /* of every solution, ascending */
} trial;

static void try_from(trial *self, uint32_t depth) {
    const sd_csp_model *model = &self->model;
    for (uint32_t node = model->variable_count; node < model->node_count; node++)
        if (self->depths[node] == depth)
            self->values[node] = sd_csp_evaluate(&model->nodes[node], self->values, self->scratch);
    for (uint32_t i = 0; i < model->constraint_count; i++) {
        uint32_t node = model->constraints[i].node;
        if (self->depths[node] == depth && !self->values[node].integer) return;
    }
    if (depth == model->variable_count) {
        (void)SD_PUSH(&self->run, self->costs, self->values[model->cost].integer);
        if (sd_random_below(self->random, self->costs.count) == 0)
            memcpy(self->hint, self->values, depth * sizeof *self->hint);
        return;
    }
    for (uint64_t rank = 0; rank < self->domains[depth].size; rank++) {
        self->values[depth].integer = sd_csp_domain_at(&self->domains[depth], rank);
        try_from(self, depth + 1);
    }
}

static int compare_costs(const void *a, const void *b) {
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

/* Makes a model, fixes a variable now and then, and solves it by brute force. */
static bool begin_trial(trial *self, int seed, sd_random *random) {
    *self = (trial){.seed = seed, .random = random};
    sd_run_init(&self->run, &self->error);
    const sd_csp_model *model = &self->model;
    if (!generate_model(&self->run, random, &self->model)) return false;
    (void)SD_ALLOC(&self->run, self->values, model->node_count);
    (void)SD_ALLOC(&self->run, self->depths, model->node_count);
    (void)sd_csp_scratch(&self->run, model, &self->scratch);
    for (uint32_t node = 0; node < model->variable_count; node++) {
        const sd_csp_domain *domain = &model->domains[node];
        int64_t value = sd_csp_domain_at(domain, sd_random_below(random, domain->size));
        self->domains[node] = sd_random_below(random, 40) ? *domain : sd_csp_range(value, value);
        self->hint[node].integer = value;
        self->depths[node] = node + 1;
    }
    for (uint32_t node = model->variable_count; node < model->node_count; node++)
        for (uint32_t i = 0; i < model->nodes[node].count; i++)
            self->depths[node] =
                SD_MAX(self->depths[node], self->depths[model->nodes[node].operands[i]]);
    try_from(self, 0);
    if (self->costs.count)
        qsort(self->costs.items, self->costs.count, sizeof(int64_t), compare_costs);
    return true;
}

static sd_status check_solution(sd_run *run, void *context, const sd_csp_value *values,
                                sd_csp_value cost) {
    const sd_csp_answer *answer = ((void **)context)[0];
    trial *self = ((void **)context)[1];
    for (uint32_t variable = 0; variable < self->model.variable_count; variable++) {
        EXPECT(sd_csp_domain_has(&self->domains[variable], values[variable].integer),
               "seed %d: a value outside its domain", self->seed);
        self->values[variable] = values[variable];
    }
    SD_TRY(sd_csp_evaluate_all(run, &self->model, self->values, self->scratch));
    EXPECT(sd_csp_holds(&self->model, self->values), "seed %d: not a solution", self->seed);
    EXPECT(!answer->problem->optimises || cost.integer == self->values[self->model.cost].integer,
           "seed %d: a wrong cost", self->seed);
    return SD_OK;
}

static void expect_answer(const trial *self, sd_csp_answer *answer) {
    const sd_csp_problem *problem = answer->problem;
    uint64_t expected = SD_MIN(problem->wanted, self->costs.count);
    EXPECT(sd_csp_is_settled(answer), "seed %d: not settled", self->seed);
    EXPECT(sd_count_clamp(&answer->count) == expected, "seed %d: %lu solutions, not %lu",
           self->seed, sd_count_clamp(&answer->count), expected);
    if (!problem->optimises || expected == 0) return;
    int64_t worst =
        answer->held == problem->wanted ? answer->cutoff.integer : self->costs.items[expected - 1];
    EXPECT(answer->best_cost.integer == self->costs.items[0] &&
               worst == self->costs.items[expected - 1],
           "seed %d: a cost of %ld, not %ld", self->seed, answer->best_cost.integer,
           self->costs.items[0]);
    EXPECT(answer->bound.integer <= self->costs.items[0], "seed %d: a false bound", self->seed);
}

static void ask(trial *self, sd_csp_problem problem, sd_engine_options options) {
    problem.model = &self->model;
    problem.domains = self->domains;
    problem.params = &options;
    if (sd_random_below(self->random, 6) == 0) {
        bool is_whole = sd_random_below(self->random, 2);
        for (int i = 0; i < MOST_VARIABLES; i++)
            self->is_hinted[i] = is_whole || sd_random_below(self->random, 2);
        problem.hint = self->hint;
        problem.is_hinted = self->is_hinted;
    }
    sd_csp_answer answer;
    EXPECT(sd_csp_answer_init(&self->run, &problem, &answer) == SD_OK, "no answer");
    sd_csp_answer_watch(&answer, check_solution, (void *[]){&answer, self});
    EXPECT(sd_csp_report_hint(&self->run, &answer) == SD_OK, "no hint");
    EXPECT(sd_csp_run_solver(&self->run, sd_csp_engine_auto, &answer) == SD_OK,
           "seed %d: stopped: %d %s", self->seed, self->run.stopped, self->error.detail);
    expect_answer(self, &answer);
}

static sd_engine_options random_options(sd_random *random, unsigned strategies) {
    return (sd_engine_options){
        .strategies = strategies,
        .may_stray = sd_random_below(random, 2),
        .skips_presolve = sd_random_below(random, 4) == 0,
        .avoids_domains = sd_random_below(random, 4) == 0,
        .is_restless = sd_random_below(random, 2),
    };
}

static const sd_csp_problem questions[] = {
    {.wanted = 1, .optimises = true}, {.wanted = 1},  {.wanted = SD_CSP_ALL, .counts = true},
    {.wanted = 7, .optimises = true}, {.wanted = 20},
};

SEEDED_TEST(every_strategy_agrees_with_brute_force, SEEDS) {
    enum { IMPROVING = 1 << SD_STRATEGY_NEIGHBOURHOODS };
    static const unsigned mixes[] = {
        0,
        1 << SD_STRATEGY_PLAIN,
        1 << SD_STRATEGY_LEARNING,
        1 << SD_STRATEGY_RELAXING,
        1 << SD_STRATEGY_PLAIN | IMPROVING,
        1 << SD_STRATEGY_BELIEVING,
        1 << SD_STRATEGY_SCOUTING | 1 << SD_STRATEGY_PLAIN,
        (1 << SD_STRATEGIES) - 1,
    };
    trial self;
    bool is_fit = begin_trial(&self, seed, random);
    for (size_t mix = 0; is_fit && mix < SD_COUNT(mixes); mix++)
        for (size_t i = 0; i < SD_COUNT(questions); i++)
            if (i == 0 || (!(mixes[mix] & IMPROVING) && sd_random_below(random, 2)))
                ask(&self, questions[i], random_options(random, mixes[mix]));
    sd_run_release(&self.run);
}

SEEDED_TEST(threads_agree_with_brute_force, SEEDS / 8) {
    static const unsigned mixes[] = {0, 1 << SD_STRATEGY_PLAIN, 1 << SD_STRATEGY_LEARNING,
                                     1 << SD_STRATEGY_RELAXING};
    trial self;
    bool is_fit = begin_trial(&self, seed, random);
    for (size_t i = 0; is_fit && i < SD_COUNT(questions); i++) {
        self.run.threads = 2 + (unsigned)sd_random_below(random, 3);
        unsigned strategies = mixes[sd_random_below(random, SD_COUNT(mixes))];
        ask(&self, questions[i], (sd_engine_options){strategies, .is_restless = true});
    }
    sd_run_release(&self.run);
}

/* A stop looks like a conflict to the kernel, and must never pass for a proof. */
SEEDED_TEST(running_out_of_memory_proves_nothing_false, SEEDS / 4) {
    trial self;
    bool is_fit = begin_trial(&self, seed, random);
    sd_engine_options options = {.is_restless = true};
    sd_csp_problem problem = {&self.model, self.domains, .wanted = 1, .optimises = true,
                              .params = &options};
    for (int attempt = 0; is_fit && attempt < 8; attempt++) {
        sd_csp_answer answer;
        sd_run child;
        EXPECT(sd_csp_answer_init(&self.run, &problem, &answer) == SD_OK, "no answer");
        sd_csp_answer_watch(&answer, check_solution, (void *[]){&answer, &self});
        sd_run_fork(&self.run, &child);
        child.budget.limit = sd_random_below(random, UINT64_C(4096) << attempt);
        options.strategies =
            (unsigned)sd_random_below(random, 1 << SD_STRATEGIES) | 1 << sd_random_below(random, 2);
        if (sd_csp_engine_auto(&child, &problem, &answer) == SD_OK || sd_csp_is_settled(&answer))
            expect_answer(&self, &answer);
        sd_run_release(&child);
    }
    sd_run_release(&self.run);
}
