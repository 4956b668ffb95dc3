/* Threads share a model while its program turns from bytecode into machine code. */
#include "core/parallel.h"
#include "protocol/stored.h"
#include "support/suite.h"

#include <string.h>

enum { THREADS = 4, STEPS = 20000 };

typedef struct shared {
    const sd_world *world;
    const sd_formula *total;
    double totals[THREADS];
} shared;

static sd_status walk(sd_run *run, unsigned member, void *context) {
    shared *self = context;
    sd_world *world;
    sd_steps steps = {0};
    sd_word state;
    SD_TRY(self->world->ops->fork(self->world, run, &world));
    SD_TRY(world->ops->initial(world, NULL, &state));
    for (int i = 0; i < STEPS; i++) {
        sd_steps_cut(world, &steps, 0);
        SD_TRY(world->ops->successors(world, &state, &steps));
        state = steps.states.items[member % 2];
        SD_TRY(self->total->number(self->total, world, &state, NULL, &self->totals[member]));
    }
    return SD_OK;
}

TEST(threads_share_a_program) {
    const char *text =
        "{\"type\": \"rules\", \"state\": {\"x\": {\"min\": 0, \"max\": 99999, \"init\": 0}},"
        " \"actions\": [{\"name\": \"add\", \"for\": [\"n in [1, 2]\"], \"set\": {\"x\": \"x + "
        "n\"}}]}";
    sd_error error;
    sd_run run;
    sd_model *model;
    sd_world *world;
    shared self;
    sd_run_init(&run, &error);
    run.threads = THREADS;
    ck_assert_int_eq(sd_model_load(&run, (sd_text){text, strlen(text)}, 0, &model), SD_OK);
    ck_assert_int_eq(model->type->open(&run, model->data, &world), SD_OK);
    ck_assert_int_eq(world->ops->compile(world, "x + 1", SD_FORMULA_NUMBER, NULL, &self.total),
                     SD_OK);
    self.world = world;
    ck_assert_int_eq(sd_parallel(&run, THREADS, walk, &self), SD_OK);
    for (unsigned i = 0; i < THREADS; i++) ck_assert(self.totals[i] == STEPS * (1 + i % 2) + 1);
    sd_run_release(&run);
    sd_model_free(model);
}
