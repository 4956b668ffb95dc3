/* The path is a stack of frames, so its depth is bounded only by memory. The steps of the top
 * frames are kept on a second stack; those of a very deep path's lower frames are generated again.
 * A graph or a grid needs no such stack, as its steps can be read in place.
 *
 * A state's `measure` is what the bound limits: its depth, or its g. Graph mode passes over a state
 * that any round has reached with a smaller measure, or this round with the same. That keeps the
 * route that tree mode would find, and makes a round about linear in the states within its bound.
 */
#include "core/trace.h"
#include "search/engines.h"
#include "search/fan.h"
#include "search/metric.h"
#include "search/space.h"

enum { MOST_STEPS_KEPT = 1 << 16 };

typedef struct frame {
    uint32_t taken, count; /* of its steps or lanes; the last one taken is on the path */
} frame;

typedef struct __attribute__((packed)) visit {
    double measure;
    uint32_t round;
} visit;

typedef struct search {
    const sd_problem *problem;
    const sd_search_strategy *strategy;
    sd_answer *answer;
    const sd_metric_formula *metric;
    SD_VEC(frame) path;
    SD_VEC(double) costs;   /* g along the path; kept only for a bound on cost, or a trace */
    SD_VEC(sd_word) states; /* of the path, and then the one being visited */
    sd_steps steps;
    size_t widest; /* the most steps of any one state */
    sd_space space;
    SD_VEC(visit) visits;
    size_t most_visits;
    double bound, next_bound;
    bool found;
} search;

static sd_word *state_at(const search *s, size_t depth) {
    return s->states.items + depth * s->problem->world->words;
}

/* With no room to remember a state, it is enough that the path does not cross itself. */
static sd_status is_on_path(const search *s, const sd_word *state, bool *is_repeat) {
    uint32_t words = s->problem->world->words;
    for (size_t depth = s->path.count; depth-- > 0 && !*is_repeat;)
        *is_repeat = sd_same_state(state_at(s, depth), state, words);
    return sd_tick(s->problem->world->run, (int64_t)s->path.count / 4);
}

SD_INLINE sd_status has_met(search *s, const sd_word *state, bool *is_repeat) {
    uint32_t known = sd_space_count(&s->space), id;
    SD_TRY(sd_space_add(&s->space, state, &id));
    *is_repeat = id < known;
    return SD_OK;
}

/* Whether a state that has had a visit gains nothing by this one. */
SD_INLINE bool is_needless(visit before, visit now) {
    return before.round == now.round ? !sd_is_cheaper(now.measure, before.measure)
                                     : sd_is_cheaper(before.measure, now.measure);
}

SD_INLINE sd_status remember(search *s, const sd_word *state, double measure, bool *is_repeat) {
    visit now = {measure, (uint32_t)s->answer->iterations};
    uint32_t id;
    if (s->visits.count < s->most_visits) {
        SD_TRY(sd_space_add(&s->space, state, &id));
        if (id == s->visits.count) return SD_PUSH(s->problem->world->run, s->visits, now);
    } else if ((id = sd_space_find(&s->space, state)) == SD_NO_ID) {
        return is_on_path(s, state, is_repeat);
    }
    *is_repeat = is_needless(s->visits.items[id], now);
    if (!*is_repeat) s->visits.items[id] = now;
    return SD_OK;
}

/* Whether `value` lies past this round's bound, which the next round's then takes into account. */
static bool cuts_off(search *s, double value) {
    if (!sd_is_cheaper(s->bound, value)) return false;
    s->next_bound = SD_MIN(s->next_bound, value);
    return true;
}

static sd_status add_steps(search *s, const sd_word *state, size_t *count) {
    size_t first = s->steps.list.count;
    SD_TRY(sd_successors(s->problem, state, &s->steps));
    *count = s->steps.list.count - first;
    return sd_tick(s->problem->world->run, (int64_t)*count);
}

SD_INLINE sd_status stack_steps(search *s, const sd_word *state, frame *opened) {
    /* Room for the widest state's steps too, or they would be generated again for each of them. */
    if (s->steps.list.count > MOST_STEPS_KEPT + 2 * s->widest)
        sd_steps_cut(s->problem->world, &s->steps, 0);
    size_t count;
    SD_TRY(add_steps(s, state, &count));
    s->widest = SD_MAX(s->widest, count);
    s->answer->generated += count;
    opened->count = (uint32_t)count;
    return SD_OK;
}

SD_INLINE sd_status count_lanes(search *s, sd_fan fan, frame *opened) {
    for (uint32_t first = 0; first < fan.lanes; first += fan.group)
        s->answer->generated += sd_fan_count(sd_fan_open(fan, first));
    opened->count = fan.lanes;
    return sd_tick(s->problem->world->run, fan.lanes);
}

SD_INLINE sd_status expand(search *s, const sd_word *state, double g, sd_topology topology) {
    sd_run *run = s->problem->world->run;
    double bound = s->strategy->bound == SD_BOUND_COST ? s->bound : NAN;
    frame opened = {0};
    SD_TRY(sd_count_expansion(s->problem, state, g, bound, s->answer));
    SD_TRY(topology ? count_lanes(s, sd_fan_of(s->problem, *state, topology), &opened)
                    : stack_steps(s, state, &opened));
    s->costs.count = s->path.count;
    if (s->strategy->bound == SD_BOUND_COST || run->trace) SD_TRY(SD_PUSH(run, s->costs, g));
    return SD_PUSH(run, s->path, opened);
}

SD_INLINE sd_status enter(search *s, const sd_word *entered, double g, sd_topology topology) {
    sd_world *world = s->problem->world;
    sd_bound kind = s->strategy->bound;
    double depth = (double)(int64_t)s->path.count;
    uint32_t words = topology ? 1 : world->words;
    SD_TRY(sd_tick(world->run, words));
    SD_TRY(SD_RESERVE(world->run, s->states, (s->path.count + 1) * words));
    sd_word *state = s->states.items + s->path.count * words;
    state[0] = entered[0];
    for (uint32_t i = 1; i < words; i++) state[i] = entered[i];
    if (s->strategy->mode == SD_GRAPH_MODE) {
        bool is_repeat = false;
        SD_TRY(kind ? remember(s, state, kind == SD_BOUND_COST ? g : depth, &is_repeat)
                    : has_met(s, state, &is_repeat));
        if (is_repeat) return SD_OK;
    }
    if (kind == SD_BOUND_COST) {
        double h;
        SD_TRY(sd_estimate_in(s->problem, s->metric, state, topology, &h));
        if (cuts_off(s, g + SD_MAX(h, 0))) return SD_OK;
    }
    SD_TRY(sd_is_goal(s->problem, state, &s->found));
    if (s->found || (kind == SD_BOUND_DEPTH && cuts_off(s, depth + 1))) return SD_OK;
    return expand(s, state, g, topology);
}

static double top_cost(const search *s) {
    return s->costs.items ? s->costs.items[s->path.count - 1] : 0;
}

/* Takes the top frame's next step, or drops the frame. */
SD_INLINE sd_status take_step(search *s, frame *top) {
    sd_world *world = s->problem->world;
    if (top->taken == top->count) {
        sd_steps_cut(world, &s->steps,
                     s->steps.list.count - SD_MIN(s->steps.list.count, top->count));
        s->path.count--;
        return SD_OK;
    }
    if (s->steps.list.count == 0)
        SD_TRY(add_steps(s, state_at(s, s->path.count - 1), &(size_t){0}));
    size_t step = s->steps.list.count - top->count + top->taken++;
    return enter(s, s->steps.states.items + step * world->words,
                 top_cost(s) + s->steps.list.items[step].cost, SD_TOPOLOGY_NONE);
}

/* A quick look that spares most calls of `enter`. */
SD_INLINE bool is_known_repeat(const search *s, uint32_t id, double g) {
    double measure = s->strategy->bound == SD_BOUND_COST ? g : (double)(int64_t)s->path.count;
    return id != SD_NO_ID &&
           is_needless(s->visits.items[id], (visit){measure, (uint32_t)s->answer->iterations});
}

/* The same as take_step, from a fan. */
SD_INLINE sd_status take_lane(search *s, frame *top, sd_topology topology) {
    sd_fan fan = sd_fan_of(s->problem, s->states.items[s->path.count - 1], topology);
    const uint32_t *direct = s->space.direct;
    sd_bound kind = s->strategy->bound;
    double g = top_cost(s);
    for (uint32_t lane = top->taken, first; lane < fan.lanes; lane = first + fan.group) {
        first = lane - lane % fan.group;
        unsigned open = sd_fan_open(fan, first) & ~0U << (lane - first);
        if (direct && !kind) open &= sd_fan_unmarked(fan, first, direct);
        for (; open; open &= open - 1) {
            lane = first + (uint32_t)__builtin_ctz(open);
            sd_arc step = sd_fan_step(fan, lane);
            if (direct && kind && is_known_repeat(s, direct[step.to] - 1, g + step.cost)) continue;
            top->taken = lane + 1;
            return enter(s, &(sd_word){step.to}, g + step.cost, topology);
        }
    }
    s->path.count--;
    return SD_OK;
}

SD_INLINE sd_status descend(search *s, sd_topology topology) {
    SD_TRY(enter(s, s->problem->start, 0, topology));
    while (s->path.count && !s->found) {
        frame *top = &s->path.items[s->path.count - 1];
        SD_TRY(topology ? take_lane(s, top, topology) : take_step(s, top));
    }
    return SD_OK;
}

static sd_status run_round(search *s) {
    sd_topology topology = s->problem->topology;
    return topology ? SD_BY_TOPOLOGY(topology, descend, s) : descend(s, SD_TOPOLOGY_NONE);
}

static sd_status deepen(search *s) {
    sd_run *run = s->problem->world->run;
    if (s->strategy->bound == SD_BOUND_COST)
        SD_TRY(sd_estimate(s->problem, s->problem->start, &s->next_bound));
    do {
        s->bound = SD_MAX(s->next_bound, 0);
        s->next_bound = INFINITY;
        s->answer->iterations++;
        sd_writer *step = s->strategy->bound ? sd_trace_begin(run, "deepen") : NULL;
        if (step) {
            sd_write_real(sd_key(step, "bound"), s->bound);
            sd_trace_end(run);
        }
        SD_TRY(run_round(s));
    } while (!s->found && s->next_bound < INFINITY);
    return SD_OK;
}

/* The step by which the path leaves its state at `depth`. */
static sd_status step_on_path(search *s, size_t depth, sd_step *step) {
    uint32_t taken = s->path.items[depth].taken - 1;
    if (s->problem->topology) {
        sd_arc arc =
            sd_fan_step(sd_fan_of(s->problem, *state_at(s, depth), s->problem->topology), taken);
        *step = (sd_step){arc.action, .cost = arc.cost};
        return SD_OK;
    }
    sd_steps_cut(s->problem->world, &s->steps, 0);
    SD_TRY(sd_successors(s->problem, state_at(s, depth), &s->steps));
    *step = s->steps.list.items[taken];
    return SD_OK;
}

static sd_status copy_path(search *s, sd_route *route) {
    sd_world *world = s->problem->world;
    SD_TRY(sd_route_begin(s->problem, s->path.count, route));
    for (size_t i = 0; i < s->path.count; i++) {
        sd_step step;
        SD_TRY(step_on_path(s, i, &step));
        route->actions[i] = step.action;
        route->cost += step.cost;
    }
    memcpy(route->states, s->states.items, (s->path.count + 1) * world->words * sizeof(sd_word));
    return SD_OK;
}

/* As many as fit in half of the memory, while their tables grow too. */
static size_t most_visits(const sd_world *world) {
    size_t bytes = world->words * sizeof(sd_word) + sizeof(visit) + 3 * sizeof(uint32_t);
    return sd_memory_left(world->run) / 2 / bytes / 2;
}

sd_status sd_search_depth_first(const sd_problem *problem, const sd_search_strategy *strategy,
                                sd_answer *answer) {
    search s = {
        .problem = problem,
        .strategy = strategy,
        .answer = answer,
        .metric = sd_metric_to_one_goal(problem->heuristic.formula),
        .space = sd_space_of(problem->world, false),
        .most_visits = most_visits(problem->world),
    };
    sd_status status = deepen(&s);
    sd_space_release(&s.space);
    SD_VEC_FREE(s.visits);
    SD_TRY(status);
    if (!s.found) {
        answer->verdict = SD_INFEASIBLE;
        return SD_OK;
    }
    status = copy_path(&s, &answer->route);
    if (status == SD_STOPPED) {
        sd_run_wrap_up(problem->world->run);
        SD_TRY(copy_path(&s, &answer->route));
        answer->verdict = SD_FEASIBLE;
    }
    SD_TRY(status);
    answer->rests_on_heuristic = strategy->bound == SD_BOUND_COST;
    bool counts_cost = strategy->bound == SD_BOUND_COST ||
                       (strategy->bound == SD_BOUND_DEPTH && problem->world->step_cost > 0);
    answer->verdict = counts_cost ? SD_OPTIMAL : SD_FEASIBLE;
    return SD_OK;
}
