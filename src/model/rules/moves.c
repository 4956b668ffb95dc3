#include "model/rules/moves.h"

#include "model/rules/interpreter.h"
#include "model/rules/rolled.h"

static sd_status run_candidate(sd_rules_world *world, uint32_t ground, const sd_word *state,
                               sd_actions *actions, sd_steps *steps, bool *succeeds) {
    const sd_rules_code *code = world->code;
    if (code->rolled && code->rolled[ground])
        return sd_rolled_list(world, code->rolled[ground], state, actions, steps, succeeds);
    if (steps) {
        SD_TRY(sd_rules_reserve_steps(world, steps, 1));
        *succeeds = sd_rules_run_into_steps(world, code->each[SD_LIST_SUCCESSORS] + ground, state,
                                            0, steps);
    } else {
        SD_TRY(SD_RESERVE(world->base.run, *actions, actions->count + 1));
        *succeeds = sd_rules_run_into_actions(world, code->each[SD_LIST_ACTIONS] + ground, state, 0,
                                              actions);
    }
    return sd_tick(world->base.run, 1);
}

static sd_status run_candidates(sd_rules_world *world, const sd_word *state, sd_actions *actions,
                                sd_steps *steps, bool *succeeds) {
    const sd_rules_code *code = world->code;
    sd_listed opening = sd_rules_ask(world, code->opening, state, 0, &(sd_action){0});
    *succeeds = opening != SD_GAVE_UP;
    if (opening != SD_LISTS_ONE) return SD_OK;
    uint32_t count = sd_guard_index_mark(code->index, state, world->candidates);
    sd_status status = SD_OK;
    for (uint64_t *summary = world->candidates.summary; count > 0; count--) {
        while (!*summary) summary++;
        uint32_t word = 64 * (uint32_t)(summary - world->candidates.summary) +
                        (uint32_t)__builtin_ctzll(*summary);
        uint64_t *bits = &world->candidates.bits[word];
        uint32_t ground = 64 * word + (uint32_t)__builtin_ctzll(*bits);
        *bits &= *bits - 1;
        *summary &= *summary - (*bits == 0);
        if (status == SD_OK && *succeeds)
            status = run_candidate(world, ground, state, actions, steps, succeeds);
    }
    return status;
}

/* Makes a list in any way that a model may need. */
static sd_status list_with_care(sd_rules_world *world, const sd_word *state, sd_actions *actions,
                                sd_steps *steps) {
    const sd_rules_code *code = world->code;
    size_t first = steps ? steps->list.count : actions->count;
    bool succeeds = false, is_repeated = false;
    if (code && code->index) {
        SD_TRY(run_candidates(world, state, actions, steps, &succeeds));
    } else if (code && steps) {
        SD_TRY(sd_rules_reserve_steps(world, steps, code->ground_actions));
        succeeds = sd_rules_run_into_steps(world, code->whole[SD_LIST_SUCCESSORS], state, 0, steps);
    } else if (code) {
        SD_TRY(SD_RESERVE(world->base.run, *actions, first + code->ground_actions + 1));
        succeeds =
            sd_rules_run_into_actions(world, code->whole[SD_LIST_ACTIONS], state, 0, actions);
    }
    world->list_count++;
    for (size_t i = first;
         succeeds && code->shares_labels && i < (steps ? steps->list.count : actions->count); i++) {
        SD_TRY(sd_rules_note_listed(world, steps ? steps->list.items[i].action : actions->items[i],
                                    &is_repeated));
        succeeds = !is_repeated;
    }
    if (succeeds) return sd_tick(world->base.run, 0);
    if (steps) sd_steps_cut(&world->base, steps, first);
    else actions->count = first;
    return sd_interpret_list(world, state, actions, steps);
}

static sd_status successors_with_care(sd_world *base, const sd_word *state, sd_steps *steps) {
    return list_with_care((sd_rules_world *)base, state, NULL, steps);
}

static sd_status actions_with_care(sd_world *base, const sd_word *state, sd_actions *actions) {
    return list_with_care((sd_rules_world *)base, state, actions, NULL);
}

/* These two are for a program with no index and no shared label. */
static sd_status list_successors(sd_world *base, const sd_word *state, sd_steps *steps) {
    sd_rules_world *world = (sd_rules_world *)base;
    SD_TRY(sd_rules_reserve_steps(world, steps, world->code->ground_actions));
    if (sd_rules_run_into_steps(world, world->code->whole[SD_LIST_SUCCESSORS], state, 0, steps))
        return sd_tick(base->run, 0);
    return sd_interpret_list(world, state, NULL, steps);
}

static sd_status list_actions(sd_world *base, const sd_word *state, sd_actions *actions) {
    sd_rules_world *world = (sd_rules_world *)base;
    SD_TRY(SD_RESERVE(base->run, *actions, actions->count + world->code->ground_actions + 1));
    if (sd_rules_run_into_actions(world, world->code->whole[SD_LIST_ACTIONS], state, 0, actions))
        return sd_tick(base->run, 0);
    return sd_interpret_list(world, state, actions, NULL);
}

/* One of all the bindings, legal or not, each as likely. */
SD_INLINE uint32_t draw_binding(const sd_rules_code *code, sd_random *random, uint64_t *setting) {
    uint32_t ground = 0, count = code->ground_actions;
    *setting = 0;
    if (!code->rolled) return (uint32_t)sd_random_below(random, count);
    uint64_t place = sd_random_below(random, code->bindings_to[count - 1]);
    for (; count > 1; count -= count / 2)
        ground += code->bindings_to[ground + count / 2 - 1] <= place ? count / 2 : 0;
    if (code->rolled[ground])
        *setting = sd_odometer_draw(&code->rolled[ground]->loops.odometer, random);
    return ground;
}

SD_INLINE sd_listed try_binding(sd_rules_world *world, uint32_t ground, uint64_t setting,
                                const sd_word *state, sd_action *key) {
    const sd_screen *screen = &world->code->screens[ground];
    if (((state[screen->word] & screen->mask) == screen->value) == screen->is_negated)
        return SD_LISTS_NOTHING;
    *key = screen->action;
    if (*key != SD_NO_ID) return SD_LISTS_ONE;
    return sd_rules_ask(world, world->code->each[SD_LIST_ACTIONS] + ground, state, setting, key);
}

static sd_status list_legal(sd_rules_world *world, const sd_word *state) {
    world->legal.count = 0;
    return world->base.ops->actions(&world->base, state, &world->legal);
}

__attribute__((noinline)) static sd_status has_listed(sd_rules_world *world, const sd_word *state,
                                                      bool *result) {
    SD_TRY(list_legal(world, state));
    *result = world->legal.count > 0;
    return SD_OK;
}

static sd_status has_one_of_few(sd_world *base, const sd_word *state, bool *result) {
    sd_rules_world *world = (sd_rules_world *)base;
    sd_action key;
    sd_listed found = sd_rules_ask(world, world->code->any, state, 0, &key);
    *result = found == SD_LISTS_ONE;
    return SD_LIKELY(found != SD_GAVE_UP) ? SD_OK : has_listed(world, state, result);
}

/* Neighbouring states have most of their actions in common. */
static sd_status has_actions(sd_world *base, const sd_word *state, bool *result) {
    sd_rules_world *world = (sd_rules_world *)base;
    sd_action key;
    sd_listed found = sd_rules_ask(world, world->code->opening, state, 0, &key);
    *result = found == SD_LISTS_ONE;
    if (found == SD_LISTS_NOTHING) return SD_OK;
    for (uint32_t tries = world->code->tries; found != SD_GAVE_UP && tries > 0; tries--) {
        SD_TRY(sd_tick(base->run, 1));
        found = try_binding(world, world->last_legal, 0, state, &key);
        if (found == SD_LISTS_ONE) return SD_OK;
        if (++world->last_legal == world->code->ground_actions) world->last_legal = 0;
    }
    return has_listed(world, state, result);
}

static sd_status draw_from_list(sd_rules_world *world, const sd_word *state, sd_random *random,
                                sd_action *action) {
    const sd_actions *all = &world->legal;
    SD_TRY(list_legal(world, state));
    *action = all->count ? all->items[sd_random_below(random, all->count)] : SD_NO_ID;
    return SD_OK;
}

/* Rejection sampling, unless the last list was too short for that to pay. A list settles what the
 * tries do not, so each action stays as likely. */
static sd_status random_action(sd_world *base, const sd_word *state, sd_random *random,
                               sd_action *action) {
    sd_rules_world *world = (sd_rules_world *)base;
    const sd_rules_code *code = world->code;
    if (world->legal.count > 0 && world->legal.count < code->least_for_tries)
        return draw_from_list(world, state, random, action);
    sd_listed found = sd_rules_ask(world, code->opening, state, 0, action);
    *action = SD_NO_ID;
    if (found == SD_LISTS_NOTHING) return SD_OK;
    for (uint32_t tries = code->tries; found != SD_GAVE_UP && tries > 0; tries--) {
        uint64_t setting;
        uint32_t ground = draw_binding(code, random, &setting);
        SD_TRY(sd_tick(base->run, 1));
        found = try_binding(world, ground, setting, state, action);
        if (found != SD_LISTS_ONE) continue;
        if (!code->rolled || !code->rolled[ground]) return SD_OK;
        return sd_rolled_name(world, code->rolled[ground], setting, state, action);
    }
    return draw_from_list(world, state, random, action);
}

SD_INLINE sd_bound_code code_of(const sd_rules_world *world, sd_action action) {
    size_t coded = world->code ? world->code->labels.list.count : 0;
    if (SD_LIKELY(action < coded)) return (sd_bound_code){&world->code->by_label[action]};
    return action - coded < world->code_of_found.count ? world->code_of_found.items[action - coded]
                                                       : (sd_bound_code){0};
}

__attribute__((noinline)) static sd_status outcomes(sd_world *base, const sd_word *state,
                                                    sd_action action, sd_steps *steps) {
    sd_rules_world *world = (sd_rules_world *)base;
    sd_bound_code bound = code_of(world, action);
    size_t first = steps->list.count;
    bool succeeds = false;
    if (bound.moving) SD_TRY(sd_rolled_locate(world, state, action, &bound));
    if (bound.code && bound.code->pieces.count == 0) {
        SD_TRY(sd_rules_reserve_steps(world, steps, bound.code->most_outcomes));
        succeeds =
            sd_rules_run_into_steps(world, bound.code->outcomes, state, bound.setting, steps);
    } else if (bound.code) {
        SD_TRY(sd_rolled_outcomes(world, bound, state, steps, &succeeds));
    }
    for (size_t i = first; world->code && world->code->rolled && i < steps->list.count; i++)
        steps->list.items[i].action = action;
    if (succeeds) return sd_tick(base->run, 0);
    sd_steps_cut(base, steps, first);
    return sd_interpret_outcomes(world, state, action, steps);
}

/* For a program with no rolled action. Whatever is out of the ordinary goes the long way. */
static sd_status plain_outcomes(sd_world *base, const sd_word *state, sd_action action,
                                sd_steps *steps) {
    sd_rules_world *world = (sd_rules_world *)base;
    if (SD_UNLIKELY(action >= world->code->labels.list.count))
        return outcomes(base, state, action, steps);
    const sd_action_code *code = &world->code->by_label[action];
    if (SD_UNLIKELY(code->pieces.count || !sd_rules_has_room(world, steps, code->most_outcomes)))
        return outcomes(base, state, action, steps);
    if (sd_rules_run_into_steps(world, code->outcomes, state, 0, steps))
        return sd_tick(base->run, 0);
    return sd_interpret_outcomes(world, state, action, steps);
}

static sd_status sample_from_list(sd_world *base, const sd_word *state, sd_action action,
                                  double draw, sd_step *step, sd_word *next) {
    sd_steps *all = &((sd_rules_world *)base)->drawn;
    sd_steps_cut(base, all, 0);
    SD_TRY(outcomes(base, state, action, all));
    size_t chosen = 0;
    for (double sum = all->list.items[0].probability; draw >= sum && chosen + 1 < all->list.count;)
        sum += all->list.items[++chosen].probability;
    *step = all->list.items[chosen];
    memcpy(next, all->states.items + chosen * base->words, base->words * sizeof *next);
    return SD_OK;
}

/* A model with chance draws once for every step, so that a seed means the same however it runs. */
static sd_status sample(sd_world *base, const sd_word *state, sd_action action, sd_random *random,
                        sd_step *step, sd_word *next) {
    sd_rules_world *world = (sd_rules_world *)base;
    sd_bound_code bound = code_of(world, action);
    double draw = base->has_chance ? sd_random_unit(random) : 0;
    if (!bound.code || !bound.code->has_sample || bound.moving ||
        !sd_program_run(base->run, world->code->program, bound.code->sample, state, step, next,
                        bound.code->is_random ? sd_bits_of_real(draw) : (int64_t)bound.setting))
        return sample_from_list(base, state, action, draw, step, next);
    step->action = action;
    return sd_tick(base->run, 0);
}

/* For code that does not list them. Each step costs the same, and the rewards mean nothing. */
static sd_status successors_by_action(sd_world *base, const sd_word *state, sd_steps *steps) {
    sd_rules_world *world = (sd_rules_world *)base;
    size_t first = steps->list.count;
    sd_status status = list_legal(world, state);
    for (size_t i = 0; status == SD_OK && i < world->legal.count; i++)
        status = outcomes(base, state, world->legal.items[i], steps);
    for (size_t i = first; i < steps->list.count; i++)
        steps->list.items[i] =
            (sd_step){steps->list.items[i].action, .cost = base->step_cost, .probability = 1};
    if (status != SD_INVALID) return status;
    sd_steps_cut(base, steps, first);
    return sd_interpret_list(world, state, NULL, steps);
}

static sd_status weight(sd_world *base, const sd_word *state, sd_action action, double *result) {
    sd_rules_world *world = (sd_rules_world *)base;
    sd_bound_code bound = code_of(world, action);
    if (bound.moving) SD_TRY(sd_rolled_locate(world, state, action, &bound));
    if (bound.code && sd_program_run(base->run, world->code->program, bound.code->weight, state,
                                     result, NULL, (int64_t)bound.setting))
        return SD_OK;
    return sd_interpret_weight(world, state, action, result);
}

void sd_rules_choose_moves(const sd_rules_code *code, sd_world_ops *ops) {
    bool is_plain = code && !code->index && !code->shares_labels;
    ops->successors = is_plain ? list_successors : successors_with_care;
    if (code && !code->lists_successors) ops->successors = successors_by_action;
    ops->actions = is_plain ? list_actions : actions_with_care;
    ops->random_action = code && code->tries ? random_action : NULL;
    ops->has_actions = ops->random_action && !code->rolled ? has_actions : NULL;
    if (code && code->has_any) ops->has_actions = has_one_of_few;
    ops->outcomes = code && !code->rolled ? plain_outcomes : outcomes;
    ops->sample = sample;
    ops->weight = weight;
}
