/* Boards of 64 bits, on any processor. */
#include "game/prover.h"

#include "game/drop/portable.h"

#define BOARD_WORDS 1
#define MAX_WIDTH 16
#include "game/drop/search.h"

const sd_prover sd_drop_portable_64 = {fits, make_table, open_searcher, test_goal};
