/* How many turns of loops grounding would take, found without taking them: each loop follows one
 * item at random and multiplies by its length (Knuth's estimate of the size of a search tree).
 * A first look ignores every condition. Only if that finds much is it done with care, many times.
 */
#include "core/random.h"
#include "expr/eval/collection.h"
#include "model/csp/globals.h"
#include "model/csp/source.h"

enum { MOST_PROBES = 256, MOST_SPENT = 1000000, MARGIN = 8 };

typedef struct prober {
    sd_eval *eval;
    sd_random random;
    bool is_careful;
    double spent;     /* on what had to be evaluated */
    double once;      /* the size of definitions, which are remembered */
    bool *is_counted; /* by slot: a definition that is in `once` */
} prober;

/* Each adds to `*size`. A fault ends a probe, and is left for grounding to find. */
static sd_status probe(prober *p, const sd_node *node, double *size);

/* Evaluates a node, unless it is too big itself. */
static sd_status probe_value(prober *p, const sd_node *node, double *size, sd_value *value) {
    double own = 0;
    sd_status status = probe(p, node, &own);
    *size += own;
    p->spent += own;
    if (status == SD_OK && own + p->once > SD_CSP_MAX_TURNS) return SD_INVALID;
    return status == SD_OK ? sd_eval_node(p->eval, node, value) : status;
}

/* Gives a term if the test is not looked at. */
static sd_status probe_test(prober *p, const sd_node *node, double *size, sd_value *truth) {
    *truth = (sd_value){.is_term = true};
    if (!p->is_careful) return probe(p, node, size);
    SD_TRY(probe_value(p, node, size, truth));
    return sd_eval_truth(p->eval, node, *truth, truth);
}

static sd_status length_of(prober *p, const sd_node *node, sd_value collection, int64_t *length) {
    sd_value count;
    SD_TRY(sd_eval_length(p->eval, node, collection, &count));
    *length = sd_eval_known_range(p->eval, count).high;
    return SD_OK;
}

static sd_status bind(prober *p, const sd_node *node, const sd_pattern *pattern, sd_value value) {
    if (!pattern->parts) p->eval->inner->slots.items[pattern->slot].value = value;
    for (uint32_t i = 0; pattern->parts && i < pattern->count; i++) {
        sd_value part;
        SD_TRY(sd_eval_index(p->eval, node, value, sd_value_int(i), &part));
        SD_TRY(bind(p, node, &pattern->parts[i], part));
    }
    return SD_OK;
}

static sd_status bind_any(prober *p, const sd_loop_clause *clause, sd_value collection,
                          int64_t length) {
    int64_t k = p->is_careful ? (int64_t)sd_random_below(&p->random, (uint64_t)length) : length / 2;
    sd_value item;
    if (collection.sort == SD_SORT_OBJECT) item = sd_value_symbol(collection.list->keys[k]);
    else SD_TRY(sd_eval_index(p->eval, clause->source, collection, sd_value_int(k), &item));
    return bind(p, clause->source, &clause->pattern, item);
}

static sd_status probe_loops(prober *p, const sd_loop_clause *clause, const sd_node *body,
                             double *size) {
    sd_value value;
    int64_t length;
    SD_TRY(sd_check_stack(p->eval->run));
    if (!clause) {
        *size += 1;
        return probe(p, body, size);
    }
    if (clause->is_filter) {
        SD_TRY(probe_test(p, clause->source, size, &value));
        return value.is_term || value.integer ? probe_loops(p, clause->next, body, size) : SD_OK;
    }
    SD_TRY(probe_value(p, clause->source, size, &value));
    SD_TRY(length_of(p, clause->source, value, &length));
    if (length <= 0) return SD_OK;
    double turn = 0;
    sd_status status = bind_any(p, clause, value, length);
    if (status == SD_OK) status = probe_loops(p, clause->next, body, &turn);
    *size += (double)length * turn;
    return status;
}

static sd_status probe_definition(prober *p, const sd_node *node, double *size) {
    const sd_definition *definition = node->definition;
    sd_value *arguments;
    if (node->count == 0) {
        if (p->is_counted[definition->slot]) return SD_OK;
        double own = 0;
        p->is_counted[definition->slot] = true;
        sd_status status = probe(p, definition->body->root, &own);
        p->once += own;
        return status;
    }
    SD_TRY(SD_SCRATCH(p->eval, arguments, node->count));
    for (uint32_t i = 0; i < node->count; i++)
        SD_TRY(probe_value(p, node->children[i], size, &arguments[i]));
    for (uint32_t i = 0; i < node->count; i++)
        p->eval->inner->slots.items[definition->slot + i].value = arguments[i];
    return probe(p, definition->body->root, size);
}

/* A function goes over a whole array, as in `sum(x)`. */
static sd_status probe_call(prober *p, const sd_node *node, double *size) {
    bool is_loop = node->kind == SD_NODE_HOST || strcmp(node->builtin->name, "len") != 0;
    for (uint32_t i = 0; i < node->count; i++) {
        const sd_node *argument = node->children[i];
        sd_value value;
        int64_t length = 0;
        if (!is_loop || (argument->kind != SD_NODE_VARIABLE && argument->kind != SD_NODE_INDEX)) {
            SD_TRY(probe(p, argument, size));
            continue;
        }
        SD_TRY(probe_value(p, argument, size, &value));
        if (value.sort == SD_SORT_ARRAY) SD_TRY(length_of(p, argument, value, &length));
        *size += (double)length;
    }
    return SD_OK;
}

static sd_status probe(prober *p, const sd_node *node, double *size) {
    sd_value test = {.is_term = true};
    if (!node) return SD_OK;
    SD_TRY(sd_tick(p->eval->run, 1));
    SD_TRY(sd_check_stack(p->eval->run));
    switch (node->kind) {
    case SD_NODE_COMPREHENSION:
    case SD_NODE_GENERATOR: return probe_loops(p, node->clauses, node->children[0], size);
    case SD_NODE_DEFINITION: return probe_definition(p, node, size);
    case SD_NODE_BUILTIN:
    case SD_NODE_HOST: return probe_call(p, node, size);
    case SD_NODE_IF:
        SD_TRY(probe_test(p, node->children[0], size, &test));
        if (test.is_term || test.integer) SD_TRY(probe(p, node->children[1], size));
        return test.is_term || !test.integer ? probe(p, node->children[2], size) : SD_OK;
    case SD_NODE_AND:
    case SD_NODE_OR:
        for (uint32_t i = 0; i < node->count; i++) {
            SD_TRY(probe_test(p, node->children[i], size, &test));
            if (!test.is_term && test.integer == (node->kind == SD_NODE_OR)) break;
        }
        return SD_OK;
    default:
        for (uint32_t i = 0; i < node->count; i++) SD_TRY(probe(p, node->children[i], size));
        return SD_OK;
    }
}

static sd_status probe_entry(prober *p, const sd_loop_clause *clauses, const sd_expr *expr,
                             double *size) {
    uint64_t mark = p->eval->inner->top;
    sd_branch branch = sd_eval_enter(p->eval);
    sd_status status =
        sd_eval_leave(p->eval, &branch, probe_loops(p, clauses, expr->root, size), NULL);
    sd_eval_scratch_free(p->eval, mark);
    sd_eval_take_fails(p->eval);
    return status == SD_INVALID ? SD_OK : status;
}

static sd_status estimate(prober *p, const sd_loop_clause *clauses, const sd_expr *expr,
                          double *size) {
    double sum = 0;
    int probes = 0;
    p->is_careful = false;
    p->spent = 0;
    SD_TRY(probe_entry(p, clauses, expr, size));
    if (*size < SD_CSP_MAX_TURNS / (double)MARGIN) return SD_OK;
    for (p->is_careful = true; probes == 0 || (probes < MOST_PROBES && p->spent < MOST_SPENT);
         probes++)
        SD_TRY(probe_entry(p, clauses, expr, &sum));
    *size = sum / probes;
    return SD_OK;
}

static sd_status add_up(sd_run *run, const sd_csp_source *source, double *total,
                        const sd_path **culprit) {
    sd_csp_evaluator evaluator;
    prober p = {&evaluator.eval};
    SD_TRY(sd_csp_evaluator_init(run, run, &evaluator));
    SD_TRY(sd_eval_prepare(p.eval, &source->scope));
    SD_TRY(SD_ALLOC(run, p.is_counted, source->scope.slot_count));
    for (size_t i = 0; i <= source->entries.count && *total <= SD_CSP_MAX_TURNS; i++) {
        const sd_csp_entry *entry = i < source->entries.count ? &source->entries.items[i] : NULL;
        double size = 0, once = p.once;
        if (!entry && !source->objective) break;
        *culprit = entry ? entry->at : source->objective->at;
        SD_TRY(entry ? estimate(&p, entry->loops.first, entry->require, &size)
                     : estimate(&p, NULL, source->objective, &size));
        *total += size + p.once - once;
    }
    return SD_OK;
}

sd_status sd_csp_check_size(sd_run *run, const sd_csp_source *source) {
    sd_run scratch;
    sd_error ignored;
    double total = 0;
    const sd_path *culprit = NULL;
    sd_run_fork(run, &scratch);
    scratch.error = &ignored;
    SD_TRY(sd_run_join(&scratch, add_up(&scratch, source, &total, &culprit)));
    if (total <= SD_CSP_MAX_TURNS) return SD_OK;
    return sd_invalid(
        run, culprit,
        "the model is too big to ground: by here its loops take about %.3g turns, and "
        "the limit is %d; a global such as all_different may say the same in fewer",
        total, SD_CSP_MAX_TURNS);
}
