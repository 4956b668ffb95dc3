/* The operations of a world of rules: each tries the program, and then the interpreter. */
#include "model/expr_formula.h"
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
    sd_run *run = world->base.run;
    char room[1], *end = sd_program_run(run, code->program, code->opening, state, room, NULL, 0);
    *succeeds = end != NULL;
    if (!end || end == room) return SD_OK;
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

/* Rejection sampling. A list settles what that does not, so each action stays as likely. */
static sd_status random_action(sd_world *base, const sd_word *state, sd_random *random,
                               sd_action *action) {
    sd_rules_world *world = (sd_rules_world *)base;
    const sd_rules_code *code = world->code;
    char *room = (char *)action;
    char *end = sd_program_run(base->run, code->program, code->opening, state, room, NULL, 0);
    *action = SD_NO_ID;
    if (end == room) return SD_OK;
    for (uint32_t tries = code->random_tries; end && tries > 0; tries--) {
        uint64_t setting;
        uint32_t ground = draw_binding(code, random, &setting);
        const sd_screen *screen = &code->screens[ground];
        if ((state[screen->word] & screen->mask) != screen->value) continue;
        *action = screen->action;
        if (*action != SD_NO_ID) return SD_OK;
        SD_TRY(sd_tick(base->run, 1));
        end = sd_program_run(base->run, code->program, code->each[SD_LIST_ACTIONS] + ground, state,
                             room, NULL, (int64_t)setting);
        if (!end || end == room) continue;
        if (!code->rolled || !code->rolled[ground]) return SD_OK;
        return sd_rolled_name(world, code->rolled[ground], setting, state, action);
    }
    sd_actions *all = &world->legal;
    all->count = 0;
    SD_TRY(base->ops->actions(base, state, all));
    *action = all->count ? all->items[sd_random_below(random, all->count)] : SD_NO_ID;
    return SD_OK;
}

SD_INLINE sd_bound_code code_of(const sd_rules_world *world, sd_action action) {
    size_t coded = world->code ? world->code->labels.list.count : 0;
    if (SD_LIKELY(action < coded)) return (sd_bound_code){&world->code->by_label[action]};
    return action - coded < world->code_of_found.count ? world->code_of_found.items[action - coded]
                                                       : (sd_bound_code){0};
}

static sd_status outcomes(sd_world *base, const sd_word *state, sd_action action, sd_steps *steps) {
    sd_rules_world *world = (sd_rules_world *)base;
    sd_bound_code bound = code_of(world, action);
    size_t first = steps->list.count;
    bool succeeds = false;
    if (bound.moving) SD_TRY(sd_rolled_locate(world, state, action, &bound));
    if (bound.code && bound.code->pieces.count == 0) {
        SD_TRY(sd_rules_reserve_steps(world, steps, bound.code->most_outcomes));
        succeeds = sd_rules_run_into_steps(world, bound.code->outcomes, state, 0, steps);
    } else if (bound.code) {
        SD_TRY(sd_rolled_outcomes(world, bound, state, steps, &succeeds));
        for (size_t i = first; i < steps->list.count; i++) steps->list.items[i].action = action;
    }
    if (succeeds) return sd_tick(base->run, 0);
    sd_steps_cut(base, steps, first);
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
    const sd_action_code *code = code_of(world, action).code;
    double draw = base->has_chance ? sd_random_unit(random) : 0;
    if (code && code->pieces.count == 0 &&
        sd_program_run(base->run, world->code->program, code->sample, state, step, next,
                       sd_bits_of_real(draw)))
        return sd_tick(base->run, 0);
    return sample_from_list(base, state, action, draw, step, next);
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

__attribute__((noinline)) static sd_status interpret_number(sd_world *base,
                                                            const sd_compiled *compiled,
                                                            const sd_word *state,
                                                            const sd_word *next, double *number) {
    sd_value value;
    SD_TRY(sd_interpret_value((sd_rules_world *)base, compiled, state, next, &value));
    *number = sd_number_of(value);
    return SD_OK;
}

SD_INLINE sd_status evaluate(sd_world *base, const sd_compiled *compiled, const sd_word *state,
                             const sd_word *next, double *number) {
    if (SD_LIKELY(sd_compiled_number(base->run, compiled, state, number))) return SD_OK;
    return interpret_number(base, compiled, state, next, number);
}

static sd_status player(sd_world *base, const sd_word *state, uint32_t *result) {
    const sd_compiled *compiled = &sd_rules_of(base)->player;
    double number = 0;
    if (compiled->expr) SD_TRY(evaluate(base, compiled, state, NULL, &number));
    uint32_t players = base->utilities > 1 ? base->utilities : SD_MAX_PLAYERS;
    *result = number >= 0 && number < players ? (uint32_t)number : 0;
    if (SD_LIKELY(*result == number)) return SD_OK;
    sd_status status =
        sd_invalid(base->run, compiled->expr->at, "a player is a whole number from 0 to %u, not %g",
                   players - 1, number);
    return sd_blame_state(base, state, status);
}

static sd_status utility(sd_world *base, const sd_word *state, double *values) {
    for (uint32_t i = 0; i < base->utilities; i++)
        SD_TRY(evaluate(base, &sd_rules_of(base)->utilities.items[i], state, NULL, &values[i]));
    return SD_OK;
}

static const sd_compiled *compiled_of(const sd_formula *formula) {
    return &((const sd_expr_formula *)formula)->compiled;
}

static sd_status formula_of_state(const sd_formula *formula, sd_world *base, const sd_word *state,
                                  const sd_word *next, double *result) {
    return evaluate(base, compiled_of(formula), state, NULL, result);
}

static sd_status formula_of_step(const sd_formula *formula, sd_world *base, const sd_word *state,
                                 const sd_word *next, double *result) {
    sd_word *pair = ((sd_rules_world *)base)->pair;
    for (uint32_t i = 0; i < base->words; i++) pair[i] = state[i], pair[base->words + i] = next[i];
    return evaluate(base, compiled_of(formula), pair, next, result);
}

static sd_status formula_of_cell(const sd_formula *formula, sd_world *base, const sd_word *state,
                                 const sd_word *next, double *result) {
    *result = sd_real_of_bits((int64_t)state[compiled_of(formula)->cell]);
    return SD_OK;
}

static sd_status formula_label(const sd_formula *formula, sd_world *base, const sd_word *state,
                               sd_label *result) {
    sd_value value;
    if (!sd_compiled_run(base->run, compiled_of(formula), state, &value))
        SD_TRY(
            sd_interpret_value((sd_rules_world *)base, compiled_of(formula), state, NULL, &value));
    *result = sd_expr_formula_label((const sd_expr_formula *)formula, value);
    return SD_OK;
}

static sd_status compile_formula(sd_world *base, const char *source, sd_formula_use use,
                                 const sd_path *at, const sd_formula **formula) {
    const sd_rules *rules = sd_rules_of(base);
    sd_expr_formula *made;
    SD_TRY(SD_ALLOC(base->run, made, 1));
    made->base = (sd_formula){formula_of_state, formula_label};
    *formula = &made->base;
    SD_TRY(sd_expr_formula_compile(base->run, &rules->scope, source, use, at, sd_walk_read_packed,
                                   (void *)&rules->layout, made));
    if (made->base.reads_next) made->base.number = formula_of_step;
    else if (made->compiled.cell != SD_NO_ID) made->base.number = formula_of_cell;
    return SD_OK;
}

static int64_t draw_cell(const sd_variable *variable, sd_start start, sd_random *random) {
    if (variable->sort != SD_SORT_REAL) {
        uint64_t count = (uint64_t)start.high - (uint64_t)start.low + 1;
        return (int64_t)((uint64_t)start.low +
                         (count ? sd_random_below(random, count) : sd_random_bits(random)));
    }
    double low = sd_real_of_bits(start.low), high = sd_real_of_bits(start.high),
           share = sd_random_unit(random);
    return sd_bits_of_real(fmin(fmax(low * (1 - share) + high * share, low), high) + 0.0);
}

static sd_status initial(sd_world *base, sd_random *random, sd_word *state) {
    const sd_rules *rules = sd_rules_of(base);
    memcpy(state, rules->start, base->words * sizeof *state);
    for (size_t v = 0; v < rules->scope.variables.count; v++) {
        const sd_packing *packing = &rules->layout.packings[v];
        if (rules->starts[v].kind != SD_START_UNIFORM) continue;
        if (!random)
            return sd_invalid(base->run, SD_KEY(packing->variable->at, "init"),
                              "a random \"init\" is only for rl; give one value");
        for (uint32_t i = 0; i < packing->variable->cell_count; i++)
            sd_layout_pack_cell(packing, i, draw_cell(packing->variable, rules->starts[v], random),
                                state);
    }
    return sd_tick(base->run, rules->scope.cell_count / 8);
}

static void write_state(sd_world *base, const sd_word *state, sd_writer *out) {
    const sd_scope *scope = &sd_rules_of(base)->scope;
    int64_t *cells = sd_rules_cells(base);
    sd_layout_unpack(&sd_rules_of(base)->layout, state, cells);
    sd_begin_object(out);
    for (size_t v = 0; v < scope->variables.count; v++) {
        const sd_variable *variable = scope->variables.items[v];
        sd_write_variable(sd_key(out, variable->name), scope, variable,
                          cells + variable->first_cell);
    }
    sd_end_object(out);
}

static sd_status fork_world(const sd_world *base, sd_run *run, sd_world **forked) {
    return sd_rules_open(run, sd_rules_of(base), forked);
}

const sd_rules *sd_rules_of(const sd_world *world) {
    return ((const sd_rules_world *)world)->rules;
}

int64_t *sd_rules_cells(sd_world *world) { return ((sd_rules_world *)world)->cells; }

sd_world_ops sd_rules_ops(const sd_rules_code *code) {
    bool is_plain = code && !code->index && !code->shares_labels;
    return (sd_world_ops){
        .fork = fork_world,
        .write_state = write_state,
        .action_label = sd_rules_label,
        .compile = compile_formula,
        .initial = initial,
        .successors = is_plain ? list_successors : successors_with_care,
        .actions = is_plain ? list_actions : actions_with_care,
        .random_action = code && code->random_tries ? random_action : NULL,
        .outcomes = outcomes,
        .sample = sample,
        .player = player,
        .utility = utility,
        .weight = weight,
    };
}

sd_status sd_rules_open(sd_run *run, const sd_rules *rules, sd_world **opened) {
    sd_rules_world *world;
    SD_TRY(SD_ALLOC(run, world, 1));
    *world = (sd_rules_world){rules->world, rules, rules->code};
    world->base.run = run;
    world->sparse_keys.words = 1;
    SD_TRY(SD_ALLOC(run, world->cells, rules->scope.cell_count));
    SD_TRY(SD_ALLOC(run, world->pair, 2 * rules->layout.words));
    if (rules->code && rules->code->index) {
        SD_TRY(SD_ALLOC(run, world->candidates.bits, rules->code->ground_actions / 64 + 1));
        SD_TRY(SD_ALLOC(run, world->candidates.summary, rules->code->ground_actions / 4096 + 1));
    }
    *opened = &world->base;
    return sd_walker_init(run, rules, NULL, &world->walker);
}
