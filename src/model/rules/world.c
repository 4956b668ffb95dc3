/* Opens a world, and serves the operations that read or make one state. */
#include "model/rules/world.h"

#include "model/expr_formula.h"
#include "model/rules/interpreter.h"
#include "model/rules/moves.h"

static uint32_t coded_labels(const sd_rules_world *world) {
    return world->code ? (uint32_t)world->code->labels.list.count : 0;
}

sd_label sd_rules_label(sd_world *base, sd_action action) {
    const sd_rules_world *world = (sd_rules_world *)base;
    uint32_t coded = coded_labels(world);
    return action < coded ? world->code->labels.list.items[action]
                          : world->found.list.items[action - coded];
}

sd_status sd_rules_number_label(sd_rules_world *world, sd_label label, sd_action *action) {
    *action = world->code ? sd_labels_find(&world->code->labels, label) : SD_NO_ID;
    if (*action != SD_NO_ID) return SD_OK;
    SD_TRY(sd_labels_add(world->base.run, &world->found, label, action));
    *action += coded_labels(world);
    return SD_OK;
}

sd_status sd_rules_note_listed(sd_rules_world *world, sd_action action, bool *is_repeated) {
    while (world->listed.count <= action) SD_TRY(SD_PUSH(world->base.run, world->listed, 0));
    *is_repeated = world->listed.items[action] == world->list_count;
    world->listed.items[action] = world->list_count;
    return SD_OK;
}

double sd_rules_normalise(sd_steps *steps, size_t first) {
    double total = 0;
    for (size_t i = first; i < steps->list.count; i++) total += steps->list.items[i].probability;
    for (size_t i = first; i < steps->list.count; i++) steps->list.items[i].probability /= total;
    return total;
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

static uint32_t count_players(const sd_world *world) {
    return world->utilities > 1 ? world->utilities : SD_MAX_PLAYERS;
}

static sd_status player(sd_world *base, const sd_word *state, uint32_t *result) {
    const sd_compiled *compiled = &sd_rules_of(base)->player;
    double number = 0;
    if (compiled->expr) SD_TRY(evaluate(base, compiled, state, NULL, &number));
    uint32_t players = count_players(base);
    *result = number >= 0 && number < players ? (uint32_t)number : 0;
    if (SD_LIKELY(*result == number)) return SD_OK;
    sd_status status =
        sd_invalid(base->run, compiled->expr->at, "a player is a whole number from 0 to %u, not %g",
                   players - 1, number);
    return sd_blame_state(base, state, status);
}

static sd_status player_in_cell(sd_world *base, const sd_word *state, uint32_t *result) {
    const sd_plain_read *read = &sd_rules_of(base)->player.whole;
    *result = (uint32_t)((state[read->cell] >> read->shift & read->mask) ^ read->flipped);
    return SD_OK;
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

static sd_status formula_in_parts(const sd_formula *formula, sd_world *base, const sd_word *state,
                                  const sd_word *next, double *result) {
    sd_rules_world *world = (sd_rules_world *)base;
    size_t i = 0;
    while (i < world->kept.count && world->kept.items[i].of != compiled_of(formula)) i++;
    if (i == world->kept.count)
        SD_TRY(SD_PUSH(base->run, world->kept, (sd_kept_parts){compiled_of(formula)}));
    return sd_compiled_update(base->run, &world->kept.items[i], state, result);
}

static sd_status formula_of_step(const sd_formula *formula, sd_world *base, const sd_word *state,
                                 const sd_word *next, double *result) {
    sd_word *pair = ((sd_rules_world *)base)->pair;
    for (uint32_t i = 0; i < base->words; i++) pair[i] = state[i], pair[base->words + i] = next[i];
    return evaluate(base, compiled_of(formula), pair, next, result);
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
    else if (made->base.number && made->compiled.program && made->compiled.parts.count)
        made->base.number = formula_in_parts;
    else made->base.direct = &made->compiled;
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
        const sd_placement *packing = &rules->layout.packings[v];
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

void sd_rules_choose_ops(sd_rules *rules) {
    sd_world_ops *ops = &rules->ops;
    *ops = (sd_world_ops){
        .fork = fork_world,
        .write_state = write_state,
        .action_label = sd_rules_label,
        .compile = compile_formula,
        .initial = initial,
        .player = rules->utilities.count > 0 || rules->player.expr ? player : NULL,
        .utility = rules->utilities.count > 0 ? utility : NULL,
    };
    if (rules->player.expr && rules->player.whole.cell != SD_NO_ID && rules->player.has_range &&
        rules->player.high < count_players(&rules->world))
        ops->player = player_in_cell;
    sd_rules_choose_moves(rules->code, ops);
    if (rules->world.has_chance) ops->successors = NULL;
    if (!rules->has_weights) ops->weight = NULL;
    for (size_t i = 0; i < rules->scope.variables.count; i++)
        if (rules->starts[i].kind == SD_START_MISSING) ops->initial = NULL;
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
