#include "brute_force.h"
#include "csp/local/search.h"
#include "model/csp/evaluate.h"
#include "protocol/csp/task.h"
#include "protocol/stored.h"
#include "support/process.h"
#include "support/request.h"
#include "support/suite.h"

#include <string.h>

static const char *const methods[] = {"min_conflicts", "hill_climbing", "annealing", "genetic"};

static long forecasts;

/* The forecast for all values at once must agree with those for each. */
static void expect_one_forecast(sd_local_search *search, uint32_t variable) {
    const sd_csp_domain *domain = &search->state.problem->domains[variable];
    sd_local_change all[SD_LOCAL_MOST_LISTED];
    if (!sd_local_can_forecast(&search->forecaster, variable)) return;
    sd_local_forecast_all(&search->forecaster, &search->state, variable, all);
    for (uint64_t rank = 0; rank < domain->size; rank++) {
        sd_local_change one = sd_local_forecast_set(&search->forecaster, &search->state, variable,
                                                    sd_csp_domain_at(domain, rank));
        EXPECT(one.conflicts == all[rank].conflicts && one.cost == all[rank].cost,
               "two forecasts differ");
    }
}

/* After each move, kept or taken back, the state must be what a full evaluation gives. */
static sd_status wander(sd_local_search *search) {
    sd_local_state *state = &search->state;
    const sd_csp_model *model = state->model, *unfolded = state->problem->model;
    sd_csp_value *values;
    SD_TRY(SD_ALLOC(search->run, values, unfolded->node_count));
    for (int step = 0; step < 200; step++) {
        uint32_t variable = sd_local_any_variable(search);
        uint64_t index = sd_random_below(&search->random, sd_local_move_count(search, variable));
        sd_local_move move = step % 2 ? sd_local_random_move(search, variable)
                                      : sd_local_move_at(search, variable, index);
        double before = sd_local_cost(state);
        bool is_hopeless = sd_local_is_hopeless(search, &move, 0);
        expect_one_forecast(search, variable);
        sd_local_score foreseen;
        bool is_foreseen = sd_local_foresee(search, &move, &foreseen);
        SD_TRY(sd_local_try(search, &move));
        forecasts += is_foreseen;
        EXPECT(!is_foreseen || (foreseen.conflicts == state->conflicts &&
                                foreseen.cost == sd_local_cost(state)),
               "a forecast was wrong");
        EXPECT(!is_hopeless || sd_local_cost(state) > before, "a good move was called hopeless");
        if (step % 3) sd_local_keep(search);
        else sd_local_retract(search, &move);

        memcpy(values, state->values, model->variable_count * sizeof *values);
        SD_TRY(sd_csp_evaluate_all(search->run, model, values, state->scratch));
        EXPECT(memcmp(values, state->values, model->node_count * sizeof *values) == 0,
               "a stale node");
        SD_TRY(sd_csp_evaluate_all(search->run, unfolded, values, state->scratch));
        bool holds = sd_csp_holds(unfolded, values);
        for (uint32_t v = 0; v < model->variable_count; v++)
            holds &= sd_csp_domain_has(&state->problem->domains[v], values[v].integer);
        EXPECT(holds == (state->conflicts == 0) && holds == (state->broken.count == 0),
               "wrong conflicts");
    }
    return SD_OK;
}

static void expect_faithful_state(const sd_model *loaded, const sd_csp_domain *domains, int seed) {
    const sd_csp_model *model = &((const sd_csp_data *)loaded->data)->model;
    sd_csp_problem problem = {model, domains ? domains : model->domains, .wanted = 1,
                              .optimises = model->cost != SD_NO_ID,
                              .params = &(sd_local_params){0}};
    sd_csp_answer answer;
    sd_error error;
    sd_run run;
    sd_run_init(&run, &error);
    run.seed = (uint64_t)seed;
    EXPECT(sd_csp_answer_init(&run, &problem, &answer) == SD_OK, "no memory");
    ck_assert_int_eq(sd_local_solve(&run, &problem, &answer, sd_local_start_greedy, wander), SD_OK);
    sd_run_release(&run);
}

static void expect_faithful_text(const char *text, int seed) {
    sd_model *loaded;
    sd_error error;
    sd_run run;
    sd_run_init(&run, &error);
    ck_assert_int_eq(sd_model_load(&run, (sd_text){text, strlen(text)}, 0, &loaded), SD_OK);
    expect_faithful_state(loaded, NULL, seed);
    sd_model_free(loaded);
    sd_run_release(&run);
}

SEEDED_TEST(incremental_evaluation_agrees_with_full, 500) {
    random_problem *problem = random_problem_new(random, ANY_SHAPE);
    expect_faithful_state(problem->loaded, problem->domains, seed);
    random_problem_free(problem);
}

SEEDED_TEST(local_search_finds_the_optimum_of_small_problems, 120) {
    random_problem *problem = random_problem_new(random, ANY_SHAPE);
    json_t *request =
        json_pack("{s:o,s:o?,s:s,s:{s:i}}", "model", json_loads(problem->model, 0, NULL), "fix",
                  problem->fix ? json_loads(problem->fix, 0, NULL) : NULL, "algorithm",
                  methods[seed % 4], "limits", "nodes", problem->solution_count ? 30000 : 1000);
    json_t *reply = solve_json("csp", request);
    EXPECT(!find(reply, "/assignment") == !problem->solution_count, "seed %d: %s", seed,
           json_dumps(reply, 0));
    if (problem->solution_count && problem->has_cost)
        ck_assert_double_eq_tol(number_at(reply, "/objective"), problem->candidates[0].objective,
                                1e-9);
    json_decref(reply);
    json_decref(request);
    random_problem_free(problem);
}

static const char *const round_trips[] = {
    "`constraints`:[`circuit(x)`],`minimize`:`sum(d[i][x[i]] for i in range(9))`",
    "`constraints`:[`all_different(x)`],`minimize`:`sum(d[x[i]][x[(i + 1) % 9]] for i in "
    "range(9))`",
    "`constraints`:[`circuit(x)`,`x[0] < x[1]`],`maximize`:`sum(d[i][x[i]] for i in range(9))`",
    "`constraints`:[`all_different(x[i] for i in range(6))`],`minimize`:`sum(d[i][x[i]] for i in "
    "range(9))`",
};

static json_t *round_trip(int seed, sd_random *random) {
    json_t *model = parse(
        "{`type`:`csp`,`constants`:{`d`:[]},`variables`:{`x`:{`shape`:9,`min`:0,`max`:8}},%s}",
        round_trips[seed % 4]);
    json_t *rows = find(model, "/constants/d");
    for (size_t i = 0; i < 9; i++) {
        json_array_append_new(rows, json_array());
        for (size_t j = 0; j < 9; j++) {
            bool mirrors = seed / 4 % 2 && j < i;
            json_array_append_new(json_array_get(rows, i),
                                  mirrors ? json_copy(json_array_get(json_array_get(rows, j), i))
                                          : json_integer(draw(random, 1, 99)));
        }
    }
    return model;
}

SEEDED_TEST(moves_of_an_assignment_problem_are_foreseen_exactly, 20) {
    const char *text = text_of(
        "{`type`: `csp`, `constants`: {`w`: [%d, 7, %d, 1, 9, 2, 8, 3]},"
        " `variables`: {`x`: {`shape`: 8, `values`: [0, 1, 2, 4, 7]}}, `constraints`: ["
        "{`for`: [`t in [0, 1, 4]`], `require`: `2 < sum(w[i] * (x[i] == t) for i in range(8)) <= "
        "%d`},"
        "`sum(x[i] != 2 for i in range(8)) == 6`, `sum(x) + sum(w[v] for v in x[:3]) < 30`,"
        "{`for`: [`i in range(7)`], `require`: `x[i] != x[i + 1]`}, `x[3] != 4`,"
        "{`for`: [`i in range(6)`], `require`: `x[i] != x[i + 2]`, `penalty`: `w[i]`}],"
        " `maximize`: `sum(i * (x[i] == x[7]) - w[x[i]] + 2 * (x[i] == 1) for i in range(7))`}",
        draw(random, -9, 9), draw(random, 2, 9), draw(random, 5, 20));
    forecasts = 0;
    expect_faithful_text(text, seed);
    ck_assert_int_eq(forecasts, 200);
}

/* One shifted operand is read elsewhere too, one list is too sparse to tally, and one is negated.
 */
SEEDED_TEST(moves_see_through_shifted_operands, 20) {
    const char *text = text_of(
        "{`type`: `csp`, `variables`: {`x`: {`shape`: 6, `min`: 0, `max`: 11}}, `constraints`: ["
        "`%s`, `all_different(%d * x[i] + i for i in range(6))`, `all_different(3 - x[i] for i in "
        "range(3))`, `all_different([x[0], x[0] + 1, x[1] * x[2] - 4, 7, 9000 * x[3] - 5])`,"
        "`not all_different([x[4] + 1, x[5] + 2, x[0] - x[1]])`], `minimize`: `abs(3 - x[1])`}",
        seed % 2 ? "all_different(x)" : "x[0] != 5", draw(random, -3, 3) | 1);
    expect_faithful_text(text, seed);
}

/* The guests of each table of the hidden plan like each other, so that plan is the best there is.
 */
TEST(auto_anneals_a_seating_plan) {
    expect_reply(
        solve("csp",
              "{`model`: {`type`: `csp`, `variables`: {`x`: {`shape`: 48, `min`: 0, `max`: 7}},"
              " `constraints`: [{`for`: [`t in range(8)`], `require`: `sum(v == t for v in x) <= "
              "6`}],"
              " `maximize`: `sum((3 if a %% 8 == b %% 8 else 1 + a * b %% 2) * (x[a] == x[b]) for "
              "a in range(48) for b in range(a) if a %% 8 == b %% 8 or (a + b) %% 5 == 0)`},"
              " `limits`: {`nodes`: 24000, `time_ms`: 60000}}"),
        "{`objective`: 360, `algorithm`: `annealing`, `stopped`: `nodes`}");
}

/* Sparse enough to prove, though annealing suits its form. */
TEST(auto_does_not_delay_a_proof_by_annealing) {
    json_int_t nodes[2];
    for (int i = 0; i < 2; i++) {
        json_t *reply =
            solve("csp",
                  "{`model`: {`type`: `csp`, `variables`: {`x`: {`shape`: 40, `min`: 0, `max`: 7}},"
                  " `minimize`: `sum(abs(x[a] - a * 5 %% 8) + abs(x[a] - x[(a + 1) %% 40]) + "
                  "abs(x[a] - x[(a * 7 + 3) %% 40]) for a in range(40))`}, `algorithm`: `%s`, "
                  "`limits`: {`time_ms`: 60000}}",
                  i ? "auto" : "portfolio");
        nodes[i] = json_integer_value(json_object_get(json_object_get(reply, "stats"), "nodes"));
        expect_reply(reply, "{`status`: `optimal`, `algorithm`: `portfolio`}");
    }
    ck_assert_int_eq(nodes[0], nodes[1]);
}

SEEDED_TEST(moves_keep_tours_and_permutations, 40) {
    json_t *model = round_trip(seed, random);
    char *text = json_dumps(model, 0);
    expect_faithful_text(text, seed);

    json_t *request = json_pack("{s:o,s:{s:[n,n,n,n,i,n,n,n,n]}}", "model", model, "fix", "x", 7);
    if (seed % 3) json_object_del(request, "fix");
    json_t *exact = solve_json("csp", request);
    json_object_update_new(
        request, parse("{`algorithm`:`%s`,`limits`:{`nodes`:30000}}", methods[1 + seed / 8 % 2]));
    json_t *found = solve_json("csp", request);
    ck_assert_double_eq(number_at(found, "/objective"), number_at(exact, "/objective"));
    json_decref(found);
    json_decref(exact);
    json_decref(request);
    free(text);
}

TEST(each_method_places_queens_and_stops) {
    for (size_t i = 0; i < SD_COUNT(methods); i++)
        expect_reply(
            solve(
                "csp",
                "{`algorithm`:`%s`,`model`:{`type`:`csp`,`constants`:{`n`:%d},"
                "`variables`:{`q`:{`shape`:`n`,`min`:0,`max`:`n-1`}},`constraints`:[`all_different("
                "q)`,"
                "{`for`:[`d in [-1,1]`],`require`:`all_different(q[i]+d*i for i in range(n))`}]}}",
                methods[i], i ? 10 : 2000),
            "{`status`:`feasible`,`stopped`:`finished`}");
}

TEST(a_greedy_start_that_needs_no_repair_is_traced) {
    expect_reply(solve("csp",
                       "{`model`: {`type`: `csp`, `variables`: {`x`: {`shape`: 30, `min`: 0,"
                       " `max`: 1}}, `constraints`: [`all(x[i] != x[i + 1] for i in range(29))`]},"
                       " `algorithm`: `min_conflicts`, `include`: [`trace`]}"),
                 "{`stats`: {`nodes`: 0}, `trace`: [{`event`: `start`, `conflicts`: 0}]}");
}

TEST(a_search_of_reals_stops_when_it_only_creeps) {
    expect_reply(solve("csp",
                       "{`model`:{`type`:`csp`,`variables`:{`x`:{`type`:`real`}},"
                       "`minimize`:`(x - 3.5) ** 2 - 1`},`limits`:{`nodes`:2e7,`time_ms`:1e6}}"),
                 "{`stopped`:`finished`,`objective`:-1}");
}

TEST(reals_settle_on_a_constrained_minimum) {
    for (size_t i = 0; i < SD_COUNT(methods); i++) {
        json_t *reply =
            solve("csp",
                  "{`algorithm`:`%s`,`limits`:{`nodes`:100000},`model`:{`type`:`csp`,"
                  "`variables`:{`x`:{`type`:`real`},`y`:{`type`:`real`,`min`:0,`max`:9}},"
                  "`constraints`:[`y >= 2`],`minimize`:`(x + 3.5) ** 2 + (y - 1) ** 2`}}",
                  methods[i]);
        ck_assert_double_eq_tol(number_at(reply, "/objective"), 1, 1e-2);
        expect_reply(reply, "{`status`:`feasible`}");
    }
}
