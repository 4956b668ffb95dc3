/* Every algorithm against the exact values of seeded random MDPs. */
#include "oracle.h"
#include "support/request.h"
#include "support/suite.h"

enum { SEEDS = 1 }; /* raise it for a longer hunt */

static const char *const optimisers[] = {"auto", "value_iteration", "q_value_iteration",
                                         "policy_iteration"};

typedef struct trial {
    int seed;
    toy model;
    double discount;
    long double truth[MOST_STATES];
    json_t *request, *reply;
} trial;

#define HOLDS(t, condition)                                                                        \
    EXPECT(condition, "seed %d: %s\n%.1800s\n%.1800s", (t)->seed, #condition,                      \
           json_dumps((t)->request, JSON_COMPACT), json_dumps((t)->reply, JSON_COMPACT))

static void begin(trial *t, int seed, double discount, sd_random *random) {
    *t = (trial){seed, .discount = discount};
    int most = discount < 1 && seed % 4 == 0 ? MOST_STATES : 6;
    toy_make(&t->model, 1 + (int)sd_random_below(random, (uint64_t)most), random);
    toy_solve(&t->model, discount, t->truth);
}

static void end(trial *t) {
    json_decref(t->request);
    json_decref(t->reply);
}

static bool is_finite(const trial *t) {
    for (int s = 0; s < t->model.states; s++)
        if (!isfinite(t->truth[s])) return false;
    return true;
}

static bool has_status(const trial *t, const char *status) {
    const char *found = json_string_value(find(t->reply, "/status"));
    return found && strcmp(found, status) == 0;
}

static json_t *item(const trial *t, const char *field, int state) {
    return json_array_get(json_object_get(t->reply, field), (size_t)state);
}

/* The oracle's own rounding. */
static long double slack(const trial *t) { return t->discount == 0.9999 ? 1e-10L : 1e-15L; }

static void check_values(const trial *t) {
    double bound = number_at(t->reply, "/error_bound");
    for (int s = 0; s < t->model.states; s++)
        HOLDS(t, fabsl(json_number_value(item(t, "values", s)) - t->truth[s]) <= bound + slack(t));
}

static void check_policy(const trial *t) {
    int policy[MOST_STATES];
    long double earned[MOST_STATES];
    double bound = number_at(t->reply, "/error_bound");
    for (int s = 0; s < t->model.states; s++) {
        HOLDS(t, json_is_null(item(t, "policy", s)) == !t->model.actions[s]);
        policy[s] = (int)json_integer_value(item(t, "policy", s));
    }
    toy_evaluate(&t->model, policy, t->discount, earned);
    for (int s = 0; s < t->model.states; s++)
        HOLDS(t, fabsl(json_number_value(item(t, "values", s)) - earned[s]) <= bound + slack(t));
    for (int s = 0; t->discount <= 0.9 && has_status(t, "optimal") && s < t->model.states; s++)
        for (int a = 0; a < policy[s]; a++)
            HOLDS(t, toy_q(&t->model, s, a, t->discount, t->truth) < t->truth[s] - 1e-16L);
}

static void check_optimal(trial *t) {
    t->reply = solve_json("mdp", t->request);
    if (!is_finite(t)) {
        HOLDS(t, find(t->reply, "/detail") && strstr(string_at(t->reply, "/detail"), "unbounded"));
        return;
    }
    HOLDS(t, has_status(t, "optimal"));
    HOLDS(t, number_at(t->reply, "/error_bound") <= 1e-6);
    check_values(t);
}

static void check_optimisers(int seed, double discount, sd_random *random) {
    trial t;
    begin(&t, seed, discount, random);
    for (size_t i = 0; i < SD_COUNT(optimisers); i++) {
        bool is_slow = discount == 0.9999 && (i == 1 || i == 2);
        if (is_slow && seed % 16 != 1) continue;
        t.request = toy_request(&t.model, discount, optimisers[i], random);
        check_optimal(&t);
        if (is_finite(&t)) check_policy(&t);
        end(&t);
    }
}

SEEDED_TEST(optimisers_are_right_at_discount_0, 40 * SEEDS) { check_optimisers(seed, 0, random); }
SEEDED_TEST(optimisers_are_right_at_discount_09, 150 * SEEDS) {
    check_optimisers(seed, 0.9, random);
}
SEEDED_TEST(optimisers_are_right_at_discount_09999, 150 * SEEDS) {
    check_optimisers(seed, 0.9999, random);
}
SEEDED_TEST(optimisers_are_right_at_discount_1, 1200 * SEEDS) { check_optimisers(seed, 1, random); }

static const double discounts[] = {0, 0.9, 0.9999, 1};

SEEDED_TEST(a_policy_is_evaluated, 400 * SEEDS) {
    trial t;
    int policy[MOST_STATES] = {0};
    json_t *pairs = json_array();
    begin(&t, seed, discounts[seed / 4 % 4], random);
    for (int s = 0; s < t.model.states; s++) {
        if (!t.model.actions[s]) continue;
        policy[s] = (int)sd_random_below(random, (uint64_t)t.model.actions[s]);
        json_array_append_new(pairs, json_pack("[ii]", s, policy[s]));
    }
    toy_evaluate(&t.model, policy, t.discount, t.truth);
    t.request = toy_request(&t.model, t.discount, "policy_evaluation", random);
    json_object_set_new(t.request, "policy", pairs);
    check_optimal(&t);
    end(&t);
}

SEEDED_TEST(a_policy_is_extracted_and_its_values_judged, 600 * SEEDS) {
    trial t;
    begin(&t, seed, discounts[seed / 4 % 4], random);
    if (!is_finite(&t)) return;
    double noise = seed % 3 ? 0 : pow(10, -(double)sd_random_below(random, 6));
    json_t *pairs = json_array();
    for (int s = 0; s < t.model.states; s++)
        json_array_append_new(
            pairs, json_pack("[if]", s, (double)t.truth[s] + noise * sd_random_normal(random)));
    t.request = toy_request(&t.model, t.discount, "policy_extraction", random);
    json_object_set_new(t.request, "values", pairs);
    t.reply = solve_json("mdp", t.request);
    if (noise == 0) {
        HOLDS(&t, has_status(&t, "optimal"));
        check_policy(&t);
    }
    if (t.discount < 1 || find(t.reply, "/error_bound")) check_values(&t);
    end(&t);
}

SEEDED_TEST(the_bound_holds_when_cut_short, 600 * SEEDS) {
    trial t;
    begin(&t, seed, discounts[1 + seed % 3], random);
    if (!is_finite(&t)) return;
    t.request = toy_request(&t.model, t.discount, optimisers[seed / 3 % 4], random);
    int nodes = (int)sd_random_below(random, 12 * (uint64_t)t.model.states);
    json_object_set_new(t.request, "limits", json_pack("{si}", "nodes", nodes + 1));
    t.reply = solve_json("mdp", t.request);
    bool finished = strcmp(string_at(t.reply, "/stopped"), "finished") == 0;
    HOLDS(&t, has_status(&t, finished ? "optimal" : "approximate"));
    if (t.discount < 1 || find(t.reply, "/error_bound")) {
        check_values(&t);
        check_policy(&t);
    }
    end(&t);
}

static void induct(trial *t, int steps) {
    long double later[MOST_STATES] = {0};
    for (int step = 0; step < steps; step++) {
        for (int s = 0; s < t->model.states; s++) {
            t->truth[s] = toy_q(&t->model, s, 0, t->discount, later);
            for (int a = 1; a < t->model.actions[s]; a++)
                t->truth[s] = fmaxl(t->truth[s], toy_q(&t->model, s, a, t->discount, later));
        }
        memcpy(later, t->truth, sizeof later);
    }
}

/* The start's value is its best Q-value, and its action has that Q-value. */
static void check_start_action(const trial *t) {
    double value = json_number_value(item(t, "values", 0));
    size_t index;
    json_t *pair;
    json_array_foreach(item(t, "q_values", 0), index, pair) {
        double gap = value - json_number_value(json_array_get(pair, 1));
        double tolerance = 1e-9 * (1 + fabs(value));
        HOLDS(t, gap >= -tolerance);
        if (json_equal(json_array_get(pair, 0), item(t, "policy", 0))) HOLDS(t, gap <= tolerance);
    }
}

SEEDED_TEST(horizons_are_right_and_bounded_when_cut_short, 300 * SEEDS) {
    static const char *const algorithms[] = {"auto", "q_value_iteration", "expectimax"};
    trial t;
    int steps = 1 + (int)sd_random_below(random, 12);
    begin(&t, seed, 0.9, random);
    t.discount = seed % 5 * 0.5;
    induct(&t, steps);
    t.request = toy_request(&t.model, t.discount, algorithms[seed % 3], random);
    json_object_set_new(t.request, "horizon", json_integer(steps));
    json_object_set_new(t.request, "include", json_pack("[s]", "q_values"));
    bool is_cut = seed % 7 == 0;
    if (is_cut)
        json_object_set_new(t.request, "limits", json_pack("{si}", "nodes", 4 * t.model.states));
    t.reply = solve_json("mdp", t.request);
    HOLDS(&t, is_cut || has_status(&t, "optimal"));
    if (seed % 3 == 2) t.model.states = 1;
    if (!is_cut || find(t.reply, "/error_bound")) check_values(&t);
    if (!is_cut) check_start_action(&t);
    end(&t);
}

SEEDED_TEST(expectimax_is_right_at_discount_09999, 4 * SEEDS) {
    trial t;
    begin(&t, 4 * seed + 1, 0.9999, random);
    t.request = toy_request(&t.model, t.discount, "expectimax", random);
    t.model.states = 1;
    check_optimal(&t);
    end(&t);
}

SEEDED_TEST(expectimax_needs_no_horizon, 120 * SEEDS) {
    trial t;
    begin(&t, seed, discounts[seed % 3 == 2 ? 3 : seed % 3], random);
    if (!is_finite(&t)) return;
    t.request = toy_request(&t.model, t.discount, "expectimax", random);
    json_object_set_new(t.request, "limits",
                        json_pack("{si}", "nodes", t.discount < 1 ? 1000000 : 2000));
    t.reply = solve_json("mdp", t.request);
    HOLDS(&t, t.discount == 1 || has_status(&t, "optimal"));
    t.model.states = 1;
    if (find(t.reply, "/error_bound")) check_values(&t);
    end(&t);
}
