/* Monte Carlo tree search of Connect Four, on bitboards:  baseline-mcts SIMULATIONS DEPTH */
#include "core/random.h"

#include <stdbool.h>

enum { WIDTH = 7, HEIGHT = 6, MOST_MOVES = WIDTH };
#define BOTTOM UINT64_C(0x0040810204081)
#define BOARD (BOTTOM * ((1 << HEIGHT) - 1))

/* A column takes HEIGHT + 1 bits. */
typedef struct position {
    uint64_t last_mover, all;
} position;
typedef uint64_t move;

static sd_random generator = {1};

static unsigned draw_below(unsigned bound) { return (unsigned)sd_random_below(&generator, bound); }

static bool has_four(uint64_t discs) {
    static const int steps[] = {1, HEIGHT, HEIGHT + 1, HEIGHT + 2};
    uint64_t fours = 0;
    for (int i = 0; i < 4; i++) {
        uint64_t pairs = discs & discs >> steps[i];
        fours |= pairs & pairs >> 2 * steps[i];
    }
    return fours != 0;
}

static int list_moves(position *state, move *moves) {
    int count = 0;
    if (has_four(state->last_mover)) return 0;
    for (uint64_t open = (state->all + BOTTOM) & BOARD; open; open &= open - 1)
        moves[count++] = open & -open;
    return count;
}

static void play(position *state, const move *disc) {
    state->all |= *disc;
    state->last_mover ^= state->all;
}

static int sign_of(const position *state) { return __builtin_parityll(state->all) ? -1 : 1; }

static int play_out(position *state) {
    move moves[MOST_MOVES];
    for (int count; (count = list_moves(state, moves)) > 0;)
        play(state, &moves[draw_below((unsigned)count)]);
    return has_four(state->last_mover) ? -sign_of(state) : 0;
}

#include "uct.h"

int main(int count, char **arguments) {
    if (count == 3) report_search((position){0}, atoi(arguments[1]), atoi(arguments[2]));
    return count != 3;
}
