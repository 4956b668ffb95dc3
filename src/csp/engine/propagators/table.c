/* Compact-Table (Demeulenaere et al., CP 2016): the rows that are still possible are a sparse
 * bitset, and each value has a bitset of the rows that hold it. Domain consistent.
 *
 * The bitsets come in blocks of 256 rows, which vector instructions take at once. Each run stacks a
 * new copy of the blocks that are not empty, so backtracking has only their place to restore.
 *
 * Once few rows are left, it is quicker to go through them than through the values (Ullmann's
 * simple tabular reduction). If a block has a bit for each value, the stack then lists the rows,
 * each as the set of its values, after the union of them all. */
#include "csp/engine/propagators/propagators.h"

enum {
    BLOCK_WORDS = 4,
    BLOCK_ROWS = 64 * BLOCK_WORDS,
    LOOSE_SUPPORTS = 2,
    MOST_LISTED = 128,
    FEW_PARTS = 8, /* are looked through faster than a support is looked up */
};

typedef uint64_t block __attribute__((vector_size(8 * BLOCK_WORDS), aligned(8)));
typedef uint64_t half __attribute__((vector_size(4 * BLOCK_WORDS)));

/* Some possible rows, and by value the rows of that block that hold it. */
typedef struct part {
    block rows;
    const block *supports; /* after these come the values of each row, in `row_words` each */
} part;

typedef struct column {
    sd_domain *domain;
    size_t first;   /* its ranks are the table's values from this one on */
    uint64_t *seen; /* the living values when the rows were last updated */
    block lane;     /* its values as a set; they lie in one word */
    uint32_t place; /* of rank 0 there */
} column;

/* Revises a table while it is loose: after the others, and for as long as that pays. */
typedef struct deputy {
    sd_propagator base;
    struct table *table;
} deputy;

typedef struct table {
    sd_propagator base;
    deputy *deputy;
    bool (*revise)(sd_kernel *kernel, struct table *self);
    column *columns;
    uint32_t count, block_count;
    uint32_t row_words;                    /* of a set of values; 0 if the rows are never listed */
    size_t row_count, value_count, stride; /* the latter from one block's supports to the next's */
    block *supports;                       /* by block, then value */
    uint32_t *residues; /* by value: the place of the part in which it was last supported */
    part *unexplained;  /* scratch */
    SD_VEC(part) stack;
    SD_VEC(block) lists;
    uint64_t top;   /* where the possible rows start in the stack, times 2^32, plus their parts */
    uint64_t list;  /* likewise in the lists, or 0 while they are too many */
    double density; /* the share of all combinations that are rows */
    bool has_run;
} table;

SD_INLINE bool meet(const block *one, const block *other) {
    union {
        block whole;
        half halves[2];
    } both = {*one & *other};
    half folded = both.halves[0] | both.halves[1];
    return (folded[0] | folded[1]) != 0;
}

SD_INLINE bool remove_values(sd_kernel *kernel, table *self, uint32_t index, uint32_t word,
                             uint64_t lost) {
    for (; lost; lost &= lost - 1)
        if (!infer(kernel,
                   lowered(flag_of(self->columns[index].domain, 64 * word + lowest_bit(lost))),
                   later(&self->base, index)))
            return false;
    return true;
}

/* Makes a list the current one, and removes the values that are not in its union. */
SD_INLINE bool adopt_list(sd_kernel *kernel, table *self, size_t start, uint32_t count) {
    if (count == 0) return infer(kernel, SD_FALSE, later(&self->base, self->count));
    save(kernel, &self->list);
    self->list = (uint64_t)start << 32 | count;
    const uint64_t *held = (const uint64_t *)&self->lists.items[start];
    for (uint32_t i = 0; i < self->count; i++) {
        const column *of = &self->columns[i];
        uint64_t lost = of->domain->alive[0] & ~(held[of->place / 64] >> of->place % 64);
        if (!remove_values(kernel, self, i, 0, lost)) return false;
    }
    return true;
}

SD_INLINE bool revise_list(sd_kernel *kernel, table *self) {
    uint32_t count = (uint32_t)self->list, kept = 0;
    size_t start = self->list >> 32, next = kernel->level > 0 ? start + 1 + count : start;
    block gone = {0}, held = {0};
    for (const column *of = self->columns; of < self->columns + self->count; of++)
        gone |= of->lane & ~of->domain->alive[0] << of->place % 64;
    if (!meet(&gone, &self->lists.items[start])) return true;
    if (SD_RESERVE(kernel->run, self->lists, next + 1 + count) != SD_OK) return false;
    block *from = self->lists.items + start + 1, *to = self->lists.items + next + 1;
    for (uint32_t i = 0; i < count; i++) {
        to[kept] = from[i];
        kept += !meet(&from[i], &gone);
    }
    for (uint32_t i = 0; i < kept; i++) held |= to[i];
    to[-1] = held;
    kernel->work += 2 + count / 4;
    return adopt_list(kernel, self, next, kept);
}

SD_INLINE bool are_few(const table *self, const part *parts, uint32_t count) {
    if (self->row_words == 0 || count > MOST_LISTED) return false;
    int rows = 0;
    for (const part *own = parts; own < parts + count; own++)
        for (int word = 0; word < BLOCK_WORDS; word++)
            rows += __builtin_popcountll(own->rows[word]);
    return rows <= MOST_LISTED;
}

/* The words past `row_words` hold rubbish, which no column reads. */
SD_INLINE bool start_list(sd_kernel *kernel, table *self, const part *parts, uint32_t count) {
    if (SD_RESERVE(kernel->run, self->lists, 1 + MOST_LISTED) != SD_OK) return false;
    block *to = self->lists.items + 1, held = {0};
    uint32_t listed = 0;
    for (const part *own = parts; own < parts + count; own++) {
        const uint64_t *values = (const uint64_t *)(own->supports + self->value_count);
        for (size_t word = 0; word < BLOCK_WORDS; word++)
            for (uint64_t rest = own->rows[word]; rest; rest &= rest - 1)
                held |= to[listed++] =
                    *(const block *)(values + (64 * word + lowest_bit(rest)) * self->row_words);
    }
    to[-1] = held;
    kernel->work += 2 * count + listed / 2;
    return adopt_list(kernel, self, 0, listed);
}

/* Adds to `held` the rows that hold some of 64 values. */
SD_INLINE void gather(block *held, const block *supports, uint64_t values) {
    for (; values; values &= values - 1) *held |= supports[lowest_bit(values)];
}

/* Copies the rows whose value in a column lives. Returns how many parts they take. */
SD_INLINE uint32_t update(sd_kernel *kernel, const column *of, const part *from, uint32_t count,
                          part *to) {
    const uint64_t *alive = of->domain->alive;
    uint32_t words = words_for(of->domain->count), gone = 0, kept = 0;
    for (uint32_t word = 0; word < words; word++)
        gone += (uint32_t)__builtin_popcountll(of->seen[word] & ~alive[word]);
    uint64_t takes_gone = gone < of->domain->size ? UINT64_MAX : 0;
    for (const part *own = from; own < from + count; own++) {
        block held = {0};
        for (uint32_t word = 0; word < words; word++)
            gather(&held, own->supports + of->first + 64 * (size_t)word,
                   alive[word] ^ (of->seen[word] & takes_gone));
        block rows = own->rows & (held ^ takes_gone);
        to[kept].supports = own->supports;
        to[kept].rows = rows;
        kept += meet(&rows, &rows);
    }
    for (uint32_t word = 0; word < words; word++) {
        if (of->seen[word] != alive[word]) save(kernel, &of->seen[word]);
        of->seen[word] = alive[word];
    }
    kernel->work += 2 + (uint64_t)count * (2 + SD_MIN(gone, of->domain->size)) / 4;
    return kept;
}

/* Those of 64 values, from `first` on, that no part supports. */
SD_INLINE uint64_t find_unsupported(sd_kernel *kernel, table *self, const part *parts,
                                    uint32_t count, size_t first, uint64_t values) {
    uint32_t *residues = self->residues + first, tests = 0;
    for (uint64_t rest = count > FEW_PARTS ? values : 0; rest; rest &= rest - 1, tests++) {
        const part *own = &parts[SD_MIN(residues[lowest_bit(rest)], count - 1)];
        values ^= (uint64_t)meet(&own->rows, &own->supports[first + lowest_bit(rest)])
                  << lowest_bit(rest);
    }
    for (uint32_t place = 0; place < count && values; place++) {
        const block rows = parts[place].rows, *supports = parts[place].supports + first;
        for (uint64_t rest = values; rest; rest &= rest - 1, tests++) {
            values ^= (uint64_t)meet(&rows, &supports[lowest_bit(rest)]) << lowest_bit(rest);
            residues[lowest_bit(rest)] = place;
        }
    }
    kernel->work += 1 + tests / 3;
    return values;
}

/* Values removed here are in no possible row, so they count as seen. */
SD_INLINE bool filter(sd_kernel *kernel, table *self, const part *parts, uint32_t count,
                      uint32_t index) {
    const column *of = &self->columns[index];
    for (uint32_t word = 0; word < words_for(of->domain->count); word++) {
        uint64_t lost = find_unsupported(kernel, self, parts, count, of->first + 64 * (size_t)word,
                                         of->domain->alive[word]);
        if (lost) save(kernel, &of->seen[word]);
        of->seen[word] &= ~lost;
        if (!remove_values(kernel, self, index, word, lost)) return false;
    }
    return true;
}

SD_INLINE bool has_changed(const column *of) {
    uint64_t gone = of->seen[0] ^ of->domain->alive[0];
    for (uint32_t word = 1; word < words_for(of->domain->count); word++)
        gone |= of->seen[word] ^ of->domain->alive[word];
    return gone != 0;
}

SD_INLINE bool revise(sd_kernel *kernel, table *self) {
    if (self->list) return revise_list(kernel, self);
    uint32_t changes = self->has_run ? 0 : 2, changed = 0, count = (uint32_t)self->top;
    size_t start = self->top >> 32, next = kernel->level > 0 ? start + count : start;
    if (SD_RESERVE(kernel->run, self->stack, next + count) != SD_OK) return false;
    part *parts = self->stack.items + start;
    self->has_run = true;
    for (uint32_t i = 0; i < self->count; i++) {
        if (!has_changed(&self->columns[i])) continue;
        count = update(kernel, &self->columns[i], parts, count, self->stack.items + next);
        parts = self->stack.items + next;
        changes++, changed = i;
    }
    if (count == 0) return infer(kernel, SD_FALSE, later(&self->base, self->count));
    if (changes == 0) return true;
    if (are_few(self, parts, count)) return start_list(kernel, self, parts, count);
    save(kernel, &self->top);
    self->top = (uint64_t)next << 32 | count;
    for (uint32_t i = 0; i < self->count; i++) {
        bool may_lose = self->columns[i].domain->size > 1 && (changes > 1 || i != changed);
        if (may_lose && !filter(kernel, self, parts, count, i)) return false;
    }
    return true;
}

static bool revise_portably(sd_kernel *kernel, table *self) { return revise(kernel, self); }

#ifdef __x86_64__
__attribute__((target("avx2,bmi,bmi2,popcnt"))) static bool revise_widely(sd_kernel *kernel,
                                                                          table *self) {
    return revise(kernel, self);
}
#endif

/* Whether each value would have several rows left, if those were spread evenly. */
static bool is_loose(const table *self) {
    double rows = self->density;
    uint32_t widest = 1;
    for (const column *of = self->columns; of < self->columns + self->count; of++) {
        rows *= of->domain->size;
        widest = SD_MAX(widest, of->domain->size);
    }
    return rows > LOOSE_SUPPORTS * widest;
}

static bool propagate(sd_kernel *kernel, sd_propagator *base) {
    table *self = (table *)base;
    if (!is_loose(self)) return self->revise(kernel, self);
    sd_kernel_wake(kernel, &self->deputy->base);
    return true;
}

static bool propagate_loose(sd_kernel *kernel, sd_propagator *base) {
    table *self = ((deputy *)base)->table;
    return self->revise(kernel, self);
}

/* Keeps those of the parts' rows that lack a value (or that hold it). Tells if that is not all. */
static bool strike(sd_kernel *kernel, part *parts, uint32_t *count, size_t value,
                   uint64_t inversion) {
    block struck = {0};
    uint32_t kept = 0;
    for (const part *own = parts, *end = parts + *count; own < end; own++) {
        block hit = own->rows & (own->supports[value] ^ inversion), rest = own->rows ^ hit;
        parts[kept] = (part){rest, own->supports};
        kept += meet(&rest, &rest);
        struck |= hit;
    }
    kernel->work += 1 + *count;
    *count = kept;
    return meet(&struck, &struck);
}

static void fill(uint64_t *set, size_t count) {
    for (size_t word = 0; word < count / 64; word++) set[word] = UINT64_MAX;
    if (count % 64) set[count / 64] = bit((uint32_t)count) - 1;
}

static void fill_part(const table *self, uint32_t index, part *whole) {
    *whole = (part){.supports = self->supports + index * self->stride};
    fill((uint64_t *)&whole->rows,
         SD_MIN(self->row_count - (size_t)index * BLOCK_ROWS, BLOCK_ROWS));
}

/* Covers the rows that held the value (in a conflict, all rows) with choices, then removals. */
static void explain(sd_kernel *kernel, sd_propagator *base, sd_literal literal, uint32_t data,
                    uint32_t time) {
    table *self = (table *)base;
    part *parts = self->unexplained;
    uint32_t count = self->block_count;
    for (uint32_t i = 0; i < count; i++) fill_part(self, i, &parts[i]);
    if (data < self->count)
        strike(kernel, parts, &count, self->columns[data].first + kernel->lists[literal.side].rank,
               UINT64_MAX);
    for (uint32_t i = 0; i < self->count; i++) {
        const column *of = &self->columns[i];
        uint32_t rank = i == data ? SD_NO_ID : chosen_at(kernel, of->domain, time);
        if (rank != SD_NO_ID && strike(kernel, parts, &count, of->first + rank, UINT64_MAX))
            premise(kernel, raised(flag_of(of->domain, rank)));
    }
    for (uint32_t i = 0; i < self->count; i++) {
        const column *of = &self->columns[i];
        if (i == data || chosen_at(kernel, of->domain, time) != SD_NO_ID) continue;
        for (uint32_t rank = 0; rank < of->domain->count && count > 0; rank++) {
            sd_literal gone = lowered(flag_of(of->domain, rank));
            if (was_true(kernel, gone, time) && strike(kernel, parts, &count, of->first + rank, 0))
                premise(kernel, gone);
        }
    }
}

static bool add_column(sd_kernel *kernel, table *self, column *added, sd_domain *domain) {
    *added = (column){domain, self->value_count};
    if (!SD_NEW(kernel, added->seen, words_for(domain->count))) return false;
    fill(added->seen, domain->count);
    self->value_count += domain->count;
    self->density /= domain->count;
    sd_kernel_subscribe(kernel, &self->base, domain->side, SD_ON_VALUE);
    return true;
}

/* Returns how many words a set of values takes, or 0 if a block cannot hold one. */
static uint32_t place_columns(table *self) {
    uint32_t end = 0;
    for (column *of = self->columns; of < self->columns + self->count; of++) {
        of->place = end % 64 + of->domain->count > 64 ? 64 * words_for(end) : end;
        end = of->place + of->domain->count;
        if (of->domain->count > 64 || end > BLOCK_ROWS) return 0;
        of->lane[of->place / 64] = of->seen[0] << of->place % 64;
    }
    return words_for(end);
}

static void add_rows(sd_kernel *kernel, table *self, const uint32_t *ranks) {
    for (uint32_t index = 0; index < self->block_count; index++) {
        block *supports = self->supports + index * self->stride;
        uint64_t *values = (uint64_t *)(supports + self->value_count);
        size_t count = SD_MIN(self->row_count - (size_t)index * BLOCK_ROWS, BLOCK_ROWS);
        if (sd_tick(kernel->run, (int64_t)count * self->count) != SD_OK) return;
        fill_part(self, index, &self->stack.items[index]);
        for (uint32_t row = 0; row < count; row++, values += self->row_words)
            for (const column *of = self->columns; of < self->columns + self->count; of++) {
                uint32_t rank = *ranks++;
                ((uint64_t *)&supports[of->first + rank])[row / 64] |= bit(row);
                if (self->row_words) values[of->place / 64] |= bit(of->place + rank);
            }
    }
}

void sd_post_table(sd_kernel *kernel, sd_domain **domains, uint32_t count, const uint32_t *rows,
                   size_t row_count) {
    static const sd_propagator_type type = {propagate, explain, SD_CHEAP};
    static const sd_propagator_type loose = {propagate_loose, NULL, SD_COSTLY, SD_WHILE_IT_PRUNES};
    table *self = sd_kernel_propagator(kernel, &type, sizeof *self);
    if (!self || !SD_NEW(kernel, self->columns, count)) return;
    if (!(self->deputy = sd_kernel_propagator(kernel, &loose, sizeof *self->deputy))) return;
    self->deputy->table = self;
    self->revise = revise_portably;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"))
        self->revise = revise_widely;
#endif
    self->density = (double)row_count;
    self->count = count;
    self->row_count = row_count;
    self->top = self->block_count = (uint32_t)((row_count + BLOCK_ROWS - 1) / BLOCK_ROWS);
    for (uint32_t i = 0; i < count; i++)
        if (!add_column(kernel, self, &self->columns[i], domains[i])) return;
    self->row_words = place_columns(self);
    size_t listed_words = SD_MIN(row_count, BLOCK_ROWS) * self->row_words;
    self->stride =
        self->value_count + listed_words / BLOCK_WORDS + 2; /* a row is read as a block */
    if (SD_NEW(kernel, self->supports, self->block_count * self->stride) &&
        SD_NEW(kernel, self->residues, self->value_count) &&
        SD_NEW(kernel, self->unexplained, self->block_count) &&
        SD_RESERVE(kernel->run, self->stack, self->block_count + 1) == SD_OK)
        add_rows(kernel, self, rows);
}
