#include "expr/term/store.h"

#include "core/hash.h"

/* Neighbouring constants, and neighbouring cells, have neighbouring slots. A probe steps over such
 * a run. */
enum { FIRST_TERMS = 64, FIRST_SLOTS = 256, RUN = 64, PROBE_STEP = RUN + 1 };

SD_INLINE uint32_t hash_node(const sd_term_node *node) {
    uint32_t a = node->op == SD_OP_CONSTANT ? node->a % RUN : 0,
             b = node->op == SD_OP_CELL ? node->b % RUN : 0;
    uint64_t operands = (uint64_t)(node->a - a) << 32 | (node->b - b);
    uint64_t rest = (uint64_t)node->c << 16 | (uint64_t)node->op << 8 | node->is_real;
    return (uint32_t)sd_hash_word(operands + rest * UINT64_C(0x9e3779b97f4a7c15)) + a + b;
}

/* A slot holds a node's hash above its number plus 1, or 0. Terms that are gone are left out. */
static sd_status rehash(sd_terms *terms, size_t size) {
    if (size > UINT32_MAX) return sd_run_stop(terms->run, SD_STOP_MEMORY);
    uint64_t *slots = NULL;
    SD_TRY(SD_RESIZE(terms->run, slots, size));
    terms->hashed = 0;
    for (size_t i = 0; terms->slots && i <= terms->mask; i++) {
        if (i % 4096 == 0 && sd_tick(terms->run, 4096) != SD_OK) {
            sd_block_free(slots);
            return SD_STOPPED;
        }
        if ((uint32_t)terms->slots[i] - 1 >= terms->nodes.count) continue;
        size_t place = terms->slots[i] >> 32 & (size - 1);
        while (slots[place]) place = (place + PROBE_STEP) & (size - 1);
        slots[place] = terms->slots[i];
        terms->hashed++;
    }
    sd_block_free(terms->slots);
    terms->slots = slots;
    terms->mask = (uint32_t)(size - 1);
    return SD_OK;
}

static bool succeeds(sd_terms *terms, sd_status status) {
    terms->failed |= status != SD_OK;
    return !terms->failed;
}

static sd_status make_room(sd_terms *terms) {
    SD_TRY(SD_RESERVE(terms->run, terms->nodes, terms->nodes.count + FIRST_TERMS));
    return SD_RESIZE(terms->run, terms->users, terms->nodes.capacity);
}

/* These two go by members, which keeps a node that is being made out of memory. */
SD_INLINE bool is_node(const sd_terms *terms, sd_term term, const sd_term_node *node) {
    const sd_term_node *known = sd_term_at(terms, term);
    return !((known->a ^ node->a) | (known->b ^ node->b) | (known->c ^ node->c) |
             (uint32_t)((known->op ^ node->op) | (known->is_real ^ node->is_real)));
}

SD_INLINE sd_term append(sd_terms *terms, const sd_term_node *node) {
    if (terms->nodes.count == terms->nodes.capacity && !succeeds(terms, make_room(terms)))
        return SD_FALSE;
    terms->users[terms->nodes.count] = (sd_first_users){{0}};
    sd_term_node *added = &terms->nodes.items[terms->nodes.count];
    added->op = node->op, added->is_real = node->is_real;
    added->a = node->a, added->b = node->b, added->c = node->c;
    added->low = node->low, added->high = node->high;
    return (sd_term)terms->nodes.count++;
}

SD_INLINE sd_term intern_by_hash(sd_terms *terms, const sd_term_node *node) {
    if (terms->failed) return SD_FALSE;
    uint32_t hash = hash_node(node), place = hash & terms->mask;
    for (; terms->slots[place]; place = (place + PROBE_STEP) & terms->mask) {
        sd_term term = (uint32_t)terms->slots[place] - 1;
        if (terms->slots[place] >> 32 == hash && is_node(terms, term, node)) return term;
    }
    sd_term term = append(terms, node);
    terms->slots[place] = (uint64_t)hash << 32 | (term + 1);
    if (++terms->hashed < terms->mask / 2) return term;
    return succeeds(terms, rehash(terms, 4 * ((size_t)terms->mask + 1))) ? term : SD_FALSE;
}

/* An operation is filed with its latest operand, whose entry is likely to be in the cache. Only
 * when that is full does it go to the hash table. */
SD_INLINE sd_term intern_operation(sd_terms *terms, const sd_term_node *node) {
    if (terms->failed) return SD_FALSE;
    sd_term latest = SD_MAX(node->a, SD_MAX(node->b, node->c));
    for (size_t i = 0; i < SD_COUNT(terms->users->terms); i++) {
        sd_term user = terms->users[latest].terms[i];
        if (user && is_node(terms, user, node)) return user;
        if (user) continue;
        user = append(terms, node);
        return terms->users[latest].terms[i] = user;
    }
    return intern_by_hash(terms, node);
}

sd_term sd_term_intern(sd_terms *terms, sd_term_node node) {
    bool is_operation = node.op < SD_OP_CONSTANT || node.op == SD_OP_IF;
    return is_operation ? intern_operation(terms, &node) : intern_by_hash(terms, &node);
}

sd_term sd_term_plain(sd_terms *terms, sd_op op, sd_term a, sd_term b, int64_t low, int64_t high) {
    return intern_operation(terms,
                            &(sd_term_node){(uint8_t)op, sd_op_gives_real(op), a, b, 0, low, high});
}

sd_term sd_term_narrow(sd_terms *terms, sd_term term, sd_range range) {
    sd_term_node *node = &terms->nodes.items[term];
    if (node->op == SD_OP_CONSTANT) return term;
    node->low = SD_MAX(node->low, range.low);
    node->high = SD_MIN(node->high, range.high);
    return node->low == node->high ? sd_term_int(terms, node->low) : term;
}

SD_INLINE sd_term constant(sd_terms *terms, int64_t bits, bool is_real) {
    return intern_by_hash(terms, &(sd_term_node){SD_OP_CONSTANT, is_real, (uint32_t)bits,
                                                 (uint32_t)((uint64_t)bits >> 32), 0, bits, bits});
}

sd_status sd_terms_init(sd_run *run, sd_terms *terms) {
    *terms = (sd_terms){.run = run};
    succeeds(terms, rehash(terms, FIRST_SLOTS));
    for (int64_t truth = 0; truth <= 1; truth++) constant(terms, truth, false);
    return terms->failed ? SD_STOPPED : SD_OK;
}

sd_status sd_terms_truncate(sd_terms *terms, sd_term count) {
    terms->nodes.count = count;
    for (sd_first_users *users = terms->users; users < terms->users + count; users++)
        for (size_t i = 0; i < SD_COUNT(users->terms); i++)
            if (users->terms[i] >= count) users->terms[i] = 0;
    size_t size = FIRST_SLOTS; /* for as many as there were, which are likely to come again */
    while (size / 4 < terms->hashed && size <= terms->mask) size *= 2;
    return succeeds(terms, rehash(terms, size)) ? SD_OK : SD_STOPPED;
}

sd_term sd_term_int(sd_terms *terms, int64_t value) {
    return (uint64_t)value <= 1 ? (sd_term)value : constant(terms, value, false);
}

sd_term sd_term_real(sd_terms *terms, double value) {
    return constant(terms, sd_bits_of_real(value), true);
}

/* The position that an index reads. */
static uint32_t position(int64_t index, uint32_t count) {
    return (uint64_t)index < count ? (uint32_t)index : 0;
}

sd_term sd_term_known_cell(sd_terms *terms, uint32_t cell, sd_range range, bool is_real) {
    return intern_by_hash(terms,
                          &(sd_term_node){SD_OP_CELL, is_real, 0, cell, 0, range.low, range.high});
}

sd_term sd_term_cell(sd_terms *terms, uint32_t first, uint32_t count, sd_term index, sd_range range,
                     bool is_real) {
    if (sd_term_is_constant(terms, index))
        return sd_term_known_cell(terms, first + position(sd_term_at(terms, index)->low, count),
                                  range, is_real);
    return sd_term_intern(
        terms, (sd_term_node){SD_OP_CELL_AT, is_real, index, first, count, range.low, range.high});
}

sd_lookup sd_lookup_make(sd_terms *terms, const int64_t *numbers, uint32_t count, bool is_real) {
    size_t first = terms->numbers.count;
    sd_lookup table = {(uint32_t)first, count, is_real, {numbers[0], numbers[0]}};
    if (first + count > UINT32_MAX) succeeds(terms, sd_run_stop(terms->run, SD_STOP_MEMORY));
    if (!succeeds(terms, SD_RESERVE(terms->run, terms->numbers, first + count))) return table;
    for (uint32_t i = 0; i < count && succeeds(terms, sd_tick(terms->run, 1)); i++) {
        terms->numbers.items[terms->numbers.count++] = numbers[i];
        table.range = sd_range_join(table.range, (sd_range){numbers[i], numbers[i]}, is_real);
    }
    return table;
}

/* Whether a short table is `numbers[0] + index * step` wherever `index` may lie. */
static bool is_linear(const sd_terms *terms, sd_lookup table, sd_range index, int64_t *step) {
    const int64_t *numbers = terms->numbers.items + table.first;
    if (table.is_real || table.count < 2 || index.low < 0 || index.high >= table.count ||
        table.range.low < INT32_MIN || table.range.high > INT32_MAX)
        return false;
    *step = numbers[1] - numbers[0];
    for (uint32_t i = 2; i < table.count; i++)
        if (numbers[i] - numbers[i - 1] != *step) return false;
    return true;
}

sd_term sd_term_table(sd_terms *terms, sd_lookup table, sd_term index) {
    if (terms->failed) return SD_FALSE;
    sd_range reach = sd_term_range(terms, index);
    if (reach.low == reach.high || (!table.is_real && table.range.low == table.range.high)) {
        uint32_t place = table.first + position(reach.low, table.count);
        return constant(terms, terms->numbers.items[place], table.is_real);
    }
    int64_t step;
    if (is_linear(terms, table, reach, &step))
        return sd_term_with(terms, SD_OP_ADD, sd_term_with(terms, SD_OP_MUL, index, step),
                            terms->numbers.items[table.first]);
    return sd_term_intern(terms, (sd_term_node){SD_OP_TABLE, table.is_real, index, table.first,
                                                table.count, table.range.low, table.range.high});
}

static sd_term with_list(sd_terms *terms, sd_term_node node, const sd_term *items) {
    size_t first = terms->lists.count;
    if (first + node.c > UINT32_MAX) succeeds(terms, sd_run_stop(terms->run, SD_STOP_MEMORY));
    /* An empty list takes a place too, so that no two custom terms are equal. */
    if (!succeeds(terms, SD_RESERVE(terms->run, terms->lists, first + node.c + 1))) return SD_FALSE;
    terms->lists.items[first] = SD_FALSE;
    for (uint32_t i = 0; i < node.c; i++) terms->lists.items[first + i] = items[i];
    terms->lists.count += SD_MAX(node.c, 1);
    node.b = (uint32_t)first;
    return sd_term_intern(terms, node);
}

sd_term sd_term_element(sd_terms *terms, const sd_term *items, uint32_t count, sd_term index) {
    if (count == 1 || sd_term_is_constant(terms, index))
        return items[position(sd_term_at(terms, index)->low, count)];
    if (count == 2)
        return sd_term_if(terms, sd_term_op(terms, SD_OP_EQ, index, SD_TRUE), items[1], items[0]);
    bool is_real = sd_term_at(terms, items[0])->is_real;
    sd_range range = sd_term_range(terms, items[0]);
    for (uint32_t i = 1; i < count; i++)
        range = sd_range_join(range, sd_term_range(terms, items[i]), is_real);
    return with_list(terms,
                     (sd_term_node){SD_OP_ELEMENT, is_real, index, 0, count, range.low, range.high},
                     items);
}

sd_term sd_term_custom(sd_terms *terms, uint32_t tag, const sd_term *items, uint32_t count) {
    return with_list(terms, (sd_term_node){SD_OP_CUSTOM, false, tag, 0, count, 0, 1}, items);
}

int64_t sd_term_compute(const sd_terms *terms, sd_term term, const int64_t *values,
                        const int64_t *cells) {
    const sd_term_node *node = sd_term_at(terms, term);
    switch (node->op) {
    case SD_OP_CONSTANT: return node->low;
    case SD_OP_CELL: return cells[node->b];
    case SD_OP_CELL_AT: return cells[node->b + position(values[node->a], node->c)];
    case SD_OP_TABLE: return terms->numbers.items[node->b + position(values[node->a], node->c)];
    case SD_OP_ELEMENT:
        return values[terms->lists.items[node->b + position(values[node->a], node->c)]];
    case SD_OP_IF: return values[values[node->a] ? node->b : node->c];
    default: return sd_op_apply(node->op, values[node->a], values[node->b]);
    }
}
