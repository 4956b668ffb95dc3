/* csp/engine/search/portfolio.h: no one strategy suits every model, so several take turns, each on
 * a kernel of its own, and share their best solution and bound. A strategy's share of the work
 * follows the signs that it is doing well. Turns are measured in work, not time, so that one thread
 * gives one answer. With more threads, each has a portfolio of its own. */
#pragma once
#include "csp/engine/search/pool.h"

/* Searches until the pool is done. Threads other than 0 join once the problem has outlasted a turn,
 * and only while there is memory for them. */
sd_status sd_portfolio_run(sd_run *run, unsigned thread, sd_pool *pool);
