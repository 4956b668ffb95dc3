/* protocol/registry.h: the declarations of kinds, models and algorithms, and the steps of a call.
 *
 * A request is checked against the declarations, then goes through
 *   model read, model compile  (inline models only)
 *   kind prepare, kind solve, kind write_stats, kind write.
 * `stats.solve_ms` covers compile, prepare and solve. If any step before writing returns
 * SD_STOPPED, the result is `unknown` with no fields of the kind's; a kind that has something to
 * show after a limit calls sd_run_wrap_up and returns SD_OK. */
#pragma once
#include "model/world.h"
#include "protocol/reader.h"

typedef struct sd_model_type {
    const char *name, *help;
    const sd_field *fields;                /* all but `type` */
    const struct sd_kind *const *kinds;    /* SD_KINDS: those that take it */
    const struct sd_search_domain *domain; /* for `search`: its heuristics and its own `auto` */
    /* JSON to plain data in `reader->run`. The model keeps no pointer to the JSON, the run or `at`
     * (sd_copy_path), and once compiled and indexed it never changes. A type with a field
     * `constants` must apply `reader->constants`. */
    sd_status (*read)(sd_reader *reader, const json_t *json, const sd_path *at, void **data);
    /* Optional: the work that is more than reading, such as compiling expressions. */
    sd_status (*compile)(sd_run *run, void *data);
    /* Optional, for stored models: precomputation. Unless it returns SD_OK all that it allocated is
     * freed and the model serves without, so attaching the index to `data` is its last step. */
    sd_status (*index)(sd_run *run, void *data);
    /* Optional: members for `GET /v1/models/{id}`, such as sizes and the index in use. */
    void (*describe)(const void *data, sd_writer *out);
    /* For models that are worlds. read_state checks the JSON itself; `state` comes holding a
     * default for what the JSON may leave out, or zeros. */
    sd_status (*open)(sd_run *run, const void *data, sd_world **world);
    sd_status (*read_state)(sd_world *world, const json_t *json, const sd_path *at, sd_word *state);
} sd_model_type;

#define SD_KINDS(...) ((const struct sd_kind *const[]){__VA_ARGS__, NULL})

typedef struct sd_model {
    const sd_model_type *type;
    void *data;
    bool is_stored;
    sd_text source; /* kept if stored and it has `constants`, which a request may change */
    sd_arena arena; /* owns a stored model; `arena.held` is its size */
} sd_model;

typedef struct sd_algorithm {
    const char *name, *help;
    const char *guarantee;     /* what its answer promises, in a sentence */
    const char *const *models; /* names of model types; NULL for all of the kind's */
    const sd_field *params;
    const void *engine; /* the kind's to interpret */
} sd_algorithm;

typedef struct sd_call {
    const struct sd_kind *kind;
    sd_run *run;
    sd_reader *reader;
    const json_t *request;
    const sd_model *model; /* NULL only if the kind lets it be absent */
    const sd_algorithm *algorithm;
    const json_t *params; /* checked; may be NULL: sd_bind(params, algorithm->params, ...) */
    void *task;           /* `task_size` zeroed bytes: the kind's state from step to step */
    sd_verdict verdict;   /* solve sets this, */
    const char *ran;      /* and this to what really ran, if it is not the algorithm's name */
    sd_writer *out;
} sd_call;

typedef struct sd_kind {
    const char *name, *help;
    bool model_optional;
    const sd_algorithm *algorithms; /* `auto` first */
    /* Fields beyond those of every request and result; extras are returned only if included. */
    const sd_field *request, *result, *extras, *stats;
    size_t task_size;
    /* Finds every fault that can be found without solving: a job is accepted after this step. */
    sd_status (*prepare)(sd_call *call);
    sd_status (*solve)(sd_call *call);
    void (*write_stats)(sd_call *call, sd_writer *out);
    void (*write)(sd_call *call);
} sd_kind;

/* Whether the checked request's `list`, "include" or "omit", has this name. */
bool sd_request_lists(const json_t *request, const char *list, const char *name);
/* Whether the result should hold this declared field or extra, by `omit` and `include`. */
bool sd_wants(const sd_call *call, const char *name);
/* If it should, writes the key and returns the writer for the value; otherwise returns NULL. */
sd_writer *sd_result(sd_call *call, const char *name);

extern const sd_kind sd_search_kind, sd_csp_kind, sd_game_kind, sd_mdp_kind, sd_rl_kind;

/* Every model type, in the order of the reference. */
#define SD_EACH_MODEL(MODEL)                                                                       \
    MODEL(graph)                                                                                   \
    MODEL(grid)                                                                                    \
    MODEL(tiles) MODEL(csp) MODEL(tree) MODEL(mnk) MODEL(table) MODEL(gridworld) MODEL(rules)
#define SD_DECLARE_MODEL(name) extern const sd_model_type sd_##name##_type;
SD_EACH_MODEL(SD_DECLARE_MODEL)

/* Each returns NULL past the end, or for an unknown name. */
const sd_kind *sd_kind_at(size_t index);
const sd_kind *sd_kind_find(const char *name);
const sd_model_type *sd_model_type_at(size_t index);

bool sd_kind_takes(const sd_kind *kind, const sd_model_type *type);
bool sd_algorithm_takes(const sd_algorithm *algorithm, const sd_model_type *type);
