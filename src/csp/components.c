#include "csp/components.h"

#define SHORTEST_TURN (50 * SD_MILLISECOND)
#define LATE_LISTING (10 * SD_MILLISECOND)

typedef struct part {
    struct assembly *whole;
    sd_csp_subproblem sub;
    sd_csp_problem goal;         /* what the whole problem needs of it */
    sd_csp_answer first, answer; /* to `sub.problem` and to `goal` */
    size_t listed;               /* the solution now in the whole */
} part;

typedef struct assembly {
    sd_run *run;
    sd_csp_solver *solver;
    sd_csp_answer *answer;
    const sd_csp_problem *problem;
    part *parts;
    uint32_t count;
    part *main; /* if one is over half of the whole */
    sd_csp_value *values;
    bool is_infeasible;
    sd_stop cut_short; /* why a part was not listed in full */
} assembly;

/* What a part has to show. */
static const sd_csp_answer *shown(const part *p) { return p->answer.held ? &p->answer : &p->first; }

static void put(assembly *a, const part *p, const sd_csp_value *values) {
    for (uint32_t v = 0; v < p->sub.model.variable_count; v++)
        a->values[p->sub.variables[v]] = values[v];
}

/* Reports the best of each part, if each has one, with `news` in place of one part's. */
static sd_status report_best(sd_run *run, assembly *a, const part *newer, const sd_csp_value *news,
                             int64_t news_cost) {
    int64_t offset = sd_csp_cost_offset(a->problem->model), cost = offset, bound = offset;
    bool is_whole = true;
    for (const part *p = a->parts; p < a->parts + a->count; p++) {
        const sd_csp_answer *held = p->goal.optimises ? &p->answer : shown(p);
        if (p->goal.optimises) {
            bound += sd_csp_proved_bound(held).integer;
            cost += p == newer ? news_cost : held->best_cost.integer;
        }
        if (p == newer || held->held) put(a, p, p == newer ? news : held->best);
        else is_whole = false;
    }
    sd_csp_raise_bound(run, a->answer, (sd_csp_value){bound});
    if (!is_whole) return SD_OK;
    if (a->problem->counts) return sd_csp_report_example(run, a->answer, a->values);
    return sd_csp_report(run, a->answer, a->values, (sd_csp_value){cost});
}

static sd_status pass_on(sd_run *run, void *context, const sd_csp_value *values,
                         sd_csp_value cost) {
    part *p = context;
    return report_best(run, p->whole, p, values, cost.integer);
}

/* Gives the solver a turn on a part, until `deadline`. Sets `*stopped` to what ended it. */
static sd_status take_turn(assembly *a, const part *p, sd_csp_answer *answer, int64_t deadline,
                           sd_stop *stopped) {
    if (!sd_csp_is_settled(answer))
        sd_csp_trace_variables(a->run, "component", a->problem->model, p->sub.variables,
                               p->sub.model.variable_count);
    sd_run turn;
    SD_TRY(sd_tick(a->run, 64));
    sd_run_fork(a->run, &turn);
    turn.deadline = SD_MIN(deadline, a->run->deadline);
    sd_status status = sd_csp_run_solver(&turn, a->solver, answer);
    *stopped = turn.stopped;
    sd_csp_stats_add(&a->answer->stats, &answer->stats);
    answer->stats = (sd_csp_stats){0};
    a->is_infeasible |= answer->is_exhausted && !answer->held;
    return sd_run_join_slice(&turn, status);
}

static sd_status solve_fully(assembly *a, const part *p, sd_csp_answer *answer) {
    sd_stop stopped;
    SD_TRY(take_turn(a, p, answer, SD_NEVER, &stopped));
    return sd_csp_is_settled(answer) ? SD_OK : sd_run_stop(a->run, stopped);
}

/* Makes a solution the hint of a part's goal. */
static sd_status start_from(assembly *a, part *p, const sd_csp_value *solution) {
    SD_TRY(sd_csp_set_hint(a->run, &p->goal, solution));
    return p->answer.held ? SD_OK : sd_csp_report_hint(a->run, &p->answer);
}

/* Where more is wanted, the main part goes straight to that, and so does a traced search. */
static sd_status find_firsts(assembly *a) {
    bool is_all = a->problem->wanted == 1 && !a->problem->optimises;
    for (part *p = a->parts; p < a->parts + a->count && !a->is_infeasible; p++) {
        if (!is_all && (a->run->trace || (p == a->main && p->goal.optimises))) continue;
        SD_TRY(sd_csp_report_hint(a->run, &p->first));
        SD_TRY(solve_fully(a, p, &p->first));
        if (p->goal.optimises && p->first.held) SD_TRY(start_from(a, p, p->first.best));
    }
    bool is_news = a->problem->optimises && !a->is_infeasible;
    return is_news ? report_best(a->run, a, NULL, NULL, 0) : SD_OK;
}

static bool is_open(const part *p) {
    return !sd_csp_is_settled(&p->answer) && (p->goal.optimises || !p->first.held);
}

/* A part's turn is its share, by size, of the time that is left. */
static sd_status improve(assembly *a, part *p, double *size_left) {
    if (!is_open(p)) return SD_OK;
    int64_t now = sd_clock_now();
    double share = p->sub.model.node_count / *size_left;
    double turn = SD_MAX(share * (double)(a->run->deadline - now), SHORTEST_TURN);
    sd_stop stopped;
    *size_left -= p->sub.model.node_count;
    if (p->answer.held) SD_TRY(start_from(a, p, p->answer.best));
    if (a->run->progress && (p == a->main || a->count <= 16))
        sd_csp_answer_watch(&p->answer, pass_on, p);
    SD_TRY(take_turn(a, p, &p->answer, share < 1 ? now + (int64_t)turn : SD_NEVER, &stopped));
    return is_open(p) && stopped != SD_STOP_TIME ? sd_run_stop(a->run, stopped) : SD_OK;
}

static sd_status optimise(assembly *a) {
    while (!a->is_infeasible) {
        double size = 0;
        for (const part *p = a->parts; p < a->parts + a->count; p++)
            if (is_open(p)) size += p->sub.model.node_count;
        if (size == 0) break;
        for (part *p = a->parts; p < a->parts + a->count && !a->is_infeasible; p++)
            if (p != a->main) SD_TRY(improve(a, p, &size));
        if (a->main && !a->is_infeasible) SD_TRY(improve(a, a->main, &size));
    }
    return SD_OK;
}

static sd_status count_parts(assembly *a) {
    for (part *p = a->parts; p < a->parts + a->count && !a->is_infeasible; p++)
        SD_TRY(solve_fully(a, p, &p->answer));
    return SD_OK;
}

/* Small counts are gathered first, so that the long product is passed over less often. */
static sd_status multiply_counts(assembly *a) {
    sd_count product = {1}, gathered = {1};
    for (const part *p = a->parts; p < a->parts + a->count; p++) {
        const sd_count *count = &p->answer.count;
        if (!sd_count_is_zero(count)) SD_TRY(sd_count_multiply(a->run, &gathered, count));
        if (!gathered.digits && p + 1 < a->parts + a->count) continue;
        SD_TRY(sd_count_multiply(a->run, &product, &gathered));
        SD_TRY(sd_count_set(a->run, &gathered, SD_SMALL_COUNT(1)));
    }
    return sd_csp_tally(a->run, a->answer, &product);
}

/* Lists only as many of each part as the product needs, and leaves some time to form it. */
static sd_status list_parts(assembly *a) {
    uint64_t wanted = a->problem->wanted;
    int64_t deadline = a->run->deadline - (a->run->deadline - sd_clock_now()) / 4;
    for (part *p = a->parts; p < a->parts + a->count && !a->is_infeasible; p++) {
        sd_stop stopped;
        if (p->first.held && (wanted == 1 || a->cut_short)) continue;
        p->goal.wanted = wanted;
        SD_TRY(take_turn(a, p, &p->answer, p->first.held ? deadline : SD_NEVER, &stopped));
        if (!sd_csp_is_settled(&p->answer)) a->cut_short = stopped;
        if (wanted != SD_CSP_ALL && p->answer.held) wanted = (wanted - 1) / p->answer.held + 1;
    }
    return SD_OK;
}

/* Turns an odometer, the last part fastest. The first combination has been reported. */
static sd_status list_product(assembly *a) {
    while (!sd_csp_has_enough(a->answer)) {
        uint32_t i = a->count;
        for (bool carries = true; carries;) {
            if (i-- == 0) return SD_OK;
            part *p = &a->parts[i];
            carries = ++p->listed == shown(p)->held;
            if (carries) p->listed = 0;
            put(a, p, sd_csp_solution_at(shown(p), p->listed));
        }
        SD_TRY(sd_tick(a->run, 1 + a->count - i));
        SD_TRY(sd_csp_report(a->run, a->answer, a->values, (sd_csp_value){0}));
    }
    return SD_OK;
}

static sd_status make_parts(assembly *a, const sd_csp_selection *components) {
    const sd_csp_problem *problem = a->problem;
    sd_csp_walk walk;
    SD_TRY(sd_csp_walk_init(a->run, problem->model, &walk));
    SD_TRY(SD_ALLOC(a->run, a->parts, a->count));
    SD_TRY(SD_ALLOC(a->run, a->values, problem->model->variable_count));
    for (uint32_t v = 0; v < problem->model->variable_count; v++) {
        SD_TRY(sd_tick(a->run, 1));
        a->values[v] = problem->domains[v].min;
    }
    for (uint32_t i = 0; i < a->count; i++) {
        part *p = &a->parts[i];
        p->whole = a;
        SD_TRY(sd_tick(a->run, 32));
        SD_TRY(sd_csp_subproblem_init(a->run, problem, &walk, &components[i], &p->sub));
        p->goal = p->sub.problem;
        p->goal.wanted = problem->wanted;
        p->goal.counts = problem->counts;
        p->goal.optimises = p->sub.model.cost != SD_NO_ID;
        SD_TRY(sd_csp_answer_init(a->run, &p->sub.problem, &p->first));
        SD_TRY(sd_csp_answer_init(a->run, &p->goal, &p->answer));
        if (p->goal.optimises) SD_TRY(sd_csp_report_hint(a->run, &p->answer));
        if (p->sub.model.node_count > problem->model->node_count / 2) a->main = p;
    }
    return SD_OK;
}

static sd_status solve_parts(assembly *a) {
    SD_TRY(find_firsts(a));
    if (a->problem->optimises) return optimise(a);
    if (a->problem->counts) return count_parts(a);
    return a->problem->wanted > 1 ? list_parts(a) : SD_OK;
}

static sd_status assemble(assembly *a, bool is_late) {
    bool lists = a->problem->wanted > 1 && !a->problem->counts;
    if (is_late) sd_run_wrap_up(a->run);
    SD_TRY(report_best(a->run, a, NULL, NULL, 0));
    for (const part *p = a->parts; p < a->parts + a->count; p++)
        if (!shown(p)->held) return SD_OK;
    if (a->problem->counts) SD_TRY(multiply_counts(a));
    if (lists && is_late) a->run->deadline = sd_clock_now() + LATE_LISTING;
    if (lists) SD_TRY(list_product(a));
    a->answer->is_exhausted = !is_late && !a->cut_short && !sd_csp_has_enough(a->answer);
    return SD_OK;
}

sd_status sd_csp_solve_apart(sd_run *run, sd_csp_solver *solver, sd_csp_answer *answer) {
    assembly a = {run, solver, answer, answer->problem};
    sd_csp_selection *components;
    if (sd_csp_is_settled(answer)) return SD_OK;
    /* The runners-up of a sum are not made of each part's, in any simple way. */
    if (!a.problem->optimises || a.problem->wanted == 1)
        SD_TRY(sd_csp_split(run, a.problem, &components, &a.count));
    if (a.count <= 1) return sd_csp_run_solver(run, solver, answer);
    SD_TRY(make_parts(&a, components));
    sd_status status = solve_parts(&a);
    answer->is_exhausted = a.is_infeasible;
    if (a.is_infeasible) return SD_OK;
    if (status != SD_OK && status != SD_STOPPED) return status;
    SD_TRY(assemble(&a, status == SD_STOPPED));
    return status == SD_OK && a.cut_short ? sd_run_stop(run, a.cut_short) : status;
}
