#include "csp/engine/search/narrate.h"

#include "core/trace.h"

#include <stdio.h>

/* Writes `variable`, `relation` and `value`. The compiler's variables are called "#12". */
static void write_literal(sd_writer *out, const sd_tree *tree, sd_literal literal) {
    const sd_kernel *kernel = &tree->program.kernel;
    const sd_side_lists *lists = &kernel->lists[literal.side];
    bool is_odd = literal.side & 1;
    const char *relation = is_odd ? "<=" : ">=";
    int64_t value = is_odd ? -literal.bound : literal.bound;
    if (lists->rank != SD_NO_ID) {
        relation = is_odd ? "!=" : "==";
        value = value_of(lists->domain, lists->rank);
    } else if (literal.bound == -kernel->root[literal.side ^ 1]) {
        relation = "==";
    }
    uint32_t variable = variable_behind(&tree->program, literal.side);
    if (variable == SD_NO_ID) {
        char name[16];
        snprintf(name, sizeof name, "#%u", owner_of(kernel, literal.side) / 2);
        sd_write_string(sd_key(out, "variable"), name);
    } else {
        sd_csp_write_variable(sd_key(out, "variable"), tree->model, variable);
    }
    sd_write_string(sd_key(out, "relation"), relation);
    sd_key(out, "value");
    if (variable != SD_NO_ID && sd_csp_domain_has(&tree->model->domains[variable], value))
        sd_csp_write_value(out, tree->model, variable, (sd_csp_value){value});
    else sd_write_int(out, value);
}

static void narrate_literal(const sd_tree *tree, const char *event, sd_literal literal,
                            uint32_t level) {
    sd_run *run = tree->program.kernel.run;
    sd_writer *step = sd_trace_begin(run, event);
    if (!step) return;
    if (literal.side > 1) write_literal(step, tree, literal);
    sd_write_int(sd_key(step, "level"), level);
    sd_trace_end(run);
}

void sd_narrate_decision(const sd_tree *tree, sd_literal decision) {
    narrate_literal(tree, "assign", decision, tree->program.kernel.level);
}

void sd_narrate_conflict(const sd_tree *tree) {
    narrate_literal(tree, "conflict", tree->program.kernel.failed, tree->program.kernel.level);
}

void sd_narrate_backtrack(const sd_tree *tree, uint32_t level) {
    const sd_kernel *kernel = &tree->program.kernel;
    for (uint32_t undone = kernel->level; undone > level; undone--)
        narrate_literal(tree, "undo", decision_of(kernel, undone), undone);
}

void sd_narrate_clause(const sd_tree *tree) {
    sd_run *run = tree->program.kernel.run;
    sd_writer *step = sd_trace_begin(run, "learn");
    if (!step) return;
    sd_begin_array(sd_key(step, "clause"));
    for (size_t i = 0; i < tree->analysis.clause.count; i++) {
        sd_begin_object(step);
        write_literal(step, tree, tree->analysis.clause.items[i]);
        sd_end_object(step);
    }
    sd_end_array(step);
    sd_write_int(sd_key(step, "level"), tree->analysis.level);
    sd_trace_end(run);
}

void sd_narrate_solution(const sd_tree *tree) {
    narrate_literal(tree, "solution", SD_TRUE, tree->program.kernel.level);
}
