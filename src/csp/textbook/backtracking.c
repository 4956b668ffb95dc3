#include "csp/textbook/filter.h"
#include "csp/textbook/textbook.h"
#include "model/csp/pairs.h"

enum { MOST_COMBINATIONS = 256 };

/* Candidates are listed a word of ranks at a time, as a long domain is seldom tried to its end. */
typedef struct frame {
    uint32_t variable, next_word;
    uint32_t hinted;         /* the rank that went first, or SD_NO_ID */
    size_t first, next, end; /* among the candidates */
    size_t trail_length;
} frame;

typedef struct search {
    sd_csp_filter filter;
    sd_csp_network *network;
    const sd_csp_backtracking_params *params;
    sd_csp_answer *answer;
    sd_csp_factor cost; /* has no tests */
    uint32_t *order;    /* the fixed variables, then the others */
    uint32_t fixed_count;
    bool checks_wide; /* there are constraints on three or more, and no AC-3 */
    frame *frames;
    /* A value is a rank, and its key is how many of the neighbours' values that rules out. */
    SD_VEC(sd_csp_pair) candidates;
} search;

/* With no filter, the orderings still need to know which values are legal. So the domains are
 * forward checked in silence, and an empty one is noticed only when its variable is chosen. */
static bool tracks_domains(const search *s) {
    return s->params->filter != SD_CSP_NO_FILTER || s->params->variable == SD_CSP_FEWEST_VALUES ||
           s->params->value == SD_CSP_LEAST_CONSTRAINING;
}

static void assign(search *s, uint32_t v, uint32_t rank) {
    sd_csp_set_rank(s->network, v, rank);
    s->network->variables[v].is_assigned = true;
}

/* Whether a variable just assigned agrees with the earlier ones in the constraints on three or
 * more, where no filter has seen to it. They are also judged by bounds before all have values. */
static sd_status check_wide(search *s, uint32_t v, bool *agrees) {
    const sd_csp_variable *variable = &s->network->variables[v];
    for (uint32_t f = 0; f < variable->degree && *agrees; f++) {
        const sd_csp_factor *factor = variable->arcs[f].factor;
        SD_TRY(sd_tick(s->network->run, 1));
        if (factor->arity <= 2) continue;
        uint32_t open = sd_csp_count_open(s->network, factor);
        if (open == 0) {
            *agrees = tracks_domains(s) || sd_csp_factor_holds(s->network, factor);
        } else if (!factor->is_pairs && (open > 1 || s->params->filter == SD_CSP_NO_FILTER)) {
            sd_csp_load_bounds(s->network, factor);
            *agrees = sd_csp_factor_may_hold(s->network, factor);
        }
    }
    return SD_OK;
}

/* Leaves in one word of a variable's ranks those that agree with the earlier variables, in the
 * constraints on one or two. */
static sd_status keep_legal(search *s, const sd_csp_variable *variable, uint32_t word,
                            uint64_t *ranks) {
    const sd_csp_arc *end = variable->arcs + variable->degree;
    for (const sd_csp_arc *arc = variable->arcs; arc < end; arc++)
        if (arc->other == SD_NO_ID ? arc->factor->arity == 1
                                   : s->network->variables[arc->other].is_assigned)
            SD_TRY(sd_csp_keep_allowed(s->network, *arc, word, ranks));
    return sd_tick(s->network->run, variable->degree);
}

/* No completion of the assignment costs less. Exact once it is whole. */
static int64_t least_cost(search *s) {
    if (!s->network->problem->optimises) return 0;
    sd_csp_load_bounds(s->network, &s->cost);
    sd_csp_factor_may_hold(s->network, &s->cost);
    return s->network->bounds[s->network->model->cost].min.integer;
}

static uint32_t choose_variable(const search *s, uint32_t depth) {
    if (depth < s->fixed_count || s->params->variable == SD_CSP_FIRST_VARIABLE)
        return s->order[depth];
    const sd_csp_variable *variables = s->network->variables;
    uint32_t count = s->network->model->variable_count;
    uint64_t best = UINT64_MAX; /* the values left, above the variable */
    for (uint32_t v = 0; v < count; v++) {
        uint64_t own =
            ((uint64_t)variables[v].left << 32 | v) | -(uint64_t)variables[v].is_assigned;
        best = SD_MIN(best, own);
    }
    s->network->run->fuel -= count / 2;
    return (uint32_t)best;
}

/* Sorts the frame's candidates from `first` on. */
static sd_status sort_by_harm(search *s, const frame *top, size_t first) {
    bool was_silent = s->filter.is_silent;
    s->filter.is_silent = true;
    for (size_t i = first; i < top->end; i++) {
        SD_TRY(sd_tick(s->network->run, 8));
        assign(s, top->variable, (uint32_t)s->candidates.items[i].value);
        SD_TRY(sd_csp_forward_check(&s->filter, top->variable));
        for (size_t k = top->trail_length; k < s->filter.trail.count; k++)
            s->candidates.items[i].key += sd_csp_count_bits(s->filter.trail.items[k].ranks);
        sd_csp_restore(&s->filter, top->trail_length);
        s->network->variables[top->variable].is_assigned = false;
    }
    s->filter.is_silent = was_silent;
    return sd_csp_sort_pairs(s->network->run, s->candidates.items + first, top->end - first);
}

static uint32_t hinted_rank(const search *s, uint32_t v) {
    const sd_csp_problem *problem = s->network->problem;
    const sd_csp_variable *variable = &s->network->variables[v];
    if (!problem->hint || !problem->is_hinted[v]) return SD_NO_ID;
    if (!variable->listed) return (uint32_t)(problem->hint[v].integer - variable->min);
    uint32_t rank = 0;
    while (variable->listed[rank] != problem->hint[v].integer) rank++;
    s->network->run->fuel -= rank / 4;
    return rank;
}

/* Adds those of the `ranks` in one word that are legal. */
SD_INLINE sd_status add_candidates(search *s, frame *top, uint32_t word, uint64_t ranks) {
    const sd_csp_variable *variable = &s->network->variables[top->variable];
    SD_TRY(sd_tick(s->network->run, 4));
    SD_TRY(SD_RESERVE(s->network->run, s->candidates, top->end + 64));
    ranks &= variable->present[word];
    if (!tracks_domains(s)) SD_TRY(keep_legal(s, variable, word, &ranks));
    SD_EACH_BIT(bit, ranks) s->candidates.items[top->end++] = (sd_csp_pair){0, 64 * word + bit};
    return SD_OK;
}

SD_INLINE sd_status add_next_word(search *s, frame *top) {
    uint32_t word = top->next_word++;
    return add_candidates(s, top, word,
                          ~((uint64_t)(word == top->hinted / 64) << top->hinted % 64));
}

static sd_status open_frame(search *s, uint32_t depth) {
    size_t first = depth ? s->frames[depth - 1].end : 0;
    frame *top = &s->frames[depth];
    uint32_t v = choose_variable(s, depth), hinted = hinted_rank(s, v);
    *top = (frame){v, 0, hinted, first, first, first, s->filter.trail.count};
    if (hinted != SD_NO_ID) SD_TRY(add_candidates(s, top, hinted / 64, UINT64_C(1) << hinted % 64));
    bool sorts = s->params->value == SD_CSP_LEAST_CONSTRAINING;
    first = top->end;
    do SD_TRY(add_next_word(s, top));
    while (sorts && top->next_word < s->network->variables[v].words);
    return sorts && top->end - first > 1 ? sort_by_harm(s, top, first) : SD_OK;
}

static void undo(search *s, const frame *top) {
    sd_csp_trace_step(s->network, "undo", top->variable);
    sd_csp_restore(&s->filter, top->trail_length);
    s->network->variables[top->variable].is_assigned = false;
}

static sd_status infer(search *s, uint32_t variable) {
    if (s->params->filter == SD_CSP_AC3) return sd_csp_filter_arcs(&s->filter, variable);
    return tracks_domains(s) ? sd_csp_forward_check(&s->filter, variable) : SD_OK;
}

/* Assigns the frame's next value that survives, if it has one. */
static sd_status advance(search *s, frame *top, bool *has_value) {
    for (*has_value = false;;) {
        if (top->next == top->end) {
            if (top->next_word == s->network->variables[top->variable].words) break;
            top->next = top->end = top->first;
            SD_TRY(add_next_word(s, top));
            continue;
        }
        bool agrees = true;
        SD_TRY(sd_tick(s->network->run, 1));
        assign(s, top->variable, (uint32_t)s->candidates.items[top->next++].value);
        if (s->checks_wide) SD_TRY(check_wide(s, top->variable, &agrees));
        if (!agrees) {
            s->network->variables[top->variable].is_assigned = false;
            continue;
        }
        SD_TRY(sd_count_node(s->network->run));
        if (s->network->run->progress) sd_csp_show_progress(s->network->run, s->answer);
        sd_csp_trace_step(s->network, "assign", top->variable);
        SD_TRY(infer(s, top->variable));
        *has_value = !s->filter.is_wiped_out && least_cost(s) < s->answer->cutoff.integer;
        if (*has_value) break;
        s->answer->stats.backtracks++;
        undo(s, top);
    }
    return SD_OK;
}

static sd_status explore(search *s) {
    uint32_t count = s->network->model->variable_count, depth = 0;
    for (bool descends = true;;) {
        if (depth == count) {
            SD_TRY(sd_csp_report_values(s->network, s->answer, least_cost(s)));
            if (sd_csp_has_enough(s->answer)) return SD_OK;
            descends = false;
        } else {
            bool is_new = descends;
            if (is_new) SD_TRY(open_frame(s, depth));
            uint64_t nodes = s->network->run->nodes;
            SD_TRY(advance(s, &s->frames[depth], &descends));
            s->answer->stats.backtracks += is_new && nodes == s->network->run->nodes;
        }
        if (descends) depth++;
        else if (depth == 0) break;
        else undo(s, &s->frames[--depth]);
    }
    s->answer->is_exhausted = true;
    return SD_OK;
}

static sd_status prepare(search *s) {
    sd_csp_network *network = s->network;
    const sd_csp_problem *problem = network->problem;
    uint32_t count = network->model->variable_count;
    SD_TRY(SD_ALLOC(network->run, s->frames, count));
    SD_TRY(SD_ALLOC(network->run, s->order, count));
    for (uint32_t v = 0; v < count; v++) {
        SD_TRY(sd_tick(network->run, 1));
        if (sd_csp_is_fixed(problem, v)) s->order[s->fixed_count++] = v;
    }
    for (uint32_t v = 0, placed = s->fixed_count; v < count; v++) {
        SD_TRY(sd_tick(network->run, 1));
        if (!sd_csp_is_fixed(problem, v)) s->order[placed++] = v;
    }
    for (size_t f = 0; f < network->factors.count; f++)
        s->checks_wide |= network->factors.items[f].arity > 2 && s->params->filter != SD_CSP_AC3;
    if (!problem->optimises) return SD_OK;
    sd_csp_walk *walk = &network->walk;
    sd_csp_walk_begin(walk);
    sd_csp_walk_add(walk, network->model->cost);
    SD_TRY(sd_csp_walk_end(network->run, walk));
    s->cost = (sd_csp_factor){walk->variable_count, walk->count, walk->found, .work = walk->count};
    return SD_OK;
}

sd_status sd_csp_backtracking(sd_run *run, const sd_csp_problem *problem, sd_csp_answer *answer) {
    search s = {.params = problem->params, .answer = answer};
    s.network = &s.filter.network;
    SD_TRY(sd_csp_filter_init(run, problem, &answer->stats, &s.filter));
    s.filter.most_combinations = MOST_COMBINATIONS;
    s.filter.is_silent = s.params->filter == SD_CSP_NO_FILTER;
    SD_TRY(prepare(&s));
    if (tracks_domains(&s)) SD_TRY(sd_csp_filter_nodes(&s.filter));
    if (s.params->filter == SD_CSP_AC3) SD_TRY(sd_csp_filter_arcs(&s.filter, SD_NO_ID));
    answer->is_exhausted = s.filter.is_wiped_out;
    if (answer->is_exhausted) return SD_OK;
    sd_csp_raise_bound(run, answer, (sd_csp_value){least_cost(&s)});
    return sd_csp_has_enough(answer) ? SD_OK : explore(&s);
}
