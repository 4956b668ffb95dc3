#include "mdp/ordering.h"

#include "core/heap.h"

typedef struct outlook {
    double reward; /* the best of the state's */
    /* What its best choice would earn if it could be repeated until play left the component;
     * -INFINITY if no choice ever leaves. */
    double prospect;
} outlook;

static outlook outlook_of(const sd_ordering *order, uint32_t state) {
    const sd_sparse *sparse = &order->problem->sparse;
    double discount = order->problem->discount;
    outlook best = {-INFINITY, -INFINITY};
    for (uint32_t c = sparse->first_choice[state]; c < sparse->first_choice[state + 1]; c++) {
        double inside = 0, outside = 0;
        for (uint32_t i = sparse->first_entry[c]; i < sparse->first_entry[c + 1]; i++) {
            uint32_t target = sparse->target[i];
            if (order->components->of[target] == order->component) inside += sparse->probability[i];
            else outside += sparse->probability[i] * order->values[target];
        }
        double leaving = 1 - discount * inside;
        double prospect =
            leaving < 1e-12 ? -INFINITY : (sparse->reward[c] + discount * outside) / leaving;
        best = (outlook){SD_MAX(best.reward, sparse->reward[c]), SD_MAX(best.prospect, prospect)};
    }
    return best;
}

/* Queues the states whose prospects stand out, the best first, and finds a typical reward. */
static sd_status find_sources(sd_run *run, sd_ordering *order, sd_heap *sources, double *typical) {
    const sd_sparse *sparse = &order->problem->sparse;
    const uint32_t *range = order->components->first + order->component;
    const uint32_t *states = order->components->states + range[0], count = range[1] - range[0];
    double *prospects = NULL, least = INFINITY, most = -INFINITY, mean = 0, tolls = 0;
    SD_TRY(SD_RESIZE(run, prospects, count));
    for (uint32_t k = 0; k < count; k++) {
        outlook found = outlook_of(order, states[k]);
        prospects[k] = found.prospect;
        most = SD_MAX(most, found.prospect);
        mean += found.prospect / count;
        *typical += found.reward / count;
        if (found.prospect > -INFINITY) least = SD_MIN(least, found.prospect);
        else tolls += SD_MIN(found.reward, 0);
        SD_TRY(sd_tick(run, 2 + sparse->entries / sparse->states));
    }
    order->floor = isfinite(least + tolls) ? least + tolls : 0;
    double ordinary = isfinite(mean) ? mean + (most - mean) / 16 : -INFINITY;
    for (uint32_t k = 0; k < count; k++) {
        bool stands_out =
            prospects[k] > ordinary || (sources->count == 0 && !(prospects[k] < most));
        if (stands_out)
            SD_TRY(sd_heap_push(run, sources, (sd_heap_entry){-prospects[k], k, states[k]}));
        SD_TRY(sd_tick(run, 1));
    }
    sd_block_free(prospects);
    return SD_OK;
}

static void enlist(sd_ordering *order, uint32_t state) {
    if (order->position[state] != SD_NO_ID || order->components->of[state] != order->component)
        return;
    order->position[state] = order->count;
    order->states[order->count++] = state;
}

sd_status sd_order_component(sd_run *run, sd_ordering *order) {
    enum { AHEAD = 8 };
    const sd_inflow *inflow = order->inflow;
    const uint32_t *range = order->components->first + order->component, size = range[1] - range[0];
    double discount = order->problem->discount, typical = 0;
    sd_heap sources = {0};
    SD_TRY(SD_ALLOC(run, order->states, size));
    SD_TRY(find_sources(run, order, &sources, &typical));
    double worth = -sources.items[0].key; /* of a state at this level, roughly */
    for (uint32_t next = 0; order->count < size; order->levels++) {
        worth = discount < 1 ? discount * worth + typical : worth - fabs(typical);
        while (sources.count > 0 && (order->count == 0 || -sources.items[0].key >= worth)) {
            SD_TRY(sd_tick(run, 8));
            enlist(order, sd_heap_pop(&sources).id);
        }
        for (uint32_t end = order->count; next < end; next++) {
            const uint32_t *inlets = inflow->first + order->states[next];
            uint32_t soon = order->states[SD_MIN(next + AHEAD, order->count - 1)];
            __builtin_prefetch(inflow->inlets + inflow->first[soon]);
            for (uint32_t i = inlets[0]; i < inlets[1]; i++)
                enlist(order, inflow->owner[inflow->inlets[i].choice]);
            SD_TRY(sd_tick(run, 1 + inlets[1] - inlets[0]));
        }
    }
    SD_VEC_FREE(sources);
    return SD_OK;
}
