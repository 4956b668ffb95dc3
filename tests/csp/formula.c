#include "formula.h"

#include <stdlib.h>

// clang-format off
enum {
    CONSTANT, VARIABLE, INDEX, X_AT_INDEX,
    ADD, SUBTRACT, MULTIPLY, DIVIDE, MODULO, SQUARE, POWER, NEGATE, ABS, MIN, MAX, SUM, CHOOSE,
    EITHER, LOOKUP, MATRIX, PICK, FLOOR, CEIL, ROUND, TRUNCATE, PRICE, ELEMENT, COUNT,
    EQUAL, UNEQUAL, LESS, AT_MOST, BETWEEN, IN, NOT_IN, DECIMALS, DECIMALS_EQUAL, ROOT, IS_COLOUR,
    NOT, AND, OR, SAME,
    DIFFERENT, DIFFERENT_BUT_ZERO, TABLE, NO_OVERLAP, CUMULATIVE, CIRCUIT,
};
// clang-format on

/* In a form, $ is the next part, # the number, * the next list of `number` parts, and @ a star. */
static const struct {
    const char *form, *parts; /* a part is a (n)umber, a (t)ruth or a (c)onstant */
} SHAPES[] = {
    [CONSTANT] = {"(#)", ""},
    [INDEX] = {"i", ""},
    [X_AT_INDEX] = {"x[i]", ""},
    [ADD] = {"($ + $)", "nn"},
    [SUBTRACT] = {"($ - $)", "nn"},
    [MULTIPLY] = {"($ @ $)", "nn"},
    [DIVIDE] = {"($ // $)", "nn"},
    [MODULO] = {"($ % $)", "nn"},
    [SQUARE] = {"($ @@ 2)", "n"},
    [POWER] = {"($ @@ ($ % 4))", "vn"},
    [NEGATE] = {"(-$)", "n"},
    [ABS] = {"abs($)", "n"},
    [MIN] = {"min($, $, $)", "nnn"},
    [MAX] = {"max($, $)", "nn"},
    [SUM] = {"sum([$ @ $, $ @ $, $])", "cncnt"},
    [CHOOSE] = {"($ if $ else $)", "ntn"},
    [EITHER] = {"($ or $)", "nn"},
    [LOOKUP] = {"t[$]", "n"},
    [MATRIX] = {"m[$][$]", "nn"},
    [PICK] = {"[$, $, $][$]", "nnnn"},
    [FLOOR] = {"floor($ / $)", "nn"},
    [CEIL] = {"ceil($ / 3)", "n"},
    [ROUND] = {"round($ @ 0.5)", "n"},
    [TRUNCATE] = {"int($ / 2)", "n"},
    [PRICE] = {"price[s]", ""},
    [ELEMENT] = {"x[$]", "n"},
    [COUNT] = {"sum(1 for v in x if v > $)", "v"},
    [EQUAL] = {"($ == $)", "nn"},
    [UNEQUAL] = {"($ != $)", "nn"},
    [LESS] = {"($ < $)", "nn"},
    [AT_MOST] = {"($ <= $)", "nn"},
    [BETWEEN] = {"($ >= $ > $)", "nnn"},
    [IN] = {"($ in [$, $, $])", "nccc"},
    [NOT_IN] = {"($ not in [$, $])", "nnc"},
    [DECIMALS] = {"($ @ 0.1 + $ @ 0.2 <= $ @ 0.3)", "nnn"},
    [DECIMALS_EQUAL] = {"($ @ 0.1 + $ / 5 == $ @ 0.3)", "nnn"},
    [ROOT] = {"(sqrt($) < $)", "nn"},
    [IS_COLOUR] = {"(s != 'green')", ""},
    [NOT] = {"(not $)", "t"},
    [AND] = {"($ and $)", "tt"},
    [OR] = {"($ or $)", "tt"},
    [SAME] = {"($ == $)", "tt"},
    [DIFFERENT] = {"all_different(*)"},
    [DIFFERENT_BUT_ZERO] = {"all_different(v for v in * if v != 0)"},
    [TABLE] = {"table(*, [*, *, *])"},
    [NO_OVERLAP] = {"no_overlap(*, *)"},
    [CUMULATIVE] = {"cumulative(*, *, *, $)"},
    [CIRCUIT] = {"circuit(*)"},
};

static formula *make(formula_maker *maker, int op, int64_t number) {
    if (maker->used == MOST_FORMULAS) abort();
    formula *f = &maker->formulas[maker->used++];
    *f = (formula){op, 0, number};
    return f;
}

static const formula *constant(formula_maker *maker, int low, int high) {
    return make(maker, CONSTANT, draw(maker->random, low, high));
}

static const formula *variable(formula_maker *maker) {
    int v = maker->usable[draw(maker->random, 0, maker->usable_count - 1)];
    if (maker->has_index && draw(maker->random, 0, 1)) return make(maker, X_AT_INDEX, 0);
    if (v < maker->x_count + SCALARS - 1) return make(maker, VARIABLE, v);
    return make(maker, draw(maker->random, 0, 2) ? IS_COLOUR : PRICE, 0);
}

static const formula *compose(formula_maker *maker, int op, int depth) {
    formula *f = make(maker, op, 0);
    for (const char *part = SHAPES[op].parts; *part; part++)
        f->parts[f->count++] = *part == 'n'   ? random_number(maker, depth - 1)
                               : *part == 't' ? random_truth(maker, depth - 1)
                               : *part == 'v' ? variable(maker)
                                              : constant(maker, -3, 4);
    return f;
}

const formula *random_number(formula_maker *maker, int depth) {
    int roll = draw(maker->random, 0, 11);
    if (roll == 0) return maker->has_index ? make(maker, INDEX, 0) : constant(maker, -2, 3);
    if (roll == 1) return constant(maker, 1, 2);
    if (depth <= 0 || roll < 5) return variable(maker);
    if (roll < 7) return compose(maker, draw(maker->random, ADD, MULTIPLY), depth);
    return compose(maker, draw(maker->random, ADD, maker->is_local ? TRUNCATE : COUNT), depth);
}

const formula *random_truth(formula_maker *maker, int depth) {
    int roll = draw(maker->random, 0, 11);
    if (depth > 0 && roll == 0) return random_global(maker, depth - 1);
    if (depth > 0 && roll < 4)
        return compose(maker, roll == 1 ? OR : draw(maker->random, NOT, SAME), depth);
    if (roll < 9) return compose(maker, draw(maker->random, UNEQUAL, AT_MOST), depth + 1);
    return compose(maker, draw(maker->random, EQUAL, ROOT), depth + 1);
}

const formula *random_global(formula_maker *maker, int depth) {
    int op = draw(maker->random, DIFFERENT, CIRCUIT), size = draw(maker->random, 1, 7) / 2 + 1;
    if (op == TABLE && size > 3) size = 2;
    formula *f = make(maker, op, size);
    int first = draw(maker->random, 0, maker->x_count - 1);
    for (int i = 0; i < size; i++) {
        bool is_plain = !maker->is_local && draw(maker->random, 0, 4);
        f->parts[f->count++] = is_plain ? make(maker, VARIABLE, (first + i) % (maker->x_count + 1))
                                        : random_number(maker, depth);
    }
    int more = op == TABLE        ? 3 * size
               : op == NO_OVERLAP ? size
               : op == CUMULATIVE ? 2 * size + 1
                                  : 0;
    for (int i = 0; i < more; i++)
        f->parts[f->count++] = op == TABLE                 ? constant(maker, -1, 2)
                               : draw(maker->random, 0, 4) ? constant(maker, 0, 2 + (i == 2 * size))
                                                           : variable(maker);
    return f;
}

void formula_print(const formula *f, int x_count, FILE *out) {
    if (f->op == VARIABLE) {
        if (f->number < x_count) fprintf(out, "x[%d]", (int)f->number);
        else fputc(f->number == x_count ? 'y' : 'b', out);
        return;
    }
    const formula *const *part = f->parts;
    for (const char *c = SHAPES[f->op].form; *c; c++) {
        if (*c == '#') fprintf(out, "%d", (int)f->number);
        else if (*c == '$') formula_print(*part++, x_count, out);
        else if (*c != '*') fputc(*c == '@' ? '*' : *c, out);
        for (int i = 0; *c == '*' && i < f->number; i++) {
            fputs(i ? ", " : "[", out);
            formula_print(*part++, x_count, out);
            if (i + 1 == f->number) fputc(']', out);
        }
    }
}

static int64_t fail(formula_context *context) {
    context->has_failed = true;
    return 0;
}

static int64_t item(const int64_t *items, int64_t count, int64_t index, formula_context *context) {
    return index >= 0 && index < count ? items[index] : fail(context);
}

static int64_t floor_divide(int64_t a, int64_t b) {
    return (int64_t)floorl((long double)a / (long double)b);
}

static bool fits(const int64_t *starts, const int64_t *lengths, const int64_t *demands, int n,
                 int64_t capacity) {
    for (int i = 0; i < n; i++) {
        int64_t load = 0;
        for (int j = 0; j < n; j++)
            if (starts[j] <= starts[i] && starts[i] < starts[j] + lengths[j]) load += demands[j];
        if (lengths[i] < 0 || demands[i] < 0 || load > capacity || capacity < 0) return false;
    }
    return true;
}

static bool holds_globally(int op, const int64_t *v, int n) {
    int seen = 0, matches[3] = {0};
    switch (op) {
    case NO_OVERLAP: return fits(v, v + n, (const int64_t[]){1, 1, 1, 1}, n, 1);
    case CUMULATIVE: return fits(v, v + n, v + 2 * n, n, v[3 * n]);
    case TABLE:
        for (int i = 0; i < 3 * n; i++) matches[i / n] += v[n + i] == v[i % n];
        return matches[0] == n || matches[1] == n || matches[2] == n;
    case CIRCUIT:
        for (int64_t i = 0, place = 0; i < n && v[place] >= 0 && v[place] < n; i++)
            seen |= 1 << (place = v[place]);
        return seen == (1 << n) - 1;
    default:
        for (int i = 0; i < n * n; i++)
            if (i / n < i % n && v[i / n] == v[i % n] && (op == DIFFERENT || v[i % n]))
                return false;
        return true;
    }
}

static int64_t apply(const formula *f, const int64_t *v, formula_context *context) {
    static const int64_t T[] = {3, -2, 0, 5}, M[] = {1, -4, 2, 0, 3, 3, -1, 6, 2},
                         PRICES[] = {4, -1};
    int64_t a = v[0], b = v[1], c = v[2], colour = context->values[context->x_count + 2], count = 0;
    double x = (double)a, y = (double)b, z = (double)c;
    switch (f->op) {
    case CONSTANT: return f->number;
    case VARIABLE: return context->values[f->number];
    case INDEX: return context->index;
    case X_AT_INDEX: return context->values[context->index];
    case ADD: return a + b;
    case SUBTRACT: return a - b;
    case MULTIPLY: return a * b;
    case DIVIDE: return b ? floor_divide(a, b) : fail(context);
    case MODULO: return b ? a - b * floor_divide(a, b) : fail(context);
    case SQUARE: return a * a;
    case POWER: return (int64_t)pow(x, (double)(b & 3));
    case NEGATE: return -a;
    case ABS: return llabs(a);
    case MIN: return (int64_t)fmin(x, fmin(y, z));
    case MAX: return a > b ? a : b;
    case SUM: return a * b + c * v[3] + v[4];
    case LOOKUP: return item(T, 4, a, context);
    case MATRIX: return b >= 0 && b < 3 ? item(M, 9, 3 * a + b, context) : fail(context);
    case PICK: return item(v, 3, v[3], context);
    case FLOOR: return b ? (int64_t)floor(x / y) : fail(context);
    case CEIL: return (int64_t)ceil(x / 3);
    case ROUND: return (int64_t)nearbyint(x * 0.5);
    case TRUNCATE: return a / 2;
    case PRICE: return item(PRICES, 2, colour, context);
    case ELEMENT: return item(context->values, context->x_count, a, context);
    case COUNT:
        for (int i = 0; i < context->x_count; i++) count += context->values[i] > a;
        return count;
    case EQUAL:
    case SAME: return a == b;
    case UNEQUAL: return a != b;
    case LESS: return a < b;
    case AT_MOST: return a <= b;
    case IN: return a == b || a == c || a == v[3];
    case NOT_IN: return a != b && a != c;
    case DECIMALS: return x * 0.1 + y * 0.2 <= z * 0.3;
    case DECIMALS_EQUAL: return x * 0.1 + y / 5 == z * 0.3;
    case ROOT: return a >= 0 ? sqrt(x) < y : fail(context);
    case IS_COLOUR: return colour != 1;
    case NOT: return !a;
    default: return holds_globally(f->op, v, (int)f->number);
    }
}

int64_t formula_value(const formula *f, formula_context *context) {
#define PART(i) formula_value(f->parts[i], context)
    int64_t v[13] = {0};
    switch (f->op) {
    case CHOOSE: return PART(1) ? PART(0) : PART(2);
    case AND: return PART(0) && PART(1);
    case OR:
    case EITHER: v[0] = PART(0); return v[0] ? v[0] : PART(1);
    case BETWEEN: v[1] = PART(1); return PART(0) >= v[1] && v[1] > PART(2);
    default:
        for (int i = 0; i < f->count; i++) v[i] = PART(i);
        return apply(f, v, context);
    }
}
