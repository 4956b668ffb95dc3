/* The end of adaptive dynamic programming: the learned model goes to the MDP solver. */
#include "rl/tabular/adp.h"

#define FALLBACK_SWEEPS 200
#define FAINT_DISCOUNT (1 - 1e-5)
#define FAINT_TOLERANCE 1e-6
#define SOLVE_TOLERANCE 1e-10

typedef struct choice {
    double reward;
    bool may_end;
} choice;

/* Adds the arcs of `pair` to the open choice, as `share` of its probability. */
static sd_status add_arcs(sd_sparse_builder *builder, const sd_learned_model *model, uint32_t pair,
                          double share, choice *open) {
    sd_arc_list list = sd_learned_arcs(model, pair);
    for (uint32_t id = list.first; id != SD_NO_ID; id = model->arcs.items[id].next_of_pair) {
        const sd_learned_arc *arc = &model->arcs.items[id];
        double probability = share * arc->count / list.total;
        SD_TRY(sd_tick(builder->run, 1));
        open->reward += probability * arc->reward;
        open->may_end |= arc->done;
        if (!arc->done) SD_TRY(sd_sparse_add_entry(builder, arc->next, probability));
    }
    return SD_OK;
}

/* The standard error of a pair's look-ahead to the places' values. */
static double doubt(const sd_tabular *learner, uint32_t pair) {
    const sd_learned_model *model = &learner->model;
    sd_arc_list list = sd_learned_arcs(model, pair);
    double seen = 0, mean = 0, squares = 0;
    for (uint32_t id = list.first; id != SD_NO_ID; id = model->arcs.items[id].next_of_pair) {
        const sd_learned_arc *arc = &model->arcs.items[id];
        double value = arc->reward + (arc->done ? 0 : learner->table.places.items[arc->next].value);
        double distance = value - mean;
        mean += distance * arc->count / (seen += arc->count);
        squares += arc->count * distance * (value - mean);
    }
    return sqrt(fmax(squares, 0)) / list.total;
}

/* An active learner has a choice for each tried pair, and a passive one a single mixture. */
static sd_status add_choices(sd_sparse_builder *builder, const sd_tabular *learner,
                             const sd_place *place, bool is_wary) {
    bool is_active = learner->method == SD_ACTIVE_ADP;
    double total = is_active ? 0 : sd_adp_total_share(learner, place);
    uint32_t before = builder->sparse.choices;
    choice open = {0};
    for (uint32_t pair = place->first; pair < place->first + place->count; pair++) {
        double share =
            is_active ? sd_learned_arcs(&learner->model, pair).total : sd_adp_share(learner, pair);
        if (share == 0) continue;
        SD_TRY(add_arcs(builder, &learner->model, pair, is_active ? 1 : share / total, &open));
        if (!is_active) continue;
        if (is_wary) open.reward -= doubt(learner, pair);
        SD_TRY(sd_sparse_end_choice(builder, pair, open.reward, open.may_end));
        open = (choice){0};
    }
    if (total > 0) return sd_sparse_end_choice(builder, place->first, open.reward, open.may_end);
    if (builder->sparse.choices > before) return SD_OK;
    return sd_sparse_end_choice(builder, SD_NO_ACTION, place->count ? 0 : place->value, true);
}

/* If `is_wary`, each choice pays less by the doubt about it. */
static sd_status build(sd_run *run, const sd_tabular *learner, bool is_wary, sd_sparse *sparse) {
    const sd_q_table *table = &learner->table;
    sd_sparse_builder builder = {.run = run};
    for (size_t place = 0; place < table->places.count; place++) {
        SD_TRY(sd_tick(run, 1 + table->places.items[place].count));
        SD_TRY(add_choices(&builder, learner, &table->places.items[place], is_wary));
        SD_TRY(sd_sparse_end_state(&builder));
    }
    return sd_sparse_finish(&builder, sparse);
}

static sd_status solve_sparse(sd_run *run, const sd_tabular *learner, const sd_sparse *sparse,
                              sd_mdp_answer *answer) {
    const sd_environment *environment = &learner->training->environment;
    sd_mdp_goal goal = {environment->discount, SOLVE_TOLERANCE};
    sd_status status = sd_mdp_solve(run, sparse, goal, answer);
    if (status != SD_INVALID) return status;
    if (goal.discount < 1) return sd_training_refuse_overflow(learner->training);
    if (!learner->training->experience) {
        /* A model from few samples may have a loop that the world has not. */
        goal.discount = 1 - 1 / ((double)environment->max_steps + 1);
        return sd_mdp_solve(run, sparse, goal, answer);
    }
    sd_word room;
    const sd_word *state = sd_q_table_state(&learner->table, answer->culprit, &room);
    return sd_invalid(run, SD_KEY(NULL, "discount"),
                      "in the learned model the value of %s has no bound, as its rewards can go on "
                      "for ever; use a discount below 1",
                      sd_state_show(environment->world, state).text);
}

static void adopt_choice(sd_place *place, const sd_sparse *sparse, uint32_t id) {
    if (sparse->action[id] != SD_NO_ACTION) place->best = sparse->action[id];
}

/* Without a discount a policy may be optimal and yet too slow for any episode's cap, or gather the
 * luck of many estimates on a long way round. The faintest discount, and wariness, pick a quick
 * one. */
static sd_status hurry(sd_run *run, sd_tabular *learner, sd_sparse *sparse) {
    const sd_training *training = learner->training;
    sd_mdp_answer answer;
    if (training->environment.has_chance && !training->settings.known_transitions)
        SD_TRY(build(run, learner, true, sparse));
    SD_TRY(sd_mdp_solve(run, sparse, (sd_mdp_goal){FAINT_DISCOUNT, FAINT_TOLERANCE}, &answer));
    for (uint32_t i = 0; i < sparse->states; i++) {
        sd_place *place = &learner->table.places.items[i];
        bool gives_up = place->value > 0 && answer.values[i] <= 0; /* a doubtful gain beats none */
        if (!gives_up) adopt_choice(place, sparse, answer.policy[i]);
    }
    return SD_OK;
}

static sd_status solve(sd_run *run, sd_tabular *learner) {
    sd_q_table *table = &learner->table;
    sd_sparse sparse;
    SD_TRY(build(run, learner, false, &sparse));
    sd_mdp_answer answer = {0};
    sd_status status = solve_sparse(run, learner, &sparse, &answer);
    if (!answer.values || (status != SD_OK && status != SD_STOPPED)) return status;
    for (uint32_t place = 0; place < sparse.states; place++)
        table->places.items[place].value = answer.values[place];
    if (learner->method != SD_ACTIVE_ADP) return status;
    for (uint32_t place = 0; place < sparse.states; place++)
        adopt_choice(&table->places.items[place], &sparse, answer.policy[place]);
    SD_TRY(status);
    return table->environment->discount == 1 && !table->is_closed ? hurry(run, learner, &sparse)
                                                                  : SD_OK;
}

/* Value iteration in place, for when the solver's own form does not fit in memory. */
static sd_status sweep_everywhere(sd_tabular *learner) {
    sd_q_table *table = &learner->table;
    for (int sweeps = 0; sweeps < FALLBACK_SWEEPS; sweeps++) {
        for (uint32_t place = (uint32_t)table->places.count; place-- > 0;) {
            sd_place *here = &table->places.items[place];
            if (here->count == 0) continue;
            SD_TRY(sd_learned_look_ahead(&learner->model, table, place));
            if (learner->method == SD_ACTIVE_ADP) {
                sd_learned_adopt_best(&learner->model, table, here);
                here->value = table->pairs.items[here->best].q;
            } else {
                here->value = sd_adp_due_value(learner, here);
            }
        }
    }
    return SD_OK;
}

/* Leaves no hope in the values, in case they cannot be solved for in time. */
static void forget_values(sd_q_table *table) {
    for (size_t pair = 0; pair < table->pairs.count; pair++) table->pairs.items[pair].q = 0;
    for (size_t place = 0; place < table->places.count; place++)
        if (table->places.items[place].count > 0) table->places.items[place].value = 0;
}

sd_status sd_adp_solve(sd_tabular *learner) {
    sd_run *run = learner->training->run, scratch;
    if (learner->table.places.count == 0) return SD_OK;
    learner->model.discount = learner->training->environment.discount;
    if (sd_exploration_spreads(&learner->training->settings.exploration))
        forget_values(&learner->table);
    sd_run_fork(run, &scratch);
    scratch.trace = NULL;
    scratch.progress = NULL;
    scratch.threads = 1;
    sd_status status = solve(&scratch, learner);
    if (status != SD_STOPPED || scratch.stopped != SD_STOP_MEMORY) {
        SD_TRY(sd_run_join(&scratch, status));
        return sd_learned_look_ahead_all(&learner->model, &learner->table);
    }
    SD_TRY(sd_run_join_slice(&scratch, status));
    SD_TRY(sweep_everywhere(learner));
    return sd_run_stop(run, SD_STOP_MEMORY);
}
