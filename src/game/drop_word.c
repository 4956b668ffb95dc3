/* Any k in a row under gravity, on boards of 64 bits and on any processor. */
#include "game/prover.h"

#define SEARCH static
#define KERNEL SD_INLINE
#define LINE_LENGTH (shape->k)
#define LANE(vector, index) (vector)
enum { LANES = 1, MAX_WIDTH = 16 };
typedef uint64_t bits;
typedef bits lanes;

KERNEL bool lanes_exceed(lanes set, bits limit) { return set > limit; }
KERNEL lanes lanes_any(lanes set) { return -(lanes)(set != 0); }
KERNEL lanes lanes_count(lanes set) { return (lanes)__builtin_popcountll(set); }

#include "game/drop_search.h"

const sd_prover sd_drop_word_prover = {fits_bits, make_table, open_searcher, test_goal};
