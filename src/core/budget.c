#include "core/budget.h"

#include <stdint.h>

sd_budget sd_process_budget = {.limit = SIZE_MAX};

#define SMALL_CHILD (2 * SD_MEGABYTE)

static bool charge(sd_budget *budget, size_t bytes, size_t child_holds) {
    if (!budget) return true;
    size_t used = budget->used;
    size_t limit = budget->limit - (child_holds > SMALL_CHILD ? budget->headroom : 0);
    do {
        if (used > limit || bytes > limit - used) return false;
    } while (!atomic_compare_exchange_weak(&budget->used, &used, used + bytes));
    if (!charge(budget->parent, bytes, used + bytes)) {
        budget->used -= bytes;
        return false;
    }
    if (used + bytes > budget->peak)
        atomic_store_explicit(&budget->peak, used + bytes, memory_order_relaxed);
    return true;
}

bool sd_budget_charge(sd_budget *budget, size_t bytes) { return charge(budget, bytes, 0); }

void sd_budget_refund(sd_budget *budget, size_t bytes) {
    for (; budget; budget = budget->parent) budget->used -= bytes;
}

size_t sd_budget_left(const sd_budget *budget) {
    size_t least = SIZE_MAX;
    for (; budget; budget = budget->parent) {
        size_t used = budget->used, limit = budget->limit - budget->headroom;
        size_t left = used < limit ? limit - used : 0;
        if (left < least) least = left;
    }
    return least;
}
