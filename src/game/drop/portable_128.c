/* Boards of 128 bits, on any processor. */
#include "game/prover.h"

#include "game/drop/portable.h"

#define BOARD_WORDS 2
#define MAX_WIDTH 16
#include "game/drop/search.h"

const sd_prover sd_drop_portable_128 = {fits, make_table, open_searcher, test_goal};
