#include "oracle.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool is_close(double a, double b) { return a == b || fabs(a - b) <= 1e-9 * fabs(b); }

static void add_arc(plain_problem *problem, int from, int to, double cost, const char *name) {
    plain_arc *arc = &problem->arcs[problem->arc_count++];
    *arc = (plain_arc){from, to, cost};
    if (name) snprintf(arc->action, sizeof arc->action, "\"%s\"", name);
    else snprintf(arc->action, sizeof arc->action, "%d", to);
}

static double draw_cost(sd_random *random, int style) {
    switch (style) {
    case 0: return 2;
    case 1: return roll(random, 3);
    case 2: return 1 + roll(random, 9);
    case 3: return roll(random, 8) ? 0.1 * roll(random, 50) : 5000;
    default: return sd_random_unit(random);
    }
}

/* Now and then it costs more, so that the graph is only nearly symmetric. */
static void add_opposite(plain_problem *problem, json_t *edges, int index, sd_random *random) {
    plain_arc arc = problem->arcs[index];
    double cost = arc.cost + (roll(random, 40) == 0);
    json_array_append_new(edges, json_pack("[iif]", arc.to, arc.from, cost));
    add_arc(problem, arc.to, arc.from, cost, NULL);
}

void make_graph(plain_problem *problem, sd_random *random, int most_nodes) {
    int count = 1 + roll(random, most_nodes), style = roll(random, 5);
    int reach = roll(random, 2) ? count : 8;
    bool is_directed = roll(random, 2), has_names = roll(random, 3) == 0;
    int two_way = is_directed ? roll(random, 5) : 0; /* 1 or 2: each edge is listed both ways */
    json_t *nodes = json_array(), *edges = json_array(), *points = json_array();
    memset(problem->is_wall, 0, sizeof problem->is_wall);
    problem->width = problem->arc_count = 0;
    problem->node_count = count;
    for (int node = 0; node < count; node++) {
        json_array_append_new(nodes, json_integer(node));
        json_array_append_new(points, json_pack("[i[ii]]", node, node, roll(random, 4)));
    }
    for (int i = roll(random, 3 * count + 1); i > 0; i--) {
        int from = roll(random, count), to = (from + count * 4 - 3 + roll(random, reach)) % count;
        double cost = draw_cost(random, style);
        char text[16];
        snprintf(text, sizeof text, "e%d", i);
        const char *name = has_names && roll(random, 2) ? text : NULL;
        json_array_append_new(edges, json_pack("[iifs?]", from, to, cost, name));
        add_arc(problem, from, to, cost, name);
        if (!is_directed && from != to) add_arc(problem, to, from, cost, name);
        if (two_way == 1) add_opposite(problem, edges, problem->arc_count - 1, random);
    }
    for (int i = two_way == 2 ? problem->arc_count : 0; i-- > 0;)
        add_opposite(problem, edges, i, random);
    problem->model = json_pack("{sssbsososo}", "type", "graph", "directed", is_directed, "nodes",
                               nodes, "edges", edges, "coordinates", points);
    if (roll(random, 2)) json_object_del(problem->model, "coordinates");
}

static bool is_free(const plain_problem *problem, int x, int y) {
    return x >= 0 && x < problem->width && y >= 0 && y < problem->node_count / problem->width &&
           !problem->is_wall[y * problem->width + x];
}

static void add_moves(plain_problem *problem, const double *costs, int moves, int free_sides) {
    static const char *const names[] = {"N", "S", "E", "W", "NE", "NW", "SE", "SW"};
    for (int from = 0; from < problem->node_count; from++) {
        for (int move = 0; move < moves && !problem->is_wall[from]; move++) {
            int x = from % problem->width, y = from / problem->width;
            int dx = !!strchr(names[move], 'E') - !!strchr(names[move], 'W');
            int dy = !!strchr(names[move], 'S') - !!strchr(names[move], 'N');
            int to = from + dy * problem->width + dx;
            if (!is_free(problem, x + dx, y + dy)) continue;
            if (dx && dy && is_free(problem, x + dx, y) + is_free(problem, x, y + dy) < free_sides)
                continue;
            add_arc(problem, from, to, costs[to] * (dx && dy ? sqrt(2) : 1), names[move]);
        }
    }
}

void make_grid(plain_problem *problem, sd_random *random, int most_side) {
    int width = 1 + roll(random, most_side), height = 1 + roll(random, most_side);
    if (most_side >= 30 && roll(random, 3) == 0)
        width = 60 + roll(random, 90), height = 1 + height / 4;
    if (roll(random, 2)) {
        int longer = width;
        width = height, height = longer;
    }
    int moves = roll(random, 3) ? 8 : 4, free_sides = roll(random, 4) ? 2 : roll(random, 2);
    int walls = roll(random, 2) ? roll(random, 40) : roll(random, 6),
        kinds = roll(random, 4) ? 1 : 3;
    double kind_costs[] = {roll(random, 5) ? 1 : 0.5 * roll(random, 4), 7, 0.25 * roll(random, 3)};
    double costs[MOST_NODES];
    json_t *rows = json_array();
    problem->width = width, problem->node_count = width * height, problem->arc_count = 0;
    for (int y = 0; y < height; y++) {
        char row[160] = {0};
        for (int x = 0; x < width; x++) {
            int node = y * width + x, kind = roll(random, kinds);
            problem->is_wall[node] = node > 0 && roll(random, 100) < walls;
            costs[node] = kind_costs[kind];
            row[x] = "#.ab"[problem->is_wall[node] ? 0 : 1 + kind];
        }
        json_array_append_new(rows, json_string(row));
    }
    add_moves(problem, costs, moves, free_sides);
    problem->model =
        json_pack("{sssosisos{sfsfsf}}", "type", "grid", "rows", rows, "moves", moves,
                  "cut_corners", free_sides ? json_boolean(free_sides == 1) : json_string("always"),
                  "costs", ".", kind_costs[0], "a", kind_costs[1], "b", kind_costs[2]);
}

json_t *state_json(const plain_problem *problem, int node) {
    if (!problem->width) return json_integer(node);
    return json_pack("[ii]", node % problem->width, node / problem->width);
}

int node_of(const plain_problem *problem, const json_t *state) {
    if (!problem->width) return (int)json_integer_value(state);
    return (int)(number_at(state, "/1") * problem->width + number_at(state, "/0"));
}

static int draw_node(const plain_problem *problem, sd_random *random) {
    for (;;) {
        int node = roll(random, problem->node_count);
        if (!problem->is_wall[node]) return node;
    }
}

static json_t *draw_nodes(const plain_problem *problem, sd_random *random, int count, bool *drawn) {
    json_t *states = json_array();
    memset(drawn, 0, MOST_NODES);
    while (count--) {
        int node = draw_node(problem, random);
        drawn[node] = true;
        json_array_append_new(states, state_json(problem, node));
    }
    return states;
}

json_t *pose(plain_problem *problem, sd_random *random, const char *model) {
    problem->start = draw_node(problem, random);
    json_t *goals =
        draw_nodes(problem, random, roll(random, 4) ? 1 : 2 + roll(random, 10), problem->is_goal);
    json_t *avoid =
        draw_nodes(problem, random, roll(random, 4) ? 0 : 1 + roll(random, 7), problem->is_avoided);
    return json_pack("{sosososo}", "model",
                     model ? json_string(model) : json_incref(problem->model), "start",
                     state_json(problem, problem->start), "goals", goals, "avoid", avoid);
}

static void relax(const plain_problem *problem, bool is_forward, bool counts_steps, double *costs) {
    for (bool changed = true, is_rising = true; changed; is_rising = !is_rising) {
        changed = false;
        for (int i = 0; i < problem->arc_count; i++) {
            const plain_arc *arc = &problem->arcs[is_rising ? i : problem->arc_count - 1 - i];
            double cost = costs[is_forward ? arc->from : arc->to] + (counts_steps ? 1 : arc->cost);
            double *known = &costs[is_forward ? arc->to : arc->from];
            if (!problem->is_avoided[arc->to] && cost < *known) *known = cost, changed = true;
        }
    }
}

void costs_to_goals(const plain_problem *problem, bool counts_steps, double *costs) {
    for (int node = 0; node < problem->node_count; node++)
        costs[node] = problem->is_goal[node] ? 0 : INFINITY;
    relax(problem, false, counts_steps, costs);
}

void costs_from_start(const plain_problem *problem, double *costs) {
    for (int node = 0; node < problem->node_count; node++)
        costs[node] = node == problem->start ? 0 : INFINITY;
    relax(problem, true, false, costs);
}

/* Parallel edges may share an action, so a route's cost lies within a range. */
int replay(const plain_problem *problem, const json_t *route) {
    const json_t *states = find(route, "/states"), *actions = find(route, "/actions");
    const char *stopped = json_string_value(find(route, "/stopped"));
    bool is_visited[MOST_NODES] = {0}, may_wander = stopped && strcmp(stopped, "finished") != 0;
    int node = node_of(problem, json_array_get(states, 0));
    double least = 0, most = 0, cost = number_at(route, "/cost");
    EXPECT(node == problem->start, "the route begins elsewhere");
    EXPECT(json_array_size(states) == json_array_size(actions) + 1, "a state for each step");
    for (size_t i = 0; i < json_array_size(actions); i++) {
        char action[20] = {0};
        json_dumpb(json_array_get(actions, i), action, sizeof action - 1, JSON_ENCODE_ANY);
        int next = node_of(problem, json_array_get(states, i + 1));
        double low = INFINITY, high = 0;
        for (const plain_arc *arc = problem->arcs; arc < problem->arcs + problem->arc_count; arc++)
            if (arc->from == node && arc->to == next && strcmp(arc->action, action) == 0)
                low = fmin(low, arc->cost), high = fmax(high, arc->cost);
        is_visited[node] = true;
        EXPECT(low < INFINITY && !problem->is_avoided[next], "step %zu is illegal", i);
        EXPECT(may_wander || (!is_visited[next] && !problem->is_goal[node]), "step %zu is needless",
               i);
        least += low, most += high, node = next;
    }
    EXPECT(cost >= least * (1 - 1e-9) && cost <= most * (1 + 1e-9), "costs %g, not %g", least,
           cost);
    return node;
}

bool check_reply(const plain_problem *problem, const json_t *request, const json_t *reply) {
    double costs[MOST_NODES];
    costs_to_goals(problem, false, costs);
    double best = costs[problem->start];
    const char *status = string_at(reply, "/status");
    bool is_optimal = strcmp(status, "optimal") == 0, is_true;
    if (strcmp(status, "unknown") == 0)
        is_true = strcmp(string_at(reply, "/stopped"), "finished") != 0;
    else if (strcmp(status, "infeasible") == 0) is_true = is_optimal = best == INFINITY;
    else
        is_true = problem->is_goal[replay(problem, reply)] &&
                  (!is_optimal || is_close(number_at(reply, "/cost"), best));
    EXPECT(is_true, "the best is %g, but got %.400s\nfor %.3000s", best,
           json_dumps(reply, JSON_COMPACT), json_dumps(request, JSON_COMPACT));
    return is_optimal;
}
