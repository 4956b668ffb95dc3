/* server/loop.h: the I/O thread's loop. */
#pragma once
#include "server/server.h"

#include <signal.h>

/* Serves until a signal to stop, and then drains: it takes no new work, lets what is under way run
 * for `drain_s` or until a second signal, and then cancels it, so each caller still gets its best
 * answer. SIGHUP reloads the keys. `signals` must be blocked in every thread. */
sd_status sd_loop_run(sd_server *server, const sigset_t *signals, sd_error *error);
