/* The two sides take turns, and stop when their radii add up to the best meeting so far. Without
 * arcs to follow backwards, the goals' side simply stays where it began. */
#include "search/graph/graph_search.h"
#include "search/queue.h"

#include <math.h>

enum { FORWARD, BACKWARD };

/* Zeroed memory is a node that has not been reached. */
typedef struct mark {
    double distance;
    uint32_t parent; /* plus 1; an end is its own parent */
    uint32_t is_settled : 1, arc : 31;
} mark;

typedef struct side {
    sd_adjacency adjacency;
    mark *marks;
    sd_queue queue;
} side;

typedef struct search {
    sd_run *run;
    sd_answer *answer;
    side sides[2];
    double best;
    uint32_t meeting;
} search;

#define AVOIDED ((mark){-INFINITY, UINT32_MAX})

SD_INLINE sd_status advance(search *s, side *own, const side *other) {
    uint32_t node;
    SD_TRY(sd_queue_pop(s->run, &own->queue, &node));
    mark *marks = own->marks;
    if (marks[node].is_settled) return sd_tick(s->run, 1);
    marks[node].is_settled = true;
    uint32_t first = own->adjacency.first[node], end = own->adjacency.first[node + 1];
    SD_TRY(sd_count_node(s->run));
    SD_TRY(sd_tick(s->run, end - first));
    s->answer->expanded++;
    double here = marks[node].distance;
    for (uint32_t i = first; i < end; i++) {
        sd_arc arc = own->adjacency.arcs[i];
        double distance = here + arc.cost;
        if (marks[arc.to].parent && distance >= marks[arc.to].distance) continue;
        marks[arc.to] = (mark){distance, node + 1, .arc = i & INT32_MAX};
        __builtin_prefetch(&own->adjacency.arcs[own->adjacency.first[arc.to]]);
        SD_TRY(sd_queue_push(s->run, &own->queue, distance, arc.to));
        const mark *beyond = &other->marks[arc.to];
        if (beyond->parent && distance + beyond->distance < s->best) {
            s->best = distance + beyond->distance;
            s->meeting = arc.to;
        }
    }
    return SD_OK;
}

static sd_status sweep(search *s) {
    side *forward = &s->sides[FORWARD], *backward = &s->sides[BACKWARD];
    while (!sd_queue_is_empty(&forward->queue) && !sd_queue_is_empty(&backward->queue) &&
           forward->queue.last + backward->queue.last < s->best) {
        SD_TRY(advance(s, forward, backward));
        if (backward->adjacency.first) SD_TRY(advance(s, backward, forward));
    }
    return SD_OK;
}

static sd_status begin_at(search *s, side *own, uint32_t node) {
    own->marks[node] = (mark){0, node + 1};
    return sd_queue_push(s->run, &own->queue, 0, node);
}

static sd_status set_up(search *s, const sd_problem *problem) {
    const sd_graph *graph = sd_graph_of(problem->world);
    side *forward = &s->sides[FORWARD], *backward = &s->sides[BACKWARD];
    for (side *each = forward; each <= backward; each++) {
        SD_TRY(SD_RESIZE(s->run, each->marks, sd_graph_size(graph)));
        sd_queue_init(&each->queue, graph->mean_cost, 1);
    }
    for (size_t i = 0; i < problem->avoid.count; i++) {
        sd_word node = problem->avoid.states.items[i];
        if (node != *problem->start) forward->marks[node] = backward->marks[node] = AVOIDED;
    }
    for (size_t i = 0; i < problem->goals.count; i++) {
        uint32_t goal = (uint32_t)problem->goals.states.items[i];
        if (!backward->marks[goal].parent) SD_TRY(begin_at(s, backward, goal));
    }
    return begin_at(s, forward, (uint32_t)*problem->start);
}

static size_t depth_of(const side *own, uint32_t node) {
    size_t depth = 0;
    for (; own->marks[node].parent != node + 1; node = own->marks[node].parent - 1) depth++;
    return depth;
}

/* The action of the edge that the backward side followed to reach `node`. In an undirected graph it
 * followed the arc of the opposite direction, and both ends list their edges in one order. */
static sd_action backward_action(const sd_graph *graph, const side *backward, uint32_t node) {
    mark step = backward->marks[node];
    sd_arc followed = backward->adjacency.arcs[step.arc];
    if (graph->is_directed) return followed.action;
    const sd_arc *arc = &graph->out.arcs[graph->out.first[node]];
    while (arc->to != step.parent - 1 || arc->cost != followed.cost) arc++;
    return arc->action;
}

static sd_status conclude(const search *s, const sd_problem *problem) {
    const side *forward = &s->sides[FORWARD], *backward = &s->sides[BACKWARD];
    size_t rise = depth_of(forward, s->meeting), length = rise + depth_of(backward, s->meeting);
    sd_action *actions;
    SD_TRY(SD_ALLOC(s->run, actions, length));
    uint32_t node = s->meeting;
    for (size_t i = rise; i-- > 0; node = forward->marks[node].parent - 1)
        actions[i] = forward->adjacency.arcs[forward->marks[node].arc].action;
    node = s->meeting;
    for (size_t i = rise; i < length; i++, node = backward->marks[node].parent - 1)
        actions[i] = backward_action(sd_graph_of(problem->world), backward, node);
    return sd_graph_answer(problem, actions, length, s->best, s->answer);
}

sd_status sd_graph_search_dijkstra(const sd_problem *problem, sd_answer *answer) {
    const sd_graph *graph = sd_graph_of(problem->world);
    search s = {problem->world->run, answer, .best = INFINITY};
    s.sides[FORWARD].adjacency = graph->out;
    if (graph->index) s.sides[BACKWARD].adjacency = graph->index->in;
    else if (!graph->is_directed) s.sides[BACKWARD].adjacency = graph->out;
    answer->method = s.sides[BACKWARD].adjacency.first ? "bidirectional_ucs" : "ucs";
    SD_TRY(set_up(&s, problem));
    sd_status status = sweep(&s);
    if (status == SD_STOPPED) sd_run_wrap_up(s.run);
    if (s.best < INFINITY) SD_TRY(conclude(&s, problem));
    sd_answer_settle(answer, status);
    for (size_t i = 0; i < SD_COUNT(s.sides); i++) {
        sd_block_free(s.sides[i].marks);
        sd_queue_release(&s.sides[i].queue);
    }
    return status;
}
