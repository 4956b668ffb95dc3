/* Compact-Table (Demeulenaere et al., CP 2016): the rows that are still possible are a sparse
 * bitset, and each value has a bitset of the rows that hold it. Domain consistent. */
#include "csp/engine/propagators/propagators.h"

#include <string.h>

typedef struct column {
    sd_domain *domain;
    uint64_t *supports; /* a bitset of rows for each rank */
    uint32_t *residues; /* by rank: the word in which a support was last found */
    uint64_t *seen;     /* the living values when the rows were last updated */
    uint64_t seen_size;
} column;

typedef struct table {
    sd_propagator base;
    column *columns;
    uint32_t count, words;
    size_t row_count;
    uint64_t *rows, *mask;
    uint32_t *order; /* the first `used` are the words that are not zero */
    uint64_t used;
    bool has_run;
} table;

static const uint64_t *supports(const table *self, const column *of, uint32_t rank) {
    return of->supports + (size_t)rank * self->words;
}

/* Sets the mask to the rows that hold the values gone since last time, or else the living ones. */
static void gather(sd_kernel *kernel, table *self, column *of, bool takes_gone) {
    const sd_domain *domain = of->domain;
    uint64_t used = self->used, *mask = memset(self->mask, 0, used * sizeof *mask);
    for (uint32_t word = 0; word < words_for(domain->count); word++) {
        uint64_t alive = domain->alive[word], gone = of->seen[word] & ~alive;
        for (uint64_t rest = takes_gone ? gone : alive; rest; rest &= rest - 1) {
            const uint64_t *held = supports(self, of, 64 * word + lowest_bit(rest));
            for (uint64_t i = 0; i < used; i++) mask[i] |= held[self->order[i]];
            kernel->work += 1 + used / 2;
        }
        if (!gone) continue;
        save(kernel, &of->seen[word]);
        of->seen[word] = alive;
    }
}

static void update(sd_kernel *kernel, table *self, column *of) {
    bool takes_gone = of->seen_size - of->domain->size < of->domain->size;
    gather(kernel, self, of, takes_gone);
    save(kernel, &of->seen_size);
    of->seen_size = of->domain->size;
    uint64_t used = self->used;
    for (uint64_t i = used; i-- > 0;) {
        uint32_t word = self->order[i];
        uint64_t kept = self->rows[word] & (takes_gone ? ~self->mask[i] : self->mask[i]);
        if (kept == self->rows[word]) continue;
        save(kernel, &self->rows[word]);
        self->rows[word] = kept;
        if (kept) continue;
        self->order[i] = self->order[--used];
        self->order[used] = word;
    }
    kernel->work += self->used;
    if (used != self->used) save(kernel, &self->used);
    self->used = used;
}

static bool is_supported(sd_kernel *kernel, const table *self, column *of, uint32_t rank) {
    const uint64_t *held = supports(self, of, rank);
    if (self->rows[of->residues[rank]] & held[of->residues[rank]]) return true;
    kernel->work += self->used / 2;
    for (uint64_t i = 0; i < self->used; i++)
        if (self->rows[self->order[i]] & held[self->order[i]]) {
            of->residues[rank] = self->order[i];
            return true;
        }
    return false;
}

/* Values removed here are in no possible row, so they count as seen. */
static bool filter(sd_kernel *kernel, table *self, uint32_t index) {
    column *of = &self->columns[index];
    kernel->work += of->domain->size;
    SD_EACH_ALIVE(rank, of->domain) {
        if (is_supported(kernel, self, of, rank)) continue;
        if (!infer(kernel, lowered(flag_of(of->domain, rank)), later(&self->base, index)))
            return false;
        save(kernel, &of->seen[rank / 64]);
        save(kernel, &of->seen_size);
        of->seen[rank / 64] &= ~bit(rank);
        of->seen_size--;
    }
    return true;
}

static bool propagate(sd_kernel *kernel, sd_propagator *base) {
    table *self = (table *)base;
    uint32_t changes = self->has_run ? 0 : 2, changed = 0;
    self->has_run = true;
    for (uint32_t i = 0; i < self->count && self->used > 0; i++) {
        if (self->columns[i].seen_size == self->columns[i].domain->size) continue;
        update(kernel, self, &self->columns[i]);
        changes++, changed = i;
    }
    if (self->used == 0) return infer(kernel, SD_FALSE, later(base, self->count));
    for (uint32_t i = 0; i < self->count && changes > 0; i++) {
        bool may_lose = self->columns[i].domain->size > 1 && (changes > 1 || i != changed);
        if (may_lose && !filter(kernel, self, i)) return false;
    }
    return true;
}

/* Takes out of the mask the rows that hold a value (or that do not), and tells if there were any.
 */
static bool strike(sd_kernel *kernel, table *self, const uint64_t *held, uint64_t inversion) {
    uint64_t struck = 0;
    for (uint32_t word = 0; word < self->words; word++) {
        struck |= self->mask[word] & (held[word] ^ inversion);
        self->mask[word] &= ~(held[word] ^ inversion);
    }
    kernel->work += 1 + self->words / 2;
    return struck != 0;
}

static void fill(uint64_t *set, size_t count) {
    memset(set, 0xff, words_for(count) * sizeof *set);
    if (count % 64) set[count / 64] = bit((uint32_t)count) - 1;
}

/* Covers the rows that held the value (in a conflict, all rows) with choices, then removals. */
static void explain(sd_kernel *kernel, sd_propagator *base, sd_literal literal, uint32_t data,
                    uint32_t time) {
    table *self = (table *)base;
    if (data == self->count) fill(self->mask, self->row_count);
    else
        memcpy(self->mask, supports(self, &self->columns[data], kernel->lists[literal.side].rank),
               self->words * sizeof *self->mask);
    for (uint32_t i = 0; i < self->count; i++) {
        const column *of = &self->columns[i];
        uint32_t rank = i == data ? SD_NO_ID : chosen_at(kernel, of->domain, time);
        if (rank != SD_NO_ID && strike(kernel, self, supports(self, of, rank), UINT64_MAX))
            premise(kernel, raised(flag_of(of->domain, rank)));
    }
    for (uint32_t i = 0; i < self->count; i++) {
        const column *of = &self->columns[i];
        if (i == data || chosen_at(kernel, of->domain, time) != SD_NO_ID) continue;
        for (uint32_t rank = 0; rank < of->domain->count; rank++) {
            sd_literal gone = lowered(flag_of(of->domain, rank));
            if (was_true(kernel, gone, time) && strike(kernel, self, supports(self, of, rank), 0))
                premise(kernel, gone);
        }
    }
}

static bool add_column(sd_kernel *kernel, table *self, uint32_t index, sd_domain *domain,
                       const uint32_t *rows) {
    column *of = &self->columns[index];
    *of = (column){.domain = domain, .seen_size = domain->count};
    if (sd_tick(kernel->run, (int64_t)self->row_count) != SD_OK ||
        !SD_NEW(kernel, of->supports, (size_t)domain->count * self->words) ||
        !SD_NEW(kernel, of->residues, domain->count) ||
        !SD_NEW(kernel, of->seen, words_for(domain->count)))
        return false;
    fill(of->seen, domain->count);
    for (size_t row = 0; row < self->row_count; row++)
        of->supports[(size_t)rows[row * self->count + index] * self->words + row / 64] |=
            bit((uint32_t)row);
    sd_kernel_subscribe(kernel, &self->base, domain->side, SD_ON_VALUE);
    return true;
}

void sd_post_table(sd_kernel *kernel, sd_domain **domains, uint32_t count, const uint32_t *rows,
                   size_t row_count) {
    static const sd_propagator_type type = {propagate, explain, SD_CHEAP};
    table *self = sd_kernel_propagator(kernel, &type, sizeof *self);
    if (!self) return;
    self->count = count;
    self->row_count = row_count;
    self->used = self->words = words_for(row_count);
    if (!SD_NEW(kernel, self->columns, count) || !SD_NEW(kernel, self->rows, self->words) ||
        !SD_NEW(kernel, self->mask, self->words) || !SD_NEW(kernel, self->order, self->words))
        return;
    fill(self->rows, row_count);
    for (uint32_t word = 0; word < self->words; word++) self->order[word] = word;
    for (uint32_t i = 0; i < count; i++)
        if (!add_column(kernel, self, i, domains[i], rows)) return;
}
