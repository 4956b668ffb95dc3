#include "model/expr_formula.h"

sd_status sd_expr_formula_compile(sd_run *run, const sd_scope *scope, const char *source,
                                  sd_formula_use use, const sd_path *at, sd_read_fn *read,
                                  void *context, sd_expr_formula *formula) {
    const sd_expr *expr;
    sd_scope_init(&formula->scope, scope);
    unsigned may_read = SD_READS_VARIABLES | (use == SD_FORMULA_FEATURE ? SD_READS_NEXT : 0);
    SD_TRY(sd_parse_source(run, &formula->scope, source, may_read, at, &expr));
    sd_eval_fn *evaluate = use == SD_FORMULA_LABEL  ? sd_eval_label
                           : use == SD_FORMULA_TEST ? sd_eval_test
                                                    : sd_eval_number;
    SD_TRY(sd_compiled_make(run, expr, evaluate, read, context, &formula->compiled));
    sd_formula *base = &formula->base;
    if (use == SD_FORMULA_LABEL) base->number = NULL;
    else base->label = NULL;
    base->reads_next = expr->reads & SD_READS_NEXT;
    base->has_range = formula->compiled.has_range;
    base->low = formula->compiled.low;
    base->high = formula->compiled.high;
    return SD_OK;
}

sd_status sd_blame_state(sd_world *world, const sd_word *state, sd_status status) {
    if (status == SD_INVALID)
        sd_error_append(world->run->error, ", in state %s", sd_state_show(world, state).text);
    return status;
}
