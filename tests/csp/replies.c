/* Whole replies to random problems, against brute force. */
#include "../support/request.h"
#include "../support/suite.h"
#include "brute_force.h"

#include <stdlib.h>
#include <string.h>

static json_t *ask(const random_problem *problem, const char *more) {
    return solve("csp", "{`model`: %s, `fix`: %s, %s}", problem->model, problem->fix, more);
}

static int64_t plain(const json_t *value) {
    if (json_is_string(value))
        return (int64_t)strcspn("rgb", (char[]){*json_string_value(value), 0});
    return json_is_boolean(value) ? json_is_true(value) : json_integer_value(value);
}

/* The part of an assignment, or of `domains`, that is a variable's. */
static const json_t *of_variable(const random_problem *problem, const json_t *all, int v) {
    int scalar = v - (problem->variable_count - SCALARS);
    if (scalar < 0) return json_array_get(json_object_get(all, "x"), (size_t)v);
    return json_object_get(all, (char[]){"ybs"[scalar], 0});
}

static const candidate *solution_in(const random_problem *problem, const json_t *reply) {
    int64_t values[MOST_VARIABLES];
    for (int v = 0; v < problem->variable_count; v++)
        values[v] = plain(of_variable(problem, find(reply, "/assignment"), v));
    return expect_solution(problem, values);
}

/* The bindings that a `conflict` or a `violated` names; or with `whole`, all of their entries'. */
static uint64_t bits_of(const random_problem *problem, const json_t *culprit, bool whole) {
    const char *pointer = string_at(culprit, "/pointer"), *prefix = "/model/constraints/";
    if (strncmp(pointer, prefix, strlen(prefix)) != 0) return UINT64_C(1) << OBJECTIVE_BIT;
    long entry = strtol(pointer + strlen(prefix), NULL, 10);
    int first = problem->first_bits[entry];
    int end = entry + 1 < problem->entry_count ? problem->first_bits[entry + 1] : OBJECTIVE_BIT;
    const json_t *bindings = find(culprit, "/for"), *binding;
    if (whole) return (UINT64_C(1) << end) - (UINT64_C(1) << first);
    uint64_t bits = json_array_size(bindings) ? 0 : UINT64_C(1) << first;
    size_t i;
    json_array_foreach(bindings, i, binding)
        bits |= UINT64_C(1) << (first + (int)number_at(binding, "/i"));
    return bits;
}

static uint64_t all_bits(const random_problem *problem, const json_t *culprits) {
    uint64_t bits = 0;
    for (size_t i = 0; i < json_array_size(culprits); i++)
        bits |= bits_of(problem, json_array_get(culprits, i), false);
    return bits;
}

static bool can_hold(const random_problem *problem, uint64_t bindings) {
    for (int i = 0; i < problem->candidate_count; i++)
        if (!(problem->candidates[i].broken & bindings)) return true;
    return false;
}

static void expect_minimal(const random_problem *problem, const json_t *conflict) {
    uint64_t bits = all_bits(problem, conflict), entries = 0;
    EXPECT(!can_hold(problem, bits), "the conflict can hold in %.3500s", problem->model);
    for (uint64_t rest = bits; rest; rest &= rest - 1)
        EXPECT(can_hold(problem, bits ^ (rest & -rest)), "a spare binding in %.3500s",
               problem->model);
    for (size_t i = 0; i < json_array_size(conflict); i++)
        entries |= bits_of(problem, json_array_get(conflict, i), true);
    for (size_t i = 0; i < json_array_size(conflict); i++)
        EXPECT(can_hold(problem, entries & ~bits_of(problem, json_array_get(conflict, i), true)),
               "a spare entry in %.3500s", problem->model);
}

SEEDED_TEST(replies_and_conflicts_agree_with_brute_force, 1000) {
    random_problem *problem = random_problem_new(random, ANY_SHAPE);
    json_t *reply = ask(problem, "`solutions`: `count`, `include`: [`conflict`]");
    EXPECT(number_at(reply, "/count") == problem->solution_count, "count of %.3500s",
           problem->model);
    if (problem->solution_count == 0) {
        expect_minimal(problem, find(reply, "/conflict"));
        expect_reply(reply, "{`status`: `infeasible`, `complete`: true, `conflict_minimal`: true}");
    } else if (problem->has_cost) {
        const candidate *found = solution_in(problem, reply);
        EXPECT(fabs(number_at(reply, "/objective") - problem->candidates[0].objective) < 1e-6 &&
                   number_at(reply, "/objective") == number_at(reply, "/bound") &&
                   all_bits(problem, find(reply, "/violated")) == found->violated,
               "objective, bound or violated of %.3500s", problem->model);
        expect_reply(reply, "{`status`: `optimal`, `complete`: true, `conflict`: null}");
    } else {
        solution_in(problem, reply);
        expect_reply(reply, "{`status`: `feasible`, `complete`: true, `objective`: null}");
    }
    random_problem_free(problem);
}

static void print_hint(const random_problem *problem, const int64_t *values, FILE *out) {
    int n = problem->variable_count - SCALARS;
    for (int v = 0; v < n; v++) fprintf(out, "%s%d", v ? ", " : "`hint`: {`x`: [", (int)values[v]);
    fprintf(out, "], `y`: %d, `b`: %s, `s`: `%s`}", (int)values[n],
            values[n + 1] ? "true" : "false",
            (const char *[]){"red", "green", "blue"}[values[n + 2]]);
}

/* A node limit stops each method at any point, with a hint that may or may not be a solution. */
SEEDED_TEST(an_answer_cut_short_is_honest_and_no_worse_than_its_hint, 600) {
    static const char *const algorithms[] = {"auto", "backtracking", "cutset", "tree_decomposition",
                                             "learning"};
    static const char *const goals[] = {"1", "3", "`all`", "`count`"};
    random_problem *problem = random_problem_new(random, ANY_SHAPE);
    int among = draw(random, 0, 1) && problem->solution_count ? problem->solution_count
                                                              : problem->candidate_count;
    const candidate *hint = &problem->candidates[draw(random, 0, among - 1)];
    char more[400];
    FILE *out = fmemopen(more, sizeof more, "w");
    print_hint(problem, hint->values, out);
    fprintf(out, ", `algorithm`: `%s`, `solutions`: %s, `limits`: {`nodes`: %d}",
            algorithms[seed % 5], goals[seed / 5 % 4], draw(random, 1, 1 << draw(random, 0, 10)));
    fclose(out);
    json_t *reply = ask(problem, more);
    const char *status = string_at(reply, "/status");
    double sign = problem->maximizes ? -1 : 1, best = sign * problem->candidates[0].objective;
    bool is_honest = strcmp(status, "infeasible") != 0 || problem->solution_count == 0;
    if (find(reply, "/assignment") || !hint->broken) {
        double found = sign * solution_in(problem, reply)->objective;
        is_honest &= hint->broken || found <= sign * hint->objective + 1e-6;
        is_honest &= strcmp(status, "optimal") != 0 || found <= best + 1e-6;
    }
    if (find(reply, "/bound") && problem->solution_count)
        is_honest &= sign * number_at(reply, "/bound") <= best + 1e-6;
    if (json_is_true(find(reply, "/complete")))
        is_honest &= number_at(reply, "/count") == problem->solution_count;
    else if (find(reply, "/count"))
        is_honest &= number_at(reply, "/count") <= problem->solution_count;
    EXPECT(is_honest, "%s for %.3000s, `fix`: %s, %s", status, problem->model, problem->fix, more);
    json_decref(reply);
    random_problem_free(problem);
}

static bool is_in_a_solution(const random_problem *problem, int v, int64_t value) {
    for (int i = 0; i < problem->solution_count; i++)
        if (problem->candidates[i].values[v] == value) return true;
    return false;
}

/* With k as large as the number of variables, only the values of solutions are left. */
SEEDED_TEST(consistency_keeps_every_solution_and_at_last_nothing_else, 300) {
    random_problem *problem = random_problem_new(random, seed % 2 ? DENSE : SPARSE);
    int k = seed % 4 == 1 ? problem->variable_count : draw(random, 1, 4);
    char more[80];
    snprintf(more, sizeof more, "`algorithm`: `consistency`, `params`: {`k`: %d}", k);
    json_t *reply = ask(problem, more);
    bool is_infeasible = strcmp(string_at(reply, "/status"), "infeasible") == 0;
    bool is_exact = k >= problem->variable_count;
    EXPECT(is_infeasible ? !problem->solution_count : !is_exact || problem->solution_count,
           "k = %d, in %.3500s", k, problem->model);
    for (int v = 0; v < problem->variable_count && !is_infeasible; v++) {
        const json_t *left = of_variable(problem, find(reply, "/domains"), v);
        size_t needed = 0, kept = 0;
        for (int64_t value = -3; value < 30; value++) needed += is_in_a_solution(problem, v, value);
        for (size_t i = 0; i < json_array_size(left); i++)
            kept += is_in_a_solution(problem, v, plain(json_array_get(left, i)));
        EXPECT(kept == needed && (!is_exact || kept == json_array_size(left)),
               "variable %d, k = %d, in %.3300s, %s", v, k, problem->model, problem->fix);
    }
    json_decref(reply);
    random_problem_free(problem);
}

SEEDED_TEST(lack_of_memory_anywhere_is_a_limit_and_no_error, 400) {
    static const char *const algorithms[] = {"auto", "backtracking", "cutset", "tree_decomposition",
                                             "consistency"};
    static const char *const goals[] = {"1", "3", "`all`", "`count`"};
    random_problem *problem = random_problem_new(random, ANY_SHAPE);
    char more[200];
    snprintf(more, sizeof more,
             "`algorithm`: `%s`, `solutions`: %s, `include`: [`conflict`, `structure`]",
             algorithms[seed % 5], goals[seed % 5 == 4 ? 0 : seed / 5 % 4]);
    sd_process_budget.limit = sd_process_budget.used + (size_t)draw(random, 20000, 120000);
    json_t *reply = ask(problem, more);
    sd_process_budget.limit = SIZE_MAX;
    bool has_no_room = json_integer_value(find(reply, "/status")) == 503; /* for the reply itself */
    bool is_infeasible = !has_no_room && strcmp(string_at(reply, "/status"), "infeasible") == 0;
    EXPECT(!is_infeasible || !problem->solution_count, "%.3500s, %s", problem->model, more);
    if (find(reply, "/assignment")) solution_in(problem, reply);
    if (json_is_true(find(reply, "/complete")))
        EXPECT(number_at(reply, "/count") == problem->solution_count, "%.3500s, %s", problem->model,
               more);
    json_decref(reply);
    random_problem_free(problem);
}
