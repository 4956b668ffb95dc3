#include "csp/structure.h"

#include "core/heap.h"

#include <math.h>

enum {
    FILL_DEGREE = 16, /* above this degree, every pair of neighbours is taken to be unjoined */
    MOST_RETRIED_WIDTH = 256,
    MOST_FILL = 20000000, /* pairs to look at, after which the rest is taken as one clique */
};

typedef struct loop_search {
    sd_run *run;
    sd_state_table edges;
    uint32_t *leaders, *loop;
} loop_search;

static sd_status look_for_loop(void *context, const uint32_t *scope, uint32_t count, bool *stop) {
    loop_search *s = context;
    if (count < 2) return SD_OK;
    uint32_t known = s->edges.count, id;
    SD_TRY(sd_state_table_add(s->run, &s->edges, &(uint64_t){(uint64_t)scope[0] << 32 | scope[1]},
                              &id));
    if (count == 2 && (id < known || sd_csp_unite(s->leaders, scope[0], scope[1]))) return SD_OK;
    s->loop[0] = scope[0];
    s->loop[1] = scope[1];
    *stop = true;
    return SD_OK;
}

sd_status sd_csp_find_loop(sd_run *run, const sd_csp_problem *problem, uint32_t loop[2]) {
    loop_search s = {run, {.words = 1}, .loop = loop};
    loop[0] = SD_NO_ID;
    SD_TRY(sd_csp_leaders_init(run, problem->model->variable_count, &s.leaders));
    return sd_csp_each_scope(run, problem, look_for_loop, &s);
}

/* A graph from which variables are taken, by a key that changes as their neighbours go. */
typedef struct shrinking {
    sd_run *run;
    const sd_csp_problem *problem;
    sd_csp_ordering *ordering;
    sd_csp_graph graph;
    bool fits;
    bool *is_gone;
    uint32_t *degrees;
    sd_heap heap;
    uint32_t *depths; /* if set, the deepest variable is eliminated first */
} shrinking;

static sd_status start(shrinking *s, double most_combinations) {
    uint32_t count = s->problem->model->variable_count;
    sd_csp_ordering *ordering = s->ordering;
    *ordering = (sd_csp_ordering){0};
    SD_TRY(sd_csp_graph_build(s->run, s->problem, most_combinations, &s->graph, &s->fits));
    SD_TRY(SD_ALLOC(s->run, ordering->order, count));
    SD_TRY(SD_ALLOC(s->run, ordering->separators, count));
    SD_TRY(SD_ALLOC(s->run, s->is_gone, count));
    SD_TRY(SD_ALLOC(s->run, s->degrees, count));
    for (uint32_t v = 0; v < count; v++) {
        SD_TRY(sd_tick(s->run, 1));
        s->degrees[v] = (uint32_t)s->graph.neighbours[v].count;
        s->is_gone[v] = sd_csp_is_fixed(s->problem, v);
        if (s->is_gone[v]) ordering->order[ordering->fixed++] = v;
    }
    ordering->conditioned = ordering->fixed;
    return SD_OK;
}

/* Leaves come off first; with none, the busiest variable joins the cutset. */
static sd_status offer_for_cutset(shrinking *s, uint32_t v) {
    double key = s->degrees[v] <= 1 ? -INFINITY : -(double)s->degrees[v];
    SD_TRY(sd_tick(s->run, 2));
    return sd_heap_push(s->run, &s->heap, (sd_heap_entry){key, v, s->degrees[v]});
}

static sd_status choose_cutset(shrinking *s, sd_csp_ids *cutset) {
    for (uint32_t v = 0; v < s->graph.count; v++)
        if (!s->is_gone[v]) SD_TRY(offer_for_cutset(s, v));
    while (s->heap.count > 0) {
        sd_heap_entry top = sd_heap_pop(&s->heap);
        uint32_t v = top.tie;
        SD_TRY(sd_tick(s->run, 8));
        if (s->is_gone[v] || top.id != s->degrees[v]) continue;
        s->is_gone[v] = true;
        if (s->degrees[v] > 1) SD_TRY(SD_PUSH(s->run, *cutset, v));
        for (size_t i = 0; i < s->graph.neighbours[v].count; i++) {
            uint32_t other = s->graph.neighbours[v].items[i];
            s->degrees[other]--;
            if (!s->is_gone[other]) SD_TRY(offer_for_cutset(s, other));
        }
    }
    return SD_OK;
}

/* Adds a variable to the forest, unless two of its neighbours lie in one tree of it. */
static sd_status try_to_plant(shrinking *s, uint32_t v, uint32_t *leaders, uint32_t *seen_by) {
    const sd_csp_ids *neighbours = &s->graph.neighbours[v];
    SD_TRY(sd_tick(s->run, 1 + (int64_t)neighbours->count));
    for (size_t i = 0; i < neighbours->count; i++) {
        if (s->is_gone[neighbours->items[i]]) continue;
        uint32_t *seen = &seen_by[sd_csp_leader(leaders, neighbours->items[i])];
        if (*seen == v + 1) return SD_OK;
        *seen = v + 1;
    }
    s->is_gone[v] = false;
    for (size_t i = 0; i < neighbours->count; i++)
        if (!s->is_gone[neighbours->items[i]]) sd_csp_unite(leaders, v, neighbours->items[i]);
    return SD_OK;
}

/* Leaves only the fixed variables and the cutset gone. */
static sd_status cut_cycles(shrinking *s) {
    sd_csp_ids cutset = {0};
    uint32_t *leaders, *seen_by;
    bool *is_cut;
    SD_TRY(choose_cutset(s, &cutset));
    SD_TRY(sd_csp_leaders_init(s->run, s->graph.count, &leaders));
    SD_TRY(SD_ALLOC(s->run, seen_by, s->graph.count));
    SD_TRY(SD_ALLOC(s->run, is_cut, s->graph.count));
    for (size_t i = 0; i < cutset.count; i++) is_cut[cutset.items[i]] = true;
    for (uint32_t v = 0; v < s->graph.count; v++)
        if (!is_cut[v] && !sd_csp_is_fixed(s->problem, v))
            SD_TRY(try_to_plant(s, v, leaders, seen_by));
    for (size_t i = cutset.count; i-- > 0;)
        SD_TRY(try_to_plant(s, cutset.items[i], leaders, seen_by));
    return SD_OK;
}

/* Breadth first, with the order itself as the queue. */
static sd_status root_trees(shrinking *s) {
    sd_csp_ordering *ordering = s->ordering;
    const sd_csp_domain *domains = s->problem->domains;
    uint32_t placed = ordering->conditioned;
    ordering->is_forest = true;
    for (uint32_t root = 0, next = placed; root < s->graph.count; root++) {
        if (s->is_gone[root]) continue;
        s->is_gone[root] = true;
        ordering->work += (double)domains[root].size;
        for (ordering->order[placed++] = root; next < placed; next++) {
            const sd_csp_ids *neighbours = &s->graph.neighbours[ordering->order[next]];
            SD_TRY(sd_tick(s->run, 1 + (int64_t)neighbours->count));
            for (size_t i = 0; i < neighbours->count; i++) {
                uint32_t child = neighbours->items[i];
                if (s->is_gone[child]) continue;
                s->is_gone[child] = true;
                ordering->order[placed++] = child;
                ordering->separators[child] = (sd_csp_ids){&ordering->order[next], 1};
                ordering->width = 1;
                ordering->work +=
                    (double)domains[child].size * (double)domains[ordering->order[next]].size;
            }
        }
    }
    return SD_OK;
}

/* For a graph too dense to build: any two variables are a forest. */
static sd_status keep_only_two(shrinking *s) {
    uint32_t kept[2], count = 0;
    for (uint32_t v = s->graph.count; v-- > 0;) {
        if (s->is_gone[v]) continue;
        if (count < 2) kept[count++] = v;
        else s->is_gone[v] = true;
    }
    return sd_csp_graph_join(s->run, &s->graph, kept, count);
}

sd_status sd_csp_order_by_cutset(sd_run *run, const sd_csp_problem *problem,
                                 sd_csp_ordering *ordering) {
    shrinking s = {run, problem, ordering};
    SD_TRY(start(&s, INFINITY));
    SD_TRY(s.fits ? cut_cycles(&s) : keep_only_two(&s));
    for (uint32_t v = 0; v < s.graph.count; v++)
        if (s.is_gone[v] && !sd_csp_is_fixed(problem, v))
            ordering->order[ordering->conditioned++] = v;
    return root_trees(&s);
}

sd_status sd_csp_order_forest(sd_run *run, const sd_csp_problem *problem,
                              sd_csp_ordering *ordering) {
    shrinking s = {run, problem, ordering};
    SD_TRY(start(&s, INFINITY));
    return root_trees(&s);
}

static const sd_csp_ids *neighbours_left(shrinking *s, uint32_t v) {
    sd_csp_ids *neighbours = &s->graph.neighbours[v];
    size_t kept = 0;
    for (size_t i = 0; i < neighbours->count; i++)
        if (!s->is_gone[neighbours->items[i]]) neighbours->items[kept++] = neighbours->items[i];
    s->run->fuel -= (int64_t)neighbours->count;
    neighbours->count = kept;
    return neighbours;
}

/* The edges that eliminating it would add, with its degree to break ties. */
static double fill_of(shrinking *s, uint32_t v) {
    if (s->depths) return -(double)s->depths[v];
    double degree = s->degrees[v], fill = degree * (degree - 1) / 2;
    if (degree > FILL_DEGREE) return fill;
    const sd_csp_ids *neighbours = neighbours_left(s, v);
    s->run->fuel -= (int64_t)fill;
    for (size_t i = 0; i < neighbours->count; i++)
        for (size_t j = 0; j < i; j++)
            fill -= sd_csp_graph_has_edge(&s->graph, neighbours->items[i], neighbours->items[j]);
    return fill + degree / (FILL_DEGREE + 1);
}

/* Later variables go first, so that the order of assignment is near that of declaration. */
static sd_status offer_for_elimination(shrinking *s, uint32_t v) {
    SD_TRY(sd_tick(s->run, 4));
    return sd_heap_push(s->run, &s->heap, (sd_heap_entry){fill_of(s, v), ~v, v});
}

static void take_separator(shrinking *s, uint32_t v, sd_csp_ids separator) {
    double work = (double)s->problem->domains[v].size;
    for (size_t i = 0; i < separator.count && isfinite(work); i++)
        work *= (double)s->problem->domains[separator.items[i]].size;
    s->ordering->separators[v] = separator;
    s->ordering->width = SD_MAX(s->ordering->width, (uint32_t)separator.count);
    s->ordering->work += work;
    s->is_gone[v] = true;
}

static sd_status join_neighbours(shrinking *s, const sd_csp_ids *neighbours) {
    for (size_t i = 0; i < neighbours->count; i++)
        s->degrees[neighbours->items[i]] -=
            1 + (uint32_t)s->graph.neighbours[neighbours->items[i]].count;
    SD_TRY(sd_csp_graph_join(s->run, &s->graph, neighbours->items, neighbours->count));
    for (size_t i = 0; i < neighbours->count; i++)
        s->degrees[neighbours->items[i]] +=
            (uint32_t)s->graph.neighbours[neighbours->items[i]].count;
    for (size_t i = 0; i < neighbours->count && !s->depths; i++)
        SD_TRY(offer_for_elimination(s, neighbours->items[i]));
    return SD_OK;
}

/* Fills the order from its end. */
static sd_status eliminate(shrinking *s, double most_work) {
    uint32_t unplaced = s->graph.count;
    for (uint32_t v = 0; v < s->graph.count; v++)
        if (!s->is_gone[v]) SD_TRY(offer_for_elimination(s, v));
    for (size_t pairs = 0; s->heap.count > 0 && pairs < MOST_FILL;) {
        sd_heap_entry top = sd_heap_pop(&s->heap);
        SD_TRY(sd_tick(s->run, 4));
        if (s->is_gone[top.id]) continue;
        if (fill_of(s, top.id) > top.key) {
            SD_TRY(offer_for_elimination(s, top.id));
            continue;
        }
        const sd_csp_ids *neighbours = neighbours_left(s, top.id);
        s->ordering->order[--unplaced] = top.id;
        take_separator(s, top.id, *neighbours);
        if (s->ordering->work > most_work) break;
        SD_TRY(join_neighbours(s, neighbours));
        pairs += neighbours->count * neighbours->count / 2;
    }
    return SD_OK;
}

/* Numbers the variables breadth first, and leaves the graph as it was. */
static sd_status measure_depths(shrinking *s) {
    sd_csp_ordering *ordering = s->ordering;
    SD_TRY(SD_ALLOC(s->run, s->depths, s->graph.count));
    SD_TRY(root_trees(s));
    for (uint32_t i = ordering->fixed; i < s->graph.count; i++) {
        s->depths[ordering->order[i]] = i;
        s->is_gone[ordering->order[i]] = false;
    }
    *ordering =
        (sd_csp_ordering){ordering->order, ordering->fixed, ordering->fixed, ordering->separators};
    return SD_OK;
}

static sd_status order_one_way(shrinking *s, bool by_depth, double most_work) {
    sd_csp_ordering *ordering = s->ordering;
    SD_TRY(start(s, most_work));
    if (s->fits && by_depth) SD_TRY(measure_depths(s));
    if (s->fits) SD_TRY(eliminate(s, most_work));
    if (isfinite(most_work) && (!s->fits || ordering->work > most_work)) {
        ordering->work = INFINITY;
        return SD_OK;
    }
    uint32_t *clique = ordering->order + ordering->fixed;
    for (uint32_t v = 0, size = 0; v < s->graph.count; v++) {
        if (s->is_gone[v]) continue;
        SD_TRY(sd_tick(s->run, SD_MIN(size, 64)));
        take_separator(s, v, (sd_csp_ids){clique, size});
        clique[size++] = v;
    }
    return SD_OK;
}

sd_status sd_csp_order_by_elimination(sd_run *run, const sd_csp_problem *problem, double most_work,
                                      sd_csp_ordering *ordering) {
    sd_csp_ordering other;
    shrinking by_fill = {run, problem, ordering}, by_depth = {run, problem, &other};
    SD_TRY(order_one_way(&by_fill, false, most_work));
    if (!by_fill.fits || (ordering->width <= 2 && isfinite(ordering->work)) ||
        ordering->width > MOST_RETRIED_WIDTH)
        return SD_OK;
    SD_TRY(order_one_way(&by_depth, true, fmin(most_work, ordering->work)));
    if (other.work < ordering->work) *ordering = other;
    return SD_OK;
}
