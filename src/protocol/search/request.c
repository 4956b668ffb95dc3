#include "core/suggest.h"
#include "model/graph.h"
#include "protocol/check.h"
#include "protocol/search/search.h"
#include "protocol/states.h"
#include "protocol/value.h"

static sd_status read_end(sd_call *call, const sd_search *search, const json_t *json,
                          const sd_path *at, sd_word *state) {
    sd_world *world = search->problem.world;
    SD_TRY(call->model->type->read_state(world, json, at, state));
    return search->domain->admit ? search->domain->admit(world, state, at) : SD_OK;
}

static sd_status read_start(sd_call *call, sd_search *search) {
    sd_world *world = search->problem.world;
    const json_t *json = sd_get(call->request, "start");
    const sd_path *at = SD_KEY(NULL, "start");
    sd_word *start;
    SD_TRY(SD_ALLOC(call->run, start, world->words));
    search->problem.start = start;
    if (world->ops->initial) SD_TRY(world->ops->initial(world, NULL, start));
    if (json) return read_end(call, search, json, at, start);
    if (world->ops->initial ||
        (search->domain->default_start && search->domain->default_start(world, start)))
        return SD_OK;
    return sd_invalid(call->run, at, "\"start\" is required%s",
                      search->domain->default_start ? ", unless the map has exactly one S" : "");
}

/* Adds one state or expression to the goals or to the avoided. `state` is scratch. */
static sd_status read_member(sd_call *call, sd_search *search, sd_state_set *set,
                             const json_t *json, const sd_path *at, sd_word *state) {
    sd_world *world = search->problem.world;
    if (search->domain->goals_are_expressions) {
        const sd_formula *test;
        if (!json_is_string(json) && !json_is_boolean(json) && !json_is_number(json))
            return sd_expected(call->run, json, "an expression, such as \"x == 3\"", at);
        SD_TRY(sd_read_formula(call, world, json, SD_FORMULA_TEST, at, &test));
        return SD_PUSH(call->run, set->tests, test);
    }
    memset(state, 0, world->words * sizeof *state);
    if (set == &search->problem.goals) SD_TRY(read_end(call, search, json, at, state));
    else SD_TRY(call->model->type->read_state(world, json, at, state));
    return sd_state_set_add(world, set, state);
}

static sd_status read_members(sd_call *call, sd_search *search, sd_state_set *set,
                              const json_t *json, const sd_path *at, sd_word *state) {
    if (!json_is_array(json)) return read_member(call, search, set, json, at, state);
    sd_rows rows = sd_rows_of(call->reader, json, at);
    while (sd_rows_next(&rows)) SD_TRY(read_member(call, search, set, rows.item, &rows.at, state));
    return rows.status;
}

static sd_status read_goals(sd_call *call, sd_search *search, sd_word *state) {
    sd_problem *problem = &search->problem;
    const json_t *goal = sd_get(call->request, "goal"), *goals = sd_get(call->request, "goals");
    const sd_path *goal_at = SD_KEY(NULL, "goal"), *goals_at = SD_KEY(NULL, "goals");
    if (goal && goals)
        return sd_invalid(call->run, goals_at, "give \"goal\" or \"goals\", not both");
    if (goal) return read_member(call, search, &problem->goals, goal, goal_at, state);
    if (goals) {
        SD_TRY(read_members(call, search, &problem->goals, goals, goals_at, state));
        if (!sd_state_set_is_empty(&problem->goals)) return SD_OK;
        return sd_invalid(call->run, goals_at, "\"goals\" needs at least one goal");
    }
    if (search->domain->default_goal && search->domain->default_goal(problem->world, state))
        return sd_state_set_add(problem->world, &problem->goals, state);
    return sd_invalid(call->run, goal_at, "\"goal\" or \"goals\" is required%s",
                      search->domain->default_goal ? ", unless the map has exactly one G" : "");
}

/* A heuristic given state by state; it is 0 where it is silent. */
typedef struct listed_heuristic {
    sd_formula formula;
    sd_run *run;
    sd_state_table states;
    SD_VEC(double) values;
} listed_heuristic;

static sd_status look_up(const sd_formula *formula, sd_world *world, const sd_word *state,
                         const sd_word *next, double *value) {
    const listed_heuristic *self = (const listed_heuristic *)formula;
    uint32_t id = sd_state_table_find(&self->states, state);
    *value = id == SD_NO_ID ? 0 : self->values.items[id];
    return SD_OK;
}

static sd_status list_estimate(void *context, const sd_word *state, const json_t *value,
                               const sd_path *at) {
    listed_heuristic *self = context;
    uint32_t id;
    SD_TRY(sd_state_table_add(self->run, &self->states, state, &id));
    if (id < self->values.count) return sd_invalid(self->run, at, "this state is listed twice");
    return SD_PUSH(self->run, self->values, json_number_value(value));
}

static sd_status read_listed_heuristic(sd_call *call, sd_problem *problem) {
    listed_heuristic *self;
    SD_TRY(SD_ALLOC(call->run, self, 1));
    *self = (listed_heuristic){{look_up}, call->run, .states.words = problem->world->words};
    problem->heuristic.formula = &self->formula;
    return sd_each_state(call, problem->world, "heuristic", list_estimate, self);
}

/* In the order of sd_heuristic_name. */
static const char *const names[] = {"manhattan", "euclidean", "octile", "misplaced"};

static sd_status read_written_heuristic(sd_call *call, sd_search *search, const json_t *json,
                                        const sd_path *at) {
    sd_problem *problem = &search->problem;
    const char *text = json_is_string(json) ? json_string_value(json) : "";
    sd_suggestion suggestion = {.typed = text};
    if (strcmp(text, "zero") == 0 || (json_is_number(json) && json_number_value(json) == 0))
        return SD_OK;
    sd_suggest_offer(&suggestion, "zero");
    for (size_t name = 0; name < SD_COUNT(names); name++) {
        if (strcmp(text, names[name]) == 0 && search->domain->heuristic)
            return search->domain->heuristic(problem, (sd_heuristic_name)name, at,
                                             &problem->heuristic);
        if (search->domain->heuristic) sd_suggest_offer(&suggestion, names[name]);
    }
    sd_status status =
        problem->world->ops->compile
            ? sd_read_formula(call, problem->world, json, SD_FORMULA_NUMBER, at,
                              &problem->heuristic.formula)
            : sd_expected(call->run, json, "the name of a heuristic, or a per-state map", at);
    if (status != SD_INVALID) return status;
    sd_suggest_append(&suggestion, call->run->error);
    bool is_word = *text && !text[strspn(text, "abcdefghijklmnopqrstuvwxyz_")];
    if (is_word && !suggestion.best)
        sd_error_append(
            call->run->error, "; %s",
            search->domain->heuristic
                ? "the named heuristics are zero, manhattan, euclidean, octile and misplaced"
                : "on this model, write the heuristic out as an expression");
    return status;
}

sd_status sd_search_read(sd_call *call, sd_search *search) {
    sd_problem *problem = &search->problem;
    const json_t *avoid = sd_get(call->request, "avoid");
    const json_t *heuristic = sd_get(call->request, "heuristic");
    sd_word *state;
    SD_TRY(call->model->type->open(call->run, call->model->data, &problem->world));
    if (problem->world->has_chance)
        return sd_invalid(call->run, SD_KEY(NULL, "model"),
                          "search needs a model without chance, and this one has \"outcomes\"; "
                          "solve it as an mdp");
    if (search->domain->topology) problem->topology = search->domain->topology(problem->world);
    if (problem->topology == SD_TOPOLOGY_GRAPH &&
        !call->model->is_stored) /* that must always open */
        SD_TRY(sd_graph_check_spelling(call->run, sd_graph_of(problem->world),
                                       SD_KEY(SD_KEY(NULL, "model"), "edges")));
    SD_TRY(SD_ALLOC(call->run, state, problem->world->words));
    SD_TRY(read_start(call, search));
    SD_TRY(read_goals(call, search, state));
    if (avoid)
        SD_TRY(read_members(call, search, &problem->avoid, avoid, SD_KEY(NULL, "avoid"), state));
    if (!heuristic) return SD_OK;
    search->has_heuristic = true;
    search->is_vouched = json_is_true(sd_get(call->request, "admissible"));
    if (sd_map_is_listed(heuristic)) return read_listed_heuristic(call, problem);
    return read_written_heuristic(call, search, heuristic, SD_KEY(NULL, "heuristic"));
}
