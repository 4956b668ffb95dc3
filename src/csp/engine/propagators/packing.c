/* Whether the open items can still fit the bins (Shaw, "A constraint for bin packing", CP 2004).
 * A bin can take at most the largest sum of its candidates that fits. What it cannot take becomes
 * an item of its own, so that all bins are alike, and dual feasible functions (Fekete and Schepers,
 * 2001) then bound how many are needed. It finds conflicts only. */
#include "csp/engine/propagators/propagators.h"

enum { SUM_WORDS = 32, ROUNDINGS = 6, MOST_THRESHOLDS = 1024 };

typedef struct packing {
    sd_propagator base;
    const sd_item *items;
    const int64_t *capacities;
    uint32_t item_count, bin_count;
    int64_t *sizes; /* scratch: of the open items, then of what each bin cannot take */
} packing;

/* The largest sum of a bin's candidates within `room`; or for much room, a bound on it. */
static int64_t best_fill(sd_kernel *kernel, const packing *self, uint32_t bin, int64_t room) {
    uint64_t sums[SUM_WORDS] = {1};
    int64_t total = 0, words = room / 64 + 1;
    for (const sd_item *item = self->items; item < self->items + self->item_count; item++) {
        if (item->size > room || !is_open(kernel, raised(item->flags[bin]))) continue;
        total += item->size;
        int64_t skip = item->size / 64, shift = item->size % 64;
        for (int64_t word = words - 1; words <= SUM_WORDS && word >= skip; word--) {
            uint64_t carry = word > skip && shift ? sums[word - skip - 1] >> (64 - shift) : 0;
            sums[word] |= sums[word - skip] << shift | carry;
        }
        kernel->work += (uint64_t)SD_MIN(words, SUM_WORDS);
        if (words <= SUM_WORDS ? has_bit(sums, (uint32_t)room) : total >= room) return room;
    }
    if (words > SUM_WORDS) return total;
    while (!has_bit(sums, (uint32_t)room)) room--;
    return room;
}

/* Items below `least` count for nothing, and those that leave less than it for a whole bin. The
 * rest count in full, or if `parts` is not 0, rounded down to so many parts of a bin. */
static uint32_t bins_filled(const int64_t *sizes, uint32_t count, int64_t capacity, int64_t least,
                            int64_t parts) {
    int64_t total = 0, whole = parts ? parts * (parts + 1) : capacity;
    for (uint32_t i = 0; i < count; i++) {
        int64_t size = sizes[i] > capacity - least ? capacity : sizes[i];
        if (size < least) continue;
        int64_t scaled = size * (parts + 1);
        if (!parts) total += size;
        else total += scaled / capacity * (scaled % capacity ? parts + 1 : parts);
    }
    return (uint32_t)((total + whole - 1) / whole);
}

uint32_t sd_packing_bins_needed(const int64_t *sizes, uint32_t count, int64_t capacity,
                                uint64_t *work) {
    uint32_t needed = 0;
    for (uint32_t i = 0; i < count; i += 1 + count / MOST_THRESHOLDS) {
        if (2 * sizes[i] > capacity || (i > 0 && sizes[i] == sizes[i - 1])) continue;
        uint32_t filled = bins_filled(sizes, count, capacity, sizes[i], 0);
        needed = SD_MAX(needed, filled);
        *work += count / 2;
    }
    for (int64_t parts = 0; parts < ROUNDINGS; parts++) {
        uint32_t filled = bins_filled(sizes, count, capacity, 0, parts);
        needed = SD_MAX(needed, filled);
        *work += count;
    }
    return needed;
}

static bool may_fit(sd_kernel *kernel, packing *self) {
    uint32_t open = 0;
    for (const sd_item *item = self->items; item < self->items + self->item_count; item++)
        if (item->domain->size > 1) self->sizes[open++] = item->size;
    int64_t *fills = self->sizes + open, capacity = 0;
    for (uint32_t bin = 0; open > 0 && bin < self->bin_count; bin++) {
        int64_t room = self->capacities[bin];
        for (const sd_item *item = self->items; item < self->items + self->item_count; item++)
            if (is_true(kernel, raised(item->flags[bin]))) room -= item->size;
        fills[bin] = best_fill(kernel, self, bin, SD_MAX(room, 0));
        capacity = SD_MAX(capacity, fills[bin]);
    }
    kernel->work += (uint64_t)self->item_count * self->bin_count / 2;
    if (capacity == 0) return open == 0;
    for (uint32_t bin = 0; bin < self->bin_count; bin++) fills[bin] = capacity - fills[bin];
    return sd_packing_bins_needed(self->sizes, open + self->bin_count, capacity, &kernel->work) <=
           self->bin_count;
}

static bool propagate(sd_kernel *kernel, sd_propagator *base) {
    packing *self = (packing *)base;
    return may_fit(kernel, self) || infer(kernel, SD_FALSE, later(base, 0));
}

static void explain(sd_kernel *kernel, sd_propagator *base, sd_literal literal, uint32_t data,
                    uint32_t time) {
    const packing *self = (packing *)base;
    for (const sd_item *item = self->items; item < self->items + self->item_count; item++)
        for (uint32_t bin = 0; bin < self->bin_count; bin++) {
            sd_literal chosen = raised(item->flags[bin]);
            if (is_true(kernel, chosen)) premise(kernel, chosen);
            else if (item->domain->size > 1 && is_false(kernel, chosen))
                premise(kernel, negation(chosen));
        }
}

void sd_post_packing(sd_kernel *kernel, const sd_item *items, uint32_t item_count,
                     const int64_t *capacities, uint32_t bin_count) {
    static const sd_propagator_type type = {propagate, explain, SD_COSTLY, SD_WHILE_IT_PRUNES};
    packing *self = sd_kernel_propagator(kernel, &type, sizeof *self);
    if (!self) return;
    *self = (packing){self->base, items, capacities, item_count, bin_count};
    if (!SD_NEW(kernel, self->sizes, item_count + bin_count)) return;
    for (uint32_t i = 0; i < item_count; i++)
        sd_kernel_subscribe(kernel, &self->base, items[i].domain->side, SD_ON_VALUE);
}
