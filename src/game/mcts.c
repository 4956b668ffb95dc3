#include "game/mcts.h"

#include "core/parallel.h"
#include "game/uct.h"

#include <pthread.h>

enum {
    LARGEST_FOREST = 768 << 20, /* bytes; giving back more would make the reply late */
    SIMULATIONS_PER_REPORT = 1024,
    POLICY_VERTICES = 10000,
};

typedef struct forest {
    const sd_game *game;
    const sd_mcts *settings;
    sd_game_answer *answer;
    unsigned count;
    size_t room; /* for each tree */
    sd_uct *trees;
    atomic_bool is_solved;
    pthread_mutex_t lock; /* of the game's arena, which takes over each tree in the end */
} forest;

/* A child's standing, over one tree or several. */
typedef struct tally {
    uint64_t visits;
    bool is_exact;
    double worth, value; /* to the player who picks it, and to player 0 */
} tally;

static tally count_child(const sd_uct *trees, unsigned count, uint32_t id, uint32_t choice) {
    tally sum = {0};
    for (const sd_uct *tree = trees; tree < trees + count; tree++) {
        if (tree->vertices.count == 0 || tree->vertices.items[id].child_count == 0) continue;
        const sd_vertex *parent = &tree->vertices.items[id];
        const sd_vertex *child = &tree->vertices.items[parent->first_child + choice];
        if (child->visits == 0) continue;
        double worth = parent->sign * sd_uct_value(tree, child, parent->utility);
        double value = sd_uct_value(tree, child, 0);
        if (child->is_exact) return (tally){child->visits, true, worth, value};
        sum.visits += child->visits;
        double share = (double)child->visits / (double)sum.visits;
        sum.worth += share * (worth - sum.worth);
        sum.value += share * (value - sum.value);
    }
    return sum;
}

/* The most visited child, unless an exact one is as good. With several trees, `id` is the root. */
static uint32_t best_choice(const sd_uct *trees, unsigned count, uint32_t id) {
    const sd_vertex *vertex = &trees->vertices.items[id];
    tally best[2] = {{0}, {0}}; /* among the estimated, and among the exact */
    uint32_t choices[2] = {0, 0};
    for (uint32_t choice = 0; choice < vertex->child_count; choice++) {
        tally own = count_child(trees, count, id, choice);
        const tally *rival = &best[own.is_exact];
        bool is_better = own.is_exact || own.visits == rival->visits
                             ? own.worth > rival->worth || rival->visits == 0
                             : own.visits > rival->visits;
        /* Of two wins, the one with the longer proof may only lead back here. */
        if (trees->has_repeated && own.is_exact && own.worth > 0 && own.worth == rival->worth)
            is_better = own.visits < rival->visits;
        if (own.visits == 0 || !is_better) continue;
        best[own.is_exact] = own;
        choices[own.is_exact] = choice;
    }
    bool takes_exact =
        best[1].visits && (vertex->is_exact || !best[0].visits || best[1].worth >= best[0].worth);
    return choices[takes_exact];
}

static void read_answer(const sd_uct *trees, unsigned count, sd_game_answer *answer) {
    const sd_vertex *root = trees->vertices.items, *vertex = root;
    answer->line_length = 0;
    while (vertex->sign && vertex->child_count && answer->line_length < SD_MAX_LINE) {
        uint32_t id =
            vertex == root && root->is_exact ? trees->returned : (uint32_t)(vertex - root);
        uint32_t choice = best_choice(trees, vertex == root ? count : 1, id);
        answer->line[answer->line_length++] = choice;
        vertex = root + vertex->first_child + choice;
    }
    vertex = root->sign && !root->is_exact ? root + root->first_child + answer->line[0] : root;
    for (uint32_t i = 0; i < trees->utilities; i++)
        answer->values[i] = sd_uct_value(trees, vertex->visits ? vertex : root, i);
    for (uint32_t choice = 0; choice < answer->action_count; choice++) {
        tally own = count_child(trees, count, 0, choice);
        answer->action_values[choice] = own.visits ? own.value : NAN;
        if (root->sign && choice == answer->line[0] && trees->utilities == 1)
            answer->values[0] = own.value;
    }
    answer->is_proved = root->is_exact && !trees->has_guessed;
}

static sd_status grow(forest *self, sd_run *run, unsigned member, sd_uct *tree) {
    uint64_t wanted =
        self->settings->simulations ? (uint64_t)self->settings->simulations : UINT64_MAX - member;
    uint64_t own = SD_MIN(wanted / self->count + (member < wanted % self->count), UINT32_MAX);
    SD_TRY(sd_game_fork(self->game, run, &tree->game));
    SD_TRY(sd_uct_init(tree, member, self->room));
    for (uint64_t done = 1; done <= own; done++) {
        SD_TRY(sd_uct_simulate(tree));
        if (tree->vertices.items[0].is_exact) atomic_store(&self->is_solved, true);
        if (atomic_load_explicit(&self->is_solved, memory_order_relaxed)) break;
        if (done % SIMULATIONS_PER_REPORT != 1 || !run->progress) continue;
        read_answer(tree, 1, self->answer);
        self->answer->simulations = done * self->count;
        SD_TRY(sd_game_report(&tree->game, self->answer));
    }
    return SD_OK;
}

static sd_status run_member(sd_run *run, unsigned member, void *context) {
    forest *self = context;
    sd_uct tree = {.settings = *self->settings};
    sd_status status = grow(self, run, member, &tree);
    pthread_mutex_lock(&self->lock);
    if (sd_arena_adopt(&self->game->world->run->arena, &run->arena)) self->trees[member] = tree;
    pthread_mutex_unlock(&self->lock);
    return status;
}

static bool is_usable(const sd_uct *tree) {
    return tree->vertices.count > 0 && tree->vertices.items[0].visits > 0;
}

static sd_status read_policy(const sd_game *game, const sd_uct *tree, sd_game_policy *policy) {
    sd_run *run = game->world->run;
    size_t end = SD_MIN(tree->vertices.count, POLICY_VERTICES);
    for (uint32_t id = 0; id < end; id++) {
        const sd_vertex *vertex = &tree->vertices.items[id];
        if (vertex->sign && vertex->child_count)
            SD_TRY(sd_game_policy_add(run, game, policy, sd_uct_state(tree, vertex),
                                      best_choice(tree, 1, id)));
    }
    return SD_OK;
}

sd_status sd_game_mcts(const sd_game *game, const sd_mcts *settings, sd_game_answer *answer,
                       sd_game_policy *policy) {
    sd_run *run = game->world->run;
    forest self = {game, settings, answer, run->threads, .lock = PTHREAD_MUTEX_INITIALIZER};
    self.room = SD_MIN(sd_memory_left(run) / 3, LARGEST_FOREST) / self.count;
    SD_TRY(SD_ALLOC(run, self.trees, self.count));
    sd_status status = sd_parallel(run, self.count, run_member, &self);
    if (status != SD_OK && status != SD_STOPPED) return status;
    if (status == SD_STOPPED) sd_run_wrap_up(run);

    const sd_uct *lead = NULL;
    answer->simulations = 0;
    for (const sd_uct *tree = self.trees; tree < self.trees + self.count; tree++) {
        if (!is_usable(tree)) continue;
        answer->simulations += tree->vertices.items[0].visits;
        if (!lead || tree->vertices.items[0].is_exact) lead = tree;
    }
    if (!lead) return SD_OK;
    unsigned pooled =
        lead->vertices.items[0].is_exact ? 1 : self.count - (unsigned)(lead - self.trees);
    read_answer(lead, pooled, answer);
    if (!policy) return SD_OK;
    SD_TRY(sd_game_policy_add_line(game, answer, policy));
    return read_policy(game, lead, policy);
}
