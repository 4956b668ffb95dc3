/* Boards of 128 bits, in AVX-512. */
#include "game/prover.h"

#ifdef __x86_64__
#include "game/drop/avx512.h"

#define BOARD_WORDS 2
#define MAX_WIDTH 16
#include "game/drop/search.h"

const sd_prover sd_drop_avx512_128 = {fits, make_table, open_searcher, test_goal};
#endif
