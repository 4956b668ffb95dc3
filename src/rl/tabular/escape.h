/* rl/tabular/escape.h: at discount 1 being greedy is not enough. A loop that pays nothing is worth
 * as much as the way out of it, yet a policy that takes the loop earns nothing. */
#pragma once
#include "rl/tabular/q_table.h"

/* Where the `best` pairs lead round such a loop though they promise a gain, gives up the least
 * Q-value that it can to get out. It judges by the outcomes seen in this call, and takes a pair
 * that has had several, or none, to get out. O(n log n) in the pairs. */
sd_status sd_escape_free_loops(sd_q_table *table);
