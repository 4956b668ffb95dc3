#include "csp/answer.h"

#include "core/progress.h"
#include "model/csp/evaluate.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* An assignment of more variables than this is not rewritten for every improvement. */
enum { QUICK_TO_WRITE = 1000 };

typedef struct solution {
    int64_t rank; /* orders as the cost does, be it real or not */
    uint64_t arrival;
    sd_csp_value cost, *values;
} solution;

typedef struct sd_csp_store {
    sd_run *run;
    size_t bytes, most; /* of one solution; how many fit */
    bool is_real, is_public;
    uint64_t arrivals;
    SD_VEC(solution) solutions; /* in order, once `wanted` are held */
    const sd_csp_value *hint;
    sd_csp_watcher *watcher;
    void *context;
    _Atomic double proved_share;
} sd_csp_store;

/* The bits of a negative double order backwards. */
static int64_t rank_of(const sd_csp_store *store, sd_csp_value cost) {
    return store->is_real && cost.integer < 0 ? INT64_MIN - cost.integer : cost.integer;
}

static bool is_below(const sd_csp_answer *answer, sd_csp_value a, sd_csp_value b) {
    return rank_of(answer->store, a) < rank_of(answer->store, b);
}

sd_status sd_csp_answer_init(sd_run *run, const sd_csp_problem *problem, sd_csp_answer *answer) {
    const sd_csp_model *model = problem->model;
    sd_csp_store *store;
    *answer = (sd_csp_answer){0};
    SD_TRY(SD_ALLOC(run, store, 1));
    *answer = (sd_csp_answer){.problem = problem, .cutoff = {SD_CSP_HUGE}, .store = store};
    size_t room = SD_MIN(sd_memory_left(run) / 4, SD_CSP_MAX_LISTED_BYTES);
    store->run = run;
    store->bytes = model->variable_count * sizeof(sd_csp_value);
    store->most = SD_MAX(1, room / (store->bytes + 2 * sizeof(solution)));
    if (!problem->optimises) return SD_OK;
    store->is_real = model->nodes[model->cost].is_real;
    if (store->is_real) answer->cutoff.real = INFINITY;
    answer->bound = model->nodes[model->cost].min;
    return SD_OK;
}

void sd_csp_answer_watch(sd_csp_answer *answer, sd_csp_watcher *watcher, void *context) {
    answer->store->watcher = watcher;
    answer->store->context = context;
}

void sd_csp_answer_publish(sd_csp_answer *answer) { answer->store->is_public = true; }

sd_csp_value sd_csp_proved_bound(const sd_csp_answer *answer) {
    bool is_reached = answer->is_exhausted || is_below(answer, answer->best_cost, answer->bound);
    return answer->held && is_reached ? answer->best_cost : answer->bound;
}

double sd_csp_proved_share(const sd_csp_answer *answer) { return answer->store->proved_share; }

static void note_gap(const sd_csp_answer *answer) {
    const sd_csp_model *model = answer->problem->model;
    int64_t least = model->nodes[model->cost].min.integer;
    if (!answer->store->is_real && answer->cutoff.integer > least)
        answer->store->proved_share =
            (double)(answer->bound.integer - least) / (double)(answer->cutoff.integer - least);
}

static void show(sd_run *run, const sd_csp_answer *answer, bool news) {
    const sd_csp_problem *problem = answer->problem;
    const sd_csp_model *model = problem->model;
    if (!answer->store->is_public) return;
    sd_writer *report = sd_progress_begin(run, news && model->variable_count <= QUICK_TO_WRITE);
    if (!report) return;
    if (problem->wanted > 1) sd_write_count(sd_key(report, "count"), &answer->count);
    if (problem->optimises)
        sd_csp_write_cost(sd_key(report, "bound"), model, sd_csp_proved_bound(answer));
    if (!answer->held) return;
    if (problem->optimises)
        sd_csp_write_cost(sd_key(report, "objective"), model, answer->best_cost);
    sd_csp_write_assignment(sd_key(report, "assignment"), model, answer->best);
}

void sd_csp_show_progress(sd_run *run, const sd_csp_answer *answer) { show(run, answer, false); }

static int compare_solutions(const void *left, const void *right) {
    const solution *a = left, *b = right;
    if (a->rank != b->rank) return a->rank < b->rank ? -1 : 1;
    return (a->arrival > b->arrival) - (a->arrival < b->arrival);
}

void sd_csp_answer_sort(sd_csp_answer *answer) {
    if (answer->problem->optimises && answer->held > 1)
        qsort(answer->store->solutions.items, answer->held, sizeof(solution), compare_solutions);
}

const sd_csp_value *sd_csp_solution_at(const sd_csp_answer *answer, size_t index) {
    return answer->store->solutions.items[index].values;
}

sd_csp_value sd_csp_cost_at(const sd_csp_answer *answer, size_t index) {
    return answer->store->solutions.items[index].cost;
}

static sd_status append(sd_csp_answer *answer, solution *added) {
    sd_csp_store *store = answer->store;
    if (answer->held == store->most) return SD_STOPPED;
    SD_TRY(SD_ALLOC(store->run, added->values, answer->problem->model->variable_count));
    SD_TRY(SD_PUSH(store->run, store->solutions, *added));
    if (++answer->held == answer->problem->wanted) sd_csp_answer_sort(answer);
    return SD_OK;
}

static void replace_worst(sd_csp_answer *answer, solution *added) {
    solution *held = answer->store->solutions.items;
    size_t place = answer->held - 1;
    added->values = held[place].values;
    for (; place > 0 && held[place - 1].rank > added->rank; place--) held[place] = held[place - 1];
    held[place] = *added;
}

static sd_status keep(sd_run *run, sd_csp_answer *answer, const sd_csp_value *values,
                      sd_csp_value cost) {
    sd_csp_store *store = answer->store;
    const sd_csp_problem *problem = answer->problem;
    if (store->watcher) SD_TRY(store->watcher(run, store->context, values, cost));
    solution added = {rank_of(store, cost), store->arrivals++, cost, NULL};
    bool is_best = !answer->held || is_below(answer, cost, answer->best_cost);
    if (answer->held == problem->wanted) replace_worst(answer, &added);
    else if (append(answer, &added) != SD_OK) return sd_run_stop(run, SD_STOP_MEMORY);
    memcpy(added.values, values, store->bytes);
    run->fuel -= (int64_t)(store->bytes / 64 + (problem->wanted == SD_CSP_ALL ? 0 : answer->held));
    if (is_best) {
        answer->best = added.values;
        answer->best_cost = cost;
    }
    if (problem->optimises && answer->held == problem->wanted) {
        answer->cutoff = store->solutions.items[answer->held - 1].cost;
        note_gap(answer);
    }
    if (!problem->counts) answer->count.small = answer->held;
    show(run, answer, is_best);
    return SD_OK;
}

sd_status sd_csp_report(sd_run *run, sd_csp_answer *answer, const sd_csp_value *values,
                        sd_csp_value cost) {
    const sd_csp_problem *problem = answer->problem;
    const sd_csp_store *store = answer->store;
    if (problem->counts) {
        SD_TRY(sd_csp_report_example(run, answer, values));
        return sd_csp_tally(run, answer, SD_SMALL_COUNT(1));
    }
    if (problem->optimises ? !is_below(answer, cost, answer->cutoff)
                           : answer->held == problem->wanted)
        return SD_OK;
    if (store->hint && memcmp(store->hint, values, store->bytes) == 0) return SD_OK;
    return keep(run, answer, values, problem->optimises ? cost : (sd_csp_value){0});
}

sd_status sd_csp_report_example(sd_run *run, sd_csp_answer *answer, const sd_csp_value *values) {
    return answer->held ? SD_OK : keep(run, answer, values, (sd_csp_value){0});
}

sd_status sd_csp_tally(sd_run *run, sd_csp_answer *answer, const sd_count *solutions) {
    sd_run *owner = answer->store->run;
    if (sd_count_add(owner, &answer->count, solutions) != SD_OK)
        return sd_run_stop(run, owner->stopped);
    show(run, answer, false);
    return SD_OK;
}

void sd_csp_raise_bound(sd_run *run, sd_csp_answer *answer, sd_csp_value bound) {
    if (!answer->problem->optimises || !is_below(answer, answer->bound, bound)) return;
    answer->bound = bound;
    note_gap(answer);
    show(run, answer, true);
}

bool sd_csp_has_enough(const sd_csp_answer *answer) {
    if (answer->held < answer->problem->wanted) return false;
    return !answer->problem->optimises || !is_below(answer, answer->bound, answer->cutoff);
}

sd_status sd_csp_set_hint(sd_run *run, sd_csp_problem *problem, const sd_csp_value *values) {
    uint32_t count = problem->model->variable_count;
    sd_csp_value *hint;
    bool *is_hinted;
    SD_TRY(SD_ALLOC(run, hint, count));
    SD_TRY(SD_ALLOC(run, is_hinted, count));
    problem->hint = memcpy(hint, values, count * sizeof *hint);
    problem->is_hinted = memset(is_hinted, true, count);
    return SD_OK;
}

sd_status sd_csp_report_hint(sd_run *run, sd_csp_answer *answer) {
    const sd_csp_problem *problem = answer->problem;
    const sd_csp_model *model = problem->model;
    if (!problem->hint) return SD_OK;
    for (uint32_t v = 0; v < model->variable_count; v++)
        if (!problem->is_hinted[v] && !sd_csp_is_fixed(problem, v)) return SD_OK;
    sd_csp_value *values;
    int64_t *scratch;
    SD_TRY(SD_ALLOC(run, values, model->node_count));
    SD_TRY(sd_csp_scratch(run, model, &scratch));
    for (uint32_t v = 0; v < model->variable_count; v++)
        values[v] = problem->is_hinted[v] ? problem->hint[v] : problem->domains[v].min;
    SD_TRY(sd_csp_evaluate_all(run, model, values, scratch));
    if (!sd_csp_holds(model, values)) return SD_OK;
    if (problem->counts) return sd_csp_report_example(run, answer, values);
    SD_TRY(sd_csp_report(run, answer, values,
                         problem->optimises ? values[model->cost] : (sd_csp_value){0}));
    answer->store->hint = values;
    return SD_OK;
}

void sd_csp_stats_add(sd_csp_stats *total, const sd_csp_stats *more) {
    total->backtracks += more->backtracks;
    total->propagations += more->propagations;
    total->learned += more->learned;
    total->restarts += more->restarts;
    total->generations += more->generations;
}

sd_status sd_csp_run_solver(sd_run *run, sd_csp_solver *solver, sd_csp_answer *answer) {
    if (sd_csp_is_settled(answer)) return SD_OK;
    sd_run child;
    sd_run_fork(run, &child);
    return sd_run_join(&child, solver(&child, answer->problem, answer));
}
