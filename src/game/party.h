/* game/party.h: threads that search one position together.
 *
 * Each thread has a table of its own, since a cache line that another core has written can cost
 * more than searching a position. They send each other only the entries that took real work.
 * At a position that proves big they part: each claims the move that it searches, and puts off
 * those that others have claimed (ABDADA; Weill, 1996). One that finds a cut-off there revokes the
 * claims, which calls the others back. Nobody ever waits. */
#pragma once
#include "game/memo_table.h"

/* A position is big after so many nodes. Below that, searching it twice costs less than talk. */
enum { SD_SPLIT_NODES = 128 };

/* Whether threads part at a big position, once so many moves have failed at such a cost. The second
 * move too is often the cut-off, so where much is at stake they search that one together. */
static inline bool sd_party_parts(unsigned failed, uint64_t nodes) {
    return failed >= 2 || nodes < 8 * SD_SPLIT_NODES;
}

typedef struct sd_party sd_party;

/* One thread's dealings with the others at one position. Zero `count` and `taken` first. */
typedef struct sd_split {
    uint32_t postponed[16];
    uint32_t count, taken;
    _Atomic uint32_t *claim; /* on the move being searched, or NULL */
    uint32_t mark;           /* what is there until it is revoked */
    struct sd_split *above;
} sd_split;

/* One thread's place in a party. */
typedef struct sd_mate {
    sd_party *party;
    unsigned index;
    sd_memo_table *table;
    size_t sent;         /* of the table's news */
    sd_split *innermost; /* of those that have a claim */
    sd_split *revoked;   /* the one that the search is on its way back to, or NULL */
} sd_mate;

/* Makes a party in `run` for `run->threads` threads, which begin with what `table` knows. */
sd_status sd_party_make(sd_run *run, const sd_memo_table *table, sd_party **made);
/* Called on each thread. Thread 0 brings the table that the party was made from, and clears its
 * `mate` and `news` when it has done; for the others this makes `*table`, in `run`. */
sd_status sd_party_join(sd_party *party, unsigned index, sd_run *run, sd_memo_table *table);

/* How deep to search after a round of depth `done`: as `wished`, unless another thread has already
 * gone on, since only those at one depth help each other. */
int sd_mate_next_depth(sd_mate *mate, int done, int wished);
/* Sends the table's news and stores that of the others. SD_STOPPED with `revoked` set is no limit,
 * but says to go back to that split. */
sd_status sd_mate_confer(sd_mate *mate);
/* Claims a move if there is room to. False if another thread has it. */
bool sd_mate_claim(sd_mate *mate, sd_split *split, uint64_t hash, uint32_t move);
/* Gives up the split's claim. Returns whether the search has been called back to it. */
bool sd_mate_release(sd_mate *mate, sd_split *split);
/* Tells the others that the table now settles a position. */
void sd_mate_revoke(sd_mate *mate, uint64_t hash);
