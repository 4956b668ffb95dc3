/* `no_overlap`, `cumulative`, packings, and disjunctions that keep two tasks apart. Each pair of
 * tasks that cannot overlap gets a flag for their order: those are what learning reasons best
 * about. */
#include "csp/engine/compile/compiler.h"

enum { MOST_PAIRED_TASKS = 300, MOST_PAIRED_SHARERS = 120, MOST_PACKING_FLAGS = 1 << 18 };

/* first + ahead <= second, or second + behind <= first, where the two cannot both hold. */
static void post_ordering(sd_compiler *compiler, sd_view first, int64_t ahead, sd_view second,
                          int64_t behind) {
    sd_kernel *kernel = compiler->kernel;
    if (first.side > second.side) {
        post_ordering(compiler, second, behind, first, ahead);
        return;
    }
    sd_wide apart = (sd_wide)first.offset - second.offset;
    sd_disjunction ordering = {
        0, first.side, second.side, {clamp_bound(ahead + apart), clamp_bound(behind - apart)}};
    uint64_t key[] = {(uint64_t)(second.side + 1) << 32 | first.side, (uint64_t)(ahead + apart),
                      (uint64_t)(behind - apart)};
    if (!sd_compile_recall(compiler, key, &ordering.flag)) return;
    sd_kernel_precedence(kernel, ordering.flag, first, ahead, second);
    sd_kernel_precedence(kernel, ordering.flag ^ 1, second, behind, first);
    (void)SD_PUSH(kernel->run, compiler->program->orderings, ordering);
}

static void note_start(sd_compiler *compiler, sd_view start) {
    (void)SD_PUSH(compiler->kernel->run, compiler->program->starts, start.side);
}

static bool is_difference(sd_compiler *compiler, uint32_t node, sd_view *before, sd_view *after) {
    sd_sum sum;
    if (!sd_compile_is_comparison(compiler, node) || !compiler->compiled[node].is_simple ||
        compiler->compiled[node].scope[1] >= SD_MANY)
        return false;
    sd_view_relation relation = sd_compile_comparison(compiler, node, true, &sum);
    size_t count = sd_sum_merge(compiler, &sum);
    const sd_term *terms = compiler->terms.items + sum.first;
    compiler->terms.count = sum.first;
    if (relation != SD_AT_MOST || count != 2 || terms[0].weight != 1 || terms[1].weight != 1 ||
        !((terms[0].side ^ terms[1].side) & 1) || sum.constant != (int32_t)sum.constant)
        return false;
    *before = (sd_view){(int64_t)sum.constant, terms[terms[0].side & 1].side};
    *after = side_view(terms[terms[1].side & 1].side ^ 1);
    return true;
}

bool sd_compile_disjunction(sd_compiler *compiler, uint32_t node) {
    const sd_csp_node *own = &compiler->nodes[node];
    sd_view first_end, second, second_end, first;
    if (own->op != SD_CSP_OR || own->count != 2 ||
        !is_difference(compiler, own->operands[0], &first_end, &second) ||
        !is_difference(compiler, own->operands[1], &second_end, &first) ||
        first_end.side != first.side || second_end.side != second.side ||
        first_end.offset + second_end.offset <= 0)
        return false;
    post_ordering(compiler, first, first_end.offset, second, second_end.offset);
    note_start(compiler, first);
    note_start(compiler, second);
    return true;
}

static bool has_set_duration(const sd_kernel *kernel, const sd_activity *task) {
    return is_fixed(kernel, task->duration.side);
}

static sd_literal ends_before(sd_compiler *compiler, const sd_activity *task,
                              const sd_activity *other) {
    sd_flag flag = sd_kernel_flag(compiler->kernel);
    sd_sum sum = begin_sum(compiler);
    sd_sum_add_view(compiler, &sum, 1, task->start);
    sd_sum_add_view(compiler, &sum, 1, task->duration);
    sd_sum_add_view(compiler, &sum, -1, other->start);
    sd_sum_post(compiler, flag, sum, SD_AT_MOST);
    return raised(flag);
}

static void keep_apart(sd_compiler *compiler, sd_flag guard, const sd_activity *one,
                       const sd_activity *other) {
    sd_kernel *kernel = compiler->kernel;
    if (guard == SD_FLAG_TRUE && has_set_duration(kernel, one) && has_set_duration(kernel, other)) {
        post_ordering(compiler, one->start, lower(kernel, one->duration), other->start,
                      lower(kernel, other->duration));
        return;
    }
    sd_literal ahead = ends_before(compiler, one, other),
               behind = ends_before(compiler, other, one);
    SD_CLAUSE(kernel, lowered(guard), at_most(one->duration, 0), at_most(other->duration, 0), ahead,
              behind);
}

/* The tasks of a global that can use the resource at all, or NULL. */
static sd_activity *read_tasks(sd_compiler *compiler, const sd_csp_node *node, uint32_t *count) {
    sd_kernel *kernel = compiler->kernel;
    bool has_demands = node->op == SD_CSP_CUMULATIVE;
    uint32_t listed = node->count / (has_demands ? 3 : 2);
    const sd_view *views = sd_compile_operands(compiler, node);
    sd_activity *tasks;
    if (!views || !SD_NEW(kernel, tasks, listed)) return NULL;
    *count = 0;
    for (uint32_t i = 0; i < listed; i++) {
        sd_activity task = {views[i], views[listed + i],
                            has_demands ? views[2 * listed + i] : constant_view(1)};
        sd_kernel_require(kernel, at_least(task.duration, 0));
        sd_kernel_require(kernel, at_least(task.demand, 0));
        if (upper(kernel, task.duration) <= 0 || upper(kernel, task.demand) <= 0) continue;
        tasks[(*count)++] = task;
        note_start(compiler, task.start);
    }
    return tasks;
}

static void post_timetable(sd_compiler *compiler, const sd_activity *tasks, uint32_t count,
                           sd_view capacity) {
    sd_post_cumulative(compiler->kernel, tasks, count, capacity);
    compiler->program->has_cumulative = true;
}

void sd_compile_no_overlap(sd_compiler *compiler, sd_flag guard, const sd_csp_node *node) {
    uint32_t count;
    const sd_activity *tasks = read_tasks(compiler, node, &count);
    if (!tasks) return;
    if (count > MOST_PAIRED_TASKS) post_timetable(compiler, tasks, count, constant_view(1));
    for (uint32_t i = 0; count <= MOST_PAIRED_TASKS && i < count; i++)
        for (uint32_t j = 0; j < i && may_go_on(compiler); j++)
            keep_apart(compiler, guard, &tasks[j], &tasks[i]);
    if (guard == SD_FLAG_TRUE && count > 2) sd_post_energy(compiler->kernel, tasks, count, 1);
}

static bool is_rigid(const sd_kernel *kernel, const sd_activity *task) {
    return has_set_duration(kernel, task) && lower(kernel, task->duration) > 0;
}

void sd_compile_cumulative(sd_compiler *compiler, const sd_csp_node *node) {
    sd_kernel *kernel = compiler->kernel;
    uint32_t count;
    const sd_activity *tasks = read_tasks(compiler, node, &count);
    if (!tasks) return;
    sd_view capacity = sd_compile_view(compiler, node->operands[node->count - 1]);
    for (uint32_t i = 0; i < count; i++) {
        sd_flag runs = sd_compile_flag(compiler, at_least(tasks[i].duration, 1));
        sd_kernel_precedence(kernel, runs, tasks[i].demand, 0, capacity);
        for (uint32_t j = 0; count <= MOST_PAIRED_SHARERS && j < i; j++)
            if (lower(kernel, tasks[i].demand) + lower(kernel, tasks[j].demand) >
                    upper(kernel, capacity) &&
                is_rigid(kernel, &tasks[i]) && is_rigid(kernel, &tasks[j]))
                keep_apart(compiler, SD_FLAG_TRUE, &tasks[j], &tasks[i]);
    }
    post_timetable(compiler, tasks, count, capacity);
    sd_post_energy(kernel, tasks, count, upper(kernel, capacity));
}

void sd_compile_packing(sd_compiler *compiler, const sd_packing *packing) {
    sd_kernel *kernel = compiler->kernel;
    sd_item *items;
    uint32_t count = 0;
    if ((uint64_t)packing->item_count * packing->bin_count > MOST_PACKING_FLAGS ||
        has_equal_sizes(packing) || !may_go_on(compiler) ||
        !SD_NEW(kernel, items, packing->item_count))
        return;
    for (uint32_t i = 0; i < packing->item_count; i++) {
        sd_item item = {domain_of(kernel, variable_side(packing->variables[i])), packing->sizes[i]};
        if (!item.domain || !SD_NEW(kernel, item.flags, packing->bin_count)) continue;
        for (uint32_t bin = 0; bin < packing->bin_count; bin++)
            item.flags[bin] = choice_flag((sd_choice){item.domain}, packing->values[bin]);
        items[count++] = item;
    }
    if (count > 0) sd_post_packing(kernel, items, count, packing->capacities, packing->bin_count);
}
