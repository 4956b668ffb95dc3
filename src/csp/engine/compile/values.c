/* Literals about the value of a view. A variable gets a flag for each of its values only when
 * something asks for one; a wide one gets just the flags that are asked for, unless that is most.
 */
#include "csp/engine/compile/compiler.h"

enum { EQUALITY_KEY, BOUND_KEY };

bool sd_compile_is_listable(const sd_compiler *compiler, sd_view view, int64_t limit) {
    if (compiler->options->avoids_domains) limit = 1;
    return domain_of(compiler->kernel, view.side) || width(compiler->kernel, view.side) < limit;
}

bool sd_compile_choice(sd_compiler *compiler, sd_view view, sd_choice *choice) {
    *choice = (sd_choice){sd_kernel_domain(compiler->kernel, view.side, NULL), view};
    return choice->domain != NULL;
}

bool sd_compile_recall(sd_compiler *compiler, const uint64_t key[SD_MEMO_WORDS], sd_flag *flag) {
    sd_run *run = compiler->kernel->run;
    uint32_t id;
    *flag = SD_FLAG_FALSE;
    if (SD_RESERVE(run, compiler->remembered, compiler->remembered.count + 1) != SD_OK ||
        sd_state_table_add(run, &compiler->memo, key, &id) != SD_OK)
        return false;
    bool is_new = id == compiler->remembered.count;
    if (is_new)
        compiler->remembered.items[compiler->remembered.count++] = sd_kernel_flag(compiler->kernel);
    *flag = compiler->remembered.items[id];
    return is_new;
}

sd_literal sd_compile_equals(sd_compiler *compiler, sd_view view, sd_wide value) {
    sd_kernel *kernel = compiler->kernel;
    if (view.side & 1) view = negated(view), value = -value;
    sd_literal least = at_least(view, value), most = at_most(view, value);
    if (is_false(kernel, least) || is_false(kernel, most)) return SD_FALSE;
    bool is_binary = width(kernel, view.side) <= 1 && !domain_of(kernel, view.side);
    uint32_t variable = variable_behind(compiler->program, view.side);
    int64_t tests = variable == SD_NO_ID ? 0 : compiler->compiled[variable].tests;
    if (!is_binary && sd_compile_is_listable(compiler, view, SD_MAX(SD_FEW_VALUES, 2 * tests))) {
        sd_choice choice;
        return sd_compile_choice(compiler, view, &choice) ? raised(choice_flag(choice, value))
                                                          : SD_FALSE;
    }
    if (is_true(kernel, least)) return most;
    if (is_true(kernel, most)) return least;
    sd_flag flag;
    if (sd_compile_recall(compiler, (uint64_t[]){view.side, (uint64_t)least.bound, EQUALITY_KEY},
                          &flag)) {
        SD_CLAUSE(kernel, lowered(flag), least);
        SD_CLAUSE(kernel, lowered(flag), most);
        SD_CLAUSE(kernel, raised(flag), negation(least), negation(most));
    }
    return raised(flag);
}

static void define_by_domain(sd_compiler *compiler, sd_flag flag, sd_literal literal) {
    sd_kernel *kernel = compiler->kernel;
    sd_tabulated definition = {flag, domain_of(kernel, literal.side)};
    int64_t *cells;
    if (!definition.domain || definition.domain->count > SD_FEW_VALUES ||
        !SD_NEW(kernel, cells, definition.domain->count))
        return;
    for (uint32_t rank = 0; rank < definition.domain->count; rank++)
        cells[rank] = value_of(definition.domain, rank) >= literal.bound;
    definition.cells = cells;
    (void)SD_PUSH(kernel->run, compiler->program->definitions, definition);
}

sd_flag sd_compile_flag(sd_compiler *compiler, sd_literal literal) {
    sd_kernel *kernel = compiler->kernel;
    if (!is_open(kernel, literal)) return is_true(kernel, literal) ? SD_FLAG_TRUE : SD_FLAG_FALSE;
    if (is_flag(kernel, literal.side)) return literal.side;
    sd_flag sign = literal.side & 1, flag;
    if (sign) literal = negation(literal);
    if (sd_compile_recall(compiler, (uint64_t[]){literal.side, (uint64_t)literal.bound, BOUND_KEY},
                          &flag)) {
        SD_CLAUSE(kernel, lowered(flag), literal);
        SD_CLAUSE(kernel, raised(flag), negation(literal));
        define_by_domain(compiler, flag, literal);
    }
    return flag ^ sign;
}

static void exclude(sd_compiler *compiler, sd_flag guard, sd_view view, int64_t min, int64_t max) {
    if (min == max && domain_of(compiler->kernel, view.side))
        SD_CLAUSE(compiler->kernel, lowered(guard),
                  negation(sd_compile_equals(compiler, view, min)));
    else if (min <= max)
        SD_CLAUSE(compiler->kernel, lowered(guard), at_most(view, min - 1),
                  at_least(view, max + 1));
}

void sd_compile_membership(sd_compiler *compiler, sd_flag guard, sd_view view,
                           const sd_csp_domain *set, bool is_member) {
    int64_t previous = -SD_CSP_HUGE;
    for (uint64_t first = 0, last; first < set->size && may_go_on(compiler); first = last + 1) {
        last = set->values ? first : set->size - 1;
        while (last + 1 < set->size && set->values[last + 1] == set->values[last] + 1) last++;
        int64_t min = sd_csp_domain_at(set, first), max = sd_csp_domain_at(set, last);
        if (is_member) exclude(compiler, guard, view, previous + 1, min - 1);
        else exclude(compiler, guard, view, min, max);
        previous = max;
    }
    if (is_member) SD_CLAUSE(compiler->kernel, lowered(guard), at_most(view, previous));
}
