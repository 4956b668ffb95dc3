#include "csp/engine/search/rents.h"

#include "csp/engine/kernel/sort.h"
#include "csp/engine/propagators/propagators.h"

#include <string.h>

enum { TRIES_PER_BIN = 2 };

typedef struct lease {
    sd_kernel *kernel;
    const sd_packing *packing;
    bool *is_rented; /* by bin */
    sd_keyed *rents;
    uint32_t count;
} lease;

static bool is_shut(const lease *self, uint32_t bin) {
    const sd_packing *packing = self->packing;
    for (uint32_t i = 0; i < packing->item_count; i++) {
        sd_domain *domain = domain_of(self->kernel, variable_side(packing->variables[i]));
        self->kernel->work++;
        if (!domain ||
            !is_false(self->kernel, raised(choice_flag((sd_choice){domain}, packing->values[bin]))))
            return false;
    }
    return true;
}

/* Takes a flag of the cost as the rent of one bin that it shuts. Returns false if it cannot fall.
 */
static bool try_lowering(lease *self, sd_term term) {
    sd_kernel *kernel = self->kernel;
    uint32_t bin = 0, end = self->packing->bin_count;
    sd_kernel_descend(kernel);
    bool may_fall = !is_halted(kernel) &&
                    infer(kernel, lowered(term.side), (sd_reason){SD_BY_CHOICE}) &&
                    sd_kernel_propagate(kernel);
    while (may_fall && bin < end && (self->is_rented[bin] || !is_shut(self, bin))) bin++;
    sd_kernel_backtrack(kernel, 0);
    if (may_fall && bin < end) {
        self->is_rented[bin] = true;
        self->rents[self->count++] = (sd_keyed){term.weight, bin};
    }
    return may_fall;
}

/* A free bin counts as the largest, with an item in it that makes up the difference. */
static sd_status count_rented(const lease *self, uint32_t *least) {
    const sd_packing *packing = self->packing;
    int64_t *sizes, largest = packing->largest;
    uint32_t count = packing->item_count;
    SD_TRY(SD_ALLOC(self->kernel->run, sizes, count + packing->bin_count));
    memcpy(sizes, packing->sizes, count * sizeof *sizes);
    for (uint32_t bin = 0; bin < packing->bin_count; bin++)
        if (!self->is_rented[bin]) sizes[count++] = largest - packing->capacities[bin];
    uint32_t needed = sd_packing_bins_needed(sizes, count, largest, &self->kernel->work);
    *least = needed - SD_MIN(needed, count - packing->item_count);
    return SD_OK;
}

sd_status sd_rents_bound(sd_csp_program *program, const sd_packing *packing, int64_t *bound) {
    sd_kernel *kernel = &program->kernel;
    lease self = {kernel, packing};
    sd_wide total = program->objective_offset;
    uint32_t least;
    SD_TRY(SD_ALLOC(kernel->run, self.is_rented, packing->bin_count));
    SD_TRY(SD_ALLOC(kernel->run, self.rents, packing->bin_count));
    for (uint32_t i = 0, tries = 0; i < program->objective.count; i++) {
        sd_term term = program->objective.items[i];
        bool is_tried = is_flag(kernel, term.side) && tries++ < TRIES_PER_BIN * packing->bin_count;
        bool must_rise = is_tried && !try_lowering(&self, term);
        total += (sd_wide)term.weight * (kernel->lower[term.side] + must_rise);
        if (is_halted(kernel)) return SD_STOPPED;
    }
    SD_TRY(count_rented(&self, &least));
    SD_TRY(sd_sort_keyed(kernel->run, self.rents, self.count));
    for (uint32_t i = 0; i < SD_MIN(least, self.count); i++) total += self.rents[i].key;
    *bound = clamp_bound(total);
    return SD_OK;
}
