/* How near 0 a real can come without being 0, which its range cannot tell. */
#include "expr/term.h"

enum { MOST_DEPTH = 32, MOST_WORK = 1 << 20 };

/* Of the values other than 0: a bound below their magnitudes, and a power of two that divides them
 * all. Rounding keeps both true. 0 says nothing. */
typedef struct fineness {
    double least, grain;
} fineness;

static const fineness OF_ZERO = {INFINITY, INFINITY};

typedef struct walk {
    const sd_terms *terms;
    int64_t work;
} walk;

static fineness of_number(double number) {
    if (number == 0) return OF_ZERO;
    if (!isfinite(number)) return (fineness){0};
    int exponent;
    uint64_t digits = (uint64_t)ldexp(frexp(fabs(number), &exponent), 53);
    return (fineness){fabs(number), ldexp(1, exponent - 53 + __builtin_ctzll(digits))};
}

static fineness either(fineness a, fineness b) {
    return (fineness){fmin(a.least, b.least), fmin(a.grain, b.grain)};
}

static fineness of_term(walk *self, sd_term term, int depth);

/* Addends of one sign cannot cancel. */
static fineness of_sum(walk *self, sd_term term, int depth) {
    fineness all = OF_ZERO;
    bool may_rise = false, may_fall = false;
    for (bool is_link = true; is_link && self->work < MOST_WORK;) {
        const sd_term_node *link = sd_term_at(self->terms, term);
        is_link = link->op == SD_OP_REAL_ADD || link->op == SD_OP_REAL_SUB;
        sd_term addend = is_link ? link->b : term;
        sd_range range = sd_term_range(self->terms, addend);
        bool is_above = sd_real_of_bits(range.high) > 0, is_below = sd_real_of_bits(range.low) < 0;
        may_rise |= link->op == SD_OP_REAL_SUB ? is_below : is_above;
        may_fall |= link->op == SD_OP_REAL_SUB ? is_above : is_below;
        all = either(all, of_term(self, addend, depth));
        term = link->a;
    }
    return (fineness){may_rise && may_fall ? all.grain : all.least, all.grain};
}

static fineness of_table(walk *self, const sd_term_node *table) {
    fineness all = OF_ZERO;
    for (uint32_t i = 0; i < table->c && self->work < MOST_WORK; i++, self->work++)
        all = either(all, of_number(sd_real_of_bits(self->terms->numbers.items[table->b + i])));
    return all;
}

static fineness of_term(walk *self, sd_term term, int depth) {
    const sd_term_node *node = sd_term_at(self->terms, term);
    if (++self->work >= MOST_WORK || ++depth > MOST_DEPTH) return (fineness){0};
    switch (node->op) {
    case SD_OP_CONSTANT: return of_number(sd_real_of_bits(node->low));
    case SD_OP_TO_REAL: return (fineness){1, 1};
    case SD_OP_TABLE: return of_table(self, node);
    case SD_OP_REAL_ADD:
    case SD_OP_REAL_SUB: return of_sum(self, term, depth);
    case SD_OP_REAL_ABS: return of_term(self, node->a, depth);
    case SD_OP_SQRT: return (fineness){sqrt(of_term(self, node->a, depth).least)};
    case SD_OP_IF: return either(of_term(self, node->b, depth), of_term(self, node->c, depth));
    case SD_OP_REAL_MIN:
    case SD_OP_REAL_MAX:
        return either(of_term(self, node->a, depth), of_term(self, node->b, depth));
    case SD_OP_REAL_MUL: {
        fineness a = of_term(self, node->a, depth), b = of_term(self, node->b, depth);
        return (fineness){fmax(a.least * b.least, 0), fmax(a.grain * b.grain, 0)};
    }
    case SD_OP_REAL_DIV: {
        sd_range divisor = sd_term_range(self->terms, node->b);
        double most = fmax(-sd_real_of_bits(divisor.low), sd_real_of_bits(divisor.high));
        return (fineness){fmax(of_term(self, node->a, depth).least / most, 0)};
    }
    default: return (fineness){0};
    }
}

sd_status sd_term_least_size(const sd_terms *terms, sd_term real, double *least) {
    walk self = {terms};
    *least = of_term(&self, real, 0).least;
    if (self.work >= MOST_WORK || !isfinite(*least)) *least = 0;
    return sd_tick(terms->run, self.work);
}
