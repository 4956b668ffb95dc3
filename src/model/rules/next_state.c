#include "model/rules/next_state.h"

#include "expr/term/bits.h"

enum { MAX_MOVES = 8, MAX_WORDS_STORED = 8 };

/* How a write is applied, from the cheapest and earliest on. */
enum {
    TOGETHER,  /* to distinct known cells */
    IN_TURN,   /* each to a known word */
    IN_MEMORY, /* after the words have been stored */
};

/* Bits of an old word that all move by one distance. */
typedef struct move {
    sd_term source;
    int distance;
    uint64_t mask;
} move;

/* Cells that all take one code, each if its own condition holds. */
typedef struct fill {
    sd_term code, starts; /* a bit at the start of each cell that takes it */
    uint64_t mask;
} fill;

/* How the writes to a variable have been applied so far. */
typedef struct sd_variable_writes {
    uint8_t method; /* of those that cannot be applied together */
    bool has_late, are_all_late;
    uint32_t late_layer;
} variable_writes;

/* A new word is `((old & ~cleared & ~dropped) ^ flipped | inserted | moves) + added`. */
typedef struct sd_word_change {
    bool is_changed;
    uint64_t written, cleared, flipped;
    fill filling; /* still to be added to `dropped` and `inserted` */
    sd_term dropped, inserted, added;
    move moves[MAX_MOVES];
    uint32_t move_count;
    sd_term result;
} change;

static void accumulate(sd_terms *terms, sd_op op, sd_term *total, sd_term term, int shift) {
    *total = sd_term_op(terms, op, *total, sd_term_shift(terms, term, shift));
}

/* Updates a cell where it lies, if its new code is its old one with a simple change. */
static bool adjust(sd_terms *terms, change *word, sd_term old, sd_term code, uint64_t mask,
                   int shift) {
    sd_term_node node = sd_term_get(terms, code);
    sd_term other = node.a == old ? node.b : node.a;
    bool has_old = node.op < SD_OP_CONSTANT && (node.a == old || node.b == old);
    if (code == old) return true;
    if (!has_old) return false;
    if (mask == 1 && (node.op == SD_OP_NOT || (node.op == SD_OP_SUB && node.a == SD_TRUE)))
        word->flipped |= UINT64_C(1) << shift;
    else if (node.op == SD_OP_ADD) accumulate(terms, SD_OP_ADD, &word->added, other, shift);
    else if (node.op == SD_OP_SUB && node.a == old)
        accumulate(terms, SD_OP_SUB, &word->added, other, shift);
    else if (mask == 1 && node.op == SD_OP_AND)
        accumulate(terms, SD_OP_BIT_OR, &word->dropped, sd_term_not(terms, other), shift);
    else if (mask == 1 && node.op == SD_OP_OR)
        accumulate(terms, SD_OP_BIT_OR, &word->inserted, other, shift);
    else return false;
    return true;
}

static bool add_move(sd_terms *terms, change *word, sd_term code, uint64_t mask, int shift) {
    sd_field_bits field;
    if (!sd_term_is_field(terms, code, &field) || (field.mask & ~mask)) return false;
    move wanted = {field.word, shift - (int)field.shift};
    uint32_t i = 0;
    while (i < word->move_count &&
           (word->moves[i].source != wanted.source || word->moves[i].distance != wanted.distance))
        i++;
    if (i == MAX_MOVES) return false;
    if (i == word->move_count) word->moves[word->move_count++] = wanted;
    word->moves[i].mask |= field.mask << shift;
    return true;
}

static void end_fill(sd_terms *terms, change *word) {
    fill it = word->filling;
    accumulate(terms, SD_OP_BIT_OR, &word->dropped,
               sd_term_with(terms, SD_OP_MUL, it.starts, (int64_t)it.mask), 0);
    accumulate(terms, SD_OP_BIT_OR, &word->inserted,
               sd_term_op(terms, SD_OP_MUL, it.starts, it.code), 0);
    word->filling = (fill){0};
}

static void write_together(sd_state_builder *self, change *word, const sd_write *write, int shift) {
    sd_terms *terms = self->eval->terms;
    uint64_t mask = write->packing->mask;
    sd_term old = sd_layout_code_term(self->eval, self->layout, 0, write->packing, write->offset);
    sd_term code = sd_term_if(terms, write->when, write->code, old);
    if (mask == UINT64_MAX) {
        word->cleared = mask;
        word->inserted = code;
        return;
    }
    if (adjust(terms, word, old, code, mask, shift)) return;
    sd_term_node choice = sd_term_get(terms, code);
    if (choice.op == SD_OP_IF && (choice.b == old || choice.c == old)) {
        sd_term taken = choice.c == old ? choice.b : choice.c;
        sd_term when = choice.c == old ? choice.a : sd_term_not(terms, choice.a);
        if (word->filling.code != taken || word->filling.mask != mask) end_fill(terms, word);
        word->filling = (fill){taken, word->filling.starts, mask};
        accumulate(terms, SD_OP_BIT_OR, &word->filling.starts, when, shift);
        return;
    }
    word->cleared |= mask << shift;
    if (sd_term_is_constant(terms, code))
        word->flipped |= ((uint64_t)sd_term_at(terms, code)->low & mask) << shift;
    else if (!add_move(terms, word, code, mask, shift))
        accumulate(terms, SD_OP_BIT_OR, &word->inserted, code, shift);
}

static sd_term without(sd_terms *terms, sd_term word, sd_term bits) {
    return sd_term_op(terms, SD_OP_BIT_AND, word, sd_term_with(terms, SD_OP_BIT_XOR, bits, -1));
}

static sd_term combine(sd_state_builder *self, uint32_t index) {
    sd_terms *terms = self->eval->terms;
    change *word = &self->changes[index];
    end_fill(terms, word);
    if (word->cleared == UINT64_MAX && !word->flipped && !word->move_count) return word->inserted;
    uint64_t kept = word->cleared ? self->layout->used[index] & ~word->cleared : UINT64_MAX;
    sd_term result = sd_term_with(
        terms, SD_OP_BIT_AND, sd_layout_word_term(terms, self->layout, 0, index), (int64_t)kept);
    result = sd_term_with(terms, SD_OP_BIT_XOR, without(terms, result, word->dropped),
                          (int64_t)word->flipped);
    result = sd_term_op(terms, SD_OP_BIT_OR, result, word->inserted);
    for (const move *part = word->moves; part < word->moves + word->move_count; part++) {
        sd_term moved =
            sd_term_with(terms, SD_OP_BIT_AND, sd_term_shift(terms, part->source, part->distance),
                         (int64_t)part->mask);
        result = sd_term_op(terms, SD_OP_BIT_OR, result, moved);
    }
    return sd_term_op(terms, SD_OP_ADD, result, word->added);
}

/* A write, as bits in a word. */
typedef struct placed {
    sd_cell_place place;
    bool has_known_word;
    uint32_t word; /* if known */
} placed;

static placed place_write(sd_terms *terms, const sd_write *write) {
    placed made = {sd_layout_place_cell(terms, write->packing, sd_value_term(terms, write->offset),
                                        write->reach)};
    made.has_known_word = sd_term_is_constant(terms, made.place.word);
    if (made.has_known_word)
        made.word = write->packing->word + (uint32_t)sd_term_at(terms, made.place.word)->low;
    return made;
}

static sd_term in_place(sd_terms *terms, const sd_write *write, placed where, sd_term code) {
    return write->packing->bits == 64
               ? code
               : sd_term_op(terms, SD_OP_SHIFT_LEFT, code, where.place.shift);
}

static void write_in_turn(sd_state_builder *self, const sd_write *write) {
    sd_terms *terms = self->eval->terms;
    placed where = place_write(terms, write);
    sd_term *result = &self->changes[where.word].result;
    sd_term mask = in_place(terms, write, where, sd_term_int(terms, (int64_t)write->packing->mask));
    bool fills = write->code == sd_term_int(terms, (int64_t)write->packing->mask);
    sd_term written =
        sd_term_op(terms, SD_OP_BIT_OR, fills ? *result : without(terms, *result, mask),
                   in_place(terms, write, where, write->code));
    *result = sd_term_if(terms, write->when, written, *result);
}

static void write_in_memory(sd_state_builder *self, const sd_write *write) {
    sd_terms *terms = self->eval->terms;
    placed where = place_write(terms, write);
    sd_term mask = in_place(terms, write, where, sd_term_int(terms, (int64_t)write->packing->mask));
    sd_code_block block = sd_code_if(self->coder, write->when);
    sd_code_patch(self->coder, write->packing->word, sd_placement_words(write->packing),
                  where.place.word, mask, in_place(terms, write, where, write->code));
    sd_code_end_if(self->coder, block);
}

static variable_writes *writes_of(const sd_state_builder *self, const sd_write *write) {
    return &self->variables[write->packing->variable->index];
}

/* The writes of one layer agree, so one to a known cell may overtake the others. */
static uint8_t choose_method(sd_state_builder *self, const sd_write *write, placed where) {
    variable_writes *own = writes_of(self, write);
    if (!write->offset.is_term) {
        uint64_t cell = write->packing->mask
                        << sd_term_at(self->eval->terms, where.place.shift)->low;
        own->are_all_late |= (own->has_late && own->late_layer != write->layer) ||
                             (self->changes[where.word].written & cell);
        if (!own->are_all_late) {
            self->changes[where.word].written |= cell;
            return TOGETHER;
        }
    }
    if (!own->has_late) own->late_layer = write->layer;
    own->has_late = true;
    return own->method;
}

static sd_status change_words(sd_state_builder *self, const sd_write *writes, uint32_t count) {
    sd_terms *terms = self->eval->terms;
    for (const sd_write *write = writes; write < writes + count; write++) {
        bool is_in_word = write->packing->bits < 64 && place_write(terms, write).has_known_word;
        uint8_t *method = &writes_of(self, write)->method;
        *method = is_in_word && *method != IN_MEMORY ? IN_TURN : IN_MEMORY;
    }
    for (uint32_t i = 0; i < count; i++) {
        SD_TRY(sd_tick(terms->run, 16));
        placed where = place_write(terms, &writes[i]);
        if (terms->failed) return SD_STOPPED;
        bool is_empty = writes[i].packing->bits == 0;
        self->methods.items[i] = is_empty ? TOGETHER : choose_method(self, &writes[i], where);
        if (is_empty || self->methods.items[i] == IN_MEMORY) continue;
        change *word = &self->changes[where.word];
        if (!word->is_changed) SD_TRY(SD_PUSH(terms->run, self->changed, where.word));
        word->is_changed = true;
        if (self->methods.items[i] == TOGETHER)
            write_together(self, word, &writes[i], (int)sd_term_at(terms, where.place.shift)->low);
    }
    for (size_t i = 0; i < self->changed.count; i++)
        self->changes[self->changed.items[i]].result = combine(self, self->changed.items[i]);
    for (uint32_t i = 0; i < count; i++)
        if (self->methods.items[i] == IN_TURN) write_in_turn(self, &writes[i]);
    return terms->failed ? SD_STOPPED : SD_OK;
}

static void store_word(sd_state_builder *self, uint32_t index) {
    const change *word = &self->changes[index];
    sd_term value = word->is_changed
                        ? word->result
                        : sd_layout_word_term(self->eval->terms, self->layout, 0, index);
    sd_code_store(self->coder, 1, index * sizeof(sd_word), sizeof(sd_word), value);
}

sd_status sd_code_next_state(sd_state_builder *self, const sd_write *writes, uint32_t count) {
    uint32_t words = self->layout->words;
    if (!self->changes) {
        SD_TRY(SD_ALLOC(self->eval->run, self->changes, words));
        SD_TRY(SD_ALLOC(self->eval->run, self->variables, self->layout->scope->variables.count));
    }
    SD_TRY(SD_RESERVE(self->eval->run, self->methods, count));
    if (count > 0) SD_TRY(change_words(self, writes, count));
    bool copies = words - self->changed.count > MAX_WORDS_STORED;
    if (copies) sd_code_copy(self->coder, words);
    for (uint32_t i = 0; i < (copies ? self->changed.count : words); i++)
        store_word(self, copies ? self->changed.items[i] : i);
    for (uint32_t i = 0; i < count; i++)
        if (self->methods.items[i] == IN_MEMORY) write_in_memory(self, &writes[i]);
    for (uint32_t i = 0; i < count; i++) *writes_of(self, &writes[i]) = (variable_writes){0};
    while (self->changed.count > 0)
        self->changes[self->changed.items[--self->changed.count]] = (change){0};
    return SD_OK;
}
