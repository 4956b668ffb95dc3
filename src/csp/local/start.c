#include "csp/local/search.h"

#define UNBOUNDED_REACH 100.0

sd_gene sd_local_real_range(const sd_csp_domain *domain) {
    double low = domain->min.real, high = domain->max.real;
    if (isinf(low)) low = fmin(high, 0) - UNBOUNDED_REACH;
    if (isinf(high)) high = fmax(domain->min.real, 0) + UNBOUNDED_REACH;
    return (sd_gene){low, high};
}

sd_csp_value sd_local_random_value(sd_local_search *search, uint32_t variable) {
    const sd_csp_domain *domain = &search->state.problem->domains[variable];
    sd_random *random = &search->random;
    if (domain->size)
        return (sd_csp_value){sd_csp_domain_at(domain, sd_random_below(random, domain->size))};
    sd_gene range = sd_local_real_range(domain);
    return (sd_csp_value){.real = sd_gene_random(&range, random)};
}

/* Follows the hint as far as it agrees with the order. */
static sd_status arrange_as_hinted(sd_run *run, const sd_csp_problem *problem,
                                   sd_local_order *order) {
    if (order->is_tour) sd_local_order_swap(order, 0, order->positions[0]);
    for (uint32_t position = 0; position + order->is_tour < order->count; position++) {
        SD_TRY(sd_tick(run, 1));
        uint32_t variable = order->variables[order->is_tour ? order->items[position] : position];
        int64_t value = problem->hint[variable].integer;
        if (!problem->is_hinted[variable] || !sd_csp_domain_has(&order->pool, value)) continue;
        uint32_t from = order->positions[sd_csp_domain_rank(&order->pool, value)];
        if (!order->is_tour || from > position)
            sd_local_order_swap(order, position + order->is_tour, from);
    }
    return SD_OK;
}

sd_status sd_local_load_orders(sd_local_search *search) {
    for (size_t i = 0; i < search->orders.list.count; i++) {
        const sd_local_order *order = &search->orders.list.items[i];
        for (uint32_t position = 0; position < order->count; position++) {
            sd_csp_value value;
            SD_TRY(sd_tick(search->run, 1));
            uint32_t variable = sd_local_order_reads(order, position, &value);
            search->state.values[variable] = value;
        }
    }
    return sd_local_load(&search->state);
}

sd_status sd_local_shuffle(sd_local_search *search, sd_local_order *order) {
    for (uint32_t position = 1; position < order->size; position++) {
        SD_TRY(sd_tick(search->run, 1));
        sd_local_order_swap(order, position,
                            (uint32_t)sd_random_below(&search->random, position + 1));
    }
    return SD_OK;
}

static sd_status start(sd_local_search *search, bool takes_hint) {
    const sd_csp_problem *problem = search->state.problem;
    for (uint32_t variable = 0; variable < problem->model->variable_count; variable++) {
        SD_TRY(sd_tick(search->run, 1));
        search->state.values[variable] = takes_hint && problem->is_hinted[variable]
                                             ? problem->hint[variable]
                                             : sd_local_random_value(search, variable);
    }
    for (size_t i = 0; i < search->orders.list.count; i++) {
        sd_local_order *order = &search->orders.list.items[i];
        SD_TRY(sd_local_shuffle(search, order));
        if (takes_hint) SD_TRY(arrange_as_hinted(search->run, problem, order));
    }
    SD_TRY(sd_local_load_orders(search));
    return sd_local_follow_all(&search->forecaster, &search->state);
}

sd_status sd_local_start_random(sd_local_search *search) { return start(search, false); }

sd_status sd_local_start_hinted(sd_local_search *search) { return start(search, true); }
