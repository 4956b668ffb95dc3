/* Where Dijkstra's algorithm expands the nearest node, this expands at once all those within
 * `width` of it, and expands again the few that it took too soon. That needs no priority queue, and
 * almost no branch that depends on the data. The width follows the frontier, to take a steady share
 * of it.
 *
 * The two sides take turns, and stop when their least keys add up to the best meeting so far.
 * Without arcs to follow backwards, the goals' side simply stays where it began. With coordinates,
 * a potential draws each side towards the other, as in A*. */
#include "search/engines.h"
#include "search/graph/graph_search.h"
#include "search/metric.h"
#include "search/nearness.h"

enum { FRONTIER_SHARE = 6, SHORT_FAN = SD_SPARE_ARCS };

typedef struct mark {
    sd_nearness nearness;
    uint32_t parent, arc; /* an end is its own parent */
} mark;

/* It is stale once its node's mark has another nearness. */
typedef struct entry {
    double key;
    sd_nearness nearness;
    uint32_t node;
} entry;

typedef struct side {
    sd_adjacency adjacency;
    mark *marks; /* NULL on a side that stays */
    SD_VEC(entry) frontier;
    double least_key, width;
    /* The potential is `pull` times the distance to the goal, less `push` times that to the start.
     */
    double pull, push;
} side;

/* An arc to follow, out of an entry of the batch. */
typedef struct lead {
    uint32_t arc, entry;
} lead;

typedef struct search {
    sd_run *run;
    sd_answer *answer;
    const sd_state_set *goals;
    side sides[SD_SIDES];
    const sd_point *points; /* NULL if there is no potential */
    sd_point start, goal;
    SD_VEC(entry) batch;
    SD_VEC(lead) leads;
    uint64_t expanded, reached; /* nodes; the latter once for each side */
    double best;
    uint32_t meeting;
} search;

SD_INLINE double potential(const search *s, const side *own, uint32_t node) {
    if (!s->points) return 0;
    sd_point at = s->points[node];
    double value =
        own->pull * sd_metric(SD_HEURISTIC_EUCLIDEAN, at.x - s->goal.x, at.y - s->goal.y);
    if (own->push == 0) return value;
    return value -
           own->push * sd_metric(SD_HEURISTIC_EUCLIDEAN, at.x - s->start.x, at.y - s->start.y);
}

/* Moves the entries with keys up to `limit` from the frontier to the batch.
 * Here and below, a word of flags stands in for 64 branches. */
static sd_status take_batch(search *s, side *own, double limit) {
    size_t count = own->frontier.count, left = count;
    SD_TRY(sd_tick(s->run, 1 + (int64_t)count / 8));
    SD_TRY(SD_RESERVE(s->run, s->batch, count));
    entry *frontier = own->frontier.items, *taken = s->batch.items;
    for (size_t end = count, first; end > 0; end = first) {
        uint64_t is_near = 0;
        first = end - SD_MIN(end, 64);
        for (size_t i = first; i < end; i++) is_near = 2 * is_near + (frontier[i].key <= limit);
        for (; is_near; is_near &= is_near - 1) {
            entry *each = &frontier[end - 1 - (size_t)__builtin_ctzll(is_near)];
            *taken++ = *each;
            *each = frontier[--left];
        }
    }
    own->frontier.count = left;
    s->batch.count = count - left;
    own->width *= s->batch.count * FRONTIER_SHARE < count ? 1.25 : own->width > 1e-200 ? 0.875 : 1;
    return SD_OK;
}

/* How far a side has found `node` to be; NaN if it has not reached it. */
SD_INLINE double distance_on(const search *s, const side *own, uint32_t node) {
    if (own->marks) return sd_distance_of(own->marks[node].nearness);
    return sd_state_set_lists(s->goals, &(sd_word){node}, 1) ? 0 : NAN;
}

/* Writing a few leads too many spares a loop whose length cannot be foreseen. */
static sd_status list_leads(search *s, const side *own, const side *other) {
    s->leads.count = 0;
    for (uint32_t i = 0; i < s->batch.count; i++) {
        entry from = s->batch.items[i];
        if (SD_UNLIKELY(own->marks[from.node].nearness != from.nearness)) continue;
        uint32_t first = own->adjacency.first[from.node];
        uint32_t fan = own->adjacency.first[from.node + 1] - first;
        __builtin_prefetch(own->adjacency.arcs + first);
        __builtin_prefetch(own->adjacency.arcs + first + SHORT_FAN - 1);
        SD_TRY(sd_count_node(s->run));
        s->expanded++;
        double through = sd_distance_of(from.nearness) + distance_on(s, other, from.node);
        if (SD_UNLIKELY(through < s->best)) s->best = through, s->meeting = from.node;
        SD_TRY(SD_RESERVE(s->run, s->leads, s->leads.count + fan + SHORT_FAN));
        lead *leads = s->leads.items + s->leads.count;
        for (uint32_t j = 0; j < SHORT_FAN; j++) leads[j] = (lead){first + j, i};
        for (uint32_t j = SHORT_FAN; SD_UNLIKELY(j < fan); j++) leads[j] = (lead){first + j, i};
        s->leads.count += fan;
    }
    return SD_OK;
}

SD_INLINE sd_nearness nearness_by(const search *s, const side *own, lead by) {
    return sd_nearness_of(sd_distance_of(s->batch.items[by.entry].nearness) +
                          own->adjacency.arcs[by.arc].cost);
}

static sd_status follow_leads(search *s, side *own) {
    const lead *leads = s->leads.items;
    const sd_arc *arcs = own->adjacency.arcs;
    mark *marks = own->marks;
    for (size_t first = 0; first < s->leads.count; first += 64) {
        uint64_t is_nearer = 0;
        SD_TRY(sd_tick(s->run, 64));
        SD_TRY(SD_RESERVE(s->run, own->frontier, own->frontier.count + 64));
        for (size_t i = SD_MIN(first + 64, s->leads.count); i-- > first;)
            is_nearer = 2 * is_nearer +
                        (nearness_by(s, own, leads[i]) > marks[arcs[leads[i].arc].to].nearness);
        entry *next = own->frontier.items + own->frontier.count;
        for (; is_nearer; is_nearer &= is_nearer - 1) {
            lead by = leads[first + (size_t)__builtin_ctzll(is_nearer)];
            uint32_t to = arcs[by.arc].to;
            sd_nearness nearness = nearness_by(s, own, by);
            if (SD_UNLIKELY(nearness <= marks[to].nearness)) continue;
            s->reached += marks[to].nearness == 0;
            marks[to] = (mark){nearness, s->batch.items[by.entry].node, by.arc};
            *next++ = (entry){sd_distance_of(nearness) + potential(s, own, to), nearness, to};
        }
        own->frontier.count = (size_t)(next - own->frontier.items);
    }
    return SD_OK;
}

static void find_least_key(side *own) {
    const entry *low = own->frontier.items;
    double first_half = INFINITY, second_half = INFINITY;
    for (size_t i = 0, count = own->frontier.count; 2 * i < count; i++) {
        first_half = SD_MIN(first_half, low[i].key);
        second_half = SD_MIN(second_half, low[count - 1 - i].key);
    }
    own->least_key = SD_MIN(first_half, second_half);
}

/* Costs of wildly different sizes can make nearly every expansion come too soon. */
static bool is_floundering(const search *s) { return s->expanded > 3 * s->reached + 4096; }

static sd_status sweep(search *s) {
    side *forward = &s->sides[SD_FORWARD], *backward = &s->sides[SD_BACKWARD];
    while (forward->least_key + backward->least_key < s->best && !is_floundering(s)) {
        bool goes_back =
            backward->adjacency.first && backward->frontier.count < forward->frontier.count;
        side *own = goes_back ? backward : forward, *other = goes_back ? forward : backward;
        SD_TRY(take_batch(s, own, own->least_key + own->width));
        SD_TRY(list_leads(s, own, other));
        SD_TRY(follow_leads(s, own));
        find_least_key(own);
    }
    return SD_OK;
}

static sd_status begin_at(search *s, side *own, uint32_t node) {
    own->marks[node] = (mark){sd_nearness_of(0), node};
    return SD_PUSH(s->run, own->frontier,
                   (entry){potential(s, own, node), sd_nearness_of(0), node});
}

/* The two potentials cancel out; a side that stays needs none, so the other has it all. */
static void set_potentials(search *s, const sd_problem *problem) {
    const sd_graph *graph = sd_graph_of(problem->world);
    side *forward = &s->sides[SD_FORWARD], *backward = &s->sides[SD_BACKWARD];
    if (graph->cost_per_length == 0 || problem->goals.count > 1) return;
    s->points = graph->points;
    s->start = s->points[*problem->start];
    s->goal = s->points[problem->goals.states.items[0]];
    forward->pull = graph->cost_per_length;
    if (!backward->adjacency.first) return;
    forward->pull = forward->push = graph->cost_per_length / 2;
    backward->pull = backward->push = -forward->pull;
}

/* An avoided node is taken as reached for nothing, so that no way to it is nearer. */
static sd_status open_side(search *s, const sd_problem *problem, side *own, const sd_word *ends,
                           size_t count) {
    const sd_graph *graph = sd_graph_of(problem->world);
    SD_TRY(SD_RESIZE(s->run, own->marks, sd_graph_size(graph)));
    for (size_t i = 0; i < problem->avoid.count; i++) {
        sd_word node = problem->avoid.states.items[i];
        if (node != *problem->start) own->marks[node].nearness = sd_nearness_of(0);
    }
    for (size_t i = 0; i < count; i++)
        if (!own->marks[ends[i]].nearness) SD_TRY(begin_at(s, own, (uint32_t)ends[i]));
    own->width = graph->mean_cost / 4;
    find_least_key(own);
    return SD_OK;
}

static sd_status set_up(search *s, const sd_problem *problem) {
    const sd_graph *graph = sd_graph_of(problem->world);
    side *forward = &s->sides[SD_FORWARD], *backward = &s->sides[SD_BACKWARD];
    forward->adjacency = graph->out;
    if (graph->index) backward->adjacency = graph->index->in;
    else if (graph->is_symmetric) backward->adjacency = graph->out;
    set_potentials(s, problem);
    SD_TRY(open_side(s, problem, forward, problem->start, 1));
    if (!backward->adjacency.first) return SD_OK;
    return open_side(s, problem, backward, s->goals->states.items, s->goals->count);
}

static size_t depth_of(const side *own, uint32_t node) {
    size_t depth = 0;
    for (; own->marks && own->marks[node].parent != node; node = own->marks[node].parent) depth++;
    return depth;
}

/* The way out of `node` along the edge by which the backward side reached it. In a symmetric
 * graph that side followed the opposite arc, whose action leads the wrong way. */
static const sd_arc *backward_arc(const sd_graph *graph, const side *backward, uint32_t node) {
    mark step = backward->marks[node];
    const sd_arc *followed = &backward->adjacency.arcs[step.arc];
    if (backward->adjacency.arcs != graph->out.arcs) return followed;
    const sd_arc *arc = &graph->out.arcs[graph->out.first[node]];
    while (arc->to != step.parent || arc->cost != followed->cost) arc++;
    return arc;
}

static sd_status conclude(const search *s, const sd_problem *problem) {
    const side *forward = &s->sides[SD_FORWARD], *backward = &s->sides[SD_BACKWARD];
    size_t rise = depth_of(forward, s->meeting), length = rise + depth_of(backward, s->meeting);
    sd_action *actions;
    double *costs, cost = 0;
    SD_TRY(SD_ALLOC(s->run, actions, length));
    SD_TRY(SD_ALLOC(s->run, costs, length));
    uint32_t node = s->meeting;
    for (size_t i = rise; i-- > 0; node = forward->marks[node].parent) {
        const sd_arc *arc = &forward->adjacency.arcs[forward->marks[node].arc];
        actions[i] = arc->action, costs[i] = arc->cost;
    }
    node = s->meeting;
    for (size_t i = rise; i < length; i++, node = backward->marks[node].parent) {
        const sd_arc *arc = backward_arc(sd_graph_of(problem->world), backward, node);
        actions[i] = arc->action, costs[i] = arc->cost;
    }
    for (size_t i = 0; i < length; i++) cost += costs[i];
    return sd_graph_answer(problem, actions, length, cost, s->answer);
}

sd_status sd_graph_search_stepping(const sd_problem *problem, sd_answer *answer) {
    search s = {problem->world->run, answer, &problem->goals, .best = INFINITY};
    answer->method = "delta_stepping";
    SD_TRY(set_up(&s, problem));
    sd_status status = sweep(&s);
    answer->expanded += s.expanded;
    if (status == SD_STOPPED) sd_run_wrap_up(s.run);
    bool starts_over = status == SD_OK && is_floundering(&s);
    if (s.best < INFINITY && !starts_over) SD_TRY(conclude(&s, problem));
    for (size_t i = 0; i < SD_COUNT(s.sides); i++) {
        sd_block_free(s.sides[i].marks);
        SD_VEC_FREE(s.sides[i].frontier);
    }
    SD_VEC_FREE(s.batch);
    SD_VEC_FREE(s.leads);
    if (starts_over) {
        answer->method = "ucs";
        return sd_search_best_first(problem, &(sd_search_strategy){.mode = SD_GRAPH_MODE}, answer);
    }
    sd_answer_settle(answer, status);
    return status;
}
