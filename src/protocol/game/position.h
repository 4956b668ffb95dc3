/* protocol/game/position.h: a request's model, `start`, `moves` and `evaluation` as an sd_game. */
#pragma once
#include "game/game.h"
#include "protocol/registry.h"

/* Sets all of `game` that does not depend on the algorithm. */
sd_status sd_read_position(sd_call *call, sd_game *game);
