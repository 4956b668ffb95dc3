/* mdp/chain.h: a policy's rows, copied side by side into an MDP with one choice in each state. */
#pragma once
#include "mdp/bellman.h"

/* Makes `chain->sparse` the chain of `policy`; each of its actions is the choice that it copies.
 * Called again for the same problem, it copies only the rows that have changed or moved. After
 * SD_STOPPED the chain is of no use. */
sd_status sd_chain_select(sd_sparse_builder *chain, const sd_bellman *problem,
                          const uint32_t *policy);
