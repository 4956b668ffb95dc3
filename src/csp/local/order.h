/* csp/local/order.h: variables that moves keep in a permutation, so that their `all_different` or
 * `circuit` always holds. No variable is in two orders. */
#pragma once
#include "csp/local/state.h"

typedef struct sd_local_order {
    /* In a tour, item i is a place, and its variable holds the item that follows it. Otherwise the
     * variable at each position holds the item's value, and positions past `count` are spare. */
    bool is_tour;
    bool ascends; /* its variables are in the order declared */
    uint32_t count, size;
    uint32_t *variables; /* `count` of them */
    sd_csp_domain pool;  /* the value of each item */
    uint32_t *items;     /* by position; `size` of them */
    uint32_t *positions; /* by item */

    /* If the order affects the cost only through neighbours round a cycle: the cost of each pair,
     * at `from * size + to`, and each item's nearest others. Otherwise NULL. */
    double *arcs;
    uint32_t *nearest, nearest_count;
    bool is_symmetric;
} sd_local_order;

typedef struct sd_local_seat {
    uint32_t order; /* SD_NO_ID if the variable is in none */
    uint32_t index; /* among the order's variables */
} sd_local_seat;

typedef struct sd_local_orders {
    SD_VEC(sd_local_order) list;
    sd_local_seat *seats; /* by variable */
} sd_local_orders;

/* Finds the orders, and marks their constraints as kept. Call it before sd_local_link. */
sd_status sd_local_find_orders(sd_local_state *state, sd_local_orders *orders);
/* arcs.c: sets `arcs` if the cost has that form. Overwrites the state's values. */
sd_status sd_local_find_arcs(sd_local_state *state, const sd_local_orders *orders, uint32_t index);

/* The variable that a position decides, or SD_NO_ID if it is spare, and its value. */
static inline uint32_t sd_local_order_reads(const sd_local_order *order, uint32_t position,
                                            sd_csp_value *value) {
    if (order->is_tour) {
        value->integer = order->items[position + 1 < order->size ? position + 1 : 0];
        return order->variables[order->items[position]];
    }
    value->integer = sd_csp_domain_at(&order->pool, order->items[position]);
    return position < order->count ? order->variables[position] : SD_NO_ID;
}

static inline void sd_local_order_swap(sd_local_order *order, uint32_t a, uint32_t b) {
    uint32_t first = order->items[a], second = order->items[b];
    order->items[a] = second;
    order->items[b] = first;
    order->positions[first] = b;
    order->positions[second] = a;
}
