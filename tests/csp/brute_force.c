#include "brute_force.h"

#include "../support/suite.h"
#include "csp/components.h"
#include "protocol/csp/task.h"
#include "protocol/stored.h"

#include <stdlib.h>
#include <string.h>

static const char *const COLOURS[] = {"red", "green", "blue"};

typedef struct entry {
    const formula *require, *penalty;
    int bindings; /* 0 if it has no `for` */
} entry;

typedef struct draft {
    formula_maker maker;
    problem_shape shape;
    int count;
    int sizes[MOST_VARIABLES];
    int64_t values[MOST_VARIABLES][8];
    bool is_fixed[MOST_VARIABLES];
    int parents[MOST_VARIABLES];
    entry entries[MOST_ENTRIES];
    int entry_count;
    const formula *summands[3];
    int summand_count;
    double weight; /* of the first summand */
    bool maximizes;
} draft;

static void print_domain(draft *d, int v, int size, FILE *out) {
    sd_random *random = d->maker.random;
    bool is_listed = draw(random, 0, 3) == 0;
    int64_t *values = d->values[v], next = draw(random, 0, 2) ? 0 : draw(random, -3, 1);
    for (int i = 0; i < size; i++, next += is_listed ? draw(random, 1, 3) : 1)
        values[is_listed ? (i + 1) % size : i] = next;
    d->sizes[v] = size;
    if (!is_listed) fprintf(out, "\"min\": %d, \"max\": %d", (int)values[0], (int)values[size - 1]);
    for (int i = 0; i < size && is_listed; i++)
        fprintf(out, "%s%d%s", i ? ", " : "\"values\": [", (int)values[i],
                i + 1 == size ? "]" : "");
}

static void print_variables(draft *d, FILE *out) {
    sd_random *random = d->maker.random;
    int n = d->maker.x_count = d->shape == DENSE ? draw(random, 2, 4) : draw(random, 4, MOST_X);
    int size = n == 2 ? draw(random, 4, 8) : n <= 4 ? draw(random, 3, 4) : n == 5 ? 3 : 2;
    d->count = n + SCALARS;
    fprintf(out, "\"variables\": {\"x\": {\"shape\": %d, ", n);
    print_domain(d, 0, size, out);
    for (int v = 1; v < n; v++) {
        d->sizes[v] = size;
        memcpy(d->values[v], d->values[0], sizeof d->values[0]);
    }
    fputs("}, \"y\": {", out);
    print_domain(d, n, draw(random, 2, 6), out);
    fputs("}, \"b\": {\"type\": \"bool\"}, \"s\": {\"values\": [\"red\", \"green\", \"blue\"]}}",
          out);
    for (int v = n + 1; v < d->count; v++) {
        d->sizes[v] = v - n + 1;
        for (int i = 0; i < d->sizes[v]; i++) d->values[v][i] = i;
    }
}

static int assignment_count(const draft *d) {
    int count = 1;
    for (int v = 0; v < d->count; v++) count *= d->sizes[v];
    return count;
}

/* Fixes variables until there are few assignments; mostly the last ones. */
static void print_fix(draft *d, FILE *out) {
    sd_random *random = d->maker.random;
    int n = d->maker.x_count, most = draw(random, MOST_ASSIGNMENTS / 4, MOST_ASSIGNMENTS);
    while (assignment_count(d) > most) {
        int v = draw(random, draw(random, 0, 3) ? n : 0, d->count - 1);
        d->values[v][0] = d->values[v][draw(random, 0, d->sizes[v] - 1)];
        d->sizes[v] = 1;
        d->is_fixed[v] = true;
    }
    for (int v = 0; v < d->count; v++) {
        static const char *const keys[] = {"], \"y\": ", ", \"b\": ", ", \"s\": "};
        int value = (int)d->values[v][0];
        fputs(v == 0 ? "{\"x\": [" : v < n ? ", " : keys[v - n], out);
        if (!d->is_fixed[v]) fputs("null", out);
        else if (v <= n) fprintf(out, "%d", value);
        else if (v == n + 1) fputs(value ? "true" : "false", out);
        else fprintf(out, "\"%s\"", COLOURS[value]);
    }
    fputc('}', out);
}

/* Chooses the variables that the next formula may read. */
static void choose_usable(draft *d) {
    formula_maker *maker = &d->maker;
    maker->is_local = d->shape != DENSE;
    maker->usable_count = d->shape == DENSE ? d->count : 2;
    if (d->shape == SPARSE) maker->usable_count += draw(maker->random, 0, 2) == 0;
    for (int i = 0; i < maker->usable_count; i++)
        maker->usable[i] = d->shape == DENSE ? i : draw(maker->random, 0, d->count - 1);
    if (d->shape == FOREST) maker->usable[1] = d->parents[maker->usable[0]];
}

static void print_formula(const draft *d, const char *before, const formula *f, FILE *out) {
    fputs(before, out);
    formula_print(f, d->maker.x_count, out);
}

static void print_entry(draft *d, entry *e, bool may_be_soft, FILE *out) {
    formula_maker *maker = &d->maker;
    sd_random *random = maker->random;
    choose_usable(d);
    maker->has_index = d->shape == DENSE && draw(random, 0, 3) == 0;
    *e = (entry){.bindings = maker->has_index ? maker->x_count : 0};
    bool is_global = draw(random, 0, d->shape == DENSE ? 2 : 7) == 0;
    e->require = is_global ? random_global(maker, 1) : random_truth(maker, draw(random, 0, 4) / 2);
    if (may_be_soft && draw(random, 0, 2) == 0) e->penalty = random_number(maker, 0);
    maker->has_index = false;
    fputc('{', out);
    if (e->bindings) fprintf(out, "\"for\": [\"i in range(%d)\"], ", e->bindings);
    print_formula(d, "\"require\": \"", e->require, out);
    if (e->penalty) print_formula(d, "\", \"penalty\": \"", e->penalty, out);
    fputs("\"}", out);
}

static void print_objective(draft *d, FILE *out) {
    static const double weights[] = {1, 1, 1, 1, -3, 0.25, 19.99, 0.7071067811865476};
    sd_random *random = d->maker.random;
    d->maximizes = draw(random, 0, 1);
    d->summand_count = draw(random, 1, 3);
    d->weight = weights[draw(random, 0, SD_COUNT(weights) - 1)];
    fprintf(out, ", \"%s\": \"%.17g", d->maximizes ? "maximize" : "minimize", d->weight);
    for (int i = 0; i < d->summand_count; i++) {
        choose_usable(d);
        d->summands[i] = random_number(&d->maker, draw(random, 1, 2));
        print_formula(d, i ? " + " : " * ", d->summands[i], out);
    }
    fputc('"', out);
}

static void print_model(draft *d, FILE *out) {
    sd_random *random = d->maker.random;
    int goal = draw(random, 0, 4);
    fputs("{\"type\": \"csp\", \"constants\": " FORMULA_CONSTANTS ", ", out);
    print_variables(d, out);
    for (int v = 0; v < d->count; v++) d->parents[v] = draw(random, 0, v);
    d->entry_count = d->shape == DENSE ? draw(random, 1, 3) : draw(random, 2, MOST_ENTRIES - 2);
    for (int i = 0; i < d->entry_count; i++) {
        fputs(i ? ", " : ", \"constraints\": [", out);
        print_entry(d, &d->entries[i], goal >= 3, out);
    }
    fputc(']', out);
    if (goal >= 1 && goal <= 3) print_objective(d, out);
    fputc('}', out);
}

static void judge(const draft *d, candidate *c) {
    formula_context context = {d->maker.x_count, c->values};
    for (int i = 0; i < d->summand_count; i++)
        c->objective += (i ? 1 : d->weight) * (double)formula_value(d->summands[i], &context);
    c->broken = (uint64_t)context.has_failed << OBJECTIVE_BIT;
    uint64_t bit = 1;
    for (const entry *e = d->entries; e < d->entries + d->entry_count; e++) {
        for (context.index = 0; context.index < SD_MAX(e->bindings, 1); context.index++, bit *= 2) {
            context.has_failed = false;
            bool holds = formula_value(e->require, &context);
            int64_t penalty = e->penalty ? formula_value(e->penalty, &context) : 0;
            if (context.has_failed || (!holds && !e->penalty)) c->broken |= bit;
            if (!holds && e->penalty) c->violated |= bit;
            if (!holds) c->objective += (double)(d->maximizes ? -penalty : penalty);
        }
    }
}

static int compare_candidates(const void *left, const void *right, void *maximizes) {
    const candidate *a = left, *b = right;
    if (!a->broken != !b->broken) return a->broken ? 1 : -1;
    int order = (a->objective > b->objective) - (a->objective < b->objective);
    return *(bool *)maximizes ? -order : order;
}

static void try_everything(const draft *d, random_problem *problem) {
    problem->candidate_count = assignment_count(d);
    for (int k = 0; k < problem->candidate_count; k++) {
        candidate *c = &problem->candidates[k];
        for (int v = 0, rest = k; v < d->count; rest /= d->sizes[v++])
            c->values[v] = d->values[v][rest % d->sizes[v]];
        judge(d, c);
        problem->solution_count += !c->broken;
    }
    qsort_r(problem->candidates, (size_t)problem->candidate_count, sizeof(candidate),
            compare_candidates, &problem->maximizes);
}

static const sd_csp_model *ground_model(const random_problem *problem) {
    return &((const sd_csp_data *)problem->loaded->data)->model;
}

static void describe(const draft *d, random_problem *problem) {
    const sd_csp_model *model = ground_model(problem);
    problem->variable_count = d->count;
    problem->entry_count = d->entry_count;
    problem->maximizes = d->maximizes;
    problem->has_cost = d->summand_count > 0;
    for (int i = 0, bit = 0; i < d->entry_count; bit += SD_MAX(d->entries[i].bindings, 1), i++) {
        problem->first_bits[i] = bit;
        problem->has_cost |= d->entries[i].penalty != NULL;
    }
    for (int v = 0; v < d->count; v++) {
        bool is_colour = v == d->count - 1;
        int64_t value = d->values[v][0];
        if (is_colour) value = sd_csp_listed_values(model, (uint32_t)v)[value];
        problem->domains[v] = d->is_fixed[v] ? sd_csp_range(value, value) : model->domains[v];
    }
}

/* A failure that depends on no variable is refused, and so is a range that has no bound. */
static bool load(random_problem *problem) {
    sd_error error;
    sd_run run;
    sd_run_init(&run, &error);
    sd_status status =
        sd_model_load(&run, (sd_text){problem->model, strlen(problem->model)}, 0, &problem->loaded);
    sd_run_release(&run);
    if (status == SD_OK) return true;
    static const char *const excuses[] = {"division by zero", "out of range", "sqrt takes",
                                          "takes no negative", "overflow"};
    for (size_t i = 0; i < SD_COUNT(excuses); i++)
        if (strstr(error.detail, excuses[i])) return false;
    ck_abort_msg("%s at %s, in %.3000s", error.detail, error.pointer, problem->model);
    return false;
}

random_problem *random_problem_new(sd_random *random, problem_shape shape) {
    if (shape == ANY_SHAPE) shape = draw(random, 0, 2) ? DENSE : SPARSE;
    static draft d;
    for (bool may_be_infeasible = draw(random, 0, 2) == 0;;) {
        random_problem *problem = calloc(1, sizeof *problem);
        size_t length;
        memset(&d.shape, 0, sizeof d - offsetof(draft, shape));
        d.shape = shape;
        d.maker.random = random;
        d.maker.used = 0;
        FILE *out = open_memstream(&problem->model, &length);
        print_model(&d, out);
        fclose(out);
        out = open_memstream(&problem->fix, &length);
        print_fix(&d, out);
        fclose(out);
        if (load(problem)) {
            describe(&d, problem);
            try_everything(&d, problem);
            if (problem->solution_count > 0 || may_be_infeasible) return problem;
        }
        random_problem_free(problem);
    }
}

void random_problem_free(random_problem *problem) {
    if (problem->loaded) sd_model_free(problem->loaded);
    free(problem->model);
    free(problem->fix);
    free(problem);
}

#define EXPECT_OF(problem, condition, format, ...)                                                 \
    EXPECT(condition, format ", in {\"model\": %.3300s, \"fix\": %s}", __VA_ARGS__,                \
           (problem)->model, (problem)->fix)

const candidate *expect_solution(const random_problem *problem, const int64_t *values) {
    const candidate *c = problem->candidates, *end = c + problem->solution_count;
    while (c < end &&
           memcmp(c->values, values, (size_t)problem->variable_count * sizeof *values) != 0)
        c++;
    EXPECT_OF(problem, c < end, "%d, %d, %d... is no solution", (int)values[0], (int)values[1],
              (int)values[2]);
    return c;
}

static void expect_held(const random_problem *problem, const sd_csp_answer *answer) {
    const sd_csp_model *model = ground_model(problem);
    bool is_seen[MOST_ASSIGNMENTS] = {0};
    int last = problem->variable_count - 1;
    for (size_t i = 0; i < answer->held; i++) {
        int64_t values[MOST_VARIABLES];
        memcpy(values, sd_csp_solution_at(answer, i), model->variable_count * sizeof *values);
        int64_t colour = values[last];
        for (values[last] = 0; values[last] < 3; values[last]++)
            if (sd_csp_listed_values(model, (uint32_t)last)[values[last]] == colour) break;
        const candidate *c = expect_solution(problem, values);
        EXPECT_OF(problem, !is_seen[c - problem->candidates], "solution %zu is a repeat", i);
        is_seen[c - problem->candidates] = true;
        if (!answer->problem->optimises) continue;
        double objective = (double)sd_csp_cost_at(answer, i).integer / model->cost_scale;
        double best = problem->candidates[i].objective, error = 1e-6 * fmax(1, fabs(best));
        EXPECT_OF(problem, fabs(objective - c->objective) < error && fabs(objective - best) < error,
                  "solution %zu has the objective %g, is given %g, and should have %g", i,
                  c->objective, objective, best);
    }
}

typedef sd_status driver(sd_run *run, sd_csp_solver *solver, sd_csp_answer *answer);

static void expect_goal_met(const random_problem *problem, driver *drive, sd_csp_solver *solver,
                            const sd_csp_problem *goal) {
    sd_error error;
    sd_run run;
    sd_csp_answer answer;
    sd_run_init(&run, &error);
    sd_status status = sd_csp_answer_init(&run, goal, &answer);
    if (status == SD_OK) status = drive(&run, solver, &answer);
    uint64_t found = sd_count_clamp(&answer.count);
    uint64_t expected = SD_MIN((uint64_t)problem->solution_count, goal->wanted);
    EXPECT_OF(problem, status == SD_OK && sd_csp_is_settled(&answer) && found == expected,
              "status %d, exhausted %d, %d solutions for %d (wanted %d, optimises %d, counts %d)",
              status, answer.is_exhausted, (int)found, (int)expected, (int)goal->wanted,
              goal->optimises, goal->counts);
    EXPECT_OF(problem, answer.held == (goal->counts ? found > 0 : found), "%zu are held",
              answer.held);
    sd_csp_answer_sort(&answer);
    expect_held(problem, &answer);
    sd_run_release(&run);
}

static void expect_goals_met(const random_problem *problem, driver *drive, sd_csp_solver *solver,
                             const void *params) {
    static const sd_csp_problem goals[] = {
        {.wanted = 1},
        {.wanted = 5},
        {.wanted = SD_CSP_ALL},
        {.wanted = SD_CSP_ALL, .counts = true},
        {.wanted = 1, .optimises = true},
        {.wanted = 4, .optimises = true},
    };
    for (size_t i = 0; i < SD_COUNT(goals); i++) {
        sd_csp_problem goal = goals[i];
        goal.model = ground_model(problem);
        goal.domains = problem->domains;
        goal.params = params;
        if (goal.model->is_continuous || (goal.optimises && !problem->has_cost)) return;
        expect_goal_met(problem, drive, solver, &goal);
    }
}

void expect_solver_agrees(const random_problem *problem, sd_csp_solver *solver,
                          const void *params) {
    expect_goals_met(problem, sd_csp_run_solver, solver, params);
}

void expect_agreement_apart(const random_problem *problem, sd_csp_solver *solver,
                            const void *params) {
    expect_goals_met(problem, sd_csp_solve_apart, solver, params);
}
