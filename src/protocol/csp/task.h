/* protocol/csp/task.h: what the files of the `csp` kind share. */
#pragma once
#include "csp/auto.h"
#include "csp/check.h"
#include "csp/textbook/textbook.h"
#include "protocol/registry.h"
#include "protocol/value.h"

/* The data of a `csp` model. */
typedef struct sd_csp_data {
    sd_csp_source source;
    sd_csp_model model;
    /* A request's own model is grounded as the request is prepared, where a hint can still be
     * returned if that runs out of time. */
    bool is_inline, is_ground;
    int64_t grounding_time;
} sd_csp_data;

sd_status sd_csp_data_ground(sd_run *run, sd_csp_data *data);

/* The `engine` of an algorithm. */
typedef struct sd_csp_method {
    enum {
        SD_CSP_BY_CHOICE, /* auto */
        SD_CSP_BY_ENGINE,
        SD_CSP_BY_TEXTBOOK,
        SD_CSP_BY_CONSISTENCY,
        SD_CSP_BY_LOCAL_SEARCH,
    } style;
    sd_csp_solver *solver;
    /* The solver's params: so many bytes, which start as `unset` and are then filled by sd_bind. */
    size_t params_size;
    const void *unset;
    /* Optional: the algorithms that run instead, for a trace and for a continuous model. */
    const char *when_traced, *when_continuous;
    /* Optional: fills in what sd_bind cannot, and refuses what does not suit the problem. */
    sd_status (*prepare)(sd_run *run, const json_t *json, const sd_csp_problem *problem,
                         void *params);
} sd_csp_method;

typedef struct sd_csp_consistency_params {
    int64_t k;
} sd_csp_consistency_params;

extern const sd_algorithm sd_csp_algorithms[];

typedef struct sd_csp_task {
    const sd_csp_data *data;
    const sd_csp_method *method;
    sd_csp_problem problem;
    uint64_t wanted; /* by the request; the problem wants one more, to tell if there are others */
    bool counts;
    sd_csp_auto_params auto_params;
    sd_csp_choice choice;

    sd_csp_answer answer;
    sd_csp_problem counting; /* a count with an objective takes a second solve */
    sd_csp_answer counted;
    const sd_csp_value *assignment; /* it has passed its check */
    sd_value objective;
    const sd_csp_remaining *domains;
    sd_text violated, structure, conflict; /* as JSON */
    bool is_conflict_minimal;
    bool is_hint_judged;
    int64_t deadline; /* the request's */
} sd_csp_task;

const sd_algorithm *sd_csp_algorithm_named(const char *name);

sd_status sd_csp_prepare(sd_call *call);
/* Makes the hint the task's assignment, if it is a whole solution. Needs no ground model, and may
 * run a little past the time limit. */
sd_status sd_csp_accept_hint(sd_run *run, sd_csp_task *task);
sd_status sd_csp_solve(sd_call *call);
void sd_csp_write_stats(sd_call *call, sd_writer *out);
void sd_csp_write(sd_call *call);

/* Writes the extra `structure`. */
sd_status sd_csp_write_structure(sd_run *run, const sd_csp_problem *problem, sd_writer *out);
