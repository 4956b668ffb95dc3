#include "core/budget.h"

#include <stdint.h>

sd_budget sd_process_budget = {.limit = SIZE_MAX};

bool sd_budget_charge(sd_budget *budget, size_t bytes) {
    if (!budget) return true;
    size_t used = budget->used;
    do {
        if (used > budget->limit || bytes > budget->limit - used) return false;
    } while (!atomic_compare_exchange_weak(&budget->used, &used, used + bytes));
    if (!sd_budget_charge(budget->parent, bytes)) {
        budget->used -= bytes;
        return false;
    }
    if (used + bytes > budget->peak)
        atomic_store_explicit(&budget->peak, used + bytes, memory_order_relaxed);
    return true;
}

void sd_budget_refund(sd_budget *budget, size_t bytes) {
    for (; budget; budget = budget->parent) budget->used -= bytes;
}

size_t sd_budget_left(const sd_budget *budget) {
    size_t least = SIZE_MAX;
    for (; budget; budget = budget->parent) {
        size_t used = budget->used, left = used < budget->limit ? budget->limit - used : 0;
        if (left < least) least = left;
    }
    return least;
}
