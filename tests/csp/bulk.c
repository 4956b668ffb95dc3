/* Long lists in lanes, against the evaluator, to which a filter leaves the same list. */
#include "brute_force.h"
#include "csp/check.h"
#include "model/csp/evaluate.h"
#include "model/csp/views.h"
#include "protocol/csp/task.h"
#include "protocol/stored.h"
#include "support/process.h"
#include "support/request.h"
#include "support/suite.h"

#include <stdio.h>
#include <string.h>

enum { LENGTH = 150, LONGEST_TEXT = 1024 };

static const char *const items[] = {
    "x[i]",
    "x[i]",
    "x[(i + k) % n]",
    "x[n - 1 - i]",
    "x[i // 2]",
    "g[k][i]",
    "g[i % 2][i]",
    "row[i]",
    "b[i]",
    "one[i]",
    "i",
    "i",
    "i * 41",
    "k",
    "-3",
    "0",
    "w[i % 3]",
    "m[k][i % 2]",
    "(i - 70) // -4",
    "(i - 70) % -9",
};
/* Each is a fault, or else makes the lanes give up. */
static const char *const oddities[] = {
    "x[i + 9]", "x[i - 9]",   "w[i % 4]",   "7 // (i - 140)", "g[k]",      "w",
    "0.5",      "2000000000", "1000000000", "x[b[i]]",        "abs(x[i])", "x[i] % 3",
    "x[i][0]",  "w[0][i]",    "'a'",        "wide[i]",
};
static const char *const ranges[] = {"n", "3, 140", "n - 1, 0, -2", "1, n, 7"};

static void append_item(char *text, sd_random *random, int depth) {
    char *end = text + strlen(text);
    size_t room = LONGEST_TEXT - strlen(text);
    if (depth == 0 || draw(random, 0, 3) == 0) {
        snprintf(end, room, "%s",
                 draw(random, 0, 11) ? items[sd_random_below(random, SD_COUNT(items))]
                                     : oddities[sd_random_below(random, SD_COUNT(oddities))]);
        return;
    }
    snprintf(end, room, "%s(", draw(random, 0, 4) ? "" : "-");
    append_item(text, random, depth - 1);
    snprintf(text + strlen(text), 5, ") %c ", "++--*"[draw(random, 0, 4)]);
    append_item(text, random, depth - 1);
}

static sd_status load(sd_run *run, const char *item, const char *range, const char *filter,
                      sd_model **loaded) {
    const char *text = text_of(
        "{`type`: `csp`, `constants`: {`n`: %d, `w`: [4, -7, 1], `m`: [[1, 2], [30, -5]]},"
        " `variables`: {`x`: {`shape`: `n`, `min`: -5, `max`: 90000}, `g`: {`shape`: [2, `n`],"
        " `values`: [1, 500, 7]}, `b`: {`shape`: `n`, `type`: `bool`}, `one`: {`shape`: `n`,"
        " `min`: 2, `max`: 2}, `wide`: {`shape`: `n`, `min`: 0, `max`: 3e9}}, `constraints`: ["
        "{`for`: [`row in g`, `k in [0, 1]`], `require`: `all_different(%s for i in "
        "range(%s)%s)`}]}",
        LENGTH, item, range, filter);
    return sd_model_load(run, (sd_text){text, strlen(text)}, 0, loaded);
}

static bool holds(sd_run *run, const sd_csp_model *model, const sd_csp_value *assignment,
                  sd_csp_value **values) {
    int64_t *scratch = NULL;
    EXPECT(SD_ALLOC(run, *values, model->node_count) == SD_OK &&
               sd_csp_scratch(run, model, &scratch) == SD_OK,
           "no memory");
    memcpy(*values, assignment, model->variable_count * sizeof *assignment);
    EXPECT(sd_csp_evaluate_all(run, model, *values, scratch) == SD_OK, "stopped");
    return sd_csp_holds(model, *values);
}

static int64_t operand_of(const sd_csp_node *node, uint32_t i, const sd_csp_value *values) {
    return sd_csp_viewed(node->views, i, values[node->operands[i]].integer);
}

static void expect_same_meaning(sd_run *run, const sd_csp_model *model, const sd_csp_model *plain,
                                const sd_csp_value *assignment, const char *item) {
    sd_csp_value *values, *expected;
    bool is_solution = holds(run, plain, assignment, &expected);
    EXPECT(holds(run, model, assignment, &values) == is_solution, "%s", item);
    sd_csp_problem problem = {model, model->domains};
    EXPECT((sd_csp_check(run, &problem, assignment, &(sd_csp_checked){0}) == SD_OK) == is_solution,
           "the check of %s", item);
    for (uint32_t c = 0; c < SD_MIN(model->constraint_count, plain->constraint_count); c++) {
        const sd_csp_node *own = &model->nodes[model->constraints[c].node],
                          *other = &plain->nodes[plain->constraints[c].node];
        for (uint32_t i = 0; i < other->count && other->op == SD_CSP_ALL_DIFFERENT; i++)
            EXPECT(own->count == other->count &&
                       operand_of(own, i, values) == operand_of(other, i, expected),
                   "operand %u of %s", i, item);
    }
}

SEEDED_TEST(a_list_in_lanes_means_what_the_evaluator_says, 400) {
    char item[LONGEST_TEXT] = "";
    const char *range = ranges[sd_random_below(random, SD_COUNT(ranges))];
    sd_model *loaded[2];
    sd_error error, expected;
    sd_run run;
    append_item(item, random, 2);
    sd_run_init(&run, &expected);
    sd_status status = load(&run, item, range, " if n > 0", &loaded[0]);
    run.error = &error;
    EXPECT(load(&run, item, range, "", &loaded[1]) == status, "%s", item);
    if (status == SD_OK) {
        const sd_csp_model *plain = &((const sd_csp_data *)loaded[0]->data)->model,
                           *model = &((const sd_csp_data *)loaded[1]->data)->model, *folded;
        sd_csp_value assignment[6 * LENGTH];
        for (uint32_t v = 0; v < model->variable_count; v++)
            assignment[v].integer = sd_csp_domain_at(
                &model->domains[v], sd_random_below(random, model->domains[v].size));
        expect_same_meaning(&run, model, plain, assignment, item);
        ck_assert_int_eq(sd_csp_fold_views(&run, model, &folded), SD_OK);
        expect_same_meaning(&run, folded, plain, assignment, item);
        for (int i = 0; i < 2; i++) sd_model_free(loaded[i]);
    } else {
        EXPECT(strcmp(error.detail, expected.detail) == 0, "%s: %s", item, error.detail);
    }
    sd_run_release(&run);
}

TEST(long_rows_are_judged_for_repeats_and_short_tours) {
    const char *const lists[] = {"g[1]", "g[1][i] for i in range(20)"};
    for (int kind = 0; kind < 12; kind++) {
        int step = (int[]){3, 4, 0}[kind % 3];
        bool is_circuit = kind / 3 % 2;
        json_t *row = json_array();
        for (int i = 0; i < 20; i++)
            json_array_append_new(row, json_integer(step ? (i + step) % 20 : i % 19));
        json_t *request = parse(
            "{`model`: {`type`: `csp`, `variables`: {`g`: {`shape`: [2, 20], `min`: 0, `max`: 19}},"
            " `constraints`: [`%s(%s)`]}, `fix`: {`g`: [null]}}",
            is_circuit ? "circuit" : "all_different", lists[kind / 6]);
        json_array_append_new(find(request, "/fix/g"), row);
        expect_reply(solve_json("csp", request), step == 3 || (step == 4 && !is_circuit)
                                                     ? "{`status`: `feasible`}"
                                                     : "{`status`: `infeasible`}");
        json_decref(request);
    }
}

TEST(a_test_for_repeats_stops_at_a_limit) {
    enum { COUNT = 1 << 15 };
    static int64_t list[2 * COUNT];
    for (int64_t gap = 1; gap <= 1000; gap *= 1000) {
        sd_error error;
        sd_run run;
        bool is_distinct;
        sd_run_init(&run, &error);
        run.deadline = run.fuel = 0;
        for (int i = 0; i < COUNT; i++) list[i] = i * gap;
        ck_assert_int_eq(sd_csp_test_list(&run, SD_CSP_ALL_DIFFERENT, list, COUNT, &is_distinct),
                         SD_STOPPED);
        sd_run_release(&run);
    }
}

TEST(a_row_that_must_fail_is_blamed_on_its_own_binding) {
    expect_reply(
        solve(
            "csp",
            "{`model`: {`type`: `csp`, `variables`: {`g`: {`shape`: [2, 20], `min`: 0, `max`: 19},"
            " `b`: {`min`: 0, `max`: 1}}, `constraints`: [{`for`: [`k in [0, 5, 0]`],"
            " `require`: `all_different(g[b + k])`}]}, `include`: [`conflict`]}"),
        "{`status`: `infeasible`, `conflict`: [{`for`: [{`k`: 5}]}]}");
}
