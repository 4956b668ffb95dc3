// Times Monte Carlo tree search on a game that Regular Boardgames' rbg2cpp has compiled to
// reasoner.hpp:  rbg_driver SIMULATIONS DEPTH
// Playouts use the reasoner's monotonic moves, whose list is made once and only ever shrinks.
#include <algorithm>
#include <vector>

#include "rbg_random_generator.hpp"
#include "reasoner.hpp"

using position = reasoner::game_state;
using move = reasoner::move;
enum { KEEPER, FIRST_PLAYER, SECOND_PLAYER, MOST_MOVES = 256 };

static RBGRandomGenerator generator(1);
static reasoner::resettable_bitarray_stack cache;
static std::vector<move> legal;

static unsigned draw_below(unsigned bound) { return generator.uniform_choice(bound); }

static int sign_of(const position *state) {
    return state->get_current_player() == FIRST_PLAYER ? 1 : -1;
}

// The keeper is still to move only if the game is over.
static void let_keeper_move(position *state) {
    while (state->get_current_player() == KEEPER && state->apply_any_move(cache)) continue;
}

static void play(position *state, const move *chosen) {
    state->apply_move(*chosen);
    let_keeper_move(state);
}

static int list_moves(position *state, move *moves) {
    if (state->get_current_player() == KEEPER) return 0;
    state->get_all_moves(cache, legal);
    std::copy(legal.begin(), legal.end(), moves);
    return legal.size();
}

static const move *draw_remaining(const position *state, std::vector<move> &remaining) {
    for (; !remaining.empty(); remaining.pop_back()) {
        move &drawn = remaining[draw_below(remaining.size())];
        if (state->is_legal(drawn)) return &drawn;
        drawn = remaining.back();
    }
    return nullptr;
}

static int play_out(position *state) {
    static std::vector<move> remaining[reasoner::MONOTONIC_CLASSES + 1];
    for (auto &moves : remaining) moves.clear();
    while (state->get_current_player() != KEEPER) {
        int kind = reasoner::MONOTONIC_CLASSES ? state->get_monotonicity_class() : -1;
        const move *chosen;
        if (kind < 0) {
            state->get_all_moves(cache, legal);
            chosen = legal.empty() ? nullptr : &legal[draw_below(legal.size())];
        } else {
            if (remaining[kind].empty()) state->get_all_moves(cache, remaining[kind]);
            chosen = draw_remaining(state, remaining[kind]);
        }
        if (!chosen) break;
        play(state, chosen);
    }
    int lead = state->get_player_score(FIRST_PLAYER) - state->get_player_score(SECOND_PLAYER);
    return (lead > 0) - (lead < 0);
}

#include "../baselines/uct.h"

int main(int count, char **arguments) {
    position start;
    let_keeper_move(&start);
    if (count == 3) report_search(start, atoi(arguments[1]), atoi(arguments[2]));
    return count != 3;
}
