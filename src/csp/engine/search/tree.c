#include "csp/engine/search/tree.h"

#include "csp/engine/relaxation/relaxation.h"
#include "csp/engine/search/beliefs.h"
#include "csp/engine/search/narrate.h"

enum {
    REMEMBERED_CONFLICTS = 4096,
    SMALL_STEPS = 10 /* to close the gap, for a search that climbs for a while only */
};
static const sd_reason BY_CHOICE = {SD_BY_CHOICE}, BY_FACT = {SD_BY_FACT};

static void share(sd_tree *tree, const sd_literal *literals, size_t count, uint32_t glue) {
    if (tree->shares && glue <= tree->shared_glue)
        sd_clauses_append(tree->program.kernel.run, &tree->outbox, literals, (uint32_t)count, glue);
}

void sd_tree_decide(sd_tree *tree, sd_literal decision) {
    sd_kernel *kernel = &tree->program.kernel;
    sd_kernel_descend(kernel);
    tree->has_failed = !infer(kernel, decision, BY_CHOICE);
    if (kernel->run->trace) sd_narrate_decision(tree, decision);
}

void sd_tree_backtrack(sd_tree *tree, uint32_t level) {
    sd_kernel *kernel = &tree->program.kernel;
    if (kernel->run->trace) sd_narrate_backtrack(tree, level);
    sd_order_backtrack(&tree->order, level, tree->learns);
    sd_kernel_backtrack(kernel, level);
    tree->floor = SD_MIN(tree->floor, level);
}

void sd_tree_require(sd_tree *tree, sd_literal fact) {
    if (!tree->has_failed) tree->has_failed = !infer(&tree->program.kernel, fact, BY_FACT);
}

/* Takes the other branch of the decision at `level`. */
static bool turn_at(sd_tree *tree, uint32_t level) {
    sd_kernel *kernel = &tree->program.kernel;
    if (level <= tree->base) return false;
    sd_literal decision = decision_of(kernel, level);
    sd_tree_backtrack(tree, level - 1);
    tree->floor = level - 1;
    decision = negation(decision);
    if (level == 1) share(tree, &decision, 1, 0);
    tree->has_failed = !infer(kernel, decision, BY_CHOICE);
    return true;
}

void sd_tree_close_base(sd_tree *tree) {
    uint32_t level = tree->base--;
    turn_at(tree, level);
}

int64_t sd_tree_next_aim(const sd_tree *tree, sd_aim *climb) {
    const sd_kernel *kernel = &tree->program.kernel;
    int64_t bound = lower(kernel, tree->program.cost), gap = width(kernel, tree->program.cost.side);
    if (bound > climb->aim) {
        climb->reach = SD_MIN(climb->reach, gap / (tree->relaxation ? 2 : SMALL_STEPS) + 1);
        climb->aim = bound + climb->reach;
        climb->reach += climb->reach / 2 + 1;
    }
    return climb->aim < bound + (gap - gap / 2) ? climb->aim : SD_CSP_HUGE;
}

bool sd_tree_pass_solution(sd_tree *tree) {
    const sd_kernel *kernel = &tree->program.kernel;
    uint32_t level = kernel->level;
    while (level > tree->base &&
           variable_behind(&tree->program, decision_of(kernel, level).side) == SD_NO_ID)
        level--;
    return turn_at(tree, level);
}

static bool learn(sd_tree *tree) {
    sd_kernel *kernel = &tree->program.kernel;
    sd_analysis *analysis = &tree->analysis;
    if (!sd_analyse(kernel, analysis, tree->is_local ? tree->base : 0, tree->floor))
        return !is_halted(kernel) && turn_at(tree, tree->floor);
    sd_order_bump(&tree->order, analysis->involved.items, analysis->involved.count);
    double memory = (double)SD_MIN(tree->conflicts, REMEMBERED_CONFLICTS);
    tree->glue += (analysis->glue - tree->glue) / memory;
    tree->depth += (kernel->level - tree->depth) / memory;
    tree->stats.learned++;
    share(tree, analysis->clause.items, analysis->clause.count, analysis->glue);
    if (kernel->run->trace) sd_narrate_clause(tree);
    sd_tree_backtrack(tree, SD_MAX(analysis->level, tree->floor));
    tree->has_failed = !sd_analysis_assert(kernel, analysis);
    return true;
}

static bool give_up_branch(sd_tree *tree) {
    sd_kernel *kernel = &tree->program.kernel;
    if (kernel->level <= tree->base) return false;
    if (!tree->relaxation) sd_kernel_explain_conflict(kernel);
    sd_order_weigh(&tree->order, kernel->premises.items + kernel->sealed,
                   kernel->premises.count - kernel->sealed);
    return turn_at(tree, kernel->level);
}

/* The ceiling is imposed again after each backtrack, as it may be newer than the level. */
sd_tree_result sd_tree_settle(sd_tree *tree) {
    sd_kernel *kernel = &tree->program.kernel;
    for (;;) {
        sd_literal is_cheap = at_most(tree->program.cost, tree->ceiling);
        if (!tree->has_failed && infer(kernel, is_cheap, BY_FACT) && sd_kernel_propagate(kernel))
            return SD_PAUSED;
        if (is_halted(kernel)) return SD_HALTED;
        tree->conflicts++;
        tree->stats.backtracks++;
        if (kernel->run->trace) sd_narrate_conflict(tree);
        if (!(tree->learns ? learn(tree) : give_up_branch(tree)))
            return is_halted(kernel) ? SD_HALTED : SD_EXHAUSTED;
    }
}

sd_tree_result sd_tree_search(sd_tree *tree, uint64_t work_limit, uint64_t conflict_limit) {
    sd_kernel *kernel = &tree->program.kernel;
    for (;;) {
        sd_tree_result outcome = sd_tree_settle(tree);
        if (outcome != SD_PAUSED) return outcome;
        if (kernel->work >= work_limit || tree->conflicts >= conflict_limit) return SD_PAUSED;
        if (tree->pauses_at_root && kernel->level == 0) return SD_PAUSED;
        sd_literal decision;
        if (!(tree->relaxation && sd_relaxation_choose(tree->relaxation, &decision)) &&
            !(tree->beliefs && sd_beliefs_choose(tree->beliefs, &decision)) &&
            !sd_order_choose(&tree->order, tree->learns, &decision))
            return is_halted(kernel) ? SD_HALTED : SD_SOLVED;
        if (sd_count_node(kernel->run) != SD_OK) return SD_HALTED;
        sd_tree_decide(tree, decision);
    }
}

/* Adds a literal to a clause whose literals must lie on distinct sides. It is weaker than any that
 * is there on its side, so it replaces that. */
static uint32_t add_weaker(sd_literal *clause, uint32_t count, sd_literal literal) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++)
        if (clause[i].side != literal.side) clause[kept++] = clause[i];
    clause[kept] = literal;
    return kept + 1;
}

typedef SD_VEC(sd_literal) literal_list;

/* Each other branch follows from the decisions above it. Those that need none go into `facts`. */
static void store_finished_branches(sd_tree *tree, literal_list *facts) {
    sd_kernel *kernel = &tree->program.kernel;
    sd_literal *path = NULL; /* negated */
    if (SD_RESIZE(kernel->run, path, 2 * (size_t)kernel->level + 1) != SD_OK) return;
    sd_literal *clause = path + kernel->level;
    uint32_t count = 0;
    for (size_t time = kernel->levels.items[0].events; time < kernel->trail.count; time++) {
        const sd_event *event = &kernel->trail.items[time];
        if (event->level > tree->floor) break;
        if (event->reason.kind != SD_BY_CHOICE) continue;
        if (sd_tick(kernel->run, count) != SD_OK) break;
        if (time == kernel->levels.items[event->level - 1].events) {
            count = add_weaker(path, count, negation(literal_at(kernel, time)));
            continue;
        }
        uint32_t size = 1;
        clause[0] = literal_at(kernel, time);
        for (uint32_t i = count; i-- > 0;)
            if (path[i].side != event->side) clause[size++] = path[i];
        share(tree, clause, size, 0);
        if (size > 1) sd_clauses_append(kernel->run, &kernel->clauses, clause, size, 0);
        else (void)SD_PUSH(kernel->run, *facts, clause[0]);
    }
    sd_block_free(path);
}

void sd_tree_restart(sd_tree *tree) {
    sd_kernel *kernel = &tree->program.kernel;
    size_t first_new = kernel->clauses.count;
    literal_list facts = {0};
    if (tree->floor > 0) store_finished_branches(tree, &facts);
    sd_tree_backtrack(tree, tree->base = 0);
    tree->stats.restarts++;
    SD_EACH_CLAUSE_FROM(place, kernel, first_new) sd_clauses_watch(kernel, place);
    for (size_t i = 0; i < facts.count; i++) sd_tree_require(tree, facts.items[i]);
    SD_VEC_FREE(facts);
}
