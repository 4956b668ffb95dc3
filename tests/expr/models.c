/* Random rules: the program's steps against the interpreter's. */
#include "../support/suite.h"
#include "generator.h"
#include "model/rules/interpreter.h"
#include "sandbox.h"

#define PICK(self, forms) (forms)[sd_random_below((self)->random, SD_COUNT(forms))]

/* Each row sets one variable, so that one of each has no repeated key. */
static void generate_settings(generator *self) {
    static const char *const settings[][5] = {
        {"`a`: `($I) % 6`", "`a`: `a + 1`", "`a`: `a - f`", "`a`: `v[$X]`", "`a`: `$N`"},
        {"`b`: `-b`", "`b`: `b + side`", "`b`: 2", "`b`: `max(-3, min(3, $I))`", "`b`: `b`"},
        {"`f`: `not f`", "`f`: `1 - f`", "`f`: `f and $B`", "`f`: `f or $B`", "`f`: `on[2]`"},
        {"`s`: `'E'`", "`s`: `$S`", "`m`: `s`", "`m`: `'X' if $B else 2`", "`side`: `-side`"},
        {"`big`: `$I`", "`r`: `$R`", "`w[$X]`: `$N`", "`w`: `[r, 1, w[0]]`",
         "`w[k] for k in range(a // 2)`: `r`"},
        {"`v[$X]`: `$X`", "`v[$X]`: 1, `v[0 + $X]`: `$X`",
         "`v[k] for k in range(4)`: `v[(k + 1) % 4]`",
         "`v[k] for k in range(min($X, 9))`: `v[3 - k]`, `v[0]`: `v[3]`", "`v`: `$L`"},
        {"`g[$X][$X]`: `($I) % 3`, `g[4][6]`: 1", "`g[1][0 + $X]`: 2, `g[1][0]`: `$X`",
         "`g[$X]`: `g[0]`",
         "`g[i][j] for i in range(5) for j in range(i) if g[i][j] == f`: `g[j][i]`", "`g`: 1"},
        {"`on[k] for k in range(6)`: `on[k] and k != a`", "`on[a]`: true",
         "`on[k] for k in v if $B`: `f`", "`on[0]`: `on[5]`, `on[5]`: `on[0]`",
         "`on[k] for k in range(2) for j in range(2) if $B`: `j`"},
    };
    const char *separator = "";
    generate(self, "{", 0);
    for (size_t i = 0; i < SD_COUNT(settings); i++) {
        if (sd_random_below(self->random, 4) > 0) continue;
        generate(self, separator, 0);
        generate(self, PICK(self, settings[i]), (int)sd_random_below(self->random, 3));
        separator = ", ";
    }
    generate(self, "}", 0);
}

static void generate_action(generator *self, bool has_chance) {
    static const char *const heads[] = {
        "`name`: `go`, `for`: [`k0 in range(3)`]",
        "`name`: `go`, `for`: [`k0 in range(3, 3 + a) if $+$B$-`]",
        "`name`: `hop`, `for`: [`k0 in ragged[v[0] % 4]`]",
        "`name`: `tie`, `for`: [`k0 in [a, b + 9]`, `c in [s]`]",
        ("`name`: `many`, `for`: [`i in range(6)`, `k0 in range(5)`, "
         "`j in range(4) if a == i and v[j] == k0`]"),
        "`name`: `far`, `for`: [`i in range(a + 1) if i != 2`, `k0 in t if $+$B$-`]",
        "`name`: `duo`, `for`: [`e in pairs`, `k0 in range(7) if k0 != e[f]`]",
        "`name`: `ride`, `for`: [`i in range(2)`, `j, k0 in [[a * 999, v[i]], [b, 2]]`]",
        "`name`: `slip`, `for`: [`e in [pairs[a % 3]]`, `k0 in range(b, a)`, `j in [9 * a]`]",
        ("`name`: `ray`, `for`: [`j in range(3) if g[j][0] != f`, "
         "`k0 in range(6) if not any(on[i] and g[j][i] == 1 for i in range(k0))`]"),
        "`name`: `pair`, `for`: [`k0, j in pairs`]",
    };
    static const char *const amounts[] = {"1",
                                          "`abs($N)`",
                                          "`next.total + next.f`",
                                          "`abs(next.g[$X][1] + lazy)`",
                                          "`abs(next.at(k0 % 2, 1) * next.w[1])`",
                                          "`(next.s == s) + (next.m == 2)`"};
    static const char *const odds[][2] = {
        {"0.25", "`0.75 / 2`"}, {"`a / 5`", "`(1 - a / 5) / 2`"}, {"`f`", "`v[0] / 4`"}};
    generate(self, "{", 0);
    generate(self, PICK(self, heads), 1);
    generate(self,
             "$+, `let`: {`lazy`: `$I`}, `if`: `$B or k0 == 1`, `weight`: `abs($I)`, `cost`: ", 1);
    generate(self, PICK(self, amounts), 1);
    generate(self, ", `reward`: ", 0);
    generate(self, PICK(self, amounts), 1);
    generate(self, ", `set`: [", 0);
    generate_settings(self);
    generate(self, ", ", 0);
    generate_settings(self);
    generate(self, "]", 0);
    static const char *const splits[] = {
        "[`o in range(2)`]", "[`o in range(2)`]",
        "[`i in range(20 + a)`, `o in range(9) if i == 3 * b + 9 and o < 2`]"};
    const char *const *p = PICK(self, odds);
    for (int i = 0; has_chance && i < 2; i++) {
        generate(self, i ? "}, {`for`: " : ", `outcomes`: [{`p`: ", 0);
        if (i) generate(self, PICK(self, splits), 0);
        if (i) generate(self, ", `reward`: `o + next.a`, `p`: ", 0);
        generate(self, p[i], 0);
        generate(self, ", `set`: ", 0);
        generate_settings(self);
    }
    generate(self, has_chance ? "}]}$-" : "}$-", 0);
}

static void expect_same_steps(sd_world *world, const sd_step *a, const sd_word *a_states,
                              const sd_steps *b, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const sd_step *x = &a[i], *y = &b->list.items[i];
        EXPECT(x->action == y->action && x->cost == y->cost && x->reward == y->reward &&
                   x->probability == y->probability && !x->done,
               "step %zu differs", i);
        const sd_word *ours = a_states + i * world->words,
                      *theirs = b->states.items + i * world->words;
        EXPECT(memcmp(ours, theirs, world->words * sizeof *ours) == 0, "%s enters %s, not %s",
               world->ops->action_label(world, x->action).text, sd_state_show(world, ours).text,
               sd_state_show(world, theirs).text);
    }
}

/* Returns how many steps were compared. */
static size_t compare_lists(sd_world *world, sd_status fast_status, const sd_steps *fast,
                            sd_status plain_status, const sd_steps *plain) {
    EXPECT(fast_status == plain_status, "status %d, not %d: %s", fast_status, plain_status,
           world->run->error->detail);
    if (fast_status != SD_OK) return 0;
    EXPECT(fast->list.count == plain->list.count, "%zu steps, not %zu", fast->list.count,
           plain->list.count);
    expect_same_steps(world, fast->list.items, fast->states.items, plain, plain->list.count);
    return plain->list.count;
}

static size_t compare_action(sd_world *world, const sd_word *state, sd_action action,
                             sd_random *random) {
    sd_rules_world *plain = (sd_rules_world *)world;
    double weight, plain_weight;
    sd_status status = world->ops->weight(world, state, action, &weight);
    EXPECT(status == sd_interpret_weight(plain, state, action, &plain_weight),
           "weights disagree on failing");
    EXPECT(status != SD_OK || weight == plain_weight, "weights differ");
    sd_steps fast = {0}, slow = {0};
    status = world->ops->outcomes(world, state, action, &fast);
    size_t count = compare_lists(world, status, &fast,
                                 sd_interpret_outcomes(plain, state, action, &slow), &slow);
    if (count == 0) return 0;
    sd_random same = *random;
    double left = sd_random_unit(&same);
    size_t drawn = 0;
    while (drawn + 1 < count && (left -= slow.list.items[drawn].probability) >= 0) drawn++;
    EXPECT(world->ops->sample(world, state, action, random, slow.list.items, slow.states.items) ==
               SD_OK,
           "no sample");
    expect_same_steps(world, fast.list.items + drawn, fast.states.items + drawn * world->words,
                      &slow, 1);
    return count;
}

static size_t compare_state(sd_world *world, const sd_word *state, sd_random *random) {
    sd_rules_world *plain = (sd_rules_world *)world;
    sd_steps fast = {0}, slow = {0};
    size_t count = 0;
    if (world->ops->successors) {
        sd_status status = world->ops->successors(world, state, &fast);
        count = compare_lists(world, status, &fast, sd_interpret_list(plain, state, NULL, &slow),
                              &slow);
    }
    sd_actions actions = {0}, expected = {0};
    sd_status status = world->ops->actions(world, state, &actions);
    EXPECT(status == sd_interpret_list(plain, state, &expected, NULL), "lists disagree on failing");
    if (status != SD_OK) return count;
    EXPECT(actions.count == expected.count, "%zu actions, not %zu", actions.count, expected.count);
    sd_action drawn = actions.count ? actions.items[0] : SD_NO_ID;
    if (world->ops->random_action)
        EXPECT(world->ops->random_action(world, state, random, &drawn) == SD_OK, "none is drawn");
    bool has_any = actions.count > 0;
    if (world->ops->has_actions)
        EXPECT(world->ops->has_actions(world, state, &has_any) == SD_OK &&
                   has_any == (actions.count > 0),
               "the end of play is misjudged");
    bool is_legal = actions.count == 0 && drawn == SD_NO_ID;
    for (size_t i = 0; i < actions.count; i++) {
        is_legal |= actions.items[i] == drawn;
        EXPECT(actions.items[i] == expected.items[i], "action %zu differs", i);
        count += compare_action(world, state, actions.items[i], random);
    }
    EXPECT(is_legal, "the action drawn is not legal");
    return count;
}

/* Compiles again, as for a model that is too large to unroll. */
static void roll(sd_run *run, sd_rules *rules) {
    EXPECT(sd_rules_code_make(run, rules, false, &rules->code) == SD_OK, "not compiled");
    sd_rules_choose_ops(rules);
}

typedef struct coverage {
    size_t steps, indexed, rolled;
} coverage;

/* Tries random states, the first half with bytecode and the rest with machine code. */
static void check_model(generator *text, int seed, int states, coverage *seen) {
    sd_error error;
    sd_model *model;
    EXPECT(sandbox_load(text->text, &error, &model) == SD_OK, "seed %d: %s: %s", seed,
           error.pointer, error.detail);
    sd_rules *rules = model->data;
    sd_run run;
    sd_world *world;
    int64_t *cells;
    sd_word *state;
    sd_run_init(&run, &error);
    if (seed % 2) roll(&run, rules);
    EXPECT(rules->code && sd_rules_open(&run, rules, &world) == SD_OK &&
               SD_ALLOC(&run, cells, rules->scope.cell_count) == SD_OK &&
               SD_ALLOC(&run, state, world->words) == SD_OK,
           "seed %d is not compiled", seed);
    seen->indexed += seed % 2 == 0 && rules->code->index;
    for (int i = 0; i < states; i++) {
        sandbox_draw(&rules->scope, text->random, cells);
        sd_layout_pack(&rules->layout, cells, state);
        if (i == states / 2) sd_program_translate(&run, rules->code->program);
        seen->steps += compare_state(world, state, text->random);
    }
    seen->rolled += ((sd_rules_world *)world)->action_of_key.count > 0;
    sd_run_release(&run);
    sd_model_free(model);
}

TEST(compiled_rules_agree_with_the_interpreter) {
    enum { MODELS = 300, STATES = 30 };
    static generator text;
    coverage seen = {0};
    for (int seed = 0; seed < MODELS; seed++) {
        sd_random random = sd_random_seed((uint64_t)seed, 2);
        text.random = &random;
        text.length = 0;
        generate(&text, "{`type`: `rules`, " SANDBOX_NAMES ", `terminal`: `a == 5 and $B`, ", 1);
        generate(&text, seed % 5 ? "`utility`: 0, `actions`: [" : "`actions`: [", 0);
        generate_action(&text, seed % 3 == 0);
        generate(&text, ", ", 0);
        generate_action(&text, false);
        generate(&text, "]}", 0);
        check_model(&text, seed, STATES, &seen);
    }
    ck_assert_uint_gt(seen.steps, MODELS * STATES);
    ck_assert_uint_gt(seen.indexed, MODELS / 30);
    ck_assert_uint_gt(seen.rolled, MODELS / 30);
}

/* A test of the cells near `i`, of the kind that is done for a whole word at once. */
static void generate_cell_test(generator *self, int depth) {
    static const char *const leaves[] = {"p[i] == x",
                                         "p[i + 1] == x",
                                         "p[i + 5] != x",
                                         "q[i] == y",
                                         "q[i + 2] == x + 1",
                                         "p[i] == 1",
                                         "p[i + 3] != 0",
                                         "q[i + 1] == 1",
                                         "on[i]",
                                         "not on[i + 4]",
                                         "p[i] == q[i]",
                                         "p[i] == p[i + 1]",
                                         "f",
                                         "p[i] < y",
                                         "x == q[i + 3]",
                                         "p[i] == y - 2",
                                         "q[i] in [x, y, p[x * x % 5]]"};
    static const char *const joints[] = {" and ", " and ", " or ", " and not "};
    if (depth == 0) return generate(self, PICK(self, leaves), 0);
    generate(self, "(", 0);
    generate_cell_test(self, depth - 1);
    generate(self, PICK(self, joints), 0);
    generate_cell_test(self, (int)sd_random_below(self->random, (uint64_t)depth));
    generate(self, ")", 0);
}

/* Each @ becomes a test of cells. */
static void generate_board_text(generator *self, const char *pattern) {
    for (; *pattern; pattern++)
        if (*pattern == '@') generate_cell_test(self, (int)sd_random_below(self->random, 4));
        else generate(self, (char[]){*pattern, 0}, 0);
}

TEST(tests_of_many_cells_agree_with_the_interpreter) {
    enum { MODELS = 300, STATES = 12 };
    static const char *const domains[] = {"`min`: 0, `max`: 1",  "`min`: 0, `max`: 2",
                                          "`min`: -1, `max`: 1", "`min`: -2, `max`: 4",
                                          "`min`: 0, `max`: 17", "`values`: [1, 0, 5]"};
    static const char *const totals[] = {"sum(@ for i in range(n))",
                                         "sum(3 * (@) + 2 * on[i] for i in range(n))",
                                         "sum(p) - sum(2 * q[i] for i in range(n))",
                                         "sum((@) - (@) for i in range(n))",
                                         "sum(5 for i in range(n) if @)",
                                         "any(@ and @ for i in range(0, n, 4))",
                                         "all(@ or @ for i in range(0, n, 3))",
                                         "sum(@ for i in range(n) for _ in range(2))"};
    static const char *const settings[] = {
        "{`p[i] for i in range(n) if @`: `x`}",
        "{`on[i] for i in range(n)`: `@`, `q[i + 1] for i in range(n) if @`: 1}",
        "{`p[y * y % 9]`: `x`, `p[i] for i in range(n) if @`: `x`, `p[3]`: `x`}",
        "[{`p[y * y % 9]`: 1}, {`p[i] for i in range(n) if @`: `x`}, {`p[2 + f]`: 0, `p[7]`: 1}]",
        "{`q[i] for i in range(n)`: `q[i] if @ else y`, `on[i] for i in range(n) if @`: false}"};
    static generator text;
    coverage seen = {0};
    for (int seed = 0; seed < MODELS; seed++) {
        sd_random random = sd_random_seed((uint64_t)seed, 3);
        text.random = &random;
        const char *first = PICK(&text, domains), *second = PICK(&text, domains);
        text.length = (size_t)sprintf(
            text.text,
            "{`type`: `rules`, `constants`: {`n`: %d}, `state`: {`x`: {%s}, `y`: {%s},"
            "`f`: {`type`: `bool`}, `p`: {`shape`: `n + 5`, %s}, `q`: {`shape`: `n + 5`, %s},"
            "`on`: {`shape`: `n + 5`, `type`: `bool`}}, `actions`: [{`name`: `a`, `weight`: 1,"
            "`reward`: `",
            8 + (int)sd_random_below(&random, 70), first, second, first, second);
        generate_board_text(&text, PICK(&text, totals));
        generate(&text, "`, `set`: ", 0);
        generate_board_text(&text, PICK(&text, settings));
        generate(&text, "}]}", 0);
        check_model(&text, 2 * seed, STATES, &seen);
    }
    ck_assert_uint_eq(seen.steps, 2 * MODELS * STATES);
}
