#include "rl/tabular/adp.h"

#define SWEEP_PRECISION 1e-3 /* of the largest reward */
#define HOPEFUL_ROUNDS 16    /* of a sure loop, after which its bonus is not for ever */
#define FALLBACK_SWEEPS 200
#define FAINT_DISCOUNT (1 - 1e-5)
#define FAINT_TOLERANCE 1e-6
#define SOLVE_TOLERANCE 1e-10

/* How much a pair counts in the value of a passive learner's policy. */
static double share_of(const sd_tabular *learner, uint32_t pair) {
    const sd_training *training = learner->training;
    if (sd_learned_arcs(&learner->model, pair).total == 0) return 0;
    bool is_even = training->settings.known_transitions && !training->experience &&
                   !training->environment.policy.choose;
    return is_even ? 1 : learner->table.pairs.items[pair].visits;
}

static double total_share(const sd_tabular *learner, const sd_place *place) {
    double total = 0;
    for (uint32_t i = 0; i < place->count; i++) total += share_of(learner, place->first + i);
    return total;
}

double sd_adp_loop_value(const sd_tabular *learner, uint32_t id) {
    const sd_pair *pair = &learner->table.pairs.items[id];
    sd_arc_list list = sd_learned_arcs(&learner->model, id);
    double discount = learner->model.discount;
    if (list.total == 0 || discount == 1) return pair->q;
    const sd_learned_arc *arc = &learner->model.arcs.items[list.first];
    if (arc->next != arc->place || arc->done || arc->count != list.total) return pair->q;
    double round = arc->reward;
    if (pair->visits < HOPEFUL_ROUNDS)
        round = sd_exploration_hope(&learner->training->settings.exploration, round, pair->visits);
    return arc->reward + discount * round / (1 - discount);
}

/* What the exploration rule hopes that a place is worth. */
static double outlook(const sd_tabular *learner, const sd_place *place) {
    const sd_exploration *exploration = &learner->training->settings.exploration;
    double best = place->count ? -INFINITY : place->value;
    for (uint32_t id = place->first; id < place->first + place->count; id++) {
        double hope = sd_exploration_hope(exploration, sd_adp_worth(learner, place, id),
                                          learner->table.pairs.items[id].visits);
        best = SD_MAX(best, hope);
    }
    return best;
}

/* The value that a place's Q-values call for. */
static double due_value(const sd_tabular *learner, const sd_place *place) {
    if (learner->method == SD_ACTIVE_ADP) return outlook(learner, place);
    double sum = 0, total = total_share(learner, place);
    for (uint32_t pair = place->first; pair < place->first + place->count; pair++)
        sum += share_of(learner, pair) * learner->table.pairs.items[pair].q;
    return total > 0 ? sum / total : place->value;
}

sd_status sd_adp_review(sd_tabular *learner, uint32_t place) {
    sd_run *run = learner->training->run;
    const sd_place *here = &learner->table.places.items[place];
    double error = fabs(due_value(learner, here) - here->value);
    if (error > learner->threshold) SD_TRY(sd_sweep_raise(run, &learner->queue, place, error));
    return sd_tick(run, here->count);
}

/* The most that a pair's new Q-value can have put its place's value out by, without a look at the
 * other pairs. 0 if the pair has no say in that value, unless the place is queued anyway. */
SD_INLINE double suspected_error(const sd_tabular *learner, const sd_place *place,
                                 const sd_pair *pair, double old) {
    const sd_exploration *exploration = &learner->training->settings.exploration;
    double hope = sd_exploration_hope(exploration, pair->q, pair->visits);
    double was = sd_exploration_hope(exploration, old, pair->visits);
    return SD_MAX(hope, was) < place->value - learner->threshold ? 0 : fabs(hope - place->value);
}

static sd_status back_up(sd_tabular *learner, uint32_t place) {
    sd_run *run = learner->training->run;
    const sd_learned_model *model = &learner->model;
    sd_place *places = learner->table.places.items, *here = &places[place];
    double value = due_value(learner, here), change = value - here->value;
    int64_t work = 1 + here->count / 4;
    uint32_t first = SD_NO_ID;
    if (fabs(change) > learner->threshold) {
        here->value = value;
        first = sd_learned_first_into(model, place);
    }
    for (uint32_t id = first; id != SD_NO_ID; work++) {
        const sd_learned_arc *arc = &model->arcs.items[id];
        sd_pair *pair = &learner->table.pairs.items[arc->pair];
        double old = pair->q;
        pair->q += model->discount * change * arc->count / model->of_pair.items[arc->pair].total;
        double error = suspected_error(learner, &places[arc->place], pair, old);
        if (learner->method != SD_ACTIVE_ADP) SD_TRY(sd_adp_review(learner, arc->place));
        else if (error > learner->threshold)
            SD_TRY(sd_sweep_raise(run, &learner->queue, arc->place, error));
        id = arc->next_into;
    }
    learner->credit -= work;
    return sd_tick(run, work);
}

/* Where many arcs enter each place, it makes fewer backups, so that a step takes no longer. */
static sd_status sweep(sd_tabular *learner) {
    const sd_rl_settings *settings = &learner->training->settings;
    learner->credit = SD_MIN(learner->credit + settings->sweep_work, INT64_MAX / 2);
    for (int64_t left = settings->backups;
         left > 0 && learner->credit > 0 && learner->queue.count > 0; left--)
        SD_TRY(back_up(learner, sd_sweep_take(&learner->queue)));
    return SD_OK;
}

sd_status sd_adp_update(sd_tabular *learner, const sd_tabular_step *visit) {
    const sd_arrival *arrival = &visit->arrival;
    const sd_training *training = learner->training;
    learner->threshold = SD_MAX(learner->threshold, SWEEP_PRECISION * fabs(arrival->reward));
    if (!training->settings.known_transitions) {
        sd_pair *pair = &learner->table.pairs.items[visit->pair];
        double later = arrival->done ? 0 : learner->table.places.items[arrival->next].value;
        double target = arrival->reward + learner->model.discount * later;
        pair->q += (target - pair->q) / learner->model.of_pair.items[visit->pair].total;
    }
    SD_TRY(sd_adp_review(learner, visit->place));
    /* A place that has just been met is worth what the exploration rule hopes. */
    if (!arrival->done && sd_exploration_spreads(&training->settings.exploration))
        SD_TRY(sd_adp_review(learner, arrival->next));
    return sweep(learner);
}

static sd_status look_ahead_everywhere(sd_tabular *learner) {
    for (uint32_t place = 0; place < learner->table.places.count; place++)
        SD_TRY(sd_learned_look_ahead(&learner->model, &learner->table, place));
    return SD_OK;
}

sd_status sd_adp_begin(sd_tabular *learner) {
    sd_q_table *table = &learner->table;
    const sd_exploration *exploration = &learner->training->settings.exploration;
    if (exploration->rule == SD_EXPLORE_BONUS)
        learner->threshold = SWEEP_PRECISION * exploration->k;
    learner->credit = learner->training->settings.sweep_head_start;
    if (learner->model.arcs.count == 0) return SD_OK;
    for (size_t place = 0; place < table->places.count; place++) {
        SD_TRY(sd_tick(learner->training->run, 1 + table->places.items[place].count));
        table->places.items[place].value = due_value(learner, &table->places.items[place]);
    }
    SD_TRY(look_ahead_everywhere(learner));
    for (uint32_t place = 0; place < table->places.count; place++)
        SD_TRY(sd_adp_review(learner, place));
    return SD_OK;
}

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

/* An active learner has a choice for each tried pair, and a passive one a single mixture. */
static sd_status add_choices(sd_sparse_builder *builder, const sd_tabular *learner,
                             const sd_place *place) {
    bool is_active = learner->method == SD_ACTIVE_ADP;
    double total = is_active ? 0 : total_share(learner, place);
    uint32_t before = builder->sparse.choices;
    choice open = {0};
    for (uint32_t pair = place->first; pair < place->first + place->count; pair++) {
        double share =
            is_active ? sd_learned_arcs(&learner->model, pair).total : share_of(learner, pair);
        if (share == 0) continue;
        SD_TRY(add_arcs(builder, &learner->model, pair, is_active ? 1 : share / total, &open));
        if (!is_active) continue;
        SD_TRY(sd_sparse_end_choice(builder, pair, open.reward, open.may_end));
        open = (choice){0};
    }
    if (total > 0) return sd_sparse_end_choice(builder, place->first, open.reward, open.may_end);
    if (builder->sparse.choices > before) return SD_OK;
    return sd_sparse_end_choice(builder, SD_NO_ACTION, place->count ? 0 : place->value, true);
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

static void adopt_policy(sd_q_table *table, const sd_sparse *sparse, const uint32_t *policy) {
    for (uint32_t place = 0; place < sparse->states; place++)
        if (sparse->action[policy[place]] != SD_NO_ACTION)
            table->places.items[place].best = sparse->action[policy[place]];
}

/* Without a discount a policy may be optimal and yet too slow for any episode's cap. The faintest
 * discount picks a quick one. */
static sd_status hurry(sd_run *run, sd_q_table *table, const sd_sparse *sparse) {
    sd_mdp_answer answer;
    SD_TRY(sd_mdp_solve(run, sparse, (sd_mdp_goal){FAINT_DISCOUNT, FAINT_TOLERANCE}, &answer));
    adopt_policy(table, sparse, answer.policy);
    return SD_OK;
}

static sd_status solve(sd_run *run, sd_tabular *learner) {
    sd_q_table *table = &learner->table;
    sd_sparse_builder builder = {.run = run};
    sd_sparse sparse;
    for (size_t place = 0; place < table->places.count; place++) {
        SD_TRY(sd_tick(run, 1 + table->places.items[place].count));
        SD_TRY(add_choices(&builder, learner, &table->places.items[place]));
        SD_TRY(sd_sparse_end_state(&builder));
    }
    SD_TRY(sd_sparse_finish(&builder, &sparse));
    sd_mdp_answer answer = {0};
    sd_status status = solve_sparse(run, learner, &sparse, &answer);
    if (!answer.values || (status != SD_OK && status != SD_STOPPED)) return status;
    for (uint32_t place = 0; place < sparse.states; place++)
        table->places.items[place].value = answer.values[place];
    if (learner->method != SD_ACTIVE_ADP) return status;
    adopt_policy(table, &sparse, answer.policy);
    SD_TRY(status);
    return table->environment->discount == 1 && !table->is_closed ? hurry(run, table, &sparse)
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
                here->value = due_value(learner, here);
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
        return look_ahead_everywhere(learner);
    }
    SD_TRY(sd_run_join_slice(&scratch, status));
    SD_TRY(sweep_everywhere(learner));
    return sd_run_stop(run, SD_STOP_MEMORY);
}
