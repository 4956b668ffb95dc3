#include "model/csp/scaling.h"

#include <math.h>
#include <string.h>

#define ROUNDING 4e-15     /* what a constant may have lost to a few operations on doubles */
#define MOST_SCALE 1e9     /* of an exact scaling */
#define MOST_COMPARED 1e11 /* so that all the rounding of a long sum stays below half a unit */
#define MOST_SCALED 1e18
#define LEAST_PRECISION 1e6

typedef struct scaler {
    sd_csp_builder *builder;
    double unit; /* the scale */
    double most; /* of the magnitude of any part, scaled */
    bool rounds;
    /* Unless it rounds: 1 while all is exact; then what the scale lacks, or infinity. */
    double lacks;
    sd_state_table seen;       /* (node or table, factor) */
    SD_VEC(sd_csp_node) known; /* for each: its node in `count`, or its table with bounds */
} scaler;

/* By continued fractions. */
static double denominator_of(double value) {
    double before = 0, denominator = 1, rest = value - floor(value);
    while (denominator <= MOST_SCALE) {
        double scaled = value * denominator;
        if (fabs(scaled - nearbyint(scaled)) <= fabs(scaled) * ROUNDING) return denominator;
        double whole = floor(1 / rest), next = whole * denominator + before;
        rest = 1 / rest - whole;
        before = denominator;
        denominator = next;
    }
    return INFINITY;
}

static int64_t whole(scaler *s, double value) {
    if (!(fabs(value) < MOST_SCALED)) s->lacks = INFINITY;
    else if (!s->rounds && s->lacks == 1) s->lacks = denominator_of(value);
    return s->lacks == 1 ? (int64_t)nearbyint(value) : 0;
}

static double magnitude(const sd_csp_node *node) {
    return node->is_real ? fmax(-node->min.real, node->max.real)
                         : (double)SD_MAX(-node->min.integer, node->max.integer);
}

/* Returns SD_NO_ID on failure. A new entry is zeroed. */
static uint32_t recall(scaler *s, uint64_t subject, double factor) {
    uint64_t key[2] = {subject};
    uint32_t id = SD_NO_ID;
    sd_run *run = s->builder->scratch;
    memcpy(&key[1], &factor, sizeof factor);
    if (!sd_csp_builder_ok(s->builder, sd_state_table_add(run, &s->seen, key, &id)) ||
        (id == s->known.count &&
         !sd_csp_builder_ok(s->builder, SD_PUSH(run, s->known, (sd_csp_node){0}))))
        return SD_NO_ID;
    return id;
}

static sd_status scale_table(scaler *s, const sd_csp_table *table, double factor,
                             sd_csp_node *known) {
    size_t count = 1;
    sd_csp_table *scaled;
    sd_csp_value *cells;
    for (uint32_t i = 0; i < table->dimensions; i++) count *= table->extents[i];
    SD_TRY(sd_tick(s->builder->scratch, 4 * (int64_t)count));
    for (size_t i = 0; i < count && s->lacks == 1; i++) whole(s, table->cells[i].real * factor);
    if (s->lacks != 1) return SD_OK;
    SD_TRY(SD_ALLOC(s->builder->run, scaled, 1));
    SD_TRY(SD_ALLOC(s->builder->run, cells, count));
    for (size_t i = 0; i < count; i++)
        cells[i].integer = (int64_t)nearbyint(table->cells[i].real * factor);
    *scaled = (sd_csp_table){table->dimensions, table->extents, cells};
    sd_csp_interval bounds = sd_csp_bounds_of_cells(cells, count, false);
    *known = (sd_csp_node){.min = bounds.min, .max = bounds.max, .table = scaled};
    return SD_OK;
}

static uint32_t scale_lookup(scaler *s, const sd_csp_node *node, double factor) {
    uint32_t id = recall(s, ~(uint64_t)(uintptr_t)node->table, factor);
    if (id == SD_NO_ID) return s->builder->zero;
    sd_csp_node *known = &s->known.items[id];
    if (!known->table) sd_csp_builder_ok(s->builder, scale_table(s, node->table, factor, known));
    if (!known->table) return s->builder->zero;
    return sd_csp_make_lookup(s->builder, known->table, false,
                              (sd_csp_interval){known->min, known->max}, node->operands);
}

static uint32_t scale(scaler *s, uint32_t id, double factor);

/* IF, ELEMENT, MIN, MAX and ABS, for a positive factor. */
static uint32_t scale_choice(scaler *s, sd_csp_node node, double factor) {
    sd_csp_builder *builder = s->builder;
    uint32_t *operands;
    if (!sd_csp_builder_ok(builder, SD_ALLOC(builder->scratch, operands, node.count)))
        return builder->zero;
    for (uint32_t i = 0; i < node.count; i++) {
        bool is_real = sd_csp_node_at(builder, node.operands[i])->is_real;
        operands[i] = is_real ? scale(s, node.operands[i], factor) : node.operands[i];
    }
    if (node.op == SD_CSP_IF) return sd_csp_make_if(builder, operands[0], operands[1], operands[2]);
    return sd_csp_make(builder, (sd_csp_node){node.op, .count = node.count, .operands = operands});
}

static uint32_t round_whole(scaler *s, uint32_t id, double factor) {
    sd_csp_builder *builder = s->builder;
    if (!s->rounds) s->lacks = INFINITY;
    if (!s->rounds) return builder->zero;
    uint32_t product =
        sd_csp_make_binary(builder, SD_CSP_PRODUCT, id, sd_csp_make_real(builder, factor));
    return sd_csp_make_unary(builder, SD_CSP_ROUND, product);
}

/* Whether an integer may multiply what was rounded, which multiplies the error too. */
static bool may_multiply(const scaler *s, uint32_t integer) {
    return !s->rounds ||
           magnitude(sd_csp_node_at(s->builder, integer)) * LEAST_PRECISION <= s->unit;
}

static uint32_t scale_product(scaler *s, uint32_t id, const uint32_t *operands, double factor) {
    for (int i = 0; i < 2; i++) {
        const sd_csp_node *side = sd_csp_node_at(s->builder, operands[i]);
        if (side->op == SD_CSP_CONSTANT) return scale(s, operands[1 - i], factor * side->min.real);
    }
    for (int i = 0; i < 2; i++) {
        sd_csp_node side = *sd_csp_node_at(s->builder, operands[i]);
        if (side.op == SD_CSP_TO_REAL && may_multiply(s, side.operands[0]))
            return sd_csp_make_binary(s->builder, SD_CSP_PRODUCT, side.operands[0],
                                      scale(s, operands[1 - i], factor));
    }
    return round_whole(s, id, factor);
}

static uint32_t scale_anew(scaler *s, uint32_t id, double factor) {
    sd_csp_builder *builder = s->builder;
    sd_csp_node node = *sd_csp_node_at(builder, id);
    sd_csp_sum sum = sd_csp_sum_begin(builder);
    switch (node.op) {
    case SD_CSP_CONSTANT: return sd_csp_make_int(builder, whole(s, node.min.real * factor));
    case SD_CSP_TO_REAL:
        if (!may_multiply(s, node.operands[0]) && denominator_of(factor) != 1) break;
        return sd_csp_make_affine(builder, node.operands[0], whole(s, factor), 0);
    case SD_CSP_SUM:
        for (uint32_t i = 0; i < node.count; i++)
            sd_csp_sum_add(builder, &sum, scale(s, node.operands[i], factor), 1);
        return sd_csp_sum_end(builder, &sum);
    case SD_CSP_PRODUCT: return scale_product(s, id, node.operands, factor);
    case SD_CSP_DIVIDE: {
        const sd_csp_node *divisor = sd_csp_node_at(builder, node.operands[1]);
        if (divisor->op != SD_CSP_CONSTANT || divisor->min.real == 0) break;
        return scale(s, node.operands[0], factor / divisor->min.real);
    }
    case SD_CSP_LOOKUP: return scale_lookup(s, &node, factor);
    case SD_CSP_IF:
    case SD_CSP_ELEMENT:
    case SD_CSP_MIN:
    case SD_CSP_MAX:
    case SD_CSP_ABS:
        return sd_csp_make_affine(builder, scale_choice(s, node, fabs(factor)), factor < 0 ? -1 : 1,
                                  0);
    default: break;
    }
    return round_whole(s, id, factor);
}

/* An integer node that is `factor` times a real one. Meaningless unless `lacks` stays 1. */
static uint32_t scale(scaler *s, uint32_t id, double factor) {
    sd_csp_builder *builder = s->builder;
    if (!(magnitude(sd_csp_node_at(builder, id)) * fabs(factor) < s->most)) s->lacks = INFINITY;
    if (s->lacks != 1 || !sd_csp_builder_ok(builder, sd_check_stack(builder->scratch)))
        return builder->zero;
    uint32_t memo = recall(s, id, factor);
    if (memo == SD_NO_ID) return builder->zero;
    if (s->known.items[memo].count == 0) {
        uint32_t scaled = scale_anew(s, id, factor);
        s->known.items[memo].count = scaled + 1;
    }
    return s->known.items[memo].count - 1;
}

/* Scales each of some reals by `unit`. Returns what that lacks; 1 on success. */
static double attempt(scaler s, const uint32_t *reals, uint32_t *integers, int count) {
    s.lacks = 1;
    s.seen.words = 2;
    for (int i = 0; i < count; i++) integers[i] = scale(&s, reals[i], s.unit);
    sd_state_table_release(&s.seen);
    SD_VEC_FREE(s.known);
    /* An overflow here is no fault of the model's. */
    if (s.builder->status != SD_INVALID) return s.builder->status == SD_OK ? s.lacks : INFINITY;
    s.builder->status = SD_OK;
    return INFINITY;
}

/* Returns the least scale that is exact, or 0. */
static double scale_exactly(sd_csp_builder *builder, double most, const uint32_t *reals,
                            uint32_t *integers, int count) {
    for (double unit = 1; unit <= MOST_SCALE && builder->status == SD_OK;) {
        double lacks = attempt((scaler){builder, unit, most}, reals, integers, count);
        if (lacks == 1) return unit;
        unit *= lacks;
    }
    return 0;
}

uint32_t sd_csp_scale_cost(sd_csp_builder *builder, uint32_t real, double *scale) {
    uint32_t integer;
    *scale = scale_exactly(builder, MOST_SCALED, &real, &integer, 1);
    if (*scale > 0) return integer;
    double size = fmax(magnitude(sd_csp_node_at(builder, real)), 1e-200);
    *scale = pow(10, floor(log10(fmin(MOST_SCALE / fmin(size, 1), MOST_SCALED / size))));
    if (*scale >= LEAST_PRECISION && builder->status == SD_OK &&
        attempt((scaler){builder, *scale, MOST_SCALED, true}, &real, &integer, 1) == 1)
        return integer;
    *scale = 1;
    return real;
}

uint32_t sd_csp_compare_reals(sd_csp_builder *builder, sd_csp_op op, uint32_t a, uint32_t b) {
    uint32_t exact = sd_csp_make_binary(builder, op, a, b), sides[2];
    if (sd_csp_is_constant(builder, exact) ||
        scale_exactly(builder, MOST_COMPARED, (uint32_t[]){a, b}, sides, 2) == 0)
        return exact;
    if (op != SD_CSP_EQUAL)
        exact = sd_csp_make_binary(builder, SD_CSP_OR, exact,
                                   sd_csp_make_binary(builder, SD_CSP_LESS, sides[0], sides[1]));
    sd_csp_op needed = op == SD_CSP_EQUAL ? op : SD_CSP_LESS_EQUAL;
    return sd_csp_make_binary(builder, SD_CSP_AND, exact,
                              sd_csp_make_binary(builder, needed, sides[0], sides[1]));
}
