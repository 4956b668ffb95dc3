#include "csp/textbook/filter.h"

#include "core/trace.h"

sd_status sd_csp_filter_init(sd_run *run, const sd_csp_problem *problem, sd_csp_stats *stats,
                             sd_csp_filter *filter) {
    *filter = (sd_csp_filter){.stats = stats};
    SD_TRY(sd_csp_network_init(run, problem, false, &filter->network));
    filter->is_wiped_out = filter->network.constant_cost == SD_CSP_BROKEN;
    SD_TRY(SD_ALLOC(run, filter->open, problem->model->variable_count));
    return SD_ALLOC(run, filter->ranks, (size_t)problem->model->variable_count + 1);
}

sd_status sd_csp_remove(sd_csp_filter *filter, uint32_t variable, uint32_t rank) {
    sd_csp_variable *target = &filter->network.variables[variable];
    SD_TRY(SD_PUSH(filter->network.run, filter->trail, (sd_csp_removal){variable, rank}));
    target->is_removed[rank] = true;
    if (--target->left == 0 && !filter->is_silent) filter->is_wiped_out = true;
    return SD_OK;
}

void sd_csp_restore(sd_csp_filter *filter, size_t length) {
    while (filter->trail.count > length) {
        sd_csp_removal removal = filter->trail.items[--filter->trail.count];
        filter->network.variables[removal.variable].is_removed[removal.rank] = false;
        filter->network.variables[removal.variable].left++;
    }
    filter->is_wiped_out = false;
}

void sd_csp_trace_revision(const sd_csp_filter *filter, size_t length, const uint32_t *others,
                           uint32_t count) {
    const sd_csp_network *network = &filter->network;
    if (filter->is_silent || filter->trail.count == length) return;
    uint32_t variable = filter->trail.items[length].variable;
    sd_writer *step = sd_csp_trace_arc(network, variable, others, count);
    if (!step) return;
    for (size_t i = length; i < filter->trail.count; i++)
        sd_csp_write_value(
            step, network->model, variable,
            sd_csp_value_at(&network->variables[variable], filter->trail.items[i].rank));
    sd_end_array(step);
    sd_trace_end(network->run);
}

/* Tries each combination of the values left to the `count` open variables. */
static sd_status find_support(sd_csp_filter *filter, const sd_csp_factor *factor, uint32_t count,
                              bool *found) {
    sd_csp_network *network = &filter->network;
    uint32_t depth = 0, *next = filter->ranks;
    for (next[0] = 0;;) {
        if (depth == count) {
            SD_TRY(sd_tick(network->run, 1));
            *found = sd_csp_factor_holds(network, factor);
            if (*found || depth-- == 0) return SD_OK;
        }
        const sd_csp_variable *variable = &network->variables[filter->open[depth]];
        uint32_t from = next[depth];
        while (next[depth] < variable->size && variable->is_removed[next[depth]]) next[depth]++;
        network->run->fuel -= (next[depth] - from) / 8;
        if (next[depth] < variable->size) {
            network->values[filter->open[depth]] = sd_csp_value_at(variable, next[depth]++);
            next[++depth] = 0;
        } else if (depth-- == 0) {
            *found = false;
            return SD_OK;
        }
    }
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

/* Removes the values of `target` that the factor gives no support. */
static sd_status revise(sd_csp_filter *filter, const sd_csp_factor *factor, uint32_t target) {
    sd_csp_network *network = &filter->network;
    const sd_csp_variable *variable = &network->variables[target];
    size_t before = filter->trail.count;
    uint32_t open_count;
    bool is_exact = open_others(filter, factor, target, &open_count);
    bool uses_bounds = open_count > 1;
    if (uses_bounds) sd_csp_load_bounds(network, factor);
    filter->stats->propagations += !filter->is_silent;
    SD_TRY(sd_tick(network->run, factor->arity + variable->size / 8));
    for (uint32_t rank = 0; rank < variable->size; rank++) {
        if (variable->is_removed[rank]) continue;
        sd_csp_value value = network->values[target] = sd_csp_value_at(variable, rank);
        bool is_supported = true;
        if (uses_bounds) {
            SD_TRY(sd_tick(network->run, 1));
            network->bounds[target] = (sd_csp_interval){value, value};
            is_supported = sd_csp_factor_may_hold(network, factor);
        }
        if (is_supported && is_exact)
            SD_TRY(find_support(filter, factor, open_count, &is_supported));
        if (!is_supported) SD_TRY(sd_csp_remove(filter, target, rank));
    }
    sd_csp_trace_revision(filter, before, factor->scope, factor->arity);
    return SD_OK;
}

sd_status sd_csp_filter_nodes(sd_csp_filter *filter) {
    for (size_t f = 0; f < filter->network.factors.count && !filter->is_wiped_out; f++) {
        const sd_csp_factor *factor = &filter->network.factors.items[f];
        if (factor->arity == 1) SD_TRY(revise(filter, factor, factor->scope[0]));
    }
    return SD_OK;
}

sd_status sd_csp_forward_check(sd_csp_filter *filter, uint32_t variable) {
    const sd_csp_variable *variables = filter->network.variables, *assigned = &variables[variable];
    for (uint32_t f = 0; f < assigned->degree && !filter->is_wiped_out; f++) {
        const sd_csp_factor *factor = assigned->factors[f];
        if (factor->unassigned != 1) continue;
        const uint32_t *target = factor->scope;
        while (variables[*target].is_assigned) target++;
        SD_TRY(revise(filter, factor, *target));
    }
    return SD_OK;
}

static void enqueue_arcs(sd_csp_filter *filter, const sd_csp_factor *factor, uint32_t changed) {
    filter->network.run->fuel -= factor->arity;
    for (uint32_t i = 0; i < factor->arity && factor->arity > 1; i++) {
        uint32_t variable = factor->scope[i];
        bool *is_waiting = &filter->is_waiting[factor->first_arc + i];
        if (*is_waiting || variable == changed || filter->network.variables[variable].is_assigned)
            continue;
        *is_waiting = true;
        size_t tail = (filter->head + filter->waiting++) % filter->network.arc_count;
        filter->queue[tail] = (sd_csp_arc){factor, i};
    }
}

/* Values that had no support in a binary factor supported nothing in it, so it is spared. */
static void enqueue_neighbours(sd_csp_filter *filter, uint32_t changed,
                               const sd_csp_factor *cause) {
    const sd_csp_variable *variable = &filter->network.variables[changed];
    for (uint32_t f = 0; f < variable->degree; f++)
        if (variable->factors[f] != cause || cause->arity > 2)
            enqueue_arcs(filter, variable->factors[f], changed);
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
        filter->head = (filter->head + 1) % network->arc_count;
        filter->waiting--;
        filter->is_waiting[arc.factor->first_arc + arc.position] = false;
        if (filter->is_wiped_out) continue;
        size_t before = filter->trail.count;
        uint32_t variable = arc.factor->scope[arc.position];
        SD_TRY(revise(filter, arc.factor, variable));
        if (filter->trail.count > before) enqueue_neighbours(filter, variable, arc.factor);
    }
    return SD_OK;
}
