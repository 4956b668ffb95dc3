#include "protocol/search/search.h"

static void write_actions(sd_world *world, const sd_route *route, sd_writer *out) {
    sd_begin_array(out);
    for (size_t i = 0; i < route->length && !out->failed; i++)
        sd_write_label(out, world->ops->action_label(world, route->actions[i]));
    sd_end_array(out);
}

static void write_states(sd_world *world, const sd_route *route, sd_writer *out) {
    sd_begin_array(out);
    for (size_t i = 0; i <= route->length && !out->failed; i++)
        world->ops->write_state(world, route->states + i * world->words, out);
    sd_end_array(out);
}

/* Writes the members of a route that the request has not left out. */
static void write_route(sd_call *call, sd_world *world, const sd_route *route) {
    if (sd_result(call, "cost")) sd_write_real(call->out, route->cost);
    if (sd_result(call, "actions")) write_actions(world, route, call->out);
    if (sd_result(call, "states")) write_states(world, route, call->out);
}

static void write_finding(sd_writer *out, sd_finding finding) {
    if (finding == SD_UNDECIDED) sd_write_null(out);
    else sd_write_bool(out, finding == SD_HOLDS);
}

static void write_counterexample(sd_world *world, const sd_heuristic_report *report,
                                 sd_writer *out) {
    sd_begin_object(out);
    world->ops->write_state(world, report->state, sd_key(out, "state"));
    sd_write_real(sd_key(out, "h"), report->h);
    sd_write_real(sd_key(out, "cost"), report->cost);
    if (report->next) {
        sd_write_label(sd_key(out, "action"), world->ops->action_label(world, report->action));
        world->ops->write_state(world, report->next, sd_key(out, "next"));
        sd_write_real(sd_key(out, "next_h"), report->next_h);
    }
    sd_end_object(out);
}

static void write_report(sd_world *world, const sd_heuristic_report *report, sd_writer *out) {
    sd_begin_object(out);
    write_finding(sd_key(out, "admissible"), report->admissible);
    write_finding(sd_key(out, "consistent"), report->consistent);
    sd_key(out, "counterexample");
    if (report->state) write_counterexample(world, report, out);
    else sd_write_null(out);
    sd_end_object(out);
}

void sd_search_write_stats(sd_call *call, sd_writer *out) {
    const sd_answer *answer = &((const sd_search *)call->task)->answer;
    sd_write_int(sd_key(out, "expanded"), (int64_t)answer->expanded);
    if (answer->generated) sd_write_int(sd_key(out, "generated"), (int64_t)answer->generated);
    if (answer->reopened) sd_write_int(sd_key(out, "reopened"), (int64_t)answer->reopened);
    if (answer->iterations > 1)
        sd_write_int(sd_key(out, "iterations"), (int64_t)answer->iterations);
}

void sd_search_write(sd_call *call) {
    const sd_search *search = call->task;
    sd_world *world = search->problem.world;
    if (call->verdict == SD_OPTIMAL || call->verdict == SD_FEASIBLE)
        write_route(call, world, &search->answer.route);
    if (search->wants_check)
        write_report(world, &search->report, sd_key(call->out, "heuristic_check"));
    if (search->state_count)
        sd_write_int(sd_key(call->out, "state_count"), (int64_t)search->state_count);
    if (search->nearest.states) {
        sd_begin_object(sd_key(call->out, "nearest"));
        write_route(call, world, &search->nearest);
        sd_end_object(call->out);
    }
}
