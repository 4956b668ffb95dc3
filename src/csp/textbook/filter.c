#include "csp/textbook/filter.h"

sd_status sd_csp_filter_init(sd_run *run, const sd_csp_problem *problem, sd_csp_stats *stats,
                             sd_csp_filter *filter) {
    *filter = (sd_csp_filter){.stats = stats};
    SD_TRY(sd_csp_network_init(run, problem, false, &filter->network));
    filter->is_wiped_out = filter->network.constant_cost == SD_CSP_BROKEN;
    return SD_ALLOC(run, filter->open, problem->model->variable_count);
}

void sd_csp_trace_revision(const sd_csp_filter *filter, size_t length, const uint32_t *others,
                           uint32_t count) {
    const sd_csp_network *network = &filter->network;
    if (filter->is_silent || filter->trail.count == length) return;
    uint32_t variable = filter->trail.items[length].variable;
    sd_writer *step = sd_csp_trace_arc(network, variable, others, count);
    if (!step) return;
    for (size_t i = length; i < filter->trail.count; i++)
        sd_csp_trace_removed(network, step, variable, filter->trail.items[i].word,
                             filter->trail.items[i].ranks);
    sd_csp_end_arc(network, step);
}

/* Leaves in `*lacking` the ranks that no value left to the variable `other` supports. */
SD_INLINE sd_status try_values(sd_csp_network *network, sd_csp_arc arc, uint32_t other,
                               uint32_t word, uint64_t *lacking) {
    const sd_csp_variable *variable = &network->variables[other];
    for (uint32_t its_word = 0; its_word < variable->words; its_word++) {
        SD_TRY(sd_tick(network->run, 4));
        SD_EACH_BIT(bit, variable->present[its_word]) {
            const sd_csp_slice *slice;
            sd_csp_set_rank(network, other, 64 * its_word + bit);
            SD_TRY(sd_csp_slice_of(network, arc, word, *lacking, &slice));
            if (!(*lacking &= ~slice->allowed)) return SD_OK;
        }
    }
    return SD_OK;
}

/* The same for each combination of the values left to the first `count` open variables. */
static sd_status try_combinations(sd_csp_filter *filter, sd_csp_arc arc, uint32_t count,
                                  uint32_t word, uint64_t *lacking) {
    sd_csp_network *network = &filter->network;
    if (count == 1) return try_values(network, arc, filter->open[0], word, lacking);
    uint32_t other = filter->open[count - 1];
    const sd_csp_variable *variable = &network->variables[other];
    SD_TRY(sd_check_stack(network->run));
    network->run->fuel -= variable->words;
    for (uint32_t rank = sd_csp_next_present(variable, 0); rank < variable->size && *lacking;
         rank = sd_csp_next_present(variable, rank + 1)) {
        sd_csp_set_rank(network, other, rank);
        SD_TRY(try_combinations(filter, arc, count - 1, word, lacking));
    }
    return SD_OK;
}

/* Lists the factor's unassigned variables but `target`. Returns whether to try all their values. */
static bool open_others(sd_csp_filter *filter, const sd_csp_factor *factor, uint32_t target,
                        uint32_t *count) {
    double combinations = 1;
    *count = 0;
    for (uint32_t i = 0; i < factor->arity; i++) {
        const sd_csp_variable *other = &filter->network.variables[factor->scope[i]];
        if (factor->scope[i] == target || other->is_assigned) continue;
        filter->open[(*count)++] = factor->scope[i];
        combinations *= other->left;
    }
    return *count <= 1 || combinations <= (double)filter->most_combinations;
}

/* Leaves in `*ranks` those that the bounds of the factor's other variables do not rule out. */
static sd_status keep_within_bounds(sd_csp_network *network, const sd_csp_factor *factor,
                                    uint32_t target, uint32_t word, uint64_t *ranks) {
    SD_EACH_BIT(bit, *ranks) {
        sd_csp_value value = sd_csp_value_at(&network->variables[target], 64 * word + bit);
        SD_TRY(sd_tick(network->run, 1));
        network->bounds[target] = (sd_csp_interval){value, value};
        if (!sd_csp_factor_may_hold(network, factor)) *ranks &= ~(UINT64_C(1) << bit);
    }
    return SD_OK;
}

/* Removes the values of the arc's variable that its factor gives no support. `open_count` of the
 * factor's other variables are not assigned; past one, they are `open`. */
SD_INLINE sd_status revise(sd_csp_filter *filter, sd_csp_arc arc, uint32_t target,
                           uint32_t open_count, bool is_exact) {
    sd_csp_network *network = &filter->network;
    const sd_csp_variable *variable = &network->variables[target];
    size_t before = filter->trail.count;
    filter->stats->propagations += !filter->is_silent;
    for (uint32_t word = 0; word < variable->words; word++) {
        uint64_t kept = variable->present[word];
        SD_TRY(sd_tick(network->run, 1));
        if (open_count == 0) SD_TRY(sd_csp_keep_allowed(network, arc, word, &kept));
        if (open_count > 1) SD_TRY(keep_within_bounds(network, arc.factor, target, word, &kept));
        if (open_count > 0 && is_exact && kept) {
            uint64_t lacking = kept;
            SD_TRY(open_count == 1 ? try_values(network, arc, filter->open[0], word, &lacking)
                                   : try_combinations(filter, arc, open_count, word, &lacking));
            kept &= ~lacking;
        }
        if (kept != variable->present[word])
            SD_TRY(sd_csp_remove(filter, target, word, variable->present[word] & ~kept));
    }
    if (network->run->trace)
        sd_csp_trace_revision(filter, before, arc.factor->scope, arc.factor->arity);
    return SD_OK;
}

static sd_status revise_any(sd_csp_filter *filter, sd_csp_arc arc) {
    uint32_t target = arc.factor->scope[arc.position], open_count;
    bool is_exact = open_others(filter, arc.factor, target, &open_count);
    if (open_count > 1) sd_csp_load_bounds(&filter->network, arc.factor);
    filter->network.run->fuel -= arc.factor->arity;
    return revise(filter, arc, target, open_count, is_exact);
}

sd_status sd_csp_filter_nodes(sd_csp_filter *filter) {
    for (size_t f = 0; f < filter->network.factors.count && !filter->is_wiped_out; f++) {
        sd_csp_factor *factor = &filter->network.factors.items[f];
        if (factor->arity == 1) SD_TRY(revise_any(filter, sd_csp_arc_of(factor, 0)));
    }
    return SD_OK;
}

/* The same factor from its other variable, if it has two and this arc is from `variable`. */
static sd_csp_arc reverse(sd_csp_arc arc, uint32_t variable) {
    return (sd_csp_arc){arc.factor, 1 - arc.position, variable};
}

sd_status sd_csp_forward_check(sd_csp_filter *filter, uint32_t variable) {
    const sd_csp_variable *variables = filter->network.variables;
    const sd_csp_arc *arc = variables[variable].arcs, *end = arc + variables[variable].degree;
    filter->network.run->fuel -= end - arc;
    for (; arc < end && !filter->is_wiped_out; arc++) {
        if (arc->other != SD_NO_ID) {
            if (!variables[arc->other].is_assigned)
                SD_TRY(revise(filter, reverse(*arc, variable), arc->other, 0, true));
        } else if (sd_csp_count_open(&filter->network, arc->factor) == 1) {
            uint32_t position = 0;
            while (variables[arc->factor->scope[position]].is_assigned) position++;
            SD_TRY(revise_any(filter, sd_csp_arc_of(arc->factor, position)));
        }
    }
    return SD_OK;
}

SD_INLINE void enqueue(sd_csp_filter *filter, sd_csp_arc arc, uint32_t variable) {
    bool *is_waiting = &filter->is_waiting[arc.factor->first_arc + arc.position];
    if (filter->network.variables[variable].is_assigned || *is_waiting) return;
    *is_waiting = true;
    size_t tail = filter->head + filter->waiting++;
    filter->queue[tail < filter->network.arc_count ? tail : tail - filter->network.arc_count] = arc;
}

static void enqueue_arcs(sd_csp_filter *filter, sd_csp_factor *factor, uint32_t changed) {
    filter->network.run->fuel -= factor->arity;
    for (uint32_t i = 0; i < factor->arity && factor->arity > 1; i++)
        if (factor->scope[i] != changed)
            enqueue(filter, sd_csp_arc_of(factor, i), factor->scope[i]);
}

/* Values that had no support in a binary factor supported nothing in it, so it is spared. */
static void enqueue_neighbours(sd_csp_filter *filter, uint32_t changed,
                               const sd_csp_factor *cause) {
    const sd_csp_variable *variable = &filter->network.variables[changed];
    const sd_csp_arc *end = variable->arcs + variable->degree;
    filter->network.run->fuel -= variable->degree;
    for (const sd_csp_arc *arc = variable->arcs; arc < end; arc++) {
        if (arc->other == SD_NO_ID) enqueue_arcs(filter, arc->factor, changed);
        else if (arc->factor != cause) enqueue(filter, reverse(*arc, changed), arc->other);
    }
}

sd_status sd_csp_filter_arcs(sd_csp_filter *filter, uint32_t changed) {
    sd_csp_network *network = &filter->network;
    if (!filter->queue) {
        SD_TRY(SD_ALLOC(network->run, filter->is_waiting, network->arc_count));
        SD_TRY(SD_ALLOC(network->run, filter->queue, network->arc_count));
    }
    if (changed != SD_NO_ID) enqueue_neighbours(filter, changed, NULL);
    for (size_t f = 0; changed == SD_NO_ID && f < network->factors.count; f++)
        enqueue_arcs(filter, &network->factors.items[f], SD_NO_ID);
    while (filter->waiting > 0) {
        sd_csp_arc arc = filter->queue[filter->head];
        filter->head = filter->head + 1 < network->arc_count ? filter->head + 1 : 0;
        filter->waiting--;
        filter->is_waiting[arc.factor->first_arc + arc.position] = false;
        if (filter->is_wiped_out) continue;
        size_t before = filter->trail.count;
        uint32_t variable = arc.factor->scope[arc.position];
        filter->open[0] = arc.other;
        if (arc.other == SD_NO_ID) SD_TRY(revise_any(filter, arc));
        else
            SD_TRY(revise(filter, arc, variable, !network->variables[arc.other].is_assigned, true));
        if (filter->trail.count > before) enqueue_neighbours(filter, variable, arc.factor);
    }
    return SD_OK;
}
