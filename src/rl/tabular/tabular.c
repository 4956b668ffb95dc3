/* How a tabular learner begins, and gives its answer. */
#include "rl/tabular/adp.h"
#include "rl/tabular/episodes.h"
#include "rl/tabular/escape.h"
#include "rl/tabular/ranking.h"

/* Without a discount, a loop that costs nothing would keep any hope alive, and hold the learner. */
#define EXPLORING_DISCOUNT 0.99

static void report(const void *context, sd_writer *out) {
    const sd_q_table *table = context;
    const sd_starts *starts = &table->environment->starts;
    if (starts->cumulative.count != 1 || starts->drawn_bits.count > 0) return;
    uint32_t place = sd_q_table_find(table, starts->states.items);
    if (place == SD_NO_ID) return;
    const sd_place *start = &table->places.items[place];
    sd_write_real(sd_key(out, "value"), sd_place_signed(start, start->value));
    if (table->is_ranked && start->count > 0)
        sd_q_table_write_action(table, start->best, sd_key(out, "action"));
}

sd_status sd_tabular_open(sd_tabular *learner, sd_training *training, sd_tabular_method method,
                          bool wants_model) {
    *learner = (sd_tabular){
        .method = method,
        .training = training,
        .keeps_model = wants_model || sd_tabular_plans(method) || method == SD_ACTIVE_TD,
        .model.discount = training->environment.discount,
        .table.is_ranked = sd_tabular_learns_q(method),
        .table.is_passive = sd_tabular_is_passive(method),
        .table.has_sides = sd_is_game(training->environment.world) && sd_tabular_learns_q(method),
    };
    learner->table.skips_idling = sd_tabular_learns_q(method) &&
                                  training->environment.discount == 1 &&
                                  training->environment.has_chance &&
                                  !training->settings.alpha.is_given && !learner->table.has_sides;
    if (method == SD_ACTIVE_ADP && training->environment.discount == 1 && !training->experience)
        learner->model.discount = EXPLORING_DISCOUNT;
    /* An ADP learner's values are no answer until it has solved its model. */
    training->report = sd_tabular_plans(method) ? NULL : report;
    training->learner = &learner->table;
    return sd_q_table_open(&learner->table, training);
}

static bool was_visited(const sd_q_table *table, const sd_place *place) {
    for (uint32_t i = 0; i < place->count; i++)
        if (table->pairs.items[place->first + i].visits > 0) return true;
    return false;
}

static bool may_loop_for_nothing(const sd_tabular *learner) {
    const sd_q_table *table = &learner->table;
    return table->environment->discount == 1 && !table->is_passive && !table->has_sides &&
           !sd_tabular_plans(learner->method);
}

/* Where nothing is left to chance, one more try shows where each tried pair leads. */
static sd_status retrace(sd_q_table *table, uint32_t place) {
    sd_place here = table->places.items[place];
    sd_random unused = {0};
    sd_arrival arrival;
    for (uint32_t pair = here.first; pair < here.first + here.count; pair++)
        if (table->pairs.items[pair].visits > 0)
            SD_TRY(sd_q_table_take(table, place, pair, &unused, &arrival));
    return SD_OK;
}

/* Derives all that a checkpoint leaves out. */
static sd_status resume(sd_tabular *learner) {
    sd_q_table *table = &learner->table;
    for (uint32_t place = 0; place < table->places.count; place++) {
        sd_place *here = &table->places.items[place];
        SD_TRY(sd_tick(learner->training->run, 1 + here->count));
        if (here->count > 0 && table->is_ranked) sd_place_begin(table, here, place);
        if (learner->training->settings.known_transitions && was_visited(table, here))
            SD_TRY(sd_learned_copy(&learner->model, table, place));
        if (may_loop_for_nothing(learner) && !table->is_closed && !table->environment->has_chance)
            SD_TRY(retrace(table, place));
    }
    return sd_tabular_plans(learner->method) ? sd_adp_begin(learner) : SD_OK;
}

sd_status sd_tabular_learn(sd_tabular *learner) {
    SD_TRY(resume(learner));
    return learner->training->experience ? sd_tabular_replay(learner) : sd_tabular_play(learner);
}

/* The one pair that a passive learner took, or could take; else SD_NO_ID. */
static uint32_t followed(const sd_tabular *learner, const sd_place *place) {
    if (!learner->training->experience) return place->count == 1 ? place->first : place->best;
    uint32_t taken = SD_NO_ID;
    for (uint32_t pair = place->first; pair < place->first + place->count; pair++) {
        if (learner->table.pairs.items[pair].visits == 0) continue;
        if (taken != SD_NO_ID) return SD_NO_ID;
        taken = pair;
    }
    return taken;
}

/* Notes the given policy's action in a place that was never left, where it need not have one. */
static sd_status ask_policy(sd_tabular *learner, uint32_t place) {
    SD_TRY(sd_tick(learner->training->run, 16));
    return sd_tabular_consult(&learner->table, place) == SD_STOPPED ? SD_STOPPED : SD_OK;
}

/* To idle once and then play on is worth what the place is. */
static void rank_for_good(sd_q_table *table, uint32_t place) {
    sd_place *here = &table->places.items[place];
    sd_place_rank(here, table->pairs.items);
    for (uint32_t pair = here->first; pair < here->first + here->count; pair++)
        if (sd_q_table_idles(table, place, pair)) table->pairs.items[pair].q = here->value;
}

sd_status sd_tabular_finish(sd_tabular *learner) {
    sd_q_table *table = &learner->table;
    sd_status status = SD_OK;
    bool is_given = table->environment->policy.choose && !table->is_closed;
    for (uint32_t place = 0; place < table->places.count; place++) {
        sd_place *here = &table->places.items[place];
        if (here->count == 0) continue;
        if (learner->method == SD_ACTIVE_TD && status == SD_OK)
            status = sd_learned_look_ahead(&learner->model, table, place);
        if (is_given && here->best == SD_NO_ID && status == SD_OK)
            status = ask_policy(learner, place);
        if (table->is_ranked) rank_for_good(table, place);
        else if (sd_tabular_is_passive(learner->method)) here->best = followed(learner, here);
        else sd_learned_adopt_best(&learner->model, table, here);
        if (learner->method == SD_ACTIVE_ADP) here->value = table->pairs.items[here->best].q;
    }
    if (sd_tabular_plans(learner->method)) return sd_adp_solve(learner);
    SD_TRY(status);
    return may_loop_for_nothing(learner) ? sd_escape_free_loops(table) : SD_OK;
}

static sd_status act_greedily(const sd_agent *agent, sd_actor *actor, uint32_t *index) {
    const sd_q_table *table = agent->learner;
    uint32_t place = sd_q_table_find(table, actor->state), name;
    const sd_place *here = place == SD_NO_ID ? NULL : &table->places.items[place];
    if (!here || here->count == 0) {
        *index = (uint32_t)sd_random_below(&actor->random, actor->legal.count);
        return SD_OK;
    }
    *index = here->best - here->first;
    if (!table->is_closed) return SD_OK;
    /* The logs order a state's actions in their own way, and show only legal ones. */
    for (*index = 0; *index + 1 < actor->legal.count; ++*index) {
        SD_TRY(sd_actor_name(actor, actor->legal.items[*index], NULL, &name));
        if (name == table->moves.items[here->best].name) break;
    }
    return SD_OK;
}

sd_agent sd_tabular_agent(const sd_tabular *learner) {
    if (sd_tabular_is_passive(learner->method)) return sd_following_agent;
    return (sd_agent){.act = act_greedily, .learner = &learner->table};
}
