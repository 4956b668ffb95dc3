/* What can be said of a source without grounding it. */
#include "model/csp/source.h"

static sd_status domain_of(sd_run *run, const sd_variable *variable, sd_csp_domain *domain) {
    if (variable->sort == SD_SORT_REAL) {
        *domain = (sd_csp_domain){{.real = variable->real_low}, {.real = variable->real_high}};
        return SD_OK;
    }
    if (variable->range.low <= -SD_CSP_HUGE || variable->range.high >= SD_CSP_HUGE)
        return sd_invalid(run, variable->at,
                          "in a csp every integer must stay below 2^62 in magnitude");
    *domain = sd_csp_range(variable->range.low, variable->range.high);
    if (!variable->values || variable->value_count == domain->size) return SD_OK;
    int64_t *values;
    SD_TRY(SD_ALLOC(run, values, variable->value_count));
    for (uint32_t i = 0; i < variable->value_count; i++)
        values[i] = variable->values[variable->by_value[i]];
    domain->values = values;
    domain->size = variable->value_count;
    return SD_OK;
}

sd_status sd_csp_declare(sd_run *run, const sd_csp_source *source, sd_csp_model *model) {
    const sd_scope *scope = &source->scope;
    sd_csp_domain *domains;
    *model = (sd_csp_model){.cost = SD_NO_ID, .cost_scale = 1, .source = source};
    if (scope->cell_count > SD_CSP_MAX_VARIABLES)
        return sd_invalid(
            run, SD_KEY(source->at, "variables"),
            "the model is too big to ground: it has %u variables, and the limit is %d",
            scope->cell_count, SD_CSP_MAX_VARIABLES);
    SD_TRY(SD_ALLOC(run, domains, scope->cell_count));
    for (size_t i = 0; i < scope->variables.count; i++) {
        const sd_variable *variable = scope->variables.items[i];
        sd_csp_domain domain;
        SD_TRY(domain_of(run, variable, &domain));
        for (uint32_t k = 0; k < variable->cell_count; k++) {
            SD_TRY(sd_tick(run, 1));
            domains[variable->first_cell + k] = domain;
        }
        model->is_continuous |= variable->sort == SD_SORT_REAL;
    }
    model->domains = domains;
    model->variable_count = scope->cell_count;
    return SD_OK;
}

bool sd_csp_has_cost(const sd_csp_source *source) {
    for (size_t i = 0; i < source->entries.count; i++)
        if (source->entries.items[i].penalty) return true;
    return source->objective;
}

uint32_t sd_csp_entry_of(const sd_csp_source *source, uint32_t origin) {
    uint32_t low = 0, high = (uint32_t)source->entries.count;
    while (low < high) {
        uint32_t middle = (low + high + 1) / 2;
        if (source->first_origins[middle] <= origin) low = middle;
        else high = middle - 1;
    }
    return low;
}
