/* Solves a game's graph, one strongly connected component at a time. */
#include "game/graph.h"

/* Relative to a component's largest value: a change too small to count, and a tie. */
#define NOISE 1e-14
#define TIE 1e-10
#define ENDLESS UINT32_MAX
enum { SWEEPS_PER_CUT = 64, GENERAL_SUM_SWEEPS = 1000 };

/* The nodes of a component, those nearer its exits first. */
typedef struct component {
    const uint32_t *ids;
    size_t count;
} component;

typedef struct solver {
    sd_run *run;
    sd_game_graph *graph;
    uint32_t utilities;
    bool prefers_haste;
    double *lower, *upper;
    double *scratch;   /* for each node; outside the current component it is not read */
    uint32_t *lengths; /* of best play from each node, as long as one side stays ahead */
    uint32_t *marks;   /* Tarjan's low links; SOLVED once a node's component is */
    double scale;
} solver;

#define SOLVED UINT32_MAX

typedef struct edge_range {
    uint32_t first, end;
} edge_range;

static edge_range edges_of_move(const solver *self, uint32_t move) {
    const sd_game_move *own = &self->graph->moves.items[move];
    return (edge_range){own->first_edge, own->first_edge + own->edge_count};
}

static edge_range edges_of(const solver *self, uint32_t id) {
    const sd_game_node *node = &self->graph->nodes.items[id];
    if (node->move_count == 0) return (edge_range){0, 0};
    return (edge_range){edges_of_move(self, node->first_move).first,
                        edges_of_move(self, node->first_move + node->move_count - 1).end};
}

static uint32_t target_of(const solver *self, uint32_t edge) {
    return self->graph->edges.items[edge].target;
}

static sd_status tick_for(const solver *self, uint32_t id) {
    edge_range edges = edges_of(self, id);
    return sd_tick(self->run, (1 + (int64_t)(edges.end - edges.first)) * self->utilities);
}

static double move_value(const solver *self, const double *bound, uint32_t move, uint32_t utility) {
    return sd_game_move_value(self->graph, bound, self->utilities, move, utility);
}

/* The first of the mover's best choices. */
static uint32_t best_choice(const solver *self, const sd_game_node *node, const double *bound) {
    uint32_t best = 0;
    double most = -INFINITY;
    for (uint32_t i = 0; i < node->move_count; i++) {
        double value =
            node->mover.sign * move_value(self, bound, node->first_move + i, node->mover.utility);
        if (value > most) best = i;
        most = SD_MAX(most, value);
    }
    return best;
}

/* Writes a node's utilities, as its children's give them. */
static void back_up(const solver *self, uint32_t id, const double *bound, double *values) {
    const sd_game_node *node = &self->graph->nodes.items[id];
    uint32_t best = node->mover.sign ? node->first_move + best_choice(self, node, bound) : 0;
    for (uint32_t utility = 0; utility < self->utilities; utility++) {
        double value = node->mover.sign ? move_value(self, bound, best, utility) : 0;
        for (uint32_t i = 0; !node->mover.sign && i < node->move_count; i++)
            value += self->graph->moves.items[node->first_move + i].odds *
                     move_value(self, bound, node->first_move + i, utility);
        values[utility] = value;
    }
}

static sd_status back_up_both(const solver *self, uint32_t id) {
    size_t place = (size_t)id * self->utilities;
    back_up(self, id, self->lower, self->lower + place);
    back_up(self, id, self->upper, self->upper + place);
    return tick_for(self, id);
}

/* Starts each bound at the extreme of the component's exits, and of the 0 of endless play. */
static sd_status open_bounds(solver *self, component part, double *exit_gap) {
    double low = 0, high = 0;
    *exit_gap = 0;
    for (size_t i = 0; i < part.count; i++) {
        edge_range edges = edges_of(self, part.ids[i]);
        for (uint32_t edge = edges.first; edge < edges.end; edge++) {
            uint32_t target = target_of(self, edge);
            if (self->marks[target] != SOLVED) continue;
            low = fmin(low, self->lower[target]);
            high = fmax(high, self->upper[target]);
            *exit_gap = fmax(*exit_gap, self->upper[target] - self->lower[target]);
        }
        SD_TRY(tick_for(self, part.ids[i]));
    }
    for (size_t i = 0; i < part.count; i++) {
        self->lower[part.ids[i]] = low;
        self->upper[part.ids[i]] = high;
    }
    self->scale = fmax(high, -low);
    return SD_OK;
}

/* Moves a bound on what `side` gets towards the truth. */
static bool tighten(const solver *self, int side, double *bound, double value) {
    bool is_tighter = side * (*bound - value) > NOISE * self->scale;
    if (side * value < side * *bound) *bound = value;
    return is_tighter;
}

/* back_up for a single utility. */
SD_INLINE double node_value(const solver *self, const sd_game_node *node, const double *bound) {
    int sign = node->mover.sign;
    double total = 0, best = -INFINITY;
    for (uint32_t move = node->first_move; move < node->first_move + node->move_count; move++) {
        double value = sd_game_move_value(self->graph, bound, 1, move, 0);
        total += self->graph->moves.items[move].odds * value;
        best = SD_MAX(best, sign * value);
    }
    return sign ? sign * best : total;
}

static sd_status sweep(solver *self, component part, bool *has_moved, double *gap) {
    *gap = 0;
    for (size_t i = 0; i < part.count; i++) {
        uint32_t id = part.ids[i];
        double least = node_value(self, &self->graph->nodes.items[id], self->lower);
        double most = node_value(self, &self->graph->nodes.items[id], self->upper);
        *has_moved |= tighten(self, -1, &self->lower[id], least);
        *has_moved |= tighten(self, 1, &self->upper[id], most);
        *gap = SD_MAX(*gap, self->upper[id] - self->lower[id]);
        SD_TRY(tick_for(self, id));
    }
    return SD_OK;
}

/* The most that `side` can get from a node by leaving the component, were luck on its side. */
static double reachable(const solver *self, uint32_t id, int side, const double *bound) {
    const sd_game_node *node = &self->graph->nodes.items[id];
    bool is_opposed = node->mover.sign == -side;
    double best = is_opposed ? INFINITY : -INFINITY;
    for (uint32_t move = node->first_move; move < node->first_move + node->move_count; move++) {
        double luckiest = -INFINITY;
        for (edge_range edges = edges_of_move(self, move); edges.first < edges.end; edges.first++) {
            uint32_t target = target_of(self, edges.first);
            luckiest = fmax(luckiest, self->marks[target] == SOLVED ? side * bound[target]
                                                                    : self->scratch[target]);
        }
        double value = fmin(luckiest, side * move_value(self, bound, move, 0));
        best = is_opposed ? fmin(best, value) : fmax(best, value);
    }
    return fmin(best, side * bound[id]);
}

/* Sweeps alone let a cycle prop up its own bound. Rising from the 0 of endless play instead, a node
 * gets no more for `side` than some exit that the opponent cannot keep it from. */
static sd_status cut_back(solver *self, component part, int side, bool *has_moved) {
    double *bound = side > 0 ? self->upper : self->lower;
    for (size_t i = 0; i < part.count; i++)
        self->scratch[part.ids[i]] = fmin(0, side * bound[part.ids[i]]);
    for (bool has_risen = true; has_risen;) {
        has_risen = false;
        for (size_t i = 0; i < part.count; i++) {
            uint32_t id = part.ids[i];
            double value = reachable(self, id, side, bound);
            has_risen |= value > self->scratch[id];
            self->scratch[id] = fmax(self->scratch[id], value);
            SD_TRY(tick_for(self, id));
        }
    }
    for (size_t i = 0; i < part.count; i++)
        *has_moved |= tighten(self, side, &bound[part.ids[i]], side * self->scratch[part.ids[i]]);
    return SD_OK;
}

static sd_status close_bounds(solver *self, component part) {
    double exit_gap, gap;
    SD_TRY(open_bounds(self, part, &exit_gap));
    for (uint64_t sweeps = 1, next_cut = SWEEPS_PER_CUT;; sweeps++) {
        bool has_moved = false;
        SD_TRY(sweep(self, part, &has_moved, &gap));
        if (gap <= exit_gap + 10 * NOISE * self->scale) return SD_OK;
        if (has_moved && sweeps < next_cut) continue;
        next_cut = 2 * sweeps + SWEEPS_PER_CUT;
        SD_TRY(cut_back(self, part, 1, &has_moved));
        SD_TRY(cut_back(self, part, -1, &has_moved));
        if (!has_moved) return SD_OK;
    }
}

/* Which side a node favours: 1, -1 or neither. */
static int leader(const solver *self, uint32_t id) {
    return (self->lower[id] > 0) - (self->upper[id] < 0);
}

/* How soon a move can end the game, or take it out of the leader's hands. */
static uint32_t move_length(const solver *self, uint32_t move, int side) {
    uint32_t least = ENDLESS;
    for (edge_range edges = edges_of_move(self, move); edges.first < edges.end; edges.first++) {
        uint32_t target = target_of(self, edges.first);
        least = SD_MIN(least, leader(self, target) == side ? self->lengths[target] : 0);
    }
    return least == ENDLESS ? ENDLESS : least + 1;
}

/* Picks among a node's best moves by their lengths, and returns that of the pick. */
static uint32_t pick_by_length(const solver *self, uint32_t id) {
    sd_game_node *node = &self->graph->nodes.items[id];
    int side = leader(self, id), sign = node->mover.sign;
    const double *bound = sign > 0 ? self->lower : self->upper;
    node->choice = best_choice(self, node, bound);
    if (side == 0 || node->move_count == 0) return 0;
    uint32_t length = move_length(self, node->first_move + node->choice, side);
    double least =
        sign * move_value(self, bound, node->first_move + node->choice, 0) - TIE * self->scale;
    if (!sign) length = ENDLESS;
    for (uint32_t i = 0, move = node->first_move; i < node->move_count; i++, move++) {
        if (sign ? sign * move_value(self, bound, move, 0) < least
                 : self->graph->moves.items[move].odds == 0)
            continue;
        uint32_t own = move_length(self, move, side);
        if (sign == -side ? own <= length : own >= length) continue;
        length = own;
        node->choice = i;
    }
    return length;
}

static sd_status measure_lengths(solver *self, component part) {
    for (size_t i = 0; i < part.count; i++) self->lengths[part.ids[i]] = ENDLESS;
    for (bool has_fallen = true; has_fallen;) {
        has_fallen = false;
        for (size_t i = 0; i < part.count; i++) {
            uint32_t id = part.ids[i], length = pick_by_length(self, id);
            has_fallen |= part.count > 1 && length < self->lengths[id];
            self->lengths[id] = length;
            SD_TRY(tick_for(self, id));
        }
    }
    return SD_OK;
}

static bool has_cycle(const solver *self, component part) {
    for (edge_range edges = edges_of(self, part.ids[0]); edges.first < edges.end; edges.first++)
        if (self->marks[target_of(self, edges.first)] != SOLVED) return true;
    return false;
}

/* Picks the first of a node's best moves that may lead to a solved node, if there is one. */
static bool pick_way_out(const solver *self, sd_game_node *node) {
    int sign = node->mover.sign;
    uint32_t utility = node->mover.utility;
    double most = sign * move_value(self, self->lower, node->first_move + node->choice, utility);
    for (uint32_t i = 0, move = node->first_move; i < node->move_count; i++, move++) {
        if (sign * move_value(self, self->lower, move, utility) < most - TIE * fabs(most)) continue;
        for (edge_range edges = edges_of_move(self, move); edges.first < edges.end; edges.first++) {
            if (self->marks[target_of(self, edges.first)] != SOLVED) continue;
            node->choice = i;
            return true;
        }
    }
    return false;
}

/* On a cycle of a general-sum game, going round ties with leaving, but earns nothing. */
static sd_status head_for_exits(solver *self, component part) {
    for (bool has_spread = true; has_spread;) {
        has_spread = false;
        for (const uint32_t *id = part.ids; id < part.ids + part.count; id++) {
            SD_TRY(tick_for(self, *id));
            if (self->marks[*id] == SOLVED || !pick_way_out(self, &self->graph->nodes.items[*id]))
                continue;
            self->marks[*id] = SOLVED;
            has_spread = true;
        }
    }
    return SD_OK;
}

static sd_status solve_component(solver *self, component part) {
    sd_game_graph *graph = self->graph;
    bool is_cyclic = has_cycle(self, part), is_zero_sum = self->utilities == 1;
    graph->has_cycles |= is_cyclic;
    self->scale = 0;
    if (is_cyclic && is_zero_sum) {
        SD_TRY(close_bounds(self, part));
    } else if (graph->nodes.items[part.ids[0]].move_count) {
        graph->has_guessed |= is_cyclic;
        for (int sweeps = is_cyclic ? GENERAL_SUM_SWEEPS : 1; sweeps > 0; sweeps--)
            for (size_t i = 0; i < part.count; i++) SD_TRY(back_up_both(self, part.ids[i]));
    }
    if (is_zero_sum) SD_TRY(measure_lengths(self, part));
    for (size_t i = 0; i < part.count; i++) {
        sd_game_node *node = &graph->nodes.items[part.ids[i]];
        if (!is_zero_sum || !(is_cyclic || self->prefers_haste))
            node->choice = best_choice(self, node, self->lower);
    }
    if (is_cyclic && !is_zero_sum) SD_TRY(head_for_exits(self, part));
    for (size_t i = 0; i < part.count; i++) self->marks[part.ids[i]] = SOLVED;
    return SD_OK;
}

/* A node on the depth-first path, and the edges that it has yet to follow. */
typedef struct visit {
    uint32_t id, number;
    edge_range edges;
    size_t finished_before;
} visit;

static sd_status find_components(solver *self) {
    SD_VEC(visit) path = {0};
    SD_VEC(uint32_t) finished = {0}; /* but not yet solved */
    uint32_t *marks = self->marks, number = marks[0] = 1;
    SD_TRY(SD_PUSH(self->run, path, (visit){0, number, edges_of(self, 0)}));
    while (path.count > 0) {
        visit *top = &path.items[path.count - 1];
        SD_TRY(sd_tick(self->run, 1));
        if (top->edges.first < top->edges.end) {
            uint32_t target = target_of(self, top->edges.first);
            if (marks[target] == 0) {
                marks[target] = ++number;
                visit next = {target, number, edges_of(self, target), finished.count};
                SD_TRY(SD_PUSH(self->run, path, next));
                continue;
            }
            marks[top->id] = SD_MIN(marks[top->id], marks[target]);
            top->edges.first++;
            continue;
        }
        path.count--;
        SD_TRY(SD_PUSH(self->run, finished, top->id));
        if (marks[top->id] != top->number) continue;
        size_t first = top->finished_before;
        SD_TRY(solve_component(self, (component){finished.items + first, finished.count - first}));
        finished.count = first;
    }
    return SD_OK;
}

sd_status sd_game_graph_solve(const sd_game *game, bool prefers_haste, sd_game_graph *graph) {
    sd_run *run = game->world->run;
    solver self = {run, graph, game->world->utilities, prefers_haste, graph->lower.items};
    SD_TRY(SD_ALLOC(run, graph->upper, graph->lower.count));
    SD_TRY(SD_ALLOC(run, self.scratch, graph->nodes.count));
    SD_TRY(SD_ALLOC(run, self.lengths, graph->nodes.count));
    SD_TRY(SD_ALLOC(run, self.marks, graph->nodes.count));
    self.upper = graph->upper;
    for (size_t i = 0; i < graph->lower.count; i++) {
        self.upper[i] = self.lower[i];
        SD_TRY(sd_tick(run, 1));
    }
    return find_components(&self);
}
