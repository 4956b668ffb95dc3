/* One model with a name of every sort, and the check that every way of evaluating an expression
 * over it agrees with the plain interpreter. The tests and the fuzz target share it. */
#pragma once
#include "model/expr_formula.h"
#include "model/rules/walk.h"
#include "protocol/stored.h"

#include <stdio.h>

/* Members of a rules model, in which ` stands for ". */
#define SANDBOX_NAMES                                                                              \
    "`constants`: {`n`: 4, `half`: 0.5, `t`: [3, 1, 4, 1, 5], `mixed`: [1, 2.5, -2, 0.25],"        \
    "  `ragged`: [[1, 2, 3], [], [4, -5], [6, 7, 8, 9]], `pairs`: [[0, 1], [2, 3], [3, 0]],"       \
    "  `rows`: [`#.N`, `..`, `SE#.`], `price`: {`N`: 7, `E`: -2, `X`: 3},"                         \
    "  `items`: {`N`: {`cost`: 1, `uses`: [1, 2]}, `S`: {`cost`: 2, `uses`: [3]}}},"               \
    "`define`: {`total`: `sum(v)`, `ratio`: `12 // b`, `squares`: `[i * i for i in range(6)]`,"    \
    "  `at(i, j)`: `g[i][j] + total`},"                                                            \
    "`state`: {`a`: {`min`: 0, `max`: 5}, `b`: {`min`: -3, `max`: 3}, `f`: {`type`: `bool`},"      \
    "  `big`: {`min`: -9223372036854775808, `max`: 9223372036854775807},"                          \
    "  `s`: {`values`: [`S`, `N`, `E`]}, `m`: {`values`: [0, `X`, `N`, 2]},"                       \
    "  `side`: {`values`: [1, -1, 4]}, `r`: {`type`: `real`, `min`: -4, `max`: 4},"                \
    "  `v`: {`shape`: `n`, `min`: 0, `max`: 4}, `g`: {`shape`: [5, 7], `min`: 0, `max`: 2},"       \
    "  `w`: {`shape`: 3, `type`: `real`}, `on`: {`shape`: 6, `type`: `bool`}}"

enum { SANDBOX_CELLS = 56, SANDBOX_WORDS = 8 };

/* Loads a model written with `, which it changes. */
static inline sd_status sandbox_load(char *text, sd_error *error, sd_model **model) {
    for (char *c = text; (c = strchr(c, '`'));) *c = '"';
    sd_run run;
    sd_run_init(&run, error);
    sd_status status = sd_model_load(&run, (sd_text){text, strlen(text)}, 0, model);
    sd_run_release(&run);
    return status;
}

static inline sd_model *sandbox_open(void) {
    char text[] = "{`type`: `rules`, `actions`: [], " SANDBOX_NAMES "}";
    sd_model *model = NULL;
    sandbox_load(text, &(sd_error){0}, &model);
    return model;
}

static inline int64_t sandbox_cell(const sd_variable *variable, sd_random *random) {
    uint64_t width = (uint64_t)variable->range.high - (uint64_t)variable->range.low;
    if (variable->values) return variable->values[sd_random_below(random, variable->value_count)];
    if (variable->sort == SD_SORT_REAL)
        return sd_bits_of_real(((double)sd_random_below(random, 65) - 32) /
                               (sd_random_below(random, 2) ? 8 : 10));
    if (width < 100) return variable->range.low + (int64_t)sd_random_below(random, width + 1);
    if (sd_random_below(random, 8) == 0) return sd_random_below(random, 2) ? INT64_MIN : INT64_MAX;
    return (int64_t)sd_random_bits(random) >> sd_random_below(random, 64);
}

static inline void sandbox_draw(const sd_scope *scope, sd_random *random, int64_t *cells) {
    for (uint32_t i = 0; i < scope->cell_count; i++)
        cells[i] = sandbox_cell(sd_scope_variable_of(scope, i), random);
}

static inline bool sandbox_same(sd_value a, sd_value b) {
    if (a.sort == SD_SORT_REAL || b.sort == SD_SORT_REAL)
        return a.sort != SD_SORT_SYMBOL && b.sort != SD_SORT_SYMBOL &&
               sd_number_of(a) == sd_number_of(b);
    return a.integer == b.integer && (a.sort == SD_SORT_SYMBOL) == (b.sort == SD_SORT_SYMBOL);
}

typedef struct sandbox_trial {
    const sd_rules *rules;
    sd_run *run;
    const sd_expr *expr;
    sd_eval_fn *evaluate;
    const char *complaint;    /* the first disagreement */
    unsigned valid, answered; /* states with a value, and those in which the program gave it */
} sandbox_trial;

/* Strict terms, whose `fails` must be exact and whose ranges must hold. */
static inline sd_status sandbox_check_terms(sandbox_trial *trial, const sd_eval *grounder,
                                            sd_value ground, const int64_t *cells,
                                            const sd_value *expected) {
    sd_terms *terms = grounder->terms;
    sd_term root = sd_value_term(terms, ground);
    int64_t *values;
    SD_TRY(SD_ALLOC(trial->run, values, terms->nodes.count));
    bool is_exact = true; /* strict terms let reals stand in for integers of any size */
    for (sd_term i = 0; i < terms->nodes.count; i++) {
        const sd_term_node *node = sd_term_at(terms, i);
        values[i] = sd_term_compute(terms, i, values, cells);
        double real = sd_real_of_bits(values[i]);
        if (node->is_real ? real < sd_real_of_bits(node->low) || real > sd_real_of_bits(node->high)
                          : values[i] < node->low || values[i] > node->high)
            trial->complaint = "a term left its range";
        is_exact &= !node->is_real || !(fabs(real) >= 0x1p53);
    }
    if (!is_exact) return SD_OK;
    if (values[grounder->fails] != !expected) trial->complaint = "strict terms disagree on failing";
    else if (expected && !sandbox_same(*expected, sd_value_known(ground.sort, values[root])))
        trial->complaint = "strict terms disagree on the value";
    return SD_OK;
}

static inline void sandbox_check_program(sandbox_trial *trial, const sd_compiled *compiled,
                                         const int64_t *cells, const sd_value *expected) {
    sd_word state[SANDBOX_WORDS];
    sd_value value;
    sd_layout_pack(&trial->rules->layout, cells, state);
    trial->valid += expected != NULL;
    if (expected && compiled->has_range &&
        (sd_number_of(*expected) < compiled->low || sd_number_of(*expected) > compiled->high))
        trial->complaint = "a value left the program's range";
    if (!sd_compiled_run(trial->run, compiled, state, &value)) return;
    trial->answered++;
    if (!expected) trial->complaint = "the program missed a fault";
    else if (!sandbox_same(*expected, value))
        trial->complaint = "the program disagrees on the value";
}

/* Tries some states with bytecode, and as many again with machine code. */
static inline sd_status sandbox_check(sandbox_trial *trial, sd_random *random, int states) {
    sd_run *run = trial->run;
    sd_compiled compiled;
    sd_terms terms;
    sd_value ground, value;
    sd_eval plain = {run}, strict = {run, .terms = &terms, .is_strict = true};
    SD_TRY(sd_terms_init(run, &terms));
    SD_TRY(sd_compiled_make(run, trial->expr, trial->evaluate, sd_walk_read_packed,
                            (void *)&trial->rules->layout, &compiled));
    sd_status is_ground = trial->evaluate(&strict, trial->expr, &ground);
    if (is_ground == SD_STOPPED) return is_ground;
    for (int i = 0; i < 2 * states && !trial->complaint; i++) {
        int64_t cells[SANDBOX_CELLS];
        sandbox_draw(&trial->rules->scope, random, cells);
        plain.cells = cells;
        sd_eval_reset(&plain);
        sd_status status = trial->evaluate(&plain, trial->expr, &value);
        if (status == SD_STOPPED) return status;
        if (i == states && compiled.program) sd_program_translate(run, compiled.program);
        sandbox_check_program(trial, &compiled, cells, status == SD_OK ? &value : NULL);
        if (is_ground == SD_OK)
            SD_TRY(sandbox_check_terms(trial, &strict, ground, cells,
                                       status == SD_OK ? &value : NULL));
    }
    return SD_OK;
}
