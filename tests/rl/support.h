/* What the tests of the `rl` kind share. */
#pragma once
#include "support/files.h"
#include "support/request.h"
#include "support/suite.h"

#include <math.h>
#include <stdbool.h>

#define GRIDWORLD                                                                                  \
    "`model`:{`type`:`gridworld`,`rows`:[[` `,` `,` `,1],[` `,`#`,` `,-1],[`S`,` `,` `,` `]]}"
/* A walk from 0 to 3 that pays 1 a step. */
#define WALK                                                                                       \
    "`model`:{`type`:`rules`,`state`:{`x`:{`min`:0,`max`:3,`init`:0}},`terminal`:`x == 3`,"        \
    "`actions`:[{`name`:`on`,`set`:{`x`:`x + 1`},`reward`:1}]}"

#define EXPECT_NEAR(got, wanted, slack)                                                            \
    do {                                                                                           \
        double got_ = (got), wanted_ = (wanted);                                                   \
        EXPECT(fabs(got_ - wanted_) <= (slack), "%s is %.12g, not %.12g", #got, got_, wanted_);    \
    } while (0)

/* The request of an example, with the members of `changes`, which this frees. */
json_t *example(const char *name, json_t *changes);
/* Solves and frees an rl request, and fails the test if it is refused. */
json_t *learn(json_t *request);
/* One number of a reply, which this frees. */
double take_number(json_t *reply, const char *pointer);
/* Fails the test unless two replies have equal members at `pointer`. */
void expect_same(const json_t *a, const json_t *b, const char *pointer);
/* A table of `states` states, in which every episode ends. Actions are "0", "1" and so on. */
json_t *random_table(sd_random *random, int states, int actions, int outcomes);
