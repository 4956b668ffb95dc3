#include "csp/conflict.h"

#include "csp/auto.h"
#include "csp/components.h"
#include "model/csp/evaluate.h"
#include "model/csp/source.h"

#include <string.h>

/* Fewer constraints can be far harder to refute. So a test has a budget of nodes, and one that
 * runs out is put off until others have been dropped. */
enum { FIRST_BUDGET = 20000, BUDGET_GROWTH = 8 };

enum { MOST_ROTATED = 64 }; /* single changes to try, for each group */

/* Constraints that are kept or dropped together. */
typedef struct group {
    uint32_t first, end;
    bool is_needed;
} group;

typedef SD_VEC(group) group_list;

typedef struct shrinker {
    sd_run *run;
    sd_csp_problem problem;
    sd_csp_walk walk;
    group_list groups;
    sd_csp_selection selection;
    uint64_t budget;
    sd_csp_value *values; /* of the whole model's nodes; its variables hold the last solution */
    int64_t *scratch;
} shrinker;

static sd_status decide(sd_run *run, shrinker *s, sd_verdict *verdict) {
    sd_csp_subproblem sub;
    sd_csp_answer answer;
    SD_TRY(sd_csp_subproblem_init(run, &s->problem, &s->walk, &s->selection, &sub));
    SD_TRY(sd_csp_answer_init(run, &sub.problem, &answer));
    SD_TRY(sd_csp_solve_apart(run, sd_csp_auto, &answer));
    *verdict = answer.held ? SD_FEASIBLE : SD_INFEASIBLE;
    for (uint32_t v = 0; v < sub.model.variable_count && answer.held; v++)
        s->values[sub.variables[v]] = answer.best[v];
    return SD_OK;
}

/* Solves without the groups from `first` up to `end`. */
static sd_status test_without(shrinker *s, size_t first, size_t end, sd_verdict *verdict) {
    sd_csp_ids *kept = &s->selection.constraints;
    kept->count = 0;
    for (size_t i = 0; i < s->groups.count; i++) {
        if (i >= first && i < end) continue;
        for (uint32_t c = s->groups.items[i].first; c < s->groups.items[i].end; c++)
            kept->items[kept->count++] = c;
    }
    sd_run test;
    SD_TRY(sd_run_poll(s->run));
    sd_run_fork(s->run, &test);
    test.trace = NULL;
    test.node_limit = SD_MIN(test.node_limit, s->budget);
    *verdict = SD_UNKNOWN;
    sd_status status = decide(&test, s, verdict);
    return test.stopped == SD_STOP_NODES ? sd_run_join_slice(&test, status)
                                         : sd_run_join(&test, status);
}

/* Sets `*broken` to the only group that the values break, or to NULL. */
static sd_status find_lone_breach(shrinker *s, group **broken) {
    const sd_csp_model *model = s->problem.model;
    SD_TRY(sd_csp_evaluate_all(s->run, model, s->values, s->scratch));
    *broken = NULL;
    for (group *g = s->groups.items; g < s->groups.items + s->groups.count; g++) {
        uint32_t c = g->first;
        while (c < g->end && s->values[model->constraints[c].node].integer) c++;
        if (c == g->end) continue;
        *broken = *broken ? NULL : g;
        if (!*broken) break;
    }
    return SD_OK;
}

/* Changes one of a group's variables so that another group, not yet known to be needed, is the only
 * one broken. Sets `*broken` to that, or to NULL. */
static sd_status pass_breach(shrinker *s, group **broken) {
    const group *from = *broken;
    uint64_t tries = 0;
    sd_csp_walk_begin(&s->walk);
    for (uint32_t c = from->first; c < from->end; c++)
        sd_csp_walk_add(&s->walk, s->problem.model->constraints[c].node);
    SD_TRY(sd_csp_walk_end(s->run, &s->walk));
    for (uint32_t i = 0; i < s->walk.variable_count; i++) {
        const sd_csp_domain *domain = &s->problem.domains[s->walk.found[i]];
        sd_csp_value *value = &s->values[s->walk.found[i]], before = *value;
        for (uint64_t rank = 0; rank < domain->size && tries < MOST_ROTATED; rank++, tries++) {
            value->integer = sd_csp_domain_at(domain, rank);
            if (value->integer == before.integer) continue;
            SD_TRY(find_lone_breach(s, broken));
            if (*broken && !(*broken)->is_needed) return SD_OK;
        }
        *value = before;
    }
    *broken = NULL;
    return SD_OK;
}

/* An assignment that breaks only one group shows it to be needed, and is often one change away from
 * showing the same of another (model rotation: Belov and Marques-Silva, 2011). */
static sd_status rotate(shrinker *s) {
    group *broken;
    SD_TRY(find_lone_breach(s, &broken));
    while (broken && !broken->is_needed) {
        broken->is_needed = true;
        SD_TRY(pass_breach(s, &broken));
    }
    return SD_OK;
}

static bool any_is_needed(const group *groups, size_t first, size_t end) {
    while (first < end && !groups[first].is_needed) first++;
    return first < end;
}

/* Tries to drop each block of `size` groups, the last first. */
static sd_status sweep(shrinker *s, size_t size, bool *is_decided) {
    *is_decided = true;
    for (size_t end = s->groups.count, first; end > 0; end = first) {
        group *items = s->groups.items;
        sd_verdict verdict;
        first = end - SD_MIN(size, end);
        if (any_is_needed(items, first, end)) continue;
        SD_TRY(test_without(s, first, end, &verdict));
        *is_decided &= verdict != SD_UNKNOWN;
        if (verdict == SD_FEASIBLE) SD_TRY(rotate(s));
        if (verdict != SD_INFEASIBLE) continue;
        memmove(items + first, items + end, (s->groups.count - end) * sizeof *items);
        s->groups.count -= end - first;
    }
    return SD_OK;
}

static sd_status shrink(shrinker *s) {
    bool is_decided;
    s->budget = FIRST_BUDGET;
    for (size_t size = s->groups.count / 2; size > 1; size = SD_MIN(size, s->groups.count) / 2)
        SD_TRY(sweep(s, size, &is_decided));
    for (is_decided = false; !is_decided; s->budget *= BUDGET_GROWTH)
        SD_TRY(sweep(s, 1, &is_decided));
    return SD_OK;
}

/* Splits each group wherever the entry changes, or else the origin. */
static sd_status regroup(shrinker *s, bool by_entry) {
    const sd_csp_model *model = s->problem.model;
    group_list finer = {0};
    for (size_t i = 0; i < s->groups.count; i++) {
        uint32_t last = SD_NO_ID;
        for (uint32_t c = s->groups.items[i].first; c < s->groups.items[i].end; c++) {
            SD_TRY(sd_tick(s->run, 1));
            uint32_t key = model->constraints[c].origin;
            if (by_entry) key = sd_csp_entry_of(model->source, key);
            if (key != last) SD_TRY(SD_PUSH(s->run, finer, (group){c}));
            finer.items[finer.count - 1].end = c + 1;
            last = key;
        }
    }
    SD_VEC_FREE(s->groups);
    s->groups = finer;
    return SD_OK;
}

static sd_status minimise(shrinker *s) {
    const sd_csp_model *model = s->problem.model;
    SD_TRY(sd_csp_walk_init(s->run, model, &s->walk));
    SD_TRY(SD_ALLOC(s->run, s->selection.constraints.items, model->constraint_count));
    SD_TRY(SD_ALLOC(s->run, s->values, model->node_count));
    SD_TRY(sd_csp_scratch(s->run, model, &s->scratch));
    for (uint32_t v = 0; v < model->variable_count; v++) s->values[v] = s->problem.domains[v].min;
    SD_TRY(regroup(s, true));
    SD_TRY(shrink(s));
    SD_TRY(regroup(s, false));
    return shrink(s);
}

const sd_csp_constraint *sd_csp_find_absurdity(const sd_csp_model *model) {
    for (uint32_t i = 0; i < model->constraint_count; i++)
        if (model->nodes[model->constraints[i].node].max.integer == 0)
            return &model->constraints[i];
    return NULL;
}

sd_status sd_csp_find_conflict(sd_run *run, const sd_csp_problem *problem,
                               sd_csp_conflict *conflict) {
    const sd_csp_model *model = problem->model;
    const sd_csp_constraint *absurd = sd_csp_find_absurdity(model);
    shrinker s = {run, {model, problem->domains}};
    uint32_t first = absurd ? (uint32_t)(absurd - model->constraints) : 0;
    sd_csp_ids *origins = &conflict->origins;
    SD_TRY(SD_RESERVE(run, *origins, model->constraint_count));
    SD_TRY(SD_PUSH(run, s.groups, (group){first, absurd ? first + 1 : model->constraint_count}));
    sd_status status = absurd ? SD_OK : minimise(&s);
    for (size_t i = 0; i < s.groups.count; i++) {
        for (uint32_t c = s.groups.items[i].first; c < s.groups.items[i].end; c++) {
            uint32_t origin = model->constraints[c].origin;
            if (origins->count == 0 || origins->items[origins->count - 1] != origin)
                origins->items[origins->count++] = origin;
        }
    }
    conflict->is_minimal = status == SD_OK;
    return status;
}
