/* Sums over a large array, of which only the parts that a move changed are computed again. */
#include "../expr/sandbox.h"
#include "model/rules/interpreter.h"
#include "support/suite.h"

#define DISTANCE "sum(abs(t % 9 - i % 9) + abs(t // 9 - i // 9) for i, t in enumerate(a) if t)"

static const char *const sums[] = {
    DISTANCE,
    "max(0, (" DISTANCE " + 1) // 2 - 7)",
    "3 * " DISTANCE " - 2 * sum(t * t % 7 for t in a) + x + 5",
    DISTANCE " - sum(abs(p - q) > 1 for p, q in zip(a, a[1:])) + a[x] * a[0]",
    DISTANCE " + 0.5 * x",
};

TEST(a_sum_kept_in_parts_is_the_whole_sum) {
    enum { CELLS = 701, STEPS = 120 }; /* more than 64 words */
    char text[] = "{`type`: `rules`, `actions`: [], `state`: {`x`: {`min`: 0, `max`: 80},"
                  "`a`: {`shape`: 700, `min`: 0, `max`: 80}}}";
    sd_error error;
    sd_model *model;
    sd_run run;
    sd_world *world;
    const sd_formula *formulas[SD_COUNT(sums)];
    sd_run_init(&run, &error);
    ck_assert_int_eq(sandbox_load(text, &error, &model), SD_OK);
    const sd_rules *rules = model->data;
    ck_assert_int_eq(sd_rules_open(&run, rules, &world), SD_OK);
    for (size_t i = 0; i < SD_COUNT(sums); i++)
        ck_assert_int_eq(world->ops->compile(world, sums[i], SD_FORMULA_NUMBER, NULL, &formulas[i]),
                         SD_OK);
    sd_random random = sd_random_seed(1, 0);
    int64_t cells[CELLS] = {0};
    sd_word state[CELLS];
    for (int step = 0; step < STEPS; step++) {
        for (int left = step % 16 == 1 ? CELLS : step % 4; left > 0; left--)
            cells[sd_random_below(&random, CELLS)] = (int64_t)sd_random_below(&random, 81);
        sd_layout_pack(&rules->layout, cells, state);
        for (size_t i = 0; i < SD_COUNT(sums); i++) {
            const sd_compiled *compiled = &((const sd_expr_formula *)formulas[i])->compiled;
            double kept;
            sd_value whole;
            EXPECT(compiled->parts.count > 64, "sum %zu has no parts", i);
            if (step == STEPS / 2) sd_program_translate(&run, compiled->program);
            EXPECT(formulas[i]->number(formulas[i], world, state, NULL, &kept) == SD_OK &&
                       sd_interpret_value((sd_rules_world *)world, compiled, state, NULL, &whole) ==
                           SD_OK &&
                       kept == sd_number_of(whole),
                   "sum %zu differs at step %d", i, step);
        }
    }
    sd_run_release(&run);
    sd_model_free(model);
}
