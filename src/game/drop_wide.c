/* Any k in a row under gravity, on boards of 128 bits and on any processor. */
#include "game/prover.h"

#define SEARCH static
#define KERNEL SD_INLINE
#define LINE_LENGTH (shape->k)
#define LANE(vector, index) (vector)
enum { LANES = 1, MAX_WIDTH = 16 };
typedef unsigned __int128 bits;
typedef bits lanes;

KERNEL bool lanes_exceed(lanes set, bits limit) { return set > limit; }
KERNEL lanes lanes_any(lanes set) { return -(lanes)(set != 0); }

KERNEL lanes lanes_count(lanes set) {
    return (unsigned)(__builtin_popcountll((uint64_t)set) +
                      __builtin_popcountll((uint64_t)(set >> 64)));
}

#include "game/drop_search.h"

const sd_prover sd_drop_wide_prover = {fits_bits, make_table, open_searcher, test_goal};
