/* csp/engine/kernel/clauses.h: the clause store, and propagation by two watched literals
 * (Moskewicz et al., "Chaff", DAC 2001). A clause is known by its place in the store. */
#pragma once
#include "csp/engine/kernel/kernel.h"

/* Appends literals on distinct sides: to a kernel's list, two or more. Returns their place, or
 * SD_NO_ID if memory ran out. */
uint32_t sd_clauses_append(sd_run *run, sd_clause_list *list, const sd_literal *literals,
                           uint32_t count, uint32_t glue);
/* At level 0, stores and watches what is open of some clauses. Returns false on a conflict. */
bool sd_clauses_import(sd_kernel *kernel, const sd_clause_list *list);
void sd_clauses_watch(sd_kernel *kernel, uint32_t place);
/* Watches every clause afresh. */
void sd_clauses_watch_all(sd_kernel *kernel);
/* Visits the clauses that watch a literal made false by a side's rise from `old` to `bound`. */
bool sd_clauses_propagate(sd_kernel *kernel, sd_side side, int64_t old, int64_t bound);

/* Drops the worse half of the learned clauses that have not been used lately. */
void sd_clauses_reduce(sd_kernel *kernel);
/* Drops the clauses from `place` on. None may be a reason. */
void sd_clauses_truncate(sd_kernel *kernel, size_t place);
/* At a fixed point of level 0, drops true clauses and false literals. */
void sd_clauses_simplify(sd_kernel *kernel);

#define SD_EACH_CLAUSE(place, kernel) SD_EACH_CLAUSE_FROM(place, kernel, 0)
#define SD_EACH_CLAUSE_FROM(place, kernel, first)                                                  \
    for (uint32_t place = (uint32_t)(first); place < (kernel)->clauses.count;                      \
         place += (uint32_t)clause_words(clause_at(kernel, place)->count))
