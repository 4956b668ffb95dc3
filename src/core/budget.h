/* core/budget.h: a count of bytes with a cap. A charge must fit every budget up the chain, so a
 * request is held to its own limit and all requests together to the process's. Thread-safe. */
#pragma once
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

#define SD_MEGABYTE ((size_t)1 << 20)

typedef struct sd_budget {
    struct sd_budget *parent;
    size_t limit; /* changed only while no other thread uses the budget */
    /* The last bytes under the limit are kept for direct charges and for children that hold little,
     * so that big solves cannot crowd out small ones. */
    size_t headroom;
    atomic_size_t used;
    atomic_size_t peak;
} sd_budget;

/* The root of every chain. It has no cap until the program sets one. */
extern sd_budget sd_process_budget;

/* Returns false, charging nothing, if `bytes` do not fit. */
bool sd_budget_charge(sd_budget *budget, size_t bytes);
void sd_budget_refund(sd_budget *budget, size_t bytes);
/* The largest charge that would succeed now, leaving headroom aside. */
size_t sd_budget_left(const sd_budget *budget);
