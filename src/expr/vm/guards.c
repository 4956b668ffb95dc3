/* A row of guards, in which a test that several neighbours share is made once, around them all. So
 * an empty square skips all the moves of its piece, and a blocked one the rest of a ray. */
#include "expr/vm/coder.h"

enum { MAX_CONJUNCTS = 24, LEAST_SHARERS = 3 };

/* A guard, as tests that must all hold. Those of the blocks around it are taken out. */
typedef struct conjunction {
    sd_term tests[MAX_CONJUNCTS];
    uint32_t count;
    bool is_whole;
} conjunction;

typedef struct row {
    sd_coder *coder;
    const sd_term *guards;
    conjunction *parts;
    sd_guarded_fn *write;
    void *context;
} row;

/* Adds at most `room` tests, and at least one. */
static void add_tests(sd_terms *terms, sd_term test, bool truth, uint32_t room, conjunction *into) {
    sd_term_node node = *sd_term_at(terms, test);
    if (node.op == SD_OP_NOT) {
        add_tests(terms, node.a, !truth, room, into);
    } else if (room > 1 && node.op == (truth ? SD_OP_AND : SD_OP_OR)) {
        uint32_t before = into->count;
        add_tests(terms, node.a, truth, room - 1, into);
        add_tests(terms, node.b, truth, room - (into->count - before), into);
    } else {
        into->tests[into->count++] = truth ? test : sd_term_not(terms, test);
    }
}

static uint32_t place_of(const conjunction *all, sd_term test) {
    uint32_t place = 0;
    while (place < all->count && all->tests[place] != test) place++;
    return place;
}

static void take_out(conjunction *all, sd_term test) {
    uint32_t place = place_of(all, test);
    memmove(all->tests + place, all->tests + place + 1, (--all->count - place) * sizeof test);
    all->is_whole = false;
}

/* Where the guards from `first` on stop having a test. */
static uint32_t end_of_sharing(const row *self, uint32_t first, uint32_t end, sd_term test) {
    while (first < end && place_of(&self->parts[first], test) < self->parts[first].count) first++;
    return first;
}

/* Takes out the tests that all these guards have, and returns their conjunction. */
static sd_term take_shared(const row *self, uint32_t first, uint32_t end) {
    conjunction own = self->parts[first];
    sd_term shared = SD_TRUE;
    for (const sd_term *test = own.tests; test < own.tests + own.count; test++) {
        if (end_of_sharing(self, first, end, *test) < end) continue;
        for (uint32_t i = first; i < end; i++) take_out(&self->parts[i], *test);
        shared = sd_term_op(self->coder->terms, SD_OP_AND, shared, *test);
    }
    return shared;
}

static sd_term what_remains(const row *self, uint32_t index) {
    const conjunction *own = &self->parts[index];
    sd_term rest = own->is_whole ? self->guards[index] : SD_TRUE;
    for (uint32_t i = 0; !own->is_whole && i < own->count; i++)
        rest = sd_term_op(self->coder->terms, SD_OP_AND, rest, own->tests[i]);
    return rest;
}

static sd_status write_run(const row *self, uint32_t first, uint32_t end) {
    for (uint32_t next; first < end; first = next) {
        const conjunction *own = &self->parts[first];
        next = first;
        for (uint32_t i = 0; i < own->count && next < end; i++) {
            uint32_t last = end_of_sharing(self, first, end, own->tests[i]);
            next = SD_MAX(next, last);
        }
        SD_TRY(sd_tick(self->coder->run, 16 * (int64_t)(next - first + 1)));
        if (next - first < LEAST_SHARERS) {
            SD_TRY(self->write(self->context, first, what_remains(self, first)));
            next = first + 1;
            continue;
        }
        sd_code_block block = sd_code_if(self->coder, take_shared(self, first, next));
        SD_TRY(write_run(self, first, next));
        sd_code_end_if(self->coder, block);
    }
    return SD_OK;
}

sd_status sd_code_guarded(sd_coder *coder, const sd_term *guards, uint32_t count,
                          sd_guarded_fn *write, void *context) {
    row self = {coder, guards, NULL, write, context};
    SD_TRY(SD_ALLOC(coder->run, self.parts, count));
    for (uint32_t i = 0; i < count; i++) {
        SD_TRY(sd_tick(coder->run, 8));
        self.parts[i].is_whole = true;
        add_tests(coder->terms, guards[i], true, MAX_CONJUNCTS, &self.parts[i]);
    }
    return write_run(&self, 0, count);
}
