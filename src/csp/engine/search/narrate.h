/* csp/engine/search/narrate.h: the trace events of a search that learns. */
#pragma once
#include "csp/engine/search/tree.h"

void sd_narrate_decision(const sd_tree *tree, sd_literal decision);
void sd_narrate_conflict(const sd_tree *tree);
/* The clause that analysis has just found. */
void sd_narrate_clause(const sd_tree *tree);
/* Call before the kernel backtracks. */
void sd_narrate_backtrack(const sd_tree *tree, uint32_t level);
void sd_narrate_solution(const sd_tree *tree);
