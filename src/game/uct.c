#include "game/uct.h"

#include "core/trace.h"

#include <string.h>

/* A playout this long is taken to be endless. */
enum { LONGEST_PLAYOUT = 2000 };
enum { CHILDREN_PER_DRAW = 8 }; /* a child drawn at random costs as much as this many compared */
#define UNTRIED 1e30f

static sd_run *run_of(const sd_uct *tree) { return tree->game.world->run; }

static sd_vertex *children_of(const sd_uct *tree, const sd_vertex *vertex) {
    return tree->vertices.items + vertex->first_child;
}

static sd_status add_record(sd_uct *tree, const sd_word *state, uint32_t *record) {
    uint32_t words = tree->game.world->words;
    SD_TRY(SD_RESERVE(run_of(tree), tree->records, tree->records.count + tree->utilities + words));
    *record = (uint32_t)tree->records.count;
    for (uint32_t i = 0; i < tree->utilities; i++)
        tree->records.items[tree->records.count++].value = 0;
    for (uint32_t i = 0; i < words; i++) tree->records.items[tree->records.count++].word = state[i];
    return SD_OK;
}

static sd_status add_children(sd_uct *tree, uint32_t id, size_t count) {
    SD_TRY(SD_RESERVE(run_of(tree), tree->vertices, tree->vertices.count + count));
    tree->vertices.items[id].first_child = (uint32_t)tree->vertices.count;
    tree->vertices.items[id].child_count = (uint32_t)count;
    tree->vertices.count += count;
    return SD_OK;
}

static bool has_room(const sd_uct *tree) {
    return tree->vertices.count * sizeof(sd_vertex) + tree->records.count * sizeof(sd_word) <
           tree->room;
}

sd_status sd_uct_init(sd_uct *tree, unsigned stream, size_t room) {
    const sd_world *world = tree->game.world;
    sd_run *run = world->run;
    tree->utilities = world->utilities;
    tree->room = room;
    tree->random = sd_random_seed(run->seed, stream);
    tree->low = INFINITY;
    tree->high = -INFINITY;
    SD_TRY(SD_ALLOC(run, tree->sample, world->utilities));
    SD_TRY(SD_ALLOC(run, tree->state, world->words));
    SD_TRY(SD_ALLOC(run, tree->next, world->words));
    SD_TRY(SD_PUSH(run, tree->records, (sd_record_word){0}));
    sd_vertex root = {0};
    SD_TRY(add_record(tree, tree->game.start, &root.record));
    return SD_PUSH(run, tree->vertices, root);
}

/* Gives a vertex a child for each action. Untried children are picked first, in a random order. */
static sd_status expand(sd_uct *tree, uint32_t id) {
    const sd_game *game = &tree->game;
    const sd_word *state = sd_uct_state(tree, &tree->vertices.items[id]);
    sd_mover mover;
    SD_TRY(sd_game_actions(game, state, &tree->actions));
    SD_TRY(sd_game_mover(game, state, &mover));
    SD_TRY(SD_RESERVE(run_of(tree), tree->odds, tree->actions.count));
    if (!mover.sign) SD_TRY(sd_game_odds(game, state, &tree->actions, tree->odds.items));
    SD_TRY(add_children(tree, id, tree->actions.count));
    sd_vertex *vertex = &tree->vertices.items[id], *children = children_of(tree, vertex);
    vertex->sign = (int8_t)mover.sign;
    vertex->utility = (uint8_t)mover.utility;
    vertex->is_ply = !mover.is_chance;
    for (size_t i = 0; i < tree->actions.count; i++) {
        children[i] = (sd_vertex){.action = tree->actions.items[i]};
        if (mover.sign) children[i].mean = UNTRIED * (float)(1 + sd_random_unit(&tree->random));
        else children[i].odds = tree->odds.items[i];
    }
    return SD_OK;
}

/* Plays the action that leads to a vertex, for the first time. */
static sd_status reveal(sd_uct *tree, uint32_t parent, uint32_t id) {
    const sd_game *game = &tree->game;
    sd_vertex *vertex = &tree->vertices.items[id];
    const sd_word *state = sd_uct_state(tree, &tree->vertices.items[parent]);
    SD_TRY(sd_game_outcomes(game, state, vertex->action, &tree->steps));
    SD_TRY(add_record(tree, tree->steps.states.items, &vertex->record));
    if (tree->steps.list.count == 1) return SD_OK;
    vertex->is_action = true;
    SD_TRY(add_children(tree, id, tree->steps.list.count));
    sd_vertex *children = children_of(tree, &tree->vertices.items[id]);
    for (size_t i = 0; i < tree->steps.list.count; i++)
        children[i] = (sd_vertex){.odds = tree->steps.list.items[i].probability};
    for (size_t i = 0; i < tree->steps.list.count; i++)
        SD_TRY(add_record(tree, sd_game_entered(game, &tree->steps, i), &children[i].record));
    return SD_OK;
}

static uint32_t pick_child(sd_uct *tree, const sd_vertex *vertex) {
    const sd_vertex *children = children_of(tree, vertex);
    uint32_t best = 0;
    if (!vertex->sign) {
        double left = sd_random_unit(&tree->random);
        while (best + 1 < vertex->child_count && (left -= children[best].odds) >= 0) best++;
        return vertex->first_child + best;
    }
    for (uint32_t i = CHILDREN_PER_DRAW;
         vertex->visits < vertex->child_count && i < vertex->child_count; i += CHILDREN_PER_DRAW) {
        uint32_t drawn = (uint32_t)sd_random_below(&tree->random, vertex->child_count);
        if (children[drawn].mean >= UNTRIED) return vertex->first_child + drawn;
    }
    double range = tree->high > tree->low ? tree->high - tree->low : 1;
    float bonus =
        (float)(tree->settings.exploration * range) * sqrtf(logf((float)vertex->visits + 1));
    float most = -INFINITY;
    for (uint32_t i = 0; i < vertex->child_count; i++) {
        float bound = children[i].mean + bonus * children[i].spread;
        best = bound > most ? i : best;
        most = bound > most ? bound : most;
    }
    return vertex->first_child + best;
}

/* A random move, or SD_NO_ID at the end of the game. */
static sd_status draw_action(sd_uct *tree, const sd_word *state, sd_mover *mover,
                             sd_action *action) {
    const sd_game *game = &tree->game;
    sd_world *world = game->world;
    if (world->ops->random_action)
        return world->ops->random_action(world, state, &tree->random, action);
    *action = SD_NO_ID;
    SD_TRY(sd_game_actions(game, state, &tree->actions));
    if (tree->actions.count == 0) return SD_OK;
    if (game->tree) SD_TRY(sd_game_mover(game, state, mover));
    size_t choice = sd_random_below(&tree->random, tree->actions.count);
    if (mover->is_chance) {
        SD_TRY(SD_RESERVE(run_of(tree), tree->odds, tree->actions.count));
        SD_TRY(sd_game_odds(game, state, &tree->actions, tree->odds.items));
        double left = sd_random_unit(&tree->random);
        for (choice = 0;
             choice + 1 < tree->actions.count && (left -= tree->odds.items[choice]) >= 0;)
            choice++;
    }
    *action = tree->actions.items[choice];
    return SD_OK;
}

/* Sets the sample from a state. It `is_exact` if the game, or the depth, ends right there. */
static sd_status play_out(sd_uct *tree, const sd_word *state, int depth, bool *is_exact) {
    const sd_game *game = &tree->game;
    sd_world *world = game->world;
    sd_word *room = tree->state, *spare = tree->next;
    for (int plies = 0; plies < LONGEST_PLAYOUT; plies++) {
        *is_exact = plies == 0;
        sd_mover mover = {0};
        sd_action action;
        sd_step step;
        SD_TRY(sd_tick(world->run, 4));
        SD_TRY(draw_action(tree, state, &mover, &action));
        if (action == SD_NO_ID) return sd_game_utility(game, state, tree->sample);
        bool is_horizon = depth <= 0 && sd_game_is_horizon(game, state, mover, depth);
        if (is_horizon || tree->settings.evaluates_leaves) {
            *is_exact &= is_horizon;
            tree->has_guessed |= *is_exact;
            return sd_game_evaluate(game, state, tree->sample);
        }
        SD_TRY(world->ops->sample(world, state, action, &tree->random, &step, room));
        state = room;
        room = spare;
        spare = (sd_word *)state;
        depth = sd_game_deeper(mover, depth);
    }
    memset(tree->sample, 0, tree->utilities * sizeof *tree->sample);
    return SD_OK;
}

static void make_exact(sd_uct *tree, sd_vertex *vertex) {
    vertex->is_exact = true;
    for (uint32_t i = 0; i < tree->utilities; i++)
        tree->records.items[vertex->record + i].value = tree->sample[i];
}

static void sample_from(sd_uct *tree, const sd_vertex *vertex) {
    for (uint32_t i = 0; i < tree->utilities; i++) tree->sample[i] = sd_uct_value(tree, vertex, i);
}

/* Sets `*word` to where two states differ, having looked there first: in a large state, that is
 * likely to tell the next pair apart too. */
static bool are_same(const sd_uct *tree, const sd_word *a, const sd_word *b, uint32_t *word) {
    if (a[*word] != b[*word]) return false;
    for (*word = tree->game.world->words - 1; *word > 0 && a[*word] == b[*word];) --*word;
    return a[*word] == b[*word];
}

/* Whether the last state of the path came up before, with no chance in between. Play can then go
 * round for ever, so that the best line is worth as much if that counts as a draw. Actions of the
 * start are not judged so, as one that leads back there is worth what the start is. */
static bool is_repetition(const sd_uct *tree) {
    uint32_t word = 0;
    const sd_vertex *vertices = tree->vertices.items;
    const sd_word *state = sd_uct_state(tree, &vertices[tree->path.items[tree->path.count - 1]]);
    for (size_t level = tree->path.count - 1; level-- > tree->game.wants_action_values;) {
        const sd_vertex *earlier = &vertices[tree->path.items[level]];
        if (!earlier->sign && earlier->child_count > 1) break;
        if (are_same(tree, sd_uct_state(tree, earlier), state, &word)) return true;
    }
    return false;
}

static sd_status value_leaf(sd_uct *tree, sd_vertex *leaf, int depth) {
    const sd_game *game = &tree->game;
    const sd_word *state = sd_uct_state(tree, leaf);
    bool is_exact = false;
    if (leaf->is_exact) {
        sample_from(tree, leaf);
    } else if (!game->mnk && !game->tree && depth == SD_NO_DEPTH && leaf->visits == 0 &&
               is_repetition(tree)) {
        memset(tree->sample, 0, tree->utilities * sizeof *tree->sample);
        is_exact = tree->has_repeated = true;
        tree->has_guessed |= tree->utilities > 1 && !game->is_paranoid;
    } else if (game->mnk && depth == SD_NO_DEPTH && !tree->settings.evaluates_leaves &&
               !sd_mnk_is_over(game->mnk, state)) {
        tree->sample[0] = sd_mnk_playout(game->mnk, state, &tree->random);
        SD_TRY(sd_tick(run_of(tree), game->mnk->cells / 2));
    } else {
        SD_TRY(play_out(tree, state, depth, &is_exact));
    }
    if (is_exact) make_exact(tree, leaf);
    for (uint32_t i = 0; i < tree->utilities; i++) {
        tree->low = SD_MIN(tree->low, tree->sample[i]);
        tree->high = SD_MAX(tree->high, tree->sample[i]);
    }
    return SD_OK;
}

static void settle_average(sd_uct *tree, sd_vertex *vertex) {
    const sd_vertex *children = children_of(tree, vertex);
    for (uint32_t i = 0; i < vertex->child_count; i++)
        if (!children[i].is_exact && children[i].odds > 0) return;
    memset(tree->sample, 0, tree->utilities * sizeof *tree->sample);
    for (uint32_t i = 0; i < vertex->child_count; i++)
        for (uint32_t j = 0; children[i].is_exact && j < tree->utilities; j++)
            tree->sample[j] += children[i].odds * sd_uct_value(tree, &children[i], j);
    make_exact(tree, vertex);
}

/* Keeps the first of the best wins that are proved where play has come back to the start. */
static void note_return(sd_uct *tree, const sd_vertex *vertex, double worth) {
    const sd_game *game = &tree->game;
    if (worth <= tree->return_worth || tree->utilities > 1 || game->depth != SD_NO_DEPTH ||
        !are_same(tree, sd_uct_state(tree, vertex), game->start, &(uint32_t){0}))
        return;
    tree->returned = (uint32_t)(vertex - tree->vertices.items);
    tree->return_worth = worth;
}

/* An exact child is never picked again, as there is nothing to learn below it. So where it is
 * better than the child that was picked, its value goes up the tree in place of the sample. */
static void settle_choice(sd_uct *tree, sd_vertex *vertex, const sd_vertex *picked) {
    const sd_game *game = &tree->game;
    const sd_vertex *children = children_of(tree, vertex), *best = NULL;
    double most = -INFINITY;
    bool is_open = false;
    for (const sd_vertex *child = children; child < children + vertex->child_count; child++) {
        is_open |= !child->is_exact;
        if (!child->is_exact || vertex->sign * sd_uct_value(tree, child, vertex->utility) <= most)
            continue;
        most = vertex->sign * sd_uct_value(tree, child, vertex->utility);
        best = child;
    }
    double ceiling = vertex->sign > 0 ? game->high : -game->low;
    if (game->depth != SD_NO_DEPTH)
        ceiling = fmax(ceiling, vertex->sign > 0 ? game->evaluation_high : -game->evaluation_low);
    bool needs_all = game->wants_action_values && vertex == tree->vertices.items;
    bool is_exact = !is_open || (most >= ceiling && !needs_all);
    if (is_exact || most > vertex->sign * sd_uct_value(tree, picked, vertex->utility))
        sample_from(tree, best);
    if (is_exact) make_exact(tree, vertex);
    if (is_exact && game->wants_action_values) note_return(tree, vertex, most);
}

static void back_up(sd_uct *tree) {
    sd_vertex *vertices = tree->vertices.items;
    for (size_t level = tree->path.count; level-- > 0;) {
        sd_vertex *vertex = &vertices[tree->path.items[level]];
        sd_record_word *totals = tree->records.items + vertex->record;
        vertex->visits++;
        for (uint32_t i = 0; !vertex->is_exact && i < tree->utilities; i++)
            totals[i].value += tree->sample[i];
        if (level == 0) break;
        sd_vertex *parent = &vertices[tree->path.items[level - 1]];
        parent->has_exact_child |= vertex->is_exact;
        if (!parent->sign) {
            if (vertex->is_exact) settle_average(tree, parent);
            continue;
        }
        float spread = 1 / sqrtf((float)vertex->visits);
        float mean = (float)(parent->sign * totals[parent->utility].value) * spread * spread;
        vertex->spread = spread;
        vertex->mean = vertex->is_exact ? -INFINITY : mean;
        if (parent->has_exact_child) settle_choice(tree, parent, vertex);
    }
}

static void trace_simulation(const sd_uct *tree) {
    sd_writer *event = sd_trace_begin(run_of(tree), "simulate");
    if (!event) return;
    sd_begin_array(sd_key(event, "path"));
    for (size_t level = 1; level < tree->path.count; level++) {
        uint32_t id = tree->path.items[level];
        const sd_vertex *parent = &tree->vertices.items[tree->path.items[level - 1]];
        if (parent->is_action) sd_write_int(event, id - parent->first_child);
        else sd_game_write_action(&tree->game, tree->vertices.items[id].action, event);
    }
    sd_end_array(event);
    sd_write_real(sd_key(event, "value"), tree->sample[0]);
    sd_trace_end(run_of(tree));
}

/* Goes down to a vertex that is new, or exact, or that there is no room to go below. */
static sd_status descend(sd_uct *tree, int *depth) {
    bool may_grow = has_room(tree);
    tree->path.count = 0;
    for (uint32_t id = 0;;) {
        SD_TRY(SD_PUSH(run_of(tree), tree->path, id));
        const sd_vertex *vertex = &tree->vertices.items[id];
        if (vertex->is_exact) return SD_OK;
        if (vertex->child_count == 0) {
            if (id != 0 && (vertex->visits == 0 || !may_grow)) return SD_OK;
            SD_TRY(expand(tree, id));
            vertex = &tree->vertices.items[id];
        }
        SD_TRY(sd_tick(run_of(tree), 1 + vertex->child_count / 4));
        uint32_t child = pick_child(tree, vertex);
        bool is_new = tree->vertices.items[child].record == 0;
        if (is_new && !may_grow && id != 0) return SD_OK;
        if (vertex->is_ply && *depth != SD_NO_DEPTH) --*depth;
        if (is_new) SD_TRY(reveal(tree, id, child));
        id = child;
    }
}

sd_status sd_uct_simulate(sd_uct *tree) {
    int depth = tree->game.depth;
    SD_TRY(sd_count_node(run_of(tree)));
    SD_TRY(descend(tree, &depth));
    SD_TRY(value_leaf(tree, &tree->vertices.items[tree->path.items[tree->path.count - 1]], depth));
    trace_simulation(tree);
    back_up(tree);
    return SD_OK;
}
