/* rl/linear/self_play.h: learns an evaluation of a game's positions by playing every side.
 *
 * As in TD-Gammon (Tesauro, 1995), each player takes the action whose outcomes look best to it, and
 * TD(lambda) moves the value of a position towards that of the next; an ended game is worth its
 * utility. A random move teaches nothing about the position before it. */
#pragma once
#include "rl/linear/linear.h"

sd_status sd_self_play_learn(sd_linear_learner *learner);
/* Plays as /v1/game would at depth 1, with the weighted sum as its evaluation. */
sd_agent sd_self_play_agent(const sd_linear_learner *learner);
